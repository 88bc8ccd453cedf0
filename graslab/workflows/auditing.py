"""The audit of a user's own data: copies, dependent samples and confounds. No method has a say."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from graslab.compute.study import Study
from graslab.errors import listing
from graslab.evaluation import giveaways
from graslab.evaluation.trials import WITH_NEIGHBOURS, Trial, meets_its_own
from graslab.inputs import leakage
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.groups import RECORDING, SAMPLE
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source

Fingerprints = Mapping[Source, Fingerprint]


def samples_to_audit(study: Study) -> list[Sample]:
    """A known data set is taken as published, though a few of its images may be copies."""
    trials = study.trials if study.config.is_own else []
    return [sample for trial in trials for sample in (*trial.gallery, *trial.probes)]


def audited(study: Study, prints: Fingerprints) -> Study:
    """Keep dependent samples apart, and add the trials as they were in a split beside those."""
    if not study.config.is_own:
        return study
    protocol, design = study.config.protocol, study.design
    trials, remarks, counts = [], list(study.remarks), {}
    for split, group in groupby(study.trials, lambda trial: trial.split):
        own, counts[split] = list(group), design.counts[split]
        for trial in own:
            check_copies(trial, prints)
        apart, evidence = own, ""
        if protocol.neighbours == "apart":
            apart, evidence = _kept_apart(own, study, prints)
        trials += apart
        if evidence and any(trial.leaves_out for trial in apart):
            name = split + WITH_NEIGHBOURS
            trials += [replace(trial, split=name) for trial in own]
            counts[name] = counts[split]
            remarks.append(
                f"'{split}' keeps neighbours apart, as {evidence}; '{name}' lets them meet, and so "
                "measures memory. To name the recordings or people yourself, give the data a "
                "column or an array called 'groups'."
            )
        remarks += giveaways.remarks(apart[0], design.table, prints)
    return Study(study.config, replace(design, trials=trials, counts=counts), remarks)


def check_copies(trial: Trial, prints: Fingerprints) -> None:
    """Refuse a trial in which a probe meets its own pixels, under any name or label.

    A blank has no digest. Two people in one photo are no copies: they differ in both their labels
    and their eyes.
    """
    known = defaultdict(list)
    for sample in trial.gallery:
        for source in sample.sources:
            known[prints[source].digests].append((sample, source))
    copies = []
    for probe in trial.probes:
        for source in (source for source in probe.sources if prints[source].digests):
            for other, twin in known[prints[source].digests]:
                is_same_subject = probe.label == other.label or source.geometry == twin.geometry
                if is_same_subject and probe.groups.isdisjoint(other.groups):
                    copies.append(" and ".join(sorted([str(source), str(twin)])))
    if copies:
        raise listing(
            f"In the split '{trial.split}', a probe has a copy in the gallery. Remove one of:",
            copies,
        )


def _kept_apart(trials: list[Trial], study: Study, prints: Fingerprints) -> tuple[list[Trial], str]:
    """Find the groups in the trials of one split, and say what shows them.

    Where the data itself parts gallery from probes, their order says nothing, and only shared rows
    can join the two.
    """
    every = {s.identity: s for trial in trials for s in (*trial.gallery, *trial.probes)}
    place = {name: k for k, name in enumerate(study.design.table["sample"])}
    samples = sorted(every.values(), key=lambda sample: place.get(sample.name, 0))
    split = study.config.protocol.split(trials[0].split)
    is_one_pool = bool(split.leave_out or split.draw)
    kinds = {kind for sample in samples for kind, _ in sample.origins} - {SAMPLE}
    if is_one_pool and kinds == {RECORDING} and any(map(_meets_its_recording, trials)):
        found, evidence = leakage.with_recordings_apart(leakage.with_fingerprints(samples, prints))
    elif not leakage.are_unknown(samples):
        return trials, ""
    elif not is_one_pool and (pairs := _overlaps_across(trials[0], samples)):
        found, is_one_pool = leakage.in_recordings(samples, pairs), True
        evidence = leakage.OVERLAP.format(len(set().union(*pairs)))
    else:
        tested = samples if is_one_pool else trials[0].gallery
        found, evidence = leakage.with_found_groups(leakage.with_fingerprints(tested, prints))
    if not evidence:
        return trials, ""
    changed = {sample.identity: replace(sample, fingerprint=None) for sample in found}

    def grouped(side: tuple[Sample, ...]) -> tuple[Sample, ...]:
        return tuple(changed.get(sample.identity, sample) for sample in side)

    return [
        replace(
            t, gallery=grouped(t.gallery), probes=grouped(t.probes) if is_one_pool else t.probes
        )
        for t in trials
    ], evidence


def _meets_its_recording(trial: Trial) -> bool:
    return meets_its_own(trial, lambda sample: sample.origins_of(RECORDING))


def _overlaps_across(trial: Trial, samples: list[Sample]) -> list[tuple[int, int]]:
    """List the pairs of series that share rows, if any such pair joins a probe to the gallery."""
    pairs, probes = leakage.overlapping(samples), set(trial.probes)
    return pairs if any((samples[a] in probes) != (samples[b] in probes) for a, b in pairs) else []
