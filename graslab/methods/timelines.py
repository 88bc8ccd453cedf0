"""Cutting a long clip or series into labelled segments, by classifying sliding windows."""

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
STEPS_A_WINDOW = 4  # the strides in which a window moves by its own length
CHANGE_POINTS_PER_WINDOW = 32  # the places within a window's length at which the label may change
CLEARLY_SHORTER = 0.8  # of the usual length; a second window that is any longer adds little
MIN_WINDOW = 4  # frames
WINDOWS_PER_TASK = 32
SCORING_BLOCK = 512  # windows
PAUSE = 10  # a time step that is this many times as long as a slow one is a pause
SLOW_PERCENTILE = 90  # of the time steps, which defines a slow one
# A change of label costs the best class's typical margin, summed over this fraction of a window.
SWITCH_COST = 0.1


class Segment(NamedTuple):
    """A run of consecutive frames of a recording that all get one label."""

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
    """Run tasks one after another in this process, giving the position and result of each."""
    return enumerate(task() for task in tasks)


def segments(
    fitted: FittedMethod, sample: Sample, window: int | None = None, run: Run = in_turn
) -> list[Segment]:
    """Cut a validated clip or series into segments of one label each, from sliding windows.

    Args:
        run: A function that runs tasks, and gives the position and the result of each.
    """
    is_fitted_to_windows = fitted.timeline is not None
    fitted = fitted.timeline or fitted
    schema = fitted.gallery.schema
    classifier = fitted.classifier
    if schema.kind not in ("clip", "series"):
        raise UserError("a timeline needs a gallery of clips or series.")
    source = sample.sources[0]
    columns = (source.options or ReaderOptions()).columns
    if columns.clock and not columns.clock_unit:
        raise UserError(
            f"{source}: the unit of its clock '{columns.clock}' is not known. Name it, as in "
            "--set columns.clock_unit=ms; or count rows, with --set columns.clock=null."
        )
    if columns.clock:
        notice(f"{sample.name}: its clock is '{columns.clock}', in {columns.clock_unit}.")
    decoded = source.whole.decode(fitted.encoder.recipe.read.colour)
    stretches = between_pauses(len(decoded.values), decoded.times)
    length = window or _usual_window(schema, decoded, stretches)
    longest_filled = max(PAUSE, length // STEPS_A_WINDOW)
    dropouts = [gap for gap in decoded.gaps if gap[1] - gap[0] > longest_filled]
    if dropouts:
        notice(f"{sample.name}: {len(dropouts)} stretches without values are taken as pauses.")
        stretches = _without_gaps(dropouts, stretches)
    # Windows are as long as a typical gallery sample. Others are as long as a short sample, as
    # those fit better between two changes of label.
    short = round(length * schema.short_share)
    lengths = {length, short} if schema.short_share < CLEARLY_SHORTER else {length}
    if is_fitted_to_windows:
        lengths = {length}
    elif window_classifier := _window_classifier(fitted):  # it needs only the short windows
        classifier = window_classifier
        if not window:
            length = short
        lengths = {length}
    windows = []
    for stretch in stretches:
        for size in sorted(lengths):
            for frames in sliding_windows(stretch.stop - stretch.start, size):
                windows.append(slice(stretch.start + frames.start, stretch.start + frames.stop))
    windows.sort(key=lambda frames: frames.start)  # so that the windows of one task overlap
    with error_context(sample.name):
        by_frame = _distances(fitted.encoder, classifier, decoded, windows, run)
    typical_margin = np.nanmedian(np.median(by_frame, axis=1) - by_frame.min(axis=1))
    classes = [NO_EVENT if name == schema.options.background else name for name in fitted.classes]
    found = []
    for frames in stretches:
        steps = np.arange(frames.start, frames.stop, max(1, length // CHANGE_POINTS_PER_WINDOW))
        costs = np.add.reduceat(by_frame[: frames.stop], steps)
        path = best_path(costs, SWITCH_COST * length * typical_margin)
        labels = path.repeat(np.diff(steps, append=frames.stop))
        found += _segments_of_stretch(sample.name, labels, by_frame, frames, decoded.times, classes)
    return found


def _window_classifier(fitted: FittedMethod) -> FittedClassifier | None:
    """Fit a classifier to the representations in which a window looks like a whole sample.

    Cross-validation on a small gallery of whole clips often selects a view that is framed by the
    whole movement, such as the box around a walk. A window holds part of a walk, and so gets
    another box. Return None if there are no such representations, if they are clearly worse, or if
    the model keeps only landmarks.
    """
    recipe = fitted.encoder.recipe
    gallery = fitted.classifier.support
    if not isinstance(recipe.read, DescribesParts) or fitted.classifier.positions is not None:
        return None
    candidate = selection.preferring(recipe.classify, gallery, recipe.read.of_parts)
    return candidate.fit(gallery) if candidate else None


def between_pauses(count: int, times: Array | None) -> list[slice]:
    """Split `count` frames into stretches, wherever their times jump far more than usual."""
    if times is None or count < 2:
        return [slice(0, count)]
    steps = np.diff(times)
    slow_step = np.percentile(steps, SLOW_PERCENTILE, method="lower")
    edges = [0, *(1 + np.flatnonzero(steps > PAUSE * slow_step)).tolist(), count]
    return [slice(*pair) for pair in pairwise(edges)]


def _without_gaps(gaps: list[tuple[int, int]], stretches: list[slice]) -> list[slice]:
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
    """Compute each frame's distance to each class, (frames, classes).

    It is a weighted mean over the windows that hold the frame, or NaN if none does.
    """
    encoder = encoder.narrowed(classifier.candidate.representations.names)
    labels = classifier.support.labels
    by_window = np.empty((len(windows), labels.max() + 1))
    for block in slices(len(windows), SCORING_BLOCK):
        block_windows = windows[block]
        chunks = slices(len(block_windows), WINDOWS_PER_TASK)
        tasks = [_embedding_task(encoder, decoded, block_windows[chunk]) for chunk in chunks]
        done = dict(run(tasks))
        points = [point for position in sorted(done) for point in done[position]]
        probes = Points.of(PointStore(encoder.recipe.embed, points))
        by_window[block], _ = classifier.score(probes).by_class(labels)
    count = len(decoded.values)
    totals = np.zeros((count, by_window.shape[1]))
    weights = np.zeros((count, 1))
    for frames, row in zip(windows, by_window, strict=True):
        weight = np.bartlett(frames.stop - frames.start + 2)[1:-1, None]  # peaks in the middle
        totals[frames] += weight * row
        weights[frames] += weight
    return totals / np.where(weights, weights, np.nan)  # no window holds a frame of a pause


def _embedding_task(
    encoder: Encoder, decoded: Decoded, windows: list[slice]
) -> Callable[[], list[Point]]:
    """Make a task that embeds these windows, and carries only the frames that they cover."""
    first, last = min(w.start for w in windows), max(w.stop for w in windows)
    covered = Decoded(decoded.kind, decoded.values[first:last])
    within = [slice(window.start - first, window.stop - first) for window in windows]
    return partial(encoder.embed_windows, covered, within)


def sliding_windows(count: int, length: int) -> list[slice]:
    """List evenly spaced, overlapping windows that together cover all of `count` frames.

    Each has `length` frames, raised to `MIN_WINDOW` and then capped at `count`.
    """
    length = min(count, max(MIN_WINDOW, length))
    steps = ceil((count - length) * STEPS_A_WINDOW / length)
    starts = np.unique(np.linspace(0, count - length, steps + 1).round().astype(int))
    return [slice(start, start + length) for start in starts]


def best_path(costs: Array, switch: float) -> Array:
    """Find the label for each row of `costs`, (rows, labels), that minimises the total cost.

    Each change of label costs `switch` more. This is the Viterbi algorithm.
    """
    total = costs[0].copy()
    came_from = np.zeros(costs.shape, int)
    for row in range(1, len(costs)):
        stays = total <= total.min() + switch
        came_from[row] = np.where(stays, np.arange(len(total)), total.argmin())
        total = np.minimum(total, total.min() + switch) + costs[row]
    path = np.full(len(costs), total.argmin())
    for row in range(len(costs) - 1, 0, -1):
        path[row - 1] = came_from[row, path[row]]
    return path


def _usual_window(schema: InputSchema, decoded: Decoded, stretches: list[slice]) -> int:
    """Return the length of a typical gallery sample, in frames of the query.

    The query's frames may come at another rate than the gallery's.
    """
    count = len(decoded.values)
    if schema.seconds and decoded.times is not None:
        running = sum(np.ptp(decoded.times[frames]) for frames in stretches)
        if running > 0:
            return round(schema.seconds * (count - len(stretches)) / running) + 1
    return schema.length or count


def _segments_of_stretch(
    name: str,
    labels: Array,
    by_frame: Array,
    frames: slice,
    times: Array | None,
    classes: list[str],
) -> list[Segment]:
    """Turn the labels of one stretch of frames into a segment for each run of equal labels."""
    clock = np.arange(len(by_frame)) if times is None else times
    usual_step = np.median(np.diff(clock)) if len(clock) > 1 else 1
    edges = np.r_[clock[: frames.stop], clock[frames.stop - 1] + usual_step].round(3)
    unit = "frames" if times is None else "seconds"
    segments = []
    start = frames.start
    for label, run in groupby(labels):
        end = start + len(list(run))
        distance = float(by_frame[start:end, label].mean())
        bounds = float(edges[start]), float(edges[end])
        segments.append(Segment(name, *bounds, unit, classes[label], distance, start + 1, end))
        start = end
    return segments
