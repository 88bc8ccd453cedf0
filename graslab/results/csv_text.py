"""Writing CSV whose text cells a spreadsheet will not run as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # `identify` prints rows, and need not load pandas for it
    import pandas as pd

FORMULA = re.compile(r"^(['=+\-@\t\r])")  # a spreadsheet would run such a cell


def defused(cell: Any) -> Any:
    """Prefix an apostrophe to a text cell that a spreadsheet would otherwise run as a formula."""
    return FORMULA.sub(r"'\1", cell) if isinstance(cell, str) else cell


def rows_text(rows: Iterable[Sequence[Any]]) -> str:
    """Format rows as CSV, escaping any text that looks like a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(defused, row) for row in rows)
    return text.getvalue()


def csv_text(table: "pd.DataFrame") -> str:
    """Format a table as CSV without its index, escaping any text that looks like a formula."""
    table = table.copy()
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            table.isetitem(position, table.iloc[:, position].map(defused))
    table.columns = [defused(str(name)) for name in table.columns]
    return table.to_csv(index=False, lineterminator="\n")
