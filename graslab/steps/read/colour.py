"""Reading pictures in colour."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.imaging.registration import resize
from graslab.steps.base import Reader
from graslab.steps.decoded import Decoded
from graslab.steps.factors import Output
from graslab.steps.parameters import Frames, Size

HIGHEST_FRACTION = 4  # fractional values up to this are taken to go from 0 to 1, and not to 255
OVERSHOOT = 0.15  # the share of its range by which a picture may exceed that range
OUTLIER_PERCENT = 1  # the percentage of pixels at each end that may exceed the range by more


class Colour(Reader):
    """A reader that resizes a picture and returns it as RGB bytes, (height, width, 3).

    A set or a clip gives a stack of such pictures.

    Attributes:
        size: The width and height of the result, in pixels.
        frames: How many of a clip's frames to keep, evenly spaced.
        central: If given, only a central square is kept. Its side is this fraction of the picture's
            shorter side.
    """

    takes = ("image", "set", "clip")
    colour = True
    size: Size = (224, 224)
    frames: Frames = 16
    central: Annotated[float, Field(gt=0, le=1)] | None = None

    def read(self, sample: Decoded) -> Output:
        return self.pictures_of(sample)

    def pictures_of(self, sample: Decoded) -> Array:
        """Return a picture in RGB bytes, or a stack of a set's pictures or a clip's frames."""
        values = sample.values
        if values.ndim != (3 if sample.kind == "image" else 4):
            raise UserError("holds vectors, and not pictures")
        if values.shape[-1] != 3:
            raise UserError(f"has shape {values.shape}, with no axis of colours first or last")
        if sample.kind == "clip":
            values = values[np.linspace(0, len(values) - 1, self.frames).round().astype(int)]
        values = in_bytes_range(values)
        if sample.kind == "image":
            return self._picture(values)
        return np.stack([self._picture(picture) for picture in values])

    def _picture(self, values: Array) -> Array:
        """Crop and resize one picture, and round it to bytes.

        A small picture is enlarged by cubic interpolation, as in networks' own preprocessing.
        """
        if self.central:
            side = max(1, round(self.central * min(values.shape[:2])))
            top, left = ((length - side) // 2 for length in values.shape[:2])
            values = values[top : top + side, left : left + side]
        height, width = values.shape[:2]
        if width < self.size[0] and height < self.size[1]:
            sized = cv2.resize(values.astype(np.float32), self.size, interpolation=cv2.INTER_CUBIC)
        else:
            sized = resize(values, self.size)
        return sized.round().clip(0, 255).astype(np.uint8)


def in_bytes_range(values: Array) -> Array:
    """Scale a picture to go from 0 to 255, whether it came so, from 0 to 1, or in another unit.

    Filtering and resizing leave a picture a little outside its range. That is clipped later, and
    does not change the unit.
    """
    low, high = float(values.min()), float(values.max())
    are_whole = values.dtype.kind != "f" or np.array_equal(values, np.rint(values))
    is_in_fractions = high <= 1 or (high <= HIGHEST_FRACTION and not are_whole)
    white = 1 if is_in_fractions else 255
    floor, ceiling = np.percentile(values, [OUTLIER_PERCENT, 100 - OUTLIER_PERCENT])
    if floor >= -OVERSHOOT * white and ceiling <= (1 + OVERSHOOT) * white:
        return values * (255 / white) if is_in_fractions else values
    black = min(low, 0)
    return (values - black) * (255 / (max(high, 1) - black))
