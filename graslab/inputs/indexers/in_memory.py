"""The indexer for samples that a program holds as `X` and `y`."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError, blaming
from graslab.formats.tables import Table, table_of_frame
from graslab.inputs.indexers import kinds, whole, whole_arrays, whole_tables
from graslab.inputs.indexers.axes import with_axes
from graslab.inputs.indexers.collection import Collection, Listing, as_labels
from graslab.inputs.reading import Reading


def index(
    X: Any, y: Any, groups: Any, reading: Reading, labelled: bool, are_queries: bool
) -> Listing:
    """Samples are named by their numbers from 1, or by their paths."""
    if labelled and y is None and not isinstance(X, pd.DataFrame):
        raise UserError("give the samples' labels too, as in fit(X, y).")
    attributes: dict[str, list[str]] = {}
    for role, argument, values in (("label", "y", y), ("person", "groups", groups)):
        with blaming(argument):
            attributes |= {} if values is None else {role: as_labels(values)}
    with blaming("X"):
        if isinstance(X, pd.DataFrame):
            _check_counts(len(X), attributes)
            is_label = partial(whole_tables.is_kept_as_text, reading.columns)
            whole_table = table_of_frame(X.assign(**attributes), is_label)
            collection = whole_tables.of_table(whole_table, reading, labelled)
        else:
            is_stack = isinstance(X, np.ndarray) and X.ndim > 0
            count = len(attributes.get("label", []))
            are_last = is_stack and (count != len(X) or bool(reading.axes))
            are_last = are_last and whole_arrays.lie_along_the_last_axis(X, count, reading)
            samples = list(np.moveaxis(X, -1, 0) if are_last else X)
            _check_counts(len(samples), attributes)
            if all(isinstance(sample, str | os.PathLike) for sample in samples):
                files = pd.DataFrame({"path": list(map(Path, samples)), "label": ""} | attributes)
                return kinds.of_files(files, reading)
            values = [_values_of(sample, reading) for sample in samples]
            if all(isinstance(own, Table) for own in values):
                reading = reading.settled(kind=reading.kind or "series")
            elif not are_queries:
                reading = with_axes(
                    [v for v in values if not isinstance(v, Table)], reading, are_last
                )
            collection = Collection(values, reading, attributes)
    return whole.rows_of(collection, "X", "X"), collection.reading, collection.remarks


def _check_counts(count: int, attributes: dict[str, list[str]]) -> None:
    if not count:
        raise UserError("there are no samples.")
    for role, texts in attributes.items():
        if len(texts) != count:
            things = "labels" if role == "label" else "groups"
            raise UserError(f"there are {count} samples and {len(texts)} {things}.")


def _values_of(sample: Any, reading: Reading) -> Array | Table:
    """A DataFrame keeps the names of its columns. Masked values are missing, as NaN is."""
    if isinstance(sample, pd.DataFrame) and reading.kind != "image":
        return table_of_frame(sample)
    if np.ma.is_masked(sample):
        return np.ma.filled(sample.astype(float), np.nan)
    try:
        values = np.asarray(sample)
    except ValueError:
        raise UserError("the parts of a sample differ in shape.") from None
    if values.dtype.kind not in "biuf":
        raise UserError(f"a sample must be an array of real numbers, and not of {values.dtype}.")
    return values
