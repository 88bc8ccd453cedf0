"""Kernel ridge regression from a manifold onto class indicators.

Throughout, K is the gallery's kernel, Y its indicators, and A = (K + ridge I)^-1. A probe whose
kernel with the gallery is k gives the gallery's samples the weights c = kA.
"""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.geometry.tiling import slices
from graslab.inputs.groups import folds
from graslab.steps.classifier import USUAL_BLOCK, Cost, KernelClassifier, Validation
from graslab.steps.classify.ridge_solutions import (
    Dual,
    Primal,
    class_sums,
    features_of,
    is_primal,
)
from graslab.steps.factors import Choice
from graslab.steps.points import KERNEL_TILE_BYTES, Points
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
    shares_answers: ClassVar = True
    ridge: PositiveFloat | None = PENALTIES[0]
    wary: bool = False
    landmarks: NonNegativeInt = 0

    def penalties(self) -> tuple[float | None, ...]:
        return (None,) if self.ridge else PENALTIES

    def fit(self, gallery: Points) -> Arrays:
        """Parts that differ only in their penalties add up to one matrix of weights."""
        balance = _balance(gallery.labels)
        if is_primal(gallery):
            ways = self._solutions(gallery)
            return {"primal weights": sum(s * way.weights for s, way in ways) * balance}
        by_kernel: dict[Choice, Any] = dict.fromkeys(_kernels_of(gallery.choice), 0)
        for share, way in self._solutions(gallery):
            by_kernel[way.gallery.choice.of_kernel] += share * way.weights * balance
        weights = np.vstack(list(by_kernel.values()))
        return {"weights": weights.astype(np.float32) if weights.size > MANY_WEIGHTS else weights}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        if "primal weights" in fitted:
            indicators = features_of(probes) @ fitted["primal weights"]
        else:
            kernels = [probes.kernel(gallery, part=part) for part in _kernels_of(gallery.choice)]
            indicators = np.hstack(kernels, dtype=fitted["weights"].dtype) @ fitted["weights"]
        distances = 1 - indicators.astype(float)
        if not self.wary:
            return distances
        to_samples = self.dissimilarity(probes, gallery, fitted)
        is_in_best_class = np.equal.outer(distances.argmin(axis=1), gallery.labels)
        return _wary(distances, to_samples.min(axis=1, where=is_in_best_class, initial=0))

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """By the best part's kernel. Where a gallery has landmarks, only those can be matches."""
        best = gallery.choice.shares[0][1]
        if (landmarks := gallery.pool.landmarks) is None:
            return probes.once((gallery, "unlikeness"), lambda: -probes.kernel(gallery, part=best))
        is_landmark = np.isin(gallery.indices, landmarks)
        known = gallery.once("landmarks", lambda: gallery.take(is_landmark))
        values = np.zeros((len(probes), len(gallery)))
        values[:, is_landmark] = -probes.kernel(known)
        return values

    def leave_out(self, probes: Points, gallery: Points, allowed: Array) -> Scores:
        """One inverse serves every fold. No fold reads the labels of what it leaves out."""
        labels, ways = gallery.labels, self._solutions(gallery)
        scores = Scores.blank(len(probes), labels, of_classes=True)
        for rows in slices(len(probes), min(USUAL_BLOCK, PAIRS_AT_ONCE // len(gallery))):
            some, mask = probes.take(rows), allowed[rows]
            indicators = sum(share * way.left_out(some, mask) for share, way in ways)
            distances = _left_out_distances(np.asarray(indicators), mask, labels)
            to_samples = np.where(mask, self.dissimilarity(some, gallery, {}), np.inf)
            to_classes, matches = class_minima(to_samples, labels)
            if self.wary:
                best = distances.argmin(axis=1, keepdims=True)
                distances = _wary(distances, np.take_along_axis(to_classes, best, 1)[:, 0])
            scores.put(rows, Scores.of(distances, matches, gallery.choice))
        return scores

    def cross_validate(self, gallery: Points, folds: Array) -> Validation:
        """The loss is the squared error of the indicators."""
        labels, balance = gallery.labels, _balance(gallery.labels)
        dual, indicators = (
            Dual(gallery, self._penalty(gallery.choice)),
            np.eye(len(balance))[labels],
        )
        if gallery.pool.near:  # which reach into the folds beside their own
            residuals = indicators - dual.left_out(gallery, gallery.apart(folds))
        else:
            residuals = left_out_residuals(dual.inverse, labels, folds)
        predictions = indicators - residuals
        return Validation((predictions * balance).argmax(axis=1) != labels, np.sum(residuals**2))

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        point_bytes = len(gallery) * gallery.pool.point_bytes
        if is_primal(gallery):
            memory = 2 * point_bytes + 24 * gallery.pool.dimension**2 + 40 * PAIRS_AT_ONCE
            block = max(USUAL_BLOCK, MASKS_AT_ONCE // len(gallery))
        else:
            kernels = len({factor.group for factor in gallery.pool.layout})
            matrix_bytes, block = 8 * len(gallery) ** 2, probes
            memory = 3 * min(point_bytes, KERNEL_TILE_BYTES) + 2 * (1 + kernels) * matrix_bytes
        return Cost(block, memory, is_one_piece=True) if leaves_out else Cost(USUAL_BLOCK, memory)

    def _penalty(self, choice: Choice) -> float:
        return self.ridge or choice.ridge or PENALTIES[0]

    def _solutions(self, gallery: Points) -> list[tuple[float, Dual | Primal]]:
        """Each part's share and solution, which any other choice with that part uses again."""
        way: type[Dual | Primal] = Primal if is_primal(gallery) else Dual
        found: list[tuple[float, Any]] = []
        for share, part in gallery.choice.shares:
            own, penalty = gallery.described(part), self._penalty(part)
            found.append((share, own.once(("solution", penalty), partial(way, own, penalty))))
        return found


def _kernels_of(choice: Choice) -> list[Choice]:
    return list(dict.fromkeys(part.of_kernel for _, part in choice.shares))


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
        balances[rows] = _balance(labels[kept], classes)
    return np.where(balances > 0, 1 - indicators * balances, np.inf)


def _balance(labels: Array, classes: int = 0) -> Array:
    """The root of the mean class size over each class's own; 0 for a class with no samples."""
    sizes = np.bincount(labels, minlength=classes)
    mean_size = len(labels) / max(1, int(np.count_nonzero(sizes)))
    return np.sqrt(mean_size / np.where(sizes, sizes, np.inf))
