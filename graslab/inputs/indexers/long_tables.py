"""Indexing a whole data set in a long table, which has a row for each time step."""

from itertools import pairwise

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError, setting
from graslab.formats import column_names as named
from graslab.formats.tables import Table
from graslab.inputs.indexers import roles
from graslab.inputs.indexers.events import runs_in
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.indexers.labels import ignored_columns_in, labels_in
from graslab.inputs.reader_options import find_column

RUN_SHARE = 0.6  # in a column that names recordings, this share of rows repeat the row above
JITTER_STEPS = 2.5  # a clock may go back by this many usual steps without having started again
MOST_STACKED = 64  # channels


def clock_of(table: Table, inference: Inference) -> str | None:
    """Find the column that orders a recording's rows: a clock, a frame counter, or else None."""
    if clock := inference.options.columns.clock:
        return roles.column_in(table, clock)
    times = [name for name in table.numbers if named.is_time_name(name) or name in table.dates]
    counters = [name for name in table.numbers if named.is_one_of(name, "frame step timestep")]
    return next(iter([*times, *counters]), None)


def sample_columns(table: Table, inference: Inference, attributes: dict[str, str]) -> list[str]:
    """Find the columns whose values together name a recording in a long table.

    Unless they are stated, they are columns of text or identifiers whose values come in runs.
    """
    given = inference.options.columns
    if given.sample:
        return [roles.column_in(table, name) for name in given.sample]
    taken = {*attributes.values(), given.stacked, *given.ignore, *(given.channels or [])}
    tags = f"{named.LABEL_WORDS} {named.PERSON_WORDS}"
    names = [name for name in table.words if name not in taken and not named.is_one_of(name, tags)]
    if in_runs := [name for name in names if comes_in_runs(table.codes(name))]:
        return [name for name in in_runs if named.is_identifier(name)] or in_runs
    clock = clock_of(table, inference)
    if not clock:
        return []
    for name in filter(named.is_identifier, names):  # with a clock, the rows may be shuffled
        keys = pd.DataFrame({key: table.codes(key) for key in [name, *attributes.values(), clock]})
        if roles.LEAST_ROWS * len(keys.drop(columns=clock).drop_duplicates()) <= len(table):
            return [name]
    return []


def comes_in_runs(codes: Array) -> bool:
    """Tell whether a column has several values, and most of its rows repeat the row above."""
    return bool(codes.max() > 0 and np.mean(codes[1:] == codes[:-1]) >= RUN_SHARE)


def index(
    table: Table, inference: Inference, attributes: dict[str, str], sample: list[str]
) -> pd.DataFrame:
    """List the samples of a long table, given the column of each attribute such as the label.

    A sample is the rows that share their `sample` columns and attributes. Without such columns, it
    is a run of rows that ends where an attribute changes or the clock starts again.
    """
    kind = inference.options.kind or "series"
    inference.record(kind=kind)
    if kind not in ("series", "set"):
        raise UserError(
            f"a table with a row for each time step holds series or sets, and not the kind {kind}."
        )
    if stacked := _stacked_column(table, inference, attributes, sample):
        sample = [name for name in sample if name != stacked]
        inference.assign(stacked=stacked)
        table = _unstacked(table, stacked, [*sample, *attributes.values()])
    inference.assign(sample=sample)
    label = attributes.get("label")
    recording_keys = [*sample, *(name for name in attributes.values() if name != label)]
    gathered, begins = _group_rows(table, recording_keys, is_scattered=bool(sample))
    if label and kind == "series" and _has_events(gathered, begins, label, inference):
        return _index_events(
            gathered, np.flatnonzero(begins), inference, attributes, recording_keys
        )
    table, is_first = _group_rows(table, [*sample, *attributes.values()], is_scattered=bool(sample))
    clock = None if sample else clock_of(table, inference)
    if clock:
        steps = np.diff(table.numbers[clock])
        is_first[1:] |= steps < -JITTER_STEPS * np.nanmedian(np.abs(steps))
    starts = np.flatnonzero(is_first)
    if len(table) < roles.LEAST_ROWS * len(starts):
        raise UserError(
            "the rows of this table do not form recordings. Name the column that does with --set "
            "columns.sample=NAME; or, if each row is a sample, add --set axes=sample,time."
        )
    lone = starts[np.diff(starts, append=len(table)) == 1]
    if len(lone):
        raise UserError(
            f"{table.place(int(lone[0]))} is the only row of its recording. Check its name and "
            "label, or delete the row."
        )
    if inference.infers and not roles.is_complete(inference.options.columns, kind == "series"):
        roles.of_recordings(table, starts, inference)

    found = {role: labels_in(table, name, starts) for role, name in attributes.items()}
    if sample:
        parts = [labels_in(table, name, starts) for name in sample]
        found["sample"] = list(map("/".join, zip(*parts, strict=True)))
    return inference.rows_of(
        _split_recordings(table, starts, inference),
        found | ignored_columns_in(table, starts, inference),
    )


def _group_rows(table: Table, keys: list[str], is_scattered: bool) -> tuple[Table, Array]:
    """Return the table, and a mask of the rows at which any of the columns in `keys` changes.

    If the rows that share those values may be scattered, they are first brought together.
    """
    codes = np.array([table.codes(name) for name in keys]).reshape(len(keys), len(table))
    is_first = np.r_[True, (codes[:, 1:] != codes[:, :-1]).any(axis=0)]
    if not is_scattered:
        return table, is_first
    group_of_run = pd.MultiIndex.from_arrays(list(codes[:, is_first])).factorize()[0]
    if group_of_run.max() + 1 == len(group_of_run):
        return table, is_first
    group_of_row = group_of_run[np.cumsum(is_first) - 1]
    order = np.argsort(group_of_row, kind="stable")
    return table.take(order), np.r_[True, np.diff(group_of_row[order]) != 0]


