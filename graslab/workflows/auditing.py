"""The audit of a run on a user's own data: copies, neighbours, and what gives a class away."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from graslab.compute.engine import Engine
from graslab.compute.study import Study, check_copies
from graslab.config.methods import Variant
from graslab.evaluation import giveaways
from graslab.evaluation.trials import Trial
from graslab.inputs.samples import Fingerprint, Sample, Source
from graslab.methods import neighbours

WITH_NEIGHBOURS = "{}, with neighbours"


def audited(
    study: Study, first: Variant, prints: Mapping[Source, Fingerprint], engine: Engine
) -> Study:
    """With any neighbours kept apart, and with the trials as they were in a split beside those."""
    protocol, design = study.config.protocol, study.design
    trials, remarks, counts = [], list(study.remarks), {}
    for split, group in groupby(study.trials, lambda trial: trial.split):
        own, counts[split] = list(group), design.counts[split]
        for trial in own:
            check_copies(trial, prints)
        apart, evidence = own, ""
        if protocol.neighbours == "apart":
            apart, evidence = _kept_apart(own, study, first, engine)
        trials += apart
        if any(
            trial is not given and trial.leaves_out for trial, given in zip(apart, own, strict=True)
        ):
            name = WITH_NEIGHBOURS.format(split)
            trials += [replace(trial, split=name) for trial in own]
            counts[name] = counts[split]
            remarks.append(
                f"'{split}' keeps neighbours apart, as {evidence}; '{name}' lets them meet, and so "
                "measures memory. To name the recordings or people yourself, give the data a "
                "column or an array called 'groups'."
            )
        remarks += giveaways.remarks(apart[0], design.table, prints)
    return Study(study.config, replace(design, trials=trials, counts=counts), remarks)


def _kept_apart(
    trials: list[Trial], study: Study, first: Variant, engine: Engine
) -> tuple[list[Trial], str]:
    """The trials of one split. Where the data itself parts gallery from probes, their order says
    nothing, and only shared rows can join the two."""
    every = {s.identity: s for trial in trials for s in (*trial.gallery, *trial.probes)}
    place = {name: k for k, name in enumerate(study.design.table["sample"])}
    samples = sorted(every.values(), key=lambda sample: place.get(sample.name, 0))
    if not neighbours.are_unknown(samples):
        return trials, ""
    split = study.config.protocol.split(trials[0].split)
    is_one_pool = bool(split.leave_out or split.draw)
    if not is_one_pool and (pairs := neighbours.overlapping(samples)):
        found = neighbours.in_recordings(samples, pairs)
        evidence, probes = neighbours.OVERLAP.format(len(set().union(*pairs))), {*trials[0].probes}
        is_one_pool = any((samples[a] in probes) != (samples[b] in probes) for a, b in pairs)
    else:
        tested = samples if is_one_pool else list(trials[0].gallery)
        model = engine.model(first.name, first.recipe, trials[0])
        found, evidence = model.audited(tested, engine.embed_gallery)
    if not evidence:
        return trials, ""
    changed = {sample.identity: sample for sample in found}

    def marked(side: tuple[Sample, ...]) -> tuple[Sample, ...]:
        return tuple(changed.get(sample.identity, sample) for sample in side)

    return [
        replace(t, gallery=marked(t.gallery), probes=marked(t.probes) if is_one_pool else t.probes)
        for t in trials
    ], evidence
