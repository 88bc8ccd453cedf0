"""Features at each pixel of one picture, whose second moments represent the picture.

Each `*_measures` function returns (measures, height, width). The last measure is a constant, so
that the second moments hold the means too.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graslab.arrays import Array
from graslab.imaging.registration import resize
from graslab.imaging.textures import unit_variance

_ANGLES = np.arange(8) * np.pi / 4
HSV_BINS = (32, 4, 4)
CENTRE_SIGMA = 0.25  # the sigma of the colour histogram's weights, as a share of a side
COMPASS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)], axis=1).astype(np.float32)
SHAPE_SIDE, COLOUR_SIDE, PATCH_SIDE = 48, 24, 5  # in pixels
SLOPE_BLURS, CURVATURE_BLURS = (0.6, 1.6), (1.0, 2.2)  # in pixels
MOST_PATCHES_ACROSS = 48
LEAST_CONTRAST = 0.05  # a patch below this share of the picture's contrast is mostly noise
DARK = 0.2  # below this share of the mean level, a pixel's hue is mostly noise
TINY = 1e-6


def shape_measures(grey: Array) -> Array:
    """Compute derivative features at each pixel of a resized grey picture, (22, 48, 48).

    They are the gradient along eight directions and the Laplacian with both signs, each at two
    blurs, rectified and square-rooted. The grey level and a constant follow.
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
    """Resize a grey picture to this side, and return its normalised 5x5 patches as features.

    Each patch has its mean subtracted and is divided by its contrast. The log contrast and a
    constant follow its 25 values.
    """
    stride = max(1, side // MOST_PATCHES_ACROSS)
    windows = sliding_window_view(_standardised(grey, side), (PATCH_SIDE, PATCH_SIDE))
    pixels_first = windows[::stride, ::stride].transpose(2, 3, 0, 1)
    patches = pixels_first.reshape(PATCH_SIDE**2, *pixels_first.shape[2:])
    patches = patches - patches.mean(axis=0)
    contrast = np.sqrt(np.mean(patches**2, axis=0)) + LEAST_CONTRAST
    return np.concatenate([patches / contrast, [1 + np.log(contrast), np.ones_like(contrast)]])


def colour_measures(rgb: Array) -> Array:
    """Compute colour features at each pixel of a resized RGB picture, (10, 24, 24).

    They are the square roots of the chroma towards eight hues, the grey level and a constant.
    Scaling the picture's brightness does not change them.
    """
    small = resize(rgb, (COLOUR_SIDE, COLOUR_SIDE))
    red, green, blue = np.moveaxis(small / (small.mean() + TINY), -1, 0)
    level = (red + green + blue) / 3
    chroma = np.stack([red - green, (red + green) / 2 - blue]) / (level + DARK)
    roots = np.sqrt(_by_direction(chroma).clip(min=0))
    return np.concatenate([roots, [level / 2, np.full_like(level, 1 / 2)]])


def _standardised(grey: Array, side: int) -> Array:
    """Resize a picture to a square, and scale it to mean 0 and variance 1."""
    return unit_variance(resize(grey, (side, side))[None])[0]


def _by_direction(field: Array) -> Array:
    """Project a vector field on each of eight directions: (2, ...) -> (8, ...)."""
    return (COMPASS @ field.reshape(2, -1)).reshape(len(COMPASS), *field.shape[1:])


def colour_histogram(rgb: Array) -> Array:
    """Compute a picture's joint histogram of 32 hues, 4 saturations and 4 values, (512,).

    It sums to 1, and pixels near the centre weigh most. The picture's values go from 0 to 255.
    """
    hsv = cv2.cvtColor(np.float32(rgb / 255).clip(0, 1), cv2.COLOR_RGB2HSV) / [360, 1, 1]
    bins = np.minimum(hsv * HSV_BINS, np.subtract(HSV_BINS, 1)).astype(int).reshape(-1, 3)
    down, across = (np.linspace(-0.5, 0.5, side) / CENTRE_SIGMA for side in rgb.shape[:2])
    weights = np.exp(-np.add.outer(down**2, across**2) / 2).ravel()
    places = np.ravel_multi_index(tuple(bins.T), HSV_BINS)
    return np.bincount(places, weights / weights.sum(), np.prod(HSV_BINS))
