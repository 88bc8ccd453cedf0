"""The Grassmann manifold. Points are orthonormal (..., n, p); the base point comes first."""

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.bases import ORTHONORMAL_WITHIN, Seed, as_point, as_real, random_point, svd

__all__ = [
    "exp",
    "geodesic",
    "inner",
    "log",
    "project",
    "random_point",
    "random_tangent",
    "transport",
]


def project(point: Array, matrix: Array) -> Array:
    """(I - YY')Z, the part of a matrix that is tangent, or horizontal, at a point (3.29).

    Args:
        point: An orthonormal basis Y, (..., n, p).
        matrix: Any real matrix Z, (..., n, p).

    Returns:
        A tangent vector at Y, (..., n, p).

    Examples:
        >>> x_axis = np.array([[1.0], [0.0]])
        >>> project(x_axis, np.array([[3.0], [4.0]])).ravel()
        array([0., 4.])
    """
    y = as_point(point)
    return matrix - y @ (y.mT @ as_real(matrix))


def inner(point: Array, tangent_a: Array, tangent_b: Array) -> Array:
    """The canonical inner product, tr A'B, which is the same at every point (3.33).

    Args:
        point: An orthonormal basis Y, (..., n, p).
        tangent_a: A tangent vector A at Y, (..., n, p).
        tangent_b: A tangent vector B at Y, (..., n, p).

    Returns:
        One number for each pair of vectors, (...).

    Examples:
        >>> x_axis, upward = np.array([[1.0], [0.0]]), np.array([[0.0], [2.0]])
        >>> float(inner(x_axis, upward, upward))
        4.0
    """
    return np.sum(as_real(tangent_a) * as_real(tangent_b), axis=(-2, -1))


def exp(point: Array, tangent_vector: Array) -> Array:
    """The exponential map, which follows the geodesic (3.71) from a point for a unit of time.

    That is (YV cos S + U sin S)V', where USV' is the SVD of the tangent vector.

    Args:
        point: An orthonormal basis Y, (..., n, p).
        tangent_vector: A tangent vector at Y, (..., n, p).

    Returns:
        An orthonormal basis of the subspace that is reached, (..., n, p).

    Examples:
        >>> x_axis = np.array([[1.0], [0.0]])
        >>> exp(x_axis, np.array([[0], [np.pi / 6]])).round(3).ravel()
        array([0.866, 0.5  ])
    """
    return unchecked_exp(as_point(point), _as_tangent(point, tangent_vector))


def unchecked_exp(y: Array, tangent: Array) -> Array:
    u, s, vt = svd(tangent)
    s = s[..., None, :]
    return (y @ vt.mT * np.cos(s) + u * np.sin(s)) @ vt


def log(point: Array, other: Array) -> Array:
    """The logarithm map, which gives the shortest tangent vector at Y whose exponential spans X.

    It is defined at right angles too, where the shortest vector is not unique.

    Args:
        point: An orthonormal basis Y, (..., n, p).
        other: An orthonormal basis X, (..., n, p).

    Returns:
        A tangent vector at Y, (..., n, p). Its singular values are the principal angles.

    Examples:
        >>> x_axis, diagonal = np.array([[1.0], [0.0]]), np.sqrt([[0.5], [0.5]])
        >>> np.degrees(log(x_axis, diagonal)).round(6).ravel()
        array([ 0., 45.])
    """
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
    """The shortest path from the span of Y to the span of X (3.71).

    Args:
        point: An orthonormal basis Y, (..., n, p).
        other: An orthonormal basis X, (..., n, p).
        t: One time, or an array of times. The path is at Y when t = 0, and at X when t = 1.

    Returns:
        The points of the path, (..., n, p). The axes of `t` come first.

    Examples:
        >>> x_axis, diagonal = np.array([[1.0], [0.0]]), np.sqrt([[0.5], [0.5]])
        >>> geodesic(x_axis, diagonal, [0, 2 / 3]).round(3)[..., 0]
        array([[1.   , 0.   ],
               [0.866, 0.5  ]])
    """
    return unchecked_exp(as_point(point), np.multiply.outer(as_real(t), log(point, other)))


def transport(point: Array, other: Array, tangent_vector: Array) -> Array:
    """Carry a tangent vector in parallel along the shortest path from Y to X.

    With USV' the logarithm, that is (I - (YV sin S + U (1 - cos S))U') times the vector (Edelman,
    Arias and Smith 1998, theorem 2.4), turned from the path's last basis to X.

    Args:
        point: An orthonormal basis Y, (..., n, p).
        other: An orthonormal basis X, (..., n, p).
        tangent_vector: A tangent vector at Y, (..., n, p).

    Returns:
        A tangent vector of the same length at the basis X, (..., n, p).

    Examples:
        >>> x_axis, diagonal = np.array([[1.0], [0.0]]), np.sqrt([[0.5], [0.5]])
        >>> transport(x_axis, diagonal, np.array([[0.0], [1.0]])).round(3).ravel()
        array([-0.707,  0.707])
    """
    y, vector = as_point(point), _as_tangent(point, tangent_vector)
    u, s, vt = svd(direction := log(y, other))
    s = s[..., None, :]
    carried = vector - (y @ vt.mT * np.sin(s) + u * (1 - np.cos(s))) @ (u.mT @ vector)
    return carried @ (unchecked_exp(y, direction).mT @ other)


def random_tangent(point: Array, seed: Seed = None) -> Array:
    """Draw a tangent vector of length 1, in a uniformly random direction.

    Args:
        point: An orthonormal basis Y, (..., n, p).
        seed: A number or a NumPy generator. By default, each call differs.

    Returns:
        A tangent vector at Y, (..., n, p).

    Examples:
        >>> point = random_point(5, 2, seed=0)
        >>> np.allclose(point.T @ random_tangent(point, seed=0), 0)
        True
    """
    (random,) = np.random.default_rng(seed).spawn(1)  # apart from a point drawn with this seed
    vector = project(point, random.normal(size=np.shape(point)))
    return vector / np.linalg.norm(vector, axis=(-2, -1), keepdims=True)


def _as_tangent(point: Array, tangent_vector: Array) -> Array:
    tangent = as_real(tangent_vector)
    if not np.allclose(as_point(point).mT @ tangent, 0, atol=ORTHONORMAL_WITHIN):
        raise ValueError("the vector is not tangent at this point; see project")
    return tangent
