"""Merging what is asked for into as few probe x gallery matrices as give the same scores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil

import numpy as np

from graslab.arrays import Array
from graslab.compute.cache import Cache
from graslab.compute.tasks import Enrolment
from graslab.digests import digest
from graslab.errors import blaming
from graslab.evaluation.trials import Trial
from graslab.inputs.groups import allowed
from graslab.inputs.samples import Sample
from graslab.methods import Recipe
from graslab.methods.matching import Matcher
from graslab.methods.pipeline import Pipeline
from graslab.steps import Classifier, Points, Scores
from graslab.steps.base import cache_key
from graslab.steps.classifier import Cost, refits
from graslab.steps.factors import Choice

# Probes in a block. Smaller blocks lose less at an interruption, but each passes over the gallery.
LEAST_PAIRWISE_BLOCK, LEAST_BLOCK = 128, 16
MOST_ROUNDS = 3  # of blocks, for each worker


@dataclass(frozen=True, eq=False)
class Request:
    """For one method's scores in one trial."""

    name: str
    recipe: Recipe
    trial: Trial


@dataclass(eq=False)
class Matrix:
    """One classifier's scores in a comparison, as they are filled in."""

    name: str  # of its method
    matcher: Matcher
    key: str  # of all that a probe's row of scores depends on, but for the probe
    scores: Scores
    is_missing: Array  # for each row


@dataclass(eq=False)
class Comparison:
    """Some probes against one gallery, by methods that differ only in their classifiers."""

    gallery: Enrolment
    probes: tuple[Sample, ...]
    classifiers: dict[str, tuple[str, Classifier]]  # with their methods' names, by recipe key
    is_pairwise: bool  # if so, it scores every pair, and what a trial leaves out is masked later
    leaves_out: bool
    matrices: dict[str, Matrix] = field(default_factory=dict)  # by recipe key

    @property
    def name(self) -> str:
        """Of its first method."""
        return next(iter(self.classifiers.values()))[0]

    @cached_property
    def points(self) -> Points:
        return self.gallery.points()

    def recall(self, cache: Cache) -> None:
        """Start each matrix with the rows that earlier runs finished, in whatever blocks."""
        for recipe_key, (name, classifier) in self.classifiers.items():
            key, is_missing = self._key(classifier), np.ones(len(self.probes), bool)
            scores = Scores.blank(len(self.probes), self.points.labels, classifier.scores_classes)
            for block in cache.get_all(key):
                places = {row_key: place for place, row_key in enumerate(block["probes"])}
                rows = np.flatnonzero([row_key in places for row_key in self._row_keys])
                choices = np.fromiter(map(Choice.model_validate_json, block["choices"]), object)
                stored = Scores(block["distances"], block.get("matches"), choices)
                scores.put(rows, stored.take([places[k] for k in self._row_keys[rows]]))
                is_missing[rows] = False
            matcher = Matcher(classifier, self.points)
            self.matrices[recipe_key] = Matrix(name, matcher, key, scores, is_missing)

    def store(self, cache: Cache, matrix: Matrix, rows: Array, part: Scores) -> None:
        matrix.scores.put(rows, part)
        arrays = {name: array for name, array in vars(part).items() if array is not None}
        arrays["choices"] = np.array([choice.model_dump_json() for choice in part.choices])
        arrays["probes"] = self._row_keys[rows]
        cache.put(f"{matrix.key}/{digest(arrays['probes'].tobytes().decode())}", arrays)

    def blocks(self, workers: int, siblings: int) -> Iterator["Block"]:
        """The work that remains. `siblings` is the number of comparisons that share the workers.

        The cuts do not depend on what is done already, so a resumed run does the same arithmetic
        as an uninterrupted one.
        """
        matrices, count = list(self.matrices.values()), len(self.probes)
        if not any(matrix.is_missing.any() for matrix in matrices):
            return
        costs = [matrix.matcher.cost(count, self.leaves_out) for matrix in matrices]
        size = block_size(count, costs, self.is_pairwise, max(2, workers), siblings)
        for rows in np.array_split(np.arange(count), ceil(count / size)):
            if lacking := [matrix for matrix in matrices if matrix.is_missing[rows].any()]:
                is_missing = np.any([matrix.is_missing[rows] for matrix in lacking], axis=0)
                yield Block(self, rows[is_missing], lacking)

    def of_trial(self, recipe: Recipe, trial: Trial) -> Scores:
        """One trial's part of a matrix. It is infinite for the pairs that the trial leaves out."""
        scores, rows = self.matrices[recipe.key].scores, _positions(trial.probes, self.probes)
        if not self.is_pairwise:
            return scores if rows == list(range(len(self.probes))) else scores.take(rows)
        distances = scores.distances[np.ix_(rows, _positions(trial.gallery, self.gallery.samples))]
        if trial.leaves_out:
            distances[~allowed(trial.probes, trial.gallery)] = np.inf
        return Scores(distances, None, scores.choices[rows])

    @cached_property
    def _row_keys(self) -> Array:
        if self.leaves_out:
            return np.array([digest(s.key, sorted(s.groups)) for s in self.probes], "S32")
        return np.array([sample.key for sample in self.probes], "S32")

    def _key(self, classifier: Classifier) -> str:
        samples, points = self.gallery.samples, self.points
        parts = [self.gallery.pipeline.key, cache_key(classifier), [s.key for s in samples]]
        if not self.is_pairwise:
            parts.append(digest(points.labels.tolist(), points.groups.tolist(), points.seed))
        if self.leaves_out:
            parts.append(digest([sorted(sample.groups) for sample in samples]))
        return digest(parts)


@dataclass(frozen=True)
class Block:
    """Some rows of a comparison, and the matrices that lack them."""

    comparison: Comparison
    rows: Array
    matrices: list[Matrix]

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

    # A family of requests has the same points and trials, and leaves out in the same way.
    families: dict[tuple[str, tuple[Trial, ...], bool, bool], list[Request]] = defaultdict(list)
    for (points_key, _), requests in by_recipe.items():
        first, trials = requests[0], tuple(dict.fromkeys(request.trial for request in requests))
        classifier = first.recipe.classify
        one_point = pipelines[first].points(first.trial.gallery[:1])  # which shows its descriptions
        with blaming(first.name):
            is_pairwise = Matcher(classifier, one_point).is_pairwise
        families[points_key, trials, is_pairwise, refits(classifier)] += requests

    comparisons: dict[Request, Comparison] = {}
    for (_, trials, is_pairwise, must_refit), requests in families.items():
        classifiers = {pipelines[r].recipe.key: (r.name, r.recipe.classify) for r in requests}
        for merged in _merged(trials, is_pairwise):
            probes, gallery = _sides(merged)
            leaves_out = merged[0].leaves_out and not is_pairwise
            if leaves_out and must_refit:  # keep each fold in as few blocks as can be
                probes = tuple(sorted(probes, key=lambda sample: sorted(sample.groups)))
            enrolment = Enrolment(pipelines[requests[0]], gallery, merged[0].seed)
            comparison = Comparison(enrolment, probes, classifiers, is_pairwise, leaves_out)
            comparisons |= {request: comparison for request in requests if request.trial in merged}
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
