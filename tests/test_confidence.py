"""Probabilities and thresholds, against their formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import beta

import graslab as package
from graslab.errors import UserError
from tests.conftest import read_csv


def lines_of(random, labels, noise):
    """Sets of one vector each, and the chordal distances between the lines that they span."""
    vectors = random.normal(size=(max(labels) + 1, 8))[labels]
    vectors += random.normal(0, noise, vectors.shape)
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors[:, None], np.sqrt((1 - (units @ units.T) ** 2).clip(0))


def fit(sets, labels):
    return package.fit(sets, labels, "chordal", kind="set", groups=range(len(sets)), jobs=1)


def to_classes(distances, labels):
    return np.column_stack([distances[:, labels == c].min(axis=1) for c in np.unique(labels)])


def test_probabilities_are_a_softmax_at_the_likeliest_temperature(random):
    labels = np.arange(36) % 3
    sets, distances = lines_of(random, labels, 0.9)
    known, count = labels[:30], 30
    left_out = to_classes(distances[:30, :30] + np.diag([np.inf] * 30), known)
    aim = (count + 1) / (count + 2)

    def loss(temperature):
        right = softmax(-left_out / temperature, axis=1)[range(count), known].clip(1e-12, 1 - 1e-12)
        return -np.mean(aim * np.log(right) + (1 - aim) * np.log(1 - right))

    temperature = min(np.geomspace(0.005, 1, 4000), key=loss)
    shares = softmax(-to_classes(distances[30:, :30], known) / temperature, axis=1)
    expected = (count * shares + 2 / 3) / (count + 2)
    assert_allclose(fit(sets[:30], known).predict_proba(sets[30:]), expected, atol=1e-3)


def test_one_sample_a_class_gives_almost_equal_probabilities_in_the_right_order(random):
    sets, _ = lines_of(random, np.arange(4), 0.1)
    probabilities = fit(sets, range(4)).predict_proba(sets)
    assert_allclose(probabilities, 0.25, atol=4e-4)
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.fixture
def twelve_classes(random):
    labels = np.arange(12).repeat(random.integers(2, 6, 12))
    sets, distances = lines_of(random, labels, 0.1)
    nearest = np.where(labels[:, None] == labels, np.inf, distances).min(axis=1)
    return sets, labels, nearest


@pytest.mark.parametrize("rate", [16, 30, 55, 99])
def test_a_threshold_is_the_highest_that_keeps_its_promise(twelve_classes, rate):
    sets, labels, nearest = twelve_classes

    def keeps_its_promise(threshold):
        accepted = sum(np.mean(nearest[labels == c] < threshold - 1e-9) for c in range(12))
        return (accepted + 2) / 13 <= rate / 100

    expected = max(filter(keeps_its_promise, nearest))
    assert fit(sets, labels).threshold(rate) == pytest.approx(expected, abs=1e-5)


def test_the_lowest_rate_on_offer_is_two_over_one_more_than_the_classes(twelve_classes):
    model = fit(*twelve_classes[:2])
    with pytest.raises(UserError, match=r"12 classes can promise 15\.4% at best"):
        model.threshold(15.3)
    assert model.threshold(15.4) == pytest.approx(twelve_classes[2].min(), abs=1e-5)


@pytest.mark.parametrize(("rate", "rank"), [(30, 3.9), (99, 12)])
def test_the_bound_at_95_percent_is_a_quantile_of_the_beta_law(twelve_classes, graslab, rate, rank):
    sets, labels, _ = twelve_classes
    fit(sets, labels).save("m.model")
    np.save("query.npy", sets[0])
    options = ["--false-accepts", rate, "--format", "csv", "--top", 1]
    said = graslab("identify", "m.model", "query.npy", *options)
    assert f"at most {100 * beta.ppf(0.95, rank, 13 - rank):.3g}%" in said.err
    assert read_csv(said.out)["known"].tolist() == ["yes"]
