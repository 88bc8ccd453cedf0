"""What a model holds of its gallery's samples: their own values, or else their points.

A series is always kept, so that a grown model is exactly a fresh one. A set is kept if it is
smaller than its point. Pictures and clips never are: they are larger, or slow to embed.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graslab import digests
from graslab.arrays import Array, spread_over
from graslab.inputs.samples import Sample, Source
from graslab.methods.recipe import Recipe
from graslab.steps import Points
from graslab.steps.factors import Choice, Factor

MEASURED = 9  # samples, for their usual size
MOST_SHARE = 0.45  # of the points' size; a smaller saving is not worth embedding again
ROUNDING = 1e-4  # of a channel's spread, by which its values may be rounded
QUICK_TO_EMBED = {"series": 400, "set": 60}  # samples, which take a second or so


def held(recipe: Recipe, samples: Sequence[Sample], points: Points) -> tuple[Sample, ...]:
    """The samples, in a form that needs no file."""
    if _are_worth_keeping(recipe, samples, points) and (kept := in_memory(recipe, samples)):
        return tuple(kept)
    return as_points(samples, points)


def as_points(samples: Sequence[Sample], points: Points) -> tuple[Sample, ...]:
    pairs = zip(samples, map(points.pool.load, points.indices), strict=True)
    return tuple(replace(sample, sources=(), point=point) for sample, point in pairs)


def content_of(sample: Sample) -> str:
    """The digest of the values or the point of a sample that is held."""
    arrays = sample.point.values() if sample.point else [values_of(sample)]
    return digests.of_bytes(b"".join(array.tobytes() for array in arrays))


def _are_worth_keeping(recipe: Recipe, samples: Sequence[Sample], points: Points) -> bool:
    if samples[0].kind != "set":
        return samples[0].kind == "series"
    measured = spread_over(len(samples), MEASURED)
    some = in_memory(recipe, [samples[k] for k in measured])
    sample_bytes = sum(values_of(sample).nbytes for sample in some)
    point_bytes = sum(array.nbytes for k in measured for array in points.at(k).values())
    return bool(some) and sample_bytes < MOST_SHARE * point_bytes


def factors_to_save(samples: Sequence[Sample], points: Points, choice: Choice) -> list[Factor]:
    """All of them, unless the samples are kept, from which they can be made again."""
    factors = list(points.pool.load(0))
    if samples[0].point:
        return factors
    is_quick = len(samples) <= QUICK_TO_EMBED[samples[0].kind]
    return [] if is_quick else list(filter(choice.includes, factors))


def in_memory(recipe: Recipe, samples: Sequence[Sample]) -> list[Sample]:
    """Each with one array of its values; or none, if that would lose something or cost time."""
    sources = [source for sample in samples for source in sample.sources]
    is_marked = any(
        s.eyes is not None or s.landmarks is not None or s.expects_eyes for s in sources
    )
    is_slow = recipe.parameters.get("detect") or any(
        s.costly or s.trains_on for s in recipe.features
    )
    if is_marked or is_slow or any(sample.point for sample in samples):
        return []
    kept = []
    for sample in samples:
        loaded = sample.load(recipe.read.colour)
        if isinstance(loaded, list) and len({member.shape for member in loaded}) > 1:
            return []
        kept.append(with_values(sample, _compact(np.asarray(loaded))))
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
