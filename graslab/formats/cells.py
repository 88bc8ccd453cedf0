"""Parsing the cells that pandas leaves as text: formatted numbers, dates and times."""

import re
import warnings
from typing import TYPE_CHECKING

import numpy as np

from graslab.arrays import Array, spread_over

if TYPE_CHECKING:
    import pandas as pd

NUMBER = re.compile(r"[+-]?((\d[\d.,'\u00a0\u202f]*|[.,]\d+)(e[+-]?\d+)?|inf)", re.IGNORECASE)
DATE_OR_TIME = re.compile(r"\d{1,4}[-/:.]\d\d?[-/:.]\d[^;\t]*|\d+:\d\d([.,]\d+)?|\d{4}-\d\d")
MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "NaT", "?", "-"]
MISSING += ["null", "NULL", "None"]
REMARK = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # a comment, but not an error such as #DIV/0!
DATE_SAMPLE_SIZE = 15  # the cells that are examined to tell whether a column holds dates
SPACING = " '\u2019\u00a0\u202f"  # what may separate thousands, beside a point or a comma
ACCOUNTANTS_MINUS = r"^\((.+)\)$|^(.+)-$"
CURRENCY_OR_UNIT = r"^[$€£]\s*|\s*[$€£%°]\w?$|\s+[^\W\d][\w/²]{0,5}$"


def is_value(cell: str) -> bool:
    """Tell whether a cell is a number, date or time, ignoring any currency, unit or brackets."""
    bare = re.sub(rf"{CURRENCY_OR_UNIT}|[ ()]|(?<=\d)-$", "", cell)
    return bool(NUMBER.fullmatch(bare) or DATE_OR_TIME.fullmatch(cell) or " days " in cell)


def as_numbers(cells: "pd.Series", decimal: str) -> Array:
    """Parse a column of text as numbers, with NaN where a cell is not one.

    `decimal` is the decimal mark, "." or ",". Separators of thousands are accepted only if the last
    group has three digits.
    """
    import pandas as pd

    cells = cells.str.normalize("NFKC").str.replace(CURRENCY_OR_UNIT, "", regex=True)
    cells = cells.str.replace(ACCOUNTANTS_MINUS, r"-\1\2", regex=True)
    other = "," if decimal == "." else "."
    grouping = f"[{other}{SPACING}]"
    grouped = rf"[+-]?[1-9]\d{{0,2}}(?:{grouping}\d{{2,3}}){{0,4}}{grouping}\d{{3}}"
    is_grouped = cells.str.fullmatch(rf"{grouped}(?:{re.escape(decimal)}\d*)?")
    has_other = cells.str.contains(other, regex=False) & ~is_grouped
    if has_other.any() and not cells.str.contains(decimal, regex=False).any():
        cells = cells.str.replace(other, ".")  # this column has a decimal mark of its own
    else:
        ungrouped = cells.mask(is_grouped, cells.str.replace(grouping, "", regex=True))
        cells = ungrouped.mask(has_other).str.replace(decimal, ".")
    return pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)


def as_seconds(cells: "pd.Series") -> Array | None:
    """Parse a column of dates, times of day or durations as seconds. Return None for any other."""
    import pandas as pd

    examples = cells.iloc[spread_over(len(cells), DATE_SAMPLE_SIZE)]
    times = [cell for cell in examples if DATE_OR_TIME.fullmatch(cell) or " days " in cell]
    if 2 * len(times) <= len(examples) or re.fullmatch(r"\d{1,3}(\.\d{3})+", times[0]):
        return None
    if re.fullmatch(r"(\d+ days )?[\d:]+([.,]\d+)?", times[0]):
        hours = "0:" if times[0].count(":") == 1 else ""
        spans = pd.to_timedelta(hours + cells.str.replace(",", "."), errors="coerce")
        return spans.dt.total_seconds().to_numpy(float)
    # Try both day first and month first. A recording is brief, so the shorter span is right.
    orders = [{"format": "ISO8601"}] if times[0][4:5] == "-" else [{"dayfirst": True}, {}]
    parses = []
    for order in orders:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            dates = pd.to_datetime(cells.str.replace(",", "."), errors="coerce", utc=True, **order)
        parses.append((dates - pd.Timestamp(0, tz="UTC").as_unit("us")).dt.total_seconds())
    best = min(parses, key=lambda seconds: (seconds.isna().sum(), seconds.max() - seconds.min()))
    return best.to_numpy(float)
