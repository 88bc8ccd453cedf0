"""Curves from the margin by which a probe's nearest class wins: two-class curves, and coverage."""

from typing import NamedTuple

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.evaluation import ranks

CURVE_POINTS, COVERAGE_POINTS = 100, 20


class TwoClasses(NamedTuple):
    """How well a score detects the positive class of two. All values are shares.

    Attributes:
        auc: The area under the ROC curve: the chance that a positive probe outscores a negative.
        roc: The false positive rate, and the sensitivity.
        precision_recall: The recall, and the precision.
    """

    auc: float
    roc: tuple[Array, Array]
    precision_recall: tuple[Array, Array]


def two_classes(scores: Array, is_positive: Array) -> TwoClasses:
    """Sweep a threshold over the probes' scores, of which higher ones mean the positive class."""
    false_rate, sensitivity = ranks.roc(-scores[is_positive], np.sort(-scores[~is_positive]))
    auc = float(np.trapezoid(sensitivity, false_rate))
    kept = spread_over(len(sensitivity), CURVE_POINTS)
    false_rate, sensitivity = false_rate[kept], sensitivity[kept]
    true_positives = sensitivity * is_positive.sum()
    named = true_positives + false_rate * (~is_positive).sum()
    precision = true_positives[named > 0] / named[named > 0]
    return TwoClasses(auc, (false_rate, sensitivity), (sensitivity[named > 0], precision))


def margins(by_class: Array) -> Array:
    """Compute how much nearer each probe is to its nearest class than to its second, (probes,)."""
    nearest, second = np.partition(by_class, 1, axis=1)[:, :2].T
    return second - nearest


def coverage(margin: Array, correct: Array) -> tuple[Array, Array]:
    """Compute the accuracy if only the probes with the widest margins are answered.

    Returns the shares of the probes that are answered, and the accuracy on each. Probes with equal
    margins are answered together.
    """
    order = np.argsort(-margin, kind="stable")
    steps = np.arange(1, COVERAGE_POINTS + 1) / COVERAGE_POINTS
    least = margin[order][np.ceil(steps * len(order) - 1e-9).astype(int) - 1]
    answered = np.unique(np.searchsorted(-margin[order], -least, side="right"))
    return answered / len(order), np.cumsum(correct[order])[answered - 1] / answered
