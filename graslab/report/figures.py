"""Drawing bar charts, curves and histograms of results. Call these within `style.styled()`."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from graslab import ownership
from graslab.errors import notice, some
from graslab.report import confusion, style, tables
from graslab.report.claims import catalogue
from graslab.report.style import BLUE, GREY, ORANGE
from graslab.report.table_text import (
    confusions,
    of_first_method,
    result_marks,
    result_title,
    row_name,
    titled,
)
from graslab.report.tables import RateTable, dissertation
from graslab.results.folders import Result

MOST_SPLITS, MOST_CURVES, MOST_HISTOGRAMS = 6, 10, 48


class CurveNames(NamedTuple):
    title: str
    across: str
    up: str


CURVES = {
    "cmc": CurveNames("CMC", "rank", "identified, %"),
    "roc": CurveNames("ROC", "false match rate, %", "true match rate, %"),
    "open_set": CurveNames(
        "open set", "impostors accepted (FPIR), %", "known probes named (TPIR), %"
    ),
    "detection": CurveNames("ROC", "false positives (1 - specificity), %", "sensitivity, %"),
    "precision_recall": CurveNames("precision-recall", "recall (sensitivity), %", "precision, %"),
    "coverage": CurveNames(
        "accuracy if only the surest probes are answered", "probes answered, %", "accuracy, %"
    ),
}
MANY_CLASSES = ["cmc", "roc", "open_set"]  # these have a logarithmic axis
TWO_CLASSES = ["detection", "precision_recall", "open_set"]


def of_table(table: RateTable) -> Iterator[tuple[str, Figure, list[str]]]:
    """Draw the figures that go with a table of accuracies, such as its bar chart.

    Each is yielded between its file name and its caveats, such as "synthetic data".
    """
    if table.spec.bars:
        yield f"figure-{table.spec.figure or table.name}", bars(table), table.marks
    if result := table.beside_published:
        yield f"figure-{table.name}", beside_published(table, result), result_marks(result)
    for result in table.own_results if table.name in dissertation() else []:
        if result.record.config.sweep:
            yield f"figure-{table.name}", sweep(result), table.marks


def of_experiment(result: Result) -> Iterator[tuple[str, Figure]]:
    """Draw every figure for the page of one experiment, and yield each with its kind."""
    yield from of_result(result)
    if result.record.config.sweep or not result.curves:
        return
    has_two_classes = len(result.record.classes) == 2  # whose CMC curve is a straight line
    groups = {"curves": TWO_CLASSES if has_two_classes else MANY_CLASSES, "coverage": ["coverage"]}
    for name, kinds in groups.items():
        stored = [k for k in kinds if any(getattr(own, k) for own in result.curves.values())]
        if stored:
            yield name, curves(result, stored)
    if (table := result.table("learning.csv")) is not None:
        yield "learning", learning(result, table)
    if len(result.record.classes) > confusion.LABELLED:  # fewer make a table on the page
        for one in of_first_method(confusions(tables.of_result(result), result))[:1]:
            counts = one.counts.to_numpy()
            rows, columns = counts.nonzero()
            true = one.counts.columns.get_indexer(one.counts.index)[rows]
            sparse = np.vstack([true, columns, counts[rows, columns]])
            yield "confusion-1", confusion.figure(sparse, list(one.counts), one.title)


def of_result(result: Result) -> Iterator[tuple[str, Figure]]:
    """Draw the figures that a run stores in its result folder, and yield each with a file name."""
    if result.record.config.sweep:
        yield "sweep", sweep(result)
    if result.record.kind == "set" and any(c.histograms for c in result.curves.values()):
        yield "separation", histograms(result)


def save(figure: Figure, stem: Path) -> tuple[bytes, list[Path]]:
    """Save a figure as PNG and as PDF, but never over a file that graslab did not write.

    Returns the PNG's bytes, and the paths of the user's files that were left in place.
    """
    contents, kept = {kind: style.encode(figure, kind) for kind in ("pdf", "png")}, []
    for kind, content in contents.items():
        path = Path(f"{stem}.{kind}")
        if ownership.is_free(path):
            ownership.write(path, content)
        else:
            kept.append(path)
    return contents["png"], kept


def name_kept(paths: list[Path]) -> None:
    if paths:
        names = some([str(path) for path in paths], 3)
        notice(
            f"These files were kept, as they are not as graslab wrote them: {names}. Delete them "
            "to redraw them."
        )


def save_of_tables(drawn: list[RateTable], folder: Path, titles: bool) -> list[Path]:
    """Save the figures of these tables, and return the paths of the PNGs that were written."""
    paths, kept = [], []
    with style.styled():
        for name, figure, marks in (one for table in drawn for one in of_table(table)):
            if not titles:
                style.untitle(figure, marks)
            kept += save(figure, folder / name)[1]
            paths.append(folder / f"{name}.png")
    name_kept(kept)
    return [path for path in paths if path not in kept]


def beside_published(table: RateTable, result: Result) -> Figure:
    """Draw each method's published confusion matrix beside those measured in a result.

    There is a measured one for the method as printed, and one for its alternative interpretation.
    """
    readings = catalogue().readings[table.name[0]]
    summed = {one.method: one.counts for one in confusions(table, result)}
    rows = []
    for method, matrix in table.spec.confusions.items():
        names = {"as printed": method, readings.alternative: readings.with_ending(method)}
        measured = {f"{method}, {how}": summed[n] for how, n in names.items() if n in summed}
        if measured:
            published = pd.DataFrame.from_dict(matrix, "index", columns=list(matrix))
            shares = {k: 100 * m.div(m.sum(axis=1), axis=0) for k, m in measured.items()}
            rows.append({f"{method}, published": published} | shares)
    source = titled(result.record.title, result_marks(result))
    return confusion.side_by_side(rows, f"{table.title}\nMeasured on: {source}")


def _panels(
    title: str, count: int, columns: int, width: float, height: float
) -> tuple[Figure, Any]:
    columns = min(count, columns)
    rows = ceil(count / columns)
    figure = style.blank(title, max(6, width * columns), height * rows + 0.8)
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def _legend(figure: Figure, panels: Any) -> None:
    handles = {h.get_label(): h for axes in panels for h in axes.get_legend_handles_labels()[0]}
    widest = 8 + max(map(len, handles), default=0)
    columns = max(1, min(len(handles), int(13 * figure.get_figwidth() / widest)))
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=columns)


def bars(table: RateTable) -> Figure:
    """Draw published and measured rates as bars, from worst to best (figures 4.7, 5.7 and 6.4)."""
    number = table.spec.figure
    title = f"Figure {number}. {table.title.partition('. ')[2]}" if number else table.title
    shown = {row for (row, _), cell in table.cells.items() if cell.rate or cell.published}
    figure, panels = _panels(
        titled(title, table.marks), len(table.spec.bars), 2, 4.8, 0.7 + 0.3 * len(shown)
    )
    for axes, column in zip(panels, table.spec.bars, strict=True):
        cells = [
            (row, cell) for (row, c), cell in table.cells.items() if c == column and row in shown
        ]
        cells.sort(key=lambda pair: pair[1].rate.value if pair[1].rate else pair[1].published or 0)
        for y, (_, cell) in enumerate(cells):
            shift = 0.2 if cell.rate and cell.published is not None else 0
            if cell.published is not None:
                axes.barh(y - shift, cell.published, 0.7 - 1.5 * shift, color=GREY)
                axes.text(
                    102, y - shift, f"{cell.published:g}", va="center", size=7.5, color="#555"
                )
            if rate := cell.rate:
                error = [[rate.value - rate.low], [rate.high - rate.value]]
                axes.barh(y + shift, rate.value, 0.7 - 1.5 * shift, color=BLUE, xerr=error)
                axes.text(102, y + shift, f"{rate.value:.1f}", va="center", size=7.5, color=BLUE)
        axes.set_yticks(range(len(cells)), [row_name(row) for row, _ in cells])
        axes.set(title=column, xlim=(0, 110), xlabel="rank one, %")
    is_shipped = any(cell.is_shipped for cell in table.cells.values())
    owner = " (stored with graslab)" if is_shipped else ""
    measured = f"measured{owner}, with 95% interval" if table.results else "measured: not run"
    keys = [Patch(color=GREY, label="published"), Patch(color=BLUE, label=measured)]
    is_quoted = any(cell.published is not None for cell in table.cells.values())
    figure.legend(handles=keys if is_quoted else keys[1:], loc="outside lower center", ncols=2)
    return figure


def sweep(result: Result) -> Figure:
    """Plot the rank-one rate against the last swept parameter, with a panel for each split.

    A method that lacks the parameter is drawn as a level line.
    """
    *others, axis = result.record.config.sweep
    values = [value for value in result.summary[axis].unique() if value]
    splits = result.summary.groupby("split", sort=False)
    figure, panels = _panels(result_title(result, result.record.title), len(splits), 2, 4.8, 3.2)
    for axes, (split, lines) in zip(panels, splits, strict=True):
        for k, (keys, line) in enumerate(lines.groupby(["method", *others], sort=False)):
            look = {"label": ", ".join(filter(None, keys)), "color": f"C{k}"}
            if not line[axis].iloc[0]:
                axes.axhline(line["rank1"].iloc[0], linestyle="--", **look)
                continue
            x = [values.index(value) for value in line[axis]]
            axes.plot(x, line["rank1"], marker="os^vD"[k % 5], markersize=4, **look)
            axes.fill_between(x, line["ci_low"], line["ci_high"], color=f"C{k}", alpha=0.12, lw=0)
        axes.set_xticks(range(len(values)), values, size=7 if len(values) > 12 else 9)
        axes.set(title=split, xlabel=axis, ylabel="rank one, %, with 95% interval")
    _legend(figure, panels)
    return figure


def curves(result: Result, kinds: list[str]) -> Figure:
    """Plot the named kinds of curve, such as `cmc` and `roc`, in panels by kind and split."""
    splits = list(result.summary.groupby("split", sort=False))[:MOST_SPLITS]
    title = result_title(result, " and ".join(CURVES[kind].title for kind in kinds))
    columns = len(splits) if len(splits) > 1 else 2
    figure, panels = _panels(
        title, len(kinds) * len(splits), columns, 3.2 if columns > 2 else 4.2, 2.7
    )
    for axes, (kind, (split, lines)) in zip(
        panels, [(k, s) for k in kinds for s in splits], strict=True
    ):
        for k, line in enumerate(lines.head(MOST_CURVES).itertuples()):
            if points := getattr(result.curves[line.file], kind):
                axes.plot(*points, color=f"C{k}", label=line.method, ls=("-", "--", "-.")[k % 3])
        axes.set(title=split, xlabel=CURVES[kind].across, ylabel=CURVES[kind].up)
        axes.set_xscale("log" if kind in MANY_CLASSES else "linear")
        if kind == "cmc" and (classes := len(result.record.classes)) <= confusion.LABELLED:
            axes.set_xticks([rank for rank in (1, 2, 3, 5, 10, 20) if rank <= classes])
        low = axes.get_ylim()[0]
        axes.set_yticks([y for y in axes.get_yticks() if low <= y <= 100])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    _legend(figure, panels)
    return figure


def learning(result: Result, table: pd.DataFrame) -> Figure:
    """Plot the first method's accuracy against the size of its gallery."""
    method = result.summary["method"][0]
    figure = style.blank(result_title(result, f"the learning curve of {method}"), 6, 3.2)
    axes = figure.subplots()
    axes.plot(table["per_class"], table["rank1"], marker="o", color=BLUE)
    axes.set(xscale="log", xlabel=f"{table['unit'][0]} of each class", ylabel="accuracy, %")
    axes.set_xticks(table["per_class"], map(str, table["per_class"]))
    axes.minorticks_off()
    return figure


def histograms(result: Result) -> Figure:
    """Draw histograms of the distances within classes and between classes, over all draws.

    The classes are separable where the two histograms do not meet.
    """
    keys = ["method", "split", *result.record.config.sweep]
    drawn = [
        line for _, line in result.summary.iterrows() if result.curves[line["file"]].histograms
    ]
    count = min(len(drawn), MOST_HISTOGRAMS)
    figure, panels = _panels(result_title(result, "distances"), count, 4, 2.6, 1.7)
    for axes, line in zip(panels, drawn, strict=False):
        curves = result.curves[line["file"]]
        sides = zip(curves.histograms or (), (BLUE, ORANGE), ("match", "non-match"), strict=True)
        for counts, colour, label in sides:
            low, high = curves.range or (0, 1)
            heights, edges = np.divide(counts, max(counts)), np.linspace(low, high, len(counts) + 1)
            axes.stairs(heights, edges, fill=True, alpha=0.65, color=colour, label=label)
        axes.set_title(", ".join(filter(None, line[keys])), size=8)
        axes.set_yticks([])
    _legend(figure, panels)
    return figure
