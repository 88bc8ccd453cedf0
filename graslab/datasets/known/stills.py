"""Six small data sets of single pictures, mostly not aligned faces, each with a fixed `split`."""

from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.datasets.known import eth80, virus
from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.synthetic.files import write
from graslab.formats.files import find
from graslab.inputs.indexers import whole
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import ReaderOptions

PAGE = "https://github.com/yuzhounh/Face-databases"
FILES = {  # the classes, the pictures of each, how many of those are the gallery, and the credit
    "GT": (50, 15, 2, "Nefian, the Georgia Tech face database"),
    "UMIST": (20, 19, 3, "Graham and Allinson 1998"),
    "Yale": (15, 11, 1, "Belhumeur, Hespanha and Kriegman 1997"),
    "BDL": (36, 39, 5, "the Binary Alphadigits"),
}
SET_SIZE = 3  # pictures in a triple
GALLERY_SETS = 2  # triples of each class in the gallery
PROBE_STEP = 3  # one in this many of the images outside the gallery is a probe


def index(name: str, gallery: int, root: Path) -> pd.DataFrame:
    """List the pictures in `<name>.mat`. The first `gallery` of each class are the gallery.

    For methods on image sets, every three pictures in a row form a `triple`, and `triple_split`
    divides those into gallery and probes.
    """
    files = [path for path in find(root) if path.name.lower() == f"{name.lower()}.mat"]
    if not files:
        return pd.DataFrame()
    options = ReaderOptions(kind="image", axes=["height", "width", "sample"])
    table = whole.index(files[0], Inference(options)).drop(columns="left_out")
    place_in_class = table.groupby("label").cumcount()
    table["split"] = np.where(place_in_class < gallery, "gallery", "probes")
    table["triple"] = table["label"] + "/" + (1 + place_in_class // SET_SIZE).astype(str)
    is_whole = table.groupby("triple")["label"].transform("size") == SET_SIZE
    triple_split = np.where(place_in_class < GALLERY_SETS * SET_SIZE, "gallery", "probes")
    return table.assign(triple_split=np.where(is_whole, triple_split, "unused"))


def taken_apart(data_set: DataSet, sets: str, gallery: int, root: Path) -> pd.DataFrame:
    """List a data set of image sets as single images, split into gallery and probes.

    The column `sets` names each image's set. The first `gallery` sets of a class are the gallery,
    and every third of the other images is a probe. The images of one set are alike, so that column
    is renamed `person`, and cross-validation leaves them out together.
    """
    table = data_set.index(root)
    if table.empty:
        return table
    number = table.groupby("label")[sets].transform(lambda names: pd.factorize(names)[0])
    table["split"] = np.where(number < gallery, "gallery", "unused")
    table.loc[table.index[number >= gallery][::PROBE_STEP], "split"] = "probes"
    return table.rename(columns={sets: "person"})


def stand_in(name: str, root: Path, random: Generator) -> None:
    """Write a synthetic `<name>.mat`, with a coarse pattern for each class, shifted and noisy."""
    from scipy.io import savemat

    patterns = random.uniform(40, 210, (3, 5, 4))
    pictures = []
    labels = []
    for label, _ in product(range(len(patterns)), range(9)):
        enlarged = np.kron(patterns[label], np.ones((5, 5)))
        shifted = np.roll(enlarged, random.integers(-2, 3, 2).tolist(), (0, 1))
        pictures.append(shifted + random.normal(0, 15, shifted.shape))
        labels.append([label + 1])
    content = BytesIO()
    savemat(content, {"x": np.dstack(pictures).clip(0, 255).astype(np.uint8), "label": labels})
    write(root / f"{name}.mat", content.getvalue())


DATA_SETS = {
    f"stills_{name.lower()}": DataSet(
        folder="stills",
        index=partial(index, name, gallery),
        kind="image",
        samples=classes * pictures,
        classes=classes,
        needs=f"{name}.mat, with the variables x and label",
        origin=f"{credit}, as a MATLAB file: github.com/yuzhounh/Face-databases",
        publication=Publication(PAGE, credit),
        stand_in=partial(stand_in, name),
    )
    for name, (classes, pictures, gallery, credit) in FILES.items()
} | {
    "stills_virus": replace(virus.DATA_SET, index=partial(taken_apart, virus.DATA_SET, "set", 1)),
    "stills_eth80": replace(
        eth80.DATA_SET, index=partial(taken_apart, eth80.DATA_SET, "object", 2)
    ),
}
