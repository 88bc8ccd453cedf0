"""Turning samples into points (their embeddings) by running a recipe's steps."""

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
BATCH_BYTES = 2**23  # the total size of the arrays that are embedded together
COSTLY_BATCH = 16  # samples whose files go through a costly step together
AS_READ, AFTER_COSTLY_STEP, EMBEDDED = 0, 1, -1  # stages, as positions in `Encoder.keys`


class ArrayCache(Protocol):
    """A store of arrays by key, which may drop an entry at any time."""

    def lacking(self, keys: Iterable[str]) -> set[str]: ...

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays: ...


@dataclass(frozen=True, eq=False)
class Encoder:
    """The pipeline that turns samples into embeddings, or points: a method without its classifier.

    It runs a recipe's reader, features steps and embedding. The cache key of each stage is its
    step's parameters and code, chained to the key before it, so recipes that begin alike share that
    work. Without a cache, nothing is kept or hashed.

    Attributes:
        training: The samples on which trainable features steps are trained.
        trained: The arrays of steps that are trained already, by position among the features steps.
    """

    recipe: Recipe
    training: Sequence[Sample] = ()
    cache: ArrayCache | None = None
    trained: dict[int, Arrays] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple]:
        """Pickle the encoder without its memoised results, so that tasks stay small.

        Arrays that were trained here reach the workers through the cache.
        """
        training = self.training if self.recipe.trains else ()
        return Encoder, (self.recipe, training, self.cache, self.trained)

    def fit(self, gallery: Sequence[Sample]) -> Self:
        """Return an encoder whose steps have set their data-dependent parameters from a gallery.

        The steps see the samples without their labels.
        """
        if gallery[0].point:  # stored points are comparable only if the steps stay the same
            return self
        if nystroem.is_large(self.recipe.classify, len(gallery)):
            gallery = [gallery[k] for k in spread_over(len(gallery), nystroem.LARGE_GALLERY)]
        steps = self.recipe.steps
        kind = gallery[0].kind
        if self.recipe.takes_apart(kind):
            kind = "image"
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
        """Return an encoder that need compute only the named representations of each sample."""
        return replace(self, recipe=self.recipe.narrowed(representations))

    def detached(self) -> "Encoder":
        """Return an encoder that needs neither a cache nor the training samples."""
        return Encoder(self.recipe, trained=self.learnt)

    def embed(self, samples: Sequence[Sample], keep: bool = True) -> Iterator[Point]:
        """Yield each sample's embedding. Any that is not stored or cached is computed in batches.

        Args:
            keep: Whether to put new embeddings into the cache.
        """
        without_point = [sample for sample in samples if not sample.point]
        if not (self.cache and self.keeps_points):
            computed = self._computed(without_point)
            yield from (sample.point or next(computed) for sample in samples)
            return
        uncached = dict.fromkeys(self.lacking(EMBEDDED, without_point))
        computed = self._computed([sample for sample in without_point if sample in uncached])
        for sample in samples:
            if sample.point:
                yield sample.point
            elif sample not in uncached:  # computed on its own if the cache has since dropped it
                yield self._cached(EMBEDDED, sample, partial(self._embed_one, sample))
            else:
                point = next(computed)
                yield self._cached(EMBEDDED, sample, point.copy) if keep else point

    def embed_windows(self, sample: Decoded, windows: Sequence[slice]) -> list[Point]:
        """Embed each time window of a long clip or series. Nothing is cached."""
        reader = self.recipe.read
        every_step = range(len(self.recipe.features))
        if isinstance(reader, ReadsWindows):
            outputs = reader.read_windows(sample, windows)
        else:
            outputs = (reader.read(replace(sample, values=sample.values[w])) for w in windows)
        features = (self._transformed(as_point(output), every_step) for output in outputs)
        return list(self._embedded_in_batches(features))

    def decode(self, source: Source) -> Decoded:
        """Decode one file into values, in colour if the recipe's reader asks for that."""
        if self.cache:  # the file must still match the digest in its cache keys
            source.check_unchanged()
        return source.decode(self.recipe.read.colour)

    def read(self, source: Source, decoded: Decoded | None = None) -> Point:
        """Return the reader's output for one file, from the cache if it is there."""

        def compute() -> Point:
            sample = decoded or self.decode(source)
            with error_context(source):
                return as_point(self.recipe.read.read(sample))

        if self.recipe.takes_apart(source.kind):  # each of its members is read when it is needed
            return as_point((decoded or self.decode(source)).values)
        return self._cached(AS_READ, source, compute)

    def problems(self, samples: Sequence[Sample]) -> Iterator[str]:
        """Yield an error message for each of the samples' files that cannot be read."""
        for sample in samples:
            for source in sample.sources:
                try:
                    self.read(source)
                except UserError as error:
                    yield str(error)

    def costly_features(self, sources: Sequence[Source]) -> list[Point]:
        """Return the output of the expensive features step, such as a network, for each file.

        The files that are not cached go through the step as one batch.
        """
        step = self.recipe.features[0]
        sources = [source for source in sources if not self.recipe.takes_apart(source.kind)]

        def compute(some: Sequence[Source]) -> list[Point]:
            inputs = list(map(self.read, some))
            if inputs and isinstance(step, TransformsInBatches):
                return _regrouped(inputs, step.transform_all(_arrays_of(inputs), {}))
            return _regrouped(inputs, [step.transform(array, {}) for array in _arrays_of(inputs)])

        def features_of(source: Source) -> Point:
            # The cache may have dropped an entry since `missing` was listed.
            return fresh.get(source) or compute([source])[0]

        missing = self.lacking(AFTER_COSTLY_STEP, sources)
        fresh = dict(zip(missing, compute(missing), strict=True))
        return [self._cached(AFTER_COSTLY_STEP, s, partial(features_of, s)) for s in sources]

    def arrays(self, samples: Sequence[Sample], features: int | None = None) -> Iterator[Point]:
        """Yield each sample's arrays after the reader and the first `features` features steps.

        By default, all the features steps are applied.
        """
        steps = self.recipe.features[:features]
        cheap = [position for position, step in enumerate(steps) if not step.costly]
        for batch in slices(len(samples), COSTLY_BATCH):
            sources = [source for sample in samples[batch] for source in sample.sources]
            is_costly = len(cheap) < len(steps)
            files = iter(self.costly_features(sources)) if is_costly else map(self.read, sources)
            for sample in samples[batch]:
                own_files = [next(files) for _ in sample.sources]
                yield self._transformed(_gathered(sample, own_files), cheap)

    @property
    def learnt(self) -> dict[int, Arrays]:
        """The arrays of each trainable features step, by position, trained on first use."""
        steps = enumerate(self.recipe.features)
        return {
            position: self._trained_arrays(position) for position, step in steps if step.trains_on
        }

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
        lazy_parameters = embed.lazy if isinstance(embed, Lazy) else ()
        return [*chain, digest(chain[-1], cache_key(embed, without=lazy_parameters))]

    @cached_property
    def key(self) -> str:
        """The cache key for results that are computed from this encoder's points.

        Beyond the last of `keys`, it covers the parameters with which a lazy embedding expands its
        stored points, and the code that runs every classifier.
        """
        core = digests.of_code("core/*.py"), digests.of_module("graslab.steps.classifier")
        return digest(self.keys[EMBEDDED], cache_key(self.recipe.embed), core)

    @cached_property
    def keeps_points(self) -> bool:
        """True if embeddings are worth caching, as they do more than reshape a cached stage."""
        only_reshapes = isinstance(self.recipe.embed, Trivial) and self.recipe.embed.is_trivial()
        return not only_reshapes or any(not step.costly for step in self.recipe.features)

    def lacking(self, stage: int, items: Iterable[T]) -> list[T]:
        """List the files or samples for which the cache has nothing from this stage."""
        if self.cache is None:
            return list(items)
        keyed = [(self._entry_key(stage, one), one) for one in items]
        missing = self.cache.lacking(key for key, _ in keyed)
        return [one for key, one in keyed if key in missing]

    def _entry_key(self, stage: int, of: Source | Sample) -> str:
        return digest(self.keys[stage], of.key)

    def _cached(self, stage: int, of: Source | Sample, compute: Callable[[], Point]) -> Point:
        """Fetch a stage's output for a file or sample from the cache, or compute and store it."""
        if self.cache is None:
            return compute()
        return unpacked(self.cache.fetch(self._entry_key(stage, of), lambda: packed(compute())))

    def _computed(self, samples: Sequence[Sample]) -> Iterator[Point]:
        """Compute the samples' points, without looking for the points themselves in the cache."""
        if samples and self.recipe.takes_apart(samples[0].kind):
            return map(self._embed_by_members, samples)
        return self._embedded_in_batches(self.arrays(samples))

    def _embed_one(self, sample: Sample) -> Point:
        return next(self._computed([sample]))

    def _transformed(self, arrays: Point, positions: Iterable[int]) -> Point:
        """Apply the features steps at these positions to one sample's arrays."""
        for position in positions:
            step = self.recipe.features[position]
            learnt = self._trained_arrays(position) if step.trains_on else {}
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

    def _embed_by_members(self, sample: Sample) -> Point:
        """Embed a set as the mean of its images' embeddings, or else as its most central image."""
        images = self._images_of(sample)
        if members.has_means(self.recipe.embed):
            return members.mean_point(list(self._computed(images)))
        as_read = [next(iter(arrays.values())) for arrays in self.arrays(images, features=0)]
        return self._embed_one(images[members.most_central(as_read)])

    def _images_of(self, sample: Sample) -> list[Sample]:
        """List a set's images if they are embedded one by one, and otherwise the sample itself."""
        if not self.recipe.takes_apart(sample.kind):
            return [sample]
        return members.members_of(sample, self.recipe.read.colour)

    def _each_array(self, samples: Sequence[Sample], features: int) -> Iterator[Array]:
        """Yield every array that the samples give after the first `features` features steps."""
        for sample in samples:
            for arrays in self.arrays(self._images_of(sample), features):
                yield from arrays.values()

    @cached_property
    def _trained_so_far(self) -> dict[int, Arrays]:
        return dict(self.trained)

    def _trained_arrays(self, position: int) -> Arrays:
        """Return the trained arrays of the features step at a position, training it if need be."""
        if position not in self._trained_so_far:
            if not self.training:
                raise UserError("this method must be trained first. Add 'train' to the protocol.")
            train = partial(self._train, position)
            if self.cache:
                train = partial(self.cache.fetch, digest("learnt", self.keys[1 + position]), train)
            self._trained_so_far[position] = train()
        return self._trained_so_far[position]

    def _train(self, position: int) -> Arrays:
        step = self.recipe.features[position]
        training = [part for sample in self.training for part in self._images_of(sample)]
        arrays = np.stack(list(self._each_array(training, position)))
        attributes = {a: np.array([s.attributes[a] for s in training]) for a in step.trains_on}
        return step.train(arrays, attributes)

    def _training_key(self, position: int, step: Features) -> list[object]:
        """Return the part of a step's cache key that identifies its training.

        That is its training samples or, in a fitted model, the digests of its trained arrays.
        """
        if not step.trains_on:
            return []
        if position in self.trained:
            return [digests.of_bytes(array.tobytes()) for array in self.trained[position].values()]
        return [(s.key, [s.attributes[name] for name in step.trains_on]) for s in self.training]


