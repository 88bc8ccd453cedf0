"""A verdict on each claim from its own data alone, and beside it what the stand-ins say."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from graslab.config import shipped
from graslab.evaluation.dependence import Probes
from graslab.report import tables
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
    IF_SWAPPED,
    INCONCLUSIVE,
    REPRODUCED,
    Finding,
    find,
)
from graslab.report.printout import Printout
from graslab.results.folders import Result
from graslab.results.record import PARTIAL, SUBSTITUTE, SYNTHETIC
from graslab.results.shelf import Shelf, whose

VERDICTS = (REPRODUCED, IF_SWAPPED, EXCEEDED, CONTRADICTED, INCONCLUSIVE, AWAITING)
AGREES, DISAGREES, MIXED, UNINFORMATIVE = "agrees", "disagrees", "mixed", "uninformative"
NOTES = [
    "A verdict rests on the paper's own data alone. A stand-in is other data, or a reduced copy, "
    "and never changes it; it is uninformative where a plain control scores as well.",
    "Swapped: probe and gallery trade places in equations (4.36) to (4.40).",
    "Rates are rank one in percent, as the mean over the splits. Intervals are 95%, and allow for "
    "probes that share a person or a condition. The rivals are our own implementations.",
]
MORE = "For the evidence of the stand-ins too, add --format markdown, or see: graslab report claims"
Results = Mapping[str, Result]


@dataclass(frozen=True)
class BothReadings:
    """What some places say of a claim, as the equations are printed and if they are swapped."""

    evidence: Evidence
    printed: Finding
    swapped: Finding | None = None
    lacks: tuple[str, ...] = ()  # the configs of a swapped reading that has not been run

    @property
    def is_own(self) -> bool:
        return not {PARTIAL, SUBSTITUTE} & set(self.evidence.marks)

    @property
    def verdict(self) -> str:
        if self.printed.verdict == REPRODUCED:
            return REPRODUCED
        if self.swapped and self.swapped.verdict == REPRODUCED:
            return IF_SWAPPED
        return AWAITING if self.lacks else self.printed.verdict

    def text(self, claim: Claim) -> str:
        sentences = [f"On {self.evidence.description(claim.method[0])}, {self.printed.text}."]
        if self.printed.verdict != REPRODUCED:
            sentences += [f"Swapped, {self.swapped.text}."] if self.swapped else []
            if self.lacks:
                sentences.append(f"The swapped reading needs: graslab run {' '.join(self.lacks)}")
        return " ".join(sentences)


@dataclass(frozen=True)
class Verdict:
    """All that is known of one claim.

    Attributes:
        own: The reading of the paper's own data, if it has been run.
        stand_ins: Those of reduced copies and other data.
        needs: The names of the data sets that it awaits.
    """

    claim: Claim
    own: BothReadings | None
    stand_ins: Sequence[BothReadings]
    needs: Sequence[str]

    @property
    def word(self) -> str:
        return self.own.verdict if self.own else AWAITING

    @property
    def verdict(self) -> str:
        """The word, and a mark if it comes from generated data."""
        is_synthetic = self.own and SYNTHETIC in self.own.evidence.marks
        return f"{self.word} ({SYNTHETIC})" if is_synthetic else self.word

    @property
    def stand_in(self) -> str:
        """Mixed also where stand-ins differ among themselves."""
        words = {_stand_in_word(self.claim, reading) for reading in self.stand_ins}
        informative = words - {UNINFORMATIVE} or words
        return MIXED if len(informative) > 1 else "".join(informative)

    @property
    def agrees_if_swapped(self) -> bool:
        """Whether its stand-ins agree, but not as the equations are printed."""
        return self.stand_in == AGREES and any(r.verdict == IF_SWAPPED for r in self.stand_ins)

    @property
    def command(self) -> str:
        """What gives its verdict. Only `reproduce` times methods."""
        configs = [place.config for place in self.claim.own_places]
        return "graslab reproduce" if self.claim.is_timed else f"graslab run {' '.join(configs)}"

    @property
    def own_evidence(self) -> str:
        if self.own:
            return f"{self.own.text(self.claim)} {self.claim.remark}".strip()
        if self.needs:
            return f"It awaits the original {' and '.join(self.needs)} data ({self.command})."
        return f"It has not been run: {self.command}."

    @property
    def stand_in_evidence(self) -> str:
        sentences = []
        for reading in self.stand_ins:
            sentences.append(reading.text(self.claim))
            if control := _control_as_good(self.claim, reading.evidence):
                sentences.append(f"The control {control} scores as well.")
        remarks = [self.claim.remark] if sentences and not self.own else []
        return " ".join([*sentences, *remarks]).strip()

    @property
    def evidence(self) -> str:
        """All of it, for a table with one column for it."""
        other = self.stand_in_evidence
        return f"{self.own_evidence} Stand-in: {other}" if other else self.own_evidence


def usable(shelf: Shelf) -> dict[str, Result]:
    """The results that can decide a claim: those of the shipped settings, with their hits.

    Synthetic results count only in a folder that holds nothing else, and there nothing else does.
    """
    if shelf.is_synthetic:
        found = {name: result for name, result in shelf.own.items() if name in experiments()}
        return {name: result for name, result in found.items() if _is_as_shipped(result)}
    return {
        name: result
        for results in (shelf.shipped, shelf.own)
        for name, result in results.items()
        if name in experiments() and tables.fills_cells(name, result) and _is_as_shipped(result)
    }


def _is_as_shipped(result: Result) -> bool:
    record = result.record
    return not (record.overrides or record.edited) and "hits.csv" in record.files


def judge(results: Results) -> list[Verdict]:
    return [judged(claim, results) for claim in catalogue().claims]


def judged(claim: Claim, results: Results) -> Verdict:
    others = [_reading(claim, [place], results) for place in claim.stand_in_places]
    reading = _reading(claim, claim.own_places, results)
    if reading and reading.is_own:
        return Verdict(claim, reading, list(filter(None, others)), [])
    return Verdict(claim, None, list(filter(None, [reading, *others])), _needs(claim, results))


def printout(found: Sequence[Verdict], shelf: Shelf, brief: bool = False) -> Printout:
    """A `brief` one has no column of evidence, and gives that of the verdicts as numbered notes."""
    title = f"The papers' claims: {tally(found)}"
    title += f" ({SYNTHETIC})" if shelf.is_synthetic else ""
    header, rows, evidence = ["claim", "verdict", "stand-in"], [], list[str]()
    for verdict in found:
        row = [f"{verdict.claim.says} ({verdict.claim.source})", verdict.verdict, verdict.stand_in]
        if not brief:
            row.append(verdict.evidence)
        elif verdict.own:
            evidence.append(f"({len(evidence) + 1}) {verdict.own_evidence}")
            row[1] += f" ({len(evidence)})"
        elif verdict.needs:
            row[1] += f": {', '.join(verdict.needs)}"
        row[2] += " if swapped" if brief and verdict.agrees_if_swapped else ""
        rows.append(row)
    notes = [*evidence, *NOTES, *([MORE] if brief else []), *provenance(shelf)]
    return Printout(title, header if brief else [*header, "evidence"], rows, notes, "claims")


def tally(found: Sequence[Verdict]) -> str:
    counts = Counter(verdict.word for verdict in found)
    return ", ".join(f"{counts[word]} {word}" for word in VERDICTS if counts[word])


def provenance(shelf: Shelf) -> list[str]:
    """Whose results the verdicts come from, and which of the user's were passed over."""
    used = usable(shelf)
    notes = [whose(list(used.values()))]
    if shelf.is_synthetic:
        notes.append("Synthetic data: these verdicts only show that the code runs.")
    unused = [n for n, r in shelf.own.items() if n in experiments() and used.get(n) is not r]
    if unused:
        notes.append(
            "Not counted, as they have other settings or data, or come from an earlier release "
            f"and must be run again: your {', '.join(unused)}."
        )
    return notes


