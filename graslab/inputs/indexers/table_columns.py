"""The columns that label or group the rows of a whole data set's table."""

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.formats.tables import Table
from graslab.inputs.indexers.collection import as_labels

RUN_SHARE = 0.6  # of the rows, which repeat the row above in a column that names recordings


def codes_of(table: Table, name: str) -> Array:
    """A number for each distinct value of a column; -1 for an empty cell."""
    return table.words[name].codes if name in table.words else pd.factorize(table.numbers[name])[0]


def texts_of(table: Table, name: str, rows: Array) -> list[str]:
    if len(empty := np.flatnonzero(codes_of(table, name) < 0)):
        raise UserError(
            f"{table.place(int(empty[0]))}: '{name}' is empty. Fill it in, or cut the row."
        )
    return as_labels(np.asarray((table.numbers | table.words)[name][rows]))


def comes_in_runs(codes: Array) -> bool:
    return bool(codes.max() > 0 and np.mean(codes[1:] == codes[:-1]) >= RUN_SHARE)
