"""Scoring the predicted segments of a recording against its ground-truth events."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from graslab.errors import UserError, error_context
from graslab.formats.tables import read_table
from graslab.inputs.indexers import events, manifests
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.recordings import clock_seconds
from graslab.inputs.sources import Source
from graslab.methods.timelines import NO_EVENT, Segment

LEAST_OVERLAP = 0.25  # the intersection of two intervals over their union (Lea et al. 2017)


class Event(NamedTuple):
    """A labelled interval of a recording's rows, counted from 0 and excluding `stop`."""

    label: str
    first: int
    stop: int

    def overlap(self, other: "Event") -> float:
        """Compute the intersection over union of two events' intervals."""
        shared = min(self.stop, other.stop) - max(self.first, other.first)
        return max(0, shared) / (max(self.stop, other.stop) - min(self.first, other.first))


def marked_in(truth: Path, source: Source, gallery: ReaderOptions) -> list[Event]:
    """Read the ground-truth events of the recording `source` from the file `truth`.

    The file is a table of `start`, `end` and `label`, or a table with a label for each row of the
    recording. Events with the gallery's background label are left out.
    """
    table = read_table(truth, gallery.dialect, is_text=lambda name: name not in ("start", "end"))
    source = source.whole
    length = source.shape[0]
    columns = (source.options or ReaderOptions()).columns
    if "start" not in table.names:
        label = events.label_column(table, gallery.columns)
        if not label:
            raise UserError(
                f"{truth}: has neither the columns start and end, nor a label in each row."
            )
        found = list(events.runs_in(table, label))
        length_marked = len(table)
    else:
        marks = manifests.read_sheet(truth, ["start", "end", "label"], ["start", "end"])
        if "path" in marks:
            places = marks["path"].map(lambda name: (truth.parent / name).resolve())
            marks = marks[places == Path(str(source.origin)).resolve()]
        if source.has_columns:
            times = clock_seconds(source.table(), columns)
            length_marked = len(source.table())
        else:
            times = source.decode().times
            length_marked = length
        origin = None
        if times is not None:
            origin = gallery.marks_from or events.origin_of(marks, times)
        with error_context(source):
            spans = events.spans_of(marks, length_marked, times, origin)
        found = list(zip(marks["label"], spans, strict=True))
    found = [(label, span) for label, span in found if label != gallery.background]
    if not found:
        raise UserError(f"{truth}: marks no event in {source}.")
    scale = length / length_marked  # the recording may be resampled to the gallery's rate
    return [
        Event(label, round(scale * first), round(scale * stop)) for label, (first, stop) in found
    ]


def counts(
    segments: Sequence[Segment], marked: Sequence[Event], has_background: bool
) -> pd.DataFrame:
    """Count, for each label, how well the predicted segments agree with the marked events.

    The columns are the label's `rows`, those of them that are predicted `right`, and its events:
    those `marked` in the ground truth, those `said` by the model, and those `found`, which are
    both. Without a background class, nothing is known of the unmarked rows, so they do not count.
    """
    predicted = [Event(str(s.label), s.first_frame - 1, s.last_frame) for s in segments]
    truth, answers = np.full((2, predicted[-1].stop), NO_EVENT, object)
    for rows, intervals in ((truth, marked), (answers, predicted)):
        for label, first, stop in intervals:
            rows[first:stop] = label
    is_known = (truth != NO_EVENT) | has_background
    found = []
    unmatched = [event for event in predicted if event.label != NO_EVENT]
    for event in marked:
        same_label = (other for other in unmatched if other.label == event.label)
        best = max(same_label, key=event.overlap, default=None)
        if best and event.overlap(best) >= LEAST_OVERLAP:
            found.append(event)
            unmatched.remove(best)
    false_alarms = [
        event for event in unmatched if is_known[event.first : event.stop].mean() >= 0.5
    ]
    labels = {
        "rows": truth[is_known],
        "right": truth[is_known & (truth == answers)],
        "marked": [event.label for event in marked],
        "said": [event.label for event in (*found, *false_alarms)],
        "found": [event.label for event in found],
    }
    columns = {name: pd.Series(own, dtype=object).value_counts() for name, own in labels.items()}
    return pd.DataFrame(columns).fillna(0).astype(int)
