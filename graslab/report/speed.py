"""The dissertation's two statements of speed: one is a count, and the other a time."""

from pathlib import Path
from typing import cast

import numpy as np
from pydantic import BaseModel

from graslab.config import documents
from graslab.methods import lookup
from graslab.report.claims import Claim
from graslab.report.findings import CONTRADICTED, REPRODUCED, Finding
from graslab.steps import Cascade, Tangents

FILE = "timings.yaml"  # in a user's results folder; graslab's own lies beside this module
ROUGHLY = 2  # the factor within which a published speed-up is met
FERET_GALLERY = 1196
PUBLISHED_MILLISECONDS = 8


class Timings(BaseModel):
    """Measured times on one core, for generated samples of the dissertation's sizes."""

    milliseconds_a_match: float

    @classmethod
    def read(cls, folder: Path) -> "Timings | None":
        if not (folder / FILE).is_file():
            return None
        document = documents.read(folder / FILE)
        return document.validate(cls, document.content)


def match_time(results: Path) -> str:
    """Write a sentence that sets the method GPM's time to match two videos beside the published.

    The time is the user's if the folder `results` has one, and otherwise graslab's stored one.
    """
    own = Timings.read(results)
    timings = own or cast(Timings, Timings.read(Path(__file__).parent))
    return (
        f"GPM matches two generated videos in {timings.milliseconds_a_match:.1f} ms on "
        f"{'your' if own else 'our'} machine. The published {PUBLISHED_MILLISECONDS} ms is for "
        "MATLAB in 2010, so it is not judged."
    )


def judge(claim: Claim) -> Finding:
    """Judge the claim that shortlisting the gallery speeds up face matching as much as published.

    The multiplications for one probe are counted with and without the shortlists. Comparing two
    tangent spaces of dimension k, in n pixels, takes n k^2 of them.
    """
    recipe = lookup(claim.method[0])
    tangents = cast(Tangents, recipe.embed)
    cascade = cast(Cascade, recipe.classify)
    face_pixels = int(tangents.mask.sum())
    region_pixels = int(np.count_nonzero(tangents.region_numbers))
    full_pair = (face_pixels + region_pixels) * tangents.k**2
    *compared, finalists = [FERET_GALLERY, *cascade.shortlists(FERET_GALLERY)]
    coarse = sum(n * face_pixels * k**2 for n, k in zip(compared, cascade.coarse, strict=True))
    speed_up = FERET_GALLERY * full_pair / (coarse + finalists * full_pair)
    text = (
        f"the search needs {speed_up:.0f} times fewer multiplications on FERET's gallery, against "
        f"a published {claim.published:g}"
    )
    return Finding(REPRODUCED if ROUGHLY * speed_up >= claim.published else CONTRADICTED, text)
