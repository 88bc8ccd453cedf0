"""Tables as rows of plain text, ready for any format."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from graslab.evaluation.statistics import SIGNIFICANCE
from graslab.report.printout import Printout
from graslab.report.tables import Cell, Rate, Row, Table
from graslab.results.folders import Result
from graslab.results.record import variant_name

PRINTED_CLASSES = 12
PRINTED_CONFUSIONS = 6  # with more, only the first method's
SEPARATION = {
    "separation_gap": "separation gap",
    "far_at_zero_frr": "FAR at zero FRR, %",
    "separable": "separable draws, %",
    "eer": "EER, %",
}
OPEN_SET = {
    "known_named": "known people named, %",
    "strangers_accepted": "strangers accepted, %",
    "strangers": "strangers",
}


class Confusion(NamedTuple):
    method: str
    title: str
    counts: pd.DataFrame


def printouts(table: Table, with_confusions: bool = True) -> list[Printout]:
    """The rank-one table, and those that go with it."""
    found = [rates(table)]
    if table.by_class:
        found.append(rates(table.by_class))
    for result in table.own_results:
        found += filter(None, [_separation(result), _shortlists(result), _open_set(result)])
        record = result.record
        is_wanted = record.config.protocol.path or record.kind == "clip"
        if with_confusions and is_wanted and len(record.classes) <= PRINTED_CLASSES:
            every = confusions(table, result)
            shown = every if len(every) <= PRINTED_CONFUSIONS else of_first_method(every)
            found += map(_confusion, shown)
    return found


def not_run(tables: list[Table], folder: Path) -> Printout:
    """A line for each table that has no result, and where results were sought."""
    rows = [[table.title, f"graslab run {' '.join(table.spec.configs)}"] for table in tables]
    notes = [f"Results were sought in {folder.absolute()}; --results names another folder."]
    if (folder / "synthetic").is_dir():
        notes.append(f"For those on synthetic data, add: --results {folder / 'synthetic'}")
    notes.append("For the verdicts: graslab table claims. For any table: graslab table NUMBER")
    return Printout("Not run" if rows else "", ["table", "command"], rows, notes)


def overview(results: list[Result]) -> Printout:
    """Each result's first method and its last, in a line each."""
    rows = []
    for result in results:
        rates = result.summary.groupby("method", sort=False)["rank1"].mean()
        for method in dict.fromkeys(rates.index[[0, -1]]):
            rows.append([result.record.name, method, f"{rates[method]:.1f}"])
    marks = sorted({mark for result in results for mark in result_marks(result)})
    notes = list(dict.fromkeys(next(remarks(r)) for r in results if r.record.synthetic))
    header = ["config", "method", "mean rank one, %"]
    return Printout(titled("Each config's first and last method", marks), header, rows, notes)


def row_name(row: Row) -> str:
    method, swept = row
    return variant_name(method, dict(swept))


def titled(title: str, marks: list[str]) -> str:
    return f"{title} ({'; '.join(marks)})" if marks else title


def result_marks(result: Result) -> list[str]:
    return sorted({mark for text in result.summary["marks"] for mark in text.split("; ") if mark})


def result_title(result: Result, subject: str) -> str:
    return titled(f"{result.record.name}: {subject}", result_marks(result))


def confusions(table: Table, result: Result) -> list[Confusion]:
    """Of each method and split, but for the controls; where the table averages, summed."""
    record, found = result.record, list[Confusion]()
    if record.config.sweep:
        return found
    methods = [m.name for m in record.config.methods if not m.control]
    lines = result.summary[result.summary["method"].isin(methods)] if methods else result.summary
    by = ["method"] if table.spec.average else ["method", "split"]
    for keys, group in lines.groupby(by, sort=False):
        parts = [counts for file in group["file"] if (counts := result.confusion(file)) is not None]
        if len(parts) == len(group):
            subject = ", ".join(filter(None, [*keys, record.notes.get(keys[0])]))
            found.append(Confusion(keys[0], result_title(result, subject), sum(parts)))
    return found


