"""Labelling a long clip or series, step by step."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby, pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from graslab.arrays import Array
from graslab.datasets.queries import of_array
from graslab.datasets.samples import Decoded, Sample
from graslab.datasets.schema import Reading
from graslab.errors import UserError, notice
from graslab.geometry.tiling import slices
from graslab.methods import Model
from graslab.methods.pipeline import Pipeline
from graslab.steps.abilities import DescribesParts

STEPS_A_WINDOW, STEPS_A_PART = 6, 4  # by which a window moves on its own length
LEAST_WINDOW, WINDOWS_AT_ONCE = 4, 256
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
    lengths, steps = {length, round(length * model.form.short_share)}, STEPS_A_WINDOW
    if of_parts := _for_parts(model):  # for which the short one is enough
        model, length = of_parts, length if window else min(lengths)
        lengths, steps = {length}, STEPS_A_PART
    windows = [
        slice(stretch.start + frames.start, stretch.start + frames.stop)
        for stretch in stretches
        for size in sorted(lengths)
        for frames in sliding_windows(stretch.stop - stretch.start, size, steps)
    ]
    by_frame = _distances(model, sample, decoded.values, windows, progress)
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
    if not matcher:
        return None
    uncached = Pipeline(model.recipe)
    uncached.learnt = model.pipeline.learnt
    return replace(model, pipeline=uncached, matcher=matcher)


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
    sample: Sample,
    values: Array,
    windows: list[slice],
    progress: Callable[[str, float], Callable[[float], None]],
) -> Array:
    """(frames, classes): a weighted mean over the windows that hold each frame."""
    count = len(values)
    advance, totals = progress("Matching", len(windows)), np.zeros((count, len(model.classes)))
    weights = np.zeros((count, 1))
    for block in slices(len(windows), WINDOWS_AT_ONCE):
        parts = [of_array(values[w], sample.kind, sample.name) for w in windows[block]]
        distances, _ = model.score_samples(parts).by_class(model.gallery.labels)
        for frames, row in zip(windows[block], distances, strict=True):
            weight = np.bartlett(frames.stop - frames.start + 2)[1:-1, None]  # most at its middle
            totals[frames] += weight * row
            weights[frames] += weight
        advance(len(parts))
    return totals / weights


def sliding_windows(count: int, length: int, steps_a_window: int) -> list[slice]:
    """They cover every one of `count` frames."""
    length = min(count, max(LEAST_WINDOW, length))
    steps = ceil((count - length) * steps_a_window / length)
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
