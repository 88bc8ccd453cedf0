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
MAX_DECREASING_SHARE = 0.1  # a vector of times decreases in less than this share of its steps
METADATA_SHARE = 0.1  # an array of at most this share of the largest one's size is metadata


@dataclass(frozen=True)
class Stored:
    """A sample's array, as read from a file, with whatever else the file holds.

    Attributes:
        values: The array. It has no columns if the file holds only vectors.
        vectors: The named vectors that have an entry for each of its rows, such as times.
        unused: The names of the file's other arrays, or its lines of text that are not rows.
    """

    values: Array
    vectors: Arrays = field(default_factory=dict)
    unused: Sequence[str] = ()


def read_variables(path: Path) -> Arrays:
    """Read the named arrays of a NumPy or MATLAB file, or of a folder of `.npy` files.

    The one array of a `.npy` file has the name "". Nothing is ever unpickled.
    """
    if path.is_dir():
        return {file.stem: read_variables(file)[""] for file in sorted(path.glob("*.npy"))}
    variables = matlab.read_variables(path) if suffix(path) == ".mat" else _numpy_arrays(path)
    limits.check_values(path, sum(array.size for array in variables.values()))
    return _unflattened(variables)


def read_array(path: Path, variable: str | None = None, dialect: Dialect | None = None) -> Stored:
    """Read the one sample in an array file or a text table.

    `variable` names the sample if the file holds several arrays.
    """
    if suffix(path) in VARIABLE_FILES:
        return _select_sample(path, read_variables(path), variable)
    if suffix(path) in ARCHIVE_FILES:
        series, _ = read_archive(path)
        if len(series) > 1:
            raise UserError(
                f"{path}: holds a whole data set. Give this file's path, and not its folder's."
            )
        return Stored(series[0])
    table = read_table(path, dialect)
    with error_context(path):
        values = table.matrix(name for name in table.names if name != UNNAMED)
        return Stored(values, {}, table.unused)


def read_columns(path: Path, variable: str | None = None, dialect: Dialect | None = None) -> Table:
    """Read one sample as a table, from a file or from a folder with a file per sensor or frame."""
    if path.is_dir():
        files = users_files(path, ARRAYS | TEXT_ARRAYS)
        if all(suffix(file) == ".npy" and re.search(r"\d$", file.stem) for file in files):
            return Table.of_array(np.array([read_array(file).values.ravel() for file in files]))
        sensors = [file for file in files if file.parent == path and holds_measurements(file)]
        if not sensors:
            raise UserError(f"{path}: holds no file of measurements.")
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
    """Tell whether a file in a recording's folder holds data: is not empty, nor named as notes."""
    return bool(file.stat().st_size) and not NOTES.match(file.name)


def side_by_side(sensors: dict[str, Table]) -> Table:
    """Join the tables of several sensors into one, with columns named `sensor/column`.

    If all have times, they are interpolated at those of the fastest sensor, over the period when
    all were running. Otherwise they are taken to cover the same period, and a slower sensor repeats
    its rows.
    """
    times: Arrays = {}
    for sensor, table in sensors.items():
        time_column = next(filter(is_time_name, table.numbers), "")
        if time_column:
            times[sensor] = table.numbers[time_column]
    fastest = max(sensors, key=lambda name: len(sensors[name]))
    shared = np.empty(0)
    if len(times) == len(sensors) and all((np.diff(own) >= 0).all() for own in times.values()):
        start = max(own[0] for own in times.values())
        end = min(own[-1] for own in times.values())
        shared = times[fastest][(start <= times[fastest]) & (times[fastest] <= end)]
    numbers: Arrays = {}
    for sensor, table in sorted(sensors.items()):
        rows = np.linspace(0, len(table) - 1, len(sensors[fastest])).round().astype(int)
        for name in table.numbers:
            with error_context(sensor):
                values = table.matrix([name])[:, 0]
            joined = np.interp(shared, times[sensor], values) if len(shared) > 1 else values[rows]
            numbers[f"{sensor}/{name}"] = joined
    dates: set[str] = set()
    for sensor, table in sensors.items():
        dates.update(f"{sensor}/{name}" for name in table.dates)
    return Table(list(numbers), numbers, {}, frozenset(dates))


def _numpy_arrays(path: Path) -> Arrays:
    try:
        if not zipfile.is_zipfile(path):
            size = path.stat().st_size
            limits.check_unpacked(path, size)
            with path.open("rb") as file:
                return {"": stored_array(path, file, size)}
        with zipfile.ZipFile(path) as archive:
            limits.check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            arrays: Arrays = {}
            for member in archive.infolist():
                if member.filename.endswith(".npy"):
                    name = member.filename.removesuffix(".npy")
                    arrays[name] = stored_array(path, archive.open(member), member.file_size)
            return arrays
    except UserError:
        raise
    except (OSError, ValueError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile,
            zlib.error) as error:  # fmt: skip
        raise UserError(f"{path}: damaged, or not a NumPy file ({error})") from None


