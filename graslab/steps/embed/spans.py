"""A sample as the span of its members, or of its unfoldings."""

from typing import ClassVar, Self

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.geometry import padded_basis
from graslab.geometry.tensors import modified_hosvd
from graslab.steps.base import Embedding, Survey
from graslab.steps.parameters import Side

MOST_DIMENSIONS = 32  # by default


def as_columns(members: Array) -> Array:
    """(count, ...) -> (values, count)."""
    return members.reshape(len(members), -1).T


def usable_dimension(wanted: int | None, gallery: Survey) -> int:
    """One dimension for every sample, lest a set's size give its class away.

    It is at most the smallest gallery set's size. A wanted dimension is kept if it leaves part of
    the space free. Any other is cut to half of the space, so that two spans need not meet.
    """
    ambient, members = as_columns(next(iter(gallery.arrays))).shape
    members = min(gallery.set_sizes, default=members)
    if wanted and min(wanted, members) < ambient:
        return min(wanted, members)
    return max(1, min(members, wanted or MOST_DIMENSIONS, ambient // 2))


def shared_count(wanted: int | None, gallery: Survey) -> int | None:
    """How many members a statistic may use, as its noise would give a set's size away.

    By default, as many as nine gallery sets in ten have.
    """
    sizes = sorted(gallery.set_sizes)
    return wanted or (sizes[len(sizes) // 10] if sizes else None)


def evenly(members: Array, count: int | None) -> Array:
    """At most `count` of the members, evenly spaced."""
    if count is None or count >= len(members):
        return members
    return members[np.linspace(0, len(members) - 1, count).round().astype(int)]


class Span(Embedding):
    """The span of a set's members, a clip's frames or a series' time steps.

    Attributes:
        dimension: How many leading directions to keep. It is at most the smallest gallery set's
            size, and leaves part of the space free.
    """

    takes = ("set", "clip", "series")
    dimension: Side | None = None

    def adapted(self, gallery: Survey) -> Self:
        return self.with_parameters(dimension=usable_dimension(self.dimension, gallery))

    def embed(self, array: Array) -> Arrays:
        return {"basis": padded_basis(as_columns(array), self.dimension or len(array))}


class Unfoldings(Embedding):
    """The row space of every unfolding (6.8). Mode 0 is time, and gives the span of the frames."""

    takes = ("clip",)
    needs_one_length: ClassVar = True

    def embed(self, array: Array) -> Arrays:
        bases = zip(modified_hosvd(array), array.shape, strict=True)
        return {
            str(mode): np.pad(basis, ((0, 0), (0, side - basis.shape[1]))).astype(np.float32)
            for mode, (basis, side) in enumerate(bases)
        }
