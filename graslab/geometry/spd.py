"""Positive definite matrices in the log-Euclidean geometry (Arsigny et al. 2007)."""

import numpy as np

from graslab.arrays import Array
from graslab.geometry.kernels import upper_triangle


def log_moments(rows: Array, floor: float) -> Array:
    """log(I + X'X / (m floor)), as a float32 vector: (..., m, n) -> (..., n (n + 1) / 2).

    That is the logarithm of the second moments with `floor` added to their diagonal, less a
    constant. Euclidean distances between these vectors are log-Euclidean distances.
    """
    m, n = rows.shape[-2:]
    x = rows.astype(float, copy=False) / np.sqrt(m * floor)
    if n <= m:
        values, vectors = np.linalg.eigh(x.mT @ x)
        root = np.sqrt(np.log1p(values.clip(min=0)))[..., None] * vectors.mT
    else:
        values, vectors = np.linalg.eigh(x @ x.mT)  # the same non-zero eigenvalues, more cheaply
        values = values.clip(min=1e-12)
        root = np.sqrt(np.log1p(values) / values)[..., None] * vectors.mT @ x
    root = root.astype(np.float32)
    return as_vector(np.ascontiguousarray(root.mT) @ root)


def as_vector(symmetric: Array) -> Array:
    """The upper triangle, weighted so that inner products are those of the matrices."""
    n = symmetric.shape[-1]
    places, weights = upper_triangle(n)
    entries = symmetric.reshape(*symmetric.shape[:-2], n * n).take(places, axis=-1)
    return entries * weights.astype(np.float32)
