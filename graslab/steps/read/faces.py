"""Faces registered by their eyes."""

from functools import cache
from typing import ClassVar

import numpy as np
from pydantic import Field

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.imaging.perturbation import Perturbations
from graslab.imaging.registration import resize, to_pixels, warp, with_mouth
from graslab.imaging.shapes import check_axes
from graslab.steps.base import Reader, Step
from graslab.steps.decoded import Decoded, Kind
from graslab.steps.parameters import Place, Size
from graslab.steps.read.detecting import Detection

CHIP_SIZE = (65, 75)
CHIP_EYES = ((30 / 130, 45 / 150), (100 / 130, 45 / 150))  # chapter 5's
# Noise may take a dark pixel a little below zero, but not by this share of the brightest.
UNDERSHOOT = 0.3


class Face(Detection, Reader):
    """A chip registered by the eyes. Without them or `detect`, a face is taken to be cropped.

    Attributes:
        size: The chip's width and height.
        eyes: Where the eyes go in the chip, as fractions of its size.
    """

    takes: ClassVar[tuple[str, ...]] = ("image", "set")
    size: Size = CHIP_SIZE
    eyes: tuple[Place, Place] = CHIP_EYES

    def read(self, sample: Decoded) -> Array:
        if sample.kind == "set":
            return np.stack([self.read(image) for image in sample.members()])
        _check_intensities(sample.values)
        return self.chip(sample.values, self.eyes_in(sample))

    def crops_name(self, kind: Kind) -> str:
        return f"faces-{'x'.join(map(str, self.size))}" if self.detect else ""

    def note(self, kind: Kind) -> str:
        return ""

    def chip(self, image: Array, eyes: Array | None) -> Array:
        if eyes is None:
            return resize(image, self.size)
        target = with_mouth(to_pixels(np.array(self.eyes), self.size))
        return warp(image, with_mouth(eyes), target, self.size)


class PerturbationParameters(Step):
    """The 729 affine maps of (5.3).

    Attributes:
        size: The chip's width and height.
        linear: The step of the affine warp's linear parameters, p1 to p4 in (5.3).
        shift: The step of its translation, p5 and p6, in chip pixels.
    """

    size: Size = CHIP_SIZE
    linear: float = Field(0.03, ge=0, le=0.2)
    shift: float = Field(1.5, ge=0, le=32)

    @property
    def perturbations(self) -> Perturbations:
        return _perturbations(self.size, self.linear, self.shift)


class PaddedFace(PerturbationParameters, Face):
    """The chip at twice its resolution, with the margin that its perturbations reach into.

    Attributes:
        blur: The low-pass filter's sigma, in chip pixels.
    """

    takes = ("image",)
    blur: float = Field(0.5, ge=0, le=10)

    def chip(self, image: Array, eyes: Array | None) -> Array:
        return self.perturbations.padded(image, eyes, np.array(self.eyes) * self.size, self.blur)


_perturbations = cache(Perturbations)


def _check_intensities(image: Array) -> None:
    """These methods undo the lighting by ratios, which needs black to be zero."""
    check_axes(image, "image", 2)
    darkest, brightest = image.min(), image.max()
    is_centred = darkest < 0 and image.mean() < 0.01 * image.std()
    if is_centred or darkest < -UNDERSHOOT * brightest:
        raise UserError(
            f"has values from {darkest:.3g} to {brightest:.3g}, but this method needs "
            "intensities, with black at 0. Pass the images before centring or standardising them"
        )
