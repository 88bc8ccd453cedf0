"""From what samples have in common to the table of groups."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from graslab.arrays import Array
from graslab.inputs.samples import Group, Sample
from graslab.steps.groups import Groups, intersecting

# Kinds of origin. A take is one event, or one folder of sensors, which was cut into samples.
SAMPLE, TAKE, RECORDING, PERSON = "sample", "take", "recording", "person"
# Kinds that graslab finds: direct copies, a whole chain of copies, and a run of like samples.
COPY, COPIES, RUN = "copy", "copies", "run"


def allowed(probes: Sequence[Sample], gallery: Sequence[Sample]) -> Array:
    """Mark the pairs, (probes, gallery), that share no group and so may meet."""
    return ~intersecting([probe.groups for probe in probes], [sample.groups for sample in gallery])


def table_of(gallery: Sequence[Sample]) -> Groups:
    """Join samples that share an origin into units, and link those that share any other group.

    People join samples only if some class has several. Where each class is one person, leaving
    that person out would leave nothing to match.
    """
    people_of = defaultdict(set)
    for sample in gallery:
        people_of[sample.label].update(sample.origins_of(PERSON))
    has_several_people = any(len(people) > 1 for people in people_of.values())
    sizes = Counter(origin for sample in gallery for origin in sample.origins)

    def joins(origin: Group, sample: Sample) -> bool:
        is_identity = origin[0] == PERSON and not has_several_people and origin not in sample.groups
        return 1 < sizes[origin] < len(gallery) and not is_identity

    first_with: dict[Group, int] = {}
    pairs = [
        (number, first_with.setdefault(origin, number))
        for number, sample in enumerate(gallery)
        for origin in sample.origins
        if joins(origin, sample)
    ]
    units = components(len(gallery), pairs)
    links = np.fromiter((sample.groups - sample.origins for sample in gallery), object)
    return Groups(units if units.any() else np.arange(len(gallery)), links if any(links) else None)


def components(count: int, pairs: Iterable[tuple[int, int]]) -> Array:
    """Number the sets of samples that these pairs connect, in the order of their first members."""
    edges = np.array(list(pairs), np.int32).reshape(-1, 2)
    if not len(edges):
        return np.arange(count)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(edges)), edges.T), shape=(count, count))
    return connected_components(graph, directed=False)[1]
