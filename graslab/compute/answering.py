"""Running each method on each trial: first selecting its hyperparameters, and then scoring.

Selection and scoring are done by `graslab.core`, just as for a model. Every other phase here only
fills the cache, so that the workers share the embedding, the Gram matrices and the fits.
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
FEW_PAIRS = 50_000  # with more pairs to score than this, the workers start at once
TRIVIAL_WEIGHT = 0.05  # a pair's weight on the progress bar, for quick methods on plain pixels


@dataclass(frozen=True, eq=False)
class Answer:
    """One method's scores, selected hyperparameters and thresholds for one trial's probes.

    Attributes:
        parts: The probes that got each selection, with the comparison that holds their scores.
        descriptions: For each probe, its selected hyperparameters in words.
        thresholds: For each probe, the distance from which it is rejected as an impostor, or None.
    """

    parts: Mapping[Request, Comparison]
    descriptions: Array
    thresholds: Array | None

    @property
    def representations(self) -> set[str]:
        """The names of the representations that were selected for any probe."""
        candidates = (request.selected.candidate for request in self.parts)
        return {name for candidate in candidates for name in candidate.representations.names}

    def scores(self) -> Scores:
        """Assemble the scores of all the trial's probes, in their order."""
        first, *others = self.parts
        if not others:
            return self.parts[first].answer(first)
        scores_classes = first.selected.candidate.classifier.scores_classes
        scores = Scores.blank(
            len(first.trial.probes), first.trial.class_numbers()[1], scores_classes
        )
        for request, comparison in self.parts.items():
            scores.put(request.rows, comparison.answer(request))
        return scores


def reading_jobs(entries: Iterable[Entry], cache: Cache) -> list[Job]:
    """List the samples to decode, with the encoder that reads them, for each method and trial.

    `Engine.read` must do these jobs before `answer` runs.
    """
    return [
        (variant.name, Encoder(recipe, trial.training, cache), (*trial.gallery, *trial.probes))
        for variant, trial in entries
        for recipe in variant.candidates.values()
    ]


def answer(entries: Sequence[Entry], engine: Engine) -> dict[Entry, Answer]:
    """Select hyperparameters and score the probes, for each pair of a method and a trial.

    A probe is scored only by the candidate that was selected for it.
    """
    requests = _select(entries, engine)
    all_requests = [request for own in requests.values() for request in own]
    comparisons = plan(all_requests)
    _score(comparisons, engine)
    comparison_of = {}
    for comparison in comparisons:
        for request in comparison.requests:
            comparison_of[request] = comparison
    thresholds = _thresholds(all_requests, engine)
    answers = {}
    for (variant, trial), own in requests.items():
        descriptions = np.empty(len(trial.probes), object)
        limits = np.empty(len(trial.probes))
        for request in own:
            descriptions[request.rows] = _describe_selection(request.selected, variant)
            limits[request.rows] = thresholds.get(request, np.nan)
        parts = {request: comparison_of[request] for request in own}
        answers[variant, trial] = Answer(
            parts, descriptions, None if np.isnan(limits).any() else limits
        )
    return answers


def _select(entries: Sequence[Entry], engine: Engine) -> dict[Entry, list[Request]]:
    """Select hyperparameters once for each method and gallery, however many trials share it.

    Return, for each method and trial, the requests for scores that follow from the selection.
    """
    distinct: dict[Hashable, Entry] = {}
    for variant, trial in entries:
        distinct.setdefault((variant, trial.learning_key), (variant, trial))
    encoders = {entry: _encoders(*entry, engine.cache) for entry in distinct.values()}
    if not engine.workers.is_local:
        # Sizing the work needs each gallery's first point, which the cluster should compute.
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
    selections = engine.finish("Selecting", [work[entry] for entry in searching])
    found = dict(zip(searching, selections, strict=True))
    found |= {entry: task() for entry, task in work.items() if entry not in found}

    requests = defaultdict(list)
    for variant, trial in entries:
        for rows, selected in found[distinct[variant, trial.learning_key]]:
            if selected.encoder.cache is not engine.cache:  # it has come back from a worker
                selected = replace(selected, encoder=replace(selected.encoder, cache=engine.cache))
            if not trial.leaves_out:
                rows = np.arange(len(trial.probes))
            requests[variant, trial].append(Request(variant.name, selected, trial, rows))
    return requests


