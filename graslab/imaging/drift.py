"""Estimating the camera's own motion, and removing it from a clip."""

from itertools import pairwise

import cv2
import numpy as np

from graslab.arrays import Array

SEARCH_SIDE = 180  # larger frames shrink for the search
GRID = 8  # the tracked points form a grid with this many along each side of the frame
TRACKER = {"winSize": (15, 15), "maxLevel": 2, "minEigThreshold": 1e-4}
LONGEST_STRIDE = 4  # in frames; if this finds drift, a short clip is tracked at a finer stride
FOLLOWED_FRAMES = 80  # that finer stride is the number of frames divided by this
AGREEMENT = 0.25  # a point moves with the scene if it is within this many pixels of the median
LEAST_AGREEING = 0.4  # the share of the tracked points that must move with the scene
LEAST_COVERED = 0.3  # the share of the frame that those points must span
LEAST_DRIFT = 0.015  # a drift below this share of the frame's longer side is ignored
WIDEST_SCENE = 4  # in frame areas; a camera that covers more is itself the action
SCENE_FRAMES = 21  # the scene is the median of this many frames


def camera_path(frames: Array, rough: Array | None = None) -> Array:
    """Estimate how far the scene has shifted in each frame since the first, (frames, 2).

    The columns are x and y. They are all zero unless most of the picture moves as one, so an actor
    on a plain background does not count as drift. `rough` is these frames' rows of a longer clip's
    `followed_path`, if that is known.
    """
    rough = followed_path(frames) if rough is None else rough - rough[0]
    if np.ptp(rough, axis=0).max() < LEAST_DRIFT * max(frames.shape[1:]):
        return np.zeros_like(rough)
    stride = max(1, len(frames) // FOLLOWED_FRAMES)
    return followed_path(frames, stride) if stride < LONGEST_STRIDE else rough


def followed_path(frames: Array, stride: int = LONGEST_STRIDE) -> Array:
    """Track the scene between frames that lie `stride` apart, and return its path, (frames, 2).

    The path is the cumulative shift in x and y, interpolated for the frames in between.
    """
    shrink = max(1, max(frames.shape[1:]) / SEARCH_SIDE)
    gain = 255 / max(float(frames.max()), 1e-30)
    indices = np.arange(len(frames))
    tracked = np.unique(np.r_[indices[::stride], indices[-1]])
    small = (_small(frames[k], shrink, gain) for k in tracked)
    shifts = [_shift(before, after) for before, after in pairwise(small)]
    path = shrink * np.cumsum([(0, 0), *shifts], axis=0)
    return np.column_stack([np.interp(indices, tracked, along) for along in path.T])


def steadied(frames: Array, path: Array) -> tuple[Array, Array]:
    """Stabilise a clip, by placing each frame on a canvas of the whole scene.

    Return the new frames, and the x and y of each frame's top left corner on the canvas. The
    scene's median fills in what a frame did not see. If the camera is still, or travels too far,
    the frames are returned unchanged.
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

    sampled = np.linspace(0, count - 1, SCENE_FRAMES, dtype=int)
    ordered = np.sort([placed(k) for k in sampled], axis=0)
    middle = (np.isfinite(ordered).sum(axis=0) - 1).clip(min=0) // 2  # NaN sorts last
    median = np.take_along_axis(ordered, middle[None], axis=0)[0]
    scene = np.nan_to_num(median, nan=frames[0].mean())
    out = np.empty((count, *scene.shape), frames.dtype)
    for k in range(count):
        frame = placed(k)
        out[k] = np.where(np.isnan(frame), scene, frame)
    return out, corners


def compass(path: Array) -> Array:
    """Encode a path's velocity in each frame as a 3x3 picture, (frames, 1, 3, 3).

    The speeds to the left, right, up and down lie in the middle pixels of those four sides.
    """
    across, down = np.diff(path, axis=0, prepend=path[:1]).T
    field = np.zeros((len(path), 1, 3, 3), np.float32)
    field[:, 0, 1, 0], field[:, 0, 1, 2] = -across, across
    field[:, 0, 0, 1], field[:, 0, 2, 1] = -down, down
    return field.clip(min=0)


def _small(frame: Array, shrink: float, gain: float) -> Array:
    """Scale a frame's values by `gain` to bytes, and shrink it by the factor `shrink`."""
    levels = cv2.convertScaleAbs(frame, alpha=gain)
    size = [max(1, round(side / shrink)) for side in frame.shape[::-1]]
    return cv2.resize(levels, size, interpolation=cv2.INTER_AREA) if shrink > 1 else levels


def _shift(before: Array, after: Array) -> Array:
    """Estimate the scene's shift between two frames, as the median motion of a grid of points.

    Return zero unless enough of the points agree, and they span enough of the frame.
    """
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
