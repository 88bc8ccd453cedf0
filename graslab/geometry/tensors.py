"""Tensors of any order. Modes count from 0."""

from collections.abc import Sequence

import numpy as np

from graslab.arrays import Array
from graslab.geometry.bases import orthonormal_basis, svd

__all__ = ["fold", "hosvd", "mode_product", "modified_core", "modified_hosvd", "unfold"]

MOST_CORE_ENTRIES = 2**28


def unfold(tensor: Array, mode: int) -> Array:
    """Flatten a tensor to the matrix whose columns run along one mode (section 3.7.3).

    Args:
        tensor: An array A of any order, (I_1, ..., I_N).
        mode: The axis k that becomes the rows, counted from 0.

    Returns:
        The mode-k unfolding, (I_k, product of the other sizes).

    Examples:
        >>> unfold(np.zeros((2, 3, 4)), 1).shape
        (3, 8)
    """
    return np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)


def fold(matrix: Array, mode: int, shape: Sequence[int]) -> Array:
    """Turn an unfolding back into its tensor. This is the inverse of `unfold`.

    Args:
        matrix: The mode-k unfolding, (I_k, product of the other sizes).
        mode: The axis k that the rows run along, counted from 0.
        shape: The shape of the tensor.

    Returns:
        The tensor, (I_1, ..., I_N).

    Examples:
        >>> tensor = np.random.default_rng(0).random((2, 3, 4))
        >>> np.array_equal(fold(unfold(tensor, 1), 1, tensor.shape), tensor)
        True
    """
    others = [size for k, size in enumerate(shape) if k != mode]
    return np.moveaxis(matrix.reshape(shape[mode], *others), 0, mode)


def mode_product(tensor: Array, matrix: Array, mode: int) -> Array:
    """A x_k M, which applies a matrix along one mode of a tensor (3.85).

    Args:
        tensor: An array A of any order, (I_1, ..., I_N).
        matrix: The matrix M, (J, I_k).
        mode: The axis k, counted from 0.

    Returns:
        The product, (I_1, ..., J, ..., I_N).

    Examples:
        >>> mode_product(np.ones((2, 3, 4)), np.ones((5, 3)), 1).shape
        (2, 5, 4)
    """
    return np.moveaxis(np.tensordot(matrix, tensor, axes=(1, mode)), 0, mode)


def hosvd(tensor: Array) -> tuple[Array, list[Array]]:
    """The higher-order singular value decomposition, A = S x_1 U_1 ... x_N U_N (6.2).

    Args:
        tensor: An array A of any order, (I_1, ..., I_N).

    Returns:
        The core S, (rank_1, ..., rank_N), and the orthonormal factors U_k, (I_k, rank_k).

    Examples:
        >>> core, factors = hosvd(np.ones((2, 3, 4)))
        >>> core.shape, [factor.shape for factor in factors]
        ((1, 1, 1), [(2, 1), (3, 1), (4, 1)])
    """
    factors = [orthonormal_basis(unfold(tensor, mode)) for mode in range(tensor.ndim)]
    core = tensor
    for mode, factor in enumerate(factors):
        core = mode_product(core, factor.T, mode)
    return core, factors


def modified_hosvd(tensor: Array) -> list[Array]:
    """The row space of each unfolding (6.8). These are the factors of GPM's product manifold.

    Args:
        tensor: An array A of any order, (I_1, ..., I_N).

    Returns:
        An orthonormal basis V_k for each mode, (product of the other sizes, rank_k).

    Examples:
        >>> tensor = np.random.default_rng(0).random((2, 3, 4))
        >>> [factor.shape for factor in modified_hosvd(tensor)]
        [(12, 2), (8, 3), (6, 4)]
    """
    return [orthonormal_basis(unfold(tensor, mode).T) for mode in range(tensor.ndim)]


def modified_core(tensor: Array) -> tuple[Array, list[Array]]:
    """The whole modified decomposition, A = S x_1 V_1' ... x_N V_N' (6.8).

    The printed equation lacks the transposes, without which its sizes do not fit. Here each V_k
    has all I_k columns, whatever the rank. The core of a 20x20x32 clip takes 1.3 GB.

    Args:
        tensor: An array A of any order, (I_1, ..., I_N).

    Returns:
        The core S, (J_1, ..., J_N), and the factors V_k, (J_k, I_k), where J_k is the product of
        the sizes other than I_k.

    Examples:
        >>> core, factors = modified_core(np.ones((2, 3, 4)))
        >>> core.shape
        (12, 8, 6)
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
