"""Readers that register a face by its eyes, and crop it to a small image called a chip."""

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
CHIP_EYES = ((30 / 130, 45 / 150), (100 / 130, 45 / 150))  # as in the dissertation's chapter 5
# Noise may take a dark pixel a little below zero, but not by this share of the brightest.
UNDERSHOOT = 0.3


class Face(Detection, Reader):
    """A reader that registers a face by its eyes, and crops it to a grey image called a chip.

    If a picture has no eye coordinates and `detect` is off, it is taken to be cropped already, and
    is only resized.

    Attributes:
        size: The chip's width and height, in pixels.
        eyes: Where the eyes go in the chip, as fractions of its width and height.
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
        """Warp an image so that its eyes land on the chip's. Without eyes, only resize it."""
        if eyes is None:
            return resize(image, self.size)
        target = with_mouth(to_pixels(np.array(self.eyes), self.size))
        return warp(image, with_mouth(eyes), target, self.size)


class PerturbationParameters(Step):
    """The parameters of the 729 small affine warps, or perturbations, of a face chip (5.3).

    Attributes:
        size: The chip's width and height, in pixels.
        linear: The step by which each linear parameter of the affine warp is perturbed. Those are
            p1 to p4 in (5.3).
        shift: The step by which the warp's translation, p5 and p6, is perturbed, in chip pixels.
    """

    size: Size = CHIP_SIZE
    linear: float = Field(0.03, ge=0, le=0.2)
    shift: float = Field(3, ge=0, le=32)

    @property
    def perturbations(self) -> Perturbations:
        return _perturbations(self.size, self.linear, self.shift)


class PaddedFace(PerturbationParameters, Face):
    """A reader that gives a registered face with a margin, at twice the resolution of `size`.

    The face's aligned crop, which has that `size`, is called the chip. The margin holds the pixels
    that small affine warps, or perturbations, of the chip reach into.
    The embeddings `tangents` and `bundle` need this reader.

    Attributes:
        blur: The standard deviation of the Gaussian low-pass filter, in chip pixels.
    """

    takes = ("image",)
    blur: float = Field(0.5, ge=0, le=10)

    def chip(self, image: Array, eyes: Array | None) -> Array:
        return self.perturbations.padded(image, eyes, np.array(self.eyes) * self.size, self.blur)


_perturbations = cache(Perturbations)


def _check_intensities(image: Array) -> None:
    """Refuse an image that has been centred or standardised.

    The face methods undo the lighting by ratios, which needs black to be zero.
    """
    check_axes(image, "image", 2)
    darkest, brightest = image.min(), image.max()
    is_centred = darkest < 0 and image.mean() < 0.01 * image.std()
    if is_centred or darkest < -UNDERSHOOT * brightest:
        raise UserError(
            f"has values from {darkest:.3g} to {brightest:.3g}, but this method needs "
            "intensities, with black at 0. Pass the images before centring or standardising them"
        )
