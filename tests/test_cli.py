import json
import re
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import graslab as package
from graslab import cli
from graslab.cli import experiments
from graslab.config import loading, shipped
from graslab.datasets import catalogue
from graslab.datasets.catalogue import DATASETS
from graslab.datasets.synthetic.files import save, write
from graslab.formats.pictures import read_image
from graslab.report import claims, figures, verdicts
from graslab.workflows import drawing, listing
from tests.conftest import CHECKOUT, write_config
from tests.conftest import read_csv as read


@pytest.mark.parametrize("command", [["table"], ["data", "fetch"]])
def test_help_shows_flags_as_flags(command):
    shown = CliRunner().invoke(cli.app, [*command, "--help"]).output
    assert re.search(r"^ +--help +Show this message", shown, re.M)
    assert "bool" not in shown.lower()
    assert "\\[" not in shown


def test_help_loads_no_numerical_package():
    command = [sys.executable, "-X", "importtime", "-m", "graslab", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "pandas", "cv2", "matplotlib", "sklearn"}


@pytest.fixture(scope="module")
def common_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def quick(generated, monkeypatch):
    """Generate each data set once, and draw no confusion matrices."""

    def link(name, data):
        folder = DATASETS[name].folder
        if not (data / folder).exists():  # several data sets can share one
            (data / folder).symlink_to(generated / folder)

    monkeypatch.setattr(catalogue, "generate", link)
    monkeypatch.setattr(drawing, "confusion_png", lambda *arguments: b"")


SMALL_FACES, SMALL_CLIPS = ["size=39x45", "k=20"], ["size=12x12", "frames=12"]
QUICKER = {  # by a pattern of the config's name
    "*": ["repeats=1"],
    "*_baselines": ["size=26x30", "k=20", "warps=8"],
    "*_k": ["size=26x30"],
    "*_features": [*SMALL_FACES, "sweep.feature=[0, 23]"],
    "*_deep": ["size=56x56", "protocol=eth80"],  # Virus's stand-in is just noise to a network
    "objects_*": ["size=56x56"],
    "*_separability": ["sweep.size=[8x8]"],
    "feret_baselines": ["splits=[dup2]"],
    "feret_rivals": [*SMALL_FACES, "splits=[dup2]"],
    "*_trained": SMALL_FACES,
    "muct_bundle": SMALL_FACES,
    "*_others": ["words=50", "points=10"],
    "weizmann_tcca": SMALL_CLIPS,
    "muct_rivals": SMALL_FACES,
    "yaleb_rivals": [*SMALL_FACES, "splits=[subset2]"],
    "yaleb_ablation": ["splits=[subset4]"],
    "yaleb_ordering*": ["size=16x16"],
    "yaleb_protocol4*": ["size=28x32"],
    "pie_protocol*": ["size=16x16"],
    "cambridge_*": [*SMALL_CLIPS, "splits=[set1]"],
    "avletters_ablation": SMALL_CLIPS,
    "weizmann_ablation": SMALL_CLIPS,
    "weizmann_plus": SMALL_CLIPS,
    "weizmann_rivals": ["words=50"],
    "kth_loo*": ["splits=[person]"],
    "kth_*_plus": SMALL_CLIPS,
    "kth_*_rivals": ["words=50", "points=10"],
    "kth_loo_hand": [*SMALL_CLIPS, "words=50"],
    # The rivals that these leave out run on the larger clips of KTH's other configs.
    "kth_small_loo": [*SMALL_CLIPS, "words=20", "points=10", "methods=[gpm,gm,tcca,dcc,stip-plsa]"],
    "kth_small_schuldt": ["methods=[gpm,gm]"],
}


def needs_a_network(name):
    return "graslab[deep]" in (CHECKOUT / f"configs/{name}.yaml").read_text("utf-8")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(
            name, marks=pytest.mark.pretrained if needs_a_network(name) else pytest.mark.slow
        )
        for name in shipped.names("configs")
        if name not in claims.experiments()  # which the next test runs
    ],
)
def test_every_shipped_config_runs_on_synthetic_data(name, graslab, common_cache, quick):
    options = [f"--set={setting}" for setting in quicker(name)]
    out = graslab("run", name, "--synthetic", "--cache", common_cache, *options).out
    check_synthetic_result(name)
    assert "synthetic data" in " ".join(out.split())
    assert "published" not in out.replace("the published", "")


