"""A whole data set in one table: a long one, with a row a time step; or a wide one."""

import re

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.datasets.own import roles
from graslab.datasets.own.axes import arranged, with_axes
from graslab.datasets.own.collection import Collection, as_labels
from graslab.datasets.schema import Columns, Reading, find_column
from graslab.errors import UserError, some
from graslab.formats import column_names as named
from graslab.formats.tables import UNNAMED, Table

RUN_SHARE = 0.6  # of the rows, which repeat the row above in a column that names recordings
LEAST_FAMILY, LONG_FAMILY = 4, 16  # of columns that are numbered, such as t0, t1, t2...
EDGE = 3  # only so many columns at either end of a table without a header can be attributes
FOLLOWING = 0.5  # the correlation of successive rows, from which they look like time steps
SENSORS = re.compile(r"ch|channel|e[emc]g|sensor|electrode|joint")
IF_A_MANIFEST = "If it lists files, call its columns 'path' and 'label'."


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
        return _of_wide(table, reading.settled(columns=given), attributes)
    sample = [roles.column_in(table, name) for name in given.sample] or _sample_columns(
        table, given
    )
    clock = given.clock or next(filter(named.is_time_name, table.numbers), None)
    has_many_steps = max(map(len, _families(list(table.numbers))), default=0) >= LONG_FAMILY
    if (
        given.sample
        or given.clock
        or (sample and clock)
        or ((sample or clock) and not has_many_steps)
    ):
        return _of_long(
            table, reading.settled(columns=given.with_roles(sample=sample)), attributes, clock
        )
    collection = _of_wide(table, reading.settled(columns=given), attributes)
    _check_rows_are_samples(table, collection, sample)
    return collection


def _codes(table: Table, name: str) -> Array:
    """A number for each distinct value of a column; -1 for an empty cell."""
    return table.words[name].codes if name in table.words else pd.factorize(table.numbers[name])[0]


def _texts(table: Table, name: str, rows: Array) -> list[str]:
    if len(empty := np.flatnonzero(_codes(table, name) < 0)):
        raise UserError(
            f"{table.place(int(empty[0]))}: '{name}' is empty. Fill it in, or cut the row."
        )
    return as_labels(np.asarray((table.numbers | table.words)[name][rows]))


def _comes_in_runs(codes: Array) -> bool:
    return bool(codes.max() > 0 and np.mean(codes[1:] == codes[:-1]) >= RUN_SHARE)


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
        groupings = {pd.factorize(_codes(table, name))[0].tobytes() for name in by_name}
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
    classes = _codes(table, name).max() + 1
    return 2 <= classes <= len(table) / 2 and np.array_equal(values, np.rint(values))


def _sample_columns(table: Table, given: Columns) -> list[str]:
    """Those that may name a recording, and stay the same within one."""
    taken = {given.label, given.person, "split", *given.ignore, *(given.channels or [])}
    names = [name for name in table.words if name not in taken]
    names = [
        n for n in names if not named.is_one_of(n, f"{named.LABEL_WORDS} {named.PERSON_WORDS}")
    ]
    if in_runs := [name for name in names if _comes_in_runs(_codes(table, name))]:
        return [name for name in in_runs if named.is_identifier(name)] or in_runs
    clocks = list(filter(named.is_time_name, table.numbers))
    attributes = [name for name in (given.label, given.person) if name]
    for name in filter(named.is_identifier, names if clocks else []):  # its rows may be shuffled
        keys = pd.DataFrame({key: _codes(table, key) for key in [name, *attributes, clocks[0]]})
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
    keys = [_codes(table, name) for name in (*given.sample, *attributes.values())]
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

    found = {role: _texts(table, name, starts) for role, name in attributes.items()}
    if given.sample:
        parts = [_texts(table, name, starts) for name in given.sample]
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
        codes = _codes(table, name)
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


def _of_wide(table: Table, reading: Reading, attributes: dict[str, str]) -> Collection:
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
    families = _families(channels)
    if len(families) > 1 and {len(family) for family in families} == {
        len(channels) / len(families)
    }:
        rows = np.stack([table.matrix(family) for family in families], axis=-1)
    else:
        rows = table.matrix(channels)
    reading = with_axes(list(rows), reading.settled(columns=given))
    values = [arranged(row, reading) for row in rows]
    found = {role: _texts(table, name, np.arange(len(table))) for role, name in attributes.items()}
    is_series = reading.kind == "series"
    return Collection(list(map(Table.of_array, values)) if is_series else values, reading, found)


def _families(names: list[str]) -> list[list[str]]:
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
    numbered = [name for family in _families(names) for name in family]
    if table.has_header and 2 * len(numbered) > len(names):
        return numbered
    suspects = names if table.has_header else [*names[:EDGE], *names[-EDGE:]]
    labels = None if label is None else _codes(table, label)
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
    comes_in_runs = table.has_header and _comes_in_runs(_codes(table, name))
    return bool(
        distinct > 1 and (is_a_numbering or is_sorted or follows_the_label or comes_in_runs)
    )


def _check_rows_are_samples(table: Table, wide: Collection, sample_columns: list[str]) -> None:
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
