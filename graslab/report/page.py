"""The report: a first page, and a page for each experiment."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.figure import Figure

from graslab import ownership
from graslab.report import (
    experiment_page,
    figures,
    leaderboard,
    papers_page,
    ranks_figure,
    style,
    tables,
)
from graslab.report.experiment_page import Experiment
from graslab.report.printout import Printout
from graslab.report.site import PageImage, Site
from graslab.results.folders import Result
from graslab.results.record import SYNTHETIC
from graslab.results.store import ResultsStore

PAPERS = "claims"  # asks for the page about the papers, whatever the user has run
Illustrate = Callable[[], Mapping[str, Figure]]  # draws the figure that explains each chapter
BOARD_OF_ONE = 3  # columns of a leaderboard with one benchmark, whose own table says it all


def write(store: ResultsStore, site: Site, names: Sequence[str], illustrate: Illustrate) -> None:
    """Write the HTML report on the named experiments.

    Without names, it covers the papers, unless the user has run only other experiments.
    """
    ownership.check_free(site.first_page, kind="html")
    is_asked_for = list(names) == [PAPERS] and PAPERS not in store.results
    if is_asked_for or (not names and tables.is_about_the_papers(store)):
        _write_papers(store, site, _pictures(illustrate, site))
    else:
        results = [store.named(name) for name in names or store.own]
        is_a_tour = store.is_synthetic and len(results) > 1  # as the demo is
        _write_experiments(results, site, _pictures(illustrate, site) if is_a_tour else {})
    figures.name_kept(site.kept)


def _pictures(illustrate: Illustrate, site: Site) -> dict[str, PageImage]:
    with style.styled():
        drawn = illustrate().items()
        return {key: site.picture(f"chapter-{key}", figure, [SYNTHETIC]) for key, figure in drawn}


def _write_papers(store: ResultsStore, site: Site, pictures: Mapping[str, PageImage]) -> None:
    """Write the report on the papers, and a page for each result.

    Drawing curves takes most of the time, so the pages of the shipped results have none.
    """
    experiments = [Experiment(r, site.page_of(name)) for name, r in store.results.items()]
    for experiment in experiments:
        experiment_page.write(experiment, site, with_figures=not experiment.result.is_shipped)
    results = list(store.results.values())
    diagrams = list(ranks_figure.pictures(results, site).values())
    papers_page.write(store, site, experiments, _boards(results), diagrams, pictures)


def _write_experiments(
    results: list[Result], site: Site, pictures: Mapping[str, PageImage]
) -> None:
    if len(results) == 1:
        experiment_page.write(Experiment(results[0], site.first_page), site)
        return
    experiments = [Experiment(result, site.page_of(result.folder.name)) for result in results]
    for experiment in experiments:
        experiment_page.write(experiment, site)
    matrices = [matrix for experiment in experiments for matrix in experiment.matrices]
    site.write(
        site.first_page,
        "experiments.html",
        title=f"{len(results)} experiments",
        synthetic=any(result.record.synthetic for result in results),
        pictures=list(pictures.values()),
        matrix=min(matrices, key=lambda matrix: len(matrix.classes), default=None),
        experiments=experiments,
        boards=_boards(results),
        diagrams=list(ranks_figure.pictures(results, site).values()),
    )


def _boards(results: list[Result]) -> list[Printout]:
    return [board for board in leaderboard.boards(results) if len(board.header) > BOARD_OF_ONE]
