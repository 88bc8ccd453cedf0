"""How a text table is written: its separator and its decimal mark, and where its rows begin."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import filterfalse, zip_longest
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict

from graslab.errors import UserError
from graslab.formats.cells import DATE_OR_TIME, MISSING, REMARK, is_value
from graslab.formats.text import plain_name

Separator = Literal["semicolon", "tab", "bar", "comma", "space"]
SEPARATORS = dict(zip(get_args(Separator), ";\t|, ", strict=True))
HEAD_LINES, TAIL_LINES = 200, 20  # in which the rows must begin; and which show what they are like
SHOWN_TO_THE_SNIFFER = 400  # characters of a line
END_LENGTH = 2**21  # characters at either end of a text, which hold those lines
DIGIT, LETTER = re.compile(r"\d"), re.compile(r"\w")
UNIT = re.compile(r"[(\[].*[)\]]|[mµunkc]?[smgvanct]|\S*[/°%²].*|deg|rad|sec|hz|h?pa|-|", re.I)
# A whole cell that is a number with a mark; and of those, one whose mark may separate thousands.
MARKED = re.compile(r"""(?<![^\s;|"])([+-]?(\d[\d.,']*)?[.,]\d+([eE][+-]?\d+)?)(?![^\s;|"])""")
BETWEEN_COMMAS = re.compile(r"""(?<![^\s,])("[+-]?[\d.,']*[.,]\d+"|[+-]?\d*\.\d+)(?![^\s,])""")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
Row = list[str]


class Dialect(BaseModel):
    """It is decided once for a gallery. Whatever is None is left to each file's structure.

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
        """Whether its separator may be that of this text, which a query's need not be."""
        found = _possible_separators(last_lines(text))
        return self.separator is not None and (SEPARATORS[self.separator] in found or not found)


class Layout(NamedTuple):
    """Of one file.

    Attributes:
        header: A name for each column, if it has a header.
        start: The number of lines before its first row.
        titles: Those of them that hold anything but the header.
        numeric: For each column, whether it holds numbers or times.
    """

    header: Row | None
    start: int
    titles: list[str]
    numeric: list[bool]


def last_lines(text: str) -> list[str]:
    """They show what the rows are like, as no title is among them. Nor is a closing remark."""
    lines = text[-END_LENGTH:].rsplit("\n", HEAD_LINES)[-HEAD_LINES:]
    plain = list(filterfalse(REMARK.match, lines))
    rows = list(filter(DIGIT.search, plain)) or list(filter(LETTER.search, plain))
    return rows[len(rows) // 2 :][-TAIL_LINES:]


def separator_of(text: str) -> Separator:
    """CleverCSV chooses among the marks that most rows hold."""
    from clevercsv import Detector

    lines = last_lines(text)
    if not (possible := _possible_separators(lines)) or _is_one_column_with_commas(text, lines):
        return "semicolon"
    sample = "\n".join(re.sub(" +", " ", line.strip(" "))[:SHOWN_TO_THE_SNIFFER] for line in lines)
    found = Detector().detect(sample.replace(", ", ","), delimiters=possible)
    mark = (found and found.delimiter) or possible[0]
    return next(name for name in SEPARATORS if SEPARATORS[name] == mark)


def decimal_mark_of(texts: Iterable[str], separator: Separator) -> Literal["point", "comma"] | None:
    """The mark of the first number that allows one reading; None if none does and that matters.

    Where all numbers are like 1.234, the point is decimal unless it comes and goes. Where they are
    like 1,234, the separator shows the custom of the writer's country.
    """
    seen: set[str] = set()
    comes_and_goes = False
    for text in texts:
        try:
            start = layout_of(text, Dialect(separator=separator)).start
        except UserError:  # reading will report it
            continue
        offset = sum(len(line) + 1 for line in text[:END_LENGTH].split("\n", start)[:start])
        for found in (BETWEEN_COMMAS if separator == "comma" else MARKED).finditer(text, offset):
            marks, is_grouped = re.findall("[.,]", found[1]), GROUPED.fullmatch(found[1].strip('"'))
            if DATE_OR_TIME.fullmatch(found[1]) and not is_grouped:
                continue
            if not is_grouped or len(marks) > 1:
                return "point" if (marks[-1] == ".") != bool(is_grouped) else "comma"
            seen.add(marks[0])
        comes_and_goes |= bool(seen) and _mark_comes_and_goes(text, SEPARATORS[separator])
    if "," not in seen:
        return None if separator == "semicolon" and comes_and_goes else "point"
    if separator == "comma" and ("." in seen or comes_and_goes):
        return "point"
    return "comma" if separator == "semicolon" and "." not in seen else None


def layout_of(text: str, dialect: Dialect, required: Sequence[str] = ()) -> Layout:
    """The header is the row that has the `required` names, or else one that no data could be."""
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
            if above and _names_all(above[-1], required, usual_width):
                break
        elif _is_data(row, numeric):
            may_be_a_header = dialect.header is not False and not _header(above, usual_width)
            if not (may_be_a_header and (dialect.header or _is_a_header(row, examples))):
                break
        above.append(row)
    else:
        wanted = f"header row with the columns {', '.join(required)}" if required else ""
        raise UserError(f"holds no {wanted or 'rows of numbers'}.")
    if above and not required and _is_a_damaged_row(above, numeric, examples):
        above.pop()
    header = None if dialect.header is False else _header(above, 1 if required else usual_width)
    if header and mark == " " and len(header) > usual_width and not required:
        header = None  # a title's words are no names
    titles = [
        line.strip(mark + " ")
        for line, row in zip(lines, above, strict=False)
        if row and (header is None or _names(row)[-1:] != header[-1:])
    ]
    return Layout(header, len(above), titles, numeric)


def cells_of(line: str, mark: str) -> Row:
    """Without the empty ones at its end."""
    line = " ".join(line.split()).replace("# ", "#", 1) if mark == " " else line
    try:
        cells = next(csv.reader([line], delimiter=mark, skipinitialspace=mark != "\t"), [])
    except csv.Error as error:
        raise UserError(f"not a table ({error}). Check its quotation marks.") from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _possible_separators(lines: list[str]) -> list[str]:
    """Commas and spaces also occur within cells, so they count only if no other mark does."""
    unquoted = [re.sub(r'"[^"]*"', "", line.strip(" ")) for line in lines]
    usual = [m for m in SEPARATORS.values() if 2 * sum(m in line for line in unquoted) > len(lines)]
    words = " ".join(unquoted).split()
    are_within_numbers = all(re.fullmatch(r"[^,]+(,\d+)?", word) for word in words)
    if " " in usual and are_within_numbers and "".join(words).count(",") > len(lines):
        usual = [mark for mark in usual if mark != ","]
    return [mark for mark in usual if mark not in ", "] or usual


def _is_one_column_with_commas(text: str, lines: list[str]) -> bool:
    """Rows such as `1,5` are two columns, unless the line above them names just one."""
    has_one_name = re.search(r"(?m)^[^\W\d][^,;\t\n]*\n-?\d+(,\d+)?$", text[:END_LENGTH])
    return bool(has_one_name) and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines)


