"""Turning distances into class probabilities, by temperature scaling (Guo et al. 2017)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graslab.arrays import Array
from graslab.core.held_out import distances_without_own_fold
from graslab.core.scoring import Candidate
from graslab.steps.points import Points

DECADES = 4  # the powers of ten that are searched on either side of the distances' own spread
LEAST_EVIDENCE = 1e-3  # in samples; this floor only keeps the nearest class ahead of the others


def softmax(distances: Array, temperature: float) -> Array:
    """Turn distances d, (samples, classes), into the probabilities softmax(-d / temperature)."""
    weights = np.exp((distances.min(axis=1, keepdims=True) - distances) / temperature)
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Calibration:
    """A softmax temperature that was fitted to held-out samples of a gallery.

    Attributes:
        evidence: How many held-out samples were scored against both their own class and another.
    """

    temperature: float = 1
    evidence: int = 0

    @classmethod
    def fit(cls, candidate: Candidate, gallery: Points) -> Self:
        """Fit the most likely temperature to gallery samples, each scored without its own fold.

        A gallery of n samples without a miss does not prove certainty. So, as in Platt's scaling,
        the target for the true class's probability is (n + 1) / (n + 2).
        """
        from scipy.optimize import minimize_scalar

        distances, labels = distances_without_own_fold(candidate, gallery)
        is_scored = np.isfinite(distances)
        deviation = float(distances[is_scored].std()) if is_scored.any() else 0
        spread = deviation or 1
        is_usable = is_scored[np.arange(len(labels)), labels] & (is_scored.sum(axis=1) > 1)
        if not is_usable.any():
            return cls(spread)
        distances, labels = distances[is_usable], labels[is_usable]
        target = (len(labels) + 1) / (len(labels) + 2)

        def cross_entropy(decades: float) -> float:
            p = softmax(distances, spread * 10**decades)
            right = p[np.arange(len(labels)), labels].clip(1e-12, 1 - 1e-12)
            return float(-np.mean(target * np.log(right) + (1 - target) * np.log1p(-right)))

        best = min(np.linspace(-DECADES, DECADES, 4 * DECADES + 1), key=cross_entropy)
        refined = minimize_scalar(cross_entropy, bounds=(best - 0.5, best + 0.5), method="bounded")
        return cls(float(spread * 10**refined.x), len(labels))

    def probabilities(self, distances: Array) -> Array:
        """Turn distances, (samples, classes), into class probabilities of the same shape.

        The softmax is mixed with the uniform distribution, as in Laplace's rule of succession. It
        has the weight of `evidence` samples, and the uniform distribution has that of two.
        """
        n = max(self.evidence, LEAST_EVIDENCE)
        classes = distances.shape[1]
        return (n * softmax(distances, self.temperature) + 2 / classes) / (n + 2)
