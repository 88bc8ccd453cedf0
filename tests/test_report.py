import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graslab.report import confusion, tables
from graslab.results import store
from tests.conftest import CHECKOUT, write_config

LABELS = ["=1+1", "<b>x</b>", "a_b & 5%", "$x$", "../up", "[red]"]


@pytest.fixture(autouse=True)
def as_shipped(monkeypatch, stored_results):
    monkeypatch.setattr(store, "shipped_folder", lambda: stored_results)


@pytest.fixture(scope="module")
def stored_results(tmp_path_factory):
    """The clone's results as a wheel has them, even if they have been run again there."""
    large = shutil.ignore_patterns("predictions.csv", "distances", "previous", "*.png", ".*")
    return shutil.copytree(CHECKOUT / "results", tmp_path_factory.mktemp("x") / "s", ignore=large)


def cells(graslab, *arguments):
    return pd.read_csv(
        io.StringIO(graslab("table", *arguments, "--format", "csv").out), dtype={"table": str}
    )


@pytest.mark.parametrize("format", ["text", "markdown", "csv"])
def test_a_cell_that_was_not_run_names_its_command(graslab, format):
    out = graslab("table", "5.1", "--format", format).out.replace("\\_", "_")
    for part in ("not run", "graslab run feret_dup2", "84.6", "ebgm", "published"):
        assert part in out


@pytest.mark.parametrize("names", [["4.3", "5.1", "eth80_deep"], ["claims"], ["leaderboard"]])
def test_latex_holds_nothing_that_is_addressed_to_the_user(graslab, names):
    said = graslab("table", *names, "--format", "latex")
    assert r"\par\smallskip" in said.out
    assert not re.findall(r"\byour?\b|graslab (?:run|table|reproduce)|Run |not run \(", said.out)
    assert "not your own" in said.err


def test_latex_keeps_the_marks_of_a_run_but_not_its_options(graslab, faces):
    graslab("run", write_config(), "--set", "size=8x8")
    said = graslab("table", "--format", "latex")
    assert "changed settings" in said.out
    assert [word for word in ("8x8", "your own", "sought") if word in said.out] == []
    assert "--set size=8x8" in said.err


def test_table_draws_figure_5_7(graslab):
    graslab("table", "figure5.7")
    assert Path("results/report/figures/figure-5.7.pdf").exists()


def test_a_figure_is_not_the_table_of_its_number(graslab):
    assert "no table 'figure-4.4'" in graslab("table", "figure-4.4", code=2).err
    assert "Table 4.4" in graslab("table", "Table 4.4").out


def test_only_real_data_of_the_right_set_fills_a_cell(graslab, generated, faces):
    graslab("run", "yaleb_protocol3", "--synthetic", "--set", "methods=[csq]")
    graslab("run", write_config("pie_protocol1"))
    shutil.copytree("results/synthetic/yaleb_protocol3", "results/yaleb_protocol3")
    assert set(cells(graslab, "4.1", "4.3", "--own")["status"]) == {"not run"}
    graslab("run", "yaleb_protocol3", "--data", generated, "--set", "methods=[csq]")
    table = cells(graslab, "4.3").set_index(["method", "split"])
    assert table.loc[("csq", "subset5"), "published"] == 85.79
    assert table.loc[("csq", "subset5"), "marks"] == "partial data"
    assert table.loc[("naive", "subset5"), "status"] == "not run"


def test_video_tables_average_splits_and_go_by_class(graslab, generated):
    graslab("run", "kth_schuldt_hand", "--data", generated, "--set", "methods=[gpm]")
    table = cells(graslab, "6.7", "--own").query("method == 'gpm'").set_index("split")
    groups = table.loc[["s1", "s14", "s134", "s1234"], "rank1"]
    assert table.loc["average", "rank1"] == pytest.approx(groups.mean(), abs=0.01)
    assert list(table.index[5:8]) == ["walking", "jogging", "running"]
    assert table["rank1"].iloc[5:].mean() == pytest.approx(groups.mean(), abs=0.01)
    assert table.loc[["average", "running"], "published"].tolist() == [96, 91]
    assert set(table["note"]) == {"the author's hand alignment, which depends on the class"}


def test_the_reduced_copy_and_the_windows_are_shown_beside_the_papers_tables(graslab):
    table = cells(graslab, "6.2").set_index(["table", "method", "split"]).sort_index()
    assert table.loc[("6.2", "gpm", "person"), "status"] == "not run"
    reduced = table.loc["6.2-small", "gpm", "person"]
    assert (reduced["marks"], reduced["published"]) == ("substitute data", 97)
    assert 80 < table.loc[("6.2-windows", "ridge", "person"), "rank1"] < 90


