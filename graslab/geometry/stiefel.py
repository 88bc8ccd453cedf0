"""The Stiefel manifold. Points are orthonormal (..., n, p); the base point comes first."""

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.bases import ORTHONORMAL_WITHIN, as_point, as_real, svd
from graslab.geometry.bases import random_point as random_point

TOO_FAR = "the points are too far apart for their logarithm to be found"


def sym(square: Array) -> Array:
    return (square + square.mT) / 2


def skew(square: Array) -> Array:
    return (square - square.mT) / 2


def project_normal(point: Array, matrix: Array) -> Array:
    """Y sym(Y'Z) (3.13)."""
    return point @ sym(as_point(point).mT @ as_real(matrix))


def project(point: Array, matrix: Array) -> Array:
    """Y skew(Y'Z) + (I - YY')Z, the part of Z in the tangent space at Y (3.17)."""
    m = as_point(point).mT @ as_real(matrix)
    return point @ skew(m) + matrix - point @ m


def inner(point: Array, tangent_a: Array, tangent_b: Array) -> Array:
    """The canonical metric, tr A'(I - YY'/2)B (3.32)."""
    y, a, b = as_point(point), as_real(tangent_a), as_real(tangent_b)
    return np.sum(a * (b - y @ (y.mT @ b) / 2), axis=(-2, -1))


def exp(point: Array, tangent_vector: Array) -> Array:
    """[Y Q] expm([[A, -R'], [R, 0]]) J, where the tangent vector is YA + QR (3.70)."""
    from scipy.linalg import expm

    a = as_point(point).mT @ as_real(tangent_vector)
    if not np.allclose(sym(a), 0, atol=ORTHONORMAL_WITHIN):
        raise ValueError("the vector is not tangent at this point; see project")
    q, r = np.linalg.qr(tangent_vector - point @ a)
    rotation = expm(np.block([[a, -r.mT], [r, np.zeros_like(a)]]))
    return np.concatenate([point, q], axis=-1) @ rotation[..., : point.shape[-1]]


def log(point: Array, other: Array, tolerance: float = 1e-11, max_steps: int = 1000) -> Array:
    """The tangent vector at Y whose exponential is X, by Zimmermann's (2017) algorithm 1.

    Raises:
        ValueError: If it does not converge, as for points that are nearly opposite.
    """
    y, x = np.broadcast_arrays(as_point(point).astype(float), as_point(other))
    one = np.vectorize(_log, signature="(n,p),(n,p)->(n,p)", excluded={2, 3})
    return one(y, x, tolerance, max_steps)


def geodesic(point: Array, other: Array, t: ArrayLike) -> Array:
    """The path from Y, at t = 0, to X, at t = 1. The axes of `t` come first in the result."""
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
