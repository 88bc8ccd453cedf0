"""Kernel discriminant analysis, and the two Grassmann classifiers that are built on it."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry.vectors import euclidean
from graslab.steps import KernelClassifier, Points


def discriminants(between: Array, within: Array, ridge: float, count: int) -> Array:
    """Return the `count` leading discriminant directions of two scatter matrices, as columns.

    They solve S_b t = lambda (S_w + r I) t, where r is `ridge` times the mean eigenvalue of the
    total scatter.
    """
    from scipy.linalg import eigh

    n = len(within)
    scale = abs(np.trace(within + between)) / n or 1
    # Asking for a subset of the eigenvectors is faster only if it is small.
    leading = [max(0, n - count), n - 1] if 4 * count < n else None
    vectors = eigh(between, within + ridge * scale * np.eye(n), subset_by_index=leading)[1]
    return vectors[:, ::-1][:, :count]


def kernel_discriminants(k: Array, labels: Array, ridge: float) -> Array:
    """Fit kernel LDA, and return its directions as coefficients, (gallery, classes - 1)."""
    sizes = np.bincount(labels)
    class_means = k @ np.eye(len(sizes))[labels] / sizes
    between = (class_means - k.mean(axis=1, keepdims=True)) * np.sqrt(sizes)
    within = k - class_means[:, labels]
    return discriminants(between @ between.T, within @ within.T, ridge, max(1, len(sizes) - 1))


def nearest_mapped(k: Array, fitted: Arrays) -> Array:
    """Compute the distances from probes to the gallery, in the space of the discriminants.

    `k` is the kernel matrix, (probes, gallery), and `fitted` is the result of `mapping`.
    """
    distances = euclidean(k @ fitted["directions"], fitted["gallery"])
    # A blank sample maps to the origin, which is near any poor match.
    return np.where(fitted["blank"], distances.max(axis=1, keepdims=True), distances)


def mapping(k: Array, directions: Array) -> Arrays:
    """Project the gallery on the discriminants, and return the arrays for `nearest_mapped`."""
    return {"directions": directions, "gallery": k @ directions, "blank": k.diagonal() == 0}


class GDA(KernelClassifier):
    """Grassmann discriminant analysis: kernel LDA, then nearest neighbour (Hamm and Lee 2008).

    Attributes:
        kernel: The sum of the squared cosines, or their product.
        ridge: Added to the within-class scatter, as a share of the mean total scatter.
    """

    kernel: Literal["projection", "binet-cauchy"] = "projection"
    ridge: PositiveFloat = 0.01

    def gallery_kernel(self) -> str:
        return self.kernel

    def fit(self, gallery: Points) -> Arrays:
        k = gallery.kernel(gallery, self.kernel)
        return mapping(k, kernel_discriminants(k, gallery.labels, self.ridge))

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return nearest_mapped(probes.kernel(gallery, self.kernel), fitted)


class GGDA(KernelClassifier):
    """Graph-embedding discriminant analysis (Harandi et al. 2011), then nearest neighbour.

    W_w and W_b are the graphs of neighbours within and between classes, D their degrees, and
    L = D - W. The directions maximise a'K(L_b + balance W_w)Ka over a'K D_w Ka.

    Attributes:
        neighbours: How many neighbours a sample has in each graph.
        balance: The weight of keeping a class together, against that of parting classes.
        correlation: The weight of the largest canonical correlation, beside the projection kernel.
        ridge: What is added to the within-class scatter, as for `GDA`.
    """

    fits = ("subspaces",)
    neighbours: PositiveInt = 5
    balance: PositiveFloat = 10
    correlation: NonNegativeFloat = 1
    ridge: PositiveFloat = 0.01

    def fit(self, gallery: Points) -> Arrays:
        k = self._kernel(gallery, gallery)
        labels = gallery.labels
        graphs = neighbour_graphs(k, labels, self.neighbours)
        w_w, w_b = ((graph | graph.T).astype(float) for graph in graphs)
        objective = np.diag(w_b.sum(axis=1)) - w_b + self.balance * w_w
        degrees = w_w.sum(axis=1).clip(min=1)
        # Without centring, the leading direction would be a constant.
        k_centred = k - k @ degrees[:, None] / degrees.sum()
        between = k_centred @ objective @ k_centred.T
        within = k_centred * degrees @ k_centred.T
        ridge = self.ridge * np.trace(within) / (abs(np.trace(within + between)) or 1)
        return mapping(k, discriminants(between, within, ridge, max(1, labels.max())))

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return nearest_mapped(self._kernel(probes, gallery), fitted)

    def _kernel(self, points: Points, gallery: Points) -> Array:
        """Compute the projection kernel, plus the weighted largest canonical correlation."""
        k = points.kernel(gallery)
        if self.correlation:
            k = k + self.correlation * np.cos(points.distances(gallery, "geodesic", truncate=1))
        return k


def neighbour_graphs(kernel: Array, labels: Array, count: int) -> Iterator[Array]:
    """Yield the within-class and then the between-class graph of nearest neighbours.

    Each is a boolean matrix whose row marks a sample's `count` nearest by the kernel.
    """
    other_class = np.not_equal.outer(labels, labels)
    same_class = ~other_class & ~np.eye(len(labels), dtype=bool)
    for eligible in (same_class, other_class):
        order = np.argsort(np.where(eligible, -kernel, np.inf), axis=1, kind="stable")
        yield eligible & (np.argsort(order, axis=1) < count)
