"""A recipe fitted to a gallery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from graslab.arrays import Array
from graslab.datasets.queries import Form, queries
from graslab.datasets.samples import Sample
from graslab.errors import UserError, listing, notice
from graslab.geometry.tiling import slices
from graslab.methods import saving
from graslab.methods.matching import Matcher
from graslab.methods.open_set import accepted, threshold_at
from graslab.methods.pipeline import Pipeline
from graslab.methods.recipe import Recipe
from graslab.steps import Points, Scores
from graslab.steps.abilities import Narrows


@dataclass(eq=False)
class Model:
    """What `identify`, the estimators and a saved file all use.

    Attributes:
        pipeline: Turns samples into points.
        matcher: Scores points against the gallery.
        form: What its samples are like.
        classes: The gallery's labels, sorted. Scores for classes come in this order.
        names: Of the gallery's samples.
        method: The name that it was asked for by.
    """

    pipeline: Pipeline
    matcher: Matcher
    form: Form
    classes: list[str]
    names: list[str]
    method: str = ""

    @classmethod
    def of(cls, pipeline: Pipeline, gallery: Sequence[Sample], seed: int = 0) -> "Model":
        """From a pipeline that is adapted to the gallery. It is fitted when first needed."""
        classes = sorted({sample.label for sample in gallery})
        names = [sample.name for sample in gallery]
        matcher = Matcher(pipeline.recipe.classify, pipeline.gallery(gallery, seed))
        return cls(pipeline, matcher, Form.of(gallery), classes, names)

    @property
    def recipe(self) -> Recipe:
        """Its steps, with the parameters that they took from the gallery."""
        return self.pipeline.recipe

    @property
    def gallery(self) -> Points:
        return self.matcher.gallery

    def predict(
        self, samples: Iterable[Any], false_accepts: float | None = None
    ) -> list[str | None]:
        """The nearest class of each sample.

        Args:
            samples: Paths or arrays. A folder or a manifest stands for all the samples in it.
            false_accepts: In percent. If given, whoever is taken for an impostor gets None.
        """
        rows = self.distances(samples)
        limit = np.inf if false_accepts is None else self.threshold(false_accepts)
        return [self.classes[row.argmin()] if accepted(row.min(), limit) else None for row in rows]

    def distances(self, samples: Iterable[Any]) -> Array:
        """(samples, classes), in the order of `classes`. The samples are as for `predict`."""
        if isinstance(samples, str | PathLike):
            samples = [samples]
        found = queries(samples, self.form, self.recipe.read.colour)
        return self.score_samples(found).by_class(self.gallery.labels)[0]

    def save(self, path: "str | PathLike[str]", option: str = "the path") -> None:
        """Write one file, for `graslab.load`. It holds data derived from the gallery's samples."""
        about = {key: getattr(self, key) for key in ("form", "classes", "names", "method")}
        saving.write(Path(path), option, self.pipeline, self.matcher, about)

    def threshold(self, false_accepts: float) -> float:
        """The distance within which this percentage of impostors would come."""
        if not 0 < false_accepts < 100:
            raise UserError("false accepts are a percentage above 0 and below 100, such as 5.")
        if not self.matcher.can_refuse:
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
        return threshold_at(self.matcher.impostor_distances, false_accepts)

    def score_samples(self, samples: Sequence[Sample]) -> Scores:
        """Any number of samples, a block at a time. All that are unreadable are listed together."""
        pipeline, matcher = self._for_probes(), self.matcher
        scores = Scores.blank(len(samples), self.gallery.labels, matcher.classifier.scores_classes)
        for block in slices(len(samples), matcher.cost(len(samples)).block):
            try:
                probes = pipeline.points(samples[block])
                probes.pool.hold()
            except UserError:
                if len(problems := list(pipeline.problems(samples))) > 1:
                    raise listing("These cannot be used:", problems) from None
                raise
            scores.put(block, matcher.score(probes))
        return scores

    def _for_probes(self) -> Pipeline:
        """Points that no cache keeps need only the descriptions that the gallery chose."""
        if self.pipeline.store or not isinstance(self.recipe.embed, Narrows):
            return self.pipeline
        embed: Any = self.recipe.embed.narrowed(self.matcher.choice.descriptions)
        pipeline = Pipeline(replace(self.recipe, embed=embed))
        pipeline.learnt = self.pipeline.learnt
        return pipeline


def load(path: "str | PathLike[str]") -> Model:
    """Open a model that `graslab fit` or `Model.save` wrote. It needs no gallery and no cache.

    Raises:
        graslab.errors.UserError: If the file is damaged, too large or from a later release.
    """
    pipeline, matcher, header = saving.read(Path(path))
    return Model(pipeline, matcher, header.form, header.classes, header.names, header.method)
