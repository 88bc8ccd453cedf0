"""When and where something happens in a clip."""

import cv2
import numpy as np

from graslab.arrays import Array

SEARCH_SIDE = 64  # larger frames shrink for the search, which also averages their noise
NOISE_FACTOR = 4  # a change counts past this many times the frame's median change
IDLE = 0.1  # of the clip's high activity
LEAST_FRAMES = 4
OUTSIDE = 0.01  # the share of the motion that a box may leave out on each side
MARGIN = 0.1  # of the box's sides


def changes(frames: Array) -> Array:
    """How much each small pixel changes to the next frame, above noise: (frames - 1, h, w)."""
    shrink = max(1, max(frames.shape[1:]) / SEARCH_SIDE)
    size = [max(1, round(side / shrink)) for side in frames.shape[:0:-1]]
    small = [cv2.resize(f.astype(np.float32), size, interpolation=cv2.INTER_AREA) for f in frames]
    change = abs(np.diff(small, axis=0))
    if not len(change):
        return change
    noise = np.median(change[:, ::2, ::2], axis=(1, 2), keepdims=True)
    return (change - NOISE_FACTOR * noise).clip(min=0)


def active_frames(change: Array) -> slice:
    """Without the idle time before and after. A flicker of one frame is not activity."""
    if len(change) < LEAST_FRAMES:
        return slice(None)
    level = np.pad(np.sqrt(np.mean(change**2, axis=(1, 2))), 1, mode="reflect")
    level = np.median([level[:-2], level[1:-1], level[2:]], axis=0)
    active = np.flatnonzero(level > IDLE * np.sort(level)[-LEAST_FRAMES])
    return slice(active[0], active[-1] + 2) if len(active) >= LEAST_FRAMES else slice(None)


def motion_box(change: Array) -> Array:
    """Left, top, right and bottom of the one box that holds the motion, as fractions."""
    energy = np.sum(change**2, axis=0)
    if not energy.any():
        return np.array([0.0, 0, 1, 1])
    (left, right), (top, bottom) = _extent(energy.sum(axis=0)), _extent(energy.sum(axis=1))
    return np.array([left, top, right, bottom])


def _extent(profile: Array) -> Array:
    shares = np.r_[0, profile.cumsum()] / profile.sum()
    low, high = np.interp([OUTSIDE, 1 - OUTSIDE], shares, np.linspace(0, 1, len(shares)))
    return np.clip([low - MARGIN * (high - low), high + MARGIN * (high - low)], 0, 1)
