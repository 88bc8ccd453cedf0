"""Which samples may meet, and which belong together."""

from collections import defaultdict
from collections.abc import Sequence, Set

import numpy as np

from graslab.arrays import Array
from graslab.inputs.samples import Sample


def allowed(probes: Sequence[Sample], gallery: Sequence[Sample]) -> Array:
    """(probes, gallery): the pairs that share no tie."""
    return ~sharing([probe.ties for probe in probes], [sample.ties for sample in gallery])


def sharing(first: Sequence[Set[str]], second: Sequence[Set[str]]) -> Array:
    """(first, second): the pairs of sets that have a member in common."""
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


def folds(mask: Array) -> list[tuple[Array, Array]]:
    """The probes that share a gallery: for each fold, its rows and their row of the mask."""
    members = defaultdict(list)
    for row, kept in enumerate(mask):
        members[np.packbits(kept).tobytes()].append(row)
    return [(np.array(rows), mask[rows[0]]) for rows in members.values()]


def independent_groups(gallery: Sequence[Sample]) -> Array:
    """A number for each sample, shared by those that must be left out together.

    Samples are joined by the protocol's groups, by their recordings, and by their people if any
    class has several. Where each class is one person, leaving one out would leave nothing to match.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    people_of: dict[str, set[str]] = defaultdict(set)
    for sample in gallery:
        people_of[sample.label] |= sample.people
    by_people = any(len(people) > 1 for people in people_of.values())
    first_with: dict[tuple[str, str], int] = {}
    edges = []
    for k, sample in enumerate(gallery):
        ties = [("group", name) for name in sample.groups]
        ties += [("recording", sample.recording)] if sample.recording else []
        ties += [("person", name) for name in sample.people if by_people]
        edges += [(k, k), *((k, first_with.setdefault(tie, k)) for tie in ties)]
    graph = coo_array((np.ones(len(edges)), np.array(edges, np.int32).T))
    count, groups = connected_components(graph, directed=False)
    return groups if count > 1 else np.arange(len(gallery))
