"""From a protocol and tables of samples to galleries and probes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.digests import digest
from graslab.errors import UserError, listing
from graslab.evaluation.protocol import Protocol, Split
from graslab.evaluation.selection import column, draw, select, stranger_classes
from graslab.inputs.groups import allowed, folds
from graslab.inputs.samples import Kind, Sample, Source, plural

RECORDING = "_recording"  # the column in which an indexer names each sample's recording
LISTED = 20  # names in one error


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
    """

    split: str
    repeat: int
    gallery: tuple[Sample, ...]
    probes: tuple[Sample, ...]
    training: tuple[Sample, ...] = ()
    seed: int = 0
    strangers: frozenset[str] = frozenset()
    false_accepts: float = 0

    @property
    def leaves_out(self) -> bool:
        return bool(self.probes and self.probes[0].groups)

    def folds(self) -> Iterator[tuple[list[Sample], list[Sample]]]:
        """Each gallery, with the probes that may meet all of it. Without leave-out there is one."""
        for rows, kept in folds(allowed(self.probes, self.gallery)):
            yield list(compress(self.gallery, kept)), [self.probes[row] for row in rows]

    def class_numbers(self) -> tuple[Array, Array]:
        """The place of each probe's and gallery sample's label among the gallery's, or else -1."""
        classes, known = np.unique([sample.label for sample in self.gallery], return_inverse=True)
        return pd.Index(classes).get_indexer([sample.label for sample in self.probes]), known


@dataclass
class Sources:
    """Makes each row of a table into one `Source`, however many trials use it."""

    table: pd.DataFrame
    made: dict[int, Source] = field(default_factory=dict)

    def samples(
        self, rows: pd.DataFrame, sets: str | None = None, leave_out: str | None = None
    ) -> tuple[Sample, ...]:
        """One for each row; or, of images, one for each value of the attribute `sets`."""
        for row, record in rows[~rows.index.isin(self.made)].to_dict("index").items():
            self.made[row] = Source.of(record)
        names = column(rows, sets or "sample")
        if sets and names.nunique() < len(set(zip(names, rows["label"], strict=True))):
            names = rows["label"] + "/" + names  # several classes use one name
        recordings = rows.get(RECORDING, names)  # samples of one recording never meet
        groups = recordings if leave_out in (None, "sample") else column(rows, leave_out)
        groups, people = groups.to_dict(), rows.get("person", pd.Series()).to_dict()
        members: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, name, label in zip(rows.index, names, rows["label"], strict=True):
            members[name, label].append(row)
        return tuple(
            Sample(
                name=name,
                label=label,
                kind="set" if sets else self.made[own[0]].kind,
                sources=tuple(self.made[row] for row in own),
                groups=frozenset(groups[row] for row in own if leave_out),
                people=frozenset(filter(None, map(people.get, own))),
            )
            for (name, label), own in members.items()
        )

    def training(self, rows: pd.DataFrame) -> tuple[Sample, ...]:
        """Samples that carry their attributes."""
        rows = rows.drop_duplicates("sample")
        return tuple(
            replace(sample, attributes={k: v for k, v in record.items() if isinstance(v, str)})
            for sample, record in zip(self.samples(rows), rows.to_dict("records"), strict=True)
        )

    def marked(self, name: str) -> dict[Source, str]:
        """The sources made so far that have text in this column."""
        texts = self.table.get(name, pd.Series()).to_dict()
        return {source: texts[row] for row, source in self.made.items() if texts.get(row)}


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
    protocol: Protocol, tables: Mapping[str, pd.DataFrame], seed: int, trains: bool = True
) -> Design:
    """`tables` holds each data set that the protocol names. Training samples are made if needed."""
    sources = {name: Sources(table) for name, table in tables.items()}
    table, trials, counts, shortfalls = tables[protocol.dataset], [], {}, {}
    substitutes = {}
    for name, split in splits(protocol, table).items():
        pools = {"gallery": select(table, split.gallery), "probes": select(table, split.probes)}
        training: tuple[Sample, ...] = ()
        if split.train:
            dataset = split.train.dataset or protocol.dataset
            pools["train"] = select(tables[dataset], split.train.where)
            if dataset == protocol.dataset and split.train.shares_people:
                is_probe = pools["train"]["sample"].isin(pools["probes"]["sample"])
                pools["train"] = pools["train"][~is_probe]
            elif dataset == protocol.dataset:
                _check_no_probe_is_trained_on(name, pools["train"], pools["probes"])
            training = sources[dataset].training(pools["train"]) if trains else ()
        counts[name] = {role: len(pool) for role, pool in pools.items()}
        if shortfall := _shortfall(counts[name], split):
            shortfalls[name] = shortfall
        if differences := _substitutes(pools, trains):
            substitutes[name] = differences
        sets, strangers = set_attribute(split, table), stranger_classes(table, split.strangers)
        for repeat in range(split.repeats):
            gallery, probes = pools["gallery"], pools["probes"]
            if split.draw:
                whole = RECORDING if RECORDING in table else "sample"
                unit = split.draw.unit or (sets if sets and sets != "label" else whole)
                random = np.random.default_rng([seed, repeat])
                gallery, probes = draw(gallery, probes, split.draw, unit, random)
            gallery = gallery[~gallery["label"].isin(strangers)]
            _check_sides(name, split, gallery, probes, counts[name])
            known, asked = (
                sources[protocol.dataset].samples(side, sets, split.leave_out)
                for side in (gallery, probes)
            )
            false_accepts = split.strangers.false_accepts if split.strangers else 0
            sides, own_seed = (known, asked, training), trial_seed(seed, repeat)
            trials.append(Trial(name, repeat, *sides, own_seed, strangers, false_accepts))
    check_one_kind([sample for trial in trials for sample in (*trial.gallery, *trial.probes)])
    problems = {s: text for own in sources.values() for s, text in own.marked("problem").items()}
    return Design(trials, counts, shortfalls, problems, substitutes, table)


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


def set_attribute(split: Split, table: pd.DataFrame) -> str | None:
    """What gathers images into sets: the split's attribute, or else the data's own column."""
    can_gather = table["kind"].isin(["image", "set"]).all()
    return (split.sets or ("set" if "set" in table else None)) if can_gather else None


def check_one_kind(samples: Sequence[Sample]) -> None:
    examples = {sample.kind: sample.name for sample in reversed(samples)}
    if len(examples) > 1:
        mixed = " and ".join(f"{plural(kind)} ({name})" for kind, name in sorted(examples.items()))
        raise UserError(f"the samples mix {mixed}. Keep to one kind.")


def shares_people(trial: Trial) -> bool:
    """Whether a probe meets its own person in the gallery, although people are not the classes."""
    samples = (*trial.gallery, *trial.probes)
    pairs = {(person, sample.label) for sample in samples for person in sample.people}
    people, labels = {person for person, _ in pairs}, {label for _, label in pairs}
    is_one_person_a_class = len(pairs) == len(people) == len(labels)
    return not is_one_person_a_class and _meets_its_own(trial, lambda sample: sample.people)


def _meets_its_own(trial: Trial, values_of: Callable[[Sample], Iterable[str]]) -> bool:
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
        raise listing(headline, [*both[:LISTED], "and more"] if len(both) > LISTED else both)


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
    if split.leave_out and not _meets_its_own(trial, lambda sample: [sample.label]):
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
