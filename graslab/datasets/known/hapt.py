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
LAST_TRAINING_PERSON = 21
RECORDINGS = 61


def index(root: Path) -> pd.DataFrame:
    """List a sample for each activity that `labels.txt` marks in a recording.

    Its six channels are the accelerometer's three and then the gyroscope's.
    """
    files = {path.name: path for path in find(root)}
    rows = []
    names = [name for name in files if re.fullmatch(r"acc_exp\d+_user\d+\.txt", name)]
    annotations = np.array(read_rows(files["labels.txt"]) if "labels.txt" in files else [], int)
    annotated_names = names if len(annotations) else []
    for name in annotated_names:
        gyro_name = name.replace("acc", "gyro")
        if gyro_name not in files:
            raise UserError(f"{root}: {gyro_name} is missing. Unpack it there too.")
        sensors = [read_array(files[own]).values for own in (name, gyro_name)]
        values = Table.of_array(np.hstack(sensors))
        experiment, person = map(int, re.findall(r"\d+", name))
        recording = {
            "path": files[name],
            "_values": values,
            "person": str(person),
            "split": "train" if person <= LAST_TRAINING_PERSON else "test",
        }
        for _, _, activity, first, last in (row for row in annotations if row[0] == experiment):
            sample = f"{name[4:-4]}:{first}-{last}"
            event = {"sample": sample, "_title": sample, "_span": (int(first) - 1, int(last))}
            rows.append(recording | event | {"label": ACTIVITIES[activity - 1]})
    table = pd.DataFrame(rows)
    if 0 < len(names) < RECORDINGS:
        table["substitute"] = f"{len(names)} of the {RECORDINGS} recordings"
    return table


def stand_in(root: Path, random: Generator) -> None:
    """Write synthetic recordings in HAPT's layout: noisy waves, whose frequency is the activity."""
    annotations = []
    for experiment, person in enumerate([1, 3, 22], 1):
        activities = random.permutation(6) % 3 + 1
        phases = np.cumsum(activities.repeat(40))[:, None] / 3 + np.arange(3)
        annotations += [
            f"{experiment} {person} {a} {40 * k + 1} {40 * k + 40}\n"
            for k, a in enumerate(activities)
        ]
        for sensor in ("acc", "gyro"):
            rows = (np.sin(phases) + random.normal(0, 0.2, phases.shape)).round(3).astype(str)
            name = f"RawData/{sensor}_exp{experiment:02d}_user{person:02d}.txt"
            write(root / name, "\n".join(map(" ".join, rows)))
    write(root / "RawData/labels.txt", "".join(annotations))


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
