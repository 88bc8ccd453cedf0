"""A classifier that keeps only the most discriminative members of each set (section 7.1)."""

from math import ceil

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.geometry import pairwise_distances
from graslab.geometry.bases import leading_bases
from graslab.geometry.vectors import unit_rows
from graslab.steps import Classifier, Points, rows_of
from graslab.steps.parameters import Side


class ChosenMembers(Classifier):
    """The chordal distance to the span of each gallery set's most discriminative members.

    Members are ranked by their margin: the greatest cos^2 to another set of the same class, minus
    the greatest to a set of another class. A probe has no label, so it keeps every member.

    Attributes:
        share: The share of each gallery set's members to keep, widest margins first.
        dimension: The dimension of each span. It is at most the smallest gallery set's size.
    """

    fits = ("members",)
    share: float = Field(0.5, gt=0, le=1)
    dimension: Side = 10

    def fit(self, gallery: Points) -> Arrays:
        sets = rows_of(gallery)
        dimension = max(1, min(self.dimension, sets[0].shape[1] // 2, *map(len, sets)))
        spans = _spans(sets, dimension)
        columns = np.hstack(list(spans))
        kept = []
        for position, (members, label) in enumerate(zip(sets, gallery.labels, strict=True)):
            coordinates = unit_rows(members).astype(np.float32) @ columns
            squared_cosines = np.sum(coordinates.reshape(len(members), len(sets), -1) ** 2, axis=2)
            squared_cosines[:, position] = 0
            own = squared_cosines.max(axis=1, where=gallery.labels == label, initial=0)
            others = squared_cosines.max(axis=1, where=gallery.labels != label, initial=0)
            count = max(dimension, ceil(self.share * len(members)))
            kept.append(members[np.argsort(others - own, kind="stable")[:count]])
        return {"spans": _spans(kept, dimension)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        spans = fitted["spans"]
        return pairwise_distances(_spans(rows_of(probes), spans.shape[2]), spans)


def _spans(sets: list[Array], dimension: int) -> Array:
    """Return an orthonormal basis of each set's leading subspace, (sets, n, dimension)."""
    return np.array([leading_bases(members.T, dimension) for members in sets], np.float32)
