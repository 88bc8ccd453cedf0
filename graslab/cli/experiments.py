"""run, table, report and demo."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graslab.cli import options, terminal
from graslab.errors import UserError
from graslab.limits import CACHE_GB

DEMO = ("yaleb_protocol3", "feret_dup2", "kth_schuldt", "pie_separability")


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


def run(
    configs: Annotated[
        list[Path], Argument(metavar="CONFIG...", help="A path, or a name from 'graslab list'.")
    ],
    data: options.Data = options.DATA,
    out: options.Out = options.RESULTS,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    synthetic: options.Synthetic = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Run experiments, print their rank-one tables and store their results."""
    from graslab.config import loading
    from graslab.report.printouts import printouts
    from graslab.report.tables import of_result
    from graslab.workflows.running import run_all

    loaded = [loading.load(name, overrides or []) for name in configs]
    with terminal.engine(cache, cache_size, jobs, scheduler) as engine:
        for result in run_all(loaded, data, out, synthetic, engine):
            terminal.show(printouts(of_result(result)))
            terminal.say(f"The result files are in {result.folder}\n")


def table(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[TABLE]...", help="A number such as 4.3, or a config.", show_default="all"
        ),
    ] = None,
    results: options.Results = options.RESULTS,
    format: Annotated[Format, Option(help="How to print them.")] = Format.text,
) -> None:
    """Print the dissertation's tables from stored results, measured beside published."""
    from graslab.report import formats, printouts, tables

    if results != options.RESULTS:
        _check_folder(results)
    found = tables.collect(results, names or [])
    every = (printout for one in found for printout in printouts.printouts(one))
    if format is Format.csv:
        print(formats.csv(found), end="")
    elif format is Format.text:
        terminal.show(every)
    else:
        print("\n".join(map(getattr(formats, format), every)), end="")
    if format is Format.text and (drawn := [one for one in found if one.spec.bars]):
        from graslab.report import figures

        try:
            paths = figures.save_bars(drawn, results / "report" / "figures")
        except UserError as error:  # someone else's results may be read-only
            terminal.say(f"The figures were not drawn: {error}")
        else:
            terminal.say(f"Drew {', '.join(map(str, paths)) or 'nothing'}")


def report(
    results: options.Results = options.RESULTS,
    out: Annotated[
        Path | None, Option(help="An .html file, or a folder.", show_default="RESULTS/report")
    ] = None,
    samples: Annotated[
        bool, Option("--samples", help="Include the contact sheets of clips.")
    ] = False,
) -> None:
    """Write one HTML page with verdicts, tables and figures; the figures also as PNG and PDF."""
    from graslab.report import page

    _check_folder(results)
    out = out or results / "report"
    out = out if out.suffix.lower() in (".html", ".htm") else out / "index.html"
    page.write(results, out, samples)
    print(f"The report is {out}")


def demo(
    out: options.Out = options.RESULTS,
    jobs: options.Jobs = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Run one experiment from each chapter on synthetic data, and write their report."""
    run(
        list(map(Path, DEMO)),
        out=out,
        jobs=jobs,
        synthetic=True,
        cache=cache,
        cache_size=cache_size,
    )
    report(out / "synthetic")


def _check_folder(results: Path) -> None:
    if not results.is_dir():
        raise UserError(
            f"{results}: no such folder. Run a config first, or name it with --results."
        )
