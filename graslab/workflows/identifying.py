"""Ranking a model's classes for unlabelled samples."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graslab.errors import UserError
from graslab.inputs.samples import Sample
from graslab.methods import Model
from graslab.methods.encoded import Embed
from graslab.methods.encoder import Encoder
from graslab.methods.timelines import Segment
from graslab.report.printout import Content, Printout


class Match(NamedTuple):
    query: str
    rank: int
    label: str
    distance: float
    match: str  # the gallery sample


def identify(
    model: Model,
    samples: Sequence[Sample],
    top: int,
    problems: list[str],
    embed: Embed = Encoder.embed,
) -> list[Match]:
    """List the `top` nearest classes of each query. One that cannot be read joins `problems`."""
    fitted, names, classes = model.fitted, model.names, model.classes
    try:
        scores = fitted.score(samples, embed)
    except UserError:
        faults = {sample: list(fitted.query_encoder.problems([sample])) for sample in samples}
        if not any(faults.values()):
            raise
        problems += [line for lines in faults.values() for line in lines]
        scores = fitted.score(samples := [s for s in samples if not faults[s]], embed)
    distances, matches = scores.by_class(fitted.labels)
    return [
        Match(sample.name, rank, classes[c], row[c], names[matched[c]])
        for sample, row, matched in zip(samples, distances, matches, strict=True)
        for rank, c in enumerate(np.argsort(row, kind="stable")[:top], 1)
    ]


def scored(
    model: Model, samples: Sequence[Sample], segments: Sequence[Segment], truth: Path
) -> Printout:
    """How well the timelines of these samples agree with the events that are marked in `truth`."""
    import pandas as pd

    from graslab.evaluation import timeline_scores

    options, parts = model.schema.options, []
    for sample in samples:
        if own := [segment for segment in segments if segment.query == sample.name]:
            marked = timeline_scores.marked_in(truth, sample.sources[0], options)
            parts.append(timeline_scores.counts(own, marked, options.background is not None))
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
        if options.background
        else ["Unmarked rows do not count, as the model has no background."]
    )
    header = ["label", "rows right", "precision of events", "recall of events"]
    return Printout(f"Scored against {truth}", header, rows, notes)
