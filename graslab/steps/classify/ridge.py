"""Kernel ridge regression from a manifold onto class indicators.

Throughout, K is the gallery's kernel, Y its indicators, and A = (K + ridge I)^-1. A probe whose
kernel with the gallery is k gives the gallery's samples the weights c = kA.
"""

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.geometry.tiling import slices
from graslab.steps.classifier import USUAL_BLOCK, Cost, KernelClassifier, Validation
from graslab.steps.classify.ridge_solutions import (
    Dual,
    class_sums,
    features_of,
    solution,
)
from graslab.steps.groups import folds
from graslab.steps.point_store import KERNEL_TILE_BYTES
from graslab.steps.points import Points
from graslab.steps.scores import Scores, class_minima

PENALTIES = (0.05, 0.005, 0.3)
LEAST_UNLIKENESS = 1e-4  # below which its root would magnify rounding errors
PAIRS_AT_ONCE, MASKS_AT_ONCE = 2**23, 2**27  # of a probe and a gallery sample
MANY_WEIGHTS = 10**6  # from which they are kept in single precision


class Ridge(KernelClassifier):
    """A class's distance is one less its regressed indicator: 1 - kAY.

    Large classes would win, so each indicator is divided by the root of its class's relative size.

    Attributes:
        ridge: Added to the diagonal of a kernel that is at most 1. If it is null, the gallery
            chooses among 0.005, 0.05 and 0.3.
        wary: Whether to divide a probe's indicators by the best of them plus sqrt(1 - k), where k
            is its kernel with the sample that matched. That tells impostors better, as regression
            gives them to their nearest class with full confidence.
        landmarks: If above 0, a gallery of over 2500 samples chooses on a part of itself, and its
            kernel is approximated from so many of them, or from two of each class.
    """

    scores_classes = True
    ridge: PositiveFloat | None = PENALTIES[0]
    wary: bool = False
    landmarks: NonNegativeInt = 0

    def penalties(self) -> tuple[float | None, ...]:
        return (None,) if self.ridge else PENALTIES

    def fit(self, gallery: Points) -> Arrays:
        weights = self.weights(gallery) * balance(gallery.labels)
        if gallery.has_features:
            return {"primal weights": weights}
        return {"weights": weights.astype(np.float32) if weights.size > MANY_WEIGHTS else weights}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        if "primal weights" in fitted:
            indicators = features_of(probes) @ fitted["primal weights"]
        else:
            weights = fitted["weights"]
            indicators = self.kernel_rows(probes, gallery).astype(weights.dtype) @ weights
        distances = 1 - indicators.astype(float)
        if not self.wary:
            return distances
        to_samples = self.dissimilarity(probes, gallery, fitted)
        is_in_best_class = np.equal.outer(distances.argmin(axis=1), gallery.labels)
        return _wary(distances, to_samples.min(axis=1, where=is_in_best_class, initial=0))

    def leave_out(
        self, probes: Points, gallery: Points, allowed: Array, matchable: Array | None = None
    ) -> Scores:
        """Leave out in closed form. No fold reads the labels of the samples that it leaves out.

        Args:
            matchable: The only gallery samples that probes are compared with, to name a match.
        """
        labels = gallery.labels
        columns = slice(None) if matchable is None else matchable
        compared = gallery if matchable is None else gallery.take(matchable)
        scores = Scores.blank(len(probes), labels, of_classes=True)
        for rows in slices(len(probes), min(USUAL_BLOCK, PAIRS_AT_ONCE // len(gallery))):
            some, mask = probes.take(rows), allowed[rows]
            indicators = self.left_out_indicators(some, gallery, mask)
            distances = _left_out_distances(indicators, mask, labels)
            to_samples = np.zeros(mask.shape)
            to_samples[:, columns] = self.dissimilarity(some, compared, {})
            to_samples[~mask] = np.inf
            to_classes, matches = class_minima(to_samples, labels)
            if self.wary:
                best = distances.argmin(axis=1)
                distances = _wary(distances, to_classes[np.arange(len(best)), best])
            scores.put(rows, Scores(distances, matches))
        return scores

    def cross_validate(self, gallery: Points, folds: Array) -> Validation:
        """The loss is the squared error of the indicators."""
        labels, dual = gallery.labels, Dual(gallery, self.penalty)
        indicators = np.eye(labels.max() + 1)[labels]
        if gallery.table.links is None:
            residuals = left_out_residuals(dual.inverse, labels, folds)
        else:  # a sample's links reach into the folds beside its own
            residuals = indicators - dual.left_out(gallery, gallery.table.apart(folds))
        predicted = ((indicators - residuals) * balance(labels)).argmax(axis=1)
        return Validation(predicted != labels, np.sum(residuals**2))

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        if gallery.has_features:
            return primal_cost(len(gallery), gallery.store.feature_count, leaves_out)
        grams = len({factor.group for factor in gallery.store.layout})
        tile_bytes = min(len(gallery) * gallery.point_bytes, KERNEL_TILE_BYTES)
        memory = 3 * tile_bytes + 2 * (1 + grams) * 8 * len(gallery) ** 2
        return Cost(probes, memory, is_one_piece=True) if leaves_out else Cost(USUAL_BLOCK, memory)

    @property
    def penalty(self) -> float:
        return self.ridge or PENALTIES[0]

    # An ensemble overrides the next four, and inherits the rest.

    def weights(self, gallery: Points) -> Array:
        """Solve for AY, (gallery, classes), or for its primal form, (features, classes)."""
        return solution(gallery, self.penalty).weights

    def kernel_rows(self, probes: Points, gallery: Points) -> Array:
        """Compute k, which multiplies the weights: (probes, gallery)."""
        return probes.kernel(gallery)

    def left_out_indicators(self, probes: Points, gallery: Points, allowed: Array) -> Array:
        """Compute kAY for each probe, from only the gallery samples that it is allowed."""
        return solution(gallery, self.penalty).left_out(probes, allowed)

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return probes.once((gallery, "dissimilarity"), lambda: -probes.kernel(gallery))


def primal_cost(gallery: int, features: int, leaves_out: bool) -> Cost:
    """Estimate what the primal solution takes, for so many samples with so many features each."""
    memory = 4 * gallery * features + 24 * features**2 + 40 * PAIRS_AT_ONCE
    if leaves_out:
        return Cost(max(USUAL_BLOCK, MASKS_AT_ONCE // gallery), memory, is_one_piece=True)
    return Cost(USUAL_BLOCK, memory)


def _wary(distances: Array, to_match: Array) -> Array:
    """`to_match` is minus each probe's kernel with the nearest sample of its best class."""
    indicators = 1 - distances
    best = indicators.max(axis=1).clip(min=0)
    unlikeness = np.sqrt((1 + to_match).clip(LEAST_UNLIKENESS, 1))
    return 1 - indicators / (best + unlikeness)[:, None]


def left_out_residuals(inverse: Array, labels: Array, folds: Array) -> Array:
    """The indicators of each fold F, less their prediction from the rest: A[F, F]^-1 (AY)[F].

    Allen (1974) gave it for folds of one sample, where A[F, F] is a number.
    """
    residuals = class_sums(inverse, labels)
    if len(np.unique(folds)) == len(folds):
        return residuals / inverse.diagonal()[:, None]
    for fold in np.unique(folds):
        members = np.flatnonzero(folds == fold)
        residuals[members] = np.linalg.solve(inverse[np.ix_(members, members)], residuals[members])
    return residuals


def _left_out_distances(indicators: Array, allowed: Array, labels: Array) -> Array:
    """Class distances, each balanced among the samples that its probe is allowed."""
    classes = labels.max() + 1
    balances = np.empty((len(allowed), classes))
    for rows, kept in folds(allowed):
        balances[rows] = balance(labels[kept], classes)
    return np.where(balances > 0, 1 - indicators * balances, np.inf)


def balance(labels: Array, classes: int = 0) -> Array:
    """The root of the mean class size over each class's own; 0 for a class with no samples."""
    sizes = np.bincount(labels, minlength=classes)
    mean_size = len(labels) / max(1, int(np.count_nonzero(sizes)))
    return np.sqrt(mean_size / np.where(sizes, sizes, np.inf))
