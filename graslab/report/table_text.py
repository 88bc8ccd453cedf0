"""Turning tables of rates into printouts, which any output format can render."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from graslab.report.claims import shipped_config
from graslab.report.notes import advice_on, notes_of, remarks, warnings_on
from graslab.report.printout import Content, Line, Number, Printout
from graslab.report.tables import ILLUSTRATIONS, Cell, RateTable, Row
from graslab.results.folders import Result
from graslab.results.record import variant_name

PRINTED_CLASSES = 12
PRINTED_CONFUSIONS = 6  # with more, only the first method's
ROUNDED_SUM = 0.3  # by which six rounded percentages can miss 100
SEPARATION = {
    "separation_gap": "separation gap",
    "far_at_zero_frr": "FAR at zero FRR, %",
    "separable": "separable draws, %",
    "eer": "EER, %",
}
UNEVEN = 1.5  # the most probes of a class, over the fewest
BALANCED = {"balanced": "balanced accuracy, %", "macro_f1": "macro-F1, %"}
DETECTION = {"sensitivity": "sensitivity, %", "specificity": "specificity, %", "auc": "AUC, %"}
OPEN_SET = {
    "known_named": "known probes named correctly, %",
    "strangers_accepted": "impostors accepted, %",
    "strangers": "impostors",
}


class Confusion(NamedTuple):
    method: str
    title: str
    counts: pd.DataFrame


def printouts(
    table: RateTable, with_confusions: bool = True, blanks: bool = True
) -> list[Printout]:
    """Make the table of rank-one rates, and the smaller tables that go with it.

    With `blanks`, an empty cell says which command would fill it.
    """
    found = [rates(table, blanks)]
    if table.by_class:
        found.append(rates(table.by_class, blanks))
    for result in table.own_results:
        found += filter(
            None,
            [
                _balanced(result),
                detection(result),
                _separation(result),
                _shortlists(result),
                _open_set(result),
            ],
        )
        record = result.record
        is_wanted = record.config.protocol.path or record.kind == "clip"
        if with_confusions and is_wanted and len(record.classes) <= PRINTED_CLASSES:
            every = confusions(table, result)
            shown = every if len(every) <= PRINTED_CONFUSIONS else of_first_method(every)
            found += map(_confusion, shown)
    return found + (published_confusions(table) if with_confusions else [])


def published_confusions(table: RateTable) -> list[Printout]:
    found = []
    for method, matrix in table.spec.confusions.items():
        rows: list[list[Content]] = [
            [true, *(Number.of(share) if share else "." for share in row)]
            for true, row in matrix.items()
        ]
        notes = ["Published, in percent of each true class."]
        if uneven := [true for true, row in matrix.items() if abs(sum(row) - 100) > ROUNDED_SUM]:
            notes.append(f"In the dissertation, these rows do not sum to 100: {', '.join(uneven)}.")
        found.append(
            Printout(
                f"{table.title}: the published confusions of {method}",
                ["true", *matrix],
                rows,
                notes,
            )
        )
    return found


def awaiting(table: RateTable) -> Printout:
    """Make the printout of a table that has no result: its published rates, and how to fill it."""
    printout = rates(table.by_class or table, blanks=False)
    datasets = dict.fromkeys(n for c in table.spec.configs for n in shipped_config(c).datasets())
    steps = f"graslab data fetch {' '.join(datasets)}; graslab run {' '.join(table.spec.configs)}"
    return replace(
        printout,
        title=f"{table.title}: the published rates" if printout.rows else table.title,
        rows=[[cell.removeprefix("published ") for cell in row] for row in printout.texts],
        advice=[f"Not run. To fill it: {steps}"],
    )


def further_tables(folder: Path) -> Printout:
    """Make the notes below the dissertation's tables, on how to see more results and figures."""
    figures = [f"figure-{number}" for number in ILLUSTRATIONS]
    notes = [
        "For our other results, add --all. For the verdicts: graslab table claims",
        f"To draw a figure: graslab table {' '.join(figures)} figure-6.7",
        f"Results were sought in {folder.absolute()}; --results names another folder.",
    ]
    if (folder / "synthetic").is_dir():
        notes.append(f"For those on synthetic data, add: --results {folder / 'synthetic'}")
    return Printout("", [], [], notes)


def overview(results: list[Result]) -> Printout:
    """Make a short table with the mean rate of the first and the last method of each result."""
    rows: list[list[Content]] = []
    for result in results:
        rates = result.summary.groupby("method", sort=False)["rank1"].mean()
        for method in dict.fromkeys(rates.index[[0, -1]]):
            rows.append([result.record.name, method, Number.of(rates[method], ".1f")])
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


def confusions(table: RateTable, result: Result) -> list[Confusion]:
    """Gather a result's confusion matrices, one for each method and split, without the controls.

    Where the dissertation averages the splits, their matrices are summed.
    """
    record = result.record
    found: list[Confusion] = []
    if record.config.sweep:
        return found
    methods = [m.name for m in record.config.methods if not m.control]
    lines = result.summary[result.summary["method"].isin(methods)] if methods else result.summary
    by = ["method"] if table.averages_splits else ["method", "split"]
    for keys, group in lines.groupby(by, sort=False):
        parts = [counts for file in group["file"] if (counts := result.confusion(file)) is not None]
        if len(parts) == len(group):
            subject = ", ".join(filter(None, [*keys, record.notes.get(keys[0])]))
            found.append(Confusion(keys[0], result_title(result, subject), sum(parts)))
    return found


