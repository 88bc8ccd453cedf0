"""A face as several tangent spaces of its registration manifold (section 7.1)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from graslab.arrays import Arrays
from graslab.imaging.perturbation import OVERSAMPLING
from graslab.steps.embed.tangents import Tangents

BASE_POINTS = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)]  # down and across, in units of `spacing`


class Bundle(Tangents):
    """The holistic tangent spaces at the face and at four shifts of it: a point on a product.

    All five are spanned by the perturbations that are nearest to the face itself.

    Attributes:
        k: How many neighbours span each. Five of 20 are as large as GRM's one of 100.
        spacing: How far the face is shifted, in chip pixels.
    """

    geometries = ("subspaces",)
    lazy: ClassVar = (*Tangents.lazy, "spacing")
    k: int = Field(20, ge=1, le=728)
    spacing: int = Field(2, ge=1, le=32)

    def expand(self, stored: Arrays) -> Arrays:
        step, (height, width) = OVERSAMPLING * self.spacing, stored["padded"].shape
        wider, bases = np.pad(stored["padded"], step, "edge"), []
        for top, left in step * (1 + np.array(BASE_POINTS)):
            shifted = wider[top : top + height, left : left + width]
            bases.append(self.basis({"padded": shifted, "order": stored["order"]}, self.k))
        return {"bundle": np.array(bases, np.float32)}
