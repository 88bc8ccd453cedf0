"""The stored answers that bear on one claim, and the published rates that go with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from graslab.arrays import Array
from graslab.evaluation.dependence import CLUSTER
from graslab.report.claims import Place, Readings, catalogue, shipped_config
from graslab.results.folders import Result
from graslab.results.record import HIT, SUBSTITUTE, variant_name


class Quoted(NamedTuple):
    """A percentage that a paper published, with the error that its rounding allows."""

    value: float
    rounding: float  # by which the unrounded one may differ from it


@dataclass(frozen=True)
class Evidence:
    """The stored results on which one claim is judged: those of some configs, or of their splits.

    Attributes:
        places: The configs, or single splits of them, whose results count.
        results: Every usable result, by its config's name.
        readings: The two interpretations of the claim's chapter, if they differ on it.
        uses_ending: Whether to use each method's non-default interpretation, whose name has a
            suffix, as `gpm-all-angles` has.
    """

    places: Sequence[Place]
    results: Mapping[str, Result]
    readings: Readings | None = None
    uses_ending: bool = False

    @cached_property
    def splits(self) -> list[Place]:
        return [
            Place(config, name)
            for config, split in self.places
            for name in ([split] if split else self.results[config].record.data.counts)
        ]

    @property
    def sources(self) -> list[Result]:
        return [self.results[config] for config, _ in self.places]

    @property
    def marks(self) -> list[str]:
        texts = (self.results[config].record.marks(split) for config, split in self.splits)
        return list(dict.fromkeys(mark for text in texts for mark in text.split("; ") if mark))

    @cached_property
    def answers(self) -> pd.DataFrame:
        """A row for each probe that says which methods got it right, from the results' `hits.csv`.

        The names of people and conditions get their data set as a prefix, to keep them distinct.
        """
        parts = []
        for config, split in self.splits:
            table = self._hits(config)
            table = table[table["split"] == split]
            dataset = self.results[config].record.config.protocol.dataset
            names = {"split": f"{config}/{split}", "probe": f"{config}/" + table["probe"]}
            for column in table.columns[table.columns.str.startswith(CLUSTER)]:
                names[column] = (f"{dataset}/" + table[column]).where(table[column] != "", "")
            parts.append(table.assign(**names))
        return pd.concat(parts, ignore_index=True)

    def _hits(self, config: str) -> pd.DataFrame:
        """Read which probes each method got right in one config's result, with a column for each.

        Where a method was run in two interpretations of the paper, the one that `uses_ending`
        selects is kept, under the method's plain name.
        """
        table = self.results[config].hits
        if not self.readings:
            return table
        table = table.drop(columns=list(filter(self.readings.has_ending, table.columns)))
        if not self.uses_ending:
            return table
        other = self.results[self.readings.config_for(config)].hits
        names = {name: self.readings.with_ending(name) for name in table.columns}
        return table.assign(**{name: other[own] for name, own in names.items() if own in other})

    def methods(self, patterns: Sequence[str]) -> list[str]:
        """List the methods in the results whose names match any of these wildcard patterns."""
        names = [name.removeprefix(HIT) for name in self.answers if name.startswith(HIT)]
        return [name for pattern in patterns for name in names if fnmatchcase(name, pattern)]

    def correct(self, method: str) -> Array:
        return self.answers[HIT + method].to_numpy()

    @property
    def controls(self) -> list[str]:
        """The names of the control methods, such as `correlation`, that all the results ran."""
        each = [{m.name for m in r.record.config.methods if m.control} for r in self.sources]
        return sorted(set.intersection(*each))

    def published_cells(self, method: str) -> dict[str, Quoted]:
        """Give a method's published rates, keyed by split, by class or by `average`."""
        cells: dict[str, Quoted] = {}
        for config, split in self.splits:
            protocol, rates = shipped_config(config).protocol, _published(config, method)
            wanted = [split, "average", *protocol.classes]
            cells |= {key: rates[key] for key in wanted if key in rates}
        return cells

    def published_mean(self, method: str, classes: Sequence[str] = ()) -> Quoted | None:
        """Average a method's published rates over the splits, or over these classes.

        Gives None if the paper lacks any of them.
        """
        rates = []
        for config, split in self.splits:
            own = _published(config, method)
            keys = classes or [split if split in own else "average"]
            if not own.keys() >= set(keys):
                return None
            rates += [own[key] for key in keys]
        return Quoted(fmean(r.value for r in rates), max(r.rounding for r in rates))

    def description(self, method: str) -> str:
        """Describe the data, as in `Yale B (your run of yaleb_ordering/protocol3; 190 probes)`."""
        names = catalogue().data_sets
        data = dict.fromkeys(names[r.record.config.protocol.dataset] for r in self.sources)
        runs: dict[str, dict[str, None]] = {}
        for place, result in zip(self.places, self.sources, strict=True):
            owner = "graslab's run of" if result.is_shipped else "your run of"
            name = "/".join(filter(None, place)) if len(self.places) == 1 else place.config
            runs.setdefault(owner, {})[name] = None
        details = [f"{owner} {', '.join(places)}" for owner, places in runs.items()]
        details.append(f"{self.answers['probe'].nunique()} probes")
        details += filter(None, [self.sources[0].record.notes.get(method)])
        substitutes = dict.fromkeys(
            text
            for config, split in self.splits
            for text in self.results[config].record.substitute.get(split, [])
        )
        explained = {SUBSTITUTE: f"{SUBSTITUTE}: {', and '.join(substitutes)}"}
        details += [explained.get(mark, mark) for mark in self.marks]
        return f"{' and '.join(data)} ({'; '.join(details)})"


def _published(config: str, method: str) -> dict[str, Quoted]:
    """Look up a method's published rates in a shipped config's protocol.

    A table is taken to be rounded to the most decimals that any of its rates has.
    """
    for block in shipped_config(config).protocol.published:
        for name, rates in block.rank1.items():
            if variant_name(name, block.at) == method:
                every = [rate for own in block.rank1.values() for rate in own.values()]
                decimals = max(len(f"{rate:g}".partition(".")[2]) for rate in every)
                rounding = 0.5 / 10**decimals
                return {key: Quoted(rate, rounding) for key, rate in rates.items()}
    return {}
