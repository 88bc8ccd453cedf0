"""Labelling a long clip or series, step by step."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby, pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from graslab.arrays import Array
from graslab.core import selection
from graslab.core.scoring import FittedClassifier
from graslab.errors import UserError, error_context, notice
from graslab.geometry.tiling import slices
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.samples import Sample
from graslab.methods.encoder import Encoder
from graslab.methods.fitted import FittedMethod
from graslab.steps.abilities import DescribesParts
from graslab.steps.decoded import Decoded
from graslab.steps.factors import Point
from graslab.steps.point_store import PointStore
from graslab.steps.points import Points

NO_EVENT = "no event"
STEPS_A_WINDOW = 4  # by which a window moves on its own length
CHANGES_A_WINDOW = 32  # the places within its length at which a label may change
CLEARLY_SHORTER = 0.8  # of the usual length; a second window that is any longer adds little
LEAST_WINDOW, WINDOWS_A_TASK, MATCHED_AT_ONCE = 4, 32, 512
PAUSE = 10  # a step that takes this many times as long as a slow one is a pause
SLOW_PERCENTILE = 90
SWITCH_COST = 0.1  # a change of label must gain a usual lead over this share of a window


class Segment(NamedTuple):
    query: str
    start: float
    end: float
    unit: str  # seconds where the file has a clock, and otherwise frames
    label: Any
    distance: float
    first_frame: int  # counted from 1
    last_frame: int


Run = Callable[[list[Callable[[], list[Point]]]], Iterable[tuple[int, list[Point]]]]


def in_turn(tasks: list[Callable[[], list[Point]]]) -> Iterable[tuple[int, list[Point]]]:
    return enumerate(task() for task in tasks)


def segments(
    fitted: FittedMethod, sample: Sample, window: int | None = None, run: Run = in_turn
) -> list[Segment]:
    """Score sliding windows of a sample that conforms, and cut it into segments of one label each.

    Args:
        run: Performs tasks, and gives the position and the result of each.
    """
    is_of_windows, fitted = fitted.timeline is not None, fitted.timeline or fitted
    schema, classifier = fitted.gallery.schema, fitted.classifier
    if schema.kind not in ("clip", "series"):
        raise UserError("a timeline needs a gallery of clips or series.")
    source = sample.sources[0]
    columns = (source.options or ReaderOptions()).columns
    if columns.clock and not columns.clock_unit:
        raise UserError(
            f"{source}: its clock '{columns.clock}' may count in more than one unit. Name it, as "
            "in --set columns.clock_unit=ms; or count rows, with --set columns.clock=null."
        )
    if columns.clock:
        notice(f"{sample.name}: its clock is '{columns.clock}', in {columns.clock_unit}.")
    decoded = source.whole.decode(fitted.encoder.recipe.read.colour)
    stretches = between_pauses(len(decoded.values), decoded.times)
    length = window or _usual_window(schema, decoded, stretches)
    longest_filled = max(PAUSE, length // STEPS_A_WINDOW)
    if dropouts := [gap for gap in decoded.gaps if gap[1] - gap[0] > longest_filled]:
        notice(f"{sample.name}: {len(dropouts)} stretches without values are taken as pauses.")
        stretches = _without(dropouts, stretches)
    # As long as a usual gallery sample, and as a short one, which fits better between two changes.
    short = round(length * schema.short_share)
    lengths = {length, short} if schema.short_share < CLEARLY_SHORTER else {length}
    if is_of_windows:
        lengths = {length}
    elif of_parts := _for_parts(fitted):  # for which the short one is enough
        classifier, length = of_parts, length if window else short
        lengths = {length}
    windows = [
        slice(stretch.start + frames.start, stretch.start + frames.stop)
        for stretch in stretches
        for size in sorted(lengths)
        for frames in sliding_windows(stretch.stop - stretch.start, size)
    ]
    windows.sort(key=lambda frames: frames.start)  # so that those of one task overlap
    with error_context(sample.name):
        by_frame = _distances(fitted.encoder, classifier, decoded, windows, run)
    usual_lead = np.nanmedian(np.median(by_frame, axis=1) - by_frame.min(axis=1))
    names = fitted.classes
    found, classes = [], [NO_EVENT if name == schema.options.background else name for name in names]
    for frames in stretches:
        steps = np.arange(frames.start, frames.stop, max(1, length // CHANGES_A_WINDOW))
        costs = np.add.reduceat(by_frame[: frames.stop], steps)
        path = best_path(costs, SWITCH_COST * length * usual_lead)
        labels = path.repeat(np.diff(steps, append=frames.stop))
        found += _segments(sample.name, labels, by_frame, frames, decoded.times, classes)
    return found


def _for_parts(fitted: FittedMethod) -> FittedClassifier | None:
    """Fit a classifier to the representations in which a window looks like a whole sample.

    A small gallery of whole clips often chooses a view that is framed by the whole movement, such
    as the box around a walk. A window holds part of a walk, and so gets another box.
    """
    recipe, gallery = fitted.encoder.recipe, fitted.classifier.support
    if not isinstance(recipe.read, DescribesParts) or fitted.classifier.positions is not None:
        return None
    candidate = selection.preferring(recipe.classify, gallery, recipe.read.of_parts)
    return candidate.fit(gallery) if candidate else None


def between_pauses(count: int, times: Array | None) -> list[slice]:
    """The stretches of frames within which the clock keeps running."""
    if times is None or count < 2:
        return [slice(0, count)]
    steps = np.diff(times)
    slow_step = np.percentile(steps, SLOW_PERCENTILE, method="lower")
    edges = [0, *(1 + np.flatnonzero(steps > PAUSE * slow_step)).tolist(), count]
    return [slice(*pair) for pair in pairwise(edges)]


def _without(gaps: list[tuple[int, int]], stretches: list[slice]) -> list[slice]:
    """Cut some spans of frames out of the stretches."""
    remaining = []
    for stretch in stretches:
        edges = np.clip([0, *np.ravel(gaps), stretch.stop], stretch.start, stretch.stop).tolist()
        pairs = zip(edges[::2], edges[1::2], strict=True)
        remaining += [slice(first, stop) for first, stop in pairs if first < stop]
    return remaining


def _distances(
    encoder: Encoder, classifier: FittedClassifier, decoded: Decoded, windows: list[slice], run: Run
) -> Array:
    """(frames, classes): a weighted mean over the windows that hold each frame."""
    encoder = encoder.narrowed(classifier.candidate.representations.names)
    labels = classifier.support.labels
    by_window = np.empty((len(windows), labels.max() + 1))
    for block in slices(len(windows), MATCHED_AT_ONCE):
        own = windows[block]
        done = dict(
            run([_task(encoder, decoded, own[k]) for k in slices(len(own), WINDOWS_A_TASK)])
        )
        held = [point for position in sorted(done) for point in done[position]]
        probes = Points.of(PointStore(encoder.recipe.embed, held))
        by_window[block], _ = classifier.score(probes).by_class(labels)
    count = len(decoded.values)
    totals, weights = np.zeros((count, by_window.shape[1])), np.zeros((count, 1))
    for frames, row in zip(windows, by_window, strict=True):
        weight = np.bartlett(frames.stop - frames.start + 2)[1:-1, None]  # most at its middle
        totals[frames] += weight * row
        weights[frames] += weight
    return totals / np.where(weights, weights, np.nan)  # no window holds a frame of a pause


def _task(encoder: Encoder, decoded: Decoded, windows: list[slice]) -> Callable[[], list[Point]]:
    """It embeds these windows, and carries only the frames that they cover."""
    first, last = min(w.start for w in windows), max(w.stop for w in windows)
    covered = Decoded(decoded.kind, decoded.values[first:last])
    within = [slice(window.start - first, window.stop - first) for window in windows]
    return partial(encoder.embed_windows, covered, within)


def sliding_windows(count: int, length: int) -> list[slice]:
    """They cover every one of `count` frames."""
    length = min(count, max(LEAST_WINDOW, length))
    steps = ceil((count - length) * STEPS_A_WINDOW / length)
    starts = np.unique(np.linspace(0, count - length, steps + 1).round().astype(int))
    return [slice(start, start + length) for start in starts]


def best_path(costs: Array, switch: float) -> Array:
    """The label of each row that makes the summed costs, and those of changes, least (Viterbi)."""
    total, came_from = costs[0].copy(), np.zeros(costs.shape, int)
    for row in range(1, len(costs)):
        stays = total <= total.min() + switch
        came_from[row] = np.where(stays, np.arange(len(total)), total.argmin())
        total = np.minimum(total, total.min() + switch) + costs[row]
    path = np.full(len(costs), total.argmin())
    for row in range(len(costs) - 1, 0, -1):
        path[row - 1] = came_from[row, path[row]]
    return path


def _usual_window(schema: InputSchema, decoded: Decoded, stretches: list[slice]) -> int:
    """In the query's own frames, which may come at another rate than the gallery's."""
    count = len(decoded.values)
    if schema.seconds and decoded.times is not None:
        running = sum(np.ptp(decoded.times[frames]) for frames in stretches)
        if running > 0:
            return round(schema.seconds * (count - len(stretches)) / running) + 1
    return schema.length or count


def _segments(
    name: str,
    labels: Array,
    by_frame: Array,
    frames: slice,
    times: Array | None,
    classes: list[str],
) -> list[Segment]:
    """Of one stretch of `frames`, which have these labels."""
    clock = np.arange(len(by_frame)) if times is None else times
    usual_step = np.median(np.diff(clock)) if len(clock) > 1 else 1
    edges = np.r_[clock[: frames.stop], clock[frames.stop - 1] + usual_step].round(3)
    segments, start = [], frames.start
    for label, run in groupby(labels):
        end = start + len(list(run))
        distance = float(by_frame[start:end, label].mean())
        when = float(edges[start]), float(edges[end]), "frames" if times is None else "seconds"
        segments.append(Segment(name, *when, classes[label], distance, start + 1, end))
        start = end
    return segments
