"""A whole data set in a wide table, which has a row for each sample."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from graslab.errors import UserError
from graslab.formats import column_names as named
from graslab.formats.tables import UNNAMED, Table
from graslab.inputs.indexers import axes, roles
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.indexers.labels import ignored_columns_in, labels_in

LEAST_FAMILY = 4  # of columns that are numbered, such as t0, t1, t2...
EDGE = 3  # only so many columns at either end of a table without a header can be attributes
ENOUGH_ROWS = 10  # to tell that they are sorted by a column
NUMBER = re.compile(r"\d+(?:\.\d+)?")
ONE_SENSOR = re.compile(r"(ch|channel|e[emc]g|sensor|electrode|joint)\D*\d+\D*")
IF_A_MANIFEST = "If it lists files, call its columns 'path' and 'label'."


def index(table: Table, inference: Inference, attributes: dict[str, str]) -> pd.DataFrame:
    """Numbered columns are time steps or pixels. Several equal families of them are channels."""
    if (given := inference.options.columns).channels is None:
        taken = {*attributes.values(), *given.ignore}
        free = [name for name in table.numbers if name not in taken]
        numbered = [name for family in families(free) for name in family]
        if not (table.has_header and 2 * len(numbered) > len(free)):
            suspects = free if table.has_header else [*free[:EDGE], *free[-EDGE:]]
            tags = {name for name in suspects if _is_an_attribute(table, name, given.label)}
            numbered = [name for name in free if name not in tags]
        unused = [name for name in table.names if name not in taken.union(numbered)]
        inference.assign(channels=numbered, ignore=[*given.ignore, *unused])
    channels = [roles.column_in(table, name) for name in inference.options.columns.channels or []]
    if len(channels) < 2:
        raise UserError(f"its rows hold no series or pictures. {IF_A_MANIFEST}")
    by_channel = families(channels)
    if len(by_channel) > 1 and all(
        len(own) * len(by_channel) == len(channels) for own in by_channel
    ):
        rows = np.stack([table.matrix(family) for family in by_channel], axis=-1)
    else:
        rows = table.matrix(channels)
    if rows.ndim == 3 and inference.options.kind == "series" and not inference.options.axes:
        inference.record(axes=["sample", "time", "channel"])
    axes.complete(list(rows), inference, channels[0])
    found = {role: labels_in(table, name) for role, name in attributes.items()}
    return inference.rows_of(list(rows), found | ignored_columns_in(table, slice(None), inference))


def families(names: list[str]) -> list[list[str]]:
    """The groups of names that differ only in one number, each in the order of that number.

    Of two numbers, as in `ch0_t39`, that is the one with more values.
    """
    numbers = {name: NUMBER.findall(name) for name in names if not ONE_SENSOR.fullmatch(name)}
    numbers = {name: own for name, own in numbers.items() if own}
    place = max((-1, 0), key=lambda k: len({own[k] for own in numbers.values()}))
    groups = defaultdict(list)
    for name, own in numbers.items():
        others = own[1:] if place == 0 else own[:-1]
        groups[NUMBER.sub("#", name), *others].append((float(own[place]), name))
    found = [group for group in groups.values() if len(group) >= LEAST_FAMILY]
    return [[name for _, name in sorted(group)] for group in found]


def with_lists_spread(table: Table) -> Table:
    """A column whose cells each list many numbers becomes as many numbered columns."""
    for name, cells in table.unparsable.items():
        if (
            len(cells) == len(table) > 0
            and len(next(iter(cells.values())).split()) >= axes.LEAST_SIDE
        ):
            lists = [cell.replace(",", " ").strip("[]").split() for cell in cells.values()]
            if len(set(map(len, lists))) > 1:
                raise UserError(f"the cells of '{name}' list different numbers of values.")
            new = {f"{name}{k}": column for k, column in enumerate(np.array(lists, float).T)}
            numbers = {own: table.numbers[own] for own in table.numbers if own != name} | new
            return replace(
                table, names=[*(n for n in table.names if n != name), *new], numbers=numbers
            )
    return table


def _is_an_attribute(table: Table, name: str, label: str | None) -> bool:
    """Whether its name says so, or it numbers the rows, sorts them or follows their label."""
    if name in (UNNAMED, *table.dates) or named.is_identifier(name) or named.is_time_name(name):
        return True
    values = pd.Series(table.numbers[name])
    is_a_numbering = (np.diff(np.sort(values)) == 1).all()
    is_sorted = len(values) >= ENOUGH_ROWS and (
        values.is_monotonic_increasing or values.is_monotonic_decreasing
    )
    follows_the_label = (
        label is not None and values.groupby(table.codes(label)).nunique().max() == 1
    )
    return bool(values.nunique() > 1 and (is_a_numbering or is_sorted or follows_the_label))
