"""Building the groups for cross-validation from what samples share, such as a person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from graslab.arrays import Array
from graslab.inputs.samples import Group, Sample
from graslab.steps.groups import Groups, intersecting

# Kinds of origin. A take is one event, or one folder of sensors, which was cut into samples.
SAMPLE, TAKE, RECORDING, PERSON = "sample", "take", "recording", "person"
# Kinds that graslab finds: direct copies, a whole chain of copies, and a run of similar samples.
COPY, COPIES, RUN = "copy", "copies", "run"


def allowed(probes: Sequence[Sample], gallery: Sequence[Sample]) -> Array:
    """Return a (probes, gallery) mask of the pairs of samples that may be compared without leakage.

    Those are the pairs that have no group, such as a person or a recording, in common.
    """
    return ~intersecting([probe.groups for probe in probes], [sample.groups for sample in gallery])


def table_of(gallery: Sequence[Sample]) -> Groups:
    """Build a gallery's `Groups`, which say which samples cross-validation must keep together.

    Samples that share an origin, such as a recording, form one unit that is left out whole. Samples
    that share any other group are linked, and so are never compared.

    A person joins samples only if some class has several people. Where each class is one person,
    leaving that person out would leave nothing to match.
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
    pairs = []
    for number, sample in enumerate(gallery):
        for origin in sample.origins:
            if joins(origin, sample):
                first = first_with.setdefault(origin, number)
                pairs.append((number, first))
    units = components(len(gallery), pairs)
    if not units.any():  # a single unit would leave nothing to train on
        units = np.arange(len(gallery))
    links = np.fromiter((sample.groups - sample.origins for sample in gallery), object)
    return Groups(units, links if any(links) else None)


def components(count: int, pairs: Iterable[tuple[int, int]]) -> Array:
    """Label each of `count` samples with its connected component, given the edges in `pairs`.

    The components are numbered in the order of their first members.
    """
    edges = np.array(list(pairs), np.int32).reshape(-1, 2)
    if not len(edges):
        return np.arange(count)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(edges)), edges.T), shape=(count, count))
    return connected_components(graph, directed=False)[1]
