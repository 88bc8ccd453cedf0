"""Principal angles between two subspaces, and the distances made of them."""

from collections.abc import Callable

import numpy as np
from numpy.linalg import norm, svdvals
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.errors import suggest
from graslab.geometry.bases import as_real, noise, orthonormal_basis, svd


def _fubini_study(theta: Array) -> Array:
    """arccos(prod cos theta), through the sine as well so that small angles keep their digits."""
    with np.errstate(divide="ignore"):
        log_cos2 = np.log1p(-(np.sin(theta) ** 2)).sum(axis=-1)
    return np.arctan2(np.sqrt(abs(np.expm1(log_cos2))), np.exp(log_cos2 / 2))


METRICS: dict[str, Callable[[Array], Array]] = {
    "geodesic": lambda theta: norm(theta, axis=-1),  # (3.47)
    "chordal": lambda theta: norm(np.sin(theta), axis=-1),  # (3.48)
    "fubini-study": _fubini_study,
    "projection-2": lambda theta: np.sin(theta).max(axis=-1, initial=0),
    "chordal-f": lambda theta: norm(2 * np.sin(theta / 2), axis=-1),
    "chordal-2": lambda theta: (2 * np.sin(theta / 2)).max(axis=-1, initial=0),
}
METRICS["procrustes"] = METRICS["chordal-f"]  # min |A - BR|_F over orthogonal R


def principal_angles(a: ArrayLike, b: ArrayLike) -> Array:
    """The principal angles between the column spaces of two matrices (3.44).

    Args:
        a: Any real (n, p) matrix, or a batch of them, (..., n, p).
        b: Any real (n, q) matrix, or a batch whose leading axes broadcast with those of `a`.

    Returns:
        The angles in radians, ascending, with one for each dimension of the smaller subspace.
        A batch gives (..., min(p, q)), with right angles where a matrix is rank deficient.

    Examples:
        >>> xy_plane, xz_plane = [[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 0], [0, 1]]
        >>> np.degrees(principal_angles(xy_plane, xz_plane))
        array([ 0., 90.])
    """
    a, b = as_real(a), as_real(b)
    if min(a.ndim, b.ndim) < 2 or a.ndim == b.ndim == 2:
        return _angles(orthonormal_basis(a), orthonormal_basis(b))
    (qa, is_full_a), (qb, is_full_b) = _bases(a), _bases(b)
    theta = _angles(qa, qb)
    a, b = (np.broadcast_to(x, (*theta.shape[:-1], *x.shape[-2:])) for x in (a, b))
    for index in map(tuple, np.argwhere(~(is_full_a & is_full_b))):
        fewer = principal_angles(a[index], b[index])
        theta[index] = np.r_[fewer, np.full(theta.shape[-1] - len(fewer), np.pi / 2)]
    return theta


def canonical_vectors(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
    """The pairs of unit vectors, one in each subspace, that meet at the principal angles.

    With orthonormal bases A and B, and the SVD A'B = U cos(Theta) V', they are AU and BV.

    Args:
        a: Any real (n, p) matrix.
        b: Any real (n, q) matrix.

    Returns:
        The vectors of `a` and those of `b`, each as orthonormal columns, (n, the smaller rank).
        The k-th columns of the two meet at the k-th of `principal_angles`.

    Examples:
        >>> xy_plane, xz_plane = [[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 0], [0, 1]]
        >>> u, v = canonical_vectors(xy_plane, xz_plane)
        >>> abs(u[:, 0]), abs(v[:, 0])  # the line that the planes share
        (array([1., 0., 0.]), array([1., 0., 0.]))
    """
    qa, qb = orthonormal_basis(a), orthonormal_basis(b)
    _check_one_space(qa, qb)
    u, _, vt = svd(qa.T @ qb)
    return qa @ u, qb @ vt.T


def distance(
    a: ArrayLike, b: ArrayLike, metric: str = "chordal", truncate: int | None = None
) -> float:
    """The distance between the column spaces of two matrices, from their principal angles.

    If the subspaces differ in dimension, each missing dimension counts as a right angle.

    Args:
        a: Any real (n, p) matrix.
        b: Any real (n, q) matrix.
        metric: `chordal`, `geodesic`, or another key of `METRICS`.
        truncate: How many of the smallest angles to keep. By default, all are kept.

    Returns:
        The distance, which is zero if the two span the same subspace.

    Examples:
        >>> round(distance([[1], [0]], [[1], [1]], "geodesic"), 4)
        0.7854
    """
    check_metric(metric, truncate)
    qa, qb = orthonormal_basis(a), orthonormal_basis(b)
    missing = np.full(abs(qa.shape[1] - qb.shape[1]), np.pi / 2)
    return float(METRICS[metric](np.concatenate([_angles(qa, qb), missing])[:truncate]))


def check_metric(metric: str, truncate: int | None) -> None:
    if metric not in METRICS:
        raise ValueError(f"unknown metric '{metric}'. {suggest(metric, METRICS)}")
    if truncate is not None and truncate < 1:
        raise ValueError(f"truncate must be at least 1, not {truncate}")


def _bases(matrices: Array) -> tuple[Array, Array]:
    """Left singular vectors, and whether each matrix has full rank."""
    if not np.isfinite(matrices).all():
        raise ValueError("a matrix holds NaN or infinity")
    u, s, _ = svd(matrices.astype(float))
    return u, s[..., -1] > noise(matrices) * norm(s, axis=-1)


def _check_one_space(a: Array, b: Array) -> None:
    n, m = a.shape[-2], b.shape[-2]
    if n != m:
        raise ValueError(f"the subspaces lie in different spaces: R^{n} and R^{m}")


def _angles(a: Array, b: Array) -> Array:
    """Sines for the small angles and cosines for the large (Knyazev and Argentati 2002)."""
    _check_one_space(a, b)
    (n, p), q = a.shape[-2:], b.shape[-1]
    if p < q:
        a, b = b, a
    cosines = svdvals(a.mT @ b).clip(max=1)
    sines = svdvals(b - a @ (a.mT @ b)).clip(max=1)[..., ::-1]
    sines[..., : max(0, p + q - n)] = 0  # they must meet in this many dimensions
    return np.where(cosines**2 < 0.5, np.arccos(cosines), np.arcsin(sines))
