"""Karcher means: of each class, or of draws from each gallery set."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry import karcher_mean, orthonormal_basis, padded_basis, pairwise_distances
from graslab.geometry.bases import ranks, stack_bases
from graslab.steps.base import Step
from graslab.steps.classifier import Classifier
from graslab.steps.embed.spans import as_columns
from graslab.steps.kernels import each_basis
from graslab.steps.parameters import Metric, Side, check_room
from graslab.steps.points import Points


class Averaging(Step):
    """How a Karcher mean is sought.

    Attributes:
        tolerance: The search for a mean has converged once its step is shorter than this.
        max_steps: It is an error if the search does not converge within this many steps.
    """

    tolerance: PositiveFloat = 1e-4
    max_steps: PositiveInt = 5000

    def mean(self, bases: Array) -> Array:
        """The mean of bases that are cut to their least rank. Those of rank 0 are left out."""
        if not bases.any():
            return bases[0]
        bases = bases[ranks(bases) > 0]
        result = karcher_mean(bases[..., : ranks(bases).min()], self.tolerance, self.max_steps)
        if not result.converged:
            raise UserError("a Karcher mean did not converge. Raise 'max_steps' or 'tolerance'.")
        return result.point


class NearestMean(Averaging, Classifier):
    """The nearest class, each the Karcher mean of its gallery points, factor by factor.

    Attributes:
        metric: One of `graslab.geometry.METRICS`.
    """

    fits = ("subspaces",)
    scores_classes = True
    metric: Metric = "geodesic"

    def fit(self, gallery: Points) -> Arrays:
        classes = [gallery.labels == c for c in np.unique(gallery.labels)]
        return {
            f"means {factor}": stack_bases([self.mean(bases[members]) for members in classes])
            for factor, bases in enumerate(each_basis(gallery.factors()))
        }

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        by_factor = [
            pairwise_distances(bases, fitted[f"means {factor}"], self.metric)
            for factor, bases in enumerate(each_basis(probes.factors()))
        ]
        return np.linalg.norm(by_factor, axis=0)


class RawCompression(Classifier):
    """Each gallery set is compressed to the span of some of its images, drawn at random.

    Attributes:
        k: How many images to draw.
        metric: The distance to make of the principal angles.
        truncate: How many of the smallest angles to keep.
    """

    fits = ("members",)
    k: Side = 1
    metric: Metric = "geodesic"
    truncate: PositiveInt | None = 1

    def fit(self, gallery: Points) -> Arrays:
        random = np.random.default_rng(gallery.seed)
        sets = (as_columns(sample["members"]) for sample in gallery)
        return {"bases": stack_bases([self.compress(images, random) for images in sets])}

    def compress(self, images: Array, random: np.random.Generator) -> Array:
        check_room(len(images), self.k, "k")
        return padded_basis(images[:, random.permutation(images.shape[1])[: self.k]], self.k)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        bases = stack_bases([orthonormal_basis(as_columns(probe["members"])) for probe in probes])
        return pairwise_distances(bases, fitted["bases"], self.metric, self.truncate)


class KarcherCompression(Averaging, RawCompression):
    """Each gallery set is compressed to the Karcher mean of the spans of random subsets.

    Attributes:
        subsets: How many spans to average.
    """

    subsets: int = Field(16, ge=1, le=1000)

    def compress(self, images: Array, random: np.random.Generator) -> Array:
        draw = super().compress
        return self.mean(np.stack([draw(images, random) for _ in range(self.subsets)]))
