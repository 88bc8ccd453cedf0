"""Whole videos of every common form are read, and damage is an error that names the file."""

import struct
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from graslab import limits
from graslab.errors import UserError
from graslab.formats.clips import read_clip

FORMS = {
    "uncompressed.avi": ("rawvideo", "bgr24"),
    "divx.avi": ("mpeg4", "yuv420p"),
    "mjpeg.avi": ("mjpeg", "yuvj420p"),
    "phone.mp4": ("libx264", "yuv420p"),
    "hdr.mov": ("libx265", "yuv420p10le"),
    "a.mkv": ("libx264", "yuv420p"),
    "a.webm": ("libvpx", "yuv420p"),
    "a.wmv": ("wmv2", "yuv420p"),
    "a.mpg": ("mpeg1video", "yuv420p"),
    "a.flv": ("flv", "yuv420p"),
}
BT2020, HYBRID_LOG_GAMMA = 9, 18


@pytest.fixture
def frames(random):
    """A texture that drifts, under a bright band that marks the top."""
    scene = cv2.GaussianBlur(random.integers(0, 200, (96, 400), np.uint8), (0, 0), 1.5)
    scene[:16] = 230
    return np.stack([scene[:, 5 * k : 5 * k + 128] for k in range(40)])


def film(name, frames, sound=0, sound_codec="aac", sound_rate=8000, codec=None, **options):
    usual_codec, pixels = FORMS[name]
    codec, (height, width) = codec or usual_codec, frames.shape[1:]
    with av.open(name, "w") as file:
        options |= {"x265-params": "log-level=none"} if codec == "libx265" else {}
        picture = {"height": height, "width": width, "pix_fmt": pixels, "bit_rate": 3_000_000}
        video = file.add_stream(codec, rate=25, options=options, **picture)
        if "hdr" in name:
            video.codec_context.color_primaries = BT2020
            video.codec_context.color_trc = HYBRID_LOG_GAMMA
        audio = file.add_stream(sound_codec, rate=sound_rate, layout="mono") if sound else None
        for frame in frames:
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.dstack([frame] * 3), "rgb24")))
        file.mux(video.encode())
        if audio:
            levels = np.zeros((1, int(sound_rate * sound)), "i2")
            silence = av.AudioFrame.from_ndarray(levels, "s16", "mono")
            silence.rate, silence.pts = sound_rate, 0
            file.mux(audio.encode(silence) + audio.encode())
    return Path(name)


@pytest.mark.parametrize("name", FORMS)
def test_a_whole_video_gives_all_its_frames_upright(name, frames):
    clip = read_clip(film(name, frames))
    assert clip.frames.shape == frames.shape
    assert abs(clip.frames - 1.0 * frames).mean() < 4
    assert clip.times[-1] == pytest.approx(39 / 25)


SOUNDS = [("a.mkv", codec) for codec in ("aac", "libmp3lame", "flac", "libopus", "pcm_s16le")]
SOUNDS += [
    ("phone.mp4", "aac"),
    ("a.webm", "libopus"),
    ("a.flv", "aac"),
    ("divx.avi", "libmp3lame"),
]


@pytest.mark.parametrize(("name", "codec"), SOUNDS)
@pytest.mark.parametrize("seconds", [0.5, 1.6, 4])
@pytest.mark.parametrize("rate", [8000, 48000])
def test_the_length_of_the_sound_is_no_damage(name, codec, seconds, rate, frames):
    assert len(read_clip(film(name, frames, seconds, codec, rate)).frames) == 40


def test_a_video_with_sound_that_is_cut_short_is_damaged(frames):
    path = film("a.mkv", frames, sound=1.6)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match="cut short"):
        read_clip(path)


@pytest.mark.parametrize("codec", ["mpeg4", "libx264", "mpeg2video"])
def test_an_avi_with_b_frames_keeps_its_clock(codec, frames):
    clip = read_clip(film("divx.avi", frames, codec=codec, bf="2"))
    assert clip.times == pytest.approx(np.arange(40) / 25)


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("damage", ["empty", "cut", "zero tail"])
def test_damage_names_the_file(name, damage, frames):
    content = film(name, frames).read_bytes()
    half = content[: len(content) // 2]
    Path(name).write_bytes(
        {"empty": b"", "cut": half, "zero tail": half.ljust(len(content), b"\0")}[damage]
    )
    with pytest.raises(UserError, match=name):
        read_clip(Path(name))


def test_damage_in_the_middle_names_the_file(frames):
    content = bytearray(film("phone.mp4", frames).read_bytes())
    middle = len(content) // 2
    content[middle : middle + 400] = bytes(400)
    Path("phone.mp4").write_bytes(content)
    with pytest.raises(UserError, match=r"phone\.mp4: damaged"):
        read_clip(Path("phone.mp4"))


def test_tags_that_are_not_utf8_do_not_stop_a_video(frames):
    path = film("divx.avi", frames)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4v\xff"))
    assert len(read_clip(path).frames) == 40


# The display matrix's a, b, c and d, and how a camera that writes it stores what a player shows.
DISPLAYS = {
    "quarter turn": ((0, 1, -1, 0), lambda shown: np.rot90(shown, 1, (1, 2))),
    "half turn": ((-1, 0, 0, -1), lambda shown: np.rot90(shown, 2, (1, 2))),
    "three quarters": ((0, -1, 1, 0), lambda shown: np.rot90(shown, 3, (1, 2))),
    "mirrored": ((-1, 0, 0, 1), lambda shown: shown[:, :, ::-1]),
    "flipped": ((1, 0, 0, -1), lambda shown: shown[:, ::-1]),
    "transposed": ((0, 1, 1, 0), lambda shown: shown.mT),
    "transverse": ((0, -1, -1, 0), lambda shown: shown[:, ::-1, ::-1].mT),
}


@pytest.mark.parametrize("display", DISPLAYS)
def test_a_video_is_turned_and_mirrored_as_a_player_shows_it(display, frames):
    (a, b, c, d), stored = DISPLAYS[display]
    content = bytearray(film("phone.mp4", stored(frames)).read_bytes())
    matrix = [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30]
    struct.pack_into(">9i", content, content.index(b"tkhd") + 44, *matrix)
    Path("phone.mp4").write_bytes(content)
    assert abs(read_clip(Path("phone.mp4")).frames - 1.0 * frames).mean() < 4


def test_a_known_short_video_is_read_as_far_as_it_goes(frames):
    path = film("divx.avi", frames)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 5 < len(read_clip(path, ends_early=True).frames) < 40


@pytest.mark.parametrize("claimed", [5, 90, 10**6])
def test_frames_are_those_decoded_whatever_the_header_counts(frames, claimed):
    path = film("divx.avi", frames)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"avih") + 24, claimed)
    struct.pack_into("<I", content, content.index(b"strh") + 40, claimed)
    path.write_bytes(content)
    assert len(read_clip(path).frames) == 40


def test_a_playlist_is_not_followed(frames):
    film("divx.avi", frames)
    Path("list.avi").write_text("ffconcat version 1.0\nfile divx.avi\n")
    with pytest.raises(UserError, match=r"list\.avi"):
        read_clip(Path("list.avi"))


@pytest.mark.parametrize("name", ["divx.avi", "a.mkv"])
def test_the_limit_on_frames(name, frames, monkeypatch):
    monkeypatch.setattr(limits, "CLIP_FRAMES", 20)
    with pytest.raises(UserError, match="past the limit of 20 frames"):
        read_clip(film(name, frames))
