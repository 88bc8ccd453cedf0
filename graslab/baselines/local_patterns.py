"""Local binary patterns."""

from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.imaging.filters import UNIFORM_CODES, grid_cells, local_binary_patterns
from graslab.steps import Face, Features
from graslab.steps.parameters import Side, check_picture

CELL_WEIGHTS = np.array(
    [
        [2, 1, 1, 1, 1, 1, 2],
        [2, 4, 4, 1, 4, 4, 2],
        [1, 1, 1, 0, 1, 1, 1],
        [0, 1, 1, 0, 1, 1, 0],
        [0, 1, 1, 1, 1, 1, 0],
        [0, 1, 1, 2, 1, 1, 0],
        [0, 1, 1, 1, 1, 1, 0],
    ]
)


class Patterns(Features):
    """Concatenated histograms of uniform local binary patterns (Ahonen et al. 2004).

    Attributes:
        radius: The distance to a pixel's eight neighbours.
        grid: The columns and rows of cells, each with its histogram.
        weighted: Whether the cells of a 7x7 grid get the weights that Ahonen et al. learnt.
    """

    takes = ("image",)
    reads_with: ClassVar = Face
    radius: int = Field(2, ge=1, le=8)
    grid: tuple[Side, Side] = (7, 7)
    weighted: bool = False

    @model_validator(mode="after")
    def _weights_fit(self) -> Self:
        if self.weighted and self.grid != CELL_WEIGHTS.shape:
            raise ValueError(
                "weighted LBP needs a 'grid' of 7x7, as its weights are defined only for that"
            )
        return self

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "patterns")
        if min(np.subtract(array.shape[::-1], self.grid)) < 2 * self.radius:
            raise UserError("the picture is too small for the 'grid' and 'radius' of its patterns")
        columns, rows = self.grid
        codes = local_binary_patterns(array, self.radius)
        cells = grid_cells(codes[None], rows, columns)[:, 0]
        counts = np.array([np.bincount(c, minlength=UNIFORM_CODES + 1) for c in cells])
        weights = CELL_WEIGHTS.reshape(-1, 1) if self.weighted else 1
        return (weights * counts / cells.shape[-1]).ravel()
