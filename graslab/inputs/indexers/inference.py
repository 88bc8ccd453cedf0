"""What the indexers have inferred about a user's data, what they left out, and what they ask."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from graslab.errors import Questions, some
from graslab.inputs.reader_options import ReaderOptions


@dataclass
class Inference:
    """The state that the indexers share: the reader options so far, remarks and questions.

    A file's format, names and structure may decide an option. The statistics of its values may only
    suggest an answer, which the user is asked to confirm.

    Attributes:
        options: What the user stated, and what has been inferred so far.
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
        """Set some of the reader options."""
        self.options = self.options.updated(**keys)

    def assign(self, **roles: Any) -> None:
        """Set the roles of some columns, such as `label` or `clock`, in the reader options."""
        self.record(columns=self.options.columns.with_roles(**roles))

    def leave_out(self, things: str, names: Sequence[str]) -> None:
        """Add a remark that names the things that were left out, if there are any."""
        if names:
            self.remarks.append(f"Left out {things}: {some(names, 5)}.")

    def leave_out_files(self, reason: str, names: Sequence[str]) -> None:
        """Add a remark that counts and names the files that were left out, if there are any."""
        if names:
            self.remarks.append(on_left_out(names, "file", reason))

    def ask(self, doubt: str, key: str, likelier: str) -> None:
        """Queue a question for the user about the option `key`, with its likelier answer.

        The indexer goes on with that answer, so that `close` can raise all the questions at once.
        """
        self._doubts.append(doubt)
        self._answers[key] = likelier

    def close(self) -> None:
        """Raise the queued questions as one `Questions` error, if there are any."""
        if self._doubts:
            raise Questions(self._doubts, self._answers)

    def rows_of(self, values: Sequence[Any], attributes: dict[str, list[str]]) -> pd.DataFrame:
        """Make an index's table for samples whose values are in memory, with a row for each."""
        count = len(values)
        defaults = {"label": [""] * count, "sample": [str(k + 1) for k in range(count)]}
        contents = {"kind": self.options.kind, "_values": pd.Series(values, dtype=object)}
        table = pd.DataFrame(defaults | attributes | contents, dtype=object)
        if "split" in table:
            table["split"] = table["split"].str.lower()
        if "sample" in attributes and table["sample"].duplicated().any():
            # The parts of one recording must never be compared with each other.
            recordings = table["sample"] + "/" + table.get("person", "")
            parts = table.columns.intersection(["label", "person", "split"])
            table["sample"] = table[[*parts, "sample"]].agg("/".join, axis=1)
            table["_recording"] = recordings
        return table


def on_left_out(names: Sequence[str], thing: str, reason: str) -> str:
    """Write the remark that counts what was left out for one reason, and names the first few."""
    things = thing if len(names) == 1 else f"{thing}s"
    return f"Left out {len(names):,} {things} ({reason}): {some(names, 5)}."
