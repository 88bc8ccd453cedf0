"""The indexer for a user's manifest: a table with a row for each file."""

import re
import unicodedata
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError, blaming, listing, suggest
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
from graslab.inputs.indexers.inquiry import Inquiry
from graslab.inputs.sources import EYES

# Columns that indexers fill. A user's column of such a name gets an underscore.
RESERVED = ["kind", "row", "landmarks", "hand", "problem", "substitute", "sample", "ends_early"]
RESERVED += ["left_out", "decoder", "expects_eyes"]
RESERVED += ["_values", "_title", "_recording", "_span", "_length", "_event"]
HEADER_BYTES = 10_000
MOST_COLUMNS = 12  # of a manifest whose column of files is not called `path`


def lists_files(path: Path) -> bool:
    """Whether a table lists samples, rather than holding their values."""
    return suffix(path) in TABLES and path.is_file() and _path_column(path) is not None


def index(path: Path, inquiry: Inquiry) -> pd.DataFrame:
    """`path,label` and any of `split`, `set`, the four eye columns, `boxes` and attributes."""
    check_not_foreign(path)
    file_column, folder = _path_column(path) or ("path", None)
    table = read_sheet(path, [file_column], [*EYES, "start", "end"], inquiry).rename(
        columns={file_column: "path"}
    )
    if table.empty:
        raise UserError(f"{path}: lists no samples.")
    table = table.rename(columns={name: f"{name}_" for name in RESERVED})
    for role, words in {"label": LABEL_WORDS, "person": GROUP_WORDS}.items():
        if role not in table and (alike := [name for name in table if is_one_of(name, words)]):
            table[role] = table[alike[0]]
    if "label" not in table and inquiry.labelled:
        others = table.columns.difference(["path", "split", "set", "boxes", "start", "end", *EYES])
        if len(others) != 1:
            raise UserError(f"{path}: found no header row with the columns path, label.")
        table["label"] = table[others[0]]
    for name in table.columns.intersection(["path", "split", "set", *["label"] * inquiry.labelled]):
        if len(blank := table.index[table[name] == ""]):
            raise listing(f"{path}: '{name}' is empty on:", (f"line {line}" for line in blank))
    if "split" in table:
        table["split"] = table["split"].str.lower()
    by_name = (
        {name: file for file in users_files(folder) for name in (stem(file), file.name)}
        if folder
        else {}
    )
    table["path"] = [by_name.get(name) or _locate(path.parent, name) for name in table["path"]]
    _check_eyes(path, table)
    _check_repeats(path, table)
    if "boxes" in table:
        table["boxes"] = [_boxes(_locate(path.parent, n)) if n else None for n in table["boxes"]]
    if not inquiry.labelled and "set" in table and "split" in table:
        table["set"] = table["split"] + "/" + table["set"]
    elif not inquiry.labelled and inquiry.reading.kind == "set" and "set" not in table:
        table["set"] = str(path)
    return single_files.with_kinds(table.assign(label=table.get("label", "")), inquiry)


def read_sheet(
    path: Path, required: list[str], numbers: list[str], inquiry: Inquiry | None = None
) -> pd.DataFrame:
    """A table's rows, indexed by line. Its cells are text, but for the columns of `numbers`."""
    table = read_table(
        path, is_text=lambda name: name not in numbers, required=required, limit=limits.TEXT_BYTES
    )
    if inquiry:
        inquiry.leave_out(
            f"these lines of {path.name}", [f"'{line[:60]}'" for line in table.unused]
        )
    with blaming(path):
        columns = {
            re.sub("[ -]+", "_", name): table.matrix([name])[:, 0]
            if name in numbers
            else table.texts(name)
            for name in table.names
            if not name.startswith(UNNAMED)
        }
    return pd.DataFrame(columns, table.lines)


def _path_column(path: Path) -> tuple[str, Path | None] | None:
    """The column called `path`; or a column of files' names, with the folder that holds those."""
    with path.open("rb") as stream:
        start = stream.read(HEADER_BYTES).replace(b"\0", b"")  # which UTF-16 has between letters
    if re.search(rb"(?i)(?<![a-z_])path(?![a-z_])", start):
        return "path", None
    lines = [*start.decode("utf-8-sig", "replace").splitlines(), "", ""]
    names, cells = ([cell.strip('" ') for cell in re.split(r"[,;\t]", line)] for line in lines[:2])
    for name, cell in zip(names, cells, strict=False):
        if len(names) > MOST_COLUMNS or not is_one_of(name, PATH_WORDS):
            continue
        if cell and _locate(path.parent, cell).is_file():
            return name.lower(), None
        if re.fullmatch(r"\w[\w .()-]*", cell):
            patterns = product(["*/", "*/*/"], [cell], ["", ".*"])
            for file in (file for parts in patterns for file in path.parent.glob("".join(parts))):
                is_by_chance = cell.isdecimal() and suffix(file) not in IMAGES | VIDEOS
                if file.is_file() and not is_by_chance:
                    return name.lower(), path.parent / file.relative_to(path.parent).parts[0]
    return None


def _check_eyes(path: Path, table: pd.DataFrame) -> None:
    """Registered and raw faces do not compare, so if any row has eyes, the rest must get them."""
    others = [name for name in table if name not in EYES and re.search(r"eye.*[xy]\d?$", name)]
    if others and not set(EYES) <= set(table):
        raise UserError(f"{path}: unknown column '{others[0]}'. {suggest(others[0], EYES)}")
    given = table.reindex(columns=EYES).notna()
    if len(halves := table.index[given.any(axis=1) & ~given.all(axis=1)]):
        raise listing(
            f"{path}: fill in all of {', '.join(EYES)}, or none:", (f"line {n}" for n in halves)
        )
    if given.any(axis=None):
        table["expects_eyes"] = ~given.all(axis=1)


def _check_repeats(path: Path, table: pd.DataFrame) -> None:
    """A file is listed once for each person in it, with a label and eyes or boxes of their own."""
    place = list(table.columns.intersection(["path", "split", "set", "start", "end"]))
    marks = list(table.columns.intersection([*EYES, "boxes"]))
    repeated = table.duplicated(place + marks)
    if "label" in table and "boxes" not in table:
        repeated |= table.duplicated([*place, "label"])
    if repeated.any():
        lines = (f"line {line}: {name}" for line, name in table["path"][repeated].items())
        raise listing(f"{path} lists these files twice. Keep one row of each:", lines)


def _locate(base: Path, name: str) -> Path:
    """Windows separators and macOS's decomposed accents both name the file that was meant."""
    name = name.replace("\\", "/")
    decomposed = base / unicodedata.normalize("NFD", name)
    return decomposed if not name.isascii() and decomposed.exists() else base / name


def _boxes(path: Path) -> Array:
    """`frame,x,y,width,height`, with frames counted from 1."""
    columns = ["frame", "x", "y", "width", "height"]
    rows = read_sheet(path, columns, columns)[columns].dropna().sort_values("frame")
    frame, x, y, width, height = rows.to_numpy(float).T
    return np.column_stack([frame - 1, x, y, x + width, y + height])
