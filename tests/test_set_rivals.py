"""Kernel CMSM, MMD, chosen members and bundles, against plain versions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from sklearn.metrics.pairwise import rbf_kernel

from graslab import steps
from graslab.steps.factors import by_name
from tests.conftest import distances, fitted, learnt


def leading(rows, dimension):
    return np.linalg.svd(rows.T)[0][:, :dimension]


def test_kernel_cmsm_is_cmsm_in_explicit_coordinates_of_the_feature_space(random):
    sets = random.normal(size=(7, 8, 5))
    model = fitted("kernel-cmsm", sets[:6], [0, 1, 2] * 2, "set", dimension=2, drop=0.2)
    kernel = rbf_kernel(sets.reshape(-1, 5), gamma=1 / float(learnt(model)["width"]))
    mapped = np.linalg.cholesky(kernel).reshape(7, 8, -1)
    classes = [leading(np.vstack(mapped[c:6:3]), 6) for c in range(3)]
    difference = np.linalg.eigh(sum(b @ b.T for b in classes)).eigenvectors[:, -18:-3]
    *known, probe = (leading(members @ difference, 2) for members in mapped)
    expected = [np.linalg.norm(np.sin(subspace_angles(probe, basis))) for basis in known]
    assert_allclose(distances(model, sets[6:])[0], expected, atol=1e-3)


def test_linear_patches_split_a_circle_and_keep_a_line_whole():
    step, angles = steps.LinearPatches(neighbours=2, bend=1.1), np.arange(60) * np.pi / 30
    assert len(set(step.patches(np.outer(angles, [1, 2])))) == 1
    patch_of = step.patches(np.c_[np.cos(angles), np.sin(angles)])
    # An arc of 14 steps is 1.095 times its chord, and one of 15 is 1.11 times.
    assert np.unique(patch_of, return_counts=True)[1].tolist() == [15] * 4


def test_the_manifold_distance_is_that_of_the_nearest_patches(random):
    centres = random.uniform(0, 50, (3, 2, 1, 12))
    sets = (centres + random.normal(size=(3, 2, 6, 12))).reshape(3, 12, 12)
    model = fitted("mmd", sets[:2], [0, 1], "set", neighbours=5, dimension=2, energy=1)

    def between(x, y):
        a, b = (leading(z - z.mean(axis=0), 2) for z in (x, y))
        e, f = (z.mean(axis=0) - q @ q.T @ z.mean(axis=0) for z, q in ((x, a), (y, b)))
        exemplar = np.linalg.norm(e) * np.linalg.norm(f) / (e @ f)
        return (exemplar + 2 / np.cos(subspace_angles(a, b)).sum()) / 2 - 1

    *known, probe = sets.reshape(3, 2, 6, 12)
    expected = [min(between(x, y) for x in probe for y in patches) for patches in known]
    assert_allclose(distances(model, sets[2:])[0], expected, rtol=1e-4)


def test_the_members_with_the_widest_margins_are_kept(random):
    sets, labels = random.normal(size=(5, 8, 10)), [0, 0, 1, 1]
    model = fitted("chosen-members", sets[:4], labels, "set", dimension=2)

    def closeness(member, other):
        return np.sum((member @ leading(sets[other], 2)) ** 2) / (member @ member)

    kept = sorted(sets[0], key=lambda x: max(closeness(x, 2), closeness(x, 3)) - closeness(x, 1))[
        :4
    ]
    angles = subspace_angles(leading(np.array(kept), 2), leading(sets[4], 2))
    assert distances(model, sets[4:])[0, 0] == pytest.approx(np.linalg.norm(np.sin(angles)), 1e-4)


def test_a_bundle_holds_the_tangent_spaces_of_shifted_faces(random):
    step = steps.Bundle(size="14x16", k=3, spacing=1, equalise=False, gabor_window=0)
    padded = random.integers(0, 256, step.perturbations.padded_size[::-1], np.uint8)
    stored = by_name(step.embed(padded))
    bundle = step.expand(stored)["bundle"]
    for basis, shift in zip(bundle, [(0, 0), (2, 0), (-2, 0), (0, 2), (0, -2)], strict=True):
        moved = np.roll(padded, shift, axis=(0, 1))
        chips = step.perturbations.chips(moved, stored["order"][:4])[:, step.mask].astype(float)
        assert_allclose(subspace_angles(basis, (chips[0] - chips[1:]).T), 0, atol=1e-3)


def test_a_set_does_not_vouch_for_its_own_members():
    """The first set's span is that of its stray members, which no other set of its class has."""
    shared, stray, other = np.eye(4)[:3]
    sets = [[shared, 3 * stray, 3 * stray], [shared + other / 3] * 3, [other] * 3]
    model = fitted("chosen-members", np.array(sets), [0, 0, 1], "set", dimension=1, share=0.3)
    assert_allclose(abs(learnt(model)["spans"][0, :, 0]), shared, atol=1e-6)
