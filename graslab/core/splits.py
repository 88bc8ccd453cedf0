"""Splitting a gallery for cross-validation, without splitting any group of dependent samples.

A unit is such a group: the samples of one person or one recording, for example. `units` holds each
sample's unit number, as in `Groups`.
"""

from math import ceil

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.steps.groups import folds

MOST_BATCHES = 10
INNER_FOLDS = 5
ENOUGH_TO_SELECT = 800  # the samples that selecting hyperparameters needs in all
ENOUGH_OF_A_CLASS = 16  # the samples that it needs of each class
NEARLY_ENOUGH = 0.75  # settling for this share of those samples halves the number of batches


def inner_folds(labels: Array, units: Array, one_for_each_unit: bool = False) -> Array:
    """Assign each sample to a cross-validation fold, keeping each unit, such as a person, together.

    The units are dealt into five folds in the order of their classes, which spreads every class
    over the folds. A classifier that leaves out in closed form can afford a fold for each unit. If
    there is only one unit, each sample counts as a unit.
    """
    units = units if np.ptp(units) else np.arange(len(units))
    _, first_members, unit_of = np.unique(units, return_index=True, return_inverse=True)
    turn_of_unit = np.argsort(np.argsort(labels[first_members], kind="stable"))
    fold_count = len(first_members) if one_for_each_unit else INNER_FOLDS
    return turn_of_unit[unit_of] % fold_count


def has_matches(labels: Array, units: Array) -> bool:
    """Tell whether any class has samples in two different cross-validation folds."""
    return len(set(zip(labels, inner_folds(labels, units), strict=True))) > len(set(labels))


def subsample(labels: Array) -> Array:
    """Pick the positions of a subsample that is just large enough to select hyperparameters on.

    A small gallery is kept whole. A large one first gives fewer samples of each class, and then
    fewer classes.
    """
    if len(labels) <= ENOUGH_TO_SELECT:
        return np.arange(len(labels))
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    # Classes of one sample go last, as that sample can match nothing.
    classes.sort(key=lambda places: len(places) == 1)
    count = _enough_of_each(len(classes))
    spread = np.concatenate([places[spread_over(len(places), count)] for places in classes])
    return np.sort(spread[:ENOUGH_TO_SELECT])


def disjoint_subsamples(labels: Array, units: Array, count: int) -> list[Array]:
    """Pick `count` subsamples, of which no two share a unit, such as a person."""
    parts = (np.flatnonzero(units % count == part) for part in range(count))
    return [members[subsample(labels[members])] for members in parts]


def spread_over_classes(labels: Array, most: int) -> Array:
    """Pick at most `most` samples, from as many classes as possible."""
    if len(labels) <= most:
        return np.arange(len(labels))
    order = np.argsort(labels, kind="stable")
    place_in_class = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(place_in_class, kind="stable")[:most]])


def training_sets(
    labels: Array, units: Array, allowed: Array | None, will_subsample: bool = False
) -> list[tuple[Array, Array]]:
    """Decide which gallery samples select the hyperparameters for which probes.

    A probe's hyperparameters come only from samples that it may be compared with. Selecting anew
    for each of hundreds of left-out units, such as people, would cost too much. So the units are
    dealt into batches, and a probe's training set is the batches that it is allowed in full.

    Args:
        labels, units: The class and the unit of each gallery sample.
        allowed: The pairs that may be compared, (probes, gallery). None stands for one probe that
            is compared with the whole gallery.
        will_subsample: Whether only a `subsample` of each set is used, so that fewer sets will do.

    Returns:
        For each training set, the rows of its probes and the positions of its samples.
    """
    if allowed is None:
        return [(np.zeros(1, int), np.arange(len(labels)))]
    outer_folds = folds(allowed)
    in_training_set = np.empty_like(allowed)
    leaves_one_unit = all(len(set(units[~kept])) == 1 for _, kept in outer_folds)
    count = _fewest_batches(labels) if will_subsample and leaves_one_unit else MOST_BATCHES
    batches = units % count
    for rows, kept in outer_folds:
        in_whole_batch = ~np.isin(batches, batches[~kept])
        in_training_set[rows] = in_whole_batch if in_whole_batch.any() else kept
    return [(rows, np.flatnonzero(kept)) for rows, kept in folds(in_training_set)]


def _enough_of_each(classes: int) -> int:
    """Count the samples that a subsample takes from each of this many classes."""
    return max(ENOUGH_OF_A_CLASS, ENOUGH_TO_SELECT // classes)


def _fewest_batches(labels: Array) -> int:
    """Choose how many batches to split a gallery into, when each is left out of tuning in turn.

    Each batch costs a search, so fewer are quicker. The result is the fewest for which the other
    batches still hold nearly enough of the smallest class for a subsample, up to `MOST_BATCHES`.
    """
    sizes = np.bincount(labels)
    spare_share = 1 - NEARLY_ENOUGH * _enough_of_each(len(sizes)) / sizes.min()
    return ceil(1 / spare_share) if spare_share > 1 / MOST_BATCHES else MOST_BATCHES
