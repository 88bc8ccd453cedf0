"""Distances in flat space."""

from typing import NamedTuple, Self

import numpy as np

from graslab.arrays import Array

CANCELLATION = 1e-8  # a squared distance below this share of the squared lengths has lost digits


def euclidean(a: Array, b: Array) -> Array:
    """|a - b| for all pairs, (a, ...), (b, ...) -> (a, b); by differences where it is tiny."""
    a, b = (x.reshape(len(x), -1).astype(float) for x in (a, b))
    lengths = np.add.outer(np.vecdot(a, a), np.vecdot(b, b))
    squared = lengths - 2 * a @ b.T
    for i, j in np.argwhere(squared < CANCELLATION * lengths):
        squared[i, j] = np.sum((a[i] - b[j]) ** 2)
    return np.sqrt(squared)


class Centred(NamedTuple):
    """Vectors with the origin moved to one of them, which keeps their products from cancelling."""

    given: Array
    origin: Array
    vectors: Array
    squared_lengths: Array

    @classmethod
    def of(cls, b: Array) -> Self:
        origin = b[0].astype(np.result_type(b, np.float32))
        return cls(b, origin, y := b - origin, np.vecdot(y, y))

    def gaussian_kernel(self, a: Array, width: float) -> Array:
        """exp(-|a - b|^2 / width) for all pairs: (a, n) -> (a, b), in the vectors' precision."""
        x = self.vectors if a is self.given else a - self.origin
        exponents = x @ self.vectors.T  # which become -|a - b|^2 / width, in place
        width = max(width, float(np.finfo(exponents.dtype).tiny) ** 0.5)  # or it may round to 0
        exponents -= np.vecdot(x, x)[:, None] / 2
        exponents -= self.squared_lengths / 2
        exponents *= 2 / width
        return np.exp(exponents.clip(max=0, out=exponents), out=exponents)


def unit_rows(vectors: Array) -> Array:
    """Each of length 1 along the last axis; a zero vector stays."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-30)


def gaussian_kernel(a: Array, b: Array, width: float) -> Array:
    return Centred.of(b).gaussian_kernel(a, width).astype(float)
