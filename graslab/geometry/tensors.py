"""Tensors of any order. Modes count from 0."""

from collections.abc import Sequence

import numpy as np

from graslab.arrays import Array
from graslab.geometry.bases import orthonormal_basis, svd

MOST_CORE_ENTRIES = 2**28


def unfold(tensor: Array, mode: int) -> Array:
    """The mode-k matrix, (I_k, product of the other sizes) (section 3.7.3)."""
    return np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)


def fold(matrix: Array, mode: int, shape: Sequence[int]) -> Array:
    """The inverse of `unfold`."""
    others = [size for k, size in enumerate(shape) if k != mode]
    return np.moveaxis(matrix.reshape(shape[mode], *others), 0, mode)


def mode_product(tensor: Array, matrix: Array, mode: int) -> Array:
    """A x_k M, with M of shape (J, I_k) (3.85)."""
    return np.moveaxis(np.tensordot(matrix, tensor, axes=(1, mode)), 0, mode)


def hosvd(tensor: Array) -> tuple[Array, list[Array]]:
    """The core S and factors U_k, (I_k, rank), of A = S x_1 U_1 ... x_N U_N (6.2)."""
    factors = [orthonormal_basis(unfold(tensor, mode)) for mode in range(tensor.ndim)]
    core = tensor
    for mode, factor in enumerate(factors):
        core = mode_product(core, factor.T, mode)
    return core, factors


def modified_hosvd(tensor: Array) -> list[Array]:
    """The factors V_k of (6.8): the row space of each unfolding, (other sizes, rank)."""
    return [orthonormal_basis(unfold(tensor, mode).T) for mode in range(tensor.ndim)]


def modified_core(tensor: Array) -> tuple[Array, list[Array]]:
    """The core S and factors V_k, (other sizes, I_k), of A = S x_1 V_1' ... x_N V_N' (6.8).

    The printed equation lacks the transposes, without which its sizes do not fit. Here each V_k
    has all I_k columns, whatever the rank. The core of a 20x20x32 clip takes 1.3 GB.
    """
    if max(tensor.shape) ** 2 > tensor.size:
        raise ValueError("(6.8) needs every unfolding to have at least as many columns as rows")
    if (entries := tensor.size ** (tensor.ndim - 1)) > MOST_CORE_ENTRIES:
        raise ValueError(
            f"the core has {entries:,} entries, past the limit of {MOST_CORE_ENTRIES:,}"
        )
    factors = [svd(unfold(tensor, mode).astype(float))[2].T for mode in range(tensor.ndim)]
    core = tensor
    for mode, factor in enumerate(factors):
        core = mode_product(core, factor, mode)
    return core, factors
