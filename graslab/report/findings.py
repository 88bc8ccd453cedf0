"""What one body of evidence says of a claim: a function for each kind of claim."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.evaluation.dependence import Probes
from graslab.evaluation.statistics import SIGNIFICANCE, Difference, Proportion
from graslab.report.claims import Claim, Place
from graslab.report.evidence import Evidence, Quoted
from graslab.results.record import HIT, SURVIVES, variant_name

REPRODUCED, IF_SWAPPED, EXCEEDED = "reproduced", "reproduced if swapped", "exceeded"
CONTRADICTED, INCONCLUSIVE, AWAITING = "contradicted", "inconclusive", "awaiting data"
LISTED = 4  # cells or rivals, up to which a sentence gives them all
ROUGHLY = 2  # the factor within which a published speed is met


class RatePair(NamedTuple):
    """A measured rate beside its published one."""

    method: str
    column: str
    measured: Proportion
    published: Quoted

    def side(self, alpha: float) -> int:
        """1 if ours is significantly higher, -1 if it is significantly lower, and otherwise 0."""
        low, high = (100 * end for end in self.measured.interval(alpha))
        value, rounding = self.published
        return int(low > value + rounding) - int(high < value - rounding)

    @property
    def gap(self) -> float:
        return 100 * self.measured.value - self.published.value

    def text(self, alpha: float) -> str:
        low, high = (100 * end - self.published.value for end in self.measured.interval(alpha))
        return (
            f"{self.method} scores {100 * self.measured.value:.1f} on {self.column} against a "
            f"published {self.published.value:g} ({_points(self.gap, low, high, alpha)})"
        )


@dataclass(frozen=True)
class Finding:
    """The outcome of one reading of one body of evidence.

    Attributes:
        verdict: What it would be on the paper's own data.
        text: A clause with the figures, which follows the name of the data.
        is_mixed: Whether part of the claim holds although another part is refuted.
        cells: For a claim of rates, those that it compared.
    """

    verdict: str
    text: str
    is_mixed: bool = False
    cells: Sequence[RatePair] = ()


def find(claim: Claim, evidence: Evidence) -> Finding | None:
    """None where the evidence lacks a timing that the claim needs."""
    return KINDS[claim.kind](claim, evidence)


def _rates(claim: Claim, evidence: Evidence) -> Finding:
    answers, probes = evidence.answers, Probes.of(evidence.answers)
    splits = answers["split"].str.partition("/")[2]
    cells = []
    for method in claim.method:
        for column, published in evidence.published_cells(method).items():
            is_in = (splits == column) | (answers["label"] == column) | (column == "average")
            rate = probes.take(is_in.to_numpy()).rate(evidence.correct(method)[is_in])
            half_a_probe = 50 / answers["probe"][is_in].nunique()  # or one miss would refute 100%
            rounding = max(published.rounding, half_a_probe)
            cells.append(RatePair(method, column, rate, Quoted(published.value, rounding)))
    return replace(_of_cells(cells), cells=cells)


def _survives(claim: Claim, evidence: Evidence) -> Finding:
    (method,) = claim.method
    rate = Probes.of(evidence.answers).rate(evidence.answers[SURVIVES + method].to_numpy())
    cell = RatePair(method, "", rate, Quoted(claim.published, 0.5))
    low, high = (100 * end - claim.published for end in rate.interval())
    text = (
        f"{100 * rate.value:.1f}% of true matches survive the first stage, against a published "
        f"and rounded {claim.published:g}% ({_points(cell.gap, low, high)})"
    )
    return replace(_of_cells([cell]), text=text)


def _of_cells(cells: Sequence[RatePair]) -> Finding:
    """Bonferroni's correction lets all the intervals together miss 5% of the time."""
    alpha = SIGNIFICANCE / len(cells)
    sides = [cell.side(alpha) for cell in cells]
    verdict = CONTRADICTED if -1 in sides else EXCEEDED if 1 in sides else REPRODUCED
    if len(cells) == 1:
        return Finding(verdict, cells[0].text(alpha))
    deciding = -1 if -1 in sides else max(sides)
    alike = [cell for cell, side in zip(cells, sides, strict=True) if side == deciding]
    farthest = max(alike, key=lambda cell: abs(cell.gap))
    counts = [f"{sides.count(0)} of {len(cells)} published rates lie within our intervals"]
    for side, word in ((1, "higher"), (-1, "lower")):
        counts += [f"in {sides.count(side)} ours is {word}"] if side in sides else []
    text = f"{', and '.join(counts)}; at the farthest, {farthest.text(alpha)}"
    return Finding(verdict, text, is_mixed=0 in sides and verdict != REPRODUCED)


