"""The five classifiers of ordered sets of relit images, from the dissertation's chapter 4.

Throughout, Z is a probe's raw relit set, and Y is a gallery sample's orthonormalised set.
"""

from abc import abstractmethod

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.geometry import ordered_basis, pairwise_distances
from graslab.geometry.kernels import map_products, overlaps_by_stacking
from graslab.geometry.vectors import euclidean
from graslab.steps.classifier import Classifier
from graslab.steps.points import Points


def cghp(z: Array, y: Array) -> Array:
    """Compute the canonical Grassmann horizontal projection of each set Z at each frame Y.

    That is |(I - YY')Z|^2 = |Z|^2 - |Y'Z|^2 (4.38). Z is (a, n, q), Y is (b, n, p), and the result
    is (a, b).
    """
    return (np.sum(z**2, axis=(1, 2))[:, None] - overlaps_by_stacking(z, y)).clip(min=0)


def csq(z: Array, y: Array) -> Array:
    """Compute the canonical Stiefel quotient of each set Z at each frame Y.

    That is (CGHP + |K|^2/2) / (1/2 + |K|^2/2), where K = skew(Y'Z) (4.36). Z is (a, n, p), Y is (b,
    n, p), and the result is (a, b).
    """
    lengths = np.sum(z**2, axis=(1, 2))[:, None]

    def quotient(m: Array, rows: slice, columns: slice) -> Array:
        horizontal = (lengths[rows] - np.einsum("aibj,aibj->ab", m, m)).clip(min=0)
        twice_k = m - m.swapaxes(1, 3)
        vertical = np.einsum("aibj,aibj->ab", twice_k, twice_k) / 8
        return (horizontal + vertical) / (0.5 + vertical)

    # A view is never the same object as z, so the result is not taken to be symmetric.
    return map_products(z, y.view(), quotient)


def _frames(points: Points) -> Array:
    """Compute each sample's frame Y, by orthonormalising its set in order.

    This is the QR decomposition whose R has a positive diagonal.
    """

    def orthonormalise() -> Array:
        frames = np.empty(points["set"].mT.shape).mT  # laid out in memory as BLAS needs
        for frame, z in zip(frames, points["set"], strict=True):
            frame[:] = ordered_basis(z)
        return frames

    return points.once("frames", orthonormalise)


class OrderedSetMatcher(Classifier):
    """The base class of the pairwise classifiers of points that `OrderedSet` has embedded."""

    fits = ("ordered sets",)
    pairwise = True


class OneWayMatcher(OrderedSetMatcher):
    """An asymmetric classifier, which measures a probe against a gallery sample's frame Y.

    Attributes:
        swap: Whether the probe and the gallery sample trade places. That contradicts the printed
            equations, but gives the pattern of the published rates.
    """

    swap: bool = False

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        if self.swap:
            return self.measure(gallery, _frames(probes)).T
        return self.measure(probes, _frames(gallery))

    @abstractmethod
    def measure(self, points: Points, y: Array) -> Array:
        """Measure the distance from each of the points to each frame Y, (points, frames)."""


class CSQ(OneWayMatcher):
    """A nearest-neighbour classifier of ordered sets, by the canonical Stiefel quotient (4.36).

    It compares the probe's set Z with the gallery sample's orthonormalised set Y. Unlike a distance
    between their spans, it depends on the order of the images.
    """

    def measure(self, points: Points, y: Array) -> Array:
        return csq(points["set"].astype(float), y)


class CGHP(OneWayMatcher):
    """A nearest-neighbour classifier by the canonical Grassmann horizontal projection (4.38).

    The score is the squared norm of the part of the probe's set that lies outside the span of the
    gallery sample's set.
    """

    comparable = False  # it grows with the probe's brightness

    def measure(self, points: Points, y: Array) -> Array:
        return cghp(points["set"].astype(float), y)


class Novelty(OneWayMatcher):
    """A nearest-neighbour classifier by the probe image's distance from a gallery set's span.

    This is (4.40). It uses only the probe's own image, and not the rest of its set.
    """

    comparable = False  # it grows with the probe's brightness

    def measure(self, points: Points, y: Array) -> Array:
        return np.sqrt(cghp(points["image"][..., None].astype(float), y))


class Geodesic(OrderedSetMatcher):
    """A nearest-neighbour classifier by the chordal distance between the spans of two sets.

    Section 3.5.3 calls this distance geodesic.
    """

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return pairwise_distances(_frames(probes), _frames(gallery))


class Naive(OrderedSetMatcher):
    """A nearest-neighbour classifier by the Frobenius distance between two ordered sets (4.39)."""

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return euclidean(probes["set"], gallery["set"])
