"""The manual's code runs, and does what its prose says."""

import re
import runpy

import matplotlib
import pytest

from graslab import estimators, geometry
from tests.conftest import CHECKOUT, blocks

TUTORIALS = runpy.run_path(str(CHECKOUT / "scripts/manual/tutorials.py"))
# What each tutorial's prose relies on its commands to print.
PRINTED = {
    "dissertation": [r"\(synthetic data", r"published 99\.17"],
    "new-method": [r"\nchanges +\d+\.\d\d"],
    "pictures": [r"new\.png +1 +pitted", "pitted, with a probability of"],
    "recordings": [
        "clock: time_s",
        r"channels: \[ax, ay\]",
        r"unknown\.csv +1 +shake",
        r"(?s)Segments by.* no event .*\nall +9\d\.\d% of 900 +100\.0% of 3 +100\.0% of 3",
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("page", TUTORIALS["PAGES"], ids=lambda page: page.stem)
def test_a_tutorial_runs_and_draws_its_pictures(page, graslab, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    matplotlib.use("agg")
    printed = []

    def run_command(arguments):
        printed.append(graslab(*arguments).out)
        return printed[-1]

    TUTORIALS["follow"](page, run_command)
    assert [one for one in PRINTED[page.stem] if not re.search(one, "".join(printed))] == []
    drawn = TUTORIALS["pictures_drawn"](page)
    assert drawn and all(drawn.values())


def test_the_example_of_the_ideas_runs():
    (example,) = blocks("docs/ideas.md", "python")
    exec(example, {})


@pytest.mark.parametrize("module", [estimators, geometry], ids=lambda module: module.__name__)
def test_the_reference_lists_every_exported_name(module):
    pages = "".join(page.read_text("utf-8") for page in CHECKOUT.glob("docs/reference/*.md"))
    listed = {*re.findall(r"^::: .*\.(\w+)$", pages, re.M), "METRICS"}
    assert set(module.__all__) - listed == set()