def _batches(samples: Iterable[Point]) -> Iterator[list[Point]]:
    """Group samples into batches, each of which ends once it exceeds `BATCH_BYTES`."""
    batch = []
    size = 0
    for arrays in samples:
        batch.append(arrays)
        size += sum(array.nbytes for array in arrays.values())
        if size > BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def _arrays_of(inputs: Sequence[Point]) -> list[Array]:
    return [array for arrays in inputs for array in arrays.values()]


def _regrouped(
    inputs: Sequence[Point], outputs: Iterable[Output], is_embedded: bool = False
) -> list[Point]:
    """Gather a step's outputs, one for each input array, into one dict for each sample."""
    output_points = (as_point(output, is_embedded) for output in outputs)
    points = []
    for arrays in inputs:
        point: Point = {}
        for input_factor in arrays:
            for factor, array in next(output_points).items():
                point[factor.made_from(input_factor)] = array
        points.append(point)
    return points


def _gathered(sample: Sample, files: list[Point]) -> Point:
    """Join the arrays of a sample's files. Each file of a set gives one member, or several."""
    if sample.kind != "set":
        return files[0]
    join: Any = np.stack if sample.sources[0].kind == "image" else np.concatenate
    return {factor: join([file[factor] for file in files]) for factor in files[0]}
