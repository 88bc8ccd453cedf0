import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from pymanopt.manifolds import Grassmann
from scipy.linalg import expm, null_space, subspace_angles

from graslab.geometry import (
    METRICS,
    distance,
    grassmann,
    karcher_mean,
    ordered_basis,
    pairwise_distances,
    principal_angles,
    stiefel,
    tensors,
)
from graslab.geometry.bases import leading_bases, svd
from graslab.geometry.pairwise import float32_error
from tests.conftest import bases, line

E = np.eye(4)
metrics = pytest.mark.parametrize("metric", METRICS)


def planes(first, second):
    a, b = np.cos([first, second]), np.sin([first, second])
    return E[:, :2], np.vstack([np.diag(a), np.diag(b)])


def test_the_six_metrics_by_hand():
    s, t = 0.3, 0.8
    expected = {
        "geodesic": np.hypot(s, t),
        "chordal": np.hypot(np.sin(s), np.sin(t)),
        "fubini-study": np.arccos(np.cos(s) * np.cos(t)),
        "projection-2": np.sin(t),
        "chordal-f": 2 * np.hypot(np.sin(s / 2), np.sin(t / 2)),
        "procrustes": 2 * np.hypot(np.sin(s / 2), np.sin(t / 2)),
        "chordal-2": 2 * np.sin(t / 2),
    }
    assert {name: distance(*planes(s, t), name) for name in METRICS} == pytest.approx(expected)
    assert distance(*planes(s, t), "geodesic", truncate=1) == pytest.approx(s)


@metrics
def test_a_basis_is_at_no_distance_from_itself(metric, random):
    a = np.linalg.qr(random.normal(size=(50, 5))).Q
    assert distance(a, a, metric) < 1e-14
    for stack in (a[None], a[None].astype(np.float32)):
        assert pairwise_distances(stack, stack.copy(), metric)[0, 0] < 1e-14


@metrics
def test_tiny_angles_keep_their_digits(metric):
    assert_allclose(distance(line(0), line(1e-10), metric), 1e-10, rtol=1e-6)
    assert_allclose(pairwise_distances([line(0)], [line(1e-10)], metric), 1e-10, rtol=1e-6)
    assert_allclose(principal_angles(*planes(1e-10, 1.2)), [1e-10, 1.2], rtol=1e-6)


def test_no_direction_is_invented():
    assert_allclose(principal_angles(E[:, [0, 1]], E[:, [0, 2]]), [0, np.pi / 2])
    assert_allclose(principal_angles(E[:, [0, 0]], E[:, [1]]), [np.pi / 2])


def test_an_svd_that_does_not_converge_is_taken_another_way(random, monkeypatch):
    def fail(*args, **options):
        raise np.linalg.LinAlgError("SVD did not converge")

    matrices = random.normal(size=(3, 7, 2)) @ random.normal(size=(3, 2, 4))
    monkeypatch.setattr(np.linalg, "svd", fail)
    u, s, vt = svd(matrices)
    assert_allclose(u * s[:, None] @ vt, matrices, atol=1e-12)
    assert_allclose(s, np.sort(s)[:, ::-1])


def test_a_missing_dimension_is_a_right_angle():
    assert distance(E[:, :1], E[:, :3]) == pytest.approx(2**0.5)
    assert distance(E[:, :1], E[:, :3], truncate=1) == 0
    assert distance(0 * E[:, :1], E[:, :3], "geodesic", truncate=1) == pytest.approx(np.pi / 2)


def test_subspaces_that_must_meet_tie_exactly(random):
    stack = np.linalg.qr(random.normal(size=(3, 25, 21))).Q
    assert not pairwise_distances(stack, stack[::-1], "geodesic", truncate=1).any()


def test_a_tall_set_forms_no_square_matrix(random):
    a, b = np.linalg.qr(random.normal(size=(2, 32_256, 9))).Q
    tracemalloc.start()
    distance(a, b), pairwise_distances([a, b], [b, a]), karcher_mean([a, b])
    stiefel.exp(a, stiefel.project(a, b))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * a.nbytes


