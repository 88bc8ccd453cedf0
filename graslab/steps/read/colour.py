"""Reading pictures in colour."""

import cv2
import numpy as np

from graslab.arrays import Array
from graslab.datasets.samples import Decoded
from graslab.errors import UserError
from graslab.imaging.registration import resize
from graslab.steps.base import Reader
from graslab.steps.parameters import Frames, Size


class Colour(Reader):
    """The whole picture in RGB bytes, (height, width, 3). Of a set or a clip, a stack of them.

    Attributes:
        size: Width and height.
        frames: So many of a clip's, evenly spaced.
    """

    takes = ("image", "set", "clip")
    colour = True
    size: Size = (224, 224)
    frames: Frames = 16

    def read(self, sample: Decoded) -> Array:
        values = sample.values
        if values.ndim != (3 if sample.kind == "image" else 4):
            raise UserError("holds vectors, and not pictures")
        low, high = float(values.min()), float(values.max())
        if low < 0 or not 1 < high <= 255:  # an array in other units
            values = (values - min(low, 0)) * (255 / (max(high, 1) - min(low, 0)))
        if sample.kind == "image":
            return self._picture(values)
        if sample.kind == "clip":
            values = values[np.linspace(0, len(values) - 1, self.frames).round().astype(int)]
        return np.stack([self._picture(picture) for picture in values])

    def _picture(self, values: Array) -> Array:
        """A small one grows by cubic interpolation, as networks' own preprocessing has it."""
        height, width = values.shape[:2]
        if width < self.size[0] and height < self.size[1]:
            sized = cv2.resize(values.astype(np.float32), self.size, interpolation=cv2.INTER_CUBIC)
        else:
            sized = resize(values, self.size)
        return sized.round().clip(0, 255).astype(np.uint8)
