"""Inferring what kind of sample some arrays are, and what their axes mean."""

import re
from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.errors import UserError, setting
from graslab.geometry.bases import ORTHONORMAL_WITHIN
from graslab.imaging.shapes import COLOURS, has_colours_first
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import Axis, ReaderOptions
from graslab.steps.decoded import Kind

LOOKED_AT = 40  # the number of samples that are examined
LEAST_SIDE = 8  # the fewest pixels along a side of a picture
MOST_ASPECT = 4  # the greatest ratio of a picture's longer side to its shorter
SMOOTH, FAINTLY_SMOOTH = 0.3, 0.05  # correlations of adjacent values that suggest an ordered axis
ROW_LIKENESS = 0.7  # pixels a row apart differ by at most this share of those half a row apart
PICTURE: list[Axis] = ["height", "width"]
DOCUMENTED: dict[tuple[Kind, int], list[Axis]] = {  # by a sample's kind and its number of axes
    ("series", 1): ["time"],
    ("series", 2): ["time", "channel"],
    ("series", 3): ["time", "channel", "channel"],
    ("image", 2): PICTURE,
    ("image", 3): [*PICTURE, "colour"],
    ("set", 2): ["member", "channel"],
    ("set", 3): ["member", *PICTURE],
    ("set", 4): ["member", *PICTURE, "colour"],
    ("clip", 3): ["time", *PICTURE],
    ("clip", 4): ["time", *PICTURE, "colour"],
    ("subspace", 2): ["row", "column"],
}
NAME_HINTS = {  # names of arrays, or of a table's numbered columns, that suggest each kind
    "clip": "vid|clip|frames",
    "image": "ima?ge?|face|pi?x|picture|photo|^fea$",
    "series": r"series|signal|e[ecm]g|time|step|(?<![a-z])t_?\d",
    "set": "sets",
}


def complete(
    samples: Sequence[Array],
    inference: Inference,
    name: str = "",
    samples_last: bool = False,
    by_column: bool = False,
) -> None:
    """Infer and record the options `kind`, `axes` and `shape` for samples that are arrays.

    Any that were stated are checked against the samples.

    Args:
        name: What the samples are called in their file.
        samples_last: Whether they lay along the last axis of one array.
        by_column: Whether their format stores a flat picture column by column, as MATLAB does.
    """
    if len({sample.ndim for sample in samples}) > 1 or not samples[0].ndim:
        raise UserError("the samples in this file must be arrays with the same number of axes.")
    if not inference.infers:
        return
    if inference.options.axes is None:
        examples = [samples[k] for k in spread_over(len(samples), LOOKED_AT)]
        if inference.options.kind:
            kind = inference.options.kind
        elif inference.options.shape:
            kind = "image"
        else:
            kind = _infer_kind(examples, name.lower(), inference)
        inference.record(kind=kind)
        if (kind, examples[0].ndim) == ("image", 1):
            inferred_axes = _flat_picture_axes(examples, inference, by_column)
        else:
            inferred_axes = _array_axes(examples, kind, inference, samples_last)
        inference.record(
            axes=[*inferred_axes, "sample"] if samples_last else ["sample", *inferred_axes]
        )
    axes = inference.options.sample_axes
    if samples[0].ndim != len(axes) and not inference.options.shape:
        raise UserError(
            f"a sample has shape {samples[0].shape}, but its 'axes' are {', '.join(axes)}."
        )
    inference.options.arranged(samples[0])  # which checks a flat picture against its shape
    kind = "set" if "member" in axes else "image"
    if "row" in axes:
        kind = "subspace"
    elif "time" in axes:
        kind = "clip" if "height" in axes else "series"
    if inference.options.kind not in (None, kind):
        raise UserError(f"'kind' is {inference.options.kind}, but 'axes' describe the kind {kind}.")
    if axes == DOCUMENTED["set", 2] and _are_bases(samples[:LOOKED_AT]):
        n, p = samples[0].shape
        raise UserError(
            f"these samples are orthonormal bases, ({n}, {p}), but as sets they would have {n} "
            f"members of {p} values. Give them the kind 'subspace', or use SubspaceClassifier."
        )
    inference.record(kind=kind)


