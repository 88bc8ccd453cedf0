"""Scoring each method at each trial with the values of `tune` that its gallery chooses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from graslab.arrays import Array
from graslab.compute.engine import Answer, Engine
from graslab.compute.plan import Request
from graslab.config.methods import Variant
from graslab.errors import UserError
from graslab.evaluation.trials import Trial
from graslab.inputs.groups import allowed, independent_groups
from graslab.methods.choosing import Chooser, InnerGallery, validation_of
from graslab.steps import Scores
from graslab.steps.classifier import Validation
from graslab.steps.factors import Choice


class Attempt:
    """One method at one trial.

    Attributes:
        rows: The probes that get each choice of values. Without `tune`, all get the empty one.
        answers: For the probes of each choice.
    """

    def __init__(self, variant: Variant, trial: Trial) -> None:
        self.variant, self.trial = variant, trial
        self.rows = {next(iter(variant.candidates)): np.arange(len(trial.probes))}
        self.answers: dict[Choice, Answer] = {}

    def request(self, choice: Choice, trial: Trial) -> Request:
        return Request(self.variant.name, self.variant.candidates[choice], trial)

    @property
    def candidates(self) -> list[Request]:
        return [self.request(choice, self.trial) for choice in self.variant.candidates]

    def scores(self) -> Scores:
        """Of all its probes, in the trial's order."""
        parts = [answer.scores(tuned) for tuned, answer in self.answers.items()]
        if len(parts) == 1:
            return parts[0]
        labels, of_classes = self.trial.class_numbers()[1], parts[0].matches is not None
        scores = Scores.blank(len(self.trial.probes), labels, of_classes)
        for rows, part in zip(self.rows.values(), parts, strict=True):
            scores.put(rows, part)
        return scores

    def thresholds(self) -> Array | None:
        """One for each probe, where there are impostors and the method can tell them."""
        parts = [a.thresholds for a in self.answers.values() if a.thresholds is not None]
        if len(parts) < len(self.answers):
            return None
        return np.concatenate(parts)[np.argsort(np.concatenate(list(self.rows.values())))]


def choose(attempts: Sequence[Attempt], engine: Engine) -> None:
    """Fill in the attempts' rows. The inner trials of all are computed together, to share work."""
    tuned = [attempt for attempt in attempts if len(attempt.variant.candidates) > 1]
    choosers, requests = {attempt.trial: _chooser(attempt.trial) for attempt in tuned}, {}
    for trial, chooser in choosers.items():
        for inner in chooser.inner_galleries:
            inner_trial = _inner_trial(trial, inner)
            for attempt in (attempt for attempt in tuned if attempt.trial is trial):
                for choice in attempt.variant.candidates:
                    requests[attempt, inner, choice] = attempt.request(choice, inner_trial)
    answers = engine.answer(requests)

    def validate(attempt: Attempt, inner: InnerGallery) -> dict[Choice, Validation]:
        labels = np.unique(inner.labels, return_inverse=True)[1]
        tried = attempt.variant.candidates
        return {c: validation_of(answers[attempt, inner, c].scores(), labels) for c in tried}

    for attempt in tuned:
        attempt.rows = choosers[attempt.trial].choose(partial(validate, attempt))


def answer(attempts: Sequence[Attempt], engine: Engine) -> None:
    """Fill in the attempts' answers. Only a chosen candidate ever meets a probe."""
    requests = {}
    for attempt in attempts:
        for choice, rows in attempt.rows.items():
            trial = attempt.trial
            if len(attempt.rows) > 1:
                trial = replace(trial, probes=tuple(trial.probes[row] for row in rows))
            requests[attempt, choice] = attempt.request(choice, trial)
    for (attempt, choice), found in engine.answer(requests).items():
        attempt.answers[choice] = found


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
