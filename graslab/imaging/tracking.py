"""Finding the one actor in a video, from its pixels alone."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graslab.arrays import Array

BACKGROUND_FRAMES = 41
SEARCH_SIDE = 180


def find_actor(frames: Array) -> Array:
    """Locate the actor in each frame of a clip, by background subtraction.

    Return a row for each frame with the actor in view: frame, left, top, right, bottom, x, area.
    Here x is the silhouette's centre of mass. If there is no actor, there are no rows.
    """
    step = -(-max(frames.shape[1:]) // SEARCH_SIDE)  # rounded up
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
    kept = whole if whole.sum() >= 8 else present
    return rows[kept] * [1, step, step, step, step, step, step**2]


def _prepared(frame: Array, step: int, gain: float) -> Array:
    """Scale a frame's values by `gain` to bytes, shrink it by the factor `step`, and blur it."""
    size = (max(1, frame.shape[1] // step), max(1, frame.shape[0] // step))
    small = cv2.resize(cv2.convertScaleAbs(frame, alpha=gain), size, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (3, 3), 0)


def _background(frames: Array) -> tuple[Array, float]:
    """Estimate the empty scene, and the threshold by which the actor's pixels differ from it.

    The median over time still shows an actor who stands still, or whom the camera zooms in on. So
    any region of it that stands out from its rows, and has motion along its outline, is painted
    over.
    """
    sampled = frames[np.linspace(0, len(frames) - 1, BACKGROUND_FRAMES).astype(int)]
    median = nth_least(sampled, BACKGROUND_FRAMES // 2)
    differences = np.stack([_difference(frame, median) for frame in sampled])
    motion = nth_least(differences, BACKGROUND_FRAMES - 3)
    noise, peak = np.percentile(motion, [30, 99.7])
    threshold = float(max(8, 0.1 * peak, min(4 * noise, 0.3 * peak)))
    is_moving = motion > max(threshold, 0.35 * peak)
    travelled = is_moving.sum(axis=0) > 0.08 * len(median)  # the columns that the actor crossed
    if travelled.mean() > 0.5:
        return median, threshold

    width = median.shape[1] * 2 // 5 | 1  # an odd number
    extended = np.pad(median, ((0, 0), (width // 2, width // 2)), mode="edge")
    shifted = sliding_window_view(extended, median.shape)[0]
    row_median = nth_least(np.ascontiguousarray(shifted), width // 2)  # a running median
    stands_out = cv2.absdiff(median, row_median) > max(threshold, 0.2 * peak)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(_joined(stands_out))
    moving = np.bincount(labels[motion > threshold], minlength=count)
    inside = (boxes[:, 0] > 0) & (boxes[:, 0] + boxes[:, 2] < median.shape[1])
    actors = inside & (moving > 0.2 * moving[1:].max(initial=0))
    actors[0] = False
    painted = cv2.dilate(actors[labels].astype(np.uint8), np.ones((5, 5), np.uint8))
    return np.where(painted, row_median, median), threshold


def nth_least(images: Array, n: int) -> Array:
    """Return each pixel's value of rank `n` over the images, as `np.sort(images, axis=0)[n]`.

    There must be fewer than 256 images, of small whole numbers from 0. The answer is found one bit
    at a time by counting, which is many times quicker than sorting.
    """
    found = np.zeros_like(images[0])
    for bit in reversed(range(int(images.max()).bit_length())):
        candidate = found | 1 << bit
        below = (images < candidate).view(np.uint8).sum(axis=0, dtype=np.uint8)
        found |= (below <= n).astype(found.dtype) << bit
    return found


def _difference(frame: Array, background: Array) -> Array:
    """Return the absolute difference from the background, ignoring any global brightness change."""
    difference = frame.astype(np.int16) - background
    sample = np.sort(difference[::8, ::8], axis=None)
    return abs(difference - sample[len(sample) // 2])


def _joined(mask: Array) -> Array:
    """Clean a foreground mask: drop specks and thin shadows, and bridge gaps like a pale shirt."""
    tall = max(3, len(mask) // 30 | 1)
    solid = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((tall, 1), np.uint8))
    return cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((2 * tall + 1, 3), np.uint8))


def _largest_blob(mask: Array) -> list[float] | None:
    """Measure the mask's largest component, with any sizeable ones straight above or below it.

    Return their left, top, right, bottom, centre of mass in x and area, or None for an empty mask.
    """
    joined = _joined(mask)
    left, top, width, height = cv2.boundingRect(joined)
    if not width:
        return None
    occupied = joined[top : top + height, left : left + width]  # far quicker than the whole mask
    _, _, stats, centres = cv2.connectedComponentsWithStats(occupied)
    x, y, w, h, area = stats[1:].T
    centres = centres[1:, 0] + left
    x, y = x + left, y + top
    largest = area.argmax()
    parts = (area > 0.15 * area[largest]) & (x < x[largest] + w[largest]) & (x + w > x[largest])
    box = x[parts].min(), y[parts].min(), (x + w)[parts].max(), (y + h)[parts].max()
    total_area = area[parts].sum()
    centre = centres[parts] @ area[parts] / total_area + 0.5
    return [*box, centre, total_area]
