"""Space-time interest points, and the gradients around them. Clips are (frames, height, width)."""

from itertools import product

import numpy as np

from graslab.arrays import Array

SIGMA, TAU = 2, 2.5  # of the detector, in pixels and in frames
CELL = np.array([5, 6, 6])  # frames, rows and columns
GRID = np.array([2, 3, 3])  # of cells, in a cuboid
FAINTEST = 0.01  # of the strongest response
# A gradient is split among the steps along one or two of the axes of time, rows and columns.
_STEPS = np.array([s for s in product((-1, 0, 1), repeat=3) if 1 <= np.abs(s).sum() <= 2])
DIRECTIONS = (_STEPS / np.linalg.norm(_STEPS, axis=1, keepdims=True)).astype(np.float32)
LEAST_COSINE = 0.7  # between a gradient and a direction that it adds to


def response(smooth: Array) -> Array:
    """The energy of a quadrature pair of Gabor filters in time (Dollar et al. 2005)."""
    from scipy.ndimage import convolve1d

    t = np.arange(-int(2 * TAU), int(2 * TAU) + 1)
    envelope = np.exp(-((t / TAU) ** 2))
    wave = np.exp(2j * np.pi * t / (2 * TAU)) * envelope
    wave -= envelope * wave.sum() / envelope.sum()  # so that what stands still gives nothing
    even, odd = (
        convolve1d(smooth, part, axis=0, mode="nearest") for part in (wave.real, wave.imag)
    )
    return even**2 + odd**2


def interest_points(clip: Array, most: int) -> Array:
    """The strongest local maxima of the response: (points, 3) frames, rows and columns."""
    from scipy.ndimage import gaussian_filter, maximum_filter

    strength = response(gaussian_filter(clip, (0, SIGMA, SIGMA)))
    is_peak = (strength == maximum_filter(strength, 3)) & (strength >= FAINTEST * strength.max())
    peaks = np.flatnonzero(is_peak)
    strongest = peaks[np.argsort(-strength.ravel()[peaks], kind="stable")[:most]]
    return np.column_stack(np.unravel_index(strongest, clip.shape))


def described(clip: Array, points: Array) -> Array:
    """A histogram of gradient directions for each cell of each point's cuboid: (points, 324)."""
    from scipy.ndimage import gaussian_filter

    t, y, x = (
        (centres[:, None] + np.arange(extent) - extent // 2).clip(0, side - 1)
        for centres, extent, side in zip(points.T, CELL * GRID, clip.shape, strict=True)
    )
    cuboids = clip[t[:, :, None, None], y[:, None, :, None], x[:, None, None, :]]
    gradients = np.stack(
        np.gradient(gaussian_filter(cuboids, (0, 0, 1, 1)), axis=(1, 2, 3)), axis=-1
    )
    lengths = np.linalg.norm(gradients, axis=-1, keepdims=True)
    votes = (gradients @ DIRECTIONS.T - LEAST_COSINE * lengths).clip(min=0)
    cells = votes.reshape(len(points), *np.c_[GRID, CELL].ravel(), -1).sum(axis=(2, 4, 6))
    histograms = cells.reshape(len(points), -1)
    return np.sqrt(histograms / histograms.sum(axis=1, keepdims=True).clip(min=1e-20))
