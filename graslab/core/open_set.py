"""Open-set identification: the one rule that tells the enrolled from impostors, or strangers.

A false accept is an impostor's search that returns any class. ISO/IEC 19795-1 calls their share
the false-positive identification rate (FPIR).
"""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.core import held_out
from graslab.core.scoring import Candidate
from graslab.steps.classifier import Classifier, refits
from graslab.steps.points import Points

CONFIDENCE = 0.95
ROUNDING = 1e-9
MOST_REFITS = 10
# A new class that comes near adds two near impostors: itself, and the class that it is near to.
UNSEEN = 2


def accepted(distances: Array, threshold: Array | float) -> Array:
    """Whether each probe is taken for someone enrolled, by its least distance to the gallery."""
    return distances < threshold


def can_refuse(classifier: Classifier, labels: Array) -> bool:
    """Tell whether a threshold on a classifier's scores can tell impostors."""
    return classifier.comparable and bool(labels.any())


@dataclass(frozen=True, eq=False)
class OpenSet:
    """A gallery's own samples, each scored as an impostor against the gallery without its class.

    The samples of one class rise and fall together, so classes are the units of evidence. All
    rates are in percent, and hold for impostors that are like the gallery's classes.

    Attributes:
        distances: The least distance of each sample as an impostor; NaN if it was not tried.
        share_met: The fraction of the other classes that each sample was compared with. A real
            impostor is compared with them all.
    """

    distances: Array
    labels: Array
    share_met: float

    @classmethod
    def fit(cls, candidate: Candidate, gallery: Points) -> Self:
        labels, rows = gallery.labels, held_out.stand_ins(candidate, gallery)

        def compute() -> Arrays:
            batches = labels % _batch_count(candidate.classifier, labels)
            distances = held_out.distances_to_classes(candidate, gallery, rows, batches)
            nearest = np.full(len(gallery), np.nan)
            nearest[rows] = distances.min(axis=1)
            return {"nearest": nearest}

        key = "impostors", candidate.classifier, candidate.representations
        return cls.of(gallery.remembered(key, compute)["nearest"], labels, candidate.classifier)

    @classmethod
    def of(cls, distances: Array, labels: Array, classifier: Classifier) -> Self:
        classes, batches = labels.max() + 1, _batch_count(classifier, labels)
        return cls(distances, labels, float((1 - 1 / batches) / (1 - 1 / classes)))

    def among(self, samples: Array) -> Self:
        return replace(self, distances=self.distances[samples], labels=self.labels[samples])

    @property
    def classes(self) -> int:
        return len(np.unique(self.labels[~np.isnan(self.distances)]))

    @property
    def least_rate(self) -> float:
        """The lowest rate that can be promised, rounded up to a tenth."""
        return ceil(1000 * UNSEEN / (self.share_met * (self.classes + 1)) - ROUNDING) / 10

    def threshold(self, false_accepts: float) -> float | None:
        """The highest that accepts at most this rate on average; None if there are too few classes.

        This is conformal risk control (Angelopoulos et al. 2024): the classes' own rates, and those
        of the `UNSEEN` taken as wholly accepted, must average no more than the promise.
        """
        if (allowance := self._allowance(false_accepts)) < 0:
            return None
        tried = np.flatnonzero(~np.isnan(self.distances))
        order = tried[np.argsort(self.distances[tried])]
        weights = 1 / np.bincount(self.labels[tried])[self.labels[order]]
        accepted_below = np.cumsum(weights) - weights
        return float(self.distances[order][accepted_below <= allowance][-1])

    def upper_bound(self, false_accepts: float) -> float:
        """The rate that this gallery's threshold stays under, with 95% confidence."""
        from scipy.special import betaincinv

        rank = min(self.classes, UNSEEN + self._allowance(false_accepts))
        bound = betaincinv(rank, self.classes + 1 - rank, CONFIDENCE) / self.share_met
        return 100 * min(1, float(bound))

    def _allowance(self, false_accepts: float) -> float:
        """How many of the gallery's classes may be accepted, counting parts of classes."""
        return false_accepts / 100 * self.share_met * (self.classes + 1) - UNSEEN + ROUNDING


def known_distances(candidate: Candidate, gallery: Points) -> Array:
    """Find the least distance of each held-out sample that still has a classmate to meet."""
    distances, labels = held_out.distances_without_own_fold(candidate, gallery)
    return distances[np.isfinite(distances[np.arange(len(labels)), labels])].min(axis=1)


def _batch_count(classifier: Classifier, labels: Array) -> int:
    """Count the batches of classes that are left out. Each costs a refitting classifier a fit."""
    classes = int(labels.max()) + 1
    return min(classes, MOST_REFITS) if refits(classifier) else classes
