"""The ridge's closed forms against plain algebra, and its estimates of memory."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from graslab.core import nystroem
from graslab.core.ensemble import Ensemble
from graslab.core.open_set import OpenSet
from graslab.core.scoring import Candidate
from graslab.steps import Logistic, Points, Ridge
from graslab.steps.classifier import USUAL_BLOCK
from graslab.steps.classify import ridge, ridge_solutions
from graslab.steps.embed.plain import Vector
from graslab.steps.factors import Factor, Representations
from graslab.steps.groups import Groups
from graslab.steps.kernels import UNIT_IN_BYTES
from graslab.steps.point_store import PointStore

LABELS = np.repeat([0, 1, 2], [18, 8, 4])
PENALTY = 0.3


def points(random, count, is_primal, width=5):
    rows = random.normal(size=(count, width))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    if is_primal:
        held = [{nystroem.COORDINATES: np.float16(UNIT_IN_BYTES * row[None])} for row in rows]
    else:
        held = [{Factor(geometry="vectors"): np.float32(row)} for row in rows]
    return Points.of(PointStore(Vector(), held))


def plain_indicators(probes, gallery, kept):
    """k (K + ridge I)^-1 Y, and the balance of each class, from the kept samples alone."""
    gram, labels = gallery.kernel(gallery)[np.ix_(kept, kept)], gallery.labels[kept]
    weights = np.linalg.solve(gram + PENALTY * np.eye(len(labels)), np.eye(3)[labels])
    sizes = np.bincount(labels, minlength=3)
    balances = np.sqrt(sizes[sizes > 0].mean() / np.where(sizes, sizes, np.nan))
    return probes.kernel(gallery)[:, kept] @ weights, balances


@pytest.mark.parametrize("is_primal", [False, True])
@pytest.mark.parametrize("are_own", [False, True])
def test_leaving_out_few_or_many_is_solving_without_them(random, monkeypatch, is_primal, are_own):
    monkeypatch.setattr(ridge_solutions, "ROWS_AT_ONCE", 4)
    monkeypatch.setattr(ridge_solutions, "COORDINATES_AT_ONCE", 7)
    gallery = points(random, 30, is_primal).labelled(LABELS, Groups(np.arange(30)))
    probes = (
        gallery.take([3, 0, 9, 29, 5]).unlabelled() if are_own else points(random, 5, is_primal)
    )
    allowed = np.ones((5, 30), bool)
    for row, left_out in zip(allowed, ([3], [0, 20], range(6, 22), range(26, 30), []), strict=True):
        row[list(left_out)] = False
    found = Ridge(ridge=PENALTY).leave_out(probes, gallery, allowed)
    for row, kept in enumerate(allowed):
        indicators, balances = plain_indicators(probes, gallery, kept)
        expected = np.where(np.isfinite(balances), 1 - indicators[row] * balances, np.inf)
        assert_allclose(found.distances[row], expected, atol=1e-4)
    whole = Candidate(Ridge(ridge=PENALTY)).fit(gallery).score(probes)
    assert_allclose(whole.distances[-1], found.distances[-1], atol=1e-4)
    assert np.array_equal(whole.matches[-1], found.matches[-1])


def test_probes_may_share_a_store_with_a_gallery_that_holds_only_some_of_them(random):
    every = points(random, 33, False).labelled(np.r_[LABELS, 0, 1, 2], Groups(np.arange(33)))
    gallery, probes = every.take(slice(30)), every.take([4, 31, 32]).unlabelled()
    kept = np.arange(30) != 4
    indicators, balances = plain_indicators(probes, gallery, kept)
    found = Ridge(ridge=PENALTY).leave_out(probes, gallery, np.tile(kept, (3, 1)))
    assert_allclose(found.distances, 1 - indicators * balances, atol=1e-4)


@pytest.mark.parametrize("classifier", [Ridge(ridge=PENALTY), Logistic(ridge=1)])
def test_an_impostor_is_scored_without_its_batch_of_classes(random, classifier):
    """A classifier that must be fitted again leaves out every tenth class at once."""
    labels = np.arange(26) % 13
    gallery = points(random, 26, False).labelled(labels, Groups(np.arange(26)))
    batches = labels % 10 if isinstance(classifier, Logistic) else labels
    allowed = batches[:, None] != batches
    scores = Candidate(classifier).leave_out(gallery.unlabelled(), gallery, allowed)
    found = OpenSet.fit(Candidate(classifier), gallery)
    assert_allclose(found.distances, scores.distances.min(axis=1), atol=1e-4)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("is_linked", [False, True])
def test_cross_validation_in_closed_form_is_solving_without_each_fold(random, size, is_linked):
    folds = np.arange(30) // size
    links = np.fromiter(({k // 2} for k in range(30)), object) if is_linked else None
    gallery = points(random, 30, False).labelled(LABELS, Groups(folds, links))
    apart = gallery.table.apart(folds)
    left_out = np.array([plain_indicators(gallery, gallery, apart[k])[0][k] for k in range(30)])
    _, balances = plain_indicators(gallery, gallery, np.ones(30, bool))
    found = Ridge(ridge=PENALTY).cross_validate(gallery, folds)
    assert found.loss == pytest.approx(np.sum((np.eye(3)[LABELS] - left_out) ** 2), rel=1e-4)
    assert np.array_equal(found.missed, (left_out * balances).argmax(axis=1) != LABELS)


def test_the_penalties_on_offer_are_those_of_the_manual():
    assert Ridge(ridge=None).penalties() == (0.05, 0.005, 0.3)
    assert (Ridge().penalty, Ridge(ridge=None).penalty, Ridge().landmarks) == (0.05, 0.05, 0)


@pytest.mark.parametrize(("is_primal", "count", "width"), [(False, 700, 5), (True, 1200, 500)])
def test_the_estimate_of_memory_covers_a_fit_and_is_not_far_above_it(
    random, monkeypatch, is_primal, count, width
):
    monkeypatch.setattr(ridge, "PAIRS_AT_ONCE", 2**17)
    labels, groups = np.arange(count) % 3, Groups(np.arange(count))
    gallery = points(random, count, is_primal, width).labelled(labels, groups)
    cost, allowed = Ridge().cost(count, gallery, leaves_out=True), ~np.eye(count, dtype=bool)
    Ridge().fit(gallery.take(slice(9)))  # which imports what it needs
    tracemalloc.start()
    Ridge().leave_out(gallery.unlabelled(), gallery, allowed)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.7 * peak < cost.memory < 2 * peak
    assert cost.is_one_piece
    assert count <= cost.block <= max(count, ridge.MASKS_AT_ONCE / count)
    assert Ridge().cost(count, gallery, leaves_out=False) == replace(
        cost, block=USUAL_BLOCK, is_one_piece=False
    )


@pytest.mark.parametrize(
    ("landmarks", "samples", "classes", "count"),
    [
        (1000, 2500, 2, 0),
        (1000, 2501, 2, 1000),
        (0, 9000, 2, 0),
        (1, 9000, 7, 14),
        (1000, 2800, 700, 1400),
        (1000, 2799, 700, 0),
    ],
)
def test_a_large_gallery_has_landmarks_unless_most_samples_would_be_one(
    landmarks, samples, classes, count
):
    assert nystroem.landmark_count(Ridge(landmarks=landmarks), samples, classes) == count


def test_a_large_gallery_keeps_the_best_members_main_representations():
    best = Representations.weighted({"a": 2, "b": 0.11, "c": 0.1})
    members = [(0.6, best, 0.005), (0.4, Representations(("d",)), 0.05)]
    ensemble = Ensemble(members=members, ridge=0.005, landmarks=100)
    found = nystroem.scaled_up(Candidate(ensemble, ensemble.representations), 3000, 2)
    assert found.representations == Representations.weighted({"a": 2, "b": 0.11})
    assert (found.classifier.count, found.classifier.ridge) == (100, 0.005)


def test_an_ensemble_weighs_its_members_by_the_fourteenth_power_of_their_losses():
    candidates = [Candidate(Ridge(), Representations((str(k),))) for k in range(10)]
    losses = np.array([10.5, 10, 11.7, 11.9])
    members = Ensemble.of(dict(zip(candidates, losses, strict=False))).classifier.members
    weights = (10 / np.array([10, 10.5, 11.7])) ** 14
    assert [member.share for member in members] == (weights / weights.sum()).round(3).tolist()
    assert len(Ensemble.of(dict.fromkeys(candidates, 1.0)).classifier.members) == 8
