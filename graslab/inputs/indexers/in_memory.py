"""The indexer for samples that a program holds as `X` and `y`."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL.Image import Image

from graslab.arrays import Array
from graslab.errors import UserError, error_context
from graslab.formats.pictures import levels_of
from graslab.formats.tables import Table, table_of_frame
from graslab.inputs.indexers import axes, single_files, whole, whole_arrays, whole_tables
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.indexers.labels import as_labels
from graslab.inputs.reader_options import ReaderOptions


def index(X: Any, y: Any, groups: Any, inference: Inference) -> pd.DataFrame:
    """List the samples of `X`, with the labels in `y` and the people in `groups`.

    Samples are named by their numbers from 1, or by their paths.
    """
    if inference.labelled and y is None and not isinstance(X, pd.DataFrame):
        raise UserError("give the samples' labels too, as in fit(X, y).")
    attributes: dict[str, list[str]] = {}
    for role, argument, values in (("label", "y", y), ("person", "groups", groups)):
        if values is not None:
            with error_context(argument):
                attributes[role] = as_labels(values)
    options = inference.options
    count = len(attributes.get("label", []))
    with error_context("X"):
        if isinstance(X, pd.DataFrame):
            _check_counts(len(X), attributes)
            is_text = partial(whole_tables.is_text, options.columns)
            read = partial(table_of_frame, X.assign(**attributes))
            table = whole_tables.index(read(is_text), inference, read)
            return whole.named_by(table, "X", Path("X"))
        may_be_last = isinstance(X, np.ndarray) and X.ndim and (count != len(X) or options.axes)
        are_last = bool(may_be_last) and whole_arrays.lie_along_the_last_axis(X, count, options)
        samples = list(np.moveaxis(X, -1, 0) if are_last else X)
        _check_counts(len(samples), attributes)
        if all(isinstance(sample, str | os.PathLike) for sample in samples):
            files = pd.DataFrame({"path": list(map(Path, samples)), "label": ""} | attributes)
            return single_files.with_kinds(files, inference)
        values = [_values_of(sample, options) for sample in samples]
        if arrays := [value for value in values if not isinstance(value, Table)]:
            examined = arrays if inference.infers else arrays[:1]
            axes.complete(examined, inference, samples_last=are_last)
        inference.record(kind=inference.options.kind or "series")
    return whole.named_by(inference.rows_of(values, attributes), "X", Path("X"))


def _check_counts(count: int, attributes: dict[str, list[str]]) -> None:
    if not count:
        raise UserError("there are no samples.")
    for role, texts in attributes.items():
        if len(texts) != count:
            things = "labels" if role == "label" else "groups"
            raise UserError(f"there are {count} samples and {len(texts)} {things}.")


def _values_of(sample: Any, options: ReaderOptions) -> Array | Table:
    """Convert one sample to a numeric array, or a DataFrame to a table with its column names.

    Masked values become NaN, and so count as missing.
    """
    if isinstance(sample, pd.DataFrame) and options.kind != "image":
        return table_of_frame(sample)
    if isinstance(sample, Image):
        return levels_of(sample)
    if isinstance(sample, list | tuple) and sample and isinstance(sample[0], Image):
        sample = list(map(levels_of, sample))
    if np.ma.is_masked(sample):
        return np.ma.filled(sample.astype(float), np.nan)
    try:
        values = np.asarray(sample)
    except ValueError:
        raise UserError(
            "the parts of a sample, such as its frames or rows, differ in shape."
        ) from None
    if values.dtype.kind not in "biuf":
        raise UserError(f"a sample must be an array of real numbers, and not of {values.dtype}.")
    return values
