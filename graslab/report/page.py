"""The report: one self-contained HTML page."""

import base64
from collections import Counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from graslab import ownership
from graslab.report import claims, figures, leaderboard, printouts, style, tables
from graslab.report.printout import Printout
from graslab.report.tables import Table
from graslab.results import folders
from graslab.results.folders import Result
from graslab.results.record import MethodRecord
from graslab.results.writing import needs_key

VERDICTS = (tables.WITHIN, "above", "below", "not run")
BOARD_OF_ONE = 3  # columns of a leaderboard with one benchmark, whose own table says it all


def write(results: Path, page: Path, samples: bool = False, titles: bool = True) -> None:
    """Write the page, and beside it a folder with its figures as PNG and PDF."""
    ownership.check_free(page)
    shown, kept = tables.collect(results), list[Path]()
    folder = page.parent / "figures"
    sections = [_section(table, folder, samples, titles, kept) for table in shown]
    figures.name_kept(kept)
    verdicts = [(k, table, rows) for k, table in enumerate(shown) if (rows := _verdicts(table))]
    judged = claims.verdicts(stored := folders.find(results))
    is_about_the_papers = any(table.name in tables.dissertation() for table in shown)
    environment = Environment(
        loader=PackageLoader("graslab", "report"), autoescape=True, undefined=StrictUndefined
    )
    html = environment.get_template("page.html").render(
        sections=sections,
        claims=claims.printout(judged, Path(results.resolve().name))
        if is_about_the_papers
        else None,
        boards=[b for b in leaderboard.boards(stored.values()) if len(b.header) > BOARD_OF_ONE],
        synthetic=any(r.record.synthetic for table in shown for r in table.results),
        kinds=VERDICTS,
        verdicts=[
            {
                "anchor": k,
                "title": printouts.titled(table.title, table.marks),
                "rows": rows,
                "counts": Counter(row[-1] for row in rows),
            }
            for k, table, rows in verdicts
        ],
    )
    ownership.write(page, html.encode(errors="replace"))


def _verdicts(table: Table) -> list[list[str]]:
    """One for each published figure of a method that graslab runs."""
    cells = table.cells | (table.by_class.cells if table.by_class else {})
    return [
        [
            printouts.row_name(row),
            column,
            f"{cell.published:g}",
            printouts.interval(cell.rate, digits=2) if cell.rate else "",
            cell.verdict,
        ]
        for (row, column), cell in cells.items()
        if cell.published is not None and cell.config
    ]


def _section(
    table: Table, folder: Path, samples: bool, titles: bool, kept: list[Path]
) -> dict[str, Any]:
    pictures = []
    with style.styled():
        for name, figure in figures.of_table(table):
            title = figure.get_suptitle()
            if not titles:
                style.untitle(figure, table.marks)
            png, users_files = figures.save(figure, folder / name)
            pictures.append((title, png))
            kept += users_files
    own = table.own_results
    if samples:
        sheets = (path for result in own for path in sorted(result.folder.glob("crops/*.png")))
        pictures += [("The crops", path.read_bytes()) for path in sheets]
    return {
        "title": table.title,
        "was_run": bool(table.results),
        "printouts": printouts.printouts(table, with_confusions=False),
        "pictures": [(text, base64.b64encode(png).decode()) for text, png in pictures],
        "details": [printout for result in own for printout in _details(result)],
    }


def _details(result: Result) -> list[Printout]:
    found = [_provenance(result), printouts.details(result, "equal error rates", {"eer": "EER, %"})]
    if (tests := result.table("paired.csv")) is not None:
        header = [name.replace("_", " ") for name in tests]
        title = printouts.result_title(result, "McNemar's tests")
        found.append(Printout(title, header, tests.astype(str).to_numpy().tolist()))
    rates = result.table("classes.csv")
    if rates is not None and len(result.record.classes) <= printouts.PRINTED_CLASSES:
        keys = ["method", "split", *result.record.config.sweep]
        wide = rates.pivot_table("rank1", keys, "label", sort=False).map("{:.3g}".format, "ignore")
        rows = [[*names, *row] for names, row in wide.fillna("").iterrows()]
        title = printouts.result_title(result, "rates by class, %")
        found.append(Printout(title, [*keys, *wide.columns], rows))
    if needs_key(classes := result.record.classes):
        rows = [[str(number), label] for number, label in enumerate(classes, 1)]
        found.append(
            Printout(f"{result.record.name}: key to the classes", ["number", "class"], rows)
        )
    return [printout for printout in found if printout]


def _provenance(result: Result) -> Printout:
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
        ["seconds, less cached work", _pairs(record.timings)],
    ]
    return Printout(f"{record.name}: how it was made", [], rows)


def _pairs(mapping: dict[str, Any]) -> str:
    return ", ".join(f"{key} {value}" for key, value in mapping.items())


def _steps(method: MethodRecord) -> str:
    """A line for each step, and one for the parameters that are not one step's own."""
    lines = []
    for step in method.steps:
        fixed = {key: value for key, value in step.parameters.items() if key not in method.swept}
        lines.append(f"{step.name}: {_pairs(fixed)}" if fixed else step.name)
    tuned = {key: f"tuned among [{', '.join(values)}]" for key, values in method.tuned.items()}
    others = method.parameters | dict.fromkeys(method.swept, "swept") | tuned
    return "\n".join([*lines, _pairs(others)]).strip()
