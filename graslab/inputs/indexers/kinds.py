"""What kind of sample the array files of a folder or a manifest hold."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.errors import UserError, blaming
from graslab.formats.array_files import ARCHIVE_FILES, VARIABLE_FILES, read_array, read_columns
from graslab.formats.column_names import is_time_name
from graslab.formats.files import suffix
from graslab.inputs.reading import Kind, Reading
from graslab.inputs.recordings import as_series

SEQUENCE_CORRELATION = 0.25  # between consecutive rows, from which they are taken to be in order
LOOKED_AT = 9  # files
MOST_COORDINATES = 4  # a last axis this short holds colours or coordinates, and is no width
FEW_CHANNELS = 16  # so few named columns are the channels of a sensor, and not features or pixels


def guess_kind(paths: Sequence[Path], reading: Reading) -> Kind:
    """From a few files. Where they could be of several kinds, it is an error that asks."""
    first = paths[0]
    shape = (
        read_array(first, reading.variable).values.shape if suffix(first) in VARIABLE_FILES else ()
    )
    if len(shape) > 2:
        if (len(shape) == 3) == (shape[-1] > MOST_COORDINATES):
            return "clip"
        choices = "series, if it holds points over time; image or clip, if it is in colour; or set"
        raise UserError(f"{first} has shape {shape}. Say what it is with --kind: {choices}.")
    files = [paths[k] for k in spread_over(len(paths), LOOKED_AT)]
    tables = [read_columns(file, reading.variable) for file in files]
    with blaming(first):
        table = as_series(tables[0])
    has_clock = reading.columns.clock or table.dates or any(map(is_time_name, table.numbers))
    is_a_sensor = table.has_header and len(table.numbers) <= FEW_CHANNELS
    if has_clock or is_a_sensor or len(table.numbers) == 1 or suffix(first) in ARCHIVE_FILES:
        return "series"
    columns = [np.column_stack(list(own.numbers.values())) for own in tables]
    if np.mean(list(map(_order, columns))) > SEQUENCE_CORRELATION:
        return "series"
    raise UserError(
        f"{first} has shape {columns[0].shape}. Say what it is with --kind: series, if its rows "
        "are time steps; set, if they are members; or image."
    )


def is_one_vector(path: Path, reading: Reading) -> bool:
    return suffix(path) in VARIABLE_FILES and read_array(path, reading.variable).values.ndim == 1


def _order(rows: Array) -> float:
    """The mean correlation of each column with itself one row later."""
    centred = np.nan_to_num(rows - np.nan_to_num(rows).mean(axis=0), posinf=0, neginf=0)
    energy, lagged = np.sum(centred**2, axis=0), np.sum(centred[1:] * centred[:-1], axis=0)
    return float(np.mean(lagged[energy > 0] / energy[energy > 0])) if energy.any() else 0
