"""From files to points: a recipe's first three steps, through the cache."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

import numpy as np

from graslab import digests
from graslab.arrays import Array, Arrays
from graslab.digests import digest
from graslab.errors import UserError, blaming
from graslab.inputs.groups import independent_groups
from graslab.inputs.samples import Decoded, Sample, Source
from graslab.methods import members
from graslab.methods.recipe import Recipe, kind_after
from graslab.steps.abilities import (
    EmbedsInBatches,
    Lazy,
    ReadsWindows,
    TransformsInBatches,
    Trivial,
)
from graslab.steps.base import Features, Survey, cache_key
from graslab.steps.factors import Choice, Output, Point, as_point, packed, unpacked
from graslab.steps.points import Points, Pool

T = TypeVar("T", Source, Sample)
BATCH_BYTES = 2**23  # of arrays that are embedded together
AS_READ, AFTER_COSTLY_STEP, EMBEDDED = 0, 1, -1  # positions in `keys`


class Store(Protocol):
    """Keeps arrays by key, for as long as it likes."""

    def has(self, key: str) -> bool: ...

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays: ...


class Pipeline:
    """Runs a recipe's reader, features and embedding on samples.

    The cache key of each stage is its step's parameters and code, chained to the key before it,
    so recipes that begin alike share that work. Without a store, nothing is kept or hashed.
    """

    def __init__(
        self, recipe: Recipe, training: Sequence[Sample] = (), store: Store | None = None
    ) -> None:
        self.recipe, self.store = recipe, store
        self.choice = Choice()  # a large gallery's, which a part of it made
        self.unadapted = recipe  # before its steps took anything from a gallery
        self.training = training if any(step.trains_on for step in recipe.features) else ()
        self.costly = next((step for step in recipe.features if step.costly), None)

    def __getstate__(self) -> dict[str, object]:
        """What was learnt is large, and travels through the store rather than with each task."""
        return {k: v for k, v in vars(self).items() if k != "learnt" or not self.training}

    @cached_property
    def keys(self) -> list[str]:
        """One after the reader, one after each features step, and one after the embedding."""
        own_code = digests.of_code(
            "formats/*.py", "inputs/*.py", "methods/pipeline.py", "methods/members.py"
        )
        chain = [digest(own_code, cache_key(self.recipe.read))]
        for position, step in enumerate(self.recipe.features):
            chain.append(digest(chain[-1], cache_key(step), self._training_key(position, step)))
        embed = self.recipe.embed
        unused_until_later = embed.lazy if isinstance(embed, Lazy) else ()
        return [*chain, digest(chain[-1], cache_key(embed, without=unused_until_later))]

    @cached_property
    def key(self) -> str:
        """Of the expanded points, and of the code that every classifier is run by."""
        matching = digests.of_module("graslab.methods.matching")
        return digest(
            self.keys[EMBEDDED], cache_key(self.recipe.embed), matching, self.choice.model_dump()
        )

    @cached_property
    def keeps_points(self) -> bool:
        """Whether its points cost enough more than their last cached stage to be cached too."""
        only_reshapes = isinstance(self.recipe.embed, Trivial) and self.recipe.embed.is_trivial()
        return not only_reshapes or any(not step.costly for step in self.recipe.features)

    def entry(self, stage: int, of: Source | Sample) -> str:
        """The cache key of what a stage makes of a file; or, once embedded, of a sample."""
        return digest(self.keys[stage], of.key)

    def lacking(self, stage: int, items: Iterable[T]) -> list[T]:
        """The files or samples for which the store has nothing from this stage."""
        return [one for one in items if not (self.store and self.store.has(self.entry(stage, one)))]

    def cached(self, stage: int, of: Source | Sample, compute: Callable[[], Point]) -> Point:
        if self.store is None:
            return compute()
        return unpacked(self.store.fetch(self.entry(stage, of), lambda: packed(compute())))

    def adapted(self, gallery: Sequence[Sample]) -> "Pipeline":
        """With the parameters that its steps take from a gallery, which is seen without labels."""
        kind, steps = gallery[0].kind, self.recipe.steps
        kind = "image" if self.recipe.takes_apart(kind) else kind
        set_sizes = [sample.members for sample in gallery if kind == "set"]
        pipeline = self
        for position, step in enumerate([*self.recipe.features, self.recipe.embed]):
            adapted = step.adapted(Survey(kind, set_sizes, pipeline._each_array(gallery, position)))
            if adapted != step:
                steps[1 + position] = adapted
                pipeline = Pipeline(self.recipe.with_steps(steps), self.training, self.store)
                pipeline.unadapted = self.unadapted
            kind = kind_after(step, kind)
        return pipeline

    def decode(self, source: Source) -> Decoded:
        if self.store:  # the keys must stand for what is decoded
            source.check_unchanged()
        return source.decode(self.recipe.read.colour)

    def read(self, source: Source, decoded: Decoded | None = None) -> Point:
        """The reader's arrays for one file."""

        def compute() -> Point:
            sample = decoded or self.decode(source)
            with blaming(source):
                return as_point(self.recipe.read.read(sample))

        if self.recipe.takes_apart(source.kind):  # each of its members is read when it is needed
            return as_point((decoded or self.decode(source)).values)
        return self.cached(AS_READ, source, compute)

    def problems(self, samples: Sequence[Sample]) -> Iterator[str]:
        """A line for each file that cannot be read."""
        for source in (source for sample in samples for source in sample.sources):
            try:
                self.read(source)
            except UserError as error:
                yield str(error)

    def costly_features(self, sources: Sequence[Source]) -> list[Point]:
        """The costly step's arrays for each file. Those that the store lacks form one batch."""
        step = self.recipe.features[0]
        sources = [source for source in sources if not self.recipe.takes_apart(source.kind)]

        def compute(some: Sequence[Source]) -> list[Point]:
            inputs = list(map(self.read, some))
            if inputs and isinstance(step, TransformsInBatches):
                return _regrouped(inputs, step.transform_all(_arrays_of(inputs), {}))
            return _regrouped(inputs, [step.transform(array, {}) for array in _arrays_of(inputs)])

        def features_of(source: Source) -> Point:
            return fresh.get(source) or compute([source])[0]  # if the store has lost it since

        missing = self.lacking(AFTER_COSTLY_STEP, sources)
        fresh = dict(zip(missing, compute(missing), strict=True))
        return [self.cached(AFTER_COSTLY_STEP, s, partial(features_of, s)) for s in sources]

    def arrays(self, sample: Sample, features: int | None = None) -> Point:
        """A sample after the reader and this many features steps; by default, all."""
        steps = self.recipe.features[:features]
        if self.costly and steps:
            arrays = _gathered(sample, self.costly_features(sample.sources))
        else:
            arrays = _gathered(sample, list(map(self.read, sample.sources)))
        return self._transformed(arrays, [k for k, step in enumerate(steps) if not step.costly])

    @cached_property
    def learnt(self) -> dict[int, Arrays]:
        """What each features step learnt from the protocol's training samples, by its position."""
        return self.train()

    def train(self) -> dict[int, Arrays]:
        trained = {k: step for k, step in enumerate(self.recipe.features) if step.trains_on}
        if trained and not self.training:
            raise UserError("this method must be trained first. Add 'train' to the protocol.")
        self.learnt = {}  # filled in turn, as a later step learns from the earlier ones' output
        for position, step in trained.items():
            train = partial(self._train, position, step)
            key = digest("learnt", self.keys[1 + position]) if self.store else ""
            self.learnt[position] = self.store.fetch(key, train) if self.store else train()
        return self.learnt

    def embedded(self, samples: Sequence[Sample]) -> Iterator[Point]:
        """Their points, computed afresh and in batches, unless a sample is held as its point."""
        lacking = [sample for sample in samples if not sample.point]
        if lacking and self.recipe.takes_apart(lacking[0].kind):
            computed: Iterator[Point] = map(self._of_members, lacking)
        else:
            computed = self._embedded_in_batches(map(self.arrays, lacking))
        yield from (sample.point or next(computed) for sample in samples)

    def of_windows(self, sample: Decoded, windows: Sequence[slice]) -> list[Point]:
        """The point of each window of a long clip or series. Nothing is cached."""
        reader, every_step = self.recipe.read, range(len(self.recipe.features))
        if isinstance(reader, ReadsWindows):
            outputs = reader.read_windows(sample, windows)
        else:
            outputs = (reader.read(replace(sample, values=sample.values[w])) for w in windows)
        features = (self._transformed(as_point(output), every_step) for output in outputs)
        return list(self._embedded_in_batches(features))

    def points(self, samples: Sequence[Sample]) -> Points:
        """Without labels. They load from the store when asked for, or else are held in memory."""
        if not (store := self.store):
            return self.in_memory(samples)
        pool_key = digest(self.key, [sample.key for sample in samples])

        def load(number: int) -> Point:
            sample = samples[number]
            compute = partial(next, self.embedded([sample]))
            return self.cached(EMBEDDED, sample, compute) if self.keeps_points else compute()

        def remember(name: str, compute: Callable[[], Arrays]) -> Arrays:
            return store.fetch(digest(pool_key, name), compute)

        return Pool(self.recipe.embed, len(samples), load, remember).points()

    def in_memory(self, samples: Sequence[Sample]) -> Points:
        """They are all embedded when the first is asked for, and nothing is cached."""
        return Pool(self.recipe.embed, len(samples), _Held(self, samples)).points()

    def gallery(self, samples: Sequence[Sample], seed: int) -> Points:
        """With labels, as classes that are numbered in the order of their sorted names."""
        points = labelled(self.points(samples).pool, samples, independent_groups(samples), seed)
        return replace(points, choice=self.choice)

    def narrowed(self, descriptions: Sequence[str]) -> "Pipeline":
        """For queries: it may skip all but these descriptions."""
        pipeline = Pipeline(self.recipe.narrowed(descriptions), store=self.store)
        pipeline.learnt, pipeline.unadapted = self.learnt, self.unadapted
        return pipeline

    def _transformed(self, arrays: Point, positions: Iterable[int]) -> Point:
        """By the features steps at these positions."""
        for position in positions:
            step = self.recipe.features[position]
            learnt = self.learnt[position] if step.trains_on else {}
            outputs = [step.transform(array, learnt) for array in arrays.values()]
            (arrays,) = _regrouped([arrays], outputs)
        return arrays

    def _embedded_in_batches(self, samples: Iterable[Point]) -> Iterator[Point]:
        embed = self.recipe.embed
        for batch in _batches(samples):
            if isinstance(embed, EmbedsInBatches):
                outputs = embed.embed_all(_arrays_of(batch))
            else:
                outputs = list(map(embed.embed, _arrays_of(batch)))
            yield from _regrouped(batch, outputs, is_embedded=True)

    def _of_members(self, sample: Sample) -> Point:
        images = self._images_of(sample)
        if members.has_means(self.recipe.embed):
            return members.mean_point(list(self.embedded(images)))
        as_read = [next(iter(self.arrays(image, features=0).values())) for image in images]
        return next(self.embedded([images[members.most_central(as_read)]]))

    def _images_of(self, sample: Sample) -> list[Sample]:
        """Its members, where they are embedded one by one; otherwise just itself."""
        if not self.recipe.takes_apart(sample.kind):
            return [sample]
        return members.members_of(sample, self.recipe.read.colour)

    def _training_key(self, position: int, step: Features) -> list[object]:
        """What a step learns from; or, in a saved model, what it learnt."""
        if not step.trains_on:
            return []
        if not self.training:
            return [digests.of_bytes(array.tobytes()) for array in self.learnt[position].values()]
        return [(s.key, [s.attributes[name] for name in step.trains_on]) for s in self.training]

    def _train(self, position: int, step: Features) -> Arrays:
        training = [part for sample in self.training for part in self._images_of(sample)]
        arrays = np.stack(list(self._each_array(training, position)))
        attributes = {a: np.array([s.attributes[a] for s in training]) for a in step.trains_on}
        return step.train(arrays, attributes)

    def _each_array(self, samples: Sequence[Sample], features: int) -> Iterator[Array]:
        for sample in samples:
            for part in self._images_of(sample):
                yield from self.arrays(part, features).values()


