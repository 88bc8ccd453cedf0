"""Cells that pandas leaves as text: numbers as spreadsheets show them, dates and times."""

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
REMARK = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # and not a spreadsheet's error
LOOKED_AT = 15  # cells, to tell whether a column holds dates
SPACING = " '\u2019\u00a0\u202f"  # what may separate thousands, beside a point or a comma
ACCOUNTANTS_MINUS = r"^\((.+)\)$|^(.+)-$"
CURRENCY_OR_UNIT = r"^[$€£]\s*|\s*[$€£%°]\w?$|\s+[^\W\d][\w/²]{0,5}$"


def is_value(cell: str) -> bool:
    """Whether it is a number or a time, however that is dressed."""
    bare = re.sub(rf"{CURRENCY_OR_UNIT}|[ ()]|(?<=\d)-$", "", cell)
    return bool(NUMBER.fullmatch(bare) or DATE_OR_TIME.fullmatch(cell) or " days " in cell)


def as_numbers(cells: "pd.Series", decimal: str) -> Array:
    """NaN where a cell is no number. Thousands must be separated in groups of three."""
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
    """Of dates, times of day or durations; None for a column of anything else."""
    import pandas as pd

    examples = cells.iloc[spread_over(len(cells), LOOKED_AT)]
    times = [cell for cell in examples if DATE_OR_TIME.fullmatch(cell) or " days " in cell]
    if 2 * len(times) <= len(examples) or re.fullmatch(r"\d{1,3}(\.\d{3})+", times[0]):
        return None
    if re.fullmatch(r"(\d+ days )?[\d:]+([.,]\d+)?", times[0]):
        hours = "0:" if times[0].count(":") == 1 else ""
        spans = pd.to_timedelta(hours + cells.str.replace(",", "."), errors="coerce")
        return spans.dt.total_seconds().to_numpy(float)
    # A recording is brief, so of day first and month first, the one that spans less time is right.
    orders = [{"format": "ISO8601"}] if times[0][4:5] == "-" else [{"dayfirst": True}, {}]
    readings = []
    for order in orders:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            dates = pd.to_datetime(cells.str.replace(",", "."), errors="coerce", utc=True, **order)
        readings.append((dates - pd.Timestamp(0, tz="UTC").as_unit("us")).dt.total_seconds())
    best = min(readings, key=lambda seconds: (seconds.isna().sum(), seconds.max() - seconds.min()))
    return best.to_numpy(float)
