"""Enrolling in a fitted model, and removing from it, without the gallery's files."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import graslab as package
from graslab.core import nystroem
from graslab.datasets.synthetic.files import write
from graslab.methods import saving
from graslab.methods.encoder import Encoder
from tests.conftest import CHECKOUT, gallery_of, strokes
from tests.recorded import noisy


@pytest.mark.parametrize("named", ["more", "more/d"])
@pytest.mark.parametrize("method", ["grm-plus", "lbp"])
def test_a_grown_model_is_a_fresh_one(graslab, faces, named, method):
    fresh, queries = package.fit(faces, method, jobs=1), shutil.copytree(faces, "queries")
    shutil.move(faces / "d", "more/d")
    graslab("fit", faces, "--method", method, "--out", "model")
    expected = fresh.distances(queries)
    shutil.rmtree(faces)
    assert "New classes: d" in graslab("fit", named, "--add-to", "model").err
    assert_allclose(package.load("model").distances(queries), expected, atol=1e-5)
    assert "Skipped 3 of these 3" in graslab("fit", named, "--add-to", "model").err
    assert len(package.load("model").names) == 12


def test_a_failure_leaves_the_model_whole(graslab, faces):
    graslab("fit", faces, "--out", "model")
    before = Path("model").read_bytes()
    shutil.copytree(faces / "a", "more/e")
    write(Path("more/e/cut.png"), "no picture")
    assert "cut.png" in graslab("fit", "more", "--add-to", "model", code=2).err
    assert "no class 'e'" in graslab("remove", "model", "e", code=2).err
    graslab("remove", "model", "a", "b", "c", code=2)
    assert Path("model").read_bytes() == before


def test_after_a_removal_the_file_is_that_of_a_gallery_that_never_had_the_class(graslab, faces):
    graslab("fit", faces, "--out", "model")
    graslab("remove", "model", "b")
    shutil.rmtree(faces / "b")
    graslab("fit", faces, "--out", "fresh")
    with zipfile.ZipFile("model") as removed, zipfile.ZipFile("fresh") as fresh:
        assert removed.namelist() == fresh.namelist()
        assert all(removed.read(name) == fresh.read(name) for name in fresh.namelist())


def test_series_grow_from_python(random):
    y = np.arange(30) % 3
    X, first = strokes(random, y), np.flatnonzero(y[:21] < 2)
    package.fit([X[k] for k in first], y[first], jobs=1).save("model")
    package.fit(X[2:21:3], y[2:21:3], add_to="model", jobs=1)
    grown, fresh = package.load("model"), package.fit(X[:21], y[:21], jobs=1)
    assert_allclose(grown.distances(X[21:]), fresh.distances(X[21:]), atol=1e-3)
    assert grown.predict(X[21:]) == list(y[21:])
    assert Path("model").stat().st_size < 2 * sum(series.nbytes for series in X[:21])


def test_a_model_from_release_0_2_0_grows():
    model = package.load(CHECKOUT / "tests/stored/model-1.graslab")
    circle = np.column_stack([np.cos(turn := np.linspace(0, 6, 20)), np.sin(turn)])
    package.fit([circle, 1.1 * circle], ["round", "round"], add_to=model, jobs=1)
    assert model.predict([1.05 * circle, np.linspace([0, 0], [1, 2], 20)]) == ["round", "rising"]


def test_a_large_model_of_series_opens_without_embedding_them_and_still_grows(random, monkeypatch):
    labels = np.arange(24) % 4
    series, more = strokes(random, labels), strokes(random, [4] * 4)
    fresh = package.fit(series + more, [*labels, *[4] * 4], kind="series", jobs=1)
    (model := package.fit(series, labels, kind="series", jobs=1)).save("small.model")
    monkeypatch.setitem(saving.QUICK_TO_EMBED, "series", 10)
    model.save("large.model")
    with monkeypatch.context() as patch:
        patch.delattr(Encoder, "_computed")
        large = package.load("large.model")
    assert len(gallery_of(large).store.layout) < len(gallery_of(model).store.layout)
    assert_allclose(large.distances(more), package.load("small.model").distances(more), atol=1e-4)
    package.fit(more, [4] * 4, add_to=large, jobs=1)
    assert_allclose(large.distances(series), fresh.distances(series), atol=1e-3)


SHAPES = {"image": (16, 16), "set": (4, 8, 8), "clip": (8, 16, 16), "series": (24, 2)}


@pytest.mark.parametrize("large_from", [2500, 20], ids=["exact", "across the switch to landmarks"])
@pytest.mark.parametrize("kind", SHAPES)
def test_any_sequence_of_changes_gives_a_fresh_fits_answers(kind, large_from, monkeypatch):
    monkeypatch.setattr(nystroem, "LARGE_GALLERY", large_from)
    random = np.random.default_rng([len(kind), large_from])
    labels = random.permutation(54) % 5
    X, settings = noisy(random, labels, SHAPES[kind]), {"kind": kind, "jobs": 1}
    overrides = {"landmarks": 8} | ({"size": "12x12", "frames": 8} if kind == "clip" else {})
    held, unused, queries = list(range(14)), list(range(14, 50)), X[50:]
    model, counts = package.fit(X[held], labels[held], overrides=overrides, **settings), set()
    for change in ["add", "add", *random.permutation(["add", "remove", "remove", "add"])]:
        if change == "add":
            count = random.integers(6, 10)
            new, unused = unused[:count], unused[count:]
            package.fit(X[new], labels[new], add_to=model, jobs=1)
            held += new
        else:
            model.remove(label := random.choice(labels[held]))
            held = [k for k in held if labels[k] != label]
        if random.random() < 0.6:
            model.save("model", replace=True)
            model = package.load("model")
        fresh = package.fit(X[held], labels[held], overrides=overrides, **settings)
        assert model.classes == fresh.classes
        assert_allclose(model.distances(queries), fresh.distances(queries), atol=1e-3)
        assert_allclose(model.predict_proba(queries), fresh.predict_proba(queries), atol=1e-3)
        counts.add(len(held) - len(gallery_of(model)))
    assert any(counts) == (large_from == 20)  # landmarks are fewer than the samples


def test_repeating_the_first_fit_does_not_undo_what_was_added(graslab, faces):
    for person in "abcd":
        Path("more", person).mkdir(parents=True)
        shutil.move(faces / person / "2.png", Path("more", person))
    graslab("fit", faces, "--out", "model")
    graslab("fit", "more", "--add-to", "model")
    assert "a (3, against 2)" in graslab("fit", faces, "--out", "model", code=2).err
    assert len(package.load("model").names) == 12
    graslab("fit", faces, "--out", "model", "--replace")
    assert len(package.load("model").names) == 8


def test_a_few_slow_recordings_are_named_and_cost_the_others_nothing(graslab, random):
    """The classes differ only above 5 Hz, which a rate of 10 Hz cannot hold."""

    def write_waves(label, hertz, count, rate):
        for number in range(count):
            time = np.arange(2 * rate) / rate
            x = np.sin(2 * np.pi * hertz * time + random.uniform(0, 7)) + random.normal(
                0, 0.1, 2 * rate
            )
            table = pd.DataFrame({"time (s)": time, "x": x})
            write(Path(f"waves/{label}/{number}.csv"), table.to_csv(index=False))

    for label, hertz in {"a": 12, "b": 22, "c": 32}.items():
        write_waves(label, hertz, 6, rate=100)
    shutil.copytree("waves", "queries")
    fresh = package.fit("waves", jobs=1)
    write_waves("slow", 1, 3, rate=10)
    said = " ".join(graslab("fit", "waves", "--out", "model").err.split())
    assert "3 of 21 series from 10 to the gallery's 100 Hz" in said
    assert "slow/0.csv" in said
    assert (
        package.load("model").predict("queries")
        == fresh.predict("queries")
        == [*"a" * 6, *"b" * 6, *"c" * 6]
    )
    graslab("remove", "model", "slow")
    assert_allclose(
        package.load("model").distances("queries"), fresh.distances("queries"), atol=1e-4
    )


def test_a_model_of_windows_is_little_larger_than_its_recordings(random, monkeypatch):
    monkeypatch.setitem(saving.QUICK_TO_EMBED, "series", 0)
    steps = np.arange(400)[:, None]
    rows = ["path,label,start,end"]
    for name in "ab":
        parts = [np.sin(rate * steps + np.arange(6)) for rate in (0.2, 0.5)]
        np.save(name, np.concatenate(parts) + random.normal(0, 0.3, (800, 6)))
        rows += [f"{name}.npy,slow,1,400", f"{name}.npy,fast,401,800"]
    Path("marks.csv").write_text("\n".join(rows))
    settings = {"window": 100, "descriptions": ["moments"]}
    model = package.fit("marks.csv", kind="series", overrides=settings, jobs=1)
    model.save("model")
    assert Path("model").stat().st_size < 2 * (2 * Path("a.npy").stat().st_size)
    loaded = package.load("model").timeline("a.npy")
    assert [s.label for s in loaded] == ["slow", "fast"]
    assert [s.distance for s in loaded] == pytest.approx(
        [s.distance for s in model.timeline("a.npy")]
    )
