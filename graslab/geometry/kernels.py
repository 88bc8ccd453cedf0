"""Products of every basis in one stack with every basis in another, in bounded memory."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.bases import as_bases
from graslab.geometry.tiling import in_parallel, pairs, slices, tiled

TILE_COLUMNS = 1280  # a tile of products is at most this square: 6.5 MB in float32
BAND_BYTES = 2**26  # of each stack, copied into the order that BLAS needs
PROJECTOR_BLOCK = 50
PROJECTOR_COUNT = 2048
FEW_COLUMNS = 400  # with fewer on one side, forming the other's projectors does not pay
TRIANGLE_ENTRIES = 8000  # of each point, in one product
CACHED_ENTRIES = 2**17  # that stay in the processor's cache between two operations


def projection_kernel(bases_a: ArrayLike, bases_b: ArrayLike | None = None) -> Array:
    """|A'B|_F^2 for all pairs of bases, which is the sum of their angles' squared cosines.

    Args:
        bases_a: A stack of orthonormal bases, (a, n, p). Zero columns pad one of lower rank.
        bases_b: Another stack, (b, n, q). Leave it out to compare the first with itself, at half
            the cost.

    Returns:
        The kernel matrix, (a, b).

    Examples:
        >>> lines = np.array([[[1.0], [0.0]], [[0.6], [0.8]]])
        >>> projection_kernel(lines)
        array([[1.  , 0.36],
               [0.36, 1.  ]])
    """
    return overlaps(*as_pair(bases_a, bases_b))


def as_pair(bases_a: ArrayLike, bases_b: ArrayLike | None) -> tuple[Array, Array]:
    """Two checked stacks of one type; the same object twice for a set against itself."""
    a = as_bases(bases_a)
    if bases_b is None or bases_b is bases_a:
        return a, a
    b = as_bases(bases_b)
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"the bases lie in different spaces: R^{a.shape[1]} and R^{b.shape[1]}")
    dtype = np.result_type(a, b)
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def overlaps(a: Array, b: Array) -> Array:
    """|A'B|_F^2 for all pairs, by whichever exact route takes fewer operations."""
    (count_a, n, p), (count_b, _, q) = a.shape, b.shape
    entries = n * (n + PROJECTOR_BLOCK) / 2
    forming = 2 * (count_a * p + count_b * q)  # small products run at about half speed
    if entries * (count_a * count_b + forming) < count_a * count_b * n * p * q:
        return overlaps_by_projectors(a, b)
    return overlaps_by_stacking(a, b)


def overlaps_by_stacking(a: Array, b: Array) -> Array:
    """Square and sum the blocks of one large product: 2npq operations a pair."""
    q = b.shape[2]

    def squared_norms(m: Array, rows: slice, columns: slice) -> Array:
        flat = m.reshape(*m.shape[:2], -1)
        return np.einsum("apk,apk->ak", flat, flat).reshape(len(m), -1, q) @ np.ones(q)

    return map_products(a, b, squared_norms)


def overlaps_by_projectors(a: Array, b: Array) -> Array:
    """<AA', BB'>, a block of the upper triangle at a time: about n^2 operations a pair."""
    blocks = slices(a.shape[1], PROJECTOR_BLOCK)

    def tile(rows: slice, columns: slice) -> Array:
        def part(block: tuple[slice, slice]) -> Array:
            pa = _projector_block(a[rows], *block)
            pb = pa if a is b and rows == columns else _projector_block(b[columns], *block)
            return pa @ pb.T * (1 if block[0] == block[1] else 2)

        total = np.zeros((len(a[rows]), len(b[columns])))
        for values in in_parallel(part, pairs(blocks, blocks, symmetric=True)):
            total += values
        return total

    return tiled(tile, (len(a), len(b)), (PROJECTOR_COUNT, PROJECTOR_COUNT), a is b)


def summed_overlaps(a: Array, b: Array) -> Array:
    """|A'B|_F^2 summed over factors of one shape: (a, r, n, p), (b, r, n, q) -> (a, b).

    For many small factors, that is one Gram matrix of the projectors' upper triangles.
    """
    (count_a, factors, n, p), (count_b, _, _, q) = a.shape, b.shape
    total = np.zeros((count_a, count_b))
    if n > PROJECTOR_BLOCK or min(count_a * p, count_b * q) < FEW_COLUMNS:
        for factor in range(factors):
            left = a[:, factor]
            total += overlaps(left, left if a is b else b[:, factor])
        return total
    for some in slices(factors, TRIANGLE_ENTRIES // (n * n // 2)):
        left = triangles(a[:, some])
        total += left @ (left if a is b else triangles(b[:, some])).T
    return total


def triangles(bases: Array) -> Array:
    """Vectors with the inner products of the projectors: (count, r, n, p) -> (count, entries)."""
    count, factors, n, _ = bases.shape
    places, weights = upper_triangle(n)
    out = np.empty((count, factors, len(places)), bases.dtype)
    for some in slices(count, CACHED_ENTRIES // (factors * n * n)):
        projectors = bases[some] @ np.ascontiguousarray(bases[some].mT)
        flat = projectors.reshape(-1, factors, n * n)
        flat.take(places, axis=2, out=out[some], mode="clip")  # this mode needs no buffer
        out[some] *= weights.astype(bases.dtype)
    return out.reshape(count, -1)


@cache
def upper_triangle(n: int) -> tuple[Array, Array]:
    """Its places in a flattened (n, n) matrix, and the root of how many entries each stands for."""
    rows, columns = np.triu_indices(n)
    return rows * n + columns, np.where(rows == columns, 1, 2**0.5)


def map_products(a: Array, b: Array, reduce: Callable[[Array, slice, slice], Array]) -> Array:
    """Reduce A'B to one number for every pair: (a, n, p), (b, n, q) -> (a, b).

    `reduce` takes a tile of products, (rows, p, columns, q), and the two slices that it covers.
    If `a is b`, it must be symmetric, and only half of the tiles are computed.
    """
    n, p, q = a.shape[1], a.shape[2], b.shape[2]

    def band(rows: slice, columns: slice) -> Array:
        left = np.ascontiguousarray(a[rows].mT)
        right = left if a is b and rows == columns else np.ascontiguousarray(b[columns].mT)

        def tile(i: slice, j: slice) -> Array:
            products = left[i].reshape(-1, n) @ right[j].reshape(-1, n).T
            covered = _within(rows, i), _within(columns, j)
            return reduce(products.reshape(len(left[i]), p, -1, q), *covered)

        most = TILE_COLUMNS // p, TILE_COLUMNS // q
        return tiled(tile, (len(left), len(right)), most, left is right, parallel=True)

    width = BAND_BYTES // (n * a.itemsize)
    return tiled(band, (len(a), len(b)), (width // p, width // q), a is b)


def _projector_block(bases: Array, i: slice, j: slice) -> Array:
    return (bases[:, i] @ bases[:, j].mT).reshape(len(bases), -1)


def _within(outer: slice, inner: slice) -> slice:
    return slice(outer.start + inner.start, outer.start + inner.stop)


def whitening(kernel: Array, least_share: float = 1e-8) -> Array:
    """V S^-1/2 of K = V S V', so that the rows of K V S^-1/2 have the inner products K.

    (n, n) -> (n, rank), the leading direction first. An eigenvalue below `least_share` of the
    largest is taken for rounding noise.
    """
    values, vectors = np.linalg.eigh(kernel)
    kept = values > least_share * values[-1]
    return (vectors[:, kept] / np.sqrt(values[kept]))[:, ::-1]
