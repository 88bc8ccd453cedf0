"""The indexer for a data set that lies in one file, or in one file for each split."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from graslab import digests
from graslab.errors import UserError, blaming
from graslab.formats.array_files import ARCHIVE_FILES, VARIABLE_FILES, read_variables
from graslab.formats.files import NOTES, is_array_file, is_clutter, suffix
from graslab.formats.series_archives import read_archive
from graslab.formats.tables import Table, read_table
from graslab.inputs.indexers import whole_arrays, whole_tables, wide_tables
from graslab.inputs.indexers.collection import Collection, Listing, as_labels
from graslab.inputs.reading import Reading, find_column

SPLIT_FILE = re.compile(r"(|.*[_.-])(train|test|val)(?:ing|idation)?", re.IGNORECASE)
FIRST_ROWS = 8  # only samples that agree in these need comparing whole
BEST_FORMS = [".ts", ".tsv", ".arff", ".txt"]  # the archives publish each set in several


def files_at(path: Path) -> dict[str, Path]:
    """By split, the gallery's first. Empty for a folder that holds a file for each sample."""
    folder = path if path.is_dir() else path.parent
    entries = [entry for entry in sorted(folder.iterdir()) if not is_clutter(entry.name)]
    files = [f for f in entries if f.is_file() and is_array_file(f) and not NOTES.match(f.name)]
    families: dict[tuple[str, str], dict[str, Path]] = {}
    for file in files:
        if found := SPLIT_FILE.fullmatch(file.stem):
            families.setdefault((found[1], suffix(file)), {})[found[2].lower()] = file
    pairs = {
        key: splits for key, splits in families.items() if "train" in splits and len(splits) > 1
    }
    if not path.is_dir():
        pairs = {key: splits for key, splits in pairs.items() if splits["train"] == path}
    elif len({name for name, _ in pairs if "dimension" not in name.lower()}) > 1:
        raise UserError(f"{path} holds several data sets. Name the training file of one.")
    if pairs:
        ranks = {form: rank for rank, form in enumerate(BEST_FORMS)}
        splits = pairs[min(pairs, key=lambda key: (len(key[0]), ranks.get(key[1], len(ranks))))]
        return {"train": splits["train"]} | splits
    if path.is_dir():
        return {"": files[0]} if len(entries) == len(files) == 1 else {}
    return {"": path}


def index(
    path: Path, reading: Reading, labelled: bool = True, are_queries: bool = False
) -> Listing:
    """The gallery's file decides how the others are read."""
    if not path.exists():
        raise UserError(f"{path}: no such file.")
    is_alone = are_queries and path.is_file()
    if not (files := {"": path} if is_alone else files_at(path)):
        raise UserError(f"{path} holds no data set in one file, and no pair of _TRAIN and _TEST.")
    tables, remarks = [], []
    for split, file in files.items():
        collection = read(file, reading, labelled)
        reading = collection.reading
        table = rows_of(collection, str(file) if are_queries else file.name, str(file))
        tables.append(table.assign(path=file, **({"split": split} if split else {})))
        remarks += [f"{file.name}: {remark}" for remark in collection.remarks]
    table = pd.concat(tables, ignore_index=True)
    return without_copies(table) if labelled else table, reading, remarks


def read(file: Path, reading: Reading, labelled: bool) -> Collection:
    if suffix(file) in VARIABLE_FILES:
        return whole_arrays.of_file(file, reading, labelled)
    if suffix(file) in ARCHIVE_FILES:
        series, labels = read_archive(file)
        if labelled and labels is None:
            raise UserError(f"{file}: its series have no labels.")
        with blaming(file):
            return whole_arrays.of_archive(series, labels)
    is_archive = _is_named_as_in_the_archive(file)
    table = _table_in(file, reading)
    with blaming(file):
        if is_archive and not table.has_header and reading.kind in (None, "series"):
            labels = as_labels(np.asarray((table.words | table.numbers)[table.names[0]]))
            return whole_arrays.of_archive(list(table.matrix(table.names[1:])[..., None]), labels)
        return whole_tables.of_table(table, reading, labelled)


