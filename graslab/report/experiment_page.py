"""The page about one experiment."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from graslab.report import confusion, figures, lead, style, table_text, tables
from graslab.report.printout import Printout
from graslab.report.site import PageImage, Site
from graslab.results.folders import Result
from graslab.results.record import MethodRecord
from graslab.results.writing import MISTAKES, needs_key, worst_mistakes

MOST_BARS, MOST_MATRICES, LISTED = 40, 4, 10


class Matrix(NamedTuple):
    """A confusion matrix. Each cell has its count, its share of the row, and if it is right."""

    title: str
    classes: list[str]
    rows: list[tuple[str, list[tuple[int, float, bool]]]]

    @classmethod
    def of(cls, confusion: table_text.Confusion) -> "Matrix":
        rows = []
        for true, counts in confusion.counts.iterrows():
            total = counts.sum()
            if total:
                rows.append((true, [(n, n / total, name == true) for name, n in counts.items()]))
        return cls(f"Confusions in {confusion.title}", list(confusion.counts), rows)


@dataclass
class Experiment:
    """One result together with the path of its HTML page."""

    result: Result
    page: Path

    @property
    def name(self) -> str:
        return self.result.folder.name

    @property
    def address(self) -> str:
        """The URL of this experiment's page, relative to the report's first page."""
        return quote(f"{self.page.parent.name}/{self.page.name}", errors="replace")

    @cached_property
    def table(self) -> tables.RateTable:
        return tables.of_result(self.result)

    @cached_property
    def printouts(self) -> list[Printout]:
        return table_text.printouts(self.table, with_confusions=False)

    @cached_property
    def matrices(self) -> list[Matrix]:
        """The confusion matrices of the first method, if it has few enough classes to read."""
        if len(self.result.record.classes) > confusion.LABELLED:
            return []
        every = table_text.confusions(self.table, self.result)
        return list(map(Matrix.of, table_text.of_first_method(every)[:MOST_MATRICES]))

    @property
    def bars(self) -> list[tuple[str, tables.Rate]]:
        """The name and the rate of each measured cell of the table, to be drawn as bars."""
        has_splits = len(self.table.columns) > 1
        bars = []
        for column in self.table.columns:
            for (row, own), cell in self.table.cells.items():
                if own == column and cell.rate:
                    name = table_text.row_name(row)
                    bars.append((f"{column}: {name}" if has_splits else name, cell.rate))
        return bars[:MOST_BARS]

    @property
    def rates(self) -> Printout:
        return self.printouts[0]

    @property
    def title(self) -> str:
        return self.rates.title


def write(experiment: Experiment, site: Site, with_figures: bool = True) -> None:
    """Write a result's page, which answers a user's questions in turn."""
    result = experiment.result
    drawn = {}
    with style.styled():
        for kind, figure in figures.of_experiment(result) if with_figures else []:
            drawn[kind] = site.picture(f"{experiment.name}-{kind}", figure, experiment.table.marks)
    shows_samples = site.samples or result.record.kind == "series"  # which show nobody's face
    sheets = [*result.folder.glob(MISTAKES), *sorted(result.folder.glob("crops/*.png"))]
    rates, *others = experiment.printouts
    site.write(
        experiment.page,
        "experiment.html",
        title=experiment.title,
        synthetic=result.record.synthetic,
        lead=lead.sentences(result),
        warnings=rates.warnings,
        rates=replace(rates, warnings=[]),
        bars=experiment.bars,
        matrices=experiment.matrices,
        printouts=[*_by_class(result), *others],
        coverage=drawn.pop("coverage", None),
        learning=drawn.pop("learning", None),
        outlook=_outlook(result),
        pictures=list(drawn.values()),
        mistakes=_mistakes(result, shows_samples),
        sheets=[PageImage(path.stem, path.read_bytes()) for path in sheets if shows_samples],
        suspects=_suspects(result),
        command="" if with_figures else f"graslab report {experiment.name}",
        details=_details(result),
    )


def _by_class(result: Result) -> list[Printout]:
    """Tabulate the first method's precision and recall for each class, on the first split."""
    table = result.table("classes.csv")
    if table is None or "precision" not in table or result.record.config.sweep:
        return []
    first = table.iloc[0]
    table = table[(table["method"] == first["method"]) & (table["split"] == first["split"])]
    subject = f"precision and recall of {first['method']}, {first['split']}"
    if len(table) > confusion.LABELLED:
        table = table.nsmallest(LISTED, "recall")
        subject += ", for the classes of least recall"
    rows = []
    for line in table.itertuples():
        precision = "never named" if isnan(line.precision) else f"{line.precision:.1f}"
        rows.append([line.label, str(line.n), precision, f"{line.recall:.1f}"])
    notes = [
        "Precision is the share of a class's answers that are right. Recall is the share of its "
        "probes that are found."
    ]
    header = ["class", "probes", "precision, %", "recall, %"]
    return [Printout(table_text.result_title(result, subject), header, rows, notes)]


