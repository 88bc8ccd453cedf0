"""The camera's own movement, and a clip without it."""

from itertools import pairwise

import cv2
import numpy as np

from graslab.arrays import Array

SEARCH_SIDE = 180  # larger frames shrink for the search
GRID = 8  # points a side, spread over the frame
TRACKER = {"winSize": (15, 15), "maxLevel": 2, "minEigThreshold": 1e-4}
LONGEST_STRIDE = 4  # between frames. If that finds drift, a short clip is followed more closely.
FOLLOWED_FRAMES = 80
AGREEMENT = 0.25  # pixels, within which two points move alike
LEAST_AGREEING, LEAST_COVERED = 0.4, 0.3  # shares of the points, and of the frame that they span
LEAST_DRIFT = 0.015  # of the frame's longer side
WIDEST_SCENE = 4  # frames across; a camera that travels further is the action itself
SCENE_FRAMES = 21


def camera_path(frames: Array, rough: Array | None = None) -> Array:
    """How far the scene has moved in each frame since the first, (frames, 2) as x and y.

    All zeros, unless most of the picture moves as one. So an actor on a plain ground is no drift.
    `rough` is these frames' rows of a longer clip's `followed_path`, if that is known.
    """
    rough = followed_path(frames) if rough is None else rough - rough[0]
    if np.ptp(rough, axis=0).max() < LEAST_DRIFT * max(frames.shape[1:]):
        return np.zeros_like(rough)
    stride = max(1, len(frames) // FOLLOWED_FRAMES)
    return followed_path(frames, stride) if stride < LONGEST_STRIDE else rough


def followed_path(frames: Array, stride: int = LONGEST_STRIDE) -> Array:
    """The summed shifts between frames that lie a stride apart, interpolated for the others."""
    shrink = max(1, max(frames.shape[1:]) / SEARCH_SIDE)
    gain, every = 255 / max(float(frames.max()), 1e-30), np.arange(len(frames))
    some = np.unique(np.r_[every[::stride], every[-1]])
    small = (_small(frames[k], shrink, gain) for k in some)
    moved = shrink * np.cumsum([(0, 0), *(_shift(*pair) for pair in pairwise(small))], axis=0)
    return np.column_stack([np.interp(every, some, along) for along in moved.T])


def steadied(frames: Array, path: Array) -> tuple[Array, Array]:
    """The frames laid on the whole scene that they saw, and where each frame's corner lies in it.

    The scene's median fills in what a frame did not see.
    """
    count, height, width = frames.shape
    corners = path.max(axis=0) - path
    size = np.ceil(corners.max(axis=0)).astype(int) + np.array([width, height])
    if not path.any() or size.prod() > WIDEST_SCENE * width * height:
        return frames, np.zeros((count, 2))

    def placed(k: int) -> Array:
        shift = np.column_stack([np.eye(2), corners[k]])
        return cv2.warpAffine(
            frames[k].astype(np.float32), shift, size.tolist(), borderValue=np.nan
        )

    some = np.sort([placed(k) for k in np.linspace(0, count - 1, SCENE_FRAMES, dtype=int)], axis=0)
    middle = (np.isfinite(some).sum(axis=0) - 1).clip(min=0) // 2  # NaN sorts last
    scene = np.nan_to_num(np.take_along_axis(some, middle[None], axis=0)[0], nan=frames[0].mean())
    out = np.empty((count, *scene.shape), frames.dtype)
    for k in range(count):
        frame = placed(k)
        out[k] = np.where(np.isnan(frame), scene, frame)
    return out, corners


def compass(path: Array) -> Array:
    """The path's speeds as a field, (frames, 1, 3, 3): each on the side that it heads for."""
    across, down = np.diff(path, axis=0, prepend=path[:1]).T
    field = np.zeros((len(path), 1, 3, 3), np.float32)
    field[:, 0, 1, 0], field[:, 0, 1, 2] = -across, across
    field[:, 0, 0, 1], field[:, 0, 2, 1] = -down, down
    return field.clip(min=0)


def _small(frame: Array, shrink: float, gain: float) -> Array:
    levels = cv2.convertScaleAbs(frame, alpha=gain)
    size = [max(1, round(side / shrink)) for side in frame.shape[::-1]]
    return cv2.resize(levels, size, interpolation=cv2.INTER_AREA) if shrink > 1 else levels


def _shift(before: Array, after: Array) -> Array:
    """The motion that most points share, if they reach over most of the frame."""
    places = (np.indices((GRID, GRID)).reshape(2, -1).T + 0.5) / GRID
    points = (places * before.shape[::-1]).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, points, None, **TRACKER)
    followed = found.ravel() == 1
    if followed.sum() < GRID:
        return np.zeros(2)
    motions, places = (moved - points)[followed], places[followed]
    agree = np.linalg.norm(motions - np.median(motions, axis=0), axis=1) < AGREEMENT
    if agree.mean() < LEAST_AGREEING or np.ptp(places[agree], axis=0).prod() < LEAST_COVERED:
        return np.zeros(2)
    return np.median(motions[agree], axis=0)
