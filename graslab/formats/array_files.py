"""Files that hold one sample as numbers: NumPy, MATLAB and text files."""

import zipfile
import zlib
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.errors import UserError, some, suggest
from graslab.formats import matlab
from graslab.formats.column_names import is_time_name
from graslab.formats.files import ARRAYS, TEXT_ARRAYS, suffix, users_files
from graslab.formats.series_archives import read_archive
from graslab.formats.tables import UNNAMED, Table, read_table

VARIABLE_FILES = (".mat", ".npy", ".npz")
ARCHIVE_FILES = (".ts", ".arff")
NOTE_SHARE = 0.1  # an array that is so much smaller than the sample is a note on it


@dataclass(frozen=True)
class Stored:
    """The array that a file holds, and the vectors beside it that are as long as it."""

    values: Array
    vectors: Arrays = field(default_factory=dict)


def read_variables(path: Path) -> Arrays:
    """Of a NumPy or MATLAB file. Nothing is ever unpickled."""
    return (
        _unflattened(matlab.read_variables(path)) if suffix(path) == ".mat" else _numpy_arrays(path)
    )


def read_array(path: Path, variable: str | None = None) -> Stored:
    """The one sample of a file, or the `variable` that holds it."""
    if suffix(path) in VARIABLE_FILES:
        return _only_array(path, read_variables(path), variable)
    if suffix(path) in ARCHIVE_FILES:
        series, _ = read_archive(path)
        if len(series) > 1:
            raise UserError(f"{path}: holds a whole data set. Name it alone, and not its folder.")
        return Stored(series[0])
    table = read_table(path)
    return Stored(table.matrix(name for name in table.names if name != UNNAMED))


def read_columns(path: Path, variable: str | None = None) -> Table:
    """The one sample of a file as a table; or of a folder, with a file for each of its sensors."""
    if path.is_dir():
        return _side_by_side(
            {file.stem.lower(): read_columns(file, variable) for file in sensor_files(path)}
        )
    if suffix(path) not in (*VARIABLE_FILES, *ARCHIVE_FILES):
        return read_table(path)
    stored = read_array(path, variable)
    if stored.values.dtype.kind == "c":
        raise UserError(f"{path}: holds complex values, but a sample is of real numbers")
    table = Table.of_array(stored.values)
    vectors = {name.lower(): vector.astype(float) for name, vector in stored.vectors.items()}
    return replace(table, names=[*table.names, *vectors], numbers=table.numbers | vectors)


def sensor_files(folder: Path) -> list[Path]:
    return users_files(folder, ARRAYS | TEXT_ARRAYS)


def _side_by_side(sensors: dict[str, Table]) -> Table:
    """Sensors cover the same time at their own rates. A slower one repeats its rows."""
    count = max(map(len, sensors.values()))
    numbers: Arrays = {}
    dates: set[str] = set()
    faults: dict[str, str] = {}
    for sensor, table in sorted(sensors.items()):
        rows = np.linspace(0, len(table) - 1, count).round().astype(int)
        numbers |= {f"{sensor}/{name}": values[rows] for name, values in table.numbers.items()}
        dates |= {f"{sensor}/{name}" for name in table.dates}
        faults |= {f"{sensor}/{name}": f"{sensor}: {text}" for name, text in table.faults.items()}
    return Table(list(numbers), numbers, {}, frozenset(dates), faults)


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
    clocks = {name: a for name, a in arrays.items() if a.ndim == 1 and is_time_name(name)}
    if wanted is not None and wanted not in arrays and len(arrays) > 1:
        raise UserError(f"{path}: has no array '{wanted}'. {suggest(wanted, arrays)}")
    candidates = {name: array for name, array in arrays.items() if name not in clocks}
    if not candidates:
        raise UserError(f"{path}: holds no array of measurements. Save the sample as one.")
    largest = max(array.size for array in candidates.values())
    large = {name: a for name, a in candidates.items() if a.size > NOTE_SHARE * largest}
    if wanted in arrays:
        large = {str(wanted): arrays[str(wanted)]}
    if len(large) > 1 and {array.shape for array in large.values()} == {(largest,)}:
        vectors = {name: array for name, array in arrays.items() if array.shape == (largest,)}
        return Stored(np.empty((largest, 0)), vectors)
    if len(large) > 1:
        listed = some([f"{name} {array.shape}" for name, array in large.items()])
        raise UserError(
            f"{path}: holds several arrays: {listed}. Name the sample with the key 'variable', "
            f"as in --set variable={next(iter(large))}."
        )
    (values,) = large.values()
    limits.check_values(path, values.size)
    lengths = {len(clock) for clock in clocks.values()}
    if values.ndim == 2 and len(values) not in lengths and values.shape[1] in lengths:
        values = values.T  # its clock shows that it has a row for each channel
    return Stored(values, {name: a for name, a in clocks.items() if len(a) == len(values)})


def _opened(variables: Arrays) -> Arrays:
    """The cells of a cell array are named as MATLAB names them, and NumPy's fields likewise."""
    opened: Arrays = {}
    for name, array in variables.items():
        if array.dtype == object:
            opened |= {f"{name}{{{k}}}": cell for k, cell in enumerate(array, 1)}
        else:
            opened |= {field: array[field] for field in array.dtype.names or ()} or {name: array}
    return opened
