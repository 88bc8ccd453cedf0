"""Embeddings of a sample as the span of its members, or as the spans of its unfoldings."""

from typing import ClassVar, Self

import numpy as np

from graslab.arrays import Array, Arrays, spread_over
from graslab.geometry import padded_basis
from graslab.geometry.tensors import modified_hosvd, unfold
from graslab.steps.base import Embedding, Survey
from graslab.steps.factors import Factor, as_point
from graslab.steps.parameters import Side

MOST_DIMENSIONS = 32  # the limit on a span's dimension where none is given
UNFOLDINGS = (
    "frames (appearance)",
    "rows over time (horizontal motion)",
    "columns over time (vertical motion)",
)
SHOWN_VECTORS = 10


def as_columns(members: Array) -> Array:
    """Flatten each member into a column: (count, ...) becomes (values, count)."""
    return members.reshape(len(members), -1).T


def usable_dimension(wanted: int | None, gallery: Survey) -> int:
    """Choose one subspace dimension for all samples, so that a set's size cannot leak its class.

    It is at most the smallest gallery set's size. A wanted dimension is kept if it leaves part of
    the space free. Any other is cut to half of the space, so that two spans need not intersect.
    """
    ambient, members = as_columns(next(iter(gallery.arrays))).shape
    members = min(gallery.set_sizes, default=members)
    if wanted and min(wanted, members) < ambient:
        return min(wanted, members)
    return max(1, min(members, wanted or MOST_DIMENSIONS, ambient // 2))


def shared_count(wanted: int | None, gallery: Survey) -> int | None:
    """Choose how many of a set's members a statistic may use, or None for no limit.

    Without a limit, the statistic's noise would reveal the set's size. The default is as many
    members as nine gallery sets in ten have.
    """
    if wanted:
        return wanted
    sizes = sorted(gallery.set_sizes)
    return sizes[len(sizes) // 10] if sizes else None


def evenly(members: Array, count: int | None) -> Array:
    """Pick at most `count` of the members, evenly spaced."""
    if count is None or count >= len(members):
        return members
    return members[np.linspace(0, len(members) - 1, count).round().astype(int)]


class Span(Embedding):
    """An embedding as the span of a set's members, a clip's frames or a series' time steps.

    Attributes:
        dimension: How many leading singular vectors to keep; by default, up to 32. It is lowered if
            necessary, so that it is at most the smallest gallery set's size and the subspace does
            not fill the whole space. A sample of the kind `subspace` has no leading directions, and
            is always kept whole.
    """

    takes = ("set", "clip", "series", "subspace")
    dimension: Side | None = None

    def adapted(self, gallery: Survey) -> Self:
        if gallery.kind == "subspace":
            return self.with_parameters(dimension=max(map(len, gallery.arrays)))
        return self.with_parameters(dimension=usable_dimension(self.dimension, gallery))

    def embed(self, array: Array) -> Arrays:
        return {"basis": padded_basis(as_columns(array), self.dimension or len(array))}


class Unfoldings(Embedding):
    """An embedding of a clip as three subspaces: the row space of each unfolding of its tensor.

    Together they are a point on a product of Grassmann manifolds (equation 6.8 of Lui's
    dissertation). Mode 0 is time, and gives the span of the frames.
    """

    takes = ("clip",)
    needs_one_length: ClassVar = True

    def embed(self, array: Array) -> Arrays:
        padded = {}
        for mode, basis in enumerate(modified_hosvd(array)):
            missing_columns = array.shape[mode] - basis.shape[1]
            padded[str(mode)] = np.pad(basis, ((0, 0), (0, missing_columns))).astype(np.float32)
        return padded

    def pictures(self, array: Array) -> Arrays:
        """Show some rows of each unfolding, and the leading vectors of the basis that they span."""
        panels = {}
        for factor, basis in as_point(self.embed(array)).items():
            rows = unfold(array, int(factor.name))
            name = self.name_of(factor)
            slices = rows[spread_over(len(rows), SHOWN_VECTORS)]
            panels[f"unfolded into {name}"] = self.as_pictures(slices, factor, array)
            leading = basis.T[:SHOWN_VECTORS]
            panels[f"a basis of the {name}"] = self.as_pictures(leading, factor, array)
        return panels

    def as_pictures(self, vectors: Array, factor: Factor, array: Array) -> Array:
        pictures = vectors.reshape(len(vectors), *np.delete(array.shape, int(factor.name)))
        return pictures.mT if factor.name == "2" else pictures  # so that a column stands upright

    def name_of(self, factor: Factor) -> str:
        return UNFOLDINGS[int(factor.name)]