def test_bad_input_is_named():
    stack = np.stack([E[:, :2]] * 3)
    stack[2, 0, 0] = np.nan
    with pytest.raises(ValueError, match="basis 2 holds NaN"):
        pairwise_distances(stack)
    with pytest.raises(ValueError, match="basis 0 is not orthonormal"):
        pairwise_distances([2 * E])
    with pytest.raises(ValueError, match="Did you mean 'chordal'"):
        distance(E, E, "cordal")


@given(bases(2))
def test_agreement_with_scipy_and_pymanopt(pair):
    a, b = pair
    assert_allclose(principal_angles(a, b), subspace_angles(a, b)[::-1], atol=1e-7)
    assert_allclose(distance(a, b, "geodesic"), Grassmann(*a.shape).dist(a, b), atol=1e-7)


@metrics
@given(bases(3))
def test_symmetry_and_the_triangle_inequality(metric, triple):
    a, b, c = triple
    assert distance(a, b, metric) == pytest.approx(distance(b, a, metric))
    assert distance(a, c, metric) <= distance(a, b, metric) + distance(b, c, metric) + 1e-12


@metrics
@given(bases(2))
def test_invariance_to_rotation_and_to_the_choice_of_basis(metric, pair):
    (a, b), (_, n, p), random = pair, pair.shape, np.random.default_rng(0)
    q, mix = np.linalg.qr(random.normal(size=(n, n))).Q, random.normal(size=(p, p))
    assert distance(q @ a @ mix, q @ b, metric) == pytest.approx(distance(a, b, metric))


@given(bases(2))
def test_the_grassmann_exponential_undoes_the_logarithm(pair):
    a, b = pair
    tangent = grassmann.log(a, b)
    assert_allclose(a.T @ tangent, 0, atol=1e-10)
    assert grassmann.inner(a, tangent, tangent) == pytest.approx(distance(a, b, "geodesic") ** 2)
    assert distance(grassmann.exp(a, tangent), b) < 1e-9


def test_the_logarithm_at_a_right_angle():
    assert np.linalg.norm(grassmann.log(E[:2, :1], E[:2, 1:2])) == pytest.approx(np.pi / 2)


@given(bases(2))
def test_stiefel_projection_metric_and_exponential(pair):
    y, z = pair
    n, p = y.shape
    tangent, rest = stiefel.project(y, z), null_space(y.T)
    assert_allclose(tangent, y @ (y.T @ z - z.T @ y) / 2 + (np.eye(n) - y @ y.T) @ z, atol=1e-12)
    assert_allclose(np.sum(tangent * stiefel.project_normal(y, z)), 0, atol=1e-12)
    a, b = y.T @ tangent, rest.T @ tangent
    assert stiefel.inner(y, tangent, tangent) == pytest.approx(np.sum(a**2) / 2 + np.sum(b**2))
    rotation = expm(np.block([[a, -b.T], [b, np.zeros((n - p, n - p))]]))  # (3.70)
    assert_allclose(stiefel.exp(y, tangent), np.hstack([y, rest]) @ rotation[:, :p], atol=1e-10)


@pytest.mark.parametrize("signs", [(1, 1, 1), (1, -1, 1), (-1, -1, 1)])
def test_the_karcher_mean_of_lines(signs):
    mean = karcher_mean([s * line(t) for s, t in zip(signs, (0, 0.3, 0.9), strict=True)])
    assert mean.converged
    assert distance(mean.point, line(0.4)) < 1e-9


def test_a_karcher_mean_is_stationary_or_says_that_it_is_not(random):
    stack = np.linalg.qr(random.normal(size=(6, 10, 3))).Q
    assert not karcher_mean(stack, max_steps=2).converged
    mean = karcher_mean(stack)
    assert mean.converged
    assert_allclose(grassmann.log(mean.point, stack).mean(axis=0), 0, atol=1e-8)


@pytest.mark.parametrize("condition", [1, 1e4, 1e8])
def test_an_ordered_basis_is_the_q_of_qr(condition, random):
    u, _, vt = np.linalg.svd(random.normal(size=(40, 8)), full_matrices=False)
    matrix = u * np.geomspace(1, 1 / condition, 8) @ vt
    q, r = np.linalg.qr(matrix)
    ours = ordered_basis(matrix)
    assert_allclose(ours.T @ ours, np.eye(8), atol=1e-9)
    assert_allclose(ours, q * np.sign(np.diag(r)), atol=1e-6)


