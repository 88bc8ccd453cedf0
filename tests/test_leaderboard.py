"""The leaderboard, and output for a paper."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare

from graslab.evaluation.statistics import friedman
from graslab.report import figures
from graslab.report.latex import latex
from graslab.report.printout import Number, Printout
from tests.conftest import write_config


def test_the_leaderboard(graslab, generated):
    options = ["--data", generated, "--set", "methods=[set-plus, msm, cdl]", "--set", "repeats=3"]
    graslab("run", "eth80", "virus", *options)
    table = pd.read_csv(io.StringIO(graslab("table", "leaderboard", "--format", "csv").out))
    measured = table[table["status"] == "measured"].set_index(["method", "benchmark"])
    ranks = measured["rank1"].unstack().rank(ascending=False).mean(axis=1)
    assert measured["mean_rank"].groupby("method").first().to_dict() == ranks.to_dict()
    draws = pd.read_csv("results/virus/predictions.csv").groupby(["method", "repeat"])["correct"]
    spread = 100 * draws.mean()["cdl"].std()
    assert measured.loc[("cdl", "virus"), "deviation"] == pytest.approx(spread, abs=0.01)
    for format in ("text", "markdown", "latex"):
        out = graslab("table", "leaderboard", "--format", format).out
        assert all(word in out for word in ("SPDNet (published)", "partial data", "too few"))
        assert "Nemenyi" not in out
    assert "two data sets" in graslab("table", "leaderboard", "virus").out


def test_friedmans_test_agrees_with_its_approximation_on_many_data_sets(random):
    rates = random.normal(size=(60, 4)) + np.array([0, 0, 0.2, 0.4])
    test = friedman(rates)
    assert test.p == pytest.approx(friedmanchisquare(*rates.T).pvalue, abs=0.015)
    assert test.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 60)), abs=1e-3)


def test_latex_aligns_numbers_and_stresses_the_best():
    best = Number.of(100, ".2f", " \u00b1 1.50"), Number.of(99.5, label="published")
    rows = [["a", best], ["b", Number.of(9.25, ".2f", "* [1, 2]")]]
    text = latex(Printout("Title (partial data)", ["method", "x"], rows, [], "4.3", {(0, 1)}))
    for part in (
        r"\caption{Title (partial data)}\label{tab:4.3}",
        r"a & \textbf{100.00}&~$\pm$~1.50 \\",
        r"\quad\emph{published} & 99.5\phantom{0}& \\",
        r"b & 9.25&{*}~{[}1,~2{]} \\" + "\n\\bottomrule",
    ):
        assert part in text


def test_latex_leaves_text_that_looks_like_a_figure_as_text():
    rows = [["a", "published 12"], ["b", "007"], ["c", Number.of(7, ".1f")]]
    text = latex(Printout("Title", ["method", "x"], rows, best={(1, 1)}))
    assert r"a & \multicolumn{2}{l}{published 12} \\" in text
    assert r"b & \multicolumn{2}{l}{007} \\" in text


def test_latex_wraps_a_table_of_prose_over_pages():
    text = latex(Printout("Claims", ["claim", "verdict"], [["A long sentence. " * 5, "so"]]))
    assert r"\begin{longtable}{p{" in text


def test_figures_without_titles_keep_their_marks(graslab, faces, monkeypatch):
    graslab("run", write_config(), "--set", "size=8x8")
    titles = set()
    monkeypatch.setattr(figures, "save", lambda f, stem: (titles.add(f.get_suptitle()) or b"", []))
    graslab("report", "--no-titles")
    assert titles == {"changed settings"}
