"""What the indexers have settled about a user's data, what they left out, and what they ask."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from graslab.errors import Questions, some
from graslab.inputs.reader_options import ReaderOptions


@dataclass
class Inference:
    """Formats, names and structure may settle a key. The statistics of values may only suggest.

    Attributes:
        options: What the user stated, and what has been settled so far.
        labelled: Whether every sample must have a label.
        infers: False for queries and additions, which are read as their gallery is.
        are_declared: Whether the data's format says that all its columns are channels.
    """

    options: ReaderOptions
    labelled: bool = True
    infers: bool = True
    are_declared: bool = False
    remarks: list[str] = field(default_factory=list)
    _doubts: list[str] = field(default_factory=list)
    _answers: dict[str, str] = field(default_factory=dict)

    def record(self, **keys: Any) -> None:
        self.options = self.options.updated(**keys)

    def assign(self, **roles: Any) -> None:
        self.record(columns=self.options.columns.with_roles(**roles))

    def leave_out(self, things: str, names: Sequence[str]) -> None:
        if names:
            self.remarks.append(f"Left out {things}: {some(names, 5)}.")

    def leave_out_files(self, reason: str, names: Sequence[str]) -> None:
        if names:
            self.remarks.append(on_left_out(names, "file", reason))

    def ask(self, doubt: str, key: str, likelier: str) -> None:
        """The indexer goes on with the likelier answer, so that all questions come at once."""
        self._doubts.append(doubt)
        self._answers[key] = likelier

    def close(self) -> None:
        if self._doubts:
            raise Questions(self._doubts, self._answers)

    def rows_of(self, values: Sequence[Any], attributes: dict[str, list[str]]) -> pd.DataFrame:
        """A row for each sample that lies in one file, or in memory."""
        count = len(values)
        defaults = {"label": [""] * count, "sample": [str(k + 1) for k in range(count)]}
        contents = {"kind": self.options.kind, "_values": pd.Series(values, dtype=object)}
        table = pd.DataFrame(defaults | attributes | contents, dtype=object)
        if "split" in table:
            table["split"] = table["split"].str.lower()
        if "sample" in attributes and table["sample"].duplicated().any():
            recordings = (
                table["sample"] + "/" + table.get("person", "")
            )  # whose parts must not meet
            parts = table.columns.intersection(["label", "person", "split"])
            table["sample"] = table[[*parts, "sample"]].agg("/".join, axis=1)
            table["_recording"] = recordings
        return table


def on_left_out(names: Sequence[str], thing: str, reason: str) -> str:
    """Count the files or samples that were left out for one reason, and name the first few."""
    things = thing if len(names) == 1 else f"{thing}s"
    return f"Left out {len(names):,} {things} ({reason}): {some(names, 5)}."
