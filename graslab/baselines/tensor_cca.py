"""Tensor canonical correlation analysis, a baseline that the dissertation quotes."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.bases import svd
from graslab.geometry.tiling import slices
from graslab.steps import Classifier, Cost, Points
from graslab.steps.parameters import Side

BLOCK = 512  # the most probes in memory at once
GALLERY_BYTES = 2**26  # the most bytes of gallery clips in memory at once

CLIPS_AT_ONCE = 64
LEVELS = 64  # a stump's threshold is one of this many quantiles
OPERATIONS_A_BYTE = 75  # measured, for each pair of clips and each iteration


class TensorCCA(Classifier):
    """Tensor canonical correlations (Kim, Wong and Cipolla 2007), without their boosting.

    The similarity is the mean of the leading correlations of six analyses. Three share two axes
    of the clips and transform the third. Three share one axis and transform the other two.

    Attributes:
        correlations: How many correlations to take from each analysis.
        iterations: How often to alternate between two transformed axes.
    """

    takes = ("clip",)
    fits = ("members",)
    pairwise = True
    correlations: Side = 10
    iterations: int = Field(2, ge=1, le=100)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        y = _clips(gallery)
        similarities = []
        for x in _clips(probes):
            means = [rho.mean(axis=1) for rho in self._analyses(x, y)]
            similarities.append(np.mean(means, axis=0))
        return 1 - np.array(similarities)

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        clip_bytes = gallery.point_bytes
        bytes_in_memory = min(BLOCK, probes) * clip_bytes + min(
            len(gallery) * clip_bytes, GALLERY_BYTES
        )
        return Cost(BLOCK, 6 * bytes_in_memory, OPERATIONS_A_BYTE * clip_bytes * self.iterations)

    def _analyses(self, clip: Array, others: Array) -> list[Array]:
        """Correlate one clip with many, in batches. Return six arrays of (others, correlations)."""
        batches = slices(len(others), CLIPS_AT_ONCE)
        parts = [self._six_analyses(clip[None], others[batch]) for batch in batches]
        return [np.vstack(analysis) for analysis in zip(*parts, strict=True)]

    def _six_analyses(self, x: Array, y: Array) -> list[Array]:
        """Compute the canonical correlations of a clip with many, in each of tensor CCA's six ways.

        `x` is (1, I, J, K), and `y` is (count, I, J, K).
        """
        joint = {mode: self._cca(x, y, mode) for mode in (1, 2, 3)}
        correlations = [rho for rho, _, _ in joint.values()]
        for first, second in ((1, 2), (2, 3), (3, 1)):
            _, u, v = joint[first]
            for _ in range(self.iterations):
                x_reduced = _mode_product(x, u, first)
                y_reduced = _mode_product(y, v, first)
                rho, u, v = self._cca(x_reduced, y_reduced, second)
                first, second = second, first
            correlations.append(rho)
        return correlations

    def _cca(self, x: Array, y: Array, mode: int) -> tuple[Array, Array, Array]:
        """Run CCA along one mode, with the other two as the observations.

        Return the leading correlations, and the transforms of `x` and of `y`.
        """
        x, y = (np.moveaxis(t, mode, 1).reshape(len(t), t.shape[mode], -1) for t in (x, y))
        wx, wy = _whitening(x), _whitening(y)
        u, rho, vt = svd(wx @ (x @ y.mT) @ wy.mT)
        d = self.correlations
        return rho[:, :d], u.mT[:, :d] @ wx, vt[:, :d] @ wy


class BoostedTensorCCA(TensorCCA):
    """Tensor CCA with the correlations that AdaBoost selects (Kim and Cipolla 2009).

    Boosting learns to tell the gallery's same-class pairs from its other pairs. The similarity is
    the mean of the selected correlations.

    Attributes:
        rounds: The rounds of boosting. Each selects one correlation, which may repeat.
    """

    rounds: int = Field(100, ge=1, le=1000)

    def fit(self, gallery: Points) -> Arrays:
        first, second = np.triu_indices(len(gallery), 1)
        correlations = self._pair_correlations(gallery.everything)
        features = correlations[gallery.indices[first], gallery.indices[second]]
        is_match = gallery.labels[first] == gallery.labels[second]
        return {"selected": boosted_selection(features, is_match, self.rounds)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        selected = fitted["selected"]
        if probes.store is gallery.store:  # as in cross-validation; `fit` has compared every pair
            correlations = self._pair_correlations(gallery.everything)
            features = correlations[np.ix_(probes.indices, gallery.indices, selected)]
            return 1 - features.mean(axis=2, dtype=float)
        y = _clips(gallery)
        rows = (np.hstack(self._analyses(x, y)) for x in _clips(probes))
        return 1 - np.array([row[:, selected].mean(axis=1) for row in rows])

    def _pair_correlations(self, points: Points) -> Array:
        """Return the correlations between every two clips, (clips, clips, correlations).

        They do not depend on the labels, so they are cached and serve every fold.
        """

        def compute() -> Arrays:
            clips = _clips(points)
            rows = [np.hstack(self._analyses(clip, clips[k:])) for k, clip in enumerate(clips)]
            features = np.empty((len(clips), *rows[0].shape), np.float32)
            for k, row in enumerate(rows):
                features[k, k:] = features[k:, k] = row
            return {"features": features}

        analysis = TensorCCA(correlations=self.correlations, iterations=self.iterations)
        return points.once(analysis, lambda: points.remembered([analysis], compute))["features"]


def boosted_selection(features: Array, is_match: Array, rounds: int) -> Array:
    """Run discrete AdaBoost, and return the indices of the features that it uses.

    `features` is (pairs, features), and the weak learners are stumps, `f > threshold`. Matches and
    non-matches start with equal total weight. If either is absent, all features are selected.
    """
    count = features.shape[1]
    if is_match.all() or not is_match.any():
        return np.arange(count)
    thresholds = np.quantile(features, np.arange(1, LEVELS) / LEVELS, axis=0)
    levels = np.array(list(map(np.searchsorted, thresholds.T, features.T)))
    signs = np.where(is_match, 1, -1)
    selected = set()
    weights = 1 / np.where(is_match, is_match.sum(), (~is_match).sum())
    for _ in range(rounds):
        weights /= weights.sum()
        signed = signs * weights
        by_level = np.array([np.bincount(row, signed, LEVELS) for row in levels])
        errors = weights[~is_match].sum() + by_level.cumsum(axis=1)[:, :-1]
        feature, level = np.unravel_index(errors.argmin(), errors.shape)
        error = errors[feature, level]
        if error >= 0.5:
            break
        selected.add(feature)
        if error < 1e-12:
            break
        is_wrong = (levels[feature] > level) != is_match
        weights[is_wrong] *= (1 - error) / error
    return np.array(sorted(selected or range(count)))


def _clips(points: Points) -> Array:
    """Return the points' clips, each with its own mean subtracted."""
    clips = points["members"]
    if clips.ndim != 4:
        raise UserError("tensor CCA takes clips of grey frames; read them with 'pixels'")
    return clips - clips.mean(axis=(1, 2, 3), keepdims=True, dtype=float)


def _mode_product(tensors: Array, matrices: Array, mode: int) -> Array:
    """Multiply each tensor by its matrix along one mode."""
    return np.moveaxis(np.moveaxis(tensors, mode, -1) @ matrices.mT[:, None], -1, mode)


def _whitening(x: Array) -> Array:
    """Return, for each matrix X, the whitening matrix W with W(XX')W' = I.

    A slight ridge keeps it finite, and gives missing dimensions no correlation.
    """
    scatter = x @ x.mT
    ridge = 1e-9 * np.trace(scatter, axis1=1, axis2=2)[:, None, None] + 1e-30
    return np.linalg.inv(np.linalg.cholesky(scatter + ridge * np.eye(x.shape[1])))
