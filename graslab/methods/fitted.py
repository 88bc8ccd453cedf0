"""A method that is fitted to a gallery, and never changes."""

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
    """All that a model is. It refers to no file, cache or worker.

    The calibration and the open set follow from the other fields. They cost several more fits, so
    they are derived when first asked for, unless they are given.

    Attributes:
        options: The recipes that a new fit would tune among, by the description of their values.
        gallery: Its samples as they are stored, with only the groups that the data named.
        encoder: The recipe's steps, with the parameters that they took from the gallery.
        timeline: If its samples are events, a second method, fitted to windows of their recordings.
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
        """Score samples that conform, a block at a time. Unreadable ones are listed together."""
        candidate = self.classifier.candidate
        scores = Scores.blank(len(samples), self.labels, candidate.classifier.scores_classes)
        for block in slices(
            len(samples), candidate.cost(len(samples), self.classifier.support).block
        ):
            try:
                probes = points_in_memory(self.query_encoder, samples[block], embed)
            except UserError:
                if len(problems := list(self.query_encoder.problems(samples))) > 1:
                    raise listing("These cannot be used:", problems) from None
                raise
            scores.put(block, self.classifier.score(probes))
        return scores

    @cached_property
    def calibration(self) -> Calibration:
        candidate, gallery = self.classifier.candidate, self.classifier.support
        return self.given_calibration or Calibration.fit(candidate, gallery)

    @cached_property
    def known_distances(self) -> Array:
        """The least distance of gallery samples that stand for queries of known classes."""
        if self.given_known_distances is not None:
            return self.given_known_distances
        return open_set.known_distances(self.classifier.candidate, self.classifier.support)

    @cached_property
    def open_set(self) -> OpenSet | None:
        """None if no threshold on its scores can tell impostors."""
        candidate, gallery = self.classifier.candidate, self.classifier.support
        if not open_set.can_refuse(candidate.classifier, self.labels):
            return None
        return self.given_open_set or OpenSet.fit(candidate, gallery)
