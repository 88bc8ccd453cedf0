"""Measures at each pixel of one picture, whose second moments describe it.

Each function returns them as (measures, height, width), with a constant last, so that the second
moments hold the means too.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graslab.arrays import Array
from graslab.imaging.registration import resize
from graslab.imaging.textures import unit_variance

_ANGLES = np.arange(8) * np.pi / 4
HSV_BINS, CENTRE = (32, 4, 4), 0.25  # the latter is a standard deviation, as a share of a side
COMPASS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)], axis=1).astype(np.float32)
SHAPE_SIDE, COLOUR_SIDE, PATCH_SIDE = 48, 24, 5  # in pixels
SLOPE_BLURS, CURVATURE_BLURS = (0.6, 1.6), (1.0, 2.2)  # in pixels
MOST_PATCHES_ACROSS = 48
LEAST_CONTRAST = 0.05  # of the picture's own: a fainter patch is mostly noise
DARK = 0.2  # of the mean level: a darker pixel's hue is mostly noise
TINY = 1e-6


def shape_measures(grey: Array) -> Array:
    """The gradient in eight directions and the Laplacian in two signs, at two blurs; and the level.

    The parts of the derivatives are rectified and square-rooted. (22, 48, 48).
    """
    level = _standardised(grey, SHAPE_SIDE)
    parts = []
    for blur in SLOPE_BLURS:
        slopes = np.array(np.gradient(cv2.GaussianBlur(level, (0, 0), blur)))
        typical_slope = np.sqrt(2 * np.mean(slopes**2))
        parts.append(_by_direction(slopes / (typical_slope + TINY)))
    for blur in CURVATURE_BLURS:
        curvature = cv2.Laplacian(cv2.GaussianBlur(level, (0, 0), blur), cv2.CV_32F)
        parts.append(np.stack([curvature, -curvature]) / (curvature.std() + TINY))
    roots = np.sqrt(np.concatenate(parts).clip(min=0))
    return np.concatenate([roots, [level, np.ones_like(level)]])


def patch_measures(grey: Array, side: int) -> Array:
    """At this size, each 5x5 patch less its mean and over its contrast; and the log contrast."""
    stride = max(1, side // MOST_PATCHES_ACROSS)
    windows = sliding_window_view(_standardised(grey, side), (PATCH_SIDE, PATCH_SIDE))
    pixels_first = windows[::stride, ::stride].transpose(2, 3, 0, 1)
    patches = pixels_first.reshape(PATCH_SIDE**2, *pixels_first.shape[2:])
    patches = patches - patches.mean(axis=0)
    contrast = np.sqrt(np.mean(patches**2, axis=0)) + LEAST_CONTRAST
    return np.concatenate([patches / contrast, [1 + np.log(contrast), np.ones_like(contrast)]])


def colour_measures(rgb: Array) -> Array:
    """The roots of the chroma towards eight hues, and the level. No gain changes them."""
    small = resize(rgb, (COLOUR_SIDE, COLOUR_SIDE))
    red, green, blue = np.moveaxis(small / (small.mean() + TINY), -1, 0)
    level = (red + green + blue) / 3
    chroma = np.stack([red - green, (red + green) / 2 - blue]) / (level + DARK)
    roots = np.sqrt(_by_direction(chroma).clip(min=0))
    return np.concatenate([roots, [level / 2, np.full_like(level, 1 / 2)]])


def _standardised(grey: Array, side: int) -> Array:
    return unit_variance(resize(grey, (side, side))[None])[0]


def _by_direction(field: Array) -> Array:
    """A field's component along each of eight directions: (2, ...) -> (8, ...)."""
    return (COMPASS @ field.reshape(2, -1)).reshape(len(COMPASS), *field.shape[1:])


def colour_histogram(rgb: Array) -> Array:
    """The shares of 32 hues, 4 saturations and 4 values, most weighted at the centre: (512,).

    The picture's values go from 0 to 255.
    """
    hsv = cv2.cvtColor(np.float32(rgb / 255).clip(0, 1), cv2.COLOR_RGB2HSV) / [360, 1, 1]
    bins = np.minimum(hsv * HSV_BINS, np.subtract(HSV_BINS, 1)).astype(int).reshape(-1, 3)
    down, across = (np.linspace(-0.5, 0.5, side) / CENTRE for side in rgb.shape[:2])
    weights = np.exp(-np.add.outer(down**2, across**2) / 2).ravel()
    places = np.ravel_multi_index(tuple(bins.T), HSV_BINS)
    return np.bincount(places, weights / weights.sum(), np.prod(HSV_BINS))
