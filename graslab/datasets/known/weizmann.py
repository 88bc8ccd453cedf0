"""The Weizmann actions."""

import re
from itertools import product
from pathlib import Path

import pandas as pd
from numpy.random import Generator

from graslab.arrays import Size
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


def index(root: Path) -> pd.DataFrame:
    """A digit after an action other than wave marks a second take, as in `lena_run2`."""
    rows = {}
    for path in find(root, VIDEOS):
        pattern = rf"([a-z]+)_({'|'.join(WEIZMANN_ACTIONS)})\d?"
        if found := re.fullmatch(pattern, stem(path).lower()):
            rows[found[0]] = {"path": path, "label": found[2], "person": found[1]}
    return pd.DataFrame([rows[key] for key in sorted(rows)])


def stand_in(root: Path, random: Generator, people: str = "abcd", size: Size = (96, 72)) -> None:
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
