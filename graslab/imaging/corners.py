"""Harris corners in space and time (Laptev 2005), and two descriptions of what surrounds them.

Clips are float32 (frames, height, width). Larger scales are searched in smaller frames.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement, product

import cv2
import numpy as np

from graslab.arrays import Array
from graslab.geometry.vectors import unit_rows

SIGMA = np.sqrt(2)  # pixels
INTEGRATION = np.sqrt(2)  # the second moments are pooled at this multiple of the scales
TRACE_WEIGHT = 0.0005  # k
FAINTEST = 1e-5  # of the strongest response, which goes as the sixth power of the contrast
CELLS = (2, 3, 3)  # of a cuboid, along time, rows and columns
CELL_SAMPLES, SAMPLE_SPACING = 4, 2  # a cell's side has so many samples, so many pixels apart
CELL_DURATION = 4  # in temporal scales
DIRECTIONS = 4  # of gradients and of flow; flow has a fifth bin for rest
RESTING_SPEED = 0.1  # pixels a frame
GRADIENT_VALUES = int(np.prod(CELLS)) * DIRECTIONS
JET_ORDERS = [orders for orders in product(range(5), repeat=3) if 1 <= sum(orders) <= 4]


def blurred(clip: Array, sigma: float, tau: float) -> Array:
    """A Gaussian in space and in time, which repeats the borders."""
    count, height, width = clip.shape
    across = (clip.reshape(-1, width) @ _blurring(width, sigma).T).reshape(clip.shape)
    frames = (_blurring(height, sigma) @ across).reshape(count, -1)
    window = (1, 2 * int(4 * tau + 0.5) + 1)
    in_time = cv2.GaussianBlur(frames, window, 0, sigmaY=tau, borderType=cv2.BORDER_REPLICATE)
    return in_time.reshape(clip.shape)


@dataclass(frozen=True)
class SmoothedClip:
    """A clip at the spatial scale `SIGMA`, and the temporal scale `tau`, in frames."""

    clip: Array
    tau: float

    @cached_property
    def gradient(self) -> list[Array]:
        """Along time, rows and columns, each times its scale."""
        smooth = np.pad(blurred(self.clip, SIGMA, self.tau), 1, "edge")
        halves, inner = np.array([self.tau, SIGMA, SIGMA], np.float32) / 2, slice(1, -1)
        return [
            halves[0] * (smooth[2:, inner, inner] - smooth[:-2, inner, inner]),
            halves[1] * (smooth[inner, 2:, inner] - smooth[inner, :-2, inner]),
            halves[2] * (smooth[inner, inner, 2:] - smooth[inner, inner, :-2]),
        ]

    @cached_property
    def moments(self) -> list[Array]:
        """The entries tt, ty, tx, yy, yx and xx of the second-moment matrix."""
        pairs = combinations_with_replacement(self.gradient, 2)
        return [blurred(a * b, INTEGRATION * SIGMA, INTEGRATION * self.tau) for a, b in pairs]

    def response(self) -> Array:
        """The determinant of the second moments, less k times the cube of their trace."""
        tt, ty, tx, yy, yx, xx = self.moments
        determinant = tt * (yy * xx - yx * yx) - ty * (ty * xx - 2 * yx * tx) - tx * tx * yy
        trace = tt + yy + xx
        return determinant - TRACE_WEIGHT * trace * trace * trace

    def corners(self, most: int) -> Array:
        """The strongest local maxima, (points, 3); or, without any corner, the one maximum."""
        response = self.response()
        places = np.argwhere(response > max(0, FAINTEST * response.max()))
        padded = np.pad(response, 1, constant_values=-np.inf)
        indices = np.asarray(np.ravel_multi_index((places + 1).T, padded.shape))
        values = padded.ravel()
        strides = np.array(padded.strides) // padded.itemsize
        for offset in np.array(list(product((-1, 1, 0), repeat=3))) @ strides:
            indices = indices[values[indices] >= values[indices + offset]]
        strongest = indices[np.argsort(-values[indices], kind="stable")[:most]]
        found = strongest if len(strongest) else [values.argmax()]
        return np.column_stack(np.unravel_index(found, padded.shape)) - 1

    def histograms(self, points: Array) -> Array:
        """HOG and then HOF in the cells of each point's cuboid (Laptev et al. 2008): (points, 162).

        The flow is Lucas and Kanade's, from the second moments.
        """
        duration, side = CELLS[0] * round(CELL_DURATION * self.tau), CELLS[1] * CELL_SAMPLES
        in_space = SAMPLE_SPACING * np.arange(side) - SAMPLE_SPACING * (side - 1) // 2
        cuboids = self._around(points, np.arange(duration) - duration // 2, in_space)
        _, dy, dx = (field.take(cuboids) for field in self.gradient)
        _, ty, tx, yy, yx, xx = (field.take(cuboids) for field in self.moments)
        floor = 1e-3 * (yy + xx).mean() + 1e-12  # which brings plain regions to rest
        yy, xx = yy + floor, xx + floor
        to_pixels_a_frame = np.float32(SIGMA / self.tau) / (yy * xx - yx * yx)
        down, across = (yx * tx - xx * ty), (yx * ty - yy * tx)
        is_moving = np.hypot(down, across) * to_pixels_a_frame > RESTING_SPEED
        flow_bins = np.where(is_moving, _direction(down, across), DIRECTIONS)
        gradients = _by_cell(_direction(dy, dx), np.hypot(dy, dx), DIRECTIONS)
        return np.hstack([gradients, _by_cell(flow_bins, np.ones(dy.shape), DIRECTIONS + 1)])

    def jets(self, points: Array) -> Array:
        """Scale-normalised derivatives of orders 1 to 4 (Schuldt et al. 2004): (points, 34)."""
        in_time, in_space = _derivatives(self.tau), _derivatives(SIGMA)
        offsets = (np.arange(k.shape[1]) - k.shape[1] // 2 for k in (in_time, in_space))
        cuboids = self.clip.take(self._around(points, *offsets))
        cuboids -= cuboids.mean(axis=(1, 2, 3), keepdims=True)
        every = np.einsum(
            "ptyx,at,by,cx->abcp", cuboids, in_time, in_space, in_space, optimize=True
        )
        return np.array([every[orders] for orders in JET_ORDERS]).T

    def _around(self, points: Array, in_time: Array, in_space: Array) -> Array:
        """Flat indices of the samples at these offsets from each point: (points, t, y, x)."""
        axes = zip(points.T, (in_time, in_space, in_space), self.clip.shape, strict=True)
        t, y, x = (
            (centres[:, None] + offsets).clip(0, side - 1) for centres, offsets, side in axes
        )
        _, height, width = self.clip.shape
        return (t[:, :, None, None] * height + y[:, None, :, None]) * width + x[:, None, None, :]


def _direction(down: Array, across: Array) -> Array:
    """The nearest of right, left, down and up, as 0 to 3."""
    return np.where(abs(across) >= abs(down), across < 0, 2 + (down < 0))


def _by_cell(bins: Array, weights: Array, count: int) -> Array:
    """A histogram for each cell of (points, t, y, x) cuboids, end to end, of length 1 in all."""
    cells = np.arange(len(bins) * np.prod(CELLS)).reshape(len(bins), *CELLS)
    for axis in (1, 2, 3):
        cells = cells.repeat(bins.shape[axis] // cells.shape[axis], axis)
    totals = np.bincount((count * cells + bins).ravel(), weights.ravel(), count * (cells.max() + 1))
    return unit_rows(totals.reshape(len(bins), -1))


@cache
def _blurring(side: int, sigma: float) -> Array:
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(np.eye(side, dtype=np.float32), sigma, axis=0, mode="nearest")


@cache
def _derivatives(scale: float) -> Array:
    """Weights for the scale-normalised Gaussian derivatives of orders 0 to 4: (5, window)."""
    reach = int(4 * scale + 0.5)
    u = np.arange(-reach, reach + 1) / scale
    gaussian = np.exp(-(u**2) / 2)
    hermite = np.polynomial.hermite_e.hermevander(u, 4).T
    return (hermite * gaussian / gaussian.sum()).astype(np.float32)
