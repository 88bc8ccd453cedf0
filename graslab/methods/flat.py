"""Any sample as one flat vector, for a classifier from outside graslab."""

from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveInt

from graslab.arrays import Array, Arrays
from graslab.imaging.clips import resampled
from graslab.steps import Decoded, Embedding, Pixels, Survey


class PixelsOrSeries(Pixels):
    """A reader like `Pixels`, except that a series keeps all its time steps."""

    def read(self, sample: Decoded) -> Array:
        return sample.values if sample.kind == "series" else super().read(sample)


class Flat(Embedding):
    """An embedding that flattens a sample into one vector. A set gives the mean of its members.

    Attributes:
        length: The time steps that a series is resampled to. By default, the gallery's median.
        averaged: Whether the first axis is averaged. By default it is, for sets.
    """

    geometries = ("vectors",)
    reads_with: ClassVar = PixelsOrSeries
    length: PositiveInt | None = None
    averaged: bool | None = None

    def adapted(self, gallery: Survey) -> Self:
        if gallery.kind == "set" and self.averaged is None:
            return self.with_parameters(averaged=True)
        if gallery.kind == "series" and self.length is None:
            lengths = [len(array) for array in gallery.arrays]
            return self.with_parameters(length=int(np.median(lengths)))
        return self

    def embed(self, array: Array) -> Arrays:
        if self.length and len(array) != self.length:
            array = resampled(array, self.length)
        if self.averaged:
            array = array.mean(axis=0)
        return {"vector": array.ravel()}
