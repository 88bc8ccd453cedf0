"""The Cambridge hand gestures."""

import re
from itertools import product
from pathlib import Path

import pandas as pd
from numpy.random import Generator

from graslab.arrays import Size
from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import save
from graslab.errors import UserError
from graslab.formats.files import IMAGES, find

GESTURES = ["FL", "FR", "FC", "SL", "SR", "SC", "VL", "VR", "VC"]


def index(root: Path) -> pd.DataFrame:
    """List the clips, each a folder of frames, with its gesture and illumination."""
    clips = {}
    for folder in dict.fromkeys(path.parent for path in find(root, IMAGES)):
        if found := re.search(r"/set([1-5])[/_](\d+)[/_](\d+)$", folder.as_posix(), re.I):
            clips[tuple(map(int, found.groups()))] = folder
    last = max((gesture for _, gesture, _ in clips), default=0)
    first = 1 if last == len(GESTURES) else 0  # a copy may number its gestures from 1
    if any(not 0 <= gesture - first < len(GESTURES) for _, gesture, _ in clips):
        raise UserError(f"{root}: expected the gesture folders 0000 to 0008.")
    return pd.DataFrame(
        {"path": clips[key], "label": GESTURES[key[1] - first], "illumination": str(key[0])}
        for key in sorted(clips)
    )


def stand_in(
    root: Path, random: Generator, clips: int = 2, size: Size = (64, 48), frames: int = 18
) -> None:
    """Write synthetic clips of every gesture under every light, in Cambridge's layout."""
    for light, gesture, clip in product(range(1, 6), range(len(GESTURES)), range(clips)):
        length = int(random.integers(2 * frames // 3, 4 * frames // 3))
        for k, frame in enumerate(motions.hand(random, gesture, light, size, length)):
            save(root / f"Set{light}/{gesture:04d}/{clip:04d}/frame-{k:04d}.jpg", frame)


DATA_SET = DataSet(
    folder="cambridge",
    index=index,
    kind="clip",
    samples=900,
    classes=9,
    needs="Set1 to Set5, with frames such as Set1/0000/0000/frame-0000.jpg",
    origin="the Cambridge Hand Gesture data set (Kim, Wong and Cipolla 2007)",
    publication=Publication(
        "https://labicvl.github.io/ges_db.htm",
        "Kim, Wong and Cipolla, Tensor Canonical Correlation Analysis for Action Classification, "
        "CVPR 2007",
    ),
    stand_in=stand_in,
)
