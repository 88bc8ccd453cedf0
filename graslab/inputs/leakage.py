"""Finding samples that are too alike to be compared, because they were recorded together.

Windows of one recording, frames of one video and photos of one burst lie next to each other, and
leaving out just one of them measures memory.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from graslab.inputs import order
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.groups import RECORDING, SAMPLE, TAKE, components
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source

OVERLAP = "{} samples share rows with others"
SHINGLE_VALUES, LEAST_DISTINCT = 12, 8  # the values by which an overlap is first noticed


def are_unknown(samples: Sequence[Sample]) -> bool:
    """Tell whether the data names no people and no recordings that would tell them apart."""
    return len({origin for s in samples for origin in s.origins if origin[0] != SAMPLE}) <= 1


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


def with_recordings_apart(samples: Sequence[Sample]) -> tuple[tuple[Sample, ...], str]:
    """Make groups of the named recordings. If a class has just one, find finer groups within."""
    recordings_of = defaultdict(set)
    for sample in samples:
        recordings_of[sample.label].update(sample.origins_of(RECORDING))
    if min(map(len, recordings_of.values())) < 2:
        return with_found_groups([replace(s, origins=s.origins & s.groups) for s in samples])
    grouped = tuple(replace(sample, groups=sample.groups | sample.origins) for sample in samples)
    return grouped, "the data names their recordings"


def with_found_groups(samples: Sequence[Sample]) -> tuple[tuple[Sample, ...], str]:
    """Put samples that were recorded together into groups, and say what shows that they were."""
    if not are_unknown(samples):
        return tuple(samples), ""
    evidence, pairs = [], overlapping(samples)
    if pairs:
        evidence.append(OVERLAP.format(len(set().union(*pairs))))
        if (chained := in_recordings(samples, pairs))[0].origins_of(TAKE):
            return chained, evidence[0]
    found = with_runs(samples)
    evidence += ["successive samples of a class are unusually alike"] if found else []
    samples = found or samples
    return in_recordings(samples, pairs) if pairs else tuple(samples), ", and ".join(evidence)


def with_runs(samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """Put each run of like samples within a class into a group. There are none without any run."""
    signatures = [sample.fingerprint.signature for sample in samples if sample.fingerprint]
    if len(signatures) < len(samples):
        return ()
    members = defaultdict(list)
    for place, sample in enumerate(samples):
        members[sample.label].append(place)
    runs = order.runs_in([np.array([signatures[k] for k in own]) for own in members.values()])
    if runs is None:
        return ()
    grouped = list(samples)
    for (label, places), numbers in zip(members.items(), runs, strict=True):
        for place, number in zip(places, numbers, strict=True) if numbers.any() else ():
            run, sample = {(TAKE, f"run {number} of {label}")}, samples[place]
            grouped[place] = replace(
                sample, groups=sample.groups | run, origins=sample.origins | run
            )
    return tuple(grouped)


def overlapping(samples: Sequence[Sample]) -> list[tuple[int, int]]:
    """The pairs of series of which one begins with rows that the other ends with."""
    if samples[0].kind != "series" or not all(sample.sources for sample in samples):
        return []
    series = [np.asarray(sample.load()) for sample in samples]
    rows = ceil(SHINGLE_VALUES / series[0].shape[1])
    weights = np.random.default_rng(0).integers(1, 2**62, (rows, series[0].shape[1]), np.uint64)
    hashes, begins_with = [], defaultdict(list)
    for number, values in enumerate(series):
        bits, count = np.ascontiguousarray(values, float).view(np.uint64), len(values) - rows + 1
        bits = bits ^ (bits >> np.uint64(32))  # as the low bits of a whole number are all zero
        hashes.append(np.sum([bits[k : k + max(0, count)] @ weights[k] for k in range(rows)], 0))
        if count > 0 and len(set(values[:rows].flat)) >= LEAST_DISTINCT:
            begins_with[int(hashes[-1][0])].append(number)
    pairs = []
    for number, own in enumerate(hashes):
        for start, key in enumerate(own.tolist()):
            for other in begins_with.get(key, ()):
                shared = min(len(series[other]), len(series[number]) - start)
                is_a_copy = not start and len(series[other]) == len(series[number])
                if not is_a_copy and np.array_equal(
                    series[other][:shared], series[number][start:][:shared]
                ):
                    pairs.append((number, other))
    return pairs


def in_recordings(samples: Sequence[Sample], pairs: list[tuple[int, int]]) -> tuple[Sample, ...]:
    """Chains of overlapping samples are recordings, which never meet.

    Where a class has just one, nothing would be left to match. Then only the overlaps part them.
    """
    chains = components(len(samples), pairs)
    chains_of, overlaps = defaultdict(set), defaultdict(set)
    for sample, chain in zip(samples, chains, strict=True):
        chains_of[sample.label].add(chain)
    if min(map(len, chains_of.values())) > 1:
        takes = ({(TAKE, f"recording {chain}")} for chain in chains)
        return tuple(
            replace(sample, groups=sample.groups | take, origins=sample.origins | take)
            for sample, take in zip(samples, takes, strict=True)
        )
    for first, second in pairs:
        for number in (first, second):
            overlaps[number].add(("overlap", f"{first} {second}"))
    return tuple(replace(s, groups=s.groups | overlaps[k]) for k, s in enumerate(samples))
