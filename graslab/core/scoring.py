"""Fitting a classifier to a gallery and scoring probes, which every method does through here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.tiling import slices
from graslab.steps.classifier import (
    USUAL_BLOCK,
    Classifier,
    Cost,
    Costed,
    LeavesOut,
    NamesMatches,
    is_pairwise,
    learns,
)
from graslab.steps.factors import Representations
from graslab.steps.groups import folds
from graslab.steps.point_store import TILE_BYTES
from graslab.steps.points import EVERY_REPRESENTATION, Points
from graslab.steps.scores import Scores, class_minima

WORKING_COPIES = 6  # how many copies of its points a typical classifier holds in memory


@runtime_checkable
class Sparse(Protocol):
    """A classifier that needs only some gallery samples for scoring, such as its landmarks."""

    def support(self, gallery: Points) -> Array:
        """List the positions of the only gallery samples that `score` needs."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A classifier whose hyperparameters are all fixed, with the representations that it uses.

    Attributes:
        description: The hyperparameters that cross-validation selected, in words.
    """

    classifier: Classifier
    representations: Representations = EVERY_REPRESENTATION
    description: str = ""

    def fit(self, gallery: Points) -> "FittedClassifier":
        """Fit the classifier to a gallery, or fetch the cached fit from an earlier run."""
        gallery = gallery.using(self.representations)
        arrays: Arrays = {}
        if learns(self.classifier):
            key = "fitted", self.classifier
            arrays = gallery.remembered(key, lambda: self.classifier.fit(gallery))
        if isinstance(self.classifier, Sparse):
            positions = self.classifier.support(gallery)
            return FittedClassifier(self, arrays, support_of(gallery, positions), positions)
        return FittedClassifier(self, arrays, gallery)

    def leave_out(self, probes: Points, gallery: Points, allowed: Array) -> Scores:
        """Score each probe as if the gallery held only the samples that `allowed` marks for it.

        The result is that of `refitted`, but by the quickest way that the classifier offers.
        """
        if isinstance(self.classifier, LeavesOut):
            used = self.representations
            return self.classifier.leave_out(probes.using(used), gallery.using(used), allowed)
        if not is_pairwise(self.classifier):
            return self.refitted(probes, gallery, allowed)
        scores = self.fit(gallery).score(probes)
        scores.distances[~allowed] = np.inf
        return scores

    def refitted(self, probes: Points, gallery: Points, allowed: Array) -> Scores:
        """Score each probe by fitting the classifier anew to only its `allowed` gallery samples."""
        scores = Scores.blank(len(probes), gallery.labels, self.classifier.scores_classes)
        gallery.store.hold()
        for rows, kept in folds(allowed):
            fold = gallery.take(kept).using(self.representations)
            part = FittedClassifier(self, self.classifier.fit(fold), fold).score(probes.take(rows))
            samples = np.flatnonzero(kept)
            classes = np.unique(gallery.labels[kept])
            if scores.matches is None:
                scores.distances[np.ix_(rows, samples)] = part.distances
            else:
                scores.distances[np.ix_(rows, classes)] = part.distances
                scores.matches[np.ix_(rows, classes)] = samples[part.matches]
        return scores

    def held_out(self, gallery: Points, rows: Array, fold_of: Array) -> Iterator[Scores]:
        """Score some of the gallery's own samples, in blocks, each without its own fold."""
        block_size = self.cost(len(rows), gallery, leaves_out=True).block
        for block in slices(len(rows), block_size):
            probes = gallery.take(rows[block]).unlabelled()
            yield self.leave_out(probes, gallery, gallery.table.apart(fold_of, rows[block]))

    def precomputed(self, gallery: Points) -> "Candidate":
        """Score all pairs of the gallery once, and return a candidate that looks those scores up.

        Every fold can then share them. A candidate that is not pairwise is returned unchanged.
        """
        if not is_pairwise(self.classifier):
            return self

        def all_pairs() -> Array:
            return self.fit(gallery).score(gallery.unlabelled()).distances

        distances = gallery.once((self, "all pairs"), all_pairs)
        return Candidate(_Lookup(distances=distances, indices=gallery.indices))

    def cost(self, probes: int, gallery: Points, leaves_out: bool = False) -> Cost:
        """Estimate the memory and work of scoring this many probes against the gallery."""
        if isinstance(self.classifier, Costed):
            return self.classifier.cost(probes, gallery, leaves_out)
        probe_bytes = min(USUAL_BLOCK, probes) * gallery.point_bytes
        gallery_bytes = len(gallery) * gallery.point_bytes
        if is_pairwise(self.classifier):
            gallery_bytes = min(gallery_bytes, TILE_BYTES)
        return Cost(USUAL_BLOCK, WORKING_COPIES * (probe_bytes + gallery_bytes))


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """A classifier with all that it learnt from a gallery.

    Attributes:
        arrays: What the classifier's `fit` returned.
        support: The gallery's points, or as many of them as scoring needs.
        positions: The positions of the support in the gallery, or None if it is the whole gallery.
    """

    candidate: Candidate
    arrays: Arrays
    support: Points
    positions: Array | None = None

    def score(self, probes: Points) -> Scores:
        classifier = self.candidate.classifier
        used = self.candidate.representations
        probes = probes.using(used)
        gallery = self.support.using(used)
        if is_pairwise(classifier):
            distances = probes.in_tiles(gallery, self._checked, gallery.store.stored_bytes)
        else:
            distances = self._checked(probes, gallery)
        if not classifier.scores_classes:
            return Scores(distances)
        _, matches = class_minima(self.to_samples(probes), gallery.labels)
        return Scores(distances, matches if self.positions is None else self.positions[matches])

    def to_samples(self, probes: Points) -> Array:
        """Measure how unlike each probe is to each sample of the support, (probes, support)."""
        classifier = self.candidate.classifier
        used = self.candidate.representations
        if not classifier.scores_classes:
            return self.score(probes).distances
        if isinstance(classifier, NamesMatches):
            return classifier.dissimilarity(
                probes.using(used), self.support.using(used), self.arrays
            )
        return probes.using(used).distances(self.support.using(used))

    def _checked(self, probes: Points, gallery: Points) -> Array:
        """Call the classifier's `score`, and check that the result is finite and rightly shaped."""
        classifier = self.candidate.classifier
        values = np.asarray(classifier.score(probes, gallery, self.arrays), float)
        columns = self.support.labels.max() + 1 if classifier.scores_classes else len(gallery)
        if values.shape != (len(probes), columns) or not np.isfinite(values).all():
            raise UserError(
                "a classifier's 'score' must return finite distances, with a row for each probe "
                "and a column for each gallery sample, or for each class if it sets "
                "'scores_classes'."
            )
        return values


def support_of(gallery: Points, positions: Array) -> Points:
    """Return the gallery samples at these positions in a store of their own, memoised."""
    return gallery.once(("support", positions.tobytes()), lambda: gallery.subset(positions))


class _Lookup(Classifier, arbitrary_types_allowed=True):
    """A classifier that looks up its scores in a matrix of all pairs of the points at `indices`."""

    pairwise = True
    distances: np.ndarray
    indices: np.ndarray

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        position_of = np.zeros(gallery.store.count, int)
        position_of[self.indices] = np.arange(len(self.indices))
        return self.distances[np.ix_(position_of[probes.indices], position_of[gallery.indices])]
