"""Reading any picture, in colour if it has some."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from graslab.arrays import Array
from graslab.imaging.registration import resize
from graslab.imaging.shapes import LUMA, check_axes
from graslab.steps.decoded import Decoded
from graslab.steps.parameters import Place, Size
from graslab.steps.read.faces import Face


class Picture(Face):
    """A reader that keeps the whole picture, in colour if it has any, and with black at 0.

    The result is (height, width), or (height, width, 3) in colour. A face that comes with eye
    coordinates is registered by them.

    Attributes:
        size: The greatest width and height, in pixels. A smaller picture is not enlarged, unless it
            is registered.
        eyes: Where a face's eyes go, as fractions of the width and height.
    """

    takes: ClassVar[tuple[str, ...]] = ("image",)
    colour = True
    size: Size = (96, 108)
    eyes: tuple[Place, Place] = ((0.28, 0.35), (0.72, 0.35))

    def read(self, sample: Decoded) -> Array:
        rgb = sample.values
        check_axes(rgb[..., 0] if rgb.shape[2:] == (3,) else rgb, "image", 2)
        is_grey = (rgb[..., 0] == rgb[..., 1]).all() and (rgb[..., 0] == rgb[..., 2]).all()
        grey = rgb[..., 0] if is_grey else rgb @ LUMA
        picture = grey if is_grey else rgb
        picture = np.ascontiguousarray(picture - min(picture.min(), 0))
        eyes = self.eyes_in(replace(sample, values=grey))
        if eyes is not None:
            return self.chip(picture, eyes)
        height, width = grey.shape
        return resize(picture, (min(width, self.size[0]), min(height, self.size[1])))
