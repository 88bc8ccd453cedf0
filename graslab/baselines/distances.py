"""The distances by which the baselines of chapter 5 compare faces."""

import numpy as np
from pydantic import PositiveInt

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry import pairwise_distances
from graslab.steps import Classifier, Points, each_basis


def chi_square(a: Array, b: Array) -> Array:
    """Compute the chi-square distance between all pairs of histograms: (a, n), (b, n) -> (a, b).

    The distance is the sum of (x - y)^2 / (x + y) over the bins.
    """
    from sklearn.metrics.pairwise import additive_chi2_kernel

    return -additive_chi2_kernel(np.array(a), np.array(b))  # it needs writable copies


class SummedFactors(Classifier):
    """The unweighted sum of the chordal distances between two samples' corresponding subspaces."""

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
    """The city-block (L1) distance between vectors.

    For histograms with equal totals, it gives the same ranking as histogram intersection.
    """

    fits = ("vectors",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        import cv2

        a, b = (side.only_factor().astype(np.float32) for side in (probes, gallery))
        return np.array([[cv2.norm(x, y, cv2.NORM_L1) for y in b] for x in a])


class Borda(Classifier):
    """A Borda count, in which each part of a probe's vector votes by ranking the gallery.

    A part ranks by its inner product with the same part of each gallery vector. A gallery sample's
    distance is its mean rank.

    Attributes:
        part: The length of each part.
    """

    fits = ("vectors",)
    comparable = False
    part: PositiveInt = 8

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        length = gallery.only_factor().shape[1]
        if length % self.part:
            raise UserError(
                f"'part' is {self.part}, which does not divide the vectors' length of {length} "
                "into equal parts"
            )
        probe_parts = probes.only_factor().reshape(len(probes), -1, self.part)
        gallery_parts = gallery.only_factor().reshape(len(gallery), -1, self.part)
        # The gallery's axes become (parts, length, gallery).
        gallery_parts = np.ascontiguousarray(gallery_parts.transpose(1, 2, 0))
        ranks = np.arange(len(gallery), dtype=float)
        totals = []
        for parts in probe_parts:
            voters = parts.any(axis=1)  # a blank part would tie the whole gallery
            order = np.argsort(-(parts[:, None] @ gallery_parts)[voters, 0], axis=1)
            totals.append(np.bincount(order.ravel(), np.tile(ranks, len(order)), len(gallery)))
        return np.array(totals) / len(gallery_parts)
