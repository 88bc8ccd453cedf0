"""Files that hold one sample as numbers: NumPy, MATLAB and text files."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.errors import UserError, error_context, setting, some
from graslab.formats import matlab
from graslab.formats.column_names import is_time_name
from graslab.formats.dialects import Dialect
from graslab.formats.files import ARRAYS, NOTES, TEXT_ARRAYS, suffix, users_files
from graslab.formats.series_archives import read_archive
from graslab.formats.tables import UNNAMED, Table, read_table

VARIABLE_FILES = (".mat", ".npy", ".npz")
ARCHIVE_FILES = (".ts", ".arff")
MOST_FALLS = 0.1  # the share of its steps in which a clock may go back
NOTE_SHARE = 0.1  # an array that is so much smaller than the sample is a note on it


@dataclass(frozen=True)
class Stored:
    """The array that a file holds, and the vectors beside it that are as long as it."""

    values: Array
    vectors: Arrays = field(default_factory=dict)
    unused: Sequence[str] = ()


def read_variables(path: Path) -> Arrays:
    """Of a NumPy or MATLAB file, or of a folder of `.npy` files. Nothing is ever unpickled."""
    if path.is_dir():
        return {file.stem: read_variables(file)[""] for file in sorted(path.glob("*.npy"))}
    variables = matlab.read_variables(path) if suffix(path) == ".mat" else _numpy_arrays(path)
    limits.check_values(path, sum(array.size for array in variables.values()))
    return _unflattened(variables)


def read_array(path: Path, variable: str | None = None, dialect: Dialect | None = None) -> Stored:
    """The one sample of a file, or the `variable` that holds it."""
    if suffix(path) in VARIABLE_FILES:
        return _only_array(path, read_variables(path), variable)
    if suffix(path) in ARCHIVE_FILES:
        series, _ = read_archive(path)
        if len(series) > 1:
            raise UserError(f"{path}: holds a whole data set. Name it alone, and not its folder.")
        return Stored(series[0])
    table = read_table(path, dialect)
    with error_context(path):
        return Stored(
            table.matrix(name for name in table.names if name != UNNAMED), {}, table.unused
        )


def read_columns(path: Path, variable: str | None = None, dialect: Dialect | None = None) -> Table:
    """The one sample of a file as a table; or of a folder, with a file for each sensor or frame."""
    if path.is_dir():
        files = users_files(path, ARRAYS | TEXT_ARRAYS)
        if all(suffix(file) == ".npy" and re.search(r"\d$", file.stem) for file in files):
            return Table.of_array(np.array([read_array(file).values.ravel() for file in files]))
        sensors = [file for file in files if file.parent == path and holds_measurements(file)]
        return side_by_side({f.stem.lower(): read_columns(f, variable, dialect) for f in sensors})
    if suffix(path) not in (*VARIABLE_FILES, *ARCHIVE_FILES):
        return read_table(path, dialect)
    stored = read_array(path, variable)
    if stored.values.dtype.kind == "c":
        raise UserError(f"{path}: holds complex values, but a sample is of real numbers")
    table = Table.of_array(stored.values)
    vectors = {name.lower(): vector.astype(float) for name, vector in stored.vectors.items()}
    return replace(
        table, names=[*table.names, *vectors], numbers=table.numbers | vectors, unused=stored.unused
    )


def holds_measurements(file: Path) -> bool:
    """Of a file in a recording's folder, beside which an app may leave notes and empty files."""
    return bool(file.stat().st_size) and not NOTES.match(file.name)


