"""Scoring held-out gallery samples as if they were new queries, to estimate confidence."""

import numpy as np

from graslab.arrays import Array
from graslab.core import splits
from graslab.core.scoring import Candidate, Sparse
from graslab.steps.classifier import refits
from graslab.steps.points import Points

MOST_QUERIES = 2500


def distances_without_own_fold(candidate: Candidate, gallery: Points) -> tuple[Array, Array]:
    """Score gallery samples as new samples of known classes, each with its own fold left out.

    Returns:
        Their distances to the classes, (samples, classes), and their labels. There are no rows if
        no class has samples in two folds.
    """
    labels = gallery.labels
    rows = stand_ins(candidate, gallery)
    if not splits.has_matches(labels, gallery.groups):
        return np.empty((0, labels.max() + 1)), np.empty(0, int)

    def compute() -> Array:
        in_closed_form = not refits(candidate.classifier)
        fold_of = splits.inner_folds(labels, gallery.groups, one_for_each_unit=in_closed_form)
        return distances_to_classes(candidate, gallery, rows, fold_of)

    return gallery.once((candidate, "held out"), compute), labels[rows]


def distances_to_classes(candidate: Candidate, gallery: Points, rows: Array, folds: Array) -> Array:
    """Compute cross-validated distances from these gallery rows to each class, (rows, classes).

    Each sample is scored against the gallery without that sample's fold.
    """
    if len(rows) == len(gallery):
        candidate = candidate.precomputed(gallery)
    blocks = candidate.held_out(gallery, rows, folds)
    return np.vstack([scores.by_class(gallery.labels)[0] for scores in blocks])


def stand_ins(candidate: Candidate, gallery: Points) -> Array:
    """Pick the positions of the gallery samples to hold out as queries, sorted by class."""
    labels = gallery.labels
    order = np.arange(len(gallery))
    count = MOST_QUERIES
    if isinstance(candidate.classifier, Sparse):
        # A real query is never a landmark, so the landmarks are picked last.
        support = candidate.classifier.support(gallery)
        order = np.argsort(np.isin(order, support), kind="stable")
        count = min(count, len(support))
    rows = order[splits.spread_over_classes(labels[order], count)]
    return rows[np.argsort(labels[rows], kind="stable")]
