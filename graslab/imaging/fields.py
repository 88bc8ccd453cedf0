"""Gradient and motion fields, which are robust to changes of lighting and clothing."""

from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from graslab.arrays import Array

FARNEBACK = {"pyr_scale": 0.5, "levels": 1, "winsize": 5, "iterations": 2}
FARNEBACK |= {"poly_n": 5, "poly_sigma": 1.1, "flags": 0}
DARK = 0.02  # this share of the mean level is added before the logarithm, to keep black finite
NOISE_SIGMA = 0.6  # in pixels
LEAST_CONTRAST = 1e-3
POOLING_SIGMA = 0.55  # as a share of a cell's side


def _blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def normalised_gradient(image: Array, contrast: float) -> Array:
    """Compute the gradient of the log image, (2, height, width), which lighting hardly affects.

    Each gradient is divided by the mean of its own length and the root mean square length within
    about `contrast` pixels. A `contrast` of 0 skips this.
    """
    level = image.clip(min=0) / max(float(image.mean()), 1e-30)
    gradient = np.array(np.gradient(_blur(np.log(level + DARK, dtype=float), NOISE_SIGMA)))
    if contrast:
        energy = np.sum(gradient**2, axis=0)
        gradient /= (np.sqrt(energy) + np.sqrt(_blur(energy, contrast))) / 2 + LEAST_CONTRAST
    return gradient


def orientations(clip: Array) -> Array:
    """Measure the edge strength in four directions, (frames, 4, height, width)."""
    dy, dx = np.gradient(clip, axis=(1, 2))
    return abs(np.stack([dx, dy, (dx + dy) / 2**0.5, (dx - dy) / 2**0.5], axis=1))


def flow(clip: Array) -> Array:
    """Compute Farneback's optical flow from frame to frame, (frames - 1, 2, height, width)."""
    levels = (clip - clip.min()) * (255 / max(float(np.ptp(clip)), 1e-30))
    fields = np.zeros((len(clip) - 1, *clip.shape[1:], 2), np.float32)
    for field, (before, after) in zip(fields, pairwise(levels.astype(np.uint8)), strict=True):
        if (before != after).any():  # equal frames would give spurious flow at the border
            field[:] = cv2.calcOpticalFlowFarneback(before, after, None, **FARNEBACK)
    return np.moveaxis(fields, -1, 1)


def brightening_and_darkening(clip: Array) -> Array:
    """Split each change between frames into its positive and its negative part.

    Return the square roots of their sizes, (frames - 1, 2, height, width).
    """
    change = np.diff(clip, axis=0)
    return np.sqrt(np.stack([change.clip(min=0), (-change).clip(min=0)], axis=1))


def pooled(fields: Array, side: int) -> Array:
    """Pool the last two axes into cells of `side` pixels, by Gaussian-weighted means."""
    down, across = (_pooling(length, side) for length in fields.shape[-2:])
    return down @ fields @ across.T


@cache
def _pooling(length: int, side: int) -> Array:
    """Return the pooling weights along one axis, (cells, length).

    Each row sums to 1, and neighbouring cells overlap a little.
    """
    cells = length // side
    centres = (np.arange(cells)[:, None] + 0.5) * length / cells - 0.5
    weights = np.exp(-(((np.arange(length) - centres) / (POOLING_SIGMA * side)) ** 2) / 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
