"""From a protocol and tables of samples to galleries and probes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, product

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.digests import digest
from graslab.errors import UserError, listing
from graslab.evaluation.protocol import Protocol, Split
from graslab.evaluation.selection import draw, select, stranger_classes
from graslab.inputs.gallery import Gallery
from graslab.inputs.groups import PERSON, allowed
from graslab.inputs.index import TAKE_COLUMN, Index, column
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source
from graslab.steps.decoded import Kind
from graslab.steps.groups import folds

# These end the names of the two splits that give the lower and the upper end of a range of rates.
NEIGHBOURS_APART, WITH_NEIGHBOURS = ", neighbours apart", ", with neighbours"
MANY_PAIRS = 2**25


@dataclass(frozen=True, eq=False)
class Trial:
    """One draw of one split.

    Attributes:
        split: Its name.
        repeat: Which of its draws this is, from 0.
        gallery: The labelled samples.
        probes: The samples to recognise. Each meets the gallery samples with none of its `groups`.
        training: Other people, for a method that must first learn from some.
        seed: For a method's own random draws.
        strangers: The impostors: classes that are among the probes, but not in the gallery.
        false_accepts: The percentage of them that the gallery's threshold should let in.
        form: The input schema of the gallery, if the probes had to be validated against one.
    """

    split: str
    repeat: int
    gallery: tuple[Sample, ...]
    probes: tuple[Sample, ...]
    training: tuple[Sample, ...] = ()
    seed: int = 0
    strangers: frozenset[str] = frozenset()
    false_accepts: float = 0
    form: InputSchema | None = None

    @property
    def enrolled(self) -> Gallery:
        return Gallery(self.gallery, self.form or InputSchema(self.gallery[0].kind), self.training)

    @property
    def is_large(self) -> bool:
        """Whether it has too many pairs to store a score for each, if its classes' would do."""
        return len(self.probes) * len(self.gallery) > MANY_PAIRS

    @cached_property
    def leaves_out(self) -> bool:
        return any(probe.groups for probe in self.probes)

    @cached_property
    def learning_key(self) -> Hashable:
        """A value that is equal for trials in which a method would learn the very same."""
        if self.leaves_out:
            return self
        sides = self.gallery, self.training
        return self.seed, *(
            digest([(*s.identity, sorted(s.groups), sorted(s.origins)) for s in side])
            for side in sides
        )

    def folds(self) -> Iterator[tuple[list[Sample], list[Sample]]]:
        """Each gallery, with the probes that may meet all of it. Without leave-out there is one."""
        for rows, kept in folds(allowed(self.probes, self.gallery)):
            yield list(compress(self.gallery, kept)), [self.probes[row] for row in rows]

    def class_numbers(self) -> tuple[Array, Array]:
        """The place of each probe's and gallery sample's label among the gallery's, or else -1."""
        classes, known = np.unique([sample.label for sample in self.gallery], return_inverse=True)
        return pd.Index(classes).get_indexer([sample.label for sample in self.probes]), known


@dataclass(frozen=True)
class Design:
    """Every trial of a protocol, and what a table must say about their data."""

    trials: list[Trial]
    counts: dict[str, dict[str, int]]  # of files, by split and then role
    shortfalls: dict[str, str]  # by split, for a partial copy
    problems: dict[Source, str]  # that the indexers found
    substitutes: dict[str, list[str]]  # by split: how its files differ from the original ones
    table: pd.DataFrame  # of the protocol's own data set, with the attributes of every sample

    @property
    def kind(self) -> Kind:
        return self.trials[0].gallery[0].kind


