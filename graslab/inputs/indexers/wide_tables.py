"""A whole data set in a wide table, which has a row for each sample."""

import re

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.formats import column_names as named
from graslab.formats.tables import UNNAMED, Table
from graslab.inputs.indexers import roles
from graslab.inputs.indexers.axes import with_axes
from graslab.inputs.indexers.collection import Collection
from graslab.inputs.indexers.table_columns import RUN_SHARE, codes_of, comes_in_runs, texts_of
from graslab.inputs.reading import Reading

LEAST_FAMILY, LONG_FAMILY = 4, 16  # of columns that are numbered, such as t0, t1, t2...
EDGE = 3  # only so many columns at either end of a table without a header can be attributes
FOLLOWING = 0.5  # the correlation of successive rows, from which they look like time steps
SENSORS = re.compile(r"ch|channel|e[emc]g|sensor|electrode|joint")
IF_A_MANIFEST = "If it lists files, call its columns 'path' and 'label'."


def of_wide(table: Table, reading: Reading, attributes: dict[str, str]) -> Collection:
    """Numbered columns are time steps. Several equal families of them are several channels."""
    given = reading.columns
    if given.channels is None:
        taken = {*attributes.values(), *given.ignore}
        channels = _wide_channels(table, [n for n in table.numbers if n not in taken], given.label)
        ignored = [name for name in table.names if name not in {*channels, *taken}]
        given = given.with_roles(channels=channels, ignore=[*given.ignore, *ignored])
    channels = [roles.column_in(table, name) for name in given.channels or []]
    if len(channels) < 2:
        raise UserError(f"its rows hold no series or pictures. {IF_A_MANIFEST}")
    families = numbered_families(channels)
    if len(families) > 1 and {len(family) for family in families} == {
        len(channels) / len(families)
    }:
        rows = np.stack([table.matrix(family) for family in families], axis=-1)
    else:
        rows = table.matrix(channels)
    reading = with_axes(list(rows), reading.settled(columns=given))
    found = {
        role: texts_of(table, name, np.arange(len(table))) for role, name in attributes.items()
    }
    return Collection(list(rows), reading, found)


def numbered_families(names: list[str]) -> list[list[str]]:
    """The groups of names that differ only in one number, each in the order of that number."""
    groups: dict[str, list[tuple[float, str]]] = {}
    for name in names:
        if (number := re.search(r"\d+(\.\d+)?", name)) and not SENSORS.match(name):
            stem = f"{name[: number.start()]}#{name[number.end() :]}"
            groups.setdefault(stem, []).append((float(number[0]), name))
    return [
        [name for _, name in sorted(group)]
        for group in groups.values()
        if len(group) >= LEAST_FAMILY
    ]


def _wide_channels(table: Table, names: list[str], label: str | None) -> list[str]:
    """Without the columns that could give a row's class away, and measure nothing."""
    numbered = [name for family in numbered_families(names) for name in family]
    if table.has_header and 2 * len(numbered) > len(names):
        return numbered
    suspects = names if table.has_header else [*names[:EDGE], *names[-EDGE:]]
    labels = None if label is None else codes_of(table, label)
    giveaways = {name for name in suspects if _is_an_attribute(table, name, labels)}
    return [name for name in names if name not in giveaways]


def _is_an_attribute(table: Table, name: str, labels: Array | None) -> bool:
    if (
        name == UNNAMED
        or name in table.dates
        or named.is_identifier(name)
        or named.is_time_name(name)
    ):
        return True
    values = table.numbers[name]
    distinct = len(np.unique(values))
    is_a_numbering = np.array_equal(np.diff(np.sort(values)), np.ones(len(values) - 1))
    is_sorted = abs(np.sign(np.diff(values)).sum()) > RUN_SHARE * len(values) > 2 * EDGE
    follows_the_label = (
        labels is not None and pd.Series(values).groupby(labels).nunique().max() == 1
    )
    is_in_runs = table.has_header and comes_in_runs(codes_of(table, name))
    return bool(distinct > 1 and (is_a_numbering or is_sorted or follows_the_label or is_in_runs))


def check_rows_are_samples(table: Table, wide: Collection, sample_columns: list[str]) -> None:
    """If each row follows from the one above, the rows are time steps, which must not meet."""
    columns = wide.reading.columns
    rows = pd.DataFrame(
        table.matrix(roles.column_in(table, n) for n in (columns.channels or [])[:LONG_FAMILY])
    )
    labels = wide.attributes.get("label")
    if labels is None or wide.reading.kind != "series" or len(rows) < 10 * LONG_FAMILY:
        return
    residuals = (rows - rows.groupby(labels).transform("mean")).fillna(0).to_numpy()
    if np.sum(residuals[1:] * residuals[:-1]) > FOLLOWING * np.sum(residuals**2):
        example = next(iter(sample_columns), "NAME")
        raise UserError(
            "each row is much like the one above, so the rows may be time steps. If so, name the "
            f"column of the recordings, as in --set columns.sample={example}. "
            "If each row is a sample, add --set axes=sample,time."
        )
