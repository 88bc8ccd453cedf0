"""HAPT: long recordings of a phone's two sensors, with marked activities and changes of posture."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.synthetic.files import write
from graslab.errors import UserError
from graslab.formats.array_files import read_array
from graslab.formats.files import find
from graslab.formats.tables import Table
from graslab.formats.text import read_rows

ACTIVITIES = ["walking", "upstairs", "downstairs", "sitting", "standing", "lying"]
ACTIVITIES += ["stand-sit", "sit-stand", "sit-lie", "lie-sit", "stand-lie", "lie-stand"]
LAST_TRAINING_PERSON, RECORDINGS = 21, 61


def index(root: Path) -> pd.DataFrame:
    """A row for each event of `labels.txt`. Its six channels are `acc`'s and then `gyro`'s."""
    files, rows = {path.name: path for path in find(root)}, []
    names = [name for name in files if re.fullmatch(r"acc_exp\d+_user\d+\.txt", name)]
    marks = np.array(read_rows(files["labels.txt"]) if "labels.txt" in files else [], int)
    for name in names if len(marks) else []:
        if (twin := name.replace("acc", "gyro")) not in files:
            raise UserError(f"{root}: {twin} is missing. Unpack it there too.")
        values = Table.of_array(np.hstack([read_array(files[own]).values for own in (name, twin)]))
        experiment, person = map(int, re.findall(r"\d+", name))
        whole = {
            "path": files[name],
            "_values": values,
        }
        whole |= {
            "person": str(person),
            "split": "train" if person <= LAST_TRAINING_PERSON else "test",
        }
        for _, _, activity, first, last in (row for row in marks if row[0] == experiment):
            sample = f"{name[4:-4]}:{first}-{last}"
            event = {"sample": sample, "_title": sample, "_span": (int(first) - 1, int(last))}
            rows.append(whole | event | {"label": ACTIVITIES[activity - 1]})
    table = pd.DataFrame(rows)
    if 0 < len(names) < RECORDINGS:
        table["substitute"] = f"{len(names)} of the {RECORDINGS} recordings"
    return table


def stand_in(root: Path, random: Generator) -> None:
    """Noisy waves, whose frequency tells the activity."""
    marks = []
    for experiment, person in enumerate([1, 3, 22], 1):
        activities = random.permutation(6) % 3 + 1
        phases = np.cumsum(activities.repeat(40))[:, None] / 3 + np.arange(3)
        marks += [
            f"{experiment} {person} {a} {40 * k + 1} {40 * k + 40}\n"
            for k, a in enumerate(activities)
        ]
        for sensor in ("acc", "gyro"):
            rows = (np.sin(phases) + random.normal(0, 0.2, phases.shape)).round(3).astype(str)
            name = f"RawData/{sensor}_exp{experiment:02d}_user{person:02d}.txt"
            write(root / name, "\n".join(map(" ".join, rows)))
    write(root / "RawData/labels.txt", "".join(marks))


DATA_SET = DataSet(
    folder="hapt",
    index=index,
    kind="series",
    samples=1214,
    classes=len(ACTIVITIES),
    needs="RawData, with labels.txt and files such as acc_exp01_user01.txt",
    origin="HAPT (Reyes-Ortiz et al. 2016), from the UCI Machine Learning Repository",
    publication=Publication(
        "https://archive.ics.uci.edu/dataset/341",
        "Reyes-Ortiz, Oneto, Sama, Parra and Anguita, Transition-Aware Human Activity Recognition "
        "Using Smartphones, Neurocomputing 2016",
    ),
    stand_in=stand_in,
)
