"""Features of a face that are robust to a change of lighting."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.imaging.fields import normalised_gradient
from graslab.imaging.filters import equalise
from graslab.steps.base import Features
from graslab.steps.parameters import check_picture


class Gradient(Features):
    """A step that takes the gradient of an image's logarithm, which hardly depends on lighting.

    The result has a vertical and a horizontal component, (2, height, width).

    Attributes:
        contrast: The radius, in pixels, of the local contrast by which the gradient is divided.
            With 0, it is not divided.
    """

    takes = ("image",)
    contrast: float = Field(3, ge=0, le=100)

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "gradient", may_have_channels=True)
        if min(array.shape[:2]) < 2:
            raise UserError("a gradient needs a picture of at least 2x2 pixels")
        return normalised_gradient(array, self.contrast)


class Equalise(Features):
    """A step that equalises an image, by mapping it through its own cumulative histogram."""

    takes = ("image",)

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "equalise")
        levels = np.rint(255 * array.clip(min=0) / max(array.max(), 1e-30)).astype(np.uint8)
        return equalise(levels[None], np.ones(array.shape, bool))[0]
