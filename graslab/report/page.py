"""The report: a first page, and a page for each experiment."""

from collections.abc import Sequence

from graslab import ownership
from graslab.report import experiment_page, figures, leaderboard, papers_page, ranks_figure, tables
from graslab.report.experiment_page import Experiment
from graslab.report.printout import Printout
from graslab.report.site import Site
from graslab.results.folders import Result
from graslab.results.store import ResultsStore

PAPERS = "claims"  # asks for the page about the papers, whatever the user has run
BOARD_OF_ONE = 3  # columns of a leaderboard with one benchmark, whose own table says it all


def write(store: ResultsStore, site: Site, names: Sequence[str] = ()) -> None:
    """Write the HTML report on the named experiments.

    Without names, it covers the papers, unless the user has run only other experiments.
    """
    ownership.check_free(site.first_page, kind="html")
    is_asked_for = list(names) == [PAPERS] and PAPERS not in store.results
    if is_asked_for or (not names and tables.is_about_the_papers(store)):
        _write_papers(store, site)
    else:
        _write_experiments([store.named(name) for name in names or store.own], site)
    figures.name_kept(site.kept)


def _write_papers(store: ResultsStore, site: Site) -> None:
    """Write the report on the papers, and a page for each result.

    Drawing curves takes most of the time, so the pages of the shipped results have none.
    """
    experiments = [Experiment(r, site.page_of(name)) for name, r in store.results.items()]
    for experiment in experiments:
        experiment_page.write(experiment, site, with_figures=not experiment.result.is_shipped)
    results = list(store.results.values())
    diagrams = list(ranks_figure.pictures(results, site).values())
    papers_page.write(store, site, experiments, _boards(results), diagrams)


def _write_experiments(results: list[Result], site: Site) -> None:
    if len(results) == 1:
        experiment_page.write(Experiment(results[0], site.first_page), site)
        return
    experiments = [Experiment(result, site.page_of(result.folder.name)) for result in results]
    for experiment in experiments:
        experiment_page.write(experiment, site)
    site.write(
        site.first_page,
        "experiments.html",
        title=f"{len(results)} experiments",
        synthetic=any(result.record.synthetic for result in results),
        experiments=experiments,
        boards=_boards(results),
        diagrams=list(ranks_figure.pictures(results, site).values()),
    )


def _boards(results: list[Result]) -> list[Printout]:
    return [board for board in leaderboard.boards(results) if len(board.header) > BOARD_OF_ONE]
