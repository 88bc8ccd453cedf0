"""Subspaces of shifted cells, as in the single image subspace (SIS) method."""

from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graslab.arrays import Array, Arrays
from graslab.geometry import padded_basis
from graslab.imaging.filters import grid_cells
from graslab.steps import Embedding, Face
from graslab.steps.parameters import Side, check_picture, check_room

NEIGHBOURS = 9  # a pixel, and the eight around it


class ShiftedCells(Embedding):
    """The single image subspace method (Liu et al. 2007).

    Each cell of a grid becomes the span of nine copies of itself, shifted by up to one pixel.

    Attributes:
        grid: The columns and rows of cells.
    """

    takes = ("image",)
    reads_with: ClassVar = Face
    grid: tuple[Side, Side] = (8, 8)

    def embed(self, array: Array) -> Arrays:
        check_picture(array, "shifted-cells")
        shifted = sliding_window_view(np.pad(array, 1, mode="edge"), array.shape)
        columns, rows = self.grid
        cells = grid_cells(shifted.reshape(NEIGHBOURS, *array.shape), rows, columns)
        check_room(cells.shape[-1], NEIGHBOURS, "grid")
        return {"cells": np.stack([padded_basis(cell.T, NEIGHBOURS) for cell in cells])}
