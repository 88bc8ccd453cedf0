"""Which candidates cross-validation tries, and which of them it selects."""

import numpy as np
import pytest

from graslab.core import held_out, selection
from graslab.core.calibration import Calibration
from graslab.core.scoring import Candidate
from graslab.core.search_space import SearchSpace, cut_down
from graslab.steps import Nearest, Points, Ridge, Scores
from graslab.steps.classifier import Validation
from graslab.steps.embed.plain import Vector
from graslab.steps.factors import Factor, Representations
from graslab.steps.groups import Groups
from graslab.steps.point_store import PointStore

LABELS = np.arange(40) % 2


def gallery(random, labels=LABELS, **signals):
    """Each named representation holds so much of the label, in noise."""
    points = [
        {
            Factor(description=name, geometry="vectors"): np.float32(
                signal * np.eye(4)[label] + random.normal(0, 0.3, 4)
            )
            for name, signal in signals.items()
        }
        for label in labels
    ]
    return Points.of(PointStore(Vector(), points)).labelled(labels, Groups(np.arange(len(labels))))


def offered(points):
    return [
        "".join(one.names) for one in SearchSpace(Ridge(), points.store).representations(points)
    ]


def test_up_to_four_representations_are_combined_in_every_way_and_more_are_not(random):
    assert offered(gallery(random, a=1, b=1, c=1)) == ["abc", "ab", "ac", "bc", "a", "b", "c"]
    assert len(offered(gallery(random, **dict.fromkeys("abcd", 1)))) == 15
    assert offered(gallery(random, **dict.fromkeys("abcde", 1))) == ["abcde", *"abcde"]


@pytest.mark.parametrize(("present", "expected"), [(10, ["ab", "a", "b"]), (9, ["a"])])
def test_a_representation_that_is_mostly_blank_is_not_on_offer(random, present, expected):
    a, b = (Factor(description=name, geometry="subspaces") for name in "ab")
    line = np.eye(3, 1, dtype=np.float32)
    held = [{a: line, b: line * (k < present)} for k in range(40)]
    assert offered(Points.of(PointStore(Vector(), held))) == expected


@pytest.mark.parametrize(
    ("classifier", "names", "expected"),
    [(Ridge(), "a", False), (Ridge(), "ab", True), (Ridge(ridge=None), "a", True)],
)
def test_there_are_options_only_where_something_varies(random, classifier, names, expected):
    assert selection.has_options(classifier, gallery(random, **dict.fromkeys(names, 1))) == expected


def test_kernel_weights_are_cut_down_to_each_arrays_own_representations():
    blends = [{"a": 1, "b": 3}, {"a": 2}]
    assert cut_down(blends, ["x/a", "x/b", "y/b"]) == [
        Representations.weighted(weights)
        for weights in ({"x/a": 1, "x/b": 3}, {"x/a": 2}, {"y/b": 3})
    ]
    assert cut_down(blends, ["a", "unknown"]) == []


def test_the_three_best_representations_are_tried_with_the_other_penalties(random):
    points = gallery(random, a=0, b=1, c=0.5)
    tried = selection._search(SearchSpace(Ridge(ridge=None), points.store), points)
    usual = {one.representations: tried[one].loss for one in tried if one.classifier.ridge == 0.05}
    others = [(one.representations, one.classifier.ridge) for one in list(tried)[7:]]
    leaders = sorted(usual, key=usual.get)[:3]
    assert others == [(leader, penalty) for leader in leaders for penalty in (0.005, 0.3)]


@pytest.mark.parametrize("classifier", [Ridge(), Nearest()])
def test_the_telling_representation_is_selected_unless_nothing_can_tell(random, classifier):
    ((rows, best),) = selection.select(classifier, gallery(random, a=0, b=0, c=0, d=0, e=3))
    assert (rows.tolist(), "e" in best.representations.names) == ([0], True)
    ((_, safest),) = selection.select(classifier, gallery(random, np.zeros(4, int), a=0, b=3))
    assert safest.representations.names == ("a", "b")


@pytest.mark.parametrize(("misses", "is_taken"), [(4, True), (7, True), (8, False)])
def test_a_preferred_representation_may_miss_a_tenth_of_the_gallery_more(
    random, monkeypatch, misses, is_taken
):
    counts = {("a", "b"): 3, ("a",): misses, ("b",): 9}
    tried = {
        Candidate(Ridge(), Representations(names)): Validation(np.arange(40) < count, 0)
        for names, count in counts.items()
    }
    monkeypatch.setattr(selection, "_search", lambda *_: tried)
    points = gallery(random, a=1, b=1)
    assert selection.preferring(Ridge(), points, ("a",)) == (list(tried)[1] if is_taken else None)
    assert selection.preferring(Ridge(), points, ("a", "c")) is None


@pytest.mark.parametrize(
    ("gained", "lost", "is_clear"), [(4, 0, False), (5, 0, True), (7, 2, False)]
)
def test_a_lead_is_clear_beyond_so_many_standard_errors(gained, lost, is_clear):
    plain = np.repeat([True, False, True], [gained, lost, 6])
    best = np.repeat([False, True, True], [gained, lost, 6])
    assert selection._is_clearly_better(Validation(best, 0), Validation(plain, 0), 2) == is_clear


def test_a_tie_is_a_miss_and_the_loss_sums_reciprocal_ranks():
    distances = np.array([[0, 1, 2], [1, 1, 2], [0, 1, 2], [0, 1, np.inf]])
    scores = Scores(distances, np.zeros((4, 3), int))
    found = selection._validation_of(scores, np.array([0, 1, 2, 2]))
    assert found.missed.tolist() == [False, True, True, True]
    assert found.loss == pytest.approx(-(1 + 1 / 2 + 1 / 3))


@pytest.mark.parametrize("order", [(0, 3), (3, 0)])
def test_tune_gives_every_probe_the_method_that_misses_least(random, order):
    methods = [(Nearest(), gallery(random, a=signal)) for signal in order]
    ((rows, winner),) = selection.tune(methods, ~np.eye(40, dtype=bool))
    assert (rows.tolist(), order[winner]) == (list(range(40)), 3)
    assert [rows.tolist() for rows, _ in selection.tune(methods[:1])] == [[0]]


def test_a_calibration_spreads_two_samples_evenly():
    found = Calibration(2, evidence=6).probabilities(np.array([[0, 2 * np.log(3), np.inf]]))
    assert found[0] == pytest.approx((6 * np.array([0.75, 0.25, 0]) + 2 / 3) / 8)


def test_a_gallery_without_matches_has_no_held_out_distances(random):
    points = gallery(random, np.arange(3), a=1)
    distances, labels = held_out.distances_without_own_fold(Candidate(Ridge()), points)
    assert (distances.shape, labels.shape) == ((0, 3), (0,))
    assert Calibration.fit(Candidate(Ridge()), points) == Calibration(1, 0)
