"""Local texture features of a stack of images, (count, height, width)."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graslab.arrays import Array
from graslab.imaging.filters import standardise

PATCH_SIDE = 7
BLURS = (0.7, 1.5, 3)  # in pixels
RINGS, SPOKES, HARMONICS = 16, 64, 24


def unit_variance(images: Array) -> Array:
    """Scale each image to mean 0 and variance 1. A blank image becomes all zeros."""
    rows = images.reshape(len(images), -1).astype(np.float32)
    return (standardise(rows) * rows.shape[1] ** 0.5).reshape(images.shape)


def patches(images: Array) -> Array:
    """Extract every small square patch of every image, standardised: (patches, pixels)."""
    side = min(PATCH_SIDE, *images.shape[1:])
    windows = sliding_window_view(images, (side, side), axis=(1, 2))
    return unit_variance(windows.reshape(-1, side * side))


def derivatives(images: Array) -> Array:
    """Return each pixel's grey level and derivatives at three blurs, with its position.

    The result is (pixels, 25), and its last column is a constant. The covariance of these features
    is a region descriptor (Tuzel, Porikli and Meer 2006).
    """
    images = unit_variance(images)
    measures = []
    for blur in BLURS:
        grey = np.stack([cv2.GaussianBlur(image, (0, 0), blur) for image in images])
        y, x = blur * np.array(np.gradient(grey, axis=(1, 2)))
        yy, xy = blur * np.array(np.gradient(y, axis=(1, 2)))
        xx = blur * np.gradient(x, axis=2)
        measures += [
            grey,
            abs(x),
            abs(y),
            abs(x + y),
            abs(x - y),
            xx + yy,
            np.hypot(xx - yy, 2 * xy),
        ]
    down, across = np.ix_(*(np.linspace(-1, 1, side) for side in images.shape[1:]))
    measures += [abs(across), down, np.hypot(across, down), np.ones(1)]
    return np.stack(np.broadcast_arrays(*measures), axis=-1).reshape(-1, len(measures))


def ring_spectra(images: Array) -> Array:
    """Compute the Fourier magnitudes around concentric rings, (count, rings, harmonics).

    The rings are centred on the middle of each image, so a rotation does not change the result.
    """
    radii = (np.arange(RINGS) + 0.5) / RINGS
    angles = np.arange(SPOKES) * 2 * np.pi / SPOKES
    height, width = images.shape[1:]
    x = (width - 1) / 2 * (1 + np.outer(radii, np.cos(angles))).astype(np.float32)
    y = (height - 1) / 2 * (1 + np.outer(radii, np.sin(angles))).astype(np.float32)
    rings = np.stack([cv2.remap(image, x, y, cv2.INTER_LINEAR) for image in unit_variance(images)])
    return abs(np.fft.rfft(rings, axis=2))[..., :HARMONICS]
