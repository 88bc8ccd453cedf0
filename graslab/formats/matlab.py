"""MATLAB files."""

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.errors import UserError

UNREAD = ("object", "function", "opaque")


def read_variables(path: Path) -> Arrays:
    """Its arrays, without MATLAB's spare axes. The fields of a struct are named `struct.field`.

    A cell array comes as an array of objects, with an array or a text in each.
    """
    from scipy.io import loadmat, whosmat

    try:
        shapes = {
            name: shape
            for name, shape, kind in whosmat(path)
            if kind not in UNREAD and (kind != "sparse" or prod(shape) <= limits.ARRAY_VALUES // 2)
        }
        limits.check_values(path, sum(map(prod, shapes.values())))
        content = loadmat(path, variable_names=list(shapes)) if shapes else {}
        return dict(found for name in shapes for found in _unwrapped(name, content[name]))
    except UserError:
        raise
    except NotImplementedError:
        raise UserError(f"{path}: MATLAB's format 7.3 cannot be read. Save it with -v7.") from None
    except Exception as error:  # scipy raises a dozen kinds for a damaged file
        raise UserError(f"{path}: damaged, or not a MATLAB file ({error}).") from None


def _unwrapped(name: str, value: Any) -> Iterator[tuple[str, Array]]:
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
            cells[position] = _content_of(np.asarray(cell))
        yield name, cells
    else:
        yield name, _without_spare_axis(value)


def _content_of(cell: Array) -> Array:
    """Cells within a cell are stacked: vectors as channels, and pictures as members or frames."""
    if cell.dtype != object:
        return _without_spare_axis(cell)
    parts = [_content_of(np.asarray(part)) for part in cell.ravel(order="F")]
    if len({part.shape for part in parts}) > 1:
        raise ValueError("the cells within one cell differ in size")
    return parts[0] if len(parts) == 1 else np.stack(parts, axis=-1 if parts[0].ndim == 1 else 0)


def _without_spare_axis(array: Array) -> Array:
    """MATLAB has no vectors, only thin matrices."""
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array


def read_faces(path: Path) -> tuple[Array, Array]:
    """The square images and labels of a file with `fea` (column-major) and `gnd`."""
    status = path.stat()
    return _faces(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _faces(path: Path, *_version: int) -> tuple[Array, Array]:
    variables = read_variables(path)
    try:
        images, labels = variables["fea"], variables["gnd"].ravel()
        side = round(images.shape[1] ** 0.5)
        return images.reshape(len(labels), side, side).mT, labels
    except (KeyError, ValueError):
        raise UserError(f"{path}: expected square images in 'fea', and labels in 'gnd'.") from None
