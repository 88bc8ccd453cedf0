"""Classifiers that use Karcher means: of each class, or of random draws from each gallery set."""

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
    """The parameters of the iterative search for a Karcher mean of subspaces.

    Attributes:
        tolerance: The search for a mean has converged once its step is shorter than this.
        max_steps: It is an error if the search does not converge within this many steps.
    """

    tolerance: PositiveFloat = 1e-4
    max_steps: PositiveInt = 5000

    def mean(self, bases: Array) -> Array:
        """Compute the Karcher mean of some bases, each cut to the least rank among them.

        Bases of rank 0 are left out.
        """
        if not bases.any():
            return bases[0]
        bases = bases[ranks(bases) > 0]
        result = karcher_mean(bases[..., : ranks(bases).min()], self.tolerance, self.max_steps)
        if not result.converged:
            raise UserError("a Karcher mean did not converge. Raise 'max_steps' or 'tolerance'.")
        return result.point


class NearestMean(Averaging, Classifier):
    """A classifier that finds the class whose Karcher mean is nearest to the probe.

    Where a point has several subspaces, each is averaged separately over the class's gallery
    samples.

    Attributes:
        metric: The distance between subspaces, which is one of `graslab.geometry.METRICS`.
    """

    fits = ("subspaces",)
    scores_classes = True
    metric: Metric = "geodesic"

    def fit(self, gallery: Points) -> Arrays:
        classes = [gallery.labels == c for c in np.unique(gallery.labels)]
        fitted = {}
        for factor, bases in enumerate(each_basis(gallery.factors())):
            class_means = [self.mean(bases[members]) for members in classes]
            fitted[f"means {factor}"] = stack_bases(class_means)
        return fitted

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        by_factor = [
            pairwise_distances(bases, fitted[f"means {factor}"], self.metric)
            for factor, bases in enumerate(each_basis(probes.factors()))
        ]
        return np.linalg.norm(by_factor, axis=0)


class RawCompression(Classifier):
    """A classifier that compresses each gallery set to the span of a few randomly drawn images.

    The span of a whole probe set is compared with those by their principal angles.

    Attributes:
        k: How many images to draw.
        metric: The distance between subspaces, which is one of `graslab.geometry.METRICS`.
        truncate: How many of the smallest principal angles to keep.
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
        """Reduce a set's images, (pixels, count), to the basis of one subspace, (pixels, k)."""
        check_room(len(images), self.k, "k")
        drawn = random.permutation(images.shape[1])[: self.k]
        return padded_basis(images[:, drawn], self.k)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        bases = stack_bases([orthonormal_basis(as_columns(probe["members"])) for probe in probes])
        return pairwise_distances(bases, fitted["bases"], self.metric, self.truncate)


class KarcherCompression(Averaging, RawCompression):
    """A classifier that compresses each gallery set to a Karcher mean of random subsets' spans.

    Each subset has `k` images. The span of a whole probe set is compared with the means by their
    principal angles.

    Attributes:
        subsets: How many random subsets of each gallery set to average.
    """

    subsets: int = Field(16, ge=1, le=1000)

    def compress(self, images: Array, random: np.random.Generator) -> Array:
        draw = super().compress
        return self.mean(np.stack([draw(images, random) for _ in range(self.subsets)]))
