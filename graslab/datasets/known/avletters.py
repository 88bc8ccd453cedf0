"""AVLetters: clips of lips that say the letters of the alphabet."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.synthetic import motions
from graslab.formats.array_files import read_array
from graslab.formats.files import find, stem

LIPS_HEIGHT = 60  # pixels, in the published clips


def index(root: Path) -> pd.DataFrame:
    """List the AVLetters clips, with their letter, repetition and person.

    If the frames are smaller than the published ones, the column `substitute` says so.
    """
    rows = {}
    for path in find(root, [".mat"]):
        if found := re.fullmatch(r"([a-z])([1-3])_([a-z]+)-lips", stem(path).lower()):
            attributes = {"label": found[1].upper(), "repetition": found[2], "person": found[3]}
            rows[found[0]] = {"path": path, **attributes}
    table = pd.DataFrame([rows[key] for key in sorted(rows)])
    if rows:
        shape = read_array(table["path"][0]).values.shape
        if shape[1] < LIPS_HEIGHT:
            table["substitute"] = f"lips reduced to {shape[2]}x{shape[1]}"
    return table


def stand_in(root: Path, random: Generator) -> None:
    """Write synthetic clips of four letters, in AVLetters' layout."""
    from scipy.io import savemat

    (root / "Lips").mkdir()
    for letter, repetition, speaker in product(range(4), "123", ("One", "Two", "Three")):
        length = int(random.integers(12, 25))
        frames = np.stack(list(motions.lips(random, letter, length)), axis=-1)
        content = {"siz": frames.shape, "vid": frames.reshape(-1, frames.shape[-1], order="F")}
        savemat(root / f"Lips/{'ABCD'[letter]}{repetition}_{speaker}-lips.mat", content)


DATA_SET = DataSet(
    folder="avletters",
    index=index,
    kind="clip",
    samples=780,
    classes=26,
    needs="clips such as Lips/A1_Anya-lips.mat",
    origin="AVLetters (Matthews, Cootes, Bangham, Cox and Harvey 2002)",
    publication=Publication(
        "http://www.ee.surrey.ac.uk/Projects/LILiR/datasets/avletters1/index.html",
        "Matthews, Cootes, Bangham, Cox and Harvey, Extraction of Visual Features for Lipreading, "
        "TPAMI 2002",
    ),
    stand_in=stand_in,
)
