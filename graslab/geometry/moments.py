"""Second moments under Gaussian weights, and flat coordinates for them."""

from functools import cache, lru_cache

import numpy as np

from graslab.arrays import Array
from graslab.geometry.spd import as_vector

PART_SIGMA = 0.55  # of the length of a part
DIAGONAL_WEIGHT = 0.25  # of the logarithms in a Cholesky factor, beside its other entries


def moments_in_parts(measures: Array, parts: int) -> Array:
    """X diag(w) X', with Gaussian weights w about the middle of each of some equal parts.

    (..., n, length) -> (..., parts, n, n).
    """
    *batch, n, length = measures.shape
    weighted = np.multiply(
        part_weights(length, parts)[:, None], measures[..., None, :, :], order="C"
    )
    moments = weighted.reshape(*batch, parts * n, length) @ np.ascontiguousarray(measures.mT)
    return moments.reshape(*batch, parts, n, n)


def moments_in_cells(measures: Array, grid: int) -> Array:
    """Likewise about each cell of a square grid: (n, height, width) -> (grid^2, n, n)."""
    n, height, _ = measures.shape
    of_rows = moments_in_parts(measures.swapaxes(0, 1), grid)  # (height, grid, n, n)
    return (part_weights(height, grid) @ of_rows.reshape(height, -1)).reshape(-1, n, n)


@lru_cache(maxsize=256)
def part_weights(length: int, parts: int) -> Array:
    """(parts, length), each row summing to 1."""
    places = (np.arange(length) + 0.5) * parts / length
    middles = np.arange(parts)[:, None] + 0.5
    weights = np.exp(-(((places - middles) / PART_SIGMA) ** 2) / 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def log_euclidean(moments: Array, floor: float) -> Array:
    """log(M + floor I), as a float32 vector: (..., n, n) -> (..., n (n + 1) / 2)."""
    values, vectors = np.linalg.eigh(moments)
    logarithms = np.log(values.clip(min=0) + floor)
    return as_vector((vectors * logarithms[..., None, :]) @ vectors.mT).astype(np.float32)


def log_cholesky(moments: Array, floor: float) -> Array:
    """L of M + floor I = LL', with the logarithm of its diagonal (Lin 2019). Shapes are as above.

    It serves nearly as well as the logarithm of the matrix, and takes a tenth of the time.
    """
    n = moments.shape[-1]
    lower = np.linalg.cholesky(moments + floor * np.eye(n)).reshape(*moments.shape[:-2], n * n)
    diagonal = lower[..., :: n + 1]
    diagonal[:] = DIAGONAL_WEIGHT * np.log(diagonal)
    return lower.take(_lower_triangle(n), axis=-1).astype(np.float32)


@cache
def _lower_triangle(n: int) -> Array:
    return np.flatnonzero(np.tri(n))
