"""`tune` chooses within each gallery."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graslab as package
from graslab.core.splits import inner_folds
from graslab.inputs.groups import table_of
from graslab.methods import Method
from tests.conftest import write_config

SPLIT = "{dataset: manifest, path: m.csv, kind: set, gallery: {split: a}, probes: {split: b}}"
LEFT_OUT = "{dataset: manifest, path: m.csv, kind: set, leave_out: person}"


class Column(Method):
    """The nearest by one column's mean."""

    pairwise = True
    column: int = 0

    def score(self, probes, gallery, fitted):
        a, b = (side["pixels"][..., self.column].mean(axis=1) for side in (probes, gallery))
        return abs(a[:, None] - b)


def write_sets(values, labels, people=None, splits=None):
    people = np.arange(len(labels)) if people is None else people
    splits = ["a"] * len(labels) if splits is None else splits
    for k, row in enumerate(values):
        np.save(f"{k}.npy", np.tile(row, (2, 1)))
    paths = [f"{k}.npy" for k in range(len(labels))]
    table = {"path": paths, "label": labels, "person": people, "split": splits}
    pd.DataFrame(table).to_csv("m.csv", index=False)


def tuned(protocol, columns, method=Column):
    config = write_config(methods="[chordal]", protocol=protocol)
    overrides = {"tune": {"column": list(range(columns))}}
    summary = package.run(config, methods={"m": method}, overrides=overrides, jobs=1)
    return summary.iloc[0], pd.read_csv("results/own/predictions.csv")


def test_the_gallery_chooses_even_what_is_worst_for_the_probes(random):
    labels, is_probe = np.arange(40) % 4, np.arange(40) >= 20
    values = random.normal(0, 0.01, (40, 3))
    values[:, 1] += np.where(is_probe, 3 - labels, labels)
    values[:, 2] += np.where(is_probe | (np.arange(40) < 12), labels, 3 - labels)
    write_sets(values, labels, splits=np.where(is_probe, "b", "a"))
    row, _ = tuned(SPLIT, 3)
    assert (row["chosen"], row["rank1"]) == ("column=1", 0)
    (method,) = json.loads(Path("results/own/run.json").read_text())["config"]["methods"]
    assert method["tuned"] == {"column": ["0", "1", "2"]}


def test_under_leave_out_nothing_of_a_person_sways_their_own_choice(random):
    labels, people = np.arange(24) % 3, np.arange(24) // 6
    values, choices = random.normal(size=(24, 12)), []
    for _ in range(3):
        values[people == 0] = random.normal(size=(6, 12))
        labels[people == 0] = random.permutation(labels[people == 0])
        write_sets(values, labels, people)
        choices.append(tuned(LEFT_OUT, 12)[1]["chosen"])
    assert len({tuple(chosen[:6]) for chosen in choices}) == 1
    assert len({tuple(chosen[6:]) for chosen in choices}) > 1  # they do sway the others'


def test_noise_stays_at_chance_where_the_best_of_a_sweep_does_not(random):
    labels, people, values = np.arange(60) % 2, np.arange(60) // 12, random.normal(size=(60, 60))
    write_sets(values, labels, people)
    gaps = abs(values[:, None] - values) + 99 * np.equal.outer(people, people)[..., None]
    best_on_the_probes = 100 * np.mean(labels[gaps.argmin(axis=1)] == labels[:, None], axis=0).max()
    row, _ = tuned(LEFT_OUT, 60)
    assert row["ci_low"] < 50 < row["ci_high"]
    assert row["rank1"] < best_on_the_probes - 10


def test_inner_folds_keep_people_whole_and_spread_each_class(random):
    labels, people = np.arange(40) % 2, np.arange(40) // 4
    write_sets(random.normal(size=(40, 3)), labels, people)
    (trial,) = package.trials(write_config(methods="[chordal]", protocol=LEFT_OUT))
    folds = inner_folds(trial.class_numbers()[1], table_of(trial.gallery).units)
    assert (folds.reshape(10, 4) == folds[::4, None]).all()
    assert pd.crosstab(folds, labels).to_numpy().tolist() == [[4, 4]] * 5


def test_a_tuned_method_is_one_row_with_paired_tests_and_fit_chooses_too(graslab, generated):
    options = ["--data", generated, "--set", "methods=[gda, msm]", "--set", "repeats=2"]
    options += ["--set", "tune={dimension: [1, 4], gda.ridge: [0.01, 1]}"]
    graslab("run", "eth80", *options)
    summary = pd.read_csv("results/eth80/summary.csv")
    assert summary["method"].tolist() == ["gda", "msm"]
    assert summary["chosen"].str.startswith("dimension=").all()
    assert len(pd.read_csv("results/eth80/paired.csv")) == 1
    said = graslab("fit", "eth80", "--out", "m", *options).err
    assert f"dimension={package.load('m').recipe.parameters['dimension']}, ridge=" in said


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("tune: {size: [8x8, 9x9]}\nsweep: {size: [8x8]}", "both 'sweep' and 'tune'"),
        ("tune: {sise: [8x8]}", "size"),
        ("tune: {size: [8x8, 0x0]}", "line 3"),
    ],
)
def test_mistakes_in_tune(graslab, faces, extra, message):
    assert message in graslab("run", write_config(extra=extra), code=2).err


def test_one_gallery_sample_a_class_cannot_choose(graslab, generated):
    options = ["--data", generated, "--set", "methods=[lbp]", "--set", "tune={radius: [1, 2]}"]
    assert "two samples from different groups" in graslab("run", "muct_plus", *options, code=2).err


def test_python_gets_the_very_splits_that_a_run_uses(generated):
    changes = {"repeats": 2, "methods": ["msm"]}
    package.run("eth80", generated, overrides=changes, jobs=1)
    trial = package.trials("eth80", generated, overrides=changes)[1]
    ((gallery, probes),) = trial.folds()
    stored = np.load("results/eth80/distances/msm_test_repeat1.npz")
    assert [sample.name for sample in gallery] == stored["gallery"].tolist()
    assert [sample.label for sample in probes] == stored["probe_labels"].tolist()
    assert np.ndim(probes[0].load()) == 3
    (trial,) = package.trials("weizmann", generated)
    assert [(len(g), len(p)) for g, p in trial.folds()] == [(30, 10)] * 4
