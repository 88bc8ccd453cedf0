"""Computing scores, phase by phase: read, train, embed, fit, then match."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from graslab.arrays import Array
from graslab.compute import capacity, tasks, workers
from graslab.compute.cache import Cache
from graslab.compute.plan import Block, Comparison, Request, plan
from graslab.compute.study import UNUSABLE, check_files
from graslab.compute.tasks import Enrolment
from graslab.compute.workers import Task, Workers
from graslab.datasets.downloads.transfer import Progress
from graslab.datasets.samples import Sample, Source
from graslab.errors import blaming, listing
from graslab.evaluation.trials import Trial
from graslab.methods import Model, Recipe
from graslab.methods.pipeline import Pipeline
from graslab.steps import Scores

T = TypeVar("T")
LEAST_CHUNK, MOST_CHUNK, CHUNKS_A_WORKER = 8, 256, 10
TRIVIAL_WEIGHT = 0.05  # the controls, on plain pixels, take next to no time


def silence(title: str, total: float) -> Callable[[float], None]:
    return lambda amount: None


@dataclass(frozen=True, eq=False)
class Answer:
    """To one request."""

    pipeline: Pipeline  # as adapted to the gallery
    comparison: Comparison
    trial: Trial

    def scores(self) -> Scores:
        return self.comparison.of_trial(self.pipeline.recipe, self.trial)


@dataclass
class Engine:
    cache: Cache
    workers: Workers
    progress: Progress = silence
    timings: dict[str, float] = field(default_factory=dict)

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        """The scores of each. Their files must have been `read`."""
        pipelines = self._adapted(requests)
        answers = plan(pipelines)
        comparisons = list(dict.fromkeys(answers.values()))
        capacity.check_matrices(comparisons)
        for comparison in comparisons:
            comparison.recall(self.cache)
        unfinished = [c for c in comparisons if any(rows.any() for rows in c.missing.values())]
        siblings = Counter(comparison.recipes[0][0] for comparison in comparisons)
        blocks: list[Block] = []
        for comparison in unfinished:
            with blaming(name := comparison.recipes[0][0]):
                blocks += comparison.blocks(self.workers.count, siblings[name])
        if blocks:
            if self.workers.is_local:
                self.workers.count = capacity.check_work(blocks, self.cache, self.workers.count)
            capacity.announce(blocks, self.workers.count)
            capacity.announce_refits(blocks)
            self._embed_for(blocks)
            self._fit(blocks)
            self._match(blocks)
        return [Answer(pipelines[r], answers[r], r.trial) for r in requests]

    def model(self, name: str, recipe: Recipe, trial: Trial, fit: bool = True) -> Model:
        """Fitted to a trial's gallery, with as much of the work shared out as can be."""
        self.read([Request(name, recipe, trial)])
        (pipeline,) = self._adapted([Request(name, recipe, trial)]).values()
        gallery = Enrolment(pipeline, trial.gallery, trial.seed)
        self.embed(name, pipeline, trial.gallery)
        self._compare([(gallery, recipe)])
        model = replace(gallery.model(), method=name)
        with blaming(name):
            capacity.check_model(model)
            _ = model.fitted if fit else None
        return model

    def prepare(self, model: Model, queries: Sequence[Sample]) -> None:
        """Share out the reading and embedding of many queries, for the model to find cached."""
        check_files(queries, {})
        pipeline = model.pipeline
        pipeline.store = self.cache
        self.read_sources([(pipeline, [source for query in queries for source in query.sources])])
        self.embed(model.method, pipeline, queries)

    def strangers(self, answers: Sequence[Answer]) -> list[Array]:
        """For each, how near its gallery's samples come to the gallery without their own class."""
        galleries = [Enrolment(a.pipeline, a.trial.gallery, a.trial.seed) for a in answers]
        work = [partial(tasks.strangers, gallery) for gallery in galleries]
        found = dict(self.run("Setting thresholds", work))
        return [found[position] for position in range(len(answers))]

    def read(self, requests: Sequence[Request], fingerprints: bool = False) -> dict[Source, str]:
        """Decode every file, and list those that fail together. Then train, and run any network.

        If asked, it returns each file's fingerprint.
        """
        wanted: dict[str, tuple[Pipeline, dict[Source, None]]] = {}
        for request in requests:
            pipeline, trial = self._pipeline(request), request.trial
            samples = (*trial.gallery, *trial.probes, *pipeline.training)
            sources = wanted.setdefault(pipeline.keys[-2], (pipeline, {}))[1]
            sources |= dict.fromkeys(source for sample in samples for source in sample.sources)
        self.read_sources(list(wanted.values()), fingerprints)
        every = {s for _, sources in wanted.values() for s in sources} if fingerprints else ()
        return {source: tasks.fingerprint(source, self.cache) for source in every}

    def read_sources(
        self, wanted: Sequence[tuple[Pipeline, Iterable[Source]]], fingerprints: bool = False
    ) -> None:
        readers: dict[Source, dict[str, Pipeline]] = defaultdict(dict)
        for pipeline, sources in wanted:
            for source in sources:
                if not self.cache.has(pipeline.entry(0, source)):
                    readers[source][pipeline.keys[0]] = pipeline
                elif fingerprints and not self.cache.has(tasks.fingerprint_key(source)):
                    readers.setdefault(source, {})
        if paths := [source.origin for source in readers if isinstance(source.origin, Path)]:
            self.workers.check(paths[0])
        chunks = self._chunks([(source, list(own.values())) for source, own in readers.items()])
        work = [
            partial(tasks.read, chunk, self.cache if fingerprints else None) for chunk in chunks
        ]
        outcomes = sorted(self.run("Reading", work))
        if problems := [line for _, lines in outcomes for line in lines]:
            raise listing(UNUSABLE, problems)
        self._transform([(pipeline, sources) for pipeline, sources in wanted if pipeline.costly])
        self.finish("Training", [partial(tasks.train, p) for p, _ in wanted if p.training])

    def embed(self, name: str, pipeline: Pipeline, samples: Iterable[Sample]) -> None:
        self.finish("Embedding", self._embedding(name, pipeline, samples))

    def run(
        self,
        title: str,
        work: Sequence[Task],
        weights: Sequence[float] | None = None,
        here: bool = False,
    ) -> Iterator[tuple[int, Any]]:
        """Each task's position and result, as they finish."""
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

    def finish(self, title: str, work: Sequence[Task], here: bool = False) -> None:
        """For tasks that leave their results in the cache."""
        for _ in self.run(title, work, here=here):
            pass

    def _pipeline(self, request: Request) -> Pipeline:
        return Pipeline(request.recipe, request.trial.training, self.cache)

    def _adapted(self, requests: Sequence[Request]) -> dict[Request, Pipeline]:
        adapted = {}
        for request in requests:
            with blaming(request.name):
                adapted[request] = self._pipeline(request).adapted(request.trial.gallery)
        return adapted

    def _transform(self, wanted: list[tuple[Pipeline, Iterable[Source]]]) -> None:
        for pipeline, sources in wanted:
            missing = [s for s in sources if not self.cache.has(pipeline.entry(1, s))]
            work = [partial(tasks.transform, pipeline, chunk) for chunk in self._chunks(missing)]
            here = bool(work) and self.workers.is_local and pipeline.costly[0].uses_every_core()
            self.finish("Features", work, here)

    def _embedding(self, name: str, pipeline: Pipeline, samples: Iterable[Sample]) -> list[Task]:
        distinct = {
            pipeline.entry(-1, sample): sample for sample in samples if pipeline.keeps_points
        }
        missing = [sample for key, sample in distinct.items() if not self.cache.has(key)]
        chunks = self._chunks(missing)
        return [partial(tasks.embed, pipeline, name, chunk, self.cache) for chunk in chunks]

    def _embed_for(self, blocks: list[Block]) -> None:
        """Once for each embedding, however many comparisons share it."""
        sharing = defaultdict(list)
        for block in blocks:
            sharing[block.comparison.gallery.pipeline.keys[-1]].append(block)
        work: list[Task] = []
        for own in sharing.values():
            (name, _), pipeline = own[0].recipes[0], own[0].comparison.gallery.pipeline
            samples = [s for b in own for s in (*b.comparison.gallery.samples, *b.probes)]
            work += self._embedding(name, pipeline, samples)
        self.finish("Embedding", work)

    def _compare(self, wanted: Iterable[tuple[Enrolment, Recipe]]) -> None:
        """Share out the tiles of each large kernel matrix."""
        work: list[Task] = []
        kernels = dict.fromkeys((own, recipe.classify.gallery_kernel()) for own, recipe in wanted)
        for gallery, kind in kernels:
            tiles = gallery.model().gallery.pool.gram_tiles() if kind else []
            if kind and len(tiles) > 1:
                work += [partial(tasks.compare, gallery, kind, tile) for tile in tiles]
        self.finish("Comparing", work)

    def _fit(self, blocks: list[Block]) -> None:
        wanted = dict.fromkeys((b.comparison, *named) for b in blocks for named in b.recipes)
        self._compare((comparison.gallery, recipe) for comparison, _, recipe in wanted)
        work = [
            partial(tasks.fit, comparison.gallery, name, recipe)
            for comparison, name, recipe in wanted
            if recipe.classify.learns() and not comparison.leaves_out
        ]
        self.finish("Fitting", work)

    def _match(self, blocks: list[Block]) -> None:
        work, weights = [], []
        for block in blocks:
            gallery, leaves_out = block.comparison.gallery, block.comparison.leaves_out
            work.append(partial(tasks.score, gallery, block.recipes, block.probes, leaves_out))
            weights.append(block.pairs * (1 if gallery.pipeline.keeps_points else TRIVIAL_WEIGHT))
        for position, parts in self.run("Matching", work, weights):
            block = blocks[position]
            for (_, recipe), part in zip(block.recipes, parts, strict=True):
                block.comparison.store(self.cache, recipe, block.rows, part)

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
