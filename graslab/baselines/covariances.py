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

# A PLS component is rounding noise if its eigenvalue is below this share of the first one's.
LEAST_EIGENVALUE = 1e-10


class CDL(Classifier):
    """Covariance discriminative learning with kernel LDA (Wang et al. 2012).

    Covariances are compared by the log-Euclidean kernel, and classified by nearest neighbour in the
    space of the discriminants.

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
    """Covariance discriminative learning with kernel partial least squares (Wang et al. 2012).

    The regression predicts one-hot labels. A class's distance is one minus its prediction.

    Attributes:
        components: The number of latent directions. By default, it is the number of classes.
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
        """Return the squared log-Euclidean distances, minus a constant for each probe."""
        squared_norms = gallery.once("norms", lambda: log_euclidean_kernel(gallery, gallery))
        return squared_norms.diagonal() - 2 * log_euclidean_kernel(probes, gallery)


def kernel_pls(k: Array, y: Array, components: int) -> Array:
    """Fit kernel partial least squares, and return its coefficients B = U (T'KU)^-1 T'Y.

    The kernel K and the targets Y must be centred (Rosipal and Trejo 2001). Each column u of U is
    Yc, where c is the leading eigenvector of Y'KY, and t is Ku. Both K and Y are then deflated by
    t.
    """
    k_deflated, y_deflated = k, y
    t = np.empty((len(k), 0))
    u = np.empty((len(k), 0))
    first_eigenvalue = np.linalg.norm(y.T @ k @ y, 2)
    for _ in range(components):
        eigenvalues, directions = np.linalg.eigh(y_deflated.T @ k_deflated @ y_deflated)
        if eigenvalues[-1] <= LEAST_EIGENVALUE * first_eigenvalue:
            break
        new_u = y_deflated @ directions[:, -1:]
        new_t = k_deflated @ new_u / np.linalg.norm(k_deflated @ new_u)
        k_deflated = k_deflated - new_t @ (new_t.T @ k_deflated)
        k_deflated = k_deflated - (k_deflated @ new_t) @ new_t.T
        y_deflated = y_deflated - new_t @ (new_t.T @ y_deflated)
        t = np.hstack([t, new_t])
        u = np.hstack([u, new_u])
    return u @ np.linalg.solve(t.T @ k @ u, t.T @ y)


def log_euclidean_kernel(a: Points, b: Points) -> Array:
    """Compute tr(log C1 log C2) between every covariance of `a` and every one of `b`.

    The logarithms are stored as UU' + aI and VV' + bI, so the trace is |U'V|^2 + b |U|^2 + a |V|^2
    + n a b.
    """
    u, v = a["root"], b["root"]
    level_a, level_b = a["level"], b["level"].T
    size_u = np.sum(u**2, axis=(1, 2))[:, None]
    size_v = np.sum(v**2, axis=(1, 2))
    return overlaps(u, v) + level_b * size_u + level_a * (size_v + u.shape[1] * level_b)


class Covariance(Embedding):
    """The matrix logarithm of a set's regularised covariance, C + lI.

    To save memory, it is stored in the low-rank form WW' + (log l) I.

    Attributes:
        floor: The l that is added to the diagonal, as a share of the trace of C.
        members: How many of a set's members to use. By default, it is the size that 90% of the
            gallery's sets reach.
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
