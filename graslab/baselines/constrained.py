"""Constrained mutual subspace methods, which compare subspaces after a fitted linear map."""

import numpy as np
from pydantic import Field, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry import orthonormal_basis, padded_basis, pairwise_distances
from graslab.geometry.bases import leading_bases
from graslab.steps import Classifier, Points

CLASS_WIDTH = 3  # a class subspace has this many times the dimension of a set's


def transformed(bases: Array, transform: Array) -> Array:
    """Map each basis B by the transform T, and return an orthonormal basis of span(T'B).

    The shapes are (count, n, p), (n, m) -> (count, m, p).
    """
    return leading_bases(np.tensordot(bases, transform, (1, 0)).mT, bases.shape[2])


def class_subspaces(gallery: Points) -> Array:
    """Return the leading subspace of each class's pooled bases, (classes, n, width)."""
    bases = gallery.only_factor()
    labels = gallery.labels
    _, n, p = bases.shape
    members = (np.hstack(list(bases[labels == c])) for c in np.unique(labels))
    return np.stack([padded_basis(columns, min(CLASS_WIDTH * p, n // 2)) for columns in members])


def difference_subspace(classes: Array, drop: float) -> Array:
    """Return a basis of the generalised difference subspace of these class subspaces.

    That is their joint span, without the share `drop` of its most common directions, which are the
    leading eigenvectors of the sum of the classes' projectors.
    """
    joint = orthonormal_basis(np.hstack(list(classes)))
    return joint[:, int(drop * joint.shape[1]) :]


class CMSM(Classifier):
    """The constrained mutual subspace method (Fukui and Yamaguchi 2003).

    Subspaces are projected on the classes' generalised difference subspace, and compared there by
    their principal angles.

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
    """The multiple constrained mutual subspace method, with bagging (Nishiyama et al. 2005).

    A distance is the mean of CMSM's distances within several difference subspaces.

    Attributes:
        constraints: How many difference subspaces to use.
        share: The share of the classes, drawn at random, that each subspace is made from.
    """

    constraints: int = Field(5, ge=1, le=100)
    share: float = Field(0.75, gt=0, le=1)

    def fit(self, gallery: Points) -> Arrays:
        random = np.random.default_rng(gallery.seed)
        classes = class_subspaces(gallery)
        count = max(2, round(self.share * len(classes)))
        draws = (random.permutation(len(classes))[:count] for _ in range(self.constraints))
        return {
            f"transform {k}": difference_subspace(classes[drawn], self.drop)
            for k, drawn in enumerate(draws)
        }
