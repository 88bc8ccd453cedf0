"""How a text table is written: its separator, decimal mark, header, and first and last rows."""

import csv
import re
from dataclasses import dataclass
from itertools import islice, zip_longest

from graslab.errors import UserError
from graslab.formats.text import plain_name

SEPARATORS = ";\t,| "
HEAD_LINES, TRIED_LINES = 200, 20  # in which the data must begin; and from which it is judged
TRIED_NUMBERS = 2000  # with a point or a comma, from which the decimal mark is judged
END_LENGTH = 2**21  # characters at either end of a text, which hold those lines
NUMBER = re.compile(r"[+-]?((\d[\d.,'\u00a0\u202f]*|[.,]\d+)(e[+-]?\d+)?|inf)", re.IGNORECASE)
DATE_OR_TIME = re.compile(r"\d{1,4}[-/:.]\d\d?[-/:.]\d[^,;\t]*|\d+:\d\d([.,]\d+)?")
MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "None", "#N/A", "?", "-"]
TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average|avg|min|max|std|count):?", re.I)
UNIT = re.compile(r"[(\[].*[)\]]|[mµunkc]?[smgvanct]|\S*[/°%²].*|deg|rad|sec|hz|h?pa|-|", re.I)
REMARK = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # and not a spreadsheet's error
HEADING = re.compile(r"label|class|target|time|t", re.IGNORECASE)
Row = list[str]


@dataclass(frozen=True)
class Dialect:
    """The layout of one file.

    Attributes:
        decimal: Its decimal mark; or None where every mark could as well separate thousands.
        header: A name for each column, if it has a header.
        width: The number of its columns.
        titles: The lines before its first row of data.
        footers: The lines after its last.
    """

    separator: str
    decimal: str | None
    header: Row | None
    width: int
    titles: int
    footers: int


