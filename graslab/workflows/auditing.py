"""The audit of a user's own data: copies, neighbours and confounds. No method has a say in it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from graslab.compute.study import Study
from graslab.errors import UserError, some
from graslab.evaluation import confounds
from graslab.evaluation.protocol import Split
from graslab.evaluation.trials import NEIGHBOURS_APART, WITH_NEIGHBOURS, Trial, meets_its_own
from graslab.inputs import leakage
from graslab.inputs.fingerprints import Fingerprint
from graslab.inputs.groups import COPIES, COPY, PERSON, RECORDING, RUN, TAKE
from graslab.inputs.samples import Group, Sample
from graslab.inputs.sources import Source

Fingerprints = Mapping[Source, Fingerprint]
Found = dict[tuple[str, str, str], frozenset[Group]]  # the new groups of samples, by their identity
MOST_DROPPED = 0.5  # of a trial's probes. If more have copies, each is scored without its own.


def samples_to_audit(study: Study) -> list[Sample]:
    """A known data set is taken as published, though a few of its images may be copies."""
    trials = study.trials if study.config.is_own else []
    return [sample for trial in trials for sample in (*trial.gallery, *trial.probes)]


def audited(study: Study, prints: Fingerprints) -> Study:
    """Keep copies apart. Where neighbours may be dependent, give a split for each assumption."""
    if not study.config.is_own:
        return study
    protocol, design = study.config.protocol, study.design
    place = {name: k for k, name in enumerate(design.table["sample"])}
    every = {sample.identity: sample for sample in samples_to_audit(study)}.values()
    samples = leakage.with_fingerprints(sorted(every, key=lambda s: place.get(s.name, 0)), prints)
    copies, trials, cautions, counts = Found(), list[Trial](), list[str](), {}
    if protocol.copies == "apart":
        groups, bursts = leakage.copy_groups(samples)
        copies = _found(samples, groups)
        cautions += [leakage.on_bursts(bursts)] if bursts else []
    pool = {sample.identity: sample for sample in samples}
    for name, group in groupby(study.trials, lambda trial: trial.split):
        given, split = list(group), protocol.split(name)
        cautions += _on_copies(given, copies, split)
        ends = {name: [_without_copies(trial, copies, split) for trial in given]}
        if protocol.neighbours == "apart":
            ends = _with_neighbours_apart(ends[name], pool, split)
        cautions += _on_single_bursts(next(iter(ends.values()))[0], is_a_range=len(ends) > 1)
        for end, own in ends.items():
            trials += [_without_lone_probes(replace(trial, split=end)) for trial in own]
            counts[end] = design.counts[name]
        cautions += confounds.remarks(replace(trials[-1], split=name), design.table, prints)
    cautions = list(dict.fromkeys(cautions))
    return replace(study, design=replace(design, trials=trials, counts=counts), cautions=cautions)


def _found(samples: Sequence[Sample], groups: Sequence[frozenset[Group]]) -> Found:
    return {sample.identity: own for sample, own in zip(samples, groups, strict=True) if own}


def _grouped(samples: Sequence[Sample], found: Found) -> tuple[Sample, ...]:
    return leakage.in_groups(samples, [found.get(s.identity, frozenset()) for s in samples])


def _probes_with_copies(trial: Trial, copies: Found) -> list[Sample]:
    """List the probes that would meet a copy of themselves, for all that the protocol says."""
    holders = defaultdict(set)  # for each group of copies, the protocol's groups of its members
    for sample in trial.gallery:
        for group in copies.get(sample.identity, ()):
            holders[group].add(sample.groups)
    return [
        probe
        for probe in trial.probes
        if any(
            probe.groups.isdisjoint(own)
            for group in copies.get(probe.identity, ())
            for own in holders[group]
        )
    ]


def _drops_probes(trial: Trial, copied: Sequence[Sample], split: Split) -> bool:
    """A few probes are dropped, as a gallery of its own for each would cost most methods a fit."""
    return not split.leave_out and len(copied) <= MOST_DROPPED * len(trial.probes)


def _without_copies(trial: Trial, copies: Found, split: Split) -> Trial:
    gallery, probes = _grouped(trial.gallery, copies), _grouped(trial.probes, copies)
    if _drops_probes(trial, copied := _probes_with_copies(trial, copies), split):
        dropped = {probe.identity for probe in copied}
        probes = tuple(
            replace(p, groups=frozenset()) if p.groups else p
            for p in probes
            if p.identity not in dropped
        )
    return replace(trial, gallery=gallery, probes=probes)


def _on_copies(trials: Sequence[Trial], copies: Found, split: Split) -> Iterator[str]:
    trial = trials[0]
    if copied := _probes_with_copies(trial, copies):
        count = f"{len(copied):,} of the {len(trial.probes):,} probes"
        remedy = (
            "are left out" if _drops_probes(trial, copied, split) else "are scored without those"
        )
        where = f"the first draw of '{trial.split}'" if len(trials) > 1 else f"'{trial.split}'"
        examples = some([probe.name for probe in copied], 3)
        yield (
            f"In {where}, {count} have a copy, a near copy or shared rows in the gallery, and "
            f"{remedy}: {examples}."
        )


def _with_neighbours_apart(
    trials: list[Trial], pool: Mapping[tuple[str, str, str], Sample], split: Split
) -> dict[str, list[Trial]]:
    """Group runs of like samples, or recordings that the protocol lets meet.

    Where the data itself parts gallery from probes, only cross-validation needs those groups.
    """
    name, is_one_pool = trials[0].split, bool(split.leave_out or split.draw)
    sides = (
        side for t in trials for side in ([t.gallery, t.probes] if is_one_pool else [t.gallery])
    )
    own = {sample.identity: sample for side in sides for sample in side}
    samples = [replace(own[key], fingerprint=pool[key].fingerprint) for key in pool if key in own]
    has_other_origins = any(s.origins_of(PERSON) or s.origins_of(TAKE) for s in samples)
    lets_recordings_meet = any(meets_its_own(t, lambda s: s.origins_of(RECORDING)) for t in trials)
    if is_one_pool and lets_recordings_meet and not has_other_origins:
        found = _found(samples, leakage.recording_groups(samples))
    else:
        found = _found(samples, leakage.run_groups(samples))
    if not found or not is_one_pool:
        return {name: [replace(trial, gallery=_grouped(trial.gallery, found)) for trial in trials]}
    apart = [
        replace(t, gallery=_grouped(t.gallery, found), probes=_grouped(t.probes, found))
        for t in trials
    ]
    return {name + NEIGHBOURS_APART: apart, name + WITH_NEIGHBOURS: trials}


def _lone_probes(trial: Trial) -> list[Sample]:
    """List the probes that graslab's own groups keep from every gallery sample of their class."""
    classmates = defaultdict(set)
    for sample in trial.gallery:
        classmates[sample.label].add(sample.groups)

    def meets_any(label: str, groups: frozenset[Group]) -> bool:
        return any(map(groups.isdisjoint, classmates[label]))

    return [
        probe
        for probe in trial.probes
        if not meets_any(probe.label, probe.groups)
        and meets_any(
            probe.label, frozenset(g for g in probe.groups if g[0] not in (COPY, COPIES, RUN))
        )
    ]


