"""The `.ts` and `.arff` files in which the UCR and UEA archives publish series."""

import re
from pathlib import Path

import numpy as np

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError
from graslab.formats.files import suffix
from graslab.formats.text import read_text

NO_LABEL = re.compile(r"^@(class|target)label\s+false", re.IGNORECASE | re.MULTILINE)
NUMERIC = re.compile(r"\s(numeric|real|integer)\s*$", re.IGNORECASE)


def read_archive(path: Path) -> tuple[list[Array], list[str] | None]:
    """Each series as (time steps, channels), with NaN for missing values; and any labels."""
    parts = re.split(r"(?im)^\s*@data\b.*$", read_text(path, limits.TABLE_BYTES), maxsplit=1)
    if len(parts) < 2:
        raise UserError(f"{path}: has no line '@data', which must come before the series.")
    head, body = parts
    if re.search(r"(?im)^@targetlabel\s+true", head):
        raise UserError(f"{path}: its targets are numbers to predict, and not classes.")
    is_arff = suffix(path) == ".arff"
    attributes = re.findall(r"(?im)^\s*@attribute\b.*$", head)
    if is_arff:
        is_labelled = bool(attributes) and not NUMERIC.search(attributes[-1])
    else:
        is_labelled = not NO_LABEL.search(head)
    series, labels = [], []
    for number, line in enumerate(body.splitlines(), head.count("\n") + 1):
        if not (line := line.strip()) or line[0] in "#%":
            continue
        if is_labelled:
            line, _, label = line.rpartition("," if is_arff else ":")
            labels.append(label.strip("'\" "))
        channels = line.strip("'\" ").split("\\n") if is_arff else _ts_channels(line)
        try:
            series.append(_padded([text.replace("?", "nan").split(",") for text in channels]))
        except ValueError as error:
            raise UserError(f"{path}: line {number} is no series ({error}).") from None
    if not series:
        raise UserError(f"{path}: holds no series.")
    limits.check_values(path, sum(values.size for values in series))
    return series, labels if is_labelled else None


def _ts_channels(line: str) -> list[str]:
    """Channels are separated by colons. A value may come as `(time stamp, value)`."""
    return re.sub(r"\([^()]*,([^(),]*)\)", r"\1", line).split(":")


def _padded(channels: list[list[str]]) -> Array:
    values = np.full((max(map(len, channels)), len(channels)), np.nan)
    for column, cells in zip(values.T, channels, strict=True):
        column[: len(cells)] = np.array(cells, float)
    return values