@pytest.mark.slow
def test_every_claim_reaches_a_verdict_on_synthetic_data_and_says_so(graslab, quick, monkeypatch):
    """The methods are made smaller, and that alone is let pass: every split and sweep is kept."""

    def smaller(name):
        return loading.load(
            name, [s for s in quicker(name) if not s.startswith(("splits", "sweep"))]
        )

    monkeypatch.setattr(claims, "shipped_config", smaller)
    monkeypatch.setattr(verdicts, "_is_as_shipped", lambda result: True)
    monkeypatch.setattr(figures, "of_experiment", lambda table: [])
    out = graslab("reproduce", "--synthetic", "--all").out
    assert out.index("experiments will run") < out.index("The papers' ")
    for name in claims.experiments():
        check_synthetic_result(name)
    table = read(
        graslab("table", "claims", "--results", "results/synthetic", "--format", "csv").out
    )
    table = table[[bool(claim.own) for claim in claims.catalogue().claims]]  # those that need data
    reached = {f"{word} (synthetic data)" for word in verdicts.VERDICTS if word != "awaiting data"}
    assert {*table["as_printed"], *table["alternative"]} <= reached
    assert table["evidence"].str.contains("synthetic data").all()
    page = Path("results/synthetic/report/index.html").read_text("utf-8")
    assert "This page holds results on synthetic data" in page


def quicker(name):
    return [
        setting for pattern, own in QUICKER.items() if fnmatch(name, pattern) for setting in own
    ]


def check_synthetic_result(name):
    summary = pd.read_csv(f"results/synthetic/{name}/summary.csv")
    classes = json.loads(Path(f"results/synthetic/{name}/run.json").read_text())["classes"]
    assert list(summary)[:7] == ["method", "split", "n", "correct", "rank1", "ci_low", "ci_high"]
    own_rates = summary["rank1"][summary["method"] == summary["method"][0]]  # never a control
    assert own_rates.max() >= 200 / len(classes)  # twice what chance gives
    assert summary["marks"].str.startswith("synthetic data").all()
    assert not Path("results", name).exists()


def test_the_demo_ends_with_a_report(graslab, common_cache, quick, monkeypatch):
    """Of one config. CI runs the whole demo, from a wheel."""
    monkeypatch.setattr(experiments, "DEMO", ["yaleb_protocol3"])
    out = graslab("demo", "--out", "demo", "--cache", common_cache).out
    assert "Synthetic data" in out
    assert len(out.splitlines()) <= 24
    assert "synthetic data" in Path("demo/synthetic/report/index.html").read_text()
    assert pd.read_csv("demo/synthetic/yaleb_protocol3/summary.csv")["rank1"].nunique() > 5
    assert "measured" not in set(
        read(graslab("table", "4.3", "--results", "demo", "--own", "--format", "csv").out)["status"]
    )


def test_missing_data_says_what_to_do(graslab):
    message = graslab("run", "yaleb_protocol3", code=2).err
    for part in ("CroppedYale", "Extended Yale Face Database", "data/yaleb", "--synthetic"):
        assert part in message


def test_list_and_data_check(graslab, generated):
    assert "yaleb: missing" in graslab("list").out
    assert "yaleb: partial" in graslab("list", "--data", generated).out
    assert "384 of 2414" in graslab("data", "check", "--data", generated).out


def test_list_indexes_a_data_set_again_only_once_it_changes(graslab, generated, monkeypatch):
    shutil.copytree(generated / "yaleb", "copy/yaleb")
    assert "yaleb: partial" in graslab("list", "--data", "copy").out
    surveyed, survey = [], listing.survey
    monkeypatch.setattr(listing, "survey", lambda *a: surveyed.append(a[0]) or survey(*a))
    assert "yaleb: partial" in graslab("list", "--data", "copy").out
    assert "yaleb" not in surveyed
    for picture in Path("copy").rglob("*.pgm"):
        picture.unlink()
    assert "yaleb: missing" in graslab("list", "--data", "copy").out


def test_the_result_files_agree_with_each_other(generated):
    summary = package.run("yaleb_protocol3", generated, overrides={"methods": ["geodesic"]}, jobs=1)
    folder, row = Path("results/yaleb_protocol3"), summary.iloc[-1]
    stored = np.load(folder / "distances" / f"{row['file']}.npz")
    nearest = stored["gallery_labels"][stored["distances"].argmin(axis=1)]
    confusion = pd.read_csv(folder / "confusion" / f"{row['file']}.csv", index_col=0).to_numpy()
    predictions = read((folder / "predictions.csv").read_text()).query("split == 'subset5'")
    assert 0 < row["correct"] < row["n"]
    assert row["correct"] == np.sum(nearest == stored["probe_labels"]) == np.trace(confusion)
    assert predictions["predicted"].tolist() == nearest.tolist()
    assert (confusion.sum(axis=1) == predictions["label"].value_counts().sort_index()).all()
    assert row["marks"] == "partial data"
    assert str(generated) not in (folder / "run.json").read_text()


