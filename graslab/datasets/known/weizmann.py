"""The Weizmann actions."""

import re
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.random import Generator

from graslab.arrays import Size
from graslab.datasets.copies import frame_count
from graslab.datasets.known.data_set import MB, DataSet, Publication, archives_under
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import film
from graslab.formats.files import VIDEOS, find, stem

SITE = "https://www.wisdom.weizmann.ac.il/~vision/"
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
# A widely used copy has lengthened these clips. Their original frame counts come from the owners'
# masks. Where that copy has one clip of Lena's, the originals have two shorter takes.
ORIGINAL_FRAMES = {
    "eli_run": 49,
    "lena_run": 31,
    "moshe_run": 41,
    "shahar_run": 45,
    "lena_skip": 56,
    "moshe_skip": 54,
    "shahar_skip": 45,
    "eli_walk": 72,
    "lena_walk": 73,
    "moshe_walk": 78,
    "shahar_walk": 83,
}
SPARE_FRAMES = 3  # decoders may disagree on a video's length by this many frames


def index(root: Path) -> pd.DataFrame:
    """List the Weizmann videos, with their action and person.

    If any are longer than the published ones, the column `substitute` says so. A digit after an
    action other than wave marks a second take, as in `lena_run2`.
    """
    rows: dict[str, dict[str, Any]] = {}
    for path in find(root, VIDEOS):
        pattern = rf"([a-z]+)_({'|'.join(WEIZMANN_ACTIONS)})\d?"
        if found := re.fullmatch(pattern, stem(path).lower()):
            rows[found[0]] = {"path": path, "label": found[2], "person": found[1]}
    table = pd.DataFrame([rows[key] for key in sorted(rows)])
    longer = []
    for name, frames in ORIGINAL_FRAMES.items():
        if name in rows and frame_count(rows[name]["path"]) > frames + SPARE_FRAMES:
            longer.append(name)
    if longer:
        table["substitute"] = f"a copy with clips longer than the originals ({len(longer)} of them)"
    return table


def stand_in(root: Path, random: Generator, people: str = "abcd", size: Size = (96, 72)) -> None:
    """Write a synthetic video of each action by each person, in Weizmann's layout."""
    for person, action in product(people, WEIZMANN_ACTIONS):
        clip = motions.actor(random, action, size, int(random.integers(40, 70)), zoom=False)
        film(root / f"{action}/{person}_{action}.avi", clip, size)


DATA_SET = DataSet(
    folder="weizmann",
    index=index,
    kind="clip",
    samples=90,
    classes=10,
    needs="videos such as bend/daria_bend.avi",
    origin="Weizmann's Actions as Space-Time Shapes (Blank et al. 2005)",
    publication=Publication(
        f"{SITE}SpaceTimeActions.html",
        "Gorelick, Blank, Shechtman, Irani and Basri, Actions as Space-Time Shapes, TPAMI 2007",
        archives=archives_under(
            f"{SITE}VideoAnalysis/Demos/SpaceTimeActions/DB/",
            {f"{action}.zip": "" for action in WEIZMANN_ACTIONS},
            200 * MB,
        ),
        size="about 345 MB",
        unpacked_bytes=1500 * MB,
    ),
    stand_in=stand_in,
)
