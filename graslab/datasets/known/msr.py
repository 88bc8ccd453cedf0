"""MSR Action3D: depth clips and skeletons."""

import re
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.arrays import Array
from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import write
from graslab.formats.files import find
from graslab.formats.msr import read_depth, read_skeleton
from graslab.formats.text import read_text

TAKE = r"a(\d\d)_s(\d\d)_e\d\d"  # action, person, take
FULL_HEIGHT = 240
EMPTY_TAKE = "a13_s09_e02"  # its skeleton is all zeros
BODY_GREY = 95  # a synthetic actor is darker than this, and the scene is brighter


def depth(root: Path) -> pd.DataFrame:
    """List MSR Action3D's depth clips, and note in `substitute` if their frames were shrunk."""
    table = _index(root, r"_sdepth\.(bin|mat)", read_depth)
    if len(table):
        height, width = read_depth(table["path"][0]).shape[1:]
        if height < FULL_HEIGHT:
            reduced = f"depth maps reduced to {width}x{height}"
            table["substitute"] = ", and ".join([reduced, *table.get("substitute", [])[:1]])
    return table


def skeleton(root: Path) -> pd.DataFrame:
    """List the skeleton sequences."""
    return _index(root, r"_skeleton(3d)?\.txt", read_skeleton)


def _index(root: Path, ending: str, decoder: Callable[[Path], Array]) -> pd.DataFrame:
    """List the recordings whose file names end in the pattern `ending`.

    These are the 557 that papers use, if the list of those is there, and otherwise all but the
    empty one.
    """
    files = find(root)
    lists = [path for path in files if path.name.lower().startswith("files_used")]
    customary: set[str] = set()
    for path in lists:
        customary.update(match[0] for match in re.finditer(TAKE, read_text(path)))
    rows = {}
    for path in files:  # the later of two files wins, which for skeletons is the one in metres
        if found := re.fullmatch(f"({TAKE}){ending}", path.name.lower()):
            take, action, person = found.group(1, 2, 3)
            if take in customary or not (customary or take == EMPTY_TAKE):
                half = "odd" if int(person) % 2 else "even"
                rows[take] = {"path": path, "label": action, "person": person, "half": half}
    table = pd.DataFrame([rows[take] | {"decoder": decoder} for take in sorted(rows)])
    if rows and not customary:
        table["substitute"] = (
            "all the recordings, as the list of the 557 that papers use was not found"
        )
    return table


def depth_stand_in(root: Path, random: Generator) -> None:
    """Write synthetic depth clips, in MSR's binary format."""
    size = (40, 30)
    for take, action in _takes():
        frames = np.stack(list(motions.actor(random, action, size, 24, zoom=False)))
        depths = np.where(frames < BODY_GREY, 500 + frames.astype(int), 0)
        words = np.r_[len(frames), size, depths.ravel()].astype("<u4")
        write(root / f"depth/{take}_sdepth.bin", words.tobytes())


def skeleton_stand_in(root: Path, random: Generator) -> None:
    """Write synthetic skeleton sequences, in MSR's text format."""
    for take, action in _takes():
        joints = motions.skeleton(random, action, int(random.integers(25, 50))).reshape(-1, 3)
        lines = (f"{x:.4f} {y:.4f} {z:.4f} 1\n" for x, y, z in joints)
        write(root / f"skeleton/{take}_skeleton3D.txt", "".join(lines))


def _takes() -> Iterable[tuple[str, str]]:
    """Yield the name of each synthetic recording, and the action that it shows."""
    actions = ["bend", "jack", "boxing", "handclapping", "wave1"]
    for (number, action), person in product(enumerate(actions, 1), range(1, 7)):
        yield f"a{number:02d}_s{person:02d}_e01", action


PUBLICATION = Publication(
    "https://sites.google.com/view/wanqingli/data-sets/msr-action3d",
    "Li, Zhang and Liu, Action Recognition Based on a Bag of 3D Points, CVPR Workshops 2010",
)
DEPTH = DataSet(
    folder="msr",
    index=depth,
    kind="clip",
    samples=557,
    classes=20,
    needs="depth maps such as a01_s01_e01_sdepth.bin, or the same as .mat",
    origin="MSR Action3D (Li, Zhang and Liu 2010), from its first author's page",
    publication=PUBLICATION,
    stand_in=depth_stand_in,
)
SKELETON = DataSet(
    folder="msr",
    index=skeleton,
    kind="series",
    samples=557,
    classes=20,
    needs="skeletons such as a01_s01_e01_skeleton3D.txt",
    origin="MSR Action3D (Li, Zhang and Liu 2010), from its first author's page",
    publication=PUBLICATION,
    stand_in=skeleton_stand_in,
)
