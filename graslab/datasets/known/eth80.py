"""The ETH-80 objects."""

import re
from pathlib import Path

import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import MB, DataSet, Publication, archives_under
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import save
from graslab.formats.files import IMAGES, find, stem


def index(root: Path) -> pd.DataFrame:
    """List the views of every object, labelled by the object's category.

    The name of an object, such as `apple1`, comes from the view's file name, or else from its
    folder.
    """
    rows = {}
    for path in find(root, IMAGES):
        name = stem(path).lower()
        by_file = re.fullmatch(r"(([a-z]+)\d+)-\d{3}-\d{3}", name)
        found = by_file or re.fullmatch(r"(([a-z]+)\d+)", path.parent.name.lower())
        if found and not name.endswith("-map"):  # those files are segmentation masks
            rows[found[1], name] = {"path": path, "label": found[2], "object": found[1]}
    return pd.DataFrame(rows.values())


def stand_in(root: Path, random: Generator) -> None:
    """Write synthetic views of objects of four categories, in ETH-80's layout."""
    for name in ("apple", "car", "cow", "cup"):
        kind = random.normal(0, 0.25, (5, 4))
        for number in range(1, 8):
            for k, view in enumerate(motions.turntable(random, kind, 12)):
                save(root / f"{name}{number}/{name}{number}-090-{30 * k:03d}.png", view)


DATA_SET = DataSet(
    folder="eth80",
    index=index,
    kind="image",
    samples=3280,
    classes=8,
    needs="views such as apple1/apple1-000-000.png",
    origin="the ETH-80 image set (Leibe and Schiele 2003)",
    publication=Publication(
        "https://www.mpi-inf.mpg.de/departments/computer-vision-and-machine-learning/research/"
        "object-recognition-and-scene-understanding/"
        "analyzing-appearance-and-contour-based-methods-for-object-categorization",
        "Leibe and Schiele, Analyzing Appearance and Contour Based Methods for Object "
        "Categorization, CVPR 2003",
        archives=archives_under(
            "https://datasets.d2.mpi-inf.mpg.de/eth80/",
            {
                "eth80-cropped256.tgz": "sha256:"
                "3552a8199bbf011bcc795364496430dbf936816f89b96ddb7a28af67cc6e6c95"
            },
            1000 * MB,
        ),
        size="not known; at most 1 GB",
        unpacked_bytes=2000 * MB,
    ),
    stand_in=stand_in,
)
