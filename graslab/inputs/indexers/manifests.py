"""The indexer for a user's manifest: a table with a row for each file."""

import re
import unicodedata
from collections import defaultdict
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError, error_context, listing, some, suggest
from graslab.formats.column_names import GROUP_WORDS, LABEL_WORDS, PATH_WORDS, is_one_of
from graslab.formats.files import (
    IMAGES,
    TABLES,
    VIDEOS,
    check_not_foreign,
    stem,
    suffix,
    users_files,
)
from graslab.formats.tables import UNNAMED, read_table
from graslab.inputs.indexers import single_files
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.sources import EYES
from graslab.inputs.split_names import names_a_gallery, names_a_split

# Columns that indexers fill. A user's column of such a name gets an underscore.
RESERVED = ["kind", "row", "landmarks", "hand", "problem", "substitute", "sample", "ends_early"]
RESERVED += ["left_out", "decoder", "expects_eyes"]
RESERVED += ["_values", "_title", "_recording", "_span", "_length", "_event"]
USUAL_NAMES = ["manifest.csv", "train.csv", "labels.csv", "metadata.csv"]
HEADER_BYTES = 10_000
MOST_TITLE_LINES = 10  # above the header
MOST_COLUMNS = 12  # a wider table is a manifest only if it has a column called `path`


def lists_files(path: Path) -> bool:
    """Tell whether a file is a manifest, which lists samples' files and not their values."""
    return suffix(path) in TABLES and path.is_file() and _path_column(path) is not None


def manifest_in(folder: Path) -> Path | None:
    """Find the manifest that lies in a folder under one of the usual names."""
    return next(filter(lists_files, (folder / name for name in USUAL_NAMES)), None)


def manifests_by_split(folder: Path) -> dict[str, Path]:
    """Find the manifests in folders such as `train` and `test`, where Hugging Face keeps them."""
    splits = [entry for entry in sorted(folder.iterdir()) if names_a_split(entry.name)]
    found = {split.name.lower(): manifest_in(split) for split in splits}
    return {split: manifest for split, manifest in found.items() if manifest}


def index(path: Path, inference: Inference) -> pd.DataFrame:
    """List the samples of one manifest, or of a folder that has a manifest for each split."""
    if not path.is_dir():
        table = _read_manifest(path, inference)
    elif by_split := manifests_by_split(path):
        parts = [
            _read_manifest(manifest, inference).assign(split=split)
            for split, manifest in by_split.items()
        ]
        table = pd.concat(parts, ignore_index=True).sort_values(
            "split", key=lambda splits: ~splits.map(names_a_gallery), kind="stable"
        )
        texts = table.columns.difference([*EYES, "start", "end", "boxes", "expects_eyes"])
        table[texts] = table[texts].fillna("")
    else:
        raise UserError(f"{path} is a folder, and holds no manifest. Use 'dataset: folder'.")
    if inference.options.missing == "skip":
        is_present = table["path"].map(Path.exists)
        absent = [file.name for file in table["path"][~is_present]]
        inference.leave_out_files("listed, but absent", absent)
        if is_present.any():
            table = table[is_present]
    return single_files.with_kinds(table, inference)


def _read_manifest(path: Path, inference: Inference) -> pd.DataFrame:
    """Read and check one manifest, and resolve its paths.

    It has the columns `path` and `label`, and any of `split`, `set`, the four eye columns, `boxes`
    and other attributes.
    """
    check_not_foreign(path)
    file_column, folder = _path_column(path) or ("path", None)
    table = read_sheet(path, [file_column], [*EYES, "start", "end"], inference)
    table = table.rename(columns={_column_name(file_column): "path"})
    if table.empty:
        raise UserError(f"{path}: lists no samples.")
    table = table.rename(columns={name: f"{name}_" for name in RESERVED})
    table = _with_label_and_person(path, table, inference)
    must_be_filled = ["path", "split", "set"]
    if inference.labelled:
        must_be_filled.append("label")
    for name in table.columns.intersection(must_be_filled):
        blank = table.index[table[name] == ""]
        if len(blank):
            raise listing(f"{path}: '{name}' is empty on:", (f"line {line}" for line in blank))
    if "split" in table:
        table["split"] = table["split"].str.lower()
    if folder:
        table["path"] = _found_by_name(list(table["path"]), folder, path)
    else:
        table["path"] = [_locate(path.parent, name) for name in table["path"]]
    _check_eyes(path, table)
    _check_repeats(path, table)
    if "boxes" in table:
        table["boxes"] = [
            _read_boxes(_locate(path.parent, n)) if n else None for n in table["boxes"]
        ]
    if not inference.labelled and "set" in table and "split" in table:
        table["set"] = table["split"] + "/" + table["set"]
    elif not inference.labelled and inference.options.kind == "set" and "set" not in table:
        table["set"] = str(path)
    return table.assign(label=table.get("label", ""))


