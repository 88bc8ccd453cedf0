"""The baselines of table 5.2, which undo misalignment by small affine warps of each face."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.imaging.filters import standardise
from graslab.steps.classifier import USUAL_BLOCK, Classifier, Cost
from graslab.steps.embed.tangents import Tangents, tangent_space, tangents_of
from graslab.steps.points import Points

PERTURBATIONS = 3**6
BOUND_RANK = 96  # the number of leading directions from which a correlation is bounded
SLACK = 1e-4  # far above the float32 error of a correlation
NEAR_TIE = 1e-5  # correlations this close to the best are recomputed in float64


def one_sided(x: Array, tangents_x: Array, y: Array) -> Array:
    """Compute the squared distance from each probe y to the tangent plane at x, (probes,).

    That is min |x + T a - y|^2 (5.9). Here x is (n,), its orthonormal tangents T are (n, k), and y
    is (probes, n).
    """
    d = y - x
    return (np.vecdot(d, d) - np.sum((d @ tangents_x) ** 2, axis=-1)).clip(min=0)


def two_sided(x: Array, tangents_x: Array, y: Array, tangents_y: Array) -> float:
    """Compute the squared distance between the tangent planes at x and at y.

    That is min |x + T a - y - U b|^2 (5.10), which is (5.9) less what U explains outside T.
    """
    d = y - x
    m = tangents_x.T @ tangents_y
    c = d @ tangents_y - d @ tangents_x @ m
    outside = (1 + 1e-10) * np.eye(len(c)) - m.T @ m  # solvable even where the planes meet
    return max(0.0, float(one_sided(x, tangents_x, y) - c @ np.linalg.solve(outside, c)))


class Bounded:
    """An index of a probe face's warped copies, for quickly finding their best correlation.

    The copies are unit vectors, (729, n). Each is split into its coordinates along a few leading
    directions and a remainder, which together give an upper bound on its correlations.
    """

    def __init__(self, vectors: Array) -> None:
        subsample = vectors[:: max(1, len(vectors) // (2 * BOUND_RANK))]
        sketch = np.linalg.qr(vectors.T @ (vectors @ subsample.T)).Q
        coordinates = vectors @ sketch
        leading = np.linalg.eigh(coordinates.T @ coordinates).eigenvectors[:, -BOUND_RANK:]
        self.vectors = vectors
        self.basis = sketch @ leading
        self.inside, self.outside = self._split(vectors)

    def _split(self, vectors: Array) -> tuple[Array, Array]:
        """Return the vectors' coordinates in the basis, and a bound on each remainder's length."""
        inside = vectors @ self.basis
        return inside, np.sqrt((1 + SLACK - np.vecdot(inside, inside)).clip(min=0))

    def best_correlation(self, others: Array) -> float:
        """Find the greatest correlation between one of these vectors and one of the others.

        That is max <x_i, y_j> (5.8). Each x_i and y_j that Cauchy-Schwarz rules out is skipped.
        """
        inside, outside = self._split(others)
        estimate = self.inside @ inside.T
        i, j = np.unravel_index(estimate.argmax(), estimate.shape)
        reached = max((others @ self.vectors[i]).max(), (self.vectors @ others[j]).max())
        possible = estimate + np.outer(self.outside, outside) >= reached - SLACK
        x = self.vectors[possible.any(axis=1)]
        y = others[possible.any(axis=0)]
        products = x @ y.T
        rows, columns = np.nonzero(products >= products.max() - NEAR_TIE)
        return max(x[i].astype(float) @ y[j] for i, j in zip(rows, columns, strict=True))


def _plane(tangents: Tangents, face: Arrays) -> tuple[Array, Array]:
    """Return a face's feature vector, and a basis of its tangent space there."""
    vectors = tangents.vectors(face, tangents.k)
    return vectors[0].astype(float), tangent_space(vectors)


def _unit_vectors(tangents: Tangents, face: Arrays, warps: int) -> Array | None:
    """Return the feature vectors of a face and its nearest warps, at zero mean and unit length.

    The result is None for a blank face, which correlates with nothing.
    """
    vectors = standardise(tangents.vectors(face, warps))
    return vectors if np.ptp(face["padded"]) and vectors.any() else None


class PerturbationMatcher(Classifier):
    """The base class of the pairwise classifiers of faces that `Tangents` has embedded."""

    fits = ("tangents",)
    pairwise = True


class OneSided(PerturbationMatcher):
    """A nearest-neighbour classifier of faces by the one-sided tangent distance.

    The score is the squared distance from the probe to the gallery image's tangent plane, which
    approximates that image's small affine warps (equation 5.9 of Lui's dissertation).
    """

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        tangents = tangents_of(gallery)
        y = np.stack([tangents.vectors(face, 0)[0] for face in probes]).astype(float)
        return np.column_stack([one_sided(*_plane(tangents, face), y) for face in gallery])

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        return Cost(USUAL_BLOCK, 32 * gallery.point_bytes)


class TwoSided(PerturbationMatcher):
    """A nearest-neighbour classifier of faces by the two-sided tangent distance.

    The score is the squared distance between the tangent planes of the probe and the gallery image,
    which approximate their small affine warps (equation 5.10 of Lui's dissertation).
    """

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        tangents = tangents_of(gallery)
        planes = [_plane(tangents, face) for face in probes]
        scores = np.empty((len(probes), len(gallery)))
        for column, face in zip(scores.T, gallery, strict=True):
            known = _plane(tangents, face)
            column[:] = [two_sided(*known, *plane) for plane in planes]
        return scores

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        block = 64
        tangents = tangents_of(gallery)
        operations = 2.0 * tangents.mask.sum() * tangents.k**2
        return Cost(block, 3 * block * gallery.point_bytes, operations)


class BruteForce(PerturbationMatcher):
    """A nearest-neighbour classifier that tries every pair of small affine warps of two faces.

    The score is one minus the best correlation between any warp of the probe and any warp of the
    gallery image (equation 5.8 of Lui's dissertation).

    Attributes:
        warps: How many of each face's nearest warps are tried beside the face itself. By default,
            all are. With 0, the score is the plain correlation of the two faces' features.
    """

    warps: int = Field(PERTURBATIONS - 1, ge=0, le=PERTURBATIONS - 1)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        tangents = tangents_of(gallery)
        bounded_probes = {}
        for row, face in enumerate(probes):
            vectors = _unit_vectors(tangents, face, self.warps)
            if vectors is not None:
                bounded_probes[row] = Bounded(vectors)
        correlations = np.zeros((len(probes), len(gallery)))
        for column, face in enumerate(gallery):
            vectors = _unit_vectors(tangents, face, self.warps)
            if vectors is not None:
                for row, probe in bounded_probes.items():
                    correlations[row, column] = probe.best_correlation(vectors)
        return 1 - correlations

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        block = 24
        pixels = float(tangents_of(gallery).mask.sum())
        vectors = 1 + self.warps
        face_bytes = 6 * vectors * pixels  # the float32 vectors, and their bounds
        return Cost(block, (block + 8) * face_bytes, 2 * pixels * vectors**2)
