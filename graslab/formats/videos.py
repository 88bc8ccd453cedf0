"""Decoding video files, with PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import av.logging
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError

# Only containers that hold their own frames: a playlist could point at other files or hosts.
CONTAINERS = "avi,mov,matroska,asf,mpeg,mpegts,mpegvideo,m4v,h264,hevc,flv,ogg,dv,mxf"
SPARE_PACKETS = 2.5  # an intact file's stated length may exceed its content by this many packets
WITH_LUMA_BYTES = {"yuv420p", "yuv422p", "yuv444p"}
BLACK, WHITE = 16, 235  # the luma range of a video, unless it declares the full range

# PyAV 18, the last for Python 3.11, refuses tags that are not UTF-8 unless told otherwise.
# Later releases accept them, and no longer have the option.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__[:3] == "18." else {}
LogEntry = tuple[int, str, str]  # the level, the component of FFmpeg, and the message


class _Damaged(Exception):
    """A decoding error, or a video file that holds less than its header states."""


def video_frames(
    path: Path, colour: bool = False, ends_early: bool = False, is_recording: bool = False
) -> Iterator[tuple[Array, float | None]]:
    """Yield each frame of a video as a player shows it, with its time in seconds or None.

    Frames are uint8, in grey or RGB. Damage raises a `UserError`, unless `ends_early` says that the
    file is known to be cut short. `is_recording` allows more frames, for a video that clips will be
    cut from.
    """
    options = {"format_whitelist": CONTAINERS}
    converter = VideoReformatter()
    try:
        with (
            _captured_errors() as logged_errors,
            av.open(str(path.absolute()), options=options, **LENIENT_TAGS) as file,
        ):
            display = None
            for frame in _decoded(path, file, logged_errors, is_recording):
                if not colour and frame.format.name in WITH_LUMA_BYTES:
                    pixels = _luma(frame)
                else:
                    pixels = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
                    if not colour:
                        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
                aspect = file.streams.best("video").sample_aspect_ratio or 1
                if aspect != 1:
                    pixels = cv2.resize(pixels, (round(frame.width * aspect), frame.height))
                if display is None:
                    display = _display_matrix(frame)
                yield _as_displayed(pixels, display), frame.time
    except (av.FFmpegError, _Damaged) as error:
        if not ends_early:
            reason = getattr(error, "strerror", error)
            raise UserError(f"{path}: damaged, cut short or not a video ({reason})") from None


def _luma(frame: Any) -> Array:
    """Return a YUV frame's luma plane as grey from 0 to 255, which saves converting it to RGB."""
    plane = frame.planes[0]
    levels = np.ndarray((frame.height, frame.width), np.uint8, plane, 0, (plane.line_size, 1))
    if frame.color_range == ColorRange.JPEG:
        return levels.copy()
    gain = 255 / (WHITE - BLACK)
    return cv2.addWeighted(levels, gain, levels, 0, -gain * BLACK)  # rounded, and clipped to bytes


def _display_matrix(frame: Any) -> Array:
    """Return the matrix that orients a frame for display, or the identity if it has none.

    Given [[a, b], [c, d]], a player moves the pixel (x, y) to (ax + cy, bx + dy).
    """
    stated = frame.side_data.get("DISPLAYMATRIX")
    if stated is None:
        return np.eye(2)
    return np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2].astype(float)


def _as_displayed(pixels: Array, display: Array) -> Array:
    """Rotate a frame to the nearest quarter turn, and mirror it, as its display matrix asks."""
    (a, b), (c, d) = display
    if abs(b) > abs(a):
        pixels = pixels.swapaxes(0, 1)
        rightward, downward = c, b
    else:
        rightward, downward = a, d
    row_step = -1 if downward < 0 else 1
    column_step = -1 if rightward < 0 else 1
    return np.ascontiguousarray(pixels[::row_step, ::column_step])


@contextmanager
def _captured_errors() -> Iterator[list[LogEntry]]:
    """Collect the errors that FFmpeg logs in a list, and restore its log settings afterwards."""
    level = av.logging.get_level()
    skips_repeats = av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as logged_errors:
            yield logged_errors
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skips_repeats)


def _decoded(
    path: Path, file: Any, logged_errors: list[LogEntry], is_recording: bool
) -> Iterator[Any]:
    """Yield PyAV's frames of the video stream. Raise `_Damaged` if it is corrupt or cut short."""
    video = file.streams.best("video")
    if video is None or video.codec_context is None:
        raise _Damaged("it has no picture that can be decoded")
    video.codec_context.thread_count = 1  # workers share out the cores
    limits.check_pixels(path, video.codec_context.width, video.codec_context.height)
    indexed = len(video.index_entries)
    limits.check_frames(path, indexed, is_recording)

    frame_seconds = 1 / float(video.guessed_rate or 1)
    found = 0  # video packets that are not empty
    end = 0.0  # the latest time in any stream, in seconds
    longest_packet = frame_seconds  # of video or audio, in seconds
    for packet in file.demux():
        stream = packet.stream
        tick = float(stream.time_base or 0)
        start = (packet.dts if packet.pts is None else packet.pts) or 0
        end = max(end, tick * (start + (packet.duration or 0)))
        if stream.type == "audio":
            longest_packet = max(longest_packet, tick * (packet.duration or 0))
        if stream is video:
            if packet.size > 0:
                found += 1
            frames = packet.decode()
            if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
                raise _Damaged(f"at frame {found}")
            yield from frames

    if found < indexed:
        raise _Damaged(f"it holds {found} of its {indexed} frames")
    if found == indexed > 1:  # every frame in the index is there, so ignore the header's count
        return
    for _, component, message in logged_errors:
        if component == file.format.name:
            raise _Damaged(message.strip())
    # The stated length is that of the longest stream. An audio stream may count packets that only
    # prime its decoder, and at a low sampling rate each of those lasts for several frames.
    stated = max((file.duration or 0) / av.time_base, video.frames * frame_seconds)
    if 0 < end < stated - SPARE_PACKETS * longest_packet:
        raise _Damaged(f"it ends after {end:.1f} of its {stated:.1f} seconds")
