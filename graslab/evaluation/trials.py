"""Building the galleries and probe sets of a protocol from tables of samples."""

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

# Where samples may be dependent, a split is scored twice, with these suffixes to its name. Keeping
# such samples apart gives the lower end of a range of rates, and letting them meet the upper end.
NEIGHBOURS_APART, WITH_NEIGHBOURS = ", neighbours apart", ", with neighbours"
MANY_PAIRS = 2**25


@dataclass(frozen=True, eq=False)
class Trial:
    """One gallery and its probes: a single repeat of one split of a protocol.

    Attributes:
        split: The name of the split.
        repeat: Which of the split's random draws this is, from 0.
        gallery: The labelled samples.
        probes: The samples to recognise. Each meets the gallery samples with none of its `groups`.
        training: Samples of other people, for a method that must first learn from some.
        seed: The seed of a method's own random draws.
        strangers: The impostors: classes that are among the probes, but not in the gallery.
        false_accepts: The percentage of impostors that the gallery's threshold should accept.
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
        """The gallery samples, together with their input schema and the training samples."""
        return Gallery(self.gallery, self.form or InputSchema(self.gallery[0].kind), self.training)

    @property
    def protocol_split(self) -> str:
        """The split's name in the protocol, without an added suffix such as ", with neighbours"."""
        return self.split.removesuffix(NEIGHBOURS_APART).removesuffix(WITH_NEIGHBOURS)

    @property
    def is_large(self) -> bool:
        """True if there are too many probe-gallery pairs to store a score for each.

        A method that scores whole classes then stores only the score of each class.
        """
        return len(self.probes) * len(self.gallery) > MANY_PAIRS

    @cached_property
    def leaves_out(self) -> bool:
        """True if any probe is in a group, such as a person, and so may not match its members."""
        return any(probe.groups for probe in self.probes)

    @cached_property
    def learning_key(self) -> Hashable:
        """A key that is equal for trials in which a method would be fitted identically."""
        if self.leaves_out:
            return self
        digests = []
        for side in (self.gallery, self.training):
            digests.append(
                digest([(*s.identity, sorted(s.groups), sorted(s.origins)) for s in side])
            )
        return self.seed, *digests

    def folds(self) -> Iterator[tuple[list[Sample], list[Sample]]]:
        """Yield each fold's gallery samples, with the probes that may be compared with them all.

        If nothing is left out, there is a single fold.
        """
        for rows, kept in folds(allowed(self.probes, self.gallery)):
            yield list(compress(self.gallery, kept)), [self.probes[row] for row in rows]

    def class_numbers(self) -> tuple[Array, Array]:
        """Return the class indices of the probes and of the gallery samples.

        They index the gallery's sorted labels. A probe whose class is not in the gallery gets -1.
        """
        classes, known = np.unique([sample.label for sample in self.gallery], return_inverse=True)
        return pd.Index(classes).get_indexer([sample.label for sample in self.probes]), known


@dataclass(frozen=True)
class Design:
    """All the trials of a protocol, with the counts and caveats to report about their data."""

    trials: list[Trial]
    counts: dict[str, dict[str, int]]  # of files, by split and then role
    shortfalls: dict[str, str]  # by split: how many files a partial copy of the data has
    problems: dict[Source, str]  # what the indexers found wrong with each file
    substitutes: dict[str, list[str]]  # by split: how its files differ from the original ones
    table: pd.DataFrame  # of the protocol's own data set, with the attributes of every sample

    @property
    def kind(self) -> Kind:
        return self.trials[0].gallery[0].kind


