"""Indexers for Cambridge, KTH, Weizmann and AVLetters."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.datasets.array_files import read_array
from graslab.datasets.files import IMAGES, VIDEOS, find, stem, suffix
from graslab.datasets.samples import fixed_window
from graslab.datasets.text import read_rows
from graslab.errors import UserError

GESTURES = ["FL", "FR", "FC", "SL", "SR", "SC", "VL", "VR", "VC"]
KTH_ACTIONS = ["boxing", "handclapping", "handwaving", "jogging", "running", "walking"]
WEIZMANN_ACTIONS = [
    "bend",
    "jack",
    "jump",
    "pjump",
    "run",
    "side",
    "skip",
    "walk",
    "wave1",
    "wave2",
]
KTH_ENDS_EARLY = (1, "boxing", 4)
LIPS_HEIGHT = 60  # as AVLetters is distributed

Video = tuple[int, str, int]  # person, action, scenario


def cambridge(root: Path) -> pd.DataFrame:
    clips = {}
    for folder in dict.fromkeys(path.parent for path in find(root, IMAGES)):
        if found := re.search(r"/set([1-5])[/_](\d+)[/_](\d+)$", folder.as_posix(), re.I):
            clips[tuple(map(int, found.groups()))] = folder
    first = int(max((gesture for _, gesture, _ in clips), default=0) == len(GESTURES))
    if any(not 0 <= gesture - first < len(GESTURES) for _, gesture, _ in clips):
        raise UserError(f"{root}: expected the gesture folders 0000 to 0008.")
    return pd.DataFrame(
        {"path": clips[key], "label": GESTURES[key[1] - first], "illumination": str(key[0])}
        for key in sorted(clips)
    )


def kth(root: Path) -> pd.DataFrame:
    """One sample a video. Alignment files, where present, become the tracks `hand` and `boxes`."""
    files = find(root)
    videos: dict[Video, Path] = {}
    for path in reversed(files):  # of two copies, the original .avi wins
        found = re.match(rf"person(\d\d)_({'|'.join(KTH_ACTIONS)})_d([1-4])", path.name.lower())
        if found and suffix(path) in VIDEOS:
            videos[int(found[1]), found[2], int(found[3])] = path
    hand, boxes = _kth_hand(files), _kth_boxes(files, set(videos))
    return pd.DataFrame(
        {
            "path": videos[key],
            "label": key[1],
            "person": f"{key[0]:02d}",
            "scenario": f"s{key[2]}",
            "hand": hand.get(key),
            "boxes": boxes.get(key),
            "ends_early": key == KTH_ENDS_EARLY,
        }
        for key in sorted(videos)
    )


def _kth_hand(files: list[Path]) -> dict[Video, Array]:
    """`<action>.txt`: person scenario start frames x y width height, counting from 1."""
    tracks = {}
    for path in files:
        if suffix(path) == ".txt" and (action := stem(path).lower()) in KTH_ACTIONS:
            for words in read_rows(path):
                if len(words) == 8 and all(map(str.isdecimal, words)):
                    person, scenario, start, frames, x, y, width, height = map(int, words)
                    window = fixed_window(max(start - 1, 0), frames, x - 1, y - 1, width, height)
                    tracks[person, action, scenario] = window
    return tracks


def _kth_boxes(files: list[Path], wanted: set[Video]) -> dict[Video, Array]:
    """Person, scenario, action, sequence, first and last frame, then top left bottom right each."""
    parts: dict[Video, list[Array]] = {}
    for path in files:
        if path.name.lower() != "kthboundingboxinfo.txt":
            continue
        for words in read_rows(path):
            if len(words) < 10 or not all(w.lstrip("-").isdecimal() for w in words):
                continue
            person, scenario, action, _, first, _, *numbers = map(int, words)
            if (key := (person, KTH_ACTIONS[(action - 1) % 6], scenario)) in wanted:
                boxes = np.reshape(numbers[: len(numbers) // 4 * 4], (-1, 4))[:, [1, 0, 3, 2]]
                frames = first - 1 + np.arange(len(boxes))
                parts.setdefault(key, []).append(np.column_stack([frames, boxes - [1, 1, 0, 0]]))
    tracks = {key: np.vstack(rows) for key, rows in parts.items()}  # some ranges overlap
    return {key: t[np.unique(t[:, 0], return_index=True)[1]] for key, t in tracks.items()}


def weizmann(root: Path) -> pd.DataFrame:
    """A digit after an action other than wave marks a second take, as in `lena_run2`."""
    rows = {}
    for path in find(root, VIDEOS):
        pattern = rf"([a-z]+)_({'|'.join(WEIZMANN_ACTIONS)})\d?"
        if found := re.fullmatch(pattern, stem(path).lower()):
            rows[found[0]] = {"path": path, "label": found[2], "person": found[1]}
    return pd.DataFrame([rows[key] for key in sorted(rows)])


def avletters(root: Path) -> pd.DataFrame:
    rows = {}
    for path in find(root, [".mat"]):
        if found := re.fullmatch(r"([a-z])([1-3])_([a-z]+)-lips", stem(path).lower()):
            attributes = {"label": found[1].upper(), "repetition": found[2], "person": found[3]}
            rows[found[0]] = {"path": path, **attributes}
    table = pd.DataFrame([rows[key] for key in sorted(rows)])
    if rows and (shape := read_array(table["path"][0]).values.shape)[1] < LIPS_HEIGHT:
        table["substitute"] = f"lips reduced to {shape[2]}x{shape[1]}"
    return table
