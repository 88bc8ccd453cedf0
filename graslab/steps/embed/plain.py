"""Embeddings that keep all of a sample's values."""

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.steps.base import Embedding
from graslab.steps.embed.spans import as_columns


class Vector(Embedding):
    """All the values, as one vector."""

    takes = ("image", "clip", "series")
    geometries = ("vectors",)
    takes_any_length = False

    def embed(self, array: Array) -> Arrays:
        return {"vector": array.ravel()}

    def is_trivial(self) -> bool:
        return True


class Members(Embedding):
    """A set's members, a clip's frames or a series' moments, along the first axis."""

    takes = ("set", "clip", "series")
    geometries = ("members",)

    def embed(self, array: Array) -> Arrays:
        return {"members": array}

    def is_trivial(self) -> bool:
        return True


class OrderedSet(Embedding):
    """An image, and the ordered set that follows it: a point near a Stiefel manifold."""

    takes = ("set",)
    geometries = ("ordered sets",)

    def embed(self, array: Array) -> Arrays:
        return {"image": array[0].ravel(), "set": np.ascontiguousarray(as_columns(array[1:]))}