def test_users_text_stays_text(graslab, faces, tmp_path):
    files = sorted(faces.rglob("*.png"))
    rows = [f"{path},{LABELS[k // 2]},{('gallery', '=2+2')[k % 2]}" for k, path in enumerate(files)]
    Path("m.csv").write_text("\n".join(["path,label,split", *rows]))
    graslab("init", "m.csv")
    assert all(label in graslab("run", "m.yaml").out for label in LABELS)
    graslab("report")
    for path in Path("results/m").rglob("*.csv"):
        assert not any(
            cell.startswith("=")
            for line in path.read_text().splitlines()
            for cell in line.split(",")
        )
    page = Path("results/report/index.html").read_text()
    assert "<b>x</b>" not in page
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    latex = graslab("table", "--format", "latex").out
    assert r"a\_b \& 5\%" in latex
    assert r"\$x\$" in latex
    assert "<b>" not in graslab("table", "--format", "markdown").out
    assert not any("up" in path.stem or "=" in path.name for path in tmp_path.rglob("*"))


def test_graslabs_results_fill_in_where_the_user_has_none_and_tables_say_whose(graslab, generated):
    table = cells(graslab).set_index(["table", "method", "split"])
    assert table.loc[("4.7", "csq", "average"), ["status", "published"]].tolist() == [
        "measured",
        94.36,
    ]
    assert table.loc[("5.1", "grm-combined", "dup2"), "status"] == "not run"
    assert "come with graslab, and not your own" in graslab("table", "4.3").out
    graslab("run", "yaleb_protocol3", "--data", generated, "--set", "methods=[csq]")
    assert "Your own results are yaleb_protocol3 (csq)." in graslab("table", "4.3").out
    assert "are yaleb_protocol3 (csq). The others come" in graslab("table", "4.7").out
    whose = cells(graslab, "4.3", "4.4").groupby("table")["whose"].first()
    assert whose.to_dict() == {"4.3": "yours", "4.4": "graslab"}


@pytest.fixture
def stored_rivals(graslab, generated, monkeypatch):
    """Two results on ETH-80, as another release with other digests would ship them."""
    options = ["--data", generated, "--set", "repeats=1", "--set", "size=8x8"]
    for config, methods in [("eth80", "[msm, mean]"), ("eth80_rivals", "[chordal]")]:
        graslab("run", config, *options, "--set", f"methods={methods}", "--out", "shipped")
        Path("shipped", config, "predictions.csv").unlink()
        record = json.loads((path := Path("shipped", config, "run.json")).read_text())
        path.write_text(json.dumps(record | {"data": record["data"] | {"digest": config}}))
    monkeypatch.setattr(store, "shipped_folder", lambda: Path("shipped"))
    return ["run", "eth80", *options, "--set", "methods=[mean]"]


def test_a_users_result_hides_no_stored_rival_on_the_same_benchmark(graslab, stored_rivals):
    def owners(*arguments):
        table = cells(graslab, *arguments).query("status == 'measured'")
        return sorted(zip(table["method"], table["whose"], strict=True))

    graslab(*stored_rivals)
    assert owners("eth80") == [("mean", "yours"), ("msm", "graslab")]
    assert owners("leaderboard") == [("chordal", "graslab"), *owners("eth80")]
    assert cells(graslab, "leaderboard")["benchmark"].nunique() == 1
    assert "Your own results are eth80 (mean). The others" in graslab("table", "eth80").out
    assert owners("eth80", "--own") == owners("leaderboard", "--own") == [("mean", "yours")]
    for change in ("seed=1", "repeats=2"):
        graslab(*stored_rivals, "--set", change)
        assert owners("eth80") == owners("leaderboard") == [("mean", "yours")]


def test_a_copy_of_graslabs_result_is_not_taken_for_the_users(graslab, stored_results):
    shutil.copytree(stored_results / "yaleb_protocol3", "results/yaleb_protocol3")
    assert "not your own" in graslab("table", "4.3").out


def test_piped_tables_fit_120_columns(graslab):
    out = graslab("table").out + graslab("table", "claims").out + graslab("table", "6.7").out
    out += graslab("table", "leaderboard").out
    assert max(map(len, out.splitlines())) <= 120
    assert out.count("CSQ beats the geodesic and naive methods") == 1  # its row is not split
    assert "\u2026" not in out  # nothing is cut off


