"""Telling the enrolled from strangers."""

import numpy as np

from graslab.arrays import Array


def open_set_curve(known: Array, is_right: Array, strangers: Array, false_accepts: Array) -> Array:
    """The share of known probes that are named rightly, where a threshold on the best distance
    lets in at most each of these shares of the strangers."""
    let_in = np.floor(false_accepts * len(strangers) + 1e-9).astype(int)
    thresholds = np.append(np.sort(strangers), np.inf)[let_in]
    return np.searchsorted(np.sort(known[is_right]), thresholds) / len(known)
