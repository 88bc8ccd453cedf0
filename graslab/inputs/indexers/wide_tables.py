"""Indexing a whole data set in a wide table, which has a row for each sample."""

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

LEAST_FAMILY = 4  # the fewest numbered columns, such as t0, t1, t2..., that form a family
EDGE = 3  # only so many columns at either end of a table without a header can be attributes
ENOUGH_ROWS = 10  # with fewer rows, a column may be sorted by chance
NUMBER = re.compile(r"\d+(?:\.\d+)?")
ONE_SENSOR = re.compile(r"(ch|channel|e[emc]g|sensor|electrode|joint)\D*\d+\D*")
IF_A_MANIFEST = "If it lists files, call its columns 'path' and 'label'."


def index(table: Table, inference: Inference, attributes: dict[str, str]) -> pd.DataFrame:
    """List the samples of a wide table, given the column of each attribute such as the label.

    Numbered columns are time steps or pixels. Several families of them, all of one length, are
    channels.
    """
    given = inference.options.columns
    if given.channels is None:
        taken = {*attributes.values(), *given.ignore}
        free = [name for name in table.numbers if name not in taken]
        numbered = []
        for family in families(free):
            numbered += family
        if not (table.has_header and 2 * len(numbered) > len(free)):
            suspects = free if table.has_header else [*free[:EDGE], *free[-EDGE:]]
            tags = {name for name in suspects if _is_an_attribute(table, name, given.label)}
            numbered = [name for name in free if name not in tags]
        unused = [name for name in table.names if name not in taken.union(numbered)]
        inference.assign(channels=numbered, ignore=[*given.ignore, *unused])
    channels = [roles.column_in(table, name) for name in inference.options.columns.channels or []]
    if len(channels) < 2:
        raise UserError(f"the rows of this table hold no series or pictures. {IF_A_MANIFEST}")
    by_channel = families(channels)
    are_equal = all(len(family) * len(by_channel) == len(channels) for family in by_channel)
    if len(by_channel) > 1 and are_equal:
        rows = np.stack([table.matrix(family) for family in by_channel], axis=-1)
    else:
        rows = table.matrix(channels)
    if rows.ndim == 3 and inference.options.kind == "series" and not inference.options.axes:
        inference.record(axes=["sample", "time", "channel"])
    axes.complete(list(rows), inference, channels[0])
    found = {role: labels_in(table, name) for role, name in attributes.items()}
    return inference.rows_of(list(rows), found | ignored_columns_in(table, slice(None), inference))


def families(names: list[str]) -> list[list[str]]:
    """Group the column names that differ only in one number, as `t0`, `t1` and `t2` do.

    Each group is sorted by that number, and small groups are dropped. Where a name has two numbers,
    as `ch0_t39` has, the one with more distinct values is used.
    """
    numbers = {name: NUMBER.findall(name) for name in names if not ONE_SENSOR.fullmatch(name)}
    numbers = {name: found_numbers for name, found_numbers in numbers.items() if found_numbers}
    place = max(
        (-1, 0), key=lambda k: len({found_numbers[k] for found_numbers in numbers.values()})
    )
    groups = defaultdict(list)
    for name, found_numbers in numbers.items():
        others = found_numbers[1:] if place == 0 else found_numbers[:-1]
        key = (NUMBER.sub("#", name), *others)
        groups[key].append((float(found_numbers[place]), name))
    found = []
    for group in groups.values():
        if len(group) >= LEAST_FAMILY:
            found.append([name for _, name in sorted(group)])
    return found


def with_lists_spread(table: Table) -> Table:
    """Expand the first column whose cells each list many numbers into numbered columns."""
    for name, cells in table.unparsable.items():
        if not cells or len(cells) != len(table):
            continue
        first_cell = next(iter(cells.values()))
        if len(first_cell.split()) >= axes.LEAST_SIDE:
            lists = [cell.replace(",", " ").strip("[]").split() for cell in cells.values()]
            if len(set(map(len, lists))) > 1:
                raise UserError(f"the cells of '{name}' list different numbers of values.")
            new = {f"{name}{k}": column for k, column in enumerate(np.array(lists, float).T)}
            numbers = {other: table.numbers[other] for other in table.numbers if other != name}
            names = [other for other in table.names if other != name]
            return replace(table, names=[*names, *new], numbers=numbers | new)
    return table


def _is_an_attribute(table: Table, name: str, label: str | None) -> bool:
    """Tell whether a column of numbers describes the samples, and is not a measurement.

    That is so if its name says so, or if it numbers the rows, sorts them or follows their label.
    """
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
