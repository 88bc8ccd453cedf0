"""Merging requests for scores into as few probe x gallery matrices as give the same scores."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from graslab.arrays import Array
from graslab.compute.cache import Cache
from graslab.digests import digest
from graslab.evaluation.trials import Trial
from graslab.inputs.groups import allowed
from graslab.inputs.samples import Sample
from graslab.methods.encoded import gallery_of
from graslab.methods.keys import digest_of
from graslab.methods.selecting import Selected
from graslab.steps import Points, Scores
from graslab.steps.classifier import Cost, is_pairwise, refits

# The fewest probes in a block. Smaller blocks lose less at an interruption, but each passes over
# the whole gallery.
MIN_PAIRWISE_BLOCK = 128
MIN_BLOCK = 16
MAX_ROUNDS = 3  # blocks for each worker, unless the limit on a block's size calls for more


@dataclass(frozen=True, eq=False)
class Request:
    """A request to score some of a trial's probes with the hyperparameters selected for them."""

    name: str
    selected: Selected
    trial: Trial
    rows: Array

    @cached_property
    def probes(self) -> tuple[Sample, ...]:
        return tuple(self.trial.probes[row] for row in self.rows)


class Comparison:
    """The score matrices of some probes against one gallery, for classifiers of the same embedding.

    Attributes:
        is_pairwise: Whether a score depends on its two samples alone. If so, every pair is scored,
            and the pairs that a trial leaves out are masked later.
        candidates: A request for each distinct candidate (a classifier with fixed hyperparameters),
            by its key.
        rows: For each candidate, the positions of the probes that it must score, in order.
        scores: For each candidate, the scores of those rows.
    """

    def __init__(self, requests: Sequence[Request], gallery: tuple[Sample, ...]) -> None:
        first = requests[0]
        classifier = first.selected.candidate.classifier
        self.name = first.name
        self.encoder = first.selected.encoder
        self.seed = first.trial.seed
        self.requests = requests
        self.gallery = gallery
        self.is_pairwise = is_pairwise(classifier)
        self.leaves_out = first.trial.leaves_out and not self.is_pairwise
        self.probes = _distinct(request.probes for request in requests)
        if self.leaves_out and refits(classifier):  # keep each fold in as few blocks as can be
            self.probes = tuple(sorted(self.probes, key=lambda sample: sorted(sample.groups)))
        self.candidates = {request.selected.key: request for request in requests}
        wanted: dict[str, list[int]] = defaultdict(list)
        for request in requests:
            wanted[request.selected.key] += self._rows_of(request)
        self.rows = {key: np.unique(rows) for key, rows in wanted.items()}
        self.scores: dict[str, Scores] = {}

    @cached_property
    def points(self) -> Points:
        """The gallery's labelled points, which are computed when first needed."""
        return gallery_of(self.encoder, self.gallery, self.seed)

    def cost(self, key: str, probes: int) -> Cost:
        """Estimate the cost of scoring so many probes with the candidate that has this key."""
        return self.candidates[key].selected.candidate.cost(probes, self.points, self.leaves_out)

    def remaining(self, cache: Cache, workers: int, siblings: int) -> Iterator["Block"]:
        """Load the scores that earlier runs cached, and yield the blocks that remain to be scored.

        The cuts do not depend on what is done already, so a resumed run does the same arithmetic as
        an uninterrupted one. `siblings` is the number of comparisons that share the workers.
        """
        missing = {key: self._load_cached_rows(cache, key) for key in self.rows}
        count = len(self.probes)
        if not any(map(len, missing.values())):
            return
        costs = [self.cost(key, count) for key in self.rows]
        size = block_size(count, costs, self.is_pairwise, max(2, workers), siblings)
        for rows in np.array_split(np.arange(count), ceil(count / size)):
            lacking = {key: np.intersect1d(rows, own) for key, own in missing.items()}
            lacking = {key: own for key, own in lacking.items() if len(own)}
            if lacking:
                yield Block(self, np.unique(np.concatenate(list(lacking.values()))), lacking)

    def store(self, cache: Cache, key: str, rows: Array, part: Scores) -> None:
        """Put one candidate's scores for some rows into its matrix, and into the cache."""
        self.scores[key].put(self.rows[key].searchsorted(rows), part)
        arrays = {name: array for name, array in vars(part).items() if array is not None}
        arrays["probes"] = self._row_keys[rows]
        block_key = digest(arrays["probes"].tobytes().decode())
        cache.put(f"{digest(self._gallery_key, key)}/{block_key}", arrays)

    def answer(self, request: Request) -> Scores:
        """Extract one request's scores. Pairs that the trial leaves out have infinite distance."""
        key = request.selected.key
        trial = request.trial
        scores = self.scores[key]
        rows = self.rows[key].searchsorted(self._rows_of(request))
        if not self.is_pairwise:
            is_all = np.array_equal(rows, np.arange(len(scores.distances)))
            return scores if is_all else scores.take(rows)
        column_of = _positions_of(self.gallery)
        columns = np.array([column_of[sample.identity] for sample in trial.gallery])
        distances = scores.distances[np.ix_(rows, columns)]
        if trial.leaves_out:
            distances[~allowed(request.probes, trial.gallery)] = np.inf
        return Scores(distances)

    def _rows_of(self, request: Request) -> list[int]:
        return [self._row_of[probe.identity] for probe in request.probes]

    @cached_property
    def _row_of(self) -> dict[Hashable, int]:
        return _positions_of(self.probes)

    def _load_cached_rows(self, cache: Cache, key: str) -> Array:
        """Start a candidate's matrix with the cached rows, and return the rows still missing."""
        classifier = self.candidates[key].selected.candidate.classifier
        rows = self.rows[key]
        self.scores[key] = Scores.blank(len(rows), self.points.labels, classifier.scores_classes)
        is_missing = np.ones(len(rows), bool)
        row_keys = self._row_keys[rows]
        for block in cache.get_all(digest(self._gallery_key, key)):
            places = {row_key: place for place, row_key in enumerate(block["probes"])}
            found = np.flatnonzero([row_key in places for row_key in row_keys])
            stored = Scores(block["distances"], block.get("matches"))
            self.scores[key].put(found, stored.take([places[k] for k in row_keys[found]]))
            is_missing[found] = False
        return rows[is_missing]

    @cached_property
    def _row_keys(self) -> Array:
        """The key under which each probe's row of scores is cached."""
        if self.leaves_out:
            return np.array([digest(s.key, sorted(s.groups)) for s in self.probes], "S32")
        return np.array([sample.key for sample in self.probes], "S32")

    @cached_property
    def _gallery_key(self) -> str:
        """A hash of all that a row of scores depends on, except its probe and its candidate."""
        parts: list[object] = [self.points.store.key]
        if not self.is_pairwise:
            labels = [sample.label for sample in self.gallery]
            table = self.points.table
            parts += [labels, table.units, table.links, self.seed]
        if self.leaves_out:
            parts.append([sample.groups for sample in self.gallery])
        return digest_of(parts)