def test_a_dependent_column_becomes_zero_in_its_place():
    assert_allclose(ordered_basis(E[:, [0, 0, 1]]), E[:, [0, 0, 1]] * [1, 0, 1])


def test_leading_bases_agree_with_the_svd(random):
    matrices = random.normal(size=(2, 20, 6))
    matrices[1, :, 2:] = 0
    full, thin = leading_bases(matrices, 3)
    assert distance(full, np.linalg.svd(matrices[0]).U[:, :3]) < 1e-10
    assert distance(thin, matrices[1]) < 1e-10


@pytest.mark.parametrize("shape", [(4, 5), (3, 4, 5), (2, 3, 4, 3)])
def test_tensor_algebra(shape, random):
    a = random.normal(size=shape)
    rebuilt, factors = tensors.hosvd(a)
    for mode, (u, v) in enumerate(zip(factors, tensors.modified_hosvd(a), strict=True)):
        unfolded, m = tensors.unfold(a, mode), random.normal(size=(2, shape[mode]))
        assert_allclose(tensors.fold(unfolded, mode, shape), a)
        assert_allclose(tensors.unfold(tensors.mode_product(a, m, mode), mode), m @ unfolded)
        assert_allclose(unfolded @ v @ v.T, unfolded, atol=1e-12)
        rebuilt = tensors.mode_product(rebuilt, u, mode)
    assert_allclose(rebuilt, a, atol=1e-12)


def test_unit_columns_that_are_not_orthogonal_are_refused():
    slanted = np.column_stack([E[0], (E[0] + E[1]) / 2**0.5])
    with pytest.raises(ValueError, match="basis 1 is not orthonormal"):
        pairwise_distances([E[:, :2], slanted])
    for call in (grassmann.log, grassmann.exp, grassmann.project, stiefel.exp, stiefel.project):
        with pytest.raises(ValueError, match="orthonormal"):
            call(slanted, E[:, 2:])
    with pytest.raises(ValueError, match="orthonormal"):
        grassmann.log(E[:, :2], slanted)
    for call in (grassmann.exp, stiefel.exp):
        with pytest.raises(ValueError, match="not tangent"):
            call(E[:, :2], E[:, :2])


def test_complex_subspaces_are_refused():
    a, b = np.array([[[1], [1j]], [[1], [-1j]]]) / 2**0.5
    for call in (principal_angles, distance, grassmann.log):
        with pytest.raises(ValueError, match="complex"):
            call(a, b)
    with pytest.raises(ValueError, match="complex"):
        pairwise_distances([a], [b])


def test_the_modified_core_has_the_printed_sizes_and_rebuilds_the_tensor(random):
    a = random.normal(size=(2, 3, 4))
    rebuilt, factors = tensors.modified_core(a)
    assert rebuilt.shape == (3 * 4, 2 * 4, 2 * 3)
    for mode, (v, basis) in enumerate(zip(factors, tensors.modified_hosvd(a), strict=True)):
        assert distance(v, basis) < 1e-9
        rebuilt = tensors.mode_product(rebuilt, v.T, mode)
    assert_allclose(rebuilt, a, atol=1e-12)
    with pytest.raises(ValueError, match="past the limit"):
        tensors.modified_core(np.zeros((40, 40, 40)))


@pytest.mark.parametrize("condition", [1, 30, 1e3, 1e8])
def test_an_ordered_basis_in_float32_is_as_good_as_a_rounded_one(condition, random):
    u, _, vt = np.linalg.svd(random.normal(size=(400, 20)), full_matrices=False)
    matrix = u * np.geomspace(1, 1 / condition, 20) @ vt
    exact, single = ordered_basis(matrix), ordered_basis(matrix, np.float32)
    assert single.dtype == np.float32
    assert abs(np.sum((exact.T @ single) ** 2) - 20) < float32_error(20) / 4
