"""Kernel ridge regression from points on a manifold onto one-hot class indicators.

Throughout, K is the gallery's kernel matrix, Y its indicators, and A = (K + ridge I)^-1. A probe
whose kernel with the gallery is k gives the gallery's samples the weights c = kA.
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
LEAST_DISSIMILARITY = 1e-4  # the floor of 1 - k, below which its root would magnify rounding errors
# The most pairs of a probe and a gallery sample to score at once, and to hold a mask for.
PAIRS_AT_ONCE = 2**23
MASKS_AT_ONCE = 2**27
MANY_WEIGHTS = 10**6  # more weights than this are kept in single precision


class Ridge(KernelClassifier):
    """A classifier by kernel ridge regression onto one-hot class indicators.

    A probe's distance to a class is one minus the predicted indicator of that class, 1 - kAY. Here
    k is the probe's kernel with the gallery, Y holds the gallery's indicators, and A is (K + ridge
    I)^-1 for the gallery's kernel matrix K. Large classes would otherwise win, so each indicator is
    divided by the root of its class's relative size.

    Attributes:
        ridge: The penalty that is added to the diagonal of the kernel matrix, whose values are at
            most 1. If it is null, cross-validation selects among 0.005, 0.05 and 0.3.
        wary: Whether to divide a probe's indicators by the largest of them plus sqrt(1 - k), where
            k is its kernel with the sample that matched. That detects impostors better, as plain
            regression assigns them to their nearest class with full confidence.
        landmarks: The number of landmarks in a Nystroem approximation of the kernel, or 0 for none.
            It is raised to two for each class if that is more. It applies only to a gallery of over
            2500 samples, whose hyperparameters are then selected on a subsample.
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
        """Score each probe as if fitted to only its `allowed` gallery samples, in closed form.

        No fold reads the labels of the samples that it leaves out.

        Args:
            matchable: The only gallery samples that may be named as a probe's match.
        """
        labels = gallery.labels
        columns = slice(None) if matchable is None else matchable
        compared = gallery if matchable is None else gallery.take(matchable)
        scores = Scores.blank(len(probes), labels, of_classes=True)
        for rows in slices(len(probes), min(USUAL_BLOCK, PAIRS_AT_ONCE // len(gallery))):
            block = probes.take(rows)
            mask = allowed[rows]
            indicators = self.left_out_indicators(block, gallery, mask)
            distances = _left_out_distances(indicators, mask, labels)
            to_samples = np.zeros(mask.shape)
            to_samples[:, columns] = self.dissimilarity(block, compared, {})
            to_samples[~mask] = np.inf
            to_classes, matches = class_minima(to_samples, labels)
            if self.wary:
                best = distances.argmin(axis=1)
                distances = _wary(distances, to_classes[np.arange(len(best)), best])
            scores.put(rows, Scores(distances, matches))
        return scores

    def cross_validate(self, gallery: Points, folds: Array) -> Validation:
        """Cross-validate in closed form. The loss is the squared error of the indicators."""
        labels = gallery.labels
        dual = Dual(gallery, self.penalty)
        indicators = np.eye(labels.max() + 1)[labels]
        if gallery.table.links is None:
            residuals = left_out_residuals(dual.inverse, labels, folds)
        else:  # samples of other folds that are linked to a sample must be left out with it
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
        """The ridge penalty in use, which is the usual one if `ridge` is None."""
        return self.ridge or PENALTIES[0]

    # An ensemble overrides the next four methods, and inherits the rest.

    def weights(self, gallery: Points) -> Array:
        """Solve for the weights: AY, (gallery, classes), or if primal, (features, classes)."""
        return solution(gallery, self.penalty).weights

    def kernel_rows(self, probes: Points, gallery: Points) -> Array:
        """Compute the probes' kernel k, which multiplies the weights, (probes, gallery)."""
        return probes.kernel(gallery)

    def left_out_indicators(self, probes: Points, gallery: Points, allowed: Array) -> Array:
        """Predict each probe's class indicators kAY from only its `allowed` gallery samples."""
        return solution(gallery, self.penalty).left_out(probes, allowed)

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return probes.once((gallery, "dissimilarity"), lambda: -probes.kernel(gallery))


def primal_cost(gallery: int, features: int, leaves_out: bool) -> Cost:
    """Estimate the cost of the primal solution, from the numbers of samples and of features."""
    memory = 4 * gallery * features + 24 * features**2 + 40 * PAIRS_AT_ONCE
    if leaves_out:
        return Cost(max(USUAL_BLOCK, MASKS_AT_ONCE // gallery), memory, is_one_piece=True)
    return Cost(USUAL_BLOCK, memory)


def _wary(distances: Array, to_match: Array) -> Array:
    """Rescale class distances so that a probe which resembles no gallery sample stays far away.

    `to_match` is minus each probe's kernel with the nearest sample of its best class.
    """
    indicators = 1 - distances
    best = indicators.max(axis=1).clip(min=0)
    distance_to_match = np.sqrt((1 + to_match).clip(LEAST_DISSIMILARITY, 1))
    return 1 - indicators / (best + distance_to_match)[:, None]


def left_out_residuals(inverse: Array, labels: Array, folds: Array) -> Array:
    """Compute each gallery sample's cross-validation residual in closed form, (gallery, classes).

    The indicators of a fold F, less their prediction from the other folds, are A[F, F]^-1 (AY)[F].
    Allen (1974) gave this for folds of one sample, where A[F, F] is a number.
    """
    residuals = class_sums(inverse, labels)
    if len(np.unique(folds)) == len(folds):
        return residuals / inverse.diagonal()[:, None]
    for fold in np.unique(folds):
        members = np.flatnonzero(folds == fold)
        residuals[members] = np.linalg.solve(inverse[np.ix_(members, members)], residuals[members])
    return residuals


def _left_out_distances(indicators: Array, allowed: Array, labels: Array) -> Array:
    """Turn indicators into class distances, balancing by each probe's `allowed` samples alone."""
    classes = labels.max() + 1
    balances = np.empty((len(allowed), classes))
    for rows, kept in folds(allowed):
        balances[rows] = balance(labels[kept], classes)
    return np.where(balances > 0, 1 - indicators * balances, np.inf)


def balance(labels: Array, classes: int = 0) -> Array:
    """Compute the weight that offsets each class's size: sqrt(mean class size / its own size).

    A class with no samples gets 0.
    """
    sizes = np.bincount(labels, minlength=classes)
    mean_size = len(labels) / max(1, int(np.count_nonzero(sizes)))
    return np.sqrt(mean_size / np.where(sizes, sizes, np.inf))