def stored_array(path: Path, file: IO[bytes], size: int) -> Array:
    """Read an array from a stream of `size` bytes in the `.npy` format, refusing pickles.

    The header is checked against `size` before anything is allocated. `path` is used only in
    errors.
    """
    npy = np.lib.format
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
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
    """Reshape a flattened clip to (frames, height, width), and leave other variables as they are.

    Such a clip is stored as `vid`, with one column-major frame in each column, beside `siz`, which
    gives its height, width and number of frames.
    """
    if {"vid", "siz"} <= variables.keys() and variables["siz"].prod() == variables["vid"].size:
        shape = variables["siz"].astype(int).ravel()
        return {"vid": np.moveaxis(variables["vid"].reshape(shape, order="F"), -1, 0)}
    return variables


def _select_sample(path: Path, variables: Arrays, wanted: str | None) -> Stored:
    """Select the array that is the sample among a file's variables, or the one named `wanted`.

    Text and small arrays are ignored as metadata. If there are only vectors, all of one length,
    they become the columns of one table.
    """
    arrays = {
        name: array
        for name, array in _split_containers(variables).items()
        if array.dtype.kind in "biufc" and array.size > 1
    }
    clocks = {name: array for name, array in arrays.items() if _is_time_vector(name, array)}
    candidates = {name: array for name, array in arrays.items() if name not in clocks}
    matching = {} if wanted is None else _matching(wanted, arrays)
    if matching:
        if len(matching) > 1:
            raise UserError(f"{path}: '{wanted}' matches several arrays: {_with_shapes(matching)}.")
        candidates = matching
        clocks = {name: clock for name, clock in clocks.items() if name not in matching}
    elif wanted is not None and len(arrays) > 1:
        raise UserError(f"{path}: has no array '{wanted}'. It has {_with_shapes(arrays)}.")
    if not candidates:
        held = f", but only {_with_shapes(arrays)}" if arrays else ""
        raise UserError(f"{path}: holds no array of measurements{held}. Save the sample as one.")
    largest = max(array.size for array in candidates.values())
    large = {name: a for name, a in candidates.items() if a.size > METADATA_SHARE * largest}
    are_columns = {array.shape for array in large.values()} == {(largest,)}
    if len(large) > 1 and are_columns and not any(map(is_time_name, large)):
        vectors = {name: array for name, array in arrays.items() if array.shape == (largest,)}
        return Stored(np.empty((largest, 0)), vectors)
    if len(large) > 1:
        example = re.sub(r"\d{2,}", "*", next(iter(large)))  # as each file may have its own number
        raise UserError(
            f"{path}: holds several arrays: {_with_shapes(large)}. Name the sample with the key "
            f"'variable', as in {setting('variable', example)}."
        )
    (values,) = large.values()
    lengths = {len(clock) for clock in clocks.values()}
    if values.ndim == 2 and len(values) not in lengths and values.shape[1] in lengths:
        values = values.T  # the number of times shows that it was stored as (channels, steps)
    vectors = {name: array for name, array in clocks.items() if len(array) == len(values)}
    return Stored(values, vectors, [name for name in arrays if name not in large | vectors])


def _is_time_vector(name: str, array: Array) -> bool:
    """Tell whether an array is a vector of times, by its name and its values.

    A signal may have such a name too, as `X097_DE_time` does, but it decreases in half of its
    steps.
    """
    if array.ndim != 1 or array.dtype.kind == "c" or not is_time_name(name):
        return False
    return not re.search(r"\d", name) or bool(
        np.mean(array[1:] < array[:-1]) < MAX_DECREASING_SHARE
    )


def _matching(wanted: str, arrays: Arrays) -> Arrays:
    """Select the arrays whose names match `wanted`, in which `*` stands for any text."""
    expression = ".*".join(map(re.escape, wanted.split("*")))
    return {name: array for name, array in arrays.items() if re.fullmatch(expression, name)}


def _with_shapes(arrays: Arrays) -> str:
    """List the first few arrays by name and shape, for a message."""
    return some([f"{name} {array.shape}" for name, array in arrays.items()])


def _split_containers(variables: Arrays) -> Arrays:
    """Split cell arrays and structured arrays into plain arrays, each with its own name.

    Cells are named as in MATLAB, `name{1}` and so on, and fields keep their names.
    """
    arrays: Arrays = {}
    for name, array in variables.items():
        if array.dtype == object:
            arrays |= {f"{name}{{{k}}}": cell for k, cell in enumerate(array, 1)}
        elif array.dtype.names:
            arrays |= {field: array[field] for field in array.dtype.names}
        else:
            arrays[name] = array
    return arrays
