"""Computing scores, phase by phase: read, train, embed, fit, then match."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from graslab.compute import capacity, tasks, workers
from graslab.compute.cache import Cache
from graslab.compute.plan import Block, Comparison, Request, plan
from graslab.compute.study import check_files
from graslab.compute.workers import Task, Workers
from graslab.downloads.transfer import Progress
from graslab.errors import blaming, listing, notice
from graslab.evaluation.trials import Trial
from graslab.inputs.samples import UNUSABLE, Fingerprint, Sample, Source
from graslab.methods import Model, Recipe
from graslab.methods.model import fit
from graslab.methods.pipeline import AFTER_COSTLY_STEP, AS_READ, EMBEDDED, Pipeline
from graslab.steps import KernelClassifier
from graslab.steps.abilities import UsesEveryCore
from graslab.steps.classifier import learns

T = TypeVar("T")
LEAST_CHUNK, MOST_CHUNK, CHUNKS_A_WORKER = 8, 2048, 10
FEW_PAIRS = 50_000
TRIVIAL_WEIGHT = 0.05  # on the progress bar: the controls, on plain pixels, take next to no time


def silence(title: str, total: float) -> Callable[[float], None]:
    return lambda amount: None


@dataclass
class Engine:
    """Hands each phase's tasks to the workers, which pass their results on through the cache."""

    cache: Cache
    workers: Workers
    progress: Progress = silence
    timings: dict[str, float] = field(default_factory=dict)

    def read(
        self, recipes: Iterable[tuple[str, Recipe, Trial]], fingerprints: bool = False
    ) -> dict[Source, Fingerprint]:
        """Decode every file, and list those that fail together. Then run any network, and train.

        If asked, it returns each file's fingerprint.
        """
        wanted: dict[str, tuple[Pipeline, dict[Source, None]]] = {}
        rehearsals = {}
        for name, recipe, trial in recipes:
            pipeline = Pipeline(recipe, trial.training, self.cache)
            if pipeline.costly and not pipeline.training:
                rehearsals[recipe.key] = partial(tasks.rehearse, pipeline, name, trial.gallery[0])
            samples = (*trial.gallery, *trial.probes, *pipeline.training)
            *_, features_key, _ = pipeline.keys
            _, sources = wanted.setdefault(features_key, (pipeline, {}))
            sources |= dict.fromkeys(source for sample in samples for source in sample.sources)
        self._read(list(wanted.values()), fingerprints, rehearsals.values())
        every = {s for _, sources in wanted.values() for s in sources} if fingerprints else ()
        return {source: tasks.fingerprint(source, self.cache) for source in every}

    def model(self, name: str, recipe: Recipe, trial: Trial) -> Model:
        """Of a trial's gallery, which must have been `read`. It works through the cache."""
        with blaming(name):
            return fit(recipe, trial.enrolled, trial.seed, self.cache, name)

    def answer(self, requests: Sequence[Request]) -> None:
        self._embed_first_points(request.model for request in requests)
        if blocks := self._remaining(plan(requests)):
            if self.workers.is_local:
                self.workers.count = capacity.check_work(blocks, self.cache, self.workers.count)
            capacity.announce(blocks, self.workers.count)
            models = ((block.comparison.first, block.probes) for block in blocks)
            self._embed((m.method, m.pipeline, (*m.samples, *probes)) for m, probes in models)
            self._fit(blocks)
            self._match(blocks)
        self._set_thresholds(requests)

    def embed_gallery(self, model: Model) -> None:
        """Share out its points and its kernel, for the model to find cached."""
        self._embed_first_points([model])
        capacity.check_model(model)
        if model.pipeline.store:
            self._embed([(model.method, model.pipeline, model.samples)])
            self._compare([] if model.awaits_landmarks else [model])

    def prepare(self, model: Model, samples: Sequence[Sample], to_enrol: bool = False) -> None:
        """Share out the reading and embedding of many samples, for the model to find cached."""
        check_files(samples, {})
        model.pipeline.store = self.cache
        pipeline = model.pipeline if to_enrol else model.pipeline_for_queries()
        self._read([(pipeline, [source for sample in samples for source in sample.sources])])
        self._embed([(model.method, pipeline, samples)])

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

    def _read(
        self,
        wanted: Sequence[tuple[Pipeline, Iterable[Source]]],
        fingerprints: bool = False,
        rehearsals: Iterable[Task] = (),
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
        self._finish("Rehearsing", list(rehearsals), here=self.workers.is_local)
        for pipeline, sources in wanted:
            if pipeline.costly:
                self._transform(pipeline, sources)
        self._finish("Training", [partial(tasks.train, p) for p, _ in wanted if p.training])

    def _transform(self, pipeline: Pipeline, sources: Iterable[Source]) -> None:
        missing = pipeline.lacking(AFTER_COSTLY_STEP, sources)
        work = [partial(tasks.transform, pipeline, chunk) for chunk in self._chunks(missing)]
        self._finish("Features", work, here=self._stays_here(pipeline.costly))

    def _stays_here(self, step: object) -> bool:
        return isinstance(step, UsesEveryCore) and step.uses_every_core and self.workers.is_local

    def _remaining(self, comparisons: list[Comparison]) -> list[Block]:
        """The blocks of scores that the cache lacks."""
        capacity.check_matrices(comparisons)
        siblings = Counter(comparison.first.method for comparison in comparisons)
        blocks: list[Block] = []
        for comparison in comparisons:
            with blaming(name := comparison.first.method):
                blocks += comparison.remaining(self.cache, self.workers.count, siblings[name])
        return blocks

    def _embed(self, wanted: Iterable[tuple[str, Pipeline, Sequence[Sample]]]) -> None:
        """Each method's samples. An embedding that several share is computed once."""
        by_embedding: dict[str, tuple[str, Pipeline, dict[str, Sample]]] = {}
        for name, pipeline, own in wanted:
            if pipeline.keeps_points:
                *_, samples = by_embedding.setdefault(pipeline.keys[EMBEDDED], (name, pipeline, {}))
                samples |= {sample.key: sample for sample in own}
        work = defaultdict(list)  # by whether it stays in this process
        for name, pipeline, samples in by_embedding.values():
            here = self._stays_here(pipeline.recipe.embed)
            for chunk in self._chunks(pipeline.lacking(EMBEDDED, samples.values())):
                work[here].append(partial(tasks.embed, pipeline, name, chunk, self.cache))
        for here, chunks in work.items():
            self._finish("Embedding", chunks, here)

    def _embed_first_points(self, models: Iterable[Model]) -> None:
        """Work is sized by each gallery's first point, which a client leaves to its cluster."""
        if not self.workers.is_local:
            self._embed((model.method, model.pipeline, model.samples[:1]) for model in models)

    def _compare(self, models: Iterable[Model]) -> None:
        """Share out the tiles of each kernel matrix that has several."""
        kernels = {
            (model.pipeline.key, model.samples, classifier.gallery_kernel()): model
            for model in models
            if isinstance(classifier := model.recipe.classify, KernelClassifier)
        }
        work = []
        for (*_, kind), model in kernels.items():
            if len(tiles := model.points().pool.gram_tiles()) > 1:
                work += [partial(tasks.compare, model, kind, tile) for tile in tiles]
        self._finish("Comparing", work)

    def _fit(self, blocks: list[Block]) -> None:
        """Under leave-out there is no one fit to share, so `_match` makes its own."""
        leaves_out = {
            block.comparison.models[key]: block.comparison.leaves_out
            for block in blocks
            for key in block.keys
        }
        self._compare(leaves_out)
        models = [m for m in leaves_out if learns(m.recipe.classify) and not leaves_out[m]]
        self._finish("Fitting", [partial(tasks.fit, model) for model in models])

    def _match(self, blocks: list[Block]) -> None:
        work, weights = [], []
        for block in blocks:
            models = [block.comparison.models[key] for key in block.keys]
            work.append(partial(tasks.score, models, block.probes, block.comparison.leaves_out))
            weights.append(block.pairs * (1 if models[0].pipeline.keeps_points else TRIVIAL_WEIGHT))
        if sum(weights) > FEW_PAIRS:  # even the first block may be too long to leave cores idle
            self.workers.spare_seconds = 0
        for position, parts in self.run("Matching", work, weights):
            comparison, rows, keys = blocks[position]
            for key, part in zip(keys, parts, strict=True):
                comparison.store(self.cache, key, rows, part)

    def _set_thresholds(self, requests: Sequence[Request]) -> None:
        open_set = [r for r in requests if r.trial.strangers and r.model.recipe.classify.comparable]
        work = [
            partial(
                tasks.thresholds, request.model, request.trial.probes, request.trial.false_accepts
            )
            for request in open_set
        ]
        for position, thresholds in self.run("Setting thresholds", work):
            request, trial = open_set[position], open_set[position].trial
            if np.isnan(thresholds).any():
                notice(
                    f"{trial.split}: the gallery has too few classes to promise "
                    f"{trial.false_accepts:g}% false accepts, so no threshold is set."
                )
            else:
                request.thresholds = thresholds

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
        if isinstance(started, workers.Cluster):
            cache = workers.ClientCache(cache.folder, cache.cap_gb, client=started.client)
        yield Engine(cache, started, progress)
