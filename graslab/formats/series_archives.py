"""The `.ts` and `.arff` files in which the UCR and UEA archives publish series."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError, error_context
from graslab.formats import arff
from graslab.formats.files import suffix
from graslab.formats.text import read_text

Archive = tuple[list[Array], list[str] | None]


def read_archive(path: Path) -> Archive:
    """Read the series of a `.ts` or `.arff` file, and their labels, or None if it has none.

    Each series is (time steps, channels), with NaN for missing values. A missing label is an empty
    string.
    """
    with _opened(path) as (head, rows):
        parse = _parse_arff if suffix(path) == ".arff" else _parse_ts
        series, labels = parse(head, rows)
    limits.check_values(path, sum(values.size for values in series))
    if labels:
        labels = ["" if label == "?" else label for label in labels]
    return series, labels


def named_columns(path: Path) -> dict[str, Array] | None:
    """Read an ARFF file as an ordinary table, or return None if its attributes are time steps.

    Its last nominal attribute is called `label`.
    """
    with _opened(path) as (head, rows):
        attributes = arff.attributes_in(head)
        numeric = [attribute.name for attribute in attributes if attribute.kind == "numeric"]
        are_numbered = len({re.sub(r"\d+", "", name) for name in numeric}) < 2
        if are_numbered or any(attribute.kind == "relational" for attribute in attributes):
            return None
        cells = arff.cells_in(rows, attributes)
        columns = {}
        for attribute, column in zip(attributes, cells.T, strict=True):
            columns[attribute.name] = arff.numbers(column) if attribute.name in numeric else column
        label = arff.label_position(attributes)
        if label is not None:
            columns["label"] = columns.pop(attributes[label].name)
    return columns


@contextmanager
def _opened(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the text before a file's `@data` line, and the rows after it, without comments.

    A failure to parse them within the block becomes a `UserError` that names the file.
    """
    parts = re.split(r"(?im)^\s*@data\b.*$", read_text(path, limits.TABLE_BYTES), maxsplit=1)
    with error_context(path):
        if len(parts) < 2:
            raise UserError("has no line '@data', which must come before the series.")
        lines = map(str.strip, parts[1].splitlines())
        rows = [line for line in lines if line and line[0] not in "#%"]
        if not rows:
            raise UserError("holds no series.")
        try:
            yield parts[0], rows
        except (ValueError, IndexError) as error:
            raise UserError(f"the series in this file cannot be read ({error}).") from None


def _parse_ts(head: str, rows: list[str]) -> Archive:
    """Parse the rows of a `.ts` file into series and labels.

    Colons separate the channels, and shorter ones are padded with NaN. A value may be written as
    `(time stamp, value)`.
    """
    if re.search(r"(?im)^@targetlabel\s+true", head):
        raise ValueError("it is a regression data set, and has no classes")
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


def _parse_arff(head: str, rows: list[str]) -> Archive:
    """Parse the rows of an ARFF file into series and labels.

    The numeric attributes of a row form one series. If there is a relational attribute, that holds
    the series instead, with a line for each channel.
    """
    attributes = arff.attributes_in(head)
    kinds = np.array([attribute.kind for attribute in attributes])
    cells = arff.cells_in(rows, attributes)
    if "relational" in kinds:
        cases = cells[:, kinds == "relational"][:, 0]
        series = []
        for case in cases:
            channels = [line.split(",") for line in case.splitlines()]
            series.append(arff.numbers(channels).T)
    else:
        series = list(arff.numbers(cells[:, kinds == "numeric"])[..., None])
    label = arff.label_position(attributes)
    return series, None if label is None else cells[:, label].tolist()
