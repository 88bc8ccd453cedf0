"""Packing a model's samples and points, which may differ in shape, into a few plain arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan, nan, prod

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Clock, Source
from graslab.steps import Factor, Point

MAX_AXES = 4
NO_SPAN = (0, 0)
NO_CLOCK = (nan, nan)


def distinct_values(samples: Sequence[Sample]) -> dict[int, Array]:
    """Collect the distinct arrays that samples hold, by their `id`.

    Samples that were cut from one recording share its array.
    """
    origins = (source.origin for sample in samples for source in sample.sources)
    return {id(origin): np.asarray(origin) for origin in origins}


def packed(values: Sequence[Array]) -> Arrays:
    """Concatenate arrays of any shapes and types as bytes, and record those shapes and types."""
    if not values:
        return {}
    return {
        "samples": np.frombuffer(b"".join(array.tobytes() for array in values), np.uint8),
        "sample-types": np.array([array.dtype.str for array in values], "S4"),
        "sample-shapes": _padded([array.shape for array in values]),
    }


def unpacked(arrays: Arrays) -> list[Array]:
    """Recover the list of arrays that `packed` concatenated."""
    if "samples" not in arrays:
        return []
    start = 0
    found = []
    for name, shape in zip(arrays["sample-types"], _unpadded(arrays["sample-shapes"]), strict=True):
        values = np.frombuffer(arrays["samples"].data, name.decode(), prod(shape), start)
        start += values.nbytes
        found.append(values.reshape(shape))
    return found


def places_and_fingerprints(samples: Sequence[Sample], identities: Sequence[int]) -> Arrays:
    """Build the arrays by which a model's file locates each sample's values and detects its copies.

    A fingerprint is the summary by which copies are detected. A row of `places` has the index of a
    sample's array, its span and its event. A row of `clocks` has its own sampling interval, its
    duration in seconds, and the interval that it is resampled to. `identities` lists the `id` of
    each packed array, in order.
    """
    arrays: dict[str, Array] = {}
    number_of = {identity: number for number, identity in enumerate(identities)}
    sources = [source for sample in samples for source in sample.sources]
    if sources:
        places = [
            [number_of[id(s.origin)], *(s.span or NO_SPAN), *(s.event or NO_SPAN)] for s in sources
        ]
        arrays["places"] = np.array(places, np.int32)
    if any(source.clock for source in sources):
        arrays["clocks"] = np.array(
            [[*(s.clock or NO_CLOCK), s.sampling_interval or 0] for s in sources]
        )
    fingerprints = [sample.fingerprint for sample in samples if sample.fingerprint]
    if len(fingerprints) == len(samples) and samples[0].kind != "series":
        arrays["digests"] = np.array(
            [digest for own in fingerprints for digest in own.digests], "S32"
        )
        arrays["digest-counts"] = np.array([len(own.digests) for own in fingerprints], np.int32)
        arrays["decoded-shapes"] = _padded([own.shape for own in fingerprints])
        arrays["extents"] = np.array([(own.seconds, own.padding) for own in fingerprints])
        arrays["signatures"] = np.array([own.signature for own in fingerprints])
        arrays["thumbnail-sides"] = np.array([len(own.thumbnail) for own in fingerprints], np.int32)
        arrays["thumbnails"] = np.concatenate([own.thumbnail.ravel() for own in fingerprints])
    return arrays


def restored(samples: Sequence[Sample], arrays: Arrays, values: Sequence[Array]) -> list[Sample]:
    """Give loaded samples back their values, and the fingerprints by which copies are detected.

    `arrays` holds what `places_and_fingerprints` built when the model was saved.
    """
    if "places" in arrays:
        clocks = arrays.get("clocks", np.tile([*NO_CLOCK, 0], (len(samples), 1))).tolist()
        rows = zip(samples, arrays["places"].tolist(), clocks, strict=True)
        samples = [
            replace(s, sources=(_source(s, values, place, clock),)) for s, place, clock in rows
        ]
    if "signatures" not in arrays:
        return list(samples)
    digests = np.split(arrays["digests"].astype(str), arrays["digest-counts"].cumsum()[:-1])
    shapes, extents = _unpadded(arrays["decoded-shapes"]), arrays["extents"].tolist()
    sides = arrays["thumbnail-sides"]
    thumbnails = np.split(arrays["thumbnails"], (sides**2).cumsum()[:-1])
    found = []
    for k, sample in enumerate(samples):
        seconds, padding = extents[k]
        thumbnail = thumbnails[k].reshape(sides[k], sides[k])
        fingerprint = Fingerprint(
            tuple(digests[k].tolist()),
            shapes[k],
            seconds,
            int(padding),
            arrays["signatures"][k],
            thumbnail,
        )
        found.append(replace(sample, fingerprint=fingerprint))
    return found


def flattened(points: Sequence[Point], factors: Sequence[Factor]) -> Iterator[tuple[str, Array]]:
    """Flatten embedded samples for saving: for each key in `factors`, yield shapes and values.

    Each is a named array. The values of all the samples are concatenated.
    """
    for number, factor in enumerate(factors):
        yield f"shapes-{number}", np.array([point[factor].shape for point in points], np.int64)
        yield f"factor-{number}", np.concatenate([point[factor].ravel() for point in points])


def unflattened(arrays: Arrays, factors: Sequence[Factor], count: int) -> list[Point]:
    """Recover `count` embedded samples from the shapes and values that `flattened` yielded."""
    points: list[Point] = [{} for _ in range(count)]
    for number, factor in enumerate(factors):
        values = arrays[f"factor-{number}"]
        start = 0
        for point, shape in zip(points, arrays[f"shapes-{number}"].tolist(), strict=True):
            point[factor] = values[start : start + prod(shape)].reshape(shape)
            start += prod(shape)
    return points


def _source(
    sample: Sample, values: Sequence[Array], place: list[int], clock: list[float]
) -> Source:
    """Rebuild a sample's source from its rows of `places` and `clocks`."""
    number, first, stop, event_first, event_stop = place
    own_interval, seconds, sampling_interval = clock
    return Source(
        values[number],
        sample.kind,
        sample.name,
        span=(first, stop) if stop else None,
        event=(event_first, event_stop) if event_stop else None,
        clock=None if isnan(own_interval) else Clock(own_interval, seconds),
        sampling_interval=sampling_interval or None,
    )


def _padded(shapes: Sequence[tuple[int, ...]]) -> Array:
    """Stack shapes into one array, padding each with zeros to `MAX_AXES` entries."""
    return np.array([[*shape, *[0] * (MAX_AXES - len(shape))] for shape in shapes], np.int32)


def _unpadded(shapes: Array) -> list[tuple[int, ...]]:
    return [tuple(side for side in shape if side) for shape in shapes.tolist()]
