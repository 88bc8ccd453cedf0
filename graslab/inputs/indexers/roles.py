"""Inferring whether each column is a channel, a clock or ignored, from a gallery's recordings."""

import json
import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError, some, suggest
from graslab.formats import column_names as named
from graslab.formats.tables import UNNAMED, Table
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import Columns, ReaderOptions, are_positions, find_column
from graslab.inputs.recordings import channel_names

Role = Literal["channel", "clock", "ignore"]
LEAST_ROWS = 3  # with fewer, a recording does not show how its columns behave
STEADY_SHARE = 0.9  # this share of a clock's changes go one way, even if it jitters or wraps round
# A column seldom changes if it has so few changes in a recording of so many rows, on average.
FEW_CHANGES, ENOUGH_ROWS = 2, 10
STEPS_A_LABEL = 100  # rows; a column that keeps its values for longer may mark events
EPOCH_SECONDS = (3e8, 4e9)  # the years 1980 to 2096, counted from 1970
LONGEST_STEP_SECONDS = 60  # beyond it, a large number may as well be microseconds since power-on
RATE_LEEWAY = 10  # by this factor, a query may be sampled faster or slower than its gallery


def is_complete(columns: Columns, is_series: bool) -> bool:
    """Tell whether a table's column roles are known already, so that none has to be inferred.

    The channels must be known, and for a series also whether it has a time column, and its unit.
    """
    given = columns.model_fields_set
    knows_its_clock = "clock" in given and (columns.clock is None or "clock_unit" in given)
    return columns.channels is not None and (knows_its_clock or not is_series)


def of_tables(tables: Sequence[Table], inference: Inference) -> None:
    """Infer and record the columns' roles, from one table for each recording.

    If any table has a header, only such tables count, and those without one must follow them.
    """
    tables = [table for table in tables if table.has_header] or tables
    if not tables[0].has_header:  # a position means nothing in a table of another width
        usual_width = np.median([len(table.names) for table in tables])
        tables = [table for table in tables if len(table.names) == usual_width] or tables
    edges = np.cumsum([0, *map(len, tables)])
    joined = Table([], {}, dates=frozenset().union(*(table.dates for table in tables)))
    for table, start in zip(tables, edges, strict=False):
        for column in table.names:
            is_known = column in joined.numbers or column in joined.names
            name = column
            if not is_known:
                name = find_column(column, {*joined.names} - {*table.names}) or column
                if name == column:
                    joined.names.append(name)
            if column in table.numbers:
                if name not in joined.numbers:
                    joined.numbers[name] = np.full(edges[-1], np.nan)
                joined.numbers[name][start : start + len(table)] = table.numbers[column]
        joined.unparsable.update({name: cells for name, cells in table.unparsable.items() if cells})
    of_recordings(joined, edges[:-1], inference)


def of_recordings(
    table: Table, starts: Array, inference: Inference, seconds_a_step: float | None = None
) -> None:
    """Infer and record the unstated column roles, for recordings that lie end to end in one table.

    Args:
        starts: The row at which each recording begins.
        seconds_a_step: The gallery's sampling interval, where these recordings are its queries.
    """
    given = inference.options.columns
    others = [*given.sample, given.label, given.person, given.stacked, *given.ignore]
    taken = {column_in(table, name) for name in [*(given.channels or []), given.clock] if name}
    taken |= {find_column(name, table.names) or name for name in others if name}
    free = [name for name in table.names if name not in taken]
    measured = [name for name in free if name in table.numbers and name != UNNAMED]
    roles = {name: _infer_role(name, table, starts) for name in measured}
    channels = given.channels or [name for name in measured if roles[name][0] == "channel"]
    if not channels and len(measured) == 1:
        channels = measured
    ignored = list(given.ignore)
    for name, (_, doubt) in roles.items():
        if doubt and not given.channels and name not in channels:
            ignored.append(name)
            inference.ask(
                f"The column '{name}' {doubt}. Leave it out under 'columns.ignore', or list it "
                "with the other measurements under 'columns.channels'.",
                "columns.ignore",
                as_typed(ignored),
            )
    if not channels:
        inference.close()
        raise UserError(
            f"none of the columns {some(table.names)} looks like a measurement: each is text, a "
            "clock, a label, or constant within every recording. Name those that are, with "
            "--set columns.channels=NAME,NAME."
        )
    clock = given.clock
    is_series = inference.options.kind != "set"
    if is_series and "clock" not in given.model_fields_set:
        clocks = [name for name in roles if roles[name][0] == "clock" and name not in channels]
        clock = max(clocks, key=lambda name: _clock_rank(name, table), default=None)
    unused = [name for name in free if name not in [*channels, clock]]
    inference.assign(channels=channels, ignore=[*given.ignore, *unused])
    if is_series:
        inference.assign(clock=clock)
    if is_series and clock and "clock_unit" not in given.model_fields_set:
        inference.assign(
            clock_unit=_infer_clock_unit(column_in(table, clock), table, starts, seconds_a_step)
        )


def columns_like(
    table: Table, gallery: ReaderOptions, stated: Columns | None, seconds_a_step: float | None
) -> Columns:
    """Work out the roles of a new table's columns, so that its channels are the gallery's.

    Channels are matched by name where both have names. A query may have its own clock, and may come
    with `stated` roles. For the probes of an evaluation, `stated` is None.
    """
    usual = gallery.columns
    measured = [name for name in table.numbers if name != UNNAMED]
    is_alike = not usual.channels or usual.all_names in (set(table.names), set(measured))
    needed = {*(usual.channels or []), usual.clock}
    has_every_name = table.has_header and needed <= {*measured, None}
    if stated is None and (is_alike or has_every_name):
        return usual
    stated = stated or Columns()
    if stated == Columns() and is_alike and not table.has_header:
        return usual
    inference = Inference(ReaderOptions(kind=gallery.kind, columns=stated))
    if not stated.channels:
        if is_alike or (table.has_header and not are_positions(usual.channels or [])):
            inference.assign(channels=channel_names(table, Columns(channels=usual.channels)))
        elif len(measured) <= len(usual.channels or []):
            inference.assign(channels=measured)
    of_recordings(table, np.zeros(1, int), inference, seconds_a_step)
    return inference.options.columns


