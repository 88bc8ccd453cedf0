"""A series or a set as a spreadsheet saves it: a row for each moment or member."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError
from graslab.formats.text import plain_name, read_text

UNIT = r"[ _]?[(\[]?(s|secs?|seconds?|ms|millis|milliseconds|[uµn]s|min|id|index|no|number)?[)\]]?$"
TIME_NAME = re.compile(
    rf"(t|times?|time ?_?stamps?|date ?_?(time)?|elapsed|seconds|millis|ms|frames?|index|sample|"
    rf"step|#){UNIT}",
    re.IGNORECASE,
)
COUNTER_NAME = re.compile("frame|index|sample|step|#|$", re.IGNORECASE)
MILLISECONDS = re.compile(r"(\b|_)(ms|milli)", re.IGNORECASE)
LABEL_NAMES = ("label", "class", "target", "activity", "person", "subject")  # never channels
NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf)", re.IGNORECASE)
CLOCK = re.compile(r"\d{1,4}[-/:.]\d\d?[-/:.]\d.*|\d+:\d\d([.,]\d+)?")  # a date or a time of day
SEPARATORS = ";\t,| "
TRIED_ROWS = 60
CLOCK_JITTER = 0.25  # of its mean step, for a first column without a name to pass for time


@dataclass(frozen=True)
class Numbers:
    values: Array
    times: Array | None = None  # in seconds
    columns: tuple[str, ...] = ()  # the channels' names


def read_number_table(path: Path) -> Numbers:
    """Titles, a header, and a column of times, row numbers or labels are not values."""
    text = read_text(path).replace("\u2212", "-")
    try:
        separator = max(SEPARATORS, key=lambda s: _likelihood(_rows(text[-(2**18) :], s)))
        rows = _rows(text, separator)
    except csv.Error as error:
        raise UserError(f"{path}: not a table ({error}). Check its quotation marks.") from None
    lines = list(rows)
    width = Counter(len(rows[line]) for line in lines[-TRIED_ROWS:]).most_common(1) or [(0, 0)]
    start = next((k for k, n in enumerate(lines) if _is_data(rows[n], width[0][0])), None)
    if start is None:
        raise UserError(f"{path}: holds no rows of numbers.")
    body = {line: rows[line] for line in lines[start:]}
    count = max(map(len, body.values()))
    limits.check_values(path, count * len(body))
    headers = [rows[line] for line in lines[:start] if len(rows[line]) >= count]
    header = next(iter(headers), None) or [""] * count
    if header == [""] * count and _numbers_the_columns(next(iter(body.values()))):
        del body[lines[start]]
    return _channels(path, [plain_name(name).lower() for name in header[:count]], body)


def _rows(text: str, separator: str) -> dict[int, list[str]]:
    """By line, without blank rows, comments, and empty cells at the end."""
    text = text.replace("\t", " ") if separator == " " else text
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
    rows = {}
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows[reader.line_num] = cells
    return rows


def _likelihood(rows: dict[int, list[str]]) -> int:
    """The numbers that a separator finds in the last rows; none, if it leaves any glued to more."""
    cells = [cell for row in list(rows.values())[1:][-TRIED_ROWS:] for cell in row]
    if any(separator in cell for cell in cells for separator in ";\t"):
        return 0
    return sum(bool(NUMBER.fullmatch(cell) or CLOCK.fullmatch(cell)) for cell in cells)


def _is_data(row: list[str], width: int) -> bool:
    """A title may hold a number or two, but not in half of the columns."""
    numbers = sum(bool(NUMBER.fullmatch(cell) or CLOCK.fullmatch(cell)) for cell in row)
    has_no_words = numbers == sum(map(bool, row))
    return has_no_words or (
        len(row) == width and 2 * numbers >= width and not TIME_NAME.match(row[0])
    )


def _numbers_the_columns(row: list[str]) -> bool:
    """A header such as `0,1,2`, which pandas writes for an array."""
    cells = row[1:] if row[0] == "" else row
    return len(cells) > 1 and cells == [str(k) for k in range(len(cells))]


def _channels(path: Path, names: list[str], body: dict[int, list[str]]) -> Numbers:
    padded = (row + [""] * (len(names) - len(row)) for row in body.values())
    channels, kept, times = [], [], None
    for position, (name, cells) in enumerate(zip(names, zip(*padded, strict=True), strict=False)):
        if name in LABEL_NAMES or not any(map(NUMBER.fullmatch, cells)):
            continue  # words, dates, or nothing
        values = _column(path, position, dict(zip(body, cells, strict=True)))
        is_first = position == 0 and len(names) > 1
        if not (TIME_NAME.match(name) and _rises(values)) and not (is_first and _ticks(values)):
            channels.append(values)
            kept.append(name)
        elif not COUNTER_NAME.match(name):
            times = (values - values[0]) / (1000 if MILLISECONDS.search(name) else 1)
    if not channels:
        raise UserError(f"{path}: holds no column of values.")
    return Numbers(np.column_stack(channels), times, tuple(kept) if all(kept) else ())


def _column(path: Path, position: int, cells: dict[int, str]) -> Array:
    has_points = any("." in cell for cell in cells.values())
    for line, cell in cells.items():
        if not NUMBER.fullmatch(cell) or (has_points and "," in cell):
            fault = f"'{cell}' is not a plain number" if cell else "a value is missing"
            raise UserError(
                f"{path}: line {line}, column {position + 1}: {fault}. Mend it, or cut the row."
            )
    return np.array([cell.replace(",", ".") for cell in cells.values()], float)


def _rises(values: Array) -> bool:
    return bool((np.diff(values) >= 0).all())


def _ticks(values: Array) -> bool:
    steps = np.diff(values)
    return len(steps) > 2 and steps.min() > 0 and steps.std() < CLOCK_JITTER * steps.mean()
