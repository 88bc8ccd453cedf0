"""Merging what is asked for into as few probe x gallery matrices as give the same scores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil

import numpy as np

from graslab.arrays import Array
from graslab.compute.cache import Cache
from graslab.compute.tasks import Enrolment, NamedRecipe
from graslab.datasets.groups import allowed
from graslab.datasets.samples import Sample
from graslab.digests import digest
from graslab.evaluation.trials import Trial
from graslab.methods import Model, Recipe
from graslab.methods.pipeline import Pipeline
from graslab.steps import Scores

# Probes in a block. Smaller blocks lose less at an interruption, but each passes over the gallery.
LEAST_PAIRWISE_BLOCK, LEAST_BLOCK, WORTHWHILE_BLOCK = 128, 16, 48
MOST_ROUNDS = 3  # of blocks, for each worker


@dataclass(frozen=True, eq=False)
class Request:
    """For one method's scores in one trial."""

    name: str
    recipe: Recipe
    trial: Trial


@dataclass(eq=False)
class Comparison:
    """Some probes against one gallery, by recipes that differ only in their classifiers."""

    gallery: Enrolment
    probes: tuple[Sample, ...]
    recipes: list[NamedRecipe]
    leaves_out: bool  # and so the classifiers must know; a pairwise one's pairs are masked later
    scores: dict[str, Scores] = field(default_factory=dict)  # by the recipe's key
    missing: dict[str, Array] = field(default_factory=dict)  # the rows still to compute

    @cached_property
    def model(self) -> Model:
        return self.gallery.model()

    def of_trial(self, recipe: Recipe, trial: Trial) -> Scores:
        """Infinite for the pairs that the trial leaves out."""
        scores = self.scores[recipe.key]
        rows = _positions(trial.probes, self.probes)
        if not recipe.classify.pairwise:
            return scores if rows == list(range(len(self.probes))) else scores.take(rows)
        distances = scores.distances[np.ix_(rows, _positions(trial.gallery, self.gallery.samples))]
        if trial.leaves_out:
            distances[~allowed(trial.probes, trial.gallery)] = np.inf
        return Scores(distances, None, scores.choices[rows])

    def recall(self, cache: Cache) -> None:
        """Fill in the rows that earlier runs finished, whatever blocks they came in."""
        for _, recipe in self.recipes:
            of_classes = recipe.classify.scores_classes
            scores = Scores.blank(len(self.probes), self.model.gallery.labels, of_classes)
            missing = np.ones(len(self.probes), bool)
            for block in cache.get_all(self._key(recipe)):
                places = {key: place for place, key in enumerate(block["probes"])}
                rows = np.flatnonzero([key in places for key in self._row_keys])
                stored = Scores(block["distances"], block.get("matches"), block["choices"])
                scores.put(rows, stored.take([places[key] for key in self._row_keys[rows]]))
                missing[rows] = False
            self.scores[recipe.key], self.missing[recipe.key] = scores, missing

    def store(self, cache: Cache, recipe: Recipe, rows: Array, part: Scores) -> None:
        self.scores[recipe.key].put(rows, part)
        keys = self._row_keys[rows]
        arrays = {name: array for name, array in vars(part).items() if array is not None}
        cache.put(
            f"{self._key(recipe)}/{digest(keys.tobytes().decode())}", arrays | {"probes": keys}
        )

    def blocks(self, workers: int, siblings: int) -> Iterator["Block"]:
        """What remains of each block. The cuts do not depend on what is done, so a resumed run
        does the same arithmetic as an uninterrupted one. `siblings` share the workers."""
        count = len(self.probes)
        for rows in np.array_split(np.arange(count), ceil(count / self._size(workers, siblings))):
            lacking = {recipe.key: self.missing[recipe.key][rows] for _, recipe in self.recipes}
            if recipes := [named for named in self.recipes if lacking[named[1].key].any()]:
                yield Block(self, rows[np.any(list(lacking.values()), axis=0)], recipes)

    def _size(self, workers: int, siblings: int) -> int:
        count, lanes = len(self.probes), max(2, workers)
        models = [self.model.with_recipe(recipe) for _, recipe in self.recipes]
        costs = [model.cost(count, self.leaves_out) for model in models]
        if models[0].classifier.pairwise:
            size = max(LEAST_PAIRWISE_BLOCK, ceil(count / max(2, workers / siblings)))
        elif all(cost.is_one_piece for cost in costs):
            size = count
        else:
            rounds = np.clip(count // (WORTHWHILE_BLOCK * lanes), 1, MOST_ROUNDS)
            size = max(LEAST_BLOCK, ceil(count / ceil(rounds * lanes / siblings)))
        return min(size, *(cost.block for cost in costs))

    @cached_property
    def _row_keys(self) -> Array:
        if self.leaves_out:
            return np.array([digest(s.key, sorted(s.groups)) for s in self.probes], "S32")
        return np.array([sample.key for sample in self.probes], "S32")

    def _key(self, recipe: Recipe) -> str:
        """Everything that a probe's row of scores depends on, but for the probe."""
        classifier, samples = recipe.classify, self.gallery.samples
        parts = [self.gallery.pipeline.key, recipe.key, [sample.key for sample in samples]]
        if not classifier.pairwise:
            points = self.model.gallery
            parts += [points.labels.tolist(), points.groups.tolist(), str(points.seed)]
        if self.leaves_out:
            parts.append(digest([sorted(sample.groups) for sample in samples]))
        return digest(parts)


@dataclass(frozen=True)
class Block:
    """Some rows of a comparison, and the recipes that lack them."""

    comparison: Comparison
    rows: Array
    recipes: list[NamedRecipe]

    @property
    def probes(self) -> list[Sample]:
        return [self.comparison.probes[row] for row in self.rows]

    @property
    def pairs(self) -> int:
        return len(self.rows) * len(self.comparison.gallery.samples)


def plan(pipelines: dict[Request, Pipeline]) -> dict[Request, Comparison]:
    """The comparison that answers each request, given its pipeline as adapted to its gallery."""
    by_recipe = defaultdict(list)
    for request, pipeline in pipelines.items():
        by_recipe[pipeline.key, pipeline.recipe.key].append(request)
    families = defaultdict(list)  # of recipes with the same points, trials and way of scoring
    for (points, _), requests in by_recipe.items():
        trials = tuple(dict.fromkeys(request.trial for request in requests))
        classifier = requests[0].recipe.classify
        families[points, trials, classifier.pairwise, classifier.refits()].append(requests)

    answers: dict[Request, Comparison] = {}
    for (_, trials, pairwise, _), members in families.items():
        recipes = [(requests[0].name, pipelines[requests[0]].recipe) for requests in members]
        for merged in _merged(trials, pairwise):
            probes, gallery = _sides(merged)
            leaves_out = merged[0].leaves_out and not pairwise
            if leaves_out and recipes[0][1].classify.refits():  # keep each fold in few blocks
                probes = tuple(sorted(probes, key=lambda sample: sorted(sample.groups)))
            enrolment = Enrolment(pipelines[members[0][0]], gallery, merged[0].seed)
            comparison = Comparison(enrolment, probes, recipes, leaves_out)
            answers |= {r: comparison for rs in members for r in rs if r.trial in merged}
    return answers


def _merged(trials: tuple[Trial, ...], pairwise: bool) -> list[list[Trial]]:
    """Trials with one gallery share a comparison. For pairwise methods all do, if it saves work."""
    groups = defaultdict(list)
    for trial in trials:
        gallery = tuple(sample.identity for sample in trial.gallery)
        folds = trial if trial.leaves_out else None
        groups[gallery if pairwise else (gallery, trial.seed, folds)].append(trial)
    separate = list(groups.values())
    if pairwise and _pairs(trials) <= sum(map(_pairs, separate)):
        return [list(trials)]
    return separate


def _sides(trials: Iterable[Trial]) -> tuple[tuple[Sample, ...], tuple[Sample, ...]]:
    probes = {sample.identity: sample for trial in trials for sample in trial.probes}
    gallery = {sample.identity: sample for trial in trials for sample in trial.gallery}
    return tuple(probes.values()), tuple(gallery.values())


def _pairs(trials: Iterable[Trial]) -> int:
    probes, gallery = _sides(trials)
    return len(probes) * len(gallery)


def _positions(samples: Iterable[Sample], among: Iterable[Sample]) -> list[int]:
    places = {sample.identity: place for place, sample in enumerate(among)}
    return [places[sample.identity] for sample in samples]
