"""Merging what is asked for into as few probe x gallery matrices as give the same scores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from graslab.arrays import Array
from graslab.compute.cache import Cache
from graslab.digests import digest
from graslab.errors import blaming
from graslab.evaluation.trials import Trial
from graslab.inputs.groups import allowed
from graslab.inputs.samples import Sample
from graslab.methods import Model
from graslab.methods.matching import Matcher
from graslab.steps import Points, Scores
from graslab.steps.base import cache_key
from graslab.steps.classifier import Cost, refits
from graslab.steps.factors import Choice

# Probes in a block. Smaller blocks lose less at an interruption, but each passes over the gallery.
LEAST_PAIRWISE_BLOCK, LEAST_BLOCK = 128, 16
MOST_ROUNDS = 3  # of blocks, for each worker


@dataclass(eq=False)
class Request:
    """For one model's scores of a trial's probes. The engine fills in the answer.

    Attributes:
        tuned: The values of `tune` that the model has.
        comparison: Holds the scores.
        thresholds: For each probe, where impostors are to be refused.
    """

    model: Model
    trial: Trial
    tuned: Choice = field(default_factory=Choice)
    comparison: "Comparison" = field(init=False)
    thresholds: Array | None = None

    def scores(self) -> Scores:
        """Their choices include the tuned values, and any values that the gallery overruled."""
        values, recipe = dict(self.tuned.values), self.model.recipe
        for given, used in zip(self.model.pipeline.unadapted.steps, recipe.steps, strict=True):
            asked_for = given.model_dump(mode="json")
            for key, value in used.model_dump(mode="json").items():
                if asked_for[key] not in (None, value):
                    values[key] = str(value)
        scores = self.comparison.of_trial(recipe.key, self.trial)
        update = {"values": tuple(values.items())}
        choices = (choice.model_copy(update=update) for choice in scores.choices)
        return replace(scores, choices=np.fromiter(choices, object)) if values else scores


class Comparison:
    """Some probes against one gallery, by models that differ only in their classifiers.

    Attributes:
        models: By the keys of their recipes, as are their `scores`.
        is_pairwise: If so, it scores every pair, and what a trial leaves out is masked later.
    """

    def __init__(
        self,
        models: dict[str, Model],
        probes: tuple[Sample, ...],
        is_pairwise: bool,
        leaves_out: bool,
    ) -> None:
        self.models, self.probes = models, probes
        self.is_pairwise, self.leaves_out = is_pairwise, leaves_out
        self.first = next(iter(models.values()))  # which has the gallery and the pipeline of all
        self.scores: dict[str, Scores] = {}

    @cached_property
    def points(self) -> Points:
        return self.first.points()

    def matcher(self, key: str) -> Matcher:
        return Matcher(self.models[key].recipe.classify, self.points)

    def remaining(self, cache: Cache, workers: int, siblings: int) -> Iterator["Block"]:
        """Take what earlier runs finished, and cut the rest into blocks.

        The cuts do not depend on what is done already, so a resumed run does the same arithmetic
        as an uninterrupted one. `siblings` is the number of comparisons that share the workers.
        """
        missing, count = {key: self._recall(cache, key) for key in self.models}, len(self.probes)
        if not any(is_missing.any() for is_missing in missing.values()):
            return
        costs = [self.matcher(key).cost(count, self.leaves_out) for key in self.models]
        size = block_size(count, costs, self.is_pairwise, max(2, workers), siblings)
        for rows in np.array_split(np.arange(count), ceil(count / size)):
            if lacking := [key for key in missing if missing[key][rows].any()]:
                is_missing = np.any([missing[key][rows] for key in lacking], axis=0)
                yield Block(self, rows[is_missing], lacking)

    def store(self, cache: Cache, key: str, rows: Array, part: Scores) -> None:
        self.scores[key].put(rows, part)
        arrays = {name: array for name, array in vars(part).items() if array is not None}
        arrays["choices"] = np.array([choice.model_dump_json() for choice in part.choices])
        arrays["probes"] = self._row_keys[rows]
        cache.put(f"{self._cache_keys[key]}/{digest(arrays['probes'].tobytes().decode())}", arrays)

    def of_trial(self, key: str, trial: Trial) -> Scores:
        """One trial's part of a matrix. It is infinite for the pairs that the trial leaves out."""
        scores, rows = self.scores[key], _positions(trial.probes, self.probes)
        if not self.is_pairwise:
            return scores if rows == list(range(len(self.probes))) else scores.take(rows)
        distances = scores.distances[np.ix_(rows, _positions(trial.gallery, self.first.samples))]
        if trial.leaves_out:
            distances[~allowed(trial.probes, trial.gallery)] = np.inf
        return Scores(distances, None, scores.choices[rows])

    def _recall(self, cache: Cache, key: str) -> Array:
        """Start a matrix with the rows that the cache has. Returns which are still missing."""
        of_classes, count = self.models[key].recipe.classify.scores_classes, len(self.probes)
        self.scores[key] = Scores.blank(count, self.points.labels, of_classes)
        is_missing = np.ones(count, bool)
        for block in cache.get_all(self._cache_keys[key]):
            places = {row_key: place for place, row_key in enumerate(block["probes"])}
            rows = np.flatnonzero([row_key in places for row_key in self._row_keys])
            choices = np.fromiter(map(Choice.model_validate_json, block["choices"]), object)
            stored = Scores(block["distances"], block.get("matches"), choices)
            self.scores[key].put(rows, stored.take([places[k] for k in self._row_keys[rows]]))
            is_missing[rows] = False
        return is_missing

    @cached_property
    def _row_keys(self) -> Array:
        if self.leaves_out:
            return np.array([digest(s.key, sorted(s.ties)) for s in self.probes], "S32")
        return np.array([sample.key for sample in self.probes], "S32")

    @cached_property
    def _cache_keys(self) -> dict[str, str]:
        """For each model, of all that a probe's row of scores depends on, but for the probe."""
        samples, points = self.first.samples, self.points
        parts = [self.first.pipeline.key, digest([sample.key for sample in samples])]
        if not self.is_pairwise:
            labels, near = zip(*((s.label, sorted(s.near)) for s in samples), strict=True)
            parts.append(digest(labels, points.groups.tolist(), points.seed, near))
        if self.leaves_out:
            parts.append(digest([sorted(sample.ties) for sample in samples]))
        return {key: digest(parts, cache_key(m.recipe.classify)) for key, m in self.models.items()}


