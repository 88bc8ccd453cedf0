"""Squared arc lengths (3.47) from many small products M = A'B, without their singular values.

For one angle, theta^2 is the integral over u > 0 of -log((sinh^2 u + cos^2 theta) / cosh^2 u). The
sum over all the principal angles is then an integral of log det(sinh^2 u I + M'M), and once M is
bidiagonal, each of those determinants takes one pass along its diagonals.

The pairs lie along the last axis, so that every step is one long vector operation. LAPACK would
take them one at a time, which for matrices this small is three times as slow.
"""

import numpy as np

from graslab.arrays import Array

WIDEST = 48  # columns, beyond which LAPACK is quicker
PAIRS_AT_ONCE = 4096  # to stay in the processor's cache
STEP = 0.5  # of the trapezoidal rule in log u. Its error is about 1e-7 for each angle.
NODES = np.exp(np.arange(-18, 2.5, STEP))  # the values of u
NEGLIGIBLE = 1e-20  # a squared length, of a column that needs no reflection


def squared_arcs(products: Array) -> Array:
    """The sum of arccos^2 over each matrix's singular values: (p, p, pairs) -> (pairs,).

    The pivots are those of the LDL' factors of sinh^2 u I + M'M, in a form that only ever adds
    positive numbers (Fernando and Parlett 1994). The products are overwritten.
    """
    diagonal, above = bidiagonal_squares(products)
    sinh2 = np.sinh(NODES)[:, None] ** 2
    carried, log_determinant = sinh2, -len(diagonal) * np.log1p(sinh2)
    for on_diagonal, above_it in zip(diagonal, [*above, 0], strict=True):
        pivot = carried + on_diagonal  # (nodes, pairs)
        log_determinant = log_determinant + np.log(pivot)
        carried = sinh2 + above_it * (carried / pivot)
    return -STEP * NODES @ log_determinant


def bidiagonal_squares(matrices: Array) -> tuple[Array, Array]:
    """The squares on and above the diagonal of a bidiagonal form (Golub and Kahan 1965).

    (p, p, pairs) -> (p, pairs), (p - 1, pairs). A reflection clears the first column; the rest is
    then transposed, so that the next one clears a row.
    """
    squares = []
    while matrices.size:
        normal, rest = matrices[:, 0], matrices[:, 1:]
        square = np.einsum("ib,ib->b", normal, normal)
        length = np.copysign(np.sqrt(square), normal[0])
        normal[0] += length
        half_its_square = np.where(square > NEGLIGIBLE, length * normal[0], np.inf)
        rest -= normal[:, None] * (np.einsum("ib,ijb->jb", normal, rest) / half_its_square)
        squares.append(square)
        matrices = rest.swapaxes(0, 1)
    return np.array(squares[::2]), np.array(squares[1::2])
