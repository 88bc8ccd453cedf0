"""Imitate each part of Lui's hand alignment on KTH's reduced copy, beside some controls.

    python scripts/kth_alignment.py DATA

Lui's windows choose one pass of the actor, a box around it, and a frame count. The reduced copy
cannot be cut by them, as it has neither the frames nor the pixels, so each part is only imitated.
His frame count is 24 exactly where the action is walking or running, so imitating it reads the
label. The controls show how much of the gain comes from that leak.

DATA holds `kth_small`, and in `kth` the windows and Lin, Jiang and Davis's boxes. No video of KTH
itself is needed.
"""

import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from graslab.datasets.known import kth
from graslab.formats.clips import read_clip
from graslab.formats.files import VIDEOS, find
from graslab.geometry import pairwise_distances, tensors
from graslab.steps.classify.nearest import with_all_angles

FRAMES, LOOPED = 32, 24  # of a tensor, and of Lui's windows on walking and running
RANDOM = np.random.default_rng(0)
CROSSING = ("walking", "jogging", "running")


@dataclass(frozen=True)
class Video:
    person: int
    action: str
    scenario: int
    clips: list[np.ndarray]  # one for each range of frames, (30, 20, 20)
    middles: list[float]  # the frame at the middle of each
    window: np.ndarray  # Lui's, as a row for each frame: frame, left, top, right, bottom
    actor: np.ndarray  # the actor's boxes, likewise
    chosen: int = 0

    @property
    def clip(self) -> np.ndarray:
        return self.clips[self.chosen]

    def travel(self, middle: float) -> float:
        """By how many pixels the actor moves to the right around a frame."""
        rows = self.actor[abs(self.actor[:, 0] - middle) < LOOPED / 2]
        return (rows[-1] - rows[0])[[1, 3]].mean() if len(rows) else 0

    def showing(self, clip: np.ndarray) -> "Video":
        return replace(self, clips=[clip] * len(self.clips))


def load(data: Path) -> list[Video]:
    files = find(data / "kth")
    windows = kth.hand_tracks(files)
    actors = kth.box_tracks(files, set(windows))
    clips = {path.stem: path for path in find(data / "kth_small", VIDEOS)}
    videos = []
    for line in (data / "kth/00sequences.txt").read_text().splitlines():
        if (found := re.match(kth.NAME, line)) and f"{found[0]}_uncomp_sample0" in clips:
            key = int(found[1]), found[2], int(found[3])
            middles = [(int(a) + int(b)) / 2 for a, b in re.findall(r"(\d+)-(\d+)", line)]
            paths = [clips[f"{found[0]}_uncomp_sample{k}"] for k in range(len(middles))]
            frames = [read_clip(path).frames.astype(np.float32) for path in paths]
            videos.append(Video(*key, frames, middles, windows[key], actors[key]))
    return videos


def his_pass(video: Video) -> Video:
    """The clip that is nearest in time to Lui's window."""
    distances = abs(np.array(video.middles) - video.window[:, 0].mean())
    return replace(video, chosen=int(distances.argmin()))


def middle_24_frames(video: Video) -> Video:
    return video.showing(video.clip[3:-3])


def his_frame_count(video: Video) -> Video:
    """Take 24 frames where Lui did, which depends on the label."""
    return middle_24_frames(video) if len(video.window) == LOOPED else video


def placebo(video: Video) -> Video:
    """Take 24 frames for two other actions, which leaks as much and aligns nothing."""
    return middle_24_frames(video) if video.action in ("jogging", "handclapping") else video


def noise(video: Video) -> Video:
    return video.showing(RANDOM.integers(0, 256, video.clip.shape).astype(np.float32))


def his_box(video: Video) -> Video:
    """As much of Lui's box as the copy shows, enlarged to 20x20."""
    left, top, right, bottom = kth.imitated_window(video.window)[0, 1:]
    across, down = (right - left) / 20, (bottom - top) / 20
    warp = np.array([[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2]])
    flags, edge = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    frames = [cv2.warpAffine(f, warp, (20, 20), flags=flags, borderMode=edge) for f in video.clip]
    return video.showing(np.rint(frames))


def accuracies(videos: list[Video]) -> dict[str, float]:
    """Give the rates of GPM and GM in both readings, leaving out a person."""
    looped = [video.clip[np.arange(FRAMES) % len(video.clip)] for video in videos]
    factors = []
    for size, bases in zip(
        looped[0].shape, zip(*map(tensors.modified_hosvd, looped), strict=True), strict=True
    ):
        factors.append(np.stack([np.pad(b, ((0, 0), (0, size - b.shape[1]))) for b in bases]))
    squared = [pairwise_distances(factor) ** 2 for factor in factors]
    gpm, gm = np.sqrt(sum(squared)), np.sqrt(squared[0])
    methods = {
        "gpm": gpm,
        "gm": gm,
        "gpm-all-angles": with_all_angles(gpm, factors, factors),
        "gm-all-angles": with_all_angles(gm, factors[:1], factors[:1]),
    }
    people = np.array([video.person for video in videos])
    actions = np.array([video.action for video in videos])
    rates = {}
    for method, distances in methods.items():
        nearest = np.where(people[:, None] == people, np.inf, distances).argmin(axis=1)
        rates[method] = round(100 * np.mean(actions[nearest] == actions), 1)
    return rates


TREATMENTS = {
    "none": [],
    "his frame count": [his_frame_count],
    "his pass, box and frame count": [his_pass, his_box, his_frame_count],
    "24 frames for everyone": [middle_24_frames],
    "his pass and box, with 24 frames for everyone": [his_pass, his_box, middle_24_frames],
    "24 frames for jogging and clapping, as a placebo": [placebo],
    "pure noise, with his box and frame count": [noise, his_box, his_frame_count],
}


def rates(videos: list[Video]) -> pd.DataFrame:
    rows = {}
    for name, steps in TREATMENTS.items():
        treated = videos
        for step in steps:
            treated = list(map(step, treated))
        rows[name] = accuracies(treated)
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    everything = load(Path(sys.argv[1]))
    crossing = [video for video in everything if video.action in CROSSING]
    for title, middles in (
        ("Lui's windows", [video.window[:, 0].mean() for video in crossing]),
        ("the copy's first clips", [video.middles[0] for video in crossing]),
    ):
        signs = np.sign([v.travel(middle) for v, middle in zip(crossing, middles, strict=True)])
        print(
            f"In {title}, {sum(signs < 0)} actors cross leftwards and {sum(signs > 0)} rightwards."
        )
    print("Rank one in percent, on substitute data, leaving out a person:")
    print(rates(everything).to_string())
