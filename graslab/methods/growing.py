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
    """Fit to the stored samples and to some more, which conform. Any that it holds are skipped."""
    if fitted.gallery.samples[0].fingerprint:
        samples = leakage.with_fingerprints(samples)
    old, offered = _stored_alike(fitted, samples, embed)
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
    old, new_windows = _stored_alike(fitted.timeline, _as_plain_series(windows), embed)
    return replace(grown, timeline=_refitted(fitted.timeline, (*old, *new_windows), embed))


def without_classes(fitted: FittedMethod, labels: Collection[str]) -> FittedMethod:
    """Fit to the other classes alone. No time step of a removed event stays in a recording."""
    removed = [sample for sample in fitted.gallery.samples if sample.label in labels]
    kept = [sample for sample in fitted.gallery.samples if sample.label not in labels]
    if _has_its_recordings(fitted):
        return _refitted(fitted, excerpts.without_rows_of(removed, kept))
    shrunk = _refitted(fitted, kept)
    if fitted.timeline is None:
        return shrunk
    windows = fitted.timeline.gallery.samples
    touches = excerpts.overlaps_any(windows, removed)
    kept = [
        w for w, touch in zip(windows, touches, strict=True) if not (touch or w.label in labels)
    ]
    return replace(shrunk, timeline=_refitted(fitted.timeline, kept) if kept else None)


def _has_its_recordings(fitted: FittedMethod) -> bool:
    """Videos are too large to store, and earlier releases stored only a timeline's windows."""
    return excerpts.has_excerpts(fitted.gallery.samples)


def _as_plain_series(windows: Sequence[Sample]) -> list[Sample]:
    """Cut windows out of their recordings, to join those that an earlier release stored."""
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
    options = fitted.options
    if (
        samples[0].point and not fitted.gallery.samples[0].point
    ):  # which fixes the steps from now on
        options = {"": fitted.encoder.recipe}
    gallery, trained = fitted.gallery.with_samples(samples), fitted.encoder.trained
    return fit(options, gallery, fitted.seed, fitted.name, embed=embed, trained=trained)


def _stored_alike(
    fitted: FittedMethod, new: Sequence[Sample], embed: Embed
) -> tuple[Sequence[Sample], Sequence[Sample]]:
    """Bring the old samples and the new into one form: as values if both can be, or as points."""
    old, encoder = fitted.gallery.samples, fitted.encoder
    if not old[0].point:
        if old[0].kind == "series":
            new = stored_samples.series_in_memory(new)
            is_from_an_earlier_release = fitted.timeline and not _has_its_recordings(fitted)
            return old, _as_plain_series(new) if is_from_an_earlier_release else new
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
        raise listing("The model holds these under other labels. Remove one of each:", clashes)
    return [not labels for labels in held_as]
