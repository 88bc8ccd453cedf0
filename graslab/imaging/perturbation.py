"""Sampling the registration manifold of a face (section 5.2.2)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from graslab.arrays import Array, Size
from graslab.imaging.registration import resize, warp, with_mouth

OVERSAMPLING = 2


@dataclass(frozen=True)
class Perturbations:
    """The 3^6 small affine warps of an aligned face crop, or chip, which model its misalignment.

    They sample the face's registration manifold (equation 5.3 of Lui's dissertation). They are in
    chip coordinates, with the origin at the corner. Each of the six parameters is unchanged, or
    moves either way by `linear` or `shift`.

    A face is registered once, as a padded chip: one with a margin, at twice the resolution and
    low-passed. Every perturbed chip is then one bilinear sample of that.
    """

    size: Size
    linear: float
    shift: float

    @cached_property
    def maps(self) -> Array:
        """The affine maps from chip to padded chip, (729, 2, 3). The first is unperturbed."""
        steps = np.array(list(product((0, -1, 1), repeat=6))).reshape(-1, 2, 3)
        forward = np.tile(np.eye(3), (len(steps), 1, 1))
        forward[:, :2] += steps * [self.linear, self.linear, self.shift]
        return OVERSAMPLING * (np.linalg.inv(forward)[:, :2] + [0, 0, self.margin])

    @cached_property
    def margin(self) -> int:
        """The margin, in the chip's pixels, that keeps every perturbed chip inside the padding."""
        return int((self.linear * sum(self.size) + self.shift) / (1 - 2 * self.linear)) + 2

    @property
    def padded_size(self) -> Size:
        width, height = (OVERSAMPLING * (side + 2 * self.margin) for side in self.size)
        return width, height

    def padded(self, image: Array, eyes: Array | None, chip_eyes: Array, blur: float) -> Array:
        """Register a face by its eyes, and return its padded chip as uint8.

        Without `eyes`, the image is taken to fill the chip already.
        """
        margin = OVERSAMPLING * self.margin
        width, height = (OVERSAMPLING * side for side in self.size)
        if eyes is None:
            face = np.pad(resize(image, (width, height)), margin, mode="edge")
        else:
            target = with_mouth(OVERSAMPLING * chip_eyes + margin)
            face = warp(image, with_mouth(eyes), target, self.padded_size)
        if blur:
            face = cv2.GaussianBlur(face, (0, 0), OVERSAMPLING * blur)
        return np.rint(face.clip(min=0) * (255 / max(face.max(), 1e-30))).astype(np.uint8)

    def chips(self, padded: Array, which: Array | slice = slice(None)) -> Array:
        """Sample the perturbed chips `which` from a padded chip: uint8 (count, height, width)."""
        maps = self.maps[which]
        out = np.empty((len(maps), *self.size[::-1]), np.uint8)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for matrix, chip in zip(maps, out, strict=True):
            cv2.warpAffine(padded, matrix, self.size, chip, flags)
        return out

    def nearest(self, padded: Array, mask: Array) -> Array:
        """Order the perturbations by how little they change this face's chip, inside the mask.

        Return their indices, with the unperturbed chip first. The distance is that of (5.6).
        """
        chips = self.chips(padded)
        inside = mask.astype(np.uint8)
        squared = [cv2.norm(chip, chips[0], cv2.NORM_L2SQR, inside) for chip in chips]
        return np.argsort(np.rint(squared), kind="stable")

    @cached_property
    def smallest(self) -> Array:
        """The indices of all perturbations, from the one that moves the chip's pixels least.

        This order is the same for every face.
        """
        y, x = np.indices(self.size[::-1]).reshape(2, -1)
        points = np.stack([x, y, np.ones_like(x)])
        moved = self.maps - self.maps[0]
        squared = np.einsum("kij,jl,kil->k", moved, points @ points.T, moved)
        return np.argsort(squared.round(6), kind="stable")
