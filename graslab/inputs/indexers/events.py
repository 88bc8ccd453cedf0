"""Samples that are parts of long recordings: marked events, and windows.

Each row of an index's table gets `_span`: its first time step in its `recording`, counted from 0,
and the one after its last. `_length` is the length of the whole recording.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError, error_context
from graslab.formats import column_names as named
from graslab.formats.tables import Table
from graslab.inputs.indexers import roles
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import Columns, ReaderOptions, find_column
from graslab.inputs.recordings import clock_seconds
from graslab.inputs.sources import Source, Span

NO_EVENT_WORDS = ("none", "null", "background", "no event", "no_event", "nothing", "unlabelled")
LEAST_STEPS = 2  # the fewest time steps in an event


def label_column(table: Table, given: Columns) -> str | None:
    """Find a column of labels that change within a recording and come in runs, or return None."""
    names: list[str | None]
    if given.label:
        names = [find_column(given.label, table.names)]
    else:
        names = [name for name in table.names if named.is_one_of(name, named.LABEL_WORDS)]
        if not table.has_header:
            names += [name for name in table.words if name not in table.numbers]
    for name in filter(None, names):
        changes = np.count_nonzero(np.diff(table.codes(name)))
        if 0 < changes * roles.LEAST_ROWS <= len(table):
            return name
    return None


def runs_in(table: Table, label: str) -> Iterator[tuple[str, Span]]:
    """Yield the text and the span of each run of rows that share a value in the column `label`.

    Rows without a label are skipped. A run of one row is an error, as it is more likely a slip than
    an event.
    """
    changes = 1 + np.flatnonzero(np.diff(table.codes(label)))
    edges = [0, *changes.tolist(), len(table)]
    labels = table.texts(label, np.array(edges[:-1]))
    for text, (first, stop) in zip(labels, pairwise(edges), strict=True):
        if text and stop - first < LEAST_STEPS:
            raise UserError(
                f"{table.place(first)} is the only row of its event '{text}', but an event needs "
                "at least two."
            )
        if text:
            yield text, (first, stop)


def of_recordings(table: pd.DataFrame, inference: Inference) -> pd.DataFrame:
    """Cut recordings into samples, and return a row for each event or each of its windows.

    Args:
        table: The named samples. Those that are events have a `_span`, or a `start` and an `end`.
    """
    options = inference.options
    rows: list[dict[str, Any]] = []
    if options.background is None and "_span" in table and inference.infers:
        background_labels = [
            label for label in table["label"].unique() if label.lower() in NO_EVENT_WORDS
        ]
        inference.record(background=next(iter(background_labels), None))
    are_events = "_span" in table or "start" in table
    recordings = table["recording"] if "_span" in table else table["sample"]
    opened = [
        (name, its_rows, *_open_recording(name, its_rows, inference))
        for name, its_rows in table.groupby(recordings, sort=False)
    ]
    if "start" in table and not options.marks_from:
        origins = {
            origin_of(its_rows, times) for _, its_rows, _, times in opened if times is not None
        }
        _infer_origin(origins - {None}, inference)
    for name, its_rows, shared, times in opened:
        records = its_rows.to_dict("records")
        if "_span" in its_rows:
            spans = list(its_rows["_span"])
        else:
            with error_context(name):
                spans = spans_of(its_rows, shared["_length"], times, inference.options.marks_from)
        for record, span in zip(records, spans, strict=True):
            event = record | shared | {"recording": record.get("recording", name)}
            if not are_events:
                del event["recording"]
            if record["label"] != inference.options.background or not are_events:
                rows += _event_rows(event, name, span, options, times)
    if are_events and (table["label"] == inference.options.background).any():
        inference.remarks.append(
            f"'{inference.options.background}' is taken to mean that no event is happening, and "
            "is not treated as a class."
        )
    return pd.DataFrame(rows).drop(columns=["start", "end"], errors="ignore")


def origin_of(marks: pd.DataFrame, times: Array) -> str | None:
    """Infer whether events' times count from a recording's `start`, or are its `clock` values.

    They count from the first row, as a media player's do, unless only the clock's own values fit
    them. The result is None if the clock starts at zero, so that the two agree.
    """
    edges = marks.reindex(columns=["start", "end"]).to_numpy(float)
    step = np.median(np.diff(times))
    if abs(times[0]) < step / 2:
        return None
    fit_from_the_start = not ((edges < 0) | (edges > np.ptp(times) + 2 * step)).any()
    fit_the_clock = not ((edges < times[0] - step) | (edges > times[-1] + 2 * step)).any()
    return "clock" if fit_the_clock and not fit_from_the_start else "start"


def spans_of(
    marks: pd.DataFrame, length: int, times: Array | None, origin: str | None
) -> list[Span]:
    """Convert the `start` and `end` of each event to a span of time steps.

    They are seconds where there are `times`, or else rows counted from 1. An empty cell stands for
    that end of the recording. `origin` is the option `marks_from`.
    """
    edges = marks.reindex(columns=["start", "end"]).to_numpy(float)
    if times is None:
        first, stop = edges[:, 0] - 1, edges[:, 1]
    else:
        step = np.median(np.diff(times))
        beyond = np.r_[times, times[-1] + step * np.arange(1, 4)]
        beyond -= 0 if origin == "clock" else times[0]
        edges_lie_before = (edges < beyond[0] - step).any(axis=1)
        nearest_rows = np.searchsorted(beyond, edges - step / 2)
        first, stop = np.where(np.isnan(edges), np.nan, nearest_rows).T
        first[edges_lie_before] = -1
    first, stop = np.nan_to_num(first, nan=0), np.nan_to_num(stop, nan=length)
    is_wrong = (first < 0) | (stop > length + 1) | (stop - first < LEAST_STEPS) | (first % 1 != 0)
    for start, end in edges[is_wrong]:
        extent = f"{length} rows, from 1" if times is None else f"{np.ptp(times):g} seconds"
        if origin:
            extent += f", and 'marks_from' says that marks count from the {origin}"
        raise UserError(
            f"the recording cannot hold an event from {start:g} to {end:g}. It has {extent}."
        )
    firsts = first.astype(int).tolist()
    stops = stop.clip(max=length).astype(int).tolist()
    return list(zip(firsts, stops, strict=True))


def _infer_origin(origins: set[str | None], inference: Inference) -> None:
    """Record whether events' times count from a recording's first row, or are its clock's values.

    The answer is the option `marks_from`. It is `clock` if any of `origins`, which are inferred
    from single recordings, is. If it is `start`, the user is told how to change that.
    """
    if "clock" in origins:
        inference.record(marks_from="clock")
    elif origins:
        inference.record(marks_from="start")
        inference.remarks.append(
            "The clocks do not start at zero. Marks are taken as seconds from a recording's first "
            "row. If they are the clock's own values, add --set marks_from=clock."
        )


def _open_recording(
    name: str, rows: pd.DataFrame, inference: Inference
) -> tuple[dict[str, Any], Array | None]:
    """Read one recording, so that samples can be cut from it.

    Returns:
        The fields to add to each sample's row of the index, which are the recording's length and
        any parsed table; and the time of each step in seconds, or None if that is unknown.
    """
    options = inference.options
    first_row = rows.iloc[0].drop("_span", errors="ignore").to_dict()
    source = Source.of(first_row, options.of_a_sample)
    with error_context(name):
        if source.has_columns:
            table = source.table()
            columns = options.of_a_sample.columns
            if not inference.infers:
                columns = roles.columns_like(table, options.of_a_sample, Columns(), None)
            shared = {"_length": len(table), "_values": table}
            times = clock_seconds(table, columns)
        else:
            decoded = source.whole.decode()
            shared = {"_length": len(decoded.values)}
            times = decoded.times
        if times is None and options.columns.clock and ("start" in rows or options.window):
            raise UserError(
                "its clock, the column of times, has no known unit. Name it, as in --set "
                "columns.clock_unit=ms."
            )
    return shared, times


def _event_rows(
    event: dict[str, Any], recording: str, span: Span, options: ReaderOptions, times: Array | None
) -> Iterable[dict[str, Any]]:
    """Yield the row of an event, or a row for each of its windows if `options.window` is set.

    The windows share the event's name as their `_recording`.
    """
    first, stop = span
    starts = [first]
    size = stop - first
    if options.window:
        step = 1 if times is None else np.median(np.diff(times))
        size = min(size, max(LEAST_STEPS, round(options.window / step)))
        stride = max(1, round((options.stride or options.window) / step))
        starts = list(range(first, stop - size + 1, stride))
        event = event | {"_recording": event.get("_recording") or f"{recording}:{first + 1}-{stop}"}
    for start in starts:
        name = f"{recording}:{start + 1}-{start + size}"
        yield event | {
            "sample": name,
            "_title": name,
            "_event": span,
            "_span": (start, start + size),
        }
