"""Classifiers that model sets of points as class subspaces, affine hulls or convex hulls."""

from itertools import product

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.geometry import padded_basis
from graslab.geometry.bases import svd
from graslab.geometry.vectors import euclidean
from graslab.steps import Classifier, Points, rows_of
from graslab.steps.parameters import Side

SUM_WEIGHT = 1e4  # the weight of the two equations that make each set's coefficients sum to 1


class Oja(Classifier):
    """The subspace method (Oja 1983), which models a class by the leading span of its images.

    An image's distance is the sine of its angle with that span. A set's distance is the root mean
    square of its images' distances.

    Attributes:
        components: The dimension of a class's span, which is at most half that of the space.
    """

    fits = ("members", "vectors")
    scores_classes = True
    components: Side = 20

    def fit(self, gallery: Points) -> Arrays:
        spans = []
        for label in np.unique(gallery.labels):
            sets = rows_of(gallery.take(gallery.labels == label))
            images = np.vstack([_unit_rows(members) for members in sets])
            dimension = min(self.components, max(1, len(images.T) // 2))
            spans.append(padded_basis(images.T, dimension))
        return {"spans": np.stack(spans, axis=1)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        projections = (np.tensordot(_unit_rows(x), fitted["spans"], 1) for x in rows_of(probes))
        squared_cosines = np.stack([np.sum(p**2, axis=2).mean(axis=0) for p in projections])
        return np.sqrt((1 - squared_cosines).clip(min=0))

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        a = np.stack([_unit_rows(members).mean(axis=0) for members in rows_of(probes)])
        b = np.stack([_unit_rows(members).mean(axis=0) for members in rows_of(gallery)])
        return euclidean(a, b)


class AffineHull(Classifier):
    """The least distance between affine hulls (Cevikalp and Triggs 2010).

    Attributes:
        energy: The share of a set's variance that its hull keeps. A hull has under half the
            dimensions of the space, because otherwise any two would intersect.
    """

    fits = ("members",)
    pairwise = True
    energy: float = Field(0.95, gt=0, le=1)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        probe_hulls = [self._hull(members) for members in rows_of(probes)]
        gallery_hulls = [self._hull(members) for members in rows_of(gallery)]
        gaps = [_affine_hull_distance(*a, *b) for a, b in product(probe_hulls, gallery_hulls)]
        return np.reshape(gaps, (len(probes), len(gallery)))

    def _hull(self, members: Array) -> tuple[Array, Array]:
        """Return a set's affine hull, as its mean (n,) and orthonormal directions (k, n)."""
        mean = members.mean(axis=0)
        _, s, directions = svd(members - mean)
        variance_before = np.cumsum(s**2) - s**2
        is_noise = s <= 1e-9 * np.linalg.norm(members)
        is_kept = (variance_before < self.energy * np.sum(s**2)) & ~is_noise
        return mean, directions[is_kept][: (len(mean) - 1) // 2]


def _affine_hull_distance(mean_a: Array, a: Array, mean_b: Array, b: Array) -> float:
    """Compute the least distance between two affine hulls, from their means and directions.

    It is the residual of the means' difference, after least squares on both sets of directions.
    """
    gap = mean_a - mean_b
    cosines = a @ b.T
    gap -= (a @ gap) @ a
    # The directions of b, less their parts along a, have this Gram matrix.
    gram = np.eye(len(b)) - cosines.T @ cosines
    coefficients = np.linalg.solve(gram + 1e-12 * np.eye(len(b)), b @ gap)
    return float(np.linalg.norm(gap - coefficients @ b + (cosines @ coefficients) @ a))


class ConvexHull(Classifier):
    """The least distance between convex hulls (Cevikalp and Triggs 2010), with no slack."""

    fits = ("members",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        gaps = [_convex_hull_distance(a, b) for a, b in product(rows_of(probes), rows_of(gallery))]
        return np.reshape(gaps, (len(probes), len(gallery)))


def _convex_hull_distance(a: Array, b: Array) -> float:
    """Compute the least distance between the convex hulls of the rows of `a` and of `b`.

    Non-negative least squares finds min |a'x - b'y|, over x, y >= 0 that each sum to 1.
    """
    from scipy.optimize import nnls

    centre = a.mean(axis=0)
    points = np.vstack([a - centre, centre - b])
    gram = points @ points.T
    scale = gram.diagonal().max()
    if not scale:
        return 0
    root = np.linalg.cholesky(gram / scale + 1e-12 * np.eye(len(gram))).T
    is_of_a = np.arange(len(points)) < len(a)
    system = np.vstack([SUM_WEIGHT * is_of_a, SUM_WEIGHT * ~is_of_a, root])
    target = np.r_[SUM_WEIGHT, SUM_WEIGHT, np.zeros(len(root))]
    coefficients, _ = nnls(system, target, maxiter=30 * len(root))
    return float(np.linalg.norm(coefficients @ points))


def _unit_rows(rows: Array) -> Array:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
