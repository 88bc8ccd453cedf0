"""Reading the folder of one result."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from graslab import digests
from graslab.errors import UserError
from graslab.results.record import FORMAT, HIT, SURVIVES, Part, Record, migrated

TEXT_COLUMNS = ["method", "split", "label", "file", "marks", "chosen", "method_a", "method_b"]
TEXT_COLUMNS += ["probes"]
RATE = {"n": int, "correct": int, "rank1": float, "ci_low": float, "ci_high": float}
COLUMNS: dict[str, dict[str, type]] = {  # that each table must have, and their types
    "summary.csv": {"method": str, "split": str, **RATE, "absent": int, "file": str, "marks": str},
    "classes.csv": {"method": str, "split": str, "label": str, **RATE},
    "predictions.csv": {"probe": str, "label": str, "predicted": str, "match": str},
    "paired.csv": {"split": str, "method_a": str, "method_b": str, "probes": str}
    | {"a_better": int, "b_better": int, "p": float},
}
# What format 1 wrote. Its records do not list their files.
FORMAT_1_FILES = ["summary.csv", "predictions.csv", "classes.csv", "paired.csv", "curves.json"]
FORMAT_1_FILES += ["sweep.png", "separation.png", "confusion/*", "distances/*.npz", "crops/*.png"]

Curve = tuple[list[float], list[float]]


class Curves(Part):
    """Of one row of the summary."""

    cmc: Curve
    roc: Curve | None = None
    open_set: Curve | None = None
    range: tuple[float, float] | None = None
    histograms: Curve | None = None


def file_digest(path: Path) -> str:
    """The line ends of text do not count, as git may change them."""
    if path.suffix in (".csv", ".json"):
        return digests.of_bytes(path.read_bytes().replace(b"\r\n", b"\n"))[:12]
    return digests.of_file(path)[:12]


@dataclass(frozen=True)
class Result:
    """Each file is checked as it is read: one that is damaged or altered is an error."""

    folder: Path
    is_shipped: bool = False  # whether it comes with graslab, and so is not the user's
    beside: tuple["Result", ...] = field(default=(), compare=False, repr=False)  # those that do

    @property
    def rivals(self) -> list["Result"]:
        """For a result of the user's, graslab's own on the same benchmark."""
        return [other for other in self.beside if other.record.benchmark == self.record.benchmark]

    @cached_property
    def record(self) -> Record:
        with self._reading("run.json") as path:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise UserError(f"{path} was written by a later graslab. Upgrade to read it.")
            return Record.model_validate(migrated(stored))

    @cached_property
    def summary(self) -> pd.DataFrame:
        with self._checked("summary.csv"):
            table = self._table("summary.csv")
            self._check_sums(table)
            return table

    @cached_property
    def curves(self) -> dict[str, Curves]:
        """By the `file` of each row of the summary."""
        if not (self.folder / "curves.json").exists():
            return {}
        with self._checked("curves.json") as path:
            stored = TypeAdapter(dict[str, Curves]).validate_json(path.read_bytes())
            return {file: stored[file] for file in self.summary["file"]}

    @cached_property
    def hits(self) -> pd.DataFrame:
        """Which probes each method got right, and what they share. Format 3 added it."""
        with self._checked("hits.csv") as path:
            names = pd.read_csv(path, nrows=0).columns
            text = [name for name in names if not name.startswith((HIT, SURVIVES))]
            table = pd.read_csv(path, dtype=dict.fromkeys(text, str), na_filter=False)
            return table.assign(split=table["split"].str.removeprefix("'"))

    def table(self, name: str) -> pd.DataFrame | None:
        """One of the other CSV files, if this copy of the result has it."""
        if not (self.folder / name).exists():
            return None
        with self._checked(name):
            return self._table(name)

    def confusion(self, file: str) -> pd.DataFrame | None:
        if not (self.folder / (name := f"confusion/{file}.csv")).exists():
            return None
        with self._checked(name) as path:
            table = pd.read_csv(path, header=None, skiprows=1, dtype={0: str}, na_filter=False)
            true = table[0].str.removeprefix("'").tolist()
            return pd.DataFrame(table.iloc[:, 1:].to_numpy(int), true, self.record.classes)

    def is_whole(self, wanted: str) -> bool:
        """Whether this is that result, with every file as it was written."""
        try:
            return self.record.digest == wanted and self.contents() == self.record.files
        except UserError:
            return False

    def own_files(self) -> list[str]:
        """Those that its run wrote and that are still there, but for the record."""
        names = list(self.record.files)
        if self.record.format == 1:
            paths = (path for pattern in FORMAT_1_FILES for path in self.folder.glob(pattern))
            names = [path.relative_to(self.folder).as_posix() for path in paths]
        return [name for name in names if (self.folder / name).is_file()]

    def contents(self) -> dict[str, str]:
        return {name: file_digest(self.folder / name) for name in self.own_files()}

    def _table(self, name: str) -> pd.DataFrame:
        text = [*TEXT_COLUMNS, *self.record.config.sweep]
        text += [column for column, kind in COLUMNS[name].items() if kind is str]
        types = dict.fromkeys(text, str)
        table = pd.read_csv(self.folder / name, dtype=types, keep_default_na=False, na_values=[""])
        for column in table.columns.intersection(text):
            table[column] = table[column].fillna("").astype(str).str.removeprefix("'")
        required = COLUMNS[name] | dict.fromkeys(self.record.config.sweep, str)
        if lacking := [column for column in required if column not in table]:
            raise ValueError(f"it has no column '{lacking[0]}'")
        return table.astype(required)

    def _check_sums(self, summary: pd.DataFrame) -> None:
        """What can be told without a digest, which format 1 lacks."""
        rows = len(self.record.config.methods) * len(self.record.data.counts)
        if len(summary) != rows:
            raise ValueError(f"it has {len(summary)} of its {rows} rows")
        rate, low, high = (summary[column] for column in ("rank1", "ci_low", "ci_high"))
        is_quotient = np.allclose(rate, 100 * summary["correct"] / summary["n"], atol=1e-3)
        if not (is_quotient and rate.between(low, high).all() and summary["file"].all()):
            raise ValueError("its rates do not agree with its counts")

    @contextmanager
    def _checked(self, name: str) -> Iterator[Path]:
        with self._reading(name) as path:
            if self.record.format > 1 and file_digest(path) != self.record.files.get(name):
                raise UserError(
                    f"{path} has been altered or cut short since it was written. Restore it, or "
                    "run its config again."
                )
            yield path

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.folder / name
        except UserError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            reason = str(error)
            if isinstance(error, ValidationError):
                fault = error.errors()[0]
                reason = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
            raise UserError(
                f"{self.folder / name} is missing or damaged ({reason}). Restore it, or move the "
                "folder away and run its config again."
            ) from None


def find(root: Path) -> dict[str, Result]:
    """The results directly under a folder, by config name."""
    folders = {path.parent for path in root.glob("[!.]*/run.json")}
    found = {folder.name: Result(folder) for folder in sorted(folders)}
    for path in root.glob(".*.old/run.json"):  # a run was killed between its two renames
        found.setdefault(path.parent.name[1 : -len(".old")], Result(path.parent))
    return found
