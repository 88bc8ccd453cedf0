"""Answering each method at each trial: first select its hyperparameters, and then score.

Selecting and scoring are the core's own, as a model does them. Every other phase here only fills
the cache, so that the workers share the embedding, the Gram matrices and the fits.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from graslab.arrays import Array
from graslab.compute import capacity, tasks
from graslab.compute.cache import Cache
from graslab.compute.engine import Engine, Job
from graslab.compute.plan import Block, Comparison, Request, plan
from graslab.config.methods import Variant, shown
from graslab.core import nystroem, selection
from graslab.core.nystroem import Nystroem
from graslab.errors import error_context, notice
from graslab.evaluation.trials import Trial
from graslab.methods import Recipe, selecting
from graslab.methods.encoded import gallery_of
from graslab.methods.encoder import Encoder
from graslab.methods.selecting import Selected
from graslab.steps import KernelClassifier, Scores
from graslab.steps.classifier import learns

Entry = tuple[Variant, Trial]  # one method at one trial
FEW_PAIRS = 50_000
TRIVIAL_WEIGHT = 0.05  # on the progress bar: the controls, on plain pixels, take next to no time


@dataclass(frozen=True, eq=False)
class Answer:
    """What one method made of one trial's probes.

    Attributes:
        parts: The probes that got each selection, with the comparison that holds their scores.
        descriptions: For each probe, its selected hyperparameters in words.
        thresholds: For each probe, where impostors are to be refused.
    """

    parts: Mapping[Request, Comparison]
    descriptions: Array
    thresholds: Array | None

    @property
    def representations(self) -> set[str]:
        """The names of all that were selected for any probe."""
        candidates = (request.selected.candidate for request in self.parts)
        return {name for candidate in candidates for name in candidate.representations.names}

    def scores(self) -> Scores:
        first, *others = self.parts
        if not others:
            return self.parts[first].answer(first)
        of_classes = first.selected.candidate.classifier.scores_classes
        scores = Scores.blank(len(first.trial.probes), first.trial.class_numbers()[1], of_classes)
        for request, comparison in self.parts.items():
            scores.put(request.rows, comparison.answer(request))
        return scores


def reading_jobs(entries: Iterable[Entry], cache: Cache) -> list[Job]:
    """List what `Engine.read` must do before these entries are answered."""
    return [
        (variant.name, Encoder(recipe, trial.training, cache), (*trial.gallery, *trial.probes))
        for variant, trial in entries
        for recipe in variant.candidates.values()
    ]


def answer(entries: Sequence[Entry], engine: Engine) -> dict[Entry, Answer]:
    """No candidate but the one that was selected for a probe ever meets that probe."""
    requests = _select(entries, engine)
    every = [request for own in requests.values() for request in own]
    comparisons = plan(every)
    _score(comparisons, engine)
    holder = {request: comparison for comparison in comparisons for request in comparison.requests}
    thresholds, answers = _thresholds(every, engine), {}
    for (variant, trial), own in requests.items():
        descriptions, limits = np.empty(len(trial.probes), object), np.empty(len(trial.probes))
        for request in own:
            descriptions[request.rows] = _in_words(request.selected, variant)
            limits[request.rows] = thresholds.get(request, np.nan)
        parts = {request: holder[request] for request in own}
        answers[variant, trial] = Answer(
            parts, descriptions, None if np.isnan(limits).any() else limits
        )
    return answers


def _select(entries: Sequence[Entry], engine: Engine) -> dict[Entry, list[Request]]:
    """Select once for each method and gallery, however many trials have that gallery."""
    distinct: dict[Hashable, Entry] = {}
    for variant, trial in entries:
        distinct.setdefault((variant, trial.learning_key), (variant, trial))
    encoders = {entry: _encoders(*entry, engine.cache) for entry in distinct.values()}
    if (
        not engine.workers.is_local
    ):  # first points size the work; a client leaves them to its cluster
        engine.cache_points(
            (variant.name, encoder, trial.gallery[:1])
            for (variant, trial), own in encoders.items()
            for encoder in own.values()
        )
    searching = {entry: own for entry, own in encoders.items() if _has_options(entry, own)}
    _precompute_searches(searching, engine)

    work = {}
    for (variant, trial), own in encoders.items():
        probes = trial.probes if trial.leaves_out else ()
        work[variant, trial] = partial(
            tasks.select, variant.name, own, trial.gallery, trial.seed, probes
        )
    found = dict(
        zip(searching, engine.finish("Selecting", [work[e] for e in searching]), strict=True)
    )
    found |= {entry: task() for entry, task in work.items() if entry not in found}

    requests = defaultdict(list)
    for variant, trial in entries:
        for rows, selected in found[distinct[variant, trial.learning_key]]:
            if selected.encoder.cache is not engine.cache:  # as it has come back from a worker
                selected = replace(selected, encoder=replace(selected.encoder, cache=engine.cache))
            rows = rows if trial.leaves_out else np.arange(len(trial.probes))
            requests[variant, trial].append(Request(variant.name, selected, trial, rows))
    return requests


def _encoders(variant: Variant, trial: Trial, cache: Cache) -> dict[str, Encoder]:
    with error_context(variant.name):
        return {
            tuned: Encoder(recipe, trial.training, cache).fit(trial.gallery)
            for tuned, recipe in variant.candidates.items()
        }


def _has_options(entry: Entry, encoders: Mapping[str, Encoder]) -> bool:
    (variant, trial), (first, *others) = entry, encoders.values()
    with error_context(variant.name):
        one_point = gallery_of(first, trial.gallery[:1])
        return bool(others) or selection.has_options(first.recipe.classify, one_point)


def _precompute_searches(searching: Mapping[Entry, Mapping[str, Encoder]], engine: Engine) -> None:
    """Embed and compare the samples that selection will use, and validate each value of `tune`."""
    jobs, validations = [], []
    for (variant, trial), encoders in searching.items():
        probes = trial.probes if trial.leaves_out else ()
        is_large = nystroem.is_large(variant.recipe.classify, len(trial.gallery))
        training_sets = [trial.gallery]
        if is_large:
            parts = selecting.subsamples(trial.gallery, probes)
            training_sets = [tuple(trial.gallery[k] for k in members) for _, members in parts]
        for encoder in encoders.values():
            jobs += [(variant.name, encoder, samples) for samples in training_sets]
            if len(encoders) > 1 and not is_large:
                arguments = variant.name, encoder, trial.gallery, trial.seed, probes
                validations.append(partial(tasks.validate, *arguments))
    if jobs and engine.workers.is_local:
        engine.workers.count = capacity.check_galleries(jobs, engine.cache, engine.workers.count)
    engine.cache_points(jobs)
    engine.cache_grams(
        (encoder, samples, classifier.gallery_kernel())
        for _, encoder, samples in jobs
        if isinstance(classifier := encoder.recipe.classify, KernelClassifier)
    )
    engine.finish("Tuning", validations)


def _score(comparisons: Sequence[Comparison], engine: Engine) -> None:
    """Compute the blocks of scores that the cache lacks."""
    capacity.check_matrices(comparisons)
    siblings, blocks = Counter(comparison.name for comparison in comparisons), list[Block]()
    for comparison in comparisons:
        with error_context(name := comparison.name):
            blocks += comparison.remaining(engine.cache, engine.workers.count, siblings[name])
    if not blocks:
        return
    if engine.workers.is_local:
        engine.workers.count = capacity.check_blocks(blocks, engine.cache, engine.workers.count)
    capacity.announce(blocks, engine.workers.count)
    _precompute_fits(blocks, engine)

    work, weights = [], []
    for block in blocks:
        comparison, wanted = block.comparison, []
        for key, rows in block.lacking.items():
            request = comparison.candidates[key]
            wanted.append((request.name, request.selected.candidate, block.rows.searchsorted(rows)))
        gallery = comparison.encoder, comparison.gallery, comparison.seed
        work.append(partial(tasks.score, *gallery, block.probes, wanted, comparison.leaves_out))
        weights.append(block.pairs * (1 if comparison.encoder.keeps_points else TRIVIAL_WEIGHT))
    if sum(weights) > FEW_PAIRS:  # even the first block may be too long to leave cores idle
        engine.workers.spare_seconds = 0
    for position, parts in engine.run("Matching", work, weights):
        comparison, _, lacking = blocks[position]
        for (key, rows), part in zip(lacking.items(), parts, strict=True):
            comparison.store(engine.cache, key, rows, part)


def _precompute_fits(blocks: Sequence[Block], engine: Engine) -> None:
    """Embed, compare and fit. Under leave-out, there is no one fit for the blocks to share."""
    pending = dict.fromkeys((block.comparison, key) for block in blocks for key in block.lacking)
    jobs, grams, projections, fits = list[Job](), [], [], []
    for comparison, key in pending:
        request, encoder, gallery = (
            comparison.candidates[key],
            comparison.encoder,
            comparison.gallery,
        )
        name, candidate = request.name, request.selected.candidate
        if isinstance(classifier := candidate.classifier, Nystroem):
            landmarks = [gallery[k] for k in classifier.support(comparison.points)]
            jobs.append((name, encoder, landmarks))
            parts, count = (
                [gallery[part] for part in nystroem.blocks(len(gallery))],
                engine.workers.count,
            )
            for turn in range(min(count, len(parts))):
                projections.append(
                    partial(tasks.project, name, encoder, landmarks, parts[turn::count], candidate)
                )
        else:
            jobs.append((name, encoder, (*gallery, *comparison.probes)))
            if isinstance(classifier, KernelClassifier):
                grams.append((encoder, gallery, classifier.gallery_kernel()))
        if learns(classifier) and not comparison.leaves_out:
            fits.append(partial(tasks.fit, name, encoder, gallery, comparison.seed, candidate))
    engine.cache_points(jobs)
    engine.cache_grams(grams)
    engine.finish("Projecting", projections)
    engine.finish("Fitting", fits)


def _thresholds(requests: Iterable[Request], engine: Engine) -> dict[Request, Array]:
    open_set, work = [], []
    for request in requests:
        trial, selected = request.trial, request.selected
        if trial.strangers and selected.candidate.classifier.comparable:
            open_set.append(request)
            arguments = selected, trial.gallery, trial.seed, request.probes, trial.false_accepts
            work.append(partial(tasks.thresholds, *arguments))
    found = dict(zip(open_set, engine.finish("Setting thresholds", work), strict=True))
    too_small = {r.trial.split: r.trial.false_accepts for r in open_set if np.isnan(found[r]).any()}
    for split, false_accepts in too_small.items():
        notice(
            f"{split}: the gallery has too few classes to promise {false_accepts:g}% false "
            "accepts, so no threshold is set."
        )
    return found


def _in_words(selected: Selected, variant: Variant) -> str:
    """Name the tuned values, any that the gallery overruled, and the selected representations."""
    names = selected.candidate.representations.names
    given: Recipe = variant.candidates[selected.tuned]
    asked, narrowed = given.parameters, given.narrowed(names).parameters
    phrase, overruled = selected.tuned, []
    for key, value in selected.encoder.recipe.parameters.items():
        if asked[key] is not None and value not in (asked[key], narrowed[key]):
            if key in variant.tuned:
                phrase = phrase.replace(f"{key}={shown(asked[key])}", f"{key}={value}")
            else:
                overruled.append(f"{key}={value}")
    return ", ".join(filter(None, [phrase, *overruled, selected.candidate.description]))
