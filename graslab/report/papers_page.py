"""The page about the papers: a summary, the claims, and then each chapter's tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graslab.report import agreement, claims, figures, style, table_text, tables, verdict_text
from graslab.report.experiment_page import Experiment
from graslab.report.printout import Printout
from graslab.report.site import PageImage, Site
from graslab.report.tables import RateTable
from graslab.report.verdicts import VERDICTS, Verdict, Words, judge
from graslab.results.store import ResultsStore


@dataclass
class Section:
    """The part of the page for one of the dissertation's tables."""

    number: str
    title: str
    command: str  # for what has not been run
    rates: Printout | None = None
    details: list[Printout] = field(default_factory=list)
    pictures: list[PageImage] = field(default_factory=list)
    experiments: list[Experiment] = field(default_factory=list)


@dataclass
class Chapter:
    title: str
    picture: PageImage | None = None
    verdicts: list[Verdict] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    illustrations: list[tuple[str, str]] = field(default_factory=list)  # titles and commands
    experiments: list[Experiment] = field(default_factory=list)  # that fill none of its tables


def write(
    store: ResultsStore,
    site: Site,
    experiments: list[Experiment],
    boards: list[Printout],
    diagrams: list[PageImage],
    pictures: Mapping[str, PageImage],
) -> None:
    found = judge(store)
    chapters = {key: Chapter(title, pictures.get(key)) for key, title in claims.CHAPTERS.items()}
    unplaced = {experiment.name: experiment for experiment in experiments}
    for table in tables.collect(store, list(tables.dissertation())):
        if "-" in table.name and not table.results:
            continue
        section = _section(table, site, experiments)
        chapters[table.name[0]].sections.append(section)
        for experiment in section.experiments:
            unplaced.pop(experiment.name, None)
    for figure, title in tables.ILLUSTRATIONS.items():
        chapters[figure[0]].illustrations.append((title, f"graslab table figure-{figure}"))
    for verdict in found:
        chapter = chapters[verdict.claim.chapter]
        chapter.verdicts.append(verdict)
        chapter.experiments += [unplaced.pop(c) for c in verdict.claim.configs if c in unplaced]
    site.write(
        site.first_page,
        "papers.html",
        title="What was reproduced of Lui's dissertation and Chang's framework",
        synthetic=any(result.record.synthetic for result in store.own.values()),
        headline=verdict_text.headline(found, store),
        provenance=verdict_text.provenance(store),
        readings=verdict_text.on_readings(),
        notes=verdict_text.NOTES,
        asides=verdict_text.outside_the_tally(store),
        decided=_decided(found),
        waiting=verdict_text.waiting(found),
        anchors={one.claim.says: f"claim-{number}" for number, one in enumerate(found, 1)},
        addresses={experiment.name: experiment.address for experiment in experiments},
        table_of=tables.number_of,
        agreement=_agreement(found, site),
        chapters=list(chapters.values()),
        boards=boards,
        diagrams=diagrams,
        others=list(unplaced.values()),
    )


def _section(table: RateTable, site: Site, experiments: list[Experiment]) -> Section:
    ran = {result.record.name for result in table.results}
    lacking = [config for config in table.spec.configs if config not in ran]
    command = f"graslab run {' '.join(lacking)}" if lacking else ""
    section = Section(table.name, table.title, command)
    if table.results:
        section.rates, *section.details = table_text.printouts(table, blanks=False)
    else:
        section.rates = table_text.awaiting(table)
        section.command = ""
    section.experiments = [one for one in experiments if one.result in table.results]
    with style.styled():
        for name, figure, marks in figures.of_table(table):
            if table.results or not table.spec.bars:
                section.pictures.append(site.picture(name, figure, marks))
    return section


def _decided(found: Sequence[Verdict]) -> dict[Words, list[Verdict]]:
    """Group the empirical claims that were tested on the paper's own data by their verdicts.

    The key is a pair: the verdict on the method as printed, and on its alternative interpretation.
    """
    groups = defaultdict(list)
    for verdict in sorted(found, key=lambda one: list(map(VERDICTS.index, one.words.both))):
        if verdict.own and not verdict.claim.is_mathematical:
            groups[verdict.words].append(verdict)
    return groups


def _agreement(found: Sequence[Verdict], site: Site) -> PageImage | None:
    if not (series := agreement.series(found)):
        return None
    with style.styled():
        return site.picture("measured-against-published", agreement.figure(series), [])
