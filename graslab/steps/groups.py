"""Groups of dependent samples, which must not be compared with each other lest they leak."""

from collections import defaultdict
from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from typing import Self

import numpy as np

from graslab.arrays import Array


@dataclass(frozen=True, eq=False)
class Groups:
    """The dependence among a gallery's samples, fixed before any method runs.

    Attributes:
        units: A number for each sample, (samples,). Samples that share a person or a recording
            share a number, and cross-validation leaves them out together.
        links: A set for each sample, (samples,), or None if all are empty. Two samples whose sets
            intersect are never compared, even though they lie in different units. Overlapping
            windows of one long recording are linked in this way.
    """

    units: Array
    links: Array | None = None

    def take(self, which: Array | slice | list[int]) -> Self:
        return type(self)(self.units[which], None if self.links is None else self.links[which])

    def apart(self, folds: Array, rows: Array | slice = slice(None)) -> Array:
        """Mark the pairs of samples that lie in different folds and are not linked.

        `folds` has a fold number for each sample. The mask is (rows, samples).
        """
        mask = np.not_equal.outer(folds[rows], folds)
        if self.links is not None:
            mask &= ~intersecting(self.links[rows].tolist(), self.links.tolist())
        return mask


def intersecting(first: Sequence[Set[Hashable]], second: Sequence[Set[Hashable]]) -> Array:
    """Mark the pairs of sets, (first, second), that have a member in common."""
    columns_with = defaultdict(list)
    for column, members in enumerate(second):
        for member in members:
            columns_with[member].append(column)
    places = {member: np.array(columns) for member, columns in columns_with.items()}
    mask = np.zeros((len(first), len(second)), bool)
    for row, members in zip(mask, first, strict=True):
        for member in members & places.keys():
            row[places[member]] = True
    return mask


def folds(allowed: Array) -> list[tuple[Array, Array]]:
    """Group into folds the probes that may be compared with the same gallery samples.

    Args:
        allowed: A mask of the pairs that may be compared, (probes, gallery).

    Returns:
        For each fold, the rows of its probes and their common row of the mask.
    """
    members = defaultdict(list)
    for row, kept in enumerate(allowed):
        members[np.packbits(kept).tobytes()].append(row)
    return [(np.array(rows), allowed[rows[0]]) for rows in members.values()]
