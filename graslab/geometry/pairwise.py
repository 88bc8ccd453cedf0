"""All-pairs distances: fast in bulk, and exact where a digit decides a rank."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry import arcs
from graslab.geometry.angles import METRICS, check_metric, distance
from graslab.geometry.bases import ranks
from graslab.geometry.kernels import as_pair, map_products, overlaps
from graslab.geometry.tiling import blas, slices

EXACT_RANKS = 10
SMALL_JOB = 10_000  # pairs; up to here every rank is exact


def pairwise_distances(
    bases_a: ArrayLike,
    bases_b: ArrayLike | None = None,
    metric: str = "chordal",
    truncate: int | None = None,
) -> Array:
    """The `distance` between every basis of one stack and every basis of another.

    Float32 stacks are multiplied in float32. The nearest ten of each row still come in the order
    that float64 gives, and so does the whole row if there are at most 10,000 pairs.

    Args:
        bases_a: A stack of orthonormal bases, (a, n, p). Zero columns pad one of lower rank.
        bases_b: Another stack, (b, n, q). Leave it out to compare the first with itself, at half
            the cost.
        metric: `chordal`, `geodesic`, or another key of `METRICS`.
        truncate: How many of the smallest angles to keep. By default, all are kept.

    Returns:
        The distance matrix, (a, b).

    Examples:
        >>> lines = np.array([[[1.0], [0.0]], [[0.6], [0.8]]])
        >>> pairwise_distances(lines)
        array([[0. , 0.8],
               [0.8, 0. ]])
    """
    check_metric(metric, truncate)
    if metric == "chordal" and truncate is None:
        return product_distances([bases_a], None if bases_b is None else [bases_b])
    a, b = as_pair(bases_a, bases_b)
    if metric != "geodesic" and a.dtype != float:  # these saturate, so float32 would tie them
        a, b = as_pair(_polished(a), None if a is b else _polished(b))
    are_small_squares = a.shape[2] == b.shape[2] <= arcs.WIDEST
    if (metric, truncate, a.dtype) == ("geodesic", None, np.float32) and are_small_squares:
        squared = _squared_arcs(a, b)
    else:
        squared = _by_angles(a, b, metric, truncate) ** 2
    return _refined(squared, [(a, b)], lambda x, y: distance(x, y, metric, truncate) ** 2, np.pi)


def product_distances(
    factors_a: Iterable[ArrayLike], factors_b: Iterable[ArrayLike] | None = None
) -> Array:
    """The chordal distance on a product of Grassmann manifolds, for all pairs of points (6.10).

    It is the norm of the sines of the principal angles of all the factors together.

    Args:
        factors_a: A stack of bases for each factor k, (a, n_k, p_k).
        factors_b: The same for other points, (b, n_k, q_k). Leave it out to compare the first
            points with themselves.

    Returns:
        The distance matrix, (a, b).

    Examples:
        >>> lines = np.array([[[1.0], [0.0]], [[0.6], [0.8]]])
        >>> product_distances([lines, lines]).round(3)  # 0.8 in each of two factors
        array([[0.   , 1.131],
               [1.131, 0.   ]])
    """
    if factors_b is None:
        pairs = [as_pair(a, None) for a in factors_a]
    else:
        pairs = [as_pair(a, b) for a, b in zip(factors_a, factors_b, strict=True)]
    squared = sum(np.maximum.outer(ranks(a), ranks(b)) - overlaps(a, b) for a, b in pairs)
    return _refined(np.asarray(squared), pairs, chordal_squared, 1)


def binet_cauchy_kernel(bases_a: ArrayLike, bases_b: ArrayLike | None = None) -> Array:
    """det(A'B)^2 for all pairs of bases, which is the product of their angles' squared cosines.

    Args:
        bases_a: A stack of orthonormal bases, (a, n, p). Zero columns pad one of lower rank.
        bases_b: Another stack, (b, n, q). Leave it out to compare the first with itself, at half
            the cost.

    Returns:
        The kernel matrix, (a, b). It is zero between subspaces of unequal dimension.

    Examples:
        >>> lines = np.array([[[1.0], [0.0]], [[0.6], [0.8]]])
        >>> binet_cauchy_kernel(lines)
        array([[1.  , 0.36],
               [0.36, 1.  ]])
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


def _squared_arcs(a: Array, b: Array) -> Array:
    """A column that pads both bases of a pair is no right angle, and is taken off again."""
    width = a.shape[2]

    def reduce(products: Array, rows: slice, columns: slice) -> Array:
        pairs_last = products.transpose(1, 3, 0, 2).reshape(width, width, -1)
        blocks = slices(pairs_last.shape[2], arcs.PAIRS_AT_ONCE)
        squared = [arcs.squared_arcs(pairs_last[..., some]) for some in blocks]
        return np.concatenate(squared).reshape(len(products), -1)

    padding = width - np.maximum.outer(ranks(a), ranks(b))
    return map_products(a, b, reduce) - padding * (np.pi / 2) ** 2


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
