"""The Martin distance between linear dynamical systems (section 2.6.2)."""

from typing import cast

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.baselines.dynamics import Dynamics
from graslab.steps import Classifier, Points

DOUBLINGS = 12  # these sum the first 4096 terms of a Gramian
LEAST_COSINE = 1e-8  # so that a right angle is far, but not infinitely so


class Martin(Classifier):
    """The Martin distance between linear dynamical systems.

    It is -log prod cos^2 of the principal angles between their infinite observability matrices.

    Attributes:
        radius: The largest spectral radius that a system may have. A system beyond it is scaled
            down, because the matrices converge only if it is stable.
    """

    fits = ("systems",)
    pairwise = True
    radius: float = Field(0.99, gt=0, le=0.995)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        transitions, observations, ranks = self._systems(gallery)
        distances = []
        for a, c, rank in zip(*self._systems(probes), strict=True):
            cosines = np.linalg.svdvals(gramian(a, c, transitions, observations))
            is_counted = np.arange(len(a)) < np.maximum(rank, ranks)[:, None]
            log_cosines = np.log(cosines.clip(LEAST_COSINE, 1))
            distances.append(-2 * np.sum(is_counted * log_cosines, axis=1))
        return np.array(distances)

    def _systems(self, points: Points) -> tuple[Array, Array, Array]:
        """Recover each system's A, C and order from the basis of its observability matrix.

        C is the first block of the basis, and A takes each block to the next. The states are then
        transformed so that the infinite observability matrix is orthonormal.
        """
        bases = points.only_factor().astype(float)
        horizon = cast(Dynamics, points.embedding).horizon
        outputs = bases.shape[1] // horizon
        c = bases[:, :outputs]
        a = np.linalg.pinv(bases[:, :-outputs]) @ bases[:, outputs:]
        spectral_radii = abs(np.linalg.eigvals(a)).max(axis=1)
        a *= (self.radius / spectral_radii.clip(min=self.radius))[:, None, None]
        values, vectors = np.linalg.eigh(gramian(a, c, a, c))
        is_state = values > 1e-12 * values[:, -1:]
        roots = np.sqrt(np.where(is_state, values, 1))[:, None]
        transform = vectors * is_state[:, None] / roots
        inverse = (vectors * is_state[:, None] * roots).mT
        return inverse @ a @ transform, c @ transform, is_state.sum(axis=1)


def gramian(a1: Array, c1: Array, a2: Array, c2: Array) -> Array:
    """Compute the inner products between two systems' infinite observability matrices.

    That is the sum over all k of (C1 A1^k)'(C2 A2^k). Each step doubles the number of terms.
    """
    total = c1.mT @ c2
    for _ in range(DOUBLINGS):
        total = total + a1.mT @ total @ a2
        a1, a2 = a1 @ a1, a2 @ a2
    return total
