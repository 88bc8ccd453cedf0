"""A recipe fitted to a gallery."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.datasets.queries import Form, queries
from graslab.datasets.samples import Sample
from graslab.digests import digest
from graslab.errors import UserError, listing, notice
from graslab.geometry.tiling import slices
from graslab.methods.pipeline import Pipeline
from graslab.methods.recipe import Recipe
from graslab.steps import Classifier, Points, Scores
from graslab.steps.classifier import Cost, Workload, choice_in, scored
from graslab.steps.factors import kernel_name

MOST_REFITS = 10  # to find how near strangers come, for a classifier with no quicker way


@dataclass(eq=False)
class Model:
    """What the runner, `identify`, the estimators and a saved file all use.

    Attributes:
        recipe: Its steps, with what they took from the gallery.
        form: What its samples are like.
        classes: The gallery's labels, sorted. Scores for classes come in this order.
        names: Of the gallery's samples.
        method: The name that it was asked for by.
    """

    recipe: Recipe
    pipeline: Pipeline
    gallery: Points
    form: Form
    classes: list[str]
    names: list[str]
    method: str = ""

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

    def predict(
        self, samples: Iterable[Any], false_accepts: float | None = None
    ) -> list[str | None]:
        """The nearest class of each sample.

        Args:
            samples: Paths or arrays. A folder or a manifest stands for all the samples in it.
            false_accepts: In percent. If given, whoever is taken for a stranger gets None.
        """
        distances = self.distances(samples)
        threshold = np.inf if false_accepts is None else self.threshold(false_accepts)
        return [self.classes[row.argmin()] if row.min() < threshold else None for row in distances]

    def distances(self, samples: Iterable[Any]) -> Array:
        """(samples, classes), in the order of `classes`. The samples are as for `predict`."""
        if isinstance(samples, str | PathLike):
            samples = [samples]
        found = queries(samples, self.form, self.recipe.read.colour)
        return self.score_samples(found).by_class(self.gallery.labels)[0]

    def save(self, path: "str | PathLike[str]") -> None:
        """Write one file, for `graslab.load`. It holds data derived from the gallery's samples."""
        from graslab.methods import saving

        saving.save(self, Path(path), "the path")

    @property
    def can_refuse(self) -> bool:
        """Whether a threshold on its scores can tell strangers."""
        return self.classifier.comparable and len(self.classes) > 1

    def threshold(self, false_accepts: float) -> float:
        """The distance below which this percentage of strangers would come."""
        if not 0 < false_accepts < 100:
            raise UserError("false accepts are a percentage above 0 and below 100, such as 5.")
        if not self.can_refuse:
            raise UserError(
                f"{self.method or 'this method'} cannot tell strangers, as its scores do not "
                "compare across queries. Choose another method."
            )
        if (least := 100 / (len(self.classes) + 1)) > false_accepts:
            notice(
                f"The gallery is too small for {false_accepts:g}% false accepts, which takes "
                f"{ceil(100 / false_accepts) - 1} classes. With {len(self.classes)}, up to about "
                f"{least:.2g}% of strangers may pass."
            )
        return threshold_of(self.stranger_distances, false_accepts)

    @cached_property
    def stranger_distances(self) -> Array:
        """How near each gallery sample comes to the gallery without its own class."""

        def compute() -> Arrays:
            gallery, labels = self.gallery, self.gallery.labels
            batches = labels % MOST_REFITS if self.classifier.refits() else labels
            nearest = np.empty(len(gallery))
            for rows in slices(len(gallery), self.cost(len(gallery), leaves_out=True).block):
                others = np.not_equal.outer(batches[rows], batches)
                scores = self.score(gallery.take(rows).unlabelled(), others, choice_in(self.fitted))
                nearest[rows] = scores.distances.min(axis=1)
            return {"nearest": nearest}

        return self._remembered("strangers", compute)["nearest"]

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

    def score(self, probes: Points, allowed: Array | None = None, choice: str = "") -> Scores:
        """One block of probes. With a mask, each meets only the gallery samples allowed to it."""
        if allowed is None:
            return scored(self.classifier, probes, self.gallery, self.fitted)
        if not self.classifier.pairwise:
            return self.classifier.leave_out(probes, self.gallery, allowed, choice)
        scores = scored(self.classifier, probes, self.gallery, {})
        scores.distances[~allowed] = np.inf
        return scores

    def score_samples(self, samples: Sequence[Sample]) -> Scores:
        """Any number of samples, a block at a time."""
        scores = Scores.blank(len(samples), self.gallery.labels, self.classifier.scores_classes)
        for block in slices(len(samples), self.cost(len(samples)).block):
            scores.put(block, self.score(self._embedded(samples[block], samples)))
        return scores

    def _embedded(self, block: Sequence[Sample], every: Sequence[Sample]) -> Points:
        """If one cannot be read, all that cannot are listed together."""
        try:
            points = self._for_probes().points(block)
            points.pool.hold()
            return points
        except UserError:
            if len(problems := list(self.pipeline.problems(every))) > 1:
                raise listing("These cannot be used:", problems) from None
            raise

    def _for_probes(self) -> Pipeline:
        """Points that no cache keeps need only the descriptions that the gallery chose."""
        if self.pipeline.store:
            return self.pipeline
        embed = self.recipe.embed.narrowed(self.classifier.chosen_descriptions(self.fitted))
        pipeline = Pipeline(replace(self.recipe, embed=embed))
        pipeline.learnt = self.pipeline.learnt
        return pipeline

    def _remembered(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        if self.pipeline.store is None:
            return compute()
        gallery = self.gallery
        labelling = gallery.labels.tolist(), gallery.groups.tolist(), gallery.seed
        return gallery.pool.remember(digest(name, self.classifier.cache_key(), labelling), compute)


def threshold_of(stranger_distances: Array, false_accepts: float) -> float:
    """A new stranger falls below the k-th least of m others with the chance k / (m + 1)."""
    return float(np.percentile(stranger_distances, false_accepts, method="weibull"))
