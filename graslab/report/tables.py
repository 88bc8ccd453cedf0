"""Assembling the tables of rates: which measured and published rates go in each cell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from graslab.config import documents, shipped
from graslab.errors import UserError, suggest
from graslab.evaluation.statistics import SIGNIFICANCE
from graslab.inputs.reader_options import StrictModel
from graslab.report.claims import catalogue, experiments, shipped_config
from graslab.results.folders import Result
from graslab.results.record import ProtocolRecord, Settings
from graslab.results.store import ResultsStore

ILLUSTRATIONS = {
    "4.2": "Figure 4.2. Relighting with a statistical illumination model",
    "4.3": "Figure 4.3. The CSQ algorithm",
    "5.4": "Figure 5.4. A whole face and its local regions",
    "5.5": "Figure 5.5. Face chips, before and after the Gabor filter",
    "5.9": "Figure 5.9. The numbers of GRM's features",
    "6.1": "Figure 6.1. The three unfoldings of a clip",
}
Row = tuple[str, tuple[tuple[str, str], ...]]  # a method, and its swept values


class Spec(StrictModel):
    """The definition of one table in `dissertation.yaml`: its title, configs and layout."""

    title: str
    configs: list[str]
    average: Literal["also", "only"] | None = None
    per_class: str | None = None  # the split, or `average`, to break down by class
    quote_others: bool = True  # show published methods that these configs do not run
    omit: list[str] = []
    bars: list[str] = []  # columns to draw
    figure: str | None = None  # the number of that drawing, if not the table's
    aliases: list[str] = []
    confusions: dict[str, dict[str, list[float]]] = {}  # published: by method, then true class
    confusions_from: list[str] = []  # the first of these that has been run is drawn beside them


@dataclass(frozen=True)
class Rate:
    """A measured rank-one rate in percent, with its 95% interval and its number of probes."""

    value: float
    low: float
    high: float
    n: int
    deviation: float | None = None  # over repeated draws

    @classmethod
    def of(cls, row: dict[str, Any], prefix: str = "") -> "Rate":
        value, low, high, n = (row[prefix + key] for key in ("rank1", "ci_low", "ci_high", "n"))
        has_draws = row.get(f"{prefix}draws", 0) > 1
        return cls(value, low, high, n, row["deviation"] if has_draws else None)


@dataclass
class Cell:
    """One cell of a table: the measured rate and the published one. Either may be absent."""

    rate: Rate | None = None
    held_out: Rate | None = None
    marks: str = ""
    beaten: bool = False  # by the best of its column, significantly
    config: str = ""  # that fills it; empty if it is published only
    is_shipped: bool = False  # whether its rate comes with graslab
    published: float | None = None
    source: str = ""


@dataclass
class RateTable:
    """A table of rank-one rates, with methods as rows and splits or classes as columns."""

    name: str
    title: str
    spec: Spec
    cells: dict[tuple[Row, str], Cell] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    rivals: list[Result] = field(default_factory=list)  # graslab's, for what the user did not run
    by_class: "RateTable | None" = None
    beside_published: Result | None = None  # whose confusions are drawn beside the published ones

    @property
    def rows(self) -> list[Row]:
        return list(dict.fromkeys(row for row, _ in self.cells))

    @property
    def columns(self) -> list[str]:
        names = dict.fromkeys(column for _, column in self.cells)
        return sorted(names, key=lambda name: name == "average")  # which comes last

    @property
    def own_results(self) -> list[Result]:
        """The results whose curves and details go with this table. A table of averages has none."""
        return [] if self.spec.average == "only" else self.results

    @property
    def averages_splits(self) -> bool:
        """Whether to sum the splits' confusion matrices, as the dissertation averages them."""
        averaged = (spec for spec in dissertation().values() if spec.average == "also")
        return any(self.spec.configs[0] in spec.configs for spec in averaged)

    @property
    def not_run(self) -> list[str]:
        """The names of the configs that must be run to fill the table's empty cells."""
        return list(dict.fromkeys(c.config for c in self.cells.values() if c.config and not c.rate))

    @property
    def marks(self) -> list[str]:
        """The caveats on the table's rates, such as "substitute data", for its title.

        A caveat that concerns only some columns names them.
        """
        columns_with: dict[str, dict[str, None]] = {}
        for (_, column), cell in self.cells.items():
            for mark in filter(None, cell.marks.split("; ")):
                columns_with.setdefault(mark, {})[column] = None
        measured = {column for (_, column), cell in self.cells.items() if cell.rate}
        return [
            mark if columns.keys() == measured else f"{mark} in {', '.join(columns)}"
            for mark, columns in columns_with.items()
        ]

    def cell(self, row: Row, column: str) -> Cell:
        return self.cells.setdefault((row, column), Cell())


