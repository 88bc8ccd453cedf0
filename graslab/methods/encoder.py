"""From samples to points, by a recipe's reader, features and embedding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from graslab import digests
from graslab.arrays import Array, Arrays, spread_over
from graslab.core import nystroem
from graslab.digests import digest
from graslab.errors import UserError, error_context
from graslab.geometry.tiling import slices
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source
from graslab.methods import members
from graslab.methods.keys import cache_key
from graslab.methods.recipe import Recipe, kind_after
from graslab.steps import Decoded, Features, Survey
from graslab.steps.abilities import (
    EmbedsInBatches,
    Lazy,
    ReadsWindows,
    TransformsInBatches,
    Trivial,
)
from graslab.steps.factors import Output, Point, as_point, packed, unpacked

T = TypeVar("T", Source, Sample)
BATCH_BYTES = 2**23  # of arrays that are embedded together
COSTLY_BATCH = 16  # samples whose files go through a costly step together
AS_READ, AFTER_COSTLY_STEP, EMBEDDED = 0, 1, -1  # positions in `keys`


class ArrayCache(Protocol):
    """Keeps arrays by key, for as long as it likes."""

    def has(self, key: str) -> bool: ...

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays: ...


@dataclass(frozen=True, eq=False)
class Encoder:
    """Runs a recipe's reader, features and embedding on samples.

    The cache key of each stage is its step's parameters and code, chained to the key before it,
    so recipes that begin alike share that work. Without a cache, nothing is kept or hashed.

    Attributes:
        training: The samples that any features step learns from.
        trained: What those steps learnt, by their positions, if that is known already.
    """

    recipe: Recipe
    training: Sequence[Sample] = ()
    cache: ArrayCache | None = None
    trained: dict[int, Arrays] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple]:
        """Leave memoised results out of a task. What a step learnt travels through the cache."""
        training = self.training if self.recipe.trains else ()
        return Encoder, (self.recipe, training, self.cache, self.trained)

    def fit(self, gallery: Sequence[Sample]) -> Self:
        """Fill in the parameters that steps take from a gallery, which they see without labels."""
        if gallery[0].point:  # such points can be compared only with those of the same steps
            return self
        if nystroem.is_large(self.recipe.classify, len(gallery)):
            gallery = [gallery[k] for k in spread_over(len(gallery), nystroem.LARGE_GALLERY)]
        kind, steps = gallery[0].kind, self.recipe.steps
        kind = "image" if self.recipe.takes_apart(kind) else kind
        set_sizes = [sample.members for sample in gallery if kind == "set"]
        encoder = self
        for position, step in enumerate([*self.recipe.features, self.recipe.embed]):
            fitted = step.adapted(Survey(kind, set_sizes, encoder._each_array(gallery, position)))
            if fitted != step:
                steps[1 + position] = fitted
                encoder = replace(self, recipe=self.recipe.with_steps(steps))
            kind = kind_after(step, kind)
        return encoder

    def narrowed(self, representations: Sequence[str]) -> Self:
        """Return an encoder that may skip all but these representations."""
        return replace(self, recipe=self.recipe.narrowed(representations))

    def detached(self) -> "Encoder":
        """Return an encoder that needs neither a cache nor the training samples."""
        return Encoder(self.recipe, trained=self.learnt)

    def embed(self, samples: Sequence[Sample], keep: bool = True) -> Iterator[Point]:
        """Yield the samples' points. Those that are not at hand are computed in batches.

        Args:
            keep: Whether to put new points into the cache.
        """
        unheld = [sample for sample in samples if not sample.point]
        if not (self.cache and self.keeps_points):
            computed = self._computed(unheld)
            yield from (sample.point or next(computed) for sample in samples)
            return
        lacking = dict.fromkeys(self.lacking(EMBEDDED, unheld))
        computed = self._computed([sample for sample in unheld if sample in lacking])
        for sample in samples:
            if sample.point:
                yield sample.point
            elif sample not in lacking:  # it is computed alone if the cache has lost it since
                yield self._cached(EMBEDDED, sample, partial(self._alone, sample))
            else:
                point = next(computed)
                yield self._cached(EMBEDDED, sample, point.copy) if keep else point

    def embed_windows(self, sample: Decoded, windows: Sequence[slice]) -> list[Point]:
        """Compute the point of each window of a long clip or series. Nothing is cached."""
        reader, every_step = self.recipe.read, range(len(self.recipe.features))
        if isinstance(reader, ReadsWindows):
            outputs = reader.read_windows(sample, windows)
        else:
            outputs = (reader.read(replace(sample, values=sample.values[w])) for w in windows)
        features = (self._transformed(as_point(output), every_step) for output in outputs)
        return list(self._embedded_in_batches(features))

    def decode(self, source: Source) -> Decoded:
        if self.cache:  # the keys must stand for what is decoded
            source.check_unchanged()
        return source.decode(self.recipe.read.colour)

    def read(self, source: Source, decoded: Decoded | None = None) -> Point:
        """Run the reader on one file."""

        def compute() -> Point:
            sample = decoded or self.decode(source)
            with error_context(source):
                return as_point(self.recipe.read.read(sample))

        if self.recipe.takes_apart(source.kind):  # each of its members is read when it is needed
            return as_point((decoded or self.decode(source)).values)
        return self._cached(AS_READ, source, compute)

    def problems(self, samples: Sequence[Sample]) -> Iterator[str]:
        """Yield a line for each file that cannot be read."""
        for source in (source for sample in samples for source in sample.sources):
            try:
                self.read(source)
            except UserError as error:
                yield str(error)

    def costly_features(self, sources: Sequence[Source]) -> list[Point]:
        """Run the costly step on each file. Those that the cache lacks form one batch."""
        step = self.recipe.features[0]
        sources = [source for source in sources if not self.recipe.takes_apart(source.kind)]

        def compute(some: Sequence[Source]) -> list[Point]:
            inputs = list(map(self.read, some))
            if inputs and isinstance(step, TransformsInBatches):
                return _regrouped(inputs, step.transform_all(_arrays_of(inputs), {}))
            return _regrouped(inputs, [step.transform(array, {}) for array in _arrays_of(inputs)])

        def features_of(source: Source) -> Point:
            return fresh.get(source) or compute([source])[0]  # if the cache has lost it since

        missing = self.lacking(AFTER_COSTLY_STEP, sources)
        fresh = dict(zip(missing, compute(missing), strict=True))
        return [self._cached(AFTER_COSTLY_STEP, s, partial(features_of, s)) for s in sources]

    def arrays(self, samples: Sequence[Sample], features: int | None = None) -> Iterator[Point]:
        """Yield each sample after the reader and so many features steps; by default, all."""
        steps = self.recipe.features[:features]
        cheap = [position for position, step in enumerate(steps) if not step.costly]
        for batch in slices(len(samples), COSTLY_BATCH):
            sources = [source for sample in samples[batch] for source in sample.sources]
            is_costly = len(cheap) < len(steps)
            files = iter(self.costly_features(sources)) if is_costly else map(self.read, sources)
            for sample in samples[batch]:
                yield self._transformed(
                    _gathered(sample, [next(files) for _ in sample.sources]), cheap
                )

    @property
    def learnt(self) -> dict[int, Arrays]:
        """What each features step learnt from the training samples, by its position."""
        steps = enumerate(self.recipe.features)
        return {position: self._learnt_by(position) for position, step in steps if step.trains_on}

    @cached_property
    def keys(self) -> list[str]:
        """The cache keys after the reader, after each features step, and after the embedding."""
        own_code = digests.of_code(
            "formats/*.py", "inputs/*.py", "methods/encoder.py", "methods/members.py"
        )
        chain = [digest(own_code, cache_key(self.recipe.read))]
        for position, step in enumerate(self.recipe.features):
            chain.append(digest(chain[-1], cache_key(step), self._training_key(position, step)))
        embed = self.recipe.embed
        unused_until_later = embed.lazy if isinstance(embed, Lazy) else ()
        return [*chain, digest(chain[-1], cache_key(embed, without=unused_until_later))]

    @cached_property
    def key(self) -> str:
        """The key of the expanded points, and of the code that every classifier is run by."""
        core = digests.of_code("core/*.py"), digests.of_module("graslab.steps.classifier")
        return digest(self.keys[EMBEDDED], cache_key(self.recipe.embed), core)

    @cached_property
    def keeps_points(self) -> bool:
        """Whether its points cost enough more than their last cached stage to be cached too."""
        only_reshapes = isinstance(self.recipe.embed, Trivial) and self.recipe.embed.is_trivial()
        return not only_reshapes or any(not step.costly for step in self.recipe.features)

    def lacking(self, stage: int, items: Iterable[T]) -> list[T]:
        """List the files or samples for which the cache has nothing from this stage."""
        return [
            one for one in items if not (self.cache and self.cache.has(self._entry(stage, one)))
        ]

    def _entry(self, stage: int, of: Source | Sample) -> str:
        return digest(self.keys[stage], of.key)

    def _cached(self, stage: int, of: Source | Sample, compute: Callable[[], Point]) -> Point:
        if self.cache is None:
            return compute()
        return unpacked(self.cache.fetch(self._entry(stage, of), lambda: packed(compute())))

    def _computed(self, samples: Sequence[Sample]) -> Iterator[Point]:
        if samples and self.recipe.takes_apart(samples[0].kind):
            return map(self._of_members, samples)
        return self._embedded_in_batches(self.arrays(samples))

    def _alone(self, sample: Sample) -> Point:
        return next(self._computed([sample]))

    def _transformed(self, arrays: Point, positions: Iterable[int]) -> Point:
        """Apply the features steps at these positions."""
        for position in positions:
            step = self.recipe.features[position]
            learnt = self._learnt_by(position) if step.trains_on else {}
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
            return members.mean_point(list(self._computed(images)))
        as_read = [next(iter(arrays.values())) for arrays in self.arrays(images, features=0)]
        return self._alone(images[members.most_central(as_read)])

    def _images_of(self, sample: Sample) -> list[Sample]:
        """List a set's members where they are embedded one by one, and otherwise the sample."""
        if not self.recipe.takes_apart(sample.kind):
            return [sample]
        return members.members_of(sample, self.recipe.read.colour)

    def _each_array(self, samples: Sequence[Sample], features: int) -> Iterator[Array]:
        for sample in samples:
            for arrays in self.arrays(self._images_of(sample), features):
                yield from arrays.values()

    @cached_property
    def _learnt(self) -> dict[int, Arrays]:
        return dict(self.trained)

    def _learnt_by(self, position: int) -> Arrays:
        if position not in self._learnt:
            if not self.training:
                raise UserError("this method must be trained first. Add 'train' to the protocol.")
            train = partial(self._train, position)
            if self.cache:
                train = partial(self.cache.fetch, digest("learnt", self.keys[1 + position]), train)
            self._learnt[position] = train()
        return self._learnt[position]

    def _train(self, position: int) -> Arrays:
        step = self.recipe.features[position]
        training = [part for sample in self.training for part in self._images_of(sample)]
        arrays = np.stack(list(self._each_array(training, position)))
        attributes = {a: np.array([s.attributes[a] for s in training]) for a in step.trains_on}
        return step.train(arrays, attributes)

    def _training_key(self, position: int, step: Features) -> list[object]:
        """Describe what a step learns from; or, in a fitted model, what it learnt."""
        if not step.trains_on:
            return []
        if position in self.trained:
            return [digests.of_bytes(array.tobytes()) for array in self.trained[position].values()]
        return [(s.key, [s.attributes[name] for name in step.trains_on]) for s in self.training]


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
