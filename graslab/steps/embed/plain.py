"""Embeddings that keep a sample's values, their mean or their covariance."""

from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.bases import svd
from graslab.steps.base import Embedding, Survey
from graslab.steps.embed.spans import as_columns, evenly, shared_count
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
    if len(points.pool.layout) > 1:
        raise UserError("this classifier takes one array a sample, and not several")
    arrays = (np.atleast_2d(array) for point in points for array in point.values())
    return [array.reshape(len(array), -1).astype(float) for array in arrays]


class Mean(Embedding):
    """The plain mean of the members, as a vector."""

    takes = ("set", "clip", "series")
    geometries = ("vectors",)

    def embed(self, array: Array) -> Arrays:
        return {"mean": array.mean(axis=0).ravel()}


class Covariance(Embedding):
    """The logarithm of the members' covariance C + lI, kept as WW' + (log l) I, which is small.

    Attributes:
        floor: The l that is added to the diagonal, as a share of the trace of C.
        members: How many of a set's members to use. By default, it is as many as nine gallery sets
            in ten have.
    """

    takes = ("set", "clip", "series")
    geometries = ("covariances",)
    floor: PositiveFloat = 1e-3
    members: PositiveInt | None = None

    def adapted(self, gallery: Survey) -> Self:
        return self.with_parameters(members=shared_count(self.members, gallery))

    def embed(self, array: Array) -> Point:
        array = evenly(array, self.members)
        columns = as_columns(array).astype(float)
        u, s, _ = svd(columns - columns.mean(axis=1, keepdims=True))
        variances = s**2 / max(1, len(array) - 1)
        floor = self.floor * variances.sum() or 1
        root = u * np.sqrt(np.log1p(variances / floor))
        return {Factor("root"): root, Factor("level"): np.log([floor])}


class OrderedSet(Embedding):
    """An image, and the ordered set that follows it: a point near a Stiefel manifold."""

    takes = ("set",)
    geometries = ("ordered sets",)

    def embed(self, array: Array) -> Point:
        ordered_set = np.ascontiguousarray(as_columns(array[1:]))
        return {Factor("image"): array[0].ravel(), Factor("set"): ordered_set}
