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
from graslab.evaluation.trials import Trial
from graslab.formats.tables import read_table
from graslab.steps import Scores

REQUIRED_COLUMNS = ["probe", "predicted"]


@dataclass(frozen=True)
class PredictionFile:
    """A table of class predictions that were made outside graslab, with the path of its file."""

    path: Path
    table: pd.DataFrame

    @classmethod
    def read(cls, path: Path, trials: list[Trial]) -> Self:
        """Read a file of predictions, and check that it covers every trial.

        Checking here shows a fault before anything is computed.
        """
        read = read_table(path, is_text=lambda name: True, required=REQUIRED_COLUMNS)
        table = pd.DataFrame({name: read.texts(name) for name in read.names})
        asked = []
        for trial in trials:
            asked += [(trial.protocol_split, probe.name) for probe in trial.probes]
        needed = list(REQUIRED_COLUMNS)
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
        """Return the index of each probe's predicted label among the gallery's sorted labels."""
        rows = self.table
        where = f"in the split '{trial.split}', repeat {trial.repeat}"
        is_named = "split" in rows and (rows["split"] == trial.split).any()
        split = trial.split if is_named else trial.protocol_split
        for column, value in (("split", split), ("repeat", str(trial.repeat))):
            if column in rows:
                rows = rows[rows[column] == value]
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
        """Convert a trial's predictions to distances: 0 to the predicted class, 1 to all others."""
        _, first_of_class = np.unique(trial.class_numbers()[1], return_index=True)
        distances = 1.0 * np.not_equal.outer(self.classes_in(trial), np.arange(len(first_of_class)))
        return Scores(distances, np.tile(first_of_class, (len(distances), 1)))
