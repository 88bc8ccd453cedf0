"""Tensor canonical correlation analysis, a rival that the dissertation quotes."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.bases import svd
from graslab.geometry.tiling import slices
from graslab.steps.classifier import USUAL_BLOCK, Classifier, Cost
from graslab.steps.parameters import Side
from graslab.steps.points import TILE_BYTES, Points

CLIPS_AT_ONCE = 64
OPERATIONS_A_BYTE = 75  # for each pair and iteration, by measurement


class TensorCCA(Classifier):
    """Tensor canonical correlations (Kim, Wong and Cipolla 2007), without their boosting.

    The similarity is the mean of the leading correlations of six analyses. Three share two axes
    of the clips and transform the third. Three share one axis and transform the other two.

    Attributes:
        correlations: How many to take from each analysis.
        iterations: How often to alternate between two transformed axes.
    """

    takes = ("clip",)
    fits = ("members",)
    pairwise = True
    correlations: Side = 10
    iterations: int = Field(2, ge=1, le=100)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        y = _centred(gallery["members"])
        if y.ndim != 4:
            raise UserError("tensor CCA takes clips of grey frames; read them with 'pixels'")
        similarities = [
            [self._similarity(x[None], y[some]) for some in slices(len(y), CLIPS_AT_ONCE)]
            for x in _centred(probes["members"])
        ]
        return 1 - np.block(similarities)

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        clip_bytes = gallery.pool.point_bytes
        held = min(USUAL_BLOCK, probes) * clip_bytes + min(len(gallery) * clip_bytes, TILE_BYTES)
        return Cost(USUAL_BLOCK, 6 * held, OPERATIONS_A_BYTE * clip_bytes * self.iterations)

    def _similarity(self, x: Array, y: Array) -> Array:
        """One clip, (1, I, J, K), against many, (count, I, J, K)."""
        joint = {mode: self._cca(x, y, mode) for mode in (1, 2, 3)}
        correlations = [rho for rho, _, _ in joint.values()]
        for first, second in ((1, 2), (2, 3), (3, 1)):
            _, u, v = joint[first]
            for _ in range(self.iterations):
                rho, u, v = self._cca(_times(x, u, first), _times(y, v, first), second)
                first, second = second, first
            correlations.append(rho)
        return np.mean([rho.mean(axis=-1) for rho in correlations], axis=0)

    def _cca(self, x: Array, y: Array, mode: int) -> tuple[Array, Array, Array]:
        """The leading correlations and transforms of one mode, the others being observations."""
        x, y = (np.moveaxis(t, mode, 1).reshape(len(t), t.shape[mode], -1) for t in (x, y))
        wx, wy = _whitening(x), _whitening(y)
        u, rho, vt = svd(wx @ (x @ y.mT) @ wy.mT)
        d = self.correlations
        return rho[:, :d], u.mT[:, :d] @ wx, vt[:, :d] @ wy


def _centred(clips: Array) -> Array:
    return clips - clips.mean(axis=(1, 2, 3), keepdims=True, dtype=float)


def _times(tensors: Array, matrices: Array, mode: int) -> Array:
    """The mode product, clip by clip."""
    return np.moveaxis(np.moveaxis(tensors, mode, -1) @ matrices.mT[:, None], -1, mode)


def _whitening(x: Array) -> Array:
    """W with W(XX')W' = I; a slight ridge gives missing dimensions no correlation."""
    scatter = x @ x.mT
    ridge = 1e-9 * np.trace(scatter, axis1=1, axis2=2)[:, None, None] + 1e-30
    return np.linalg.inv(np.linalg.cholesky(scatter + ridge * np.eye(x.shape[1])))
