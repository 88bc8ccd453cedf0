"""From files to points: a recipe's first three steps, through the cache."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.datasets.groups import independent_groups
from graslab.datasets.samples import Decoded, Sample, Source
from graslab.digests import digest, of_bytes, of_methods
from graslab.errors import UserError, blaming
from graslab.methods.recipe import Recipe
from graslab.steps import Features, Points
from graslab.steps.base import Survey
from graslab.steps.factors import joined
from graslab.steps.points import Pool

BATCH_BYTES = 2**23  # of arrays that are embedded together


class Store(Protocol):
    """Keeps arrays by key, for as long as it likes."""

    def has(self, key: str) -> bool: ...

    def put(self, key: str, arrays: Arrays) -> None: ...

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays: ...


class Pipeline:
    """Each step's key is its own parameters and code, chained to the key before it.

    So recipes that begin alike share that work. Without a store, nothing is kept or hashed.
    """

    def __init__(
        self, recipe: Recipe, training: Sequence[Sample] = (), store: Store | None = None
    ) -> None:
        self.recipe, self.store = recipe, store
        self.training = training if any(step.trains_on for step in recipe.features) else ()
        self.costly = [step for step in recipe.features if step.costly]

    def __getstate__(self) -> dict[str, object]:
        """What was learnt is large, and travels through the store rather than with each task."""
        return {k: v for k, v in vars(self).items() if k != "learnt" or not self.training}

    @cached_property
    def keys(self) -> list[str]:
        """After the reader, after each features step, and after the embedding."""
        chain = [self.recipe.read.cache_key()]
        for position, step in enumerate(self.recipe.features):
            chain.append(digest(chain[-1], step.cache_key(), self._lessons(position, step)))
        embedding = self.recipe.embed
        return [*chain, digest(chain[-1], embedding.cache_key(without=embedding.lazy))]

    @cached_property
    def key(self) -> str:
        """Of all that decides the points, their lazy parts included, and what is made of them."""
        return digest(self.keys[-1], self.recipe.embed.cache_key(), of_methods())

    @property
    def keeps_points(self) -> bool:
        has_cheap_features = len(self.recipe.features) > len(self.costly)
        return has_cheap_features or not self.recipe.embed.is_trivial()

    def entry(self, stage: int, of: Source | Sample) -> str:
        """Where the store keeps what a stage makes of a source, or the last of a sample."""
        return digest(self.keys[stage], of.key)

    def adapted(self, gallery: Sequence[Sample]) -> "Pipeline":
        """With the parameters that its steps take from a gallery, which is seen without labels."""
        kind, steps = gallery[0].kind, self.recipe.steps
        sizes = [sample.members for sample in gallery if kind == "set"]
        pipeline = self
        for position, step in enumerate(steps[1:-1]):
            survey = Survey(kind, sizes, pipeline._each_array(gallery, position))
            if (adapted := step.adapted(survey)) != step:
                steps[1 + position] = adapted
                pipeline = Pipeline(self.recipe.with_steps(steps), self.training, self.store)
            kind = step.gives(kind) if isinstance(step, Features) else kind
        return pipeline

    def read(self, source: Source, decoded: Decoded | None = None) -> Arrays:
        """The reader's arrays for one file."""

        def compute() -> Arrays:
            sample = decoded or self.decode(source)
            with blaming(source):
                return _named(self.recipe.read.read(sample))

        return self.store.fetch(self.entry(0, source), compute) if self.store else compute()

    def problems(self, samples: Sequence[Sample]) -> Iterator[str]:
        """A line for each file that cannot be read."""
        for source in (source for sample in samples for source in sample.sources):
            try:
                self.read(source)
            except UserError as error:
                yield str(error)

    def decode(self, source: Source) -> Decoded:
        if self.store:  # the keys must stand for what is decoded
            source.check_unchanged()
        return source.decode(self.recipe.read.colour)

    def costly_features(self, sources: Sequence[Source]) -> list[Arrays]:
        """Those of several files, of which the store's missing ones go through in one batch."""
        store, (step,) = self.store, self.costly

        def compute(some: Sequence[Source]) -> list[Arrays]:
            arrays = [self.read(source)[""] for source in some]
            return list(map(_named, step.transform_all(arrays, {}))) if arrays else []

        if store is None:
            return compute(sources)
        missing = [source for source in sources if not store.has(self.entry(1, source))]
        fresh = dict(zip(missing, compute(missing), strict=True))
        return [
            store.fetch(self.entry(1, s), lambda s=s: fresh.get(s) or compute([s])[0])  # type: ignore[misc]
            for s in sources
        ]

    def as_read(self, sample: Sample) -> Arrays:
        return _gathered(sample, [self.read(source) for source in sample.sources])

    def arrays(self, sample: Sample, features: int | None = None) -> Arrays:
        """After the reader and this many features steps; by default, all."""
        steps = self.recipe.features[:features]
        if self.costly and steps:
            arrays = _gathered(sample, self.costly_features(sample.sources))
        else:
            arrays = self.as_read(sample)
        for position, step in enumerate(steps):
            if not step.costly:
                learnt = self.learnt[position] if step.trains_on else {}
                arrays = _joined({name: step.transform(a, learnt) for name, a in arrays.items()})
        return arrays

    @cached_property
    def learnt(self) -> dict[int, Arrays]:
        """From the protocol's training samples, by the position of the features step."""
        self.learnt = {}  # a later step learns from what the earlier ones make of them
        for position, step in enumerate(self.recipe.features):
            if step.trains_on:
                if not self.training:
                    del self.learnt
                    raise UserError(f"this method must be trained first. {step.training_advice}")
                train = partial(self._train, position, step)
                key = digest("learnt", self.keys[1 + position]) if self.store else ""
                self.learnt[position] = self.store.fetch(key, train) if self.store else train()
        return self.learnt

    def point(self, sample: Sample) -> Arrays:
        if self.store and self.keeps_points:
            return self.store.fetch(self.entry(-1, sample), lambda: next(self.embedded([sample])))
        return next(self.embedded([sample]))

    def embedded(self, samples: Sequence[Sample]) -> Iterator[Arrays]:
        """Their points, computed afresh and in batches."""
        batch: list[Arrays] = []
        size = 0
        for count, sample in enumerate(samples, 1):
            batch.append(self.arrays(sample))
            size += sum(array.nbytes for array in batch[-1].values())
            if size > BATCH_BYTES or count == len(samples):
                outputs = self.recipe.embed.embed_all([a for own in batch for a in own.values()])
                in_turn = iter(outputs)
                yield from (_joined({name: next(in_turn) for name in own}) for own in batch)
                batch, size = [], 0

    def points(self, samples: Sequence[Sample]) -> Points:
        """Without labels. They load from the store when asked for, or else are held."""
        if not (store := self.store):
            held = list(self.embedded(samples))
            return Pool(self.recipe.embed, len(held), held.__getitem__).points()
        key = digest(self.key, [sample.key for sample in samples])
        return Pool(
            self.recipe.embed,
            len(samples),
            load=lambda k: self.point(samples[k]),
            remember=lambda name, compute: store.fetch(digest(key, name), compute),
        ).points()

    def gallery(self, samples: Sequence[Sample], seed: int) -> Points:
        """Its classes are numbered in the order of their sorted labels."""
        points = self.points(samples)
        labels = np.unique([sample.label for sample in samples], return_inverse=True)[1]
        return Points(points.pool, points.indices, labels, independent_groups(samples), seed)

    def _lessons(self, position: int, step: Features) -> list[object]:
        """What a step learns from; or, in a saved model, what it learnt."""
        if not step.trains_on:
            return []
        if not self.training:
            return [of_bytes(array.tobytes()) for array in self.learnt[position].values()]
        return [(s.key, [s.attributes[name] for name in step.trains_on]) for s in self.training]

    def _train(self, position: int, step: Features) -> Arrays:
        arrays = np.stack(list(self._each_array(self.training, position)))
        attributes = {a: np.array([s.attributes[a] for s in self.training]) for a in step.trains_on}
        return step.train(arrays, attributes)

    def _each_array(self, samples: Sequence[Sample], features: int) -> Iterator[Array]:
        for sample in samples:
            yield from self.arrays(sample, features).values()


def _named(output: Array | Arrays) -> Arrays:
    named = output if isinstance(output, dict) else {"": output}
    return {name: np.asarray(array) for name, array in named.items()}


def _joined(outputs: Mapping[str, Array | Arrays]) -> Arrays:
    """What a step made of each named array, under one set of names."""
    return {
        joined(outer, inner): array
        for outer, output in outputs.items()
        for inner, array in _named(output).items()
    }


def _gathered(sample: Sample, parts: list[Arrays]) -> Arrays:
    """A set's files give one member each, or several."""
    if sample.kind != "set":
        return parts[0]
    if sample.sources[0].kind == "image":
        return {name: np.stack([part[name] for part in parts]) for name in parts[0]}
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
