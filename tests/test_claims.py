"""Claims, the leaderboard, and output for a paper."""

import io
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare

from graslab.config import loading
from graslab.datasets.catalogue import DATASETS
from graslab.evaluation.statistics import friedman
from graslab.report import claims, figures
from graslab.report.claims import AWAITING, NOT_REPRODUCED, REPRODUCED, SUPPORTED, Claim
from graslab.report.latex import latex
from graslab.report.printout import Printout
from tests.conftest import CHECKOUT, read_csv, write_config

STORED = CHECKOUT / "results"


def result(wins, losses, marks=""):
    summary = {"method": ["b", "a"], "split": "test", "correct": [50 + losses, 50 + wins]}
    test = {"method_a": ["b"], "method_b": "a", "probes": "all", "split": "test"}
    return SimpleNamespace(
        summary=pd.DataFrame(summary | {"n": 100, "marks": marks}),
        table=lambda name: pd.DataFrame(test | {"a_better": losses, "b_better": wins}),
    )


@pytest.mark.parametrize(
    ("kind", "results", "verdict"),
    [
        ("beats", {}, AWAITING),
        ("beats", {"own": result(12, 1)}, REPRODUCED),
        ("beats", {"own": result(5, 1), "other": result(30, 0)}, NOT_REPRODUCED),
        ("beats", {"own": result(1, 12)}, NOT_REPRODUCED),
        ("beats", {"other": result(12, 1)}, SUPPORTED),
        ("beats", {"own": result(12, 1, "substitute data")}, SUPPORTED),
        ("beats", {"own": result(12, 1, "partial data")}, AWAITING),
        ("rivals", {"own": result(1, 5)}, REPRODUCED),
        ("rivals", {"own": result(1, 12)}, NOT_REPRODUCED),
    ],
)
def test_a_verdict_follows_the_paired_test_and_the_data(kind, results, verdict):
    claim = Claim(says="", source="", method="a", own="own", stand_ins="other", **{kind: "b"})
    assert claims._judged(claim, results).verdict == verdict


def test_every_claim_names_methods_that_its_configs_run():
    for claim in claims.catalogue().claims:
        for place in (*claim.own, *claim.stand_ins):
            config = loading.load(place.partition("/")[0])
            assert {*claim.method, *claim.beats, *claim.rivals} <= {v.name for v in config.variants}


def test_the_stored_results_give_the_verdicts_that_the_docs_quote(graslab):
    assert len(graslab("table", "claims", "--results", STORED).out.splitlines()) <= 90
    table = read_csv(graslab("table", "claims", "--results", STORED, "--format", "csv").out)
    page = (CHECKOUT / "docs/reproduction.md").read_text()
    for row in table.itertuples():
        assert f"| {row.claim} ({row.source}) | {row.verdict} |" in page
    far_above = table.set_index("claim").loc["CSQ's rates in protocol III"]
    assert far_above["verdict"] == NOT_REPRODUCED


def test_neither_synthetic_data_nor_other_settings_decide_a_claim(graslab, generated):
    graslab("run", "pie_separability", "--data", generated, "--set", "sweep.size=[8x8]")
    graslab("run", "yaleb_protocol3", "--synthetic")
    shutil.copytree("results/synthetic/yaleb_protocol3", "results/yaleb_protocol3")
    assert set(read_csv(graslab("table", "claims", "--format", "csv").out)["verdict"]) == {AWAITING}


def test_bare_table_folds_what_was_not_run_and_says_where_it_looked(graslab):
    out = graslab("table").out
    assert len(out.splitlines()) < 25
    assert "graslab run feret_baselines" in out
    assert str(Path("results").absolute()) in out


@pytest.mark.slow
def test_reproduce_runs_what_has_data_resumes_and_ends_with_claims(graslab, generated, monkeypatch):
    assert "data fetch" in graslab("reproduce", code=2).err
    shutil.copytree(generated / "yaleb", "data/yaleb")
    assert "yaleb (384 of 2414 samples)" in graslab("reproduce", code=2).err
    monkeypatch.setitem(DATASETS, "yaleb", replace(DATASETS["yaleb"], samples=384))
    monkeypatch.setattr(claims, "experiments", lambda: ["kth_loo", "yaleb_protocol3"])
    outcome = graslab("reproduce")
    assert "kth (missing)" in outcome.err
    assert "GPM beats DCC" in outcome.out
    page = Path("results/report/index.html").read_text()
    assert page.index("GPM beats DCC") < page.index("Published figures") < page.index("<section")
    assert "up to date" in graslab("reproduce").err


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
    rows = [["a", "100.00 \u00b1 1.50\npublished 99.5"], ["b", "9.25* [1, 2]"]]
    text = latex(Printout("Title (partial data)", ["method", "x"], rows, [], "4.3", {(0, 1)}))
    for part in (
        r"\caption{Title (partial data)}\label{tab:4.3}",
        r"a & \textbf{100.00}&~$\pm$~1.50 \\",
        r"\quad\emph{published} & 99.5\phantom{0}& \\",
        r"b & 9.25&{*}~{[}1,~2{]} \\" + "\n\\bottomrule",
    ):
        assert part in text


def test_figures_without_titles_keep_their_marks(graslab, faces, monkeypatch):
    graslab("run", write_config(), "--set", "size=8x8")
    titles = set()
    monkeypatch.setattr(figures, "save", lambda f, stem: (titles.add(f.get_suptitle()) or b"", []))
    graslab("report", "--no-titles")
    assert titles == {"changed settings"}