def _encoders(variant: Variant, trial: Trial, cache: Cache) -> dict[str, Encoder]:
    """Fit an encoder to the trial's gallery for each setting that a config's `tune` lists."""
    with error_context(variant.name):
        return {
            tuned: Encoder(recipe, trial.training, cache).fit(trial.gallery)
            for tuned, recipe in variant.candidates.items()
        }


def _has_options(entry: Entry, encoders: Mapping[str, Encoder]) -> bool:
    """Tell whether a method has any hyperparameters to select on this trial."""
    variant, trial = entry
    first, *others = encoders.values()
    with error_context(variant.name):
        one_point = gallery_of(first, trial.gallery[:1])
        return bool(others) or selection.has_options(first.recipe.classify, one_point)


def _precompute_searches(searching: Mapping[Entry, Mapping[str, Encoder]], engine: Engine) -> None:
    """Precompute in parallel what selecting hyperparameters needs, and leave it in the cache.

    That is the embeddings, the Gram matrices and the cross-validation of each setting of `tune`.
    """
    jobs = []
    validations = []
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
    grams = []
    for _, encoder, samples in jobs:
        classifier = encoder.recipe.classify
        if isinstance(classifier, KernelClassifier):
            grams.append((encoder, samples, classifier.gallery_kernel()))
    engine.cache_grams(grams)
    engine.finish("Tuning", validations)


def _score(comparisons: Sequence[Comparison], engine: Engine) -> None:
    """Compute the blocks of scores that the cache lacks."""
    capacity.check_matrices(comparisons)
    siblings = Counter(comparison.name for comparison in comparisons)
    blocks: list[Block] = []
    for comparison in comparisons:
        name = comparison.name
        with error_context(name):
            blocks += comparison.remaining(engine.cache, engine.workers.count, siblings[name])
    if not blocks:
        return
    if engine.workers.is_local:
        engine.workers.count = capacity.check_blocks(blocks, engine.cache, engine.workers.count)
    capacity.announce(blocks, engine.workers.count)
    _precompute_fits(blocks, engine)

    work = []
    weights = []
    for block in blocks:
        comparison = block.comparison
        wanted = []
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
    """Cache the points, Gram matrices and fitted classifiers that these blocks of scores need.

    Nothing is fitted for a trial that leaves groups out, as its blocks share no single fit.
    """
    pending = dict.fromkeys((block.comparison, key) for block in blocks for key in block.lacking)
    jobs: list[Job] = []
    grams = []
    projections = []
    fits = []
    for comparison, key in pending:
        request = comparison.candidates[key]
        encoder = comparison.encoder
        gallery = comparison.gallery
        name = request.name
        candidate = request.selected.candidate
        classifier = candidate.classifier
        if isinstance(classifier, Nystroem):
            landmarks = [gallery[k] for k in classifier.support(comparison.points)]
            jobs.append((name, encoder, landmarks))
            parts = [gallery[part] for part in nystroem.blocks(len(gallery))]
            count = engine.workers.count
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
    """Find the probes' rejection thresholds, for the requests whose trials have impostors."""
    open_set = []
    work = []
    for request in requests:
        trial = request.trial
        selected = request.selected
        if trial.strangers and selected.candidate.classifier.comparable:
            open_set.append(request)
            arguments = selected, trial.gallery, trial.seed, request.probes, trial.false_accepts
            work.append(partial(tasks.thresholds, *arguments))
    found = dict(zip(open_set, engine.finish("Setting thresholds", work), strict=True))
    too_small = {r.trial.split: r.trial.false_accepts for r in open_set if np.isnan(found[r]).any()}
    for split, false_accepts in too_small.items():
        notice(
            f"{split}: the gallery has too few classes to promise {false_accepts:g}% false "
            "accepts, so no threshold for impostors is set."
        )
    return found


def _describe_selection(selected: Selected, variant: Variant) -> str:
    """Describe a selection in words, for the results.

    The phrase names the tuned values, any given parameter that fitting to the gallery changed, and
    what cross-validation selected for the classifier.
    """
    names = selected.candidate.representations.names
    given: Recipe = variant.candidates[selected.tuned]
    asked = given.parameters
    narrowed = given.narrowed(names).parameters
    phrase = selected.tuned
    overruled = []
    for key, value in selected.encoder.recipe.parameters.items():
        if asked[key] is not None and value not in (asked[key], narrowed[key]):
            if key in variant.tuned:
                phrase = phrase.replace(f"{key}={shown(asked[key])}", f"{key}={value}")
            else:
                overruled.append(f"{key}={value}")
    return ", ".join(filter(None, [phrase, *overruled, selected.candidate.description]))