def of_first_method(every: list[Confusion]) -> list[Confusion]:
    return [one for one in every if one.method == every[0].method]


def rates(table: Table) -> Printout:
    sizes: dict[str, set[int]] = {column: set() for column in table.columns}
    for (_, column), cell in table.cells.items():
        sizes[column] |= {cell.rate.n} if cell.rate else set()
    header = [f"{column}\nn={min(n)}" if len(n) == 1 else column for column, n in sizes.items()]
    marks_differ = len({cell.marks for cell in table.cells.values() if cell.rate}) > 1

    def text(cell: Cell, column: str) -> str:
        lines = []
        if cell.rate:
            lines.append(interval(cell.rate, "*" if cell.beaten else ""))
            if len(sizes[column]) > 1:
                lines.append(f"n={cell.rate.n}")
            if cell.held_out:
                lines.append(f"held out {cell.held_out.value:.2f}")
            if cell.marks and marks_differ:
                lines.append(cell.marks)
        elif cell.config:
            lines.append(f"not run ({table.not_run.index(cell.config) + 1})")
        if cell.published is not None:
            lines.append(f"published {cell.published:g}")
        return "\n".join(lines)

    rows = [
        [row_name(row), *(text(table.cells.get((row, c), Cell()), c) for c in table.columns)]
        for row in table.rows
    ]
    notes = [f"({k}) graslab run {config}" for k, config in enumerate(table.not_run, 1)]
    title, notes = titled(table.title, table.marks), notes + notes_of(table)
    return Printout(title, ["method", *header], rows, notes, table.name, _best_cells(table))


def _best_cells(table: Table) -> set[tuple[int, int]]:
    """The highest measured rates of each column."""
    best = set()
    for position, column in enumerate(table.columns, 1):
        cells = (table.cells.get((row, column), Cell()) for row in table.rows)
        rates = {k: round(cell.rate.value, 2) for k, cell in enumerate(cells) if cell.rate}
        best |= {(k, position) for k, rate in rates.items() if rate == max(rates.values())}
    return best


def interval(rate: Rate, mark: str = "", digits: int = 1) -> str:
    ends = f"[{rate.low:.{digits}f}, {rate.high:.{digits}f}]"
    return f"{rate.value:.2f}{mark}{deviation(rate.deviation)} {ends}"


def deviation(value: float | None) -> str:
    return "" if value is None else f" \u00b1 {value:.2f}"


def notes_of(table: Table) -> list[str]:
    cells, notes = table.cells.values(), []
    if any(cell.rate for cell in cells):
        has_draws = any(cell.rate and cell.rate.deviation is not None for cell in cells)
        spread = " \u00b1 its deviation over draws" if has_draws else ""
        notes.append(f"Rank one in percent{spread}, with its 95% interval.")
        notes += dict.fromkeys(filter(None, map(_allowance, table.results)))
    if any(cell.beaten for cell in cells):
        notes.append(f"* Below the best method of its run (paired test, p < {SIGNIFICANCE}).")
    if sizes := [cell.held_out.n for cell in cells if cell.held_out]:
        counts = "/".join(map(str, dict.fromkeys(map(int, sizes))))
        notes.append(f"Held out: without the people that settings were chosen on (n={counts}).")
    return notes + sources_and_remarks(table)


def _allowance(result: Result) -> str:
    """What the intervals and tests of a result allow for."""
    if (attributes := result.record.clusters) is None:
        return (
            f"{result.record.name} is from an earlier release, whose intervals and tests take "
            "probes to be independent. Run it again to allow for shared people and conditions."
        )
    shared = " or ".join("class" if name == "label" else name for name in attributes)
    return f"Intervals and tests allow for probes of the same {shared}." if shared else ""


