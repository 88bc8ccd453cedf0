"""Selecting all of a method's hyperparameters on a gallery, for both runs and models."""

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
    """The outcome of selection: an encoder and a classifier with all hyperparameters fixed.

    Attributes:
        tuned: The values of `tune` that won, in words; empty if nothing was tuned.
        encoder: The winning encoder. For a large gallery, it computes only the selected
            representations.
    """

    tuned: str
    encoder: Encoder
    candidate: Candidate

    @cached_property
    def key(self) -> str:
        """A hash of the selected classifier and representations, which ignores the encoder."""
        return digest_of([self.candidate.classifier, self.candidate.representations])


def select(
    encoders: Mapping[str, Encoder],
    galleries: Mapping[str, Points],
    gallery: Sequence[Sample],
    probes: Sequence[Sample] = (),
) -> Iterator[tuple[Array, Selected]]:
    """Select hyperparameters for each probe, by cross-validation within the gallery.

    Only gallery samples that share no group with a probe, such as its person, select for it.

    Args:
        encoders: One for each combination of the values of `tune`, by its description.
        galleries: The gallery's labelled points from each encoder, under the same keys.
        probes: The probes, of which only the groups are read. If there are none, the whole
            gallery makes one selection.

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
    mask = None
    if others or selection.has_options(first, points):
        mask = mask_of(probes, gallery)
    for rows, tuned, candidate in _search(list(encoders), options, mask):
        if mask is None:
            rows = np.arange(max(1, len(probes)))
        yield rows, Selected(tuned, encoders[tuned], candidate)


def mask_of(probes: Sequence[Sample], gallery: Sequence[Sample]) -> Array | None:
    """Mark the pairs, (probes, gallery), that share no group and so may be compared.

    Return None if no probe has a group, as every probe then meets the whole gallery.
    """
    return allowed(probes, gallery) if any(probe.groups for probe in probes) else None


def subsamples(gallery: Sequence[Sample], probes: Sequence[Sample]) -> list[tuple[Array, Array]]:
    """Pick the subsamples of a large gallery on which hyperparameters are selected.

    Each item holds the rows of some probes and the gallery positions of their subsample. A probe
    that shares a group with the first subsample gets a second, disjoint one.
    """
    labels = np.unique([sample.label for sample in gallery], return_inverse=True)[1]
    leaves_out = any(probe.groups for probe in probes)
    parts = splits.disjoint_subsamples(labels, table_of(gallery).units, 2 if leaves_out else 1)
    in_first = frozenset().union(*(gallery[member].groups for member in parts[0]))
    overlaps_first = [not probe.groups.isdisjoint(in_first) for probe in probes]
    part_of_probe = np.array(overlaps_first or [False], int)
    return [
        (np.flatnonzero(part_of_probe == k), parts[k]) for k in np.unique(part_of_probe).tolist()
    ]


def _search(
    names: Sequence[str], options: Sequence[tuple[Classifier, Points]], mask: Array | None
) -> Iterator[tuple[Array, str, Candidate]]:
    """Select among a config's `tune` settings, and then the winner's other hyperparameters."""
    for rows, winner in selection.tune(options, mask):
        own_mask = None if mask is None else mask[rows]
        for own_rows, candidate in selection.select(*options[winner], own_mask):
            yield rows[own_rows], names[winner], candidate