def dialect_of(text: str) -> Dialect:
    """From the first and last lines of a text, whose lines end in a line feed."""
    head = text[:END_LENGTH].split("\n", HEAD_LINES)[:HEAD_LINES]
    tail = text[-END_LENGTH:].rsplit("\n", HEAD_LINES)[-HEAD_LINES:]
    with_digits = (line for line in reversed(tail) if re.search(r"\d", line) and line[0] != "#")
    tried = list(islice(with_digits, TRIED_LINES))[::-1]
    present = [mark for mark in SEPARATORS if any(mark in line.strip() for line in tried)]
    separator = max(present, key=lambda mark: _likelihood(_rows(tried, mark)), default=";")
    if _is_one_column_of_decimal_commas(head, tried):
        separator = ";"
    examples = _rows(tried, separator)
    columns = list(zip_longest(*examples[len(examples) // 2 :], fillvalue=""))
    numeric = [k for k, cells in enumerate(columns) if _holds_values(cells)]

    first_rows: list[Row] = []
    for line in head:
        (row,) = _rows([line], separator)
        if _is_data(row, numeric) and not (_counts_columns(row, examples) and not any(first_rows)):
            break
        first_rows.append(row)
    else:
        raise UserError("holds no rows of numbers.")
    footers = _footers(tail, separator, numeric)
    body = [row, *(example for example in examples if _is_data(example, numeric))]
    header = _header(first_rows, usual_width=sorted(map(len, body))[len(body) // 2])
    width = len(header) if header else max(map(len, body))
    decimal = _decimal_mark([cell for cells in body for cell in cells], separator)
    return Dialect(separator, decimal, header, width, len(first_rows), footers)


def _rows(lines: list[str], separator: str) -> list[Row]:
    """The cells of each line, without the empty ones at its end."""
    rows = []
    for line in lines:
        line = line.replace("\t", " ").strip() if separator == " " else line
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise UserError(f"not a table ({error}). Check its quotation marks.") from None
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
    return rows


def _is_value(cell: str) -> bool:
    is_plain = NUMBER.fullmatch(cell) or DATE_OR_TIME.fullmatch(cell)
    return bool(is_plain or NUMBER.fullmatch(re.sub(r"[ ()$€£%]|(?<=\d)-$", "", cell)))


def _holds_values(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return bool(present) and 2 * sum(map(_is_value, present)) >= len(present)


def _likelihood(rows: list[Row]) -> tuple[int, int]:
    """The more values that a separator finds the better, and then the fewer other cells."""
    cells = [cell for row in rows[len(rows) // 2 :] for cell in row]
    if any(separator in cell for cell in cells for separator in ";\t"):
        return 0, 0
    values = sum(bool(NUMBER.fullmatch(cell) or DATE_OR_TIME.fullmatch(cell)) for cell in cells)
    has_glued_values = any(
        re.fullmatch(r"[\d.,-]*\.\d*,[\d.,-]*\.[\d.,-]*", cell) for cell in cells
    )
    return (0, 0) if has_glued_values else (values, values - len(cells))


def _is_one_column_of_decimal_commas(head: list[str], tried: list[str]) -> bool:
    """Rows such as `1,5` are two columns, unless a header names just one."""
    has_one_name = re.fullmatch(r"[^\W\d][^,;\t]*", head[0].strip())
    starts_below = len(head) > 1 and _is_value(head[1].strip())
    return bool(has_one_name and starts_below) and all(
        re.fullmatch(r"-?\d+(,\d+)?", line.strip()) for line in tried[1:]
    )


def _is_data(row: Row, numeric: list[int]) -> bool:
    """A title may hold a number or two, but not in most of the columns of numbers."""
    cells = [row[k] for k in numeric if k < len(row) and row[k]]
    if not cells or REMARK.match(row[0]) or any(map(HEADING.fullmatch, cells)):
        return False
    values = sum(_is_value(cell) or cell in MISSING for cell in cells)
    fills_the_row = 2 * len(cells) >= min(len(numeric), 8)
    return fills_the_row and 2 * values > len(cells) and any(map(_is_value, cells))


def _counts_columns(row: Row, examples: list[Row]) -> bool:
    """Whether it is a header such as `0,1,2`, which pandas writes for an array."""
    numbers = [cell for cell in row if _is_value(cell)]
    words = [cell for cell in row if cell and not _is_value(cell)]
    if any(re.fullmatch("label|class|target", word, re.I) for word in words):
        return all(words[0] not in example for example in examples[1:])
    has_fractions = any(re.search(r"\d[.,]\d", cell) for cells in examples for cell in cells)
    counts = numbers == [str(k) for k in range(len(numbers))]
    return counts and not words and (len(numbers) > 1 or has_fractions)


def _header(titles: list[Row], usual_width: int) -> Row | None:
    """The last row above the data that is as wide as it, a row of units aside."""
    rows = []
    for row in filter(None, titles):
        if row[0].startswith("#") and row[0] != "#":  # as numpy.savetxt writes a header
            row = [row[0].lstrip("# "), *row[1:]]
        elif row[0] == "#" and len(row) > usual_width:
            row = row[1:]
        if len(row) >= usual_width:
            rows.append(row)
    while len(rows) > 1 and all(map(UNIT.fullmatch, rows[-1])):
        rows.pop()
    if rows:
        return [plain_name(name).lower() for name in rows[-1]]
    last = next(filter(None, reversed(titles)), [])
    if len(last) == usual_width - 1 > 1:  # R gives no name to its column of row numbers
        return ["", *(plain_name(name).lower() for name in last)]
    return None


def _footers(tail: list[str], separator: str, numeric: list[int]) -> int:
    """The closing lines that are blank, remarks or totals."""
    for count in range(len(tail)):
        (row,) = _rows([tail[-1 - count]], separator)
        words = [cell for cell in row if TOTAL.fullmatch(cell)]
        is_total = any(sum(word in line for line in tail) == 1 for word in words)
        if _is_data(row, numeric) and not is_total:
            return count
    return 0


def _decimal_mark(cells: list[str], separator: str) -> str | None:
    """A mark is decimal where anything but a group of three digits shows it."""
    marked = (cell for cell in cells if ("." in cell or "," in cell) and NUMBER.fullmatch(cell))
    numbers = list(islice(marked, TRIED_NUMBERS))
    could_be_grouped = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
    last_marks = [re.findall("[.,]", n)[-1] for n in numbers if not could_be_grouped.fullmatch(n)]
    if last_marks:
        return max(".,", key=last_marks.count)
    has_commas = any("," in number for number in numbers)
    if separator == ";":
        has_hundreds = any(re.fullmatch(r"-?\d{3}", cell) for cell in cells)
        return "," if has_commas or (numbers and has_hundreds) else "."
    return None if has_commas and separator != "," else "."
