"""The Virus image sets."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import MB, DataSet, Publication, archives_under
from graslab.datasets.synthetic.files import save
from graslab.formats.files import IMAGES, find, stem

PAGE = "https://github.com/chenchkx/Virus"


def index(root: Path) -> pd.DataFrame:
    """List the pictures, whose paths are `<class>/<set>/<number>.png` with three numbers."""
    rows = {}
    for path in find(root, IMAGES):
        label = path.parent.parent.name
        group = path.parent.name
        key = (label, group, stem(path))
        if all(map(str.isdigit, key)):
            rows[key] = {"path": path, "label": label, "set": f"{label}/{group}"}
    return pd.DataFrame(rows.values())


def stand_in(root: Path, random: Generator) -> None:
    """Write synthetic pictures: noisy, rotated rings, whose class is their number of spikes."""
    y, x = np.mgrid[-20:21, -20:21]
    ring = np.exp(-(((np.hypot(x, y) - 11) / 4) ** 2))
    angles = np.arctan2(y, x)
    for label, group, number in product(range(1, 5), range(1, 6), range(1, 9)):
        spikes = np.cos((3 + label) * angles + random.uniform(0, 2 * np.pi))
        image = 110 + ring * (40 + 35 * spikes) + random.normal(0, 8, ring.shape)
        save(root / f"{label}/{group}/{number}.png", image.clip(0, 255).astype(np.uint8))


DATA_SET = DataSet(
    folder="virus",
    index=index,
    kind="image",
    samples=1500,
    classes=15,
    needs="pictures such as 1/1/1.png, in a folder a class and then a folder a set",
    origin="Virus (Kylberg et al. 2011), as sets by Chen et al.: github.com/chenchkx/Virus",
    publication=Publication(
        PAGE,
        "Kylberg, Uppstrom and Sintorn, CIARP 2011; for the sets, Chen, Ren, Wu and Kittler, "
        "Pattern Recognition 2020",
        archives=archives_under(
            f"{PAGE}/archive/", {"734da88650edbd862b1dc9b4b6d588051212eb7e.tar.gz": ""}, 20 * MB
        ),
        size="about 2 MB",
        unpacked_bytes=50 * MB,
        content="67b3db0bcaf3e1a6bec4aeedb290ced6",
    ),
    stand_in=stand_in,
)
