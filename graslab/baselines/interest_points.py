"""Readers that turn a clip into a bag of local features, without aligning its frames."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from graslab.arrays import Array
from graslab.imaging import corners, cuboids, moving_parts
from graslab.imaging.registration import resize
from graslab.imaging.shapes import check_axes
from graslab.steps import Decoded, Reader

# Frames are searched with their longer side at each of these sizes, in pixels.
LONGER_SIDES = (160, 80)  # the first is the size of the KTH data set's frames
HARRIS_SIDES = (113, 80, 57, 40)  # these give variances of 4, 8, 16 and 32 in KTH's pixels
HARRIS_TAUS = (2**0.5, 2)  # the temporal scales, in frames
MOST_FRAMES = 600  # taken from the middle of a clip


class InterestPoints(Reader):
    """Histograms of the gradients around Dollar's space-time interest points.

    Attributes:
        points: The most points to keep at each of two scales.
    """

    takes = ("clip",)
    points: int = Field(100, ge=1, le=2000)

    def read(self, sample: Decoded) -> Array:
        clips = _pyramid(sample, LONGER_SIDES)
        return np.vstack([cuboids.described(c, self.detect(c)) for c in clips]).astype(np.float16)

    def detect(self, clip: Array) -> Array:
        """Find the clip's interest points, as rows of frame, row and column."""
        return cuboids.interest_points(clip, self.points)


class GlobalPoints(InterestPoints):
    """A reader that describes a clip by gradient histograms around its space-time interest points.

    The points come from a non-negative factorisation of the whole clip's motion
    (Wong and Cipolla 2007).
    """

    def detect(self, clip: Array) -> Array:
        return moving_parts.interest_points(clip, self.points)


class HarrisPoints(Reader):
    """Descriptors of the Harris corners in space and time.

    Attributes:
        points: The most points to keep at each of eight scales.
        descriptor: `histograms` are a point's time, row and column as fractions, its HOG and its
            HOF. `jets` are its derivatives up to the fourth.
    """

    takes = ("clip",)
    points: int = Field(100, ge=1, le=2000)
    descriptor: Literal["histograms", "jets"] = "histograms"

    def read(self, sample: Decoded) -> Array:
        descriptors = []
        for clip in _pyramid(sample, HARRIS_SIDES):
            clip = (clip / max(abs(clip).max(), 1e-30)).astype(np.float32)
            for tau in HARRIS_TAUS:
                smoothed = corners.SmoothedClip(clip, tau)
                points = smoothed.corners(self.points)
                if self.descriptor == "jets":
                    descriptors.append(smoothed.jets(points))
                else:
                    positions = (points + 0.5) / clip.shape
                    descriptors.append(np.c_[positions, smoothed.histograms(points)])
        return np.vstack(descriptors).astype(np.float16, order="C")


def _pyramid(sample: Decoded, longer_sides: Iterable[int]) -> Iterator[Array]:
    """Yield the clip's middle frames, resized to each of these longer sides in turn."""
    check_axes(sample.values, "clip", 3)
    start = max(0, (len(sample.values) - MOST_FRAMES) // 2)
    frames = sample.values[start : start + MOST_FRAMES]
    for side in longer_sides:
        height, width = np.ceil(np.multiply(frames.shape[1:], side / max(frames.shape[1:])))
        yield np.stack([resize(frame, (int(width), int(height))) for frame in frames])
