"""Giving each claim a verdict from the paper's own data, and noting what substitute data says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from graslab.report import identities, speed, tables
from graslab.report.claims import Claim, Place, Readings, catalogue, experiments, shipped_config
from graslab.report.evidence import Evidence
from graslab.report.findings import (
    AWAITING,
    CONTRADICTED,
    EXCEEDED,
    INCONCLUSIVE,
    REPRODUCED,
    Finding,
    find,
)
from graslab.results.folders import Result
from graslab.results.record import PARTIAL, SUBSTITUTE, SYNTHETIC
from graslab.results.store import ResultsStore

VERDICTS = (REPRODUCED, EXCEEDED, CONTRADICTED, INCONCLUSIVE, AWAITING)
AGREES, DISAGREES, MIXED, UNINFORMATIVE = "agrees", "disagrees", "mixed", "uninformative"
TALLIED = (AGREES, MIXED, DISAGREES, *VERDICTS, UNINFORMATIVE)
PLURALS = {AGREES: "agree", DISAGREES: "disagree"}
Results = Mapping[str, Result]


class Words(NamedTuple):
    """A claim's two verdicts: for the paper as printed, and for an alternative interpretation."""

    as_printed: str
    alternative: str
    name: str = ""  # of the alternative, if the two verdicts differ

    @classmethod
    def of(cls, claim: Claim, as_printed: str, alternative: str) -> "Words":
        readings = claim.readings if as_printed != alternative else None
        return cls(as_printed, alternative, readings.alternative if readings else "")

    @property
    def both(self) -> tuple[str, str]:
        return self.as_printed, self.alternative

    def __str__(self) -> str:
        if self.as_printed == self.alternative:
            return self.as_printed
        return f"{self.as_printed} as printed, {self.alternative} {self.name}"


@dataclass(frozen=True)
class BothReadings:
    """The findings on a paper's claim from one data set, under two interpretations of the paper.

    Attributes:
        basis: The start of a sentence, which names the data or other evidence.
        printed: The finding for the paper as it is printed.
        alternative: The finding for the alternative, or `printed` again if the two cannot differ.
        marks: Caveats on the data, such as "synthetic data".
        name: The name of the alternative.
    """

    basis: str
    printed: Finding
    alternative: Finding
    marks: Sequence[str] = ()
    name: str = ""

    @property
    def text(self) -> str:
        if self.alternative is self.printed:
            return f"{self.basis}, {self.printed.text}."
        return (
            f"{self.basis}, as printed, {self.printed.text}. "
            f"{self.name.capitalize()}, {self.alternative.text}."
        )


@dataclass(frozen=True)
class Verdict:
    """All the evidence on one claim, from the paper's own data and from substitutes.

    Attributes:
        own: What the paper's own data says, if it has been run.
        stand_ins: What reduced copies and other data say.
        needs: The names of the data sets that it awaits.
    """

    claim: Claim
    own: BothReadings | None
    stand_ins: Sequence[BothReadings] = ()
    needs: Sequence[str] = ()

    @property
    def words(self) -> Words:
        if self.own is None:
            return Words(AWAITING, AWAITING)
        return Words.of(self.claim, self.own.printed.verdict, self.own.alternative.verdict)

    @property
    def mark(self) -> str:
        """The caveat to print after a verdict from synthetic data; otherwise it is empty."""
        return f" ({SYNTHETIC})" if self.own and SYNTHETIC in self.own.marks else ""

    @property
    def stand_in(self) -> Words:
        return Words.of(
            self.claim,
            _agreement(self.claim, [one.printed for one in self.stand_ins]),
            _agreement(self.claim, [one.alternative for one in self.stand_ins]),
        )

    @property
    def awaits(self) -> str:
        return f"the original {' and '.join(self.needs)} data" if self.needs else "a run"

    @property
    def own_evidence(self) -> str:
        if self.own:
            return f"{self.own.text} {self.claim.remark}".strip()
        return f"It awaits {self.awaits} ({self.claim.command})."

    @property
    def stand_in_evidence(self) -> str:
        sentences = []
        for one in self.stand_ins:
            sentences.append(one.text)
            if control := one.printed.control:
                sentences.append(f"The control method {control} scores as well.")
        remarks = [self.claim.remark] if sentences and not self.own else []
        return " ".join([*sentences, *remarks]).strip()

    @property
    def evidence(self) -> str:
        """The evidence from the paper's own data and from substitutes, as one paragraph."""
        other = self.stand_in_evidence
        return (
            f"{self.own_evidence} Substitute data ({self.stand_in}): {other}"
            if other
            else self.own_evidence
        )


def tally(outcomes: Sequence[Words]) -> str:
    """Write how many claims got each verdict, such as reproduced or contradicted.

    If any verdict depends on how the paper is interpreted, the counts are given for both ways.
    """
    printed = _counted([words.as_printed for words in outcomes])
    if all(words.as_printed == words.alternative for words in outcomes):
        return printed
    alternative = _counted([words.alternative for words in outcomes])
    return f"as printed, {printed}; in the alternative reading, {alternative}"


