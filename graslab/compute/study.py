"""A config bound to its data, and checked before anything is computed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from natsort import natsorted

from graslab.compute import capacity
from graslab.config.loading import Config
from graslab.datasets import catalogue
from graslab.digests import digest
from graslab.errors import UserError, error_context, listing, notice, suggest
from graslab.evaluation.trials import Design, Trial, check_winnable, design
from graslab.formats.text import plain_name
from graslab.inputs.index import Index, index
from graslab.inputs.samples import UNUSABLE, Sample
from graslab.inputs.sources import Source
from graslab.methods import Recipe


@dataclass(frozen=True)
class Study:
    """A config together with the trials that its protocol makes of the data."""

    config: Config
    design: Design
    remarks: list[str]  # notes on files that the indexers left out
    cautions: list[str] = field(default_factory=list)  # warnings that change what a rate means

    @property
    def trials(self) -> list[Trial]:
        return self.design.trials

    @cached_property
    def classes(self) -> list[str]:
        """The class labels in the trials, without those of impostors.

        The classes that the protocol lists come first, in its order, and the rest in natural order.
        """
        present = set()
        for trial in self.trials:
            for sample in (*trial.gallery, *trial.probes):
                if sample.label not in trial.strangers:
                    present.add(sample.label)
        named = [c for c in map(plain_name, self.config.protocol.classes) if c in present]
        return named + natsorted(sorted(present - set(named)))

    @cached_property
    def positive(self) -> str:
        """The class to detect, if there are two: the protocol's, or the gallery's rarer one."""
        stated = self.config.protocol.positive
        if stated is None and len(self.classes) != 2:
            return ""
        if stated is None:
            sizes = Counter(sample.label for sample in self.trials[0].gallery)
            return min(reversed(self.classes), key=sizes.__getitem__)
        if len(self.classes) != 2:
            raise UserError(f"'positive' is for two classes, but there are {len(self.classes)}.")
        if plain_name(stated) not in self.classes:
            raise UserError(
                f"'positive' names no class: '{stated}'. {suggest(stated, self.classes)}"
            )
        return plain_name(stated)

    @cached_property
    def data_digest(self) -> str:
        """A hash of the samples' content and groups, and of their roles in each trial."""

        def described(samples: Sequence[Sample]) -> str:
            return digest([(*s.identity, sorted(s.groups), sorted(s.origins)) for s in samples])

        parts = []
        for trial in self.trials:
            sides = map(described, (trial.gallery, trial.probes, trial.training))
            parts.append((trial.split, *sides))
        return digest(parts)


def listed(config: Config) -> Config:
    """Index the user's own data, and return the config with that index.

    The reader options that indexing inferred are written into its protocol. A config for one of the
    catalogue's data sets is returned unchanged.
    """
    protocol = config.protocol
    if not config.is_own:
        return config
    path = (config.folder / Path(protocol.path or "").expanduser()).absolute()
    found = config.index or index(path, options=protocol.options, layout=protocol.dataset)
    return replace(config, index=found, protocol=protocol.updated(**found.options.keys_given()))


def indexes_of(config: Config, data: Path) -> dict[str, Index]:
    """Return the index of each data set that a config names. Pass it through `listed` first."""
    own = {config.protocol.dataset: config.index} if config.index else {}
    return {name: own.get(name) or catalogue.load(name, data) for name in config.datasets()}


def plan_trials(config: Config, data: Path) -> Study:
    """Make the protocol's trials, and check the methods against them."""
    config = listed(config)
    indexes = indexes_of(config, data)
    with error_context(config.name):
        planned = design(config.protocol, indexes, config.seed, config.trains)
        for variant in config.variants:
            for trial in planned.trials:
                check_method(variant.name, variant.recipe, trial)
    return Study(config, planned, [remark for own in indexes.values() for remark in own.remarks])


def check_trials(study: Study) -> None:
    """Raise if a trial is set up so that no method could score in it."""
    with error_context(study.config.name):
        for trial in study.trials:
            check_winnable(trial, study.config.protocol.split(trial.split))


def prepare(config: Config, data: Path) -> Study:
    """Plan and check a config's trials, print any remarks, and hash every file that they use."""
    study = plan_trials(config, data)
    check_trials(study)
    for line in filter(None, [*study.remarks, study.config.protocol.options.described()]):
        notice(line)
    samples = (s for t in study.trials for s in (*t.gallery, *t.probes, *t.training))
    check_files(samples, study.design.problems)
    return study


def check_method(name: str, recipe: Recipe, trial: Trial) -> None:
    """Raise if a method cannot be fitted to a trial's gallery, or cannot fit in memory."""
    recipe.check(trial.enrolled, name)
    capacity.check_counts(name, recipe, trial)


def check_files(samples: Iterable[Sample], known_problems: Mapping[Source, str]) -> None:
    """Hash the samples' files. If any fails, raise an error that lists all unusable files."""
    sources = dict.fromkeys(source for sample in samples for source in sample.sources)
    problems = {s: f"{s}: {known_problems[s]}" for s in sources if s in known_problems}
    for source in sources:
        if source in known_problems:
            continue
        try:
            _ = source.key  # this reads the file, and memoises its digest
        except UserError as error:
            problems[source] = str(error)
    if problems:
        raise listing(UNUSABLE, [*problems.values(), *_damaged(sources.keys() - problems)])


def _damaged(sources: Iterable[Source]) -> Iterator[str]:
    """Yield an error message for each file that cannot be decoded."""
    for source in sorted(sources, key=str):
        try:
            source.decode()
        except UserError as error:
            yield str(error)
