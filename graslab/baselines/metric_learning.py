"""Projection metric learning."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.baselines.constrained import transformed
from graslab.geometry import orthonormal_basis, pairwise_distances
from graslab.geometry.tiling import slices
from graslab.steps import Classifier, Points

SETS_AT_ONCE = 64
LEAST_EIGENVALUE = 1e-10  # below it, a direction is only the padding of a basis


class PML(Classifier):
    """Projection metric learning: the chordal distance after a linear map W (Huang et al. 2015).

    W minimises the mean squared distance within classes, less `balance` times that between them.
    It starts as the leading directions of the gallery's subspaces, and is improved by L-BFGS.

    Attributes:
        components: The number of columns of W.
        balance: The paper's alpha. Below 1, this optimiser gains by drawing all subspaces together.
        iterations: The steps of L-BFGS. They are few, because W soon overfits the gallery.
    """

    fits = ("subspaces",)
    components: PositiveInt = 150
    balance: PositiveFloat = 1
    iterations: int = Field(10, ge=1, le=1000)

    def fit(self, gallery: Points) -> Arrays:
        from scipy.optimize import minimize

        bases = gallery.only_factor()
        span = orthonormal_basis(np.hstack(list(bases)))
        bases = span.T @ bases
        weights = pair_weights(gallery.labels, self.balance)
        start = np.eye(span.shape[1])[:, : self.components]

        def flat_cost(values: Array) -> tuple[float, Array]:
            cost, gradient = cost_and_gradient(values.reshape(start.shape), bases, weights)
            return cost, gradient.ravel()

        if not start.size:
            return {"transform": np.eye(len(span), 1)}
        options = {"maxiter": self.iterations}
        best = minimize(flat_cost, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        return {"transform": span @ best.x.reshape(start.shape)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        a, b = (transformed(side.only_factor(), fitted["transform"]) for side in (probes, gallery))
        return pairwise_distances(a, b)


def pair_weights(labels: Array, balance: float) -> Array:
    """Return the weight c_ij of each pair of samples in the cost, which is sum c_ij d_ij^2."""
    other_class = np.not_equal.outer(labels, labels)
    same_class = ~other_class & ~np.eye(len(labels), dtype=bool)
    within = same_class / max(1, int(same_class.sum()))
    between = balance * other_class / max(1, int(other_class.sum()))
    return within - between


def cost_and_gradient(w: Array, bases: Array, weights: Array) -> tuple[float, Array]:
    """Compute the weighted sum of the squared distances after the map W, and its gradient in W.

    With Q_i = W'Y_i R_i orthonormal, d_ij^2 is p - |Q_i'Q_j|^2. The gradient in W'Y_i is then -4
    (I - Q_i Q_i') sum_j c_ij Q_j Q_j' Q_i R_i'.
    """
    count, _, p = bases.shape
    images = w.T @ bases
    values, vectors = np.linalg.eigh(images.mT @ images)
    r = vectors / np.sqrt(np.where(values > LEAST_EIGENVALUE, values, np.inf))[:, None]
    q = images @ r
    columns = np.hstack(list(q))
    pulls = np.empty_like(q)  # sum_j c_ij Q_j Q_j' Q_i, for each i
    for batch in slices(count, SETS_AT_ONCE):
        weighted = (q[batch].mT @ columns) * weights[batch].repeat(p, axis=1)[:, None]
        pulls[batch] = (weighted @ columns.T).mT
    gradients = -4 * (pulls - q @ (q.mT @ pulls)) @ r.mT
    cost = p * weights.sum() - np.sum(q * pulls)
    return float(cost), np.tensordot(bases, gradients, ([0, 2], [0, 2]))
