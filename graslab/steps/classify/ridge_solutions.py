"""Two ways to the weights c = k (K + ridge I)^-1 that a probe gives to a gallery's samples.

The dual inverts a matrix as large as the gallery. Where the kernel is K = XX' for explicit
features X, the primal inverts one as large as the features: c = x (X'X + ridge I)^-1 X'.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.geometry.tiling import slices
from graslab.inputs.groups import folds
from graslab.steps.factors import COORDINATES_AT_ONCE, as_features
from graslab.steps.points import Points
from graslab.steps.scores import ROWS_AT_ONCE


def is_primal(gallery: Points) -> bool:
    """Whether its points are coordinates, and are fewer in each point than it has samples."""
    return gallery.pool.has_features and len(gallery) > gallery.pool.point_bytes


class Dual:
    rows_at_once = ROWS_AT_ONCE

    def __init__(self, gallery: Points, ridge: float) -> None:
        self.gallery, self.ridge = gallery, ridge
        self.inverse = regularised_inverse(gallery.kernel(gallery), ridge)

    def kernel(self, probes: Points) -> Array:
        return probes.kernel(self.gallery)

    def sample_weights(self, probes: Points) -> Array:
        """(probes, gallery). For the gallery's own samples, KA = I - ridge A needs no product."""
        if (places := _places(probes, self.gallery)) is None:
            return self.kernel(probes) @ self.inverse
        c = -self.ridge * self.inverse[places]
        c[np.arange(len(c)), places] += 1
        return c

    def left_out_weights(self, probes: Points, allowed: Array) -> Array:
        """Without the samples S, c becomes c - c[S] A[S, S]^-1 A[S]."""
        c = self.sample_weights(probes)
        for rows, kept in folds(allowed):
            out = np.flatnonzero(~kept)
            shares = np.linalg.solve(self.inverse[np.ix_(out, out)], c[np.ix_(rows, out)].T)
            c[rows] -= shares.T @ self.inverse[out]
        return c * allowed


@dataclass(frozen=True)
class Primal:
    gallery: Points
    ridge: float
    inverse: Array  # (X'X + ridge I)^-1

    rows_at_once = 2 * ROWS_AT_ONCE  # as each block passes over all the gallery's coordinates

    @classmethod
    def of(cls, gallery: Points, ridge: float) -> Self:
        coordinates, size = _coordinates(gallery), gallery.pool.point_bytes
        moments = np.zeros((size, size))
        for rows in slices(len(coordinates), COORDINATES_AT_ONCE):
            x = as_features(coordinates[rows])
            moments += x.T @ x
        return cls(gallery, ridge, regularised_inverse(moments, ridge).astype(np.float32))

    def kernel(self, probes: Points) -> Array:
        return self._times_the_gallery(as_features(_coordinates(probes)))

    def sample_weights(self, probes: Points) -> Array:
        return self._times_the_gallery(as_features(_coordinates(probes)) @ self.inverse)

    def left_out_weights(self, probes: Points, allowed: Array) -> Array:
        """Without the rows S of X, the inverse M becomes M + MS' (I - SMS')^-1 SM (Woodbury)."""
        left_out = np.flatnonzero(~allowed.all(axis=0))
        s = as_features(_coordinates(self.gallery)[left_out])
        sm = s @ self.inverse
        places = _places(probes, self.gallery)
        if places is not None and np.isin(places, left_out).all():  # so their products are known
            xm = sm[np.searchsorted(left_out, places)]
        else:
            xm = as_features(_coordinates(probes)) @ self.inverse
        for rows, kept in folds(allowed):
            out = np.flatnonzero(~kept[left_out])
            shares = np.linalg.solve(np.eye(len(out)) - sm[out] @ s[out].T, s[out] @ xm[rows].T)
            xm[rows] += shares.T @ sm[out]
        return self._times_the_gallery(xm) * allowed

    def _times_the_gallery(self, vectors: Array) -> Array:
        coordinates = _coordinates(self.gallery)
        products = np.empty((len(vectors), len(coordinates)))
        for columns in slices(len(coordinates), COORDINATES_AT_ONCE):
            products[:, columns] = vectors @ as_features(coordinates[columns]).T
        return products


def regularised_inverse(matrix: Array, ridge: float) -> Array:
    """(M + ridge I)^-1, by Cholesky's factors, in the memory that held M."""
    from scipy.linalg import lapack

    matrix[np.diag_indices_from(matrix)] += ridge
    factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
    if failed:
        raise UserError(f"'ridge' is too small at {ridge:g}: the kernel has no inverse")
    inverse = lapack.dpotri(factor, overwrite_c=True)[0].T
    for rows in slices(len(inverse), ROWS_AT_ONCE):  # LAPACK fills only the lower triangle
        inverse[rows] += np.tril(inverse[:, rows], -rows.start - 1).T
    return inverse


def _coordinates(points: Points) -> Array:
    (coordinates,) = points.factors().values()
    return coordinates


def _places(probes: Points, gallery: Points) -> Array | None:
    """The position of each probe in the gallery, if they are all its own samples."""
    if probes.pool is not gallery.pool:
        return None
    place_of = np.full(gallery.pool.count, -1)
    place_of[gallery.indices] = np.arange(len(gallery))
    places = place_of[probes.indices]
    return places if (places >= 0).all() else None
