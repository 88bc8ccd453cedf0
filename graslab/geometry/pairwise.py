"""All-pairs distances: fast in bulk, and exact where a digit decides a rank."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.angles import METRICS, check_metric, distance
from graslab.geometry.bases import ranks
from graslab.geometry.kernels import as_pair, map_products, overlaps
from graslab.geometry.tiling import blas

EXACT_RANKS = 10
SMALL_JOB = 10_000  # pairs; up to here every rank is exact


def pairwise_distances(
    bases_a: ArrayLike,
    bases_b: ArrayLike | None = None,
    metric: str = "chordal",
    truncate: int | None = None,
) -> Array:
    """`distance` for all pairs of orthonormal bases: (a, n, p), (b, n, q) -> (a, b).

    Float32 stacks are multiplied in float32; the nearest ten of each row (all, up to 10,000
    pairs) still come in the order that float64 gives.

    Args:
        bases_a: A stack of bases. Zero columns pad one of lower rank.
        bases_b: Another. Leave it out to compare a stack with itself at half the cost.
        metric: A key of `METRICS`.
        truncate: How many of the smallest angles to keep; by default, all.

    >>> pairwise_distances(np.eye(2).reshape(2, 2, 1))
    array([[0., 1.],
           [1., 0.]])
    """
    check_metric(metric, truncate)
    if metric == "chordal" and truncate is None:
        return product_distances([bases_a], None if bases_b is None else [bases_b])
    a, b = as_pair(bases_a, bases_b)
    if metric != "geodesic" and a.dtype != float:  # these saturate, so float32 would tie them
        a, b = as_pair(_polished(a), None if a is b else _polished(b))
    squared = _by_angles(a, b, metric, truncate) ** 2
    return _refined(squared, [(a, b)], lambda x, y: distance(x, y, metric, truncate) ** 2, np.pi)


def product_distances(
    factors_a: Iterable[ArrayLike], factors_b: Iterable[ArrayLike] | None = None
) -> Array:
    """|sin Theta|_2 over the angles of every factor (6.10), as an (a, b) matrix.

    Args:
        factors_a: A stack of bases for each factor, (a, n_k, p_k).
        factors_b: The same for other points. By default, the first meet themselves.
    """
    if factors_b is None:
        pairs = [as_pair(a, None) for a in factors_a]
    else:
        pairs = [as_pair(a, b) for a, b in zip(factors_a, factors_b, strict=True)]
    squared = sum(np.maximum.outer(ranks(a), ranks(b)) - overlaps(a, b) for a, b in pairs)
    return _refined(np.asarray(squared), pairs, chordal_squared, 1)


def binet_cauchy_kernel(bases_a: ArrayLike, bases_b: ArrayLike | None = None) -> Array:
    """det(A'B)^2, the product of cos^2 theta; zero between subspaces of unequal dimension.

    Args:
        bases_a, bases_b: Stacks of bases, as for `pairwise_distances`.
    """
    return np.cos(pairwise_distances(bases_a, bases_b, "fubini-study")) ** 2


def chordal_squared(a: Array, b: Array) -> float:
    """|(I - AA')B|_F^2 in float64, B the wider: accurate even for near-equal subspaces."""
    a, b = sorted((x[:, x.any(axis=0)].astype(float) for x in (a, b)), key=lambda x: x.shape[1])
    if not a.size:
        return b.shape[1]
    if np.array_equal(a, b):
        return 0.0
    a, b = _polished(a), _polished(b)
    return float(np.sum((b - a @ (a.T @ b)) ** 2))


def float32_error(dimension: int) -> float:
    """A bound, found by trial and held by a test, on the error of a squared chordal distance."""
    return 4 * (dimension + 4) * float(np.finfo(np.float32).eps)


def near_ties(values: Array, error: float, depth: int) -> Array:
    """Mark what errors of this size could move into or within each row's `depth` smallest."""
    order = np.argsort(values, axis=1)
    ascending = np.take_along_axis(values, order, axis=1)
    with np.errstate(invalid="ignore"):
        close = np.diff(ascending, axis=1) <= 2 * error
    close &= ascending[:, 1:] <= ascending[:, :depth][:, -1:] + 2 * error
    marked = np.empty(values.shape, bool)
    either = np.pad(close, ((0, 0), (0, 1))) | np.pad(close, ((0, 0), (1, 0)))
    np.put_along_axis(marked, order, either, axis=1)
    return marked


def _refined(
    squared: Array,
    pairs: list[tuple[Array, Array]],
    exact: Callable[[Array, Array], float],
    gain: float,
) -> Array:
    """Recompute what cancellation or float32 leaves in doubt, and take the root."""
    if not squared.size:
        return squared
    first, second = pairs[0]
    dimension = sum(max(a.shape[2], b.shape[2]) for a, b in pairs)
    doubtful = squared < dimension * np.finfo(first.dtype).eps ** 0.5
    if first.dtype == np.float32:
        depth = squared.shape[1] if squared.size <= SMALL_JOB else EXACT_RANKS
        doubtful |= near_ties(squared, gain * float32_error(dimension), depth)
    if first is second:
        doubtful = np.triu(doubtful | doubtful.T, 1)
        np.fill_diagonal(squared, 0)
    with blas().limit(limits=1):  # threads only slow products this small
        for i, j in np.argwhere(doubtful):
            squared[i, j] = sum(exact(a[i], b[j]) for a, b in pairs)
            if first is second:
                squared[j, i] = squared[i, j]
    return np.sqrt(squared)


def _polished(bases: Array) -> Array:
    """A Newton step, B(3I - B'B)/2, makes what was rounded to float32 orthonormal in float64."""
    b = bases.astype(float, copy=False)
    return 1.5 * b - 0.5 * b @ (b.mT @ b)


def _by_angles(a: Array, b: Array, metric: str, truncate: int | None) -> Array:
    """The metric of the arc cosines of the singular values of each A'B."""
    ranks_a, ranks_b = ranks(a), ranks(b)
    width = max(a.shape[2], b.shape[2])

    def reduce(products: Array, rows: slice, columns: slice) -> Array:
        cosines = np.stack([_singular_values(m) for m in products.swapaxes(1, 2)])
        cosines = np.pad(cosines, ((0, 0), (0, 0), (0, width - cosines.shape[-1])))
        counted = np.arange(width) < np.maximum.outer(ranks_a[rows], ranks_b[columns])[..., None]
        return METRICS[metric]((np.arccos(cosines.clip(max=1)) * counted)[..., :truncate])

    return map_products(a, b, reduce)


def _singular_values(m: Array) -> Array:
    """Descending. For float32, the eigenvalues of M'M in float64 are as good, and quicker."""
    if m.dtype == float:
        return np.linalg.svdvals(m)
    m = m.astype(float, order="C")
    return np.sqrt(np.linalg.eigvalsh(m.mT @ m).clip(min=0))[..., ::-1]
