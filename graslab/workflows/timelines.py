"""Labelling a long clip or series, step by step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from graslab.arrays import Array
from graslab.compute import workers
from graslab.errors import UserError, blaming, notice
from graslab.geometry.tiling import slices
from graslab.inputs.reading import Reading
from graslab.inputs.samples import Decoded, Sample
from graslab.methods import Model
from graslab.methods.pipeline import Pipeline
from graslab.steps.abilities import DescribesParts
from graslab.steps.points import Pool

STEPS_A_WINDOW = 4  # by which a window moves on its own length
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
    label: str
    distance: float
    first_frame: int  # counted from 1
    last_frame: int


def timeline(
    model: Model,
    sample: Sample,
    window: int | None,
    progress: Callable[[str, float], Callable[[float], None]],
    jobs: int | None = None,
) -> list[Segment]:
    """Score sliding windows, and cut the whole into segments that each have one label."""
    source = sample.sources[0]
    columns = (source.reading or Reading()).columns
    if columns.clock and not columns.clock_unit:
        raise UserError(
            f"{source}: its clock '{columns.clock}' may count in more than one unit. Name it, as "
            "in --set columns.clock_unit=ms; or count rows, with --set columns.clock=null."
        )
    if columns.clock:
        notice(f"{sample.name}: its clock is '{columns.clock}', in {columns.clock_unit}.")
    decoded = source.decode(model.recipe.read.colour)
    stretches = between_pauses(len(decoded.values), decoded.times)
    length = window or _usual_window(model, decoded, stretches)
    # As long as a usual gallery sample, and as a short one, which fits better between two changes.
    short = round(length * model.form.short_share)
    lengths = {length, short} if model.form.short_share < CLEARLY_SHORTER else {length}
    if of_parts := _for_parts(model):  # for which the short one is enough
        model, length = of_parts, length if window else short
        lengths = {length}
    windows = [
        slice(stretch.start + frames.start, stretch.start + frames.stop)
        for stretch in stretches
        for size in sorted(lengths)
        for frames in sliding_windows(stretch.stop - stretch.start, size)
    ]
    windows.sort(key=lambda frames: frames.start)  # so that those of one task overlap
    with blaming(sample.name):
        by_frame = _distances(model, decoded, windows, progress, jobs)
    usual_lead = np.median(np.median(by_frame, axis=1) - by_frame.min(axis=1))
    segments = []
    for frames in stretches:
        labels = best_path(by_frame[frames], SWITCH_COST * length * usual_lead)
        segments += _segments(sample.name, labels, by_frame, frames, decoded.times, model.classes)
    return segments


def _for_parts(model: Model) -> Model | None:
    """The model, matching by descriptions in which a window looks like a whole sample.

    A small gallery of whole clips often chooses a view that is framed by the whole movement, such
    as the box around a walk. A window holds part of a walk, and so gets another box.
    """
    reader = model.recipe.read
    matcher = isinstance(reader, DescribesParts) and model.matcher.preferring(reader.of_parts)
    return replace(model, matcher=matcher) if matcher else None


def between_pauses(count: int, times: Array | None) -> list[slice]:
    """The stretches of frames within which the clock keeps running."""
    if times is None or count < 2:
        return [slice(0, count)]
    steps = np.diff(times)
    slow_step = np.percentile(steps, SLOW_PERCENTILE, method="lower")
    edges = [0, *(1 + np.flatnonzero(steps > PAUSE * slow_step)).tolist(), count]
    return [slice(*pair) for pair in pairwise(edges)]


def _distances(
    model: Model,
    decoded: Decoded,
    windows: list[slice],
    progress: Callable[[str, float], Callable[[float], None]],
    jobs: int | None,
) -> Array:
    """(frames, classes): a weighted mean over the windows that hold each frame."""
    advance, count = progress("Matching", len(windows)), len(decoded.values)
    pipeline = model.pipeline_for_queries()
    by_window = np.empty((len(windows), len(model.classes)))
    with workers.start(jobs, None) as started:
        for block in slices(len(windows), MATCHED_AT_ONCE):
            own = windows[block]
            tasks = [
                _task(pipeline, decoded, own[some]) for some in slices(len(own), WINDOWS_A_TASK)
            ]
            done = {}
            for position, points in started.run(tasks):
                done[position] = points
                advance(len(points))
            held = [point for position in sorted(done) for point in done[position]]
            probes = Pool(pipeline.recipe.embed, len(held), held.__getitem__).points()
            by_window[block], _ = model.matcher.score(probes).by_class(model.gallery.labels)
    totals, weights = np.zeros((count, len(model.classes))), np.zeros((count, 1))
    for frames, row in zip(windows, by_window, strict=True):
        weight = np.bartlett(frames.stop - frames.start + 2)[1:-1, None]  # most at its middle
        totals[frames] += weight * row
        weights[frames] += weight
    return totals / weights


def _task(pipeline: Pipeline, decoded: Decoded, windows: list[slice]) -> workers.Task:
    """It embeds these windows, and carries only the frames that they cover."""
    first, last = min(w.start for w in windows), max(w.stop for w in windows)
    covered = Decoded(decoded.kind, decoded.values[first:last])
    within = [slice(window.start - first, window.stop - first) for window in windows]
    return partial(pipeline.of_windows, covered, within)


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


def _usual_window(model: Model, decoded: Decoded, stretches: list[slice]) -> int:
    """In the query's own frames, which may come at another rate than the gallery's."""
    form, count = model.form, len(decoded.values)
    if form.seconds and decoded.times is not None:
        running = sum(np.ptp(decoded.times[frames]) for frames in stretches)
        if running > 0:
            return round(form.seconds * (count - len(stretches)) / running) + 1
    return form.length or count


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
