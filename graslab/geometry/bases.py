"""Orthonormal bases that invent no direction. Zero columns pad a basis of lower rank."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from graslab.arrays import Array

Seed = int | np.random.Generator | None
ORTHONORMAL_WITHIN = 1e-3  # loose enough for bases that were stored with a few digits
# Condition numbers over the column count. A Cholesky pass loses orthogonality as their square.
FLOAT32_SUFFICES, ONE_PASS_SUFFICES, CHOLESKY_FAILS = 10, 1e3, 1e5


def as_real(values: ArrayLike) -> Array:
    array = np.asarray(values)
    if np.iscomplexobj(array):
        raise ValueError("complex subspaces are not supported; these are real manifolds")
    return array


def svd(matrices: Array) -> tuple[Array, Array, Array]:
    """The thin U, S, V' of (..., n, p). Divide and conquer is the quick way, but now and then it
    fails on a matrix of low rank, such as a looped clip's; QR iteration does not."""
    try:
        return np.linalg.svd(matrices, full_matrices=False)
    except np.linalg.LinAlgError:
        import scipy.linalg

        one = partial(scipy.linalg.svd, full_matrices=False, lapack_driver="gesvd")
        u, s, vt = np.vectorize(one, signature="(n,p)->(n,k),(k),(k,p)")(matrices)
        return u, s, vt


def orthonormal_basis(matrix: ArrayLike) -> Array:
    """An orthonormal basis of a matrix's column space.

    Args:
        matrix: Any real (n, p) matrix.

    Returns:
        The left singular vectors that stand above rounding noise, (n, rank), the largest first.

    Examples:
        >>> orthonormal_basis([[1, 2], [1, 2], [0, 0]]).shape  # the columns are parallel
        (3, 1)
    """
    given = as_real(matrix)
    if given.ndim != 2:
        raise ValueError(f"expected an (n, p) matrix, got shape {given.shape}")
    if not np.isfinite(given).all():
        raise ValueError("the matrix holds NaN or infinity")
    u, s, _ = svd(given.astype(float))
    return u[:, s > noise(given) * np.linalg.norm(s)]


def padded_basis(matrix: ArrayLike, dimension: int) -> Array:
    """The leading directions of a column space, in a fixed width so that bases can be stacked.

    Args:
        matrix: Any real (n, p) matrix.
        dimension: The number of columns to return.

    Returns:
        The leading left singular vectors, (n, dimension). Columns beyond the rank are zero.

    Examples:
        >>> abs(padded_basis([[3, 6], [4, 8]], 2))
        array([[0.6, 0. ],
               [0.8, 0. ]])
    """
    basis = orthonormal_basis(matrix)[:, :dimension]
    return np.pad(basis, ((0, 0), (0, dimension - basis.shape[1])))


def ordered_basis(matrix: ArrayLike, dtype: DTypeLike = float) -> Array:
    """Orthonormalise columns in their order: the Q of A = QR, where R has a positive diagonal.

    The first k columns of Q span the first k of A, for every k. Where A is well conditioned,
    R is the Cholesky factor of A'A, which is several times faster than reflections.

    Args:
        matrix: Any real (n, p) matrix A.
        dtype: The type of Q. R is found in float64 in either case.

    Returns:
        Q, (n, p). A column that depends on those before it becomes zero.

    Examples:
        >>> ordered_basis([[3, 1], [4, 0]]).round(6)
        array([[ 0.6,  0.8],
               [ 0.8, -0.6]])
    """
    from scipy.linalg import blas, lapack

    matrix = as_real(matrix)
    q = np.asfortranarray(matrix, dtype=float)
    for _ in range(2):
        r, singular = lapack.dpotrf(blas.dsyrk(1.0, q, trans=1), overwrite_a=True)
        reciprocal = 0 if singular else len(r) * lapack.dtrcon(r)[0]
        if not reciprocal > 1 / CHOLESKY_FAILS:
            break
        condition = 1 / reciprocal
        if dtype == np.float32 and condition < FLOAT32_SUFFICES:
            return blas.strsm(1.0, r, q, side=1)
        q = blas.dtrsm(1.0, r, q, side=1)
        if condition < ONE_PASS_SUFFICES:
            return q.astype(dtype, copy=False)
    return _gram_schmidt(matrix).astype(dtype, copy=False)


def _gram_schmidt(matrix: Array) -> Array:
    q = np.array(matrix, dtype=float, order="F")
    floor = max(noise(matrix), 1e-10) * np.linalg.norm(q, axis=0).max()
    for k in range(q.shape[1]):
        for _ in range(2):  # twice is enough (Kahan)
            q[:, k] -= q[:, :k] @ (q[:, k] @ q[:, :k])
        length = np.linalg.norm(q[:, k])
        q[:, k] *= 1 / length if length > floor else 0
    return q


