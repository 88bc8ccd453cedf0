"""Kernel ridge regression from a manifold onto class indicators."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.datasets.groups import choosers, folds
from graslab.errors import UserError
from graslab.geometry.tiling import in_parallel, slices
from graslab.steps.classifier import (
    CHOICE,
    ROWS_AT_ONCE,
    USUAL_BLOCK,
    Classifier,
    Cost,
    Scores,
    Workload,
    class_minima,
)
from graslab.steps.factors import MIRRORED, own
from graslab.steps.points import KERNEL_TILE_BYTES, Points

MOST_TO_COMBINE = 4  # of more descriptions, only each alone and all together are tried
LEAST_SHARE = 0.25  # of the gallery, in which a description must not be blank
PLUS, WITH_MIRROR = " + ", ", with its mirror image"


@dataclass(frozen=True)
class Candidate:
    """A kernel that the gallery may choose: the mean over some descriptions."""

    descriptions: tuple[str, ...]
    mirrored: bool  # whether a sample stands for its mirror image too

    @classmethod
    def all_of(cls, kernels: Arrays) -> list["Candidate"]:
        """From a gallery's own kernels. A description that few samples have is not on offer."""
        shares = {name: np.mean(kernel.diagonal() > 0) for name, kernel in own(kernels).items()}
        names = [name for name, share in shares.items() if share >= LEAST_SHARE] or list(shares)
        sizes = range(len(names), 0, -1) if len(names) <= MOST_TO_COMBINE else (len(names), 1)
        mirrorings = [False, True] if len(kernels) > len(own(kernels)) else [False]
        return [cls(some, m) for m in mirrorings for n in sizes for some in combinations(names, n)]

    @classmethod
    def named(cls, text: str) -> "Candidate":
        return cls(tuple(text.removesuffix(WITH_MIRROR).split(PLUS)), text.endswith(WITH_MIRROR))

    def __str__(self) -> str:
        return PLUS.join(self.descriptions) + WITH_MIRROR * self.mirrored

    @property
    def names(self) -> tuple[str, ...]:
        """Of the kernels that it is the mean of."""
        mirrored = (MIRRORED + name for name in self.descriptions if self.mirrored)
        return (*self.descriptions, *mirrored)

    def of(self, kernels: Arrays) -> Array:
        first, *rest = [kernels[name] for name in self.names]
        return sum(rest, first) / (1 + len(rest)) if rest else first

    def between(self, points: Points, gallery: Points) -> Array:
        return self.of(points.kernels(gallery, only=self.names))


