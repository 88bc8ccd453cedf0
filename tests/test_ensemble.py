"""Ensembles of ridge regressions, and the score that tells impostors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import graslab as package
from graslab.core.ensemble import Ensemble
from graslab.core.scoring import Candidate
from graslab.core.search_space import SearchSpace
from graslab.core.splits import training_sets
from graslab.errors import UserError
from graslab.steps import Ridge
from graslab.steps.factors import Representations
from tests import literal
from tests.conftest import fitted, gallery_of, probes_of, scores_of, selected, strokes

LABELS = np.arange(18) % 6
SPANS, COURSE = (Candidate(Ridge(), Representations((name,))) for name in ("spans", "course"))


def test_close_losses_share_the_answer_and_a_clear_lead_takes_it():
    shares, used, _ = zip(*Ensemble.of({SPANS: 22.1, COURSE: 21.8}).classifier.members, strict=True)
    weight = (21.8 / 22.1) ** 14
    assert used == (COURSE.representations, SPANS.representations)
    assert_allclose(shares, np.divide([1, weight], 1 + weight), atol=1e-3)
    assert Ensemble.of({SPANS: 30, COURSE: 21.8}) is COURSE


def test_an_ensemble_keeps_the_mirror_image_if_any_member_uses_it():
    mirrored = Candidate(Ridge(), Representations(("course",), mirrored=True))
    ensemble = Ensemble.of({SPANS: 10, mirrored: 10})
    assert ensemble.representations == Representations(("spans", "course"), mirrored=True)


@pytest.fixture
def sides(random):
    model = fitted("gpm-plus", strokes(random, LABELS), LABELS, "series", scaling="own")
    return gallery_of(model), probes_of(model, strokes(random, LABELS[:6]))


def ensemble_of_three(gallery, wary=False):
    space = SearchSpace(Ridge(ridge=None, wary=wary), gallery.store)
    on_offer = space.representations(gallery)
    members = [space.candidate(on_offer[k], r) for k, r in ((2, 0.05), (2, 0.3), (-1, 0.005))]
    return Ensemble.of(dict(zip(members, (10, 10.2, 10.4), strict=True)))


def test_an_ensemble_is_the_weighted_mean_of_its_members_answers(sides):
    (gallery, probes), expected = sides, 0
    ensemble = ensemble_of_three(gallery)
    for share, representations, penalty in ensemble.classifier.members:
        own = gallery.take(slice(None)).using(representations)
        gram, cross = own.kernel(own), probes.using(representations).kernel(own)
        expected += share * (1 - literal.ridge(gram, cross, LABELS, penalty))
    assert len(ensemble.classifier.members) == 3
    assert_allclose(1 - ensemble.fit(gallery).score(probes).distances, expected, atol=1e-4)


def test_a_wary_distance_divides_the_indicators_by_the_best_plus_the_unlikeness(sides):
    gallery, probes = sides
    ensembles = [ensemble_of_three(gallery, is_wary) for is_wary in (False, True)]
    plain, wary = (ensemble.fit(gallery).score(probes).distances for ensemble in ensembles)
    best = ensembles[0].classifier.members[0].representations
    kernel = probes.using(best).kernel(gallery.using(best))
    for row, before, after in zip(kernel, plain, wary, strict=True):
        likeness = row[before.argmin() == LABELS].max()
        divisor = 1 - before.min() + np.sqrt(1 - likeness)
        assert_allclose(after, 1 - (1 - before) / divisor, atol=1e-5)


def test_a_wary_distance_takes_the_likeness_of_the_best_class_and_not_of_the_nearest(random):
    """In noise, the class that the regression prefers is often not that of the nearest sample."""
    sets, labels = random.normal(size=(60, 1, 5)), np.arange(30) % 3
    plain, wary = (
        package.fit(
            sets[:30], labels, "projection-ridge", kind="set", overrides={"wary": w}, jobs=1
        )
        for w in (False, True)
    )
    lines = sets[:, 0] / np.linalg.norm(sets[:, 0], axis=1, keepdims=True)
    kernel, indicators = (lines[30:] @ lines[:30].T) ** 2, 1 - plain.distances(sets[30:])
    best = indicators.argmax(axis=1)
    likeness = np.where(best[:, None] == labels, kernel, 0).max(axis=1)
    divisors = indicators.max(axis=1) + np.sqrt(1 - likeness)
    assert (best != labels[kernel.argmax(axis=1)]).any()
    assert_allclose(wary.distances(sets[30:]), 1 - indicators / divisors[:, None], atol=1e-4)


def test_leaving_out_of_an_ensemble_is_fitting_again(sides):
    gallery, probes = sides
    ensemble, allowed = ensemble_of_three(gallery, wary=True), ~np.eye(6, 18, dtype=bool)
    slow = ensemble.refitted(probes, gallery, allowed)
    quick = ensemble.leave_out(probes, gallery, allowed)
    assert_allclose(quick.distances, slow.distances, atol=1e-3)


def test_an_ensemble_survives_saving(random):
    model = fitted("gpm-plus", strokes(random, LABELS), LABELS, "series")
    probes = strokes(random, LABELS[:6])
    model.save("model")
    assert isinstance(selected(model).classifier, Ensemble)
    assert_allclose(
        package.load("model").distances(probes), scores_of(model, probes).distances, atol=1e-3
    )


@pytest.mark.parametrize(("count", "batches"), [(100, 10), (800, 4), (2000, 2)])
def test_a_large_gallery_chooses_in_fewer_batches_and_never_with_the_probe(count, batches):
    labels, groups = np.arange(count) * 4 // count, np.arange(count)
    sets = training_sets(labels, groups, ~np.eye(count, dtype=bool), will_subsample=True)
    assert batches <= len(sets) <= batches + 1
    assert all(set(rows).isdisjoint(members) for rows, members in sets)
    assert all(len(members) >= min(600, 0.9 * count) for _, members in sets)


def test_a_threshold_that_would_refuse_most_known_samples_is_refused_with_the_trade_off(random):
    labels = np.arange(60) % 12
    model = package.fit(random.normal(size=(60, 20, 2)), labels, kind="series", jobs=1)
    with pytest.raises(
        UserError, match=r"(?s)would be refused too.*90% of impostors, \d+% of known"
    ):
        model.threshold(20)


def test_identify_prints_both_expected_rates(graslab, random):
    np.savez("strokes.npz", X=[series[:20] for series in strokes(random, LABELS)], y=LABELS)
    graslab("fit", "strokes.npz", "--kind", "series", "--out", "model")
    said = graslab("identify", "model", "strokes.npz", "--false-accepts", 60)
    words = " ".join((said.out + said.err).split())
    assert "at most 60% pass on average" in words
    assert f"about {package.load('model').known_accepted(60):.0f}% pass" in words
