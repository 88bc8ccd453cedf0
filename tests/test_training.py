"""Each trained method, on data where its untrained form fails."""

import numpy as np
import pytest

from graslab import steps
from graslab.methods import Recipe
from tests.conftest import fitted, predicted

CLASSES, VALUES = 3, 40


def leaning_sets(random, per_class):
    """A set has one direction at random among six that all classes share, and one that leans a
    little towards its own class."""
    labels, sets = np.arange(CLASSES * per_class) % CLASSES, []
    for label in labels:
        span = np.zeros((2, VALUES))
        span[0, :6] = np.linalg.qr(random.normal(size=(6, 1))).Q.T
        span[1, [6, 7 + label]] = 1, 0.15
        sets.append(random.normal(size=(12, 2)) @ span + random.normal(0, 0.01, (12, VALUES)))
    return sets, labels


def faint_sets(random, per_class):
    """A set's two directions lie mostly in six that all classes share, and faintly in its own."""
    labels, sets = np.arange(CLASSES * per_class) % CLASSES, []
    for label in labels:
        span = np.zeros((2, VALUES))
        span[:, :6] = np.linalg.qr(random.normal(size=(6, 2))).Q.T
        span[:, 6 + 2 * label : 8 + 2 * label] = 0.3 * np.linalg.qr(random.normal(size=(2, 2))).Q
        sets.append(random.normal(size=(12, 2)) @ span + random.normal(0, 0.01, (12, VALUES)))
    return sets, labels


def rate(method, make, random, kind="set", **parameters):
    model = fitted(method, *make(random, 15), kind, **parameters)
    asked, labels = make(random, 20)
    return np.mean(predicted(model, asked) == labels)


@pytest.mark.parametrize(
    ("trained", "untrained", "make"),
    [
        (steps.CMSM(drop=0.4), steps.Angles(truncate=3), faint_sets),
        (steps.DCC(components=6), steps.Nearest(), faint_sets),
        (steps.GDA(ridge=1e-4), steps.Nearest(), leaning_sets),
        (steps.Ridge(ridge=1e-3), steps.Nearest(), leaning_sets),
        (steps.MCMSM(drop=0.4, share=1), steps.Angles(truncate=3), faint_sets),
        (steps.GGDA(ridge=1e-4, correlation=0), steps.Nearest(), leaning_sets),
        (steps.PML(balance=1, iterations=30), steps.Nearest(), faint_sets),
        (steps.SVM(penalty=1e4, width=20), steps.Nearest(), leaning_sets),
    ],
    ids=["cmsm", "dcc", "gda", "ridge", "mcmsm", "ggda", "pml", "svm"],
)
def test_training_discounts_what_the_classes_share(trained, untrained, make, random):
    with_, without = (
        rate(Recipe(embed=steps.Span(dimension=2), classify=classify), make, random)
        for classify in (trained, untrained)
    )
    assert with_ > 0.9
    assert without < 0.75


def test_cdl_discounts_it_too(random):
    def lopsided(random, per_class):
        """Every variance varies much from set to set, but for one of the class's own."""
        labels = np.arange(CLASSES * per_class) % CLASSES
        spreads = np.exp(
            np.c_[0.4 * np.eye(CLASSES)[labels], random.normal(0, 0.7, (len(labels), 6))]
        )
        return random.normal(size=(len(labels), 2000, 9)) * spreads[:, None], labels

    assert rate("cdl", lopsided, random) > 0.9
    assert rate("chordal", lopsided, random) < 0.75


def test_a_karcher_mean_averages_noise_away(random):
    def noisy_lines(random, per_class):
        labels = np.arange(CLASSES * per_class) % CLASSES
        return (np.eye(VALUES)[labels] + 0.8 + random.normal(0, 0.3, (len(labels), VALUES)))[
            :, None
        ], labels

    def many(random, per_class):
        return noisy_lines(random, 4 * per_class)

    assert rate("nearest-mean", many, random) > 0.93 > 0.9 > rate("chordal", many, random)


def test_fisherfaces_discount_the_light(random):
    def lit_images(random, per_class):
        labels = np.arange(CLASSES * per_class) % CLASSES
        images = np.hstack([np.eye(CLASSES)[labels], random.normal(0, 5, (len(labels), 6))])
        return (images + random.normal(0, 0.05, images.shape)).reshape(-1, 3, 3), labels

    assert rate("fisherfaces", lit_images, random, "image", size="3x3") > 0.9
    assert rate("eigenfaces", lit_images, random, "image", size="3x3") < 0.6