def of_first_method(every: list[Confusion]) -> list[Confusion]:
    return [one for one in every if one.method == every[0].method]


def rates(table: RateTable, blanks: bool = True) -> Printout:
    """Make the printout of a table's rank-one rates, with their intervals and footnotes."""
    sizes: dict[str, set[int]] = {column: set() for column in table.columns}
    marks: dict[str, set[str]] = {column: set() for column in table.columns}
    for (_, column), cell in table.cells.items():
        if cell.rate:
            sizes[column].add(cell.rate.n)
            marks[column].add(cell.marks)
    header = [f"{column}\nn={min(n)}" if len(n) == 1 else column for column, n in sizes.items()]
    marks_differ = any(len(own) > 1 for own in marks.values())  # else the title says it all

    def content(cell: Cell, column: str) -> tuple[Line, ...]:
        lines: list[Line] = []
        if rate := cell.rate:
            star, ends = "*" if cell.beaten else "", f"[{rate.low:.1f}, {rate.high:.1f}]"
            lines.append(Number.of(rate.value, ".2f", f"{star}{deviation(rate.deviation)} {ends}"))
            if len(sizes[column]) > 1:
                lines.append(f"n={rate.n}")
            if cell.held_out:
                lines.append(Number.of(cell.held_out.value, ".2f", label="held out"))
            if cell.marks and marks_differ:
                lines += cell.marks.split("; ")
        elif cell.config and blanks:
            lines.append(f"not run ({table.not_run.index(cell.config) + 1})")
        if cell.published is not None:
            lines.append(Number.of(cell.published, label="published"))
        return tuple(lines)

    contents = {
        row: [content(table.cells.get((row, column), Cell()), column) for column in table.columns]
        for row in table.rows
    }
    shown = [row for row in table.rows if any(contents[row])]
    rows: list[list[Content]] = [[row_name(row), *contents[row]] for row in shown]
    advice = [f"({k}) graslab run {config}" for k, config in enumerate(table.not_run, 1) if blanks]
    advice += advice_on(table)
    return Printout(
        titled(table.title, table.marks),
        ["method", *header],
        rows,
        notes=notes_of(table),
        name=table.name,
        best=_best_cells(table, shown),
        advice=advice,
        warnings=warnings_on(table),
    )


def _best_cells(table: RateTable, rows: list[Row]) -> set[tuple[int, int]]:
    """Find the (row, column) positions of the highest measured rate in each column."""
    best = set()
    for position, column in enumerate(table.columns, 1):
        cells = (table.cells.get((row, column), Cell()) for row in rows)
        rates = {k: round(cell.rate.value, 2) for k, cell in enumerate(cells) if cell.rate}
        best |= {(k, position) for k, rate in rates.items() if rate == max(rates.values())}
    return best


def deviation(value: float | None) -> str:
    return "" if value is None else f" \u00b1 {value:.2f}"


def details(result: Result, subject: str, names: dict[str, str]) -> Printout | None:
    """Tabulate further columns of a result's summary, or give None if it has none of them.

    `names` maps each column to its heading.
    """
    if not (columns := [name for name in names if name in result.summary]):
        return None
    keys = ["method", *result.record.config.sweep, "split"]
    rows = [
        [*(line[key] for key in keys), *(_number_or_blank(line[name]) for name in columns)]
        for line in result.summary.dropna(subset=columns, how="all").to_dict("records")
    ]
    return Printout(result_title(result, subject), keys + [names[name] for name in columns], rows)


def _number_or_blank(value: float) -> Content:
    return "" if pd.isna(value) else Number.of(value, ".4g")


def _balanced(result: Result) -> Printout | None:
    is_uneven = result.summary.get("imbalance", pd.Series([1])).max() >= UNEVEN
    return details(result, "with each class weighted equally", BALANCED) if is_uneven else None


def detection(result: Result) -> Printout | None:
    """Tabulate how well the positive class is detected, if the result has two classes."""
    printout = details(result, f"detecting the class '{result.record.positive}'", DETECTION)
    protocol = result.record.config.protocol
    if printout and protocol.path and "positive" not in (protocol.model_extra or {}):
        printout.advice.append("To detect the other class, name it in the protocol as 'positive'.")
    return printout


def _separation(result: Result) -> Printout | None:
    subject = "how well distances separate the classes, as a mean over draws"
    return details(result, subject, SEPARATION) if result.record.kind == "set" else None


def _open_set(result: Result) -> Printout | None:
    return details(result, "rejecting impostors, at a threshold set from the gallery", OPEN_SET)


def _shortlists(result: Result) -> Printout | None:
    if result.record.config.sweep:
        return None
    stages = [
        name.removeprefix("survives") for name in result.summary if name.startswith("survives")
    ]
    names = {f"survives{stage}": f"after stage {stage}, %" for stage in stages}
    printout = details(result, "true matches that survive each stage of the search", names)
    if printout:  # methods that share their stages have equal rows; the first stands for them
        distinct: dict[tuple[Content, ...], Sequence[Content]] = {}
        for row in printout.rows:
            distinct.setdefault(tuple(row[1:]), row)
        printout.rows = list(distinct.values())
    return printout


def _confusion(confusion: Confusion) -> Printout:
    rows: list[list[Content]] = [
        [str(label), *(Number.of(100 * n / row.sum(), ".3g") if n else "." for n in row)]
        for label, row in confusion.counts.iterrows()
    ]
    header = ["true", *confusion.counts.columns]
    return Printout(
        f"Confusions in {confusion.title}",
        header,
        rows,
        ["Rows are true classes, and cells are percentages of their row."],
    )
