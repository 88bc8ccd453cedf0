"""Nearest-neighbour classifiers, which differ in their distances."""

from pydantic import PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry import pairwise_distances
from graslab.imaging.filters import standardise
from graslab.steps.classifier import Classifier
from graslab.steps.kernels import each_basis
from graslab.steps.parameters import Metric
from graslab.steps.points import Points


class Nearest(Classifier):
    """A nearest-neighbour classifier by the natural distance between points.

    That is the Euclidean distance for vectors, and the chordal distance for subspaces. Where a
    point has several factors, it is the root of the sum of their squared distances (6.10).
    """

    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return probes.distances(gallery)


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
    """A nearest-neighbour classifier by the chordal distance of each point's first subspace.

    After the embedding `unfoldings`, that subspace is the span of a clip's frames.
    """

    fits = ("subspaces",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return pairwise_distances(each_basis(probes.factors())[0], each_basis(gallery.factors())[0])


class Correlation(Classifier):
    """A nearest-neighbour classifier of vectors, by one minus their normalised correlation."""

    fits = ("vectors",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        x, y = (standardise(side.only_factor().astype(float)) for side in (probes, gallery))
        return 1 - x @ y.T
