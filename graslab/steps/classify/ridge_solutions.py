"""Two ways to the indicators k (K + ridge I)^-1 Y of a probe whose kernel with a gallery is k.

The dual inverts a matrix as large as the gallery. Where the kernel is K = XX' for explicit
features X, the primal inverts one as large as the features: x (X'X + ridge I)^-1 X'Y.
"""

from functools import cached_property

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.geometry.tiling import slices
from graslab.steps.groups import folds
from graslab.steps.kernels import COORDINATES_AT_ONCE, as_features
from graslab.steps.points import Points
from graslab.steps.scores import ROWS_AT_ONCE


def solution(gallery: Points, ridge: float) -> "Dual | Primal":
    """Solve in the smaller of the two spaces, once for all who ask about these points."""
    solver = Primal if gallery.has_features else Dual
    return gallery.once(("solution", ridge), lambda: solver(gallery, ridge))


def features_of(points: Points, rows: Array | slice = slice(None)) -> Array:
    (coordinates,) = points.factors().values()
    return as_features(coordinates[rows])


class Dual:
    """With A = (K + ridge I)^-1, a probe gives the gallery's samples the weights c = kA."""

    def __init__(self, gallery: Points, ridge: float) -> None:
        self.gallery, self.ridge = gallery, ridge
        self.inverse = regularised_inverse(gallery.kernel(gallery), ridge)

    @cached_property
    def weights(self) -> Array:
        """AY: (gallery, classes)."""
        return class_sums(self.inverse, self.gallery.labels)

    def left_out(self, probes: Points, allowed: Array) -> Array:
        """The indicators. Without the samples S, c becomes c - c[S] A[S, S]^-1 A[S]."""
        if (places := _places(probes, self.gallery)) is None:
            # The members of an ensemble share the kernels of all the probes' representations.
            shared = self.gallery.using(probes.representations)
            c = probes.kernel(shared, part=self.gallery.representations) @ self.inverse
        else:  # for the gallery's own samples, KA = I - ridge A needs no product
            c = -self.ridge * self.inverse[places]
            c[np.arange(len(c)), places] += 1
        for rows, kept in folds(allowed):
            out = np.flatnonzero(~kept)
            shares = np.linalg.solve(self.inverse[np.ix_(out, out)], c[np.ix_(rows, out)].T)
            c[rows] -= shares.T @ self.inverse[out]
        return class_sums(c * allowed, self.gallery.labels)


class Primal:
    """With M = (X'X + ridge I)^-1. It passes over the gallery once, a block at a time."""

    def __init__(self, gallery: Points, ridge: float) -> None:
        self.gallery, self.ridge = gallery, ridge
        self.moments, self.class_sums = self._moments(np.arange(len(gallery)))
        self.inverse = regularised_inverse(self.moments.copy(), ridge)

    @property
    def weights(self) -> Array:
        """MX'Y: (features, classes)."""
        return self.inverse @ self.class_sums

    def left_out(self, probes: Points, allowed: Array) -> Array:
        """Without the rows S of X, M becomes M + MS' (I - SMS')^-1 SM (Woodbury).

        If those are many, it is quicker to take them out of the moments.
        """
        x, labels, classes = features_of(probes), self.gallery.labels, self.class_sums.shape[1]
        xm, taken = x @ self.inverse, np.zeros((len(x), classes))
        left_out = [(rows, np.flatnonzero(~kept)) for rows, kept in folds(allowed)]
        for rows, out in (fold for fold in left_out if len(fold[1]) > len(self.inverse)):
            moments, sums = self._moments(out)
            xm[rows] = x[rows] @ regularised_inverse(self.moments - moments, self.ridge)
            taken[rows] = xm[rows] @ sums
        few = [fold for fold in left_out if len(fold[1]) <= len(self.inverse)]
        every = np.unique(np.concatenate([np.empty(0, int), *(out for _, out in few)]))
        all_s = features_of(self.gallery, every)
        all_sm = xm.copy() if np.array_equal(all_s, x) else all_s @ self.inverse
        for rows, out in few:
            s, sm = (rows_of[np.searchsorted(every, out)] for rows_of in (all_s, all_sm))
            xm[rows] += np.linalg.solve(np.eye(len(out)) - sm @ s.T, s @ xm[rows].T).T @ sm
            taken[rows] = xm[rows] @ s.T @ np.equal.outer(labels[out], np.arange(classes))
        return xm @ self.class_sums - taken

    def _moments(self, rows: Array) -> tuple[Array, Array]:
        """X'X and X'Y, of these samples."""
        labels, size = self.gallery.labels, self.gallery.store.feature_count
        moments, sums = np.zeros((size, size)), np.zeros((size, labels.max() + 1))
        for block in slices(len(rows), COORDINATES_AT_ONCE):
            x, own = features_of(self.gallery, rows[block]), labels[rows[block]]
            moments += x.T @ x
            sums[:, np.unique(own)] += class_sums(x.T, own)
        return moments, sums


def class_sums(matrix: Array, labels: Array) -> Array:
    """The matrix times Y: (rows, gallery) -> (rows, classes)."""
    order = np.argsort(labels, kind="stable")
    starts = np.unique(labels[order], return_index=True)[1]
    blocks = (matrix[rows].take(order, axis=1) for rows in slices(len(matrix), ROWS_AT_ONCE))
    return np.vstack([np.add.reduceat(block, starts, axis=1) for block in blocks])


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


def _places(probes: Points, gallery: Points) -> Array | None:
    """The position of each probe in the gallery, if they are all its own samples."""
    if probes.store is not gallery.store:
        return None
    place_of = np.full(gallery.store.count, -1)
    place_of[gallery.indices] = np.arange(len(gallery))
    places = place_of[probes.indices]
    return places if (places >= 0).all() else None