def test_bare_table_gives_what_was_published_and_says_where_it_looked(graslab):
    out = graslab("table", "--own").out
    assert "test on PIE: the published rates" in out
    assert "graslab run feret_baselines" in out
    assert str(Path("results").absolute()) in out.replace("\n", "")


def test_figure_6_7_has_its_whole_published_matrices(graslab):
    table, *_ = tables.collect(store.ResultsStore.open(Path("results")), ["6.7"])
    assert len(table.spec.confusions) == 4
    for method, matrix in table.spec.confusions.items():
        quoted = [table.by_class.cells[(method, ()), label].published for label in matrix]
        assert np.diag(list(matrix.values())).tolist() == quoted
    assert re.search(r"running +\. +39\.6 +58\.3 +2\.1", graslab("table", "6.7").out)
    published = cells(graslab, "6.7").set_index(["method", "split"])["published"].to_dict()
    assert published["gm (confusion)", "running as jogging"] == 39.6


def test_the_figures_of_faces_are_synthetic_unless_samples_are_asked_for(graslab, generated):
    assert "synthetic" in graslab("table", "figure-4.2", "5.5").err
    graslab("table", "5.5", "--samples", "--data", generated)
    drawn = {path.stem for path in Path("results/report/figures").glob("*.png")}
    assert drawn == {"figure-4.2", "figure-5.5", "figure-5.5-samples"}
    assert "is not in" in graslab("table", "fig4.2", "--samples", code=2).err
    assert "Table 4.2" in graslab("table", "4.2").out


@pytest.mark.slow
def test_the_report_opens_with_a_summary_and_all_its_links_lead_somewhere(graslab):
    graslab("report", "--out", "page.html")
    page = Path("page.html").read_text("utf-8")
    parts = ["not your own", "Contradicted as printed, reproduced if swapped:"]
    parts += ["wait for the original FERET data", "<img"]
    places = [page.index(part) for part in (*parts, 'id="claims"', 'id="table-4.3"')]
    assert places == sorted(places)
    assert len(page) < 3e6
    assert "To fill it: graslab data fetch feret; graslab run feret_baselines" in page
    assert "not run (" not in page
    for target in re.findall(r'<a href="([^"]+)"', page):
        assert f'id="{target[1:]}"' in page if target[0] == "#" else Path(target).is_file()


def test_a_users_experiment_gets_a_page_about_it_alone(graslab, faces):
    graslab("run", write_config("first"))
    graslab("report")
    page = Path("results/report/index.html").read_text("utf-8")
    assert "<h1>first</h1>" in page
    text = re.sub(r"base64,[^\"]*", "", page)  # an embedded picture may spell any word
    assert not any(word in text for word in ("dissertation", "FERET", "yaleb"))
    graslab("run", write_config("second"))
    graslab("report")
    assert 'href="experiments/second.html"' in Path("results/report/index.html").read_text("utf-8")
    assert "first:" not in Path("results/report/experiments/second.html").read_text("utf-8")
    assert "no result 'secnod'" in graslab("report", "secnod", code=2).err


def test_a_result_from_a_later_release_or_a_damaged_one_is_named(graslab, faces):
    graslab("run", write_config())
    record = Path("results/own/run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    assert "later graslab" in graslab("table", code=2).err
    record.write_text("{")
    assert "run.json is missing or damaged" in graslab("table", code=2).err


def test_a_class_may_be_named_as_a_column_is(graslab, faces):
    for old, new in zip("abc", ("split", "method", "true"), strict=True):
        (faces / old).rename(faces / new)
    graslab("run", write_config())
    graslab("report")
    assert (
        '<th scope="col">split</th><th scope="col">d</th>'
        in Path("results/report/index.html").read_text()
    )


@pytest.mark.filterwarnings("error:Glyph")
def test_labels_that_the_usual_font_lacks_are_legible(graslab, faces):
    for old, new in zip("ab", ("杨帆", "さくら"), strict=True):
        (faces / old).rename(faces / new)
    graslab("run", write_config("顔"))
    graslab("report")
    assert Path("results/顔/confusion/key.csv").read_text("utf-8").endswith("3,さくら\n4,杨帆\n")


def test_without_a_font_classes_are_numbered():
    counts = np.array([[0, 1], [0, 1], [5, 5]])
    for names, shown in ((["Ян", "Zoë"], ["Ян", "Zoë"]), (["\U000f0001", "b"], ["1", "2"])):
        (axes,) = confusion.figure(counts, names, "title").axes
        assert [label.get_text() for label in axes.get_yticklabels()] == shown
