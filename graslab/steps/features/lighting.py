"""Features of a face that outlast a change of light."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.imaging.fields import normalised_gradient
from graslab.imaging.filters import UNIFORM_CODES, equalise, grid_cells, local_binary_patterns
from graslab.steps.base import Features
from graslab.steps.parameters import Side
from graslab.steps.read.faces import Face


class Gradient(Features):
    """The gradient of the log image, down and across: (2, height, width).

    Attributes:
        contrast: It is divided by the contrast within this many pixels; 0 for not at all.
    """

    takes = ("image",)
    contrast: float = Field(3, ge=0, le=100)

    def transform(self, array: Array, learnt: Arrays) -> Array:
        return normalised_gradient(array, self.contrast)


class Equalise(Features):
    """The image, mapped through its own cumulative histogram."""

    takes = ("image",)

    def transform(self, array: Array, learnt: Arrays) -> Array:
        levels = np.rint(255 * array.clip(min=0) / max(array.max(), 1e-30)).astype(np.uint8)
        return equalise(levels[None], np.ones(array.shape, bool))[0]


class Patterns(Features):
    """Histograms of uniform local binary patterns, end to end (Ahonen et al. 2004).

    Attributes:
        radius: Of the eight neighbours.
        grid: The columns and rows of cells, each with its histogram.
    """

    takes = ("image",)
    reads_with = Face
    radius: int = Field(2, ge=1, le=8)
    grid: tuple[Side, Side] = (7, 7)

    def transform(self, array: Array, learnt: Arrays) -> Array:
        columns, rows = self.grid
        cells = grid_cells(local_binary_patterns(array, self.radius)[None], rows, columns)[:, 0]
        counts = np.concatenate([np.bincount(c, minlength=UNIFORM_CODES + 1) for c in cells])
        return counts / cells.shape[-1]
