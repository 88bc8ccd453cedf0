"""From distances to probabilities, by one temperature that the gallery sets (Guo et al. 2017)."""

import numpy as np

from graslab.arrays import Array

DECADES = 4  # searched on either side of the distances' own spread


def probabilities(distances: Array, temperature: float) -> Array:
    """softmax(-d / T): (samples, classes) -> (samples, classes)."""
    weights = np.exp((distances.min(axis=1, keepdims=True) - distances) / temperature)
    return weights / weights.sum(axis=1, keepdims=True)


def temperature_for(distances: Array, labels: Array) -> float:
    """The likeliest, given gallery samples' distances to the classes without their own folds.

    A gallery of n samples without a miss does not prove certainty. So, as in Platt's scaling, the
    true class's probability aims at (n + 1) / (n + 2). Where no sample can meet its own class,
    there is no evidence, and the temperature is the distances' own spread.
    """
    from scipy.optimize import minimize_scalar

    is_scored = np.isfinite(distances)
    spread = (float(distances[is_scored].std()) if is_scored.any() else 0) or 1
    can_be_right = is_scored[np.arange(len(labels)), labels] & (is_scored.sum(axis=1) > 1)
    if not can_be_right.any():
        return spread
    distances, labels = distances[can_be_right], labels[can_be_right]
    aim = (len(labels) + 1) / (len(labels) + 2)

    def cross_entropy(decades: float) -> float:
        p = probabilities(distances, spread * 10**decades)
        right = p[np.arange(len(labels)), labels].clip(1e-12, 1 - 1e-12)
        return float(-np.mean(aim * np.log(right) + (1 - aim) * np.log1p(-right)))

    grid = np.linspace(-DECADES, DECADES, 4 * DECADES + 1)
    best = min(grid, key=cross_entropy)
    refined = minimize_scalar(cross_entropy, bounds=(best - 0.5, best + 0.5), method="bounded")
    return float(spread * 10**refined.x)
