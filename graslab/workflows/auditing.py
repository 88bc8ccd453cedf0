"""Auditing a user's data for leakage and confounds, independently of any method.

Leakage comes from copies of a probe in the gallery, and from its neighbours: samples of the same
recording, or of the same run of similar consecutive samples.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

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

T = TypeVar("T")
Fingerprints = Mapping[Source, Fingerprint]
GroupsByIdentity = dict[tuple[str, str, str], frozenset[Group]]  # the groups that the audit adds
# Up to this share of a trial's probes are dropped for having copies in the gallery. If more have
# copies, each probe is instead scored against the gallery without its own copies.
MOST_DROPPED = 0.5


def samples_to_audit(study: Study) -> list[Sample]:
    """List the gallery samples and probes of every trial, if the data is the user's own.

    A known data set is taken as published, though a few of its images may be copies.
    """
    samples: list[Sample] = []
    if study.config.is_own:
        for trial in study.trials:
            samples += [*trial.gallery, *trial.probes]
    return samples


def audited(study: Study, prints: Fingerprints) -> Study:
    """Return the study with its trials guarded against leakage, and with warnings on its data.

    Probes are kept from their copies. A split whose neighbouring samples may be dependent becomes
    two: one keeps them apart, and one does not. A study of a known data set is returned unchanged.
    """
    if not study.config.is_own:
        return study
    protocol = study.config.protocol
    design = study.design
    place = {name: k for k, name in enumerate(design.table["sample"])}
    every = {sample.identity: sample for sample in samples_to_audit(study)}.values()
    samples = leakage.with_fingerprints(sorted(every, key=lambda s: place.get(s.name, 0)), prints)
    copies: GroupsByIdentity = {}
    trials: list[Trial] = []
    cautions: list[str] = []
    given_name = {}  # of each new split
    if protocol.copies == "apart":
        groups, bursts = leakage.copy_groups(samples)
        copies = _groups_by_identity(samples, groups)
        if bursts:
            cautions.append(leakage.on_bursts(bursts))
    pool = {sample.identity: sample for sample in samples}
    for name, group in groupby(study.trials, lambda trial: trial.split):
        given = list(group)
        split = protocol.split(name)
        cautions += _copy_warnings(given, copies, split)
        by_split = {name: [_without_copies(trial, copies, split) for trial in given]}
        if protocol.neighbours == "apart":
            by_split = _with_neighbours_apart(by_split[name], pool, split)
        first_trial = next(iter(by_split.values()))[0]
        cautions += _burst_warnings(first_trial, is_a_range=len(by_split) > 1)
        for new_name, split_trials in by_split.items():
            for trial in split_trials:
                trials.append(_without_unmatchable_probes(replace(trial, split=new_name)))
            given_name[new_name] = name
        cautions += confounds.remarks(replace(trials[-1], split=name), design.table, prints)

    def renamed(by_split: Mapping[str, T]) -> dict[str, T]:
        return {new: by_split[old] for new, old in given_name.items() if old in by_split}

    design = replace(
        design,
        trials=trials,
        counts=renamed(design.counts),
        shortfalls=renamed(design.shortfalls),
        substitutes=renamed(design.substitutes),
    )
    return replace(study, design=design, cautions=list(dict.fromkeys(cautions)))


def _groups_by_identity(
    samples: Sequence[Sample], groups: Sequence[frozenset[Group]]
) -> GroupsByIdentity:
    return {sample.identity: own for sample, own in zip(samples, groups, strict=True) if own}


def _add_groups(samples: Sequence[Sample], found: GroupsByIdentity) -> tuple[Sample, ...]:
    return leakage.in_groups(samples, [found.get(s.identity, frozenset()) for s in samples])


def _probes_with_copies(trial: Trial, copies: GroupsByIdentity) -> list[Sample]:
    """List the probes that would be compared with a duplicate of themselves in the gallery.

    A duplicate does not count if the protocol's groups already keep the two apart.
    """
    holders = defaultdict(set)  # for each group of copies, the protocol's groups of its members
    for sample in trial.gallery:
        for group in copies.get(sample.identity, ()):
            holders[group].add(sample.groups)

    def meets_a_copy(probe: Sample) -> bool:
        for group in copies.get(probe.identity, ()):
            if any(probe.groups.isdisjoint(groups) for groups in holders[group]):
                return True
        return False

    return [probe for probe in trial.probes if meets_a_copy(probe)]


def _drops_probes(trial: Trial, copied: Sequence[Sample], split: Split) -> bool:
    """Tell whether to drop the probes that have copies, rather than mask their copies.

    Masking gives each such probe its own gallery, which costs most methods a fit. So a few probes
    are dropped, unless the split leaves samples out anyway.
    """
    return not split.leave_out and len(copied) <= MOST_DROPPED * len(trial.probes)


def _without_copies(trial: Trial, copies: GroupsByIdentity, split: Split) -> Trial:
    """Return a trial in which no probe meets its copies, by dropping probes or adding groups."""
    gallery = _add_groups(trial.gallery, copies)
    probes = _add_groups(trial.probes, copies)
    copied = _probes_with_copies(trial, copies)
    if _drops_probes(trial, copied, split):
        dropped = {probe.identity for probe in copied}
        kept = [probe for probe in probes if probe.identity not in dropped]
        probes = tuple(replace(p, groups=frozenset()) if p.groups else p for p in kept)
    return replace(trial, gallery=gallery, probes=probes)


def _copy_warnings(
    trials: Sequence[Trial], copies: GroupsByIdentity, split: Split
) -> Iterator[str]:
    """Yield a warning if any probe of the first trial has a copy in the gallery."""
    trial = trials[0]
    if copied := _probes_with_copies(trial, copies):
        count = f"{len(copied):,} of the {len(trial.probes):,} probes"
        remedy = (
            "are left out"
            if _drops_probes(trial, copied, split)
            else "are not compared with those samples"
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
    """Guard trials against leakage between similar consecutive samples, or those of one recording.

    Such samples are grouped, and the resulting trials are returned by split. If groups are found
    and the gallery and probes come from one pool, the split becomes two: one with the groups and
    one without. Where the data itself separates gallery from probes, only the gallery is grouped,
    for cross-validation.
    """
    name = trials[0].split
    is_one_pool = bool(split.leave_out or split.draw)
    own: dict[tuple[str, str, str], Sample] = {}
    for trial in trials:
        own.update((sample.identity, sample) for sample in trial.gallery)
        if is_one_pool:
            own.update((sample.identity, sample) for sample in trial.probes)
    samples = [replace(own[key], fingerprint=pool[key].fingerprint) for key in pool if key in own]
    has_other_origins = any(s.origins_of(PERSON) or s.origins_of(TAKE) for s in samples)
    lets_recordings_meet = any(meets_its_own(t, lambda s: s.origins_of(RECORDING)) for t in trials)
    if is_one_pool and lets_recordings_meet and not has_other_origins:
        found = _groups_by_identity(samples, leakage.recording_groups(samples))
    else:
        found = _groups_by_identity(samples, leakage.run_groups(samples))
    if not found or not is_one_pool:
        return {
            name: [replace(trial, gallery=_add_groups(trial.gallery, found)) for trial in trials]
        }
    apart = [
        replace(t, gallery=_add_groups(t.gallery, found), probes=_add_groups(t.probes, found))
        for t in trials
    ]
    return {name + NEIGHBOURS_APART: apart, name + WITH_NEIGHBOURS: trials}


def _unmatchable_probes(trial: Trial) -> list[Sample]:
    """List the probes that the audit's groups keep from every gallery sample of their class."""
    classmates = defaultdict(set)
    for sample in trial.gallery:
        classmates[sample.label].add(sample.groups)

    def meets_any(label: str, groups: frozenset[Group]) -> bool:
        return any(map(groups.isdisjoint, classmates[label]))

    unmatchable = []
    for probe in trial.probes:
        if meets_any(probe.label, probe.groups):
            continue
        protocol_groups = frozenset(g for g in probe.groups if g[0] not in (COPY, COPIES, RUN))
        if meets_any(probe.label, protocol_groups):
            unmatchable.append(probe)
    return unmatchable


