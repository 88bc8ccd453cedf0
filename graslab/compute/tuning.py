"""Choosing among a method's candidates within each gallery, by inner folds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graslab.arrays import Array
from graslab.compute.engine import Answer, Engine
from graslab.compute.plan import Request
from graslab.config.methods import Variant
from graslab.datasets.groups import allowed, choosers, independent_groups, inner_folds
from graslab.datasets.samples import Sample
from graslab.errors import UserError
from graslab.evaluation import ranks
from graslab.evaluation.trials import Trial

Attempt = tuple[Variant, Trial]  # one method at one trial


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Some probes of a trial, scored with the values that their gallery chose."""

    rows: Array
    choice: str  # empty for a method that is not tuned
    answer: Answer


def answer_all(attempts: Sequence[Attempt], engine: Engine) -> dict[Attempt, list[ScoredRows]]:
    """Only the chosen candidate ever meets a probe. The files must have been read."""
    wanted = []
    for (variant, trial), rows_with in _choices(attempts, engine).items():
        for choice, rows in rows_with.items():
            probes = tuple(trial.probes[row] for row in rows)
            own = trial if len(rows_with) == 1 else replace(trial, probes=probes)
            request = Request(variant.name, variant.candidates[choice], own)
            wanted.append(((variant, trial), rows, choice, request))
    parts = defaultdict(list)
    answers = engine.answer([request for *_, request in wanted])
    for (attempt, rows, choice, _), answer in zip(wanted, answers, strict=True):
        parts[attempt].append(ScoredRows(np.array(rows), choice, answer))
    return parts


def choose(variant: Variant, trial: Trial, engine: Engine) -> str:
    """The choice of a trial's whole gallery."""
    if len(variant.candidates) == 1:
        return next(iter(variant.candidates))
    engine.read([Request(variant.name, recipe, trial) for recipe in variant.candidates.values()])
    attempt = variant, _inner_trial(trial, trial.gallery)
    return _best([attempt], engine)[attempt]


def _choices(attempts: Sequence[Attempt], engine: Engine) -> dict[Attempt, dict[str, list[int]]]:
    """For each attempt, the rows of the probes that get each choice."""
    tuned = [(variant, trial) for variant, trial in attempts if len(variant.candidates) > 1]
    inner = {trial: _inner_trials(trial) for trial in dict.fromkeys(trial for _, trial in tuned)}
    best = _best([(variant, one) for variant, trial in tuned for one in inner[trial]], engine)
    choices = {}
    for variant, trial in attempts:
        if len(variant.candidates) == 1:
            rows_with = {choice: list(range(len(trial.probes))) for choice in variant.candidates}
        else:
            rows_with = defaultdict(list)
            for one, rows in inner[trial].items():
                rows_with[best[variant, one]].extend(rows)
        choices[variant, trial] = {choice: sorted(rows) for choice, rows in rows_with.items()}
    return choices


def _inner_trials(trial: Trial) -> Mapping[Trial, Array]:
    """Each with the rows that it chooses for. None holds what one of those probes may not meet."""
    if not trial.leaves_out:
        return {_inner_trial(trial, trial.gallery): np.arange(len(trial.probes))}
    mask, groups = allowed(trial.probes, trial.gallery), independent_groups(trial.gallery)
    return {
        _inner_trial(trial, [trial.gallery[k] for k in np.flatnonzero(chooses)]): rows
        for rows, chooses in choosers(mask, groups)
    }


def _inner_trial(trial: Trial, gallery: Sequence[Sample]) -> Trial:
    """A gallery against itself, leaving out one fold at a time."""
    folds = inner_folds(gallery).tolist()
    labels = [sample.label for sample in gallery]
    if len(set(zip(labels, folds, strict=True))) == len(set(labels)):
        raise UserError(
            f"'tune' cannot choose in the split '{trial.split}': no class of its gallery has two "
            "samples that may meet. Add some, or use 'sweep' on other data."
        )
    samples = tuple(
        replace(sample, groups=frozenset({str(fold)}))
        for sample, fold in zip(gallery, folds, strict=True)
    )
    return Trial(trial.split, trial.repeat, samples, samples, trial.training, trial.seed)


def _best(attempts: Sequence[Attempt], engine: Engine) -> dict[Attempt, str]:
    """The fewest misses; then the best ranks of the true classes; then the first listed."""
    requests = {
        (variant, trial, choice): Request(variant.name, recipe, trial)
        for variant, trial in attempts
        for choice, recipe in variant.candidates.items()
    }
    answers = engine.answer(list(requests.values())) if requests else []
    errors = dict(zip(requests, map(_error, answers), strict=True))
    return {
        (variant, trial): min(variant.candidates, key=lambda choice: errors[variant, trial, choice])
        for variant, trial in attempts
    }


def _error(answer: Answer) -> tuple[int, float]:
    rank = ranks.rank(answer.scores(), *answer.trial.class_numbers()).rank
    return int(np.sum(rank > 1)), -round(float(np.sum(1 / rank)), 9)
