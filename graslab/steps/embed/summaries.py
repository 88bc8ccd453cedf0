"""Several representations of a set, among which cross-validation selects."""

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
FOR_PICTURES: tuple[Description, ...] = ("spans", "cells", "patches", "edges", "rings")
FOR_VECTORS: tuple[Description, ...] = ("spans", "mean")
# Variances, and a magnitude, below which differences count for little.
PATCH_FLOOR = 0.01
EDGE_FLOOR = 0.001
RING_FLOOR = 0.1
CELL = 4  # the side, in pixels, of the cells over which an outline is pooled
MOST_PIXELS = 2**19  # the most pixels of a set whose texture is measured
MOST_IN_CELLS = 24  # the most members that are averaged for the representation `cells`
_TEXTURES = ("patches", "edges", "rings")
_COMBINATIONS = [
    ("spans",),
    ("cells",),
    ("spans", "cells"),
    ("cells", "edges", "rings"),
    *combinations(_TEXTURES, 1),
    *combinations(_TEXTURES, 2),
    _TEXTURES,
    FOR_PICTURES,
]


class Summaries(Embedding):
    """An embedding of a set in several representations, among which cross-validation selects.

    - `spans`: the spans of the members and of their coarse outlines, which suit views of one thing;
    - `mean`: the mean of the members;
    - `cells`: the mean of the members' `cells` in `Appearance`, which suits small or loose sets;
    - `patches`, `edges`: log-Euclidean covariances of small patches and of derivatives, which suit
      textures;
    - `rings`: the mean spectra of rings about the centre, which suit round things at any rotation.

    Attributes:
        dimension: The dimension of each span.
        members: How many of a set's pictures are used for `cells`, `patches`, `edges` and `rings`.
            By default, it is as many as nine gallery sets in ten have.
        descriptions: The representations to select among. By default, a set of pictures has all but
            `mean`, and a set of vectors has `spans` and `mean`.
    """

    takes = ("set", "clip")
    blends: ClassVar[tuple[Blend, ...]] = tuple(dict.fromkeys(n, 1) for n in _COMBINATIONS)
    dimension: Side = 10
    members: PositiveInt | None = None
    descriptions: tuple[Description, ...] | None = Field(None, min_length=1)

    def adapted(self, gallery: Survey) -> Self:
        return self.with_parameters(
            dimension=usable_dimension(self.dimension, gallery),
            members=shared_count(self.members, gallery),
        )

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        selected = [name for name in descriptions if name in get_args(Description)]
        return self.with_parameters(descriptions=selected) if selected else self

    def embed(self, array: Array) -> Point:
        is_pictures = array.ndim == 3 and min(array.shape[1:]) >= CELL
        default_names = FOR_PICTURES if is_pictures else FOR_VECTORS
        names = self.descriptions or default_names
        need_pictures = [name for name in names if name not in FOR_VECTORS]
        if need_pictures and not is_pictures:
            raise UserError(f"the representation '{need_pictures[0]}' needs grey pictures")
        point = {}
        for name in names:
            for k, values in enumerate(self._factors(name, array, is_pictures)):
                point[Factor(str(k), name, geometry_of(values.ndim))] = values.astype(np.float32)
        return point

    def _factors(self, name: Description, members: Array, is_pictures: bool) -> list[Array]:
        """Compute the arrays of one representation of a set."""
        subsample = evenly(evenly(members, self.members), ceil(MOST_PIXELS / members[0].size))
        match name:
            case "spans":
                stacks = [members, _outlines(members)] if is_pictures else [members]
                return [self._span(as_columns(stack)) for stack in stacks]
            case "mean":
                return [members.mean(axis=0).ravel()]
            case "cells":
                moments = np.stack([shape_moments(one) for one in evenly(subsample, MOST_IN_CELLS)])
                return list(log_euclidean(moments, CELL_FLOOR).mean(axis=0))
            case "patches":
                return [log_moments(textures.patches(subsample), PATCH_FLOOR)]
            case "edges":
                return [log_moments(textures.derivatives(subsample), EDGE_FLOOR)]
            case "rings":
                return [np.log(textures.ring_spectra(subsample).mean(axis=0) + RING_FLOOR).ravel()]

    def _span(self, columns: Array) -> Array:
        return padded_basis(columns, max(1, min(self.dimension, len(columns) // 2)))


def _outlines(pictures: Array) -> Array:
    return np.sqrt(fields.pooled(fields.orientations(pictures), CELL))