@cache
def dissertation() -> dict[str, Spec]:
    document = documents.read(Path(__file__).with_name("dissertation.yaml"))
    return {name: Spec.model_validate(spec) for name, spec in document.content.items()}


def collect(store: ResultsStore, names: Sequence[str] = (), every: bool = True) -> list[RateTable]:
    """Build the named tables of accuracies from the stored results.

    Each is followed by any of its variants that have results, such as 6.2-auto for 6.2. Without
    names, the tables are the dissertation's and then one for every other result; or, for a user who
    has run only other experiments, just those. Without `every`, that default leaves out the
    variants and the other results that come with graslab.
    """
    if not names and not is_about_the_papers(store):
        return [of_result(result) for result in store.own.values()]
    both = [*store.shipped.items(), *store.own.items()]
    real = {name: result for name, result in both if fills_cells(name, result)}
    specs = dissertation()
    with_companions = every or bool(names)
    if not names:
        numbers = [number for number in specs if "-" not in number]
        placed = [
            real.get(name) for n in (specs if every else numbers) for name in specs[n].configs
        ]
        others = store.results if every else store.own
        names = [*numbers, *(name for name, result in others.items() if result not in placed)]
    found = []
    for table in (_named(name, store, real) for name in names):
        beside = [n for n in specs if n.startswith(f"{table.name}-") and n not in names]
        companions = (_named(name, store, real) for name in beside if with_companions)
        found += [table, *(other for other in companions if other.results)]
    return found


def is_about_the_papers(store: ResultsStore) -> bool:
    """Tell whether the default output should be the papers' tables, and not the user's own.

    It should if the user has run one of the papers' experiments on real data, or nothing at all.
    """
    own = store.own.items()
    return not own or any(name in experiments() and fills_cells(name, r) for name, r in own)


def _spelled_out(name: str) -> str:
    """Normalise the name of a table or figure, so that `Fig. 5.7` becomes `figure-5.7`."""
    name = re.sub(r"^fig(?!ure)", "figure", name.lower())
    return re.sub(r"^(table|figure|section)[\s._-]*", r"\1-", name)


def illustration_in(name: str) -> str | None:
    """Give the number of the illustration that a name asks for, or None if it asks for none.

    A bare 4.2 means table 4.2, and not figure 4.2.
    """
    number = _spelled_out(name).removeprefix("figure-")
    return number if number in ILLUSTRATIONS and name not in dissertation() else None


def number_of(name: str) -> str | None:
    """Give the number of the dissertation's table that a name asks for, or else None."""
    return _numbers().get(_spelled_out(name))


@cache
def _numbers() -> dict[str, str]:
    """Map every name of a table, such as `5.1`, `table-5.1` and `figure-5.7`, to its number."""
    numbers = {}
    for number, spec in dissertation().items():
        numbers[number] = numbers[f"{spec.title.split()[0].lower()}-{number}"] = number
        for figure in filter(None, [spec.figure, *spec.aliases]):
            numbers[figure] = numbers[f"figure-{figure}"] = number
    return numbers


