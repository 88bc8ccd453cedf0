"""Deciding the role of each column, once, from all the recordings of a gallery."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError, some, suggest
from graslab.formats import column_names as named
from graslab.formats.tables import UNNAMED, Table
from graslab.inputs.indexers.behaviour import Behaviour
from graslab.inputs.reading import Columns, are_positions, find_column
from graslab.inputs.recordings import channel_names
from graslab.inputs.samples import Source

Role = Literal["channel", "clock", "ignore"]
LEAST_ROWS = 3  # with fewer, a recording does not show how its columns behave
EPOCH_SECONDS = (3e8, 4e9)  # the years 1980 to 2096, counted from 1970
LONGEST_STEP_SECONDS = 60  # beyond it, a large number may as well be microseconds since power-on
RATE_LEEWAY = 10  # by this factor, a query may be sampled faster or slower than its gallery


def of_sources(sources: Sequence[Source], given: Columns) -> Columns:
    """Complete the `given` roles from a gallery's files or arrays, if those have columns."""
    is_series = sources[0].kind == "series"
    if is_complete(given, is_series):
        return given
    tables = []
    for source in sources:
        with suppress(UserError):  # reading will report it, together with any others
            tables += [source.table()] if source.has_columns else []
    has_a_choice = any(len(table.names) > 1 or table.has_header for table in tables)
    return of_tables(tables, given, is_series) if has_a_choice else given


def columns_like(
    table: Table, gallery: Columns, stated: Columns, seconds_a_step: float | None
) -> Columns:
    """The gallery's channels, by name where both have names. A query may have its own clock."""
    measured = [name for name in table.numbers if name != UNNAMED]
    is_alike = gallery.all_names == set(table.names) or gallery.all_names == set(measured)
    if (is_alike or (len(measured) == 1 and not gallery.channels)) and not stated.model_fields_set:
        return gallery
    known = stated
    if not stated.channels:
        if is_alike or (table.has_header and not are_positions(gallery.channels or [])):
            channels = channel_names(table, Columns(channels=gallery.channels))
            known = stated.with_roles(channels=channels)
        elif len(measured) <= len(gallery.channels or measured):
            known = stated.with_roles(channels=measured)
    is_series = "clock" in gallery.model_fields_set or not gallery.channels
    return of_recordings(table, np.zeros(1, int), known, is_series, seconds_a_step)


def is_complete(columns: Columns, is_series: bool) -> bool:
    given = columns.model_fields_set
    knows_its_clock = "clock" in given and (columns.clock is None or "clock_unit" in given)
    return columns.channels is not None and (knows_its_clock or not is_series)


def of_tables(tables: Sequence[Table], given: Columns, is_series: bool = True) -> Columns:
    """From a table for each recording. Those without a header must follow those with one."""
    tables = [table for table in tables if table.has_header] or tables
    usual_width = np.median([len(table.names) for table in tables])
    if not tables[0].has_header:  # a position means nothing in a table of another width
        tables = [table for table in tables if len(table.names) == usual_width] or tables
    lengths = [len(table) for table in tables]
    starts = np.cumsum([0, *lengths[:-1]])
    names: dict[str, None] = {}
    numbers: dict[str, Array] = {}
    dates = set()
    for table, start in zip(tables, starts, strict=True):
        others = names.keys() - set(table.names)
        for own in table.names:
            name = own if own in names else find_column(own, others) or own
            names[name] = None
            if own in table.numbers:
                if name not in numbers:
                    numbers[name] = np.full(sum(lengths), np.nan)
                numbers[name][start : start + len(table)] = table.numbers[own]
                dates |= {name} if own in table.dates else set()
    return of_recordings(
        Table(list(names), numbers, {}, frozenset(dates)), starts, given, is_series
    )


def of_recordings(
    table: Table,
    starts: Array,
    given: Columns,
    is_series: bool = True,
    seconds_a_step: float | None = None,
) -> Columns:
    """Complete the `given` roles, for recordings that lie end to end in one table.

    Args:
        starts: The row at which each recording begins.
        seconds_a_step: Of the gallery, where these are its queries.
    """
    others = [*given.sample, given.label, given.person, given.clock, *given.ignore]
    taken = {column_in(table, name) for name in [*(given.channels or []), given.clock] if name}
    taken |= {find_column(name, table.names) or name for name in others if name}
    free = [name for name in table.names if name not in taken]
    behaviours = {name: Behaviour(values, starts) for name, values in table.numbers.items()}
    roles: dict[str, Role] = dict.fromkeys(free, "ignore")
    for name in filter(behaviours.__contains__, free):
        try:
            roles[name] = _role(name, behaviours[name], name in table.dates)
        except UserError:
            if given.channels is None:
                raise

    measured = [name for name in free if name in behaviours and name != UNNAMED]
    channels = given.channels or [name for name in free if roles[name] == "channel"]
    if not channels and len(measured) != 1:
        raise UserError(
            f"none of the columns {some(table.names)} looks like a measurement: each is text, a "
            "clock, a label, or constant within every recording. Name those that are, with "
            "--set columns.channels=NAME,NAME."
        )
    channels = channels or measured
    clocks = [name for name in free if roles[name] == "clock" and name not in channels]
    clock = given.clock
    if is_series and "clock" not in given.model_fields_set:
        clock = max(clocks, key=lambda name: _merit(name, table), default=None)
    ignored = [*given.ignore, *(name for name in free if name not in [*channels, clock])]
    columns = given.with_roles(channels=channels, ignore=ignored)
    if not is_series:
        return columns
    if clock is None or "clock_unit" in given.model_fields_set:
        return columns.with_roles(clock=clock)
    own = column_in(table, clock)
    if own not in behaviours:
        raise UserError(f"the clock '{clock}' holds no numbers or times.")
    unit = _unit(own, behaviours[own], own in table.dates, seconds_a_step)
    return columns.with_roles(clock=clock, clock_unit=unit)