def design(
    protocol: Protocol, indexes: Mapping[str, Index], seed: int, trains: bool = True
) -> Design:
    """Build every trial of a protocol.

    `indexes` holds each data set that the protocol names. Training samples are made only if
    `trains` is true.
    """
    index = indexes[protocol.dataset]
    table = index.table
    trials = []
    counts = {}
    shortfalls = {}
    substitutes = {}
    for name, split in splits(protocol, table).items():
        pools = _select_rows(name, protocol, split, indexes)
        counts[name] = {role: len(pool) for role, pool in pools.items()}
        if shortfall := _shortfall(counts[name], split):
            shortfalls[name] = shortfall
        if differences := _substitutes(pools, trains):
            substitutes[name] = differences
        training = _training_samples(protocol, split, indexes, pools) if trains else ()
        strangers = stranger_classes(table, split.strangers)
        false_accepts = split.strangers.false_accepts if split.strangers else 0
        parts = list(column(pools["probes"], split.within).unique()) if split.within else [None]
        for repeat, part in product(range(split.repeats), parts):
            known, asked = pools["gallery"], pools["probes"]
            if split.within:
                known, asked = (side[side[split.within] == part] for side in (known, asked))
            if split.draw:
                random = np.random.default_rng([seed, repeat])
                known, asked = draw(known, asked, split.draw, _draw_attribute(index, split), random)
            known = known[~known["label"].isin(strangers)]
            _check_split_rows(name, split, known, asked, counts[name])
            grouping = split.sets, split.leave_out, _dependent_unit(index, split)
            probes = index.samples(asked, *grouping)
            if index.is_uniform:  # so there is no need to infer an input schema
                gallery = index.samples(known, *grouping)
                schema = None
            else:
                enrolled = Gallery.of(index, known, *grouping)
                gallery, schema = enrolled.samples, enrolled.schema
                probes = schema.validate(probes)
            trials.append(
                Trial(
                    split=name,
                    repeat=repeat,
                    gallery=gallery,
                    probes=probes,
                    training=training,
                    seed=trial_seed(seed, repeat),
                    strangers=strangers,
                    false_accepts=false_accepts,
                    form=schema,
                )
            )
    problems: dict[Source, str] = {}
    for dataset_index in indexes.values():
        problems.update(dataset_index.problems())
    return Design(trials, counts, shortfalls, problems, substitutes, table)


def whole_gallery(protocol: Protocol, indexes: Mapping[str, Index], trains: bool = True) -> Gallery:
    """Gather the samples to fit a model to: all that the first split allows in its gallery.

    No random subset is drawn, and the impostor classes are left out.
    """
    index = indexes[protocol.dataset]
    name = next(iter(protocol.splits), "")
    split = protocol.split(name)
    pools = _select_rows(name, protocol, split, indexes, with_probes=bool(name))
    known = pools["gallery"]
    known = known[~known["label"].isin(stranger_classes(index.table, split.strangers))]
    if known.empty:
        raise UserError("the gallery is empty.")
    training = _training_samples(protocol, split, indexes, pools) if trains else ()
    gallery = Gallery.of(index, known, split.sets, split.leave_out, _dependent_unit(index, split))
    return replace(
        gallery,
        training=training,
        finds_copies=index.is_own and protocol.copies == "apart",
        finds_runs=index.is_own and protocol.neighbours == "apart",
    )


def _dependent_unit(index: Index, split: Split) -> str | None:
    """Name the attribute, such as `person`, that makes a user's samples dependent, or give None.

    It is the one by which the split's random draw keeps samples together.
    """
    return split.draw.unit if split.draw and index.is_own else None


def _select_rows(
    name: str,
    protocol: Protocol,
    split: Split,
    indexes: Mapping[str, Index],
    with_probes: bool = True,
) -> dict[str, pd.DataFrame]:
    """Select a split's rows of samples, under the keys `gallery`, `probes` and perhaps `train`."""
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


def _training_samples(
    protocol: Protocol, split: Split, indexes: Mapping[str, Index], pools: dict[str, pd.DataFrame]
) -> tuple[Sample, ...]:
    if not split.train:
        return ()
    return indexes[split.train.dataset or protocol.dataset].training(pools["train"])


def _draw_attribute(index: Index, split: Split) -> str:
    """Name the attribute whose samples a random draw never divides between gallery and probes."""
    if split.draw and split.draw.unit:
        return split.draw.unit
    sets = index.set_attribute(split.sets)
    if sets and sets != "label":
        return sets
    return TAKE_COLUMN if TAKE_COLUMN in index.table else "sample"


def _substitutes(pools: Mapping[str, pd.DataFrame], trains: bool) -> list[str]:
    """List the indexers' notes on how a split's files differ from the original data set's."""
    notes: set[str] = set()
    for role, pool in pools.items():
        if trains or role != "train":
            notes.update(text for text in pool.get("substitute", []) if text)
    return sorted(notes)


