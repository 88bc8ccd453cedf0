"""The baselines of table 5.2, which use perturbations to undo misalignment."""

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.imaging.filters import standardise
from graslab.steps.classifier import USUAL_BLOCK, Classifier, Cost
from graslab.steps.embed.tangents import Tangents, tangent_space, tangents_of
from graslab.steps.points import Points

PERTURBATIONS = 3**6
BOUND_RANK = 96  # leading directions, from which a correlation is bounded
SLACK = 1e-4  # far above the float32 error of a correlation
NEAR_TIE = 1e-5  # within which correlations are recomputed in float64


def one_sided(x: Array, tangents_x: Array, y: Array) -> Array:
    """min |x + T a - y|^2 (5.9): (n,), orthonormal (n, k), (probes, n) -> (probes,)."""
    d = y - x
    return (np.vecdot(d, d) - np.sum((d @ tangents_x) ** 2, axis=-1)).clip(min=0)


def two_sided(x: Array, tangents_x: Array, y: Array, tangents_y: Array) -> float:
    """min |x + T a - y - U b|^2 (5.10), which is (5.9) less what U explains outside T."""
    d, m = y - x, tangents_x.T @ tangents_y
    c = d @ tangents_y - d @ tangents_x @ m
    outside = (1 + 1e-10) * np.eye(len(c)) - m.T @ m  # solvable even where the planes meet
    return max(0.0, float(one_sided(x, tangents_x, y) - c @ np.linalg.solve(outside, c)))


class Bounded:
    """A probe's unit vectors, (729, n), split into a few leading directions and a remainder."""

    def __init__(self, vectors: Array) -> None:
        some = vectors[:: max(1, len(vectors) // (2 * BOUND_RANK))]
        sketch = np.linalg.qr(vectors.T @ (vectors @ some.T)).Q
        coordinates = vectors @ sketch
        leading = np.linalg.eigh(coordinates.T @ coordinates).eigenvectors[:, -BOUND_RANK:]
        self.vectors, self.basis = vectors, sketch @ leading
        self.inside, self.outside = self._split(vectors)

    def _split(self, vectors: Array) -> tuple[Array, Array]:
        inside = vectors @ self.basis
        return inside, np.sqrt((1 + SLACK - np.vecdot(inside, inside)).clip(min=0))

    def best_correlation(self, others: Array) -> float:
        """max <x_i, y_j> (5.8), skipping each x_i and y_j that Cauchy-Schwarz rules out."""
        inside, outside = self._split(others)
        estimate = self.inside @ inside.T
        i, j = np.unravel_index(estimate.argmax(), estimate.shape)
        reached = max((others @ self.vectors[i]).max(), (self.vectors @ others[j]).max())
        possible = estimate + np.outer(self.outside, outside) >= reached - SLACK
        x, y = self.vectors[possible.any(axis=1)], others[possible.any(axis=0)]
        products = x @ y.T
        rows, columns = np.nonzero(products >= products.max() - NEAR_TIE)
        return max(x[i].astype(float) @ y[j] for i, j in zip(rows, columns, strict=True))


def _plane(tangents: Tangents, face: Arrays) -> tuple[Array, Array]:
    """A face's feature vector, and its tangent space there."""
    vectors = tangents.vectors(face, tangents.k)
    return vectors[0].astype(float), tangent_space(vectors)


def _unit_vectors(tangents: Tangents, face: Arrays) -> Array | None:
    """All of a face's perturbations, standardised. A blank face correlates with nothing."""
    vectors = standardise(tangents.vectors(face, PERTURBATIONS - 1))
    return vectors if np.ptp(face["padded"]) and vectors.any() else None


class PerturbationMatcher(Classifier):
    fits = ("tangents",)
    pairwise = True


class OneSided(PerturbationMatcher):
    """The distance from the probe to the gallery image's tangent plane (5.9)."""

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        tangents = tangents_of(gallery)
        y = np.stack([tangents.vectors(face, 0)[0] for face in probes]).astype(float)
        return np.column_stack([one_sided(*_plane(tangents, face), y) for face in gallery])

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        return Cost(USUAL_BLOCK, 32 * gallery.point_bytes)


class TwoSided(PerturbationMatcher):
    """The distance between the two tangent planes (5.10)."""

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        tangents = tangents_of(gallery)
        planes = [_plane(tangents, face) for face in probes]
        scores = np.empty((len(probes), len(gallery)))
        for column, face in zip(scores.T, gallery, strict=True):
            known = _plane(tangents, face)
            column[:] = [two_sided(*known, *plane) for plane in planes]
        return scores

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        block, tangents = 64, tangents_of(gallery)
        operations = 2.0 * tangents.mask.sum() * tangents.k**2
        return Cost(block, 3 * block * gallery.point_bytes, operations)


class BruteForce(PerturbationMatcher):
    """One minus the best correlation between any two perturbations (5.8)."""

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        tangents = tangents_of(gallery)
        held = {}
        for row, face in enumerate(probes):
            if (vectors := _unit_vectors(tangents, face)) is not None:
                held[row] = Bounded(vectors)
        correlations = np.zeros((len(probes), len(gallery)))
        for column, face in enumerate(gallery):
            if (vectors := _unit_vectors(tangents, face)) is not None:
                for row, probe in held.items():
                    correlations[row, column] = probe.best_correlation(vectors)
        return 1 - correlations

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        block, pixels = 24, float(tangents_of(gallery).mask.sum())
        face_bytes = 6 * PERTURBATIONS * pixels  # float32, and its bounds
        return Cost(block, (block + 8) * face_bytes, 2 * pixels * PERTURBATIONS**2)
