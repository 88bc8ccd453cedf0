"""Spreading the reading, embedding and comparing of samples over workers, and caching it."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from graslab.compute import tasks, workers
from graslab.compute.cache import Cache
from graslab.compute.workers import Task, Workers
from graslab.downloads.transfer import Progress
from graslab.errors import listing
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.samples import UNUSABLE, Sample
from graslab.inputs.sources import Source
from graslab.methods.encoded import points_of
from graslab.methods.encoder import AFTER_COSTLY_STEP, AS_READ, EMBEDDED, Encoder
from graslab.steps import Point
from graslab.steps.abilities import UsesEveryCore

T = TypeVar("T")
Job = tuple[str, Encoder, Sequence[Sample]]  # a method's name, its encoder, and samples for it
MIN_CHUNK, MAX_CHUNK = 8, 2048  # items in one task
CHUNKS_PER_WORKER = 10


def silence(title: str, total: float) -> Callable[[float], None]:
    """Return a progress callback that shows nothing."""
    return lambda amount: None


@dataclass
class Engine:
    """A cache and a pool of workers, which precompute in parallel what `graslab.core` needs."""

    cache: Cache
    workers: Workers
    progress: Progress = silence
    timings: dict[str, float] = field(default_factory=dict)

    def read(
        self, jobs: Iterable[Job], fingerprinted: Iterable[Sample] = ()
    ) -> dict[Source, Fingerprint]:
        """Decode and cache the jobs' files, then run any network and train any trainable steps.

        If files cannot be decoded, one error lists them all.

        Returns:
            The fingerprint of each file of the samples in `fingerprinted`.
        """
        wanted: dict[str, tuple[Encoder, dict[Source, None]]] = {}
        dry_runs = {}
        for name, encoder, samples in jobs:
            if encoder.recipe.costly and not encoder.recipe.trains:
                dry_runs[encoder.recipe.key] = partial(tasks.dry_run, name, encoder, samples[0])
            *_, features_key, _ = encoder.keys
            _, sources = wanted.setdefault(features_key, (encoder, {}))
            sources |= _sources_of(samples)
            if encoder.recipe.trains:
                sources |= _sources_of(encoder.training)
        to_fingerprint = _sources_of(fingerprinted)
        self._decode(wanted.values(), to_fingerprint)
        self.finish("Dry run", list(dry_runs.values()), here=self.workers.is_local)
        for encoder, sources in wanted.values():
            if step := encoder.recipe.costly:
                chunks = self.chunks(encoder.lacking(AFTER_COSTLY_STEP, sources))
                work = [partial(tasks.transform, encoder, chunk) for chunk in chunks]
                self.finish("Features", work, here=self._stays_here([step]))
        trainable = [encoder for encoder, _ in wanted.values() if encoder.recipe.trains]
        self.finish("Training", [partial(tasks.train, encoder) for encoder in trainable])
        return {source: tasks.fingerprint(source, self.cache) for source in to_fingerprint}

    def cache_points(self, jobs: Iterable[Job]) -> None:
        """Embed the jobs' samples into the cache. Jobs with the same embedding share the work."""
        by_embedding: dict[str, tuple[str, Encoder, dict[str, Sample]]] = {}
        for name, encoder, own in jobs:
            if encoder.keeps_points:
                *_, samples = by_embedding.setdefault(encoder.keys[EMBEDDED], (name, encoder, {}))
                samples |= {sample.key: sample for sample in own}
        work = defaultdict(list)  # tasks, by whether they run in this process
        for name, encoder, samples in by_embedding.values():
            here = self._stays_here([encoder.recipe.embed])
            for chunk in self.chunks(encoder.lacking(EMBEDDED, samples.values())):
                work[here].append(partial(tasks.embed, name, encoder, chunk))
        for here, chunks in work.items():
            self.finish("Embedding", chunks, here)

    def cache_grams(self, jobs: Iterable[tuple[Encoder, Sequence[Sample], str]]) -> None:
        """Cache the tiles of Gram matrices, which the workers compute in parallel.

        Each job is an encoder, a gallery and a kind of kernel. A matrix of one tile is skipped.
        """
        work = {}
        for encoder, gallery, kind in jobs:
            store = points_of(encoder, gallery).store
            tiles = store.gram_tiles()
            if len(tiles) > 1:
                compare = partial(tasks.compare, encoder, gallery, kind)
                work[store.key, kind] = [partial(compare, tile) for tile in tiles]
        self.finish("Comparing", [task for own in work.values() for task in own])

    def embed(self, encoder: Encoder, samples: Sequence[Sample], keep: bool = True) -> list[Point]:
        """Return the samples' points as `Encoder.embed` would, computing new ones on workers."""
        lacking = encoder.lacking(EMBEDDED, [sample for sample in samples if not sample.point])
        chunks = self.chunks(lacking)
        computed: dict[Sample, Point] = {}
        work = [partial(tasks.points, encoder, chunk, keep) for chunk in chunks]
        here = len(chunks) == 1 or self._stays_here(encoder.recipe.steps)
        for position, points in self.run("Embedding", work, here=here):
            computed.update(zip(chunks[position], points, strict=True))
        others = encoder.embed([sample for sample in samples if sample not in computed], keep)
        return [computed.get(sample) or next(others) for sample in samples]

    def run(
        self,
        title: str,
        work: Sequence[Task],
        weights: Sequence[float] | None = None,
        here: bool = False,
    ) -> Iterator[tuple[int, Any]]:
        """Run tasks, and yield each one's position and result as it finishes.

        `title` names the progress bar and the timing, and `weights` gives each task's share of the
        bar. With `here`, the tasks all run in this process.
        """
        if not work:
            return
        start = time.perf_counter()
        weights = weights or [1] * len(work)
        advance = self.progress(title, sum(weights))
        outcomes = enumerate(task() for task in work) if here else self.workers.run(work)
        for position, outcome in outcomes:
            yield position, outcome
            advance(weights[position])
        spent = self.timings.get(title.lower(), 0) + time.perf_counter() - start
        self.timings[title.lower()] = round(spent, 2)

    def finish(self, title: str, work: Sequence[Task], here: bool = False) -> list[Any]:
        """Run all the tasks, and return their results in their order."""
        results = dict(self.run(title, work, here=here))
        return [results[position] for position in range(len(work))]

    def chunks(self, items: list[T]) -> list[list[T]]:
        """Split items into chunks, each the right size for one task."""
        size = len(items) // (CHUNKS_PER_WORKER * self.workers.count)
        size = min(MAX_CHUNK, max(MIN_CHUNK, size))
        return [items[start : start + size] for start in range(0, len(items), size)]

    def _decode(
        self, wanted: Iterable[tuple[Encoder, Iterable[Source]]], to_fingerprint: dict[Source, None]
    ) -> None:
        """Cache the missing outputs of readers, and fingerprints, decoding each file once."""
        readers: dict[Source, dict[str, Encoder]] = defaultdict(dict)
        for encoder, sources in wanted:
            for source in encoder.lacking(AS_READ, sources):
                readers[source][encoder.keys[AS_READ]] = encoder
        missing = self.cache.lacking(map(tasks.fingerprint_key, to_fingerprint))
        for source in to_fingerprint:
            if tasks.fingerprint_key(source) in missing:
                readers.setdefault(source, {})
        paths = [source.origin for source in readers if isinstance(source.origin, Path)]
        if paths:
            self.workers.check(paths[0])
        chunks = self.chunks([(source, list(own.values())) for source, own in readers.items()])
        work = [
            partial(tasks.read, chunk, self.cache if to_fingerprint else None) for chunk in chunks
        ]
        problems = [line for lines in self.finish("Reading", work) for line in lines]
        if problems:
            raise listing(UNUSABLE, problems)

    def _stays_here(self, steps: Iterable[object]) -> bool:
        """Tell whether steps should run in this process, as one of them uses every local core."""
        has_threads = any(isinstance(s, UsesEveryCore) and s.uses_every_core for s in steps)
        return has_threads and self.workers.is_local


def _sources_of(samples: Iterable[Sample]) -> dict[Source, None]:
    return dict.fromkeys(source for sample in samples for source in sample.sources)


@contextmanager
def start(
    cache: Cache, jobs: int | None, scheduler: str | None = None, progress: Progress = silence
) -> Iterator[Engine]:
    """Start an engine on local processes, or on the cluster of a scheduler."""
    if cache.folder or not scheduler:  # otherwise each machine of the cluster uses its own
        cache = Cache(cache.root.absolute(), cache.cap_gb)
    cache.make_private()
    with workers.start(jobs, scheduler) as started:
        if isinstance(started, workers.Cluster):
            cache = workers.ClientCache(cache.folder, cache.cap_gb, client=started.client)
        yield Engine(cache, started, progress)
