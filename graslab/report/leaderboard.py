"""The leaderboards, which set methods against benchmarks. Each kind of sample has its own."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from graslab.evaluation.statistics import SIGNIFICANCE, RankTest, friedman
from graslab.inputs.samples import plural
from graslab.report.printout import Content, Number, Printout
from graslab.report.table_text import deviation, result_marks, titled
from graslab.results.folders import Result
from graslab.results.store import whose

Entrant = tuple[str, tuple[str, ...]]  # a method's name, and its steps


@dataclass
class Benchmark:
    """One column of a leaderboard: all the results that have the same samples and splits.

    The user's results come first, and the first result gives the column its name.
    """

    results: list[Result] = field(default_factory=list)
    rates: dict[Entrant, float] = field(default_factory=dict)  # the mean over the splits
    deviations: dict[Entrant, float] = field(default_factory=dict)  # over the draws of one split
    shipped: set[Entrant] = field(default_factory=set)  # whose rates come with graslab

    @property
    def name(self) -> str:
        return self.results[0].folder.name

    @property
    def data(self) -> tuple[str, str | None]:
        protocol = self.results[0].record.config.protocol
        return protocol.dataset, protocol.path

    @property
    def marks(self) -> list[str]:
        return sorted({mark for result in self.results for mark in result_marks(result)})

    def add(self, result: Result) -> None:
        self.results.append(result)
        for method in result.record.config.methods:
            lines = result.summary[result.summary["method"] == method.name]
            if (key := (method.name, method.step_names)) not in self.rates:
                self.rates[key] = round(lines["rank1"].mean(), 6)
                if result.is_shipped:
                    self.shipped.add(key)
                if len(lines) == 1 and pd.notna(spread := lines.iloc[0].get("deviation")):
                    self.deviations[key] = spread

    def published(self) -> dict[str, tuple[float, str]]:
        """Give each method's published rate, as the mean over the splits, with its source.

        A method that lacks a published rate for any split is left out.
        """
        return {
            method: (fmean(rates[split] for split in record.data.counts), block.source)
            for record in (result.record for result in reversed(self.results))
            for block in record.config.protocol.published
            for method, rates in block.rank1.items()
            if not (block.at or record.synthetic) and rates.keys() >= record.data.counts.keys()
        }


def benchmarks(results: Iterable[Result]) -> dict[str, list[Benchmark]]:
    """Group results into benchmarks, and those by their kind of sample.

    Sweeps are left out, because their best value would be picked on the probes.
    """
    found: dict[str, dict[str, Benchmark]] = defaultdict(lambda: defaultdict(Benchmark))
    every = {one for result in results for one in (result, *result.rivals)}
    for result in sorted(every, key=lambda r: (r.is_shipped, len(r.folder.name), r.folder.name)):
        record = result.record
        if record.config.leaderboard and not record.config.sweep:
            found[record.kind][record.benchmark].add(result)
    return {kind: sorted(own.values(), key=lambda b: b.name) for kind, own in found.items()}


def boards(results: Iterable[Result]) -> list[Printout]:
    return [_board(kind, columns) for kind, columns in benchmarks(results).items()]


class MeanRanks(NamedTuple):
    """The methods' mean ranks over data sets, as a critical-difference diagram shows them."""

    name: str
    title: str
    marks: list[str]
    mean_ranks: dict[str, float]
    critical_difference: float
    differ: bool  # by Friedman's test


def rankings(results: Iterable[Result]) -> list[MeanRanks]:
    """Compute the methods' mean ranks over data sets, for each kind of sample, such as clips.

    A kind is left out if it has too few data sets for a test to tell any two methods apart.
    """
    found = []
    for kind, columns in benchmarks(results).items():
        if not (ranked := _ranked(columns)):
            continue
        methods, block, test = ranked
        if test.p is not None and test.critical_difference is not None:
            marks, names = sorted({m for column in block for m in column.marks}), _names(columns)
            title = (
                f"Ranks on {len(block)} data sets of {plural(kind)}: Friedman's p = {test.p:.2g}"
            )
            ranks = dict(zip(map(names.__getitem__, methods), test.mean_ranks, strict=True))
            verdict = test.critical_difference, test.p < SIGNIFICANCE
            found.append(MeanRanks(f"ranks-{kind}", titled(title, marks), marks, ranks, *verdict))
    return found


