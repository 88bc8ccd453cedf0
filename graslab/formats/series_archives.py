"""The `.ts` and `.arff` files in which the UCR and UEA archives publish series."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError, blaming
from graslab.formats.files import suffix
from graslab.formats.text import read_text

Archive = tuple[list[Array], list[str] | None]
REMARK_OR_WEIGHT = re.compile(r"""(,\s*\{[\d.]+\})?\s*(%[^'"]*)?$""")


def read_archive(path: Path) -> Archive:
    """Each series as (time steps, channels), with NaN for missing values; and any labels.

    A missing label is an empty text.
    """
    with _opened(path) as (head, rows):
        series, labels = (_arff if suffix(path) == ".arff" else _ts)(head, rows)
    limits.check_values(path, sum(values.size for values in series))
    return series, labels and ["" if label == "?" else label for label in labels]


def named_columns(path: Path) -> dict[str, Array] | None:
    """The attributes of an ARFF file that is a table like any other, as they are not numbered.

    Its last nominal one is called `label`.
    """
    with _opened(path) as (head, rows):
        numeric = re.findall(r"(?im)^\s*@attribute\s+(.*?)\s+(?:numeric|real|integer)\b", head)
        if len({re.sub(r"\d+", "", name) for name in numeric}) < 2 or "relational" in head.lower():
            return None
        records, named = _arff_records(head, rows)
    columns = {name: records[name] for name in named["numeric"]}
    labels = records[named["nominal"][-1]].astype(str) if "nominal" in named else None
    return columns if labels is None else columns | {"label": np.char.strip(labels, "'\" ")}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Its head and its rows. A failure to parse them becomes an error that names the file."""
    parts = re.split(r"(?im)^\s*@data\b.*$", read_text(path, limits.TABLE_BYTES), maxsplit=1)
    with blaming(path):
        if len(parts) < 2:
            raise UserError("has no line '@data', which must come before the series.")
        rows = [
            row for line in parts[1].splitlines() if (row := line.strip()) and row[0] not in "#%"
        ]
        if not rows:
            raise UserError("holds no series.")
        try:
            yield parts[0], rows
        except (ValueError, OSError, IndexError, NotImplementedError) as error:
            raise UserError(f"its series cannot be read ({error}).") from None


def _ts(head: str, rows: list[str]) -> Archive:
    """Channels are separated by colons. A value may come as `(time stamp, value)`."""
    if re.search(r"(?im)^@targetlabel\s+true", head):
        raise ValueError("its targets are numbers to predict, and not classes")
    has_labels = bool(re.search(r"(?im)^@classlabel\s+true", head))
    cases = [re.sub(r"\([^()]*,([^(),]*)\)", r"\1", row).split(":") for row in rows]
    labels = [case.pop().strip() for case in cases] if has_labels else None
    series = []
    for case in cases:
        channels = [np.array(text.replace("?", "nan").split(","), float) for text in case]
        series.append(np.full((max(map(len, channels)), len(channels)), np.nan))
        for column, values in zip(series[-1].T, channels, strict=True):
            column[: len(values)] = values
    return series, labels


def _arff(head: str, rows: list[str]) -> Archive:
    """The last nominal attribute is the label. A relational one has a row for each channel."""
    records, named = _arff_records(head, rows)
    if "relational" in named:
        series = [np.array(case.tolist()).T for case in records[named["relational"][0]]]
    else:
        series = list(np.array(records[named.get("numeric", [])].tolist())[..., None])
    labels = records[named["nominal"][-1]].tolist() if "nominal" in named else None
    return series, labels and [label.decode().strip("'\" ") for label in labels]


def _arff_records(head: str, rows: list[str]) -> tuple[Array, dict[str, list[str]]]:
    """By SciPy, once remarks and weights are gone and sparse rows are written out.

    With them come the names of the attributes of each type.
    """
    from scipy.io.arff import loadarff

    head = "\n".join(REMARK_OR_WEIGHT.sub("", line.strip()) for line in head.splitlines())
    declared = re.findall(r"(?im)^@attribute\s.*?(?:\{\s*([^,}]*).*)?$", head)
    zeros = [first_value or "0" for first_value in declared]
    dense = (_written_out(REMARK_OR_WEIGHT.sub("", row), zeros).replace("'", '"') for row in rows)
    records, about = loadarff(io.StringIO(f"{head}\n@data\n" + "\n".join(dense)))
    return records, {kind: [n for n in about if about[n][0] == kind] for kind in about.types()}


def _written_out(row: str, zeros: list[str]) -> str:
    if not row.startswith("{"):
        return re.sub(r"\s*,\s*|\t+", ",", row)
    given = dict(entry.split(None, 1) for entry in row.strip("{ }").split(",") if entry)
    return ",".join(given.get(str(k), zero).strip() for k, zero in enumerate(zeros))
