"""A config bound to its data, and checked before anything is computed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd
from natsort import natsorted

from graslab.compute import memory
from graslab.config.loading import Config
from graslab.datasets import catalogue
from graslab.digests import digest
from graslab.errors import UserError, blaming, listing, notice
from graslab.evaluation.trials import Design, Trial, check_winnable, design
from graslab.formats.text import plain_name
from graslab.inputs.index import OWN, Index, load_own, with_reading
from graslab.inputs.indexers import roles
from graslab.inputs.reading import Reading
from graslab.inputs.samples import Sample, Source, announce_gaps, plural
from graslab.methods import Recipe
from graslab.steps.classifier import KernelClassifier

BYTES_A_PAIR = 40  # its score, and the copies that its statistics take
KERNEL_BYTES_A_PAIR = 32  # of gallery samples, for a kernel and the matrices made from it
UNUSABLE = "These files cannot be used. Mend them, or take them out of the data and its lists:"


@dataclass(frozen=True)
class Study:
    config: Config
    design: Design
    remarks: list[str]  # on files that the indexers left out

    @property
    def trials(self) -> list[Trial]:
        return self.design.trials

    @cached_property
    def classes(self) -> list[str]:
        """In the protocol's order, and otherwise in natural order."""
        present = {
            sample.label
            for trial in self.trials
            for sample in (*trial.gallery, *trial.probes)
            if sample.label not in trial.strangers
        }
        named = [c for c in map(plain_name, self.config.protocol.classes) if c in present]
        return named + natsorted(sorted(present - set(named)))

    @cached_property
    def data_digest(self) -> str:
        """Of the files' content, and of who plays which part in each trial."""

        def described(samples: Sequence[Sample]) -> str:
            return digest([(*s.identity, sorted(s.groups), sorted(s.people)) for s in samples])

        parts = []
        for trial in self.trials:
            sides = map(described, (trial.gallery, trial.probes, trial.training))
            parts.append((trial.split, *sides))
        return digest(parts)


def listed(config: Config) -> Config:
    """With a user's own data indexed, and with what that inferred in its protocol."""
    protocol = config.protocol
    if not config.is_own:
        return config
    path = config.folder / Path(protocol.path or "").expanduser()
    index = config.index or load_own(protocol.dataset, path, protocol.reading)
    return replace(config, index=index, protocol=protocol.settled(**index.reading.keys_given()))


def load_tables(config: Config, data: Path) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Each data set's samples, and remarks on what was left out."""
    tables, remarks = {}, []
    for name in config.datasets():
        index = (name in OWN and listed(config).index) or catalogue.load(name, data)
        tables[name] = index.samples
        remarks += index.remarks
    return tables, remarks


def plan_trials(config: Config, data: Path) -> Study:
    """Check the protocol and the methods against the lists of samples.

    No sample is opened, unless the roles of its columns are still to be decided.
    """
    config = listed(config)
    tables, remarks = load_tables(config, data)
    trains = any(step.trains_on for v in config.variants for step in v.recipe.features)
    with blaming(config.name):
        study = Study(config, design(config.protocol, tables, config.seed, trains), remarks)
        for variant in config.variants:
            for trial in study.trials:
                check_method(variant.name, variant.recipe, trial)
                check_size(variant.name, variant.recipe, trial)
        reading = roles.of_files(sample for trial in study.trials for sample in trial.gallery)
    if reading is None or config.index is None:
        return study
    table = with_reading(config.index.samples, reading)
    return plan_trials(replace(config, index=Index(table, remarks, reading)), data)


def check_trials(study: Study) -> None:
    with blaming(study.config.name):
        for trial in study.trials:
            check_winnable(trial, study.config.protocol.split(trial.split))


def prepare(config: Config, data: Path) -> Study:
    """`plan_trials`, checked, and with the digest of every file in use."""
    study = plan_trials(config, data)
    check_trials(study)
    for remark in study.remarks:
        notice(remark)
    samples = (s for t in study.trials for s in (*t.gallery, *t.probes, *t.training))
    check_files(samples, study.design.problems)
    if config.is_own:
        announce(study.config.protocol.reading)
        check_arrays([s for trial in study.trials for s in (*trial.gallery, *trial.probes)])
    return study


