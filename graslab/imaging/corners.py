"""Harris corners in space and time (Laptev 2005), and two descriptors of their surroundings.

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
TRACE_WEIGHT = 0.0005  # the k of Harris's response
# Peaks below this share of the strongest response are ignored. It is tiny because the response
# grows as the sixth power of the contrast.
PEAK_THRESHOLD = 1e-5
CELLS = (2, 3, 3)  # a cuboid's cells along time, rows and columns
CELL_SAMPLES = 4  # along each side of a cell
SAMPLE_SPACING = 2  # in pixels
CELL_DURATION = 4  # in temporal scales
DIRECTIONS = 4  # the bins for gradients and for flow; flow has a fifth bin for no motion
RESTING_SPEED = 0.1  # in pixels a frame; slower flow counts as no motion
GRADIENT_VALUES = int(np.prod(CELLS)) * DIRECTIONS
JET_ORDERS = [orders for orders in product(range(5), repeat=3) if 1 <= sum(orders) <= 4]


def blurred(clip: Array, sigma: float, tau: float) -> Array:
    """Blur a clip by a Gaussian of `sigma` pixels and `tau` frames, repeating its borders."""
    count, height, width = clip.shape
    across = (clip.reshape(-1, width) @ _blur_matrix(width, sigma).T).reshape(clip.shape)
    frames = (_blur_matrix(height, sigma) @ across).reshape(count, -1)
    window = (1, 2 * int(4 * tau + 0.5) + 1)
    in_time = cv2.GaussianBlur(frames, window, 0, sigmaY=tau, borderType=cv2.BORDER_REPLICATE)
    return in_time.reshape(clip.shape)


@dataclass(frozen=True)
class SmoothedClip:
    """A clip smoothed by `SIGMA` pixels and `tau` frames, with its corners and descriptors."""

    clip: Array
    tau: float

    @cached_property
    def gradient(self) -> list[Array]:
        """The derivatives along time, rows and columns, each multiplied by its scale."""
        smooth = np.pad(blurred(self.clip, SIGMA, self.tau), 1, "edge")
        halves = np.array([self.tau, SIGMA, SIGMA], np.float32) / 2
        inner = slice(1, -1)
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
        """Compute the Harris response at each voxel: det M - k tr(M)^3, for second moments M."""
        tt, ty, tx, yy, yx, xx = self.moments
        determinant = tt * (yy * xx - yx * yx) - ty * (ty * xx - 2 * yx * tx) - tx * tx * yy
        trace = tt + yy + xx
        return determinant - TRACE_WEIGHT * trace * trace * trace

    def corners(self, most: int) -> Array:
        """Find the strongest local maxima of the response, at most `most` of them.

        Return each one's frame, row and column, (points, 3). A clip without any corner gives its
        one global maximum.
        """
        response = self.response()
        places = np.argwhere(response > max(0, PEAK_THRESHOLD * response.max()))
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
        """Describe each point by histograms of gradients (HOG) and then of optical flow (HOF).

        Each cell of the point's cuboid has one of each (Laptev et al. 2008), which makes
        (points, 162). The flow is Lucas and Kanade's, from the second moments.
        """
        duration = CELLS[0] * round(CELL_DURATION * self.tau)
        side = CELLS[1] * CELL_SAMPLES
        in_space = SAMPLE_SPACING * np.arange(side) - SAMPLE_SPACING * (side - 1) // 2
        cuboids = self._cuboid_indices(points, np.arange(duration) - duration // 2, in_space)
        _, dy, dx = (field.take(cuboids) for field in self.gradient)
        _, ty, tx, yy, yx, xx = (field.take(cuboids) for field in self.moments)
        floor = 1e-3 * (yy + xx).mean() + 1e-12  # so that textureless regions have no flow
        yy, xx = yy + floor, xx + floor
        to_pixels_a_frame = np.float32(SIGMA / self.tau) / (yy * xx - yx * yx)
        down = yx * tx - xx * ty
        across = yx * ty - yy * tx
        is_moving = np.hypot(down, across) * to_pixels_a_frame > RESTING_SPEED
        flow_bins = np.where(is_moving, _direction(down, across), DIRECTIONS)
        gradients = _cell_histograms(_direction(dy, dx), np.hypot(dy, dx), DIRECTIONS)
        flows = _cell_histograms(flow_bins, np.ones(dy.shape), DIRECTIONS + 1)
        return np.hstack([gradients, flows])

    def jets(self, points: Array) -> Array:
        """Describe each point by its scale-normalised derivatives of orders 1 to 4.

        The result is (points, 34), as in Schuldt et al. (2004).
        """
        in_time, in_space = _derivative_filters(self.tau), _derivative_filters(SIGMA)
        offsets = (np.arange(k.shape[1]) - k.shape[1] // 2 for k in (in_time, in_space))
        cuboids = self.clip.take(self._cuboid_indices(points, *offsets))
        cuboids -= cuboids.mean(axis=(1, 2, 3), keepdims=True)
        derivatives = np.einsum(
            "ptyx,at,by,cx->abcp", cuboids, in_time, in_space, in_space, optimize=True
        )
        return np.array([derivatives[orders] for orders in JET_ORDERS]).T

    def _cuboid_indices(self, points: Array, in_time: Array, in_space: Array) -> Array:
        """Return the flat indices of the voxels at these offsets from each point.

        The result is (points, t, y, x). Offsets that leave the clip stop at its border.
        """
        axes = zip(points.T, (in_time, in_space, in_space), self.clip.shape, strict=True)
        t, y, x = (
            (centres[:, None] + offsets).clip(0, side - 1) for centres, offsets, side in axes
        )
        _, height, width = self.clip.shape
        return (t[:, :, None, None] * height + y[:, None, :, None]) * width + x[:, None, None, :]


def _direction(down: Array, across: Array) -> Array:
    """Quantise each vector's direction to right, left, down or up, numbered 0 to 3."""
    return np.where(abs(across) >= abs(down), across < 0, 2 + (down < 0))


def _cell_histograms(bins: Array, weights: Array, count: int) -> Array:
    """Concatenate a histogram of `count` bins for each cell of each point's cuboid.

    `bins` and `weights` are (points, t, y, x). Each point's result has length 1.
    """
    cells = np.arange(len(bins) * np.prod(CELLS)).reshape(len(bins), *CELLS)
    for axis in (1, 2, 3):
        cells = cells.repeat(bins.shape[axis] // cells.shape[axis], axis)
    totals = np.bincount((count * cells + bins).ravel(), weights.ravel(), count * (cells.max() + 1))
    return unit_rows(totals.reshape(len(bins), -1))


@cache
def _blur_matrix(side: int, sigma: float) -> Array:
    """Return the matrix that blurs a vector of this length by a Gaussian, (side, side)."""
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(np.eye(side, dtype=np.float32), sigma, axis=0, mode="nearest")


@cache
def _derivative_filters(scale: float) -> Array:
    """Return the scale-normalised Gaussian derivative filters of orders 0 to 4, (5, window)."""
    reach = int(4 * scale + 0.5)
    u = np.arange(-reach, reach + 1) / scale
    gaussian = np.exp(-(u**2) / 2)
    hermite = np.polynomial.hermite_e.hermevander(u, 4).T
    return (hermite * gaussian / gaussian.sum()).astype(np.float32)
