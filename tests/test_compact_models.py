"""Faces as coordinates, and ridge in the primal, against the bases and the literal formula."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from graslab.core.scoring import Candidate
from graslab.steps import Ridge, ShiftedRegions
from graslab.steps.embed import shifts
from graslab.steps.factors import Factor
from graslab.steps.point_store import PointStore
from graslab.steps.points import Points
from tests import literal
from tests.conftest import fitted, gallery_of, portraits, probes_of


def test_the_dictionary_that_stored_models_depend_on_is_unchanged():
    content = Path(shifts.__file__).with_name("region_dictionary.npy").read_bytes()
    assert hashlib.sha256(content).hexdigest().startswith("5dd2033c620e490f")


def test_coordinates_are_the_projectors_in_the_dictionary(random):
    gradient, step = random.normal(size=(2, 16, 22)), ShiftedRegions(coordinates=20)
    bases, (rows, columns) = step.bases(gradient), np.triu_indices(50)
    entries = (bases @ bases.mT)[:, rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
    expected = 127 * entries @ shifts._dictionary()[:, :20] / np.sqrt(12)
    assert_allclose(*step.embed(gradient).values(), expected, atol=0.51)


def test_a_face_takes_under_8_kb_and_its_kernel_follows_that_of_its_bases(random):
    known, asked = portraits(random, 8, -20, 20)
    kernels = []
    for coordinates in (0, 64):
        model = fitted("grm-plus", known, range(8), "image", coordinates=coordinates)
        kernels.append(probes_of(model, asked).kernel(gallery_of(model)).ravel())
    assert gallery_of(model).store.stored_bytes < 8000
    assert np.corrcoef(kernels)[0, 1] > 0.95


def points_of(coordinates, labels=None):
    points = [{Factor("regions", geometry="coordinates"): own} for own in coordinates]
    return Points(PointStore(ShiftedRegions(), points), np.arange(len(points)), labels)


@pytest.mark.parametrize(("count", "stored"), [(12, "weights"), (40, "primal weights")])
def test_ridge_gives_the_formulas_scores_in_the_dual_and_the_primal(random, count, stored):
    coordinates = random.integers(-40, 40, (count + 5, 3, 6), np.int8)
    features = coordinates.reshape(count + 5, -1) / 127 / np.sqrt(3)
    labels = random.permutation(count) % 5
    ridge, gallery = Candidate(Ridge()), points_of(coordinates[:count], labels)
    others, known = points_of(coordinates[count:]), features[:count]
    expected = literal.ridge(known @ known.T, features[count:] @ known.T, labels)
    assert list(ridge.fit(gallery).arrays) == [stored]
    assert_allclose(ridge.fit(gallery).score(others).distances, expected, atol=1e-4)
    for probes in (others, gallery.take([7, 2, 3, 9, 0]).unlabelled()):
        allowed = random.uniform(size=(5, count)) < 0.8
        allowed[range(5), [7, 2, 3, 9, 0]] = False
        quick = ridge.leave_out(probes, gallery, allowed)
        slow = ridge.refitted(probes, gallery, allowed)
        assert_allclose(quick.distances, slow.distances, atol=1e-4)
        assert np.array_equal(*(s.matches[np.isfinite(s.distances)] for s in (quick, slow)))
