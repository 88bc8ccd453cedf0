"""Reading MATLAB files."""

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.errors import UserError

SKIPPED_CLASSES = ("object", "function", "opaque")


def read_variables(path: Path) -> Arrays:
    """Read the arrays of a MATLAB file by name, with row and column matrices as vectors.

    The fields of a struct are named `struct.field`. A cell array becomes an array of objects, with
    an array or a text in each.
    """
    from scipy.io import loadmat, whosmat

    try:
        shapes = {}
        for name, shape, kind in whosmat(path):
            is_huge_sparse = kind == "sparse" and prod(shape) > limits.ARRAY_VALUES // 2
            if kind not in SKIPPED_CLASSES and not is_huge_sparse:
                shapes[name] = shape
        limits.check_values(path, sum(map(prod, shapes.values())))
        content = loadmat(path, variable_names=list(shapes)) if shapes else {}
        variables: Arrays = {}
        for name in shapes:
            variables.update(_unwrapped(name, content[name]))
        return variables
    except UserError:
        raise
    except NotImplementedError:
        raise UserError(f"{path}: MATLAB's format 7.3 cannot be read. Save it with -v7.") from None
    except Exception as error:  # scipy raises many kinds of exception for a damaged file
        raise UserError(f"{path}: damaged, or not a MATLAB file ({error}).") from None


def _unwrapped(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Yield the named arrays in one variable: one for each field of a struct, or else just one."""
    if hasattr(value, "toarray"):  # a sparse matrix
        value = value.toarray()
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names:
        for field in value.dtype.names:
            yield from _unwrapped(f"{name}.{field}", value[field])
    elif value.dtype == object and value.size == 1:
        yield from _unwrapped(name, value.item())
    elif value.dtype == object:
        cells = np.empty(value.size, object)
        for position, cell in enumerate(value.ravel(order="F")):
            cells[position] = _cell_as_array(np.asarray(cell))
        yield name, cells
    else:
        yield name, _without_spare_axis(value)


def _cell_as_array(cell: Array) -> Array:
    """Convert one cell of a cell array to a plain array.

    Nested cells are stacked: vectors as channels, and pictures as the members of a set or as
    frames.
    """
    if cell.dtype != object:
        return _without_spare_axis(cell)
    parts = [_cell_as_array(np.asarray(part)) for part in cell.ravel(order="F")]
    if len({part.shape for part in parts}) > 1:
        raise ValueError("the cells within one cell differ in size")
    if len(parts) == 1:
        return parts[0]
    return np.stack(parts, axis=-1 if parts[0].ndim == 1 else 0)


def _without_spare_axis(array: Array) -> Array:
    """Flatten a matrix of one row or one column, which is how MATLAB stores a vector."""
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array


def read_faces(path: Path) -> tuple[Array, Array]:
    """Read square images from a file's variable `fea`, and their labels from `gnd`.

    Each row of `fea` is one image in column-major order. The images are (count, side, side).
    """
    status = path.stat()
    return _cached_faces(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _cached_faces(path: Path, *_version: int) -> tuple[Array, Array]:
    """Read images and labels. `_version` only keys the cache, so an edited file is read again."""
    variables = read_variables(path)
    try:
        images = variables["fea"]
        labels = variables["gnd"].ravel()
        side = round(images.shape[1] ** 0.5)
        return images.reshape(len(labels), side, side).mT, labels
    except (KeyError, ValueError):
        raise UserError(f"{path}: expected square images in 'fea', and labels in 'gnd'.") from None
