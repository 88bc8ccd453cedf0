"""Space-time interest points, and the gradients around them. Clips are (frames, height, width)."""

from itertools import product

import numpy as np

from graslab.arrays import Array

SIGMA, TAU = 2, 2.5  # the detector's scales, in pixels and in frames
CELL = np.array([5, 6, 6])  # a cell's frames, rows and columns
GRID = np.array([2, 3, 3])  # a cuboid's cells along each of those axes
PEAK_THRESHOLD = 0.01  # peaks below this share of the strongest response are ignored
# A gradient votes for 18 directions: the steps along one or two of the three axes.
_STEPS = np.array([s for s in product((-1, 0, 1), repeat=3) if 1 <= np.abs(s).sum() <= 2])
DIRECTIONS = (_STEPS / np.linalg.norm(_STEPS, axis=1, keepdims=True)).astype(np.float32)
LEAST_COSINE = 0.7  # between a gradient and a direction that it votes for


def response(smooth: Array) -> Array:
    """Compute the cuboid detector's response to a clip that is already smoothed in space.

    It is the energy of a quadrature pair of Gabor filters in time (Dollar et al. 2005).
    """
    from scipy.ndimage import convolve1d

    t = np.arange(-int(2 * TAU), int(2 * TAU) + 1)
    envelope = np.exp(-((t / TAU) ** 2))
    wave = np.exp(2j * np.pi * t / (2 * TAU)) * envelope
    wave -= envelope * wave.sum() / envelope.sum()  # so that a still pixel gives no response
    even = convolve1d(smooth, wave.real, axis=0, mode="nearest")
    odd = convolve1d(smooth, wave.imag, axis=0, mode="nearest")
    return even**2 + odd**2


def interest_points(clip: Array, most: int) -> Array:
    """Find the strongest local maxima of the detector's response, at most `most` of them.

    Return each one's frame, row and column, (points, 3).
    """
    from scipy.ndimage import gaussian_filter, maximum_filter

    strength = response(gaussian_filter(clip, (0, SIGMA, SIGMA)))
    is_peak = (strength == maximum_filter(strength, 3)) & (
        strength >= PEAK_THRESHOLD * strength.max()
    )
    peaks = np.flatnonzero(is_peak)
    strongest = peaks[np.argsort(-strength.ravel()[peaks], kind="stable")[:most]]
    return np.column_stack(np.unravel_index(strongest, clip.shape))


def described(clip: Array, points: Array) -> Array:
    """Describe each point by a histogram of gradient directions in each cell of its cuboid.

    The result is (points, 324).
    """
    from scipy.ndimage import gaussian_filter

    t, y, x = (
        (centres[:, None] + np.arange(extent) - extent // 2).clip(0, side - 1)
        for centres, extent, side in zip(points.T, CELL * GRID, clip.shape, strict=True)
    )
    cuboids = clip[t[:, :, None, None], y[:, None, :, None], x[:, None, None, :]]
    smooth = gaussian_filter(cuboids, (0, 0, 1, 1))
    gradients = np.stack(np.gradient(smooth, axis=(1, 2, 3)), axis=-1)
    lengths = np.linalg.norm(gradients, axis=-1, keepdims=True)
    votes = (gradients @ DIRECTIONS.T - LEAST_COSINE * lengths).clip(min=0)
    cells = votes.reshape(len(points), *np.c_[GRID, CELL].ravel(), -1).sum(axis=(2, 4, 6))
    histograms = cells.reshape(len(points), -1)
    return np.sqrt(histograms / histograms.sum(axis=1, keepdims=True).clip(min=1e-20))
