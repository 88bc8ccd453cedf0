"""Grouping dependent samples to prevent leakage, so that none is recognised by its own copy.

Copies are certainly dependent, and always form groups. A run of similar samples, listed one after
another, only suggests that they come from one recording.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graslab.errors import some
from graslab.inputs import order
from graslab.inputs.copies import exact_copies, near_copies, overlapping
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.groups import COPIES, COPY, RECORDING, RUN, SAMPLE, components
from graslab.inputs.samples import Group, Sample
from graslab.inputs.sources import Source

# A longer chain of copies would leave its members too little of their class to be compared with.
LONGEST_CHAIN = 0.8  # as a share of the class


def with_fingerprints(
    samples: Sequence[Sample], known: Mapping[Source, Fingerprint] | None = None
) -> tuple[Sample, ...]:
    """Return the samples with any missing fingerprints computed, or taken from `known`.

    A sample that no longer has its sources is left as it is.
    """
    known = known or {}
    found = []
    for sample in samples:
        if sample.sources and not sample.fingerprint:
            parts = [known.get(s) or Fingerprint.of(s.decode()) for s in sample.sources]
            sample = replace(sample, fingerprint=Fingerprint.of_parts(parts))
        found.append(sample)
    return tuple(found)


def copy_groups(samples: Sequence[Sample]) -> tuple[list[frozenset[Group]], list[str]]:
    """Find the groups that keep each sample from being compared with its copies.

    Copies of copies form a chain, which is one group unless it is nearly a whole class. In that
    case only exact copies and series that share rows are kept apart, pair by pair. Near copies are
    not, as their likeness may be the class itself.

    Returns:
        The groups of each sample; and the classes that are one chain of near copies.
    """
    certain = [*exact_copies(samples), *overlapping(samples)]
    near = list(near_copies(samples))
    pairs: list[tuple[int, int]] = []
    for first, *others in [*certain, *near]:
        pairs.extend((first, other) for other in others)
    chains = components(len(samples), pairs).tolist()
    labels = [sample.label for sample in samples]
    class_sizes = Counter(labels)
    too_long = set()
    for (chain, label), count in Counter(zip(chains, labels, strict=True)).items():
        if count > LONGEST_CHAIN * class_sizes[label]:
            too_long.add(chain)
    groups: list[set[Group]] = [set() for _ in samples]
    for place, members in enumerate([*certain, *near]):
        chain = chains[members[0]]
        for number in members:
            if chain not in too_long:
                groups[number].add((COPIES, str(chain)))
            elif place < len(certain):
                groups[number].add((COPY, str(place)))
    bursts = sorted({labels[first] for first, _ in near if chains[first] in too_long})
    return list(map(frozenset, groups)), bursts


def on_bursts(labels: Sequence[str]) -> str:
    """Write the warning for classes whose samples are near copies, as in one burst of photos."""
    return (
        "In these classes, the samples are near copies of one another, as in a single burst. New "
        f"samples may score far lower, so each needs a second burst: {some(labels, 5)}."
    )


def run_groups(samples: Sequence[Sample]) -> list[frozenset[Group]]:
    """Guess which samples were recorded together, and return each sample's group, if it has one.

    A group is a run of similar samples that are listed one after another within a class. There are
    none if the data names its own people or recordings within a class, or if a fingerprint is
    missing. Copies of a sample all join the run of the first of them.
    """
    named = set()
    for sample in samples:
        origins = frozenset(o for o in sample.origins if o[0] not in (SAMPLE, COPIES))
        named.add((sample.label, origins))
    is_named = len(named) > len({sample.label for sample in samples})
    signatures = [sample.fingerprint.signature for sample in samples if sample.fingerprint]
    if is_named or len(signatures) < len(samples):
        return [frozenset()] * len(samples)
    classes: dict[str, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, sample in enumerate(samples):
        chain_names = sample.origins_of(COPIES)
        chain = chain_names[0] if chain_names else number
        classes[sample.label][chain].append(number)
    signatures_by_class = []
    for chains in classes.values():
        first_members = [members[0] for members in chains.values()]
        signatures_by_class.append(np.array([signatures[first] for first in first_members]))
    runs = order.runs_in(signatures_by_class)
    groups = [frozenset[Group]()] * len(samples)
    for (label, chains), numbers in zip(classes.items(), runs, strict=True):
        if numbers.any():
            for members, run in zip(chains.values(), numbers, strict=True):
                for member in members:
                    groups[member] = frozenset({(RUN, f"{run} of {label}")})
    return groups


def recording_groups(samples: Sequence[Sample]) -> list[frozenset[Group]]:
    """Give each sample its named recording as its group.

    If some class has just one recording, the groups are runs of similar samples instead.
    """
    groups = [frozenset(o for o in sample.origins if o[0] == RECORDING) for sample in samples]
    recordings_of = defaultdict(set)
    for sample, recordings in zip(samples, groups, strict=True):
        recordings_of[sample.label].add(recordings)
    if min(map(len, recordings_of.values())) > 1:
        return groups
    return run_groups(
        [
            replace(s, origins=s.origins - recordings)
            for s, recordings in zip(samples, groups, strict=True)
        ]
    )


def in_groups(samples: Sequence[Sample], groups: Sequence[frozenset[Group]]) -> tuple[Sample, ...]:
    """Add each sample to its `groups`, so that it is never compared with their other members.

    Groups of copies, runs of similar samples and recordings are also added to the sample's
    `origins`, so that cross-validation leaves each out whole.
    """
    grouped = []
    for sample, added in zip(samples, groups, strict=True):
        origins = {group for group in added if group[0] in (COPIES, RUN, RECORDING)}
        if added:
            sample = replace(sample, groups=sample.groups | added, origins=sample.origins | origins)
        grouped.append(sample)
    return tuple(grouped)
