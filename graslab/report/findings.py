"""Judging one claim on one body of evidence, with a function for each kind of claim."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.evaluation.dependence import Probes
from graslab.evaluation.statistics import SIGNIFICANCE, Difference, Proportion
from graslab.report.claims import Claim, Place, catalogue
from graslab.report.evidence import Evidence, Quoted
from graslab.results.record import HIT, SURVIVES, variant_name

REPRODUCED, EXCEEDED, CONTRADICTED = "reproduced", "exceeded", "contradicted"
INCONCLUSIVE, AWAITING = "inconclusive", "awaiting data"
AVERAGE = "average"
LISTED = 4  # rivals, up to which a sentence gives them all
CLOSE_POINTS, CLOSE_PROBES = 3, 2  # within either of which a published rate is met


class RatePair(NamedTuple):
    """A measured rate beside the one that was published for the same probes."""

    method: str
    column: str
    measured: Proportion
    published: Quoted
    probes: int

    @property
    def gap(self) -> float:
        """The measured rate less the published one, in percentage points."""
        return round(100 * self.measured.value - self.published.value, 6)

    @property
    def is_close(self) -> bool:
        few_probes = 100 * CLOSE_PROBES / self.probes + self.published.rounding
        return abs(self.gap) <= max(CLOSE_POINTS, few_probes)

    def differs_significantly(self, alpha: float) -> bool:
        low, high = self.measured.interval(alpha)
        published, rounding = self.published
        return not 100 * low - rounding <= published <= 100 * high + rounding

    def text(self) -> str:
        return (
            f"{100 * self.measured.value:.1f} against a published {self.published.value:g} for "
            f"{self.method} on {self.column} ({self.gap:+z.1f} points, "
            f"{self.gap * self.probes / 100:+z.0f} of {self.probes} probes)"
        )


Pairs = list[RatePair]


@dataclass(frozen=True)
class Finding:
    """The verdict on a paper's claim from one data set, under one interpretation of the paper.

    Attributes:
        verdict: The verdict, such as reproduced, if this were the paper's own data.
        text: A clause with the measured values, which follows the name of the data.
        is_mixed: Whether part of the claim holds although another part is refuted.
        cells: For a claim of rates, the measured and published rates that were compared.
        control: A simple baseline that scores as well as every method in the claim, if any does.
    """

    verdict: str
    text: str
    is_mixed: bool = False
    cells: Sequence[RatePair] = ()
    control: str = ""


def find(claim: Claim, evidence: Evidence) -> Finding:
    return replace(KINDS[claim.kind](claim, evidence), control=_control_as_good(claim, evidence))


def _control_as_good(claim: Claim, evidence: Evidence) -> str:
    """Name the best simple baseline if it is as accurate as every method in the claim, or ""."""
    if not evidence.controls:
        return ""
    probes = Probes.of(evidence.answers)
    compared = evidence.methods([*claim.method, *claim.rivals])
    rates = {m: probes.rate(evidence.correct(m)).value for m in (*compared, *evidence.controls)}
    best = max(evidence.controls, key=lambda name: rates[name])
    return best if rates[best] >= max(rates[name] for name in compared) else ""


def _pairs(method: str, published: dict[str, Quoted], evidence: Evidence, hits: Array) -> Pairs:
    """Pair a method's measured rates with its published ones, by split, class or average."""
    answers, probes = evidence.answers, Probes.of(evidence.answers)
    splits = answers["split"].str.partition("/")[2]
    pairs = []
    for column, quoted in published.items():
        rows = ((splits == column) | (answers["label"] == column) | (column == AVERAGE)).to_numpy()
        rate = probes.take(rows).rate(hits[rows])
        pairs.append(RatePair(method, column, rate, quoted, answers["probe"][rows].nunique()))
    return pairs


def _rates(claim: Claim, evidence: Evidence) -> Finding:
    cells = []
    for method in claim.method:
        published = evidence.published_cells(method)
        cells += _pairs(method, published, evidence, evidence.correct(method))
    return replace(_closeness(cells, catalogue().own_methods), cells=cells)


def _survives(claim: Claim, evidence: Evidence) -> Finding:
    survivors = evidence.answers[SURVIVES + claim.method[0]].to_numpy()
    published = {AVERAGE: Quoted(claim.published, 0.5)}
    cells = _pairs("the true matches that survive", published, evidence, survivors)
    return _closeness(cells, own_methods=["*"])


