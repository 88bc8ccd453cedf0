"""table and report."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from graslab import ownership
from graslab.cli import options, terminal
from graslab.errors import UserError, suggest

if TYPE_CHECKING:
    from graslab.report.printout import Printout
    from graslab.report.tables import Table


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


Titles = Annotated[bool, Option(help="Whether figures have titles. Marks on their data stay.")]


def table(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[TABLE]...",
            help="'claims', 'leaderboard', a number such as 4.3, or a config.",
            show_default="all but the first two",
        ),
    ] = None,
    results: options.Results = options.RESULTS,
    format: Annotated[Format, Option(help="How to print them.")] = Format.text,
    titles: Titles = True,
) -> None:
    """Print tables from stored results, measured beside published.

    'claims' gives a verdict on each claim of the two papers. 'leaderboard' sets methods against
    data sets; configs after it narrow it to their results.
    """
    if results != options.RESULTS:
        _check_folder(results)
    first, *rest = names or [""]
    is_a_result = (results / first / "run.json").is_file()
    if first == "claims" and not (rest or is_a_result):
        _claims(results, format)
    elif first == "leaderboard" and not is_a_result:
        _leaderboard(results, rest, format)
    else:
        _tables(results, names or [], format, titles)


def report(
    results: options.Results = options.RESULTS,
    out: Annotated[
        Path | None, Option(help="An .html file, or a folder.", show_default="RESULTS/report")
    ] = None,
    samples: Annotated[
        bool, Option("--samples", help="Include the contact sheets of faces and clips.")
    ] = False,
    titles: Titles = True,
) -> None:
    """Write one HTML page with verdicts, tables and figures; the figures also as PNG and PDF."""
    from graslab.report import page

    _check_folder(results)
    out = out or ownership.first_free(results / "report" / "index.html")
    out = out if out.suffix.lower() in (".html", ".htm") else out / "index.html"
    page.write(results, out, samples, titles)
    print(f"The report is {out}")


def _claims(results: Path, format: Format) -> None:
    from graslab.report import claims
    from graslab.results import folders
    from graslab.results.csv_text import rows_text

    found = claims.verdicts(folders.find(results))
    if format is Format.csv:
        rows = [(v.claim.says, v.claim.source, v.verdict, v.evidence) for v in found]
        print(rows_text([("claim", "source", "verdict", "evidence"), *rows]), end="")
    else:
        _print([claims.printout(found, results)], format)


def _leaderboard(results: Path, names: list[str], format: Format) -> None:
    from graslab.report import leaderboard
    from graslab.results import folders
    from graslab.results.csv_text import csv_text

    stored = folders.find(results)
    for name in names:
        if name not in stored:
            raise UserError(f"There is no result '{name}' in {results}. {suggest(name, stored)}")
    chosen = [stored[name] for name in names or stored]
    if not leaderboard.benchmarks(chosen):
        raise UserError(f"{results} holds no result without a sweep. Run a config first.")
    if format is Format.csv:
        print(csv_text(leaderboard.records(chosen)), end="")
    else:
        _print(leaderboard.boards(chosen), format)


def _tables(results: Path, names: list[str], format: Format, titles: bool) -> None:
    from graslab.report import formats, printouts, tables

    found = tables.collect(results, names)
    if format is Format.csv:
        print(formats.csv(found), end="")
        return
    shown = [one for one in found if names or one.results]
    every = [printout for one in shown for printout in printouts.printouts(one)]
    if not names:
        every.append(printouts.not_run([one for one in found if not one.results], results))
    _print([one for one in every if one.rows or format is Format.text], format)
    if format is Format.text:
        _draw([one for one in shown if one.spec.bars], results, titles)


def _draw(tables: "list[Table]", results: Path, titles: bool) -> None:
    if not tables:
        return
    from graslab.report import figures

    try:
        paths = figures.save_bars(tables, results / "report" / "figures", titles)
    except UserError as error:  # someone else's results may be read-only
        terminal.say(f"The figures were not drawn: {error}")
    else:
        terminal.say(f"Drew {', '.join(map(str, paths)) or 'nothing'}")


def _print(printouts: "list[Printout]", format: Format) -> None:
    from graslab.report.formats import markdown
    from graslab.report.latex import latex

    if format is Format.text:
        terminal.show(printouts)
    else:
        print("\n".join(map(latex if format is Format.latex else markdown, printouts)), end="")


def _check_folder(results: Path) -> None:
    if not results.is_dir():
        raise UserError(
            f"{results}: no such folder. Run a config first, or name it with --results."
        )