def records(results: Iterable[Result]) -> pd.DataFrame:
    """Flatten the leaderboards into one table for CSV, with a row for each of their cells."""
    rows = []
    for kind, columns in benchmarks(results).items():
        names, (ranks, _) = _names(columns), _mean_ranks(columns)
        for column in columns:
            place = {"kind": kind, "benchmark": column.name}
            for method, rate in column.rates.items():
                values = {
                    "deviation": column.deviations.get(method),
                    "mean_rank": ranks.get(method),
                }
                measured = {"method": names[method], "rank1": rate, "status": "measured"}
                rows.append(place | measured | values | {"marks": "; ".join(column.marks)})
                rows[-1]["whose"] = "graslab" if method in column.shipped else "yours"
            for name, (rate, source) in column.published().items():
                published = {"method": name, "rank1": rate, "status": "published", "source": source}
                rows.append(place | published)
    return pd.DataFrame(rows).round(2)


def _board(kind: str, columns: list[Benchmark]) -> Printout:
    names, (ranks, verdict) = _names(columns), _mean_ranks(columns)

    def standing(method: Entrant) -> tuple[float, float]:
        rates = [column.rates[method] for column in columns if method in column.rates]
        return ranks.get(method, np.inf), -fmean(rates)

    def content(method: Entrant, column: Benchmark) -> Content:
        return _number(column.rates.get(method), deviation(column.deviations.get(method)))

    methods = sorted(names, key=standing)
    rows = [
        [names[m], *(content(m, column) for column in columns), _number(ranks.get(m))]
        for m in methods
    ]
    published = [column.published() for column in columns]
    for name in dict.fromkeys(name for own in published for name in own):
        values = [_number(own[name][0]) if name in own else "" for own in published]
        rows.append([f"{name} (published)", *values, ""])
    best = {
        (methods.index(method), position)
        for position, column in enumerate(columns, 1)
        for method, rate in column.rates.items()
        if rate == max(column.rates.values())
    }
    notes = [
        "Accuracy (rank-one rate) in percent, as the mean over a benchmark's splits, \u00b1 its "
        "standard deviation over random draws."
    ]
    notes.append(verdict)
    if sources := dict.fromkeys(source for own in published for _, source in own.values()):
        notes.append(f"Published rates are not ranked. They are from: {'; '.join(sources)}.")
    advice = [whose([result for column in columns for result in column.results])]
    marks = list(dict.fromkeys(mark for column in columns for mark in column.marks))
    header = ["method", *("\n".join([c.name, *c.marks]) for c in columns), "mean rank"]
    title = titled(f"Leaderboard for {plural(kind)}", marks)
    return Printout(title, header, rows, notes, f"leaderboard-{kind}", best, advice)


def _number(value: float | None, after: str = "") -> Content:
    return "" if value is None else Number.of(value, ".2f", after)


def _names(columns: list[Benchmark]) -> dict[Entrant, str]:
    """Give each method on a leaderboard a distinct name to show.

    If two pipelines share a name, the later one has the steps that it adds in parentheses.
    """
    names: dict[Entrant, str] = {}
    first_steps: dict[str, tuple[str, ...]] = {}
    for name, steps in (method for column in columns for method in column.rates):
        usual = first_steps.setdefault(name, steps)
        added = [step for step in steps if step not in usual] or steps
        names[name, steps] = name if steps == usual else f"{name} ({', '.join(added)})"
    return names


def _ranked(columns: list[Benchmark]) -> tuple[list[Entrant], list[Benchmark], RankTest] | None:
    """Run Friedman's test on the largest block of methods and benchmarks that has no empty cell.

    No data set is counted twice. Returns the block's methods and benchmarks, and the test.
    """
    methods = list(_names(columns))
    blocks = []
    for pair in combinations(methods, 2):
        shared = [column for column in columns if column.rates.keys() >= set(pair)]
        first_of_data: dict[tuple[str, str | None], Benchmark] = {}
        for column in shared:
            first_of_data.setdefault(column.data, column)
        block = list(first_of_data.values())
        if len(block) > 1:
            blocks.append(([m for m in methods if all(m in c.rates for c in block)], block))
    if not blocks:
        return None
    ranked, block = max(blocks, key=lambda pair: len(pair[0]) * len(pair[1]))
    test = friedman(np.array([[column.rates[method] for method in ranked] for column in block]))
    return ranked, block, test


def _mean_ranks(columns: list[Benchmark]) -> tuple[dict[Entrant, float], str]:
    """Give each method's mean rank over the benchmarks, and a footnote on their significance."""
    if not (found := _ranked(columns)):
        return {}, "Ranks need two methods that have both run on two data sets."
    ranked, block, test = found
    sentences = [f"Ranks are over {', '.join(column.name for column in block)}."]
    if test.p is not None:
        sentences.append(f"Friedman's test that the methods differ: p = {test.p:.2g}.")
    if test.critical_difference is None:
        sentences.append("These data sets are too few to tell any two methods apart by rank.")
    else:
        sentences.append(
            f"Two methods differ if their mean ranks are {test.critical_difference:.2f} apart "
            "(Nemenyi, at 5%)."
        )
    return dict(zip(ranked, test.mean_ranks, strict=True)), " ".join(sentences)
