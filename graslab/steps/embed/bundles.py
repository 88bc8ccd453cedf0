"""A face as several tangent spaces of its registration manifold (section 7.1)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from graslab.arrays import Arrays
from graslab.imaging.perturbation import OVERSAMPLING
from graslab.steps.embed.tangents import Tangents

BASE_POINTS = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)]  # down and across, in units of `spacing`


class Bundle(Tangents):
    """An embedding of a face as five subspaces: tangent spaces at the face and at four shifts.

    A tangent space spans the changes that small affine warps, or perturbations, make to the whole
    face, as in `Tangents`. All five use the perturbations that are nearest to the unshifted face.
    Together they are a point on a product of Grassmann manifolds.

    Attributes:
        k: How many perturbations span each tangent space. Five spaces of 20 are as large as the one
            of 100 that `Tangents` has.
        spacing: How far the face is shifted, in chip pixels.
    """

    geometries = ("subspaces",)
    lazy: ClassVar = (*Tangents.lazy, "spacing")
    k: int = Field(20, ge=1, le=728)
    spacing: int = Field(2, ge=1, le=32)

    def expand(self, stored: Arrays) -> Arrays:
        step = OVERSAMPLING * self.spacing
        height, width = stored["padded"].shape
        wider = np.pad(stored["padded"], step, "edge")
        bases = []
        for top, left in step * (1 + np.array(BASE_POINTS)):
            shifted = wider[top : top + height, left : left + width]
            bases.append(self.basis({"padded": shifted, "order": stored["order"]}, self.k))
        return {"bundle": np.array(bases, np.float32)}