def _suspects(result: Result) -> Printout | None:
    """Tabulate the samples whose labels are most in doubt."""
    table = result.table("suspects.csv")
    if table is None:
        return None
    doubtful = table[table["score"] > 0]
    title = (
        f"Of {len(table):,} samples or groups, {len(doubtful):,} fit another class better than "
        "their own."
    )
    rows = [[*line[:3], f"{line[3]:.2f}"] for line in doubtful[:LISTED].to_numpy().tolist()]
    notes = [
        "A high score may mean a wrong label, or only a hard sample, so look before you change "
        "one. The file suspects.csv ranks them all."
    ]
    return Printout(title, ["sample", "label", "suggested", "score"], rows, notes)


def _outlook(result: Result) -> str:
    """Say whether more training data may help, from the last step of the learning curve.

    The text is empty if the result has no such curve.
    """
    table = result.table("learning.csv")
    if table is None:
        return ""
    (fewer, before, unit), (most, after, _) = table[-2:].itertuples(index=False)
    return (
        f"From {fewer} to {most} {unit} of each class, the accuracy goes from {before:.1f} to "
        f"{after:.1f}%. If the curve is still rising at its end, more {unit} are likely to help."
    )


def _mistakes(result: Result, are_shown: bool) -> list[Printout]:
    predictions = result.table("predictions.csv") if (result.folder / MISTAKES).exists() else None
    if predictions is None:
        return []
    rows = worst_mistakes(predictions)[["probe", "label", "predicted", "match"]]
    title = table_text.result_title(result, f"the worst mistakes of {predictions['method'][0]}")
    command = f"graslab report {result.record.name} --samples"
    notes = [] if are_shown else [f"To put their pictures on this page: {command}"]
    return [
        Printout(
            title,
            ["probe", "true class", "predicted class", "nearest gallery sample"],
            rows.values.tolist(),
            notes,
        )
    ]


def _details(result: Result) -> list[Printout]:
    found = [
        _provenance(result),
        _selected(result),
        table_text.details(result, "equal error rates", {"eer": "EER, %"}),
    ]
    if (tests := result.table("paired.csv")) is not None:
        header = [name.replace("_", " ") for name in tests]
        title = table_text.result_title(result, "McNemar's tests")
        found.append(Printout(title, header, tests.astype(str).to_numpy().tolist()))
    rates = result.table("classes.csv")
    if rates is not None and len(result.record.classes) <= table_text.PRINTED_CLASSES:
        keys = ["method", "split", *result.record.config.sweep]
        wide = rates.pivot_table("rank1", keys, "label", sort=False).map("{:.3g}".format, "ignore")
        rows = [[*names, *row] for names, *row in wide.fillna("").itertuples(name=None)]
        title = table_text.result_title(result, "rates by class, %")
        found.append(Printout(title, [*keys, *wide.columns], rows))
    if needs_key(classes := result.record.classes):
        rows = [[str(number), label] for number, label in enumerate(classes, 1)]
        found.append(
            Printout(f"{result.record.name}: key to the classes", ["number", "class"], rows)
        )
    return [printout for printout in found if printout]


def _selected(result: Result) -> Printout | None:
    """Tabulate the hyperparameters that cross-validation selected for each method and split."""
    keys = ["method", *result.record.config.sweep, "split"]
    lines = (line for line in result.summary.to_dict("records") if line.get("chosen"))
    rows = [[line[key] for key in (*keys, "chosen")] for line in lines]
    title = f"{result.record.name}: hyperparameters that cross-validation selected"
    notes = ["A percentage is the share of the probes for which that selection was made."]
    return Printout(title, [*keys, "selected"], rows, notes) if rows else None


def _provenance(result: Result) -> Printout:
    """Tabulate how a result was made: its command, protocol, methods, versions and timings."""
    record = result.record
    options = [f"--set {text}" for text in record.overrides]
    options += ["--synthetic"] if record.synthetic else []
    counts = [f"{split}: {_pairs(roles)}" for split, roles in record.data.counts.items()]
    protocol = record.config.protocol.model_dump(exclude={"published", "note"}, exclude_unset=True)
    methods = {method.name: _steps(method) for method in record.config.methods}
    rows = [
        ["command", " ".join(["graslab run", record.name, *options])],
        ["seed", str(record.seed)],
        ["protocol", _pairs(protocol)],
        ["files", "\n".join(counts)],
        ["data digest", record.data.digest],
        *map(list, methods.items()),
        ["versions", _pairs(record.versions)],
        ["seconds, without any cached work", _pairs(record.timings)],
    ]
    return Printout(f"{record.name}: how it was made", [], rows)


def _pairs(mapping: dict[str, Any]) -> str:
    return ", ".join(f"{key} {value}" for key, value in mapping.items())


def _steps(method: MethodRecord) -> str:
    """Describe a method in text: a line for each step, and one for any other parameters."""
    lines = []
    for step in method.steps:
        fixed = {key: value for key, value in step.parameters.items() if key not in method.swept}
        lines.append(f"{step.name}: {_pairs(fixed)}" if fixed else step.name)
    tuned = {key: f"tuned among [{', '.join(values)}]" for key, values in method.tuned.items()}
    others = method.parameters | dict.fromkeys(method.swept, "swept") | tuned
    return "\n".join([*lines, _pairs(others)]).strip()
