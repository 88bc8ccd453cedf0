"""Tables as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from graslab.errors import UserError, listing
from graslab.formats.text import plain_name, read_text

TITLE_ROWS = 50


def read_spreadsheet(
    path: Path, required: Sequence[str], numbers: Collection[str] = ()
) -> pd.DataFrame:
    """The rows under the header, indexed by line. Cells are text, but for the columns `numbers`."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UserError(f"{path}: save the sheet as CSV, and name that file.")
    text = read_text(path)
    try:
        header, rows = _split(path, text, required)
    except csv.Error as error:
        raise UserError(f"{path}: not a table ({error}). Check its quotation marks.") from None
    if twice := {name for name in header if name and header.count(name) > 1}:
        raise UserError(f"{path}: the column '{twice.pop()}' appears twice. Rename one.")
    width = max(k for k, name in enumerate(header) if name) + 1
    if long := [f"line {line}" for line, cells in rows.items() if any(cells[width:])]:
        raise listing(f"{path}: more cells than columns. Quote cells that hold a separator:", long)
    padded = [(cells + [""] * width)[:width] for cells in rows.values()]
    table = pd.DataFrame(padded, list(rows), header[:width], dtype=object)
    table = table.loc[:, [bool(name) for name in table.columns]].copy()
    for name in table.columns.intersection(list(numbers)):
        values = pd.to_numeric(table[name].str.replace(",", "."), errors="coerce")
        if len(wrong := table[name][(table[name] != "") & ~(values.abs() < 1e9)]):
            lines = [f"line {line}: '{cell}'" for line, cell in wrong.items()]
            raise listing(f"{path}: the column '{name}' takes numbers:", lines)
        table[name] = values
    return table


def _split(
    path: Path, text: str, required: Sequence[str]
) -> tuple[list[str], dict[int, list[str]]]:
    """The header is the first row that names the required columns, under any separator."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
        for cells in islice(reader, TITLE_ROWS):
            if set(required) <= set(header := _names(cells)):
                rows = [(reader.line_num, [_clean(cell) for cell in row]) for row in reader]
                return header, {
                    line: row
                    for line, row in rows
                    if any(row) and (row[0].lower() != header[0] or _names(row) != header)
                }
    raise UserError(f"{path}: found no header row with the columns {', '.join(required)}.")


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip().strip("\ufeff\u200b\x1a")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[ -]+", "_", plain_name(cell).lower()) for cell in cells]
