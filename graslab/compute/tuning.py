"""Scoring each method at each trial with the values of `tune` that its gallery chooses."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from graslab.arrays import Array
from graslab.compute.engine import Engine
from graslab.compute.plan import Request
from graslab.config.methods import Variant
from graslab.errors import UserError
from graslab.evaluation.trials import Trial
from graslab.inputs.groups import allowed, independent_groups
from graslab.methods import Recipe, landmarks
from graslab.methods.choosing import Chooser, InnerGallery, validation_of
from graslab.steps import Scores
from graslab.steps.classifier import Validation
from graslab.steps.factors import Choice

Entry = tuple[Variant, Trial]  # one method at one trial


def candidates(entries: Iterable[Entry]) -> list[tuple[str, Recipe, Trial]]:
    return [
        (variant.name, recipe, trial)
        for variant, trial in entries
        for recipe in variant.candidates.values()
    ]


def choose(entries: Sequence[Entry], engine: Engine) -> dict[Entry, dict[Choice, Array]]:
    """The probes that get each choice of values. Without `tune`, all get the empty choice.

    The inner trials of all the entries are computed together, to share work.
    """
    tuned = [(variant, trial) for variant, trial in entries if len(variant.candidates) > 1]
    choosers = {trial: _chooser(trial) for _, trial in tuned}
    inner_trials = {
        inner: _inner_trial(trial, inner)
        for trial, chooser in choosers.items()
        for inner in chooser.inner_galleries
    }
    requests = {
        (variant, inner, choice): _request(variant, choice, inner_trials[inner], engine)
        for variant, trial in tuned
        for inner in choosers[trial].inner_galleries
        for choice in variant.candidates
    }
    engine.answer(list(requests.values()))

    def validate(variant: Variant, inner: InnerGallery) -> dict[Choice, Validation]:
        labels = np.unique(inner.labels, return_inverse=True)[1]
        tried = {choice: requests[variant, inner, choice] for choice in variant.candidates}
        return {choice: validation_of(tried[choice].scores(), labels) for choice in tried}

    chosen = {(v, t): {next(iter(v.candidates)): np.arange(len(t.probes))} for v, t in entries}
    return chosen | {(v, t): choosers[t].choose(partial(validate, v)) for v, t in tuned}


def answer(entries: Sequence[Entry], engine: Engine) -> dict[Entry, list[Request]]:
    """A request for each choice that some probes get. No other candidate ever meets a probe."""
    requests: dict[Entry, list[Request]] = defaultdict(list)
    for (variant, trial), rows_with in choose(entries, engine).items():
        for choice, rows in rows_with.items():
            part = _with_probes(trial, rows) if len(rows_with) > 1 else trial
            requests[variant, trial] += _scaled(_request(variant, choice, part, engine), engine)
    engine.answer([request for own in requests.values() for request in own])
    return requests


def joined(requests: Sequence[Request], trial: Trial) -> tuple[Scores, Array | None]:
    """The scores and any thresholds of all the trial's probes, in its order."""
    if len(requests) == 1:
        return requests[0].scores(), requests[0].thresholds
    of_classes = requests[0].model.recipe.classify.scores_classes
    scores = Scores.blank(len(trial.probes), trial.class_numbers()[1], of_classes)
    row_of, thresholds = (
        {probe: k for k, probe in enumerate(trial.probes)},
        np.empty(len(trial.probes)),
    )
    for request in requests:
        rows = np.array([row_of[probe] for probe in request.trial.probes])
        scores.put(rows, request.scores())
        thresholds[rows] = np.nan if request.thresholds is None else request.thresholds
    return scores, None if np.isnan(thresholds).any() else thresholds


def _request(variant: Variant, choice: Choice, trial: Trial, engine: Engine) -> Request:
    return Request(engine.model(variant.name, variant.candidates[choice], trial), trial, choice)


def _with_probes(trial: Trial, rows: Iterable[int]) -> Trial:
    return replace(trial, probes=tuple(trial.probes[row] for row in rows))


def _scaled(request: Request, engine: Engine) -> list[Request]:
    """A large gallery chooses on a part of itself. The probes in that part get another's choice."""
    model, trial = request.model, request.trial
    if not model.is_large:
        return [request]
    pilots = landmarks.pilots(model.samples, 2 if trial.leaves_out else 1)
    in_first = frozenset().union(*(sample.groups for sample in pilots[0]))
    turns = np.array([not probe.groups.isdisjoint(in_first) for probe in trial.probes])
    models = {
        turn: model.narrowed(pilots[turn], engine.embed_gallery) for turn in map(int, {*turns})
    }
    if len({own.pipeline.choice for own in models.values()}) == 1:
        return [Request(models.popitem()[1].projected(), trial, request.tuned)]
    parts = {turn: _with_probes(trial, np.flatnonzero(turns == turn)) for turn in models}
    return [Request(models[turn].projected(), parts[turn], request.tuned) for turn in models]


def _chooser(trial: Trial) -> Chooser:
    labels, groups = trial.class_numbers()[1], independent_groups(trial.gallery)
    return Chooser(labels, groups, allowed(trial.probes, trial.gallery) if trial.probes else None)


def _inner_trial(trial: Trial, inner: InnerGallery) -> Trial:
    """An inner gallery against itself, leaving out one fold at a time."""
    if not inner.has_matches:
        raise UserError(
            f"'tune' cannot choose in the split '{trial.split}': no class of its gallery has two "
            "samples that may meet. Add some, or use 'sweep' on other data."
        )
    samples = tuple(
        replace(trial.gallery[member], groups=frozenset({str(fold)}))
        for member, fold in zip(inner.members, inner.folds(), strict=True)
    )
    return Trial(trial.split, trial.repeat, samples, samples, trial.training, trial.seed)
