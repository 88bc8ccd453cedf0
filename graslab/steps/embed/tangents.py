"""A face as tangent spaces of its registration manifold (sections 5.2 and 5.3)."""

from functools import cache
from typing import ClassVar, Literal, cast

import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry import ordered_basis
from graslab.imaging import filters, montage
from graslab.steps.base import Embedding
from graslab.steps.factors import Factor, Point, by_name
from graslab.steps.parameters import Place, Side, check_room
from graslab.steps.points import Points
from graslab.steps.read.faces import PaddedFace, PerturbationParameters

SHOWN_NEIGHBOURS = 9
_ellipse = cache(filters.ellipse)


def tangent_space(vectors: Array, dtype: type = float) -> Array:
    """Compute an orthonormal basis, (n, k), of the tangent space span{x - x_1, ..., x - x_k}.

    This is equation 5.4 of Lui's dissertation. The vectors are (k + 1, n), with x first and then
    its k neighbours.
    """
    check_room(vectors.shape[1], len(vectors) - 1, "k")
    return ordered_basis(np.subtract(vectors[0], vectors[1:], dtype=float).T, dtype)


class Tangents(PerturbationParameters, Embedding):
    """An embedding of a face as subspaces of the changes that small affine warps make to it.

    The warps, or perturbations, of the face's aligned crop, or chip, form its registration manifold
    (sections 5.2 and 5.3 of Lui's dissertation). A tangent space is spanned by the differences
    between the chip and `k` neighbouring perturbations. For the whole face's tangent space, the
    images are equalised, Gabor filtered and masked. Each region of a grid also has a tangent space,
    of raw pixels.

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
        mask_regions: Whether the elliptical mask applies to the regions too.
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
        "mask_regions",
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
    mask_regions: bool = True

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
        """Return a face's aligned crop and its k nearest affine warps, (k + 1, height, width)."""
        return self.perturbations.chips(face["padded"], face["order"][: k + 1])

    def filtered(self, chips: Array) -> Array:
        """Equalise and Gabor filter some chips, as far as the parameters ask for that."""
        images = filters.equalise(chips, self.mask) if self.equalise else chips.astype(np.float32)
        if not self.gabor_window:
            return images
        wave = self.gabor_frequency, self.gabor_sigma, self.gabor_angle
        return filters.magnitude(images, filters.gabor_kernel(self.gabor_window, *wave))

    def vectors(self, face: Arrays, k: int) -> Array:
        """Compute the feature vectors of a face's aligned crop and of its k nearest affine warps.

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
        chips = self.chips(face, self.k)
        cells = filters.grid_cells(chips * self.mask if self.mask_regions else chips, rows, columns)
        corners = self._corners()
        return [
            tangent_space(cell, dtype) for place, cell in enumerate(cells) if place not in corners
        ]

    def _corners(self) -> list[int]:
        """List the positions of the grid's two lower corner cells, which lie outside a face."""
        columns, rows = self.grid
        return [(rows - 1) * columns, rows * columns - 1] if min(self.grid) > 2 else []

    @property
    def region_numbers(self) -> Array:
        """The number of the region that holds each pixel of a chip, from 1; or 0 if none does."""
        columns, rows = self.grid
        width, height = self.size
        pixels = np.arange(height * width).reshape(1, height, width)
        cells = np.delete(filters.grid_cells(pixels, rows, columns), self._corners(), axis=0)
        numbers = np.zeros(height * width, int)
        numbers[cells[:, 0]] = 1 + np.arange(len(cells))[:, None]
        return numbers.reshape(height, width) * (self.mask if self.mask_regions else 1)

    def pictures(self, array: Array) -> Arrays:
        chips = self.chips(by_name(self.embed(array)), SHOWN_NEIGHBOURS)
        return {
            "the chip and its nearest perturbations": chips,
            "equalised, filtered and masked": self.filtered(chips) * self.mask,
            "its regions, by number": montage.numbered(chips[0], self.region_numbers)[None],
        }

    def as_pictures(self, vectors: Array, factor: Factor, array: Array) -> Array:
        pictures = np.zeros((len(vectors), *self.mask.shape))
        pictures[:, self.mask] = vectors
        return pictures

    def name_of(self, factor: Factor) -> str:
        return "the face's tangent space"


def tangents_of(points: Points) -> Tangents:
    """Return the `Tangents` embedding that made these points, which can rebuild their bases."""
    return cast(Tangents, points.embedding)
