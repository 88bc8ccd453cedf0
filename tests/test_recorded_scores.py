"""Every named method gives the scores that were recorded: by `run`, by `fit` and once saved."""

import json

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from graslab.methods.named import METHODS
from tests.recorded import CASES, SCORES

RECORDED = json.loads(SCORES.read_text())
QUICK = ("csq", "grm-combined", "gpm", "gda", "raw")
TOLERANCE = (
    1e-4  # of the largest score, for sums in float32 that another processor orders otherwise
)
LOOSER = {
    "linear-probe": 1e-2,  # its solver stops at a tolerance of its own
}


def is_quick(case):
    return case in QUICK or "plus" in case or (case not in METHODS and case != "landmarks")


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=() if is_quick(case) else pytest.mark.slow) for case in CASES]
)
def test_the_scores_are_those_that_were_recorded(case, a_network_without_torch):
    if cv2.__version__.startswith("4.") and {"image", "clip", "set-plus"} & {*CASES[case].args}:
        pytest.skip("the scores were recorded under OpenCV 5, which warps pictures otherwise")
    found, tolerance = CASES[case](), LOOSER.get(case.split()[0], TOLERANCE)
    assert {name.replace("saved", "fit") for name in found} == RECORDED[case].keys()
    for name, values in found.items():
        expected = np.array(RECORDED[case][name.replace("saved", "fit")])
        largest = abs(expected[np.isfinite(expected)]).max()
        assert_allclose(values, expected, rtol=0, atol=tolerance * largest, err_msg=name)
