"""The results that tables and reports draw on: the user's, and those that come with graslab."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from graslab.config import shipped
from graslab.digests import PACKAGE
from graslab.errors import UserError, some, suggest
from graslab.results import folders
from graslab.results.folders import Result


def shipped_folder() -> Path:
    """Inside an installed package, or beside it in a clone."""
    return PACKAGE / "stored" if (PACKAGE / "stored").is_dir() else PACKAGE.parent / "results"


@dataclass(frozen=True)
class ResultsStore:
    """Results by their configs' names.

    Attributes:
        own: Those that the user ran, in `folder`.
        shipped: Those to use where the user has none, and for the methods that theirs lack.
    """

    folder: Path
    own: dict[str, Result]
    shipped: dict[str, Result]

    @classmethod
    def open(cls, folder: Path, only_own: bool = False) -> Self:
        """A clone keeps graslab's results where the user's go, so each is told by its files."""
        stored = {} if only_own else folders.find(shipped_folder())
        known = shipped.names("configs")
        ours = {n: Result(r.folder, _is_shipped(r.folder)) for n, r in stored.items() if n in known}
        own = {
            name: Result(result.folder, beside=tuple(r for r in ours.values() if r.is_shipped))
            for name, result in folders.find(folder).items()
            if not _is_shipped(result.folder)
        }
        store = cls(folder, own, ours)
        return cls(folder, own, {}) if store.is_synthetic else store

    @property
    def results(self) -> dict[str, Result]:
        return dict(sorted((self.shipped | self.own).items()))

    def named(self, name: str) -> Result:
        if name not in (results := self.results):
            raise UserError(
                f"There is no result '{name}' in {self.folder}. {suggest(name, results)}"
            )
        return results[name]

    @property
    def is_synthetic(self) -> bool:
        """Whether the user's folder holds results, and all are on generated data."""
        return bool(self.own) and all(result.record.synthetic for result in self.own.values())


def _is_shipped(folder: Path) -> bool:
    """It has the shipped record, and lacks the predictions that every run writes."""
    original = shipped_folder() / folder.name / "run.json"
    if (folder / "predictions.csv").exists() or not original.is_file():
        return False
    return folders.file_digest(original) == folders.file_digest(folder / "run.json")


def whose(results: Sequence[Result]) -> str:
    """A sentence for a reader of figures that come from these results."""
    own = [
        f"{result.folder.name} ({some(list(result.summary['method'].unique()), 8)})"
        for result in results
        if not result.is_shipped
    ]
    if not results:
        return "There are no results to show."
    if not own:
        return "These are the stored results that come with graslab, and not your own."
    if len(own) == len(results):
        return "These are your own results."
    return f"Your own results are {some(own, 8)}. The others come with graslab."
