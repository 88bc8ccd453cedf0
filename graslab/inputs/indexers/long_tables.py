"""A whole data set in a long table, which has a row for each time step."""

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

RUN_SHARE = 0.6  # of the rows, which repeat the row above in a column that names recordings
STUMBLE = 2.5  # usual steps, by which a clock may go back without having started again
MOST_STACKED = 64  # channels


def clock_of(table: Table, inference: Inference) -> str | None:
    """The column that orders the rows of a recording: a clock, or else a counter of frames."""
    if clock := inference.options.columns.clock:
        return roles.column_in(table, clock)
    times = [name for name in table.numbers if named.is_time_name(name) or name in table.dates]
    counters = [name for name in table.numbers if named.is_one_of(name, "frame step timestep")]
    return next(iter([*times, *counters]), None)


def sample_columns(table: Table, inference: Inference, attributes: dict[str, str]) -> list[str]:
    """The columns of text or identifiers whose values come in runs, as recordings' names do."""
    given = inference.options.columns
    if given.sample:
        return [roles.column_in(table, name) for name in given.sample]
    taken = {*attributes.values(), given.stacked, *given.ignore, *(given.channels or [])}
    tags = f"{named.LABEL_WORDS} {named.PERSON_WORDS}"
    names = [name for name in table.words if name not in taken and not named.is_one_of(name, tags)]
    if in_runs := [name for name in names if comes_in_runs(table.codes(name))]:
        return [name for name in in_runs if named.is_identifier(name)] or in_runs
    clock = clock_of(table, inference)
    for name in filter(named.is_identifier, names if clock else []):  # its rows may be shuffled
        keys = pd.DataFrame(
            {key: table.codes(key) for key in [name, *attributes.values(), str(clock)]}
        )
        if roles.LEAST_ROWS * len(keys.drop(columns=clock).drop_duplicates()) <= len(table):
            return [name]
    return []


def comes_in_runs(codes: Array) -> bool:
    return bool(codes.max() > 0 and np.mean(codes[1:] == codes[:-1]) >= RUN_SHARE)


def index(
    table: Table, inference: Inference, attributes: dict[str, str], sample: list[str]
) -> pd.DataFrame:
    """A sample is the rows that share their `sample` columns and attributes.

    Without such columns, it is a run of rows that ends where an attribute changes or the clock
    starts again.
    """
    inference.record(kind=(kind := inference.options.kind or "series"))
    if kind not in ("series", "set"):
        raise UserError(f"a long table holds series or sets, and not the kind {kind}.")
    if stacked := _stacked_column(table, inference, attributes, sample):
        sample = [name for name in sample if name != stacked]
        inference.assign(stacked=stacked)
        table = _unstacked(table, stacked, [*sample, *attributes.values()])
    inference.assign(sample=sample)
    label = attributes.get("label")
    of_recordings = [*sample, *(name for name in attributes.values() if name != label)]
    gathered, begins = _gathered(table, of_recordings, is_scattered=bool(sample))
    if label and kind == "series" and _has_events(gathered, begins, label, inference):
        return _of_events(gathered, np.flatnonzero(begins), inference, attributes, of_recordings)
    table, is_first = _gathered(table, [*sample, *attributes.values()], is_scattered=bool(sample))
    if not sample and (clock := clock_of(table, inference)):
        steps = np.diff(table.numbers[clock])
        is_first[1:] |= steps < -STUMBLE * np.nanmedian(np.abs(steps))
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
    if inference.infers and not roles.is_complete(inference.options.columns, kind == "series"):
        roles.of_recordings(table, starts, inference)

    found = {role: labels_in(table, name, starts) for role, name in attributes.items()}
    if sample:
        parts = [labels_in(table, name, starts) for name in sample]
        found["sample"] = list(map("/".join, zip(*parts, strict=True)))
    return inference.rows_of(
        _cut(table, starts, inference), found | ignored_columns_in(table, starts, inference)
    )


