"""The commands `table` and `report`."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from graslab import ownership
from graslab.cli import options, terminal
from graslab.errors import UserError
from graslab.report.printout import Printout, without_repeats

if TYPE_CHECKING:
    from graslab.results.folders import Result
    from graslab.results.store import ResultsStore


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


Titles = Annotated[
    bool, Option(help="Give figures titles. A caveat on their data is always shown.")
]
OnlyOwn = Annotated[
    bool, Option("--own", help="Use your own results alone, and none that come with graslab.")
]


def table(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="TABLE",
            help="'claims', 'leaderboard', a number such as 4.3, figure-4.2, or a config.",
            show_default="the dissertation's tables",
        ),
    ] = None,
    results: options.Results = options.RESULTS,
    format: Annotated[Format, Option(help="The output format.")] = Format.text,
    titles: Titles = True,
    only_own: OnlyOwn = False,
    samples: Annotated[
        bool, Option("--samples", help="Draw the illustrations with real samples, from --data.")
    ] = False,
    data: options.Data = options.DATA,
    every: Annotated[
        bool,
        Option("--all", help="Print every stored result too; or with 'claims', all the evidence."),
    ] = False,
) -> None:
    """Print tables from stored results, measured beside published.

    'claims' gives a verdict on each claim of the two papers. 'leaderboard' sets methods against
    data sets; configs after it narrow it to their results. What you have not run yourself is
    filled in from the results that come with graslab.
    """
    store = _store(results, only_own)
    first, *rest = names or [""]
    if first == "claims" and not (rest or first in store.own):
        _claims(store, format, every)
    elif first == "leaderboard" and first not in store.own:
        _leaderboard(store, rest, format, titles)
    else:
        drawn = _illustrate(store, names or [], data if samples else None, titles)
        others = [name for name in names or [] if name not in drawn]
        if others or not drawn:
            _tables(store, others, format, titles, every)


def report(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="CONFIG",
            help="The experiments to report on, or 'claims' for the two papers.",
            show_default="the papers, unless you have run only other experiments",
        ),
    ] = None,
    results: options.Results = options.RESULTS,
    out: Annotated[
        Path | None, Option(help="An .html file, or a folder.", show_default="RESULTS/report")
    ] = None,
    samples: Annotated[
        bool, Option("--samples", help="Include the contact sheets of faces and clips.")
    ] = False,
    titles: Titles = True,
    only_own: OnlyOwn = False,
) -> None:
    """Write an HTML report with verdicts, tables and figures; the figures also as PNG and PDF."""
    from graslab.report import page
    from graslab.report.site import Site
    from graslab.workflows import illustrating

    store = _store(results, only_own)
    out = out or ownership.first_free(results / "report" / "index.html")
    out = out if out.suffix.lower() in (".html", ".htm") else out / "index.html"
    page.write(store, Site(out, samples, titles), names or [], illustrating.of_chapters)
    print(f"The report is {out}")


def _store(results: Path, only_own: bool) -> "ResultsStore":
    from graslab.results.store import ResultsStore

    if results != options.RESULTS and not results.is_dir():
        raise UserError(
            f"{results}: no such folder. Run a config first, or name it with --results."
        )
    return ResultsStore.open(results, only_own)


def _claims(store: "ResultsStore", format: Format, every: bool) -> None:
    from graslab.report import verdict_text, verdicts
    from graslab.results.csv_text import rows_text

    found = verdicts.judge(store)
    if format is Format.csv:
        print(rows_text(verdict_text.records(found)), end="")
        terminal.say(" ".join(verdict_text.provenance(store)))
    elif format is Format.text:
        _print(verdict_text.summary(found, store, every), format)
    else:
        _print([verdict_text.listing(found, store)], format)


def _leaderboard(store: "ResultsStore", names: list[str], format: Format, titles: bool) -> None:
    """Print the leaderboards of the user's results, beside the shipped ones on the same data."""
    from graslab.report import leaderboard
    from graslab.results.csv_text import csv_text

    chosen = [store.named(name) for name in names or store.own or store.shipped]
    if not leaderboard.benchmarks(chosen):
        raise UserError(
            f"{store.folder} holds no result to rank, as sweeps over parameters are left out. Run "
            "a config first."
        )
    if format is Format.csv:
        print(csv_text(leaderboard.records(chosen)), end="")
    else:
        _print(leaderboard.boards(chosen), format)
        _draw(partial(_ranks, chosen, store.folder / "report", titles))


def _ranks(results: "list[Result]", folder: Path, titles: bool) -> list[Path]:
    from graslab.report import figures, ranks_figure
    from graslab.report.site import Site

    site = Site(folder / "index.html", titles=titles)
    paths = [folder / "figures" / f"{name}.png" for name in ranks_figure.pictures(results, site)]
    figures.name_kept(site.kept)
    return [path for path in paths if path not in site.kept]


def _illustrate(
    store: "ResultsStore", names: list[str], data: Path | None, titles: bool
) -> list[str]:
    """Save the dissertation's illustrations that any of `names` ask for, such as `figure-5.5`.

    The result is the names that did ask for one.
    """
    from graslab.report.tables import illustration_in

    numbers = {name: n for name in names if name not in store.own and (n := illustration_in(name))}
    for number in numbers.values():
        from graslab.workflows import illustrating

        paths = illustrating.draw(number, data, store.folder / "report" / "figures", titles)
        print(f"Drew {', '.join(map(str, paths)) or 'nothing'}")
    if numbers and data is None:
        terminal.say("The samples are synthetic. For real ones from your data, add --samples.")
    return list(numbers)


def _tables(
    store: "ResultsStore", names: list[str], format: Format, titles: bool, every: bool
) -> None:
    from graslab.report import formats, table_text, tables

    found = tables.collect(store, names, every or format is Format.csv)
    if format is Format.csv:
        print(formats.csv(found), end="")
        return
    has_commands = format is not Format.latex
    is_brief = not (names or every) and tables.is_about_the_papers(store)
    printouts = []
    for one in found:
        if not (one.results or names):
            printouts.append(table_text.awaiting(one))
        elif is_brief:
            printouts.append(table_text.rates(one.by_class or one, has_commands))
        else:
            printouts += table_text.printouts(one, blanks=has_commands)
    if is_brief:
        printouts.append(table_text.further_tables(store.folder))
    _print([one for one in printouts if one.rows or format is Format.text], format)
    drawn = [one for one in found if names or one.results]
    if format is Format.text and any(one.spec.bars or one.beside_published for one in drawn):
        from graslab.report import figures  # which is slow to import

        _draw(partial(figures.save_of_tables, drawn, store.folder / "report" / "figures", titles))


def _draw(drawing: Callable[[], list[Path]]) -> None:
    try:
        if paths := drawing():
            terminal.say(f"Drew {', '.join(map(str, paths))}")
    except UserError as error:  # someone else's results may be read-only
        terminal.say(f"The figures were not drawn: {error}")


def _print(printouts: list[Printout], format: Format) -> None:
    from graslab.report.formats import markdown
    from graslab.report.latex import latex

    if format is Format.text:
        terminal.show(printouts, fit=True)
    elif format is Format.markdown:
        print("\n".join(map(markdown, without_repeats(printouts))), end="")
    else:  # each table of a paper must stand alone
        print("\n".join(map(latex, printouts)), end="")
        for line in dict.fromkeys(line for printout in printouts for line in printout.advice):
            terminal.say(line)