def trial_seed(seed: int, repeat: int = 0) -> int:
    """Derive the seed of one repeat from the config's seed."""
    return int(digest(seed, repeat)[:8], 16)


def splits(protocol: Protocol, table: pd.DataFrame) -> dict[str, Split]:
    """Return a protocol's splits by name. If it names none, there is one, called `test`.

    With `splits_by`, there is instead a split for each value of that attribute that neither the
    gallery nor the training samples have.
    """
    by = protocol.splits_by
    if by is None:
        return {name: protocol.split(name) for name in protocol.splits or ["test"]}
    taken = set(column(select(table, protocol.gallery), by))
    if protocol.train and protocol.train.dataset in (None, protocol.dataset):
        taken |= set(select(table, protocol.train.where)[by])
    found = {name: protocol.split(name) for name in table[by].unique() if name not in taken}
    if not found:
        raise UserError(f"there are no probes, as the gallery takes every value of '{by}'.")
    return found


def shares_people(trial: Trial) -> bool:
    """Tell whether any probe may be compared with a gallery sample of the same person.

    That is leakage, unless the classes are the people themselves, and then the answer is False.
    """
    pairs: set[tuple[str, str]] = set()
    for sample in (*trial.gallery, *trial.probes):
        pairs.update((person, sample.label) for person in sample.origins_of(PERSON))
    people = {person for person, _ in pairs}
    labels = {label for _, label in pairs}
    classes_are_people = len(pairs) == len(people) == len(labels)
    if classes_are_people:
        return False
    return meets_its_own(trial, lambda sample: sample.origins_of(PERSON))


def meets_its_own(trial: Trial, values_of: Callable[[Sample], Iterable[str]]) -> bool:
    """Tell whether any probe may be compared with a gallery sample that shares a value with it.

    `values_of` gives a sample's values, such as its label or its people.
    """
    groups_with = defaultdict(set)
    for sample in trial.gallery:
        for value in values_of(sample):
            groups_with[value].add(sample.groups)
    for probe in trial.probes:
        for value in values_of(probe):
            if any(groups.isdisjoint(probe.groups) for groups in groups_with[value]):
                return True
    return False


def _shortfall(counts: dict[str, int], split: Split) -> str:
    """Describe the selections that have fewer files than expected, as in "90 of 100 probes"."""
    expected = split.expect.model_dump()
    short = [role for role, count in counts.items() if count < expected[role]]
    return ", ".join(f"{counts[role]} of {expected[role]} {role}" for role in short)


def _check_split_rows(
    name: str, split: Split, gallery: pd.DataFrame, probes: pd.DataFrame, counts: dict[str, int]
) -> None:
    """Refuse an empty selection, or a sample in both gallery and probes without `leave_out`."""
    sizes = counts | {"gallery": len(gallery), "probes": len(probes)}
    if empty := [role for role, size in sizes.items() if not size]:
        raise UserError(
            f"the split '{name}' has no {empty[0]} samples. Check its '{empty[0]}' selection "
            "against the data; 'graslab data check' counts a known data set."
        )
    both = list(probes["sample"][probes["sample"].isin(gallery["sample"])])
    if both and not split.leave_out:
        headline = (
            f"In the split '{name}', these samples are in both the gallery and the probes. Select "
            "each for only one of them:"
        )
        raise listing(headline, both)


def check_winnable(trial: Trial, split: Split) -> None:
    """Raise a UserError if no method could score in a trial, or a probe has no gallery left.

    A split with impostors must also have both impostor probes and known probes.
    """
    is_impostor = [probe.label in trial.strangers for probe in trial.probes]
    if split.strangers and (all(is_impostor) or not any(is_impostor)):
        raise UserError(
            f"the split '{trial.split}' needs some probes that are impostors ('strangers'), and "
            "some whose class is in the gallery."
        )
    gallery_groups = {sample.groups for sample in trial.gallery}
    for probe in trial.probes:
        if all(groups & probe.groups for groups in gallery_groups):
            raise UserError(
                f"the split '{trial.split}' has no gallery left once a probe's "
                f"'{split.leave_out}' is left out. It needs samples with another value of that."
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
