"""Hiding one part of a sample at a time, to see which parts a method relies on."""

from collections.abc import Iterator

import cv2
import numpy as np

from graslab.arrays import Array

Occluded = tuple[Array, Array]  # the changed values, and how much each place was hidden, up to 1


def _bump(length: int, centre: float, width: float) -> Array:
    """Make a window that is 1 within half its width of the centre, and 0 beyond its width."""
    return np.clip(2 - 2 * abs(np.arange(length) - centre) / width, 0, 1)


def places(shape: tuple[int, ...], box: Array, count: int) -> Iterator[Array]:
    """Yield a soft occlusion mask, (height, width), for each cell of a grid within a box.

    The grid has count x count cells.
    """
    left, top, right, bottom = box
    for y in np.linspace(top, bottom, 2 * count + 1)[1::2]:
        down = _bump(shape[0], y - 0.5, 1.5 * (bottom - top) / count)
        for x in np.linspace(left, right, 2 * count + 1)[1::2]:
            yield np.outer(down, _bump(shape[1], x - 0.5, 1.5 * (right - left) / count))


def blurred_places(picture: Array, box: Array, count: int) -> Iterator[Occluded]:
    """Yield copies of a picture, each with one cell of a grid blurred away, and that cell's mask.

    The grid has count x count cells within the box. The picture may have a last axis of colours.
    """
    sigma = 2 * max(box[2:] - box[:2]) / count
    blurred = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma)
    for mask in places(picture.shape, box, count):
        yield picture + _spread(mask, picture.ndim) * (blurred - picture), mask


def frozen_places(clip: Array, count: int) -> Iterator[Occluded]:
    """Yield copies of a clip, each with the motion in one grid cell removed, and that cell's mask.

    The cell is replaced by its blurred median over time. The grid has count x count cells.
    """
    height, width = clip.shape[1:3]
    still = np.median(clip, axis=0).astype(np.float32)
    still = cv2.GaussianBlur(still, (0, 0), max(height, width) / count)
    for mask in places((height, width), np.array([0, 0, width, height]), count):
        yield clip + _spread(mask, still.ndim) * (still - clip), mask


def motion(clip: Array, count: int) -> Array:
    """Map a clip's motion, as each pixel's distance from its median over time.

    The result is smoothed, and is (frames, height, width).
    """
    changes = abs(clip - np.median(clip, axis=0)).reshape(*clip.shape[:3], -1).mean(axis=-1)
    sigma = max(clip.shape[1:3]) / count / 4
    return np.array([cv2.GaussianBlur(change, (0, 0), sigma) for change in changes])


def bridged_stretches(values: Array, share: float, count: int) -> Iterator[Occluded]:
    """Replace each of `count` stretches of time in turn by a straight line between its two ends.

    Each is this share of the length. One that reaches the first or the last step is held level.
    """
    length = len(values)
    half = max(1, round(share * length / 2))
    for centre in np.unique(np.linspace(0, length - 1, count).round().astype(int)):
        before, after = centre - half, centre + half
        first = values[before if before >= 0 else min(after, length - 1)]
        last = values[after] if after < length else first
        steps = np.arange(max(0, before + 1), min(length, after))
        changed = values.astype(np.float32 if values.ndim > 2 else float)
        changed[steps] = first + _spread((steps - before) / (2 * half), values.ndim) * (
            last - first
        )
        yield changed, _bump(length, centre, half)


def _spread(weights: Array, axes: int) -> Array:
    """Add last axes of length 1, so that weights broadcast over colours or channels."""
    return weights.reshape(weights.shape + (1,) * (axes - weights.ndim)).astype(np.float32)
