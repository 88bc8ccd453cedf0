"""Embeddings that keep a sample's values, their mean or their covariance."""

from typing import ClassVar

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.steps.base import Embedding
from graslab.steps.embed.spans import as_columns
from graslab.steps.factors import Factor, Point
from graslab.steps.points import Points


class Vector(Embedding):
    """All the values, as one vector."""

    takes = ("image", "clip", "series")
    geometries = ("vectors",)
    needs_one_length: ClassVar = True

    def embed(self, array: Array) -> Arrays:
        return {"vector": array.ravel()}

    def is_trivial(self) -> bool:
        return True


class Members(Embedding):
    """A set's members, a clip's frames or a series' time steps, along the first axis."""

    takes = ("set", "clip", "series")
    geometries = ("members",)

    def embed(self, array: Array) -> Point:
        return {Factor("members"): array}

    def is_trivial(self) -> bool:
        return True


def rows_of(points: Points) -> list[Array]:
    """A (count, values) matrix for each point of the embeddings `Members` and `Vector`."""
    if len(points.store.layout) > 1:
        raise UserError("this classifier takes one array a sample, and not several")
    arrays = (np.atleast_2d(array) for point in points for array in point.values())
    return [array.reshape(len(array), -1).astype(float) for array in arrays]


class Mean(Embedding):
    """The plain mean of the members, as a vector."""

    takes = ("set", "clip", "series")
    geometries = ("vectors",)

    def embed(self, array: Array) -> Arrays:
        return {"mean": array.mean(axis=0).ravel()}


class OrderedSet(Embedding):
    """An image, and the ordered set that follows it: a point near a Stiefel manifold."""

    takes = ("set",)
    geometries = ("ordered sets",)

    def embed(self, array: Array) -> Point:
        ordered_set = np.ascontiguousarray(as_columns(array[1:]))
        return {Factor("image"): array[0].ravel(), Factor("set"): ordered_set}
