"""Discriminant analysis on a kernel."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry.vectors import euclidean
from graslab.steps import KernelClassifier, Points


def discriminants(between: Array, within: Array, ridge: float, count: int) -> Array:
    """The leading solutions of S_b t = lambda (S_w + ridge I) t; the ridge is relative."""
    from scipy.linalg import eigh

    n = len(within)
    scale = abs(np.trace(within + between)) / n or 1
    leading = [max(0, n - count), n - 1] if 4 * count < n else None  # quicker only for a few
    vectors = eigh(between, within + ridge * scale * np.eye(n), subset_by_index=leading)[1]
    return vectors[:, ::-1][:, :count]


def kernel_discriminants(k: Array, labels: Array, ridge: float) -> Array:
    """Fisher's directions in a kernel's feature space, as (gallery, classes - 1) coefficients."""
    sizes = np.bincount(labels)
    class_means = k @ np.eye(len(sizes))[labels] / sizes
    between = (class_means - k.mean(axis=1, keepdims=True)) * np.sqrt(sizes)
    within = k - class_means[:, labels]
    return discriminants(between @ between.T, within @ within.T, ridge, max(1, len(sizes) - 1))


def nearest_mapped(k: Array, fitted: Arrays) -> Array:
    """Distances in the space of the discriminants, from the probes' kernel with the gallery."""
    distances = euclidean(k @ fitted["directions"], fitted["gallery"])
    # A blank sample maps to the origin, which is near any poor match.
    return np.where(fitted["blank"], distances.max(axis=1, keepdims=True), distances)


def mapping(k: Array, directions: Array) -> Arrays:
    """What `nearest_mapped` needs of a gallery with this kernel."""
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
        k, labels = self._kernel(gallery, gallery), gallery.labels
        graphs = neighbour_graphs(k, labels, self.neighbours)
        w_w, w_b = ((graph | graph.T).astype(float) for graph in graphs)
        wanted = np.diag(w_b.sum(axis=1)) - w_b + self.balance * w_w
        degrees = w_w.sum(axis=1).clip(min=1)
        k_centred = k - k @ degrees[:, None] / degrees.sum()  # or a constant would come first
        between, within = k_centred @ wanted @ k_centred.T, k_centred * degrees @ k_centred.T
        ridge = self.ridge * np.trace(within) / (abs(np.trace(within + between)) or 1)
        return mapping(k, discriminants(between, within, ridge, max(1, labels.max())))

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return nearest_mapped(self._kernel(probes, gallery), fitted)

    def _kernel(self, points: Points, gallery: Points) -> Array:
        k = points.kernel(gallery)
        if self.correlation:
            k = k + self.correlation * np.cos(points.distances(gallery, "geodesic", truncate=1))
        return k


def neighbour_graphs(kernel: Array, labels: Array, count: int) -> Iterator[Array]:
    """Masks of each sample's `count` nearest: those within its class, and those in others."""
    apart = np.not_equal.outer(labels, labels)
    for eligible in (~apart & ~np.eye(len(labels), dtype=bool), apart):
        order = np.argsort(np.where(eligible, -kernel, np.inf), axis=1, kind="stable")
        yield eligible & (np.argsort(order, axis=1) < count)