def design(
    protocol: Protocol, indexes: Mapping[str, Index], seed: int, trains: bool = True
) -> Design:
    """`indexes` has each data set that the protocol names. Training samples are made if needed."""
    index, trials, counts, shortfalls, substitutes = indexes[protocol.dataset], [], {}, {}, {}
    table = index.table
    for name, split in splits(protocol, table).items():
        pools = _pools(name, protocol, split, indexes)
        counts[name] = {role: len(pool) for role, pool in pools.items()}
        if shortfall := _shortfall(counts[name], split):
            shortfalls[name] = shortfall
        if differences := _substitutes(pools, trains):
            substitutes[name] = differences
        training = _training(protocol, split, indexes, pools) if trains else ()
        strangers = stranger_classes(table, split.strangers)
        false_accepts = split.strangers.false_accepts if split.strangers else 0
        parts = list(column(pools["probes"], split.within).unique()) if split.within else [None]
        for repeat, part in product(range(split.repeats), parts):
            known, asked = pools["gallery"], pools["probes"]
            if split.within:
                known, asked = (side[side[split.within] == part] for side in (known, asked))
            if split.draw:
                random = np.random.default_rng([seed, repeat])
                known, asked = draw(known, asked, split.draw, _drawn_whole(index, split), random)
            known = known[~known["label"].isin(strangers)]
            _check_sides(name, split, known, asked, counts[name])
            grouping = split.sets, split.leave_out, _unit(index, split)
            probes = index.samples(asked, *grouping)
            if index.is_uniform:  # which spares measuring a form
                gallery, schema = index.samples(known, *grouping), None
            else:
                enrolled = Gallery.of(index, known, *grouping)
                gallery, schema = enrolled.samples, enrolled.schema
                probes = schema.validate(probes)
            sides, own_seed = (gallery, probes, training), trial_seed(seed, repeat)
            trials.append(Trial(name, repeat, *sides, own_seed, strangers, false_accepts, schema))
    problems = {s: text for own in indexes.values() for s, text in own.problems().items()}
    return Design(trials, counts, shortfalls, problems, substitutes, table)


def whole_gallery(protocol: Protocol, indexes: Mapping[str, Index], trains: bool = True) -> Gallery:
    """Gather all that the first split may enrol, with no draw: what a model is fitted to."""
    index, name = indexes[protocol.dataset], next(iter(protocol.splits), "")
    split = protocol.split(name)
    pools = _pools(name, protocol, split, indexes, with_probes=bool(name))
    known = pools["gallery"]
    known = known[~known["label"].isin(stranger_classes(index.table, split.strangers))]
    if known.empty:
        raise UserError("the gallery is empty.")
    training = _training(protocol, split, indexes, pools) if trains else ()
    gallery = Gallery.of(index, known, split.sets, split.leave_out, _unit(index, split))
    return replace(
        gallery,
        training=training,
        finds_copies=index.is_own and protocol.copies == "apart",
        finds_runs=index.is_own and protocol.neighbours == "apart",
    )


def _unit(index: Index, split: Split) -> str | None:
    """Name what a user's protocol draws whole, as samples that share it are dependent."""
    return split.draw.unit if split.draw and index.is_own else None


def _pools(
    name: str,
    protocol: Protocol,
    split: Split,
    indexes: Mapping[str, Index],
    with_probes: bool = True,
) -> dict[str, pd.DataFrame]:
    """The rows that a split selects for its `gallery`, its `probes`, and to `train` on."""
    table = indexes[protocol.dataset].table
    probes = select(table, split.probes) if with_probes else table[:0]
    pools = {"gallery": select(table, split.gallery), "probes": probes}
    if split.train:
        dataset = split.train.dataset or protocol.dataset
        pools["train"] = select(indexes[dataset].table, split.train.where)
        if dataset == protocol.dataset and split.train.shares_people:
            pools["train"] = pools["train"][~pools["train"]["sample"].isin(probes["sample"])]
        elif dataset == protocol.dataset:
            _check_no_probe_is_trained_on(name, pools["train"], probes)
    return pools


def _training(
    protocol: Protocol, split: Split, indexes: Mapping[str, Index], pools: dict[str, pd.DataFrame]
) -> tuple[Sample, ...]:
    if not split.train:
        return ()
    return indexes[split.train.dataset or protocol.dataset].training(pools["train"])


def _drawn_whole(index: Index, split: Split) -> str:
    """The attribute whose samples a draw keeps on one side."""
    if split.draw and split.draw.unit:
        return split.draw.unit
    if (sets := index.set_attribute(split.sets)) and sets != "label":
        return sets
    return TAKE_COLUMN if TAKE_COLUMN in index.table else "sample"


