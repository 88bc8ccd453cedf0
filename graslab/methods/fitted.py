"""The immutable result of fitting a method to a gallery."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graslab.arrays import Array
from graslab.core import open_set
from graslab.core.calibration import Calibration
from graslab.core.open_set import OpenSet
from graslab.core.scoring import FittedClassifier
from graslab.errors import UserError, listing
from graslab.geometry.tiling import slices
from graslab.inputs.gallery import Gallery
from graslab.inputs.samples import Sample
from graslab.methods.encoded import Embed, points_in_memory
from graslab.methods.encoder import Encoder
from graslab.methods.recipe import Recipe
from graslab.steps import Scores


@dataclass(frozen=True, eq=False)
class FittedMethod:
    """The whole state of a fitted model, which refers to no file, cache or worker.

    The probability calibration and the open-set statistics follow from the other fields. They cost
    several more fits, so they are computed when first asked for, unless a `given_` field holds
    them.

    Attributes:
        options: The recipes that a refit would select among, by their tuned values in words.
        gallery: The stored samples, with the groups that the data named and no inferred ones.
        encoder: The recipe's steps, with the parameters that they took from the gallery.
        timeline: A second method, fitted to sliding windows of the recordings, if the samples are
            events within recordings.
    """

    name: str
    options: Mapping[str, Recipe]
    gallery: Gallery
    encoder: Encoder
    classifier: FittedClassifier
    timeline: "FittedMethod | None" = None
    given_calibration: Calibration | None = None
    given_known_distances: Array | None = None
    given_open_set: OpenSet | None = None

    @property
    def seed(self) -> int:
        return self.classifier.support.seed

    @property
    def classes(self) -> list[str]:
        """The gallery's labels, sorted. Scores for classes come in this order."""
        return list(self.classifier.support.class_names)

    @cached_property
    def labels(self) -> Array:
        """The class number of each gallery sample."""
        return np.unique([sample.label for sample in self.gallery.samples], return_inverse=True)[1]

    @cached_property
    def query_encoder(self) -> Encoder:
        """An encoder that computes only the selected representations."""
        return self.encoder.narrowed(self.classifier.candidate.representations.names)

    def score(self, samples: Sequence[Sample], embed: Embed = Encoder.embed) -> Scores:
        """Score validated samples against the gallery, a block at a time.

        If several samples cannot be read, one error lists them all.
        """
        candidate = self.classifier.candidate
        scores = Scores.blank(len(samples), self.labels, candidate.classifier.scores_classes)
        block_size = candidate.cost(len(samples), self.classifier.support).block
        for block in slices(len(samples), block_size):
            try:
                probes = points_in_memory(self.query_encoder, samples[block], embed)
            except UserError:
                problems = list(self.query_encoder.problems(samples))
                if len(problems) > 1:
                    raise listing("These cannot be used:", problems) from None
                raise
            scores.put(block, self.classifier.score(probes))
        return scores

    @cached_property
    def calibration(self) -> Calibration:
        """The mapping from distances to class probabilities, fitted within the gallery."""
        candidate = self.classifier.candidate
        gallery = self.classifier.support
        return self.given_calibration or Calibration.fit(candidate, gallery)

    @cached_property
    def known_distances(self) -> Array:
        """The distance from each held-out gallery sample to its nearest class.

        These samples stand for queries of enrolled classes, to show how many a threshold accepts.
        """
        if self.given_known_distances is not None:
            return self.given_known_distances
        return open_set.known_distances(self.classifier.candidate, self.classifier.support)

    @cached_property
    def open_set(self) -> OpenSet | None:
        """The impostor distances that set a rejection threshold, or None if none could work.

        No threshold works if scores do not compare across queries, or if there is only one class.
        """
        candidate = self.classifier.candidate
        gallery = self.classifier.support
        if not open_set.can_refuse(candidate.classifier, self.labels):
            return None
        return self.given_open_set or OpenSet.fit(candidate, gallery)
