"""Ranking a model's classes for unlabelled samples."""

from collections.abc import Mapping, Sequence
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

UNSURE = "unsure"
PROBABILITY_DIGITS = 4


class Match(NamedTuple):
    """One ranked class for a query, with its distance and the gallery sample that matched."""

    query: str
    rank: int
    label: str
    distance: float
    match: str  # the gallery sample
    probability: float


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
    probabilities = fitted.calibration.probabilities(distances)
    ranked = []
    for k, sample in enumerate(samples):
        nearest = np.argsort(distances[k], kind="stable")[:top]
        for rank, c in enumerate(nearest, 1):
            probability = round(float(probabilities[k, c]), PROBABILITY_DIGITS)
            match = names[matches[k, c]]
            ranked.append(Match(sample.name, rank, classes[c], distances[k, c], match, probability))
    return ranked


def with_unsure(ranked: Sequence[Match], least_probability: float) -> list[Match]:
    """Give each query whose first class is too improbable just one row, with the label "unsure"."""
    unsure = {m.query for m in ranked if m.rank == 1 and m.probability < least_probability}
    kept = (match for match in ranked if match.rank == 1 or match.query not in unsure)
    return [match._replace(label=UNSURE) if match.query in unsure else match for match in kept]


def accuracy(
    ranked: Sequence[Match], labels: Mapping[str, str], classes: Sequence[str], least: float
) -> str:
    """Say how many of the labelled queries were answered rightly, or give "" if none has a label.

    A label counts only if it is one of the model's classes, as it may be just a folder's name.
    """
    known = set(classes)
    firsts = [match for match in ranked if match.rank == 1]
    labelled = [match for match in firsts if labels.get(match.query) in known]
    if not labelled:
        return ""

    def share(matches: Sequence[Match]) -> str:
        right = sum(match.label == labels[match.query] for match in matches)
        return f"{right:,} of {len(matches):,} ({100 * right / len(matches):.1f}%)"

    text = f"Accuracy on the queries whose labels the model knows: {share(labelled)}."
    answered = [match for match in labelled if match.probability >= least]
    if 0 < len(answered) < len(labelled):
        text += f" Without the {len(labelled) - len(answered):,} unsure ones: {share(answered)}."
    if len(labelled) < len(firsts):
        text += f" The other {len(firsts) - len(labelled):,} queries are not counted."
    return text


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
