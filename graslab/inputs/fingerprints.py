"""A small summary of a sample's content, which is the same whatever method is run."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple, Self

import numpy as np

from graslab import digests
from graslab.arrays import Array, spread_over
from graslab.geometry import orthonormal_basis
from graslab.imaging import likeness
from graslab.steps.decoded import Decoded

SIGNATURE_SIDE = 8
LEAST_PICTURE_SIDE = 24  # a smaller picture has too little detail to tell a copy from a lookalike
NO_THUMBNAIL = np.empty((0, 0), np.uint8)
MOST_CHANNELS, BANDS = 32, 4


class Fingerprint(NamedTuple):
    """A summary of one sample's content, for finding copies, leakage and confounds.

    Attributes:
        digests: A digest of each file's values, whatever its format. A constant file has none.
            Two people in one photo differ by their eyes or their boxes.
        shape: The shape of its first file's values.
        seconds: Its duration, or NaN if it has no clock.
        padding: The number of rows at its two ends that only repeat the row beside them.
        signature: A vector that changes little within one recording or burst of photos.
        thumbnail: A tiny picture in bytes, by which near copies are found. Only a picture of some
            size or a clip has one; that of any other sample is empty.
    """

    digests: tuple[str, ...]
    shape: tuple[int, ...]
    seconds: float
    padding: int
    signature: Array
    thumbnail: Array

    @classmethod
    def of(cls, decoded: Decoded) -> Self:
        """Compute the fingerprint of one decoded file or array."""
        values = np.ascontiguousarray(decoded.values)
        are_bytes = values.dtype == np.uint8 or np.array_equal(values, np.rint(values.clip(0, 255)))
        values = values.astype(np.uint8 if are_bytes else np.float32, copy=False)
        alignments = (decoded.eyes, *decoded.tracks.values())
        marks = [points.tolist() for points in alignments if points is not None]
        digest = digests.digest(values.shape, digests.of_bytes(values.data), marks)
        other_axes = tuple(range(1, values.ndim))
        changes = np.flatnonzero((values[1:] != values[:-1]).any(axis=other_axes))
        return cls(
            digests=(digest,) if values.min() < values.max() else (),
            shape=values.shape,
            seconds=nan if decoded.times is None else float(np.ptp(decoded.times)),
            padding=len(values) - 2 - int(np.ptp(changes)) if len(changes) else len(values),
            signature=np.asarray(_signature(decoded), np.float32),
            thumbnail=_thumbnail(decoded),
        )

    @classmethod
    def of_parts(cls, parts: Sequence[Self]) -> Self:
        """Combine the fingerprints of the files of one set."""
        if len(parts) == 1:
            return parts[0]
        return parts[0]._replace(
            digests=tuple(digest for part in parts for digest in part.digests),
            signature=np.mean([part.signature for part in parts], axis=0),
            thumbnail=NO_THUMBNAIL,
        )


def _signature(decoded: Decoded) -> Array:
    """Summarise a sample as a short vector: a tiny mean picture, or its channels' statistics."""
    values = decoded.values
    if decoded.kind == "image":
        return likeness.shrunk(values, SIGNATURE_SIDE).ravel()
    if decoded.kind == "subspace":  # its projector's diagonal, which every basis of it shares
        diagonal = np.sum(orthonormal_basis(values) ** 2, axis=1)
        return diagonal[spread_over(len(diagonal), SIGNATURE_SIDE**2)]
    if values.ndim > 2:
        return likeness.shrunk(values.mean(axis=0), SIGNATURE_SIDE).ravel()
    return _channel_statistics(values[:, spread_over(values.shape[1], MOST_CHANNELS)])


def _thumbnail(decoded: Decoded) -> Array:
    values = decoded.values
    if decoded.kind == "clip" and values.ndim == 3:
        return likeness.thumbnail_of_clip(values)
    is_a_picture = decoded.kind == "image" and values.ndim == 2
    has_detail = is_a_picture and min(values.shape) >= LEAST_PICTURE_SIDE
    return likeness.thumbnail_of_picture(values) if has_detail else NO_THUMBNAIL


def _channel_statistics(rows: Array) -> Array:
    """Compute each channel's mean, and the root of its power in a few frequency bands."""
    means = rows.mean(axis=0)
    power = abs(np.fft.rfft(rows - means, max(len(rows), 2**BANDS), axis=0)[1:]) ** 2
    starts = np.r_[0, len(power) >> np.arange(BANDS - 1, 0, -1)]
    return np.r_[means, np.sqrt(np.add.reduceat(power, starts)).ravel() / len(rows)]