def _substitutes(pools: Mapping[str, pd.DataFrame], trains: bool) -> list[str]:
    """What the indexers said of the files that one split uses."""
    used = [pool for role, pool in pools.items() if trains or role != "train"]
    return sorted({text for pool in used for text in pool.get("substitute", []) if text})


def trial_seed(seed: int, repeat: int = 0) -> int:
    return int(digest(seed, repeat)[:8], 16)


def splits(protocol: Protocol, table: pd.DataFrame) -> dict[str, Split]:
    """Those that it names; or one for each value of `splits_by` that gallery and training lack."""
    by = protocol.splits_by
    if by is None:
        return {name: protocol.split(name) for name in protocol.splits or ["test"]}
    taken = set(column(select(table, protocol.gallery), by))
    if protocol.train and protocol.train.dataset in (None, protocol.dataset):
        taken |= set(select(table, protocol.train.where)[by])
    found = {name: protocol.split(name) for name in table[by].unique() if name not in taken}
    if not found:
        raise UserError(f"there are no probes: every sample's '{by}' is the gallery's.")
    return found


def shares_people(trial: Trial) -> bool:
    """Whether a probe meets its own person in the gallery, although people are not the classes."""
    samples = (*trial.gallery, *trial.probes)
    pairs = {(person, sample.label) for sample in samples for person in sample.origins_of(PERSON)}
    people, labels = {person for person, _ in pairs}, {label for _, label in pairs}
    is_one_person_a_class = len(pairs) == len(people) == len(labels)
    return not is_one_person_a_class and meets_its_own(
        trial, lambda sample: sample.origins_of(PERSON)
    )


def meets_its_own(trial: Trial, values_of: Callable[[Sample], Iterable[str]]) -> bool:
    """Whether any probe may meet a gallery sample that has one of its values, such as its label."""
    groups_with = defaultdict(set)
    for sample in trial.gallery:
        for value in values_of(sample):
            groups_with[value].add(sample.groups)
    return any(
        groups.isdisjoint(probe.groups)
        for probe in trial.probes
        for value in values_of(probe)
        for groups in groups_with[value]
    )


def _shortfall(counts: dict[str, int], split: Split) -> str:
    expected = split.expect.model_dump()
    short = [role for role, count in counts.items() if count < expected[role]]
    return ", ".join(f"{counts[role]} of {expected[role]} {role}" for role in short)


def _check_sides(
    name: str, split: Split, gallery: pd.DataFrame, probes: pd.DataFrame, counts: dict[str, int]
) -> None:
    sizes = counts | {"gallery": len(gallery), "probes": len(probes)}
    if empty := [role for role, size in sizes.items() if not size]:
        raise UserError(
            f"the split '{name}' has no {empty[0]} samples. Check its '{empty[0]}' selection "
            "against the data; 'graslab data check' counts a known data set."
        )
    both = list(probes["sample"][probes["sample"].isin(gallery["sample"])])
    if both and not split.leave_out:
        headline = f"In the split '{name}', these are both gallery and probe. Keep each in one:"
        raise listing(headline, both)


def check_winnable(trial: Trial, split: Split) -> None:
    """A trial that no method could score in, or in which a probe meets nobody, is a mistake."""
    is_impostor = [probe.label in trial.strangers for probe in trial.probes]
    if split.strangers and (all(is_impostor) or not any(is_impostor)):
        raise UserError(f"the split '{trial.split}' needs both strangers and known probes.")
    gallery_groups = {sample.groups for sample in trial.gallery}
    if any(all(groups & probe.groups for groups in gallery_groups) for probe in trial.probes):
        raise UserError(
            f"the split '{trial.split}' has no gallery left without one '{split.leave_out}'."
        )
    if split.leave_out and not meets_its_own(trial, lambda sample: [sample.label]):
        raise UserError(
            f"every class has just one {split.leave_out}, so leaving it out leaves nothing to "
            "match. Add a second to each class. To name new samples by such a gallery, use "
            "'graslab identify'."
        )


def _check_no_probe_is_trained_on(name: str, train: pd.DataFrame, probes: pd.DataFrame) -> None:
    if both := sorted(set(train["label"]) & set(probes["label"])):
        raise UserError(
            f"the split '{name}' trains on people who are among its probes: {', '.join(both)}. "
            "Select other people under 'train'."
        )
