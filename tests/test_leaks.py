"""No probe sways its own answer, and no sample meets one that it was recorded with."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graslab as package
from graslab.inputs.groups import allowed
from graslab.methods import landmarks
from graslab.methods.neighbours import kept_apart
from graslab.results.folders import Result
from tests.conftest import read_csv, samples, write_config
from tests.recorded import noisy

ONE_FILE = "{dataset: file, path: set.npz, kind: series, %s}"


def run(keys, method="gpm-plus", extra=""):
    package.run(write_config("own", f"[{method}]", ONE_FILE % keys, extra), jobs=1)
    return Result(Path("results/own"))


def test_windows_that_overlap_across_a_given_split_never_meet(random):
    walks = random.normal(size=(24, 60, 2)).cumsum(axis=1)
    labels = np.arange(24) % 3
    starts = {"train": [0, 10, 20], "test": [5, 15]}
    arrays = {}
    for split, own in starts.items():
        arrays[f"X_{split}"] = [walk[start : start + 40] for walk in walks for start in own]
        arrays[f"y_{split}"] = labels.repeat(len(own))
    np.savez("set.npz", **arrays)
    apart, together = run("gallery: {split: train}, splits_by: split").summary["rank1"]
    assert apart < 60 < 95 < together


@pytest.mark.parametrize("lag", [1, 3])
def test_samples_within_the_lag_never_meet_and_all_others_do(lag):
    apart = kept_apart(samples(np.zeros((12, 4, 1)), "series", [0] * 12), lag)
    places = np.arange(12)
    assert np.array_equal(allowed(apart, apart), abs(places[:, None] - places) > lag)


@pytest.fixture
def sixty_are_many(monkeypatch):
    monkeypatch.setattr(landmarks, "LARGE_GALLERY", 60)
    return "parameters: {landmarks: 24}"


def test_a_model_with_landmarks_names_a_match_of_the_class_that_it_answers(
    graslab, random, sixty_are_many
):
    labels = random.permutation(120) % 4
    np.savez("set.npz", X=noisy(random, labels, (16, 2), 2) / 1, y=labels)
    config = write_config("own", "[gpm-plus]", ONE_FILE % "leave_out: sample", sixty_are_many)
    graslab("fit", config, "--out", "m.model")
    answers = read_csv(graslab("identify", "m.model", "set.npz", "--format", "csv").out)
    matched = answers["match"].str.partition(":")[2].astype(int) - 1
    assert labels[matched].tolist() == answers["label"].astype(int).tolist()


def test_in_a_large_gallery_no_probe_has_a_say_in_its_own_hyperparameters(random, sixty_are_many):
    """In noise any label can sway a selection, so the even samples' labels sway the odd ones'."""
    X, labels, chosen = random.normal(size=(120, 16, 2)), np.arange(120) // 2 % 4, []
    for _ in range(4):
        labels[::2] = random.permutation(labels[::2])
        np.savez("set.npz", X=X, y=labels)
        run("leave_out: sample, neighbours: allowed", extra=sixty_are_many)
        chosen.append(pd.read_csv("results/own/predictions.csv")["chosen"])
    assert len({tuple(own[::2]) for own in chosen}) == 1
    assert len({tuple(own[1::2]) for own in chosen}) > 1


def test_an_ensemble_keeps_the_mirror_image_if_any_member_uses_it(random):
    from graslab.methods.blending import shared
    from graslab.steps.classifier import Validation
    from graslab.steps.factors import Choice

    members = [Choice(descriptions=("a",)), Choice(descriptions=("b",), mirrored=True)]
    ensemble = shared({member: Validation(np.zeros(1, bool), 10) for member in members})
    assert ensemble.mirrored
    assert ensemble.descriptions == ("a", "b")