def noise(matrix: Array) -> float:
    """The relative error of storing the matrix, or of factorising it in float64."""
    stored = np.finfo(matrix.dtype).eps if matrix.dtype.kind == "f" else 0
    return float(max(4 * stored, max(matrix.shape[-2:]) * np.finfo(float).eps))


def ranks(bases: Array) -> Array:
    """The number of non-zero columns of each basis: (..., n, p) -> (...)."""
    return np.rint(np.einsum("...np,...np->...", bases, bases)).astype(int)


def as_bases(bases: ArrayLike) -> Array:
    """Check that this is a (count, n, p) stack, each of orthonormal columns and zero columns."""
    stack = as_real(bases)
    if stack.ndim != 3:
        raise ValueError(f"expected a (count, n, p) stack of bases, got shape {stack.shape}")
    if stack.dtype != np.float32:
        stack = stack.astype(float, copy=False)
    # B'B = I is tried on one generic vector, which costs np rather than np^2 (Freivalds).
    generic = (1 + np.random.default_rng(0).random(stack.shape[2:])).astype(stack.dtype)
    image = ((stack @ generic)[:, None] @ stack)[:, 0]
    is_kept = abs(image - generic) < ORTHONORMAL_WITHIN * len(generic) ** 0.5
    valid = (is_kept | (image == 0)).all(axis=1)
    if not valid.all():
        index = valid.argmin()
        finite = np.isfinite(stack[index]).all()
        fault = "is not orthonormal; see padded_basis" if finite else "holds NaN or infinity"
        raise ValueError(f"basis {index} {fault}")
    return stack


def as_point(point: ArrayLike) -> Array:
    """Check that this is (..., n, p) with orthonormal columns: a point of a manifold."""
    matrix = as_real(point)
    if matrix.ndim < 2:
        raise ValueError(f"expected an (n, p) matrix, got shape {matrix.shape}")
    if not np.allclose(matrix.mT @ matrix, np.eye(matrix.shape[-1]), atol=ORTHONORMAL_WITHIN):
        raise ValueError("a point must have orthonormal columns; see orthonormal_basis")
    return matrix


def stack_bases(bases: list[Array]) -> Array:
    """Pad bases of unequal rank to one width: count x (n, p_i) -> (count, n, max p_i)."""
    width = max(1, *(basis.shape[1] for basis in bases))
    stack = np.zeros((len(bases), len(bases[0]), width), bases[0].dtype)
    for slot, basis in zip(stack, bases, strict=True):
        slot[:, : basis.shape[1]] = basis
    return stack


def leading_bases(matrices: Array, dimension: int) -> Array:
    """`padded_basis` for a stack of tall matrices, (..., n, p) -> (..., n, dimension).

    It goes through A'A: quicker than an SVD, but blind below a millionth of the largest direction.
    """
    a = matrices.astype(float, copy=False)
    values, vectors = np.linalg.eigh(a.mT @ a)
    values = values[..., None, ::-1][..., :dimension]  # descending, and shaped as a row
    vectors = vectors[..., ::-1][..., :dimension]
    is_direction = values > 1e-12 * values[..., :1] + 1e-20
    scale = np.where(is_direction, values, np.inf) ** -0.5
    bases, missing = a @ (vectors * scale), dimension - scale.shape[-1]
    return np.pad(bases, [(0, 0)] * (a.ndim - 1) + [(0, missing)]) if missing else bases


def random_point(n: int, p: int, count: int | None = None, seed: Seed = None) -> Array:
    """Draw uniformly from the Stiefel manifold, and so from the Grassmann manifold too.

    Args:
        n: The dimension of the surrounding space.
        p: The number of orthonormal columns.
        count: How many points to stack. By default, there is one, and it is not stacked.
        seed: A number or a NumPy generator. By default, each call differs.

    Returns:
        An orthonormal basis, (n, p), or a stack of them, (count, n, p).

    Examples:
        >>> random_point(5, 2, count=3, seed=0).shape
        (3, 5, 2)
    """
    if not 1 <= p <= n:
        raise ValueError(f"R^{n} has no {p} orthonormal vectors")
    shape = (n, p) if count is None else (count, n, p)
    q, r = np.linalg.qr(np.random.default_rng(seed).normal(size=shape))
    return q * np.sign(np.linalg.diagonal(r))[..., None, :]  # QR's own signs are not uniform
