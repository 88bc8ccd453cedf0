"""Aligning clips in space and time.

A track is an array with a row for each frame: frame, left, top, right, bottom.
"""

import cv2
import numpy as np

from graslab.arrays import Array, Size
from graslab.imaging.registration import resize

ASPECT = 0.6  # a crop's width over its height; its height is the actor's


def whole_frames(frames: Array) -> Array:
    """Return a crop box for each frame that covers all of it: frame, left, top, right, bottom."""
    count, height, width = frames.shape
    return np.column_stack([np.arange(count), np.tile([0, 0, width, height], (count, 1))])


def follow(actor: Array) -> Array:
    """Return a smooth track that follows the actor through their longest stay in view.

    `actor` holds rows as from `tracking.find_actor`. The box's size follows the square root of the
    silhouette's area, which changes when the camera zooms but hardly when the actor bends or raises
    an arm.
    """
    stays = np.split(actor, np.flatnonzero(np.diff(actor[:, 0]) > 3) + 1)
    time, _, top, _, bottom, x, area = max(stays, key=len).T
    scale = _smooth(time, np.sqrt(area), 8).clip(min=1)
    height = scale * np.percentile((bottom - top) / scale, 90)
    x, y = _smooth(time, x, 1.5), _smooth(time, bottom, 1.5)
    half_width = ASPECT * height / 2
    return np.column_stack([time, x - half_width, y - height, x + half_width, y])


def from_boxes(boxes: Array) -> Array:
    """Append a centre x and an area to each frame's bounding box, as `tracking.find_actor` gives.

    A box's centre stands for the centre of mass, and its squared height for the area.
    """
    _, left, top, right, bottom = boxes.T
    return np.column_stack([boxes, (left + right) / 2, (bottom - top) ** 2])


def middle(track: Array, length: int) -> Array:
    """Return the middle `length` rows of a track, which has a crop box for each frame of a clip.

    A shorter track is looped (section 6.6.2 of Lui's dissertation).
    """
    start = max(0, (len(track) - length) // 2)
    return track[(start + np.arange(length)) % len(track)]


def resampled(values: Array, length: int) -> Array:
    """Resample an array to this length along its first axis.

    It is interpolated linearly, or averaged in blocks if it shrinks to less than half.
    """
    count = len(values)
    if count > 2 * length:
        starts = np.linspace(0, count, length, endpoint=False).astype(int)
        sizes = np.diff(starts, append=count).reshape(-1, *[1] * (values.ndim - 1))
        return (np.add.reduceat(values, starts) / sizes).astype(values.dtype)
    times = np.linspace(0, count - 1, length)
    before, after = np.floor(times).astype(int), np.ceil(times).astype(int)
    share = (times - before).astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] + share * (values[after] - values[before])


def crop(frames: Array, track: Array, size: Size) -> Array:
    """Cut each of a track's boxes from its frame, and resize it: (len(track), height, width).

    Where a box reaches past the frame, the edge pixels are repeated.
    """
    out = []
    for index, left, top, right, bottom in track:
        sides = max(1, round(right - left)), max(1, round(bottom - top))
        centre = (left + right - 1) / 2, (top + bottom - 1) / 2
        frame = frames[int(index)]
        if frame.dtype == float:
            frame = frame.astype(np.float32)
        window = cv2.getRectSubPix(frame, sides, centre, patchType=cv2.CV_32F)
        out.append(resize(window, size))
    return np.stack(out)


def _smooth(time: Array, values: Array, sigma: float) -> Array:
    """Smooth values over time by local linear regression, with Gaussian weights.

    Unlike a moving average, it does not lag at the ends.
    """
    reach = int(4 * sigma)
    near = np.arange(len(time))[:, None] + np.arange(-reach, reach + 1)
    exists = (near >= 0) & (near < len(time))
    dt = time.take(near, mode="clip") - time[:, None]
    v = values.take(near, mode="clip")
    w = exists * np.exp(-(dt**2) / (2 * sigma**2))
    s0 = w.sum(axis=1)
    s1 = np.vecdot(w, dt)
    s2 = np.vecdot(w, dt**2) + 1e-9
    return (s2 * np.vecdot(w, v) - s1 * np.vecdot(w * dt, v)) / (s0 * s2 - s1**2)
