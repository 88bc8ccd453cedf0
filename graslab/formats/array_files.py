"""Samples that are stored as arrays: NumPy, MATLAB and CSV files."""

import zipfile
import zlib
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO, Literal

import numpy as np

from graslab import limits
from graslab.arrays import Array, Arrays, spread_over
from graslab.errors import UserError, some
from graslab.formats.files import suffix
from graslab.formats.matlab import read_variables
from graslab.formats.number_tables import TIME_NAME, Numbers, read_number_table

SEQUENCE_CORRELATION = 0.25  # between consecutive rows, from which they are taken to be in order
LOOKED_AT = 9  # files, to guess their kind
MOST_COORDINATES = 4  # a last axis this short holds colours or coordinates, and is no width


def read_array(path: Path) -> Numbers:
    """The one array that a file holds. Nothing is ever unpickled."""
    if suffix(path) == ".mat":
        return _only_array(path, _unflattened(read_variables(path)))
    if suffix(path) in (".npy", ".npz"):
        return _only_array(path, _numpy_arrays(path))
    return read_number_table(path)


def guess_kind(paths: list[Path]) -> Literal["series", "clip"]:
    """From a few files. Where they could be of several kinds, it is an error that asks."""
    examples = [read_array(paths[k]) for k in spread_over(len(paths), LOOKED_AT)]
    values, name = examples[0].values, paths[0]
    if values.ndim == 1 or any(example.times is not None for example in examples):
        return "series"
    if values.ndim == 2:
        if np.mean([_order(example.values) for example in examples]) > SEQUENCE_CORRELATION:
            return "series"
        choices = "series, if its rows are moments; set, if they are members; or image"
    elif (values.ndim == 3) == (values.shape[-1] > MOST_COORDINATES):
        return "clip"
    else:
        choices = "series, if it holds points over time; image or clip, if it is in colour; or set"
    raise UserError(f"{name} has shape {values.shape}. Say what it is with --kind: {choices}.")


def _order(rows: Array) -> float:
    """The mean correlation of each column with itself one row later."""
    centred = np.nan_to_num(rows.astype(float) - rows.mean(axis=0), posinf=0, neginf=0)
    energy, lagged = np.sum(centred**2, axis=0), np.sum(centred[1:] * centred[:-1], axis=0)
    return float(np.mean(lagged[energy > 0] / energy[energy > 0])) if energy.any() else 0


def _numpy_arrays(path: Path) -> Arrays:
    try:
        if not zipfile.is_zipfile(path):
            limits.check_unpacked(path, size := path.stat().st_size)
            with path.open("rb") as file:
                return {"": stored_array(path, file, size)}
        with zipfile.ZipFile(path) as archive:
            limits.check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            return {
                member.filename.removesuffix(".npy"): stored_array(
                    path, archive.open(member), member.file_size
                )
                for member in archive.infolist()
                if member.filename.endswith(".npy")
            }
    except UserError:
        raise
    except (OSError, ValueError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile,
            zlib.error) as error:  # fmt: skip
        raise UserError(f"{path}: damaged, or not a NumPy file ({error})") from None


def stored_array(path: Path, file: IO[bytes], size: int) -> Array:
    """From `size` bytes in NumPy's format. The header is checked before anything is allocated."""
    npy = np.lib.format
    is_first_version = npy.read_magic(file) == (1, 0)
    header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise UserError(
            f"{path}: holds pickled Python objects, which are never loaded. Save each sample as a "
            "plain array of numbers, in a file of its own."
        )
    if file.tell() + prod(shape) * dtype.itemsize != size:
        raise ValueError("its size is not what its header says")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _unflattened(variables: Arrays) -> Arrays:
    """MATLAB has no vectors, only thin matrices. And a clip may be stored as `vid`, with one
    column-major frame a column, beside its `siz`: height, width and frames."""
    if {"vid", "siz"} <= variables.keys() and variables["siz"].prod() == variables["vid"].size:
        shape = variables["siz"].astype(int).ravel()
        return {"vid": np.moveaxis(variables["vid"].reshape(shape, order="F"), -1, 0)}
    return {k: v.ravel() if v.ndim == 2 and 1 in v.shape else v for k, v in variables.items()}


def _only_array(path: Path, arrays: Arrays) -> Numbers:
    """Single numbers and text beside it are notes, and a vector named like `time` is its clock."""
    found = {name: a for name, a in arrays.items() if a.size > 1 and a.dtype.kind in "biufc"}
    clocks = [name for name, a in found.items() if a.ndim == 1 and TIME_NAME.match(name)]
    times = found.pop(clocks[0]) if clocks and len(found) > 1 else None
    if not found:
        raise UserError(f"{path}: holds no array of numbers. Save the sample as one.")
    if len(found) > 1:
        raise UserError(
            f"{path}: holds several arrays ({some(list(found))}). Save just the sample in it."
        )
    (values,) = found.values()
    limits.check_values(path, values.size)
    return Numbers(values, times if times is not None and len(times) == len(values) else None)