def _reading(claim: Claim, places: Sequence[Place], results: Results) -> BothReadings | None:
    if not all(place.config in results for place in places):
        return None
    evidence = Evidence(places, results)
    if not (printed := find(claim, evidence)):
        return None
    twins = {p.config: p.config + SWAPPED_CONFIG for p in places if _can_swap(claim, p.config)}
    lacks = tuple(
        twin
        for config, twin in twins.items()
        if twin not in results or results[twin].record.data != results[config].record.data
    )
    if lacks or not twins:
        return BothReadings(evidence, printed, lacks=lacks)
    return BothReadings(evidence, printed, find(claim, replace(evidence, swapped=True)))


def _can_swap(claim: Claim, config: str) -> bool:
    """Whether a config has a twin that swaps a method of this claim."""
    if (twin := config + SWAPPED_CONFIG) not in shipped.names("configs"):
        return False
    patterns = [name + SWAPPED_METHOD for name in (*claim.method, *claim.rivals)]
    names = [variant.name for variant in shipped_config(twin).variants]
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _needs(claim: Claim, results: Results) -> list[str]:
    """The data sets of a claim that no result has used whole and in their original form."""
    at_hand = {
        result.record.config.protocol.dataset
        for result in results.values()
        if not (result.record.partial or result.record.substitute)
    }
    wanted: dict[str, None] = {}
    for config, split in claim.own_places:
        protocol = shipped_config(config).protocol
        trainings = [protocol.split(name).train for name in ([split] if split else protocol.splits)]
        wanted |= dict.fromkeys(
            [protocol.dataset, *(t.dataset for t in trainings if t and t.dataset)]
        )
    return [catalogue().data_sets[name] for name in wanted if name not in at_hand]


def _stand_in_word(claim: Claim, reading: BothReadings) -> str:
    if _control_as_good(claim, reading.evidence):
        return UNINFORMATIVE
    verdict = reading.printed.verdict if reading.lacks else reading.verdict
    if verdict in (REPRODUCED, IF_SWAPPED) or (verdict == EXCEEDED and claim.kind != "rates"):
        return AGREES
    if verdict == INCONCLUSIVE:
        return INCONCLUSIVE
    is_mixed = any(finding and finding.is_mixed for finding in (reading.printed, reading.swapped))
    return MIXED if is_mixed else DISAGREES


def _control_as_good(claim: Claim, evidence: Evidence) -> str:
    """The name of a control that scores as well as every method that the claim speaks of."""
    if claim.is_timed or not evidence.controls:
        return ""
    probes = Probes.of(evidence.answers)
    compared = evidence.methods([*claim.method, *claim.rivals])
    rates = {m: probes.rate(evidence.correct(m)).value for m in (*compared, *evidence.controls)}
    best = max(evidence.controls, key=lambda name: rates[name])
    return best if rates[best] >= max(rates[name] for name in compared) else ""
