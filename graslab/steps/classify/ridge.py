"""Kernel ridge regression from a manifold onto class indicators.

Throughout, K is the gallery's kernel, Y its indicators, and A = (K + ridge I)^-1.
"""

import numpy as np
from pydantic import PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.datasets.groups import folds
from graslab.errors import UserError
from graslab.geometry.tiling import slices
from graslab.steps.classifier import USUAL_BLOCK, Cost, KernelClassifier, Validation
from graslab.steps.points import KERNEL_TILE_BYTES, Points
from graslab.steps.scores import ROWS_AT_ONCE, Scores, class_minima


class Ridge(KernelClassifier):
    """A class's distance is one less its regressed indicator: 1 - kAY.

    Large classes would win, so each indicator is divided by the root of its class's relative size.

    Attributes:
        ridge: Added to the diagonal of a kernel that is at most 1.
    """

    scores_classes = True
    ridge: PositiveFloat = 0.05

    def fit(self, gallery: Points) -> Arrays:
        labels = gallery.labels
        return {"weights": _class_sums(self._inverse(gallery), labels) * _balance(labels)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return 1 - probes.kernel(gallery) @ fitted["weights"]

    def leave_out(self, probes: Points, gallery: Points, allowed: Array) -> Scores:
        """One inverse serves every fold. No fold reads the labels of what it leaves out."""
        inverse, labels = self._inverse(gallery), gallery.labels
        scores = Scores.blank(len(probes), labels, of_classes=True)
        for rows in slices(len(probes), ROWS_AT_ONCE):
            k = probes.take(rows).kernel(gallery)
            distances = _left_out_distances(k @ inverse, inverse, allowed[rows], labels)
            _, matches = class_minima(np.where(allowed[rows], -k, np.inf), labels)
            scores.put(rows, Scores.of(distances, matches, gallery.choice))
        return scores

    def cross_validate(self, gallery: Points, folds: Array) -> Validation:
        """The loss is the squared error of the indicators."""
        labels, balance = gallery.labels, _balance(gallery.labels)
        residuals = left_out_residuals(self._inverse(gallery), labels, folds)
        predictions = np.eye(len(balance))[labels] - residuals
        return Validation((predictions * balance).argmax(axis=1) != labels, np.sum(residuals**2))

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        tile_bytes = min(len(gallery) * gallery.pool.point_bytes, KERNEL_TILE_BYTES)
        kernels = len({factor.group for factor in gallery.pool.layout})
        matrix_bytes = 8 * len(gallery) ** 2
        memory = 3 * tile_bytes + 2 * (1 + kernels) * matrix_bytes
        return Cost(probes, memory, is_one_piece=True) if leaves_out else Cost(USUAL_BLOCK, memory)

    def _inverse(self, gallery: Points) -> Array:
        """A, by Cholesky's factors, in the memory that held K."""
        from scipy.linalg import lapack

        kernel = gallery.kernel(gallery)
        kernel[np.diag_indices_from(kernel)] += self.ridge
        factor, failed = lapack.dpotrf(kernel.T, overwrite_a=True)
        if failed:
            raise UserError(f"'ridge' is too small at {self.ridge:g}: the kernel has no inverse")
        inverse = lapack.dpotri(factor, overwrite_c=True)[0].T
        for rows in slices(len(inverse), ROWS_AT_ONCE):  # LAPACK fills only the lower triangle
            inverse[rows] += np.tril(inverse[:, rows], -rows.start - 1).T
        return inverse


def left_out_residuals(inverse: Array, labels: Array, folds: Array) -> Array:
    """The indicators of each fold F, less their prediction from the rest: A[F, F]^-1 (AY)[F].

    Allen (1974) gave it for folds of one sample, where A[F, F] is a number.
    """
    residuals = _class_sums(inverse, labels)
    if len(np.unique(folds)) == len(folds):
        return residuals / inverse.diagonal()[:, None]
    for fold in np.unique(folds):
        members = np.flatnonzero(folds == fold)
        residuals[members] = np.linalg.solve(inverse[np.ix_(members, members)], residuals[members])
    return residuals


def _left_out_distances(c: Array, inverse: Array, allowed: Array, labels: Array) -> Array:
    """Class distances from c = kA. Without the samples S, c becomes c - c[S] A[S, S]^-1 A[S]."""
    classes = labels.max() + 1
    balances = np.empty((len(allowed), classes))
    for rows, kept in folds(allowed):
        out = np.flatnonzero(~kept)
        shares = np.linalg.solve(inverse[np.ix_(out, out)], c[np.ix_(rows, out)].T)
        c[rows] = (c[rows] - shares.T @ inverse[out]) * kept
        balances[rows] = _balance(labels[kept], classes)
    return np.where(balances > 0, 1 - _class_sums(c, labels) * balances, np.inf)


def _balance(labels: Array, classes: int = 0) -> Array:
    """The root of the mean class size over each class's own; 0 for a class with no samples."""
    sizes = np.bincount(labels, minlength=classes)
    mean_size = len(labels) / max(1, int(np.count_nonzero(sizes)))
    return np.sqrt(mean_size / np.where(sizes, sizes, np.inf))


def _class_sums(matrix: Array, labels: Array) -> Array:
    """The matrix times Y: (rows, gallery) -> (rows, classes)."""
    order = np.argsort(labels, kind="stable")
    starts = np.unique(labels[order], return_index=True)[1]
    blocks = (matrix[rows].take(order, axis=1) for rows in slices(len(matrix), ROWS_AT_ONCE))
    return np.vstack([np.add.reduceat(block, starts, axis=1) for block in blocks])
