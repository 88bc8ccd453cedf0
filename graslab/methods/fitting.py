"""Fitting a method to a gallery. Adding or removing samples also refits through this module."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from graslab.arrays import Arrays
from graslab.core import nystroem, open_set
from graslab.core.calibration import Calibration
from graslab.core.open_set import OpenSet
from graslab.core.scoring import Sparse
from graslab.errors import notice
from graslab.inputs import excerpts, leakage
from graslab.inputs.gallery import Gallery
from graslab.inputs.samples import Sample
from graslab.methods import selecting, stored_samples
from graslab.methods.encoded import Embed, labelled, points_in_memory, points_of
from graslab.methods.encoder import ArrayCache, Encoder
from graslab.methods.fitted import FittedMethod
from graslab.methods.recipe import Recipe
from graslab.steps import Points
from graslab.steps.abilities import DescribesParts
from graslab.steps.point_store import PointStore


def fit(
    options: Recipe | Mapping[str, Recipe],
    gallery: Gallery,
    seed: int = 0,
    name: str = "",
    *,
    embed: Embed = Encoder.embed,
    cache: ArrayCache | None = None,
    trained: dict[int, Arrays] | None = None,
) -> FittedMethod:
    """Select a method's hyperparameters on a gallery, and return the method fitted to it.

    If the gallery's samples are events within recordings, a second method is fitted to windows of
    those recordings, for timelines.

    Args:
        options: A recipe, or several to select among, by their tuned values in words.
        name: What messages call the method.
        embed: The function that computes points. It may use workers, and changes no result.
        cache: A store for each file's intermediate arrays. The fitted method does not refer to it.
        trained: The arrays of features steps that are trained already. They take the place of
            the gallery's `training` samples.
    """
    if isinstance(options, Recipe):
        options = {"": options}
    if not trained:
        next(iter(options.values())).check(gallery, name or "this method")
    if gallery.schema.kind == "series" and not gallery.samples[0].point:
        gallery = gallery.with_samples(stored_samples.series_in_memory(gallery.samples))
    encoders = {
        tuned: Encoder(recipe, gallery.training, cache, trained or {})
        for tuned, recipe in options.items()
    }
    fitted = _fitted(name, encoders, gallery, seed, embed)
    if not excerpts.has_excerpts(gallery.samples):
        return fitted
    windows = excerpts.timeline_windows(gallery.samples, gallery.schema.options.background)
    encoders = {tuned: _for_windows(encoder) for tuned, encoder in encoders.items()}
    window_gallery = replace(gallery.with_samples(windows), finds_runs=False, finds_copies=False)
    return replace(fitted, timeline=_fitted(name, encoders, window_gallery, seed, embed))


def _for_windows(encoder: Encoder) -> Encoder:
    """Restrict an encoder to the representations that suit short windows of a long recording.

    The encoder is unchanged if its embedding names none.
    """
    embedding = encoder.recipe.embed
    if isinstance(embedding, DescribesParts):
        return encoder.narrowed(embedding.of_parts)
    return encoder


def _fitted(
    name: str, given: Mapping[str, Encoder], gallery: Gallery, seed: int, embed: Embed
) -> FittedMethod:
    """Group dependent samples, select among the encoders, store the gallery and fit to it."""
    # Group the samples that cross-validation must keep together. No method affects this.
    samples = grouped = gallery.samples
    if gallery.finds_runs or gallery.finds_copies:
        samples = grouped = leakage.with_fingerprints(samples)
    if gallery.finds_copies:
        copies, bursts = leakage.copy_groups(samples)
        grouped = leakage.in_groups(grouped, copies)
        count = sum(map(bool, copies))
        if count:
            notice(
                f"Cross-validation keeps {count:,} samples apart from their copies or near copies."
            )
        if bursts:
            notice(leakage.on_bursts(bursts))
    if gallery.finds_runs:
        runs = leakage.run_groups(grouped)
        if any(runs):
            grouped = leakage.in_groups(grouped, runs)
            notice(
                "Successive samples of a class are alike, as in a recording, so cross-validation "
                "never scores a sample against its neighbours. If they are independent, add --set "
                "neighbours=allowed."
            )

    # Select the hyperparameters. A large gallery is never embedded whole for that.
    encoders = {tuned: encoder.fit(samples) for tuned, encoder in given.items()}
    is_large = nystroem.is_large(next(iter(given.values())).recipe.classify, len(samples))
    galleries: dict[str, Points] = {}
    for tuned, one in encoders.items():
        alike = (
            galleries[key] for key in galleries if encoders[key].recipe.embeds_like(one.recipe)
        )
        points = next(alike, None)  # recipes that differ only in the classifier share points
        if points is None:
            make_points = points_of if is_large else points_in_memory
            points = labelled(make_points(one, samples, embed), grouped, seed)
        galleries[tuned] = points
    ((_, selected),) = selecting.select(encoders, galleries, grouped)
    encoder = encoders[selected.tuned]
    candidate = selected.candidate
    if selected.tuned:
        notice(f"Cross-validation selected {selected.tuned}.")
    if is_large:
        notice(
            "The gallery is large, so hyperparameters were selected on a subsample: "
            f"{candidate.description}."
        )

    # Store the samples. Points keep every representation, as a later fit may select others.
    points = galleries[selected.tuned]
    stored = _as_values(encoder, samples, points.store.stored_bytes)
    options = {tuned: one.recipe for tuned, one in given.items()}
    if not stored:
        if is_large:
            points = labelled(points_in_memory(encoder, samples, embed), grouped, seed)
        stored = stored_samples.as_points(samples, points.store.load(points.indices))
        options = {
            tuned: one.recipe
            for tuned, one in encoders.items()
            if one.recipe.embeds_like(encoder.recipe)
        }
    elif is_large:
        make_points = points_of if isinstance(candidate.classifier, Sparse) else points_in_memory
        points = labelled(make_points(selected.encoder, samples, embed), grouped, seed)

    stored_gallery = replace(gallery, samples=stored, training=())
    fitted = FittedMethod(name, options, stored_gallery, encoder.detached(), candidate.fit(points))
    if fitted.classifier.positions is None:
        return fitted
    return _with_landmarks_only(fitted, points)


def _as_values(
    encoder: Encoder, samples: tuple[Sample, ...], point_bytes: int
) -> tuple[Sample, ...]:
    """Return the samples with raw values in memory, or () if a model should store embeddings."""
    if samples[0].kind == "series":
        return () if samples[0].point else samples
    is_worthwhile = stored_samples.are_worth_their_values(encoder, samples, point_bytes)
    return stored_samples.as_values(encoder, samples) if is_worthwhile else ()


def _with_landmarks_only(fitted: FittedMethod, gallery: Points) -> FittedMethod:
    """Return the method with only its landmarks (the points that scoring needs) in memory.

    The calibration and the open-set statistics need the whole gallery, so they are computed now.
    """
    candidate = fitted.classifier.candidate
    support = fitted.classifier.support
    in_memory = PointStore(support.embedding, list(support.store.load(support.indices)))
    support = replace(support.take(slice(None)), store=in_memory, indices=np.arange(len(support)))
    can_refuse = open_set.can_refuse(candidate.classifier, gallery.labels)
    return replace(
        fitted,
        classifier=replace(fitted.classifier, support=support),
        given_calibration=Calibration.fit(candidate, gallery),
        given_known_distances=open_set.known_distances(candidate, gallery),
        given_open_set=OpenSet.fit(candidate, gallery) if can_refuse else None,
    )
