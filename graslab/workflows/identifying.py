"""Ranking a model's classes for unlabelled samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graslab.errors import UserError
from graslab.inputs.samples import Sample
from graslab.methods import Model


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
