"""graslab moves, replaces or deletes only what it can prove that it wrote."""

import filecmp
import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graslab import ownership
from graslab.datasets.synthetic.files import write
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions
from tests.conftest import CHECKOUT, read_csv, write_config

FORMAT_1 = CHECKOUT / "tests/stored/results-1"


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["summary.csv", "run.json"])
def test_a_run_never_replaces_a_folder_that_is_no_result(graslab, faces, name):
    write(faces / name, '{"format": 1, "digest": "x"}')
    before = snapshot(faces)
    assert "not a result" in graslab("run", write_config("faces"), "--out", ".", code=2).err
    assert snapshot(faces) == before


def test_files_that_a_user_keeps_in_a_result_stay_where_they_are(graslab, faces):
    graslab("run", write_config())
    mine = [Path("results/own/notes.txt"), Path("results/own/confusion/mine.csv")]
    mine += [Path("results/.own.new/mine"), Path("results/.own.new-1/scratch")]
    for path in mine:
        write(path, "mine")
    assert "up to date" in graslab("run", "own.yaml").err
    graslab("run", "own.yaml", "--set", "size=4x4")
    assert [path.read_text() for path in mine] == ["mine"] * 4
    assert not list(Path("results/own/previous").rglob("notes.txt"))


def test_a_report_keeps_the_users_page_and_figures(graslab, faces):
    graslab("run", write_config())
    write(Path("site/index.html"), "mine")
    assert "site/index.html exists" in graslab("report", "--out", "site", code=2).err
    assert snapshot("site") == {Path("site/index.html"): b"mine"}

    write(figure := Path("site/figures/own-curves.png"), "mine")
    for _ in range(2):  # its own page is replaced
        assert "own-curves.png" in graslab("report", "--out", "site/ours.html").err
    assert figure.read_text() == "mine"
    write(Path("site/ours.html"), Path("site/ours.html").read_text().replace("Details", "More"))
    graslab("report", "--out", "site/ours.html", code=2)


def test_show_replaces_its_own_picture_but_never_a_sample(graslab, faces):
    before = snapshot(faces)
    assert "exists already" in graslab("show", faces, "--out", faces / "a/0.png", code=2).err
    assert snapshot(faces) == before
    pictures = set()
    for sample in ("a/0", "b/0"):
        graslab("show", faces, sample, "--out", "seen.png")
        pictures.add(Path("seen.png").read_bytes())
    assert len(pictures) == 2


def test_clearing_the_cache_keeps_files_that_only_look_like_entries(graslab, faces):
    mine = [
        Path("here/project.graslab"),
        Path("here/ab/notes.graslab"),
        Path("here/x.graslab.part"),
    ]
    for path in mine:
        write(path, "mine")
    graslab("run", write_config(), "--cache", "here")
    graslab("cache", "clear", "--cache", "here")
    assert sorted(snapshot("here")) == sorted(mine)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_cache_is_private_to_its_owner(graslab, faces):
    Path("cache").mkdir(0o755)
    graslab("run", write_config())
    modes = {
        stat.S_IMODE(path.stat().st_mode) for path in [Path("cache"), *Path("cache").rglob("*")]
    }
    assert modes == {0o700, 0o600}


def test_a_changed_title_is_shown(graslab, faces):
    for title in ("First", "Second"):
        assert title in graslab("run", write_config(extra=f"title: {title}")).out


def without_column(text, column):
    return read_csv(text).drop(columns=column).to_csv(index=False)


def without_key(text, key):
    return json.dumps({name: value for name, value in json.loads(text).items() if name != key})


CHANGES = {
    "a rate edited": (
        "summary.csv",
        lambda text: read_csv(text).assign(rank1="12.5").to_csv(index=False),
    ),
    "a row lost": ("summary.csv", lambda text: "".join(text.splitlines(keepends=True)[:-1])),
    "cut in a line": ("summary.csv", lambda text: text[:-40]),
    "no marks": ("summary.csv", lambda text: without_column(text, "marks")),
    "no p": ("paired.csv", lambda text: without_column(text, "p")),
    "no labels": ("classes.csv", lambda text: without_column(text, "label")),
    "no notes": ("run.json", lambda text: without_key(text, "notes")),
    "no curves": ("curves.json", lambda text: "{}"),
}


@pytest.fixture(params=["this format", "format 1"])
def result(request, graslab, faces):
    if request.param == "format 1":
        return Path(shutil.copytree(FORMAT_1 / "own", "results/own"))
    graslab("run", write_config(methods="[correlation, euclidean]"))
    return Path("results/own")


@pytest.mark.parametrize("change", CHANGES)
def test_an_altered_result_is_an_error_that_names_the_file(graslab, result, change):
    name, alter = CHANGES[change]
    write(result / name, alter((result / name).read_text()))
    assert f"own/{name}" in graslab("report", code=2).err


