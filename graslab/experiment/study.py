"""A config bound to its data, checked before anything is computed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from natsort import natsorted

from graslab.datasets import catalogue
from graslab.datasets.samples import Source
from graslab.errors import UserError, listing
from graslab.evaluation.trials import Design, Trial, Unit, design
from graslab.experiment import digests
from graslab.experiment.config import Config, Variant
from graslab.experiment.tasks import Entry, Item, TrainingSet, blaming, decode

UNUSABLE = "These files cannot be used. Mend them, or take them out of the data and its lists:"


@dataclass(frozen=True)
class Study:
    config: Config
    design: Design
    records: dict[int, dict[str, Any]]  # the rows of the sample tables that some trial uses
    entries: dict[int, Entry]

    @property
    def trials(self) -> list[Trial]:
        return self.design.trials

    def item(self, unit: Unit) -> Item:
        return Item(tuple(self.entries[row] for row in unit.rows), self.design.kind == "set")

    def training(self, rows: tuple[int, ...]) -> TrainingSet:
        people, lights = (tuple(self.records[r][key] for r in rows) for key in ("label", "light"))
        return TrainingSet(tuple(self.entries[row] for row in rows), people, lights)

    @cached_property
    def classes(self) -> list[str]:
        """In the protocol's order, and otherwise in natural order."""
        present = {unit.label for trial in self.trials for unit in (*trial.gallery, *trial.probes)}
        named = [label for label in self.config.protocol.classes if label in present]
        return named + natsorted(sorted(present - set(named)))

    @cached_property
    def substitutes(self) -> list[str]:
        return sorted({r["substitute"] for r in self.records.values() if "substitute" in r})

    @cached_property
    def data_digest(self) -> str:
        """Of the files' content, and of who plays which part in each trial."""
        keys = {row: entry.key for row, entry in self.entries.items()}
        trials = [(t.split, t.gallery, t.probes, self.training(t.train).key) for t in self.trials]
        return digests.digest(keys, trials)


def load_tables(config: Config, data: Path) -> dict[str, pd.DataFrame]:
    """Each data set's samples. No two share a row number."""
    tables, start = {}, 0
    for name in config.datasets():
        if name in catalogue.OWN:
            path = config.folder / Path(config.protocol.path or "").expanduser()
            table = catalogue.load_own(name, path, config.protocol.kind).samples
        else:
            table = catalogue.load(name, data).samples
        tables[name] = table.set_axis(range(start, start + len(table)))
        start += len(table)
    return tables


def prepare(config: Config, data: Path) -> Study:
    tables = load_tables(config, data)
    with blaming(config.name):
        plan = design(config.protocol, tables, config.seed)
    study = bind(config, plan, tables)
    for trial in plan.trials:
        _check_copies(trial, study)
    return study


def bind(config: Config, plan: Design, tables: Mapping[str, pd.DataFrame]) -> Study:
    """Check the methods against the data, and take the digest of every file in use."""
    used = {row for t in plan.trials for unit in (*t.gallery, *t.probes) for row in unit.rows}
    if any(variant.method.needs_training for variant in config.variants):
        used |= {row for trial in plan.trials for row in trial.train}
    else:
        plan = replace(plan, trials=[replace(trial, train=()) for trial in plan.trials])
    records: dict[int, dict[str, Any]] = {}
    for table in tables.values():
        records |= table[table.index.isin(used)].to_dict("index")
    for variant in config.variants:
        _check_method(config.name, variant, plan, records)
    return Study(config, plan, records, _entries(records))


def _check_method(name: str, variant: Variant, plan: Design, records: dict[int, Any]) -> None:
    if plan.kind not in variant.method.takes:
        takes = " or ".join(f"{kind}s" for kind in variant.method.takes)
        raise UserError(
            f"{name}: '{variant.name}' compares {takes}, but these samples are {plan.kind}s. "
            "Choose another method."
        )
    if variant.method.needs_training and not all(
        trial.train and "light" in records[trial.train[0]] for trial in plan.trials
    ):
        raise UserError(
            f"{name}: '{variant.name}' must first learn from other people under known lights. "
            "Add 'train: {dataset: yaleb}' to the protocol, or --set train.dataset=yaleb."
        )


def _entries(records: dict[int, dict[str, Any]]) -> dict[int, Entry]:
    entries, problems = {}, []
    contents: dict[Path, str] = {}
    for row, record in records.items():
        source = Source.of(record)
        try:
            if record.get("problem"):
                raise UserError(f"{source.path}: {record['problem']}")
            if source.path not in contents:
                contents[source.path] = digests.of_path(source.path)
            entries[row] = Entry(source, contents[source.path])
        except UserError as error:
            problems.append(str(error))
    if not problems:
        return entries
    if len(problems) < len(records):  # the run is off: find the damaged files too, for one list
        for entry in entries.values():
            try:
                decode(entry, contents)
            except UserError as error:
                problems.append(str(error))
    raise listing(UNUSABLE, problems)


def _check_copies(trial: Trial, study: Study) -> None:
    """Refuse a trial in which a probe meets its own file, within its class, under another name.

    Published protocols are exempt, as Yale B's blank frames can be equal byte for byte.
    """

    def identity(unit: Unit, row: int) -> tuple[str, str]:
        return unit.label, study.entries[row].content

    if study.config.protocol.dataset not in (*catalogue.OWN, "muct"):
        return
    known: dict[tuple[Any, ...], list[tuple[Unit, int]]] = {}
    for unit in trial.gallery:
        for row in unit.rows:
            known.setdefault(identity(unit, row), []).append((unit, row))
    copies = [
        " and ".join(sorted(study.records[r]["sample"] for r in (row, twin_row)))
        for unit in trial.probes
        for row in unit.rows
        for twin, twin_row in known.get(identity(unit, row), [])
        if unit.group is None or unit.group != twin.group
    ]
    if copies:
        headline = (
            f"In the split '{trial.split}', a probe has a copy in the gallery. Remove one of:"
        )
        raise listing(headline, copies)
