"""The two tables that a run adds for a user's own data: suspect labels, and a learning curve.

Both are about the first method on the first trial, and reuse the points or scores of its run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from graslab.arrays import Array, spread_over
from graslab.compute.answering import Answer
from graslab.core import diagnosis, nystroem
from graslab.core.ensemble import Ensemble
from graslab.core.held_out import distances_to_classes
from graslab.core.scoring import Candidate
from graslab.evaluation.trials import Trial
from graslab.inputs.groups import PERSON, RUN, allowed, table_of
from graslab.inputs.samples import Sample
from graslab.methods.encoded import gallery_of, points_of
from graslab.methods.selecting import Selected
from graslab.steps import Points, Ridge
from graslab.steps.classifier import is_pairwise

# Labels are judged with a heavier penalty than classifies best, as some of them are wrong.
SCEPTICAL_PENALTY = 0.3
MOST_POOLED = 1000  # samples; with more, probes do not join the gallery in judging labels
MOST_CURVE_PROBES = 500


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A data set's suspect labels and learning curve, from one method's scores on one trial."""

    trial: Trial
    answer: Answer

    def suspects(self) -> pd.DataFrame:
        """Rank the samples that may be mislabelled, by how much better another class suits them.

        Copies, or samples of one recording, share one row. A ridge regression judges the gallery
        too. Any other method judges only its probes.
        """
        samples, distances = self._held_out()
        classes = pd.Index(np.unique([sample.label for sample in self.trial.gallery]))
        labels = classes.get_indexer([sample.label for sample in samples])
        suggested, scores = diagnosis.doubts(distances, labels)
        order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
        rows = [
            (samples[k].name, samples[k].label, classes[suggested[k]], round(scores[k], 4))
            for k in _one_of_each_group(samples, order)
        ]
        return pd.DataFrame(rows, columns=["sample", "label", "suggested", "score"])

    def learning_curve(self, accuracy: float) -> pd.DataFrame:
        """Tabulate the accuracy by the gallery's size, up to the run's own `accuracy` in percent.

        It is empty if the gallery is too small, or if the method would have to be trained again.
        """
        trial = self.trial
        probe_labels, labels = trial.class_numbers()
        rows = self._known_probes[spread_over(len(self._known_probes), MOST_CURVE_PROBES)]
        probes = [trial.probes[row] for row in rows]
        if ridge := self._ridge:
            gallery = self._pool.take(slice(len(labels)))
            kernels = gallery.kernel(gallery), self._points_of(probes).kernel(gallery)
            predict = diagnosis.by_ridge(*kernels, labels, ridge.penalty)
        elif is_pairwise(self._selected.candidate.classifier):
            predict = diagnosis.by_nearest(self.answer.scores().distances[rows], labels)
        else:
            return pd.DataFrame()
        units = table_of(trial.gallery).units
        mask = allowed(probes, trial.gallery)
        curve = diagnosis.learning_curve(
            predict, labels, units, probe_labels[rows], mask, trial.seed
        )
        most = diagnosis.units_per_class(labels, units) - (not mask.all())
        rates = {size: 100 * rate for size, rate in curve.items()} | {most: accuracy}
        unit = "samples" if len(set(units)) == len(units) else "groups"
        table = pd.DataFrame(
            {"per_class": list(rates), "rank1": list(rates.values()), "unit": unit}
        )
        return table.round(2) if len(table) > 1 else pd.DataFrame()

    def _held_out(self) -> tuple[Sequence[Sample], Array]:
        """Return the samples whose labels can be checked, and their held-out class distances."""
        probes = [self.trial.probes[row] for row in self._known_probes]
        if not self._ridge:
            distances, _ = self.answer.scores().by_class(self.trial.class_numbers()[1])
            return probes, distances[self._known_probes]
        pool = self._pool
        sceptic = Candidate(Ridge(ridge=SCEPTICAL_PENALTY), pool.representations)
        distances = distances_to_classes(sceptic, pool, np.arange(len(pool)), pool.groups)
        others = self._outside[len(self._pooled) - len(self.trial.gallery) :]
        if not others:
            return self._pooled, distances
        scores = sceptic.leave_out(self._points_of(others), pool, allowed(others, self._pooled))
        return [*self._pooled, *others], np.vstack([distances, scores.distances])

    @cached_property
    def _selected(self) -> Selected:
        """What cross-validation selected for most of the probes."""
        return max(self.answer.parts, key=lambda request: len(request.rows)).selected

    @cached_property
    def _ridge(self) -> Ridge | None:
        """The method's ridge regression, if it has one whose whole kernel is affordable."""
        classifier = self._selected.candidate.classifier
        is_small = len(self.trial.gallery) <= nystroem.LARGE_GALLERY
        return classifier if isinstance(classifier, Ridge) and is_small else None

    @cached_property
    def _known_probes(self) -> Array:
        """The rows of the probes whose class is in the gallery."""
        return np.flatnonzero(self.trial.class_numbers()[0] >= 0)

    @cached_property
    def _outside(self) -> list[Sample]:
        """The probes of known classes that are not in the gallery too."""
        enrolled = {sample.identity for sample in self.trial.gallery}
        probes = (self.trial.probes[row] for row in self._known_probes)
        return [probe for probe in probes if probe.identity not in enrolled]

    @cached_property
    def _pooled(self) -> list[Sample]:
        """The samples that cross-validation checks for wrong labels against one another.

        They are the gallery, and the other probes of known classes too if the total is small.
        """
        every = [*self.trial.gallery, *self._outside]
        return every if len(every) <= MOST_POOLED else list(self.trial.gallery)

    @cached_property
    def _pool(self) -> Points:
        """The labelled embeddings of the samples in `_pooled`, in the selected representations."""
        classifier = self._selected.candidate.classifier
        representations = self._selected.candidate.representations
        if isinstance(classifier, Ensemble):
            representations = classifier.members[0].representations
        return gallery_of(self._selected.encoder, self._pooled, self.trial.seed).using(
            representations
        )

    def _points_of(self, samples: Sequence[Sample]) -> Points:
        """Return the samples' embeddings, reusing `_pool`'s Gram matrix if it has them all."""
        places = {sample.identity: place for place, sample in enumerate(self._pooled)}
        if all(sample.identity in places for sample in samples):
            return self._pool.take([places[sample.identity] for sample in samples]).unlabelled()
        return points_of(self._selected.encoder, samples).using(self._pool.representations)


def _one_of_each_group(samples: Sequence[Sample], order: Array) -> Iterator[int]:
    """Yield the indices in `order`, skipping any sample that repeats an earlier one's group.

    A group is the samples of one class that are copies, or come from one recording. One person's
    samples were labelled one by one, and a run of similar consecutive samples is only a hint, so
    neither is a group.
    """
    seen: set[tuple[str, ...]] = set()
    for k in order.tolist():
        shared = samples[k].origins | samples[k].groups
        own = {(samples[k].label, *group) for group in shared if group[0] not in (PERSON, RUN)}
        if seen.isdisjoint(own):
            yield k
        seen |= own
