"""Distances and kernels between two stacks of points."""

from collections import Counter, defaultdict
from math import prod
from typing import Any

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.geometry import binet_cauchy_kernel, pairwise_distances, product_distances
from graslab.geometry.kernels import overlaps, summed_overlaps
from graslab.geometry.tiling import tiled
from graslab.geometry.vectors import Centred, euclidean
from graslab.steps.factors import Factor, Point

UNIT_IN_BYTES = 127  # the length of a unit vector whose coordinates are stored as bytes


COORDINATES_AT_ONCE = 2048  # points that are converted to floats together


Precomputed = dict[Factor, Any]


def each_basis(stacks: Point) -> list[Array]:
    """Split embedded samples into one (samples, n, p) stack for each of their subspaces."""
    subspaces = [stack for factor, stack in stacks.items() if factor.geometry == "subspaces"]
    if not subspaces:
        has_coordinates = any(factor.geometry == "coordinates" for factor in stacks)
        remedy = ". Set 'coordinates' to 0" if has_coordinates else ""
        raise UserError(
            f"this classifier compares subspaces, but the embedding before it gives none{remedy}"
        )
    return [basis for stack in subspaces for basis in _subspaces_first(stack)]


def distances(a: Point, b: Point, metric: str, truncate: int | None) -> Array:
    """Compute the distance from each embedded sample of `a` to each one of `b`, (a, b).

    Where a sample has several vectors or subspaces, it is the root of the sum of their squared
    distances. For subspaces, that is equation 6.10 of Lui's dissertation.
    """
    parts = [euclidean(a[factor], b[factor]) for factor in b if factor.geometry == "vectors"]
    parts += [_coordinate_distances(a[f], b[f]) for f in b if f.geometry == "coordinates"]
    has_other_factors = len(parts) < len(b)
    bases_a = each_basis(a) if has_other_factors else []
    bases_b = each_basis(b) if has_other_factors else []
    if len(bases_a) == 1:
        parts.append(pairwise_distances(bases_a[0], bases_b[0], metric, truncate))
    elif (metric, truncate) != ("chordal", None):
        raise UserError("only the full chordal distance is defined on a product of manifolds")
    elif bases_a:
        parts.append(product_distances(bases_a, bases_b))
    return parts[0] if len(parts) == 1 else np.linalg.norm(parts, axis=0)


def kernels(
    a: Point, b: Point, kind: str, spreads: Point, ready: Precomputed | None = None
) -> Point:
    """Compute a kernel matrix between the embedded samples a and b, for each representation.

    Each matrix is the mean over the representation's arrays (one `Factor.group`), and goes from 0
    to 1. A mirrored group compares the points a, as they are, with the mirror images of b. Vectors
    get a Gaussian kernel whose width is their spread in the gallery.

    Args:
        ready: `precomputed(b)`, which saves time if b is to be compared with more points.
    """
    totals: dict[Factor, Any] = defaultdict(float)
    for factor, stack_b in b.items():
        stack_a = a[factor._replace(mirrored=False)]
        if factor.geometry == "vectors":
            centred = ready[factor] if ready else Centred.of(stack_b)
            totals[factor.group] += centred.gaussian_kernel(stack_a, float(spreads[factor] or 1))
        elif factor.geometry == "coordinates":
            if kind != "projection":
                raise UserError(
                    f"the {kind} kernel needs bases, and not their compressed coordinates. Set the "
                    "parameter 'coordinates' to 0."
                )
            totals[factor.group] += _coordinate_kernel(stack_a, stack_b)
        else:
            bases = ready[factor] if ready else stack_b
            totals[factor.group] += _subspace_kernel(stack_a, bases, kind)
    sizes = Counter(factor.group for factor in b)
    return {group: np.divide(total, sizes[group], out=total) for group, total in totals.items()}


def precomputed(b: Point) -> Precomputed:
    """Prepare stacked points for repeated calls of `kernels`.

    Vectors are centred. Bases are laid out with each column contiguous in memory, as every matrix
    product would otherwise copy them.
    """
    ready: Precomputed = {}
    for factor, stack in b.items():
        if factor.geometry == "vectors":
            ready[factor] = Centred.of(stack)
        elif factor.geometry == "subspaces":
            by_columns = np.ascontiguousarray(np.moveaxis(stack, 0, -3).mT)
            ready[factor] = np.moveaxis(by_columns.mT, -3, 0)
    return ready


def as_features(coordinates: Array) -> Array:
    """Flatten and scale coordinates into vectors whose inner products are the kernel.

    The shape goes from (samples, count, d) to (samples, count d).
    """
    scale = np.float32(1 / (UNIT_IN_BYTES * np.sqrt(coordinates.shape[1])))
    return coordinates.reshape(len(coordinates), prod(coordinates.shape[1:])) * scale


def _coordinate_kernel(a: Array, b: Array) -> Array:
    """Compute the kernel between two stacks of byte coordinates, (a, b).

    The sums of products of bytes stay below 2^24, and so are exact in float32.
    """
    rows_a, rows_b = a.reshape(len(a), -1), b.reshape(len(b), -1)

    def tile(rows: slice, columns: slice) -> Array:
        left = rows_a[rows].astype(np.float32)
        right = left if a is b and rows == columns else rows_b[columns].astype(np.float32)
        return left @ right.T / np.float32(UNIT_IN_BYTES**2 * b.shape[1])

    return tiled(tile, (len(a), len(b)), (COORDINATES_AT_ONCE,) * 2, a is b, dtype=np.float32)


def _coordinate_distances(a: Array, b: Array) -> Array:
    return euclidean(as_features(a), as_features(b))


def _subspace_kernel(a: Array, b: Array, kind: str) -> Array:
    if kind == "binet-cauchy":
        pairs = zip(_subspaces_first(a), _subspaces_first(b), strict=True)
        return np.mean([binet_cauchy_kernel(x, y) for x, y in pairs], axis=0)
    if b.ndim == 3:  # each sample has one basis
        return overlaps(a, b) / b.shape[-1]
    return summed_overlaps(a, b) / (b.shape[1] * b.shape[-1])


def _subspaces_first(stack: Array) -> Array:
    """Rearrange bases from (samples, n, p) or (samples, count, n, p) to (count, samples, n, p)."""
    return stack.reshape(len(stack), -1, *stack.shape[-2:]).swapaxes(0, 1)