class Ridge(Classifier):
    """A class's distance is one less its regressed indicator: 1 - k (K + ridge I)^-1 Y.

    Large classes would win, so each indicator is divided by the root of its class's relative
    size. Where points have several descriptions, the gallery chooses among their means.

    Attributes:
        ridge: Added to a kernel that is at most 1.
        caution: If above 0, the first description stays unless the choice beats it by so many
            standard errors. In a small gallery, the best of many is often so by chance.
    """

    scores_classes = True
    ridge: PositiveFloat = 0.05
    caution: NonNegativeFloat = 0

    def gallery_kernel(self) -> str:
        return "projection"

    def fit(self, gallery: Points) -> Arrays:
        best = self._choose(gallery)
        inverse = self._inverse(best, gallery)
        weights = _class_sums(inverse, gallery.labels) * _balance(gallery.labels)
        return {"weights": weights, CHOICE: np.array(str(best))}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return 1 - self._kernel(probes, gallery, fitted) @ fitted["weights"]

    def chosen_descriptions(self, fitted: Arrays) -> tuple[str, ...]:
        return Candidate.named(fitted[CHOICE].item()).descriptions

    def unlikeness(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return -self._kernel(probes, gallery, fitted)

    def leave_out(
        self, probes: Points, gallery: Points, allowed: Array, choice: str = ""
    ) -> Scores:
        """As refitting for each fold, but one inverse serves them all. A fold never reads the
        labels of what it leaves out."""
        scores = Scores.blank(len(probes), gallery.labels, of_classes=True)
        served: dict[Candidate, list[int]] = {}
        for rows, chooses in choosers(allowed, gallery.groups):
            best = Candidate.named(choice) if choice else self._choose(gallery.take(chooses))
            served.setdefault(best, []).extend(rows)
        for best, members in served.items():
            inverse = self._inverse(best, gallery)
            for block in slices(len(members), ROWS_AT_ONCE):
                some = np.array(members[block])
                k = best.between(probes.take(some), gallery)
                distances = _without(k @ inverse, inverse, allowed[some], gallery.labels)
                matches = class_minima(np.where(allowed[some], -k, np.inf), gallery.labels)[1]
                scores.put(some, Scores(distances, matches, np.array(str(best))))
        return scores

    def cost(self, work: Workload) -> Cost:
        points = min(work.gallery * work.point_bytes, KERNEL_TILE_BYTES)
        memory = 3 * points + (16 + 16 * work.kernels) * work.gallery**2
        if work.leaves_out:  # one inverse serves all folds
            return Cost(work.probes, memory, is_one_piece=True)
        return Cost(USUAL_BLOCK, memory)

    def _kernel(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return Candidate.named(fitted[CHOICE].item()).between(probes, gallery)

    def _inverse(self, candidate: Candidate, gallery: Points) -> Array:
        return _regularised_inverse(candidate.between(gallery, gallery), self.ridge)

    def _choose(self, gallery: Points) -> Candidate:
        """The fewest misses, then the least squared error, when each group is left out."""
        first = gallery.take([0])
        if len(kernels := first.kernels(first)) == 1:
            return Candidate(tuple(kernels), mirrored=False)
        kernels = gallery.kernels(gallery)

        labels, balance = gallery.labels, _balance(gallery.labels)
        indicators = np.eye(len(balance))[labels]

        def trial(candidate: Candidate) -> tuple[Array, float]:
            inverse = _regularised_inverse(candidate.of(kernels).copy(), self.ridge)
            residuals = left_out_residuals(inverse, labels, gallery.groups)
            predicted = ((indicators - residuals) * balance).argmax(axis=1)
            return predicted != labels, np.sum(residuals**2)

        candidates, misses, errors = Candidate.all_of(kernels), {}, {}
        outcomes = in_parallel(trial, candidates)
        for candidate, (missed, squared) in zip(candidates, outcomes, strict=True):
            misses[candidate], errors[candidate] = missed, (missed.sum(), squared)
        best = min(errors, key=lambda candidate: errors[candidate])
        first_alone = next(candidate for candidate in errors if len(candidate.descriptions) == 1)
        gain = misses[first_alone].sum() - misses[best].sum()
        standard_error = np.sqrt(np.sum(misses[first_alone] != misses[best]))
        return first_alone if self.caution and gain <= self.caution * standard_error else best


def left_out_residuals(inverse: Array, labels: Array, groups: Array) -> Array:
    """The indicators of each group G, less their prediction from the rest: A[G, G]^-1 (AY)[G].

    Allen (1974) gave it for single samples. With only one group, they are what is left out.
    """
    residuals = _class_sums(inverse, labels)
    names, sizes = np.unique(groups, return_counts=True)
    if len(names) in (1, len(groups)):
        return residuals / inverse.diagonal()[:, None]
    for members in np.split(np.argsort(groups, kind="stable"), sizes.cumsum()[:-1]):
        residuals[members] = np.linalg.solve(inverse[np.ix_(members, members)], residuals[members])
    return residuals


def _without(coefficients: Array, inverse: Array, allowed: Array, labels: Array) -> Array:
    """Class distances from c = kA. Without the samples S, c becomes c - c[S] A[S, S]^-1 A[S]."""
    classes = labels.max() + 1
    balances = np.empty((len(allowed), classes))
    for rows, kept in folds(allowed):
        out = np.flatnonzero(~kept)
        shares = np.linalg.solve(inverse[np.ix_(out, out)], coefficients[np.ix_(rows, out)].T)
        coefficients[rows] = (coefficients[rows] - shares.T @ inverse[out]) * kept
        balances[rows] = _balance(labels[kept], classes)
    return np.where(balances > 0, 1 - _class_sums(coefficients, labels) * balances, np.inf)


def _balance(labels: Array, classes: int = 0) -> Array:
    """The root of the mean class size over each class's own; 0 for a class with no samples."""
    sizes = np.bincount(labels, minlength=classes)
    mean_size = len(labels) / max(1, int(np.count_nonzero(sizes)))
    return np.sqrt(mean_size / np.where(sizes, sizes, np.inf))


def _class_sums(matrix: Array, labels: Array) -> Array:
    """MY for the indicators Y: (rows, gallery) -> (rows, classes)."""
    order = np.argsort(labels, kind="stable")
    starts = np.unique(labels[order], return_index=True)[1]
    blocks = (matrix[rows].take(order, axis=1) for rows in slices(len(matrix), ROWS_AT_ONCE))
    return np.vstack([np.add.reduceat(block, starts, axis=1) for block in blocks])


def _regularised_inverse(kernel: Array, ridge: float) -> Array:
    """(K + ridge I)^-1 by Cholesky's factors, in K's own memory."""
    from scipy.linalg import lapack

    kernel[np.diag_indices_from(kernel)] += ridge
    factor, failed = lapack.dpotrf(kernel.T, overwrite_a=True)
    if failed:
        raise UserError(f"'ridge' is too small at {ridge:g}: the kernel cannot be inverted")
    inverse = lapack.dpotri(factor, overwrite_c=True)[0].T  # the lower triangle
    for rows in slices(len(inverse), ROWS_AT_ONCE):
        inverse[rows] += np.tril(inverse[:, rows], -rows.start - 1).T
    return inverse
