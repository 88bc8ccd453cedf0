"""The curve of open-set identification."""

import numpy as np

from graslab.arrays import Array
from graslab.core.open_set import accepted


def open_set_curve(known: Array, is_right: Array, impostors: Array, false_accepts: Array) -> Array:
    """Compute the detection and identification rate at each false accept rate.

    That is the share of known probes that are both accepted and classified correctly. `known` and
    `impostors` hold each probe's least distance to the gallery. Each threshold is the highest that
    accepts at most the given share of the impostors.
    """
    most_accepted = np.floor(false_accepts * len(impostors) + 1e-9).astype(int)
    thresholds = np.append(np.sort(impostors), np.inf)[most_accepted]
    return np.mean(accepted(known, thresholds[:, None]) & is_right, axis=1)
