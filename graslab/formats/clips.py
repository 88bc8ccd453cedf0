"""Reading a clip's frames from a video, an animation or a folder of pictures."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError
from graslab.formats.files import IMAGES, UNREADABLE, VIDEOS, is_array_file, suffix, users_files
from graslab.formats.pictures import animation_frames, is_animated, read_levels

CLIP_SIDE = 320  # larger frames shrink to this as they are decoded, since methods need fewer pixels


@dataclass(frozen=True)
class Clip:
    """The decoded frames of a video, an animation or a folder of pictures."""

    frames: Array  # (count, height, width), and a last axis of 3 in colour
    scale: float  # the size of these frames, as a fraction of the original size
    times: Array | None  # of each frame, in seconds from the first


def is_clip(path: Path) -> bool:
    """Tell whether a path is a video, an animated picture or a folder, which may hold frames."""
    is_video = suffix(path) in VIDEOS and not is_array_file(path)
    return is_video or path.is_dir() or is_animated(path)


def frame_files(folder: Path) -> list[Path]:
    """List the picture files under a folder, in natural order."""
    return users_files(folder, IMAGES | UNREADABLE)


def read_clip(
    path: Path, colour: bool = False, ends_early: bool = False, is_recording: bool = False
) -> Clip:
    """Decode all frames of a clip at the size of the first, shrunk to at most `CLIP_SIDE` a side.

    Args:
        ends_early: Accept a video that is known to be cut short.
        is_recording: Whether clips will be cut from it, so that it may be longer than a clip.
    """
    frames: list[Array] = []
    times: list[float | None] = []
    source = _frames(path, colour, ends_early, is_recording)
    with closing(source) as stream:  # type: ignore[type-var]
        for frame, time in stream:
            if not frames:
                shape = frame.shape
                scale = min(1, CLIP_SIDE / max(frame.shape[:2]))
            if frame.shape != shape:
                frame = cv2.resize(frame, shape[1::-1], interpolation=cv2.INTER_AREA)
            frames.append(shrunk(_compact(frame)))
            times.append(time)
            limits.check_frames(path, len(frames), is_recording)
    if not frames:
        raise UserError(f"{path}: no frame can be decoded")
    return Clip(np.stack(frames), scale, _frame_times(np.array(times, float)))


def _frame_times(stamps: Array) -> Array | None:
    """Convert time stamps to seconds from the first frame, or return None if they are unusable.

    A stamp is NaN where a frame has none. Stamps are sorted, because frames arrive in the order of
    display but AVI stamps them in the order of decoding. Missing times are added at the end, at the
    median interval.
    """
    known = np.sort(stamps[np.isfinite(stamps)])
    steps = np.diff(known)
    if len(known) <= max(1, len(stamps) // 2) or not (steps > 0).all():
        return None
    extrapolated = known[-1] + np.median(steps) * np.arange(1, len(stamps) - len(known) + 1)
    return np.concatenate([known, extrapolated]) - known[0]


def shrunk(frame: Array) -> Array:
    """Shrink a frame so that its longer side is at most `CLIP_SIDE`."""
    scale = CLIP_SIDE / max(frame.shape[:2])
    if scale >= 1:
        return frame
    size = [max(1, round(side * scale)) for side in frame.shape[1::-1]]
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA)


def _frames(
    path: Path, colour: bool, ends_early: bool, is_recording: bool
) -> Iterator[tuple[Array, float | None]]:
    if path.is_dir():
        return _folder_frames(path, colour, is_recording)
    if suffix(path) in IMAGES:
        return animation_frames(path, colour)
    from graslab.formats.videos import video_frames  # FFmpeg is slow to load

    return video_frames(path, colour, ends_early, is_recording)


def _folder_frames(folder: Path, colour: bool, is_recording: bool) -> Iterator[tuple[Array, None]]:
    """Yield the pictures of a folder as untimed frames, and then report all unreadable ones."""
    paths = frame_files(folder)
    problems = []
    limits.check_frames(folder, len(paths), is_recording)
    for path in paths:
        try:
            yield read_levels(path, colour), None
        except UserError as error:
            problems.append(str(error))
    if problems:
        raise UserError("\n  ".join(problems))


def _compact(frame: Array) -> Array:
    """Convert a frame to uint8 if that loses nothing, since a whole clip is held in memory."""
    if frame.dtype == np.uint8:
        return frame
    small = np.nan_to_num(frame).astype(np.uint8)
    return small if np.array_equal(small, frame) else frame
