"""The five matchers of chapter 4. Z is a probe's raw relit set, Y a gallery's orthonormal one."""

from abc import abstractmethod

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.geometry import ordered_basis, pairwise_distances
from graslab.geometry.kernels import map_products, overlaps_by_stacking
from graslab.geometry.vectors import euclidean
from graslab.steps.classifier import Classifier
from graslab.steps.points import Points


def cghp(z: Array, y: Array) -> Array:
    """|(I - YY')Z|^2 = |Z|^2 - |Y'Z|^2 (4.38): (a, n, q), (b, n, p) -> (a, b)."""
    return (np.sum(z**2, axis=(1, 2))[:, None] - overlaps_by_stacking(z, y)).clip(min=0)


def csq(z: Array, y: Array) -> Array:
    """(CGHP + |K|^2/2) / (1/2 + |K|^2/2), K = skew(Y'Z) (4.36): (a, n, p), (b, n, p) -> (a, b)."""
    lengths = np.sum(z**2, axis=(1, 2))[:, None]

    def quotient(m: Array, rows: slice, columns: slice) -> Array:
        horizontal = (lengths[rows] - np.einsum("aibj,aibj->ab", m, m)).clip(min=0)
        twice_k = m - m.swapaxes(1, 3)
        vertical = np.einsum("aibj,aibj->ab", twice_k, twice_k) / 8
        return (horizontal + vertical) / (0.5 + vertical)

    return map_products(z, y.view(), quotient)  # a view, lest it be taken for symmetric


def _frames(points: Points) -> Array:
    """Y for each sample: its set orthonormalised in order, with a positive diagonal."""

    def orthonormalise() -> Array:
        frames = np.empty(points["set"].mT.shape).mT  # laid out in memory as BLAS needs
        for frame, z in zip(frames, points["set"], strict=True):
            frame[:] = ordered_basis(z)
        return frames

    return points.once("frames", orthonormalise)


class OrderedSetMatcher(Classifier):
    fits = ("ordered sets",)
    pairwise = True


class OneWayMatcher(OrderedSetMatcher):
    """It measures the probe against the gallery's frame Y.

    Attributes:
        swap: Whether probe and gallery trade places. That contradicts the printed equations, but
            gives the pattern of the published rates.
    """

    swap: bool = False

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        if self.swap:
            return self.measure(gallery, _frames(probes)).T
        return self.measure(probes, _frames(gallery))

    @abstractmethod
    def measure(self, points: Points, y: Array) -> Array:
        """The distance from each of the points to each frame Y: (points, frames)."""


class CSQ(OneWayMatcher):
    """The canonical Stiefel quotient (4.36)."""

    def measure(self, points: Points, y: Array) -> Array:
        return csq(points["set"].astype(float), y)


class CGHP(OneWayMatcher):
    """The canonical Grassmann horizontal projection (4.38)."""

    comparable = False  # it grows with the probe's brightness

    def measure(self, points: Points, y: Array) -> Array:
        return cghp(points["set"].astype(float), y)


class Novelty(OneWayMatcher):
    """The probe image's distance from the span of the gallery's set (4.40)."""

    comparable = False  # it grows with the probe's brightness

    def measure(self, points: Points, y: Array) -> Array:
        return np.sqrt(cghp(points["image"][..., None].astype(float), y))


class Geodesic(OrderedSetMatcher):
    """The chordal distance between the sets' spans (section 3.5.3)."""

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return pairwise_distances(_frames(probes), _frames(gallery))


class Naive(OrderedSetMatcher):
    """The Frobenius distance between the sets (4.39)."""

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return euclidean(probes["set"], gallery["set"])