def _has_events(table: Table, begins: Array, label: str, inference: Inference) -> bool:
    """Tell whether the label changes within recordings, while any clock runs on."""
    changes = (np.diff(table.codes(label)) != 0) & ~begins[1:]
    if not 0 < changes.sum() * roles.LEAST_ROWS <= len(table):
        return False
    if not (clock := clock_of(table, inference)):
        return True
    steps = np.diff(table.numbers[clock])
    return bool(0 <= np.nanmedian(steps[changes]) <= JITTER_STEPS * np.nanmedian(np.abs(steps)))


def _index_events(
    table: Table, starts: Array, inference: Inference, attributes: dict[str, str], keys: list[str]
) -> pd.DataFrame:
    """Make a row for each event, which is a run of one label within a recording.

    A query's labels are ignored, so each of its recordings is one event.
    """
    if inference.infers and not roles.is_complete(inference.options.columns, is_series=True):
        roles.of_recordings(table, starts, inference)
    rows = []
    for start, recording in zip(starts, _split_recordings(table, starts, inference), strict=True):
        texts = {name: table.texts(name, np.array([start]))[0] for name in keys}
        shared = {}
        for role, name in attributes.items():
            if role != "label":
                shared[role] = texts[name].lower() if role == "split" else texts[name]
        shared |= {"recording": "/".join(texts.values()), "sample": "", "kind": "series"}
        labelled_rows = table.take(slice(start, start + len(recording)))
        runs = (
            runs_in(labelled_rows, attributes["label"])
            if inference.labelled
            else [("", (0, len(recording)))]
        )
        rows += [
            shared | {"label": label, "_span": span, "_values": recording} for label, span in runs
        ]
    return pd.DataFrame(rows)


def _split_recordings(table: Table, starts: Array, inference: Inference) -> list[Table]:
    """Cut a table into recordings at the rows in `starts`, keeping only the columns in use."""
    columns = inference.options.columns
    wanted: list[str | None]
    if inference.infers and columns.channels:
        wanted = [*columns.channels, columns.clock]
    else:
        wanted = list(table.numbers)
    used = filter(None, (find_column(name, table.numbers) for name in wanted if name))
    numbers = {name: table.numbers[name] for name in used}
    slim = Table(table.names, numbers, {}, table.dates, table.unparsable, table.lines)
    return [slim.take(slice(*span)) for span in pairwise([*starts, len(table)])]


def _stacked_column(
    table: Table, inference: Inference, attributes: dict[str, str], sample: list[str]
) -> str | None:
    """Find the column that names each row's channel, in a table with one column of values."""
    given = inference.options.columns
    if given.stacked or "stacked" in given.model_fields_set or given.channels:
        return given.stacked and roles.column_in(table, given.stacked)
    tags = [name for name in table.words if name not in (*attributes.values(), *sample[:1])]
    if not sample or len(_value_columns(table)) != 1:
        return None
    for name in tags:
        pairs = pd.DataFrame({"recording": table.codes(sample[0]), "channel": table.codes(name)})
        channels = pairs["channel"].nunique()
        counts = pairs.value_counts()
        is_in_every_recording = len(counts) == channels * pairs["recording"].nunique()
        if (
            1 < channels <= MOST_STACKED
            and is_in_every_recording
            and counts.min() >= roles.LEAST_ROWS
        ):
            question = f"The column '{name}' seems to say which channel each row holds"
            otherwise = setting("columns.stacked", "null")
            inference.ask(f"{question}. If it does not, add {otherwise}.", "columns.stacked", name)
            return name
    return None


def _value_columns(table: Table) -> list[str]:
    """List the columns of numbers that are not labels, dates, clocks or counters."""
    plain = (name for name in table.numbers if name not in table.words and name not in table.dates)
    return [name for name in plain if not (named.is_time_name(name) or named.is_counter(name))]


def _unstacked(table: Table, stacked: str, keys: list[str]) -> Table:
    """Pivot a table so that each channel that the column `stacked` names has its own column.

    A channel's nth row within a recording is the nth time step.
    """
    values = _value_columns(table)
    if len(values) != 1:
        raise UserError(
            f"with 'columns.stacked', one column holds the values, and not {len(values)}."
        )
    rows = pd.DataFrame({name: table.codes(name) for name in [*keys, stacked]})
    step = rows.groupby([*keys, stacked]).cumcount().rename("")
    place = rows.groupby([*keys, step], sort=False).ngroup().to_numpy()
    channels, names = pd.factorize(np.array(table.texts(stacked), object))
    matrix = np.full((place.max() + 1, len(names)), np.nan)
    matrix[place, channels] = table.matrix(values)[:, 0]
    rest = table.take(np.unique(place, return_index=True)[1])
    new = {
        f"{stacked} {name}".lower(): column for name, column in zip(names, matrix.T, strict=True)
    }
    numbers = {name: column for name, column in rest.numbers.items() if name not in values}
    kept_names = [name for name in rest.names if name not in values]
    return Table([*kept_names, *new], numbers | new, rest.words, rest.dates)
