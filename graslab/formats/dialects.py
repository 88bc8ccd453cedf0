"""Inferring how a text table is written: its separator, decimal mark, header and first row."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse, zip_longest
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict

from graslab.errors import UserError
from graslab.formats.cells import DATE_OR_TIME, MISSING, REMARK, is_value
from graslab.formats.text import plain_name

Separator = Literal["semicolon", "tab", "bar", "comma", "space"]
SEPARATORS = dict(zip(get_args(Separator), ";\t|, ", strict=True))
HEAD_LINES = 200  # the rows of data must begin within this many lines
TAIL_LINES = 20  # the number of lines near the end that serve as examples of rows
SNIFFED_LENGTH = 400  # the characters of each line that are used to detect the separator
END_LENGTH = 2**21  # the characters at either end of a text that are searched for those lines
DIGIT, LETTER = re.compile(r"\d"), re.compile(r"\w")
UNIT = re.compile(r"[(\[].*[)\]]|[mµunkc]?[smgvanct]|\S*[/°%²].*|deg|rad|sec|hz|h?pa|-|", re.I)
# These two match a whole cell that is a number with a point or a comma in it.
MARKED_NUMBER = re.compile(
    r"""(?<![^\s;|"])([+-]?(\d[\d.,']*)?[.,]\d+([eE][+-]?\d+)?)(?![^\s;|"])"""
)
MARKED_NUMBER_IN_CSV = re.compile(
    r"""(?<![^\s,])("[+-]?[\d.,']*[.,]\d+"|[+-]?\d*\.\d+)(?![^\s,])"""
)
# This matches a number whose points or commas may separate thousands.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
Row = list[str]


class Dialect(BaseModel):
    """The separator, decimal mark and header convention of text tables.

    A dialect is inferred once for all the tables of a gallery. A field that is None is inferred
    from each file.

    Attributes:
        decimal: The decimal mark. The other of the two separates thousands.
        header: Whether a row of names comes before the values.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    separator: Separator | None = None
    decimal: Literal["point", "comma"] | None = None
    header: bool | None = None

    def __str__(self) -> str:
        return f"separator: {self.separator}; decimal mark: {self.decimal}" if self.decimal else ""

    def suits(self, text: str) -> bool:
        """Tell whether this dialect has a separator that fits a table's text.

        A query may be written with another separator than the gallery's tables.
        """
        found = _possible_separators(last_lines(text))
        return self.separator is not None and (SEPARATORS[self.separator] in found or not found)


class Layout(NamedTuple):
    """The header of one text table, where its data begins, and which columns are numeric.

    Attributes:
        header: A name for each column, if the table has a header.
        start: The number of lines before the first row of data.
        titles: The lines before the data that are neither blank nor the header.
        numeric: For each column, whether it holds numbers or times.
    """

    header: Row | None
    start: int
    titles: list[str]
    numeric: list[bool]


