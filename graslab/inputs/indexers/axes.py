"""What the axes of an array of samples mean."""

from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.errors import UserError
from graslab.inputs.reading import Axis, Kind, Reading

LOOKED_AT = 40  # samples
LEAST_SIDE = 8  # of a picture
COLOURS = (1, 3, 4)
SMOOTH = 0.3  # the correlation of neighbours along an axis, from which it has an order
ROW_LIKENESS = 0.7  # pixels a row apart differ by at most this share of those half a row apart
PICTURE: list[Axis] = ["height", "width"]
DOCUMENTED: dict[tuple[Kind, int], list[Axis]] = {  # by a sample's kind and its number of axes
    ("series", 2): ["time", "channel"],
    ("set", 2): ["member", "channel"],
    ("set", 3): ["member", *PICTURE],
    ("clip", 3): ["time", *PICTURE],
}


def with_axes(
    samples: Sequence[Array], reading: Reading, samples_last: bool = False, by_column: bool = False
) -> Reading:
    """Complete the `kind`, `axes` and `shape` of a reading.

    Args:
        samples_last: Whether the samples lay along the last axis of one array.
        by_column: Whether a flat picture is most likely stored column by column, as in MATLAB.
    """
    if len({sample.ndim for sample in samples}) > 1 or not samples[0].ndim:
        raise UserError("its samples must be arrays with the same number of axes.")
    if reading.axes is None:
        examples = [
            np.nan_to_num(samples[k], posinf=0, neginf=0).astype(float)
            for k in spread_over(len(samples), LOOKED_AT)
        ]
        if examples[0].ndim == 1:
            reading, own = _of_flat_rows(examples, reading, by_column)
        else:
            own = _of_arrays(examples, reading.kind, samples[0].dtype == np.uint8, samples_last)
        reading = reading.settled(axes=[*own, "sample"] if samples_last else ["sample", *own])
    if samples[0].ndim != len(reading.sample_axes) and not reading.shape:
        axes = ", ".join(reading.sample_axes)
        raise UserError(f"a sample has shape {samples[0].shape}, but its 'axes' are {axes}.")
    reading.arranged(samples[0])  # which checks a flat picture against its shape
    return reading.settled(kind=_kind_of(reading))


def documented_axes(samples: Sequence[Any], kind: Kind) -> list[Axis] | None:
    """Of arrays that are said to be arranged as their kind is; an error if they plainly are not."""
    is_an_array = len(samples) and not hasattr(samples[0], "columns")
    own = DOCUMENTED.get((kind, np.ndim(samples[0]))) if is_an_array else None
    if own == ["time", "channel"]:
        examples = [np.array(samples[k], float) for k in spread_over(len(samples), LOOKED_AT)]
        steps, channels = np.median([example.shape for example in examples], axis=0).astype(int)
        down, across = (np.mean([_smoothness(e, axis) for e in examples]) for axis in (0, 1))
        if channels > steps and (steps < LEAST_SIDE <= channels or across > max(down, SMOOTH)):
            raise UserError(
                f"X would be series of {steps} time steps and {channels} channels. If time is its "
                'last axis, as in aeon, pass axes="sample, channel, time". If not, pass '
                'axes="sample, time, channel".'
            )
    return own and ["sample", *own]


def _kind_of(reading: Reading) -> Kind:
    axes = set(reading.axes or [])
    kind: Kind = "image"
    if "member" in axes:
        kind = "set"
    elif "time" in axes:
        kind = "clip" if "height" in axes else "series"
    if reading.kind not in (None, kind):
        raise UserError(f"'kind' is {reading.kind}, but 'axes' describe the kind {kind}.")
    return kind


