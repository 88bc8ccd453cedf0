"""The index of a gallery that a program holds as `X` and `y`."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graslab.errors import UserError, blaming
from graslab.formats.tables import table_of_frame
from graslab.inputs.index import Index, indexed, with_reading
from graslab.inputs.indexers import folders, roles, whole, whole_arrays, whole_tables
from graslab.inputs.indexers.axes import with_axes
from graslab.inputs.indexers.collection import Collection, as_labels
from graslab.inputs.reading import Reading


def index(X: Iterable[Any], y: Any, reading: Reading) -> Index:
    """Samples are named by their numbers from 1, or by their paths."""
    if y is None and not isinstance(X, pd.DataFrame):
        raise UserError("give the samples' labels too, as in fit(X, y).")
    with blaming("y"):
        labels = [] if y is None else as_labels(np.asarray(y))
    with blaming("X"):
        if isinstance(X, pd.DataFrame):
            collection = _of_frame(X, labels, reading)
        else:
            samples = _samples(X, labels, reading)
            if all(isinstance(sample, str | os.PathLike) for sample in samples):
                return _of_paths(samples, labels, reading)
            samples_last = isinstance(X, np.ndarray) and len(X) != len(labels)
            collection = _of_values(samples, labels, reading, samples_last)
    table = whole.rows_of(collection, "X", "X").assign(path=Path("X"))
    return Index(table, collection.remarks, collection.reading)


def _samples(X: Iterable[Any], labels: list[str], reading: Reading) -> list[Any]:
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(np.ma.asarray(X, float), np.nan)
    if isinstance(X, np.ndarray) and X.ndim and (len(X) != len(labels) or reading.axes):
        is_last = whole_arrays.lie_along_the_last_axis(X, len(labels), reading)
        X = np.moveaxis(X, -1, 0) if is_last else X
    samples = list(X)
    _check_count(len(samples), labels)
    return samples


def _check_count(count: int, labels: list[str]) -> None:
    if count != len(labels) or not count:
        raise UserError(f"there are {count} samples and {len(labels)} labels.")


def _of_frame(frame: pd.DataFrame, labels: list[str], reading: Reading) -> Collection:
    """As a long or a wide table in a file is read. With `y`, each of its rows has a label."""
    if labels:
        _check_count(len(frame), labels)
        frame = frame.assign(label=labels)

    is_label = partial(whole_tables.is_kept_as_text, reading.columns)
    return whole_tables.of_table(table_of_frame(frame, is_label), reading, labelled=True)


def _of_paths(paths: list[Any], labels: list[str], reading: Reading) -> Index:
    table = pd.DataFrame({"path": [Path(path).absolute() for path in paths], "label": labels})
    table = folders.of_kind(Path.cwd(), table, [False] * len(table), reading)
    return Index(with_reading(indexed(table, Path.cwd()).samples, reading), [], reading)


def _of_values(
    samples: list[Any], labels: list[str], reading: Reading, samples_last: bool
) -> Collection:
    if all(isinstance(sample, pd.DataFrame) for sample in samples) and reading.kind != "image":
        tables, kind = list(map(table_of_frame, samples)), reading.kind or "series"
        columns = roles.of_tables(tables, reading.columns, is_series=kind == "series")
        return Collection(tables, reading.settled(kind=kind, columns=columns), {"label": labels})
    arrays = list(map(np.asarray, samples))
    if any(array.dtype.kind not in "biuf" for array in arrays):
        raise UserError("a sample must be an array of real numbers.")
    reading = with_axes(arrays, reading, samples_last)
    return whole_arrays.of_samples(arrays, reading, {"label": labels})