def column_in(table: Table, name: str) -> str:
    """The table's own name for a column that the user or the schema names."""
    if (own := find_column(name, table.names)) is None:
        raise UserError(f"there is no column '{name}'. {suggest(name, table.names[:40])}")
    return own


def _role(name: str, column: Behaviour, is_date: bool) -> Role:
    """A column that could give a class away, and measures nothing, is never a channel."""
    is_time = is_date or named.is_time_name(name)
    if column.empty_share == 1 or name == UNNAMED or named.is_one_of(name, named.CALENDAR_WORDS):
        return "clock" if is_date and not column.is_constant else "ignore"
    if len(column.values) < LEAST_ROWS * len(column.starts):
        return "ignore" if is_time or named.is_identifier(name) else "channel"
    if column.is_constant:
        return "ignore"
    if is_time and (is_date or column.direction or _is_a_shuffled_clock(column)):
        return "clock"
    if is_time and named.words_of(name) != ["t"]:  # which may be a temperature
        raise _question(name, "is named like a clock, but does not rise")
    if column.direction:
        return _role_of_a_steady(name, column)
    is_a_label = named.is_one_of(name, f"{named.LABEL_WORDS} {named.PERSON_WORDS}")
    if named.is_identifier(name) and column.seldom_changes:
        return "ignore"
    if is_a_label or (named.is_identifier(name) and column.is_whole):
        raise _question(name, "is named like a label, but changes like a measurement")
    if column.empty_share > 1 / 2:
        raise _question(name, "is mostly empty")
    if column.seldom_changes:
        raise _question(name, "hardly changes within a recording, so it may be a label")
    return "channel"


def _role_of_a_steady(name: str, column: Behaviour) -> Role:
    """Of a column that only rises, or only falls."""
    counts = bool(set(named.words_of(name)) & set(named.COUNTER_WORDS.split()))
    if named.is_identifier(name) or (counts and column.is_whole and column.is_even):
        return "ignore"
    if column.seldom_changes and not column.runs_on:
        raise _question(name, "hardly changes within a recording, so it may be a label")
    if column.keeps_one_pace or column.runs_on:
        tells_time = column.direction > 0 and column.keeps_one_pace and column.usual_step != 1
        return "clock" if tells_time else "ignore"
    if column.keeps_a_few_paces and name not in ("x", "y", "z"):
        raise _question(name, "rises evenly, but at different rates, so it may be a clock")
    return "channel"


def _is_a_shuffled_clock(column: Behaviour) -> bool:
    in_order = column.in_order()
    return in_order.direction > 0 and in_order.is_exact


def _question(name: str, doubt: str) -> UserError:
    return UserError(
        f"the column '{name}' {doubt}. Leave it out with --set columns.ignore={_typed(name)}, or "
        "list it with the other measurements under 'columns.channels'."
    )


def _typed(name: str) -> str:
    return name if name.replace("_", "").isalnum() else f"'\"{name}\"'"


def _merit(name: str, table: Table) -> tuple[bool, bool, int]:
    """Of several clocks, the best states its unit, is named like one, and ticks most often."""
    ticks = np.count_nonzero(np.diff(table.numbers[name]))
    return bool(named.unit_in(name)) or name in table.dates, named.is_time_name(name), int(ticks)


def _unit(name: str, clock: Behaviour, is_date: bool, seconds_a_step: float | None) -> str | None:
    """By its name; by the year that it would stand for; or by the step that it would make."""
    if is_date or named.unit_in(name):
        return "s" if is_date else named.unit_in(name)
    if clock.is_constant:
        return None
    decimal_units = {unit: named.UNITS[unit] for unit in ("s", "ms", "us", "ns")}
    step = (clock if clock.direction else clock.in_order()).usual_step
    for unit, seconds in decimal_units.items():
        is_since_1970 = EPOCH_SECONDS[0] < np.nanmin(clock.values) * seconds < EPOCH_SECONDS[1]
        if is_since_1970 and (unit != "s" or step <= LONGEST_STEP_SECONDS):
            return unit
    for unit, seconds in decimal_units.items():
        if seconds_a_step and 1 / RATE_LEEWAY < step * seconds / seconds_a_step < RATE_LEEWAY:
            return unit
    return "s" if step <= 1 else None
