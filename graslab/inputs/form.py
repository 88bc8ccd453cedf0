"""What a model remembers of its gallery's samples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from graslab.arrays import spread_over
from graslab.inputs.reading import Kind, Reading, are_positions
from graslab.inputs.samples import Sample

MEASURED = 15  # samples, for a usual length
SHORT_PERCENTILE = 10


@dataclass(frozen=True)
class Form:
    """What a gallery's samples are like, and so what a query must be like."""

    kind: Kind
    has_eyes: bool = False  # its faces came with eye coordinates
    landmarks: list[list[float]] | None = None  # of its crops, where their data set knows them
    width: int | None = None  # the channels of a series, or the length of a set's vectors
    columns: tuple[str, ...] = ()  # their names, where a header gave them
    length: int | None = None  # of a usual clip or series, in frames
    seconds: float | None = None  # the same, where the files have a clock
    short_share: float = 1  # of that length, which the shorter ones have
    reading: Reading = field(default_factory=Reading)  # how the gallery's files were read
    whole_labels: bool = False  # its labels were given as whole numbers
    size: tuple[int, int] | None = None  # the usual width and height of its pictures
    crop: list[list[float]] | None = None  # if they are cropped faces: the eyes, as fractions

    @classmethod
    def of(cls, gallery: Iterable[Sample]) -> Self:
        first = next(iter(gallery))
        source = first.sources[0]
        landmarks = None if source.landmarks is None else source.landmarks.tolist()
        reading = source.reading or Reading()
        channels = reading.columns.channels or []
        names = () if are_positions(channels) else tuple(channels)
        has_eyes = source.eyes is not None or source.expects_eyes
        return cls(first.kind, has_eyes, landmarks, source.width, names, reading=reading)

    def with_lengths(self, gallery: Sequence[Sample]) -> Self:
        """From a few of the samples, which are decoded for it."""
        if self.kind not in ("clip", "series"):
            return self
        lengths, seconds = [], []
        for k in spread_over(len(gallery), MEASURED):
            decoded = gallery[k].sources[0].decode()
            lengths.append(len(decoded.values))
            seconds.append(np.nan if decoded.times is None else np.ptp(decoded.times))
        usual = float(np.median(seconds))
        short, length = np.percentile(lengths, [SHORT_PERCENTILE, 50])
        share = round(short / length, 2)
        return replace(
            self, length=int(length), seconds=usual if usual > 0 else None, short_share=share
        )

    @property
    def seconds_a_step(self) -> float | None:
        return self.seconds / (self.length - 1) if self.seconds and self.length else None
