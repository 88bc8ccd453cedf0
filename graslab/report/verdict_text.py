"""Turning the verdicts on the papers' claims into printouts, which any output format can render."""

import re
from collections import defaultdict
from collections.abc import Sequence

from graslab.report import speed
from graslab.report.claims import catalogue, experiments
from graslab.report.findings import CLOSE_POINTS, CLOSE_PROBES, CONTRADICTED
from graslab.report.printout import Printout
from graslab.report.verdicts import Verdict, tally, usable
from graslab.results.record import SYNTHETIC
from graslab.results.store import ResultsStore, whose

NOTES = [
    f"A rate is reproduced if it is within {CLOSE_POINTS} points or {CLOSE_PROBES} probes of the "
    "published one, and contradicted by a significant gap in either direction. A paper's own "
    "method may exceed its rate. A claim is inconclusive if the evidence neither shows nor refutes "
    "it.",
    "A claim that one method beats another is contradicted if the other is significantly ahead, or "
    "if the lead is not significant and its interval excludes the published lead. Intervals allow "
    "for probes that share a person or a condition. The baselines are our own implementations.",
    "Substitute data is another data set, a reduced copy or another alignment. It never decides a "
    "claim, and is called uninformative if a plain control method scores as well on it.",
]
EXPLAINED = ("rates", "speed_up")  # kinds of claim whose measured value is always shown
COMMAND = re.compile(r" \(graslab [^)]*\)")  # that would settle a claim
MORE = "For every claim with all its evidence, add --all, or see: graslab report claims"


def on_readings() -> str:
    """Write the footnote on each chapter's alternative interpretation, which is also judged."""
    sentences = [
        f"In chapter {chapter} ('{readings.alternative}'), {readings.meaning}."
        for chapter, readings in catalogue().readings.items()
    ]
    return " ".join(["Each chapter is judged as printed, and in one alternative.", *sentences])


def outside_the_tally(store: ResultsStore) -> list[str]:
    """Write the footnotes on what gets no verdict: misprints, and the method GPM's running time."""
    misprints = " ".join(["These misprints affect no result.", *catalogue().misprints])
    return [misprints, speed.match_time(store.folder)]


def headline(found: Sequence[Verdict], store: ResultsStore) -> str:
    """Write one sentence that tallies the verdicts. Mathematical statements are counted apart."""
    mark = f" ({SYNTHETIC})" if store.is_synthetic else ""
    measured = [one.words for one in found if not one.claim.is_mathematical]
    computed = [one.words for one in found if one.claim.is_mathematical]
    return (
        f"The papers' {len(measured)} claims{mark}: {tally(measured)}. "
        f"Their {len(computed)} mathematical statements: {tally(computed)}"
    )


def summary(found: Sequence[Verdict], store: ResultsStore, every: bool) -> list[Printout]:
    """Make two tables for a terminal: the decided claims, and the others by the data they await.

    Only contradictions, rates and speeds get their evidence, unless `every` claim is wanted.
    """
    rows, evidence = [], list[str]()
    for verdict in _decided_first(found):
        name = _named(verdict)
        is_explained = CONTRADICTED in verdict.words.both or verdict.claim.kind in EXPLAINED
        if every or (verdict.own and is_explained):
            number = f"[{len(evidence) + 1}]"
            evidence.append(f"{number} {verdict.evidence if every else verdict.own_evidence}")
            name += f" {number}"
        if every or verdict.own:
            rows.append([name, *(word + verdict.mark for word in verdict.words.both)])
    decided = Printout(
        headline(found, store), ["claim", "as printed", "alternative"], rows, evidence
    )
    groups = [
        [data, str(len(alike)), tally([one.stand_in for one in alike])]
        for data, alike in waiting(found).items()
    ]
    notes = [on_readings(), *NOTES, *outside_the_tally(store)]
    notes += [*([] if every else [MORE]), *provenance(store)]
    return [decided, Printout("", ["waiting for", "claims", "on substitute data"], groups, notes)]


def listing(found: Sequence[Verdict], store: ResultsStore) -> Printout:
    """Make one table for a document, which has every claim with all its evidence."""
    rows = [
        [_named(one), f"{one.words}{one.mark}", str(one.stand_in), COMMAND.sub("", one.evidence)]
        for one in _decided_first(found)
    ]
    header = ["claim", "verdict", "on substitute data", "evidence"]
    notes = [on_readings(), *NOTES, *outside_the_tally(store)]
    return Printout(headline(found, store), header, rows, notes, "claims", advice=provenance(store))


def records(found: Sequence[Verdict]) -> list[list[str]]:
    """Make the rows of the CSV of claims, starting with its header."""
    rows = [["claim", "source", "verdict", "evidence", "stand_in", "as_printed", "alternative"]]
    for one in found:
        both, readings = f"{one.words}{one.mark}", [word + one.mark for word in one.words.both]
        claim = one.claim
        rows.append([claim.says, claim.source, both, one.evidence, str(one.stand_in), *readings])
    return rows


def waiting(found: Sequence[Verdict]) -> dict[str, list[Verdict]]:
    """Group the claims that have no verdict by the data that they await."""
    groups = defaultdict(list)
    for verdict in (one for one in found if not one.own):
        groups[verdict.awaits].append(verdict)
    return groups


def provenance(store: ResultsStore) -> list[str]:
    """Write the footnotes that say whose results the verdicts use, and which were passed over."""
    used = usable(store)
    notes = [whose(list(used.values()))]
    if store.is_synthetic:
        notes.append("Synthetic data: these verdicts only show that the code runs.")
    unused = [n for n, r in store.own.items() if n in experiments() and used.get(n) is not r]
    if unused:
        notes.append(
            "These results of yours are not counted, because they have other settings or data, or "
            f"come from an earlier release: {', '.join(unused)}."
        )
    return notes


def _decided_first(found: Sequence[Verdict]) -> list[Verdict]:
    return sorted(found, key=lambda verdict: verdict.own is None)


def _named(verdict: Verdict) -> str:
    return f"{verdict.claim.says} ({verdict.claim.source})"
