"""Models that earlier releases saved open, and answer as they did.

Their samples are generated. Beside the models of each format, `answers.npz` has some queries, the
distances that the release which saved them gave, and the probabilities, thresholds and timelines
that it or release 0.4.0 gave.
"""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import graslab as package
from graslab.errors import UserError
from graslab.methods import migration
from tests.conftest import CHECKOUT

STORED = CHECKOUT / "tests/stored"
MODELS = sorted(STORED.glob("models-*/*.graslab"))


def answers_for(path):
    with np.load(path.with_name("answers.npz")) as stored:
        names = [name for name in stored if name.startswith(f"{path.stem} ")]
        return {name.split()[-1]: stored[name] for name in names}


def tolerance_for(path):
    """The answers were stored under OpenCV 5, whose warping rounds otherwise than OpenCV 4's."""
    is_warped = path.stem in ("grm-plus", "tangent-one-sided", "clip-gpm-plus", "image-plus")
    return 0.05 if is_warped and cv2.__version__.startswith("4.") else 1e-4


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_gives_the_answers_that_it_gave_also_once_saved_again(path):
    answers, tolerance = answers_for(path), tolerance_for(path)
    queries = list(answers["queries"])
    package.load(path).save("again")
    for model in (package.load(path), package.load("again")):
        assert_allclose(model.distances(queries), answers["distances"], rtol=1e-5, atol=tolerance)
        assert_allclose(model.predict_proba(queries), answers["probabilities"], atol=10 * tolerance)
        if "threshold" in answers:
            assert model.threshold(90) == pytest.approx(answers["threshold"], rel=1e-9)
        else:
            with pytest.raises(UserError, match="would be refused too"):
                model.threshold(90)
        if "timeline" in answers:
            segments = [(s.last_frame, s.distance) for s in model.timeline(np.vstack(queries))]
            assert_allclose(segments, answers["timeline"], atol=tolerance)


def test_the_first_model_of_format_1_opens_and_answers_as_it_did():
    model = package.load(STORED / "model-1.graslab")
    rising, falling = np.linspace([0, 0], [1, 2], 20), np.linspace([0, 0], [1, -2], 25)
    assert model.predict([rising, falling]) == ["rising", "falling"]
    assert model.distances([rising])[0] == pytest.approx([0.99471, 0.01501], abs=1e-4)


def test_a_network_in_a_model_from_release_0_2_0_is_read_out_as_it_was():
    network = {"role": "features", "step": "network", "plugin": None, "parameters": {"model": "m"}}
    migration.from_format_1({"steps": [network], "factors": [], "fitted": []}, {})
    assert network["parameters"] == {"model": "m", "readout": "hidden"}
