"""Reading labels as text, from the many forms in which programs and files hold them."""

from typing import Any

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.formats.tables import UNNAMED, Table
from graslab.formats.text import plain_name
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import IGNORED, find_column


def as_labels(given: Any) -> list[str]:
    """Convert labels of any type to a list of strings, in which whole numbers have no decimals.

    A one-hot row stands for the name of its column, or else for its position.
    """
    values = given if isinstance(given, np.ndarray) else np.array(given, object)
    if values.ndim == 2 and values.shape[1] > 1:
        if not is_one_hot(values):
            raise UserError(
                f"the labels have shape {values.shape}. Give one label for each sample, or a row "
                "with a single 1 among zeros."
            )
        names = np.array(getattr(given, "columns", range(values.shape[1])), object)
        values = names[values.astype(float).argmax(axis=1)]
    labels = list(map(_as_label, values.ravel().tolist()))
    if "" in labels:
        raise UserError(f"sample {labels.index('') + 1} has no label. Give it one, or remove it.")
    return labels


def is_one_hot(rows: Array) -> bool:
    is_one = rows == 1
    return bool((is_one | (rows == 0)).all() and (is_one.sum(axis=1) == 1).all())


def are_whole_numbers(given: Any) -> bool:
    """Tell whether labels have an integer type. A one-hot DataFrame is judged by its header."""
    has_named_columns = isinstance(given, pd.DataFrame) and given.shape[1] > 1
    values = np.asarray(given.columns.tolist() if has_named_columns else given)
    return values.dtype.kind in "iu"


def _as_label(item: Any) -> str:
    item = item.item() if isinstance(item, np.ndarray | np.generic) else item
    if pd.isna(item):
        return ""
    if isinstance(item, float) and item.is_integer():
        return str(int(item))
    return plain_name(item.decode(errors="replace") if isinstance(item, bytes) else str(item))


def labels_in(table: Table, name: str, rows: Array | slice = slice(None)) -> list[str]:
    """Return some rows of a column as text. An empty cell anywhere in the column is an error."""
    empty = np.flatnonzero(table.codes(name) < 0)
    if len(empty):
        place = table.place(int(empty[0]))
        raise UserError(f"{place}: '{name}' is empty. Fill it in, or delete the row.")
    return table.texts(name, rows)


def ignored_columns_in(
    table: Table, rows: Array | slice, inference: Inference
) -> dict[str, list[str]]:
    """Return these rows of the ignored columns as attributes, to be checked for confounds."""
    names = (find_column(name, table.names) for name in inference.options.columns.ignore)
    return {IGNORED + name: table.texts(name, rows) for name in names if name and name != UNNAMED}