def _mark_comes_and_goes(rows: str, separator: str) -> bool:
    """Whether a column has both 1.234 and 987, as one with separated thousands would."""
    columns = zip_longest(*(cells_of(line, separator) for line in last_lines(rows)), fillvalue="")
    return any(
        any(map(GROUPED.fullmatch, cells)) and any(re.fullmatch(r"-?\d{2,3}", c) for c in cells)
        for cells in columns
    )


def _holds_values(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return bool(present) and 2 * sum(map(is_value, present)) >= len(present)


def _is_data(row: Row, numeric: list[bool]) -> bool:
    """A title may hold a number or two, but a row of data holds no word where numbers belong."""
    cells = [cell for cell, is_numeric in zip(row, numeric, strict=False) if is_numeric and cell]
    has_a_word = any(cell not in MISSING and re.match(r"[^\W\d]|#", cell) for cell in cells)
    fills_the_row = 2 * len(cells) >= min(sum(numeric), 8) or set(row) <= {*MISSING}
    return bool(cells) and fills_the_row and not has_a_word and not REMARK.match(row[0])


def _is_a_damaged_row(above: list[Row], numeric: list[bool], examples: list[Row]) -> bool:
    """Whether the last of these is mostly measurements, beside a word such as `#DIV/0!`."""
    row = above[-1]
    values = [cell for cell, is_numeric in zip(row, numeric, strict=False) if is_numeric]
    is_mostly_values = (
        len(row) == len(numeric) and 2 * sum(map(is_value, values)) >= len(values) > 0
    )
    cannot_be_names = _header(above[:-1], len(row)) or any("." in cell for cell in values)
    return is_mostly_values and bool(cannot_be_names) and not _is_a_header(row, examples)


def _is_a_header(row: Row, examples: list[Row]) -> bool:
    """Whether its numbers count its columns, or it has dates or rising numbers that no row has."""

    def numbers_in(cells: Row) -> list[float]:
        return [float(c.replace(",", ".")) for c in cells if re.fullmatch(r"-?\d+([.,]\d+)?", c)]

    def is_like_names(cells: Row) -> bool:
        numbers, dates = numbers_in(cells), sum(map(bool, map(DATE_OR_TIME.fullmatch, cells)))
        counts = cells[-len(numbers) :] == [str(k) for k in range(len(numbers))]
        rises = len(numbers) >= 8 and numbers == sorted(set(numbers))
        return counts or rises or 2 * dates > len(cells) > 2

    others = [example for example in examples if example != row]
    is_whole = not any(re.search(r"\d[.,]\d", cell) for cells in others for cell in cells)
    could_be_counts = is_whole and len(row) < 3
    return is_like_names(row) and not could_be_counts and not any(map(is_like_names, others))


def _header(above: list[Row], usual_width: int) -> Row | None:
    """The last row above the data that is as wide as it, a row of units aside."""
    wide = [_names(row) for row in above if row and len(row) >= usual_width]
    while len(wide) > 1 and all(map(UNIT.fullmatch, wide[-1])):
        wide.pop()
    if not wide and above and len(above[-1]) == usual_width - 1 > 1:
        return ["", *_names(above[-1])]  # R gives no name to its column of row numbers
    return wide[-1] if wide else None


def _names(row: Row) -> Row:
    """numpy.savetxt writes a header as a remark, which begins with `#`."""
    first, *others = (plain_name(cell).lower() for cell in row)
    return [first.lstrip("# ") or first, *others]


def _names_all(row: Row, required: Sequence[str], usual_width: int) -> bool:
    return bool(row) and (
        set(required) <= set(_names(row)) if required else len(row) >= usual_width
    )
