"""The Grassmann manifold. Points are orthonormal (..., n, p); the base point comes first."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.bases import ORTHONORMAL_WITHIN, as_bases, as_point, as_real, ranks, svd


def project(point: Array, matrix: Array) -> Array:
    """(I - YY')Z, the part of the matrix Z in the horizontal space at the point Y (3.29)."""
    y = as_point(point)
    return matrix - y @ (y.mT @ as_real(matrix))


def inner(point: Array, tangent_a: Array, tangent_b: Array) -> Array:
    """The canonical metric, tr A'B, which is the same at every point (3.33)."""
    return np.sum(as_real(tangent_a) * as_real(tangent_b), axis=(-2, -1))


def exp(point: Array, tangent_vector: Array) -> Array:
    """(YV cos S + U sin S)V', where USV' is the tangent vector: the geodesic (3.71) at t = 1."""
    y, tangent = as_point(point), as_real(tangent_vector)
    if not np.allclose(y.mT @ tangent, 0, atol=ORTHONORMAL_WITHIN):
        raise ValueError("the vector is not tangent at this point; see project")
    return _exp(y, tangent)


def _exp(y: Array, tangent: Array) -> Array:
    u, s, vt = svd(tangent)
    s = s[..., None, :]
    return (y @ vt.mT * np.cos(s) + u * np.sin(s)) @ vt


def log(point: Array, other: Array) -> Array:
    """The shortest tangent vector at Y whose exponential spans X; defined at right angles too."""
    y, x = as_point(point), as_point(other)
    if y.shape[-2:] != x.shape[-2:]:
        raise ValueError(f"the points lie on different manifolds: {y.shape} and {x.shape}")
    return _log(y, x)


def _log(y: Array, x: Array) -> Array:
    u, cosines, vt = svd(y.mT @ x)
    principal = x @ vt.mT
    normal = principal - y @ (y.mT @ principal)
    theta = np.arctan2(np.linalg.norm(normal, axis=-2), cosines)
    return normal / np.sinc(theta / np.pi)[..., None, :] @ u.mT


@dataclass(frozen=True)
class KarcherMean:
    """The mean `point`, (n, p), and how the search for it ended."""

    point: Array
    converged: bool
    steps: int
    gradient_norm: float


def karcher_mean(bases: ArrayLike, tolerance: float = 1e-9, max_steps: int = 500) -> KarcherMean:
    """The subspace with the least sum of squared arc lengths to a (count, n, p) stack.

    It steps along the mean logarithm, from the chordal mean, so order does not matter.

    Args:
        bases: Orthonormal bases, all of one dimension.
        tolerance: The length of the mean logarithm at which the search has converged.
        max_steps: After these it stops, and says that it has not converged.

    >>> lines = np.array([[[np.cos(t)], [np.sin(t)]] for t in (0, 0.3, 0.9)])
    >>> x, y = karcher_mean(lines).point[:, 0]
    >>> round(float(np.arctan(y / x)), 6)
    0.4
    """
    stack = as_bases(bases).astype(float)
    count, _, p = stack.shape
    if not count or (ranks(stack) != p).any():
        raise ValueError("a Karcher mean needs one or more subspaces, all of one dimension")
    span, s, _ = svd(np.hstack(list(stack)))
    span = span[:, s > 1e-12]  # the mean lies in the joint span, so work there
    points, point = span.T @ stack, np.eye(span.shape[1], p)
    for steps in range(max_steps + 1):
        gradient = _log(point, points).mean(axis=0)
        length = float(np.linalg.norm(gradient))
        if length < tolerance or steps == max_steps:
            break
        point = np.linalg.qr(_exp(point, gradient)).Q
    return KarcherMean(span @ point, length < tolerance, steps, length)
