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
    """Compute the squared norm of the part of each image set Z outside the span of each basis Y.

    That is |(I - YY')Z|^2 = |Z|^2 - |Y'Z|^2, the canonical Grassmann horizontal projection
    (equation 4.38 of Lui's dissertation). Z is (a, n, q), the orthonormal Y is (b, n, p), and the
    result is (a, b).
    """
    return (np.sum(z**2, axis=(1, 2))[:, None] - overlaps_by_stacking(z, y)).clip(min=0)


def csq(z: Array, y: Array) -> Array:
    """Compute an order-sensitive distance from each image set Z to each orthonormal basis Y.

    That is the canonical Stiefel quotient (equation 4.36 of Lui's dissertation):
    (|(I - YY')Z|^2 + |K|^2/2) / (1/2 + |K|^2/2), where K = skew(Y'Z). Z is (a, n, p), Y is
    (b, n, p), and the result is (a, b).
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
    """Orthonormalise each sample's set of images in order, which gives its basis Y.

    This is the QR decomposition whose R has a positive diagonal.
    """

    def orthonormalise() -> Array:
        frames = np.empty(points["set"].mT.shape).mT  # laid out in memory as BLAS needs
        for frame, z in zip(frames, points["set"], strict=True):
            frame[:] = ordered_basis(z)
        return frames

    return points.once("frames", orthonormalise)


class OrderedSetMatcher(Classifier):
    """The base class of the classifiers that compare two ordered sets of relit face images."""

    fits = ("ordered sets",)
    pairwise = True


class OneWayMatcher(OrderedSetMatcher):
    """An asymmetric classifier, which measures a probe against a gallery set's orthonormal basis.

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
        """Measure the distance from each sample to each orthonormal basis Y, (samples, bases)."""


class CSQ(OneWayMatcher):
    """A nearest-neighbour classifier of faces, each of which is an ordered set of relit images.

    Z holds the probe's images as columns, and Y the gallery sample's, orthonormalised in order. The
    score is (|(I - YY')Z|^2 + |K|^2/2) / (1/2 + |K|^2/2), where K = skew(Y'Z). That is the
    canonical Stiefel quotient (equation 4.36 of Lui's dissertation). It grows with the part of Z
    outside the span of Y. Unlike a distance between spans, it depends on the order of the images.
    """

    def measure(self, points: Points, y: Array) -> Array:
        return csq(points["set"].astype(float), y)


class CGHP(OneWayMatcher):
    """A nearest-neighbour classifier by how far a probe's image set lies from a gallery set's span.

    The score is the squared norm of the part of the probe's set that lies outside that span. That
    is the canonical Grassmann horizontal projection (equation 4.38 of Lui's dissertation).
    """

    comparable = False  # it grows with the probe's brightness

    def measure(self, points: Points, y: Array) -> Array:
        return cghp(points["set"].astype(float), y)


class Novelty(OneWayMatcher):
    """A nearest-neighbour classifier by the probe image's distance from a gallery set's span.

    It uses only the probe's original image, and not the relit images that were made from it
    (equation 4.40 of Lui's dissertation).
    """

    comparable = False  # it grows with the probe's brightness

    def measure(self, points: Points, y: Array) -> Array:
        return np.sqrt(cghp(points["image"][..., None].astype(float), y))


class Geodesic(OrderedSetMatcher):
    """A nearest-neighbour classifier by the chordal distance between the spans of two sets.

    Section 3.5.3 of Lui's dissertation calls this distance geodesic.
    """

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return pairwise_distances(_frames(probes), _frames(gallery))


class Naive(OrderedSetMatcher):
    """A nearest-neighbour classifier by the Frobenius distance between two ordered image sets.

    Each set is a matrix with a column for each image (equation 4.39 of Lui's dissertation).
    """

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return euclidean(probes["set"], gallery["set"])
