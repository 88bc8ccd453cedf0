"""A face as tangent spaces of its registration manifold (sections 5.2 and 5.3)."""

from functools import cache
from typing import ClassVar, Literal, cast

import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry import ordered_basis
from graslab.imaging import filters
from graslab.steps.base import Embedding
from graslab.steps.factors import Factor, Point, by_name
from graslab.steps.parameters import Place, Side, check_room
from graslab.steps.points import Points
from graslab.steps.read.faces import PaddedFace, PerturbationParameters

SHOWN_NEIGHBOURS = 9
_ellipse = cache(filters.ellipse)


def tangent_space(vectors: Array, dtype: type = float) -> Array:
    """Compute an orthonormal basis, (n, k), of the tangent space span{x - x_1, ..., x - x_k}.

    This is (5.4). The vectors are (k + 1, n), with x first and then its k neighbours.
    """
    check_room(vectors.shape[1], len(vectors) - 1, "k")
    return ordered_basis(np.subtract(vectors[0], vectors[1:], dtype=float).T, dtype)


class Tangents(PerturbationParameters, Embedding):
    """An embedding of a face as tangent spaces of its registration manifold (sections 5.2, 5.3).

    That manifold holds the small affine warps, or perturbations, of the face's chip. A tangent
    space is spanned by the differences between the chip and `k` neighbouring perturbations. For the
    whole face's tangent space, the images are equalised, Gabor filtered and masked. Each region of
    a grid also has a tangent space, of raw pixels.

    Only the face and the order of its perturbations are stored. The bases are a hundred times
    larger, and are rebuilt when needed.

    Attributes:
        mask_centre: The centre of the elliptical mask, as fractions of the chip.
        mask_radii: The radii of the mask, as fractions of the chip.
        neighbours: Which perturbations span a tangent space. The `adaptive` ones are the nearest to
            each face, and the `fixed` ones are those that move pixels least.
        k: How many perturbations span a tangent space.
        equalise: Whether to equalise the histogram inside the mask.
        gabor_window: The side of the Gabor filter, in pixels. It is odd, or 0 for no filter.
        gabor_frequency: The frequency of the filter's wave in (5.7), in radians per pixel.
        gabor_sigma: The width of the filter's Gaussian envelope.
        gabor_angle: The direction of the filter's wave, in radians.
        grid: The numbers of columns and rows of regions. If both are above 2, the two lower corners
            are left out.
    """

    takes = ("image",)
    reads_with: ClassVar = PaddedFace
    geometries: ClassVar[tuple[str, ...]] = ("tangents", "subspaces")
    lazy: ClassVar[tuple[str, ...]] = (
        "k",
        "equalise",
        "gabor_window",
        "gabor_frequency",
        "gabor_sigma",
        "gabor_angle",
        "grid",
    )

    mask_centre: Place = (65 / 130, 50 / 150)
    mask_radii: tuple[PositiveFloat, PositiveFloat] = (64 / 130, 118 / 150)
    neighbours: Literal["adaptive", "fixed"] = "adaptive"
    k: int = Field(100, ge=1, le=728)
    equalise: bool = True
    gabor_window: int = Field(3, ge=0, le=63)
    gabor_frequency: PositiveFloat = 4 * np.pi / 5
    gabor_sigma: PositiveFloat = 3 * np.pi / 2
    gabor_angle: float = 0
    grid: tuple[Side, Side] = (5, 5)

    @field_validator("gabor_window")
    @classmethod
    def _odd(cls, window: int) -> int:
        if window and window % 2 == 0:
            raise ValueError(
                "the filter's window must have a centre pixel, so give an odd size, or 0 for no "
                "filter"
            )
        return window

    @property
    def mask(self) -> Array:
        return _ellipse(self.size, self.mask_centre, self.mask_radii)

    def embed(self, array: Array) -> Point:
        if array.shape[::-1] != self.perturbations.padded_size or array.dtype != np.uint8:
            raise UserError(
                "the step 'tangents' needs the reader 'padded-face', with the same 'size', "
                "'linear' and 'shift'"
            )
        if self.neighbours == "fixed":
            order = self.perturbations.smallest
        else:
            order = self.perturbations.nearest(array, self.mask)
        return {Factor("padded"): array, Factor("order"): order.astype(np.int16)}

    def expand(self, stored: Arrays) -> Arrays:
        return {"face": self.basis(stored, self.k, np.float32)}

    def chips(self, face: Arrays, k: int) -> Array:
        """Return a face's chip and its k nearest perturbations, (k + 1, height, width)."""
        return self.perturbations.chips(face["padded"], face["order"][: k + 1])

    def filtered(self, chips: Array) -> Array:
        """Equalise and Gabor filter some chips, as far as the parameters ask for that."""
        images = filters.equalise(chips, self.mask) if self.equalise else chips.astype(np.float32)
        if not self.gabor_window:
            return images
        wave = self.gabor_frequency, self.gabor_sigma, self.gabor_angle
        return filters.magnitude(images, filters.gabor_kernel(self.gabor_window, *wave))

    def vectors(self, face: Arrays, k: int) -> Array:
        """Compute the feature vectors of a face's chip and its k nearest perturbations.

        Each holds the n filtered pixels inside the mask, so the result is (k + 1, n).
        """
        images = self.filtered(self.chips(face, k))
        return images.reshape(k + 1, -1).compress(self.mask.ravel(), axis=1)

    def basis(self, face: Arrays, k: int, dtype: type = float) -> Array:
        """Compute an orthonormal basis of the whole face's tangent space, (n, k)."""
        return tangent_space(self.vectors(face, k), dtype)

    def region_bases(self, face: Arrays, dtype: type = float) -> list[Array]:
        """Compute an orthonormal basis of each region's tangent space, (pixels, k)."""
        columns, rows = self.grid
        cells = filters.grid_cells(self.chips(face, self.k), rows, columns)
        corners = self._corners()
        return [
            tangent_space(cell, dtype) for place, cell in enumerate(cells) if place not in corners
        ]

    def _corners(self) -> list[int]:
        """List the positions of the grid's two lower corner cells, which lie outside a face."""
        columns, rows = self.grid
        return [(rows - 1) * columns, rows * columns - 1] if min(self.grid) > 2 else []

    def pictures(self, array: Array) -> Arrays:
        chips = self.chips(by_name(self.embed(array)), SHOWN_NEIGHBOURS)
        columns, rows = self.grid
        cells = filters.grid_cells(chips[:1], rows, columns).copy()
        cells[self._corners()] = 0
        return {
            "chip and nearest perturbations": chips,
            "filtered": self.filtered(chips) * self.mask,
            "regions": cells.reshape(len(cells), self.size[1] // rows, -1),
        }


def tangents_of(points: Points) -> Tangents:
    """Return the `Tangents` embedding that made these points, which can rebuild their bases."""
    return cast(Tangents, points.embedding)
