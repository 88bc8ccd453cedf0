"""Unlabelled samples, from the paths, arrays and DataFrames that a user hands to a model."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL.Image import Image

from graslab.errors import UserError, notice
from graslab.formats.array_files import VARIABLE_FILES, read_variables
from graslab.formats.files import suffix
from graslab.inputs.index import index, is_one_sample
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.reader_options import Columns, ReaderOptions
from graslab.inputs.samples import Sample


def queries(
    given: Any,
    schema: InputSchema,
    stated: Columns | None = None,
    problems: list[str] | None = None,
    labels: dict[str, str] | None = None,
) -> tuple[Sample, ...]:
    """Turn paths, arrays or DataFrames into unlabelled samples, validated against a schema.

    A path may be a sample, a folder of samples, a manifest or a file of many samples. `stated` and
    `problems` are as in `InputSchema.validate`. If `labels` is given, it gets the label that the
    input gave each sample, by the sample's name.
    """
    gallery = schema.options.updated(kind=schema.kind, window=None, stride=None)
    found: list[tuple[Sample, Any]] = []
    for source in _parts(given, schema, gallery):
        try:
            layout = "file" if _is_a_stack(source, schema) else None
            listed = index(source, layout=layout, labelled=False, like=gallery)
        except UserError as error:
            if problems is None:
                raise
            problems.append(str(error))
            continue
        for remark in listed.remarks:
            notice(remark)
        found += [(sample, source) for sample in listed.samples()]
    samples = _with_distinct_names(found)
    if labels is not None:
        labels |= {new.name: old.label for new, (old, _) in zip(samples, found, strict=True)}
    return schema.validate(samples, stated or Columns(), problems)


def _parts(given: Any, schema: InputSchema, gallery: ReaderOptions) -> Iterator[Any]:
    """Split the input to classify into batches that can each be listed by one call of `index`.

    Consecutive single samples form one batch. A path that holds many samples is a batch by itself.
    """
    if isinstance(given, pd.DataFrame):
        holds_many = gallery.columns.label or gallery.columns.sample
        yield given if holds_many else [given]
    elif isinstance(given, np.ndarray) and given.dtype.kind not in "OUS":
        yield [given] if schema.is_one_sample(given.shape) else list(given)
    else:
        items = [given] if isinstance(given, str | os.PathLike | Image) else given
        for category, run in groupby(items, lambda item: _category_of(item, schema, gallery)):
            alike = list(run)
            if category == "many":
                yield from alike
            else:
                yield alike


def _category_of(item: Any, schema: InputSchema, gallery: ReaderOptions) -> str:
    """Classify an item as `values` in memory, a `file` of one sample, or a path to `many`."""
    if not isinstance(item, str | os.PathLike):
        return "values"
    try:
        is_one = is_one_sample(Path(item), gallery) and not _is_a_stack(item, schema)
    except UserError:  # reading will report it, together with any others
        return "file"
    return "file" if is_one else "many"


def _is_a_stack(item: Any, schema: InputSchema) -> bool:
    """Tell whether a file holds just one array, which has one more axis than a sample has."""
    is_a_path = isinstance(item, str | os.PathLike)
    if not (is_a_path and Path(item).is_file() and suffix(Path(item)) in VARIABLE_FILES):
        return False
    shapes = [array.shape for array in read_variables(Path(item)).values()]
    return (
        len(shapes) == 1
        and not schema.is_one_sample(shapes[0])
        and schema.is_one_sample(shapes[0][1:])
    )


def _with_distinct_names(found: list[tuple[Sample, Any]]) -> list[Sample]:
    """Clear the samples' labels, and prefix each ambiguous name with the input that it came from.

    Two manifests may give one name to different sets, for example.
    """
    files = defaultdict(set)
    for sample, _ in found:
        files[sample.name].add(tuple(map(str, sample.sources)))
    samples = []
    for sample, source in found:
        is_ambiguous = len(files[sample.name]) > 1
        name = f"{source}: {sample.name}" if is_ambiguous else sample.name
        samples.append(replace(sample, name=name, label=""))
    return samples