class Contest(NamedTuple):
    """The claim's method against one rival, on the same probes."""

    method: str
    rival: str
    rates: tuple[float, float]  # of the two, as shares
    lead: Difference
    published: Quoted | None  # the published lead

    def interval(self, alpha: float = SIGNIFICANCE) -> tuple[float, float]:
        """Of the lead, in points."""
        low, high = self.lead.interval(alpha)
        return 100 * low, 100 * high

    def is_ahead(self) -> bool:
        return self.lead.value > 0 and self.lead.p < SIGNIFICANCE

    def is_refuted(self, alpha: float) -> bool:
        """Whether it is significantly behind, or too little ahead for the published lead."""
        if self.lead.value < 0 and self.lead.p < alpha:
            return True
        if self.published is None or self.is_ahead():
            return False
        (low, high), (published, rounding) = self.interval(alpha), self.published
        return not low - rounding <= published <= high + rounding

    def text(self) -> str:
        details = [_points(100 * self.lead.value, *self.interval()), f"p = {self.lead.p:.2g}"]
        details += [f"published {self.published.value:+z.1f}"] if self.published else []
        return f"{100 * self.rates[1]:.1f} for {self.rival} ({'; '.join(details)})"


def _contests(claim: Claim, evidence: Evidence) -> list[Contest]:
    (method,) = claim.method
    theirs, own_name = evidence, method
    if claim.rival_split:
        (place,) = evidence.places
        theirs = replace(evidence, places=[Place(place.config, claim.rival_split)])
        own_name = f"{method} on {place.split}"
    rivals = [name for name in theirs.methods(claim.rivals) if claim.rival_split or name != method]
    counted = evidence.answers["label"].isin(claim.classes) | (not claim.classes)
    answers = evidence.answers[counted]

    def contest(name: str, table: pd.DataFrame, rival: Array, lead: Quoted | None) -> Contest:
        probes, own = Probes.of(table), table[HIT + method].to_numpy()
        rates = probes.rate(own).value, probes.rate(rival).value
        return Contest(own_name, name, rates, probes.lead(own, rival), lead)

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
        title = f"{name} on {claim.rival_split}" if claim.rival_split else name
        contests.append(contest(title, answers, theirs.correct(name)[counted], lead))
    return contests


def _of_contests(contests: list[Contest], holds: list[bool], refuted: list[bool]) -> Finding:
    """A claim needs every contest, so only a refutation is corrected for their number."""
    verdict = REPRODUCED if all(holds) else CONTRADICTED if any(refuted) else INCONCLUSIVE
    opening = f"{contests[0].method} scores {100 * contests[0].rates[0]:.1f} against "
    if len(contests) <= LISTED:
        text = opening + " and ".join(contest.text() for contest in contests)
    else:
        closest = min(contests, key=lambda contest: contest.lead.value)
        text = (
            f"{opening}{closest.text()}, the best of {len(contests)} rivals; the claim holds "
            f"against {sum(holds)} of them"
        )
    return Finding(verdict, text, is_mixed=any(holds) and any(refuted))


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
    return replace(finding, text=f"{finding.text}; much is taken as {claim.within:g} points")


