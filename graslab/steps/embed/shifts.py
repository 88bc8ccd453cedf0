"""A face's regions as one point on a product of Grassmann manifolds (section 7.1)."""

from functools import cache, lru_cache
from math import prod
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.geometry.bases import leading_bases
from graslab.geometry.kernels import triangles
from graslab.steps.base import Embedding
from graslab.steps.factors import Factor, Output
from graslab.steps.kernels import UNIT_IN_BYTES
from graslab.steps.parameters import Side, check_picture, check_room
from graslab.steps.read.faces import Face

DICTIONARY_SPACE = 50  # the number of values in a region: two components at 5x5 pixels


class ShiftedRegions(Embedding):
    """An embedding of an image as one subspace for each of many overlapping square regions.

    A region's subspace is the leading span of its shifted copies, the unshifted one among them, so
    it tolerates small misalignments.

    Attributes:
        reach: The largest shift, in pixels.
        region: The side of a region, in pixels. Every other pixel of it is used.
        stride: The step between regions, in pixels.
        k: The dimension of a region's subspace.
        coordinates: If above 0, each subspace is compressed to this many bytes, which are the
            coordinates of its projector in a fixed dictionary. That applies only to regions of the
            default side after the step `gradient`; any others are kept as bases.
    """

    takes = ("image",)
    reads_with: ClassVar = Face
    geometries = ("subspaces", "coordinates")
    reach: int = Field(2, ge=0, le=5)
    region: Side = 10
    stride: Side = 6
    k: Side = 12
    coordinates: int = Field(0, ge=0, le=128)

    def embed(self, array: Array) -> Output:
        bases = self.bases(array)
        if not self.coordinates or bases.shape[1] != DICTIONARY_SPACE:
            return {"regions": bases}
        # A projector's norm is at most the root of k, so no coordinate overflows.
        projectors = triangles(bases[:, None]) / np.sqrt(np.float32(bases.shape[2]))
        coordinates = projectors @ _dictionary()[:, : self.coordinates]
        in_bytes = np.rint(UNIT_IN_BYTES * coordinates).astype(np.int8)
        return {Factor("regions", geometry="coordinates"): in_bytes}

    def bases(self, array: Array) -> Array:
        """Compute an orthonormal basis of each region's shifted copies, (regions, values, k)."""
        check_picture(array, "shifted-regions", may_have_channels=True)
        shape = array.shape[-2:]
        if not 2 <= self.region <= min(shape):
            raise UserError("'region' must lie between 2 and the shorter side of 'size'")
        components = array.reshape(-1, *shape)
        indices = _indices_of_copies(components.shape, self.reach, self.region, self.stride)
        _, shifts, values = indices.shape
        k = min(self.k, shifts)
        check_room(values, k, "k")
        copies = components.astype(float, copy=False).take(indices, mode="clip")  # all are in range
        copies -= np.einsum("rsv->rs", copies)[..., None] / values  # centre each copy
        return leading_bases(copies.mT, k).astype(np.float32)


@lru_cache(8)
def _indices_of_copies(shape: tuple[int, ...], reach: int, region: int, stride: int) -> Array:
    """Index each region's shifted copies in a flattened array, (regions, shifts, values)."""
    margin = (reach, reach)
    padded = np.pad(np.arange(prod(shape)).reshape(shape), ((0, 0), margin, margin), mode="reflect")
    copies = sliding_window_view(padded, shape[1:], axis=(1, 2))  # (components, dy, dx, y, x)
    windows = sliding_window_view(copies, (region, region), axis=(3, 4))
    regions = windows[:, :, :, ::stride, ::stride, ::2, ::2]
    rows, columns = regions.shape[3:5]
    return regions.transpose(3, 4, 1, 2, 0, 5, 6).reshape(rows * columns, (2 * reach + 1) ** 2, -1)


@cache
def _dictionary() -> Array:
    """Load the fixed orthonormal basis in which the projectors of image regions are compressed.

    Most regions' projectors lie near the span of its columns. The leading columns come first.
    """
    return np.load(Path(__file__).with_name("region_dictionary.npy")).astype(np.float32)
