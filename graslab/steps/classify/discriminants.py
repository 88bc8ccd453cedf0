"""Discriminant analysis on a kernel."""

from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.geometry.vectors import euclidean
from graslab.steps.classifier import Classifier
from graslab.steps.points import Points


def discriminants(between: Array, within: Array, ridge: float, count: int) -> Array:
    """The leading solutions of S_b t = lambda (S_w + ridge I) t; the ridge is relative."""
    from scipy.linalg import eigh

    n = len(within)
    scale = np.trace(within + between) / n or 1
    leading = [max(0, n - count), n - 1] if 4 * count < n else None  # quicker only for a few
    vectors = eigh(between, within + ridge * scale * np.eye(n), subset_by_index=leading)[1]
    return vectors[:, ::-1][:, :count]


class GDA(Classifier):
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
        k, labels = gallery.kernel(gallery, self.kernel), gallery.labels
        sizes = np.bincount(labels)
        class_means = k @ np.eye(len(sizes))[labels] / sizes
        between = (class_means - k.mean(axis=1, keepdims=True)) * np.sqrt(sizes)
        within = k - class_means[:, labels]
        count = max(1, len(sizes) - 1)
        directions = discriminants(between @ between.T, within @ within.T, self.ridge, count)
        return {"directions": directions, "gallery": k @ directions, "blank": k.diagonal() == 0}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        k = probes.kernel(gallery, self.kernel)
        distances = euclidean(k @ fitted["directions"], fitted["gallery"])
        # A blank sample maps to the origin, which is near any poor match.
        return np.where(fitted["blank"], distances.max(axis=1, keepdims=True), distances)