class Block(NamedTuple):
    """Some rows of a comparison, and the keys of the models that have not scored them."""

    comparison: Comparison
    rows: Array
    keys: list[str]

    @property
    def probes(self) -> list[Sample]:
        return [self.comparison.probes[row] for row in self.rows]

    @property
    def pairs(self) -> int:
        return len(self.rows) * len(self.comparison.first.samples)


def plan(requests: Iterable[Request]) -> list[Comparison]:
    """The comparisons that answer these requests. Each request is given its own."""
    by_recipe = defaultdict(list)
    for request in requests:
        by_recipe[request.model.pipeline.key, request.model.recipe.key].append(request)

    # A family of requests has the same points and trials, and leaves out in the same way.
    families: dict[tuple[str, tuple[Trial, ...], bool, bool], list[Request]] = defaultdict(list)
    for (points_key, _), alike in by_recipe.items():
        model, trials = alike[0].model, tuple(dict.fromkeys(request.trial for request in alike))
        one_point = model.pipeline.points(model.samples[:1])  # which shows its descriptions
        with blaming(model.method):
            is_pairwise = Matcher(model.recipe.classify, one_point).is_pairwise
        families[points_key, trials, is_pairwise, refits(model.recipe.classify)] += alike

    comparisons = []
    for (_, trials, is_pairwise, must_refit), family in families.items():
        for merged in _merged(trials, is_pairwise):
            probes, gallery = _sides(merged)
            leaves_out = merged[0].leaves_out and not is_pairwise
            if leaves_out and must_refit:  # keep each fold in as few blocks as can be
                probes = tuple(sorted(probes, key=lambda sample: sorted(sample.ties)))
            own = [request for request in family if request.trial in merged]
            models = {r.model.recipe.key: replace(r.model, samples=gallery) for r in own}
            comparisons.append(Comparison(models, probes, is_pairwise, leaves_out))
            for request in own:
                request.comparison = comparisons[-1]
    return comparisons


def block_size(
    probes: int, costs: Sequence[Cost], is_pairwise: bool, workers: int, siblings: int
) -> int:
    """The probes in each block, so that the workers finish their last blocks together."""
    largest = min(cost.block for cost in costs)
    if is_pairwise:
        least, blocks = LEAST_PAIRWISE_BLOCK, max(2, workers / siblings)
    elif all(cost.is_one_piece for cost in costs):
        least, blocks = probes, 1
    else:
        worthwhile = max(cost.worthwhile_block for cost in costs)
        affordable_rounds = min(probes // (worthwhile * workers), MOST_ROUNDS)
        rounds = max(affordable_rounds, ceil(probes / (largest * workers)))
        least, blocks = LEAST_BLOCK, ceil(rounds * workers / siblings)
    return min(max(least, ceil(probes / blocks)), largest)


def _merged(trials: Sequence[Trial], is_pairwise: bool) -> list[list[Trial]]:
    """Trials with one gallery share a comparison. For pairwise methods all do, if it saves work."""
    sharing = defaultdict(list)
    for trial in trials:
        gallery = tuple(sample.identity for sample in trial.gallery)
        own_folds = trial if trial.leaves_out else None
        sharing[gallery if is_pairwise else (gallery, trial.seed, own_folds)].append(trial)
    if is_pairwise and _pairs(trials) <= sum(map(_pairs, sharing.values())):
        return [list(trials)]
    return list(sharing.values())


def _sides(trials: Sequence[Trial]) -> tuple[tuple[Sample, ...], tuple[Sample, ...]]:
    """The distinct probes of these trials, and their distinct gallery samples."""
    probes = {sample.identity: sample for trial in trials for sample in trial.probes}
    gallery = {sample.identity: sample for trial in trials for sample in trial.gallery}
    return tuple(probes.values()), tuple(gallery.values())


def _pairs(trials: Sequence[Trial]) -> int:
    probes, gallery = _sides(trials)
    return len(probes) * len(gallery)


def _positions(samples: Iterable[Sample], among: Iterable[Sample]) -> list[int]:
    places = {sample.identity: place for place, sample in enumerate(among)}
    return [places[sample.identity] for sample in samples]
