"""Finding what makes probes dependent, and estimating accuracies that allow for it."""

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
LEAST_PEOPLE = 10  # with so many classes of pictures, each class is taken to be a person
CLUSTER = "cluster:"  # the prefix of a column that holds an attribute which probes share


def shared_attributes(protocol: Protocol, design: Design) -> list[str]:
    """List the attributes that make probes dependent, for intervals and tests to allow for.

    These are the protocol's `clusters`. The default is the person, or else the recording or class
    where that applies, and any condition, such as lighting, that has enough values.
    """
    table = design.table
    probes = design.trials[0].probes
    # A probe that is gathered from several files has no row of its own in the table.
    is_gathered = not pd.Series([probe.name for probe in probes]).isin(table["sample"]).all()
    known = [name for name in table if not is_gathered or name in ("label", "person")]
    if protocol.clusters is not None:
        for name in protocol.clusters:
            if name not in known:
                raise UserError(
                    f"'clusters' names '{name}', which is not an attribute of these probes. "
                    f"{suggest(name, known)}"
                )
        return protocol.clusters
    probe_names: set[str] = set()
    for trial in design.trials:
        probe_names.update(probe.name for probe in trial.probes)
    probe_rows = table[table["sample"].isin(probe_names)]
    conditions = [
        c for c in CONDITIONS if c in known and probe_rows[c].nunique() >= LEAST_CONDITIONS
    ]
    if "person" in known:
        return ["person", *conditions]
    has_many_classes = design.kind in ("image", "set") and table["label"].nunique() >= LEAST_PEOPLE
    if _recordings_of(probes) and (RECORDING in table or not has_many_classes):
        return ["recording", *conditions]
    return ["label", *conditions] if has_many_classes else conditions


def describe(trial: Trial, table: pd.DataFrame, attributes: Sequence[str]) -> pd.DataFrame:
    """Tabulate each probe of a trial with its values of `attributes`, as input to `Probes.of`."""
    names = [probe.name for probe in trial.probes]
    from_probes = {
        "label": [probe.label for probe in trial.probes],
        "person": ["+".join(probe.origins_of(PERSON)) for probe in trial.probes],
    }
    if recordings := _recordings_of(trial.probes):
        from_probes["recording"] = recordings
    elif "recording" not in table:  # as in a split that does not group consecutive samples
        from_probes["recording"] = names
    columns = {
        "split": trial.split,
        "repeat": trial.repeat,
        "probe": names,
        "label": from_probes["label"],
    }
    by_name = table.drop_duplicates("sample").set_index("sample", drop=False)
    for name in attributes:
        values = from_probes.get(name)
        if not values:
            values = by_name[name].reindex(names).fillna("").astype(str).tolist()
        columns[CLUSTER + name] = values
    return pd.DataFrame(columns)


def _recordings_of(probes: Sequence[Sample]) -> list[str]:
    """Name each probe's cluster of dependent probes, for intervals and tests to allow for.

    Probes are joined if they share a recording, an event, a run of similar samples or a set of
    copies. The list is empty if no two probes are joined, or if all are.
    """
    recordings: set[str] = set()
    for probe in probes:
        recordings.update(probe.origins_of(RECORDING))
    kinds = {TAKE, RUN, COPIES} if len(recordings) == 1 else {TAKE, RUN, COPIES, RECORDING}
    origins = []
    for probe in probes:
        origins.append(sorted(origin for origin in probe.origins if origin[0] in kinds))
    # Link each probe to the first probe that shares one of its origins.
    first_with: dict[tuple[str, str], int] = {}
    pairs = []
    for number, own in enumerate(origins):
        for origin in own:
            pairs.append((number, first_with.setdefault(origin, number)))
    units = components(len(probes), pairs).tolist()
    if not 1 < len(set(units)) < len(probes):
        return []
    names: dict[int, str] = {}
    for unit, own, probe in zip(units, origins, probes, strict=True):
        names.setdefault(unit, " ".join(own[-1]) if own else probe.name)
    return [names[unit] for unit in units]


@dataclass(frozen=True)
class Probes:
    """Integer codes for the split, draw, probe and shared attributes of each prediction.

    They give the clusters and weights from which accuracies and their intervals are estimated.
    """

    split: Array
    draw: Array
    probe: Array
    shared: list[Array]  # for each shared attribute, its value

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Encode a table that `describe` made.

        A probe that has no value for an attribute shares that attribute with no other probe.
        """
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
        """Estimate the accuracy, averaged over the splits, with its effective sample size."""
        return proportion(correct, self.probe, self._clusters, self._weights)

    def lead(self, first: Array, second: Array) -> Difference:
        """Estimate the first method's accuracy minus the second's, averaged over the splits."""
        return difference(first, second, self._clusters, self._weights)

    @cached_property
    def _clusters(self) -> list[Array]:
        """The cluster codes for each shared attribute that varies, and for the random draw.

        The repeats of a probe lie within its person or condition. If no attribute varies, they form
        a cluster of their own.
        """
        varied = [values for values in self.shared if values.min() < values.max()]
        return [*(varied or [self.probe]), self.draw]

    @cached_property
    def _weights(self) -> Array:
        """The weight of each prediction, such that every split counts equally."""
        return 1 / np.bincount(self.split)[self.split]