def _gathered(table: Table, keys: list[str], is_scattered: bool) -> tuple[Table, Array]:
    """The table, and the rows at which any of the `keys` changes.

    If the rows that share them may be scattered, they are first brought together.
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
    """Whether the label changes within recordings, while any clock runs on."""
    changes = (np.diff(table.codes(label)) != 0) & ~begins[1:]
    if not 0 < changes.sum() * roles.LEAST_ROWS <= len(table):
        return False
    if not (clock := clock_of(table, inference)):
        return True
    steps = np.diff(table.numbers[clock])
    return bool(0 <= np.nanmedian(steps[changes]) <= STUMBLE * np.nanmedian(np.abs(steps)))


def _of_events(
    table: Table, starts: Array, inference: Inference, attributes: dict[str, str], keys: list[str]
) -> pd.DataFrame:
    """A row for each run of one label. To a query, whose labels do not count, all is one run."""
    if inference.infers and not roles.is_complete(inference.options.columns, is_series=True):
        roles.of_recordings(table, starts, inference)
    rows = []
    for start, whole in zip(starts, _cut(table, starts, inference), strict=True):
        texts = {name: table.texts(name, np.array([start]))[0] for name in keys}
        shared = {
            role: texts[name].lower() if role == "split" else texts[name]
            for role, name in attributes.items()
            if role != "label"
        }
        shared |= {"recording": "/".join(texts.values()), "sample": "", "kind": "series"}
        own = table.take(slice(start, start + len(whole)))
        runs = runs_in(own, attributes["label"]) if inference.labelled else [("", (0, len(whole)))]
        rows += [shared | {"label": label, "_span": span, "_values": whole} for label, span in runs]
    return pd.DataFrame(rows)


def _cut(table: Table, starts: Array, inference: Inference) -> list[Table]:
    """Into recordings, with just the columns that are used."""
    columns = inference.options.columns
    wanted = (
        [*columns.channels, columns.clock]
        if inference.infers and columns.channels
        else table.numbers
    )
    used = filter(None, (find_column(name, table.numbers) for name in wanted if name))
    numbers = {name: table.numbers[name] for name in used}
    slim = Table(table.names, numbers, {}, table.dates, table.unparsable, table.lines)
    return [slim.take(slice(*span)) for span in pairwise([*starts, len(table)])]


def _stacked_column(
    table: Table, inference: Inference, attributes: dict[str, str], sample: list[str]
) -> str | None:
    """With just one column of values, another may say which channel each row holds."""
    given = inference.options.columns
    if given.stacked or "stacked" in given.model_fields_set or given.channels:
        return given.stacked and roles.column_in(table, given.stacked)
    tags = [name for name in table.words if name not in (*attributes.values(), *sample[:1])]
    if not sample or len(_value_columns(table)) != 1:
        return None
    for name in tags:
        pairs = pd.DataFrame({"recording": table.codes(sample[0]), "channel": table.codes(name)})
        channels, counts = pairs["channel"].nunique(), pairs.value_counts()
        is_in_every_recording = len(counts) == channels * pairs["recording"].nunique()
        if (
            1 < channels <= MOST_STACKED
            and is_in_every_recording
            and counts.min() >= roles.LEAST_ROWS
        ):
            doubt = f"The column '{name}' seems to say which channel each row holds"
            otherwise = setting("columns.stacked", "null")
            inference.ask(f"{doubt}. If it does not, add {otherwise}.", "columns.stacked", name)
            return name
    return None


def _value_columns(table: Table) -> list[str]:
    plain = (name for name in table.numbers if name not in table.words and name not in table.dates)
    return [name for name in plain if not (named.is_time_name(name) or named.is_counter(name))]


def _unstacked(table: Table, stacked: str, keys: list[str]) -> Table:
    """With a column for each channel, whose nth row within a recording is the nth time step."""
    if len(values := _value_columns(table)) != 1:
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
    numbers = {name: own for name, own in rest.numbers.items() if name not in values} | new
    return Table(
        [*(n for n in rest.names if n not in values), *new], numbers, rest.words, rest.dates
    )
