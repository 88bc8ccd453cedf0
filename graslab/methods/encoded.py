"""Samples as points that are computed, or fetched from the cache, only when they are needed."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, Protocol

from graslab.arrays import Arrays
from graslab.digests import digest
from graslab.inputs.groups import table_of
from graslab.inputs.samples import Sample
from graslab.methods.encoder import Encoder
from graslab.methods.keys import digest_of
from graslab.steps import Point, Points
from graslab.steps.point_store import Numbers, PointStore


class Embed(Protocol):
    """A function that embeds samples: `Encoder.embed`, or one that does so in many processes."""

    def __call__(
        self, encoder: Encoder, samples: Sequence[Sample], /, keep: bool = True
    ) -> Iterable[Point]: ...


class EncodedSamples(PointStore):
    """A store that embeds its samples on demand. An embedded sample is called a point.

    Results that are derived from the points, such as Gram matrices, are kept in the encoder's
    cache, if it has one.

    Args:
        holds: Whether points stay in memory once they are loaded. By default they do only if
            there is no cache to load them from again.
    """

    def __init__(
        self,
        encoder: Encoder,
        samples: Sequence[Sample],
        embed: Embed = Encoder.embed,
        holds: bool = False,
    ) -> None:
        super().__init__(encoder.recipe.embed, [])
        self.encoder = encoder
        self.samples = samples
        self.count = len(samples)
        self._embed = embed
        self._holds = holds or encoder.cache is None

    @cached_property
    def key(self) -> str:  # type: ignore[override]
        if self.encoder.cache is None:
            return ""
        return digest(self.encoder.key, [sample.key for sample in self.samples])

    def load(self, numbers: Numbers) -> Iterable[Point]:
        if len(self._points) < self.count:
            if not self._holds:
                return self._embed(self.encoder, [self.samples[k] for k in numbers])
            if lacking := [k for k in dict.fromkeys(numbers) if k not in self._points]:
                points = self._embed(self.encoder, [self.samples[k] for k in lacking])
                self._points.update(zip(lacking, points, strict=True))
        return super().load(numbers)

    def subset(self, numbers: Numbers) -> PointStore:
        """Make a store of some of the samples, which holds their points in memory.

        New points are not written to the cache, as they are too many to be worth a file each.
        """
        embed = partial(self._embed, keep=False)
        return EncodedSamples(self.encoder, [self.samples[k] for k in numbers], embed, holds=True)

    def remembered(self, key: Sequence[Any], compute: Callable[[], Arrays]) -> Arrays:
        if self.encoder.cache is None:
            return compute()
        return self.encoder.cache.fetch(digest_of([self.key, key]), compute)


def points_of(encoder: Encoder, samples: Sequence[Sample], embed: Embed = Encoder.embed) -> Points:
    """Return the samples' embeddings, without labels. They are computed when first needed."""
    return Points.of(EncodedSamples(encoder, samples, embed))


def points_in_memory(
    encoder: Encoder, samples: Sequence[Sample], embed: Embed = Encoder.embed
) -> Points:
    """Embed the samples now, as unlabelled points with no link to files, a cache or workers."""
    return Points.of(PointStore(encoder.recipe.embed, list(embed(encoder, samples))))


def labelled(points: Points, samples: Sequence[Sample], seed: int = 0) -> Points:
    """Attach the samples' labels and cross-validation groups to their points, to make a gallery."""
    return points.labelled([sample.label for sample in samples], table_of(samples), seed)


def gallery_of(encoder: Encoder, samples: Sequence[Sample], seed: int = 0) -> Points:
    """Return the samples' embeddings, with labels. They are computed when first needed."""
    return labelled(points_of(encoder, samples), samples, seed)
