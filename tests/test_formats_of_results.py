"""Results that earlier releases stored open whole. The fixtures hold generated samples."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from graslab.results.folders import Result
from tests.conftest import CHECKOUT, read_csv, write_config


@pytest.fixture(params=[1, 2, 3])
def earlier(request):
    return Path(
        shutil.copytree(CHECKOUT / f"tests/stored/results-{request.param}/own", "results/own")
    )


def test_an_earlier_result_keeps_its_figures_and_says_what_they_assume(graslab, earlier):
    shown = read_csv(graslab("table", "--format", "csv").out)
    stored = pd.read_csv(earlier / "summary.csv")
    for column in ("rank1", "ci_low", "ci_high"):
        assert shown[column].astype(float).tolist() == stored[column].round(2).tolist()
    assert ("from an earlier release" in graslab("table").out) == (
        Result(earlier).record.format < 3
    )


def test_an_earlier_record_keeps_its_steps_parameters_and_marks(graslab, earlier):
    stored, result = json.loads((earlier / "run.json").read_bytes()), Result(earlier)
    if stored["format"] == 3:
        assert json.loads(result.record.text()) == stored
        return
    for before, after in zip(
        stored["config"]["methods"], result.record.config.methods, strict=True
    ):
        assert after.parameters == before["parameters"]
        assert list(after.step_names) == before.get("steps", [before.get("class")])
    assert result.record.substitute.get("test", []) == stored["substitute"]
    assert set(result.summary["marks"]) == {result.record.marks("test")}
    graslab("report")
    assert "align none" in Path("results/report/index.html").read_text("utf-8")


def test_an_earlier_result_is_kept_whole_when_a_run_replaces_it(graslab, earlier, faces):
    before = Result(earlier).contents()
    graslab("run", write_config())
    (kept,) = (earlier / "previous").iterdir()
    assert Result(kept).contents() == before


def test_the_record_lists_each_step_with_its_own_parameters(graslab, faces):
    graslab("run", write_config(methods="[eigenfaces]"), "--set", "size=8x8")
    record = json.loads(Path("results/own/run.json").read_bytes())
    (method,) = record["config"]["methods"]
    assert record["format"] == 3
    assert [step["name"] for step in method["steps"]] == ["pixels", "vector", "pca"]
    assert ["size" in step["parameters"] for step in method["steps"]] == [True, False, False]
