"""Finding when and where there is motion in a clip."""

import cv2
import numpy as np

from graslab.arrays import Array

SEARCH_SIDE = 64  # larger frames shrink for the search, which also averages their noise
NOISE_FACTOR = 4  # a change counts only above this many times the frame's median change
IDLE_THRESHOLD = (
    0.1  # a frame is idle below this share of the activity of the clip's busiest frames
)
LEAST_FRAMES = 4
TAIL_SHARE = 0.01  # the share of the motion that a box may leave out on each side
MARGIN = 0.1  # added on each side of the box, as a share of its width or height


def changes(frames: Array) -> Array:
    """Measure how much each pixel changes from one frame to the next, above the noise.

    Large frames are first shrunk, to h by w pixels. The result is (frames - 1, h, w).
    """
    shrink = max(1, max(frames.shape[1:]) / SEARCH_SIDE)
    size = [max(1, round(side / shrink)) for side in frames.shape[:0:-1]]
    small = [cv2.resize(f.astype(np.float32), size, interpolation=cv2.INTER_AREA) for f in frames]
    change = abs(np.diff(small, axis=0))
    if not len(change):
        return change
    noise = np.median(change[:, ::2, ::2], axis=(1, 2), keepdims=True)
    return (change - NOISE_FACTOR * noise).clip(min=0)


def active_frames(change: Array) -> slice:
    """Return the slice of frames that leaves out the idle time at both ends of a clip.

    `change` is the result of `changes`. A flicker of one frame does not count as activity.
    """
    if len(change) < LEAST_FRAMES:
        return slice(None)
    level = np.pad(np.sqrt(np.mean(change**2, axis=(1, 2))), 1, mode="reflect")
    level = np.median([level[:-2], level[1:-1], level[2:]], axis=0)
    active = np.flatnonzero(level > IDLE_THRESHOLD * np.sort(level)[-LEAST_FRAMES])
    if len(active) < LEAST_FRAMES:
        return slice(None)
    return slice(active[0], active[-1] + 2)


def motion_box(change: Array) -> Array:
    """Find the one box that holds a clip's motion, from the result of `changes`.

    Return its left, top, right and bottom, as fractions of the frame.
    """
    energy = np.sum(change**2, axis=0)
    if not energy.any():
        return np.array([0.0, 0, 1, 1])
    left, right = _extent(energy.sum(axis=0))
    top, bottom = _extent(energy.sum(axis=1))
    return np.array([left, top, right, bottom])


def _extent(profile: Array) -> Array:
    """Return the interval that holds nearly all of a profile's mass, with a margin, in [0, 1]."""
    shares = np.r_[0, profile.cumsum()] / profile.sum()
    low, high = np.interp([TAIL_SHARE, 1 - TAIL_SHARE], shares, np.linspace(0, 1, len(shares)))
    return np.clip([low - MARGIN * (high - low), high + MARGIN * (high - low)], 0, 1)