def _without_unmatchable_probes(trial: Trial) -> Trial:
    """Drop the probes that the audit's groups keep from every gallery sample of their class.

    Such probes could only be missed, which would say nothing of a method.
    """
    lone = set(_unmatchable_probes(trial))
    if len(lone) == len(trial.probes):
        raise UserError(
            "every probe is a copy of all the gallery samples of its class, so none can be "
            "tested. Add samples from another occasion, or add 'copies: allowed' to the protocol."
        )
    if not lone:
        return trial
    return replace(trial, probes=tuple(p for p in trial.probes if p not in lone))


def _burst_warnings(trial: Trial, is_a_range: bool) -> Iterator[str]:
    """Yield warnings about classes that seem to have been recorded on just one occasion.

    `is_a_range` says that the split is scored twice, with and without neighbouring samples.
    """
    if lone := _unmatchable_probes(trial):
        labels = sorted({probe.label for probe in lone})
        yield (
            f"{len(lone):,} probes are left out, as every other sample of their class is a copy "
            f"of them. Record a second burst of these classes: {some(labels, 5)}."
        )
    with_runs = {sample.label for sample in trial.gallery if sample.origins_of(RUN)}
    single = sorted({sample.label for sample in trial.gallery} - with_runs)
    if is_a_range and with_runs and not single:
        yield (
            "If all of a class was recorded in one burst, its rate is too high, and it needs a "
            "second burst from another occasion."
        )
    elif is_a_range and with_runs:
        yield (
            "No separate recordings were found within these classes. If one of them was recorded "
            "in a single burst, its rate is too high in both rows, and it needs a second burst: "
            f"{some(single, 5)}."
        )