def holds_many(file: Path, gallery: Reading) -> bool:
    """Whether a query file holds many samples, as the gallery's may have, rather than one."""
    if not (file.is_file() and is_array_file(file)):
        return False
    if suffix(file) in ARCHIVE_FILES:
        return len(read_archive(file)[0]) > 1
    if suffix(file) in VARIABLE_FILES:
        variables = read_variables(file)
        axes = 2 if gallery.shape else len(gallery.axes or [])
        largest = max(variables.values(), key=np.size, default=np.empty(0))
        is_a_stack = largest.ndim == axes and (axes > 2 or _are_flat_rows(largest.shape, gallery))
        return is_a_stack or whole_arrays.holds_labels(variables)
    columns = gallery.columns
    if _is_named_as_in_the_archive(file) or not (columns.label or columns.sample):
        return _is_named_as_in_the_archive(file)
    names = _table_in(file, gallery).names
    telling = columns.channels if gallery.axes else columns.sample
    return bool(telling) and all(find_column(name, names) for name in telling or [])


def rows_of(collection: Collection, prefix: str, title: str) -> pd.DataFrame:
    """A row for each sample, as every indexer gives."""
    attributes, count = dict(collection.attributes), len(collection.values)
    numbers = [str(number) for number in range(1, count + 1)]
    table = pd.DataFrame(
        {"label": attributes.pop("label", [""] * count)} | attributes, dtype=object
    )
    names = table.pop("name") if "name" in table else pd.Series(numbers, dtype=object)
    if "split" in table:
        table["split"] = table["split"].str.lower()
    if names.duplicated().any():  # one recording holds several samples, which must not meet
        table["_recording"] = names + "/" + table.get("person", "")
        names = table.drop(columns="_recording").agg("/".join, axis=1) + "/" + names
    return table.assign(
        sample=f"{prefix}:" + names,
        kind=collection.reading.kind,
        _title=f"{title}, sample " + names,
        _values=pd.Series(collection.values, dtype=object),
    )


def without_copies(table: pd.DataFrame) -> pd.DataFrame:
    """A sample cannot be taken out of such a file by hand, so later copies are left out here."""
    contents = table["_values"].map(lambda values: _content(values, FIRST_ROWS))
    begins_alike = contents.duplicated(keep=False)
    contents[begins_alike] = table["_values"][begins_alike].map(_content)
    is_copy = contents.duplicated()
    if "split" in table:  # within one split, copies never meet
        is_copy &= table["split"] != table["split"].groupby(contents).transform("first")
    return table.assign(left_out=np.where(is_copy, "copies of other samples", ""))


def _content(values: np.ndarray | Table, rows: int | None = None) -> str:
    parts = values.numbers.values() if isinstance(values, Table) else [values]
    return digests.of_bytes(b"".join(part[:rows].tobytes() for part in parts))


def _table_in(file: Path, reading: Reading) -> Table:
    is_label = partial(whole_tables.is_kept_as_text, reading.columns)
    try:
        return read_table(file, is_label, is_ragged=_is_named_as_in_the_archive(file))
    except UserError as error:
        if "no rows of numbers" in str(error):
            raise UserError(f"{error} {wide_tables.IF_A_MANIFEST}") from None
        raise


def _is_named_as_in_the_archive(file: Path) -> bool:
    return file.stem.endswith(("_TRAIN", "_TEST"))


def _are_flat_rows(shape: tuple[int, ...], gallery: Reading) -> bool:
    """Of an array with two axes, which may otherwise be one picture or one series."""
    if gallery.shape:
        return any(size % (gallery.shape[0] * gallery.shape[1]) == 0 for size in shape)
    return min(shape) > 1