def _of_flat_rows(
    rows: list[Array], reading: Reading, by_column: bool
) -> tuple[Reading, list[Axis]]:
    """A row is a series, unless it shows the lines of a picture."""
    size = len(rows[0])
    if reading.kind in ("set", "clip"):
        raise UserError(f"each sample is one row of values, which cannot be a {reading.kind}.")
    if reading.kind == "series" or any(len(row) != size for row in rows):
        return reading, ["time"]
    pixels = np.stack(rows)
    if reading.shape:
        return reading, _order_of_pixels(pixels, *reading.shape, by_column)
    lengths = [n for n in range(LEAST_SIDE, size // LEAST_SIDE + 1) if size % n == 0]
    line = min(lengths, key=lambda length: _unlikeness_of_lines(pixels, length), default=0)
    has_lines = bool(line) and _unlikeness_of_lines(pixels, line) < ROW_LIKENESS
    is_square = isqrt(size) ** 2 == size
    is_said = reading.kind == "image" or (is_square and reading.variable == "fea")
    if not is_said and not (has_lines and pixels.min() >= 0):
        return reading, ["time"]
    line = line if has_lines else isqrt(size)
    shape = (line, size // line) if by_column else (size // line, line)
    if line**2 == size or (is_said and has_lines):
        return reading.settled(shape=shape), PICTURE[::-1] if by_column else PICTURE
    example = "x".join(map(str, shape)) if has_lines else "HEIGHTxWIDTH"
    raise UserError(
        f"each sample is a row of {size} values, which may be a picture. If so, give its height "
        f"and width, as in --set shape={example}; if not, add --kind series."
    )


def _order_of_pixels(pixels: Array, height: int, width: int, by_column: bool) -> list[Axis]:
    """Row by row or column by column, whichever makes neighbouring lines alike."""
    plane = height * width
    if pixels.shape[1] == 3 * plane:
        in_planes = _difference(pixels, plane) < ROW_LIKENESS * _difference(
            pixels, plane + width // 2
        )
        if by_column:
            return ["colour", *PICTURE[::-1]]
        return ["colour", *PICTURE] if in_planes else [*PICTURE, "colour"]
    if pixels.shape[1] == plane and height != width and min(height, width) > 1:
        by_column = _unlikeness_of_lines(pixels, height) < _unlikeness_of_lines(pixels, width)
    return PICTURE[::-1] if by_column else PICTURE


def _unlikeness_of_lines(pixels: Array, length: int) -> float:
    """Well below 1 if the rows are pictures whose lines have this length."""
    return _difference(pixels, length) / (_difference(pixels, length // 2) or np.inf) or 1


def _difference(pixels: Array, lag: int) -> float:
    return float(np.abs(pixels[:, lag:] - pixels[:, :-lag]).mean())


def _of_arrays(
    examples: list[Array], kind: Kind | None, are_bytes: bool, samples_last: bool
) -> list[Axis]:
    shape = examples[0].shape
    long_axes = [axis for axis, size in enumerate(shape) if size >= LEAST_SIDE]
    smoothness = [np.mean([_smoothness(e, axis) for e in examples]) for axis in range(len(shape))]
    smooth_axes = [axis for axis in long_axes if smoothness[axis] > SMOOTH]
    varying = [axis for axis in range(len(shape)) if len({e.shape[axis] for e in examples}) > 1]
    is_positive = min(example.min() for example in examples) >= 0
    is_pictorial = len(long_axes) > 1 and (are_bytes or (is_positive and len(smooth_axes) > 1))
    if kind is None and is_pictorial and len(long_axes) == 2 and len(shape) <= 3:
        kind = "image" if min(shape) in COLOURS or len(shape) == 2 else None
    elif kind is None and not is_pictorial and 1 in (len(long_axes), len(smooth_axes)):
        kind = "series"
    elif kind is None and is_pictorial and len(smooth_axes) == 3:
        kind = "clip"

    if kind == "series":
        time = next((a[0] for a in (varying, long_axes, smooth_axes) if len(a) == 1), 0)
        return ["time" if axis == time else "channel" for axis in range(len(shape))]
    if kind == "set" and len(shape) == 2:
        return ["channel", "member"] if varying == [1] else ["member", "channel"]
    stack: list[Axis] = [] if kind == "image" else ["member" if kind == "set" else "time"]
    has_colour = len(shape) == len(stack) + 3
    if kind is not None and len(shape) == len(stack) + 2:
        is_stacked_last = varying == [2] or (samples_last and not varying)
        return [*PICTURE, *stack] if is_stacked_last else [*stack, *PICTURE]
    if kind is not None and has_colour and shape[-1] in COLOURS:
        return [*stack, *PICTURE, "colour"]
    if kind is not None and has_colour and shape[-3] in COLOURS:
        return [*stack, "colour", *PICTURE]
    raise UserError(
        f"each sample has shape {shape}. Say what it is with --kind (image, set, clip or series), "
        "or name every axis, as in --set axes=sample,time,channel."
    )


def _smoothness(array: Array, axis: int) -> float:
    """The correlation of neighbours along an axis."""
    lines = np.moveaxis(array - array.mean(axis=axis, keepdims=True), axis, 0)
    return float(np.sum(lines[1:] * lines[:-1]) / (np.sum(lines**2) or np.inf))
