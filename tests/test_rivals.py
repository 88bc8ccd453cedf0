"""The rivals that the dissertation quotes, each against a plain version of its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import convolve
from scipy.stats import rankdata

from graslab import steps
from graslab.baselines.gabor import WAVELENGTHS, bank
from graslab.baselines.local_patterns import CELL_WEIGHTS
from graslab.baselines.words import mixtures
from graslab.imaging import cuboids
from graslab.methods import Recipe
from tests.conftest import distances, fitted, gestures, predicted


def responses(image, wavelength):
    return np.array([convolve(image - image.mean(), k, mode="mirror") for k in bank(wavelength)])


def test_a_jet_is_the_normalised_magnitudes_at_a_grid_point(random):
    image = random.uniform(size=(44, 48))
    jets = steps.GaborJets().transform(image, {})
    finest = abs(responses(image, WAVELENGTHS[0]))[:, 12:-12:4, 12:-12:4].reshape(8, -1).T
    assert_allclose(
        jets[: len(finest)], finest / np.linalg.norm(finest, axis=1)[:, None], atol=1e-4
    )


def test_phase_patterns(random):
    image = random.uniform(size=(48, 48))
    histograms = steps.PhasePatterns().transform(image, {}).reshape(64, 90, 16)
    bits = responses(image, WAVELENGTHS[0]).real < 0
    cell = [(y, x) for y in range(6, 12) for x in range(6, 12)]  # the tenth

    def histogram(patterns):  # 16 bins keep a byte's first four bits
        return np.bincount([np.dot(p[:4], [8, 4, 2, 1]) for p in patterns], minlength=16).tolist()

    around = [(-1, -1), (-1, 0), (-1, 1), (0, 1)]
    local = [[bits[0, y, x] ^ bits[0, y + dy, x + dx] for dy, dx in around] for y, x in cell]
    assert histograms[9, 0].tolist() == histogram([bits[:, y, x] for y, x in cell])
    assert histograms[9, 10].tolist() == histogram(local)


def test_rounding_does_not_decide_a_phase_pattern(random):
    image = random.uniform(size=(24, 24))
    plain, scaled = (steps.PhasePatterns().transform(gain * image, {}) for gain in (1, 3))
    assert (plain == scaled).all()


def test_borda_counts_and_city_blocks(random):
    images = random.normal(size=(7, 5, 8))
    options = {"read": steps.Unchanged(), "embed": steps.Vector()}
    borda, blocks = (
        distances(fitted(Recipe(**options, classify=c), images[1:], range(6), "image"), images[:1])
        for c in (steps.Borda(), steps.CityBlock())
    )
    ranks = rankdata(-np.einsum("jk,gjk->jg", images[0], images[1:]), axis=1) - 1
    assert_allclose(borda[0], ranks.mean(axis=0))
    assert_allclose(blocks[0], abs(images[1:] - images[0]).sum(axis=(1, 2)), rtol=1e-5)


def test_weighted_lbp_weights_each_cells_chi_square(random):
    images = random.uniform(0, 255, (2, 32, 32)).astype(np.float32)
    a, b = (steps.Patterns().transform(image, {}).reshape(49, -1) for image in images)
    by_cell = np.sum((a - b) ** 2 / (a + b + 1e-30), axis=1)
    model = fitted("weighted-lbp", images[:1], [0], "image", size="32x32")
    assert distances(model, images[1:])[0, 0] == pytest.approx(by_cell @ CELL_WEIGHTS.ravel())


def test_an_interest_point_is_where_something_happens(random):
    clip = np.tile(random.uniform(0, 255, (30, 40)), (20, 1, 1)).astype(np.float32)
    clip[8, 9:12, 24:27] += 100
    assert cuboids.interest_points(clip, 5).tolist() == [[8, 10, 25]]


def test_plsa_finds_the_topics_that_made_the_bags(random):
    topics, mixed = np.kron(np.eye(2), np.full(3, 1 / 3)), np.array([[1, 0], [0, 1], [0.3, 0.7]])
    found_mixed, found = mixtures(mixed @ topics, random.uniform(1, 2, (2, 6)), learn=True)
    order = np.argsort(-found[:, 0])
    assert_allclose(found[order], topics, atol=0.01)
    assert_allclose(found_mixed[:, order], mixed, atol=0.01)


@pytest.mark.parametrize("method", ["stip-svm", "stip-plsa"])
def test_local_features_tell_movements_apart(method, random):
    labels = np.arange(9) % 3
    model = fitted(method, gestures(random, *labels), labels, "clip", points=20, words=40)
    assert predicted(model, gestures(random, 0, 1, 2)).tolist() == [0, 1, 2]
