"""Resizing, warping and cropping images. Points are (x, y), with pixel centres at whole numbers."""

import cv2
import numpy as np

from graslab.arrays import Array, Size


def resize(image: Array, size: Size) -> Array:
    """Resize an image to (width, height), as float32.

    Each new pixel is the mean over its area, which is Chang's patch collapsing up to a factor. If
    both sides grow, the image is interpolated linearly instead.
    """
    grows = size[0] > image.shape[1] and size[1] > image.shape[0]
    method = cv2.INTER_LINEAR if grows else cv2.INTER_AREA
    return cv2.resize(image.astype(np.float32, copy=False), size, interpolation=method)


def warp(image: Array, source: Array, target: Array, size: Size) -> Array:
    """Warp an image by the affine map that takes three `source` points to `target`.

    The result has this (width, height). If the map shrinks the image, it is supersampled to avoid
    aliasing.
    """
    matrix = cv2.getAffineTransform(np.float32(source), np.float32(target))
    shrink = 1 / max(np.linalg.svdvals(matrix[:, :2]).min(), 1e-3)
    factor = int(np.clip(np.ceil(shrink), 1, max(1, 4096 // max(size))))
    matrix *= factor
    matrix[:, 2] += (factor - 1) / 2
    supersampled_size = (size[0] * factor, size[1] * factor)
    pixels = image.astype(np.float32, copy=False)
    return resize(
        cv2.warpAffine(pixels, matrix, supersampled_size, borderMode=cv2.BORDER_REPLICATE), size
    )


def with_mouth(eyes: Array) -> Array:
    """Append a nominal mouth to a pair of eyes: (2, 2) -> (3, 2).

    It lies one eye distance below their midpoint, which is about where mouths are. Any two such
    triples differ by rotation, scale and shift alone.
    """
    dx, dy = eyes[1] - eyes[0]
    return np.vstack([eyes, eyes.mean(axis=0) + np.array([-dy, dx])])


def to_pixels(fractions: Array, size: Size) -> Array:
    """Convert points from fractions of the width and height to pixel coordinates."""
    return fractions * size - 0.5


def cut(image: Array, box: tuple[float, float, float, float]) -> Array:
    """Crop the last two axes to a box (left, top, right, bottom), given as fractions.

    This is also called patch projection.
    """
    height, width = image.shape[-2:]
    left, top, right, bottom = np.multiply(box, [width, height] * 2)
    return image[..., int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))]
