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
SPARE_PACKETS = 2.5  # by which the length that a whole file states may exceed what it holds
WITH_LUMA_BYTES = {"yuv420p", "yuv422p", "yuv444p"}
BLACK, WHITE = 16, 235  # in video, unless it says that it has the full range

# PyAV 18, the last for Python 3.11, refuses tags that are not UTF-8 unless told otherwise.
# Later releases accept them, and no longer have the option.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__[:3] == "18." else {}
Complaint = tuple[int, str, str]  # a level, the part of FFmpeg that speaks, and its message


class _Damaged(Exception):
    """The decoder met a fault, or the file holds less than it promises."""


def video_frames(
    path: Path, colour: bool = False, ends_early: bool = False, is_recording: bool = False
) -> Iterator[tuple[Array, float | None]]:
    """Each frame as a player shows it, in grey or RGB bytes, and its time in seconds, if any.

    Damage is an error, unless the file is known to end early.
    """
    options, converter = {"format_whitelist": CONTAINERS}, VideoReformatter()
    try:
        with (
            _listening() as complaints,
            av.open(str(path.absolute()), options=options, **LENIENT_TAGS) as file,
        ):
            display = None
            for frame in _decoded(path, file, complaints, is_recording):
                if not colour and frame.format.name in WITH_LUMA_BYTES:
                    pixels = _luma(frame)
                else:
                    pixels = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
                    pixels = pixels if colour else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
                if (aspect := file.streams.best("video").sample_aspect_ratio or 1) != 1:
                    pixels = cv2.resize(pixels, (round(frame.width * aspect), frame.height))
                display = _display_matrix(frame) if display is None else display
                yield _as_displayed(pixels, display), frame.time
    except (av.FFmpegError, _Damaged) as error:
        if not ends_early:
            reason = getattr(error, "strerror", error)
            raise UserError(f"{path}: damaged, cut short or not a video ({reason})") from None


def _luma(frame: Any) -> Array:
    """The grey that the frame holds already, which spares a trip through RGB."""
    plane = frame.planes[0]
    levels = np.ndarray((frame.height, frame.width), np.uint8, plane, 0, (plane.line_size, 1))
    if frame.color_range == ColorRange.JPEG:
        return levels.copy()
    gain = 255 / (WHITE - BLACK)
    return cv2.addWeighted(levels, gain, levels, 0, -gain * BLACK)  # rounded, and clipped to bytes


def _display_matrix(frame: Any) -> Array:
    """[[a, b], [c, d]], by which a player moves the pixel (x, y) to (ax + cy, bx + dy)."""
    stated = frame.side_data.get("DISPLAYMATRIX")
    if stated is None:
        return np.eye(2)
    return np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2].astype(float)


def _as_displayed(pixels: Array, display: Array) -> Array:
    """Turned by the nearest quarter turns, and mirrored, as the display matrix asks."""
    (a, b), (c, d) = display
    if abs(b) > abs(a):
        pixels, rightward, downward = pixels.swapaxes(0, 1), c, b
    else:
        rightward, downward = a, d
    return np.ascontiguousarray(pixels[:: -1 if downward < 0 else 1, :: -1 if rightward < 0 else 1])


@contextmanager
def _listening() -> Iterator[list[Complaint]]:
    """Collect FFmpeg's errors, and then put its settings back."""
    level, skips_repeats = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as complaints:
            yield complaints
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skips_repeats)


def _decoded(
    path: Path, file: Any, complaints: list[Complaint], is_recording: bool
) -> Iterator[Any]:
    video = file.streams.best("video")
    if video is None or video.codec_context is None:
        raise _Damaged("it has no picture that can be decoded")
    video.codec_context.thread_count = 1  # workers share out the cores
    limits.check_pixels(path, video.codec_context.width, video.codec_context.height)
    indexed = len(video.index_entries)
    limits.check_frames(path, indexed, is_recording)

    frame_seconds = 1 / float(video.guessed_rate or 1)
    found, end, longest_packet = 0, 0.0, frame_seconds  # the last two in seconds, of any stream
    for packet in file.demux():
        stream = packet.stream
        tick = float(stream.time_base or 0)
        start = (packet.dts if packet.pts is None else packet.pts) or 0
        end = max(end, tick * (start + (packet.duration or 0)))
        if stream.type == "audio":
            longest_packet = max(longest_packet, tick * (packet.duration or 0))
        if stream is video:
            found += packet.size > 0
            frames = packet.decode()
            if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
                raise _Damaged(f"at frame {found}")
            yield from frames

    if found < indexed:
        raise _Damaged(f"it holds {found} of its {indexed} frames")
    if found == indexed > 1:  # all that the index lists, whatever the header counts
        return
    for _, speaker, message in complaints:
        if speaker == file.format.name:
            raise _Damaged(message.strip())
    # The stated length is the longest stream's. A sound's may count packets that only prime its
    # decoder, and at a low sampling rate each of those lasts for several frames.
    stated = max((file.duration or 0) / av.time_base, video.frames * frame_seconds)
    if 0 < end < stated - SPARE_PACKETS * longest_packet:
        raise _Damaged(f"it ends after {end:.1f} of its {stated:.1f} seconds")