def last_lines(text: str) -> list[str]:
    """Return a few lines from the end of a table, as examples of its rows of data.

    Titles come at the start, so none is among them. Comments are left out.
    """
    lines = text[-END_LENGTH:].rsplit("\n", HEAD_LINES)[-HEAD_LINES:]
    plain = list(filterfalse(REMARK.match, lines))
    rows = list(filter(DIGIT.search, plain)) or list(filter(LETTER.search, plain))
    return rows[len(rows) // 2 :][-TAIL_LINES:]


def separator_of(text: str) -> Separator:
    """Detect a table's separator, which CleverCSV chooses among those that most rows hold.

    A table of one column gives "semicolon", which leaves its cells whole.
    """
    from clevercsv import Detector

    lines = last_lines(text)
    possible = _possible_separators(lines)
    if not possible or _is_one_column_with_commas(text, lines):
        return "semicolon"
    sample = "\n".join(re.sub(" +", " ", line.strip(" "))[:SNIFFED_LENGTH] for line in lines)
    found = Detector().detect(sample.replace(", ", ","), delimiters=possible)
    mark = (found and found.delimiter) or possible[0]
    return next(name for name in SEPARATORS if SEPARATORS[name] == mark)


def decimal_mark_of(texts: Iterable[str], separator: Separator) -> Literal["point", "comma"] | None:
    """Infer the decimal mark of some tables, or return None if their numbers are ambiguous.

    The first unambiguous number decides. If all numbers are like 1.234, the point is decimal,
    unless a semicolon-separated column mixes them with numbers like 987. If they are like 1,234,
    the separator shows the custom of the writer's country.
    """
    seen: set[str] = set()
    is_mixed = False
    for text in texts:
        try:
            start = layout_of(text, Dialect(separator=separator)).start
        except UserError:  # the error is reported when the table is read
            continue
        offset = sum(len(line) + 1 for line in text[:END_LENGTH].split("\n", start)[:start])
        pattern = MARKED_NUMBER_IN_CSV if separator == "comma" else MARKED_NUMBER
        for found in pattern.finditer(text, offset):
            marks = re.findall("[.,]", found[1])
            is_grouped = GROUPED.fullmatch(found[1].strip('"'))
            if DATE_OR_TIME.fullmatch(found[1]) and not is_grouped:
                continue
            if not is_grouped:  # its last mark is decimal
                return "point" if marks[-1] == "." else "comma"
            if len(marks) > 1:  # its marks separate thousands, so the other mark is decimal
                return "comma" if marks[-1] == "." else "point"
            seen.add(marks[0])
        if seen and _mixes_grouped_and_plain(text, SEPARATORS[separator]):
            is_mixed = True
    if "," not in seen:
        return None if separator == "semicolon" and is_mixed else "point"
    if separator == "comma" and ("." in seen or is_mixed):
        return "point"
    return "comma" if separator == "semicolon" and "." not in seen else None


def layout_of(text: str, dialect: Dialect, required: Sequence[str] = ()) -> Layout:
    """Find a table's header, its first row of data and its numeric columns.

    The header is the row that has the `required` names. If none are required, it is a row above the
    data that could not be data itself.
    """
    mark = SEPARATORS[dialect.separator or "comma"]
    examples = [cells_of(line, mark) for line in last_lines(text)]
    columns = list(zip_longest(*examples, fillvalue=""))
    numeric = [_holds_values(cells) for cells in columns]
    usual_width = sorted(map(len, examples))[len(examples) // 2] if examples else 0
    lines = text[:END_LENGTH].split("\n", HEAD_LINES)[:HEAD_LINES]
    above: list[Row] = []
    for line in lines:
        row = cells_of(line, mark)
        if required or not any(numeric):
            if above and _has_expected_names(above[-1], required, usual_width):
                break
        elif _is_data(row, numeric):
            may_be_a_header = dialect.header is not False and not _find_header(above, usual_width)
            if not (may_be_a_header and (dialect.header or _is_a_header(row, examples))):
                break
        above.append(row)
    else:
        wanted = f"header row with the columns {', '.join(required)}" if required else ""
        raise UserError(f"holds no {wanted or 'rows of numbers'}.")
    if above and not required and _is_a_damaged_row(above, numeric, examples):
        above.pop()
    header = None
    if dialect.header is not False:
        header = _find_header(above, 1 if required else usual_width)
    if header and mark == " " and len(header) > usual_width and not required:
        header = None  # these are the words of a title, and not names of columns
    titles = []
    for line, row in zip(lines, above, strict=False):
        if row and (header is None or _column_names(row)[-1:] != header[-1:]):
            titles.append(line.strip(mark + " "))
    return Layout(header, len(above), titles, numeric)


def cells_of(line: str, mark: str) -> Row:
    """Split a line into cells at the separator `mark`, and drop any empty cells at its end."""
    if mark == " ":
        line = " ".join(line.split()).replace("# ", "#", 1)
    try:
        cells = next(csv.reader([line], delimiter=mark, skipinitialspace=mark != "\t"), [])
    except csv.Error as error:
        raise UserError(f"not a table ({error}). Check its quotation marks.") from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _possible_separators(lines: list[str]) -> list[str]:
    """List the separators that occur, outside quotes, in most of the lines.

    Commas and spaces also occur within cells, so they count only if no other separator does.
    """
    unquoted = [re.sub(r'"[^"]*"', "", line.strip(" ")) for line in lines]
    usual = []
    for mark in SEPARATORS.values():
        lines_with_mark = sum(mark in line for line in unquoted)
        if 2 * lines_with_mark > len(lines):
            usual.append(mark)
    words = " ".join(unquoted).split()
    are_within_numbers = all(re.fullmatch(r"[^,]+(,\d+)?", word) for word in words)
    if " " in usual and are_within_numbers and "".join(words).count(",") > len(lines):
        usual = [mark for mark in usual if mark != ","]
    return [mark for mark in usual if mark not in ", "] or usual


def _is_one_column_with_commas(text: str, lines: list[str]) -> bool:
    """Tell whether a table is one column of numbers with commas, such as `1,5`, under one name."""
    has_one_name = re.search(r"(?m)^[^\W\d][^,;\t\n]*\n-?\d+(,\d+)?$", text[:END_LENGTH])
    return bool(has_one_name) and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines)


def _mixes_grouped_and_plain(rows: str, separator: str) -> bool:
    """Tell whether a column has numbers like both 1.234 and 987, as if thousands were separated."""
    columns = zip_longest(*(cells_of(line, separator) for line in last_lines(rows)), fillvalue="")
    for cells in columns:
        has_grouped = any(map(GROUPED.fullmatch, cells))
        if has_grouped and any(re.fullmatch(r"-?\d{2,3}", cell) for cell in cells):
            return True
    return False


def _holds_values(cells: Sequence[str]) -> bool:
    """Tell whether at least half of a column's non-missing cells are numbers or times."""
    present = [cell for cell in cells if cell not in MISSING]
    return bool(present) and 2 * sum(map(is_value, present)) >= len(present)


def _is_data(row: Row, numeric: list[bool]) -> bool:
    """Tell whether a row is data, and not a title, a header or a comment.

    A title may hold a number or two, but data fills the numeric columns and has no words in them.
    """
    cells = [cell for cell, is_numeric in zip(row, numeric, strict=False) if is_numeric and cell]
    has_a_word = any(cell not in MISSING and re.match(r"[^\W\d]|#", cell) for cell in cells)
    fills_the_row = 2 * len(cells) >= min(sum(numeric), 8) or set(row) <= {*MISSING}
    return bool(cells) and fills_the_row and not has_a_word and not REMARK.match(row[0])


def _is_a_damaged_row(above: list[Row], numeric: list[bool], examples: list[Row]) -> bool:
    """Tell whether the last row of `above` is really data, with an error such as `#DIV/0!`."""
    row = above[-1]
    values = [cell for cell, is_numeric in zip(row, numeric, strict=False) if is_numeric]
    is_mostly_values = (
        len(row) == len(numeric) and 2 * sum(map(is_value, values)) >= len(values) > 0
    )
    cannot_be_names = _find_header(above[:-1], len(row)) or any("." in cell for cell in values)
    return is_mostly_values and bool(cannot_be_names) and not _is_a_header(row, examples)


def _is_a_header(row: Row, examples: list[Row]) -> bool:
    """Tell whether a row of numbers or dates is really a header.

    It is if it counts 0, 1, 2..., or holds rising numbers or mostly dates, and none of the other
    `examples` of rows does.
    """

    def numbers_in(cells: Row) -> list[float]:
        return [float(c.replace(",", ".")) for c in cells if re.fullmatch(r"-?\d+([.,]\d+)?", c)]

    def is_like_names(cells: Row) -> bool:
        numbers = numbers_in(cells)
        dates = [cell for cell in cells if DATE_OR_TIME.fullmatch(cell)]
        counts = cells[-len(numbers) :] == [str(k) for k in range(len(numbers))]
        rises = len(numbers) >= 8 and numbers == sorted(set(numbers))
        return counts or rises or 2 * len(dates) > len(cells) > 2

    others = [example for example in examples if example != row]
    has_fractions = any(re.search(r"\d[.,]\d", cell) for cell in chain.from_iterable(others))
    could_be_counts = not has_fractions and len(row) < 3
    return is_like_names(row) and not could_be_counts and not any(map(is_like_names, others))


def _find_header(above: list[Row], usual_width: int) -> Row | None:
    """Return the names in the last full-width row above the data, skipping rows of units."""
    wide = [_column_names(row) for row in above if row and len(row) >= usual_width]
    while len(wide) > 1 and all(map(UNIT.fullmatch, wide[-1])):
        wide.pop()
    if not wide and above and len(above[-1]) == usual_width - 1 > 1:
        return ["", *_column_names(above[-1])]  # R gives no name to its column of row numbers
    return wide[-1] if wide else None


def _column_names(row: Row) -> Row:
    """Normalise a header's cells to lower-case names, without the `#` of `numpy.savetxt`."""
    first, *others = (plain_name(cell).lower() for cell in row)
    return [first.lstrip("# ") or first, *others]


def _has_expected_names(row: Row, required: Sequence[str], usual_width: int) -> bool:
    """Tell whether a row has all the `required` names or, if there are none, the full width."""
    if not row:
        return False
    if required:
        return set(required) <= set(_column_names(row))
    return len(row) >= usual_width
