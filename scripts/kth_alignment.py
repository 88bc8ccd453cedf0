"""How much of GPM's gap, from KTH's reduced copy to the published rate, could alignment explain?

    python scripts/kth_alignment.py DATA

Lui's windows choose one pass of the actor, a box around it, and a frame count. The reduced copy
cannot be cut by them, as it has neither the frames nor the pixels. So each part is imitated on it
as nearly as it allows, alone and then together. DATA holds `kth_small`, and in `kth` the windows
and Lin, Jiang and Davis's boxes. No video of KTH itself is needed.
"""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from graslab.datasets.known import kth
from graslab.evaluation.statistics import difference
from graslab.formats.clips import read_clip
from graslab.formats.files import VIDEOS, find
from graslab.geometry import pairwise_distances, tensors

FRAMES, LOOPED = 32, 24  # of a tensor, and of Lui's windows on walking and running
LEFT, SCALE = 20, 6  # the copy shows columns 20 to 140 of each frame, at a sixth of the size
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


def leftward(video: Video) -> Video:
    """Mirror whoever crosses to the right. This needs no label."""
    goes_right = video.travel(video.middles[video.chosen]) > 2 * SCALE
    return video.showing(video.clip[:, :, ::-1]) if goes_right else video


def his_pass(video: Video) -> Video:
    """The clip that is nearest in time to Lui's window."""
    distances = abs(np.array(video.middles) - video.window[:, 0].mean())
    return replace(video, chosen=int(distances.argmin()))


def his_frame_count(video: Video) -> Video:
    """The middle 24 frames where Lui took 24, which are then looped."""
    return video.showing(video.clip[3:-3]) if len(video.window) == LOOPED else video


def his_box(video: Video) -> Video:
    """As much of Lui's box as the copy shows, enlarged to 20x20."""
    left, top, right, bottom = ((video.window[0, 1:] - [LEFT, 0, LEFT, 0]) / SCALE).clip(0, 20)
    across, down = (right - left) / 20, (bottom - top) / 20
    warp = np.array([[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2]])
    flags, edge = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    frames = [cv2.warpAffine(f, warp, (20, 20), flags=flags, borderMode=edge) for f in video.clip]
    return video.showing(np.rint(frames))


def with_null_directions(clip: np.ndarray) -> list[np.ndarray]:
    """All the vectors of a thin SVD, even those that a looped clip's repeated frames leave free."""
    unfoldings = (tensors.unfold(clip.astype(float), mode) for mode in range(clip.ndim))
    return [np.linalg.svd(matrix.T, full_matrices=False).U for matrix in unfoldings]


def hits(videos: list[Video], factors: Callable) -> dict[str, np.ndarray]:
    """Whether GPM and GM name each video's action, leaving out its person."""
    looped = [video.clip[np.arange(FRAMES) % len(video.clip)] for video in videos]
    squared = []
    for bases in zip(*map(factors, looped), strict=True):
        widest = max(basis.shape[1] for basis in bases)
        padded = np.stack([np.pad(b, ((0, 0), (0, widest - b.shape[1]))) for b in bases])
        squared.append(pairwise_distances(padded) ** 2)
    people = np.array([video.person for video in videos])
    actions = np.array([video.action for video in videos])
    is_left_out = people[:, None] == people
    return {
        method: actions[np.where(is_left_out, np.inf, distances).argmin(axis=1)] == actions
        for method, distances in (("gpm", sum(squared)), ("gm", squared[0]))
    }


TREATMENTS = {
    "as it is": [],
    "mirrored to one direction": [leftward],
    "his pass": [his_pass],
    "his frame count": [his_frame_count],
    "his box": [his_box],
    "all three": [his_pass, his_box, his_frame_count],
    "all three, with null directions": [his_pass, his_box, his_frame_count],
}


def rates(videos: list[Video]) -> pd.DataFrame:
    rows = {}
    for (name, steps), without_s2 in product(TREATMENTS.items(), (False, True)):
        treated = [video for video in videos if not (without_s2 and video.scenario == 2)]
        for step in steps:
            treated = list(map(step, treated))
        correct = hits(treated, with_null_directions if "null" in name else tensors.modified_hosvd)
        people = np.array([video.person for video in treated])
        is_looped = np.array([len(video.window) == LOOPED for video in treated])
        lead = difference(correct["gpm"], correct["gm"], [people])
        figures = {method: round(100 * own.mean(), 1) for method, own in correct.items()}
        figures |= {
            f"{m}, walk and run": round(100 * c[is_looped].mean(), 1) for m, c in correct.items()
        }
        scenarios = "without s2" if without_s2 else "all"
        rows[scenarios, name] = figures | {"p": round(lead.p, 4)}
    return pd.DataFrame(rows).T.sort_index(level=0, sort_remaining=False)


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