def _without_lone_probes(trial: Trial) -> Trial:
    """Such probes could only be missed, which would say nothing of a method."""
    lone = set(_lone_probes(trial))
    if len(lone) == len(trial.probes):
        raise UserError(
            "every probe is a copy of all the gallery samples of its class. Add "
            "samples from another occasion, or add 'copies: allowed' to the protocol."
        )
    return replace(trial, probes=tuple(p for p in trial.probes if p not in lone)) if lone else trial


def _on_single_bursts(trial: Trial, is_a_range: bool) -> Iterator[str]:
    """Name the classes that seem to have been recorded on just one occasion."""
    if lone := _lone_probes(trial):
        labels = sorted({probe.label for probe in lone})
        yield (
            f"{len(lone):,} probes are left out, as they are copies of all their classmates. "
            f"Record a second burst of these classes: {some(labels, 5)}."
        )
    with_runs = {sample.label for sample in trial.gallery if sample.origins_of(RUN)}
    single = sorted({sample.label for sample in trial.gallery} - with_runs)
    if is_a_range and with_runs and not single:
        yield "If a class was recorded in a single burst, it needs a second burst to be tested on."
    elif is_a_range and with_runs:
        yield (
            "These classes show no change from their first sample to their last. If one is a "
            "single burst, both rates are too high, and it needs a second burst: "
            f"{some(single, 5)}."
        )
