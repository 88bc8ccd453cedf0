"""The indexer for a data set that lies in one file, or in one file for each split."""

import re
from functools import partial
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd

from graslab import digests
from graslab.arrays import Array
from graslab.errors import UserError, error_context
from graslab.formats.array_files import ARCHIVE_FILES, VARIABLE_FILES, read_variables
from graslab.formats.files import NOTES, is_array_file, is_clutter, stem, suffix, users_files
from graslab.formats.series_archives import named_columns, read_archive
from graslab.formats.tables import Table, read_table, table_of_frame
from graslab.inputs.indexers import whole_arrays, whole_tables, wide_tables
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import ReaderOptions, find_column
from graslab.inputs.recordings import interpolated, without_padding

SPLIT_FILE = re.compile(r"(|.*[_.-])(train|test|val)(?:ing|idation)?", re.IGNORECASE)
FIRST_ROWS = 8  # only samples that agree in these need comparing whole
ARCHIVE_LABEL = "1"  # the UCR archive's labels are in the first column, with no header
BEST_FORMS = [".ts", ".tsv", ".arff", ".txt"]  # the archives' file formats, in order of preference


def files_at(path: Path) -> dict[str, Path]:
    """Find the files that hold a whole data set, keyed by split with `train` first.

    A data set in one file has the key "". The result is empty for a folder that has a file for each
    sample.
    """
    folder = path if path.is_dir() else path.parent
    entries = [entry for entry in sorted(folder.iterdir()) if not is_clutter(entry.name)]
    files = [f for f in entries if f.is_file() and is_array_file(f) and not NOTES.match(f.name)]
    families: dict[tuple[str, str], dict[str, Path]] = {}
    for file in files:
        found = SPLIT_FILE.fullmatch(stem(file))
        if found and suffix(file) != ".npy":
            family = families.setdefault((found[1], suffix(file)), {})
            family[found[2].lower()] = file
    pairs = {
        key: splits for key, splits in families.items() if "train" in splits and len(splits) > 1
    }
    if not path.is_dir():
        pairs = {key: splits for key, splits in pairs.items() if splits["train"] == path}
    elif len({name for name, _ in pairs if "dimension" not in name.lower()}) > 1:
        raise UserError(f"{path} holds several data sets. Name the training file of one.")
    if pairs:
        ranks = {extension: rank for rank, extension in enumerate(BEST_FORMS)}
        # The shortest name wins, and then the best format.
        best = min(pairs, key=lambda key: (len(key[0]), ranks.get(key[1], len(ranks))))
        splits = pairs[best]
        return {"train": splits["train"]} | splits
    if path.is_dir():
        if whole_arrays.are_samples_and_labels([file.stem for file in path.glob("*.npy")]):
            return {"": path}
        return {"": files[0]} if len(entries) == len(files) == 1 else {}
    return {"": path}


def index(path: Path, inference: Inference, are_queries: bool = False) -> pd.DataFrame:
    """List the samples of a data set that lies in one file, or in one file for each split.

    The training file decides how the others are read.
    """
    if not path.exists():
        raise UserError(f"{path}: no such file.")
    files = {"": path} if are_queries and path.is_file() else files_at(path)
    if not files:
        raise UserError(
            f"{path} holds neither a whole data set in one file, nor a pair of _TRAIN and _TEST "
            "files."
        )
    if path.is_dir() and path not in files.values():
        others = set(users_files(path)) - set(files.values())
        inference.leave_out("these files", sorted(file.name for file in others))
    tables = []
    for split, file in files.items():
        prefix = str(file) if are_queries else file.name
        table = named_by(_index_file(file, inference), prefix, file)
        tables.append(table.assign(split=split) if split else table)
    table = pd.concat(tables, ignore_index=True)
    return without_copies(table) if inference.labelled and "_span" not in table else table


def named_by(table: pd.DataFrame, prefix: str, file: Path) -> pd.DataFrame:
    """Label a table of samples with the file that they came from, and put `prefix` on their names.

    Recordings' names are prefixed too. The new columns are `path`, and `_title` for messages.
    """
    names = table["sample"]
    if "_span" in table:
        table["recording"] = (f"{prefix}:" + table["recording"]).str.removesuffix(":")
    return table.assign(sample=f"{prefix}:" + names, _title=f"{file}, sample " + names, path=file)


