"""A set as the local linear models of its manifold (section 2.5)."""

from typing import Self

import numpy as np
from pydantic import Field, PositiveInt

from graslab.arrays import Array
from graslab.geometry import padded_basis
from graslab.geometry.vectors import euclidean, unit_rows
from graslab.steps import Embedding, Factor, Point, Survey, as_columns, evenly, shared_count
from graslab.steps.parameters import Side

LEAST_MEMBERS = 3  # the members of a smaller patch join their nearest larger one


class LinearPatches(Embedding):
    """Maximal linear patches, each with its subspace and its exemplar (Wang et al. 2008).

    An exemplar is the direction of the part of a patch's mean that is orthogonal to its subspace.

    Attributes:
        neighbours: How many neighbours a member has in the graph that gives geodesic distances.
        bend: Within a patch, no geodesic distance exceeds the Euclidean by more than this factor.
        energy: The share of a patch's variance that its subspace keeps.
        dimension: The largest dimension that a patch's subspace may have.
        members: How many of a set's members to use. By default, it is the size that 90% of the
            gallery's sets reach.
    """

    takes = ("set", "clip", "series")
    geometries = ("patches",)
    neighbours: PositiveInt = 12
    bend: float = Field(2, ge=1)
    energy: float = Field(0.95, gt=0, le=1)
    dimension: Side = 10
    members: PositiveInt | None = None

    def adapted(self, gallery: Survey) -> Self:
        return self.with_parameters(members=shared_count(self.members, gallery))

    def embed(self, array: Array) -> Point:
        vectors = as_columns(evenly(array, self.members)).T.astype(float)
        patch_of = self.patches(vectors)
        models = [self._model(vectors[patch_of == patch]) for patch in np.unique(patch_of)]
        bases, exemplars = (np.array(parts, np.float32) for parts in zip(*models, strict=True))
        return {Factor("bases"): bases, Factor("exemplars"): unit_rows(exemplars)}

    def patches(self, vectors: Array) -> Array:
        """Partition the members into nearly linear patches, and return each member's patch.

        A patch grows from the first unassigned member, for as long as it stays linear.
        """
        from scipy.sparse.csgraph import shortest_path

        distances = euclidean(vectors, vectors) + 1e-12  # a length of 0 would mean no edge
        order = distances.argsort(axis=1, kind="stable")[:, : self.neighbours + 1]
        graph = np.zeros_like(distances)
        np.put_along_axis(graph, order, np.take_along_axis(distances, order, axis=1), axis=1)
        is_linear = shortest_path(graph, directed=False) <= self.bend * distances * (1 + 1e-9)
        patch_of = np.full(len(vectors), -1)
        while (patch_of < 0).any():
            seed = int(np.argmax(patch_of < 0))
            patch = [seed]
            patch_of[seed] = seed
            for member in patch:  # the list grows during the loop
                for neighbour in order[member]:
                    if patch_of[neighbour] < 0 and is_linear[neighbour, patch].all():
                        patch_of[neighbour] = seed
                        patch.append(neighbour)
        sizes = np.bincount(patch_of)[patch_of]
        in_large_patch = np.flatnonzero(sizes >= min(LEAST_MEMBERS, sizes.max()))
        return patch_of[in_large_patch[distances[:, in_large_patch].argmin(axis=1)]]

    def _model(self, vectors: Array) -> tuple[Array, Array]:
        """Return a patch's basis, and the part of its mean that is orthogonal to that basis."""
        mean = vectors.mean(axis=0)
        most = min(self.dimension, max(1, len(mean) // 2))
        basis = padded_basis((vectors - mean).T, most)
        variances = np.sum(((vectors - mean) @ basis) ** 2, axis=0)
        is_kept = variances.cumsum() - variances < self.energy * np.sum((vectors - mean) ** 2)
        basis *= is_kept  # the other columns become zero
        return basis, mean - basis @ (basis.T @ mean)
