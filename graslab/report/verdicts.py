"""Giving each claim a verdict from the paper's own data, and noting what substitute data says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from graslab.config import shipped
from graslab.report import identities, speed, tables
from graslab.report.claims import (
    SWAPPED_CONFIG,
    SWAPPED_METHOD,
    Claim,
    Place,
    catalogue,
    experiments,
    shipped_config,
)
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
    """A claim's two verdicts: as equations (4.36) to (4.40) are printed, and as swapped."""

    as_printed: str
    swapped: str

    def __str__(self) -> str:
        if self.as_printed == self.swapped:
            return self.as_printed
        return f"{self.as_printed} as printed, {self.swapped} if swapped"


@dataclass(frozen=True)
class BothReadings:
    """The findings on a claim from one data set, as the equations are printed and as swapped.

    Attributes:
        basis: The start of a sentence, which names that evidence.
        swapped: The finding with probe and gallery swapped. For most claims it is `printed` again.
    """

    basis: str
    printed: Finding
    swapped: Finding
    marks: Sequence[str] = ()

    @property
    def text(self) -> str:
        if self.swapped is self.printed:
            return f"{self.basis}, {self.printed.text}."
        return f"{self.basis}, as printed, {self.printed.text}. Swapped, {self.swapped.text}."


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
        return Words(self.own.printed.verdict, self.own.swapped.verdict)

    @property
    def mark(self) -> str:
        """The caveat to print after a verdict from synthetic data; otherwise it is empty."""
        return f" ({SYNTHETIC})" if self.own and SYNTHETIC in self.own.marks else ""

    @property
    def stand_in(self) -> Words:
        return Words(
            _agreement(self.claim, [one.printed for one in self.stand_ins]),
            _agreement(self.claim, [one.swapped for one in self.stand_ins]),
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
    """Count the verdicts in words, once for each reading, or just once if the readings agree."""
    printed = _counted([words.as_printed for words in outcomes])
    if all(words.as_printed == words.swapped for words in outcomes):
        return printed
    return f"as printed, {printed}; if swapped, {_counted([words.swapped for words in outcomes])}"


def _counted(words: list[str]) -> str:
    counts = {word: words.count(word) for word in TALLIED if word in words}
    return ", ".join(
        f"{n} {PLURALS.get(word, word) if n > 1 else word}" for word, n in counts.items()
    )


def usable(store: ResultsStore) -> dict[str, Result]:
    """Select the results that can decide a claim: those that ran with the shipped settings.

    Synthetic results count only in a folder that holds nothing else, and there nothing else does.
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
    return [judged(c, results) if c.own else _without_data(c, store) for c in catalogue().claims]


def _without_data(claim: Claim, store: ResultsStore) -> Verdict:
    """Judge a claim that needs no data set: a mathematical statement, or a claim of speed."""
    if claim.is_mathematical:
        basis, finding = "Computed on random values", identities.check(claim)
    elif timings := speed.Timings.read(store.folder):
        basis, finding = "In your timing of generated samples", speed.judge(claim, timings)
    elif store.shipped and (timings := speed.Timings.read(Path(__file__).parent)):
        basis, finding = "In graslab's timing of generated samples", speed.judge(claim, timings)
    else:
        return Verdict(claim, None)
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
    evidence = Evidence(places, results)
    printed = find(claim, evidence)
    twins = {p.config: p.config + SWAPPED_CONFIG for p in places if _can_swap(claim, p.config)}
    lacking = [
        twin
        for config, twin in twins.items()
        if twin not in results or results[twin].record.data != results[config].record.data
    ]
    if lacking:
        swapped = Finding(AWAITING, f"it awaits a run (graslab run {' '.join(lacking)})")
    elif twins:  # a method that the swap sinks below a control does not show the data to be easy
        swapped = replace(find(claim, replace(evidence, swapped=True)), control=printed.control)
    else:
        swapped = printed
    basis = f"On {evidence.description(claim.method[0])}"
    return BothReadings(basis, printed, swapped, evidence.marks)


def _can_swap(claim: Claim, config: str) -> bool:
    """Tell whether a config has a twin that runs one of this claim's methods in swapped form."""
    if (twin := config + SWAPPED_CONFIG) not in shipped.names("configs"):
        return False
    patterns = [name + SWAPPED_METHOD for name in (*claim.method, *claim.rivals)]
    names = [variant.name for variant in shipped_config(twin).variants]
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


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
