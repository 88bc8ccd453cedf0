"""The papers' claims, and verdicts on them that come from the stored results alone."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from graslab.config import documents
from graslab.evaluation.protocol import Schema, Values
from graslab.evaluation.statistics import Difference, Precision
from graslab.report import printouts, tables
from graslab.report.printout import Printout
from graslab.report.tables import SIGNIFICANCE
from graslab.results.folders import Result
from graslab.results.record import CHANGED, PARTIAL, SUBSTITUTE

REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"
SUPPORTED, AWAITING = "supported on a stand-in", "awaiting data"


class Claim(Schema):
    """claims.yaml describes the keys."""

    says: str
    source: str
    method: Values
    own: Values = []
    stand_ins: Values = []
    where: dict[str, Values] = {}
    rates: Values = []
    beats: Values = []
    rivals: Values = []
    at_least: dict[str, float] = {}
    leads: dict[str, str] = {}


class Catalogue(Schema):
    claims: list[Claim]
    notes: list[str]
    other_configs: list[str]


class Finding(NamedTuple):
    holds: bool
    text: str
    marks: str = ""


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    verdict: str
    evidence: str


@cache
def catalogue() -> Catalogue:
    document = documents.read(Path(__file__).with_name("claims.yaml"))
    return document.validate(Catalogue, document.content)


def experiments() -> list[str]:
    """The configs of the two papers, and those that stand in for them."""
    places = [place for claim in catalogue().claims for place in (*claim.own, *claim.stand_ins)]
    names = [name for spec in tables.dissertation().values() for name in spec.configs]
    names += [place.partition("/")[0] for place in places]
    return list(dict.fromkeys([*names, *catalogue().other_configs]))


def verdicts(results: dict[str, Result]) -> list[Verdict]:
    """Only the shipped settings on real data count."""
    real = {name: result for name, result in results.items() if tables.fills_cells(name, result)}
    usable = {n: r for n, r in real.items() if CHANGED not in printouts.result_marks(r)}
    return [_judged(claim, usable) for claim in catalogue().claims]


def printout(found: list[Verdict], folder: Path) -> Printout:
    rows = [[f"{v.claim.says} ({v.claim.source})", v.verdict, v.evidence] for v in found]
    counts = pd.Series([v.verdict for v in found]).value_counts()
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    title = f"The papers' claims, judged from the folder '{folder}': {tally}"
    return Printout(title, ["claim", "verdict", "evidence"], rows, catalogue().notes, "claims")


def _judged(claim: Claim, results: dict[str, Result]) -> Verdict:
    whole = {n: r for n, r in results.items() if PARTIAL not in printouts.result_marks(r)}
    own = [_rates(claim, name, whole) for name in claim.rates]
    own += [_finding(claim, place, whole) for place in claim.own]
    findings = [finding for finding in own if finding]
    # A failure on part of the papers' data is final, but a success needs all of it.
    is_own = bool(findings) and (len(findings) == len(own) or not all(f.holds for f in findings))
    if not is_own:
        findings = list(filter(None, (_finding(claim, p, results) for p in claim.stand_ins)))
    if not findings:
        return Verdict(claim, AWAITING, "")
    stands_in = not is_own or any(SUBSTITUTE in finding.marks for finding in findings)
    marks = dict.fromkeys(mark for f in findings for mark in f.marks.split("; ") if mark)
    evidence = printouts.titled("; ".join(finding.text for finding in findings), list(marks))
    if all(finding.holds for finding in findings):
        return Verdict(claim, SUPPORTED if stands_in else REPRODUCED, evidence)
    return Verdict(claim, NOT_REPRODUCED, f"stand-in: {evidence}" if stands_in else evidence)


def _rates(claim: Claim, name: str, results: dict[str, Result]) -> Finding | None:
    """Every published rate must lie within our interval. One far below ours is a mismatch too."""
    table = tables.named(name, results)
    cells = {
        f"{row[0]} {column}": cell
        for (row, column), cell in table.cells.items()
        if row[0] in claim.method and cell.published is not None
    }
    rates = {place: cell.rate for place, cell in cells.items() if cell.rate}
    if not rates or len(rates) < len(cells):
        return None
    gaps = {
        place: abs(rates[place].value - (cell.published or 0))
        for place, cell in cells.items()
        if cell.verdict != tables.WITHIN
    }
    text = f"{len(cells) - len(gaps)} of {len(cells)} match"
    if gaps:
        worst = max(gaps, key=lambda place: gaps[place])
        text += f"; {worst} {rates[worst].value:.2f}, published {cells[worst].published:g}"
    return Finding(not gaps, text, "; ".join(table.marks))


def _finding(claim: Claim, place: str, results: dict[str, Result]) -> Finding | None:
    """None unless that result has all that the claim speaks of."""
    name, _, splits = place.partition("/")
    if name not in results:
        return None
    result, (method,) = results[name], claim.method
    wanted = claim.where | ({"split": splits.split("+")} if splits else {})
    lines = _selected(result.summary, wanted)
    if not {method, *claim.beats, *claim.rivals} <= set(lines["method"]):
        return None
    own = lines[lines["method"] == method]
    if claim.at_least:
        ((column, least),) = claim.at_least.items()
        holds, text = own[column].min() >= least, f"{own[column].min():.4g}% at the least"
    elif claim.leads:
        holds, text = _leads(own, claim.leads)
    elif (tests := result.table("paired.csv")) is not None:
        holds, text = _compared(claim, lines, _selected(tests, wanted | {"probes": ["all"]}))
    else:
        return None
    return Finding(bool(holds), f"{name} {text}", "; ".join(lines["marks"].unique()))


def _selected(table: pd.DataFrame, wanted: dict[str, list[str]]) -> pd.DataFrame:
    for column, values in wanted.items():
        table = table[table[column].isin(values)] if column in table else table[:0]
    return table


def _leads(lines: pd.DataFrame, value: dict[str, str]) -> tuple[bool, str]:
    """No other value of a sweep is ahead of this one in every split."""
    ((key, leader),) = value.items()
    rates = lines.pivot_table("rank1", key, "split")
    ahead = int((rates > rates.loc[leader]).all(axis=1).sum())
    return not ahead, f"{ahead} of {len(rates) - 1} ahead in every split"


def _compared(claim: Claim, lines: pd.DataFrame, tests: pd.DataFrame) -> tuple[bool, str]:
    """By McNemar's test over the splits together. The text is of the strongest rival."""
    (method,) = claim.method
    totals = lines.groupby("method")[["correct", "n"]].sum()
    rates, outcomes = 100 * totals["correct"] / totals["n"], []
    for rival in (*claim.beats, *claim.rivals):
        forth = tests[(tests["method_a"] == method) & (tests["method_b"] == rival)]
        back = tests[(tests["method_a"] == rival) & (tests["method_b"] == method)]
        wins = forth["a_better"].sum() + back["b_better"].sum()
        losses = forth["b_better"].sum() + back["a_better"].sum()
        differ = (p := Difference(wins, losses, Precision(1, float("inf"))).p) < SIGNIFICANCE
        holds = differ and wins > losses if claim.beats else not (differ and wins < losses)
        outcomes.append((holds, -rates[rival], rival, p))
    holds, _, rival, p = min(outcomes)
    named = f"{rival} " if len(outcomes) > 1 else ""
    return holds, f"{rates[method]:.1f} v {named}{rates[rival]:.1f}, p={p:.2g}"