def side_by_side(sensors: dict[str, Table]) -> Table:
    """At the times of the fastest sensor, while all were running; a slower one is interpolated.

    Sensors without clocks are taken to cover the same time, and a slower one repeats its rows.
    """
    clocks = {name: next(filter(is_time_name, t.numbers), "") for name, t in sensors.items()}
    times = {name: sensors[name].numbers[clock] for name, clock in clocks.items() if clock}
    fastest = max(sensors, key=lambda name: len(sensors[name]))
    shared = np.empty(0)
    if len(times) == len(sensors) and all((np.diff(own) >= 0).all() for own in times.values()):
        start, end = max(own[0] for own in times.values()), min(own[-1] for own in times.values())
        shared = times[fastest][(start <= times[fastest]) & (times[fastest] <= end)]
    numbers: Arrays = {}
    for sensor, table in sorted(sensors.items()):
        rows = np.linspace(0, len(table) - 1, len(sensors[fastest])).round().astype(int)
        for name in table.numbers:
            with error_context(sensor):
                values = table.matrix([name])[:, 0]
            joined = np.interp(shared, times[sensor], values) if len(shared) > 1 else values[rows]
            numbers[f"{sensor}/{name}"] = joined
    dates = frozenset(f"{sensor}/{name}" for sensor in sensors for name in sensors[sensor].dates)
    return Table(list(numbers), numbers, {}, dates)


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
    """A clip may be stored as `vid`, with one column-major frame a column, beside its `siz`:
    height, width and frames."""
    if {"vid", "siz"} <= variables.keys() and variables["siz"].prod() == variables["vid"].size:
        shape = variables["siz"].astype(int).ravel()
        return {"vid": np.moveaxis(variables["vid"].reshape(shape, order="F"), -1, 0)}
    return variables


def _only_array(path: Path, variables: Arrays, wanted: str | None) -> Stored:
    """Text and small arrays beside it are notes. Vectors alone are the columns of one table."""
    arrays = {
        name: a for name, a in _opened(variables).items() if a.dtype.kind in "biufc" and a.size > 1
    }
    clocks = {name: array for name, array in arrays.items() if _is_a_clock(name, array)}
    candidates = {name: array for name, array in arrays.items() if name not in clocks}
    if wanted is not None and (matching := _matching(wanted, arrays)):
        if len(matching) > 1:
            raise UserError(f"{path}: '{wanted}' matches several arrays: {_listed(matching)}.")
        candidates = matching
        clocks = {name: clock for name, clock in clocks.items() if name not in matching}
    elif wanted is not None and len(arrays) > 1:
        raise UserError(f"{path}: has no array '{wanted}'. It has {_listed(arrays)}.")
    if not candidates:
        held = f", but only {_listed(arrays)}" if arrays else ""
        raise UserError(f"{path}: holds no array of measurements{held}. Save the sample as one.")
    largest = max(array.size for array in candidates.values())
    large = {name: a for name, a in candidates.items() if a.size > NOTE_SHARE * largest}
    are_columns = {array.shape for array in large.values()} == {(largest,)}
    if len(large) > 1 and are_columns and not any(map(is_time_name, large)):
        vectors = {name: array for name, array in arrays.items() if array.shape == (largest,)}
        return Stored(np.empty((largest, 0)), vectors)
    if len(large) > 1:
        example = re.sub(r"\d{2,}", "*", next(iter(large)))  # as each file may have its own number
        raise UserError(
            f"{path}: holds several arrays: {_listed(large)}. Name the sample with the key "
            f"'variable', as in {setting('variable', example)}."
        )
    (values,) = large.values()
    lengths = {len(clock) for clock in clocks.values()}
    if values.ndim == 2 and len(values) not in lengths and values.shape[1] in lengths:
        values = values.T  # its clock shows that it has a row for each channel
    vectors = {name: array for name, array in clocks.items() if len(array) == len(values)}
    return Stored(values, vectors, [name for name in arrays if name not in large | vectors])


def _is_a_clock(name: str, array: Array) -> bool:
    """A signal may be named like a clock, as `X097_DE_time` is, but it falls half the time."""
    if array.ndim != 1 or array.dtype.kind == "c" or not is_time_name(name):
        return False
    return not re.search(r"\d", name) or bool(np.mean(array[1:] < array[:-1]) < MOST_FALLS)


def _matching(wanted: str, arrays: Arrays) -> Arrays:
    expression = ".*".join(map(re.escape, wanted.split("*")))
    return {name: array for name, array in arrays.items() if re.fullmatch(expression, name)}


def _listed(arrays: Arrays) -> str:
    return some([f"{name} {array.shape}" for name, array in arrays.items()])


def _opened(variables: Arrays) -> Arrays:
    """The cells of a cell array are named as MATLAB names them, and NumPy's fields likewise."""
    opened: Arrays = {}
    for name, array in variables.items():
        if array.dtype == object:
            opened |= {f"{name}{{{k}}}": cell for k, cell in enumerate(array, 1)}
        else:
            opened |= {field: array[field] for field in array.dtype.names or ()} or {name: array}
    return opened