def test_line_ends_changed_by_git_do_not_count(graslab, result):
    before = graslab("table").out
    for path in [*result.rglob("*.csv"), *result.glob("*.json")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert graslab("table").out == before


def test_a_result_of_format_1_opens_whole_and_is_kept_whole(graslab, faces):
    shutil.copytree(FORMAT_1, "results")
    before = {
        path.relative_to("results/own"): data for path, data in snapshot("results/own").items()
    }
    table = read_csv(graslab("table", "--format", "csv").out)
    stored = pd.read_csv("results/own/summary.csv")
    assert table["rank1"].astype(float).tolist() == stored["rank1"].round(2).tolist()
    graslab("report")
    for part in (
        "rates by class",
        "McNemar",
        "how it was made",
        "own: grm-plus, test",
        "CMC and ROC",
    ):
        assert part in Path("results/report/index-2.html").read_text(encoding="utf-8")
    assert filecmp.cmp("results/report/index.html", FORMAT_1 / "report/index.html", shallow=False)
    graslab("run", write_config())
    (kept,) = Path("results/own/previous").iterdir()
    assert {path.relative_to(kept): data for path, data in snapshot(kept).items()} == before


@pytest.mark.parametrize("out", ["results", ".", "a"])
def test_what_graslab_wrote_is_never_a_sample(graslab, faces, monkeypatch, out):
    monkeypatch.chdir(faces)
    graslab("init", ".")
    graslab("run", "faces.yaml", "--set", "methods=euclidean", "--out", out, "--cache", "b/cache")
    graslab("report", "--results", out)
    graslab("show", ".", "--out", "a/seen.png")
    graslab("cluster", ".", "--method", "euclidean")
    graslab("fit", ".", "--method", "euclidean", "--out", "c/model.npz")
    found = index(faces, options=ReaderOptions(), layout="folder")
    assert len(found.table) == 12
    assert not found.remarks


def test_a_file_is_replaced_only_by_one_of_its_own_kind(graslab, faces):
    graslab("fit", faces, "--method", "euclidean", "--out", "model.png")
    graslab("init", faces)
    before = snapshot(".")
    assert "another kind" in graslab("init", faces, "--out", "model.png", code=2).err
    assert "another kind" in graslab("show", faces, "--out", "model.png", code=2).err
    assert "another kind" in graslab("fit", faces, "--out", "faces.yaml", code=2).err
    assert snapshot(".") == before


def test_a_page_without_a_seal_is_kept_whatever_it_holds():
    write(page := Path("index.html"), '<link href="data:,">\n<title>graslab report</title> mine')
    assert ownership.first_free(page) == Path("index-2.html")


def test_data_of_the_same_name_gets_its_own_clusters_and_config(graslab, faces):
    for place in ("a/data", "b/data", "a/data"):
        shutil.copytree(faces, place, dirs_exist_ok=True)
        graslab("cluster", place, "--method", "euclidean")
        graslab("init", place)
    assert sorted(path.name for path in Path("results/clusters").iterdir()) == ["data", "data-2"]
    assert '"a/data"' in Path("data.yaml").read_text()
    assert '"b/data"' in Path("data-2.yaml").read_text()
    assert (
        "other data" in graslab("cluster", "b/data", "--out", "results/clusters/data", code=2).err
    )
    assert "other data" in graslab("init", "b/data", "--out", "data.yaml", code=2).err


def test_init_replaces_its_config_until_the_user_edits_it(graslab, random):
    for name in ("a/0", "a/1", "b/0", "b/1"):
        write(Path(f"arrays/{name}.npy"), b"")
        np.save(f"arrays/{name}.npy", random.normal(size=(20, 12)))
    graslab("init", "arrays", "--kind", "set")
    graslab("init", "arrays", "--kind", "series")
    text = Path("arrays.yaml").read_text()
    assert "kind: series" in text
    Path("arrays.yaml").write_text(text + "seed: 1\n")
    assert "has been edited since" in graslab("init", "arrays", "--kind", "set", code=2).err


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_what_a_killed_writer_leaves_is_private_and_is_deleted_by_the_next():
    program = (
        "import os, pathlib; from graslab import ownership\n"
        "with ownership.writing(pathlib.Path('model')): os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", program])
    (left,) = Path().glob(".*.part")
    assert stat.S_IMODE(left.stat().st_mode) == 0o600
    with ownership.writing(Path("slow")):
        ownership.write(Path("quick"), b"")
        assert len(list(Path().glob(".*.part"))) == 1  # that of the writer which is still running
    Path("plain").touch()
    assert Path("slow").stat().st_mode == Path("plain").stat().st_mode
