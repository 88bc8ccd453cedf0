"""A whole data set in one table: telling a long one from a wide one, and reading a long one."""

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError, some
from graslab.formats import column_names as named
from graslab.formats.tables import Table
from graslab.inputs.indexers import roles
from graslab.inputs.indexers.collection import Collection
from graslab.inputs.indexers.table_columns import codes_of, comes_in_runs, texts_of
from graslab.inputs.indexers.wide_tables import (
    IF_A_MANIFEST,
    LONG_FAMILY,
    check_rows_are_samples,
    numbered_families,
    of_wide,
)
from graslab.inputs.reading import Columns, Reading, find_column


def is_kept_as_text(columns: Columns, name: str) -> bool:
    is_given = name in (columns.label, columns.person, *columns.sample)
    return is_given or named.is_identifier(name) or name == "split"


def of_table(table: Table, reading: Reading, labelled: bool) -> Collection:
    given = reading.columns
    label = _label_column(table, given, labelled)
    person = given.person and find_column(given.person, table.names)
    if "person" not in given.model_fields_set:
        people = [n for n in table.names if named.is_one_of(n, named.PERSON_WORDS) and n != label]
        person = next(iter(people), None)
    found = {"label": label, "person": person}
    given = given.with_roles(
        **{role: name for role, name in found.items() if name or getattr(given, role)}
    )
    attributes = {role: name for role, name in found.items() if name}
    attributes |= {"split": "split"} if "split" in table.names else {}
    if reading.axes or reading.shape or reading.kind == "image":
        return of_wide(table, reading.settled(columns=given), attributes)
    sample = [roles.column_in(table, name) for name in given.sample] or _sample_columns(
        table, given
    )
    clock = given.clock or next(filter(named.is_time_name, table.numbers), None)
    has_many_steps = max(map(len, numbered_families(list(table.numbers))), default=0) >= LONG_FAMILY
    if (
        given.sample
        or given.clock
        or (sample and clock)
        or ((sample or clock) and not has_many_steps)
    ):
        return _of_long(
            table, reading.settled(columns=given.with_roles(sample=sample)), attributes, clock
        )
    collection = of_wide(table, reading.settled(columns=given), attributes)
    check_rows_are_samples(table, collection, sample)
    return collection


def _label_column(table: Table, given: Columns, labelled: bool) -> str | None:
    if given.label:
        return (
            roles.column_in(table, given.label)
            if labelled
            else find_column(given.label, table.names)
        )
    free = [
        name for name in table.names if name not in (*given.ignore, *given.sample, given.person)
    ]
    by_name = [name for name in free if named.is_one_of(name, named.LABEL_WORDS)]
    if by_name or not labelled:
        groupings = {pd.factorize(codes_of(table, name))[0].tobytes() for name in by_name}
        candidates = (
            ["label"] if "label" in by_name else by_name[:1] if len(groupings) == 1 else by_name
        )
    else:
        plain = [n for n in free if n != "split" and not named.is_one_of(n, named.RECORDING_WORDS)]
        ends = [n for n in (table.names[0], table.names[-1], "y") if n in plain]
        numbered = [n for n in ends if n == "y" or not table.has_header]
        texts = [name for name in plain if name in table.words]
        candidates = [n for n in dict.fromkeys(texts or numbered) if _could_be_classes(table, n)]
    if len(candidates) == 1 or not labelled:
        return next(iter(candidates), None)
    raise UserError(
        f"cannot tell which column holds the labels, of {some(candidates or table.names)}. Name "
        f"it with --set columns.label=NAME. {'' if candidates else IF_A_MANIFEST}"
    )


def _could_be_classes(table: Table, name: str) -> bool:
    values = table.numbers.get(name, np.zeros(1))
    classes = codes_of(table, name).max() + 1
    return 2 <= classes <= len(table) / 2 and np.array_equal(values, np.rint(values))