def _closeness(cells: Pairs, own_methods: Sequence[str] = ()) -> Finding:
    """Judge a claim of rates by how close each measured rate is to its published one.

    Both rates are of the same probes, so there is no sampling error between them. A wide interval
    therefore cannot make a distant rate count as reproduced. A significant gap in either direction
    contradicts the claim, except that one of the papers' `own_methods` may exceed its rate.
    """
    apart = [cell for cell in cells if not cell.is_close]
    significant = [cell for cell in apart if cell.differs_significantly(SIGNIFICANCE / len(cells))]

    def is_better(cell: RatePair) -> bool:
        return cell.gap > 0 and any(fnmatchcase(cell.method, own) for own in own_methods)

    if not apart:
        verdict = REPRODUCED
    elif not all(map(is_better, significant)):
        verdict = CONTRADICTED
    elif significant and all(map(is_better, apart)):
        verdict = EXCEEDED
    else:
        verdict = INCONCLUSIVE

    close = len(cells) - len(apart)
    largest = max(cells, key=lambda cell: abs(cell.gap))
    text = f"the rate is {largest.text()}"
    if len(cells) > 1:
        higher = sum(cell.gap > 0 for cell in apart)
        counts = {"close": close, "higher": higher, "lower": len(apart) - higher}
        counted = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
        counted += f"; {len(significant)} significantly" if significant else ""
        text = f"{len(cells)} rates are compared ({counted}); the largest gap is {largest.text()}"
    return Finding(verdict, text, is_mixed=bool(close and apart))


def _beats_quoted(claim: Claim, evidence: Evidence) -> Finding:
    """Judge a claim that a method beats other methods' published rates.

    Those rates are for the same probes, so the counts decide, with no test.
    """
    (method,) = claim.method
    rivals = []
    for name in claim.rivals:
        published = {AVERAGE: evidence.published_cells(name)[AVERAGE]}
        rivals += _pairs(name, published, evidence, evidence.correct(method))
    holds = [rival.gap > rival.published.rounding for rival in rivals]
    refuted = [rival.gap < -rival.published.rounding for rival in rivals]
    text = f"{method} scores {', and '.join(rival.text() for rival in rivals)}"
    return _of_parts(holds, refuted, text)


def _perfect(claim: Claim, evidence: Evidence) -> Finding:
    """Judge a claim that a method misses no probe. It is refuted only if every draw has a miss.

    The paper's own random draw is not known, so it may be like any one of ours.
    """
    (method,) = claim.method
    correct = evidence.answers[HIT + method]
    is_flawless = correct.groupby(evidence.answers["repeat"]).all()
    text = (
        f"{method} misses {len(correct) - correct.sum()} of {len(correct)} probes, and is "
        f"perfect in {is_flawless.sum()} of {len(is_flawless)} draws"
    )
    return _of_parts([is_flawless.all()], [not is_flawless.any()], text)


def _of_parts(holds: Sequence[bool], refuted: Sequence[bool], text: str) -> Finding:
    """Combine the parts of a claim. It is reproduced if all hold, and contradicted if any fails."""
    verdict = INCONCLUSIVE
    if all(holds):
        verdict = REPRODUCED
    elif any(refuted):
        verdict = CONTRADICTED
    return Finding(verdict, text, is_mixed=any(holds) and any(refuted))


class Contest(NamedTuple):
    """A paired comparison of the claim's method with one other method, on the same probes."""

    method: str
    rival: str
    rates: tuple[float, float]  # of the two, as shares
    lead: Difference
    published: Quoted | None  # the published lead

    def interval(self, alpha: float = SIGNIFICANCE) -> tuple[float, float]:
        """Give the confidence interval of the method's lead, in percentage points."""
        low, high = self.lead.interval(alpha)
        return 100 * low, 100 * high

    def is_ahead(self) -> bool:
        return self.lead.value > 0 and self.lead.p < SIGNIFICANCE

    def is_refuted(self, alpha: float) -> bool:
        """Tell whether the comparison contradicts the paper, at the significance level `alpha`.

        It does if the method is significantly behind. It also does if the method is not clearly
        ahead, and the confidence interval of its lead excludes the published lead.
        """
        if self.lead.value < 0 and self.lead.p < alpha:
            return True
        if self.published is None or self.is_ahead():
            return False
        (low, high), (published, rounding) = self.interval(alpha), self.published
        return not low - rounding <= published <= high + rounding

    def text(self) -> str:
        low, high = self.interval()
        details = [f"{100 * self.lead.value:+z.1f}, 95% interval {low:+z.1f} to {high:+z.1f}"]
        details.append(f"p = {self.lead.p:.2g}")
        if self.published:
            details.append(f"published {self.published.value:+z.1f}")
        return f"{100 * self.rates[1]:.1f} for {self.rival} ({'; '.join(details)})"


