"""Predictions that were made elsewhere, as the scores of a trial.

The file has the columns `probe` and `predicted`. It also needs `split` or `repeat` wherever one
probe is asked about in several.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from graslab.errors import UserError, some
from graslab.evaluation.trials import NEIGHBOURS_APART, WITH_NEIGHBOURS, Trial
from graslab.formats.tables import read_table
from graslab.steps import Scores

NEEDED = ["probe", "predicted"]


@dataclass(frozen=True)
class PredictionFile:
    path: Path
    table: pd.DataFrame

    @classmethod
    def read(cls, path: Path, trials: list[Trial]) -> Self:
        """It is checked against every trial, so that a fault shows before anything is computed."""
        read = read_table(path, is_text=lambda name: True, required=NEEDED)
        table = pd.DataFrame({name: read.texts(name) for name in read.names})
        asked = [
            (_protocols_split(trial), probe.name) for trial in trials for probe in trial.probes
        ]
        needed = list(NEEDED)
        if len(set(asked)) > len({name for _, name in asked}):
            needed.append("split")
        if any(trial.repeat for trial in trials):
            needed.append("repeat")
        if lacking := [name for name in needed if name not in table]:
            raise UserError(
                f"{path}: lacks the column '{lacking[0]}'. It needs {', '.join(needed)}."
            )
        file = cls(path, table)
        for trial in trials:
            file.classes_in(trial)
        return file

    def classes_in(self, trial: Trial) -> np.ndarray:
        """The place of each probe's predicted label among the gallery's sorted labels."""
        rows, where = self.table, f"in the split '{trial.split}', repeat {trial.repeat}"
        is_named = "split" in rows and (rows["split"] == trial.split).any()
        split = trial.split if is_named else _protocols_split(trial)
        for column, value in (("split", split), ("repeat", str(trial.repeat))):
            rows = rows[rows[column] == value] if column in rows else rows
        if repeated := list(rows["probe"][rows["probe"].duplicated()]):
            raise UserError(f"{self.path}: has several predictions {where} for {some(repeated)}.")
        predicted = rows.set_index("probe")["predicted"].reindex([p.name for p in trial.probes])
        if missing := list(predicted.index[predicted.isna()]):
            raise UserError(f"{self.path}: has no prediction {where} for {some(missing)}.")
        classes = sorted({sample.label for sample in trial.gallery})
        places = pd.Index(classes).get_indexer(pd.Index(predicted))
        if unknown := list(predicted[places < 0].unique()):
            raise UserError(
                f"{self.path}: predicts {some(unknown)}, but the classes are {some(classes)}."
            )
        return places

    def scores(self, trial: Trial) -> Scores:
        """0 for the predicted class, and 1 for all others."""
        _, first_of_class = np.unique(trial.class_numbers()[1], return_index=True)
        distances = 1.0 * np.not_equal.outer(self.classes_in(trial), np.arange(len(first_of_class)))
        return Scores(distances, np.tile(first_of_class, (len(distances), 1)))


def _protocols_split(trial: Trial) -> str:
    return trial.split.removesuffix(WITH_NEIGHBOURS).removesuffix(NEIGHBOURS_APART)
