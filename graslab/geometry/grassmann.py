"""The Grassmann manifold. Points are orthonormal (..., n, p); the base point comes first."""

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.bases import ORTHONORMAL_WITHIN, Seed, as_point, as_real, svd
from graslab.geometry.bases import random_point as random_point


def project(point: Array, matrix: Array) -> Array:
    """(I - YY')Z, the part of the matrix Z in the horizontal space at the point Y (3.29)."""
    y = as_point(point)
    return matrix - y @ (y.mT @ as_real(matrix))


def inner(point: Array, tangent_a: Array, tangent_b: Array) -> Array:
    """The canonical metric, tr A'B, which is the same at every point (3.33)."""
    return np.sum(as_real(tangent_a) * as_real(tangent_b), axis=(-2, -1))


def exp(point: Array, tangent_vector: Array) -> Array:
    """(YV cos S + U sin S)V', where USV' is the tangent vector: the geodesic (3.71) at t = 1."""
    return unchecked_exp(as_point(point), _as_tangent(point, tangent_vector))


def unchecked_exp(y: Array, tangent: Array) -> Array:
    u, s, vt = svd(tangent)
    s = s[..., None, :]
    return (y @ vt.mT * np.cos(s) + u * np.sin(s)) @ vt


def log(point: Array, other: Array) -> Array:
    """The shortest tangent vector at Y whose exponential spans X; defined at right angles too."""
    y, x = as_point(point), as_point(other)
    if y.shape[-2:] != x.shape[-2:]:
        raise ValueError(f"the points lie on different manifolds: {y.shape} and {x.shape}")
    return unchecked_log(y, x)


def unchecked_log(y: Array, x: Array) -> Array:
    u, cosines, vt = svd(y.mT @ x)
    principal = x @ vt.mT
    normal = principal - y @ (y.mT @ principal)
    theta = np.arctan2(np.linalg.norm(normal, axis=-2), cosines)
    return normal / np.sinc(theta / np.pi)[..., None, :] @ u.mT


def geodesic(point: Array, other: Array, t: ArrayLike) -> Array:
    """The shortest path from Y, at t = 0, to the span of X, at t = 1 (3.71).

    The axes of `t` come first in the result.
    """
    return unchecked_exp(as_point(point), np.multiply.outer(as_real(t), log(point, other)))


def transport(point: Array, other: Array, tangent_vector: Array) -> Array:
    """A vector at Y, carried in parallel along the shortest path, as a vector at the basis X.

    With USV' the logarithm, that is (I - (YV sin S + U (1 - cos S))U') times the vector (Edelman,
    Arias and Smith 1998, theorem 2.4), turned from the path's last basis to X.
    """
    y, vector = as_point(point), _as_tangent(point, tangent_vector)
    u, s, vt = svd(direction := log(y, other))
    s = s[..., None, :]
    carried = vector - (y @ vt.mT * np.sin(s) + u * (1 - np.cos(s))) @ (u.mT @ vector)
    return carried @ (unchecked_exp(y, direction).mT @ other)


def random_tangent(point: Array, seed: Seed = None) -> Array:
    """A tangent vector of length 1, in a uniformly random direction."""
    (random,) = np.random.default_rng(seed).spawn(1)  # apart from a point drawn with this seed
    vector = project(point, random.normal(size=np.shape(point)))
    return vector / np.linalg.norm(vector, axis=(-2, -1), keepdims=True)


def _as_tangent(point: Array, tangent_vector: Array) -> Array:
    tangent = as_real(tangent_vector)
    if not np.allclose(as_point(point).mT @ tangent, 0, atol=ORTHONORMAL_WITHIN):
        raise ValueError("the vector is not tangent at this point; see project")
    return tangent
