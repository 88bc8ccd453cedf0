"""Estimators and predictions from outside graslab in its tables, and the diagram of ranks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import KernelPCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LinearRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import graslab as library
from graslab.errors import UserError
from graslab.methods import Recipe, lookup
from graslab.report.ranks_figure import alike
from graslab.results.record import changes_among
from graslab.steps import Span
from tests.conftest import fitted, predicted, scores_of, write_config


def test_an_estimator_answers_as_it_would_alone_and_nothing_is_marked(generated):
    methods = [SVC(), make_pipeline(KernelPCA(3, kernel="rbf"), KNeighborsClassifier(1))]
    summary = library.run("ucr_gunpoint", generated, methods=methods, jobs=1)
    assert list(summary["method"]) == ["svc", "kernel-pca-kneighbors-classifier"]
    assert "changed" not in str(list(summary["marks"]))
    (trial,) = library.trials("ucr_gunpoint", generated)
    known, asked = ([s.load().ravel() for s in side] for side in (trial.gallery, trial.probes))
    alone = SVC().fit(known, [sample.label for sample in trial.gallery]).predict(asked)
    table = pd.read_csv("results/ucr_gunpoint/predictions.csv", dtype=str).query("method == 'svc'")
    assert list(table["predicted"]) == list(alone)


def test_after_our_steps_it_gets_the_kernel_or_vectors_that_have_it(random):
    sets, labels = random.normal(size=(16, 4, 12)), np.arange(12) % 3

    def scores(estimator):
        model = fitted(Recipe(embed=Span(), classify=estimator), sets[:12], labels, "set")
        return scores_of(model, sets[12:]).distances

    assert scores(SVC(kernel="linear")) == pytest.approx(
        scores(SVC(kernel="precomputed")), abs=0.01
    )
    assert lookup(SVC(C=2)).key == lookup(SVC(C=2)).key != lookup(SVC(C=3)).key
    with pytest.raises(UserError, match="LinearRegression"):
        scores(LinearRegression())


def test_predictions_made_elsewhere_join_a_table(graslab, faces):
    config = write_config(methods="[correlation, theirs.csv]")
    (trial,) = library.trials(write_config("plain"))
    table = pd.DataFrame({"probe": [s.name for s in trial.probes], "predicted": "a"})
    faults = {
        "no prediction": table[1:],
        "several predictions": pd.concat([table, table]),
        "but the classes are": table.assign(predicted="z"),
        "no header row": table[["probe"]],
    }
    for message, faulty in faults.items():
        faulty.to_csv("theirs.csv")
        assert message in graslab("run", config, code=2).err
    table[::-1].to_csv("theirs.csv")
    assert "predictions made elsewhere" in graslab("run", config).out
    ours, theirs = pd.read_csv("results/own/summary.csv")["correct"]
    (test,) = pd.read_csv("results/own/paired.csv").itertuples()
    assert (theirs, test.a_better - test.b_better) == (3, ours - 3)
    table.assign(predicted=[s.label for s in trial.probes]).to_csv("theirs.csv")
    assert library.run(config, methods=[Path("theirs.csv")], jobs=1)["correct"].tolist() == [12]


@pytest.mark.parametrize(
    ("overrides", "changes"),
    [
        (["methods=msm,cdl"], 0),
        (["methods=[mine, {other: {method: msm, dimension: 2}}]", "tune.mine.k=[1, 2]"], 0),
        (["methods=[{msm: {dimension: 2}}]"], 1),
        (["methods=[mine, msm]", "repeats=2", "msm.dimension=2"], 2),
    ],
)
def test_naming_other_methods_changes_no_setting(overrides, changes):
    assert len(changes_among(overrides)) == changes


def test_bars_join_the_longest_runs_within_the_critical_difference():
    assert alike([1, 1.5, 2.2, 2.4, 5], 1) == [(0, 1), (1, 3)]


def test_the_leaderboard_draws_ranks_where_there_are_enough_data_sets(graslab, generated):
    names = [
        "ucr_gunpoint",
        "ucr_acsf1",
        "ucr_arrowhead",
        "ucr_osuleaf",
        "ucr_basicmotions",
        "ucr_japanesevowels",
    ]
    graslab("run", *names, "--data", generated, "--set", "methods=euclidean,correlation")
    figure = Path("results/report/figures/ranks-series.png")
    graslab("table", "leaderboard", *names[:2])
    assert not figure.exists()
    assert figure.name in graslab("table", "leaderboard").err
    assert figure.exists()


@pytest.mark.parametrize("wrap", [OneVsRestClassifier, lambda svc: VotingClassifier([("", svc)])])
def test_a_precomputed_kernel_is_found_within_a_wrapper(random, wrap):
    labels = np.arange(30) % 3
    sets = random.normal(size=(30, 4, 2)) @ random.normal(size=(3, 2, 12))[labels]
    recipe = Recipe(embed=Span(dimension=2), classify=wrap(SVC(kernel="precomputed")))
    model = fitted(recipe, sets[:21], labels[:21], "set")
    assert list(predicted(model, sets[21:])) == list(labels[21:])


@pytest.mark.parametrize("labels", [["walk", "run", "sit"], [10, 9, 200]])
def test_an_estimator_that_names_a_class_sees_the_real_labels(random, labels):
    X, y = random.normal(size=(6, 20)), labels * 2
    for label in labels:
        rival = DummyClassifier(strategy="constant", constant=label)
        assert library.fit(X, y, rival, jobs=1).predict(X[:2]) == [label] * 2
