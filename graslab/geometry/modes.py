"""Mean shift on the Grassmann manifold (section 2.6.1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.averages import of_one_dimension
from graslab.geometry.grassmann import unchecked_exp, unchecked_log
from graslab.geometry.pairwise import pairwise_distances

SAME_MODE = 0.1  # searches that end within this many bandwidths have found one mode


@dataclass(frozen=True)
class MeanShift:
    """The clusters that `mean_shift` found.

    Attributes:
        modes: Their modes, the densest first, (k, n, p).
        labels: The cluster of each subspace, (count,).
        converged: Whether every search converged.
    """

    modes: Array
    labels: Array
    converged: bool


def mean_shift(
    bases: ArrayLike, bandwidth: float, tolerance: float = 1e-5, max_steps: int = 300
) -> MeanShift:
    """Cluster subspaces by the modes of their density (Subbarao and Meer 2006).

    From each subspace, a search steps along the mean of the logarithms, each weighted by
    exp(-d^2 / 2h^2), where d is its arc length. The number of clusters follows from h.

    Args:
        bases: A (count, n, p) stack of orthonormal bases, all of one dimension.
        bandwidth: h, in radians.
        tolerance: The length of the step, in bandwidths, at which a search has converged.
        max_steps: After these a search stops, and the result says that it has not converged.

    Returns:
        The `modes`, (k, n, p), the `labels`, (count,), and whether every search `converged`.

    Examples:
        >>> lines = np.array([[[np.cos(t)], [np.sin(t)]] for t in (0, 0.1, 0.15, 1.2, 1.3)])
        >>> mean_shift(lines, bandwidth=0.2).labels.tolist()
        [0, 0, 0, 1, 1]
    """
    if not 0 < bandwidth < np.inf:
        raise ValueError("the bandwidth must be a positive number")
    stack = of_one_dimension(bases)
    searches = [_climb(point, stack, bandwidth, tolerance, max_steps) for point in stack]
    ends, densities, has_ended = map(np.array, zip(*searches, strict=True))
    is_near = pairwise_distances(ends, ends, "geodesic") < SAME_MODE * bandwidth
    labels, modes = np.full(len(stack), -1), list[Array]()
    for densest in np.argsort(-densities, kind="stable"):
        if labels[densest] < 0:
            labels[densest] = labels[is_near[densest] & (labels < 0)] = len(modes)
            modes.append(ends[densest])
    return MeanShift(np.array(modes), labels, bool(has_ended.all()))


def _climb(
    point: Array, stack: Array, bandwidth: float, tolerance: float, max_steps: int
) -> tuple[Array, float, bool]:
    """Where one search ends, the density there, and whether it converged."""
    density = 0.0
    for _ in range(max_steps):
        logs = unchecked_log(point, stack)
        weights = np.exp(-np.sum(logs**2, axis=(1, 2)) / (2 * bandwidth**2))
        density = weights.sum()
        step = np.tensordot(weights / density, logs, 1)
        if np.linalg.norm(step) < tolerance * bandwidth:
            return point, density, True
        point = np.linalg.qr(unchecked_exp(point, step)).Q
    return point, density, False
