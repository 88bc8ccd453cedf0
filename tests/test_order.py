"""Change points, runs and chains of copies, against literal searches and planted groups."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

from graslab.inputs import leakage, order
from graslab.inputs.groups import COPIES, COPY, PERSON, RECORDING
from tests.conftest import samples


@pytest.mark.parametrize("penalty", [0.5, 2, 6])
@pytest.mark.parametrize("seed", range(4))
def test_change_points_are_the_best_of_all_partitions(seed, penalty):
    x = np.random.default_rng(seed).normal(size=(11, 2)) + np.repeat([0, 2, 0], [3, 4, 4])[:, None]

    def cost(cuts):
        runs = [x[first:stop] for first, stop in pairwise([0, *cuts, len(x)])]
        squares = sum(np.sum((run - run.mean(axis=0)) ** 2) for run in runs)
        return squares + penalty * len(cuts) if min(map(len, runs)) >= 2 else np.inf

    every = [list(cuts) for count in range(5) for cuts in combinations(range(1, 11), count)]
    assert order.change_points(x, penalty) == min(every, key=cost)


def recordings(random, sizes, spread=3):
    """Each has its own mean, in features of very different scales."""
    means = random.normal(0, spread, (len(sizes), 12)).repeat(sizes, axis=0)
    return 100 + (means + random.normal(size=means.shape)) * np.geomspace(1e-3, 1e3, 12)


@pytest.mark.parametrize("seed", range(3))
def test_planted_recordings_are_found_and_a_class_of_one_stays_whole(seed):
    random, layouts = np.random.default_rng(seed), [(9, 14, 7), (25,), (6, 20), (3,)]
    found = order.runs_in([recordings(random, sizes) for sizes in layouts])
    assert [tuple(np.bincount(runs)) for runs in found] == layouts


def test_faint_recordings_are_found_unless_they_are_shuffled(random):
    classes = [recordings(random, (40, 40), 0.7) for _ in range(3)]
    assert [np.abs(np.bincount(runs) - 40).max() < 4 for runs in order.runs_in(classes)] == [
        True
    ] * 3
    assert not np.any(order.runs_in([random.permutation(own) for own in classes]))


@pytest.mark.parametrize(("deviations", "is_found"), [(-6, False), (3.8, False), (4.8, True)])
def test_successors_must_stand_out_from_every_shuffle_by_a_margin(deviations, is_found):
    """A cosine's correlation with its successor is cos(step), and by chance 1 / sqrt(400)."""
    step = np.arccos(deviations / np.sqrt(400))
    wave = np.sqrt(2) * np.cos(step * np.arange(400))
    assert order._successors_are_alike([wave[:, None]]) == is_found


def test_many_runs_are_joined_into_five_of_like_size(random, monkeypatch):
    monkeypatch.setattr(order, "SEARCHED_AT_ONCE", 66)
    (runs,) = order.runs_in([recordings(random, (10,) * 20)])
    assert np.bincount(runs).tolist() == [40] * 5
    (runs,) = order.runs_in([recordings(random, (8, 8, 8, 8, 30))])
    assert np.bincount(runs).tolist() == [8, 8, 8, 8, 30]


@pytest.mark.parametrize(("copies", "kind"), [(8, COPIES), (9, COPY)])
def test_a_chain_of_over_four_fifths_of_its_class_is_kept_apart_pair_by_pair(random, copies, kind):
    X = random.normal(size=(20, 3, 1))
    X[:copies] = X[0]
    gallery = leakage.with_fingerprints(samples(X, "series", np.arange(20) // 10))
    groups, bursts = leakage.copy_groups(gallery)
    assert [{own for own, _ in group} for group in groups] == [{kind}] * copies + [set()] * (
        20 - copies
    )
    assert bursts == []
    grouped = leakage.in_groups(gallery, groups)
    assert (grouped[0].groups, bool(grouped[0].origins)) == (groups[0], kind == COPIES)


def with_origins(gallery, kind, names):
    pairs = zip(gallery, names, strict=True)
    return [replace(sample, origins=frozenset({(kind, str(name))})) for sample, name in pairs]


def test_runs_are_sought_only_where_the_data_names_no_groups_within_a_class(random):
    labels, runs = np.arange(60) // 30, np.arange(60) // 10
    X = random.normal(size=(60, 16, 3)) + random.normal(0, 3, (6, 1, 3))[runs]
    gallery = leakage.with_fingerprints(samples(X, "series", labels))

    def numbered(groups):
        return pd.factorize(pd.Series(groups))[0].tolist()

    assert numbered(leakage.run_groups(with_origins(gallery, PERSON, labels))) == runs.tolist()
    assert not any(leakage.run_groups(with_origins(gallery, PERSON, np.arange(60) // 20)))
    assert not any(leakage.run_groups([*gallery[1:], replace(gallery[0], fingerprint=None)]))
    for named, expected in [(np.arange(60) // 15,) * 2, (labels, runs)]:
        found = leakage.recording_groups(with_origins(gallery, RECORDING, named))
        assert numbered(found) == expected.tolist()
