"""What a run says beyond its rate: two-class rates, coverage, suspects and the learning curve."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from graslab.core import diagnosis
from graslab.evaluation import confidence
from tests.conftest import write_config

SETS = "dataset: file, path: sets.npz, kind: set, axes: [sample, member, channel]"


def save_sets(random, labels, strength=4.0, given=None, **arrays):
    X = random.normal(size=(len(labels), 4, 30))
    X[np.arange(len(labels)), :, labels] += strength
    np.savez("sets.npz", X=X, y=labels if given is None else given, **arrays)


def run(graslab, protocol="leave_out: sample", methods="[projection-ridge, chordal]", code=0):
    config = write_config(methods=methods, protocol=f"{{{SETS}, {protocol}}}")
    return graslab("run", config, code=code)


def table(name):
    return pd.read_csv(f"results/own/{name}.csv")


def test_the_curves_of_two_classes_are_scikit_learns(random):
    is_positive = random.random(80) < 0.3
    scores = (random.normal(size=80) + is_positive).round(1)
    found = confidence.two_classes(scores, is_positive)
    assert found.auc == pytest.approx(metrics.roc_auc_score(is_positive, scores))
    precision, recall, _ = metrics.precision_recall_curve(is_positive, scores)
    expected = set(zip(recall.round(9), precision.round(9), strict=True))
    assert set(zip(*np.round(found.precision_recall, 9), strict=True)) <= expected


def test_coverage_is_the_accuracy_of_the_surest_probes(random):
    margin, correct = random.integers(0, 9, 50), random.random(50) < 0.7
    shares, accuracies = confidence.coverage(margin, correct)
    literal = {np.mean(margin >= t): correct[margin >= t].mean() for t in set(margin)}
    assert_allclose(accuracies, [literal[share] for share in shares])
    assert shares[-1] == 1


@pytest.mark.parametrize(("protocol", "positive"), [("", 1), (", positive: '0'", 0)])
def test_two_classes_get_the_rates_of_the_positive_one(graslab, random, protocol, positive):
    save_sets(random, np.repeat([0, 1], [30, 15]), strength=1.2)
    assert f"detecting the class '{positive}'" in run(graslab, "leave_out: sample" + protocol).out
    line, answers = table("summary").iloc[0], table("predictions").query("method != 'chordal'")
    true, named = answers["label"], answers["predicted"]
    assert 50 < line["rank1"] < 100
    assert line["chance"] == pytest.approx(100 * 30 / 45, abs=0.01)
    precision, recall, *_ = metrics.precision_recall_fscore_support(true, named, average=None)
    expected = 100 * recall[[positive, 1 - positive]]
    assert_allclose([line["sensitivity"], line["specificity"]], expected, atol=0.01)
    assert line["auc"] >= 100 * recall[0] * recall[1]
    by_class = table("classes").query("method != 'chordal'")
    assert_allclose(by_class[["precision", "recall"]].T / 100, [precision, recall], atol=1e-4)


@pytest.mark.parametrize(("classes", "cause"), [(2, "names no class"), (3, "is for two classes")])
def test_positive_must_be_one_of_two_classes(graslab, random, classes, cause):
    save_sets(random, np.arange(12) % classes)
    assert cause in run(graslab, "leave_out: sample, positive: ill", code=2).err


@pytest.mark.parametrize("methods", ["[projection-ridge]", "[chordal]"])
def test_changed_labels_lead_the_suspects(graslab, random, methods):
    labels = np.arange(60) % 3
    given = labels.copy()
    given[[4, 30]] = 2, 1
    save_sets(random, labels, strength=8, given=given)
    run(graslab, methods=methods)
    suspects = table("suspects")
    assert list(suspects) == ["sample", "label", "suggested", "score"]
    assert suspects["score"].is_monotonic_decreasing
    first = {
        (row.sample[-2:].strip(":"), row.label, row.suggested) for row in suspects[:6].itertuples()
    }
    assert {("5", 2, 1), ("31", 1, 0)} <= first


def test_a_mislabelled_burst_cannot_vouch_for_itself_and_has_one_row(graslab, random):
    recordings = np.arange(90) // 3
    labels = recordings % 3
    X = random.normal(size=(30, 4, 30))[recordings] + random.normal(0, 0.5, (90, 4, 30))
    X[np.arange(90), :, labels] += 6
    paths = [f"{k}.npy" for k in range(90)]
    for path, values in zip(paths, X, strict=True):
        np.save(path, values)
    given = np.where(recordings == 0, 1, labels)
    pd.DataFrame({"path": paths, "label": given, "recording": recordings}).to_csv("sets.csv")
    protocol = "{dataset: manifest, path: sets.csv, kind: set, leave_out: recording}"
    graslab("run", write_config(methods="[projection-ridge]", protocol=protocol))
    suspects = table("suspects")
    assert len(suspects) == 30
    assert (suspects["label"][0], suspects["suggested"][0]) == (1, 0)
    assert suspects["score"][0] > 0 > suspects["score"][1]
    assert set(table("learning")["unit"]) == {"groups"}


def test_a_class_of_one_sample_is_not_judged():
    distances = np.array([[np.inf, 1, 2], [3, 1, 2]])
    suggested, scores = diagnosis.doubts(distances, np.array([0, 1]))
    assert list(suggested) == [1, 2]
    assert_allclose(scores, [np.nan, -1])


def test_the_learning_curve_rises_to_the_runs_own_rate(graslab, random):
    save_sets(random, np.arange(60) % 3, strength=2)
    run(graslab)
    curve = table("learning")
    assert list(curve["per_class"]) == [1, 2, 4, 8, 19]
    assert curve["rank1"].iloc[-1] == table("summary")["rank1"][0].round(2)
    assert curve["rank1"][0] + 10 < curve["rank1"][3]


def test_the_learning_curve_of_noise_stays_at_chance(graslab, random):
    save_sets(random, np.arange(240) % 3, strength=0)
    run(graslab)
    assert_allclose(table("learning")["rank1"][:-1], 100 / 3, atol=6)


def test_the_page_opens_with_the_answer_and_takes_each_question_in_turn(graslab, random):
    save_sets(random, np.repeat([0, 1], [30, 15]), strength=1.5)
    run(graslab)
    graslab("report", "own")
    page = Path("results/report/index.html").read_text("utf-8")
    line = table("summary").iloc[0]
    parts = [
        "45 sets were sorted into 2 classes, leaving out one sample at a time.",
        f"accuracy of projection-ridge is {line['rank1']:.1f}%, with a 95% interval of",
        "commonest class, is 66.7%",
        "How good is it?",
        "precision and recall",
        "AUC",
        "How sure is it?",
        "Which labels may be wrong?",
        "Would more data help?",
    ]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)
    curves = json.loads(Path("results/own/curves.json").read_text())[line["file"]]
    assert curves["coverage"][1][-1] == line["rank1"].round(2)
