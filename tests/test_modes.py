"""Mean shift on the Grassmann manifold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from graslab.geometry import grassmann, mean_shift, pairwise_distances


def test_mean_shift_of_lines_is_that_of_their_angles():
    angles, modes = np.array([0, 0.05, 0.25, 0.9, 1.1]), np.array([0.0, 1.1])
    for _ in range(200):
        weights = np.exp(-(np.subtract.outer(modes, angles) ** 2) / (2 * 0.2**2))
        modes = weights @ angles / weights.sum(axis=1)
    found = mean_shift(np.c_[np.cos(angles), np.sin(angles)][..., None], 0.2)
    assert found.converged
    assert_allclose(np.arctan(found.modes[:, 1, 0] / found.modes[:, 0, 0]), modes, atol=1e-4)


def test_mean_shift_counts_clusters_of_unequal_size():
    centres, labels = grassmann.random_point(12, 3, 3, seed=0), np.repeat([0, 1, 2], [12, 5, 2])
    points = [
        grassmann.exp(centres[c], 0.15 * grassmann.random_tangent(centres[c], seed))
        for seed, c in enumerate(labels)
    ]
    found = mean_shift(points, 0.3)
    assert found.labels.tolist() == labels.tolist()
    assert pairwise_distances(found.modes, centres).diagonal().max() < 0.15
    assert not mean_shift(points, 0.3, max_steps=1).converged
    with pytest.raises(ValueError, match="positive"):
        mean_shift(points, 0)
