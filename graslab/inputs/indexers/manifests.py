"""The indexer for a user's manifest: a table with a row for each file."""

import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError, listing, suggest
from graslab.formats.column_names import PERSON_WORDS, is_one_of
from graslab.formats.spreadsheets import read_spreadsheet
from graslab.formats.text import plain_name
from graslab.inputs.indexers import kinds
from graslab.inputs.indexers.collection import Listing
from graslab.inputs.reading import Reading
from graslab.inputs.samples import EYES

# Columns that indexers fill. A user's column of such a name gets an underscore.
RESERVED = ["kind", "row", "landmarks", "hand", "problem", "substitute", "sample", "ends_early"]
RESERVED += ["left_out", "decoder", "expects_eyes"]
RESERVED += ["_values", "_title", "_recording"]


def index(path: Path, reading: Reading, labelled: bool = True) -> Listing:
    """`path,label` and any of `split`, `set`, the four eye columns, `boxes` and attributes.

    The `kind` of the reading says what its array files hold, and is guessed if not given.
    """
    required = ["path", "label"] if labelled else ["path"]
    table = read_spreadsheet(path, required, numbers=EYES)
    if table.empty:
        raise UserError(f"{path}: lists no samples.")
    table = table.rename(columns={name: f"{name}_" for name in RESERVED})
    for name in table.columns.difference(["path", "boxes", *EYES]):
        table[name] = table[name].map(plain_name)
    people = [name for name in table if is_one_of(name, PERSON_WORDS)]
    if people and "person" not in table:
        table["person"] = table[people[0]]
    for name in table.columns.intersection([*required, "split", "set"]):
        if len(blank := table.index[table[name] == ""]):
            raise listing(f"{path}: '{name}' is empty on:", (f"line {line}" for line in blank))
    if "split" in table:
        table["split"] = table["split"].str.lower()
    table["path"] = [_locate(path.parent, name) for name in table["path"]]
    _check_eyes(path, table)
    _check_repeats(path, table)
    if "boxes" in table:
        table["boxes"] = [_boxes(_locate(path.parent, n)) if n else None for n in table["boxes"]]
    if "set" in table and "split" in table and table.groupby("set")["split"].nunique().max() > 1:
        table["set"] = table["set"] if labelled else table["split"] + "/" + table["set"]
    elif reading.kind == "set" and "set" not in table and not labelled:
        table["set"] = str(path)
    return kinds.of_files(table if "label" in table else table.assign(label=""), reading)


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
    place = list(table.columns.intersection(["path", "split", "set"]))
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
    rows = read_spreadsheet(path, columns, numbers=columns)[columns].dropna().sort_values("frame")
    frame, x, y, width, height = rows.to_numpy(float).T
    return np.column_stack([frame - 1, x, y, x + width, y + height])
