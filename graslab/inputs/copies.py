"""Finding the samples that are certain to be dependent: copies, and series that share rows.

Each search yields tuples of positions. The samples of one tuple are copies of one another.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.imaging import likeness
from graslab.inputs.samples import Sample

Copies = tuple[int, ...]
SHINGLE_VALUES = 12  # an overlap is first noticed by a hash of this many values at a series' start
LEAST_DISTINCT = 8  # so many of those values must be distinct

OUTLINE_SIDE = 16  # the side of the outlines: coarse pictures whose correlations suggest copies
COMPARED_AT_ONCE = 2048  # a larger class is split into parts of similar pictures
PARTITIONS = 2  # the number of different ways in which it is split
UNRELATED_PICTURES = 200  # taken from all classes, to show how alike unrelated pictures are
REFERENCE_RANK = 20  # a picture's neighbour of this rank is taken to be no copy of it
# A near copy differs from a picture by less than these shares of what its reference does.
OUTLINE_SHARE, DETAIL_SHARE = 0.5, 0.45
# In a long burst the reference is a copy too, so no reference counts as more alike than these.
MOST_REFERENCE_OUTLINE, MOST_REFERENCE_DETAIL = 0.95, 0.7
REFERENCES_TRIED = 30
LEAST_CLIP_CORRELATION = 0.97  # compression changes a clip's faint detail, so its outline decides


def exact_copies(samples: Sequence[Sample]) -> Iterator[Copies]:
    """Find the samples that hold a file with identical values, under any name, format or label."""
    holders = defaultdict(set)
    for number, sample in enumerate(samples):
        if sample.fingerprint:
            for digest in sample.fingerprint.digests:
                holders[digest].add(number)
    return (tuple(sorted(numbers)) for numbers in holders.values() if len(numbers) > 1)


def overlapping(samples: Sequence[Sample]) -> Iterator[Copies]:
    """Find the pairs of series in which one starts within the other, with identical shared rows."""
    if samples[0].kind != "series" or not all(sample.sources for sample in samples):
        return
    series = [np.asarray(sample.load()) for sample in samples]
    rows = ceil(SHINGLE_VALUES / series[0].shape[1])
    weights = np.random.default_rng(0).integers(1, 2**62, (rows, series[0].shape[1]), np.uint64)
    hashes = [_hashes(values, weights) for values in series]
    begins_with = defaultdict(list)
    for number, values in enumerate(series):
        if len(hashes[number]) and len(set(values[:rows].flat)) >= LEAST_DISTINCT:
            begins_with[int(hashes[number][0])].append(number)
    for number, values in enumerate(series):
        window_hashes = hashes[number].tolist()
        for key in begins_with.keys() & window_hashes:
            start = window_hashes.index(key)
            for other in begins_with[key]:
                if other == number:
                    continue
                shared = min(len(series[other]), len(values) - start)
                if np.array_equal(series[other][:shared], values[start:][:shared]):
                    yield number, other


def near_copies(samples: Sequence[Sample]) -> Iterator[Copies]:
    """Find the pairs of pictures or clips of one class that are far more alike than is usual.

    How alike unrelated samples are depends on the data set: digits and aligned faces agree closely.
    So each picture is judged against a reference, which is a neighbour too distant to be a copy.
    """
    thumbnails = {
        number: sample.fingerprint.thumbnail
        for number, sample in enumerate(samples)
        if sample.fingerprint and sample.fingerprint.thumbnail.size
    }
    if len(thumbnails) < 2:
        return
    numbers, pictures = list(thumbnails), list(thumbnails.values())
    labels = np.array([samples[number].label for number in numbers])
    correlations, references = _alike_in_outline(_outlines(pictures), labels)
    if samples[0].kind == "clip":
        pairs = [pair for pair, value in correlations.items() if value > LEAST_CLIP_CORRELATION]
    else:
        most_alike_first = sorted(correlations, key=lambda pair: -correlations[pair])
        pairs = _alike_in_detail(pictures, most_alike_first, references)
    yield from ((numbers[first], numbers[second]) for first, second in pairs)


def _hashes(values: Array, weights: Array) -> Array:
    """Hash each sliding window of rows. A window has as many rows as `weights` has."""
    bits = np.ascontiguousarray(values, float).view(np.uint64)
    count = len(values) - len(weights) + 1
    bits = bits ^ (bits >> np.uint64(32))  # as the low bits of a whole number are all zero
    return np.sum([bits[k : k + max(0, count)] @ row for k, row in enumerate(weights)], axis=0)


def _outlines(pictures: Sequence[Array]) -> Array:
    """Shrink pictures to coarse unit vectors, whose inner products are their correlations."""
    rows = np.array([likeness.shrunk(picture, OUTLINE_SIDE).ravel() for picture in pictures])
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)


def _alike_in_outline(outlines: Array, labels: Array) -> tuple[dict[tuple[int, int], float], Array]:
    """Find the pairs within a class whose coarse pictures are unusually well correlated.

    The result is the correlation of each such pair, and the position of each picture's reference,
    which is a neighbour too distant to be a copy.
    """
    pairs = {}
    references = np.zeros(len(outlines), int)
    others = spread_over(len(outlines), UNRELATED_PICTURES)
    random = np.random.default_rng(0)
    order = np.argsort(labels, kind="stable")
    class_starts = np.unique(labels[order], return_index=True)[1]
    for members in np.split(order, class_starts[1:]):
        ways = PARTITIONS if len(members) > COMPARED_AT_ONCE else 1
        parts = []
        for _ in range(ways):
            parts += _partition(outlines, members, random)
        for part in parts:
            columns = np.r_[part, np.setdiff1d(others, part)]
            correlations = outlines[part] @ outlines[columns].T
            np.fill_diagonal(correlations, -1)
            rank = min(REFERENCE_RANK, len(columns) // 2)
            usual = np.partition(correlations, -rank, axis=1)[:, [-rank]]
            references[part] = columns[(correlations == usual).argmax(axis=1)]
            least = 1 - OUTLINE_SHARE * (1 - usual.clip(max=MOST_REFERENCE_OUTLINE))
            stands_out = correlations[:, : len(part)] > np.maximum(least, usual)
            for row, column in np.argwhere(stands_out):
                first, second = sorted([int(part[row]), int(part[column])])
                pairs[first, second] = float(correlations[row, column])
    return pairs, references


def _partition(outlines: Array, members: Array, random: np.random.Generator) -> list[Array]:
    """Split one class's pictures into parts that are small enough to search for near copies.

    Each halving is at the median along the line between two random pictures, which seldom separates
    two copies. The result is the positions of the pictures in each part.
    """
    if len(members) <= COMPARED_AT_ONCE:
        return [members] if len(members) > 1 else []
    first, second = outlines[random.choice(members, 2, replace=False)]
    halves = np.array_split(members[np.argsort(outlines[members] @ (first - second))], 2)
    return _partition(outlines, halves[0], random) + _partition(outlines, halves[1], random)


def _alike_in_detail(
    pictures: Sequence[Array], pairs: Sequence[tuple[int, int]], references: Array
) -> list[tuple[int, int]]:
    """Keep the pairs of pictures that share fine detail, or that a chain of such pairs joins."""
    if not pairs:
        return []
    from scipy.cluster.hierarchy import DisjointSet

    tried = [pairs[k][0] for k in spread_over(len(pairs), REFERENCES_TRIED)]
    usual = np.median([likeness.shared_detail(pictures[k], pictures[references[k]]) for k in tried])
    threshold = 1 - DETAIL_SHARE * (1 - min(float(usual), MOST_REFERENCE_DETAIL))
    chains = DisjointSet(number for pair in pairs for number in pair)
    for a, b in pairs:
        if (
            not chains.connected(a, b)
            and likeness.shared_detail(pictures[a], pictures[b]) > threshold
        ):
            chains.merge(a, b)
    return [pair for pair in pairs if chains.connected(*pair)]
