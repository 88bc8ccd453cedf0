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
    """Return the folder of the results that come with graslab.

    It is inside an installed package, or beside the package in a clone.
    """
    return PACKAGE / "stored" if (PACKAGE / "stored").is_dir() else PACKAGE.parent / "results"


@dataclass(frozen=True)
class ResultsStore:
    """The user's results and those that come with graslab, each by the name of its config.

    Attributes:
        own: The results that the user ran, in `folder`.
        shipped: graslab's results, used where the user has none and for methods that theirs lack.
    """

    folder: Path
    own: dict[str, Result]
    shipped: dict[str, Result]

    @classmethod
    def open(cls, folder: Path, only_own: bool = False) -> Self:
        """Find the user's results in `folder` and, unless `only_own`, those shipped with graslab.

        A clone keeps both in one folder, so they are told apart by their files. The shipped results
        are left out if all the user's are on synthetic data.
        """
        stored = {} if only_own else folders.find(shipped_folder())
        known = shipped.names("configs")
        ours = {}
        for name, result in stored.items():
            if name in known:
                ours[name] = Result(result.folder, _is_shipped(result.folder))
        beside = tuple(result for result in ours.values() if result.is_shipped)
        own = {}
        for name, result in folders.find(folder).items():
            if not _is_shipped(result.folder):
                own[name] = Result(result.folder, beside=beside)
        store = cls(folder, own, ours)
        return cls(folder, own, {}) if store.is_synthetic else store

    @property
    def results(self) -> dict[str, Result]:
        """All results, sorted by name. A user's result hides a shipped one of the same name."""
        return dict(sorted((self.shipped | self.own).items()))

    def named(self, name: str) -> Result:
        results = self.results
        if name not in results:
            raise UserError(
                f"There is no result '{name}' in {self.folder}. {suggest(name, results)}"
            )
        return results[name]

    @property
    def is_synthetic(self) -> bool:
        """True if the user's folder holds results, and all of them are on generated data."""
        return bool(self.own) and all(result.record.synthetic for result in self.own.values())


def _is_shipped(folder: Path) -> bool:
    """Tell whether a folder holds a result that comes with graslab.

    Such a folder has the shipped record, and lacks the predictions that every run writes.
    """
    original = shipped_folder() / folder.name / "run.json"
    if (folder / "predictions.csv").exists() or not original.is_file():
        return False
    return folders.file_digest(original) == folders.file_digest(folder / "run.json")


def whose(results: Sequence[Result]) -> str:
    """Say in a sentence which of these results are the user's and which come with graslab."""
    own = []
    for result in results:
        if not result.is_shipped:
            methods = list(result.summary["method"].unique())
            own.append(f"{result.folder.name} ({some(methods, 8)})")
    if not results:
        return "There are no results to show."
    if not own:
        return "These are the stored results that come with graslab, and not your own."
    if len(own) == len(results):
        return "These are your own results."
    return f"Your own results are {some(own, 8)}. The others come with graslab."
