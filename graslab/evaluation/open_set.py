"""The curve of open-set identification."""

import numpy as np

from graslab.arrays import Array
from graslab.core.open_set import accepted


def open_set_curve(known: Array, is_right: Array, impostors: Array, false_accepts: Array) -> Array:
    """The share of known probes that are accepted and named rightly, at each false accept rate.

    `known` and `impostors` are least distances. Each threshold is the highest that accepts at most
    its share of the impostors.
    """
    most_accepted = np.floor(false_accepts * len(impostors) + 1e-9).astype(int)
    thresholds = np.append(np.sort(impostors), np.inf)[most_accepted]
    return np.mean(accepted(known, thresholds[:, None]) & is_right, axis=1)
