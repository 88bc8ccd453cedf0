"""Ranking a model's classes for unlabelled samples."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graslab.errors import UserError
from graslab.inputs.samples import Sample
from graslab.methods import Model
from graslab.methods.timelines import Segment
from graslab.report.printout import Content, Printout


class Match(NamedTuple):
    query: str
    rank: int
    label: str
    distance: float
    match: str  # the gallery sample


def identify(model: Model, samples: Sequence[Sample], top: int, problems: list[str]) -> list[Match]:
    """For each query, its `top` nearest classes. One that cannot be read joins `problems`."""
    try:
        scores = model.score(samples)
    except UserError:
        faults = {sample: list(model.pipeline.problems([sample])) for sample in samples}
        if not any(faults.values()):
            raise
        problems += [line for lines in faults.values() for line in lines]
        scores = model.score(samples := [s for s in samples if not faults[s]])
    distances, matches = scores.by_class(model.gallery.labels)
    return [
        Match(sample.name, rank, model.classes[c], row[c], model.names[matched[c]])
        for sample, row, matched in zip(samples, distances, matches, strict=True)
        for rank, c in enumerate(np.argsort(row, kind="stable")[:top], 1)
    ]


def scored(
    model: Model, samples: Sequence[Sample], segments: Sequence[Segment], truth: Path
) -> Printout:
    """How well the timelines of these samples agree with the events that are marked in `truth`."""
    import pandas as pd

    from graslab.evaluation import timeline_scores

    reading, parts = model.form.reading, []
    for sample in samples:
        if own := [segment for segment in segments if segment.query == sample.name]:
            marked = timeline_scores.marked_in(truth, sample.sources[0], reading)
            parts.append(timeline_scores.counts(own, marked, reading.background is not None))
    table = pd.concat(parts).groupby(level=0).sum()

    def share(part: int, whole: int) -> str:
        return f"{100 * part / whole:.1f}% of {whole}" if whole else ""

    rows: list[list[Content]] = [
        [label, share(n.right, n.rows), share(n.found, n.said), share(n.found, n.marked)]
        for label, n in [("all", table.sum()), *table.iterrows()]
    ]
    overlap = f"{timeline_scores.LEAST_OVERLAP:.0%}"
    notes = [
        f"An event is found by a segment of its label that shares {overlap} of their joint length."
    ]
    notes += (
        []
        if reading.background
        else ["Unmarked rows do not count, as the model has no background."]
    )
    header = ["label", "rows right", "precision of events", "recall of events"]
    return Printout(f"Scored against {truth}", header, rows, notes)
