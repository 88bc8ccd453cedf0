"""Which samples may meet, and which belong together."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from graslab.arrays import Array
from graslab.datasets.samples import Sample

CHOICE_BATCHES, INNER_FOLDS = 10, 5


def allowed(probes: Sequence[Sample], gallery: Sequence[Sample]) -> Array:
    """(probes, gallery): the pairs that share no group."""
    members = defaultdict(list)
    for column, sample in enumerate(gallery):
        for group in sample.groups:
            members[group].append(column)
    mask = np.ones((len(probes), len(gallery)), bool)
    for row, sample in zip(mask, probes, strict=True):
        for group in sample.groups:
            row[members[group]] = False
    return mask


def folds(mask: Array) -> list[tuple[Array, Array]]:
    """The probes that share a gallery: for each fold, its rows and their row of the mask."""
    members = defaultdict(list)
    for row, kept in enumerate(mask):
        members[np.packbits(kept).tobytes()].append(row)
    return [(np.array(rows), mask[rows[0]]) for rows in members.values()]


def independent_groups(gallery: Sequence[Sample]) -> Array:
    """A number for each sample, shared by those that must be left out together.

    They are the protocol's groups, joined by people where a class has several. Where a class is
    one person, leaving them out would leave nothing to recognise.
    """
    people_of: dict[str, set[str]] = defaultdict(set)
    for sample in gallery:
        people_of[sample.label] |= sample.people
    by_people = any(len(people) > 1 for people in people_of.values())
    leaders = list(range(len(gallery)))

    def leader(k: int) -> int:
        while leaders[k] != k:
            leaders[k] = leaders[leaders[k]]  # shorten the way for next time
            k = leaders[k]
        return k

    first_with: dict[tuple[str, str], int] = {}
    for k, sample in enumerate(gallery):
        ties = [("group", name) for name in sample.groups]
        ties += [("person", name) for name in sample.people if by_people]
        for tie in ties:
            low, high = sorted([leader(k), leader(first_with.setdefault(tie, k))])
            leaders[high] = low
    groups = np.unique([leader(k) for k in range(len(gallery))], return_inverse=True)[1]
    return groups if groups.any() else np.arange(len(gallery))


def choosers(mask: Array, groups: Array) -> list[tuple[Array, Array]]:
    """Who may choose settings for whom under leave-out: rows, and the gallery that chooses.

    Choosing anew for each of hundreds of folds costs too much. So the groups are dealt into a few
    batches, and a fold's choice is made without any batch that it leaves something out of.
    """
    batches = groups % CHOICE_BATCHES
    chooses = np.empty_like(mask)
    for rows, kept in folds(mask):
        outside = ~np.isin(batches, batches[~kept])
        chooses[rows] = outside if outside.any() else kept
    return folds(chooses)


def inner_folds(gallery: Sequence[Sample]) -> Array:
    """A fold for each sample. Whole groups are dealt out, class by class, to spread each class."""
    groups = independent_groups(gallery)
    _, first_members = np.unique(groups, return_index=True)
    labels = np.array([sample.label for sample in gallery])
    by_class = np.argsort(labels[first_members], kind="stable")
    return np.argsort(by_class)[groups] % INNER_FOLDS
