"""Several representations of a picture, among which cross-validation selects."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import Field

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.geometry.moments import log_euclidean, moments_in_cells
from graslab.imaging import measures
from graslab.imaging.fields import normalised_gradient
from graslab.imaging.registration import resize
from graslab.imaging.shapes import LUMA
from graslab.steps.abilities import Blend
from graslab.steps.base import Embedding, Survey
from graslab.steps.embed.shifts import ShiftedRegions
from graslab.steps.factors import Factor, Point, as_point
from graslab.steps.read.colour import in_bytes_range
from graslab.steps.read.picture import Picture

Description = Literal["regions", "cells", "edges", "texture", "colour", "histogram"]
IN_GREY: tuple[Description, ...] = ("regions", "cells", "edges", "texture")
REGIONS_SIZE = (64, 72)  # as in grm-plus
REGIONS_CONTRAST = 3  # as in grm-plus
TEXTURE_SIDES = (96, 48, 24)
SHAPE_GRID = 4
COLOUR_GRID = 2
# Variances below which differences count for little.
CELL_FLOOR = 0.003
FLOOR = 0.001

_COMBINATIONS = [
    ("cells",),
    ("cells", "edges"),
    ("edges", "texture"),
    ("regions", "cells"),
    ("cells", "edges", "texture"),
    IN_GREY,
]
KERNEL_WEIGHTS: tuple[Blend, ...] = (
    {"regions": 1, "cells": 0.025, "edges": 0.01, "texture": 0.01, "colour": 0.01},
    {"regions": 1},
    *(dict.fromkeys(names, 1) for names in _COMBINATIONS),
    *(dict.fromkeys([*names, "colour"], 1) for names in _COMBINATIONS),
    {"histogram": 1},
    {"histogram": 1, "cells": 1},
    {"histogram": 1, "edges": 0.125, "texture": 0.125},
    {"histogram": 1, "colour": 1, "edges": 1, "texture": 1},
)


class Appearance(Embedding):
    """An embedding of a picture in several representations, among which cross-validation selects.

    - `regions`: the spans of `ShiftedRegions`, which suit aligned things under any lighting;
    - `cells`: the moments of gradients and curvatures about each cell of a grid, which suit loose
      alignment;
    - `edges`: the same moments over the whole picture, which need no alignment;
    - `texture`: the moments of small patches, at three sizes of the picture;
    - `colour`: the moments of the chroma, about each quarter of the picture;
    - `histogram`: the square and fourth roots of a histogram of the colours.

    The moments are matrix logarithms of second moments over the pixels.

    Attributes:
        descriptions: The representations to select among. By default all, but `colour` and
            `histogram` only if the gallery has colour.
    """

    takes = ("image",)
    reads_with: ClassVar = Picture
    geometries = ("vectors", "coordinates")
    blends: ClassVar = KERNEL_WEIGHTS
    descriptions: tuple[Description, ...] | None = Field(None, min_length=1)

    def adapted(self, gallery: Survey) -> Self:
        if self.descriptions:
            return self
        has_colour = any(picture.ndim == 3 for picture in gallery.arrays)
        return self.with_parameters(descriptions=get_args(Description) if has_colour else IN_GREY)

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        selected = [name for name in descriptions if name in get_args(Description)]
        return self.with_parameters(descriptions=selected) if selected else self

    def embed(self, array: Array) -> Point:
        if array.ndim < 2 or array.shape[2:] not in [(), (3,)]:
            raise UserError(
                "'appearance' takes a grey or an RGB picture, but the step before it gives an "
                f"array of shape {array.shape}. Replace one of the two."
            )
        names = self.descriptions or IN_GREY
        picture = array.astype(np.float32)
        grey = picture @ LUMA if picture.ndim == 3 else picture
        vectors = {}  # for each representation, a row for each of its factors
        if "cells" in names or "edges" in names:
            moments = shape_moments(grey)
            if "cells" in names:
                vectors["cells"] = log_euclidean(moments, CELL_FLOOR)
            if "edges" in names:
                vectors["edges"] = log_euclidean(moments.mean(axis=0, keepdims=True), FLOOR)
        if "texture" in names:
            vectors["texture"] = _texture(grey)
        rgb = picture if picture.ndim == 3 else np.dstack([grey] * 3)
        if "colour" in names:
            vectors["colour"] = _colour(rgb)
        if "histogram" in names:
            shares = measures.colour_histogram(in_bytes_range(rgb))
            vectors["histogram"] = np.array([shares**0.5, shares**0.25], np.float32)
        point = _regions(grey) if "regions" in names else {}
        for name, rows in vectors.items():
            point |= {Factor(str(k), name, "vectors"): row for k, row in enumerate(rows)}
        return point


def shape_moments(grey: Array) -> Array:
    """Describe a picture's local shape by second moments of its gradients and curvatures.

    There is one matrix of the 22 `shape_measures` about each cell of a grid, (16, 22, 22).
    """
    return moments_in_cells(measures.shape_measures(grey), SHAPE_GRID)


def _regions(grey: Array) -> Point:
    gradient = normalised_gradient(resize(grey, REGIONS_SIZE), REGIONS_CONTRAST)
    regions = as_point(ShiftedRegions(coordinates=64).embed(gradient), is_embedded=True)
    return {factor._replace(description="regions"): array for factor, array in regions.items()}


def _texture(grey: Array) -> Array:
    moments = []
    for side in TEXTURE_SIDES:
        patches = measures.patch_measures(grey, side)
        columns = patches.reshape(len(patches), -1)
        moments.append(columns @ columns.T / columns.shape[1])
    return log_euclidean(np.stack(moments), FLOOR)


def _colour(rgb: Array) -> Array:
    return log_euclidean(moments_in_cells(measures.colour_measures(rgb), COLOUR_GRID), FLOOR)
