"""Nothing of a model is lost by a slip, and labels are never invented."""

import os
import stat
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from numpy.testing import assert_allclose

import graslab as package
from graslab.errors import UserError
from graslab.estimators import Embedder, GrassmannKernel, SeriesClassifier
from graslab.methods import model_files
from tests.conftest import strokes, wait_for

LINES = np.eye(6)[:, None]  # six sets, each of one vector
POSIX = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions and links")


def model_of(labels, first=0):
    return package.fit(LINES[first : first + len(labels)], labels, "chordal", kind="set", jobs=1)


def add(model, labels, first):
    return package.fit(LINES[first : first + len(labels)], labels, add_to=model, jobs=1)


def test_fit_overwrites_a_model_only_if_no_class_is_lost_or_when_told_to(graslab):
    for name, labels in {"old": "abc", "new": "de", "all": "abcde"}.items():
        np.savez(f"{name}.npz", X=LINES[: len(labels)], y=list(labels))
    options = ["--kind", "set", "--method", "chordal", "--out", "m.model"]
    graslab("fit", "old.npz", *options)
    before = Path("m.model").read_bytes()
    message = graslab("fit", "new.npz", *options, code=2).err
    assert all(words in message for words in ("a, b, c", "--add-to", "--replace"))
    with pytest.raises(UserError, match="replace=True"):
        model_of(["d", "e"]).save("m.model")
    assert Path("m.model").read_bytes() == before
    graslab("fit", "all.npz", *options)
    graslab("fit", "new.npz", *options, "--replace")
    assert package.load("m.model").classes == ["d", "e"]


def test_saving_does_not_undo_what_another_process_added():
    model_of(["a", "b", "c"]).save("m.model")
    mine = package.load("m.model")
    add("m.model", ["a"], first=3)
    with pytest.raises(UserError, match="has changed"):
        mine.save("m.model")
    mine = package.load("m.model")
    mine.remove("a")
    mine.save("m.model")
    mine.save("m.model")
    assert package.load("m.model").classes == ["b", "c"]


@POSIX
def test_a_private_model_stays_private_a_link_is_followed_and_read_only_is_refused(graslab):
    model_of(["a", "b", "c"]).save("m.model")
    Path("m.model").chmod(0o600)
    package.load("m.model").save("copy.model")
    assert stat.S_IMODE(Path("copy.model").stat().st_mode) == 0o600
    Path("link.model").symlink_to("m.model")
    add("link.model", ["d"], first=3)
    assert Path("link.model").is_symlink()
    assert "d" in package.load("m.model").classes
    Path("m.model").chmod(0o400)
    assert "read-only" in graslab("remove", "link.model", "d", code=2).err


def test_a_change_says_that_it_waits_for_another(caplog):
    model_of(["a", "b"]).save("m.model")
    change = threading.Thread(target=add, args=("m.model", ["c"], 2))
    with FileLock(".m.model.lock"):
        change.start()
        wait_for(lambda: "Waiting for another process" in caplog.text)
        assert package.load("m.model").classes == ["a", "b"]
    change.join()
    assert package.load("m.model").classes == ["a", "b", "c"]


def test_every_turn_locks_the_same_file():
    """Were it deleted between turns, a waiting process and a new one would lock different files."""
    with model_files.locked(Path("m.model")):
        waiting = Path(".m.model.lock").open("rb")  # noqa: SIM115
    with waiting, model_files.locked(Path("m.model")):
        assert os.path.samestat(os.fstat(waiting.fileno()), Path(".m.model.lock").stat())


@pytest.mark.parametrize("noise", [0, 1e-4])
def test_a_channel_that_was_flat_gives_a_fresh_models_answers_or_a_refusal(random, noise):
    y = np.repeat([0, 1, 2, 3], 4)
    X = random.normal(size=(16, 3000, 2)) * [1, noise]
    X[8:, :, 1] = np.sin(np.outer(y[8:], np.arange(3000)) / 3)
    model = package.fit(X[:8], y[:8], jobs=1)
    if not noise:
        with pytest.raises(UserError, match="Fit again"):
            package.fit(X[8:], y[8:], add_to=model, jobs=1)
        package.fit(X[8:], y[8:], add_to=model, overrides={"columns.ignore": "2"}, jobs=1)
    else:
        package.fit(X[8:], y[8:], add_to=model, jobs=1)
        fresh = package.fit(X, y, jobs=1)
        assert_allclose(model.distances(X[::4]), fresh.distances(X[::4]), atol=1e-3)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.array([[0, 5], [1, 6], [0, 7]]), "shape"),
        ([["a", "x"], ["b", "y"], ["a", "z"]], "shape"),
        (np.array([[1, 0], [0, 0], [0, 1]]), "single 1"),
        (np.array([[1, 0], [1, 1], [0, 1]]), "single 1"),
        (["a", np.nan, "b"], "sample 2 has no label"),
        (pd.Series(["a", pd.NA, "b"], dtype="string"), "sample 2 has no label"),
    ],
)
def test_labels_that_name_no_one_class_are_refused(y, message):
    with pytest.raises(UserError, match=message):
        model_of(y)


def test_one_hot_columns_give_their_names():
    assert model_of(pd.get_dummies(["up", "down", "up"])).predict(LINES[:2]) == ["up", "down"]


def test_labels_are_answered_as_they_were_given_and_a_sample_has_one():
    model = add(model_of([7, 8]), ["007"], first=2)
    assert model.predict(LINES[:3]) == ["7", "8", "007"]
    with pytest.raises(UserError, match="as '9', held as '8'"):
        add(model, [9], first=1)


def test_one_sample_a_class_gives_no_certainty(random):
    X = random.normal(size=(25, 40, 2))
    p = package.fit(X[:5], range(5), jobs=1).predict_proba(X[5:])
    assert_allclose(p, 1 / 5, atol=0.01)
    estimator = SeriesClassifier().fit(X[:6], [0, 0, 1, 2, 3, 4])
    assert estimator.predict_proba(X[6:]).max() < 0.61


def test_the_layout_of_aeon_can_be_named_and_is_never_taken_for_ours(random):
    y = np.arange(9) % 3
    X = random.normal(size=(9, 60, 12)).cumsum(axis=1)
    for channels in (1, 12):
        theirs = X[..., :channels].mT
        with pytest.raises(ValueError, match='axes="sample, channel, time"'):
            SeriesClassifier().fit(theirs, y)
    named = SeriesClassifier("dtw", axes="sample, channel, time").fit(theirs, y)
    assert_allclose(named.distances(theirs), SeriesClassifier("dtw").fit(X, y).distances(X))


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_a_model_without_a_fixed_seed_is_saved(random, state):
    X = strokes(random, y := np.arange(6) % 3)
    estimator = SeriesClassifier(random_state=state).fit(X, y)
    estimator.model_.save("m.model")
    assert package.load("m.model").predict(X) == list(estimator.predict(X))


@pytest.mark.parametrize("transformer", [Embedder(), Embedder(output="kernel"), GrassmannKernel()])
def test_transformers_give_dataframes_when_asked(random, transformer):
    X = random.normal(size=(5, 3, 8))
    table = transformer.set_output(transform="pandas").fit(X).transform(X[:2])
    assert isinstance(table, pd.DataFrame)
    assert table.shape == (2, 5)
