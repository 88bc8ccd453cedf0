"""The dissertation's mathematical statements, each as two sides that should be equal.

Every function draws its own matrices, and computes the two sides by different routes.
"""

from collections.abc import Callable

import numpy as np
from numpy.linalg import inv, norm, solve
from numpy.polynomial import Legendre
from numpy.random import Generator
from numpy.typing import ArrayLike

from graslab.arrays import Array
from graslab.geometry import distance, principal_angles, stiefel, tensors
from graslab.imaging.filters import gabor_kernel
from graslab.report.claims import Claim
from graslab.report.findings import CONTRADICTED, REPRODUCED, Finding

N, P = 12, 4  # the rows and columns of a matrix
TRIALS, TOLERANCE = 5, 1e-9
Sides = tuple[ArrayLike, ArrayLike]


def check(claim: Claim) -> Finding:
    """Test a mathematical statement of the dissertation numerically, on random inputs.

    `claim.method` names the function of this module that computes the two sides of its equation.
    """
    identity: Callable[[Generator], Sides] = globals()[claim.method[0]]
    trials = [np.broadcast_arrays(*identity(np.random.default_rng(seed))) for seed in range(TRIALS)]
    left, right = (np.ravel(side) for side in zip(*trials, strict=True))
    worst = abs(left - right).argmax()
    if abs(left[worst] - right[worst]) < TOLERANCE:
        return Finding(REPRODUCED, f"the two sides of the statement agree to within {TOLERANCE:g}")
    sides = f"{left[worst]:.3g} and {right[worst]:.3g}"
    return Finding(CONTRADICTED, f"the two sides of the statement are {sides}")


def tangent_projection(random: Generator) -> Sides:
    """Compute both sides of two identities for projecting onto a Stiefel manifold's tangent space.

    The projection D of the dissertation's (3.17) should satisfy Y^T D + D^T Y = 0 (3.9), and what
    it removes should be the normal component (3.13).
    """
    y, z = _frame_and_matrix(random)
    d = stiefel.project(y, z)
    return np.r_[y.T @ d + d.T @ y, z - d], np.r_[np.zeros((P, P)), stiefel.project_normal(y, z)]


def canonical_metric(random: Generator) -> Sides:
    """Check that the canonical metric of D = YA + Y_perp B is |A|^2 / 2 + |B|^2."""
    y, z = _frame_and_matrix(random)
    d = stiefel.project(y, z)
    a = y.T @ d
    return stiefel.inner(y, d, d), norm(a) ** 2 / 2 + norm(d - y @ a) ** 2


def eigenvalues_are_cosines(random: Generator) -> Sides:
    x, y = random.normal(size=(2, N, P))
    return _canonical_system(x, y)[0], np.cos(principal_angles(x, y))


def unitary_invariance(random: Generator) -> Sides:
    x, y = random.normal(size=(2, N, P))
    rotation = np.linalg.qr(random.normal(size=(N, N))).Q
    return distance(rotation @ x, rotation @ y), distance(x, y)


def harmonic_energy(random: Generator) -> Sides:
    """Check that the nine harmonics of orders 0 to 2 hold 99% of the energy of max(cos t, 0).

    The whole energy of that kernel is 1/3.
    """
    integrals = [(Legendre.basis(1) * Legendre.basis(k)).integ(lbnd=0)(1) for k in range(3)]
    energy = sum((k + 0.5) * integral**2 for k, integral in enumerate(integrals))
    return round(3 * energy, 2), 0.99


def most_probable_basis(random: Generator) -> Sides:
    """Compute both sides of the condition that one pixel's illumination basis is the MAP estimate.

    The gradient (4.29) of the dissertation should vanish at its basis (4.31). `x` is the pixel's
    value less its error.
    """
    mean, light, x, variance = *random.normal(size=(2, P)), random.normal(), random.uniform(1, 2)
    covariance = np.cov(random.normal(size=(P, N)))
    b = mean + (x - mean @ light) / (variance + light @ covariance @ light) * covariance @ light
    return (x - b @ light) / variance * light, solve(covariance, b - mean)


def quotient_denominator(random: Generator) -> Sides:
    y, z = _frame_and_matrix(random)
    vertical = stiefel.project(y, y @ y.T @ z)
    return stiefel.inner(y, vertical, vertical), np.trace(z.T @ y @ stiefel.skew(y.T @ z)) / 2


def gabor_is_dc_free(random: Generator) -> Sides:
    """Check that the Gabor kernel (5.7) sums to zero, in a window that holds its whole envelope."""
    return abs(gabor_kernel(41, 4 * np.pi / 5, 3 * np.pi / 2, 0).sum()), 0


def column_factors_coincide(random: Generator) -> Sides:
    first, second = (tensors.hosvd(tensor)[1] for tensor in random.normal(size=(2, 3, 4, 5)))
    return list(map(distance, first, second)), 0


def linear_invariance(random: Generator) -> Sides:
    (x, y), (u, v) = random.normal(size=(2, N, P)), random.normal(size=(2, P, P))
    return principal_angles(x @ u, y @ v), principal_angles(x, y)


def uncorrelated_vectors(random: Generator) -> Sides:
    """Compute the products of different canonical vectors of two random matrices, and 0 to match.

    The dissertation's (A.62) to (A.65) say that such vectors are uncorrelated.
    """
    x, y = random.normal(size=(2, N, P))
    w_x, w_y = np.split(_canonical_system(x, y)[1], 2)
    u, v = x @ w_x, y @ w_y
    return np.stack([u.T @ u, v.T @ v, u.T @ v]) * (1 - np.eye(P)), 0


def _frame_and_matrix(random: Generator) -> tuple[Array, Array]:
    y, z = random.normal(size=(2, N, P))
    return np.linalg.qr(y).Q, z


def _canonical_system(x: Array, y: Array) -> tuple[Array, Array]:
    """Solve the eigenproblem of canonical correlation analysis, the dissertation's (3.42).

    The result is its positive eigenvalues, descending, and their vectors [W_x; W_y].
    """
    both = np.hstack([x, y])
    within = both.T @ both * np.kron(np.eye(2), np.ones((P, P)))
    values, vectors = np.linalg.eig(inv(within) @ (both.T @ both - within))
    largest = np.argsort(-values.real)[:P]
    return values[largest].real, vectors[:, largest].real
