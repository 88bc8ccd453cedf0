"""Computing scores, phase by phase: read, train, embed, fit, then match."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from graslab.arrays import Array
from graslab.compute import capacity, tasks, workers
from graslab.compute.cache import Cache
from graslab.compute.plan import Block, Comparison, Request, plan
from graslab.compute.study import UNUSABLE, check_files
from graslab.compute.tasks import Enrolment
from graslab.compute.workers import Task, Workers
from graslab.downloads.transfer import Progress
from graslab.errors import blaming, listing, notice
from graslab.evaluation.trials import Trial
from graslab.inputs.samples import Sample, Source
from graslab.methods import Model, Recipe
from graslab.methods.pipeline import AFTER_COSTLY_STEP, AS_READ, EMBEDDED, Pipeline
from graslab.steps import Classifier, KernelClassifier, Scores
from graslab.steps.abilities import TransformsInBatches
from graslab.steps.classifier import learns
from graslab.steps.factors import Choice

T = TypeVar("T")
LEAST_CHUNK, MOST_CHUNK, CHUNKS_A_WORKER = 8, 256, 10
FEW_PAIRS = 50_000
TRIVIAL_WEIGHT = 0.05  # on the progress bar: the controls, on plain pixels, take next to no time


def silence(title: str, total: float) -> Callable[[float], None]:
    return lambda amount: None


@dataclass(eq=False)
class Answer:
    """To one request."""

    request: Request
    pipeline: Pipeline  # as adapted to the gallery
    comparison: Comparison
    thresholds: Array | None = None  # for each probe, where impostors are to be refused

    def scores(self, tuned: Choice | None = None) -> Scores:
        """Their choices include the `tuned` values, and any values that the gallery overruled."""
        values = dict(tuned.values if tuned else ())
        for given, used in zip(self.request.recipe.steps, self.pipeline.recipe.steps, strict=True):
            asked_for = given.model_dump(mode="json")
            for key, value in used.model_dump(mode="json").items():
                if asked_for[key] not in (None, value):
                    values[key] = str(value)
        scores = self.comparison.of_trial(self.pipeline.recipe, self.request.trial)
        update = {"values": tuple(values.items())}
        choices = (choice.model_copy(update=update) for choice in scores.choices)
        return replace(scores, choices=np.fromiter(choices, object)) if values else scores


@dataclass
class Engine:
    """Hands each phase's tasks to the workers, which pass their results on through the cache."""

    cache: Cache
    workers: Workers
    progress: Progress = silence
    timings: dict[str, float] = field(default_factory=dict)

    def read(self, requests: Sequence[Request], fingerprints: bool = False) -> dict[Source, str]:
        """Decode every file, and list those that fail together. Then run any network, and train.

        If asked, it returns each file's fingerprint.
        """
        wanted: dict[str, tuple[Pipeline, dict[Source, None]]] = {}
        for request in requests:
            pipeline, trial = self._pipeline(request), request.trial
            samples = (*trial.gallery, *trial.probes, *pipeline.training)
            *_, features_key, _ = pipeline.keys
            _, sources = wanted.setdefault(features_key, (pipeline, {}))
            sources |= dict.fromkeys(source for sample in samples for source in sample.sources)
        self._read(list(wanted.values()), fingerprints)
        every = {s for _, sources in wanted.values() for s in sources} if fingerprints else ()
        return {source: tasks.fingerprint(source, self.cache) for source in every}

    def answer(self, requests: Mapping[T, Request]) -> dict[T, Answer]:
        """The scores of each request, under its own key. Their files must have been `read`."""
        pipelines = {request: self._adapted(request) for request in requests.values()}
        comparison_of = plan(pipelines)
        if blocks := self._remaining(list(dict.fromkeys(comparison_of.values()))):
            if self.workers.is_local:
                self.workers.count = capacity.check_work(blocks, self.cache, self.workers.count)
            capacity.announce(blocks, self.workers.count)
            self._embed((b.comparison.name, b.comparison.gallery, b.probes) for b in blocks)
            self._fit(blocks)
            self._match(blocks)
        answers = {key: Answer(r, pipelines[r], comparison_of[r]) for key, r in requests.items()}
        self._set_thresholds(answers.values())
        return answers

    def model(self, name: str, recipe: Recipe, trial: Trial, fit: bool = True) -> Model:
        """Fitted to a trial's gallery, which must have been `read`, sharing out the work."""
        gallery = Enrolment(self._adapted(Request(name, recipe, trial)), trial.gallery, trial.seed)
        self._embed([(name, gallery, ())])
        self._compare([(gallery, recipe.classify)])
        model = replace(Model.of(gallery.pipeline, trial.gallery, trial.seed), method=name)
        with blaming(name):
            capacity.check_model(model)
            if fit:
                _ = model.matcher.fitted
        return model

    def prepare(self, model: Model, samples: Sequence[Sample], to_enrol: bool = False) -> None:
        """Share out the reading and embedding of many samples, for the model to find cached."""
        check_files(samples, {})
        model.pipeline.store = self.cache
        pipeline = model.pipeline if to_enrol else model.pipeline_for_queries()
        self._read([(pipeline, [source for sample in samples for source in sample.sources])])
        self._embed([(model.method, Enrolment(pipeline, (), 0), samples)])

    def run(
        self,
        title: str,
        work: Sequence[Task],
        weights: Sequence[float] | None = None,
        here: bool = False,
    ) -> Iterator[tuple[int, Any]]:
        """Each task's position and result, as they finish. `here` keeps them in this process."""
        if not work:
            return
        start, weights = time.perf_counter(), weights or [1] * len(work)
        advance = self.progress(title, sum(weights))
        outcomes = enumerate(task() for task in work) if here else self.workers.run(work)
        for position, outcome in outcomes:
            yield position, outcome
            advance(weights[position])
        spent = self.timings.get(title.lower(), 0) + time.perf_counter() - start
        self.timings[title.lower()] = round(spent, 2)

    def _finish(self, title: str, work: Sequence[Task], here: bool = False) -> None:
        list(self.run(title, work, here=here))

    def _pipeline(self, request: Request) -> Pipeline:
        return Pipeline(request.recipe, request.trial.training, self.cache)

    def _adapted(self, request: Request) -> Pipeline:
        with blaming(request.name):
            return self._pipeline(request).adapted(request.trial.gallery)

    def _read(
        self, wanted: Sequence[tuple[Pipeline, Iterable[Source]]], fingerprints: bool = False
    ) -> None:
        readers: dict[Source, dict[str, Pipeline]] = defaultdict(dict)
        for pipeline, sources in wanted:
            for source in pipeline.lacking(AS_READ, sources):
                readers[source][pipeline.keys[AS_READ]] = pipeline
            for source in sources if fingerprints else ():
                if not self.cache.has(tasks.fingerprint_key(source)):
                    readers.setdefault(source, {})
        if paths := [source.origin for source in readers if isinstance(source.origin, Path)]:
            self.workers.check(paths[0])
        chunks = self._chunks([(source, list(own.values())) for source, own in readers.items()])
        work = [partial(tasks.read, c, self.cache if fingerprints else None) for c in chunks]
        if problems := [line for _, lines in sorted(self.run("Reading", work)) for line in lines]:
            raise listing(UNUSABLE, problems)
        for pipeline, sources in wanted:
            if pipeline.costly:
                self._transform(pipeline, sources)
        self._finish("Training", [partial(tasks.train, p) for p, _ in wanted if p.training])

    def _transform(self, pipeline: Pipeline, sources: Iterable[Source]) -> None:
        missing = pipeline.lacking(AFTER_COSTLY_STEP, sources)
        work = [partial(tasks.transform, pipeline, chunk) for chunk in self._chunks(missing)]
        step = pipeline.costly
        uses_every_core = isinstance(step, TransformsInBatches) and step.uses_every_core
        self._finish("Features", work, here=uses_every_core and self.workers.is_local)

    def _remaining(self, comparisons: list[Comparison]) -> list[Block]:
        """The blocks of scores that the cache lacks."""
        capacity.check_matrices(comparisons)
        siblings = Counter(comparison.name for comparison in comparisons)
        blocks: list[Block] = []
        for comparison in comparisons:
            comparison.recall(self.cache)
            with blaming(comparison.name):
                blocks.extend(comparison.blocks(self.workers.count, siblings[comparison.name]))
        return blocks

    def _embed(self, wanted: Iterable[tuple[str, Enrolment, Sequence[Sample]]]) -> None:
        """Each method's gallery and probes. An embedding that several share is computed once."""
        by_embedding: dict[str, tuple[str, Pipeline, dict[str, Sample]]] = {}
        for name, gallery, probes in wanted:
            if (pipeline := gallery.pipeline).keeps_points:
                *_, samples = by_embedding.setdefault(pipeline.keys[EMBEDDED], (name, pipeline, {}))
                samples |= {sample.key: sample for sample in (*gallery.samples, *probes)}
        work = []
        for name, pipeline, samples in by_embedding.values():
            for chunk in self._chunks(pipeline.lacking(EMBEDDED, samples.values())):
                work.append(partial(tasks.embed, pipeline, name, chunk, self.cache))
        self._finish("Embedding", work)

    def _compare(self, wanted: Iterable[tuple[Enrolment, Classifier]]) -> None:
        """Share out the tiles of each kernel matrix that has several."""
        kernels = [(g, c.gallery_kernel()) for g, c in wanted if isinstance(c, KernelClassifier)]
        work = []
        for gallery, kind in dict.fromkeys(kernels):
            if len(tiles := gallery.points().pool.gram_tiles()) > 1:
                work += [partial(tasks.compare, gallery, kind, tile) for tile in tiles]
        self._finish("Comparing", work)

    def _fit(self, blocks: list[Block]) -> None:
        """Under leave-out there is no one fit to share, so `_match` makes its own."""
        comparison_of = {matrix: block.comparison for block in blocks for matrix in block.matrices}
        self._compare((c.gallery, matrix.matcher.classifier) for matrix, c in comparison_of.items())
        work = [
            partial(tasks.fit, comparison.gallery, matrix.name, matrix.matcher.classifier)
            for matrix, comparison in comparison_of.items()
            if learns(matrix.matcher.classifier) and not comparison.leaves_out
        ]
        self._finish("Fitting", work)

    def _match(self, blocks: list[Block]) -> None:
        work, weights = [], []
        for block in blocks:
            gallery, leaves_out = block.comparison.gallery, block.comparison.leaves_out
            classifiers = [(matrix.name, matrix.matcher.classifier) for matrix in block.matrices]
            work.append(partial(tasks.score, gallery, classifiers, block.probes, leaves_out))
            weights.append(block.pairs * (1 if gallery.pipeline.keeps_points else TRIVIAL_WEIGHT))
        if sum(weights) > FEW_PAIRS:  # even the first block may be too long to leave cores idle
            self.workers.spare_seconds = 0
        for position, parts in self.run("Matching", work, weights):
            block = blocks[position]
            for matrix, part in zip(block.matrices, parts, strict=True):
                block.comparison.store(self.cache, matrix, block.rows, part)

    def _set_thresholds(self, answers: Iterable[Answer]) -> None:
        open_set, work = [], []
        for answer in answers:
            trial = answer.request.trial
            if trial.strangers and answer.request.recipe.classify.comparable:
                gallery = Enrolment(answer.pipeline, trial.gallery, trial.seed)
                work.append(partial(tasks.thresholds, gallery, trial.probes, trial.false_accepts))
                open_set.append(answer)
        for position, thresholds in self.run("Setting thresholds", work):
            answer, trial = open_set[position], open_set[position].request.trial
            if np.isnan(thresholds).any():
                notice(
                    f"{trial.split}: the gallery has too few classes to promise "
                    f"{trial.false_accepts:g}% false accepts, so no threshold is set."
                )
            else:
                answer.thresholds = thresholds

    def _chunks(self, items: list[T]) -> list[list[T]]:
        size = len(items) // (CHUNKS_A_WORKER * self.workers.count)
        size = min(MOST_CHUNK, max(LEAST_CHUNK, size))
        return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def start(
    cache: Cache, jobs: int | None, scheduler: str | None = None, progress: Progress = silence
) -> Iterator[Engine]:
    """An engine on local processes, or on the cluster of a scheduler."""
    if cache.folder or not scheduler:  # otherwise each machine of the cluster uses its own
        cache = Cache(cache.root.absolute(), cache.cap_gb)
    cache.make_private()
    with workers.start(jobs, scheduler) as started:
        yield Engine(cache, started, progress)