def _with_label_and_person(path: Path, table: pd.DataFrame, inference: Inference) -> pd.DataFrame:
    """Fill the columns `label` and `person` from those that the user names, or from usual names."""
    for role, words in {"label": LABEL_WORDS, "person": GROUP_WORDS}.items():
        stated = _column_name(getattr(inference.options.columns, role) or "")
        if stated and stated not in table and role not in table and inference.infers:
            raise UserError(f"{path} has no column '{stated}'. {suggest(stated, table.columns)}")
        alike = [name for name in table if is_one_of(name.replace(".", "_"), words)]
        if sources := [name for name in (stated, role, *alike) if name in table]:
            table[role] = table[sources[0]]
    if "label" in table or not inference.labelled:
        return table
    others = table.columns.difference(["path", "split", "set", "boxes", "start", "end", *EYES])
    others = others.drop("person", errors="ignore")
    if others.empty:
        raise UserError(f"{path}: found no header row with the columns path, label.")
    likelier = min(others, key=lambda name: (name.endswith("id"), table[name].nunique()))
    if len(others) > 1:
        question = (
            f"No column of {path.name} is called 'label'. Name the one that holds the classes, "
            f"with --set columns.label=NAME: {some(list(others))}."
        )
        inference.ask(question, "columns.label", likelier)
    return table.assign(label=table[likelier])


def _column_name(header: str) -> str:
    return re.sub("[ -]+", "_", header)


def _found_by_name(names: list[str], folder: Path, manifest: Path) -> list[Path]:
    """Find files at any depth of a folder, by their names with or without a suffix."""
    files_called = defaultdict(list)
    for file in users_files(folder):
        for name in {stem(file), file.name}:
            files_called[name].append(file)
    found = []
    for name in names:
        files = files_called.get(name) or [_locate(folder, name)]
        files = [file for file in files if suffix(file) in IMAGES | VIDEOS] or files
        if len(files) > 1:
            raise UserError(
                f"{manifest}: '{name}' could be {files[0]} or {files[1]}. List whole paths, or "
                "give the folder with --pattern."
            )
        found.append(files[0])
    return found


def read_sheet(
    path: Path, required: list[str], numbers: list[str], inference: Inference | None = None
) -> pd.DataFrame:
    """Read a table into a DataFrame that is indexed by line number.

    The columns in `numbers` are parsed as numbers, and the others stay text. The header must have
    the `required` columns.
    """
    table = read_table(
        path, is_text=lambda name: name not in numbers, required=required, limit=limits.TEXT_BYTES
    )
    if inference:
        inference.leave_out(
            f"these lines of {path.name}", [f"'{line[:60]}'" for line in table.unused]
        )
    columns = {}
    with error_context(path):
        for name in table.names:
            if not name.startswith(UNNAMED):
                cells = table.matrix([name])[:, 0] if name in numbers else table.texts(name)
                columns[_column_name(name)] = cells
    return pd.DataFrame(columns, table.lines)


