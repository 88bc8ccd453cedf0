"""The stored timings, and what they say of the two claims of speed."""

from pathlib import Path

from graslab.config import documents
from graslab.inputs.reader_options import StrictModel
from graslab.report.claims import Claim
from graslab.report.findings import CONTRADICTED, EXCEEDED, REPRODUCED, Finding

FILE = "timings.yaml"  # in a user's results folder; graslab's own lies beside this module
ROUGHLY = 2  # the factor within which a published speed is met


class Timings(StrictModel):
    """Measured times on one core, for generated samples of the dissertation's sizes."""

    milliseconds_a_match: float
    probes: int
    gallery: int
    seconds_with_search: float
    seconds_without_search: float

    @classmethod
    def read(cls, folder: Path) -> "Timings | None":
        if not (folder / FILE).is_file():
            return None
        document = documents.read(folder / FILE)
        return document.validate(cls, document.content)


def judge(claim: Claim, timings: Timings) -> Finding:
    """Judge a claim of speed, which is met if our measurement is within a factor of two of it.

    Times vary too much between machines for an interval to mean anything.
    """
    if claim.kind == "match_time":
        measured = timings.milliseconds_a_match
        better_by = claim.published / measured
        text = f"factoring and matching two tensors of 20x20x32 takes {measured:.1f} ms"
    else:
        measured = timings.seconds_without_search / timings.seconds_with_search
        better_by = measured / claim.published
        text = (
            f"the search makes {timings.probes} probes against {timings.gallery} faces "
            f"{measured:.1f} times as fast"
        )
    verdict = REPRODUCED
    if better_by < 1 / ROUGHLY:
        verdict = CONTRADICTED
    elif better_by > ROUGHLY:
        verdict = EXCEEDED
    return Finding(verdict, f"{text}, against a published {claim.published:g}")
