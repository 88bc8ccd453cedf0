"""Checking and converting the axes of an array, so that it can serve as a sample."""

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
PICTURE_AXES = {"image": 2, "set": 3, "clip": 3}
COLOURS = (1, 3, 4)  # the lengths that an axis of colours can have
SHAPES = {
    "image": "(height, width)",
    "set": "(members, values) or (members, height, width)",
    "clip": "(frames, height, width)",
    "series": "(time steps, channels)",
    "subspace": "(n, p), whose p columns span it in n dimensions",
}


def shaped(array: Array, kind: str, colour: bool = False) -> Array:
    """Convert an array to the standard axes of its kind of sample, as listed in `SHAPES`.

    Pictures become grey, or RGB if `colour` is true. An array that is empty, or is not of real
    numbers, raises a `UserError`.
    """
    if array.dtype.kind not in "biuf":
        raise UserError(f"holds {array.dtype} values, but a sample is of real numbers")
    if not array.size or not array.ndim:
        raise UserError(
            f"has shape {array.shape}, which is empty or has no axes, so it cannot be used as a "
            f"{kind}"
        )
    if kind == "series":
        return array.reshape(len(array), -1).astype(float, order="C")
    if kind == "subspace":
        return _as_basis(array)
    if kind == "set" and array.ndim == 1:  # one member
        array = array[None]
    are_bytes = array.dtype == np.uint8  # their grey levels are rounded, as in an image file
    is_compact = array.dtype == np.float32 or (kind == "clip" and are_bytes)
    if not is_compact:
        array = array.astype(float)
    axes = PICTURE_AXES[kind]
    if kind == "image" and array.ndim == 3 and has_colours_first(array.shape):
        array = np.moveaxis(array, -3, -1)
    if array.ndim == axes + 1 and array.shape[-1] in COLOURS:
        rgb = array[..., [0, 0, 0]] if array.shape[-1] == 1 else array[..., :3]
        if colour:
            return rgb
        grey = rgb @ LUMA
        return np.rint(grey).astype(array.dtype) if are_bytes else grey
    if colour and array.ndim == axes:
        return np.stack([array] * 3, axis=-1)
    return array


def _as_basis(array: Array) -> Array:
    """Check that an array's columns can span a proper subspace, and return it as floats."""
    if array.ndim != 2 or array.shape[1] >= array.shape[0]:
        raise UserError(
            f"has shape {array.shape}, but a subspace is {SHAPES['subspace']}, with p below n. "
            "Give bases as (count, n, p). If each basis vector is a row, transpose them, or set "
            "'axes' to sample,column,row"
        )
    return array if array.dtype == np.float32 else array.astype(float)


def has_colours_first(shape: tuple[int, ...]) -> bool:
    """Tell whether colour pictures lie as (colour, height, width), as PyTorch has them."""
    return shape[-1] not in COLOURS and shape[-3] in COLOURS


def is_rgb(array: Array) -> bool:
    """Tell whether an array is a colour picture, (height, width, 3), or a stack of them.

    A field with one component, (frames, 1, height, width), is not, even if its width is 3.
    """
    return array.ndim > 2 and array.shape[-1] == 3 and array.shape[-3] > 1


def check_axes(array: Array, kind: str, axes: int) -> None:
    """Raise a `UserError` unless the array has this number of axes."""
    if array.ndim != axes:
        raise UserError(f"has shape {array.shape}, but this method takes {SHAPES[kind]}")
