"""The KTH actions, a reduced copy of them, and the windows that Lui cut from them by hand."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.arrays import Array, Size
from graslab.datasets.copies import frame_count
from graslab.datasets.known.data_set import MB, DataSet, Publication, archives_under
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import film, write
from graslab.formats.files import VIDEOS, find, stem, suffix
from graslab.formats.text import read_rows
from graslab.inputs.sources import fixed_window

PAGE = "https://www.csc.kth.se/cvap/actions/"
CITATION = "Schuldt, Laptev and Caputo, Recognizing Human Actions: A Local SVM Approach, ICPR 2004"
KTH_ACTIONS = ["boxing", "handclapping", "handwaving", "jogging", "running", "walking"]
KTH_MISSING = (13, "handclapping", 3)  # the one video that the data set lacks
KTH_ENDS_EARLY = (1, "boxing", 4)  # a video that is known to be cut short
# Lui's window for this video starts at frame 985, though its owners mark no action after 840. If
# a copy ends too soon, the window moves to where the walker crosses the same box in the same way.
LATE_WINDOW = (4, "walking", 2)
EARLIER_START = 113
NAME = rf"person(\d\d)_({'|'.join(KTH_ACTIONS)})_d([1-4])"
FRAME_SIZE = (160, 120)
SMALL_SIZE = (20, 20)
SMALL_FRAMES = 30
SMALL_LEFT, SMALL_SCALE = 20, 6  # the copy shows columns 20 to 140, at a sixth of their size
STAND_IN_PEOPLE = (2, 3, 11)
STAND_IN_SIZE = (96, 72)

Video = tuple[int, str, int]  # person, action, scenario


def index(root: Path) -> pd.DataFrame:
    """List the KTH videos, one sample each, with their action, person and scenario.

    If alignment files are present, the columns `hand` and `boxes` hold each video's track, which is
    a bounding box for each frame.
    """
    files = find(root)
    videos: dict[Video, Path] = {}
    for path in reversed(files):  # of two copies, the original .avi wins
        found = re.match(NAME, path.name.lower())
        if found and suffix(path) in VIDEOS:
            videos[int(found[1]), found[2], int(found[3])] = path
    hand = hand_tracks(files)
    boxes = box_tracks(files, set(videos))
    if LATE_WINDOW in videos and LATE_WINDOW in hand:
        frames = hand[LATE_WINDOW][:, 0]
        if frames[-1] >= frame_count(videos[LATE_WINDOW]):
            hand[LATE_WINDOW][:, 0] = EARLIER_START + np.arange(len(frames))
    return pd.DataFrame(
        {
            "path": videos[key],
            **_attributes(*key),
            "hand": hand.get(key),
            "boxes": boxes.get(key),
            "ends_early": key == KTH_ENDS_EARLY,
        }
        for key in sorted(videos)
    )


def small_index(root: Path) -> pd.DataFrame:
    """List the clips of the reduced copy of KTH, but only the first of each video.

    This keeps clips of one video from being compared with each other. If Lui's windows lie in this
    folder or in `kth` beside it, the column `hand` holds an imitation of each.
    """
    windows = hand_tracks(find(root.with_name("kth")) if root.with_name("kth").is_dir() else [])
    windows |= hand_tracks(find(root))
    rows = []
    for path in find(root, VIDEOS):
        if found := re.fullmatch(rf"{NAME}_uncomp_sample0", stem(path).lower()):
            video = int(found[1]), found[2], int(found[3])
            hand = imitated_window(windows[video]) if video in windows else None
            rows.append({"path": path, **_attributes(*video), "hand": hand})
    return pd.DataFrame(rows).assign(substitute="a reduced copy of KTH")


def imitated_window(track: Array) -> Array:
    """Map the box and frames that Lui cut by hand from a KTH video onto its small, short copy.

    The box is rescaled. The copy lacks his frames, so at most as many are taken from its middle.
    That count depends on the action, and so leaks the label. `track` and the result have rows of
    (frame, left, top, right, bottom).
    """
    frames = min(len(track), SMALL_FRAMES)
    corners = (track[0, 1:] - [SMALL_LEFT, 0, SMALL_LEFT, 0]) / SMALL_SCALE
    left, top, right, bottom = corners.clip(0, SMALL_SIZE * 2)
    return fixed_window((SMALL_FRAMES - frames) // 2, frames, left, top, right - left, bottom - top)


def window_index(root: Path) -> pd.DataFrame:
    """List a sample for each KTH video that holds only the size of the part that Lui cut by hand.

    Each is three numbers, the frame count, width and height, and has no pixels.
    """
    rows = []
    for video, track in sorted(hand_tracks(find(root)).items()):
        _, left, top, right, bottom = track[0]
        sizes = np.array([[len(track), right - left, bottom - top]])
        name = "person{:02d}_{}_d{}".format(*video)
        if video != KTH_MISSING:
            rows.append({"path": root, "sample": name, "_values": sizes, **_attributes(*video)})
    return pd.DataFrame(rows)


def _attributes(person: int, action: str, scenario: int) -> dict[str, str]:
    return {"label": action, "person": f"{person:02d}", "scenario": f"s{scenario}"}


def hand_tracks(files: list[Path]) -> dict[Video, Array]:
    """Read Lui's hand-cut window of each video, as rows of (frame, left, top, right, bottom).

    A line of `<action>.txt` is `person scenario start frames x y width height`, counting from 1.
    """
    tracks = {}
    for path in files:
        if suffix(path) == ".txt" and (action := stem(path).lower()) in KTH_ACTIONS:
            for words in read_rows(path):
                if len(words) == 8 and all(map(str.isdecimal, words)):
                    person, scenario, start, frames, x, y, width, height = map(int, words)
                    window = fixed_window(max(start - 1, 0), frames, x - 1, y - 1, width, height)
                    tracks[person, action, scenario] = window
    return tracks


def box_tracks(files: list[Path], wanted: set[Video]) -> dict[Video, Array]:
    """Read the bounding boxes of the `wanted` videos, as rows of (frame, left, top, right, bottom).

    A line of `KTHBoundingBoxInfo.txt` gives the person, scenario, action, sequence, first frame and
    last frame, and then `top left bottom right` for each frame.
    """
    parts: dict[Video, list[Array]] = {}
    for path in files:
        if path.name.lower() != "kthboundingboxinfo.txt":
            continue
        for words in read_rows(path):
            if len(words) < 10 or not all(w.lstrip("-").isdecimal() for w in words):
                continue
            person, scenario, action, _, first, _, *numbers = map(int, words)
            key = (person, KTH_ACTIONS[(action - 1) % 6], scenario)
            if key in wanted:
                boxes = np.reshape(numbers[: len(numbers) // 4 * 4], (-1, 4))[:, [1, 0, 3, 2]]
                frames = first - 1 + np.arange(len(boxes))
                parts.setdefault(key, []).append(np.column_stack([frames, boxes - [1, 1, 0, 0]]))
    tracks = {}
    for key, rows in parts.items():
        track = np.vstack(rows)
        _, first_rows = np.unique(track[:, 0], return_index=True)  # some ranges of frames overlap
        tracks[key] = track[first_rows]
    return tracks


def stand_in(
    root: Path,
    random: Generator,
    people: Sequence[int] = STAND_IN_PEOPLE,
    size: Size = STAND_IN_SIZE,
    frames: int = 48,
) -> None:
    """Write synthetic videos of every action in KTH's layout, with files of windows like Lui's."""
    for person, action, scenario in product(people, KTH_ACTIONS, range(1, 5)):
        if (person, action, scenario) != KTH_MISSING:
            clip = motions.actor(random, action, size, frames, zoom=scenario == 2)
            film(root / f"{action}/person{person:02d}_{action}_d{scenario}_uncomp.avi", clip, size)
    _write_windows(root, people, size)


def _write_windows(root: Path, people: Sequence[int], size: Size) -> None:
    """Write a file for each action that says which box and frames to cut from each synthetic video.

    The format is that of Lui's annotations of KTH. The box is the whole frame for an actor who
    crosses it, and its middle for one who stands.
    """
    width, height = size
    for action in KTH_ACTIONS:
        frames = 24 if action in ("walking", "running") else 32
        margin = 0 if motions.ACTIONS[action].speed else width // 4
        window = f"9 {frames} {1 + margin} 1 {width - 2 * margin} {height}"
        rows = (f"{person} {scenario} {window}\n" for person, scenario in product(people, "1234"))
        write(root / f"lui_annotations/{action}.txt", "".join(rows))


def small_stand_in(root: Path, random: Generator) -> None:
    """Write synthetic clips in the layout of the reduced copy of KTH."""
    for person, action, scenario in product(STAND_IN_PEOPLE, KTH_ACTIONS, range(1, 5)):
        clip = motions.actor(random, action, SMALL_SIZE, SMALL_FRAMES, zoom=False)
        name = f"person{person:02d}_{action}_d{scenario}_uncomp_sample0.avi"
        film(root / action / name, clip, SMALL_SIZE)
    _write_windows(root, STAND_IN_PEOPLE, FRAME_SIZE)


DATA_SET = DataSet(
    folder="kth",
    index=index,
    kind="clip",
    samples=599,
    classes=6,
    needs="videos such as boxing/person01_boxing_d1_uncomp.avi",
    origin="the KTH action database (Schuldt, Laptev and Caputo 2004)",
    publication=Publication(
        PAGE,
        CITATION,
        "for non-commercial use",
        archives_under(
            PAGE,
            {
                "walking.zip": "sha1:a3e81537271a0ab4576591774baa38c2d97b7e3a",
                "jogging.zip": "sha1:21943bdbcef9dad106db0d74661e49eaeaa15a25",
                "running.zip": "sha1:da83bb313edfd4455fffdda6263696fa10d43c6f",
                "boxing.zip": "sha1:adb36ed9c29c846d44d2ba15f348bd115c951bbd",
                "handwaving.zip": "sha1:0792f7cd69f7f895a205c08ac212ddaa7177e370",
                "handclapping.zip": "sha1:d3b81261aa822ef63d0d1523f945bfaff27814d2",
            },
            500 * MB,
        ),
        size="about 1.15 GB",
        unpacked_bytes=4000 * MB,
    ),
    stand_in=stand_in,
)
SMALL = DataSet(
    folder="kth_small",
    index=small_index,
    kind="clip",
    samples=523,
    classes=6,
    needs="clips such as Boxing/person01_boxing_d1_uncomp_sample0.avi",
    origin="most of KTH at 20x20, in PA3Local/Data of github.com/Isaac-W/CS510_Assignments",
    publication=Publication("https://github.com/Isaac-W/CS510_Assignments", CITATION),
    stand_in=small_stand_in,
)
WINDOWS = DataSet(
    folder="kth",
    index=window_index,
    kind="series",
    samples=599,
    classes=6,
    needs="Lui's hand alignment, which is the six files of the folder lui_annotations",
    origin="evaluation/action_data_sets/KTH/data in github.com/svohara/proximityforest",
    publication=Publication(
        "https://github.com/svohara/proximityforest",
        "O'Hara and Draper, Scalable Action Recognition with a Subspace Forest, CVPR 2012",
        "GPL-3",
    ),
    stand_in=lambda root, random: _write_windows(root, STAND_IN_PEOPLE, STAND_IN_SIZE),
)
