"""The laws of paths, transport and averages."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes

from graslab.geometry import (
    distance,
    grassmann,
    k_means,
    karcher_mean,
    median,
    principal_angles,
    stiefel,
    tangent_pca,
)
from tests.conftest import bases, line

shares = st.floats(0, 1)


def arc(a, b):
    return distance(a, b, "geodesic")


def around(centre, radius, count, random):
    tangents = grassmann.random_tangent(np.broadcast_to(centre, (count, *centre.shape)), random)
    return grassmann.exp(centre, radius * tangents)


@given(bases(2), shares)
def test_a_geodesic_covers_its_length_at_an_even_pace(points, t):
    y, x = points
    start, between, end = grassmann.geodesic(y, x, [0, t, 1])
    assert_allclose(start, y, atol=1e-9)
    expected = [t * arc(y, x), (1 - t) * arc(y, x), 0]
    assert_allclose([arc(y, between), arc(between, x), arc(end, x)], expected, atol=1e-6)


@given(bases(2))
def test_transport_keeps_inner_products_and_carries_a_geodesics_own_velocity(points):
    y, x = points
    a, b = (grassmann.random_tangent(y, seed) for seed in (0, 1))
    moved_a, moved_b = grassmann.transport(y, x, np.stack([a, b]))
    assert_allclose(x.T @ moved_a, 0, atol=1e-8)
    assert grassmann.inner(x, moved_a, moved_b) == pytest.approx(grassmann.inner(y, a, b))
    assert_allclose(grassmann.transport(x, y, moved_a), a, atol=1e-8)
    assert_allclose(grassmann.transport(y, x, grassmann.log(y, x)), -grassmann.log(x, y), atol=1e-8)


def test_transport_is_the_limit_of_projecting_step_by_step():
    y, x = grassmann.random_point(7, 3, 2, seed=0)
    vector = start = grassmann.random_tangent(y, 1)
    for point in grassmann.geodesic(y, x, np.linspace(0, 1, 2000)):
        vector = grassmann.project(point, vector)
    assert_allclose(grassmann.transport(y, point, start), vector, atol=1e-3)


def test_random_points_are_uniform_and_repeat_with_their_seed():
    points = stiefel.random_point(5, 2, 4000, seed=0)
    assert_allclose(points.mean(axis=0), 0, atol=0.03)
    assert_allclose((points @ points.mT).mean(axis=0), np.eye(5) * 2 / 5, atol=0.02)
    assert_allclose(points[0], grassmann.random_point(5, 2, seed=0))


@given(bases(2))
def test_the_procrustes_metric_is_the_residual_of_the_best_rotation(points):
    a, b = points
    residual = np.linalg.norm(a @ orthogonal_procrustes(a, b)[0] - b)
    assert distance(a, b, "procrustes") == pytest.approx(residual)


@given(bases(2), st.floats(0, 2))
def test_the_stiefel_logarithm_undoes_the_exponential(points, length):
    y, other = points
    tangent = stiefel.project(y, other)
    tangent *= length / np.sqrt(stiefel.inner(y, tangent, tangent))
    x = stiefel.exp(y, tangent)
    assert_allclose(stiefel.log(y, np.stack([x, y])), [tangent, 0 * y], atol=1e-8)
    assert_allclose(stiefel.geodesic(y, x, [0.5, 1]), [stiefel.exp(y, tangent / 2), x], atol=1e-8)


def test_opposite_frames_have_no_logarithm():
    with pytest.raises(ValueError, match="too far apart"):
        stiefel.log(np.eye(3, 1), -np.eye(3, 1))


def test_angles_in_a_batch_are_those_of_each_pair(random):
    a, b = random.normal(size=(3, 1, 6, 4)), random.normal(size=(2, 6, 3))
    expected = [[principal_angles(x, y) for y in b] for (x,) in a]
    assert_allclose(principal_angles(a, b), expected, atol=1e-12)
    b[1, :, 2] = b[1, :, 0]
    lower = [*principal_angles(a[0, 0], b[1]), np.pi / 2]
    assert_allclose(principal_angles(a[0, 0], b), [expected[0][0], lower], atol=1e-12)


@given(bases(2), shares)
def test_a_weighted_mean_of_two_lies_on_their_geodesic(points, t):
    near = grassmann.geodesic(*points, [0, 0.4])
    mean = karcher_mean(near, weights=[1 - t, t]).point
    assert arc(mean, grassmann.geodesic(*near, t)) < 1e-5


@pytest.mark.parametrize("average", [karcher_mean, median])
def test_a_weight_counts_as_repeats_and_must_make_sense(average, random):
    points = around(np.eye(6, 2), 0.4, 5, random)
    weighted = average(points, weights=[2, 1, 1, 1, 0]).point
    assert arc(weighted, average(points[[0, 0, 1, 2, 3]]).point) < 1e-6
    with pytest.raises(ValueError, match="none negative"):
        average(points, weights=[1, 1, 1, 1, -1])


def test_the_median_of_lines_is_the_middle_one_and_none_near_it_is_better(random):
    assert arc(median([line(t) for t in (0, 0.1, 1.2)]).point, line(0.1)) < 1e-7
    points = around(np.eye(6, 2), 0.5, 9, random)
    found = median(points)
    totals = [sum(arc(x, p) for p in points) for x in around(found.point, 0.01, 20, random)]
    assert found.converged
    assert sum(arc(found.point, p) for p in points) < min(totals)


def test_tangent_pca_finds_a_geodesic_and_rebuilds_its_points(random):
    y, x = around(np.eye(8, 3), 0.4, 2, random)
    times = np.array([0, 0.2, 0.9, 1])
    pca = tangent_pca(grassmann.geodesic(y, x, times))
    assert pca.variances == pytest.approx([times.var() * arc(y, x) ** 2])
    cloud = around(y, 0.3, 10, random)
    pca = tangent_pca(cloud)
    assert max(map(arc, pca.inverse_transform(pca.transform(cloud)), cloud)) < 1e-6
    assert tangent_pca(cloud, 2).transform(cloud).var(axis=0) == pytest.approx(pca.variances[:2])


def test_k_means_recovers_clusters(random):
    centres = grassmann.random_point(10, 2, 3, random)
    points = np.concatenate([around(centre, 0.2, 8, random) for centre in centres])
    found = k_means(points, 3)
    labels = found.labels.reshape(3, 8)
    assert (labels == labels[:, :1]).all()
    assert max(map(arc, found.centres[labels[:, 0]], centres)) < 0.12
    squares = [arc(p, c) ** 2 for p, c in zip(points, found.centres[found.labels], strict=True)]
    assert found.inertia == pytest.approx(sum(squares))
