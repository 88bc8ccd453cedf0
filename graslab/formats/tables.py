"""Parsing tables with pandas. What their columns mean is decided elsewhere."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.errors import Questions, UserError, error_context
from graslab.formats.cells import MISSING, REMARK, as_numbers, as_seconds
from graslab.formats.column_names import PATH_WORDS, is_one_of, is_time_name
from graslab.formats.dialects import SEPARATORS, Dialect, decimal_mark_of, layout_of, separator_of
from graslab.formats.text import plain_name, read_text

if TYPE_CHECKING:
    import pandas as pd

UNNAMED = "unnamed"
MOST_UNPARSABLE = 0.75  # a column is text if more than this share of its cells are not numbers
QUOTED_CELL = re.compile(r'(?<![^,;\t\n])"[^"]{0,2000}"')
TOTAL = re.compile(r'[,;\t| "]*(grand |sub)?(totals?|sum|mean|average|avg):?\b', re.IGNORECASE)
SAVED_AS_FLOAT = re.compile(r"-?\d\.\d{6,}e\+\d\d")
UNCLEAR_MARK = (
    "The table's numbers are all like 1,234 or 1.234, where the mark could be a decimal mark or "
    "a thousands separator. Name the decimal mark: --set dialect.decimal=comma, or --set "
    "dialect.decimal=point."
)
INSPECTED_LENGTH = 20_000  # the characters at either end of a text that are checked for oddities


@dataclass(frozen=True, eq=False)
class Table:
    """A parsed table, as named columns of numbers or of text.

    The columns of a table without a header are named 1, 2, 3...

    Attributes:
        names: The names of all columns, in order.
        numbers: The columns of numbers, with NaN in empty cells.
        words: The columns of text. A numeric column that may hold labels is kept here as well.
        dates: The names of the columns that held dates or times, and now hold seconds.
        unparsable: For each numeric column, the cells that are not numbers, by line number.
        lines: The line number of each row in the file.
        unused: The lines of the file that hold text, but are neither the header nor rows; or the
            names of the other arrays in the file.
        dialect: The separator and decimal mark with which the table was read.
    """

    names: list[str]
    numbers: Arrays
    words: "dict[str, pd.Categorical]" = field(default_factory=dict)
    dates: frozenset[str] = frozenset()
    unparsable: dict[str, dict[int, str]] = field(default_factory=dict)
    lines: Array | None = None
    unused: Sequence[str] = ()
    dialect: Dialect | None = None

    @classmethod
    def of_array(cls, values: Array) -> Self:
        """Make a table with a row for each entry of an array's first axis, flattening the rest."""
        columns = values.reshape(len(values), prod(values.shape[1:])).astype(float, copy=False).T
        names = positions(len(columns))
        return cls(names, dict(zip(names, columns, strict=True)))

    @property
    def has_header(self) -> bool:
        return "1" not in self.numbers.keys() | self.words.keys()

    def __len__(self) -> int:
        return len(next(iter([*self.numbers.values(), *self.words.values()]), ()))

    def matrix(self, names: Iterable[str]) -> Array:
        """Stack the named columns as (rows, columns). A cell that is not a number is an error.

        Empty cells are NaN.
        """
        names = list(names)
        for name in names:
            if name not in self.numbers:
                raise UserError(f"the column '{name}' holds no numbers.")
            for line, cell in self.unparsable.get(name, {}).items():
                if self.lines is None or line in self.lines:
                    raise UserError(
                        f"line {line}, column '{name}': '{cell}' is not a number. Fix it, leave "
                        "the cell empty, or say how the table is written with the key 'dialect'."
                    )
        return np.array([self.numbers[name] for name in names]).T

    def texts(self, name: str, rows: Array | slice = slice(None)) -> list[str]:
        """Return a column's cells as strings, with "" for an empty cell."""
        if name in self.words:
            return [cell if isinstance(cell, str) else "" for cell in self.words[name][rows]]
        return ["" if np.isnan(number) else f"{number:.15g}" for number in self.numbers[name][rows]]

    def codes(self, name: str) -> Array:
        """Encode each distinct value of a column as an integer, with -1 for an empty cell."""
        import pandas as pd

        return self.words[name].codes if name in self.words else pd.factorize(self.numbers[name])[0]

    def take(self, rows: Array | slice) -> Self:
        return replace(
            self,
            numbers={name: values[rows] for name, values in self.numbers.items()},
            words={name: values[rows] for name, values in self.words.items()},
            lines=None if self.lines is None else self.lines[rows],
        )

    def place(self, row: int) -> str:
        """Name a row for a message: by its line in the file, or else by its position."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"


def positions(count: int) -> list[str]:
    """Name `count` columns "1", "2", "3" and so on."""
    return [str(position) for position in range(1, count + 1)]


def table_text(path: Path, limit: int = limits.TABLE_BYTES) -> str:
    """Read a table's file as text with one row to a line.

    Line ends become line feeds, line breaks within quoted cells become spaces, and a semicolon that
    ends a row is dropped.
    """
    text = read_text(path, limit).replace("\u2212", "-")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    start = text[:INSPECTED_LENGTH]
    if '"' in start and any("\n" in cell for cell in QUOTED_CELL.findall(start)):
        text = QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text)
    if re.search(r"[^;\n];\n", start):
        text = re.sub(r"(?<=[^;\n]);(?=\n|\Z)", "", text)
    return text


def read_table(
    path: Path,
    dialect: Dialect | None = None,
    is_text: Callable[[str], bool] = lambda name: False,
    required: Sequence[str] = (),
    is_ragged: bool = False,
    limit: int = limits.TABLE_BYTES,
) -> Table:
    """Read a text table, and infer whatever `dialect` does not say about how it is written.

    All tables are read here: series, whole data sets, manifests and predictions.

    Args:
        dialect: The dialect of the gallery's tables. If it does not fit, the file's own is used.
        is_text: Says by its name whether a column is kept as it is written, so that 007 is not 7.
        required: The columns that the header must have.
        is_ragged: Whether rows may be of any length.
        limit: The largest file to read, in bytes.
    """
    text = table_text(path, limit)
    dialect = dialect or Dialect()
    with error_context(path):
        if not dialect.suits(text):
            changes: dict[str, str | None] = {"separator": separator_of(text)}
            if dialect.separator:  # another separator may come with another decimal mark
                changes["decimal"] = None
            dialect = dialect.model_copy(update=changes)
        mark = SEPARATORS[dialect.separator or "comma"]
        layout = layout_of(text, dialect, required)
        decimal = dialect.decimal or decimal_mark_of([text], dialect.separator or "comma")
        if decimal is None and not required:
            raise Questions([UNCLEAR_MARK], {"dialect.decimal": "comma"})
        width = len(layout.header or layout.numeric)
        if is_ragged and not layout.header:
            width = max(len(line.split(mark.strip(" ") or None)) for line in text.split("\n"))
        row_count = text.count("\n", 0, -1) + 1 - layout.start
        limits.check_values("the table", row_count * width)
        names = _unique_names(layout.header, width)
        pairs = zip_longest(names, layout.numeric[:width], fillvalue=True)
        texts = [str(name) for name, is_numeric in pairs if is_text(str(name)) or not is_numeric]
        decimal_mark = "," if decimal == "comma" else "."
        frame = _parsed(text, layout.start, mark, decimal_mark, names, texts)
        table = _typed_table(frame, decimal_mark)
        if not (len(table) or required):
            raise UserError("holds no rows of numbers.")
        table = replace(table, dialect=dialect.model_copy(update={"decimal": decimal}))
        return _without_other_lines(table, text, layout.titles, is_a_manifest=bool(required))


def table_of_frame(
    frame: "pd.DataFrame", is_text: Callable[[str], bool] = lambda name: False
) -> Table:
    """Convert a DataFrame to a `Table`, as if it had been saved and read again.

    An index that holds times, or that has a name, becomes a column.
    """
    if frame.index.dtype.kind in "Mm" or frame.index.name:
        frame = frame.reset_index(names=frame.index.name or "time")
    names = _unique_names([plain_name(str(name)).lower() for name in frame.columns], frame.shape[1])
    named = frame.set_axis(names, axis=1).reset_index(drop=True)
    named = named.astype(dict.fromkeys(filter(is_text, names), "category"))
    return replace(_typed_table(named, "."), lines=None)


def _unique_names(header: list[str] | None, width: int) -> list[str]:
    """Give each column a distinct name, by numbering any that are repeated in the header.

    A header that only counts from 0, as pandas writes, gives the same names as no header.
    """
    if header is None:
        return positions(width)
    counted = [name for name in header if name.isdecimal()]
    if counted == [str(k) for k in range(len(counted))]:
        header = [str(int(name) + 1) if name.isdecimal() else name for name in header]
    names: dict[str, None] = {}
    for cell in header:
        name = cell or UNNAMED
        if name in names:
            numbered = (f"{name} {number}" for number in range(2, width + 2))
            names[next(other for other in numbered if other not in names)] = None
        else:
            names[name] = None
    return list(names)


def _parsed(
    text: str, start: int, mark: str, decimal: str, names: list[str], texts: list[str]
) -> "pd.DataFrame":
    """Parse a text after its first `start` lines into a DataFrame, indexed by line number.

    `mark` is the separator, and `texts` names the columns that stay as text. Cells beyond the named
    columns must be empty.
    """
    import pandas as pd

    content = io.BytesIO(text.encode())
    offset = sum(len(content.readline()) for _ in range(start))
    spare = content.readline().count(mark.encode()) + 1 - len(names)
    content.seek(offset)
    surplus = list(range(1 if mark == " " else max(1, spare)))
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                content,
                sep=r"\s+" if mark == " " else mark,
                decimal=decimal,
                names=[*names, *surplus],
                dtype=dict.fromkeys(texts, object),  # pandas would make numbers of categories
                na_values=dict.fromkeys([*names, *surplus], MISSING) | dict.fromkeys(texts, ""),
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=mark != "\t",
            )
        frame.index += start + 1
        is_filled = [pd.notna(frame[k].to_numpy()) for k in surplus]
        overfull = frame.index[np.any(is_filled, axis=0)]
    except pd.errors.ParserError as error:
        line = re.search(r"in line (\d+)", str(error))
        if not line:
            raise UserError("not a table. Check its quotation marks.") from None
        overfull = [int(line[1]) + start]
    if len(overfull):
        raise UserError(
            f"line {overfull[0]} has more cells than the others. Quote any cell that holds a "
            "separator, or name the right one with --set dialect.separator=NAME."
        )
    return frame.iloc[:, : len(names)].astype(dict.fromkeys(texts, "category"))


def _typed_table(frame: "pd.DataFrame", decimal: str) -> Table:
    """Convert a DataFrame to a `Table`, deciding which columns are numbers, dates or text."""
    import pandas as pd

    numbers = {}
    words = {}
    dates = set()
    unparsable = {}
    for name, column in frame.items():
        if column.dtype.kind in "biuf":
            numbers[name] = column.to_numpy(float, na_value=np.nan)
            continue
        cells = pd.Categorical(column if column.dtype == "category" else column.astype("string"))
        texts = pd.Series(cells.categories).astype("string").str.strip()
        seconds = as_seconds(texts)
        parsed = as_numbers(texts, decimal) if seconds is None else seconds
        # Each distinct text is parsed once. The appended entry serves empty cells, of code -1.
        values = np.append(parsed, np.nan)
        is_filled = np.append(~texts.isin(MISSING).to_numpy(bool), False)
        is_unparsable = is_filled & np.isnan(values)
        unparsable_count = is_unparsable[cells.codes].sum()
        is_numeric = unparsable_count <= MOST_UNPARSABLE * is_filled[cells.codes].sum()
        if is_numeric or texts.str.fullmatch(r"[-+.,\[]*\d[-+.,\d \]]*").all():
            numbers[name] = values[cells.codes]
            if seconds is not None:
                dates.add(name)
            rows = np.flatnonzero(is_unparsable[cells.codes])
            unparsable[name] = dict(zip(frame.index[rows], cells[rows], strict=True))
        if name not in numbers or column.dtype == "category":
            is_a_path = is_one_of(name, f"{PATH_WORDS} boxes probe")
            spelt = texts if is_a_path else texts.map(_as_name)
            codes, spellings = pd.factorize(spelt.mask(spelt == ""))
            words[name] = pd.Categorical.from_codes(np.append(codes, -1)[cells.codes], spellings)
    return Table(list(frame), numbers, words, frozenset(dates), unparsable, frame.index.to_numpy())


def _as_name(cell: str) -> str:
    """Normalise a cell that holds a name. A whole number in `numpy.savetxt`'s form is shortened.

    So `1.000000e+00` becomes `1`, but `007` and `1.10` stay as they are written.
    """
    if SAVED_AS_FLOAT.fullmatch(cell) and float(cell).is_integer():
        return str(int(float(cell)))
    return plain_name(cell)


def _without_other_lines(table: Table, text: str, titles: list[str], is_a_manifest: bool) -> Table:
    """Drop the rows that are blank lines, comments, repeated headers or a closing total.

    Their text is recorded in `unused`, after the `titles`. A row of empty cells is kept as a time
    step without values, unless the table has a column of text or of times. In a manifest, which
    lists files, a row needs no numbers.
    """
    has_a_value = np.zeros(len(table), bool)
    for values in table.numbers.values():
        has_a_value = has_a_value | ~np.isnan(values)
        if has_a_value.all():
            break
    line_numbers = np.asarray(table.lines)
    last = -1  # the last row that has a value
    if has_a_value.any():
        last = len(table) - 1 - int(has_a_value[::-1].argmax())
    last_line = text[-INSPECTED_LENGTH:].rstrip("\n,;\t| ").rpartition("\n")[2]
    may_have_a_total = last > 0 and TOTAL.match(last_line) and text.count(last_line[:5]) == 1
    if has_a_value.all() and not may_have_a_total:
        return replace(table, unused=titles)
    lines = text.split("\n")
    unused = list(titles)
    has_only_channels = not table.words and not any(map(is_time_name, table.names))
    is_kept = has_a_value.copy()
    for row in np.flatnonzero(~has_a_value):
        line = lines[line_numbers[row] - 1].strip(" ")
        cells = [cell.strip('" ').lower() for cell in re.split(r"[,;\t|]| {2,}", line)]
        is_a_footer = 0 <= last < row and not (is_a_manifest and sum(map(bool, cells)) > 1)
        if not any(cells):
            is_kept[row] = has_only_channels and bool(line) and row < last
        elif REMARK.match(line) or line in lines[: line_numbers[0] - 1] or is_a_footer:
            is_all_missing = set(cells) <= {word.lower() for word in MISSING}
            if not is_all_missing:
                unused.append(line)
        else:
            is_kept[row] = True
    if may_have_a_total:
        is_kept[last] = False
        unused.append(last_line)
    return replace(table.take(is_kept), unused=unused)
