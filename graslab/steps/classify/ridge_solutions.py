"""The dual and the primal solution of kernel ridge regression onto class indicators Y.

Both predict k (K + ridge I)^-1 Y for a probe whose kernel with the gallery is k. The dual inverts a
matrix as large as the gallery. Where the kernel is K = XX' for explicit features X, the primal
inverts one as large as the features: x (X'X + ridge I)^-1 X'Y.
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
    """Solve a gallery's ridge regression in the smaller of its two forms, and memoise that."""
    solver = Primal if gallery.has_features else Dual
    return gallery.once(("solution", ridge), lambda: solver(gallery, ridge))


def features_of(points: Points, rows: Array | slice = slice(None)) -> Array:
    """Return the feature matrix X, (rows, features), whose inner products XX' are the kernel.

    Each sample must be embedded as one array of coordinates.
    """
    (coordinates,) = points.factors().values()
    return as_features(coordinates[rows])


class Dual:
    """The dual solution of ridge regression, which holds A = (K + ridge I)^-1.

    A probe whose kernel with the gallery is k gives the gallery's samples the weights c = kA.
    """

    def __init__(self, gallery: Points, ridge: float) -> None:
        self.gallery = gallery
        self.ridge = ridge
        self.inverse = regularised_inverse(gallery.kernel(gallery), ridge)

    @cached_property
    def weights(self) -> Array:
        """The regression's weights AY, (gallery, classes)."""
        return class_sums(self.inverse, self.gallery.labels)

    def left_out(self, probes: Points, allowed: Array) -> Array:
        """Predict each probe's class indicators from only its `allowed` gallery samples.

        Without the samples S, the weights c become c - c[S] A[S, S]^-1 A[S].
        """
        positions = _positions_in_gallery(probes, self.gallery)
        if positions is None:
            # The members of an ensemble share the kernels of all the probes' representations.
            shared = self.gallery.using(probes.representations)
            c = probes.kernel(shared, part=self.gallery.representations) @ self.inverse
        else:  # for the gallery's own samples, KA = I - ridge A needs no product
            c = -self.ridge * self.inverse[positions]
            c[np.arange(len(c)), positions] += 1
        for rows, kept in folds(allowed):
            out = np.flatnonzero(~kept)
            shares = np.linalg.solve(self.inverse[np.ix_(out, out)], c[np.ix_(rows, out)].T)
            c[rows] -= shares.T @ self.inverse[out]
        return class_sums(c * allowed, self.gallery.labels)


class Primal:
    """The primal solution of ridge regression, which holds M = (X'X + ridge I)^-1.

    It passes over the gallery's features X once, a block at a time.
    """

    def __init__(self, gallery: Points, ridge: float) -> None:
        self.gallery = gallery
        self.ridge = ridge
        self.moments, self.class_sums = self._moments(np.arange(len(gallery)))
        self.inverse = regularised_inverse(self.moments.copy(), ridge)

    @property
    def weights(self) -> Array:
        """The regression's weights MX'Y, (features, classes)."""
        return self.inverse @ self.class_sums

    def left_out(self, probes: Points, allowed: Array) -> Array:
        """Predict each probe's class indicators from only its `allowed` gallery samples.

        Without the rows S of X, M becomes M + MS' (I - SMS')^-1 SM (Woodbury). If those rows
        outnumber the features, it is quicker to subtract them from X'X and invert that again.
        """
        x = features_of(probes)
        labels = self.gallery.labels
        classes = self.class_sums.shape[1]
        xm = x @ self.inverse
        taken = np.zeros((len(x), classes))  # what the left-out samples add to the indicators
        left_out = [(rows, np.flatnonzero(~kept)) for rows, kept in folds(allowed)]
        large_folds = [(rows, out) for rows, out in left_out if len(out) > len(self.inverse)]
        small_folds = [(rows, out) for rows, out in left_out if len(out) <= len(self.inverse)]
        for rows, out in large_folds:
            moments, sums = self._moments(out)
            xm[rows] = x[rows] @ regularised_inverse(self.moments - moments, self.ridge)
            taken[rows] = xm[rows] @ sums
        all_out = np.unique(np.concatenate([np.empty(0, int), *(out for _, out in small_folds)]))
        all_s = features_of(self.gallery, all_out)
        all_sm = xm.copy() if np.array_equal(all_s, x) else all_s @ self.inverse
        for rows, out in small_folds:
            positions = np.searchsorted(all_out, out)
            s = all_s[positions]
            sm = all_sm[positions]
            xm[rows] += np.linalg.solve(np.eye(len(out)) - sm @ s.T, s @ xm[rows].T).T @ sm
            taken[rows] = xm[rows] @ s.T @ np.equal.outer(labels[out], np.arange(classes))
        return xm @ self.class_sums - taken

    def _moments(self, rows: Array) -> tuple[Array, Array]:
        """Compute X'X and X'Y over the gallery samples in these rows."""
        labels = self.gallery.labels
        size = self.gallery.store.feature_count
        moments = np.zeros((size, size))
        sums = np.zeros((size, labels.max() + 1))
        for block in slices(len(rows), COORDINATES_AT_ONCE):
            x = features_of(self.gallery, rows[block])
            block_labels = labels[rows[block]]
            moments += x.T @ x
            sums[:, np.unique(block_labels)] += class_sums(x.T, block_labels)
        return moments, sums


def class_sums(matrix: Array, labels: Array) -> Array:
    """Sum a matrix's columns within each class, which multiplies it by the indicators Y.

    The shape goes from (rows, gallery) to (rows, classes).
    """
    order = np.argsort(labels, kind="stable")
    starts = np.unique(labels[order], return_index=True)[1]
    blocks = (matrix[rows].take(order, axis=1) for rows in slices(len(matrix), ROWS_AT_ONCE))
    return np.vstack([np.add.reduceat(block, starts, axis=1) for block in blocks])


def regularised_inverse(matrix: Array, ridge: float) -> Array:
    """Compute (M + ridge I)^-1 by Cholesky factorisation, overwriting the matrix M."""
    from scipy.linalg import lapack

    matrix[np.diag_indices_from(matrix)] += ridge
    factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
    if failed:
        raise UserError(f"'ridge' is too small at {ridge:g}: the kernel has no inverse. Raise it.")
    inverse = lapack.dpotri(factor, overwrite_c=True)[0].T
    for rows in slices(len(inverse), ROWS_AT_ONCE):  # LAPACK fills only the lower triangle
        inverse[rows] += np.tril(inverse[:, rows], -rows.start - 1).T
    return inverse


def _positions_in_gallery(probes: Points, gallery: Points) -> Array | None:
    """Find each probe's position in the gallery, or return None unless all are its own samples."""
    if probes.store is not gallery.store:
        return None
    position_of = np.full(gallery.store.count, -1)
    position_of[gallery.indices] = np.arange(len(gallery))
    positions = position_of[probes.indices]
    return positions if (positions >= 0).all() else None
