"""Extracting one series or set from a table, by column roles that are already known."""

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
# If a clock goes back in more than this share of its steps, the rows are sorted by it.
UNSORTED_SHARE = 0.25


@dataclass(frozen=True)
class Recording:
    """The decoded values of one series or set, with its timing and what was filled in."""

    values: Array  # (rows, channels)
    times: Array | None = None  # in seconds from the first row
    sampling_interval: float = nan  # in seconds, or in the clock's own unit if that is unknown
    filled: int = 0  # the empty cells that were filled in
    unused: Sequence[str] = ()  # the lines or arrays of its file that are no part of it
    gaps: Sequence[tuple[int, int]] = ()  # the spans of rows in which every cell was filled in


def as_series(table: Table, options: ReaderOptions) -> Table:
    """Return the table with a row for each time step, transposing it where needed.

    A single row of many values becomes one channel.
    """
    names = [name for name in table.numbers if name != UNNAMED]
    if len(table) == 1 and len(names) > 1:
        return Table.of_array(table.matrix(names).ravel())
    if options.sample_axes == ["channel", "time"] and not table.has_header:
        return Table.of_array(options.arranged(table.matrix(names)))
    return table


def recording(table: Table, columns: Columns, is_series: bool = True) -> Recording:
    """Extract a table's channels, in the order of `columns`, and the times of its rows.

    Rows are sorted if the clock shows them to be out of order, and empty rows at either end are
    cut. Short gaps in a series are interpolated along time, and any other gap is an error.
    """
    names = channel_names(table, columns)
    values = table.matrix(names)
    clock_name = columns.clock and find_column(columns.clock, table.numbers)
    clock = table.matrix([clock_name])[:, 0] if clock_name else None
    if clock is not None and np.count_nonzero(clock[1:] < clock[:-1]) > UNSORTED_SHARE * len(clock):
        order = np.argsort(clock, kind="stable")
        table, values, clock = table.take(order), values[order], clock[order]
    filled = 0
    gaps = []
    is_empty = np.isnan(values)
    if is_empty.any():
        rows = without_padding(is_empty)
        table, values = table.take(rows), values[rows]
        clock = None if clock is None else clock[rows]
        longest = longest_filled(len(values)) if is_series else 0
        _check_gaps(table, names, is_empty[rows], longest)
        values = interpolated(values)
        filled = int(is_empty[rows].sum())
        gaps = spans_of(np.asarray(is_empty[rows].all(axis=1)))
    times = _elapsed_seconds(clock, columns.clock_unit or "s")
    sampling_interval = nan if times is None else float(np.median(np.diff(times)))
    return Recording(
        values, times if columns.clock_unit else None, sampling_interval, filled, table.unused, gaps
    )


def longest_filled(rows: int) -> int:
    """Give the length of the longest gap that may be filled in, in a series of so many rows."""
    return max(SHORT_GAP_ROWS, int(SHORT_GAP_SHARE * rows))


def clock_seconds(table: Table, columns: Columns) -> Array | None:
    """Return each row's time in seconds, counted from the clock's own zero.

    The result is None if the table has no usable clock with a known unit.
    """
    name = columns.clock and find_column(columns.clock, table.numbers)
    if not name:
        return None
    times = _elapsed_seconds(table.numbers[name], columns.clock_unit)
    if times is None:
        return None
    return times + np.nanmin(table.numbers[name]) * UNITS[str(columns.clock_unit)]


def resampled_to(numbers: Recording, sampling_interval: float) -> Recording:
    """Resample a recording so that its rows are `sampling_interval` apart.

    Upsampling interpolates linearly. Downsampling takes the nearest rows, and so keeps the noise.
    """
    step = sampling_interval / numbers.sampling_interval
    rows: Array = np.arange(0, len(numbers.values) - 1 + 1e-6, step)
    if sampling_interval > numbers.sampling_interval:
        rows = np.rint(rows)
    old_rows = np.arange(len(numbers.values))
    values = np.column_stack([np.interp(rows, old_rows, channel) for channel in numbers.values.T])
    times = None if numbers.times is None else np.interp(rows, old_rows, numbers.times)
    gaps = [(int(rows.searchsorted(a)), int(rows.searchsorted(b))) for a, b in numbers.gaps]
    return replace(
        numbers, values=values, times=times, sampling_interval=sampling_interval, gaps=gaps
    )


def channel_names(table: Table, columns: Columns) -> list[str]:
    """Return the table's own names for `columns.channels`, matched by name or else by position.

    If no channels are stated, every named column of numbers is one.
    """
    measured = [name for name in table.numbers if name != UNNAMED]
    if columns.channels is None:
        return measured
    found = [find_column(name, table.names) for name in columns.channels]
    is_positional = are_positions(columns.channels)
    if is_positional and not table.has_header:
        known = {*columns.channels, *columns.ignore, columns.clock, columns.label}
        are_all_known = all(name in known for name in measured if name.isdecimal())
        fits = "ignore" not in columns.model_fields_set or are_all_known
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
            "every file the same columns, or a header that names them."
        )
    return measured


def without_padding(is_empty: Array) -> slice:
    """Return the slice from the first row that holds any value to the last such row."""
    rows = np.flatnonzero(~is_empty.all(axis=1))
    if not len(rows):
        raise UserError("holds only NaN and empty cells. Fill in those values.")
    return slice(rows[0], rows[-1] + 1)


def interpolated(values: Array) -> Array:
    """Return a copy of a (rows, channels) array with its NaNs linearly interpolated along rows."""
    rows = np.arange(len(values))
    values = values.copy()
    for column in values.T:
        is_empty = np.isnan(column)
        if is_empty.any() and not is_empty.all():
            column[is_empty] = np.interp(rows[is_empty], rows[~is_empty], column[~is_empty])
    return values


def spans_of(is_marked: Array) -> list[tuple[int, int]]:
    """List each run of true values in a mask, as its first row and the one after its last."""
    edges = np.flatnonzero(np.diff(np.r_[0, is_marked, 0])).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _check_gaps(table: Table, names: list[str], is_empty: Array, longest: int) -> None:
    """Raise an error if a column is empty throughout, or for more than `longest` rows on end."""
    for name, column in zip(names, is_empty.T, strict=True):
        for start, stop in spans_of(column):
            length = stop - start
            if length > longest or length == len(column):
                raise UserError(
                    f"{table.place(start)}, column '{name}': {length} successive cells are empty "
                    f"or NaN, but at most {longest} can be filled in. Fill in those values, or "
                    "add the column to 'columns.ignore'."
                )


def _elapsed_seconds(clock: Array | None, unit: str | None) -> Array | None:
    """Convert a clock's values to rising seconds from the first row, or None if it is unusable.

    Where the clock wraps round or is empty, its usual step is assumed. A coarse clock, which
    repeats its values, is interpolated.
    """
    if clock is None or unit is None:
        return None
    if (clock[1:] > clock[:-1]).all() and len(clock) > 1:
        return (clock - clock[0]) * UNITS[unit]
    known = np.flatnonzero(~np.isnan(clock))
    if not len(known):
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
        rows_after_last_tick = (rows - ticks[-1]).clip(min=0)
        times = np.interp(rows, ticks, times[ticks]) + sampling_interval * rows_after_last_tick
    return times * UNITS[unit]


def varying_columns(table: Table, names: Iterable[str]) -> list[str]:
    """List the columns among `names` whose numbers change within the table."""
    found = {name: find_column(name, table.numbers) for name in names}
    values = {name: table.numbers[column] for name, column in found.items() if column}
    return [name for name, cells in values.items() if np.fmin.reduce(cells) < np.fmax.reduce(cells)]
