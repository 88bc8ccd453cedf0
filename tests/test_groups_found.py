"""Clusters are found as they are."""

import shutil

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from graslab.evaluation.cluster_analysis import groups_in
from tests.conftest import read_csv


@pytest.mark.parametrize("sizes", [(40, 4, 4), (36, 5, 3), (12,) * 5, (60, 2), (24,), (200,), (5,)])
@pytest.mark.parametrize("is_told", [False, True])
def test_groups_of_any_sizes_are_found_and_so_is_one(random, sizes, is_told):
    truth = np.repeat(range(len(sizes)), sizes)
    points = 8 * np.eye(20)[truth] + random.normal(0, 0.5, (len(truth), 20))
    found = groups_in(cdist(points, points), len(sizes) if is_told else None)
    assert adjusted_rand_score(truth, found) == 1


@pytest.mark.parametrize("axes", [1, 2, 5])
def test_an_even_spread_is_one_group(random, axes):
    points = random.uniform(size=(60, axes))
    assert groups_in(cdist(points, points), None).max() == 1


def test_groups_that_touch_are_still_told_apart(random):
    truth = np.arange(120) % 4
    points = 4 * np.eye(6)[truth] + random.normal(size=(120, 6))
    assert adjusted_rand_score(truth, groups_in(cdist(points, points), None)) > 0.8


def test_copies_are_one_group(graslab, faces):
    for k in range(8):
        shutil.copy(faces / "a/0.png", faces / f"a/{k + 1}.png")
    assert set(read_csv(graslab("cluster", faces / "a", "--format", "csv").out)["cluster"]) == {"1"}


@pytest.mark.parametrize("sizes", [(80,), (80, 8), (60, 6, 4)])
def test_a_large_group_is_not_split_by_the_spread_of_its_offsets(random, sizes):
    """A kernel's distances level off, which bends a round cloud until it seems to have clumps."""
    truth = np.repeat(range(len(sizes)), sizes)
    spreads = np.array([1, 0.3, 0.1])[truth, None]
    offsets = 8 * np.eye(3)[truth] + spreads * random.normal(size=(len(truth), 3))
    distances = np.sqrt(2 - 2 * np.exp(-cdist(offsets, offsets, "sqeuclidean") / 6))
    found = groups_in(distances, None)
    is_in_the_largest = found == np.bincount(found).argmax()
    assert np.sum(is_in_the_largest != (truth == 0)) <= 1  # a far stray may stand alone


def test_series_in_a_large_group_and_two_small_ones_are_three_groups(graslab, random):
    truth, steps = np.repeat(range(3), (36, 5, 3)), np.arange(100)[:, None]
    for k, group in enumerate(truth):
        wave = np.sin(2 * np.pi * steps / (25, 10, 5)[group] + np.arange(3))
        offsets = random.normal((0, 6, -6)[group], (1, 0.3, 0.1)[group], 3)
        np.save(f"{k}.npy", wave + offsets + random.normal(0, 0.1, wave.shape))
    found = read_csv(graslab("cluster", ".", "--kind", "series", "--format", "csv").out)
    assert adjusted_rand_score(truth, found["cluster"]) == 1
