"""The page about the papers: a summary, the claims, and then each chapter's tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graslab.report import agreement, claims, figures, style, table_text, tables, verdict_text
from graslab.report.experiment_page import Experiment
from graslab.report.printout import Printout
from graslab.report.site import PageImage, Site
from graslab.report.tables import RateTable
from graslab.report.verdicts import VERDICTS, Verdict, Words, judge
from graslab.results.shelf import Shelf


class Row(NamedTuple):
    """Of the table of claims."""

    verdict: Verdict
    anchor: str
    target: str  # the anchor of its table
    stand_ins: dict[str, str]  # the anchors of theirs, by config


@dataclass
class Section:
    """One table of a paper. It has no `rates` if none of it has been run."""

    anchor: str
    title: str
    command: str  # for what has not been run
    rates: Printout | None = None
    details: list[Printout] = field(default_factory=list)
    pictures: list[PageImage] = field(default_factory=list)
    experiments: list[Experiment] = field(default_factory=list)


@dataclass
class Chapter:
    title: str
    rows: list[Row] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    illustrations: list[tuple[str, str]] = field(default_factory=list)  # titles and commands
    experiments: list[Experiment] = field(default_factory=list)  # that fill none of its tables


def write(
    shelf: Shelf,
    site: Site,
    experiments: list[Experiment],
    boards: list[Printout],
    diagrams: list[PageImage],
) -> None:
    found = judge(shelf)
    chapters = {key: Chapter(title) for key, title in claims.CHAPTERS.items()}
    unplaced = {experiment.name: experiment for experiment in experiments}
    anchors: dict[str, str] = {}  # of the table that shows each config
    for table in tables.collect(shelf, list(tables.dissertation())):
        section = _section(table, site, experiments)
        chapters[table.name[0]].sections.append(section)
        anchors = dict.fromkeys(table.spec.configs, section.anchor) | anchors
        for experiment in section.experiments:
            unplaced.pop(experiment.name, None)
    for figure, title in tables.ILLUSTRATIONS.items():
        chapters[figure[0]].illustrations.append((title, f"graslab table figure-{figure}"))
    for number, verdict in enumerate(found, 1):
        chapter = chapters[verdict.claim.chapter]
        _place_experiments(verdict, chapter, unplaced, anchors)
        chapter.rows.append(_row(number, verdict, anchors))
    rows = [row for chapter in chapters.values() for row in chapter.rows]
    site.write(
        site.first_page,
        "papers.html",
        title="What was reproduced of Lui's dissertation and Chang's framework",
        synthetic=any(result.record.synthetic for result in shelf.own.values()),
        headline=verdict_text.headline(found, shelf),
        provenance=verdict_text.provenance(shelf),
        notes=verdict_text.NOTES,
        decided=_decided(rows),
        waiting=verdict_text.waiting(found),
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
    section = Section(f"table-{table.name}", table.title, command)
    if not any(cell.rate for cell in table.cells.values()):
        return section
    section.rates, *section.details = table_text.printouts(table, blanks=False)
    section.experiments = [one for one in experiments if one.result in table.results]
    with style.styled():
        for name, figure in figures.of_table(table):
            section.pictures.append(site.picture(name, figure, table.marks))
    return section


def _place_experiments(
    verdict: Verdict, chapter: Chapter, unplaced: dict[str, Experiment], anchors: dict[str, str]
) -> None:
    """Give the chapter those of a claim's experiments that are shown nowhere yet."""
    own = [place.config for place in verdict.claim.own_places]
    twins = [config + claims.SWAPPED_CONFIG for config in own]
    for config in (*own, *twins, *(place.config for place in verdict.claim.stand_in_places)):
        if config in unplaced:
            chapter.experiments.append(unplaced.pop(config))
            anchors[config] = f"result-{config}"
        elif config in own and config not in anchors:
            anchors[config] = f"result-{config}"
            chapter.sections.append(Section(anchors[config], config, f"graslab run {config}"))


def _row(number: int, verdict: Verdict, anchors: dict[str, str]) -> Row:
    claim = verdict.claim
    if not claim.own:
        return Row(verdict, f"claim-{number}", "", {})
    source = claim.source.split()[1]
    shown_at = anchors[claim.own_places[0].config]
    is_tabled = source in tables.dissertation() and shown_at.startswith("table-")
    configs = [place.config for one in verdict.stand_ins for place in one.places]
    stand_ins = {config: anchors[config] for config in configs}
    return Row(verdict, f"claim-{number}", f"table-{source}" if is_tabled else shown_at, stand_ins)


def _decided(rows: list[Row]) -> dict[Words, list[Row]]:
    """The claims that a measurement has decided, by their verdict in both readings."""
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: list(map(VERDICTS.index, row.verdict.words))):
        if row.verdict.own and not row.verdict.claim.is_mathematical:
            groups[row.verdict.words].append(row)
    return groups


def _agreement(found: Sequence[Verdict], site: Site) -> PageImage | None:
    if not (series := agreement.series(found)):
        return None
    with style.styled():
        return site.picture("measured-against-published", agreement.figure(series), [])