def _contests(claim: Claim, evidence: Evidence) -> list[Contest]:
    (method,) = claim.method
    theirs = evidence
    if claim.rival_splits:
        config = evidence.places[0].config
        theirs = replace(evidence, places=[Place(config, split) for split in claim.rival_splits])
    rivals = [name for name in theirs.methods(claim.rivals) if claim.rival_splits or name != method]
    counted = evidence.answers["label"].isin(claim.classes) | (not claim.classes)
    answers = evidence.answers[counted]

    def contest(name: str, table: pd.DataFrame, rival: Array, lead: Quoted | None) -> Contest:
        probes, own = Probes.of(table), table[HIT + method].to_numpy()
        rates = probes.rate(own).value, probes.rate(rival).value
        return Contest(method, name, rates, probes.lead(own, rival), lead)

    if claim.pooled:  # each rival is a draw on the same probes
        draws = pd.concat([answers.assign(repeat=name) for name in rivals])
        correct = np.concatenate([theirs.correct(name)[counted] for name in rivals])
        return [contest(f"{rivals[0]} to {rivals[-1]} together", draws, correct, None)]
    contests = []
    for name in rivals:
        first = evidence.published_mean(method, claim.classes)
        second = theirs.published_mean(name, claim.classes)
        lead = None
        if first and second:
            lead = Quoted(first.value - second.value, first.rounding + second.rounding)
        title = f"{name} {claim.rival_setting}".strip()
        contests.append(contest(title, answers, theirs.correct(name)[counted], lead))
    return contests


def _of_contests(contests: list[Contest], holds: list[bool], refuted: list[bool]) -> Finding:
    """Combine the comparisons of a claim into a finding, and describe them.

    Every comparison must hold, so only a refutation needs correcting for their number.
    """
    opening = f"{contests[0].method} scores {100 * contests[0].rates[0]:.1f} against "
    if len(contests) <= LISTED:
        text = opening + " and ".join(contest.text() for contest in contests)
    else:
        closest = min(contests, key=lambda contest: contest.lead.value)
        text = (
            f"{opening}{closest.text()}, the best of {len(contests)} other methods; the claim "
            f"holds against {sum(holds)} of them"
        )
    return _of_parts(holds, refuted, text)


def _beats(claim: Claim, evidence: Evidence) -> Finding:
    contests = _contests(claim, evidence)
    refuted = [contest.is_refuted(SIGNIFICANCE / len(contests)) for contest in contests]
    return _of_contests(contests, [contest.is_ahead() for contest in contests], refuted)


def _keeps_up(claim: Claim, evidence: Evidence) -> Finding:
    contests = _contests(claim, evidence)
    alpha = SIGNIFICANCE / len(contests)
    holds = [contest.interval()[0] > -claim.within for contest in contests]
    refuted = [contest.interval(alpha)[1] < -claim.within for contest in contests]
    finding = _of_contests(contests, holds, refuted)
    rule = f"'much better' means {claim.within:g} points"
    return replace(finding, text=f"{finding.text}; {rule}")


def _same(claim: Claim, evidence: Evidence) -> Finding:
    (contest,) = _contests(claim, evidence)
    low, high = contest.interval()
    is_identical = contest.lead.wins == contest.lead.losses == 0
    holds = is_identical or (-claim.within < low and high < claim.within)
    finding = _of_contests([contest], [holds], [low > claim.within or high < -claim.within])
    rule = f"'the same' means within {claim.within:g} points"
    ending = "they agree on every probe" if is_identical else rule
    return replace(finding, text=f"{finding.text}; {ending}")


def _separable(claim: Claim, evidence: Evidence) -> Finding:
    (result,) = evidence.sources
    splits = [place.split for place in evidence.splits]
    rows = []
    for row in result.summary.to_dict("records"):
        swept = {key: row[key] for key in result.record.config.sweep}
        if row["split"] in splits and variant_name(row["method"], swept) in claim.method:
            rows.append(row)
    draws = int(sum(row.get("draws", 1) for row in rows))
    separable = round(sum(row.get("draws", 1) * row["separable"] / 100 for row in rows))
    settings = ", ".join(name.partition(", ")[2] for name in claim.method)
    text = (
        f"the smallest principal angle separates every match from every non-match in {separable} "
        f"of {draws} draws, with {settings}"
    )
    holds = separable == draws
    return Finding(REPRODUCED if holds else CONTRADICTED, text, is_mixed=0 < separable < draws)


KINDS: dict[str, Callable[[Claim, Evidence], Finding]] = {
    "rates": _rates,
    "beats": _beats,
    "beats_quoted": _beats_quoted,
    "perfect": _perfect,
    "keeps_up": _keeps_up,
    "same": _same,
    "separable": _separable,
    "survives": _survives,
}
