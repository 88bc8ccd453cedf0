"""Finding the one actor in a video, from its pixels alone."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graslab.arrays import Array

BACKGROUND_FRAMES = 41
SEARCH_SIDE = 180


def find_actor(frames: Array) -> Array:
    """One row for each frame with the actor in view: frame, left, top, right, bottom, x, area.

    x is the silhouette's centre of mass. With no actor anywhere, there are no rows.
    """
    step = -(-max(frames.shape[1:]) // SEARCH_SIDE)
    gain = 255 / max(float(frames.max()), 1e-30)
    frames = np.stack([_prepared(frame, step, gain) for frame in frames])
    background, threshold = _background(frames)
    found = []
    for index, frame in enumerate(frames):
        blob = _largest_blob(_difference(frame, background) > threshold)
        if blob is not None:
            found.append([index, *blob])
    if not found:
        return np.empty((0, 7))
    rows = np.array(found, float)
    left, top, right, bottom, _, area = rows[:, 1:].T
    tall = bottom - top > 0.25 * np.percentile(bottom - top, 95)
    present = tall & (area > 0.1 * np.percentile(area, 95))
    whole = present & (left > 0) & (right < frames.shape[2])
    return rows[whole if whole.sum() >= 8 else present] * [1, step, step, step, step, step, step**2]


def _prepared(frame: Array, step: int, gain: float) -> Array:
    size = (max(1, frame.shape[1] // step), max(1, frame.shape[0] // step))
    small = cv2.resize(cv2.convertScaleAbs(frame, alpha=gain), size, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (3, 3), 0)


def _background(frames: Array) -> tuple[Array, float]:
    """The empty scene, and how far a pixel must differ from it to be the actor.

    The median over time still shows an actor who stands still or whom the camera zooms on. So
    whatever stands out from its rows there, and has motion along its outline, is painted over.
    """
    some = frames[np.linspace(0, len(frames) - 1, BACKGROUND_FRAMES).astype(int)]
    median = nth_least(some, BACKGROUND_FRAMES // 2)
    differences = np.stack([_difference(frame, median) for frame in some])
    motion = nth_least(differences, BACKGROUND_FRAMES - 3)
    noise, peak = np.percentile(motion, [30, 99.7])
    threshold = float(max(8, 0.1 * peak, min(4 * noise, 0.3 * peak)))
    travelled = (motion > max(threshold, 0.35 * peak)).sum(axis=0) > 0.08 * len(median)
    if travelled.mean() > 0.5:
        return median, threshold

    width = median.shape[1] * 2 // 5 | 1
    extended = np.pad(median, ((0, 0), (width // 2, width // 2)), mode="edge")
    shifted = sliding_window_view(extended, median.shape)[0]
    wall = nth_least(np.ascontiguousarray(shifted), width // 2)  # a running median along each row
    stands_out = cv2.absdiff(median, wall) > max(threshold, 0.2 * peak)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(_joined(stands_out))
    moving = np.bincount(labels[motion > threshold], minlength=count)
    inside = (boxes[:, 0] > 0) & (boxes[:, 0] + boxes[:, 2] < median.shape[1])
    actors = inside & (moving > 0.2 * moving[1:].max(initial=0))
    actors[0] = False
    painted = cv2.dilate(actors[labels].astype(np.uint8), np.ones((5, 5), np.uint8))
    return np.where(painted, wall, median), threshold


def nth_least(images: Array, n: int) -> Array:
    """`np.sort(images, axis=0)[n]`, for fewer than 256 images of small whole numbers from 0.

    It finds the answer a bit at a time by counting, which is many times quicker than sorting.
    """
    found = np.zeros_like(images[0])
    for bit in reversed(range(int(images.max()).bit_length())):
        candidate = found | 1 << bit
        below = (images < candidate).view(np.uint8).sum(axis=0, dtype=np.uint8)
        found |= (below <= n).astype(found.dtype) << bit
    return found


def _difference(frame: Array, background: Array) -> Array:
    """Less any change of the whole frame's brightness."""
    difference = frame.astype(np.int16) - background
    sample = np.sort(difference[::8, ::8], axis=None)
    return abs(difference - sample[len(sample) // 2])


def _joined(mask: Array) -> Array:
    """Drop specks and thin ground shadows, then bridge gaps such as a pale shirt."""
    tall = max(3, len(mask) // 30 | 1)
    solid = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((tall, 1), np.uint8))
    return cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((2 * tall + 1, 3), np.uint8))


def _largest_blob(mask: Array) -> list[float] | None:
    """The largest part, with any sizeable part straight above or below it."""
    joined = _joined(mask)
    left, top, width, height = cv2.boundingRect(joined)
    if not width:
        return None
    occupied = joined[top : top + height, left : left + width]  # far quicker to search than all
    _, _, stats, centres = cv2.connectedComponentsWithStats(occupied)
    (x, y, w, h, area), centres = stats[1:].T, centres[1:, 0] + left
    x, y = x + left, y + top
    k = area.argmax()
    parts = (area > 0.15 * area[k]) & (x < x[k] + w[k]) & (x + w > x[k])
    box = x[parts].min(), y[parts].min(), (x + w)[parts].max(), (y + h)[parts].max()
    return [*box, centres[parts] @ area[parts] / area[parts].sum() + 0.5, area[parts].sum()]
