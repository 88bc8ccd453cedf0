"""The stored timings, and what they say of the two claims of speed."""

from pathlib import Path

from graslab.config import documents
from graslab.inputs.reader_options import StrictModel
from graslab.report.claims import Claim
from graslab.report.findings import CONTRADICTED, EXCEEDED, REPRODUCED, Finding

FILE = "timings.yaml"  # in a user's results folder; graslab's own lies beside this module
ROUGHLY = 2  # the factor within which a published speed is met


class Timings(StrictModel):
    """On one core, for generated samples of the paper's sizes."""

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
    """Times vary too much between machines for an interval to mean anything."""
    if claim.kind == "match_time":
        figure = timings.milliseconds_a_match
        better_by = claim.published / figure
        text = f"factoring and matching two tensors of 20x20x32 takes {figure:.1f} ms"
    else:
        figure = timings.seconds_without_search / timings.seconds_with_search
        better_by = figure / claim.published
        text = (
            f"the search makes {timings.probes} probes against {timings.gallery} faces "
            f"{figure:.1f} times as fast"
        )
    is_worse, is_better = better_by < 1 / ROUGHLY, better_by > ROUGHLY
    verdict = CONTRADICTED if is_worse else EXCEEDED if is_better else REPRODUCED
    return Finding(verdict, f"{text}, against a published {claim.published:g}")