def _same(claim: Claim, evidence: Evidence) -> Finding:
    (contest,) = _contests(claim, evidence)
    low, high = contest.interval()
    is_identical = contest.lead.wins == contest.lead.losses == 0
    holds = is_identical or (-claim.within < low and high < claim.within)
    finding = _of_contests([contest], [holds], [low > claim.within or high < -claim.within])
    rule = f"the same is taken as within {claim.within:g} points"
    ending = "they agree on every probe" if is_identical else rule
    return replace(finding, text=f"{finding.text}; {ending}")


def _beats_quoted(claim: Claim, evidence: Evidence) -> Finding:
    """As the paper compared: the rivals' own figures are taken as exact."""
    (method,) = claim.method
    rate = Probes.of(evidence.answers).rate(evidence.correct(method))
    own, *rivals = (
        RatePair(name, "", rate, evidence.published_cells(name)["average"])
        for name in (method, *claim.rivals)
    )
    is_ahead = all(rival.side(SIGNIFICANCE) == 1 for rival in rivals)
    verdict = REPRODUCED if is_ahead else CONTRADICTED if own.side(SIGNIFICANCE) else INCONCLUSIVE
    parts = []
    for rival in rivals:
        low, high = (100 * end - rival.published.value for end in rate.interval())
        lead = own.published.value - rival.published.value
        details = f"{_points(rival.gap, low, high)}; published {lead:+z.1f}"
        parts.append(f"a published {rival.published.value:g} for {rival.method} ({details})")
    return Finding(verdict, f"{method} scores {100 * rate.value:.1f} against {' and '.join(parts)}")


def _separable(claim: Claim, evidence: Evidence) -> Finding:
    (result,), splits = evidence.sources, [place.split for place in evidence.splits]
    rows = [
        row
        for row in result.summary.to_dict("records")
        for swept in [{key: row[key] for key in result.record.config.sweep}]
        if row["split"] in splits and variant_name(row["method"], swept) in claim.method
    ]
    draws = int(sum(row.get("draws", 1) for row in rows))
    separable = round(sum(row.get("draws", 1) * row["separable"] / 100 for row in rows))
    settings = ", ".join(name.partition(", ")[2] for name in claim.method)
    text = (
        f"the smallest principal angle separates every match from every non-match in {separable} "
        f"of {draws} draws, with {settings}"
    )
    holds = separable == draws
    return Finding(REPRODUCED if holds else CONTRADICTED, text, is_mixed=0 < separable < draws)


def _speed(claim: Claim, evidence: Evidence) -> Finding | None:
    """Times vary too much between machines for an interval to mean anything."""
    (result,), (method,) = evidence.sources, claim.method
    if (timing := result.speed.get(method)) is None:
        return None
    work = f"{timing.probes} probes against a gallery of {timing.gallery}, on one core"
    if timing.slowed_seconds is None:
        milliseconds = 1000 * timing.seconds / (timing.probes * timing.gallery)
        better_by = claim.published / milliseconds
        text = f"a match takes {milliseconds:.2g} ms, against a published {claim.published:g}"
    else:
        factor = timing.slowed_seconds / timing.seconds
        better_by = factor / claim.published
        text = (
            f"{method} takes {timing.seconds:.1f} s with the search and "
            f"{timing.slowed_seconds:.1f} s without it, a factor of {factor:.1f} against a "
            f"published {claim.published:g}"
        )
    is_worse, is_better = better_by < 1 / ROUGHLY, better_by > ROUGHLY
    verdict = CONTRADICTED if is_worse else EXCEEDED if is_better else REPRODUCED
    return Finding(verdict, f"{text} ({work})")


def _points(value: float, low: float, high: float, alpha: float = SIGNIFICANCE) -> str:
    interval = "95% interval" if alpha == SIGNIFICANCE else "joint 95% interval"
    return f"difference {value:+z.1f}, {interval} {low:+z.1f} to {high:+z.1f}"


KINDS: dict[str, Callable[[Claim, Evidence], Finding | None]] = {
    "rates": _rates,
    "beats": _beats,
    "beats_quoted": _beats_quoted,
    "keeps_up": _keeps_up,
    "same": _same,
    "separable": _separable,
    "survives": _survives,
    "speed_up": _speed,
    "match_time": _speed,
}
