"""Interest points, boosted tensor CCA and dynamical systems, against plain versions."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.ndimage import gaussian_filter, maximum_filter

from graslab import steps
from graslab.baselines import local_features, tensor_cca
from graslab.baselines.distances import chi_square
from graslab.imaging import corners, moving_parts
from graslab.methods import Recipe
from graslab.steps.factors import as_point
from graslab.steps.point_store import PointStore
from graslab.steps.points import Points
from tests.conftest import distances, fitted


def points_of(embedding, arrays):
    held = [as_point(embedding.embed(array), is_embedded=True) for array in arrays]
    return Points.of(PointStore(embedding, held))


def test_harris_corners_are_the_maxima_of_the_literal_response(random):
    clip = random.uniform(size=(14, 18, 20)).astype(np.float32)
    scales = np.array([2, corners.SIGMA, corners.SIGMA])
    smooth = np.pad(gaussian_filter(clip.astype(float), scales, mode="nearest"), 1, "edge")
    gradient = np.stack(np.gradient(smooth), axis=-1)[1:-1, 1:-1, 1:-1] * scales
    products = gradient[..., :, None] * gradient[..., None, :]
    moments = gaussian_filter(products, [*np.sqrt(2) * scales, 0, 0], mode="nearest")
    response = np.linalg.det(moments) - 0.0005 * np.trace(moments, axis1=3, axis2=4) ** 3
    scale = corners.SmoothedClip(clip, 2)
    assert_allclose(scale.response(), response, atol=1e-4 * response.max())
    peaks = np.argwhere((response == maximum_filter(response, 3)) & (response > 0))
    expected = sorted(peaks.tolist(), key=lambda peak: -response[tuple(peak)])
    assert scale.corners(3).tolist() == expected[:3]


def test_jets_are_scale_normalised_gaussian_derivatives(random):
    clip = random.uniform(size=(20, 16, 16)).astype(np.float32)
    scales, around = np.array([2, corners.SIGMA, corners.SIGMA]), clip[2:19, 1:14, 2:15]
    expected = [
        gaussian_filter(around - around.mean(), scales, orders)[8, 6, 6] * np.prod(scales**orders)
        for orders in corners.JET_ORDERS
    ]
    assert len(expected) == 34
    assert_allclose(
        corners.SmoothedClip(clip, 2).jets(np.array([[10, 7, 8]]))[0], expected, atol=1e-6
    )


def test_hog_and_hof_of_a_texture_that_moves_up(random):
    texture = gaussian_filter(random.uniform(size=(60, 40)), 2).astype(np.float32)
    scale = corners.SmoothedClip(np.array([texture[t : t + 40] for t in range(20)]), 2)
    hog, hof = np.split(scale.histograms(np.array([[10, 20, 20]]))[0], [72])
    assert_allclose(hof.reshape(18, 5), [[0, 0, 0, 18**-0.5, 0]] * 18, atol=0.02)
    expected, directions = np.zeros((2, 3, 3, 4)), np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])
    for t, y, x in product(range(16), range(12), range(12)):
        slope = [field[2 + t, 9 + 2 * y, 9 + 2 * x] for field in scale.gradient[1:]]
        expected[t // 8, y // 4, x // 4, np.argmax(directions @ slope)] += np.hypot(*slope)
    assert_allclose(hog, expected.ravel() / np.linalg.norm(expected), atol=1e-6)


def test_the_grid_kernel_is_chi_square_between_counts_in_cells(random):
    step, bags = steps.GridSVM(words=3), random.uniform(size=(3, 40, 5)) * [1, 1, 1, 3, 3]
    for channel, (descriptor, grid) in enumerate(local_features.CHANNELS):
        limits = [(0, 1)] * 3 + [(0, 3)]
        columns = [0, 1, 2, 3 + descriptor]
        counts = [np.histogramdd(bag[:, columns], (*grid, 3), limits)[0].ravel() for bag in bags]
        expected = chi_square(np.array(counts) / 40, np.array(counts) / 40)
        assert_allclose(step.chi_square(list(bags), list(bags), channel), expected, atol=1e-5)


def test_channels_are_added_while_they_help(random):
    labels = np.arange(24) % 4
    telling = [labels % 2, random.normal(size=24), labels // 2]
    squares = np.array([np.subtract.outer(x, x) ** 2 for x in telling], float)
    assert sorted(local_features.greedy_channels(squares, labels, np.arange(24) // 4)) == [0, 2]


def test_the_matching_kernel(random):
    bags = [random.normal(size=(count, 6)) for count in (3, 5, 4)]

    def best(a, b):
        return np.mean([max(np.exp(-5 * (1 - np.corrcoef(x, y)[0, 1])) for y in b) for x in a])

    points = points_of(steps.Members(), bags)
    expected = [[(best(a, b) + best(b, a)) / 2 for b in bags] for a in bags]
    assert_allclose(steps.MatchingSVM().kernel(points, points), expected, rtol=1e-4)


def test_motion_is_factorised_by_lee_and_seungs_updates(random):
    motion = random.uniform(size=(12, 30))
    w, h = np.ones((12, 3)), motion.reshape(3, 4, 30).mean(axis=1) + 0.1 * motion.mean()
    for _ in range(moving_parts.UPDATES):
        w = w * (motion @ h.T) / (w @ h @ h.T)
        h = h * (w.T @ motion) / (w.T @ w @ h)
    courses, images = moving_parts.factorised(motion, 3)
    assert_allclose(courses, w, atol=1e-8)
    assert_allclose(images, h, atol=1e-8)


def test_global_points_pair_each_place_with_its_own_time(random):
    clip = np.tile(random.uniform(0, 100, (30, 40)), (24, 1, 1)).astype(np.float32)
    clip[6:, 9:12, 24:27] += 100
    clip[17:, 19:22, 7:10] += 80
    found = moving_parts.interest_points(clip, 3)
    assert set(map(tuple, found.tolist())) == {(6, 10, 25), (17, 20, 8)}


def test_boosting_selects_as_plain_adaboost_does(random):
    is_match = np.arange(90) % 4 == 0
    features = random.normal(size=(90, 12)) + np.outer(is_match, np.arange(12) / 8)
    thresholds = np.quantile(features, np.arange(1, 64) / 64, axis=0)
    signs, selected = 2 * is_match - 1, set()
    stumps = [(f, np.sign(features[:, f] - t - 1e-12)) for f in range(12) for t in thresholds[:, f]]
    weights = np.where(is_match, 0.5 / is_match.sum(), 0.5 / (~is_match).sum())
    for _ in range(6):
        feature, votes = min(stumps, key=lambda stump: weights @ (stump[1] != signs))
        error = weights @ (votes != signs)
        weights *= np.exp(-0.5 * np.log((1 - error) / error) * signs * votes)
        weights /= weights.sum()
        selected.add(feature)
    assert tensor_cca.boosted_selection(features, is_match, 6).tolist() == sorted(selected)


def test_with_nothing_to_boost_every_correlation_counts(random):
    clips, options = random.uniform(size=(4, 10, 10, 10)), {"read": steps.Unchanged()}
    boosted, plain = (
        fitted(Recipe(**options, embed=steps.Members(), classify=step), clips[:3], range(3), "clip")
        for step in (steps.BoostedTensorCCA(), steps.TensorCCA())
    )
    assert_allclose(distances(boosted, clips[3:]), distances(plain, clips[3:]))


def observability(a, c, horizon):
    return np.vstack([c @ np.linalg.matrix_power(a, k) for k in range(horizon)])


def plain_system(series, order):
    u, s, vt = np.linalg.svd((series - series.mean(axis=0)).T)
    states = s[:order, None] * vt[:order]
    return np.linalg.lstsq(states[:, :-1].T, states[:, 1:].T)[0].T, u[:, :order]


def test_arma_and_the_martin_distance(random):
    series, step = (
        gaussian_filter(random.normal(size=(3, 40, 8)), (0, 1, 0)),
        steps.Dynamics(order=3),
    )
    points, systems = points_of(step, series), [plain_system(one, 3) for one in series]
    assert_allclose(
        subspace_angles(points["basis"][0], observability(*systems[0], 5)), 0, atol=1e-3
    )
    infinite = [observability(*system, 600) for system in systems]
    expected = [
        [-2 * np.log(np.cos(subspace_angles(a, b))).sum() for b in infinite] for a in infinite
    ]
    assert_allclose(steps.Martin().score(points, points, {}), expected, atol=1e-3)


@pytest.mark.parametrize("classify", [steps.Angles(), steps.Martin()])
def test_arma_tells_the_frequency_of_one_channel_whatever_its_phase(classify, random):
    times, rates = np.arange(32)[:, None], [0.4, 0.8, 1.3] * 2
    waves = [np.sin(rate * times + random.uniform(0, 6)) for rate in rates]
    recipe = Recipe(embed=steps.Dynamics(order=2), classify=classify)
    model = fitted(recipe, waves[:3], range(3), "series")
    assert distances(model, waves[3:]).argmin(axis=1).tolist() == [0, 1, 2]


def test_boosted_tensor_cca_looks_up_the_scores_that_it_would_compute(random):
    clips, step = random.uniform(size=(9, 8, 8, 8)), steps.BoostedTensorCCA(correlations=3)
    points = points_of(steps.Members(), clips)
    gallery = points.labelled(np.arange(9) % 3, None).take([8, 0, 1, 2, 3, 4])
    learnt = step.fit(gallery)
    looked_up = step.score(points.take([7, 5, 6]), gallery, learnt)
    computed = step.score(points_of(steps.Members(), clips[[7, 5, 6]]), gallery, learnt)
    assert_allclose(looked_up, computed, atol=1e-6)
