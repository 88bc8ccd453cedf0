"""Splitting a gallery for cross-validation, by its table of groups."""

from math import ceil

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.steps.groups import folds

MOST_BATCHES, INNER_FOLDS = 10, 5
ENOUGH_TO_SELECT, ENOUGH_OF_A_CLASS = 800, 16  # samples
NEARLY_ENOUGH = 0.75  # of those samples; settling for this halves the number of batches


def inner_folds(labels: Array, units: Array, one_for_each_unit: bool = False) -> Array:
    """Assign each sample to a fold. No unit is split, unless there is only one.

    The units are dealt into five folds in the order of their classes, which spreads every class
    over the folds. A classifier that leaves out in closed form can afford a fold for each unit.
    """
    units = units if np.ptp(units) else np.arange(len(units))
    _, first_members, unit_of = np.unique(units, return_index=True, return_inverse=True)
    turn_of_unit = np.argsort(np.argsort(labels[first_members], kind="stable"))
    return turn_of_unit[unit_of] % (len(first_members) if one_for_each_unit else INNER_FOLDS)


def has_matches(labels: Array, units: Array) -> bool:
    """Tell whether any sample can meet its own class in another fold."""
    return len(set(zip(labels, inner_folds(labels, units), strict=True))) > len(set(labels))


def subsample(labels: Array) -> Array:
    """Pick no more samples than selection needs: fewer of each class, and then fewer classes."""
    if len(labels) <= ENOUGH_TO_SELECT:
        return np.arange(len(labels))
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    classes.sort(key=lambda places: len(places) == 1)  # last, as they can match nothing
    count = _enough_of_each(len(classes))
    spread = np.concatenate([places[spread_over(len(places), count)] for places in classes])
    return np.sort(spread[:ENOUGH_TO_SELECT])


def disjoint_subsamples(labels: Array, units: Array, count: int) -> list[Array]:
    """Pick so many subsamples, of which no two share a unit."""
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

    A probe's hyperparameters come only from samples that it may meet. Selecting anew for each of
    hundreds of left-out units would cost too much. So the units are dealt into batches, and a
    probe's training set is the batches that it may meet whole.

    Args:
        labels, units: Of the gallery's samples.
        allowed: The pairs that may meet, (probes, gallery). None stands for one probe that meets
            the whole gallery.
        will_subsample: Whether only a `subsample` of each set is used, so that fewer sets will do.

    Returns:
        For each training set, the rows of its probes and the positions of its samples.
    """
    if allowed is None:
        return [(np.zeros(1, int), np.arange(len(labels)))]
    outer_folds, has_a_say = folds(allowed), np.empty_like(allowed)
    leaves_one_unit = all(len(set(units[~kept])) == 1 for _, kept in outer_folds)
    count = _fewest_batches(labels) if will_subsample and leaves_one_unit else MOST_BATCHES
    batches = units % count
    for rows, kept in outer_folds:
        in_whole_batch = ~np.isin(batches, batches[~kept])
        has_a_say[rows] = in_whole_batch if in_whole_batch.any() else kept
    return [(rows, np.flatnonzero(kept)) for rows, kept in folds(has_a_say)]


def _enough_of_each(classes: int) -> int:
    return max(ENOUGH_OF_A_CLASS, ENOUGH_TO_SELECT // classes)


def _fewest_batches(labels: Array) -> int:
    """Count the fewest batches of which one can be left out with enough of each class to spare.

    Each batch costs a search, so fewer are quicker; but leaving out a larger batch takes more of
    the smallest class away from its subsample.
    """
    sizes = np.bincount(labels)
    spare_share = 1 - NEARLY_ENOUGH * _enough_of_each(len(sizes)) / sizes.min()
    return ceil(1 / spare_share) if spare_share > 1 / MOST_BATCHES else MOST_BATCHES
