"""The Martin distance between linear dynamical systems (section 2.6.2)."""

from typing import cast

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.baselines.dynamics import Dynamics
from graslab.steps import Classifier, Points

DOUBLINGS = 12  # which sum 4096 terms
LEAST_COSINE = 1e-8  # so that a right angle is far, but not infinitely so


class Martin(Classifier):
    """The Martin distance, -log prod cos^2 of the angles between observability matrices.

    Attributes:
        radius: The matrices converge only if a system is stable. One whose eigenvalues reach
            past this is scaled down to it.
    """

    fits = ("systems",)
    pairwise = True
    radius: float = Field(0.99, gt=0, le=0.995)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        transitions, observations, ranks = self._systems(gallery)
        distances = []
        for a, c, rank in zip(*self._systems(probes), strict=True):
            cosines = np.linalg.svdvals(gramian(a, c, transitions, observations))
            counts = np.arange(len(a)) < np.maximum(rank, ranks)[:, None]
            distances.append(-2 * np.sum(counts * np.log(cosines.clip(LEAST_COSINE, 1)), axis=1))
        return np.array(distances)

    def _systems(self, points: Points) -> tuple[Array, Array, Array]:
        """A, C and the order of each, in states that make its infinite matrix orthonormal.

        C is the first block of a basis, and A takes each block to the next.
        """
        bases, horizon = points.only_factor(), cast(Dynamics, points.embedding).horizon
        bases, outputs = bases.astype(float), bases.shape[1] // horizon
        c, a = bases[:, :outputs], np.linalg.pinv(bases[:, :-outputs]) @ bases[:, outputs:]
        largest = abs(np.linalg.eigvals(a)).max(axis=1)
        a *= (self.radius / largest.clip(min=self.radius))[:, None, None]
        values, vectors = np.linalg.eigh(gramian(a, c, a, c))
        is_state = values > 1e-12 * values[:, -1:]
        roots = np.sqrt(np.where(is_state, values, 1))[:, None]
        forth, back = vectors * is_state[:, None] / roots, (vectors * is_state[:, None] * roots).mT
        return back @ a @ forth, c @ forth, is_state.sum(axis=1)


def gramian(a1: Array, c1: Array, a2: Array, c2: Array) -> Array:
    """The sum over all k of (C1 A1^k)'(C2 A2^k), by doubling the number of its terms."""
    total = c1.mT @ c2
    for _ in range(DOUBLINGS):
        total = total + a1.mT @ total @ a2
        a1, a2 = a1 @ a1, a2 @ a2
    return total
