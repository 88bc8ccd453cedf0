"""What the probes of an experiment share, and the rates and differences that allow for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.errors import UserError, suggest
from graslab.evaluation.protocol import Protocol
from graslab.evaluation.statistics import Difference, Proportion, difference, proportion
from graslab.evaluation.trials import Design, Trial
from graslab.inputs.groups import COPIES, PERSON, RECORDING, RUN, TAKE, components
from graslab.inputs.samples import Sample

CONDITIONS = ("condition", "light", "illumination", "scenario", "session")
# Fewer values of a condition are a fixed part of the benchmark, as its classes are. They could not
# stand for others: even a lead under each of five would not be significant.
LEAST_CONDITIONS = 6
LEAST_PEOPLE = 10  # classes of pictures, from which each class is taken to be a person
CLUSTER = "cluster:"  # before an attribute's name, as a column


def shared_attributes(protocol: Protocol, design: Design) -> list[str]:
    """Those that the protocol names; by default the person and any condition that the data has."""
    table, probes = design.table, design.trials[0].probes
    is_gathered = not pd.Series([probe.name for probe in probes]).isin(table["sample"]).all()
    known = [name for name in table if not is_gathered or name in ("label", "person")]
    if protocol.clusters is not None:
        for name in protocol.clusters:
            if name not in known:
                raise UserError(
                    f"'clusters' names '{name}', which is no attribute of these probes. "
                    f"{suggest(name, known)}"
                )
        return protocol.clusters
    asked = table[table["sample"].isin({p.name for trial in design.trials for p in trial.probes})]
    conditions = [c for c in CONDITIONS if c in known and asked[c].nunique() >= LEAST_CONDITIONS]
    if "person" in known:
        return ["person", *conditions]
    has_many_classes = design.kind in ("image", "set") and table["label"].nunique() >= LEAST_PEOPLE
    if _recordings_of(probes) and (RECORDING in table or not has_many_classes):
        return ["recording", *conditions]
    return ["label", *conditions] if has_many_classes else conditions


def describe(trial: Trial, table: pd.DataFrame, attributes: Sequence[str]) -> pd.DataFrame:
    """A row for each probe of a trial, with the columns that `Probes.of` takes."""
    names = [probe.name for probe in trial.probes]
    own = {
        "label": [probe.label for probe in trial.probes],
        "person": ["+".join(probe.origins_of(PERSON)) for probe in trial.probes],
    }
    if recordings := _recordings_of(trial.probes):
        own["recording"] = recordings
    elif "recording" not in table:  # as in a split that lets neighbours meet
        own["recording"] = names
    columns = {"split": trial.split, "repeat": trial.repeat, "probe": names, "label": own["label"]}
    by_name = table.drop_duplicates("sample").set_index("sample", drop=False)
    for name in attributes:
        values = own.get(name) or by_name[name].reindex(names).fillna("").astype(str).tolist()
        columns[CLUSTER + name] = values
    return pd.DataFrame(columns)


def _recordings_of(probes: Sequence[Sample]) -> list[str]:
    """Name what each probe was recorded with: its recording, or else its take, run or copies.

    There are no names unless some probes share one.
    """
    first_with: dict[tuple[str, str], int] = {}
    is_one_recording = len({name for probe in probes for name in probe.origins_of(RECORDING)}) == 1
    kinds = {TAKE, RUN, COPIES} if is_one_recording else {TAKE, RUN, COPIES, RECORDING}
    origins = [sorted(origin for origin in probe.origins if origin[0] in kinds) for probe in probes]
    pairs = [(k, first_with.setdefault(one, k)) for k, own in enumerate(origins) for one in own]
    units = components(len(probes), pairs).tolist()
    if not 1 < len(set(units)) < len(probes):
        return []
    names: dict[int, str] = {}
    for unit, own, probe in zip(units, origins, probes, strict=True):
        names.setdefault(unit, " ".join(own[-1]) if own else probe.name)
    return [names[unit] for unit in units]


@dataclass(frozen=True)
class Probes:
    """Whole numbers that tell things apart, with an entry for each answer that a method gives."""

    split: Array
    draw: Array
    probe: Array
    shared: list[Array]  # for each shared attribute, its value

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """A probe that has no value for an attribute shares it with no other."""
        split, draw, probe = (pd.factorize(table[name])[0] for name in ("split", "repeat", "probe"))
        shared = []
        for name in table.columns[table.columns.str.startswith(CLUSTER)]:
            values = table[name].fillna("")
            shared.append(np.where(values == "", -1 - probe, pd.factorize(values)[0]))
        return cls(split, draw, probe, shared)

    def take(self, rows: Array | slice) -> Self:
        shared = [values[rows] for values in self.shared]
        return type(self)(self.split[rows], self.draw[rows], self.probe[rows], shared)

    def rate(self, correct: Array) -> Proportion:
        """The mean of the splits' rates."""
        return proportion(correct, self.probe, self._clusters, self._weights)

    def lead(self, first: Array, second: Array) -> Difference:
        """The mean over the splits of the first method's rate less the second's."""
        return difference(first, second, self._clusters, self._weights)

    @cached_property
    def _clusters(self) -> list[Array]:
        """A probe's repeats lie within its person or condition, or else they are a cluster."""
        varied = [values for values in self.shared if values.min() < values.max()]
        return [*(varied or [self.probe]), self.draw]

    @cached_property
    def _weights(self) -> Array:
        return 1 / np.bincount(self.split)[self.split]
