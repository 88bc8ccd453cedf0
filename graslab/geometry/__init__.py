"""Subspaces, frames and tensors. Equation numbers are those of Lui's dissertation."""

from graslab.geometry import grassmann, stiefel, tensors
from graslab.geometry.angles import METRICS, canonical_vectors, distance, principal_angles
from graslab.geometry.averages import (
    KarcherMean,
    flag_mean,
    k_means,
    karcher_mean,
    median,
    tangent_pca,
)
from graslab.geometry.bases import ordered_basis, orthonormal_basis, padded_basis
from graslab.geometry.kernels import projection_kernel
from graslab.geometry.modes import mean_shift
from graslab.geometry.pairwise import binet_cauchy_kernel, pairwise_distances, product_distances

__all__ = [
    "METRICS",
    "KarcherMean",
    "binet_cauchy_kernel",
    "canonical_vectors",
    "distance",
    "flag_mean",
    "grassmann",
    "k_means",
    "karcher_mean",
    "mean_shift",
    "median",
    "ordered_basis",
    "orthonormal_basis",
    "padded_basis",
    "pairwise_distances",
    "principal_angles",
    "product_distances",
    "projection_kernel",
    "stiefel",
    "tangent_pca",
    "tensors",
]
