import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graslab.report import confusion
from graslab.report.tables import Cell, Rate
from tests.conftest import CHECKOUT, write_config

LABELS = ["=1+1", "<b>x</b>", "a_b & 5%", "$x$", "../up", "[red]"]


def cells(graslab, *arguments):
    return pd.read_csv(
        io.StringIO(graslab("table", *arguments, "--format", "csv").out), dtype={"table": str}
    )


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "csv"])
def test_a_cell_that_was_not_run_names_its_command(graslab, format):
    out = graslab("table", "5.1", "--format", format).out.replace("\\_", "_")
    for part in ("not run", "graslab run feret_dup2", "84.6", "EBGM", "published"):
        assert part in out


def test_table_draws_figure_5_7(graslab):
    graslab("table", "figure5.7")
    assert Path("results/report/figures/figure-5.7.pdf").exists()


def test_only_real_data_of_the_right_set_fills_a_cell(graslab, generated, faces):
    graslab("run", "yaleb_protocol3", "--synthetic", "--set", "methods=[csq]")
    graslab("run", write_config("pie_protocol1"))
    shutil.copytree("results/synthetic/yaleb_protocol3", "results/yaleb_protocol3")
    assert set(cells(graslab, "4.1", "4.3")["status"]) == {"not run"}
    graslab("run", "yaleb_protocol3", "--data", generated, "--set", "methods=[csq]")
    table = cells(graslab, "4.3").set_index(["method", "split"])
    assert table.loc[("csq", "subset5"), "published"] == 85.79
    assert table.loc[("csq", "subset5"), "marks"] == "partial data; changed settings"
    assert table.loc[("naive", "subset5"), "status"] == "not run"


def test_video_tables_average_splits_and_go_by_class(graslab, generated):
    graslab("run", "kth_schuldt", "--data", generated, "--set", "methods=[gpm]")
    table = cells(graslab, "6.7").query("method == 'gpm'").set_index("split")
    groups = table.loc[["s1", "s14", "s134", "s1234"], "rank1"]
    assert table.loc["average", "rank1"] == pytest.approx(groups.mean(), abs=0.01)
    assert list(table.index[5:8]) == ["walking", "jogging", "running"]
    assert table["rank1"].iloc[5:].mean() == pytest.approx(groups.mean(), abs=0.01)
    assert table.loc[["average", "running"], "published"].tolist() == [96, 91]
    assert set(table["note"]) == {"automatic alignment"}


def test_verdicts():
    rate = Rate(90, 85, 94, 100)
    verdicts = [Cell(rate, published=value).verdict for value in (80, 85, 95)]
    assert verdicts == ["above", "within our interval", "below"]
    assert Cell(published=80).verdict == "not run"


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


def test_the_committed_results_fill_the_tables_and_the_report(graslab):
    table = cells(graslab, "--results", CHECKOUT / "results").set_index(
        ["table", "method", "split"]
    )
    assert table.loc[("4.7", "csq", "average"), "status"] == "measured"
    assert table.loc[("4.7", "csq", "average"), "published"] == 94.36
    assert table.loc[("5.1", "grm-combined", "dup2"), "status"] == "not run"
    shutil.copytree(CHECKOUT / "results/yaleb_protocol3", "results/yaleb_protocol3")
    graslab("report", "--out", "page.html")
    page = Path("page.html").read_text()
    assert page.index("within our interval") < page.index("<section")
    assert "http" not in page.replace("base64", " ").split("<img")[0]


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