def test_a_folder_of_videos_becomes_a_confusion_matrix_in_two_commands(graslab, generated):
    for action in ("bend", "walk", "wave1"):
        shutil.copytree(generated / "weizmann" / action, f"my videos/{action}")
    assert "12 clips in 3 classes" in graslab("init", "my videos").out
    assert "percentages of their row" in graslab("run", "my videos.yaml").out
    assert pd.read_csv("results/my videos/summary.csv")["rank1"].min() > 80
    chosen = pd.read_csv("results/my videos/summary.csv")["chosen"][0]
    views = {view for view in ("whole", "box", "track") if view in chosen}
    assert {p.stem[:-2] for p in Path("results/my videos/crops").iterdir()} == views | {"auto"}
    Path("my videos.yaml").write_text("# edited")
    assert "exists already" in graslab("init", "my videos", code=2).err


@pytest.mark.parametrize("kind", ["image", "set", "clip"])
def test_init_and_identify_for_each_kind(kind, graslab, generated, faces):
    for k in range(8 * (kind != "image")):
        source = {
            "set": f"eth80/{('car', 'cup')[k % 2]}{k // 2 + 1}",
            "clip": f"cambridge/Set{k // 2 + 1}/000{k % 2}/0000",
        }
        shutil.copytree(generated / source[kind], f"own/{'ab'[k % 2]}/{k}")
    folder = faces if kind == "image" else Path("own")
    query = Path(shutil.move(sorted((folder / "b").iterdir())[0], "."))
    assert f"kind: {kind}" in graslab("init", folder, "--out", "elsewhere/c.yaml").out
    graslab("run", "elsewhere/c.yaml")
    matches = read(graslab("identify", folder, query, "--top", 2, "--format", "csv").out)
    assert matches["rank"].tolist() == ["1", "2"]
    assert matches["label"][0] == "b"


def test_identify_with_a_method_that_needs_training(graslab, generated, faces):
    arguments = ["identify", faces, faces / "c/1.png", "--method", "csq", "--data", generated]
    assert "train.dataset=yaleb" in graslab(*arguments, code=2).err
    out = graslab(*arguments, "--set", "train.dataset=yaleb", "--format", "csv").out
    assert read(out)["label"][0] == "c"


def test_without_a_detector_a_gallery_with_eyes_needs_queries_with_eyes(graslab, generated):
    query = generated / "muct/jpg/i003ra-fn.jpg"
    arguments = ["identify", "muct", query, "--data", generated, "--method", "lbp"]
    message = graslab(*arguments, code=2).err
    assert "eye1_x" in message
    assert "GRASLAB_MODELS" in message


def test_all_unreadable_files_are_listed_together(graslab, faces):
    for name in ("a/0.png", "d/2.png"):
        write(faces / name, name)
    message = graslab("run", write_config(), code=2).err
    assert "a/0.png" in message
    assert "d/2.png" in message
    assert not Path("results/own").exists()


def test_a_manifest_with_an_unknown_person_and_a_leak(graslab, faces):
    rows = (
        "path,label,split\na/0.png,a,Gallery\nb/0.png,b,gallery\na/1.png,a,../x\nc/1.png,c,../x\n"
    )
    write(faces / "manifest.csv", rows)
    graslab("init", faces)
    assert "1 probes count as misses" in graslab("run", "faces.yaml").out
    assert pd.read_csv("results/faces/summary.csv")["rank1"].tolist() == [50, 50]
    write(faces / "manifest.csv", f"{rows}a/0.png,a,../x\n")
    assert "both the gallery and the probes" in graslab("run", "faces.yaml", code=2).err


@pytest.mark.parametrize(
    "config", ["yaleb_protocol3", "muct", "muct_plus", "weizmann_plus", "eth80"]
)
def test_show(config, graslab, generated):
    graslab("show", config, "--data", generated, "--out", "seen.png")
    assert Path("seen.png").stat().st_size > 3000


def test_the_wrong_kind_of_method_is_refused(graslab, faces):
    assert "'gpm' compares clips" in graslab("run", write_config(methods="[gpm]"), code=2).err


def test_other_classifiers_run_on_the_factors_of_gpm(graslab, generated):
    methods = "[gpm-gda: {method: gpm, classify: gda}, projection-ridge: {embed: unfoldings}]"
    path = write_config(methods=methods, protocol="weizmann", extra="parameters: {align: auto}")
    graslab("run", path, "--data", generated)
    assert pd.read_csv("results/own/summary.csv")["rank1"].min() > 60


