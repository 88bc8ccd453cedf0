"""A set described in several ways, for a gallery to choose among."""

from collections.abc import Sequence
from itertools import combinations
from math import ceil
from typing import ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import Field, PositiveInt

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.geometry import padded_basis
from graslab.geometry.moments import log_euclidean
from graslab.geometry.spd import log_moments
from graslab.imaging import fields, textures
from graslab.steps.abilities import Blend
from graslab.steps.base import Embedding, Survey
from graslab.steps.embed.appearance import CELL_FLOOR, shape_moments
from graslab.steps.embed.spans import as_columns, evenly, shared_count, usable_dimension
from graslab.steps.factors import Factor, Point, geometry_of
from graslab.steps.parameters import Side

Description = Literal["spans", "mean", "patches", "edges", "rings", "cells"]
OF_PICTURES: tuple[Description, ...] = ("spans", "cells", "patches", "edges", "rings")
OF_VECTORS: tuple[Description, ...] = ("spans", "mean")
# Variances, and a magnitude, below which differences count for little.
PATCH_FLOOR, EDGE_FLOOR, RING_FLOOR = 0.01, 0.001, 0.1
CELL = 4  # pixels a side, over which an outline is pooled
MOST_PIXELS = 2**19  # of a set, whose texture is measured
MOST_IN_CELLS = 24  # members, whose cells are averaged
_CHOSEN_TOGETHER = [
    ("spans",),
    ("cells",),
    ("spans", "cells"),
    ("cells", "edges", "rings"),
    *(names for size in (1, 2, 3) for names in combinations(("patches", "edges", "rings"), size)),
    OF_PICTURES,
]


class Summaries(Embedding):
    """Several representations of a set, for a gallery to choose among.

    - `spans`: of the members and of their coarse outlines, which suit views of one thing;
    - `mean`: of the members;
    - `cells`: the mean of the members' `cells` in `Appearance`, which suits small or loose sets;
    - `patches`, `edges`: log-Euclidean covariances of local measures, which suit textures;
    - `rings`: the mean spectra of rings about the centre, which suit round things at any rotation.

    Attributes:
        dimension: The dimension of each span.
        members: How many of a set's pictures the other representations use. By default, it is as
            many as nine gallery sets in ten have.
        descriptions: Those on offer. By default, pictures have all but the mean, and vectors
            have the first two.
    """

    takes = ("set", "clip")
    blends: ClassVar[tuple[Blend, ...]] = tuple(dict.fromkeys(n, 1) for n in _CHOSEN_TOGETHER)
    dimension: Side = 10
    members: PositiveInt | None = None
    descriptions: tuple[Description, ...] | None = Field(None, min_length=1)

    def adapted(self, gallery: Survey) -> Self:
        return self.with_parameters(
            dimension=usable_dimension(self.dimension, gallery),
            members=shared_count(self.members, gallery),
        )

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        own = [name for name in descriptions if name in get_args(Description)]
        return self.with_parameters(descriptions=own) if own else self

    def embed(self, array: Array) -> Point:
        is_pictures = array.ndim == 3 and min(array.shape[1:]) >= CELL
        names = self.descriptions or (OF_PICTURES if is_pictures else OF_VECTORS)
        if not is_pictures and (others := [name for name in names if name not in OF_VECTORS]):
            raise UserError(f"the description '{others[0]}' needs grey pictures")
        return {
            Factor(str(k), name, geometry_of(values.ndim)): values.astype(np.float32)
            for name in names
            for k, values in enumerate(self._factors(name, array, is_pictures))
        }

    def _factors(self, name: Description, members: Array, is_pictures: bool) -> list[Array]:
        some = evenly(evenly(members, self.members), ceil(MOST_PIXELS / members[0].size))
        match name:
            case "spans":
                stacks = [members, _outlines(members)] if is_pictures else [members]
                return [self._span(as_columns(stack)) for stack in stacks]
            case "mean":
                return [members.mean(axis=0).ravel()]
            case "cells":
                moments = np.stack([shape_moments(one) for one in evenly(some, MOST_IN_CELLS)])
                return list(log_euclidean(moments, CELL_FLOOR).mean(axis=0))
            case "patches":
                return [log_moments(textures.patches(some), PATCH_FLOOR)]
            case "edges":
                return [log_moments(textures.derivatives(some), EDGE_FLOOR)]
            case "rings":
                return [np.log(textures.ring_spectra(some).mean(axis=0) + RING_FLOOR).ravel()]

    def _span(self, columns: Array) -> Array:
        return padded_basis(columns, max(1, min(self.dimension, len(columns) // 2)))


def _outlines(pictures: Array) -> Array:
    return np.sqrt(fields.pooled(fields.orientations(pictures), CELL))
