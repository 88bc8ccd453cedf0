"""What a model holds of its gallery's samples: their own values, or else their points.

A series is always kept, so that a grown model is exactly a fresh one. A set is kept if it is
smaller than its point. So are pictures and clips, but only in a large gallery.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from graslab import digests
from graslab.arrays import Array, spread_over
from graslab.inputs.samples import Sample, Source
from graslab.methods.landmarks import is_large
from graslab.methods.matching import Matcher
from graslab.methods.recipe import Recipe
from graslab.steps import Points
from graslab.steps.abilities import UsesOutsideFiles
from graslab.steps.factors import Factor

MEASURED = 9  # samples, for their usual size
MOST_SHARE = 0.45  # of the points' size; a smaller saving is not worth embedding again
ROUNDING = 1e-4  # of a channel's spread, by which its values may be rounded
QUICK_TO_EMBED = {"series": 400, "set": 60}  # samples, which take a second or so


def held(recipe: Recipe, samples: Sequence[Sample], points: Points) -> tuple[Sample, ...]:
    """The samples, in a form that needs no file."""
    places = {id(sample): place for place, sample in enumerate(samples)}
    copies = small_copies(recipe, samples, lambda some: points.take([places[id(s)] for s in some]))
    return copies or as_points(samples, points)


def small_copies(
    recipe: Recipe,
    samples: Sequence[Sample],
    points_of: Callable[[Sequence[Sample]], Points],
    are_many: bool = False,
) -> tuple[Sample, ...]:
    """The samples in memory; or none, if they are not worth keeping in place of their points."""
    if samples[0].kind != "series":
        measured = [samples[k] for k in spread_over(len(samples), MEASURED)]
        some = in_memory(recipe, measured) if are_many or samples[0].kind == "set" else []
        sample_bytes = sum(values_of(sample).nbytes for sample in some)
        point_bytes = (array.nbytes for point in points_of(measured) for array in point.values())
        if not some or sample_bytes >= MOST_SHARE * sum(point_bytes):
            return ()
    return tuple(in_memory(recipe, samples))


def as_points(samples: Sequence[Sample], points: Points) -> tuple[Sample, ...]:
    pairs = zip(samples, map(points.pool.load, points.indices), strict=True)
    return tuple(replace(sample, sources=(), point=point) for sample, point in pairs)


def content_of(sample: Sample) -> str:
    """The digest of the values or the point of a sample that is held."""
    arrays = sample.point.values() if sample.point else [values_of(sample)]
    return digests.of_bytes(b"".join(array.tobytes() for array in arrays))


def factors_to_save(recipe: Recipe, samples: Sequence[Sample], matcher: Matcher) -> list[Factor]:
    """All of them, unless the samples are kept, from which they can be made again."""
    if samples[0].point:
        return list(samples[0].point)
    if len(samples) <= QUICK_TO_EMBED.get(samples[0].kind, 0) or is_large(recipe, samples):
        return []
    return list(filter(matcher.choice.includes, matcher.gallery.pool.load(0)))


def in_memory(recipe: Recipe, samples: Sequence[Sample]) -> list[Sample]:
    """Each with one array of its values; or none, if that would lose something or cost time."""
    sources = [source for sample in samples for source in sample.sources]
    is_marked = any(
        s.eyes is not None or s.landmarks is not None or s.expects_eyes for s in sources
    )
    is_slow = recipe.parameters.get("detect") or isinstance(recipe.embed, UsesOutsideFiles)
    is_slow = is_slow or any(step.costly or step.trains_on for step in recipe.features)
    if is_marked or is_slow or any(sample.point for sample in samples):
        return []
    kept = []
    for sample in samples:
        loaded = sample.load(recipe.read.colour)
        if isinstance(loaded, list) and len({member.shape for member in loaded}) > 1:
            return []
        values = np.asarray(loaded)
        if sample.kind == "image" and values.ndim == 3 and not np.ptp(values, axis=-1).any():
            values = values[..., 0]
        kept.append(with_values(sample, _compact(values)))
    return kept


def values_of(kept: Sample) -> Array:
    return np.asarray(kept.sources[0].origin)


def with_values(sample: Sample, values: Array) -> Sample:
    return replace(sample, sources=(Source(values, sample.kind, sample.name),))


def _compact(values: Array) -> Array:
    """In the smallest type that holds them. A reading with a large offset needs all its digits."""
    if np.array_equal(values, np.rint(values.clip(0, 255))):
        return values.astype(np.uint8)
    rounded = values.astype(np.float32)
    is_close = np.abs(rounded - values).max(axis=0) <= ROUNDING * values.std(axis=0)
    return rounded if (is_close | (np.ptp(values, axis=0) == 0)).all() else values
