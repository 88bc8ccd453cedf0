"""The matrix of scores that is the output of every method."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graslab.arrays import Array
from graslab.geometry.tiling import slices

ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Scores:
    """The distance from each probe to each gallery sample, or to each class.

    Attributes:
        distances: (probes, gallery), or (probes, classes). Infinite where a pair was left out.
        matches: Where classes are scored, the gallery sample of each that is most like the probe.
    """

    distances: Array
    matches: Array | None = None

    @classmethod
    def blank(cls, probes: int, gallery_labels: Array, of_classes: bool) -> Self:
        """Make scores in which no pair has been compared yet."""
        columns = gallery_labels.max() + 1 if of_classes else len(gallery_labels)
        matches = np.zeros((probes, columns), np.int32) if of_classes else None
        return cls(np.full((probes, columns), np.inf), matches)

    def take(self, rows: Array | slice | list[int]) -> "Scores":
        return Scores(self.distances[rows], None if self.matches is None else self.matches[rows])

    def put(self, rows: Array | slice, part: "Scores") -> None:
        """Overwrite the scores of the probes in these rows with those of `part`."""
        self.distances[rows] = part.distances
        if self.matches is not None:
            self.matches[rows] = part.matches

    def by_class(self, gallery_labels: Array) -> tuple[Array, Array]:
        """Return each probe's distance to each class, and the sample of that class that matched.

        Both arrays are (probes, classes).
        """
        if self.matches is not None:
            return self.distances, self.matches
        return class_minima(self.distances, gallery_labels)

    def by_sample(self, gallery_labels: Array) -> Array:
        """Return each probe's distance to each gallery sample, (probes, gallery).

        Where classes were scored, each sample gets the score of its class.
        """
        return self.distances if self.matches is None else self.distances[:, gallery_labels]


def class_minima(values: Array, labels: Array) -> tuple[Array, Array]:
    """Find each row's least value within each class, and the column that holds it.

    The values are (probes, gallery), and both results are (probes, classes).
    """
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    least = np.empty((len(values), len(starts)))
    columns = np.empty(least.shape, np.int32)
    for rows in slices(len(values), ROWS_AT_ONCE):
        ordered = values[rows].take(order, axis=1)
        least[rows] = np.minimum.reduceat(ordered, starts, axis=1)
        is_least = ordered == least[rows].repeat(sizes, axis=1)
        columns[rows] = np.minimum.reduceat(np.where(is_least, order, len(order)), starts, axis=1)
    return least, columns
