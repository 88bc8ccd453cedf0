"""Enrolling in a fitted model, and removing from it, without the gallery's files."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import graslab as package
from graslab.datasets.synthetic.files import write
from graslab.methods import keeping
from graslab.methods.pipeline import Pipeline
from tests.conftest import CHECKOUT, strokes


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
    monkeypatch.setitem(keeping.QUICK_TO_EMBED, "series", 10)
    model.save("large.model")
    with monkeypatch.context() as patch:
        patch.delattr(Pipeline, "embedded")
        large = package.load("large.model")
    assert len(large.gallery.pool.layout) < len(model.gallery.pool.layout)
    assert_allclose(large.distances(more), package.load("small.model").distances(more), atol=1e-4)
    package.fit(more, [4] * 4, add_to=large, jobs=1)
    assert_allclose(large.distances(series), fresh.distances(series), atol=1e-3)
