"""The Stiefel manifold. Points are orthonormal (..., n, p); the base point comes first."""

import numpy as np

from graslab.arrays import Array
from graslab.geometry.bases import ORTHONORMAL_WITHIN, as_point, as_real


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
