"""From a table to the values of one series or set, as its schema says. Nothing is guessed here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError, some
from graslab.formats.column_names import UNITS
from graslab.formats.tables import UNNAMED, Table
from graslab.inputs.reader_options import Columns, ReaderOptions, are_positions, find_column

# A gap is short if it is within either of these: so many rows, or this share of all the rows.
SHORT_GAP_ROWS, SHORT_GAP_SHARE = 3, 0.05
DISORDER = 0.25  # if a clock goes back in more than this share of its steps, rows are sorted by it


@dataclass(frozen=True)
class Recording:
    values: Array  # (rows, channels)
    times: Array | None = None  # in seconds from the first row
    sampling_interval: float = (
        nan  # its clock's usual step: in seconds, or in its own unit if that is unknown
    )
    filled: int = 0  # the empty cells that were filled in
    unused: Sequence[str] = ()  # the lines or arrays of its file that are no part of it
    gaps: Sequence[tuple[int, int]] = ()  # the spans of rows in which every cell was filled in


def as_series(table: Table, options: ReaderOptions) -> Table:
    """With a row for each time step. A single row of many values is one channel."""
    names = [name for name in table.numbers if name != UNNAMED]
    if len(table) == 1 and len(names) > 1:
        return Table.of_array(table.matrix(names).ravel())
    if options.sample_axes == ["channel", "time"] and not table.has_header:
        return Table.of_array(options.arranged(table.matrix(names)))
    return table


def recording(table: Table, columns: Columns, is_series: bool = True) -> Recording:
    """The channels in the schema's order. Short gaps in a series are filled along time."""
    names = channel_names(table, columns)
    values = table.matrix(names)
    clock_name = columns.clock and find_column(columns.clock, table.numbers)
    clock = table.matrix([clock_name])[:, 0] if clock_name else None
    if clock is not None and np.count_nonzero(clock[1:] < clock[:-1]) > DISORDER * len(clock):
        order = np.argsort(clock, kind="stable")
        table, values, clock = table.take(order), values[order], clock[order]
    filled, gaps = 0, []
    if (is_empty := np.isnan(values)).any():
        rows = without_padding(is_empty)
        table, values = table.take(rows), values[rows]
        clock = None if clock is None else clock[rows]
        longest = longest_filled(len(values)) if is_series else 0
        _check_gaps(table, names, is_empty[rows], longest)
        values, filled = interpolated(values), int(is_empty[rows].sum())
        gaps = spans_of(is_empty[rows].all(axis=1))
    times = _seconds(clock, columns.clock_unit or "s")
    sampling_interval = nan if times is None else float(np.median(np.diff(times)))
    return Recording(
        values, times if columns.clock_unit else None, sampling_interval, filled, table.unused, gaps
    )


def longest_filled(rows: int) -> int:
    """Give the length of the longest gap that may be filled in, in a series of so many rows."""
    return max(SHORT_GAP_ROWS, int(SHORT_GAP_SHARE * rows))


def clock_seconds(table: Table, columns: Columns) -> Array | None:
    """The time of each row, as its clock tells it."""
    name = columns.clock and find_column(columns.clock, table.numbers)
    times = _seconds(table.numbers[name], columns.clock_unit) if name else None
    return (
        None
        if times is None
        else times + np.nanmin(table.numbers[str(name)]) * UNITS[str(columns.clock_unit)]
    )


def resampled_to(numbers: Recording, sampling_interval: float) -> Recording:
    """With so much of its clock between rows. A quicker series skips rows, and keeps its noise."""
    rows = np.arange(
        0, len(numbers.values) - 1 + 1e-6, sampling_interval / numbers.sampling_interval
    )
    rows, every = (
        np.rint(rows) if sampling_interval > numbers.sampling_interval else rows,
        np.arange(len(numbers.values)),
    )
    values = np.column_stack([np.interp(rows, every, channel) for channel in numbers.values.T])
    times = None if numbers.times is None else np.interp(rows, every, numbers.times)
    gaps = [(int(rows.searchsorted(a)), int(rows.searchsorted(b))) for a, b in numbers.gaps]
    return replace(
        numbers, values=values, times=times, sampling_interval=sampling_interval, gaps=gaps
    )


