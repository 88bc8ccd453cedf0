"""Nearest-neighbour classifiers, which differ in their distances."""

import numpy as np
from pydantic import PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry import pairwise_distances
from graslab.geometry.bases import ranks
from graslab.imaging.filters import standardise
from graslab.steps.classifier import Classifier
from graslab.steps.kernels import each_basis
from graslab.steps.parameters import Metric
from graslab.steps.points import Points


class Nearest(Classifier):
    """A nearest-neighbour classifier of samples that are embedded as vectors or subspaces.

    It uses the Euclidean distance for vectors, and the chordal distance for subspaces. Where a
    sample has several of them, the distance is the root of the sum of their squared distances
    (equation 6.10 of Lui's dissertation).

    Attributes:
        all_angles: Whether every column of a basis counts, even one that both samples lack for
            their low rank. Such a column is then a right angle. By default, a pair has as many
            angles as the larger of its ranks. Section 6.4.1 can be read either way.
    """

    pairwise = True

    all_angles: bool = False

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        distances = probes.distances(gallery)
        if not (self.all_angles and any(f.geometry == "subspaces" for f in gallery.layout)):
            return distances
        return with_all_angles(
            distances, each_basis(probes.factors()), each_basis(gallery.factors())
        )


def with_all_angles(distances: Array, factors_a: list[Array], factors_b: list[Array]) -> Array:
    """Adjust chordal distances, (a, b), to count each column missing from both bases as 90 degrees.

    Both lists hold a stack of bases for each of the samples' subspaces. Zero columns pad a basis of
    low rank, so a stack is (a, n, p) or (b, n, p).
    """
    squared = distances**2
    for a, b in zip(factors_a, factors_b, strict=True):
        squared = squared + b.shape[-1] - np.maximum.outer(ranks(a), ranks(b))
    return np.sqrt(squared)


class Angles(Classifier):
    """A nearest-neighbour classifier of subspaces, by a metric of their principal angles.

    This is Chang's framework.

    Attributes:
        metric: The distance between subspaces, which is one of `graslab.geometry.METRICS`.
        truncate: How many of the smallest principal angles to keep. By default, all are kept.
    """

    fits = ("subspaces",)
    pairwise = True
    metric: Metric = "chordal"
    truncate: PositiveInt | None = None

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return probes.distances(gallery, self.metric, self.truncate)


class FirstFactor(Classifier):
    """A nearest-neighbour classifier by the chordal distance of each sample's first subspace only.

    After the embedding `unfoldings`, that subspace is the span of a clip's frames.

    Attributes:
        all_angles: Whether a column that both bases lack counts as a right angle.
    """

    fits = ("subspaces",)
    pairwise = True

    all_angles: bool = False

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        a, b = (each_basis(side.factors())[0] for side in (probes, gallery))
        distances = pairwise_distances(a, b)
        return with_all_angles(distances, [a], [b]) if self.all_angles else distances


class Correlation(Classifier):
    """A nearest-neighbour classifier of vectors, by one minus their normalised correlation."""

    fits = ("vectors",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        x, y = (standardise(side.only_factor().astype(float)) for side in (probes, gallery))
        return 1 - x @ y.T
