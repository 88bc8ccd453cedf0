"""What kind of sample a user's files hold."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from graslab.arrays import spread_over
from graslab.errors import blaming
from graslab.formats.array_files import ARCHIVE_FILES, VARIABLE_FILES, read_array, read_columns
from graslab.formats.clips import is_clip
from graslab.formats.files import is_array_file, suffix
from graslab.inputs.indexers.axes import with_axes
from graslab.inputs.indexers.collection import Listing
from graslab.inputs.reading import Reading

LOOKED_AT = 9  # files


def of_files(table: pd.DataFrame, reading: Reading) -> Listing:
    """Give a `kind` to each row of a table of files. Those of numbers all have the same."""
    holds_numbers = list(map(is_array_file, table["path"]))
    arrays = [path for path in table["path"][holds_numbers] if path.exists()]
    if arrays and not reading.kind:
        reading = reading.settled(kind="set") if "set" in table else of_arrays(arrays, reading)
    kinds = [
        (reading.kind or "series") if is_array else "clip" if is_clip(path) else "image"
        for path, is_array in zip(table["path"], holds_numbers, strict=True)
    ]
    return table.assign(kind=kinds), reading, []


def of_arrays(paths: Sequence[Path], reading: Reading) -> Reading:
    """The kind and the axes of files that each hold one sample, as if they lay in one array."""
    files = [paths[k] for k in spread_over(len(paths), LOOKED_AT)]
    table = None if suffix(files[0]) in VARIABLE_FILES else read_columns(files[0])
    stored = [] if table else [read_array(file, reading.variable) for file in files]
    if suffix(files[0]) in ARCHIVE_FILES or table or stored[0].vectors:
        return reading.settled(kind="series")
    with blaming(files[0]):
        return with_axes([own.values for own in stored], reading)


def is_one_vector(path: Path, reading: Reading) -> bool:
    return suffix(path) in VARIABLE_FILES and read_array(path, reading.variable).values.ndim == 1
