"""Distances and kernels between two stacks of points, factor by factor.

Two marks in a factor's name have a meaning. `box:flow` belongs to the *description* `box`, which a
classifier may choose among others. `box:mirrored flow` is that factor of the mirror image.
"""

from collections import defaultdict

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry import binet_cauchy_kernel, pairwise_distances, product_distances
from graslab.geometry.kernels import overlaps, summed_overlaps
from graslab.geometry.vectors import euclidean, gaussian_kernel

DESCRIPTION, MIRRORED = ":", "mirrored "
VECTOR_AXES, BASIS_AXES = 2, 3  # of a stack


def joined(outer: str, inner: str) -> str:
    """The name of what a step makes of a named array."""
    separator = "/" if outer and inner and not outer.endswith((DESCRIPTION, MIRRORED)) else ""
    return outer + separator + inner


def kernel_name(factor: str) -> str:
    """Its description, marked if the factor is of the mirror image."""
    description = factor.rpartition(DESCRIPTION)[0]
    return MIRRORED + description if MIRRORED in factor else description


def own(factors: Arrays) -> Arrays:
    """Without those of the mirror image."""
    return {name: factor for name, factor in factors.items() if MIRRORED not in name}


def each_basis(factors: Arrays) -> list[Array]:
    """A (count, n, p) stack for every subspace of a point."""
    stacks = [stack for stack in own(factors).values() if stack.ndim > VECTOR_AXES]
    several = (stack[:, None] if stack.ndim == BASIS_AXES else stack for stack in stacks)
    return [basis for stack in several for basis in stack.swapaxes(0, 1)]


def distances(a: Arrays, b: Arrays, metric: str, truncate: int | None) -> Array:
    """The root of the summed squares of the factors' distances: (6.10), for subspaces."""
    bases_a, bases_b = each_basis(a), each_basis(b)
    parts = [euclidean(a[name], b[name]) for name in own(a) if a[name].ndim == VECTOR_AXES]
    if len(bases_a) == 1:
        parts.append(pairwise_distances(bases_a[0], bases_b[0], metric, truncate))
    elif (metric, truncate) != ("chordal", None):
        raise UserError("only the full chordal distance is defined on a product of manifolds")
    elif bases_a:
        parts.append(product_distances(bases_a, bases_b))
    return parts[0] if len(parts) == 1 else np.linalg.norm(parts, axis=0)


def kernels(a: Arrays, b: Arrays, kind: str, spreads: dict[str, float]) -> Arrays:
    """For each description, the mean kernel of its factors, from 0 to 1.

    Under `mirrored NAME` is the same between the points a and the mirror images of b.
    """
    totals: dict[str, Array | float] = defaultdict(float)
    counts: dict[str, int] = defaultdict(int)
    for name, stack in b.items():
        key = kernel_name(name)
        totals[key] += _kernel(a[name.replace(MIRRORED, "")], stack, kind, spreads.get(name, 0))
        counts[key] += 1
    return {key: np.asarray(total) / counts[key] for key, total in totals.items()}


def _kernel(a: Array, b: Array, kind: str, spread: float) -> Array:
    """Vectors get a Gaussian kernel, as wide as the gallery's `spread`."""
    if b.ndim == VECTOR_AXES:
        return gaussian_kernel(a, b, spread or 1)
    if kind == "binet-cauchy":
        pairs = zip(each_basis({"": a}), each_basis({"": b}), strict=True)
        return np.mean([binet_cauchy_kernel(x, y) for x, y in pairs], axis=0)
    if b.ndim == BASIS_AXES:
        return overlaps(a, b) / b.shape[-1]
    return summed_overlaps(a, b) / (b.shape[1] * b.shape[-1])