def documented(samples: Sequence[Any], kind: Kind) -> list[Axis] | None:
    """Name the axes of a stack of samples, assuming the documented layout for their kind.

    For series, that is `["sample", "time", "channel"]`. The result is None for images, DataFrames,
    and arrays that have no such layout. Series that are plainly transposed are an error.
    """
    is_an_array = len(samples) and not hasattr(samples[0], "columns")
    axes = DOCUMENTED.get((kind, np.ndim(samples[0]))) if is_an_array else None
    if axes == ["time", "channel"]:
        examples = [np.array(samples[k], float) for k in spread_over(len(samples), LOOKED_AT)]
        steps, channels = np.median([example.shape for example in examples], axis=0).astype(int)
        down, across = _smoothness(examples)
        if channels > steps and (steps < LEAST_SIDE <= channels or across > max(down, SMOOTH)):
            raise UserError(
                f"X would be series of {steps} time steps and {channels} channels. If time is its "
                'last axis, as in aeon, pass axes="sample, channel, time". If not, pass '
                'axes="sample, time, channel".'
            )
    return None if axes is None or kind == "image" else ["sample", *axes]


def _infer_kind(examples: list[Array], name: str, inference: Inference) -> Kind:
    """Infer the samples' kind from their shapes, and then from their name or their dtype.

    If several kinds remain, the user is asked, and the one that the values look like is returned.
    """
    if _are_bases(examples):
        return "subspace"
    shape = examples[0].shape
    is_one_shape = len({example.shape for example in examples}) == 1
    sides = sorted(shape)[-2:]
    is_like_a_picture = len(shape) > 1 and LEAST_SIDE <= sides[0] >= sides[1] / MOST_ASPECT
    smoothness = _smoothness(examples)
    is_smooth = [value > SMOOTH for value in smoothness]
    kinds: dict[Kind, bool] = {}  # the possible kinds, and whether the values look like each
    if len(shape) == 1:
        has_lines = is_one_shape and bool(_line_length(examples))
        is_square = is_one_shape and bool(_square_side(shape[0]))
        if has_lines or is_square:
            kinds["image"] = has_lines
        kinds["series"] = True
    elif len(shape) == 2:
        has_one_fixed_side = len(_varying_axes(examples)) == 1
        if is_like_a_picture and not has_one_fixed_side:
            kinds["image"] = all(is_smooth)
        kinds["series"] = max(smoothness) > FAINTLY_SMOOTH
        if min(shape) >= LEAST_SIDE and not any(is_smooth):
            kinds["set"] = True
    elif len(shape) == 3 and min(shape) in COLOURS and is_like_a_picture:
        kinds = {"image": sum(is_smooth) > 1, "series": True}
    else:
        is_of_points = len(shape) == 3 and shape[-1] <= max(COLOURS)
        kinds = {"series": True} if is_of_points else {"clip": all(is_smooth[:3]), "set": True}
    hinted = [kind for kind in kinds if re.search(NAME_HINTS[kind], name)]
    if "image" in kinds and examples[0].dtype == np.uint8:
        hinted.append("image")
    if hinted or len(kinds) == 1:
        return next(iter(hinted or kinds))
    likelier = max(kinds, key=kinds.__getitem__)
    options = ", or ".join(f"--kind {kind}" for kind in kinds)
    inference.ask(f"Each sample has shape {shape}. Say what it is: {options}.", "kind", likelier)
    return likelier