class Block(NamedTuple):
    """One task's share of the probes to score, with the rows that each classifier still lacks."""

    comparison: Comparison
    rows: Array
    lacking: dict[str, Array]

    @property
    def probes(self) -> list[Sample]:
        return [self.comparison.probes[row] for row in self.rows]

    @property
    def pairs(self) -> int:
        return len(self.rows) * len(self.comparison.gallery)


def plan(requests: Iterable[Request]) -> list[Comparison]:
    """Group requests into comparisons, each of which is scored as one matrix per candidate.

    Requests are grouped if they have the same points of the same gallery, and leave samples out in
    the same way.
    """
    by_candidate = defaultdict(list)
    for request in requests:
        by_candidate[request.selected.encoder.key, request.selected.key].append(request)
    families: dict[Hashable, tuple[list[Request], tuple[Sample, ...]]] = {}
    for (points_key, _), alike in by_candidate.items():
        classifier = alike[0].selected.candidate.classifier
        merged = _merged_gallery(alike) if is_pairwise(classifier) else None
        for request in alike:
            gallery = merged or request.trial.gallery
            sharing: Hashable = tuple(sample.identity for sample in gallery)
            if not is_pairwise(classifier):
                sharing = request.trial.learning_key, refits(classifier)
            members, _ = families.setdefault((points_key, sharing), ([], gallery))
            members.append(request)
    return [Comparison(members, gallery) for members, gallery in families.values()]


def block_size(
    probes: int, costs: Sequence[Cost], is_pairwise: bool, workers: int, siblings: int
) -> int:
    """Return the number of probes in a block, such that the workers finish at about one time."""
    largest = min(cost.block for cost in costs)
    if is_pairwise:
        least = MIN_PAIRWISE_BLOCK
        blocks = max(2, workers / siblings)
    elif all(cost.is_one_piece for cost in costs):
        least = probes
        blocks = 1
    else:
        worthwhile = max(cost.worthwhile_block for cost in costs)
        affordable_rounds = min(probes // (worthwhile * workers), MAX_ROUNDS)
        rounds = max(affordable_rounds, ceil(probes / (largest * workers)))
        least = MIN_BLOCK
        blocks = ceil(rounds * workers / siblings)
    return min(max(least, ceil(probes / blocks)), largest)


def _merged_gallery(requests: Sequence[Request]) -> tuple[Sample, ...] | None:
    """Return the union of the requests' galleries, or None if that means scoring more pairs.

    The requests must share a candidate whose scores depend on their two samples alone.
    """
    by_gallery = defaultdict(list)
    for request in requests:
        identities = tuple(sample.identity for sample in request.trial.gallery)
        by_gallery[identities].append(request.probes)
    pairs_apart = sum(len(gallery) * len(_distinct(own)) for gallery, own in by_gallery.items())
    merged = _distinct(request.trial.gallery for request in requests)
    pairs_merged = len(merged) * len(_distinct(request.probes for request in requests))
    return merged if pairs_merged <= pairs_apart else None


def _distinct(sides: Iterable[Iterable[Sample]]) -> tuple[Sample, ...]:
    """Join lists of samples, and keep each sample once."""
    return tuple({sample.identity: sample for side in sides for sample in side}.values())


def _positions_of(samples: Iterable[Sample]) -> dict[Hashable, int]:
    return {sample.identity: place for place, sample in enumerate(samples)}
