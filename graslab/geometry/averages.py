"""Statistics of a stack of subspaces, (count, n, p)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry.bases import as_bases, orthonormal_basis, ranks, svd
from graslab.geometry.grassmann import exp, log, unchecked_exp, unchecked_log
from graslab.geometry.pairwise import pairwise_distances

NO_DISTANCE = 1e-12


@dataclass(frozen=True)
class KarcherMean:
    """A mean or a median, and how the search for it ended.

    Attributes:
        point: An orthonormal basis of the subspace that was found, (n, p).
        converged: Whether the last step was shorter than the tolerance.
        steps: How many steps were taken.
        gradient_norm: The length of the step that would have come next.
    """

    point: Array
    converged: bool
    steps: int
    gradient_norm: float


def karcher_mean(
    bases: ArrayLike,
    tolerance: float = 1e-9,
    max_steps: int = 500,
    *,
    weights: ArrayLike | None = None,
) -> KarcherMean:
    """The subspace with the least sum of squared arc lengths to the given ones.

    The search starts at the chordal mean, so the order of the bases does not matter. Each step
    follows the mean of their logarithms.

    Args:
        bases: A stack of orthonormal bases of one dimension, (count, n, p).
        tolerance: The search has converged once a step is shorter than this.
        max_steps: After this many steps, it stops and reports that it has not converged.
        weights: One non-negative weight for each basis, (count,). By default, they are equal.

    Returns:
        The mean as `point`, (n, p), and whether the search converged.

    Examples:
        >>> lines = np.array([[[np.cos(t)], [np.sin(t)]] for t in (0, 0.3, 0.9)])
        >>> x, y = karcher_mean(lines).point[:, 0]
        >>> round(float(np.arctan(y / x)), 6)
        0.4
    """
    return _descend(bases, weights, lambda w, logs: np.tensordot(w, logs, 1), tolerance, max_steps)


def median(
    bases: ArrayLike,
    tolerance: float = 1e-9,
    max_steps: int = 500,
    *,
    weights: ArrayLike | None = None,
) -> KarcherMean:
    """The subspace with the least sum of arc lengths to the given ones. Outliers move it little.

    Args:
        bases: A stack of orthonormal bases of one dimension, (count, n, p).
        tolerance: The search has converged once a step is shorter than this.
        max_steps: After this many steps, it stops and reports that it has not converged.
        weights: One non-negative weight for each basis, (count,). By default, they are equal.

    Returns:
        The median as `point`, (n, p), and whether the search converged.

    Examples:
        >>> lines = np.array([[[np.cos(t)], [np.sin(t)]] for t in (0, 0.3, 0.9)])
        >>> x, y = median(lines).point[:, 0]
        >>> round(float(np.arctan(y / x)), 6)
        0.3
    """
    return _descend(bases, weights, _weiszfeld_step, tolerance, max_steps)


def flag_mean(bases: Iterable[ArrayLike], dimension: int) -> Array:
    """The subspace with the greatest sum of squared cosines to the given ones, in closed form.

    It is spanned by the leading left singular vectors of all their orthonormal bases side by side
    (Draper et al. 2014). The subspaces may differ in dimension.

    Args:
        bases: A stack of matrices, (count, n, p), or a list of them, each (n, p_i). Their columns
            need not be orthonormal.
        dimension: The dimension of the mean.

    Returns:
        An orthonormal basis, (n, dimension). Its first k columns are the mean of dimension k.

    Examples:
        >>> xy_plane, xz_plane = [[1, 0], [0, 1], [0, 0]], [[1, 0], [0, 0], [0, 1]]
        >>> abs(flag_mean([xy_plane, xz_plane], 1)).round(6).ravel()  # the line that they share
        array([1., 0., 0.])
    """
    orthonormal = [orthonormal_basis(basis) for basis in bases]
    if len({len(basis) for basis in orthonormal}) != 1:
        raise ValueError("expected one or more (n, p) matrices, all with the same n")
    directions = orthonormal_basis(np.hstack(orthonormal))
    rank = directions.shape[1]
    if not 1 <= dimension <= rank:
        raise ValueError(f"dimension must be from 1 to the {rank} that the bases span together")
    return directions[:, :dimension]


def _weiszfeld_step(weights: Array, logs: Array) -> Array:
    """The mean logarithm, each weighted by one over its length (Fletcher et al. 2009). Points
    that the estimate lies on hold it back by their weight (Vardi and Zhang 2000)."""
    lengths = np.linalg.norm(logs, axis=(1, 2))
    is_apart = lengths > NO_DISTANCE
    pulls = weights[is_apart] / lengths[is_apart]
    force = np.tensordot(pulls, logs[is_apart], 1)
    strength, hold = np.linalg.norm(force), weights[~is_apart].sum()
    return (1 - hold / strength) * force / pulls.sum() if strength > hold else 0 * force


def _descend(
    bases: ArrayLike,
    weights: ArrayLike | None,
    step_of: Callable[[Array, Array], Array],
    tolerance: float,
    max_steps: int,
) -> KarcherMean:
    stack = of_one_dimension(bases)
    shares = np.ones(len(stack)) if weights is None else np.asarray(weights, float)
    if shares.shape != (len(stack),) or not (shares >= 0).all() or not 0 < shares.sum() < np.inf:
        raise ValueError("give one finite weight for each subspace: none negative, and not all 0")
    stack, shares = stack[shares > 0], shares[shares > 0] / shares.sum()
    span, s, _ = svd(np.hstack(list(stack * np.sqrt(shares / shares.max())[:, None, None])))
    span = span[:, s > NO_DISTANCE]  # the answer lies in the joint span, so work there
    points, point = span.T @ stack, np.eye(span.shape[1], stack.shape[2])
    for steps in range(max_steps + 1):
        step = step_of(shares, unchecked_log(point, points))
        length = float(np.linalg.norm(step))
        if length < tolerance or steps == max_steps:
            break
        point = np.linalg.qr(unchecked_exp(point, step)).Q
    return KarcherMean(span @ point, length < tolerance, steps, length)


@dataclass(frozen=True)
class TangentPCA:
    """Principal components in the tangent space at the mean.

    Attributes:
        mean: The Karcher mean, (n, p).
        components: Orthonormal tangent vectors at the mean, (k, n, p).
        variances: The variance along each component, (k,), descending.
    """

    mean: Array
    components: Array
    variances: Array

    def transform(self, bases: ArrayLike) -> Array:
        """(count, n, p) -> (count, k) coordinates."""
        return np.einsum("cnp,knp->ck", log(self.mean, np.asarray(bases)), self.components)

    def inverse_transform(self, coordinates: ArrayLike) -> Array:
        """(count, k) -> (count, n, p) bases."""
        return exp(self.mean, np.tensordot(np.asarray(coordinates), self.components, 1))


def tangent_pca(bases: ArrayLike, components: int | None = None) -> TangentPCA:
    """Principal components of the logarithms at the Karcher mean (Fletcher et al. 2004).

    Args:
        bases: A stack of orthonormal bases of one dimension, (count, n, p).
        components: The most components to keep. By default, all that have any variance.

    Returns:
        The mean and k components. Its `transform` maps (count, n, p) bases to (count, k)
        coordinates, and its `inverse_transform` maps them back.

    Examples:
        >>> lines = np.array([[[np.cos(t)], [np.sin(t)]] for t in (0, 0.3, 0.9)])
        >>> abs(tangent_pca(lines).transform(lines)).round(6).ravel()
        array([0.4, 0.1, 0.5])
    """
    stack = of_one_dimension(bases)
    mean = karcher_mean(stack).point
    _, s, vt = svd(unchecked_log(mean, stack).reshape(len(stack), -1))
    kept = np.flatnonzero(s > 1e-7)[:components]
    return TangentPCA(mean, vt[kept].reshape(-1, *mean.shape), s[kept] ** 2 / len(stack))


@dataclass(frozen=True)
class KMeans:
    """A partition of subspaces into k clusters.

    Attributes:
        centres: The Karcher mean of each cluster, (k, n, p).
        labels: The cluster of each subspace, (count,).
        inertia: The sum of squared arc lengths from the subspaces to their centres.
    """

    centres: Array
    labels: Array
    inertia: float


def k_means(
    bases: ArrayLike, clusters: int, starts: int = 5, max_steps: int = 100, seed: int = 0
) -> KMeans:
    """Cluster subspaces by Lloyd's algorithm, with Karcher means (Turaga et al. 2011).

    Args:
        bases: A stack of orthonormal bases of one dimension, (count, n, p).
        clusters: The number of clusters, k.
        starts: The number of runs. Each starts as in k-means++, and the tightest is kept.
        max_steps: The most iterations of one run.
        seed: The seed of the starts.

    Returns:
        The `centres`, (k, n, p), the `labels`, (count,), and the `inertia`.

    Examples:
        >>> lines = np.array([[[np.cos(t)], [np.sin(t)]] for t in (0, 0.1, 1.2, 1.3)])
        >>> labels = k_means(lines, 2).labels
        >>> (labels == labels[0]).tolist()
        [True, True, False, False]
    """
    stack, random = of_one_dimension(bases), np.random.default_rng(seed)
    if not 1 <= clusters <= len(stack) or starts < 1:
        raise ValueError(f"ask for 1 to {len(stack)} clusters, and for at least one start")
    runs = (_lloyd(stack, _spread_out(stack, clusters, random), max_steps) for _ in range(starts))
    return min(runs, key=lambda run: run.inertia)


def _spread_out(stack: Array, count: int, random: np.random.Generator) -> Array:
    chosen = [random.choice(len(stack))]
    while len(chosen) < count:
        chances = pairwise_distances(stack, stack[chosen], "geodesic").min(axis=1) ** 2 + 1e-30
        chosen.append(random.choice(len(stack), p=chances / chances.sum()))
    return stack[chosen]


def _lloyd(stack: Array, centres: Array, max_steps: int) -> KMeans:
    distances = pairwise_distances(stack, centres, "geodesic")
    for _ in range(max_steps):
        labels = distances.argmin(axis=1)
        for cluster in np.unique(labels):
            centres[cluster] = karcher_mean(stack[labels == cluster], tolerance=1e-6).point
        distances = pairwise_distances(stack, centres, "geodesic")
        if np.array_equal(labels, distances.argmin(axis=1)):
            break
    return KMeans(centres, distances.argmin(axis=1), float(np.sum(distances.min(axis=1) ** 2)))


def of_one_dimension(bases: ArrayLike) -> Array:
    stack = as_bases(bases).astype(float)
    if not len(stack) or (ranks(stack) != stack.shape[2]).any():
        raise ValueError("this needs one or more subspaces, all of one dimension")
    return stack
