"""Elastic bunch graph matching, a baseline in table 5.1."""

from itertools import combinations
from typing import ClassVar

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.baselines.gabor import ORIENTATIONS, WAVELENGTHS, gabor_jets
from graslab.geometry.vectors import unit_rows
from graslab.imaging.jets import displacement, phase_similarity
from graslab.imaging.registration import to_pixels
from graslab.steps import Face, Features, evenly
from graslab.steps.parameters import check_picture

# The nodes of the mean face, in fractions of chapter 5's chip. MIDLINE holds each central node's
# y. PAIRS holds each symmetric pair's distance from the midline, and its y.
MIDLINE = [0.08, 0.28, 0.42, 0.55, 0.70, 0.84, 0.95]  # from the forehead down to the chin
PAIRS = [
    *[(0.20, 0.06), (0.13, 0.19), (0.27, 0.16), (0.40, 0.19)],  # the forehead and a brow
    *[(0.14, 0.31), (0.27, 0.30), (0.39, 0.31)],  # an eye
    *[(0.27, 0.45), (0.40, 0.55), (0.12, 0.57)],  # a cheek and a nostril
    *[(0.20, 0.77), (0.36, 0.75), (0.22, 0.92)],  # a corner of the mouth, and the jaw
]
SHAPE = np.array(
    [(0.5, y) for y in MIDLINE] + [(0.5 + side * x, y) for x, y in PAIRS for side in (-1, 1)]
)
LONGEST_EDGE = 0.21  # nodes that are nearer than this are joined
EDGES = np.array(
    [
        (a, b)
        for a, b in combinations(range(len(SHAPE)), 2)
        if np.linalg.norm(SHAPE[a] - SHAPE[b]) < LONGEST_EDGE
    ]
)
_ANGLES = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
# The wave vector of each Gabor filter, (40, 2).
WAVES = np.vstack([2 * np.pi / w * np.c_[np.sin(_ANGLES), np.cos(_ANGLES)] for w in WAVELENGTHS])


class BunchGraph(Features):
    """A face's elastic graph (Wiskott et al. 1997): (height, width) -> (nodes and edges, 40).

    Each node starts at the mean shape, and moves to where its jet best matches one of a bunch of
    training faces. The result is the unit vector of Gabor magnitudes at each node and at the middle
    of each edge. The Euclidean distance between two graphs ranks as their mean jet similarity does.

    Attributes:
        bunch: How many training faces the bunch holds.
        reach: How far a node may move along each axis, in pixels.
    """

    takes = ("image",)
    trains_on = ("label",)
    reads_with: ClassVar = Face
    bunch: int = Field(70, ge=1, le=1000)
    reach: float = Field(8, ge=0, le=8)

    def train(self, arrays: Array, attributes: Arrays) -> Arrays:
        check_picture(arrays[0], "bunch-graph")
        faces = evenly(arrays, self.bunch)
        jets = np.array([gabor_jets(face, _mean_shape(face)) for face in faces])
        return {"real": jets.real, "imaginary": jets.imag}

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "bunch-graph")
        nodes = self.nodes(array, learnt["real"] + 1j * learnt["imaginary"])
        return unit_rows(abs(gabor_jets(array, np.vstack([nodes, nodes[EDGES].mean(axis=1)]))))

    def nodes(self, image: Array, bunch: Array) -> Array:
        """Locate the graph's nodes in an image, and return their x and y, (nodes, 2).

        `bunch` holds the training faces' jets, (faces, nodes, 40). Each displacement is estimated
        from the coarsest filters first, and refined as finer ones are added.
        """
        start = _mean_shape(image)
        jets = gabor_jets(image, start)
        shifts = np.zeros((*bunch.shape[:2], 2))
        for scale in reversed(range(len(WAVELENGTHS))):
            focus = slice(scale * ORIENTATIONS, None)
            shifts = displacement(bunch[..., focus], jets[..., focus], WAVES[focus], shifts)
        shifts = shifts.clip(-self.reach, self.reach)
        best_faces = phase_similarity(bunch, jets, WAVES, shifts).argmax(axis=0)
        return start + shifts[best_faces, np.arange(len(start))]


def _mean_shape(image: Array) -> Array:
    """Return the pixels of this image at which the mean face's nodes lie, (nodes, 2)."""
    height, width = image.shape
    return np.rint(to_pixels(SHAPE, (width, height)))
