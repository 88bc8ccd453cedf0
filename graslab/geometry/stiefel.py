"""The Stiefel manifold. Points are orthonormal (..., n, p); the base point comes first."""

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.bases import ORTHONORMAL_WITHIN, as_point, as_real, random_point, svd

__all__ = ["exp", "geodesic", "inner", "log", "project", "project_normal", "random_point"]

TOO_FAR = "the points are too far apart for their logarithm to be found"


def sym(square: Array) -> Array:
    return (square + square.mT) / 2


def skew(square: Array) -> Array:
    return (square - square.mT) / 2


def project_normal(point: Array, matrix: Array) -> Array:
    """Y sym(Y'Z), the part of a matrix that is normal to the manifold at a point (3.13).

    Args:
        point: An orthonormal basis Y, (..., n, p).
        matrix: Any real matrix Z, (..., n, p).

    Returns:
        A normal vector at Y, (..., n, p).

    Examples:
        >>> frame, matrix = np.eye(2), np.array([[1.0, 4.0], [2.0, 1.0]])
        >>> project_normal(frame, matrix)
        array([[1., 3.],
               [3., 1.]])
    """
    return point @ sym(as_point(point).mT @ as_real(matrix))


def project(point: Array, matrix: Array) -> Array:
    """Y skew(Y'Z) + (I - YY')Z, the part of a matrix that is tangent at a point (3.17).

    Args:
        point: An orthonormal basis Y, (..., n, p).
        matrix: Any real matrix Z, (..., n, p).

    Returns:
        A tangent vector at Y, (..., n, p).

    Examples:
        >>> frame, matrix = np.eye(2), np.array([[1.0, 4.0], [2.0, 1.0]])
        >>> project(frame, matrix)
        array([[ 0.,  1.],
               [-1.,  0.]])
    """
    m = as_point(point).mT @ as_real(matrix)
    return point @ skew(m) + matrix - point @ m


def inner(point: Array, tangent_a: Array, tangent_b: Array) -> Array:
    """The canonical inner product, tr A'(I - YY'/2)B (3.32).

    Args:
        point: An orthonormal basis Y, (..., n, p).
        tangent_a: A tangent vector A at Y, (..., n, p).
        tangent_b: A tangent vector B at Y, (..., n, p).

    Returns:
        One number for each pair of vectors, (...).

    Examples:
        >>> frame, turn = np.eye(2), np.array([[0.0, -1.0], [1.0, 0.0]])
        >>> float(inner(frame, turn, turn))
        1.0
    """
    y, a, b = as_point(point), as_real(tangent_a), as_real(tangent_b)
    return np.sum(a * (b - y @ (y.mT @ b) / 2), axis=(-2, -1))


def exp(point: Array, tangent_vector: Array) -> Array:
    """The exponential map, which follows the geodesic (3.70) from a point for a unit of time.

    That is the first p columns of `[Y Q] expm([[A, -R'], [R, 0]])`, where the tangent vector is
    YA + QR.

    Args:
        point: An orthonormal basis Y, (..., n, p).
        tangent_vector: A tangent vector at Y, (..., n, p).

    Returns:
        The orthonormal frame that is reached, (..., n, p).

    Examples:
        >>> x_axis = np.array([[1.0], [0.0]])
        >>> exp(x_axis, np.array([[0], [np.pi / 6]])).round(3).ravel()
        array([0.866, 0.5  ])
    """
    from scipy.linalg import expm

    a = as_point(point).mT @ as_real(tangent_vector)
    if not np.allclose(sym(a), 0, atol=ORTHONORMAL_WITHIN):
        raise ValueError("the vector is not tangent at this point; see project")
    q, r = np.linalg.qr(tangent_vector - point @ a)
    rotation = expm(np.block([[a, -r.mT], [r, np.zeros_like(a)]]))
    return np.concatenate([point, q], axis=-1) @ rotation[..., : point.shape[-1]]


def log(point: Array, other: Array, tolerance: float = 1e-11, max_steps: int = 1000) -> Array:
    """The logarithm map, which gives the tangent vector at Y whose exponential is X.

    It has no closed form, so it is found by Zimmermann's (2017) algorithm 1.

    Args:
        point: An orthonormal basis Y, (..., n, p).
        other: An orthonormal basis X, (..., n, p).
        tolerance: The iteration has converged once its residual is below this.
        max_steps: The most iterations.

    Returns:
        A tangent vector at Y, (..., n, p).

    Raises:
        ValueError: If it does not converge, as for points that are nearly opposite.

    Examples:
        >>> x_axis, diagonal = np.array([[1.0], [0.0]]), np.sqrt([[0.5], [0.5]])
        >>> round(float(np.degrees(log(x_axis, diagonal)[1, 0])), 6)
        45.0
    """
    y, x = np.broadcast_arrays(as_point(point).astype(float), as_point(other))
    one = np.vectorize(_log, signature="(n,p),(n,p)->(n,p)", excluded={2, 3})
    return one(y, x, tolerance, max_steps)


def geodesic(point: Array, other: Array, t: ArrayLike) -> Array:
    """The geodesic from the frame Y to the frame X (3.70).

    Args:
        point: An orthonormal basis Y, (..., n, p).
        other: An orthonormal basis X, (..., n, p).
        t: One time, or an array of times. The path is at Y when t = 0, and at X when t = 1.

    Returns:
        The points of the path, (..., n, p). The axes of `t` come first.

    Examples:
        >>> x_axis, diagonal = np.array([[1.0], [0.0]]), np.sqrt([[0.5], [0.5]])
        >>> geodesic(x_axis, diagonal, 2 / 3).round(3).ravel()
        array([0.866, 0.5  ])
    """
    tangents = np.multiply.outer(as_real(t), log(point, other))
    return exp(np.broadcast_to(point, tangents.shape), tangents)


def _log(y: Array, x: Array, tolerance: float, max_steps: int) -> Array:
    """Complete [Y'X; Q'X] to a rotation V, and turn its last columns until the lower right block
    of log V vanishes. The rest of log V is then the matrix of (3.70)."""
    from scipy.linalg import expm, null_space

    p = y.shape[1]
    q = np.linalg.qr(np.hstack([y, x])).Q[:, p:]
    first = np.vstack([y.T @ x, q.T @ x])
    last = null_space(first.T)
    if last.size:  # start near the identity, and among the rotations
        u, _, vt = svd(last[p:])
        last = last @ vt.T
        last[:, -1] *= np.sign(np.linalg.det(np.hstack([first, last @ u.T])))
        last = last @ u.T
    for _ in range(max_steps):
        logarithm = _log_of_rotation(np.hstack([first, last]))
        if np.linalg.norm(rest := logarithm[p:, p:]) < tolerance:
            return y @ logarithm[:p, :p] + q @ logarithm[p:, :p]
        last = last @ expm(-rest)
    raise ValueError(TOO_FAR)


def _log_of_rotation(rotation: Array) -> Array:
    from scipy.linalg import schur

    triangle, vectors = schur(rotation, output="complex")  # diagonal, as a rotation is normal
    angles = np.angle(triangle.diagonal())
    if abs(angles).max() > np.pi - 1e-6:
        raise ValueError(TOO_FAR)
    return skew((vectors * 1j * angles @ vectors.conj().T).real)
