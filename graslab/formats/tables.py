"""A table of numbers, parsed with pandas. What its columns mean is decided elsewhere."""

import io
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.errors import UserError, blaming
from graslab.formats.cells import as_numbers, as_seconds
from graslab.formats.dialects import MISSING, NUMBER, REMARK, Dialect, dialect_of
from graslab.formats.text import plain_name, read_text

if TYPE_CHECKING:
    import pandas as pd

UNNAMED = "unnamed"
MOST_STRAYS = 0.75  # a column of which a larger share is no number holds text
QUOTED_CELL = re.compile(r'(?<![^,;\t\n])"[^"]{0,2000}"')
LOOKED_AT = 20_000  # characters, for cells that run over several lines


@dataclass(frozen=True, eq=False)
class Table:
    """Columns by name. Those of a table without a header are named 1, 2, 3...

    Attributes:
        names: Of all its columns, in order.
        numbers: The columns of numbers, with NaN in empty cells.
        words: The columns of text, and as text too those that may hold labels.
        dates: The columns whose numbers are the seconds of a date or a time of day.
        faults: For a column of numbers, the first cell that is none.
        lines: In the file, of each row.
    """

    names: list[str]
    numbers: Arrays
    words: "dict[str, pd.Categorical]" = field(default_factory=dict)
    dates: frozenset[str] = frozenset()
    faults: dict[str, str] = field(default_factory=dict)
    lines: Array | None = None

    @classmethod
    def of_array(cls, values: Array) -> Self:
        """A row for each entry of its first axis."""
        columns = values.reshape(len(values), prod(values.shape[1:])).astype(float, copy=False).T
        names = positions(len(columns))
        return cls(names, dict(zip(names, columns, strict=True)))

    @property
    def has_header(self) -> bool:
        return "1" not in self.numbers.keys() | self.words.keys()

    def __len__(self) -> int:
        return len(next(iter([*self.numbers.values(), *self.words.values()]), ()))

    def matrix(self, names: Iterable[str]) -> Array:
        """(rows, names)."""
        names = list(names)
        for name in names:
            if name in self.faults or name not in self.numbers:
                raise UserError(self.faults.get(name, f"the column '{name}' holds no numbers."))
        return np.array([self.numbers[name] for name in names]).T

    def take(self, rows: Array | slice) -> Self:
        return replace(
            self,
            numbers={name: values[rows] for name, values in self.numbers.items()},
            words={name: values[rows] for name, values in self.words.items()},
            lines=None if self.lines is None else self.lines[rows],
        )

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"


def positions(count: int) -> list[str]:
    return [str(position) for position in range(1, count + 1)]


def read_table(
    path: Path, is_label: Callable[[str], bool] = lambda name: False, is_ragged: bool = False
) -> Table:
    """The rows of a text file, without titles, remarks and totals.

    Args:
        is_label: Says by its name whether a column is kept as it is written, so that 007 is not 7.
        is_ragged: Whether rows may be of any length.
    """
    text = read_text(path, limits.TABLE_BYTES).replace("\u2212", "-")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    start = text[:LOOKED_AT]
    if '"' in start and any("\n" in cell for cell in QUOTED_CELL.findall(start)):
        text = QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text)
    with blaming(path):
        dialect = dialect_of(text)
        if is_ragged and not dialect.header:
            separator = dialect.separator.strip(" ") or None
            widths = (len(line.split(separator)) for line in text.split("\n"))
            dialect = replace(dialect, width=max(widths))
        rows = text.count("\n") + 1 - dialect.titles - dialect.footers
        limits.check_values("the table", rows * dialect.width)
        content = text.encode()
        del text
        return _table_of(_parsed(content, rows, dialect, is_label), dialect)


def table_of_frame(
    frame: "pd.DataFrame", is_label: Callable[[str], bool] = lambda name: False
) -> Table:
    """A DataFrame as if it had been saved and read again. An index of times is a column."""
    if frame.index.dtype.kind in "Mm" or frame.index.name:
        frame = frame.reset_index(names=frame.index.name or "time")
    header = [plain_name(str(name)).lower() for name in frame.columns]
    names = _names(header, len(header))
    named = frame.set_axis(names, axis=1).reset_index(drop=True)
    named = named.astype(dict.fromkeys(filter(is_label, names), "category"))
    return replace(_table_of(named, Dialect(",", ".", header, len(header), 0, 0)), lines=None)


def _names(header: list[str] | None, width: int) -> list[str]:
    """Distinct names. A header that only counts its columns, as pandas' does, is no header."""
    if header is None:
        return positions(width)
    counted = [name for name in header if name.isdecimal()]
    if counted == [str(k) for k in range(len(counted))]:
        header = [str(int(name) + 1) if name.isdecimal() else name for name in header]
    names: dict[str, None] = {}
    for name in (name or UNNAMED for name in header):
        repeats = (f"{name} {number}" for number in range(2, width + 2))
        names[name if name not in names else next(n for n in repeats if n not in names)] = None
    return list(names)


