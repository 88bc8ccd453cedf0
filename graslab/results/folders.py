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
COLUMNS: dict[str, dict[str, type]] = {  # the columns that each table must have, with their types
    "summary.csv": {"method": str, "split": str, **RATE, "absent": int, "file": str, "marks": str},
    "classes.csv": {"method": str, "split": str, "label": str, **RATE},
    "predictions.csv": {"probe": str, "label": str, "predicted": str, "match": str},
    "suspects.csv": {"sample": str, "label": str, "suggested": str, "score": float},
    "learning.csv": {"per_class": int, "rank1": float, "unit": str},
    "paired.csv": {"split": str, "method_a": str, "method_b": str, "probes": str}
    | {"a_better": int, "b_better": int, "p": float},
}
# The files of a result in format 1, whose record does not list them.
FORMAT_1_FILES = ["summary.csv", "predictions.csv", "classes.csv", "paired.csv", "curves.json"]
FORMAT_1_FILES += ["sweep.png", "separation.png", "confusion/*", "distances/*.npz", "crops/*.png"]

Curve = tuple[list[float], list[float]]


class Curves(Part):
    """The curves and the score histograms of one method on one split."""

    cmc: Curve
    roc: Curve | None = None
    open_set: Curve | None = None
    range: tuple[float, float] | None = None
    histograms: Curve | None = None
    coverage: Curve | None = None  # the share of probes that are answered, and the accuracy
    detection: Curve | None = None  # the ROC curve of two classes
    precision_recall: Curve | None = None


def file_digest(path: Path) -> str:
    """Compute a short digest of a file's contents.

    Line endings in CSV and JSON files are ignored, as git may change them.
    """
    if path.suffix in (".csv", ".json"):
        return digests.of_bytes(path.read_bytes().replace(b"\r\n", b"\n"))[:12]
    return digests.of_file(path)[:12]


@dataclass(frozen=True)
class Result:
    """The stored result of one run, read lazily from its folder.

    Each file is checked as it is read, and one that is damaged or altered raises a UserError.
    """

    folder: Path
    is_shipped: bool = False  # whether it comes with graslab, and so is not the user's
    # For a user's result, the results that come with graslab.
    beside: tuple["Result", ...] = field(default=(), compare=False, repr=False)

    @property
    def rivals(self) -> list["Result"]:
        """The results that come with graslab for the same benchmark as this user's result."""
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
            self._check_summary(table)
            return table

    @cached_property
    def curves(self) -> dict[str, Curves]:
        """The curves of each row of the summary, keyed by that row's `file` column."""
        if not (self.folder / "curves.json").exists():
            return {}
        with self._checked("curves.json") as path:
            stored = TypeAdapter(dict[str, Curves]).validate_json(path.read_bytes())
            return {file: stored[file] for file in self.summary["file"]}

    @cached_property
    def hits(self) -> pd.DataFrame:
        """The table of which probes each method got right, and of the attributes that they share.

        Results before format 3 do not have it.
        """
        with self._checked("hits.csv") as path:
            names = pd.read_csv(path, nrows=0).columns
            text = [name for name in names if not name.startswith((HIT, SURVIVES))]
            table = pd.read_csv(path, dtype=dict.fromkeys(text, str), na_filter=False)
            return table.assign(split=table["split"].str.removeprefix("'"))

    def table(self, name: str) -> pd.DataFrame | None:
        """Read a CSV table such as `classes.csv`, or return None if this result lacks it."""
        if not (self.folder / name).exists():
            return None
        with self._checked(name):
            return self._table(name)

    def confusion(self, file: str) -> pd.DataFrame | None:
        """Read the confusion matrix with this file stem, or return None if the result lacks it."""
        name = f"confusion/{file}.csv"
        if not (self.folder / name).exists():
            return None
        with self._checked(name) as path:
            table = pd.read_csv(path, header=None, skiprows=1, dtype={0: str}, na_filter=False)
            true = table[0].str.removeprefix("'").tolist()
            return pd.DataFrame(table.iloc[:, 1:].to_numpy(int), true, self.record.classes)

    def is_whole(self, wanted: str) -> bool:
        """Tell whether this result has the digest `wanted`, and every file is as it was written."""
        try:
            return self.record.digest == wanted and self.contents() == self.record.files
        except UserError:
            return False

    def own_files(self) -> list[str]:
        """List the files that the run wrote and that still exist, other than `run.json`."""
        names = list(self.record.files)
        if self.record.format == 1:
            paths: list[Path] = []
            for pattern in FORMAT_1_FILES:
                paths.extend(self.folder.glob(pattern))
            names = [path.relative_to(self.folder).as_posix() for path in paths]
        return [name for name in names if (self.folder / name).is_file()]

    def contents(self) -> dict[str, str]:
        """Compute the present digest of each file that the run wrote, by file name."""
        return {name: file_digest(self.folder / name) for name in self.own_files()}

    def _table(self, name: str) -> pd.DataFrame:
        """Parse a CSV table, undo the escaping of its text, and check its required columns."""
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

    def _check_summary(self, summary: pd.DataFrame) -> None:
        """Check that the summary has all its rows, and that its rates agree with its counts.

        This detects damage without a digest, which format 1 lacks.
        """
        rows = len(self.record.config.methods) * len(self.record.data.counts)
        if len(summary) != rows:
            raise ValueError(f"it has {len(summary)} of its {rows} rows")
        rate, low, high = (summary[column] for column in ("rank1", "ci_low", "ci_high"))
        is_quotient = np.allclose(rate, 100 * summary["correct"] / summary["n"], atol=1e-3)
        if not (is_quotient and rate.between(low, high).all() and summary["file"].all()):
            raise ValueError("its rates do not agree with its counts")

    @contextmanager
    def _checked(self, name: str) -> Iterator[Path]:
        """Yield the path of one of the result's files, after checking it against its recorded hash.

        A mismatch, or a failure to read or parse the file within the block, raises a UserError.
        """
        with self._reading(name) as path:
            if self.record.format > 1 and file_digest(path) != self.record.files.get(name):
                raise UserError(
                    f"{path} has been altered or cut short since it was written. Restore it, or "
                    "run its config again."
                )
            yield path

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        """Yield a file's path, and turn any failure to read or parse it into a UserError."""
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
    """Find the results directly under a folder, and return them by config name."""
    folders = {path.parent for path in root.glob("[!.]*/run.json")}
    found = {folder.name: Result(folder) for folder in sorted(folders)}
    for path in root.glob(".*.old/run.json"):  # a run was killed between its two renames
        found.setdefault(path.parent.name[1 : -len(".old")], Result(path.parent))
    return found
