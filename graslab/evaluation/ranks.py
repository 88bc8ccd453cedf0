"""What a matrix of distances says. An infinite distance marks a pair that was not compared."""

from dataclasses import dataclass

import numpy as np

from graslab.arrays import Array
from graslab.steps import Scores

ABSENT = -1  # the class number of a probe whose class is not in the gallery


@dataclass(frozen=True)
class Ranking:
    """One entry a probe. A probe whose class is not in its gallery has infinite ranks."""

    rank: Array  # of the true class, among classes
    place: Array  # of the true class's best score, among all the scores
    match: Array  # the gallery sample that it was taken for
    distance: Array  # to that sample, or to its class


def rank(scores: Scores, probe_labels: Array, gallery_labels: Array) -> Ranking:
    """Ties count against the method: the true class is first only if it is strictly nearest.

    The gallery's classes are numbered from 0 without gaps.
    """
    by_class, matches = scores.by_class(gallery_labels)
    rows, is_known = np.arange(len(by_class)), probe_labels != ABSENT
    own = np.where(is_known, by_class[rows, probe_labels], np.inf)[:, None]
    found = np.isfinite(own[:, 0])
    ranks = np.where(found, (by_class <= own).sum(axis=1), np.inf)
    places = np.where(found, 1 + (scores.distances < own).sum(axis=1), np.inf)
    predicted = by_class.argmin(axis=1)
    for row in np.flatnonzero((predicted == probe_labels) & (ranks > 1)):  # a tie goes to a rival
        tied = np.flatnonzero(by_class[row] == own[row])
        predicted[row] = tied[1]
    return Ranking(ranks, places, matches[rows, predicted], by_class[rows, predicted])


def cmc(ranks: Array, at: Array) -> Array:
    """The share of probes whose true class is within each rank."""
    return np.searchsorted(np.sort(ranks), at, side="right") / len(ranks)


def match_and_non_match(
    scores: Scores, probe_labels: Array, gallery_labels: Array
) -> tuple[Array, Array]:
    """Every score that was computed: those within a class, and those across two."""
    distances = scores.distances
    columns = gallery_labels if scores.matches is None else np.arange(distances.shape[1])
    same, compared = np.equal.outer(probe_labels, columns), np.isfinite(distances)
    return distances[same & compared], distances[~same & compared]


def separation(match: Array, non_match: Array) -> tuple[float, float]:
    """Chang's separation gap, and the false accept rate when no match is rejected."""
    return float(non_match.min() - match.max()), float(np.mean(non_match <= match.max()))


def roc(match: Array, sorted_non_match: Array) -> tuple[Array, Array]:
    """False and true accept rates, just before and at each match distance as the threshold."""
    thresholds, counts = np.unique(match, return_counts=True)
    false = [sorted_non_match.searchsorted(thresholds, side) for side in ("left", "right")]
    true = [counts.cumsum() - counts, counts.cumsum()]
    far, tar = np.ravel(false, "F") / len(sorted_non_match), np.ravel(true, "F") / len(match)
    return np.r_[0, far, 1], np.r_[0, tar, 1]


def equal_error_rate(far: Array, tar: Array) -> float:
    """Where the ROC curve crosses FAR = 1 - TAR."""
    return float(np.interp(1, far + tar, far))
