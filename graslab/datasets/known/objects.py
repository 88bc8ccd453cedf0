"""Four small data sets of colour pictures of things, each a subset of a larger one."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.synthetic.files import save
from graslab.formats.files import IMAGES, find

GROCERY = "Klasson, Zhang and Kjellstrom 2019", "marcusklasson/GroceryStoreDataset"
PARTS = {  # the classes, the pictures of each, the credit and the repository
    "fruit": (28, 18, *GROCERY),
    "vegetables": (22, 18, *GROCERY),
    "aerial": (7, 30, "RSSCN7, by Zou et al. 2015", "palewithout/RSSCN7"),
    "signs": (20, 15, "GTSRB, by Stallkamp et al. 2011", "Zascosium/XAI"),
}


def index(name: str, root: Path) -> pd.DataFrame:
    """List the pictures under `<name>/train/<class>` and `<name>/test/<class>`."""
    return pd.DataFrame(
        {"path": path, "label": path.parts[-2], "split": path.parts[-3]}
        for path in find(root, IMAGES)
        if path.parts[-4:-2] in [(name, "train"), (name, "test")]
    )


def stand_in(name: str, root: Path, random: Generator) -> None:
    """Write synthetic pictures, which are a noisy patchwork of colours for each class."""
    patchworks = random.uniform(40, 210, (3, 4, 4, 3)).repeat(8, axis=1).repeat(8, axis=2)
    for split, label, k in product(["train", "test"], range(len(patchworks)), range(3)):
        picture = random.normal(patchworks[label], 15).clip(0, 255).astype(np.uint8)
        save(root / name / split / f"class{label}" / f"{k}.png", picture)


DATA_SETS = {
    f"objects_{name}": DataSet(
        folder="objects",
        index=partial(index, name),
        kind="image",
        samples=classes * pictures,
        classes=classes,
        needs=f"{name}/train/<class>/<picture>, and the same under test",
        origin=f"a part of the data of {credit}: github.com/{repository}",
        publication=Publication(f"https://github.com/{repository}", credit),
        stand_in=partial(stand_in, name),
    )
    for name, (classes, pictures, credit, repository) in PARTS.items()
}
