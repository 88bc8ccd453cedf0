"""A recipe fitted to a gallery."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.datasets.queries import Form
from graslab.datasets.samples import Sample
from graslab.digests import digest
from graslab.geometry.tiling import slices
from graslab.methods.pipeline import Pipeline
from graslab.methods.recipe import Recipe
from graslab.steps import Classifier, Points, Scores
from graslab.steps.classifier import Cost, Workload, scored
from graslab.steps.factors import kernel_name


@dataclass(eq=False)
class Model:
    """What the runner, `identify`, the estimators and a saved file all use.

    Attributes:
        recipe: Its steps, with what they took from the gallery.
        form: What its samples are like.
        classes: The gallery's labels, sorted. Scores for classes come in this order.
        names: Of the gallery's samples.
    """

    recipe: Recipe
    pipeline: Pipeline
    gallery: Points
    form: Form
    classes: list[str]
    names: list[str]

    @classmethod
    def of(cls, pipeline: Pipeline, gallery: Sequence[Sample], seed: int = 0) -> "Model":
        """From a pipeline that is adapted to the gallery. It is fitted when first needed."""
        classes = sorted({sample.label for sample in gallery})
        names = [sample.name for sample in gallery]
        points = pipeline.gallery(gallery, seed)
        return cls(pipeline.recipe, pipeline, points, Form.of(gallery), classes, names)

    @property
    def classifier(self) -> Classifier:
        return self.recipe.classify

    def with_recipe(self, recipe: Recipe) -> "Model":
        """For one that differs only in its classifier. The two share their points."""
        return replace(self, recipe=recipe)

    @cached_property
    def fitted(self) -> Arrays:
        """What the classifier learns from the gallery."""
        if not self.classifier.learns():
            return {}
        return self._remembered("fitted", lambda: self.classifier.fit(self.gallery))

    def cost(self, probes: int, leaves_out: bool = False) -> Cost:
        pool = self.gallery.pool
        kernels = len(set(map(kernel_name, pool.load(0))))
        work = Workload(
            self.recipe.embed, pool.point_bytes, kernels, probes, pool.count, leaves_out
        )
        return self.classifier.cost(work)

    def score(self, probes: Points, allowed: Array | None = None) -> Scores:
        """One block of probes. With a mask, each meets only the gallery samples allowed to it."""
        if allowed is None:
            return scored(self.classifier, probes, self.gallery, self.fitted)
        if not self.classifier.pairwise:
            return self.classifier.leave_out(probes, self.gallery, allowed)
        scores = scored(self.classifier, probes, self.gallery, {})
        scores.distances[~allowed] = np.inf
        return scores

    def score_samples(self, samples: Sequence[Sample]) -> Scores:
        """Any number of samples, a block at a time."""
        scores = Scores.blank(len(samples), self.gallery.labels, self.classifier.scores_classes)
        for block in slices(len(samples), self.cost(len(samples)).block):
            scores.put(block, self.score(self.pipeline.points(samples[block])))
        return scores

    def _remembered(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        if self.pipeline.store is None:
            return compute()
        gallery = self.gallery
        labelling = gallery.labels.tolist(), gallery.groups.tolist(), gallery.seed
        return gallery.pool.remember(digest(name, self.classifier.cache_key(), labelling), compute)