def check_method(name: str, recipe: Recipe, trial: Trial) -> None:
    kind = trial.gallery[0].kind
    if kind not in recipe.takes:
        takes = " or ".join(map(plural, recipe.takes)) or "nothing, as its steps do not fit"
        raise UserError(
            f"'{name}' compares {takes}, but these samples are {plural(kind)}. "
            "Choose another method."
        )
    known = trial.training[0].attributes if trial.training else {}
    for step in recipe.features:
        if not all(attribute in known for attribute in step.trains_on):
            raise UserError(
                f"'{name}' must be trained first, on other people with the attributes "
                f"{', '.join(step.trains_on)}. Add 'train' to the protocol, such as "
                "--set train.dataset=yaleb."
            )


def check_size(name: str, recipe: Recipe, trial: Trial) -> None:
    """Refuse, by its counts alone, a trial that could not fit however small its samples are."""
    gallery, probes = len(trial.gallery), len(trial.probes)
    need = BYTES_A_PAIR * probes * gallery
    may_need_no_kernel = "coordinates" in recipe.embed.geometries
    if isinstance(recipe.classify, KernelClassifier) and not may_need_no_kernel:
        need = max(need, KERNEL_BYTES_A_PAIR * gallery**2)
    if need > (free := memory.free_memory()):
        matching = f"{probes:,} probes with " if probes else ""
        raise UserError(
            f"'{name}' on {matching}a gallery of {gallery:,} needs at least {need / 1e9:,.1f} GB "
            f"of memory, but {free / 1e9:,.1f} GB is free. Use fewer samples, or a larger machine."
        )


def check_files(samples: Iterable[Sample], known_problems: Mapping[Source, str]) -> None:
    """Take every file's digest. If any is missing, list them with all that are damaged."""
    sources = dict.fromkeys(source for sample in samples for source in sample.sources)
    problems = {s: f"{s}: {known_problems[s]}" for s in sources if s in known_problems}
    for source in (source for source in sources if source not in known_problems):
        try:
            _ = source.key  # which reads the file, and keeps its digest
        except UserError as error:
            problems[source] = str(error)
    if problems:
        raise listing(UNUSABLE, [*problems.values(), *_damaged(sources.keys() - problems)])


def announce(reading: Reading) -> None:
    if sentence := reading.described():
        notice(sentence)


def check_arrays(samples: Sequence[Sample]) -> None:
    """Arrays are not resized, so all must be as wide as most are. Filled gaps are counted aloud."""
    sources = dict.fromkeys(
        s for sample in samples for s in sample.sources if s.kind in ("set", "series")
    )
    by_width, problems = defaultdict(list), []
    for source in sources:
        try:
            by_width[source.width].append(source)
        except UserError as error:
            problems.append(str(error))
    usual = max(by_width, key=lambda width: len(by_width[width]), default=None)
    readable = [source for alike in by_width.values() for source in alike]
    problems += filter(None, (source.misfit(usual) for source in readable))
    if problems:
        raise listing(UNUSABLE, problems)
    announce_gaps(readable)


def _damaged(sources: Iterable[Source]) -> Iterator[str]:
    for source in sorted(sources, key=str):
        try:
            source.decode()
        except UserError as error:
            yield str(error)


def check_copies(trial: Trial, fingerprints: Mapping[Source, str]) -> None:
    """Refuse a trial in which a probe meets its own pixels, under any name or label.

    A blank has no fingerprint. Two people in one photo are no copies: they differ in both their
    labels and their eyes.
    """
    known = defaultdict(list)
    for sample in trial.gallery:
        for source in sample.sources:
            known[fingerprints[source]].append((sample, source))
    copies = []
    for probe in trial.probes:
        for source in (source for source in probe.sources if fingerprints[source]):
            for other, twin in known[fingerprints[source]]:
                is_same_subject = probe.label == other.label or source.geometry == twin.geometry
                if is_same_subject and probe.groups.isdisjoint(other.groups):
                    copies.append(" and ".join(sorted([str(source), str(twin)])))
    if copies:
        raise listing(
            f"In the split '{trial.split}', a probe has a copy in the gallery. Remove one of:",
            copies,
        )
