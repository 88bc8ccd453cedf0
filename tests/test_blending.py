"""Candidates that share an answer, and the score that tells impostors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import graslab as package
from graslab.errors import UserError
from graslab.methods.blending import shared
from graslab.methods.choosing import Chooser
from graslab.methods.matching import Matcher, refitted
from graslab.steps import Ridge
from graslab.steps.classifier import Validation
from graslab.steps.factors import Choice
from tests import literal
from tests.conftest import fitted, samples, scores_of, strokes

LABELS = np.arange(18) % 6
SPANS, COURSE = (Choice(descriptions=(f"own/{name}",)) for name in ("spans", "course"))


def with_losses(losses):
    return {choice: Validation(np.zeros(1, bool), loss) for choice, loss in losses.items()}


def test_close_losses_share_the_answer_and_a_clear_lead_takes_it():
    close = shared(with_losses({SPANS: 22.1, COURSE: 21.8}))
    weight = (21.8 / 22.1) ** 14
    assert [part for _, part in close.parts] == [COURSE, SPANS]
    assert_allclose([s for s, _ in close.parts], np.divide([1, weight], 1 + weight), atol=1e-3)
    assert shared(with_losses({SPANS: 30, COURSE: 21.8})) == COURSE


@pytest.fixture
def blend(random):
    """A gallery with a choice of three parts, and some probes."""
    model = fitted("gpm-plus", strokes(random, LABELS), LABELS, "series", scaling="own")
    names = [c.descriptions for c in model.matcher.candidates(model.gallery)]
    parts = [Choice(descriptions=names[k], ridge=r) for k, r in ((2, 0.05), (2, 0.3), (-1, 0.005))]
    choice = shared(with_losses(dict(zip(parts, (10, 10.2, 10.4), strict=True))))
    probes = model.pipeline.points(samples(strokes(random, LABELS[:6]), "series"))
    return model.gallery.described(choice), probes


def test_a_blend_is_the_weighted_mean_of_its_parts_answers(blend):
    gallery, probes = blend
    expected = 0
    for share, part in gallery.choice.parts:
        own = gallery.take(slice(None)).described(part)
        gram, cross = own.kernel(own), probes.described(part).kernel(own)
        expected += share * (1 - literal.ridge(gram, cross, LABELS, part.ridge))
    found = Matcher(Ridge(ridge=None), gallery).score(probes).distances
    assert len(gallery.choice.parts) == 3
    assert_allclose(1 - found, expected, atol=1e-4)


def test_a_wary_distance_divides_the_indicators_by_the_best_plus_the_unlikeness(blend):
    gallery, probes = blend
    plain, wary = (
        Matcher(Ridge(ridge=None, wary=is_wary), gallery).score(probes).distances
        for is_wary in (False, True)
    )
    kernel = probes.described(gallery.choice).kernel(gallery, part=gallery.choice.parts[0][1])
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


def test_leaving_out_of_a_blend_is_fitting_again(blend):
    gallery, probes = blend
    classifier, allowed = Ridge(ridge=None, wary=True), ~np.eye(6, 18, dtype=bool)
    slow = refitted(classifier, probes.described(gallery.choice), gallery, allowed)
    quick = Matcher(classifier, gallery).score(probes, allowed)
    assert_allclose(quick.distances, slow.distances, atol=1e-3)


def test_a_blend_survives_saving(random):
    model = fitted("gpm-plus", strokes(random, LABELS), LABELS, "series")
    probes = strokes(random, LABELS[:6])
    model.save("model")
    assert model.matcher.choice.parts
    assert_allclose(
        package.load("model").distances(probes), scores_of(model, probes).distances, atol=1e-3
    )


@pytest.mark.parametrize(("count", "batches"), [(100, 10), (800, 4), (2000, 2)])
def test_a_large_gallery_chooses_in_fewer_batches_and_never_with_the_probe(count, batches):
    labels, groups = np.arange(count) * 4 // count, np.arange(count)
    inner = Chooser(labels, groups, ~np.eye(count, dtype=bool), will_thin=True).inner_galleries
    assert batches <= len(inner) <= batches + 1
    assert all(set(own.rows).isdisjoint(own.members) for own in inner)
    assert all(len(own.members) >= min(600, 0.9 * count) for own in inner)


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
