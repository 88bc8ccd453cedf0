"""No probe sways its own answer, and no sample meets one that it was recorded with."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graslab as package
from graslab.core import nystroem
from graslab.inputs.groups import allowed
from graslab.inputs.order import change_points
from graslab.results.folders import Result
from tests.conftest import read_csv, write_config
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
    keys = "gallery: {split: train}, splits_by: split, copies: "
    apart, together = (
        run(keys + copies).summary["rank1"].item() for copies in ("apart", "allowed")
    )
    assert apart < 60 < 95 < together


def test_change_points_are_those_of_a_search_through_every_partition(random):
    x = random.normal(size=(10, 2)) + 2 * random.normal(size=(4, 2))[[0, 0, 0, 1, 1, 2, 2, 2, 3, 3]]

    def cost(cuts):
        return sum(np.sum((run - run.mean(axis=0)) ** 2) + 3 for run in np.split(x, cuts))

    every = (list(cuts) for count in range(5) for cuts in combinations(range(2, 9), count))
    best = min((cuts for cuts in every if (np.diff(cuts) >= 2).all()), key=cost)
    assert change_points(x, penalty=3) == best != []


@pytest.fixture
def sixty_are_many(monkeypatch):
    monkeypatch.setattr(nystroem, "LARGE_GALLERY", 60)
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


def write_grouped_noise(random, name="groups"):
    """Each recording of six series has its own offset, and the labels mean nothing."""
    X = random.normal(size=(90, 24, 2)) + random.normal(0, 2, (15, 1, 2)).repeat(6, axis=0)
    np.savez("set.npz", X=X, y=np.arange(90) // 30)
    for number, series in enumerate(X):
        np.save(f"{number}.npy", series)
    table = {"path": [f"{number}.npy" for number in range(90)], "label": np.arange(90) // 30}
    pd.DataFrame(table | {name: np.arange(90) // 6}).to_csv("listed.csv", index=False)


def run_listed(keys):
    protocol = f"{{dataset: manifest, path: listed.csv, kind: series, {keys}}}"
    package.run(write_config("own", "[dtw]", protocol), jobs=1)
    return Result(Path("results/own"))


def test_the_order_of_the_methods_changes_nothing(random):
    write_grouped_noise(random)
    orders = ["dtw, gpm-plus", "gpm-plus, dtw"]
    summaries = [run("leave_out: sample", methods).summary for methods in orders]
    first, second = (own.set_index(["split", "method"])["rank1"].sort_index() for own in summaries)
    assert first.equals(second)
    assert first["test, neighbours apart"].max() < 60 < first["test, with neighbours"].min()


def test_an_outside_method_gets_the_folds_that_a_run_uses(random):
    write_grouped_noise(random)
    run("leave_out: sample", "dtw")
    rows = []
    for trial in package.trials("own.yaml"):
        for gallery, probes in trial.folds():
            known = np.array([sample.load().mean(axis=0) for sample in gallery])
            for probe in probes:
                nearest = gallery[
                    np.linalg.norm(known - probe.load().mean(axis=0), axis=1).argmin()
                ]
                rows.append({"split": trial.split, "probe": probe.name, "predicted": nearest.label})
        if trial.split == "test, neighbours apart":
            met = np.isfinite(
                np.load("results/own/distances/dtw_test-neighbours-apart.npz")["distances"]
            )
            assert np.array_equal(allowed(trial.probes, trial.gallery), met)
    pd.DataFrame(rows).to_csv("outside.csv", index=False)
    apart, together = package.run("own.yaml", methods=[Path("outside.csv")], jobs=1)["rank1"]
    assert apart < 50 < 70 < together


def test_intervals_count_the_recordings_that_a_manifest_names(random):
    write_grouped_noise(random, "recording")
    counted = run_listed("leave_out: recording")
    assert counted.record.clusters == ["recording"]
    (wide,) = counted.summary["ci_high"] - counted.summary["ci_low"]
    summary = run_listed("leave_out: recording, clusters: []").summary
    assert wide > 1.5 * (summary["ci_high"] - summary["ci_low"]).item()


@pytest.mark.parametrize("keys", ["leave_out: sample", "draw: {gallery: 15}"])
def test_named_recordings_stay_apart_though_the_protocol_splits_by_sample(random, keys):
    write_grouped_noise(random, "recording")
    result = run_listed(keys)
    apart, together = result.summary["rank1"]
    assert apart < 55 < 75 < together


@pytest.mark.parametrize("unit", ["recording", "video"])
def test_a_draw_of_whole_recordings_needs_no_search_for_neighbours(random, unit):
    write_grouped_noise(random, unit)
    result = run_listed(f"draw: {{gallery: 3, unit: {unit}}}")
    assert result.summary["split"].tolist() == ["test"]
    assert result.summary["rank1"].item() < 70


def test_fit_searches_for_neighbours_unless_they_are_allowed(random, caplog):
    write_grouped_noise(random)
    settings = {"kind": "series", "jobs": 1}
    package.fit("set.npz", overrides={"neighbours": "allowed"}, **settings)
    assert "neighbours" not in caplog.text
    package.fit("set.npz", **settings)
    assert "never scores a sample against its neighbours" in caplog.text
