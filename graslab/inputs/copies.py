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
SHINGLE_VALUES, LEAST_DISTINCT = 12, 8  # the values by which an overlap is first noticed

OUTLINE_SIDE = 16  # of the coarse pictures whose correlations suggest near copies
COMPARED_AT_ONCE, PARTITIONS = 2048, 2  # a larger class is cut into like parts, in so many ways
OTHERS = 200  # pictures of the whole set, which show a small class how alike unrelated ones are
REFERENCE_RANK = 20  # a picture's neighbour of this rank is taken to be no copy of it
# A near copy differs from a picture by less than these shares of what its reference does.
OUTLINE_SHARE, DETAIL_SHARE = 0.5, 0.45
# In a long burst the reference is a copy too, so no reference counts as more alike than these.
MOST_REFERENCE_OUTLINE, MOST_REFERENCE_DETAIL = 0.95, 0.7
REFERENCES_TRIED = 30
LEAST_CLIP_CORRELATION = 0.97  # compression changes a clip's faint detail, so its outline decides


def exact_copies(samples: Sequence[Sample]) -> Iterator[Copies]:
    """Find samples that have a file of the same values, under any name, format or label."""
    holders = defaultdict(set)
    for number, sample in enumerate(samples):
        for digest in sample.fingerprint.digests if sample.fingerprint else ():
            holders[digest].add(number)
    return (tuple(sorted(numbers)) for numbers in holders.values() if len(numbers) > 1)


def overlapping(samples: Sequence[Sample]) -> Iterator[Copies]:
    """Find the pairs of series of which one begins within the other, and goes on as it does."""
    if samples[0].kind != "series" or not all(sample.sources for sample in samples):
        return
    series = [np.asarray(sample.load()) for sample in samples]
    rows = ceil(SHINGLE_VALUES / series[0].shape[1])
    weights = np.random.default_rng(0).integers(1, 2**62, (rows, series[0].shape[1]), np.uint64)
    hashes, begins_with = [_hashes(values, weights) for values in series], defaultdict(list)
    for number, values in enumerate(series):
        if len(hashes[number]) and len(set(values[:rows].flat)) >= LEAST_DISTINCT:
            begins_with[int(hashes[number][0])].append(number)
    for number, values in enumerate(series):
        own = hashes[number].tolist()
        for key in begins_with.keys() & own:
            start = own.index(key)
            for other in begins_with[key]:
                shared = min(len(series[other]), len(values) - start)
                if other != number and np.array_equal(
                    series[other][:shared], values[start:][:shared]
                ):
                    yield number, other


def near_copies(samples: Sequence[Sample]) -> Iterator[Copies]:
    """Find pairs of pictures or clips of one class that are far more alike than its others.

    How alike unrelated samples are depends on the set: digits and aligned faces agree closely. So
    each picture is judged against a reference, which is a neighbour too far down to be a copy.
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
        pairs = _alike_in_detail(
            pictures, sorted(correlations, key=lambda pair: -correlations[pair]), references
        )
    yield from ((numbers[first], numbers[second]) for first, second in pairs)


def _hashes(values: Array, weights: Array) -> Array:
    """Hash each run of as many rows as there are weights."""
    bits, count = (
        np.ascontiguousarray(values, float).view(np.uint64),
        len(values) - len(weights) + 1,
    )
    bits = bits ^ (bits >> np.uint64(32))  # as the low bits of a whole number are all zero
    return np.sum([bits[k : k + max(0, count)] @ row for k, row in enumerate(weights)], axis=0)


def _outlines(pictures: Sequence[Array]) -> Array:
    """Make unit vectors whose inner products are the pictures' coarse correlations."""
    rows = np.array([likeness.shrunk(picture, OUTLINE_SIDE).ravel() for picture in pictures])
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)


def _alike_in_outline(outlines: Array, labels: Array) -> tuple[dict[tuple[int, int], float], Array]:
    """Find the correlation of each pair of classmates that stands out, and each one's reference."""
    pairs, references = {}, np.zeros(len(outlines), int)
    others, random = spread_over(len(outlines), OTHERS), np.random.default_rng(0)
    for members in np.split(
        order := np.argsort(labels, kind="stable"),
        np.unique(labels[order], return_index=True)[1][1:],
    ):
        ways = PARTITIONS if len(members) > COMPARED_AT_ONCE else 1
        for part in (part for _ in range(ways) for part in _like_parts(outlines, members, random)):
            columns = np.r_[part, np.setdiff1d(others, part)]
            correlations = outlines[part] @ outlines[columns].T
            np.fill_diagonal(correlations, -1)
            rank = min(REFERENCE_RANK, len(columns) // 2)
            usual = np.partition(correlations, -rank, axis=1)[:, [-rank]]
            references[part] = columns[(correlations == usual).argmax(axis=1)]
            least = 1 - OUTLINE_SHARE * (1 - usual.clip(max=MOST_REFERENCE_OUTLINE))
            for row, column in np.argwhere(correlations[:, : len(part)] > np.maximum(least, usual)):
                first, second = sorted([int(part[row]), int(part[column])])
                pairs[first, second] = float(correlations[row, column])
    return pairs, references


def _like_parts(outlines: Array, members: Array, random: np.random.Generator) -> list[Array]:
    """Halve a class until its parts are small, along directions that seldom part two copies."""
    if len(members) <= COMPARED_AT_ONCE:
        return [members] if len(members) > 1 else []
    first, second = outlines[random.choice(members, 2, replace=False)]
    halves = np.array_split(members[np.argsort(outlines[members] @ (first - second))], 2)
    return [part for half in halves for part in _like_parts(outlines, half, random)]


def _alike_in_detail(
    pictures: Sequence[Array], pairs: Sequence[tuple[int, int]], references: Array
) -> list[tuple[int, int]]:
    """Keep the pairs that share detail, or that a chain of such pairs joins."""
    if not pairs:
        return []
    from scipy.cluster.hierarchy import DisjointSet

    tried = [pairs[k][0] for k in spread_over(len(pairs), REFERENCES_TRIED)]
    usual = np.median([likeness.shared_detail(pictures[k], pictures[references[k]]) for k in tried])
    least = 1 - DETAIL_SHARE * (1 - min(float(usual), MOST_REFERENCE_DETAIL))
    chains = DisjointSet(number for pair in pairs for number in pair)
    for a, b in pairs:
        if not chains.connected(a, b) and likeness.shared_detail(pictures[a], pictures[b]) > least:
            chains.merge(a, b)
    return [pair for pair in pairs if chains.connected(*pair)]
