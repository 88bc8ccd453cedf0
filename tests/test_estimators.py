"""The estimators, as scikit-learn's users expect them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import graslab as package
from graslab.estimators import (
    ClipClassifier,
    Embedder,
    GrassmannKernel,
    ImageClassifier,
    ImageSetClassifier,
    SeriesClassifier,
)
from tests.conftest import strokes

ESTIMATORS = [SeriesClassifier(), ImageSetClassifier(), Embedder(), GrassmannKernel()]
IN_FLOAT32 = "it allows 1e-7, but float32 sums depend on the batch; the next test allows 1e-4"


def cannot_apply(estimator):
    names = ["check_methods_subset_invariance", "check_methods_sample_order_invariance"]
    return dict.fromkeys(names if hasattr(estimator, "predict") else [], IN_FLOAT32)


@pytest.mark.slow
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=cannot_apply)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [SeriesClassifier(), ImageSetClassifier()])
def test_a_sample_is_scored_alike_in_any_batch(estimator, random):
    X = random.normal(size=(12, 8))
    scores = estimator.fit(X, np.arange(12) % 3).decision_function(X)
    alone = [estimator.decision_function(row[None])[0] for row in X]
    assert_allclose(alone, scores, atol=1e-4)


@pytest.mark.parametrize("estimator", [ImageClassifier(), ClipClassifier()])
def test_the_checks_cannot_apply_to_pictures_as_they_feed_rows_of_a_few_numbers(estimator):
    """These two share all their code with the classifiers above, and declare that they differ."""
    assert not get_tags(estimator).input_tags.two_d_array
    with pytest.raises(ValueError, match="shape"):
        estimator.fit(np.ones((4, 3)), [0, 1, 0, 1])


@pytest.mark.parametrize("labels", [["b", "a", "c"], [10, 9, -1]])
def test_a_saved_model_keeps_the_labels(random, labels):
    classes = np.arange(15) % 3
    X, y = strokes(random, classes), np.array(labels)[classes]
    estimator = SeriesClassifier().fit(X[:12], y[:12])
    estimator.model_.save("model")
    assert package.load("model").predict(X[12:]) == list(estimator.predict(X[12:])) == labels
    assert package.load("model").method == "gpm-plus"


def test_dataframes_are_matched_by_name(random):
    y = np.arange(15) % 3
    X = [pd.DataFrame(series, columns=list("uvw")) for series in strokes(random, y)]
    estimator = SeriesClassifier().fit(
        [frame.assign(code=c) for frame, c in zip(X, y, strict=True)], y
    )
    assert estimator.n_features_in_ == 3
    assert_allclose(estimator.distances([X[0][["w", "u", "v"]]]), estimator.distances(X[:1]))
    wide = pd.DataFrame(random.normal(size=(15, 9))).add_prefix("t")
    estimator.fit(wide, y)
    assert_allclose(estimator.distances(wide.iloc[:, ::-1]), estimator.distances(wide))


def test_masked_values_are_missing_and_a_missing_label_is_an_error(random):
    y = np.arange(9) % 3
    X = random.normal(size=(9, 30, 2)).cumsum(axis=1)
    estimator, spoilt, filled = SeriesClassifier().fit(X, y), X.copy(), X.copy()
    spoilt[:, 7], filled[:, 7] = 999, (X[:, 6] + X[:, 8]) / 2
    assert_allclose(
        estimator.distances(np.ma.masked_equal(spoilt, 999)), estimator.distances(filled), atol=1e-4
    )
    with pytest.raises(ValueError, match="NaN"):
        ImageSetClassifier().fit(np.ma.masked_equal(spoilt, 999), y)
    with pytest.raises(ValueError, match="needs a label"):
        SeriesClassifier().fit(X, [None, *"abababab"])


@pytest.mark.parametrize("method", ["mean", "euclidean"])
@pytest.mark.parametrize("noise", [1.5, 30])
def test_probabilities_are_as_sure_as_they_are_right(random, method, noise):
    y = np.arange(900) % 3
    X = (np.eye(3, 6)[y] * 3 + random.normal(0, noise, (900, 6)))[:, None]
    estimator = (ImageSetClassifier if method == "mean" else ImageClassifier)(method)
    p = estimator.fit(X[:300], y[:300]).predict_proba(X[300:])
    assert_allclose(p.sum(axis=1), 1)
    assert p.max(axis=1).mean() == pytest.approx(np.mean(p.argmax(axis=1) == y[300:]), abs=0.07)
