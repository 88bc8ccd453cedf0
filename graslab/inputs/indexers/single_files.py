"""Inferring how to read files that each hold one sample, in a folder, a manifest or a list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from graslab.arrays import spread_over
from graslab.errors import UserError, error_context
from graslab.formats.array_files import ARCHIVE_FILES, VARIABLE_FILES, read_array, read_columns
from graslab.formats.clips import is_clip
from graslab.formats.dialects import decimal_mark_of, separator_of
from graslab.formats.files import (
    IMAGES,
    TABLES,
    check_not_foreign,
    is_array_file,
    suffix,
    users_files,
)
from graslab.formats.tables import UNCLEAR_MARK, table_text
from graslab.inputs.indexers import axes
from graslab.inputs.indexers.inference import Inference

LOOKED_AT = 9  # the number of files from which the axes are inferred


def with_kinds(table: pd.DataFrame, inference: Inference) -> pd.DataFrame:
    """Add the column `kind` to a table of files, and infer how any files of numbers are read.

    All the files of numbers get the same kind.
    """
    check_not_foreign(table["path"].iloc[0])
    if inference.options.kind in (None, "series") and _are_folders_of_tables(table["path"]):
        inference.record(kind="series")
        return table.assign(kind="series")
    holds_numbers = list(map(is_array_file, table["path"]))
    files = [path for path in table["path"][holds_numbers] if path.is_file()]
    if files and inference.infers:
        infer_dialect(files, inference)
        if "set" in table:
            inference.record(kind=inference.options.kind or "set")
        _infer_axes([files[k] for k in spread_over(len(files), LOOKED_AT)], inference)
    kinds: list[str] = []
    for path, is_array in zip(table["path"], holds_numbers, strict=True):
        if is_array:
            kinds.append(inference.options.kind or "series")
        else:
            kinds.append("clip" if is_clip(path) else "image")
    return table.assign(kind=kinds)


def _are_folders_of_tables(paths: Iterable[Path]) -> bool:
    """Tell whether a list names folders of sensors or time steps, judging by the first one."""
    first = next((path for path in paths if path.exists()), None)
    if first is None or not first.is_dir():
        return False
    files = users_files(first)
    return sum(map(is_array_file, files)) > sum(suffix(file) in IMAGES for file in files)


def are_vectors(files: Sequence[Path], inference: Inference) -> bool:
    """Tell whether NumPy or MATLAB files each hold one vector, judging by the first."""
    is_stored = suffix(files[0]) in VARIABLE_FILES
    return is_stored and read_array(files[0], inference.options.variable).values.ndim == 1


def are_time_steps(files: Sequence[Path], inference: Inference) -> bool:
    """Tell whether numbered `.npy` vectors are the time steps of their folders' series."""
    options = inference.options
    has_one_channel = options.sample_axes == ["time"] or len(options.columns.all_names) == 1
    is_known_to_have_one = has_one_channel or not (inference.infers or options.columns.channels)
    are_numbered = all(re.search(r"\d\.npy$", path.name) for path in files)
    return are_numbered and not is_known_to_have_one and are_vectors(files, inference)


def infer_dialect(files: Sequence[Path], inference: Inference) -> None:
    """Infer and record the separator and the decimal mark of some text tables.

    The separator comes from the first table, and the decimal mark from them all.
    """

    def texts() -> Iterator[str]:
        for file in files:
            with suppress(UserError):  # reading will report it, together with any others
                text = table_text(file) if suffix(file) in TABLES else ""
                if text.strip():
                    yield text

    dialect = inference.options.dialect
    if dialect.separator and dialect.decimal:
        return
    first = next(texts(), "")
    if not first:
        return
    separator = dialect.separator or separator_of(first)
    dialect = dialect.model_copy(update={"separator": separator})
    decimal = dialect.decimal or decimal_mark_of(filter(dialect.suits, texts()), separator)
    if decimal is None:
        decimal = "comma"
        inference.ask(UNCLEAR_MARK, "dialect.decimal", decimal)
    inference.record(dialect=dialect.model_copy(update={"decimal": decimal}))


def _infer_axes(files: Sequence[Path], inference: Inference) -> None:
    """Infer and record the kind and the axes of files of numbers.

    A header or a clock shows that rows are time steps. Bare arrays are judged by their shapes.
    """
    given = inference.options
    is_another_kind = given.kind not in (None, "series")
    has_stated_channels = given.kind and given.columns.channels
    if not given.axes and (is_another_kind or has_stated_channels):
        return
    arrays = []
    for file in files:
        with suppress(UserError):  # reading will report it, together with any others
            table = read_columns(file, given.variable, given.dialect)
            has_names = table.dates or any(not name.isdecimal() for name in table.names)
            if (has_names or suffix(file) in ARCHIVE_FILES) and not given.axes:
                return inference.record(kind="series")
            values = read_array(file, given.variable, given.dialect).values
            arrays.append(values.ravel() if values.ndim == 2 and 1 in values.shape else values)
    arrays = [array for array in arrays if array.ndim == arrays[0].ndim]
    if not arrays:
        return inference.record(kind=given.kind or "series")
    with error_context(files[0]):
        axes.complete(arrays, inference, given.variable or "", by_column=suffix(files[0]) == ".mat")
    sample_axes = inference.options.sample_axes
    is_as_documented = sample_axes in axes.DOCUMENTED.values() and not inference.options.shape
    inference.record(axes=None if is_as_documented and not given.axes else sample_axes)
