"""Discriminant canonical correlations (DCC).

In this module a basis is stored as rows, (p, n), which is the faster layout for BLAS.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.baselines.constrained import transformed
from graslab.baselines.discriminants import discriminants, neighbour_graphs
from graslab.geometry import orthonormal_basis
from graslab.geometry.bases import ranks, svd
from graslab.steps import KernelClassifier, Points

LEAST_EIGENVALUE = 1e-14  # as a share of the largest


class DCC(KernelClassifier):
    """Discriminant canonical correlations (Kim, Kittler and Cipolla 2007).

    A linear map T is learnt so that canonical correlations are high within a class and low
    between classes. The similarity is their sum after T.

    Attributes:
        components: The number of columns of T.
        rivals: How many nearest sets, of its own class and of others, each set is paired with.
        iterations: How many times T is updated.
        ridge: What is added to the within-class scatter, as for `GDA`.
    """

    fits = ("subspaces",)
    components: PositiveInt = 150
    rivals: PositiveInt = 10
    iterations: int = Field(3, ge=1, le=100)
    ridge: PositiveFloat = 0.01

    def fit(self, gallery: Points) -> Arrays:
        rows = np.ascontiguousarray(gallery.only_factor().mT, float)
        count, p, n = rows.shape
        labels = gallery.labels
        # With few sets, the scatters lie in a smaller space.
        span = orthonormal_basis(rows.reshape(-1, n).T) if count * p < n else np.eye(n)
        if not labels.any():
            return {"transform": span}
        if count * p < n:
            rows = _times(rows, span)
        graphs = neighbour_graphs(gallery.kernel(gallery), labels, self.rivals)
        within, between = map(_pairs, graphs)
        # The first T is the identity, so every fold that has a pair starts with the same rotation.
        scaled = rows
        rotate = partial(_first_rotations, gallery, rows)
        for remaining in reversed(range(self.iterations)):
            s_b = scatter(scaled, between, rotate(between))
            s_w = scatter(scaled, within, rotate(within))
            transform = discriminants(s_b, s_w, self.ridge, self.components)
            if remaining:
                scaled, images = _normalised(rows, transform)
                rotate = partial(rotations, images)
        return {"transform": span @ transform}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        a, b = (transformed(side.only_factor(), fitted["transform"]) for side in (probes, gallery))
        larger_rank = np.maximum.outer(ranks(a), ranks(b)).clip(min=1)
        correlations = np.stack([np.linalg.svdvals(x.T @ b).sum(axis=-1) for x in a])
        return 1 - correlations / larger_rank


def _pairs(graph: Array) -> Array:
    """List a neighbour graph's edges as rows (i, j, weight), with i < j.

    The weight is 2 if each set is a neighbour of the other, and otherwise 1.
    """
    weights = np.triu(graph.astype(int) + graph.T)
    return np.column_stack([*weights.nonzero(), weights[weights > 0]])


def rotations(images: Array, pairs: Array) -> Array:
    """Return, for each pair of sets, the rotation Q_ij Q_ji' that aligns their bases.

    It is the orthogonal factor of the product of the two orthonormal bases in `images`.
    """
    p = images.shape[1]
    products = np.empty((len(pairs), p, p))
    for i, run in _runs(pairs):
        products[run] = images[pairs[run, 1]] @ images[i].T
    left, _, right = svd(products.mT)
    return left @ right


def scatter(rows: Array, pairs: Array, turns: Array) -> Array:
    """Compute the scatter matrix of the differences between the aligned bases of each pair.

    That is the mean of (P_i Q_ij - P_j Q_ji)(...)', where `turns` are the pairs' `rotations`. They
    are orthogonal, so a term is P_i P_i' + P_j P_j' - C - C', with C = P_i Q_ij Q_ji' P_j'. Summing
    over j first leaves one large product for each set, instead of one for each pair.
    """
    count, _, n = rows.shape
    first, second, weights = pairs.T
    degrees = np.bincount(first, weights, count) + np.bincount(second, weights, count)
    partners = degrees[:, None, None] / 2 * rows
    weighted = weights[:, None, None] * turns
    for i, run in _runs(pairs):
        partners[i] -= np.hstack(list(weighted[run])) @ rows[second[run]].reshape(-1, n)
    half = rows.reshape(-1, n).T @ partners.reshape(-1, n)
    return (half + half.T) / max(weights.sum(), 1)


def _first_rotations(gallery: Points, rows: Array, pairs: Array) -> Array:
    """Compute the rotations that align each pair's bases, before any linear map T is learnt.

    They are cached for the gallery's other folds.
    """
    cached: dict[tuple[int, ...], Array]
    cached = gallery.everything.once(("rotations", gallery.representations), dict)
    keys = list(map(tuple, gallery.indices[pairs[:, :2]].tolist()))
    missing = [k for k, key in enumerate(keys) if key not in cached]
    cached |= zip([keys[k] for k in missing], rotations(rows, pairs[missing]), strict=True)
    return np.array([cached[key] for key in keys]).reshape(-1, rows.shape[1], rows.shape[1])


def _normalised(rows: Array, transform: Array) -> tuple[Array, Array]:
    """Rescale each basis P so that T'P is orthonormal, and return both P and T'P."""
    images = _times(rows, transform)
    values, vectors = np.linalg.eigh(images @ images.mT)
    is_direction = values > LEAST_EIGENVALUE * values.max()
    scaling = vectors.mT * np.where(is_direction, values, np.inf)[..., None] ** -0.5
    return scaling @ rows, scaling @ images


def _times(rows: Array, matrix: Array) -> Array:
    """Compute rows @ matrix as one large product, which is faster than one for each set."""
    return (rows.reshape(-1, rows.shape[-1]) @ matrix).reshape(*rows.shape[:2], -1)


def _runs(pairs: Array) -> Iterator[tuple[int, slice]]:
    """Iterate over each set i, with the slice of the sorted pairs that start with it."""
    firsts, starts, lengths = np.unique(pairs[:, 0], return_index=True, return_counts=True)
    return zip(firsts, map(slice, starts, starts + lengths), strict=True)
