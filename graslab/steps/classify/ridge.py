"""Kernel ridge regression from a manifold onto class indicators.

Throughout, K is the gallery's kernel, Y its indicators, and A = (K + ridge I)^-1. A probe whose
kernel with the gallery is k gives the gallery's samples the weights c = kA.
"""

import numpy as np
from pydantic import PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.geometry.tiling import slices
from graslab.inputs.groups import folds
from graslab.steps.classifier import USUAL_BLOCK, Cost, KernelClassifier, Validation
from graslab.steps.classify.ridge_solutions import Dual, Primal, is_primal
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
        if is_primal(gallery):
            return {"primal inverse": self._primal(gallery).inverse}
        labels = gallery.labels
        return {
            "weights": _class_sums(Dual(gallery, self.ridge).inverse, labels) * _balance(labels)
        }

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        if "weights" in fitted:
            return 1 - probes.kernel(gallery) @ fitted["weights"]
        c = Primal(gallery, self.ridge, fitted["primal inverse"]).sample_weights(probes)
        return 1 - _class_sums(c, gallery.labels) * _balance(gallery.labels)

    def leave_out(self, probes: Points, gallery: Points, allowed: Array) -> Scores:
        """One inverse serves every fold. No fold reads the labels of what it leaves out."""
        labels = gallery.labels
        solution = self._primal(gallery) if is_primal(gallery) else Dual(gallery, self.ridge)
        scores = Scores.blank(len(probes), labels, of_classes=True)
        for rows in slices(len(probes), solution.rows_at_once):
            some = probes.take(rows)
            c = solution.left_out_weights(some, allowed[rows])
            distances = _left_out_distances(c, allowed[rows], labels)
            _, matches = class_minima(
                np.where(allowed[rows], -solution.kernel(some), np.inf), labels
            )
            scores.put(rows, Scores.of(distances, matches, gallery.choice))
        return scores

    def cross_validate(self, gallery: Points, folds: Array) -> Validation:
        """The loss is the squared error of the indicators."""
        labels, balance = gallery.labels, _balance(gallery.labels)
        dual = Dual(gallery, self.ridge)
        if gallery.pool.near:  # which reach into the folds beside their own
            c = dual.left_out_weights(gallery, gallery.apart(folds))
            residuals = np.eye(len(balance))[labels] - _class_sums(c, labels)
        else:
            residuals = left_out_residuals(dual.inverse, labels, folds)
        predictions = np.eye(len(balance))[labels] - residuals
        return Validation((predictions * balance).argmax(axis=1) != labels, np.sum(residuals**2))

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        point_bytes = len(gallery) * gallery.pool.point_bytes
        if is_primal(gallery):
            memory = 2 * point_bytes + 16 * gallery.pool.point_bytes**2
        else:
            kernels = len({factor.group for factor in gallery.pool.layout})
            matrix_bytes = 8 * len(gallery) ** 2
            memory = 3 * min(point_bytes, KERNEL_TILE_BYTES) + 2 * (1 + kernels) * matrix_bytes
        return Cost(probes, memory, is_one_piece=True) if leaves_out else Cost(USUAL_BLOCK, memory)

    def _primal(self, gallery: Points) -> Primal:
        return gallery.once(("primal", self.ridge), lambda: Primal.of(gallery, self.ridge))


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


def _left_out_distances(c: Array, allowed: Array, labels: Array) -> Array:
    """Class distances, each balanced among the samples that its probe is allowed."""
    classes = labels.max() + 1
    balances = np.empty((len(allowed), classes))
    for rows, kept in folds(allowed):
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
