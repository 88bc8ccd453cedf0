"""Eight data sets of time series from the UCR and UEA archives, with their published splits."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.synthetic.files import write
from graslab.formats.files import find, suffix
from graslab.inputs.indexers import whole
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import ReaderOptions

PUBLICATION = Publication(
    "https://www.timeseriesclassification.com",
    "Dau et al., The UCR Time Series Archive, 2018; Bagnall et al., The UEA Multivariate Time "
    "Series Classification Archive, 2018; and each set's own donors",
)
SETS = {  # the numbers of series and of classes in each
    "ACSF1": (200, 10),
    "ArrowHead": (211, 3),
    "BasicMotions": (80, 4),
    "GunPoint": (200, 2),
    "ItalyPowerDemand": (1096, 2),
    "JapaneseVowels": (640, 9),
    "OSULeaf": (442, 6),
    "PickupGestureWiimoteZ": (100, 10),
}


def index(name: str, root: Path) -> pd.DataFrame:
    """List the series of one data set, with a `split` of `train` or `test`.

    A series that is in both splits stays in both.
    """
    training = {suffix(path): path for path in find(root) if path.stem == f"{name}_TRAIN"}
    forms = [form for form in whole.BEST_FORMS if form in training]
    if not forms:
        return pd.DataFrame()
    table = whole.index(training[forms[0]], Inference(ReaderOptions(kind="series")))
    return table.drop(columns="left_out") if "split" in table else pd.DataFrame()


def stand_in(name: str, root: Path, random: Generator) -> None:
    """Write synthetic series in UCR's layout: noisy waves, whose class is their frequency.

    Their phase is random.
    """
    for split in ("TRAIN", "TEST"):
        lines = []
        for label, _ in product(range(1, 4), range(4)):
            angles = 2 * np.pi * (label * np.linspace(0, 2, 40) + random.random())
            values = np.sin(angles) + random.normal(0, 0.3, len(angles))
            lines.append("\t".join([str(label), *(f"{value:.4f}" for value in values)]) + "\n")
        write(root / name / f"{name}_{split}.tsv", "".join(lines))


DATA_SETS = {
    f"ucr_{name.lower()}": DataSet(
        folder="ucr",
        index=partial(index, name),
        kind="series",
        samples=samples,
        classes=classes,
        needs=f"{name}_TRAIN and {name}_TEST, as .ts, .tsv, .arff or .txt",
        origin="The UCR and UEA archives of time series: timeseriesclassification.com",
        publication=PUBLICATION,
        stand_in=partial(stand_in, name),
    )
    for name, (samples, classes) in SETS.items()
}
