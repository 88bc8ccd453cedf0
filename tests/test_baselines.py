"""The rival set classifiers, each against its formula written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh, logm, sqrtm
from scipy.ndimage import gaussian_filter
from scipy.optimize import approx_fprime, minimize
from sklearn.linear_model import Lasso
from sklearn.svm import SVC

from graslab import steps
from graslab.baselines.covariances import log_euclidean_kernel
from graslab.baselines.metric_learning import cost_and_gradient, pair_weights
from graslab.geometry import distance, grassmann, padded_basis, principal_angles
from graslab.methods import Recipe
from tests.conftest import (
    distances,
    fitted,
    gallery_of,
    learnt,
    predicted,
    probes_of,
    scores_of,
    selected,
)

LABELS = np.arange(9) % 3


@pytest.fixture
def sets(random):
    """Nine for a gallery and two probes, of unequal sizes."""
    every = [random.normal(size=(4 + k % 3, 14)) + random.normal(size=14) for k in range(11)]
    return every[:9], every[9:]


def for_pairs(function, probes, gallery):
    return np.array([[function(x, y) for y in gallery] for x in probes])


def spans(sets):
    return [padded_basis(x.T, 2) for x in sets]


def test_oja(sets):
    gallery, probes = sets
    unit = [x / np.linalg.norm(x, axis=1, keepdims=True) for x in gallery]
    classes = [np.linalg.svd(np.vstack(unit[c::3]))[2][:3].T for c in range(3)]

    def rms_sine(x, span):
        return np.sqrt(np.mean([distance(row[:, None], span, truncate=1) ** 2 for row in x]))

    found = scores_of(fitted("oja", gallery, LABELS, "set", components=3), probes).distances
    assert_allclose(found, for_pairs(rms_sine, probes, classes), atol=1e-6)


def test_affine_hulls(sets):
    def gap(x, y):
        directions = np.vstack([x[1:] - x[0], y[1:] - y[0]]).T
        return np.linalg.lstsq(directions, x[0] - y[0])[1][0] ** 0.5

    gallery, probes = sets
    found = distances(fitted("affine-hull", gallery, LABELS, "set", energy=1), probes)
    assert_allclose(found, for_pairs(gap, probes, gallery), atol=1e-5)


def test_convex_hulls(sets):
    def gap(x, y):
        m, points = len(x), np.vstack([x, -y])
        sums = {"type": "eq", "fun": lambda w: [w[:m].sum() - 1, w[m:].sum() - 1]}
        start, bounds = np.full(len(points), 0.2), [(0, 1)] * len(points)
        best = minimize(lambda w: np.sum((w @ points) ** 2), start, bounds=bounds, constraints=sums)
        return best.fun**0.5

    gallery, probes = sets
    model = fitted("convex-hull", gallery, LABELS, "set")
    assert_allclose(distances(model, probes), for_pairs(gap, probes, gallery), atol=1e-3)
    assert distances(model, [gallery[0].mean(axis=0, keepdims=True)])[0, 0] < 1e-4


def test_kernel_angles_are_plain_angles_after_an_explicit_map(sets):
    gallery, probes = sets
    model = fitted("kernel-msm", gallery, LABELS, "set", dimension=3, truncate=2)

    def rms_sine(x, y):
        both = np.vstack([x, y])
        squared = np.sum((both[:, None] - both) ** 2, axis=2)
        mapped = sqrtm(np.exp(-squared / learnt(model)["width"]))
        a, b = (padded_basis(part, 3) for part in np.hsplit(mapped, [len(x)]))
        return np.sqrt(np.mean(np.sin(principal_angles(a, b)[:2]) ** 2))

    assert_allclose(distances(model, probes), for_pairs(rms_sine, probes, gallery), atol=1e-5)


def test_the_log_euclidean_kernel(sets):
    gallery, _ = sets
    logs = [logm(c + 1e-3 * c.trace() * np.eye(14)) for c in (np.cov(x.T) for x in gallery)]
    points = gallery_of(fitted("cdl", gallery, LABELS, "set", members=6))
    expected = for_pairs(lambda a, b: np.trace(a @ b), logs, logs)
    assert_allclose(log_euclidean_kernel(points, points), expected, rtol=1e-5)


def test_ggda_solves_its_eigenproblem(sets):
    gallery, _ = sets
    options = {"dimension": 2, "neighbours": 9, "balance": 2, "ridge": 1e-9}
    directions = learnt(fitted("ggda", gallery, LABELS, "set", **options))["directions"]
    cosines = np.cos(for_pairs(principal_angles, spans(gallery), spans(gallery)))
    k = np.mean(cosines**2, axis=2) + cosines[..., 0]
    k -= k.mean(axis=1, keepdims=True)
    foes = 1.0 * np.not_equal.outer(LABELS, LABELS)
    wanted = 6 * np.eye(9) - foes + 2 * (1 - foes - np.eye(9))
    expected = eigh(k @ wanted @ k.T, 2 * k @ k.T + 1e-9 * np.eye(9))[1][:, -2:]
    assert distance(k.T @ directions, k.T @ expected) < 1e-4


def test_sparse_coding_is_a_lasso_on_projectors(sets):
    gallery, probes = sets
    atoms, asked = (np.array([(b @ b.T).ravel() / 2**0.5 for b in spans(s)]) for s in sets)
    lasso = Lasso(0.05 / 2 / 14**2, fit_intercept=False, tol=1e-10).fit(atoms.T, asked.T)
    residuals = [asked - lasso.coef_[:, c::3] @ atoms[c::3] for c in range(3)]
    model = fitted("sparse-coding", gallery, LABELS, "set", dimension=2, sparsity=0.05)
    assert lasso.coef_.any()
    assert_allclose(
        scores_of(model, probes).distances.T, np.linalg.norm(residuals, axis=2), atol=1e-5
    )


def test_the_svm_has_a_gaussian_kernel_of_chordal_distances(sets):
    known, asked = map(spans, sets)
    within, across = (for_pairs(distance, side, known) ** 2 for side in (known, asked))
    machine = SVC(C=100, kernel="precomputed", class_weight="balanced", tol=1e-6)
    machine.fit(np.exp(-within / within.mean()), LABELS == 1)
    margins = machine.decision_function(np.exp(-across / within.mean()))
    model = fitted("svm", sets[0], LABELS, "set", dimension=2)
    assert_allclose(scores_of(model, sets[1]).distances[:, 1], 1 - margins, atol=1e-4)


def test_the_cost_of_pml_and_its_gradient(sets, random):
    bases, w = np.array(spans(sets[0])), random.normal(size=(14, 5))

    def literal(values):
        images = values.reshape(w.shape).T @ bases
        squared, same = for_pairs(distance, images, images) ** 2, np.equal.outer(LABELS, LABELS)
        return squared[same & ~np.eye(9, dtype=bool)].mean() - 0.3 * squared[~same].mean()

    cost, gradient = cost_and_gradient(w, bases, pair_weights(LABELS, 0.3))
    assert cost == pytest.approx(literal(w))
    assert_allclose(gradient.ravel(), approx_fprime(w.ravel(), literal, 1e-7), atol=1e-5)


def test_a_tangent_bundle_compares_logarithms_at_the_chordal_mean(sets):
    known, asked = map(spans, sets)
    pole = np.linalg.eigh(sum(b @ b.T for b in known)).eigenvectors[:, -2:]

    def gap(x, y):
        return np.linalg.norm(grassmann.log(pole, x) - grassmann.log(pole, y))

    recipe = Recipe(embed=steps.Span(dimension=2), classify=steps.TangentBundle())
    found = distances(fitted(recipe, sets[0], LABELS, "set"), sets[1])
    assert_allclose(found, for_pairs(gap, asked, known), atol=1e-5)


def textured(random, per_class):
    """Noise whose grain gives the class. No two sets span alike."""
    labels, grains = np.arange(3 * per_class) % 3, [(0, 1, 0.6), (0, 0.6, 1), (0, 0.8, 0.8)]
    return [gaussian_filter(random.normal(size=(5, 32, 32)), grains[c]) for c in labels], labels


def test_set_plus_finds_a_texture_that_spans_miss(random):
    gallery, (probes, labels) = textured(random, 6), textured(random, 8)
    assert np.mean(predicted(fitted("set-plus", *gallery, "set"), probes) == labels) > 0.95
    assert np.mean(predicted(fitted("projection-ridge", *gallery, "set"), probes) == labels) < 0.7


def test_set_plus_keeps_its_spans_until_another_description_is_clearly_better(random):
    labels = np.arange(12) % 3
    sets = random.normal(size=(3, 6, 20))[labels] + random.normal(0, 0.1, (12, 6, 20)) + 1
    assert selected(fitted("set-plus", sets, labels, "set")).representations.names == ("spans",)
    assert selected(fitted("set-plus", sets, labels, "set", caution=0)).description != "spans"


def test_rings_ignore_a_rotation(random):
    pictures = random.uniform(size=(3, 32, 32))
    model = fitted("set-plus", [pictures], [0], "set", descriptions=["rings"])
    a, b = probes_of(model, [pictures, np.rot90(pictures, axes=(1, 2))]).only_factor()
    assert_allclose(a, b, atol=0.02)