def _sample_columns(table: Table, given: Columns) -> list[str]:
    """Those that may name a recording, and stay the same within one."""
    taken = {given.label, given.person, "split", *given.ignore, *(given.channels or [])}
    names = [name for name in table.words if name not in taken]
    names = [
        n for n in names if not named.is_one_of(n, f"{named.LABEL_WORDS} {named.PERSON_WORDS}")
    ]
    if in_runs := [name for name in names if comes_in_runs(codes_of(table, name))]:
        return [name for name in in_runs if named.is_identifier(name)] or in_runs
    clocks = list(filter(named.is_time_name, table.numbers))
    attributes = [name for name in (given.label, given.person) if name]
    for name in filter(named.is_identifier, names if clocks else []):  # its rows may be shuffled
        keys = pd.DataFrame({key: codes_of(table, key) for key in [name, *attributes, clocks[0]]})
        recordings = len(keys.drop(columns=clocks[0]).drop_duplicates())
        if roles.LEAST_ROWS * recordings <= len(table) and not keys.duplicated().any():
            return [name]
    return []


def _of_long(
    table: Table, reading: Reading, attributes: dict[str, str], clock: str | None
) -> Collection:
    """A sample is the rows that share their `sample` columns and attributes. Without such columns,
    it is a run of rows that ends where an attribute changes or the clock starts again."""
    given, kind = reading.columns, reading.kind or "series"
    if kind not in ("series", "set"):
        raise UserError(f"a long table holds series or sets, and not the kind {kind}.")
    keys = [codes_of(table, name) for name in (*given.sample, *attributes.values())]
    is_first = np.r_[
        True, np.any([np.diff(key) != 0 for key in [*keys, np.zeros(len(table))]], axis=0)
    ]
    if not given.sample:
        times = table.numbers[roles.column_in(table, str(clock))]
        is_first[1:] |= np.diff(times) < 0
    else:
        run_keys = pd.MultiIndex.from_arrays([key[is_first] for key in keys]).factorize()[0]
        if run_keys.max() + 1 < len(run_keys):  # the rows of a sample do not lie together
            sample_of_row = run_keys[np.cumsum(is_first) - 1]
            order = np.argsort(sample_of_row, kind="stable")
            table, is_first = table.take(order), np.r_[True, np.diff(sample_of_row[order]) != 0]
    starts = np.flatnonzero(is_first)
    if len(table) < roles.LEAST_ROWS * len(starts):
        raise UserError(
            "its rows do not form recordings. Name the column that does with --set "
            "columns.sample=NAME; or, if each row is a sample, add --set axes=sample,time."
        )
    if len(lone := starts[np.diff(starts, append=len(table)) == 1]):
        raise UserError(
            f"{table.place(int(lone[0]))} is the only row of its recording. Check its name and "
            "label, or cut the row."
        )
    columns = given
    if not roles.is_complete(given, kind == "series"):
        is_split_known = "split" not in table.names or "split" in given.ignore
        known = given if is_split_known else given.with_roles(ignore=[*given.ignore, "split"])
        columns = roles.of_recordings(table, starts, known, kind == "series")
        _check_one_row_a_step(table, starts, columns)

    found = {role: texts_of(table, name, starts) for role, name in attributes.items()}
    if given.sample:
        parts = [texts_of(table, name, starts) for name in given.sample]
        found["name"] = list(map("/".join, zip(*parts, strict=True)))
    used = [
        name
        for wanted in [*(columns.channels or []), columns.clock]
        if wanted and (name := find_column(wanted, table.numbers))
    ]
    slim = Table(
        table.names,
        {name: table.numbers[name] for name in used},
        {},
        table.dates,
        table.faults,
        table.lines,
    )
    slim.take(slice(1)).matrix(roles.column_in(table, name) for name in columns.channels or [])
    samples = [
        slim.take(slice(*rows)) for rows in zip(starts, [*starts[1:], len(table)], strict=True)
    ]
    return Collection(samples, reading.settled(kind=kind, columns=columns), found)


def _check_one_row_a_step(table: Table, starts: Array, columns: Columns) -> None:
    """A column of text that keeps changing may say which channel each row holds."""
    for name in table.words.keys() & set(columns.ignore) - table.numbers.keys():
        codes = codes_of(table, name)
        changes = np.count_nonzero(np.diff(codes))
        if (
            len(columns.channels or []) == 1
            and codes.max() < LONG_FAMILY
            and changes > 2 * len(starts)
        ):
            raise UserError(
                f"the column '{name}' seems to say which channel each row holds. Give each channel "
                "a column of its own; or name the one channel with --set columns.channels=NAME "
                "--set columns.clock=null."
            )