def holds_many(file: Path, gallery: ReaderOptions) -> bool:
    """Tell whether a file to classify holds several samples, given how the gallery was read."""
    if not is_array_file(file):
        return False
    if suffix(file) in ARCHIVE_FILES:
        return len(read_archive(file)[0]) > 1
    if suffix(file) in VARIABLE_FILES:
        variables = read_variables(file)
        shape = max(variables.values(), key=np.size, default=np.empty(0)).shape
        if gallery.shape:
            is_a_stack = len(shape) == 2 and any(n % prod(gallery.shape) == 0 for n in shape)
        else:
            axes = gallery.axes or []
            is_a_stack = (
                "sample" in axes and len(shape) == len(axes) and (len(axes) > 2 or min(shape) > 1)
            )
        return is_a_stack or whole_arrays.holds_labels(variables)
    expected_columns = gallery.columns.channels if gallery.is_wide else gallery.columns.sample
    if _is_named_as_in_the_archive(file) or not expected_columns:
        return _is_named_as_in_the_archive(file)
    names = wide_tables.with_lists_spread(read_table(file, gallery.dialect)).names
    return all(find_column(name, names) for name in expected_columns)


def _index_file(file: Path, inference: Inference) -> pd.DataFrame:
    """List the samples of one file, with the indexer that suits its format."""
    if file.is_dir() or suffix(file) in VARIABLE_FILES:
        variables = read_variables(file)
        with error_context(file):
            return whole_arrays.index(file, variables, inference)
    columns = named_columns(file) if suffix(file) == ".arff" else None
    if columns:
        rows = pd.DataFrame(columns)
        lacking = rows.index[rows["label"] == "?"] if inference.labelled and "label" in rows else []
        inference.leave_out("these rows (no label)", [str(row + 1) for row in lacking])
        with error_context(file):
            return whole_tables.index(table_of_frame(rows.drop(lacking)), inference)
    if suffix(file) in ARCHIVE_FILES:
        return _index_archive(file, *read_archive(file), inference)
    options = inference.options
    is_archive = _is_named_as_in_the_archive(file)
    read = partial(read_table, file, options.dialect, is_ragged=is_archive)

    def is_text(name: str) -> bool:
        return (is_archive and name == ARCHIVE_LABEL) or whole_tables.is_text(options.columns, name)

    table = read(is_text)
    with error_context(file):
        if is_archive and not table.has_header and options.kind in (None, "series"):
            series = list(table.matrix(table.names[1:])[..., None])
        else:
            inference.record(dialect=options.dialect if options.dialect.decimal else table.dialect)
            return whole_tables.index(table, inference, read)
    labels = [label.removesuffix(".0") for label in table.texts(ARCHIVE_LABEL)]  # class numbers
    return _index_archive(file, series, labels, inference)


def _index_archive(
    file: Path, series: list[Array], labels: list[str] | None, inference: Inference
) -> pd.DataFrame:
    """List the series of a file from a time-series archive, cutting padding and filling gaps.

    Such a format declares its channels, so no column roles are inferred.
    """
    if inference.labelled and labels is None:
        raise UserError(f"{file}: its series have no labels.")
    with error_context(file):
        unpadded = [values[without_padding(np.isnan(values))] for values in series]
    if filled := sum(int(np.isnan(values).sum()) for values in unpadded):
        inference.remarks.append(f"{file.name}: Filled in {filled:,} missing values along time.")
    if inference.infers:
        inference.record(kind="series")
        inference.are_declared = True
    attributes = {"label": labels} if labels else {}
    table = inference.rows_of(list(map(interpolated, unpadded)), attributes)
    if not inference.labelled:
        return table
    return table.assign(left_out=np.where(table["label"] == "", "no label", ""))


def without_copies(table: pd.DataFrame) -> pd.DataFrame:
    """Mark as left out each sample that is an exact copy of an earlier one.

    Where there are splits, only copies from another split are marked. This is done here, as a user
    cannot take a sample out of such a file by hand.
    """
    contents = table["_values"].map(lambda values: _digest(values, FIRST_ROWS))
    begins_alike = contents.duplicated(keep=False)
    contents[begins_alike] = table["_values"][begins_alike].map(_digest)
    is_copy = contents.duplicated()
    if "split" in table:  # copies within one split are never compared, so they stay
        is_copy &= table["split"] != table["split"].groupby(contents).transform("first")
    return table.assign(
        left_out=np.where(is_copy, "copies of other samples", table.get("left_out", ""))
    )


def _digest(values: np.ndarray | Table, rows: int | None = None) -> str:
    """Digest a sample's values, or only their first `rows` rows."""
    parts = values.numbers.values() if isinstance(values, Table) else [values]
    return digests.of_bytes(b"".join(part[:rows].tobytes() for part in parts))


def _is_named_as_in_the_archive(file: Path) -> bool:
    return stem(file).endswith(("_TRAIN", "_TEST"))
