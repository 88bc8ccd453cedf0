"""Dynamic time warping: the control for series."""

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.geometry.tiling import slices
from graslab.imaging.clips import resampled
from graslab.steps import Classifier, Points

CELLS_AT_ONCE = 2**21  # of the tables that are filled together


def warped_distances(probes: list[Array], gallery: list[Array]) -> Array:
    """(probes, gallery), between series of shape (time steps, channels) and of any lengths."""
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
    """D[i, j] = c[i, j] + min(D[i-1, j], D[i, j-1], D[i-1, j-1]), in place: (m, n, tables).

    The cells with one sum i + j do not depend on each other, so each diagonal is filled at once.
    """
    m, n, tables = costs.shape
    np.cumsum(costs[0], axis=0, out=costs[0])
    np.cumsum(costs[:, 0], axis=0, out=costs[:, 0])
    cells = costs.reshape(m * n, tables)  # in which a diagonal is a slice with the step n - 1
    for diagonal in range(2, m + n - 1) if min(m, n) > 1 else ():
        first_row, last_row = max(1, diagonal - n + 1), min(m, diagonal) - 1
        start, stop = diagonal + first_row * (n - 1), diagonal + last_row * (n - 1) + 1
        above, left, corner = (cells[start - back : stop - back : n - 1] for back in (n, 1, n + 1))
        cells[start : stop : n - 1] += np.minimum(np.minimum(above, left), corner)
    return costs


class DTW(Classifier):
    """The nearest series after warping time, all channels together and with no window.

    Attributes:
        longest: Longer series are resampled to this many time steps, as the cost is quadratic.
    """

    takes = ("series",)
    fits = ("members",)
    pairwise = True
    longest: int = Field(200, ge=2, le=10_000)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        asked, known = (
            [self._shortened(point["members"]) for point in side] for side in (probes, gallery)
        )
        cells_a_pair = max(map(len, asked)) * max(map(len, known))
        tiles = slices(len(known), CELLS_AT_ONCE // cells_a_pair)
        return np.hstack([warped_distances(asked, known[tile]) for tile in tiles])

    def _shortened(self, series: Array) -> Array:
        return np.array(resampled(series, min(len(series), self.longest)), float, order="C")
