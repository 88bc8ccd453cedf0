"""Selecting all of a method's hyperparameters on a gallery. A run and a model both do it here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graslab.arrays import Array
from graslab.core import nystroem, selection, splits
from graslab.core.scoring import Candidate
from graslab.inputs.groups import allowed, table_of
from graslab.inputs.samples import Sample
from graslab.methods.encoder import Encoder
from graslab.methods.keys import digest_of
from graslab.steps import Classifier, Points


@dataclass(frozen=True, eq=False)
class Selected:
    """A method with nothing left to select.

    Attributes:
        tuned: The values of `tune` that won, in words; empty if nothing was tuned.
        encoder: For a large gallery, it computes only the selected representations.
    """

    tuned: str
    encoder: Encoder
    candidate: Candidate

    @cached_property
    def key(self) -> str:
        """The key of its classifier and representations, which leaves the encoder aside."""
        return digest_of([self.candidate.classifier, self.candidate.representations])


def select(
    encoders: Mapping[str, Encoder],
    galleries: Mapping[str, Points],
    gallery: Sequence[Sample],
    probes: Sequence[Sample] = (),
) -> Iterator[tuple[Array, Selected]]:
    """Select for each probe from the gallery samples that it may meet.

    Args:
        encoders: One for each combination of the values of `tune`, by its description.
        galleries: The labelled points that each of them makes of the gallery.
        probes: Only their groups are read. Without any, the whole gallery makes one selection.

    Yields:
        The rows of some probes, and what was selected for them.
    """
    options = [(encoder.recipe.classify, galleries[tuned]) for tuned, encoder in encoders.items()]
    (first, points), *others = options
    if nystroem.is_large(first, len(gallery)):
        for rows, members in subsamples(gallery, probes):
            training = [(classifier, own.subset(members)) for classifier, own in options]
            ((_, tuned, candidate),) = _search(list(encoders), training, None)
            candidate = nystroem.scaled_up(candidate, len(gallery), len(points.class_names))
            encoder = encoders[tuned].narrowed(candidate.representations.names)
            yield rows, Selected(tuned, encoder, candidate)
        return
    mask = mask_of(probes, gallery) if others or selection.has_options(first, points) else None
    for rows, tuned, candidate in _search(list(encoders), options, mask):
        rows = np.arange(max(1, len(probes))) if mask is None else rows
        yield rows, Selected(tuned, encoders[tuned], candidate)


def mask_of(probes: Sequence[Sample], gallery: Sequence[Sample]) -> Array | None:
    """Mark the pairs that may meet. There is no mask if every probe meets the whole gallery."""
    return allowed(probes, gallery) if any(probe.groups for probe in probes) else None


def subsamples(gallery: Sequence[Sample], probes: Sequence[Sample]) -> list[tuple[Array, Array]]:
    """Pick the subsamples on which a large gallery selects, each with the rows of its probes.

    A probe that shares a group with the first subsample gets what a second one selects.
    """
    labels = np.unique([sample.label for sample in gallery], return_inverse=True)[1]
    leaves_out = any(probe.groups for probe in probes)
    parts = splits.disjoint_subsamples(labels, table_of(gallery).units, 2 if leaves_out else 1)
    in_first = frozenset().union(*(gallery[member].groups for member in parts[0]))
    turns = np.array([not probe.groups.isdisjoint(in_first) for probe in probes] or [False])
    return [(np.flatnonzero(turns == turn), parts[turn]) for turn in map(int, np.unique(turns))]


def _search(
    names: Sequence[str], options: Sequence[tuple[Classifier, Points]], mask: Array | None
) -> Iterator[tuple[Array, str, Candidate]]:
    """Select among the values of `tune`, and then within the method that wins."""
    for rows, winner in selection.tune(options, mask):
        own_mask = None if mask is None else mask[rows]
        for own_rows, candidate in selection.select(*options[winner], own_mask):
            yield rows[own_rows], names[winner], candidate
