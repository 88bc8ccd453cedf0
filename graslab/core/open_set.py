"""Open-set identification: the threshold that tells enrolled classes from impostors.

An impostor, or stranger, is a probe of a class that is not enrolled. A false accept is an
impostor's search that returns any class. ISO/IEC 19795-1 calls their share the false-positive
identification rate (FPIR).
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
# The number of unseen classes that a threshold counts as wholly accepted. A new class that lies
# near an enrolled one adds two near impostors: itself, and the class that it is near to.
UNSEEN = 2


def accepted(distances: Array, threshold: Array | float) -> Array:
    """Tell whether each probe is accepted as enrolled, given its least distance to the gallery."""
    return distances < threshold


def can_refuse(classifier: Classifier, labels: Array) -> bool:
    """Tell whether a threshold can reject impostors: it needs comparable scores and two classes."""
    return classifier.comparable and bool(labels.any())


@dataclass(frozen=True, eq=False)
class OpenSet:
    """The impostor distances of a gallery, from which a threshold for rejection is set.

    Each of the gallery's own samples is scored as an impostor, against the gallery without its
    class. The distances of one class's samples are correlated, so each class counts as one
    independent observation. All rates are in percent, and hold for impostors that are like the
    gallery's classes.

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
        """Score the gallery's samples as impostors, each with its own class left out."""
        labels = gallery.labels
        rows = held_out.stand_ins(candidate, gallery)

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
        """Build an `OpenSet` from impostor distances that this classifier has already computed."""
        classes = labels.max() + 1
        batches = _batch_count(classifier, labels)
        return cls(distances, labels, float((1 - 1 / batches) / (1 - 1 / classes)))

    def among(self, samples: Array) -> Self:
        """Keep only the impostor distances of these gallery samples."""
        return replace(self, distances=self.distances[samples], labels=self.labels[samples])

    @property
    def classes(self) -> int:
        """The number of classes that were tried as impostors."""
        return len(np.unique(self.labels[~np.isnan(self.distances)]))

    @property
    def least_rate(self) -> float:
        """The lowest false-accept rate that can be promised, in percent, rounded up to a tenth."""
        return ceil(1000 * UNSEEN / (self.share_met * (self.classes + 1)) - ROUNDING) / 10

    def threshold(self, false_accepts: float) -> float | None:
        """Find the highest threshold whose expected false-accept rate is at most this percentage.

        The result is None if there are too few classes to promise that rate. This is conformal risk
        control (Angelopoulos et al. 2024): the classes' own rates, with `UNSEEN` more classes that
        are taken as wholly accepted, must average no more than the promised rate.
        """
        allowance = self._allowance(false_accepts)
        if allowance < 0:
            return None
        tried = np.flatnonzero(~np.isnan(self.distances))
        order = tried[np.argsort(self.distances[tried])]
        weights = 1 / np.bincount(self.labels[tried])[self.labels[order]]
        accepted_below = np.cumsum(weights) - weights
        return float(self.distances[order][accepted_below <= allowance][-1])

    def upper_bound(self, false_accepts: float) -> float:
        """Bound the true false-accept rate of the threshold for this rate, with 95% confidence."""
        from scipy.special import betaincinv

        rank = min(self.classes, UNSEEN + self._allowance(false_accepts))
        bound = betaincinv(rank, self.classes + 1 - rank, CONFIDENCE) / self.share_met
        return 100 * min(1, float(bound))

    def _allowance(self, false_accepts: float) -> float:
        """Count how many classes may be falsely accepted as impostors within this percentage.

        The count can be a fraction.
        """
        return false_accepts / 100 * self.share_met * (self.classes + 1) - UNSEEN + ROUNDING


def known_distances(candidate: Candidate, gallery: Points) -> Array:
    """Find each held-out sample's least distance to the rest of the gallery.

    Only the samples whose own class is still in that rest are included.
    """
    distances, labels = held_out.distances_without_own_fold(candidate, gallery)
    to_own_class = distances[np.arange(len(labels)), labels]
    return distances[np.isfinite(to_own_class)].min(axis=1)


def _batch_count(classifier: Classifier, labels: Array) -> int:
    """Count the batches in which classes are left out to act as impostors.

    Each class is its own batch, unless the classifier must be fitted again for every batch.
    """
    classes = int(labels.max()) + 1
    return min(classes, MOST_REFITS) if refits(classifier) else classes
