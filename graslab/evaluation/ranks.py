"""Identification ranks and verification rates, from a matrix of distances.

An infinite distance marks a pair that was not compared.
"""

from dataclasses import dataclass

import numpy as np

from graslab.arrays import Array
from graslab.steps import Scores

ABSENT = -1  # the class number of a probe whose class is not in the gallery


@dataclass(frozen=True)
class Ranking:
    """The rank of each probe's true class, and the gallery sample that the probe matched.

    A probe whose class is not in its gallery has infinite ranks.
    """

    rank: Array  # of the true class, among classes
    place: Array  # of the true class's best score, among all the scores
    match: Array  # the gallery sample that it was taken for
    distance: Array  # to that sample, or to its class


def rank(scores: Scores, probe_labels: Array, gallery_labels: Array) -> Ranking:
    """Rank each probe's true class by distance, and find the probe's best match.

    Ties count against the method: the true class is first only if it is strictly nearest. The
    gallery's classes must be numbered from 0 without gaps.
    """
    by_class, matches = scores.by_class(gallery_labels)
    rows = np.arange(len(by_class))
    is_known = probe_labels != ABSENT
    to_true_class = np.where(is_known, by_class[rows, probe_labels], np.inf)[:, None]
    found = np.isfinite(to_true_class[:, 0])
    ranks = np.where(found, (by_class <= to_true_class).sum(axis=1), np.inf)
    places = np.where(found, 1 + (scores.distances < to_true_class).sum(axis=1), np.inf)
    predicted = by_class.argmin(axis=1)
    # If the true class ties for first place, predict one of the others.
    for row in np.flatnonzero((predicted == probe_labels) & (ranks > 1)):
        tied = np.flatnonzero(by_class[row] == to_true_class[row])
        predicted[row] = tied[1]
    return Ranking(ranks, places, matches[rows, predicted], by_class[rows, predicted])


def cmc(ranks: Array, at: Array) -> Array:
    """Compute the cumulative match curve: the share of probes within each rank of `at`."""
    return np.searchsorted(np.sort(ranks), at, side="right") / len(ranks)


def match_and_non_match(
    scores: Scores, probe_labels: Array, gallery_labels: Array
) -> tuple[Array, Array]:
    """Separate the computed distances into match (same class) and non-match (other class)."""
    distances = scores.distances
    columns = gallery_labels if scores.matches is None else np.arange(distances.shape[1])
    same = np.equal.outer(probe_labels, columns)
    compared = np.isfinite(distances)
    return distances[same & compared], distances[~same & compared]


def separation(match: Array, non_match: Array) -> tuple[float, float]:
    """Compute Chang's separation gap, and the false accept rate when no match is rejected.

    The gap is the least non-match distance minus the greatest match distance.
    """
    return float(non_match.min() - match.max()), float(np.mean(non_match <= match.max()))


def roc(match: Array, sorted_non_match: Array) -> tuple[Array, Array]:
    """Compute the ROC curve, as false accept rates and true accept rates.

    The thresholds lie just below and at each match distance.
    """
    thresholds, counts = np.unique(match, return_counts=True)
    false = [sorted_non_match.searchsorted(thresholds, side) for side in ("left", "right")]
    true = [counts.cumsum() - counts, counts.cumsum()]
    far = np.ravel(false, "F") / len(sorted_non_match)
    tar = np.ravel(true, "F") / len(match)
    return np.r_[0, far, 1], np.r_[0, tar, 1]


def equal_error_rate(far: Array, tar: Array) -> float:
    """Interpolate the false accept rate at which the ROC curve crosses FAR = 1 - TAR."""
    return float(np.interp(1, far + tar, far))
