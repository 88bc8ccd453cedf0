"""Dynamic time warping: the control for series."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.imaging.clips import resampled
from graslab.steps.classifier import Classifier
from graslab.steps.points import Points


class DTW(Classifier):
    """The nearest series after warping time, all channels together and with no window.

    Attributes:
        longest: Longer series are resampled to this many moments, as the cost is quadratic.
    """

    takes = ("series",)
    fits = ("members",)
    pairwise = True
    longest: int = Field(200, ge=2, le=10_000)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        from dtaidistance import dtw_ndim

        series = [self._shortened(point["members"]) for point in (*probes, *gallery)]
        block = (0, len(probes)), (len(probes), len(series))
        distances = dtw_ndim.distance_matrix(series, block=block, compact=True, use_c=True)
        return np.reshape(distances, (len(probes), len(gallery)))

    def _shortened(self, series: Array) -> Array:
        return np.array(resampled(series, min(len(series), self.longest)), float, order="C")
