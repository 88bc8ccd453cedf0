"""What a model stores of its gallery's samples, so that it needs none of their files.

A sample is stored either as values (its pixels or measurements) or as a point (its embedding).
Series are always stored as values, and so are sets unless they are far larger than their points.
Steps take parameters from such samples, so a model can be fitted afresh only if it has them.
Pictures and clips are stored as points, unless a large gallery's are much smaller as values.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import isnan, nan

import numpy as np

from graslab import digests
from graslab.arrays import Array, spread_over
from graslab.core import nystroem
from graslab.errors import UserError
from graslab.formats.tables import Table
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.recordings import channel_names
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Clock, Source
from graslab.methods.encoder import Encoder
from graslab.steps import Point
from graslab.steps.abilities import UsesOutsideFiles

SAMPLES_TO_MEASURE = 9  # to estimate the mean size of a sample
# The largest ratios of a sample's size to its point's size at which it is stored as values.
MAX_SET_RATIO = 4
MAX_PICTURE_RATIO = 0.45  # a smaller saving is not worth embedding the pictures again
ROUNDING_TOLERANCE = 1e-4  # as a fraction of a channel's standard deviation


def series_in_memory(samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """Return the samples with their series decoded into memory, each at its own sampling rate.

    Samples that were cut from one recording share one array of it.
    """
    recordings: dict[int, Array] = {}
    stored = []
    for sample in samples:
        (source,) = sample.sources
        if isinstance(source.origin, np.ndarray) and source.options is None:
            stored.append(sample)
            continue
        decoded = replace(source, sampling_interval=None).decode()
        table = source.origin
        if source.span and isinstance(table, Table):
            if id(table) not in recordings:
                names = channel_names(table, (source.options or ReaderOptions()).columns)
                recordings[id(table)] = _compact(np.column_stack([table.numbers[n] for n in names]))
            values = recordings[id(table)]
        else:
            values = _compact(decoded.values)
        seconds = nan if decoded.times is None else float(np.ptp(decoded.times))
        clock = None
        if not isnan(decoded.sampling_interval):
            clock = Clock(decoded.sampling_interval, seconds)
        plain = Source(values, "series", sample.name)
        timed = replace(
            plain,
            span=source.span,
            event=source.event,
            clock=clock,
            sampling_interval=source.sampling_interval,
        )
        stored.append(replace(sample, sources=(timed,)))
    return tuple(stored)


def are_worth_their_values(encoder: Encoder, samples: Sequence[Sample], point_bytes: int) -> bool:
    """Tell whether samples are small enough for a model to store as pixels, not as embeddings."""
    is_large = nystroem.is_large(encoder.recipe.classify, len(samples))
    if samples[0].kind != "set" and not is_large:
        return False
    measured = as_values(
        encoder, [samples[k] for k in spread_over(len(samples), SAMPLES_TO_MEASURE)]
    )
    max_ratio = MAX_SET_RATIO if samples[0].kind == "set" else MAX_PICTURE_RATIO
    sizes = [values_of(sample).nbytes for sample in measured]
    return bool(measured) and float(np.mean(sizes)) < max_ratio * point_bytes


def as_values(encoder: Encoder, samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """Return the samples with each one's values in memory, as one array.

    The array is the reader's output, if reading that again changes nothing. That shrinks a set of
    large photos. Otherwise it is the decoded sample.

    The result is empty if annotations such as eye positions would be lost, if the samples would be
    slow to embed again, or if they do not each make one array.
    """
    recipe = encoder.recipe
    sources = [source for sample in samples for source in sample.sources]
    is_annotated = any(
        s.eyes is not None or s.landmarks is not None or s.expects_eyes or s.tracks for s in sources
    )
    is_slow = recipe.parameters.get("detect") or isinstance(recipe.embed, UsesOutsideFiles)
    if is_annotated or is_slow or recipe.costly or recipe.trains or any(s.point for s in samples):
        return ()
    if _reading_is_idempotent(encoder, samples):
        outputs = (next(iter(arrays.values())) for arrays in encoder.arrays(samples, features=0))
        return tuple(map(with_values, samples, map(_as_bytes_if_whole, outputs)))
    stored = []
    for sample in samples:
        loaded = sample.load(recipe.read.colour)
        if isinstance(loaded, list) and len({member.shape for member in loaded}) > 1:
            return ()
        values = np.asarray(loaded)
        if sample.kind == "image" and values.ndim == 3 and not np.ptp(values, axis=-1).any():
            values = values[..., 0]
        stored.append(with_values(sample, _compact(values)))
    return tuple(stored)


def as_points(samples: Sequence[Sample], points: Iterable[Point]) -> tuple[Sample, ...]:
    """Return the samples with their embeddings in place of their files or raw arrays."""
    pairs = zip(samples, points, strict=True)
    return tuple(replace(sample, sources=(), point=point) for sample, point in pairs)


def with_values(sample: Sample, values: Array) -> Sample:
    """Return the sample with this array as its content, in place of its files or earlier arrays."""
    return replace(sample, sources=(Source(values, sample.kind, sample.name),))


def values_of(stored: Sample) -> Array:
    return np.asarray(stored.sources[0].excerpt)


def content_of(stored: Sample) -> str:
    """Hash the values or the point of a stored sample, so that duplicates can be found."""
    arrays = stored.point.values() if stored.point else [values_of(stored)]
    return digests.of_bytes(b"".join(array.tobytes() for array in arrays))


def _reading_is_idempotent(encoder: Encoder, samples: Sequence[Sample]) -> bool:
    """Tell whether the reader leaves its own output unchanged, judging by the first sample."""
    if encoder.recipe.takes_apart(samples[0].kind) or samples[0].kind == "clip":
        return False
    (once,) = encoder.arrays(samples[:1], features=0)
    output, *others = once.values()
    try:
        (twice,) = encoder.detached().arrays([with_values(samples[0], output)], features=0)
    except UserError:
        return False
    return not others and np.array_equal(output, next(iter(twice.values())))


def _as_bytes_if_whole(values: Array) -> Array:
    """Copy an array, as uint8 if all its values are integers from 0 to 255."""
    are_bytes = np.array_equal(values, np.rint(values.clip(0, 255)))
    return values.astype(np.uint8) if are_bytes else values.copy()


def _compact(values: Array) -> Array:
    """Copy an array as uint8 or float32 if that loses next to nothing, or else in its own type.

    A channel that varies little around a large offset needs all its digits.
    """
    copy = _as_bytes_if_whole(values)
    if copy.dtype == np.uint8:
        return copy
    known = np.nan_to_num(values)
    rounded = values.astype(np.float32)
    largest_error = np.abs(np.nan_to_num(rounded) - known).max(axis=0)
    is_close = largest_error <= ROUNDING_TOLERANCE * known.std(axis=0)
    is_constant = np.ptp(known, axis=0) == 0
    return rounded if (is_close | is_constant).all() else copy
