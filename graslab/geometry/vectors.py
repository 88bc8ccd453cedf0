"""Distances in flat space."""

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


def gaussian_kernel(a: Array, b: Array, width: float) -> Array:
    """exp(-|a - b|^2 / width) for all pairs: (a, n), (b, n) -> (a, b), in the vectors' precision.

    Moving the origin to one of them keeps their products from cancelling.
    """
    origin = b[0].astype(np.result_type(b, np.float32))
    y = b - origin
    x = y if a is b else a - origin
    squared = np.add.outer(np.vecdot(x, x), np.vecdot(y, y)) - 2 * (x @ y.T)
    exponent = np.divide(squared.clip(min=0, out=squared), -width, dtype=float)
    return np.exp(exponent, out=exponent)


def unit_rows(vectors: Array) -> Array:
    """Each of length 1 along the last axis; a zero vector stays."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-30)
