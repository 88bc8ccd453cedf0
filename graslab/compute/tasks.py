"""The tasks that workers run.

A task names its inputs and rebuilds whatever the cache lacks. So it can run on any worker, in any
order, and again after a failure. Tasks that return nothing leave their results in the cache.
"""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from graslab import digests
from graslab.arrays import Array, Arrays
from graslab.compute.cache import Cache, CacheError
from graslab.core import nystroem, selection
from graslab.core.open_set import OpenSet
from graslab.core.scoring import Candidate, Sparse
from graslab.errors import UserError, error_context
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.groups import allowed
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source
from graslab.methods import selecting
from graslab.methods.encoded import gallery_of, labelled, points_in_memory, points_of
from graslab.methods.encoder import Encoder
from graslab.methods.selecting import Selected
from graslab.steps import Point, Scores
from graslab.steps.classifier import is_pairwise
from graslab.steps.decoded import Decoded
from graslab.steps.groups import folds
from graslab.steps.point_store import Tile

Samples = Sequence[Sample]


def read(wanted: list[tuple[Source, list[Encoder]]], fingerprints: Cache | None) -> list[str]:
    """Decode each file once for all its readers, and return a message for each unusable file."""
    problems = []
    for source, encoders in wanted:
        decoded: dict[bool, Decoded] = {}  # by whether it is in colour
        try:
            for encoder in encoders:
                colour = encoder.recipe.read.colour
                if colour not in decoded:
                    decoded[colour] = encoder.decode(source)
                encoder.read(source, decoded[colour])
            if fingerprints:
                fingerprint(source, fingerprints, decoded.get(False))
        except CacheError:
            raise
        except UserError as error:
            problems.append(str(error))
    return problems


def fingerprint_key(source: Source) -> str:
    code = digests.of_code("formats/*.py", "inputs/*.py", "imaging/likeness.py", "compute/tasks.py")
    return digests.digest("fingerprint", code, source.key)


def fingerprint(source: Source, cache: Cache, decoded: Decoded | None = None) -> Fingerprint:
    """Return a file's fingerprint, the summary by which copies are found, through the cache."""

    def compute() -> Arrays:
        *facts, signature, thumbnail = Fingerprint.of(decoded or source.decode())
        return {
            "facts": np.array(json.dumps(facts)),
            "signature": signature,
            "thumbnail": thumbnail,
        }

    stored = cache.fetch(fingerprint_key(source), compute)
    content, shape, seconds, padding = json.loads(stored["facts"].item())
    arrays = stored["signature"], stored["thumbnail"]
    return Fingerprint(tuple(content), tuple(shape), seconds, padding, *arrays)


def train(encoder: Encoder) -> None:
    """Train the encoder's trainable features steps, and leave the results in the cache."""
    encoder.detached()


def dry_run(name: str, encoder: Encoder, sample: Sample) -> None:
    """Take one sample through every step, so that a recipe that cannot work fails at once."""
    with error_context(name):
        points = labelled(points_in_memory(encoder.fit([sample]), [sample]), [sample])
        classifier = encoder.recipe.classify
        if is_pairwise(classifier):  # any other classifier may need more samples
            ((_, candidate),) = selection.select(classifier, points)
            candidate.fit(points).score(points.unlabelled())


def transform(encoder: Encoder, sources: list[Source]) -> None:
    """Run the expensive features step on some files, and leave the results in the cache."""
    encoder.costly_features(sources)


def embed(name: str, encoder: Encoder, samples: Samples) -> None:
    """Embed the samples, and leave the results in the cache."""
    with error_context(name):
        for _ in encoder.embed(samples):
            pass


def points(encoder: Encoder, samples: Samples, keep: bool) -> list[Point]:
    """Embed the samples, and return the results. With `keep`, cache them too."""
    return list(encoder.embed(samples, keep))


def compare(encoder: Encoder, gallery: Samples, kind: str, tile: Tile) -> None:
    """Compute one tile of a gallery's Gram matrix for a kind of kernel, and cache it."""
    points_of(encoder, gallery).store.gram_tile(kind, *tile)


def validate(name: str, encoder: Encoder, gallery: Samples, seed: int, probes: Samples) -> None:
    """Cross-validate a method at one of the settings being tuned, and cache the result."""
    with error_context(name):
        mask = selecting.mask_of(probes, gallery)
        selection.validate_method(encoder.recipe.classify, gallery_of(encoder, gallery, seed), mask)


def select(
    name: str, encoders: Mapping[str, Encoder], gallery: Samples, seed: int, probes: Samples
) -> list[tuple[Array, Selected]]:
    """Select a method's hyperparameters, and pair each selection with the rows of its probes."""
    with error_context(name):
        galleries = {tuned: gallery_of(one, gallery, seed) for tuned, one in encoders.items()}
        return list(selecting.select(encoders, galleries, gallery, probes))


def project(
    name: str, encoder: Encoder, landmarks: Samples, blocks: Sequence[Samples], candidate: Candidate
) -> None:
    """Compute the Nystroem coordinates of some blocks of a large gallery."""
    with error_context(name):
        known = points_of(encoder, landmarks).using(candidate.representations)
        for block in blocks:
            nystroem.project(points_of(encoder, block).subset(slice(None)), known)


def fit(name: str, encoder: Encoder, gallery: Samples, seed: int, candidate: Candidate) -> None:
    """Fit a classifier to a gallery, and leave the fit in the cache."""
    with error_context(name):
        candidate.fit(gallery_of(encoder, gallery, seed))


def score(
    encoder: Encoder,
    gallery: Samples,
    seed: int,
    probes: Samples,
    wanted: Sequence[tuple[str, Candidate, Array]],
    leaves_out: bool,
) -> list[Scores]:
    """Score one block of probes against one gallery. All candidates share the points of both.

    Args:
        wanted: Each candidate, with its method's name and the rows of the probes that it scores.
    """
    known = gallery_of(encoder, gallery, seed)
    places = {sample.key: k for k, sample in enumerate(gallery)}
    mask = allowed(probes, gallery) if leaves_out else None
    if leaves_out and all(probe.key in places for probe in probes):  # they share its Gram matrix
        unknown = known.take([places[probe.key] for probe in probes]).unlabelled()
    elif any(isinstance(candidate.classifier, Sparse) for _, candidate, _ in wanted):
        unknown = points_of(encoder, probes).subset(slice(None))
    else:
        unknown = points_of(encoder, probes)
    blocks = []
    for name, candidate, rows in wanted:
        own = unknown if len(rows) == len(probes) else unknown.take(rows)
        with error_context(name):
            if mask is None:
                blocks.append(candidate.fit(known).score(own))
            else:
                own_mask = mask if own is unknown else mask[rows]
                blocks.append(candidate.leave_out(own, known, own_mask))
    return blocks


def thresholds(
    selected: Selected, gallery: Samples, seed: int, probes: Samples, false_accepts: float
) -> Array:
    """Find each probe's open-set threshold, from the gallery samples outside its groups.

    A threshold is NaN where those samples hold too few classes to promise the false-accept rate.
    """
    open_set = OpenSet.fit(selected.candidate, gallery_of(selected.encoder, gallery, seed))
    found = np.empty(len(probes))
    for rows, kept in folds(allowed(probes, gallery)):
        threshold = open_set.among(kept).threshold(false_accepts)
        found[rows] = np.nan if threshold is None else threshold
    return found
