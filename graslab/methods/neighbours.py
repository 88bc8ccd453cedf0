"""Finding samples that are too alike to be compared, because they were recorded together.

Windows of one recording, frames of one video and photos of one burst lie next to each other, and
leaving out just one of them measures memory. They are kept apart by h-block validation (Burman,
Chow and Nolan 1994).
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil

import numpy as np

from graslab.arrays import Array
from graslab.inputs.samples import Sample
from graslab.steps import Points
from graslab.steps.factors import Choice

OVERLAP = "{} samples share rows with others"
LEAST_CLASS = 4  # samples, for their order to show anything
MOST_COMPARED, LONGEST_STRETCH = 1000, 200  # samples in all, and of one class
SHUFFLES, DEVIATIONS = 200, 4  # by so many standard deviations, neighbours must beat chance
MARGIN = 1.5  # on the lag, which can come out short
LEAST_RECORDINGS = 3  # of a class; a longer lag would leave a probe too little of it to meet
BLOCKS = 5  # in which a gallery's own choices leave out neighbours
SHINGLE_VALUES, LEAST_DISTINCT = 12, 8  # the values by which an overlap is first noticed


def are_unknown(samples: Sequence[Sample]) -> bool:
    """Whether the data names no people and no recordings that would keep them apart already."""
    is_single = (len(sample.groups - {sample.name}) == 0 for sample in samples)
    return all(is_single) and not any(s.people or s.recording or s.near for s in samples)


def audited(
    samples: Sequence[Sample], points_of: Callable[[Sequence[Sample]], Points] | None
) -> tuple[tuple[Sample, ...], str]:
    """The samples, with any neighbours kept apart; and what shows that they are neighbours.

    Args:
        points_of: Embeds samples. Without it, their order is not tested.
    """
    evidence, pairs = [], overlapping(samples)
    if pairs:
        evidence.append(OVERLAP.format(len(set().union(*pairs))))
        if (chained := in_recordings(samples, pairs))[0].recording:
            return chained, evidence[0]
    if points_of and (runs := stretches(samples)):
        points = points_of([samples[place] for run in runs for place in run])
        edges = np.cumsum([0, *map(len, runs)])
        if lag := lag_in(points, [range(*span) for span in pairwise(edges)]):
            evidence.append(f"samples up to {lag} places apart within a class are unusually alike")
            samples = kept_apart(samples, lag)
    return in_recordings(samples, pairs) if pairs else tuple(samples), ", and ".join(evidence)


def stretches(samples: Sequence[Sample]) -> list[list[int]]:
    """The positions of the samples that the test compares: a run of each class, in order."""
    places = defaultdict(list)
    for place, sample in enumerate(samples):
        places[sample.label].append(place)
    runs = [own for own in places.values() if len(own) >= LEAST_CLASS]
    length = int(np.clip(MOST_COMPARED / max(1, len(runs)), 2 * LEAST_CLASS, LONGEST_STRETCH))
    return [own[:length] for own in runs[: MOST_COMPARED // LEAST_CLASS]]


def lag_in(points: Points, runs: Sequence[Sequence[int]]) -> int:
    """How many places apart two classmates must be, to be no more alike than any; 0 if all are."""
    classes = (points.take(list(run)).described(Choice()) for run in runs)
    ranks = [_likeness_ranks(own.kernel(own)) for own in classes]
    if not ranks or _lead_of_neighbours(ranks) < DEVIATIONS:
        return 0
    longest = max(1, int(np.median([len(own) for own in ranks])) // LEAST_RECORDINGS)
    for lag in range(2, longest):
        at_lag = np.concatenate([own.diagonal(lag) for own in ranks])
        beyond = np.concatenate([own[np.triu_indices(len(own), lag + 1)] for own in ranks])
        if at_lag.mean() <= beyond.mean() + beyond.std() / np.sqrt(len(at_lag)):
            return min(longest, ceil(MARGIN * lag))
    return longest


def kept_apart(samples: Sequence[Sample], lag: int) -> tuple[Sample, ...]:
    """None then meets a sample within `lag` places of its own place in its class, in any class."""
    sizes, places = defaultdict[str, int](int), []
    for sample in samples:
        places.append(sizes[sample.label])
        sizes[sample.label] += 1
    block = np.median(list(sizes.values())) / BLOCKS
    return tuple(
        replace(
            sample,
            near=frozenset(f"place {k}" for k in range(place, place + lag + 1)),
            recording=f"block {int(place // block)}",
        )
        for sample, place in zip(samples, places, strict=True)
    )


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
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs)), np.array(pairs, np.int32).T), shape=(len(samples),) * 2)
    chains = connected_components(graph, directed=False)[1]
    chains_of, overlaps = defaultdict(set), defaultdict(set)
    for sample, chain in zip(samples, chains, strict=True):
        chains_of[sample.label].add(chain)
    if min(map(len, chains_of.values())) > 1:
        names = (f"recording {chain}" for chain in chains)
        return tuple(
            replace(s, near=frozenset([n]), recording=n)
            for s, n in zip(samples, names, strict=True)
        )
    for first, second in pairs:
        for number in (first, second):
            overlaps[number].add(f"overlap {first} {second}")
    return tuple(replace(s, near=s.near | overlaps[k]) for k, s in enumerate(samples))


def _likeness_ranks(kernel: Array) -> Array:
    """How each of two classmates ranks the other, from 0 for the least alike to 1: (n, n)."""
    squared_distances = np.add.outer(kernel.diagonal(), kernel.diagonal()) - 2 * kernel
    np.fill_diagonal(squared_distances, -np.inf)
    nearer = squared_distances[:, None] < squared_distances[..., None]
    tied = squared_distances[:, None] == squared_distances[..., None]
    ranks = (len(kernel) - 0.5 - nearer.sum(axis=2) - tied.sum(axis=2) / 2) / (len(kernel) - 2)
    return (ranks + ranks.T) / 2


def _lead_of_neighbours(ranks: Sequence[Array]) -> float:
    """In standard deviations of the same sum under shuffling."""
    random, found, by_chance = np.random.default_rng(0), 0.0, np.zeros(SHUFFLES)
    for own in ranks:
        orders = random.permuted(np.tile(np.arange(len(own)), (SHUFFLES, 1)), axis=1)
        found += own.diagonal(1).sum()
        by_chance += own[orders[:, :-1], orders[:, 1:]].sum(axis=1)
    return float((found - by_chance.mean()) / (by_chance.std() or np.inf))
