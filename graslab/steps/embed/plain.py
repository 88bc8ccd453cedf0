"""Embeddings that keep a sample's values as they are, or only their mean."""

from typing import ClassVar

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.steps.base import Embedding
from graslab.steps.embed.spans import as_columns
from graslab.steps.factors import Factor, Point
from graslab.steps.points import Points


class Vector(Embedding):
    """An embedding that flattens all of a sample's values into one vector."""

    takes = ("image", "clip", "series")
    geometries = ("vectors",)
    needs_one_length: ClassVar = True

    def embed(self, array: Array) -> Arrays:
        return {"vector": array.ravel()}

    def is_trivial(self) -> bool:
        return True


class MeanVector(Vector):
    """An embedding that averages a matrix's rows, such as a network's vectors of a clip's frames.

    Any other array is flattened, as by `Vector`.
    """

    needs_one_length: ClassVar = False

    def embed(self, array: Array) -> Arrays:
        return super().embed(array.mean(axis=0) if array.ndim == 2 else array)


class Members(Embedding):
    """An embedding that keeps a set's members, a clip's frames or a series' time steps unchanged.

    They lie along the first axis, for a classifier that works on them directly.
    """

    takes = ("set", "clip", "series")
    geometries = ("members",)

    def embed(self, array: Array) -> Point:
        return {Factor("members"): array}

    def is_trivial(self) -> bool:
        return True


def rows_of(points: Points) -> list[Array]:
    """Return each sample as a (count, values) matrix, with a row for each member of a set.

    The samples must come from the embedding `Members`, or from `Vector`, which gives one row.
    """
    if len(points.store.layout) > 1:
        raise UserError(
            "this classifier needs one array for each sample, but the step before it gives several"
        )
    matrices = []
    for point in points:
        for array in point.values():
            rows = np.atleast_2d(array)
            matrices.append(rows.reshape(len(rows), -1).astype(float))
    return matrices


class Mean(Embedding):
    """An embedding that averages a set's members, a clip's frames or a series' time steps.

    The mean is flattened into one vector.
    """

    takes = ("set", "clip", "series")
    geometries = ("vectors",)

    def embed(self, array: Array) -> Arrays:
        return {"mean": array.mean(axis=0).ravel()}


class OrderedSet(Embedding):
    """An embedding that keeps a set's first image apart, and the others as an ordered matrix.

    It takes the sets that `relight` and `harmonics` make. The matrix has a column for each image,
    and is a point near a Stiefel manifold.
    """

    takes = ("set",)
    geometries = ("ordered sets",)

    def embed(self, array: Array) -> Point:
        ordered_set = np.ascontiguousarray(as_columns(array[1:]))
        return {Factor("image"): array[0].ravel(), Factor("set"): ordered_set}
