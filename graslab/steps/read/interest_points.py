"""A clip as a bag of local features."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array
from graslab.datasets.samples import Decoded
from graslab.formats.numbers import check_axes
from graslab.imaging import cuboids
from graslab.imaging.registration import resize
from graslab.steps.base import Reader

LONGER_SIDES = (160, 80)  # pixels, at which frames are searched; the first is KTH's own
MOST_FRAMES = 600  # from the middle


class InterestPoints(Reader):
    """Descriptors of the space-time interest points of the whole frames, with no alignment.

    Attributes:
        points: The most to keep at each of two scales.
    """

    takes = ("clip",)
    points: int = Field(100, ge=1, le=2000)

    def read(self, sample: Decoded) -> Array:
        check_axes(sample.values, "clip", 3)
        start = max(0, (len(sample.values) - MOST_FRAMES) // 2)
        frames, descriptors = sample.values[start : start + MOST_FRAMES], []
        for side in LONGER_SIDES:
            height, width = np.ceil(np.multiply(frames.shape[1:], side / max(frames.shape[1:])))
            clip = np.stack([resize(frame, (int(width), int(height))) for frame in frames])
            descriptors.append(cuboids.described(clip, cuboids.interest_points(clip, self.points)))
        return np.vstack(descriptors).astype(np.float16)
