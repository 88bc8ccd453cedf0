"""Classifiers that learn a linear map, and compare subspaces after it: CMSM, MCMSM and DCC."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry import orthonormal_basis, padded_basis, pairwise_distances
from graslab.geometry.bases import ranks, svd
from graslab.steps.classifier import Classifier
from graslab.steps.classify.discriminants import discriminants
from graslab.steps.points import Points

CLASS_WIDTH = 3  # a class subspace has this many times the dimension of a set's


def transformed(bases: Array, transform: Array) -> Array:
    """Orthonormal bases of span(T'B): (count, n, p), (n, m) -> (count, m, p)."""
    return np.stack([padded_basis(image, bases.shape[2]) for image in transform.T @ bases])


def class_subspaces(gallery: Points) -> Array:
    """(classes, n, width): the leading span of each class's bases."""
    bases, labels = gallery.only_factor(), gallery.labels
    _, n, p = bases.shape
    members = (np.hstack(list(bases[labels == c])) for c in np.unique(labels))
    return np.stack([padded_basis(columns, min(CLASS_WIDTH * p, n // 2)) for columns in members])


def difference_subspace(classes: Array, drop: float) -> Array:
    """The span of the class subspaces, less the share `drop` of its most common directions.

    Those are the leading eigenvectors of the sum of the classes' projectors.
    """
    joint = orthonormal_basis(np.hstack(list(classes)))
    return joint[:, int(drop * joint.shape[1]) :]


class CMSM(Classifier):
    """MSM within the generalised difference subspace (Fukui and Yamaguchi 2003).

    Attributes:
        drop: The share of the classes' common directions to remove.
        truncate: How many of the smallest angles count.
    """

    fits = ("subspaces",)
    drop: float = Field(0.05, ge=0, lt=1)
    truncate: PositiveInt | None = 3

    def fit(self, gallery: Points) -> Arrays:
        return {"transform": difference_subspace(class_subspaces(gallery), self.drop)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        a, b = probes.only_factor(), gallery.only_factor()
        within_each = [
            pairwise_distances(transformed(a, t), transformed(b, t), "chordal", self.truncate)
            for t in fitted.values()
        ]
        return np.mean(within_each, axis=0)


class MCMSM(CMSM):
    """CMSM's mean distance over several difference subspaces (Nishiyama et al. 2005, bagging).

    Attributes:
        constraints: How many there are.
        share: Of the classes, drawn at random, that each is made from.
    """

    constraints: int = Field(5, ge=1, le=100)
    share: float = Field(0.75, gt=0, le=1)

    def fit(self, gallery: Points) -> Arrays:
        random, classes = np.random.default_rng(gallery.seed), class_subspaces(gallery)
        count = max(2, round(self.share * len(classes)))
        draws = (random.permutation(len(classes))[:count] for _ in range(self.constraints))
        return {
            f"transform {k}": difference_subspace(classes[drawn], self.drop)
            for k, drawn in enumerate(draws)
        }


class DCC(Classifier):
    """Discriminant canonical correlations (Kim, Kittler and Cipolla 2007).

    A linear map T is learnt so that canonical correlations are high within a class and low
    between classes. The similarity is their sum after T.

    Attributes:
        components: The columns of T.
        rivals: The nearest sets of each kind that enter the scatters.
        iterations: Of learning T.
        ridge: As for `GDA`.
    """

    fits = ("subspaces",)
    components: PositiveInt = 150
    rivals: PositiveInt = 10
    iterations: int = Field(3, ge=1, le=100)
    ridge: PositiveFloat = 0.01

    def gallery_kernel(self) -> str:
        return "projection"

    def fit(self, gallery: Points) -> Arrays:
        bases, labels = gallery.only_factor(), gallery.labels
        count, n, p = bases.shape
        # With few sets, the scatters lie in a smaller space.
        span = orthonormal_basis(np.hstack(list(bases))) if count * p < n else np.eye(n)
        bases, transform = span.T @ bases, np.eye(span.shape[1])
        same, nearness = np.equal.outer(labels, labels), gallery.kernel(gallery)
        friends = self._nearest(nearness, same & ~np.eye(count, dtype=bool))
        foes = self._nearest(nearness, ~same)
        for _ in range(0 if same.all() else self.iterations):
            u, s, vt = svd(transform.T @ bases)
            inverse = np.divide(1, s, out=np.zeros_like(s), where=s > 1e-9 * s.max())
            scaled = bases @ vt.mT * inverse[:, None]  # so that T'P is orthonormal
            u *= inverse[:, None] > 0
            between, within = scatter(scaled, u, foes), scatter(scaled, u, friends)
            transform = discriminants(between, within, self.ridge, self.components)
        return {"transform": span @ transform}

    def _nearest(self, nearness: Array, eligible: Array) -> list[Array]:
        order = np.argsort(np.where(eligible, -nearness, np.inf), axis=1)[:, : self.rivals]
        return [nearest[row[nearest]] for row, nearest in zip(eligible, order, strict=True)]

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        a, b = (transformed(side.only_factor(), fitted["transform"]) for side in (probes, gallery))
        widest = np.maximum.outer(ranks(a), ranks(b)).clip(min=1)
        return 1 - np.stack([np.linalg.svdvals(x.T @ b).sum(axis=-1) for x in a]) / widest


def scatter(scaled: Array, orthonormal: Array, rivals: list[Array]) -> Array:
    """The mean of (P_i Q_ij - P_j Q_ji)(...)' over each set i and its rivals j.

    The rotations Q are orthogonal, so a term is P_i P_i' + P_j P_j' - C - C', with
    C = P_i Q_ij Q_ji' P_j'. Summing over j first leaves one large product a set, not a pair.
    """
    partners, degrees = np.zeros_like(scaled), np.zeros(len(scaled))
    for i, j in enumerate(rivals):
        left, _, right = svd(orthonormal[i].T @ orthonormal[j])
        partners[i] = np.sum(scaled[j] @ (left @ right).mT, axis=0)
        degrees[i] += len(j)
        degrees[j] += 1
    half = np.tensordot(scaled, degrees[:, None, None] / 2 * scaled - partners, ([0, 2], [0, 2]))
    return (half + half.T) / max(degrees.sum() / 2, 1)