def _counted(words: list[str]) -> str:
    counts = {word: words.count(word) for word in TALLIED if word in words}
    return ", ".join(
        f"{n} {PLURALS.get(word, word) if n > 1 else word}" for word, n in counts.items()
    )


def usable(store: ResultsStore) -> dict[str, Result]:
    """Select the results that can decide a paper's claim: those run with the shipped settings.

    If all the user's results are on synthetic data, only they count. Otherwise no synthetic result
    does.
    """
    return {
        name: result
        for name, result in (*store.shipped.items(), *store.own.items())
        if name in experiments() and _is_as_shipped(result)
        if store.is_synthetic or tables.fills_cells(name, result)
    }


def _is_as_shipped(result: Result) -> bool:
    record = result.record
    return not (record.overrides or record.edited) and "hits.csv" in record.files


def judge(store: ResultsStore) -> list[Verdict]:
    results = usable(store)
    return [judged(c, results) if c.own else _without_data(c) for c in catalogue().claims]


def _without_data(claim: Claim) -> Verdict:
    """Judge a claim that needs no data set: a mathematical statement, or a count of operations."""
    if claim.is_mathematical:
        basis, finding = "Computed on random values", identities.check(claim)
    else:
        basis, finding = "Counted from the cost of a pair", speed.judge(claim)
    return Verdict(claim, BothReadings(basis, finding, finding))


def judged(claim: Claim, results: Results) -> Verdict:
    own = _readings(claim, claim.own_places, results)
    others = [_readings(claim, [place], results) for place in claim.stand_in_places]
    if own and {PARTIAL, SUBSTITUTE}.isdisjoint(own.marks):
        return Verdict(claim, own, list(filter(None, others)))
    return Verdict(claim, None, list(filter(None, [own, *others])), _needs(claim, results))


def _readings(claim: Claim, places: Sequence[Place], results: Results) -> BothReadings | None:
    if not all(place.config in results for place in places):
        return None
    readings = claim.readings
    evidence = Evidence(places, results, readings)
    if claim.kind != "beats_quoted" and not all(evidence.methods([n]) for n in claim.rivals):
        return None  # the result is of an earlier release, whose config lacked this method
    basis = f"On {evidence.description(claim.method[0])}"
    by_default = find(claim, evidence)
    if readings is None:
        return BothReadings(basis, by_default, by_default, evidence.marks)

    configs = dict.fromkeys(place.config for place in places)
    if lacking := [readings.config_for(c) for c in configs if not _has_both(c, readings, results)]:
        with_ending = Finding(AWAITING, f"it awaits a run (graslab run {' '.join(lacking)})")
    else:  # a method that one reading sinks below a control does not show the data to be easy
        with_ending = find(claim, replace(evidence, uses_ending=True))
        with_ending = replace(with_ending, control=by_default.control)
    if readings.ending_marks_printed:
        return BothReadings(basis, with_ending, by_default, evidence.marks, readings.alternative)
    return BothReadings(basis, by_default, with_ending, evidence.marks, readings.alternative)


def _has_both(config: str, readings: Readings, results: Results) -> bool:
    """Tell whether an experiment was run in both interpretations of the paper, on the same data."""
    other = results.get(readings.config_for(config))
    if other is None or other.record.data != results[config].record.data:
        return False
    return any(map(readings.has_ending, other.hits.columns))


def _needs(claim: Claim, results: Results) -> list[str]:
    """Name the data sets that a claim awaits, which no result has used whole and unaltered."""
    at_hand = {
        result.record.config.protocol.dataset
        for result in results.values()
        if not (result.record.partial or result.record.substitute)
    }
    configs = (shipped_config(place.config) for place in claim.own_places)
    wanted = dict.fromkeys(name for config in configs for name in config.datasets())
    return [catalogue().data_sets[name] for name in wanted if name not in at_hand]


def _agreement(claim: Claim, findings: Sequence[Finding]) -> str:
    """Sum up in one word whether the findings on substitute data agree with a claim.

    The word is "mixed" if some agree and others do not.
    """
    words = {_stand_in_word(claim, finding) for finding in findings}
    informative = words - {UNINFORMATIVE} or words
    if informative == {DISAGREES, INCONCLUSIVE}:
        return DISAGREES
    return MIXED if len(informative) > 1 else "".join(informative)


def _stand_in_word(claim: Claim, finding: Finding) -> str:
    if finding.control:
        return UNINFORMATIVE
    if finding.verdict == REPRODUCED or (finding.verdict == EXCEEDED and claim.kind != "rates"):
        return AGREES
    if finding.is_mixed:
        return MIXED
    return finding.verdict if finding.verdict in (INCONCLUSIVE, AWAITING) else DISAGREES
