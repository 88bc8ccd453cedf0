"""The fast all-pairs routes against `distance`, pair by pair."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from graslab.geometry import (
    METRICS,
    arcs,
    binet_cauchy_kernel,
    distance,
    grassmann,
    kernels,
    pairwise_distances,
    product_distances,
    projection_kernel,
)
from graslab.geometry.pairwise import float32_error
from graslab.geometry.vectors import gaussian_kernel


def stack(random, *shape):
    return np.linalg.qr(random.normal(size=shape)).Q


def plain(a, b, *arguments):
    return np.array([[distance(x, y, *arguments) for y in b] for x in a])


@pytest.fixture
def small_tiles(monkeypatch):
    sizes = {"TILE_COLUMNS": 8, "BAND_BYTES": 2500, "PROJECTOR_BLOCK": 5, "PROJECTOR_COUNT": 4}
    for name, size in sizes.items():
        monkeypatch.setattr(kernels, name, size)


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("truncate", [None, 1, 3])
@pytest.mark.parametrize(("dtype", "tolerance"), [(float, 1e-7), (np.float32, 1e-5)])
def test_every_metric_with_padded_bases(metric, truncate, dtype, tolerance, random):
    a, b = stack(random, 9, 14, 4).astype(dtype), stack(random, 7, 14, 3).astype(dtype)
    a[0], a[1, :, 1], b[2, :, 1:] = 0, 0, 0
    for other, given in ((b, b), (a, None)):
        ours = pairwise_distances(a, given, metric, truncate)
        assert_allclose(ours, plain(a, other, metric, truncate), atol=tolerance)


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("route", [kernels.overlaps_by_stacking, kernels.overlaps_by_projectors])
def test_both_routes(route, random):
    a, b = stack(random, 9, 14, 4), stack(random, 7, 14, 3)
    for other in (a, b):
        assert_allclose(route(a, other), [[np.sum((x.T @ y) ** 2) for y in other] for x in a])


@pytest.mark.parametrize("route", [kernels.overlaps_by_stacking, kernels.overlaps_by_projectors])
@pytest.mark.parametrize(("n", "p"), [(640, 20), (195, 100), (3900, 16), (1024, 1)])
def test_float32_stays_within_the_error_that_refinement_assumes(route, n, p, random):
    common = 3 + random.normal(size=(n, p))  # alike and far from centred, as images are
    a = np.linalg.qr(common + 0.2 * random.normal(size=(6, n, p))).Q.astype(np.float32)
    exact = p - plain(a, a) ** 2
    assert abs(route(a, a.copy()) - exact).max() < float32_error(p)


@pytest.mark.parametrize("metric", ["chordal", "geodesic"])
@pytest.mark.parametrize("crowd", [0, 11_000])
def test_near_ties_rank_as_in_float64(metric, crowd, random):
    probe, centre = stack(random, 2, 40, 5)
    centre = grassmann.exp(probe, 0.3 * grassmann.log(probe, centre))
    rivals = np.linalg.qr(centre + 1e-7 * random.normal(size=(30, 40, 5))).Q
    gallery = np.vstack([rivals, stack(random, crowd, 40, 5)]).astype(np.float32)
    probes = probe[None].astype(np.float32)
    expected = plain(probes, gallery[:30], metric)[0].argsort()
    assert_array_equal(pairwise_distances(probes, gallery, metric)[0].argsort()[:10], expected[:10])


def test_kernels(random):
    a = stack(random, 5, 8, 3)
    assert_allclose(projection_kernel(a), [[np.sum((x.T @ y) ** 2) for y in a] for x in a])
    assert_allclose(binet_cauchy_kernel(a), [[np.linalg.det(x.T @ y) ** 2 for y in a] for x in a])


def test_an_empty_stack(random):
    assert pairwise_distances(np.empty((0, 8, 3)), stack(random, 5, 8, 3)).shape == (0, 5)


def test_an_array_of_factors(random):
    a, b = stack(random, 2, 3, 5, 8, 2)
    expected = np.sqrt(sum(plain(x, y) ** 2 for x, y in zip(a, b, strict=True)))
    assert_allclose(product_distances(a, b), expected)


@pytest.mark.parametrize("few", [0, 400])
def test_many_small_factors(random, monkeypatch, few):
    monkeypatch.setattr(kernels, "FEW_COLUMNS", few)
    monkeypatch.setattr(kernels, "TRIANGLE_ENTRIES", 100)
    a, b = stack(random, 6, 7, 9, 3), stack(random, 4, 7, 9, 2)
    for other in (a, b):
        expected = [[np.sum((x.mT @ y) ** 2) for y in other] for x in a]
        assert_allclose(kernels.summed_overlaps(a, other), expected)


def test_a_gaussian_kernel_keeps_its_digits_far_from_the_origin(random):
    a, b = (1000 + random.normal(size=(2, 6, 50))).astype(np.float32)
    expected = np.exp(-np.sum((a[:, None].astype(float) - b) ** 2, axis=2) / 100)
    np.testing.assert_allclose(gaussian_kernel(a, b, 100), expected, atol=1e-5)


def test_threads_change_no_distance(random):
    bases = np.linalg.qr(random.normal(size=(300, 40, 8))).Q
    serial = pairwise_distances(bases, metric="geodesic")
    with threadpool_limits(2):
        assert np.allclose(pairwise_distances(bases, metric="geodesic"), serial, atol=1e-12)


@pytest.mark.parametrize("p", [1, 2, 7, 20, arcs.WIDEST])
def test_the_integral_for_arcs_gives_the_sum_of_the_squared_angles(p, random):
    u, v = np.linalg.qr(random.normal(size=(2, 60, p, p))).Q
    cosines = random.uniform(size=(60, p)) ** random.choice([0.01, 1, 30], (60, 1))
    cosines[:4] = np.array([0, 1, 1e-15, 1e-7])[:, None]
    cosines[4:8, p // 2 :] = 0
    products = u * cosines[:, None] @ v
    products[8] = np.diag(cosines[4])
    products = products.astype(np.float32)
    exact = np.sum(np.arccos(np.linalg.svdvals(products.astype(float)).clip(max=1)) ** 2, axis=1)
    quick = arcs.squared_arcs(np.moveaxis(products, 0, -1).copy())
    assert abs(quick - exact).max() < float32_error(p)


def test_float32_arcs_between_padded_bases_are_the_plain_ones(random):
    bases = np.linalg.qr(random.normal(size=(12, 30, 6))).Q * (
        np.arange(6) < np.arange(1, 13)[:, None, None]
    )
    plain = [[distance(a, b, "geodesic") for b in bases] for a in bases]
    assert_allclose(
        pairwise_distances(bases.astype(np.float32), None, "geodesic"), plain, atol=1e-5
    )
