"""Samples that are spans of long recordings: cutting windows from them, and erasing events."""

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

MOST_WINDOWS = 1200  # the windows that a timeline is fitted to, shared equally among the classes
LEAST_WINDOWS_A_CLASS = 20  # no class's share of them is smaller than this
STEPS_A_WINDOW = 8  # a sliding window moves by its own length in this many steps


def has_excerpts(samples: Iterable[Sample]) -> bool:
    """Tell whether any of the samples is a span of a longer recording."""
    return any(source.span for sample in samples for source in sample.sources)


def place_in_name(sample: Sample) -> tuple[str, Span] | None:
    """Parse the recording and the span from a name such as `walk.csv:101-200`, or return None."""
    recording, _, rows = sample.name.rpartition(":")
    first, _, last = rows.partition("-")
    is_a_span = first.isdecimal() and last.isdecimal()
    return (recording, (int(first) - 1, int(last))) if is_a_span else None


def timeline_windows(
    events: Sequence[Sample], background: str | None, length: int | None = None
) -> list[Sample]:
    """Cut the events' recordings into sliding windows, each with the label at its middle.

    A sample that is a whole file counts as a recording of one event.

    Args:
        background: The label of the stretches between events. Without one, they give no windows.
        length: The windows' length. By default, it is that of a median event of the briefest class.
    """
    lengths = defaultdict(list)
    for event in events:
        first, stop = _span_of(event.sources[0])
        lengths[event.label].append(stop - first)
    length = length or int(min(map(np.median, lengths.values())))
    by_class: dict[str, list[tuple[int, Sample, Span]]] = defaultdict(list)
    for number, its_events in enumerate(_by_recording(events)):
        source = its_events[0].sources[0]
        labels = np.full(_whole_length(source), background or "", object)
        for event in its_events:
            labels[slice(*_span_of(event.sources[0]))] = event.label
        size = min(length, len(labels))
        for first, stop in _dropouts(source, size):  # skip the windows that overlap a long gap
            labels[max(0, first - size + size // 2 + 1) : stop + size // 2] = ""
        for start in range(0, len(labels) - size + 1, max(1, size // STEPS_A_WINDOW)):
            if label := labels[start + size // 2]:
                by_class[label].append((number, its_events[0], (start, start + size)))
    most = max(LEAST_WINDOWS_A_CLASS, MOST_WINDOWS // len(by_class))
    kept = []
    for label, windows in by_class.items():
        for k in spread_over(len(windows), most):
            number, event, span = windows[k]
            kept.append((number, span, _window(event, span, label)))
    return [window for *_, window in sorted(kept, key=lambda place: place[:2])]


def without_rows_of(erased: Sequence[Sample], others: Sequence[Sample]) -> list[Sample]:
    """Delete the time steps of the `erased` samples from the recordings that `others` are cut from.

    The result is `others` with the same values, each now cut from the unbroken stretch of its
    recording that it lies in. Time steps that one of them needs are never deleted.
    """
    is_kept: dict[int, Array] = {}
    for samples, verdict in ((erased, False), (others, True)):
        for source in (sample.sources[0] for sample in samples):
            if source.span:
                rows = is_kept.setdefault(id(source.origin), np.ones(_whole_length(source), bool))
                rows[slice(*(source.event or source.span))] = verdict
    stretches = {}
    moved = []
    for sample in others:
        (source,) = sample.sources
        if source.span and not is_kept[id(source.origin)].all():
            gaps = np.flatnonzero(~np.r_[False, is_kept[id(source.origin)], False]) - 1
            place = int(gaps.searchsorted(source.span[0]))
            first, stop = int(gaps[place - 1]) + 1, int(gaps[place])
            key = (id(source.origin), first)
            if key not in stretches:
                stretches[key] = np.asarray(source.origin)[first:stop].copy()
            span = _shifted(source.span, -first)
            event = _shifted(source.event or source.span, -first)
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
    for window in windows:
        recording, (first, stop) = place_in_name(window) or ("", (0, 0))
        overlaps = any(first < end and start < stop for start, end in spans_in[recording])
        found.append(overlaps or recording in whole_files)
    return found


def _by_recording(events: Sequence[Sample]) -> Iterable[list[Sample]]:
    """Group events by the file or array that they were cut from."""
    recordings = defaultdict(list)
    for event in events:
        origin = event.sources[0].origin
        recordings[origin if isinstance(origin, Path) else id(origin)].append(event)
    return recordings.values()


def _dropouts(source: Source, size: int) -> list[Span]:
    """Find the gaps in a stored series that are too long to fill within a window of this size."""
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
    """Make the sample for one window of the recording that an event lies in."""
    (source,) = event.sources
    place = place_in_name(event) if source.span else None
    recording, named_span = place or (event.name, (0, 0))
    first, stop = _shifted(span, named_span[0] - _span_of(source)[0])  # in the original file
    name = f"{recording}:{first + 1}-{stop}"
    clock = source.clock
    if clock and not np.isnan(clock.seconds):
        clock = Clock(clock.sampling_interval, clock.sampling_interval * (stop - first - 1))
    origins = {origin for origin in event.origins if origin[0] in (PERSON, RECORDING)}
    window = replace(source, span=span, event=None, title=name, clock=clock)
    return Sample(
        name, label, event.kind, (window,), origins=frozenset({*origins, (TAKE, recording)})
    )