def _parsed(
    content: bytes, rows: int, dialect: Dialect, is_label: Callable[[str], bool]
) -> "pd.DataFrame":
    """Indexed by line."""
    import pandas as pd

    names = _names(dialect.header, dialect.width)
    labels = set(filter(is_label, names))
    start = 0
    for _ in range(dialect.titles):
        start = content.index(b"\n", start) + 1
    first_line = content[start : content.find(b"\n", start) + 1 or None]
    spare = max(1, first_line.count(dialect.separator.encode()) + 1 - len(names))
    surplus = list(range(1 if dialect.separator == " " else spare))
    (buffer := io.BytesIO(content)).seek(start)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                buffer,
                sep=r"\s+" if dialect.separator == " " else dialect.separator,
                decimal=dialect.decimal or ".",
                names=[*names, *surplus],
                nrows=rows,
                dtype=dict.fromkeys(labels, "category"),
                na_values={
                    name: [""] if name in labels else MISSING for name in [*names, *surplus]
                },
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=dialect.separator != "\t",
            )
    except pd.errors.ParserError as error:
        line = re.search(r"in line (\d+)", str(error))
        raise UserError(
            _too_many_cells(int(line[1]) + dialect.titles)
            if line
            else "not a table. Check its quotation marks."
        ) from None
    frame.index += dialect.titles + 1
    is_overfull = np.any([pd.notna(frame.pop(column).to_numpy()) for column in surplus], axis=0)
    if is_overfull.any():
        raise UserError(_too_many_cells(frame.index[is_overfull][0]))
    return frame


def _too_many_cells(line: int) -> str:
    return f"line {line} has more cells than the others. Quote any cell that holds a separator."


def _table_of(frame: "pd.DataFrame", dialect: Dialect) -> Table:
    import pandas as pd

    numbers, words, dates = {}, {}, set()
    strays: dict[str, tuple[Any, Array]] = {}  # of a column of numbers: its cells that are none
    is_remark = np.zeros(len(frame), bool)
    for name, column in frame.items():
        if column.dtype.kind in "biuf":
            numbers[name] = column.to_numpy(float, na_value=np.nan)
            continue
        cells = pd.Categorical(column if column.dtype == "category" else column.astype("string"))
        texts = pd.Series(cells.categories).astype("string").str.strip()
        if name == frame.columns[0]:
            is_heading = texts.str.match(REMARK.pattern) | (texts.str.lower() == name)
            is_remark = np.append(is_heading.to_numpy(bool), False)[cells.codes]
        is_filled = np.append(~texts.isin(MISSING).to_numpy(bool), False)[cells.codes]
        seconds = as_seconds(texts)
        values = as_numbers(texts, dialect.decimal) if seconds is None else seconds
        values = np.append(values, np.nan)[cells.codes]
        is_stray = is_filled & np.isnan(values)
        is_unclear = dialect.decimal is None and texts.str.fullmatch(NUMBER.pattern).all()
        if is_unclear or is_stray.sum() <= MOST_STRAYS * is_filled.sum():
            numbers[name], strays[name] = values, (cells, is_stray)
            dates |= set() if seconds is None else {name}
        if name not in numbers or column.dtype == "category":
            words[name] = _in_one_spelling(cells, texts)
    if not numbers:
        raise UserError("holds no rows of numbers.")

    has_number = np.zeros(len(frame), bool)
    for values in numbers.values():
        if (has_number := has_number | ~np.isnan(values)).all():
            break
    has_stray = np.any([is_stray for _, is_stray in strays.values()], axis=0)
    is_kept = has_number | (has_stray & ~is_remark)
    lines, faults = frame.index.to_numpy(), {}
    for name, (cells, is_stray) in strays.items():
        for row in np.flatnonzero(is_stray & is_kept)[:1]:
            faults[name] = _fault(lines[row], name, cells[row], dialect)
    table = Table(list(frame.columns), numbers, words, frozenset(dates), faults, lines)
    return table if is_kept.all() else table.take(is_kept)


def _in_one_spelling(cells: "pd.Categorical", texts: "pd.Series") -> "pd.Categorical":
    """Texts that look alike become one category."""
    import pandas as pd

    codes, spellings = pd.factorize(texts.map(lambda text: plain_name(text) or None))
    return pd.Categorical.from_codes(np.append(codes, -1)[cells.codes], spellings)


def _fault(line: int, name: str, cell: str, dialect: Dialect) -> str:
    place = f"line {line}, column '{name}': '{cell}'"
    if dialect.decimal is None and "," in cell:
        return f"{place} may have a decimal comma or a thousands one. Save it with neither."
    return f"{place} is not a number. Mend it, or leave the cell empty."
