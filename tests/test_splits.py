"""How a gallery is split for cross-validation, and which rows a protocol draws."""

import numpy as np
import pandas as pd
import pytest

from graslab.core import splits
from graslab.evaluation.protocol import Draw, Strangers
from graslab.evaluation.selection import draw, stranger_classes
from graslab.inputs.groups import PERSON, RECORDING, TAKE, table_of
from graslab.inputs.samples import Sample
from graslab.steps.groups import Groups


def test_units_are_dealt_into_five_folds_in_the_order_of_their_classes():
    labels, units = np.tile([1, 0], 6).repeat(2), np.arange(12).repeat(2)
    turns = np.ravel([range(6, 12), range(6)], "F").repeat(2)
    assert splits.inner_folds(labels, units).tolist() == (turns % 5).tolist()
    assert splits.inner_folds(labels, units, one_for_each_unit=True).tolist() == turns.tolist()
    assert splits.inner_folds(np.zeros(3, int), np.full(3, 7)).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("labels", "units", "expected"),
    [([0, 0, 1], [0, 1, 2], True), ([0, 0, 1], [0, 0, 1], False), ([0, 1, 2], [0, 1, 2], False)],
)
def test_a_match_needs_a_classmate_in_another_unit(labels, units, expected):
    assert splits.has_matches(np.array(labels), np.array(units)) == expected


@pytest.mark.parametrize(
    ("sizes", "kept"),
    [
        ([700, 100], [700, 100]),
        ([701, 100], [400, 100]),
        ([900] * 3, [266] * 3),
        ([20] * 60, [16] * 50 + [0] * 10),
        ([1] * 30 + [2] * 395, [1] * 10 + [0] * 20 + [2] * 395),
    ],
)
def test_a_subsample_has_fewer_of_each_class_and_then_fewer_classes(sizes, kept):
    labels = np.repeat(range(len(sizes)), sizes)
    chosen = splits.subsample(labels)
    assert np.bincount(labels[chosen], minlength=len(sizes)).tolist() == kept
    assert (np.diff(chosen) > 0).all()


def test_disjoint_subsamples_take_the_units_in_turn():
    units = np.arange(7).repeat(2)
    parts = splits.disjoint_subsamples(np.arange(14) % 2, units, 3)
    assert [np.unique(units[part]).tolist() for part in parts] == [[0, 3, 6], [1, 4], [2, 5]]


def test_a_spread_takes_one_of_each_class_before_a_second_of_any():
    labels = np.array([2, 0, 0, 0, 1, 2, 1])
    assert splits.spread_over_classes(labels, 4).tolist() == [0, 1, 2, 4]
    assert splits.spread_over_classes(labels, 9).tolist() == list(range(7))


@pytest.mark.parametrize(
    ("sizes", "will_subsample", "batches"),
    [
        ((600, 900), False, 10),
        ((600, 900), True, 2),
        ((599, 900), True, 3),
        ((390, 900), True, 5),
        ((353, 900), True, 7),
        ((330, 900), True, 10),
        ((100, 100), True, 10),
        ((24,) * 60, True, 2),
        ((23,) * 60, True, 3),
    ],
)
def test_a_training_set_is_the_batches_that_its_probes_are_not_in(sizes, will_subsample, batches):
    labels = np.repeat(range(len(sizes)), sizes)
    units = np.arange(len(labels))
    sets = splits.training_sets(labels, units, units[:, None] != units, will_subsample)
    assert len(sets) == batches
    for batch, (rows, members) in enumerate(sets):
        assert np.array_equal(rows, units[units % batches == batch])
        assert np.array_equal(members, units[units % batches != batch])


def test_a_probe_that_touches_every_batch_selects_on_all_that_it_may_meet():
    units = np.arange(1500)
    allowed = np.array([units >= 10, units >= 2])
    (_, first), (_, second) = splits.training_sets(units % 2, units, allowed, will_subsample=True)
    assert np.array_equal(first, units[10:])
    assert np.array_equal(second, units[units % 10 >= 2])


def test_linked_samples_never_meet_although_their_folds_differ():
    links = np.fromiter(map(frozenset, ["a", "ab", "b", ""]), object)
    groups, folds = Groups(np.arange(4), links), np.array([0, 1, 2, 2])
    expected = [[0, 0, 1, 1], [0, 0, 0, 1], [1, 0, 0, 0], [1, 1, 0, 0]]
    assert groups.apart(folds).tolist() == expected
    assert groups.take([0, 2]).apart(folds[[0, 2]], slice(1, 2)).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("labels", "kind", "names", "units"),
    [
        ("aabb", PERSON, "xyxy", [0, 1, 0, 1]),
        ("aabb", PERSON, "xxyy", [0, 1, 2, 3]),
        ("aabb", TAKE, "xxyy", [0, 0, 1, 1]),
        ("aabb", RECORDING, "xxxx", [0, 1, 2, 3]),
        ("aabb", RECORDING, "xxxy", [0, 0, 0, 1]),
        ("aaab", PERSON, "xxyz", [0, 0, 1, 2]),
    ],
)
def test_which_origins_join_samples_into_units(labels, kind, names, units):
    gallery = [
        Sample(str(k), label, "image", (), origins=frozenset({(kind, name)}))
        for k, (label, name) in enumerate(zip(labels, names, strict=True))
    ]
    table = table_of(gallery)
    assert (table.units.tolist(), table.links) == (units, None)


@pytest.mark.parametrize(
    ("size", "gallery", "probes", "expected"),
    [
        (9, 4, None, (4, 5)),
        (9, 4, 3, (4, 3)),
        (7, 4, 3, (4, 3)),
        (6, 4, 3, (3, 3)),
        (6, 5, None, (5, 1)),
        (5, 5, None, (3, 2)),
        (7, 2, 9, (2, 5)),
    ],
)
def test_a_class_too_small_for_a_draw_keeps_half_for_its_probes(
    random, size, gallery, probes, expected
):
    table = pd.DataFrame({"label": "a", "sample": list(map(str, range(size)))})
    sides = draw(table, table, Draw(gallery=gallery, probes=probes), "sample", random)
    assert tuple(map(len, sides)) == expected
    others = table.assign(sample="other " + table["sample"])
    enrolled, _ = draw(table, others, Draw(gallery=gallery, probes=probes), "sample", random)
    assert len(enrolled) == gallery


def test_every_nth_class_in_natural_order_is_an_impostor():
    table = pd.DataFrame({"label": [f"c{k}" for k in range(12, 0, -1)]})
    assert stranger_classes(table, Strangers(every=5)) == {"c5", "c10"}
