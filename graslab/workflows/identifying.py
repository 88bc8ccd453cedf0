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
    """One ranked class for a query, with its distance and the gallery sample that matched."""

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
    """List the `top` nearest classes of each query sample.

    A sample that cannot be read is skipped, and the reason is appended to `problems`.
    """
    fitted = model.fitted
    names = model.names
    classes = model.classes
    try:
        scores = fitted.score(samples, embed)
    except UserError:
        faults = {sample: list(fitted.query_encoder.problems([sample])) for sample in samples}
        if not any(faults.values()):
            raise
        for lines in faults.values():
            problems.extend(lines)
        samples = [sample for sample in samples if not faults[sample]]
        scores = fitted.score(samples, embed)
    distances, matches = scores.by_class(fitted.labels)
    ranked = []
    for sample, row, matched in zip(samples, distances, matches, strict=True):
        nearest = np.argsort(row, kind="stable")[:top]
        for rank, c in enumerate(nearest, 1):
            ranked.append(Match(sample.name, rank, classes[c], row[c], names[matched[c]]))
    return ranked


def scored(
    model: Model, samples: Sequence[Sample], segments: Sequence[Segment], truth: Path
) -> Printout:
    """Tabulate how well the predicted segments agree with the events marked in the file `truth`.

    The table gives, for each label and for all, the accuracy by row and the precision and recall of
    events.
    """
    import pandas as pd

    from graslab.evaluation import timeline_scores

    options = model.schema.options
    parts = []
    for sample in samples:
        own = [segment for segment in segments if segment.query == sample.name]
        if own:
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
        f"An event counts as found if a segment with its label overlaps it by {overlap} of their "
        "union."
    ]
    if not options.background:
        notes.append("Unmarked rows are not scored, as the model has no 'background' label.")
    header = ["label", "rows right", "precision of events", "recall of events"]
    return Printout(f"Scored against {truth}", header, rows, notes)