def channel_names(table: Table, columns: Columns) -> list[str]:
    """The table's own names for the schema's channels."""
    measured = [name for name in table.numbers if name != UNNAMED]
    if columns.channels is None:
        return measured
    found = [find_column(name, table.names) for name in columns.channels]
    is_positional = are_positions(columns.channels)
    if is_positional and not table.has_header:
        known = {*columns.channels, *columns.ignore, columns.clock, columns.label}
        fits = not columns.model_fields_set >= {"ignore"} or all(
            name in known for name in measured if name.isdecimal()
        )
    else:
        fits = not is_positional
    if fits and all(found):
        return list(map(str, found))
    if table.has_header and not is_positional:
        raise UserError(
            f"its columns are {some(table.names, 20)}, but the channels are "
            f"{some(columns.channels, 20)}. Rename its columns, or change 'columns.channels'."
        )
    measured = [name for name in measured if name != columns.clock or name.isdecimal()]
    if len(measured) != len(columns.channels):
        raise UserError(
            f"has {len(measured)} columns, where the others have {len(columns.channels)}. Give "
            "all the same, or a header that names them."
        )
    return measured


def without_padding(is_empty: Array) -> slice:
    """The rows from the first to the last that hold any value."""
    rows = np.flatnonzero(~is_empty.all(axis=1))
    if not len(rows):
        raise UserError("holds only NaN and empty cells. Fill in those values.")
    return slice(rows[0], rows[-1] + 1)


def interpolated(values: Array) -> Array:
    """(rows, channels), with each NaN on the line between its neighbours."""
    rows, values = np.arange(len(values)), values.copy()
    for column in values.T:
        if (is_empty := np.isnan(column)).any() and not is_empty.all():
            column[is_empty] = np.interp(rows[is_empty], rows[~is_empty], column[~is_empty])
    return values


def spans_of(is_marked: Array) -> list[tuple[int, int]]:
    """List each run of marked rows, by its first row and the one after its last."""
    edges = np.flatnonzero(np.diff(np.r_[0, is_marked, 0])).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _check_gaps(table: Table, names: list[str], is_empty: Array, longest: int) -> None:
    for name, column in zip(names, is_empty.T, strict=True):
        for start, stop in spans_of(column):
            length = stop - start
            if length > longest or length == len(column):
                raise UserError(
                    f"{table.place(start)}, column '{name}': {length} empty or NaN in a row, "
                    f"where up to {longest} can be filled in. Fill in those values, or add the "
                    "column to 'columns.ignore'."
                )


def _seconds(clock: Array | None, unit: str | None) -> Array | None:
    """Rising times. A clock that wraps round keeps its pace, and a coarse one is interpolated."""
    if clock is None or unit is None:
        return None
    if (clock[1:] > clock[:-1]).all() and len(clock) > 1:
        return (clock - clock[0]) * UNITS[unit]
    if not len(known := np.flatnonzero(~np.isnan(clock))):
        return None
    steps = np.diff(np.interp(np.arange(len(clock)), known, clock[known], np.nan, np.nan))
    if not (steps > 0).any():
        return None
    steps[~(steps >= 0)] = np.median(steps[steps > 0])
    times = np.r_[0, np.cumsum(steps)]
    ticks = np.flatnonzero(np.r_[True, steps > 0])
    if len(ticks) < len(times):
        sampling_interval = times[-1] / ticks[-1]
        rows = np.arange(len(times))
        times = np.interp(rows, ticks, times[ticks]) + sampling_interval * (rows - ticks[-1]).clip(
            min=0
        )
    return times * UNITS[unit]


def varying_columns(table: Table, names: Iterable[str]) -> list[str]:
    """Those of these columns whose numbers change within the table."""
    found = {name: find_column(name, table.numbers) for name in names}
    values = {name: table.numbers[own] for name, own in found.items() if own}
    return [name for name, own in values.items() if np.fmin.reduce(own) < np.fmax.reduce(own)]
