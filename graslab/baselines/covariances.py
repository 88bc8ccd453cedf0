"""Covariance discriminative learning (Wang et al. 2012), on the kernel tr(log C1 log C2)."""

from typing import Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.baselines.discriminants import kernel_discriminants, mapping, nearest_mapped
from graslab.geometry.bases import svd
from graslab.geometry.kernels import overlaps
from graslab.steps import (
    Classifier,
    Embedding,
    Factor,
    Point,
    Points,
    Survey,
    as_columns,
    evenly,
    shared_count,
)

EXHAUSTED = 1e-10  # of the first component's strength: a weaker one is rounding noise


class CDL(Classifier):
    """Kernel LDA, then nearest neighbour.

    Attributes:
        ridge: What is added to the within-class scatter, as for `GDA`.
        unit_length: Whether each discriminant has a'Ka = 1, as in the authors' code. Otherwise
            it has unit scatter within the classes.
    """

    fits = ("covariances",)
    ridge: PositiveFloat = 1e-6
    unit_length: bool = True

    def fit(self, gallery: Points) -> Arrays:
        k = log_euclidean_kernel(gallery, gallery)
        directions = kernel_discriminants(k, gallery.labels, self.ridge)
        if self.unit_length:
            squared_lengths = np.vecdot(directions.T, (k @ directions).T)
            directions = directions / np.sqrt(np.where(squared_lengths > 0, squared_lengths, 1))
        return mapping(k, directions)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return nearest_mapped(log_euclidean_kernel(probes, gallery), fitted)


class CDLPLS(Classifier):
    """Kernel partial least squares onto class indicators. A distance is one less the response.

    Attributes:
        components: The latent directions. By default, as many as there are classes.
    """

    fits = ("covariances",)
    scores_classes = True
    components: PositiveInt | None = None

    def fit(self, gallery: Points) -> Arrays:
        k = log_euclidean_kernel(gallery, gallery)
        y = np.eye(gallery.labels.max() + 1)[gallery.labels]
        centring = np.eye(len(k)) - 1 / len(k)
        weights = kernel_pls(centring @ k @ centring, centring @ y, self.components or y.shape[1])
        return {"weights": weights, "offsets": y.mean(axis=0) - k.mean(axis=0) @ weights}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return 1 - log_euclidean_kernel(probes, gallery) @ fitted["weights"] - fitted["offsets"]

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """The squared log-Euclidean distance, less a constant for each probe."""
        squared_norms = gallery.once("norms", lambda: log_euclidean_kernel(gallery, gallery))
        return squared_norms.diagonal() - 2 * log_euclidean_kernel(probes, gallery)


def kernel_pls(k: Array, y: Array, components: int) -> Array:
    """B = U (T'KU)^-1 T'Y, for a centred kernel and targets (Rosipal and Trejo 2001).

    Each u is Yc, with c the leading eigenvector of Y'KY, and t is Ku. Both K and Y then lose t.
    """
    k_left, y_left, t, u = k, y, np.empty((len(k), 0)), np.empty((len(k), 0))
    first_strength = np.linalg.norm(y.T @ k @ y, 2)
    for _ in range(components):
        strengths, directions = np.linalg.eigh(y_left.T @ k_left @ y_left)
        if strengths[-1] <= EXHAUSTED * first_strength:
            break
        new_u = y_left @ directions[:, -1:]
        new_t = k_left @ new_u / np.linalg.norm(k_left @ new_u)
        k_left = k_left - new_t @ (new_t.T @ k_left)
        k_left = k_left - (k_left @ new_t) @ new_t.T
        y_left = y_left - new_t @ (new_t.T @ y_left)
        t, u = np.hstack([t, new_t]), np.hstack([u, new_u])
    return u @ np.linalg.solve(t.T @ k @ u, t.T @ y)


def log_euclidean_kernel(a: Points, b: Points) -> Array:
    """tr((UU' + aI)(VV' + bI)) = |U'V|^2 + b |U|^2 + a |V|^2 + n a b."""
    u, v, level_a, level_b = a["root"], b["root"], a["level"], b["level"].T
    size_u, size_v = np.sum(u**2, axis=(1, 2))[:, None], np.sum(v**2, axis=(1, 2))
    return overlaps(u, v) + level_b * size_u + level_a * (size_v + u.shape[1] * level_b)


class Covariance(Embedding):
    """The logarithm of the members' covariance C + lI, kept as WW' + (log l) I, which is small.

    Attributes:
        floor: The l that is added to the diagonal, as a share of the trace of C.
        members: How many of a set's members to use. By default, it is as many as nine gallery sets
            in ten have.
    """

    takes = ("set", "clip", "series")
    geometries = ("covariances",)
    floor: PositiveFloat = 1e-3
    members: PositiveInt | None = None

    def adapted(self, gallery: Survey) -> Self:
        return self.with_parameters(members=shared_count(self.members, gallery))

    def embed(self, array: Array) -> Point:
        array = evenly(array, self.members)
        columns = as_columns(array).astype(float)
        u, s, _ = svd(columns - columns.mean(axis=1, keepdims=True))
        variances = s**2 / max(1, len(array) - 1)
        floor = self.floor * variances.sum() or 1
        root = u * np.sqrt(np.log1p(variances / floor))
        return {Factor("root"): root, Factor("level"): np.log([floor])}
