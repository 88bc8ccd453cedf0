"""Dynamic time warping, the standard baseline for time series."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.geometry.tiling import slices
from graslab.imaging.clips import resampled
from graslab.steps import Classifier, Points

CELLS_AT_ONCE = 2**21  # the most cells in the cost tables that are filled together


def warped_distances(probes: list[Array], gallery: list[Array]) -> Array:
    """Compute the dynamic time warping distance of every pair of series, (probes, gallery).

    Each series is (time steps, channels), and their lengths may differ.
    """
    from scipy.spatial.distance import cdist

    lengths = np.array([len(series) for series in gallery])
    padded = np.zeros((lengths.max(), len(gallery), gallery[0].shape[1]))
    for column, series in enumerate(gallery):
        padded[: len(series), column] = series
    distances = np.empty((len(probes), len(gallery)))
    for row, probe in zip(distances, probes, strict=True):
        costs = cdist(probe, padded.reshape(-1, padded.shape[-1]), "sqeuclidean")
        totals = _cheapest_paths(costs.reshape(len(probe), *padded.shape[:2]))
        row[:] = totals[-1, lengths - 1, np.arange(len(gallery))]
    return np.sqrt(distances)


def _cheapest_paths(costs: Array) -> Array:
    """Turn tables of local costs, (m, n, tables), into cumulative path costs, in place.

    The recurrence is D[i, j] = c[i, j] + min(D[i-1, j], D[i, j-1], D[i-1, j-1]). The cells with the
    same i + j do not depend on each other, so each diagonal is filled at once.
    """
    m, n, tables = costs.shape
    np.cumsum(costs[0], axis=0, out=costs[0])
    np.cumsum(costs[:, 0], axis=0, out=costs[:, 0])
    if min(m, n) <= 1:
        return costs
    cells = costs.reshape(m * n, tables)  # here a diagonal is a slice with the step n - 1
    for diagonal in range(2, m + n - 1):
        first_row = max(1, diagonal - n + 1)
        last_row = min(m, diagonal) - 1
        start = diagonal + first_row * (n - 1)
        stop = diagonal + last_row * (n - 1) + 1
        above, left, corner = (cells[start - back : stop - back : n - 1] for back in (n, 1, n + 1))
        cells[start : stop : n - 1] += np.minimum(np.minimum(above, left), corner)
    return costs


class DTW(Classifier):
    """Nearest neighbour by dynamic time warping, of all channels together and with no window.

    Attributes:
        longest: Longer series are resampled to this many time steps, as the cost is quadratic.
    """

    takes = ("series",)
    fits = ("members",)
    pairwise = True
    longest: int = Field(200, ge=2, le=10_000)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        probe_series = [self._shortened(point["members"]) for point in probes]
        gallery_series = [self._shortened(point["members"]) for point in gallery]
        cells_per_pair = max(map(len, probe_series)) * max(map(len, gallery_series))
        tiles = slices(len(gallery_series), CELLS_AT_ONCE // cells_per_pair)
        return np.hstack([warped_distances(probe_series, gallery_series[tile]) for tile in tiles])

    def _shortened(self, series: Array) -> Array:
        return np.array(resampled(series, min(len(series), self.longest)), float, order="C")