@dataclass
class _Held:
    """Gives the point of each of these samples by its number."""

    pipeline: Pipeline
    samples: Sequence[Sample]

    @cached_property
    def points(self) -> list[Point]:
        return list(self.pipeline.embedded(self.samples))

    def __call__(self, number: int) -> Point:
        return self.points[number]


def labelled(pool: Pool, samples: Sequence[Sample], groups: Array, seed: int) -> Points:
    names, labels = np.unique([sample.label for sample in samples], return_inverse=True)
    pool.class_names = names.tolist()
    pool.near = [sample.near for sample in samples] if any(s.near for s in samples) else []
    return Points(pool, np.arange(pool.count), labels, groups, seed)


def _batches(samples: Iterable[Point]) -> Iterator[list[Point]]:
    batch, size = [], 0
    for arrays in samples:
        batch.append(arrays)
        size += sum(array.nbytes for array in arrays.values())
        if size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _arrays_of(inputs: Sequence[Point]) -> list[Array]:
    return [array for arrays in inputs for array in arrays.values()]


def _regrouped(
    inputs: Sequence[Point], outputs: Iterable[Output], is_embedded: bool = False
) -> list[Point]:
    """Deal a step's outputs, one for each of `_arrays_of(inputs)`, back to their samples."""
    in_turn = (as_point(output, is_embedded) for output in outputs)
    return [
        {made.made_from(source): a for source in arrays for made, a in next(in_turn).items()}
        for arrays in inputs
    ]


def _gathered(sample: Sample, files: list[Point]) -> Point:
    """One sample from its files. Each file of a set gives one member, or several."""
    if sample.kind != "set":
        return files[0]
    join: Any = np.stack if sample.sources[0].kind == "image" else np.concatenate
    return {factor: join([file[factor] for file in files]) for factor in files[0]}