def test_the_match_is_the_sample_that_matched(graslab, faces):
    out = graslab("identify", faces, faces / "c/2.png", "--top", 1, "--format", "csv").out
    assert read(out)["match"].tolist() == ["c/2.png"]
    graslab("run", write_config(methods="[grm-plus]"))
    predictions = pd.read_csv("results/own/predictions.csv").set_index("probe")
    assert (predictions["match"] != predictions.index).all()
    assert (predictions["match"].str[0] == predictions["predicted"]).all()
    assert set(predictions["match"].str[2:]) == {"0.png", "1.png", "2.png"}


@pytest.mark.parametrize("copy", ["a/copy.bmp", "b/copy.png", "b/copy.tif"])
def test_a_copy_is_found_by_its_pixels(graslab, faces, copy):
    save(faces / copy, np.uint8(read_image(faces / "a/0.png")), "L" if "png" in copy else "RGB")
    for _ in range(2):  # from the files, and from the cache
        shutil.rmtree("results", ignore_errors=True)
        assert "have a copy" in graslab("run", write_config()).out
        with np.load("results/own/distances/correlation_test.npz") as found:
            names = found["gallery"].tolist()
            assert np.isinf(found["distances"][names.index(copy), names.index("a/0.png")])


def test_blank_images_are_not_copies(graslab, faces):
    for label in "ab":
        save(faces / label / "blank.png", np.zeros((48, 42), np.uint8))
    assert "n=14" in graslab("run", write_config()).out


def test_train_and_test_folders_become_gallery_and_probes(graslab, faces):
    for path in sorted(faces.rglob("*.png")):
        split = {"0": "Train", "1": "test", "2": "val"}[path.stem]
        write(Path("data set", split, path.parent.name, path.name), path.read_bytes())
    graslab("init", "data set")
    graslab("run", "data set.yaml", "--set", "copies=allowed")  # as the drawn faces are
    summary = pd.read_csv("results/data set/summary.csv").query("method == 'image-plus'")
    assert summary[["split", "n", "correct"]].to_numpy().tolist() == [["test", 4, 4], ["val", 4, 4]]


def test_init_refuses_what_cannot_work_but_identify_takes_one_photo_a_person(graslab, faces):
    query = shutil.move(faces / "b/1.png", "query.png")
    for path in faces.glob("*/[12].png"):
        path.unlink()
    assert "every class has just one sample" in graslab("init", faces, code=2).err
    assert not Path("faces.yaml").exists()
    assert read(graslab("identify", faces, query, "--format", "csv").out)["label"][0] == "b"
    write(Path("m.csv"), "path,label\nfaces/a/0.png,a\nfaces/b/0.png,a\n")
    assert "just one class, 'a'" in graslab("identify", "m.csv", query, code=2).err


def test_no_query_vanishes(graslab, faces):
    for name in ("a.jfif", "b.avif"):
        save(Path("asked", name), np.uint8(read_image(faces / name[0] / "0.png")))
    write(Path("asked/notes.doc"), "")
    outcome = graslab("identify", faces, "asked", "--top", 1, "--format", "csv")
    assert read(outcome.out)["label"].tolist() == ["a", "b"]
    assert "notes.doc" in outcome.err
    write(Path("asked/c.dng"), "")
    assert "c.dng" in graslab("identify", faces, "asked", code=2).err


def test_the_table_says_when_gallery_and_probes_share_people(graslab, generated):
    clips = sorted(generated.glob("weizmann/[bw]*/*.avi"))
    rows = [
        f"{p},{p.parent.name},{p.name[0]},{'train' if k % 3 else 'test'}"
        for k, p in enumerate(clips)
    ]
    write(Path("m.csv"), "\n".join(["path,label,actor,split", *rows]))
    graslab("init", "m.csv")
    assert "share people" in graslab("run", "m.yaml", "--set", "methods=[gm]").out
    assert "shared people" in pd.read_csv("results/m/summary.csv")["marks"][0]
    write(Path("m.csv"), "\n".join(["path,label,actor,take", *rows]))
    assert "leave_out: person" in graslab("init", "m.csv", "--out", "n.yaml").out
    assert "share people" not in graslab("run", "n.yaml", "--set", "methods=[gm]").out


def test_colour_feret_runs_without_the_images_that_have_no_eyes(graslab, generated):
    shutil.copytree(generated / "feret", "data/feret")
    for name in ("00001_930831_fa_a", "00002_930831_fb"):
        next(Path("data").rglob(f"{name}.txt")).write_text("format=1\n")
    out = graslab("run", "colorferet", "--set", "methods=[correlation]").out
    assert "Left out 2 files (no eye coordinates)" in out
    assert pd.read_csv("results/colorferet/summary.csv")["n"].tolist() == [6, 7, 7]
