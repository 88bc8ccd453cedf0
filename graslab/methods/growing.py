"""Adding samples to a fitted method and removing classes from it, by fitting afresh."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from graslab.errors import listing
from graslab.inputs import excerpts, leakage
from graslab.inputs.samples import Sample
from graslab.methods import stored_samples
from graslab.methods.encoded import Embed
from graslab.methods.encoder import Encoder
from graslab.methods.fitted import FittedMethod
from graslab.methods.fitting import fit


def with_samples(
    fitted: FittedMethod, samples: Sequence[Sample], embed: Embed = Encoder.embed
) -> FittedMethod:
    """Refit a method to its stored samples and some more, which must be validated already.

    Samples that the method already holds are skipped.
    """
    if fitted.gallery.samples[0].fingerprint:
        samples = leakage.with_fingerprints(samples)
    old, offered = _in_one_storage_form(fitted, samples, embed)
    is_new = _are_new(old, offered)
    new = [sample for sample, wanted in zip(offered, is_new, strict=True) if wanted]
    grown = _refitted(fitted, (*old, *new), embed)
    if fitted.timeline is None or _has_its_recordings(fitted):
        return grown
    events = [sample for sample, wanted in zip(samples, is_new, strict=True) if wanted]
    if not events:
        return replace(grown, timeline=fitted.timeline)
    schema = fitted.timeline.gallery.schema
    if schema.kind == "series":
        events = list(stored_samples.series_in_memory(events))
    windows = excerpts.timeline_windows(events, schema.options.background, schema.length)
    old, new_windows = _in_one_storage_form(fitted.timeline, _as_plain_series(windows), embed)
    return replace(grown, timeline=_refitted(fitted.timeline, (*old, *new_windows), embed))


def without_classes(fitted: FittedMethod, labels: Collection[str]) -> FittedMethod:
    """Refit a method without the classes that have these labels.

    The time steps of removed events are also removed from the stored recordings.
    """
    removed = [sample for sample in fitted.gallery.samples if sample.label in labels]
    kept = [sample for sample in fitted.gallery.samples if sample.label not in labels]
    if _has_its_recordings(fitted):
        return _refitted(fitted, excerpts.without_rows_of(removed, kept))
    shrunk = _refitted(fitted, kept)
    if fitted.timeline is None:
        return shrunk
    windows = fitted.timeline.gallery.samples
    overlaps = excerpts.overlaps_any(windows, removed)
    kept = []
    for window, overlaps_removed in zip(windows, overlaps, strict=True):
        if not overlaps_removed and window.label not in labels:
            kept.append(window)
    return replace(shrunk, timeline=_refitted(fitted.timeline, kept) if kept else None)


def _has_its_recordings(fitted: FittedMethod) -> bool:
    """Tell whether a method stores the whole recordings that its samples were cut from.

    Videos are too large to store, and earlier releases stored only a timeline's windows.
    """
    return excerpts.has_excerpts(fitted.gallery.samples)


def _as_plain_series(windows: Sequence[Sample]) -> list[Sample]:
    """Give each window of a series its own array, as earlier releases stored their windows."""
    plain = []
    for window in windows:
        (source,) = window.sources
        if source.kind == "series":
            source = replace(source, origin=source.excerpt, span=None)
        plain.append(replace(window, sources=(source,)))
    return plain


def _refitted(
    fitted: FittedMethod, samples: Sequence[Sample], embed: Embed = Encoder.embed
) -> FittedMethod:
    """Fit the same method afresh to these samples, and keep its trained features steps."""
    options = fitted.options
    if samples[0].point and not fitted.gallery.samples[0].point:
        # The gallery is stored as points from now on, so the steps can no longer change.
        options = {"": fitted.encoder.recipe}
    gallery = fitted.gallery.with_samples(samples)
    trained = fitted.encoder.trained
    return fit(options, gallery, fitted.seed, fitted.name, embed=embed, trained=trained)


def _in_one_storage_form(
    fitted: FittedMethod, new: Sequence[Sample], embed: Embed
) -> tuple[Sequence[Sample], Sequence[Sample]]:
    """Return a model's samples and new ones, both as raw values if possible, else as embeddings."""
    old = fitted.gallery.samples
    encoder = fitted.encoder
    if not old[0].point:
        if old[0].kind == "series":
            new = stored_samples.series_in_memory(new)
            is_from_an_earlier_release = fitted.timeline and not _has_its_recordings(fitted)
            if is_from_an_earlier_release:
                new = _as_plain_series(new)
            return old, new
        if values := stored_samples.as_values(encoder, new):
            return old, values
        old = stored_samples.as_points(old, embed(encoder, old))
    points = list(embed(encoder, new))
    # Release 0.4.0 could store more representations than its steps went on to compute.
    common = [factor for factor in points[0] if factor in (old[0].point or {})]
    old_points = ({factor: (s.point or {})[factor] for factor in common} for s in old)
    new_points = ({factor: point[factor] for factor in common} for point in points)
    return stored_samples.as_points(old, old_points), stored_samples.as_points(new, new_points)


def _are_new(old: Sequence[Sample], offered: Sequence[Sample]) -> list[bool]:
    """Tell, for each offered sample, whether its content is absent from the old samples.

    Raise if a sample is there already under another label.
    """
    labels_of = defaultdict(set)
    for sample in old:
        labels_of[stored_samples.content_of(sample)].add(sample.label)
    held_as = [labels_of[stored_samples.content_of(sample)] for sample in offered]
    clashes = [
        f"{sample.name} as '{sample.label}', held as '{min(labels)}'"
        for sample, labels in zip(offered, held_as, strict=True)
        if labels and sample.label not in labels
    ]
    if clashes:
        raise listing(
            "The model already holds these samples, under other labels. Remove one of each pair:",
            clashes,
        )
    return [not labels for labels in held_as]
