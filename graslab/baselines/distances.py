"""The distances by which the rivals of chapter 5 compare faces."""

import numpy as np
from pydantic import PositiveInt

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry import pairwise_distances
from graslab.steps import Classifier, Points, each_basis


def chi_square(a: Array, b: Array) -> Array:
    """The sum of (x - y)^2 / (x + y) for all pairs of histograms: (a, n), (b, n) -> (a, b)."""
    from sklearn.metrics.pairwise import additive_chi2_kernel

    return -additive_chi2_kernel(np.array(a), np.array(b))  # it needs arrays that it may write


class SummedFactors(Classifier):
    """The plain sum of the factors' chordal distances."""

    fits = ("subspaces",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        pairs = zip(each_basis(probes.factors()), each_basis(gallery.factors()), strict=True)
        return np.asarray(sum(pairwise_distances(a, b) for a, b in pairs))


class ChiSquare(Classifier):
    """The chi-square distance between histograms."""

    fits = ("vectors",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return chi_square(probes.only_factor(), gallery.only_factor())


class CityBlock(Classifier):
    """The city-block distance. Histograms of one total rank as by their intersection."""

    fits = ("vectors",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        import cv2

        a, b = (side.only_factor().astype(np.float32) for side in (probes, gallery))
        return np.array([[cv2.norm(x, y, cv2.NORM_L1) for y in b] for x in a])


class Borda(Classifier):
    """Each part of a vector ranks the gallery by its inner products. A distance is the mean rank.

    Attributes:
        part: The length of each part.
    """

    fits = ("vectors",)
    comparable = False
    part: PositiveInt = 8

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        if (length := gallery.only_factor().shape[1]) % self.part:
            raise UserError(f"vectors of length {length} have no parts of length {self.part}")
        asked, known = (s.only_factor().reshape(len(s), -1, self.part) for s in (probes, gallery))
        known = np.ascontiguousarray(known.transpose(1, 2, 0))  # (parts, length, gallery)
        places, totals = np.arange(len(gallery), dtype=float), []
        for parts in asked:
            voters = parts.any(axis=1)  # a blank part would tie the whole gallery
            order = np.argsort(-(parts[:, None] @ known)[voters, 0], axis=1)
            totals.append(np.bincount(order.ravel(), np.tile(places, len(order)), len(gallery)))
        return np.array(totals) / len(known)