def _named(name: str, store: ResultsStore, real: dict[str, Result]) -> RateTable:
    stored = store.results
    if name in stored:
        return of_result(stored[name])
    if number := number_of(name):
        return _build(number, dissertation()[number], real)
    if name in shipped.names("configs"):
        title = f"{name}: {shipped_config(name).title}"
        return _build(name, Spec(title=title, configs=[name], quote_others=False), {})
    known = [*_numbers(), *stored, *shipped.names("configs"), "claims", "leaderboard"]
    known += [f"figure-{number}" for number in ILLUSTRATIONS]
    numbers = ", ".join(dissertation())
    otherwise = f"Name a config, 'claims', 'leaderboard', or one of {numbers}."
    hint = suggest(name, known, otherwise)
    raise UserError(f"There is no table '{name}' in {store.folder}. {hint}")


def of_result(result: Result) -> RateTable:
    name = result.record.name
    spec = Spec(
        title=": ".join(dict.fromkeys([name, result.record.title])),
        configs=[name],
        quote_others=False,
    )
    return _build(name, spec, {name: result})


def fills_cells(name: str, result: Result) -> bool:
    """Tell whether a result may stand in the dissertation's tables as the config of this name.

    Synthetic results may not, and nor may a user's config that shares the name but has other data.
    """
    if result.record.synthetic or name not in shipped.names("configs"):
        return False
    return result.record.config.protocol.dataset == shipped_config(name).protocol.dataset


def _build(name: str, spec: Spec, stored: dict[str, Result]) -> RateTable:
    """Fill a table with the stored results of its configs, and with their published rates."""
    table = RateTable(name, spec.title, spec)
    classes = RateTable(f"{name}-classes", f"{spec.title}, by class", spec)
    alone = name in stored  # a result's own table has no cells for what was not run
    for config in spec.configs:
        settings = stored[config].record.config if alone else Settings.of(shipped_config(config))
        prefix = f"{config}/" if spec.average == "only" else ""
        for method in [] if alone else settings.methods:
            row = method.name, tuple(method.swept.items())
            for split in settings.protocol.splits:
                cell = table.cell(row, prefix + split)
                cell.config = cell.config or config
            for label in settings.protocol.classes if spec.per_class else []:
                classes.cell(row, label).config = table.cell(row, split).config
        if config in stored:
            table.results.append(result := stored[config])
            replaced = [rival for rival in result.rivals if rival.folder.name == config]
            for one in (result, *replaced):
                _measure(table, one, prefix)
                _measure_classes(classes, one)
            if any(cell.is_shipped and cell.config == config for cell in table.cells.values()):
                table.rivals += replaced
        if not (config in stored and stored[config].record.synthetic):
            _quote(table, classes, settings.protocol, prefix)
    table.beside_published = next(filter(None, map(stored.get, spec.confusions_from)), None)
    if spec.average:
        _average(table)
    if spec.per_class:
        classes.cells |= {k: c for k, c in table.cells.items() if k[1] == spec.per_class}
        table.by_class = classes
    return table


def _rows(result: Result, table: Any) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Yield each line of one of a result's CSV tables, with its method and swept values."""
    sweep = result.record.config.sweep
    for line in table.to_dict("records"):
        yield (line["method"], tuple((key, line[key]) for key in sweep if line[key])), line


def _measure(table: RateTable, result: Result, prefix: str) -> None:
    """Copy a result's accuracies into the table's empty cells.

    A cell is flagged as `beaten` if a paired test puts it below the best method on its split.
    """
    lines = list(_rows(result, result.summary))
    tests = result.table("paired.csv")
    differ = set()
    if tests is not None and not result.record.config.sweep:
        real = tests[(tests["probes"] == "all") & (tests["p"] < SIGNIFICANCE)]
        differ = {(t.split, frozenset([t.method_a, t.method_b])) for t in real.itertuples()}
    for row, line in lines:
        cell = table.cell(row, prefix + line["split"])
        if cell.rate is None:
            same_split = (other for _, other in lines if other["split"] == line["split"])
            best = max(same_split, key=lambda other: other["rank1"])["method"]
            cell.rate = Rate.of(line)
            cell.marks = line["marks"]
            cell.config = result.record.name
            cell.is_shipped = result.is_shipped
            cell.beaten = (line["split"], frozenset([best, line["method"]])) in differ
            if line.get("held_out_n", 0) > 0:
                cell.held_out = Rate.of(line, "held_out_")


