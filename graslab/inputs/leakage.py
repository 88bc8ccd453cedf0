"""Putting dependent samples into groups, so that none is recognised by its own copy or neighbour.

Copies are certain, and always form groups. Runs of like samples are only a hint.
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

# A longer chain of copies would leave its members too little of their class to meet.
LONGEST_CHAIN = 0.8  # of a class


def with_fingerprints(
    samples: Sequence[Sample], known: Mapping[Source, Fingerprint] | None = None
) -> tuple[Sample, ...]:
    """Fill in the fingerprints that are lacking, wherever a sample still has its sources."""
    found, known = [], known or {}
    for sample in samples:
        if sample.sources and not sample.fingerprint:
            parts = [known.get(s) or Fingerprint.of(s.decode()) for s in sample.sources]
            sample = replace(sample, fingerprint=Fingerprint.of_parts(parts))
        found.append(sample)
    return tuple(found)


def copy_groups(samples: Sequence[Sample]) -> tuple[list[frozenset[Group]], list[str]]:
    """Find the groups that keep each sample from its copies, and from their copies in turn.

    A chain may be nearly a whole class. Then only exact copies and series that share rows are kept
    apart, pair by pair. Near copies are not, as their likeness may be the class itself.

    Returns:
        The groups of each sample; and the classes that are one chain of near copies.
    """
    certain, near = [*exact_copies(samples), *overlapping(samples)], list(near_copies(samples))
    pairs = ((first, other) for first, *others in [*certain, *near] for other in others)
    chains = components(len(samples), pairs).tolist()
    labels = [sample.label for sample in samples]
    class_sizes, shares = Counter(labels), Counter(zip(chains, labels, strict=True))
    too_long = {
        chain
        for chain, label in shares
        if shares[chain, label] > LONGEST_CHAIN * class_sizes[label]
    }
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
    return (
        "In these classes, the samples are near copies of one another, as in a single burst. New "
        f"samples may score far lower, so each needs a second burst: {some(labels, 5)}."
    )


def run_groups(samples: Sequence[Sample]) -> list[frozenset[Group]]:
    """Find the runs of like samples within each class, unless the data names its own groups.

    The first of a chain of copies stands for all of it.
    """
    named = {
        (s.label, frozenset(o for o in s.origins if o[0] not in (SAMPLE, COPIES))) for s in samples
    }
    is_named = len(named) > len({sample.label for sample in samples})
    signatures = [sample.fingerprint.signature for sample in samples if sample.fingerprint]
    if is_named or len(signatures) < len(samples):
        return [frozenset()] * len(samples)
    classes: dict[str, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, sample in enumerate(samples):
        classes[sample.label][(*sample.origins_of(COPIES), number)[0]].append(number)
    runs = order.runs_in(
        [np.array([signatures[own[0]] for own in chains.values()]) for chains in classes.values()]
    )
    groups = [frozenset[Group]()] * len(samples)
    for (label, chains), numbers in zip(classes.items(), runs, strict=True):
        if numbers.any():
            for members, run in zip(chains.values(), numbers, strict=True):
                for member in members:
                    groups[member] = frozenset({(RUN, f"{run} of {label}")})
    return groups


def recording_groups(samples: Sequence[Sample]) -> list[frozenset[Group]]:
    """Make groups of the named recordings, or of the runs within them if a class has just one."""
    groups = [frozenset(o for o in sample.origins if o[0] == RECORDING) for sample in samples]
    recordings_of = defaultdict(set)
    for sample, own in zip(samples, groups, strict=True):
        recordings_of[sample.label].add(own)
    if min(map(len, recordings_of.values())) > 1:
        return groups
    return run_groups(
        [replace(s, origins=s.origins - own) for s, own in zip(samples, groups, strict=True)]
    )


def in_groups(samples: Sequence[Sample], groups: Sequence[frozenset[Group]]) -> tuple[Sample, ...]:
    """Add groups to samples. Chains and runs become origins too, and so are left out whole."""
    grouped = []
    for sample, own in zip(samples, groups, strict=True):
        whole = {group for group in own if group[0] in (COPIES, RUN, RECORDING)}
        if own:
            sample = replace(sample, groups=sample.groups | own, origins=sample.origins | whole)
        grouped.append(sample)
    return tuple(grouped)
