"""Open-set identification: the one rule that tells the enrolled from impostors, or strangers."""

import numpy as np

from graslab.arrays import Array


def accepted(distances: Array, threshold: Array | float) -> Array:
    """Whether each probe is taken for someone enrolled, by its least distance to the gallery."""
    return distances < threshold


def threshold_at(impostor_distances: Array, false_accepts: float) -> float:
    """The threshold that accepts this percentage of new impostors.

    A new one comes nearer than the k-th nearest of m others with the chance k / (m + 1).
    """
    return float(np.percentile(impostor_distances, false_accepts, method="weibull"))
