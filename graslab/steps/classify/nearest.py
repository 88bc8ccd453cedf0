"""The nearest gallery sample, by one distance or another."""

from pydantic import PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry import pairwise_distances
from graslab.imaging.filters import standardise
from graslab.steps.classifier import Classifier
from graslab.steps.kernels import each_basis
from graslab.steps.parameters import Metric
from graslab.steps.points import Points


class Nearest(Classifier):
    """The points' own distance, which is chordal over all factors (6.10), or Euclidean."""

    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return probes.distances(gallery)


class Angles(Classifier):
    """A metric of the principal angles, as in Chang's framework.

    Attributes:
        metric: One of `graslab.geometry.METRICS`.
        truncate: How many of the smallest angles count; by default, all.
    """

    fits = ("subspaces",)
    pairwise = True
    metric: Metric = "chordal"
    truncate: PositiveInt | None = None

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return probes.distances(gallery, self.metric, self.truncate)


class FirstFactor(Classifier):
    """The chordal distance on the first factor alone."""

    fits = ("subspaces",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return pairwise_distances(each_basis(probes.factors())[0], each_basis(gallery.factors())[0])


class Correlation(Classifier):
    """One minus the normalised correlation."""

    fits = ("vectors",)
    pairwise = True

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        x, y = (standardise(side.only_factor().astype(float)) for side in (probes, gallery))
        return 1 - x @ y.T
