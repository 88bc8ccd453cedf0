"""From distances to probabilities, by one temperature that the gallery sets (Guo et al. 2017)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graslab.arrays import Array
from graslab.core.held_out import distances_without_own_fold
from graslab.core.scoring import Candidate
from graslab.steps.points import Points

DECADES = 4  # searched on either side of the distances' own spread
LEAST_EVIDENCE = 1e-3  # of a sample; it only keeps the nearest class ahead of the others


def softmax(distances: Array, temperature: float) -> Array:
    """softmax(-d / T): (samples, classes) -> (samples, classes)."""
    weights = np.exp((distances.min(axis=1, keepdims=True) - distances) / temperature)
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Calibration:
    """What a gallery's own samples show of how far its distances can be trusted.

    Attributes:
        evidence: How many of them could meet their own class, and another.
    """

    temperature: float = 1
    evidence: int = 0

    @classmethod
    def fit(cls, candidate: Candidate, gallery: Points) -> Self:
        """Find the likeliest temperature, given the gallery's samples without their own folds.

        A gallery of n samples without a miss does not prove certainty. So, as in Platt's scaling,
        the true class's probability aims at (n + 1) / (n + 2).
        """
        from scipy.optimize import minimize_scalar

        distances, labels = distances_without_own_fold(candidate, gallery)
        is_scored = np.isfinite(distances)
        spread = (float(distances[is_scored].std()) if is_scored.any() else 0) or 1
        can_be_right = is_scored[np.arange(len(labels)), labels] & (is_scored.sum(axis=1) > 1)
        if not can_be_right.any():
            return cls(spread)
        distances, labels = distances[can_be_right], labels[can_be_right]
        aim = (len(labels) + 1) / (len(labels) + 2)

        def cross_entropy(decades: float) -> float:
            p = softmax(distances, spread * 10**decades)
            right = p[np.arange(len(labels)), labels].clip(1e-12, 1 - 1e-12)
            return float(-np.mean(aim * np.log(right) + (1 - aim) * np.log1p(-right)))

        best = min(np.linspace(-DECADES, DECADES, 4 * DECADES + 1), key=cross_entropy)
        refined = minimize_scalar(cross_entropy, bounds=(best - 0.5, best + 0.5), method="bounded")
        return cls(float(spread * 10**refined.x), len(labels))

    def probabilities(self, distances: Array) -> Array:
        """The softmax counts for n samples, beside two that are spread evenly (Laplace's rule)."""
        n, classes = max(self.evidence, LEAST_EVIDENCE), distances.shape[1]
        return (n * softmax(distances, self.temperature) + 2 / classes) / (n + 2)