def column_in(table: Table, name: str) -> str:
    """Return the table's own name for a stated column, or raise an error if it has none."""
    column = find_column(name, table.names)
    if column is None:
        raise UserError(f"there is no column '{name}'. {suggest(name, table.names[:40])}")
    return column


def as_typed(names: Sequence[str]) -> str:
    """Format column names as a user would type them in the value of `--set`, which is YAML."""
    return ",".join(names) if all(re.fullmatch(r"\w+", n) for n in names) else json.dumps(names)


def _infer_role(name: str, table: Table, starts: Array) -> tuple[Role, str]:
    """Infer one column's role, and return it with any reason to ask the user about it.

    There is a reason only where the role rests on the statistics of the values alone. A column that
    could leak the class, and measures nothing, is never a channel.
    """
    values = table.numbers[name]
    is_date = name in table.dates
    is_a_time = is_date or named.is_time_name(name)
    is_a_tag = named.is_identifier(name) or named.is_counter(name)
    if len(values) < LEAST_ROWS * len(starts) or (table.unparsable.get(name) and not is_a_time):
        if is_a_time or is_a_tag:
            return "ignore", ""
        return "channel", ""
    steps = _steps(values, starts)
    changes, rises = np.count_nonzero(steps), np.count_nonzero(steps > 0)
    if not changes or (named.is_one_of(name, named.CALENDAR_WORDS) and not is_date):
        return "ignore", ""
    mostly_monotonic = max(rises, changes - rises) >= STEADY_SHARE * changes
    seldom_changes = changes <= FEW_CHANGES * len(starts) <= FEW_CHANGES * len(values) / ENOUGH_ROWS
    if is_date or (is_a_time and mostly_monotonic):
        return "clock", ""
    if is_a_time and _is_even(
        _steps(_sorted_by_recording(values, starts), starts)
    ):  # with shuffled rows
        return "clock", ""
    if is_a_tag and (mostly_monotonic or seldom_changes):
        return "ignore", ""
    if _is_even(steps) and name not in ("x", "y", "z"):
        if steps[0] > 0 and steps[0] != 1:
            return "clock", ""
        return "ignore", ""
    if is_a_time and named.words_of(name) != ["t"]:  # which may be a temperature
        return "ignore", "is named like a clock, but does not rise"
    if named.is_identifier(name) and not np.any(np.abs(values - np.rint(values)) > 0):
        return "ignore", "is named like a label, but changes like a measurement"
    if seldom_changes or changes * STEPS_A_LABEL < len(values):
        return "ignore", "hardly changes within a recording, so it may be a label ('columns.label')"
    if mostly_monotonic and name not in ("x", "y", "z"):
        return "ignore", "only rises or only falls, so it may be a clock or a counter"
    return "channel", ""


def _steps(values: Array, starts: Array) -> Array:
    """Compute the differences between successive values in each recording, skipping empty cells."""
    is_empty = np.isnan(values)
    if is_empty.any():
        values = values[~is_empty]
        starts = np.r_[0, np.cumsum(~is_empty)][starts]
    with np.errstate(invalid="ignore"):
        return np.delete(np.diff(values), starts[(starts > 0) & (starts < len(values))] - 1)


def _sorted_by_recording(values: Array, starts: Array) -> Array:
    """Sort the values within each recording."""
    return np.concatenate([np.sort(part) for part in np.split(values, starts[1:])])


def _is_even(steps: Array) -> bool:
    """Tell whether steps are all equal but for rounding, so that their column measures nothing."""
    return bool(len(steps) and np.ptp(steps) < 0.02 * abs(steps[0]))


def _clock_rank(name: str, table: Table) -> tuple[bool, bool, int]:
    """Return a sort key by which the best of several clocks is the greatest.

    The best states its unit, is named like a clock, and ticks most often, in that order.
    """
    ticks = np.count_nonzero(np.diff(table.numbers[name]))
    states_its_unit = bool(named.unit_in(name)) or name in table.dates
    return states_its_unit, named.is_time_name(name), int(ticks)


def _infer_clock_unit(
    name: str, table: Table, starts: Array, seconds_a_step: float | None
) -> str | None:
    """Infer a clock's unit, or return None if it cannot be told.

    The column's name is tried first, then whether its values are plausible Unix times, and then the
    size of its step.
    """
    if name not in table.numbers:
        raise UserError(f"the clock '{name}' holds no numbers or times.")
    if name in table.dates:
        return "s"
    if named_unit := named.unit_in(name):
        return named_unit
    clock = table.numbers[name]
    steps = _steps(_sorted_by_recording(clock, starts), starts)
    if not steps.any():
        return None
    step = np.median(steps[steps > 0])
    units = {unit: named.UNITS[unit] for unit in ("s", "ms", "us", "ns")}
    for unit, seconds in units.items():
        is_since_1970 = EPOCH_SECONDS[0] < np.nanmin(clock) * seconds < EPOCH_SECONDS[1]
        if is_since_1970 and (unit != "s" or step <= LONGEST_STEP_SECONDS):
            return unit
    for unit, seconds in units.items():
        if seconds_a_step and 1 / RATE_LEEWAY < step * seconds / seconds_a_step < RATE_LEEWAY:
            return unit
    return "s" if step <= 1 else None