def _flat_picture_axes(rows: list[Array], inference: Inference, by_column: bool) -> list[Axis]:
    """Infer the axes of pictures that are stored as flat rows, and record their `shape`.

    The pixels are taken to lie in their format's usual order, unless another order gives far
    smoother pictures.
    """
    size = len(rows[0])
    if side := _square_side(size):
        shape = inference.options.shape or (side, side)
    elif inference.options.shape:
        shape = inference.options.shape
    else:
        line = _line_length(rows) or isqrt(size)
        shape = (line, size // line) if by_column else (size // line, line)
        question = f"If a row of {size} values is a picture, give its height and width"
        inference.ask(f"{question}, as in --set shape=28x20.", "shape", f"{shape[0]}x{shape[1]}")
    inference.record(shape=shape)
    orders = [PICTURE[::-1], PICTURE] if by_column else [PICTURE, PICTURE[::-1]]
    if size == 3 * shape[0] * shape[1]:
        planes: list[list[Axis]] = [["colour", *order] for order in orders]
        orders = planes if by_column else [[*PICTURE, "colour"], *planes]

    def roughness(axes: list[Axis]) -> float:
        pictures = np.array(
            [ReaderOptions(axes=axes, shape=shape).arranged(r) for r in rows], float
        )
        return sum(float(np.abs(np.diff(pictures, axis=axis)).mean()) for axis in (1, 2))

    smoothest = min(orders, key=roughness)
    if roughness(smoothest) >= ROW_LIKENESS * roughness(orders[0]):
        return orders[0]
    usual = setting("axes", ",".join(["sample", *orders[0]]))
    question = (
        f"The order of the pictures' axes seems to be {', then '.join(smoothest)}. If it is not, "
        f"add {usual}."
    )
    inference.ask(question, "axes", ",".join(["sample", *smoothest]))
    return smoothest


def _array_axes(
    examples: list[Array], kind: Kind, inference: Inference, samples_last: bool
) -> list[Axis]:
    """Infer the axes of one sample of a known kind.

    They are in the standard order, unless an axis shows its meaning by varying in length, or by
    being short.
    """
    shape = examples[0].shape
    varying = _varying_axes(examples)
    axes = DOCUMENTED.get((kind, len(shape)))
    if axes is None:
        raise UserError(f"each sample has shape {shape}, which cannot be a {kind}.")
    if axes[-1] == "colour" and has_colours_first(shape):
        return [*axes[:-3], "colour", *PICTURE]
    if kind in ("image", "subspace") or len(shape) == 1:
        return axes
    is_last = varying == [len(shape) - 1] or (not varying and samples_last and "height" in axes)
    if axes == ["time", "channel"] and not varying and shape[0] < shape[1] >= LEAST_SIDE:
        down, across = _smoothness(examples)
        is_last = shape[0] < LEAST_SIDE or down < max(across, SMOOTH)
        if shape[0] >= LEAST_SIDE:
            inference.ask(
                f"A series of shape {shape} may have {shape[0]} channels, with --set "
                f"axes=sample,channel,time; or {shape[1]}, with --set axes=sample,time,channel.",
                "axes",
                "sample,channel,time" if is_last else "sample,time,channel",
            )
    return [*axes[1:], axes[0]] if is_last and "colour" not in axes else axes


def _are_bases(examples: Sequence[Array]) -> bool:
    """Tell whether every example is a tall matrix of two or more orthonormal columns."""
    for example in examples:
        if example.ndim != 2 or not 1 < example.shape[1] < example.shape[0]:
            return False
        columns = example.astype(float)
        if not np.allclose(columns.T @ columns, np.eye(example.shape[1]), atol=ORTHONORMAL_WITHIN):
            return False
    return True


def _varying_axes(examples: list[Array]) -> list[int]:
    """List the axes whose length differs between the examples."""
    return np.flatnonzero(np.ptp([example.shape for example in examples], axis=0)).tolist()


def _square_side(size: int) -> int | None:
    """Return the side of a square grey or colour picture with `size` values, or else None."""
    for planes in (1, 3):
        side = isqrt(size // planes)
        if side >= LEAST_SIDE and size in (side**2, 3 * side**2):
            return side
    return None


def _line_length(rows: list[Array]) -> int | None:
    """Find the length of a line of pixels if flat rows look like pictures, or else return None.

    In a picture, values that are one line apart are far more alike than those half a line apart.
    """
    pixels = np.nan_to_num(np.array(rows, float))
    size = len(rows[0])

    def difference(lag: int) -> float:
        return float(np.abs(pixels[:, lag:] - pixels[:, :-lag]).mean())

    lengths = [n for n in range(LEAST_SIDE, size // LEAST_SIDE + 1) if size % n == 0]
    alike = [n for n in lengths if difference(n) < ROW_LIKENESS * difference(n // 2)]
    return min(alike, key=difference) if alike and pixels.min() >= -1 else None


def _smoothness(examples: list[Array]) -> list[float]:
    """Compute the mean correlation between adjacent values along each axis."""

    def along(array: Array, axis: int) -> float:
        lines = np.moveaxis(np.nan_to_num(array.astype(float), posinf=0, neginf=0), axis, 0)
        lines = lines - lines.mean(axis=0)
        return float(np.sum(lines[1:] * lines[:-1]) / (np.sum(lines**2) or np.inf))

    means = []
    for axis in range(examples[0].ndim):
        correlations = [along(example, axis) for example in examples]
        means.append(float(np.mean(correlations)))
    return means
