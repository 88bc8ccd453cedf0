"""A small summary of a sample's content, which is the same whatever method is run."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple, Self

import cv2
import numpy as np

from graslab import digests
from graslab.arrays import Array, spread_over
from graslab.steps.decoded import Decoded

THUMBNAIL_SIDE = 16
MOST_CHANNELS, BANDS = 32, 4


class Fingerprint(NamedTuple):
    """What the search for dependent samples and for confounds needs.

    Attributes:
        digests: Of the values of each of its files, whatever their format. A blank has none.
        shape: Of its first file's values.
        seconds: Its duration, or NaN if it has no clock.
        padding: The rows at its two ends that only repeat the row beside them.
        signature: A vector that changes little within one recording or burst of photos.
    """

    digests: tuple[str, ...]
    shape: tuple[int, ...]
    seconds: float
    padding: int
    signature: Array

    @classmethod
    def of(cls, decoded: Decoded) -> Self:
        values = np.ascontiguousarray(decoded.values)
        are_bytes = values.dtype == np.uint8 or np.array_equal(values, np.rint(values.clip(0, 255)))
        values = values.astype(np.uint8 if are_bytes else np.float32, copy=False)
        digest = digests.digest(values.shape, digests.of_bytes(values.data))
        moves = np.flatnonzero((values[1:] != values[:-1]).any(axis=tuple(range(1, values.ndim))))
        return cls(
            digests=(digest,) if values.min() < values.max() else (),
            shape=values.shape,
            seconds=nan if decoded.times is None else float(np.ptp(decoded.times)),
            padding=len(values) - 2 - int(np.ptp(moves)) if len(moves) else len(values),
            signature=np.asarray(_signature(decoded), np.float32),
        )

    @classmethod
    def of_parts(cls, parts: Sequence[Self]) -> Self:
        """Combine the fingerprints of the files of one set."""
        if len(parts) == 1:
            return parts[0]
        return parts[0]._replace(
            digests=tuple(digest for part in parts for digest in part.digests),
            signature=np.mean([part.signature for part in parts], axis=0),
        )


def _signature(decoded: Decoded) -> Array:
    values = decoded.values
    if decoded.kind == "image":
        return _thumbnail(values)
    if values.ndim > 2:
        return _thumbnail(values.mean(axis=0))
    return _channel_statistics(values[:, spread_over(values.shape[1], MOST_CHANNELS)])


def _thumbnail(picture: Array) -> Array:
    grey = np.asarray(picture, np.float32).reshape(len(picture), -1)
    return cv2.resize(grey, (THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA).ravel()


def _channel_statistics(rows: Array) -> Array:
    """Give each channel's mean, and its root power in a few bands of frequency."""
    means = rows.mean(axis=0)
    power = abs(np.fft.rfft(rows - means, max(len(rows), 2**BANDS), axis=0)[1:]) ** 2
    starts = np.r_[0, len(power) >> np.arange(BANDS - 1, 0, -1)]
    return np.r_[means, np.sqrt(np.add.reduceat(power, starts)).ravel() / len(rows)]