def sources_and_remarks(table: Table) -> list[str]:
    sources = dict.fromkeys(cell.source for cell in table.cells.values() if cell.source)
    notes = [f"Published: {'; '.join(sources)}."] if sources else []
    for result in table.results:
        prefix = f"{result.record.name}: " if len(table.results) > 1 else ""
        notes += [prefix + remark for remark in remarks(result)]
    return notes


def remarks(result: Result) -> Iterator[str]:
    """What a reader must know before trusting a result's figures."""
    record = result.record
    if record.synthetic:
        yield "Synthetic data: these figures only show that the code runs."
    elif record.config.protocol.note:
        yield record.config.protocol.note
    yield from (f"Partial data in {split}: {text}." for split, text in record.partial.items())
    for text in dict.fromkeys(text for texts in record.substitute.values() for text in texts):
        splits = [split for split, texts in record.substitute.items() if text in texts]
        where = "" if len(splits) == len(record.data.counts) else f" in {', '.join(splits)}"
        yield f"Substitute data{where}: {text}."
    yield from record.remarks
    if record.shared_people:
        yield (
            f"{', '.join(record.shared_people)}: gallery and probes share people, which flatters "
            "any method. 'leave_out: person' keeps them apart."
        )
    if record.overrides:
        yield f"Run with --set {' --set '.join(record.overrides)}"
    if record.edited:
        yield "Its settings differ from the shipped config of that name."
    methods_with = defaultdict(list)
    for method, note in record.notes.items():
        methods_with[note].append(method)
    yield from (f"{', '.join(methods)}: {note}." for note, methods in methods_with.items())
    yield from _choices(result)
    for split, count in result.summary.groupby("split", sort=False)["absent"].max().items():
        if count:
            yield f"{split}: {count} probes count as misses, as their label is not in the gallery."


def _choices(result: Result) -> Iterator[str]:
    summary, rows_with = result.summary, defaultdict(list)
    keys = ["method", *result.record.config.sweep]
    keys += ["split"] if summary["split"].nunique() > 1 else []
    for line in summary.to_dict("records"):
        if line.get("chosen"):
            rows_with[line["chosen"]].append(" ".join(filter(None, (line[key] for key in keys))))
    for choice, rows in rows_with.items():
        yield f"{', '.join(rows)}: the gallery chose {choice}."


def details(result: Result, subject: str, names: dict[str, str]) -> Printout | None:
    """Some more columns of the summary, if it has them, under these names."""
    if not (columns := [name for name in names if name in result.summary]):
        return None
    keys = ["method", *result.record.config.sweep, "split"]
    rows = [
        [*line[keys], *(f"{line[name]:.4g}" for name in columns)]
        for _, line in result.summary.dropna(subset=columns).iterrows()
    ]
    return Printout(result_title(result, subject), keys + [names[name] for name in columns], rows)


def _separation(result: Result) -> Printout | None:
    subject = "separation, as the mean over draws"
    return details(result, subject, SEPARATION) if result.record.kind == "set" else None


def _open_set(result: Result) -> Printout | None:
    return details(result, "at the threshold that the gallery set", OPEN_SET)


def _shortlists(result: Result) -> Printout | None:
    if result.record.config.sweep:
        return None
    stages = [
        name.removeprefix("survives") for name in result.summary if name.startswith("survives")
    ]
    names = {f"survives{stage}": f"after stage {stage}, %" for stage in stages}
    printout = details(result, "true matches that stay on the shortlist", names)
    if printout:  # methods that share their stages have equal rows; the first stands for them
        distinct: dict[tuple[str, ...], list[str]] = {}
        for row in printout.rows:
            distinct.setdefault(tuple(row[1:]), row)
        printout.rows = list(distinct.values())
    return printout


def _confusion(confusion: Confusion) -> Printout:
    rows = [
        [str(label), *(f"{100 * n / row.sum():.3g}" if n else "." for n in row)]
        for label, row in confusion.counts.iterrows()
    ]
    header = ["true", *confusion.counts.columns]
    return Printout(confusion.title, header, rows, ["Percent of each true class."])