def _path_column(path: Path) -> tuple[str, Path | None] | None:
    """Find the column of a table that names files, or return None if there is none.

    The result is the column's name, and the folder to search if its cells are not paths from the
    table's own folder.
    """
    with path.open("rb") as stream:
        start = stream.read(HEADER_BYTES).replace(b"\0", b"")  # which UTF-16 has between letters
    if re.search(rb"(?i)(?<![a-z_])path(?![a-z_])", start):
        return "path", None
    lines = start.decode("utf-8-sig", "replace").splitlines()
    rows = []
    for line in lines:
        rows.append([cell.strip('" ') for cell in re.split(r"[,;\t]", line)])
    for number, names in enumerate(rows[:MOST_TITLE_LINES]):
        if len(names) > MOST_COLUMNS:
            continue
        for position, name in enumerate(names):
            if not is_one_of(name, PATH_WORDS):
                continue
            cells = [row[position] for row in rows[number + 1 :] if position < len(row)]
            if any(cell and _locate(path.parent, cell).is_file() for cell in cells):
                return name.lower(), None
            may_be_names = len(set(cells)) == len(cells) or not all(map(str.isdecimal, cells))
            folder = _folder_holding(set(cells), path.parent) if may_be_names else None
            if folder:
                return name.lower(), folder
            if cells and all(suffix(Path(cell)) in IMAGES | VIDEOS for cell in cells[:-1] or cells):
                return name.lower(), _folder_holding(set(cells), path.parent / "..")
    return None


def check_has_a_header(path: Path) -> None:
    """Refuse a list of pictures or videos that has no header, which would pass for measurements."""
    if suffix(path) in TABLES:
        with path.open("rb") as stream:
            first_line = stream.readline(HEADER_BYTES).decode("utf-8-sig", "replace")
        first_cell = re.split(r"[,;\s]", first_line)[0].strip('"')
        if suffix(Path(first_cell)) in IMAGES | VIDEOS:
            raise UserError(f"{path} lists files, but has no header. Add one such as: path,label")


def _folder_holding(names: set[str], parent: Path) -> Path | None:
    """Find the subfolder that holds a file of one of these names, with or without its suffix."""
    for file in chain(parent.glob("*/*"), parent.glob("*/*/*")):
        if file.name in names or stem(file) in names:
            is_by_chance = stem(file).isdecimal() and suffix(file) not in IMAGES | VIDEOS
            if stem(file) and file.is_file() and not is_by_chance:
                return parent / file.relative_to(parent).parts[0]
    return None


def _check_eyes(path: Path, table: pd.DataFrame) -> None:
    """Check the eye columns, and mark the rows that lack eyes in the column `expects_eyes`.

    Registered and raw faces cannot be compared, so if any row has eyes, the rest must get them.
    """
    others = [name for name in table if name not in EYES and re.search(r"eye.*[xy]\d?$", name)]
    if others and not set(EYES) <= set(table):
        raise UserError(f"{path}: unknown column '{others[0]}'. {suggest(others[0], EYES)}")
    given = table.reindex(columns=EYES).notna()
    incomplete = table.index[given.any(axis=1) & ~given.all(axis=1)]
    if len(incomplete):
        lines = (f"line {line}" for line in incomplete)
        raise listing(f"{path}: fill in all of {', '.join(EYES)}, or none:", lines)
    if given.any(axis=None):
        table["expects_eyes"] = ~given.all(axis=1)


def _check_repeats(path: Path, table: pd.DataFrame) -> None:
    """Raise an error if a manifest lists the same sample twice.

    A file may be listed once for each person in it, with a label and eyes or boxes of their own.
    """
    place = list(table.columns.intersection(["path", "split", "set", "start", "end"]))
    marks = list(table.columns.intersection([*EYES, "boxes"]))
    repeated = table.duplicated(place + marks)
    if "label" in table and "boxes" not in table:
        repeated |= table.duplicated([*place, "label"])
    if repeated.any():
        lines = (f"line {line}: {name}" for line, name in table["path"][repeated].items())
        raise listing(f"{path} lists these files twice. Keep one row of each:", lines)


def _locate(base: Path, name: str) -> Path:
    """Resolve a listed path against `base`, allowing Windows separators and macOS's accents.

    macOS may store an accented letter in its decomposed form.
    """
    name = name.replace("\\", "/")
    decomposed = base / unicodedata.normalize("NFD", name)
    return decomposed if not name.isascii() and decomposed.exists() else base / name


def _read_boxes(path: Path) -> Array:
    """Read a table of boxes, with the columns `frame,x,y,width,height` and frames from 1.

    The result has rows of (frame, left, top, right, bottom), with frames counted from 0.
    """
    columns = ["frame", "x", "y", "width", "height"]
    rows = read_sheet(path, columns, columns)[columns].dropna().sort_values("frame")
    frame, x, y, width, height = rows.to_numpy(float).T
    return np.column_stack([frame - 1, x, y, x + width, y + height])
