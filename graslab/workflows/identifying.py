"""Ranking a model's classes for unlabelled samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graslab.datasets.samples import Sample
from graslab.methods import Model


class Match(NamedTuple):
    query: str
    rank: int
    label: str
    distance: float
    match: str  # the gallery sample


def identify(model: Model, samples: Sequence[Sample], top: int) -> list[Match]:
    """For each query, its `top` nearest classes."""
    distances, matches = model.score_samples(samples).by_class(model.gallery.labels)
    return [
        Match(sample.name, rank, model.classes[c], row[c], model.names[matched[c]])
        for sample, row, matched in zip(samples, distances, matches, strict=True)
        for rank, c in enumerate(np.argsort(row, kind="stable")[:top], 1)
    ]
