"""Samples that are spans of long recordings: the windows for a timeline, and erasing events."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.inputs.groups import PERSON, RECORDING, TAKE
from graslab.inputs.recordings import longest_filled, spans_of
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Clock, Source, Span

MOST_WINDOWS, LEAST_OF_A_CLASS = 1200, 20  # that a timeline learns from
STEPS_A_WINDOW = 8  # by which a window moves on its own length


def has_excerpts(samples: Iterable[Sample]) -> bool:
    return any(source.span for sample in samples for source in sample.sources)


def place_in_name(sample: Sample) -> tuple[str, Span] | None:
    """Read the recording and the span from a name such as `walk.csv:101-200`."""
    recording, _, rows = sample.name.rpartition(":")
    first, _, last = rows.partition("-")
    is_a_span = first.isdecimal() and last.isdecimal()
    return (recording, (int(first) - 1, int(last))) if is_a_span else None


def timeline_windows(
    events: Sequence[Sample], background: str | None, length: int | None = None
) -> list[Sample]:
    """Cut the recordings of some events into windows, each with the label at its middle.

    A sample that is a whole file counts as a recording of one event.

    Args:
        background: The label of the stretches between events. Without one, they give no windows.
        length: Of the windows. By default, it is that of a usual event of the briefest class.
    """
    lengths = defaultdict(list)
    for event in events:
        first, stop = _span_of(event.sources[0])
        lengths[event.label].append(stop - first)
    length = length or int(min(map(np.median, lengths.values())))
    by_class: dict[str, list[tuple[int, Sample, Span]]] = defaultdict(list)
    for number, own in enumerate(_by_recording(events)):
        labels = np.full(_whole_length(own[0].sources[0]), background or "", object)
        for event in own:
            labels[slice(*_span_of(event.sources[0]))] = event.label
        size = min(length, len(labels))
        for first, stop in _dropouts(own[0].sources[0], size):
            labels[max(0, first - size + size // 2 + 1) : stop + size // 2] = ""
        for start in range(0, len(labels) - size + 1, max(1, size // STEPS_A_WINDOW)):
            if label := labels[start + size // 2]:
                by_class[label].append((number, own[0], (start, start + size)))
    most = max(LEAST_OF_A_CLASS, MOST_WINDOWS // len(by_class))
    kept = []
    for label, windows in by_class.items():
        for number, event, span in (windows[k] for k in spread_over(len(windows), most)):
            kept.append((number, span, _window(event, span, label)))
    return [window for *_, window in sorted(kept, key=lambda place: place[:2])]


def without_rows_of(erased: Sequence[Sample], others: Sequence[Sample]) -> list[Sample]:
    """Cut the events of some series out of the recordings that the others are spans of.

    Each recording falls into the stretches between those events. No other sample loses a row.
    """
    is_kept: dict[int, Array] = {}
    for samples, verdict in ((erased, False), (others, True)):
        for source in (sample.sources[0] for sample in samples):
            if source.span:
                rows = is_kept.setdefault(id(source.origin), np.ones(_whole_length(source), bool))
                rows[slice(*(source.event or source.span))] = verdict
    stretches, moved = {}, []
    for sample in others:
        (source,) = sample.sources
        if source.span and not (rows := is_kept[id(source.origin)]).all():
            gaps = np.flatnonzero(~np.r_[False, rows, False]) - 1
            place = int(gaps.searchsorted(source.span[0]))
            first, stop = int(gaps[place - 1]) + 1, int(gaps[place])
            if (key := (id(source.origin), first)) not in stretches:
                stretches[key] = np.asarray(source.origin)[first:stop].copy()
            span, event = (
                _shifted(own, -first) for own in (source.span, source.event or source.span)
            )
            source = replace(source, origin=stretches[key], span=span, event=event)
        moved.append(replace(sample, sources=(source,)))
    return moved


def overlaps_any(windows: Sequence[Sample], events: Sequence[Sample]) -> list[bool]:
    """Tell by their names which windows share a time step with any of these events."""
    spans_in = defaultdict(list)
    for recording, span in filter(None, map(place_in_name, events)):
        spans_in[recording].append(span)
    whole_files = {event.name for event in events}
    found = []
    for recording, (first, stop) in (place_in_name(window) or ("", (0, 0)) for window in windows):
        overlaps = any(first < end and start < stop for start, end in spans_in[recording])
        found.append(overlaps or recording in whole_files)
    return found


def _by_recording(events: Sequence[Sample]) -> Iterable[list[Sample]]:
    recordings = defaultdict(list)
    for event in events:
        origin = event.sources[0].origin
        recordings[origin if isinstance(origin, Path) else id(origin)].append(event)
    return recordings.values()


def _dropouts(source: Source, size: int) -> list[Span]:
    """Find the gaps in a held recording that are too long to fill within a window of this size."""
    if source.kind != "series" or not isinstance(source.origin, np.ndarray):
        return []
    gaps = (gap for column in np.isnan(source.origin).T for gap in spans_of(column))
    return [(first, stop) for first, stop in gaps if stop - first > longest_filled(size)]


def _whole_length(source: Source) -> int:
    if source.kind == "series" and not isinstance(source.origin, Path):
        return len(source.origin)
    return source.whole.shape[0]


def _span_of(source: Source) -> Span:
    return source.span or (0, _whole_length(source))


def _shifted(span: Span, by: int) -> Span:
    return span[0] + by, span[1] + by


def _window(event: Sample, span: Span, label: str) -> Sample:
    """Make a window of the recording that an event lies in."""
    (source,) = event.sources
    recording, named_span = (source.span and place_in_name(event)) or (event.name, (0, 0))
    first, stop = _shifted(span, named_span[0] - _span_of(source)[0])  # in the original file
    name, clock = f"{recording}:{first + 1}-{stop}", source.clock
    if clock and not np.isnan(clock.seconds):
        clock = Clock(clock.sampling_interval, clock.sampling_interval * (stop - first - 1))
    origins = {origin for origin in event.origins if origin[0] in (PERSON, RECORDING)}
    window = replace(source, span=span, event=None, title=name, clock=clock)
    return Sample(
        name, label, event.kind, (window,), origins=frozenset({*origins, (TAKE, recording)})
    )