def _measure_classes(table: RateTable, result: Result) -> None:
    """Copy a result's rates for each class into the table's empty cells."""
    rates, wanted = result.table("classes.csv"), table.spec.per_class
    if rates is None or wanted is None:
        return
    marks = dict(zip(result.summary["split"], result.summary["marks"], strict=True))
    parts: dict[tuple[Row, str], list[Cell]] = {}
    for row, line in _rows(result, rates):
        if wanted in ("average", line["split"]):
            part = Cell(Rate.of(line), marks=marks[line["split"]], config=result.record.name)
            part.is_shipped = result.is_shipped
            parts.setdefault((row, line["label"]), []).append(part)
    for key, cells in parts.items():
        if (cell := table.cell(*key)).rate is None:
            table.cells[key] = replace(_mean(cells), published=cell.published, source=cell.source)


def _quote(table: RateTable, classes: RateTable, protocol: ProtocolRecord, prefix: str) -> None:
    """Copy a protocol's published rates into the table of splits and the table of classes.

    A published rate goes in the row without swept values, unless its source names some. It also
    goes beside any measured rate of that method's other interpretation, such as `gpm-all-angles`.
    """
    columns = {column.removeprefix(prefix) for column in table.columns if column.startswith(prefix)}
    if table.spec.average:
        columns.add("average")
    for block in protocol.published:
        for method, rates in block.rank1.items():
            row = method, tuple(block.at.items())
            if method in table.spec.omit or not (table.spec.quote_others or row in table.rows):
                continue
            in_readings = [(r.with_ending(method), row[1]) for r in catalogue().readings.values()]
            measured = {own for (own, _), cell in table.cells.items() if cell.rate}
            for own, (column, rate) in product([row, *measured & {*in_readings}], rates.items()):
                if column in columns:
                    cell = table.cell(own, prefix + column)
                elif column in protocol.classes:
                    cell = classes.cell(own, column)
                else:
                    continue
                cell.published, cell.source = rate, block.source


def _average(table: RateTable) -> None:
    """Add a column that holds each row's mean over the other columns."""
    columns = [column for column in table.columns if column != "average"]
    for row in table.rows:
        parts = [table.cells.get((row, column), Cell()) for column in columns]
        stated = table.cell(row, "average")
        mean = _mean(parts)
        quoted = [part.published for part in parts if part.published is not None]
        if stated.published is not None:
            mean.published, mean.source = stated.published, stated.source
        elif len(quoted) == len(parts):
            mean.published, mean.source = round(fmean(quoted), 2), "the mean of Lui's cells"
        table.cells[row, "average"] = mean
    if table.spec.average == "only":
        table.cells = {key: cell for key, cell in table.cells.items() if key[1] == "average"}


def _mean(parts: list[Cell]) -> Cell:
    """Average some cells' rates. If any has no rate, name the configs that have yet to be run.

    The ends of the intervals are averaged too, as the cells may share their probes.
    """
    rates = [part.rate for part in parts if part.rate]
    if len(rates) < len(parts):
        return Cell(config=" ".join(dict.fromkeys(p.config for p in parts if not p.rate)))
    value, low, high = (fmean(getattr(r, key) for r in rates) for key in ("value", "low", "high"))
    marks = "; ".join(dict.fromkeys(m for part in parts for m in part.marks.split("; ") if m))
    mean = Rate(value, low, high, sum(rate.n for rate in rates))
    is_shipped = any(part.is_shipped for part in parts)
    return Cell(mean, marks=marks, config=parts[0].config, is_shipped=is_shipped)
