"""Writing the tables and matrices of a result."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.evaluation.trials import Trial
from graslab.inputs.groups import allowed
from graslab.results.csv_text import csv_text, rows_text
from graslab.results.folders import file_digest
from graslab.results.outcomes import Outcome, hits, paired
from graslab.results.record import Record, json_text
from graslab.steps import Scores

MISTAKES = "mistakes.png"
SHOWN_MISTAKES = 6
LAST_LATIN = "\u017f"  # the last character of Latin Extended-A
ALL_ROWS_UP_TO = 2000  # classes; past this, a confusion matrix has only the rows with probes


def write_tables(folder: Path, outcomes: Sequence[Outcome], record: Record) -> None:
    """Write a run's CSV tables, curves and confusion matrices into its result folder."""
    summary = pd.DataFrame(outcome.summary() for outcome in outcomes).round(4)
    summary["file"] = [outcome.file for outcome in outcomes]
    if "chosen" in summary:
        record.selected = summary.dropna(subset="chosen").set_index("file")["chosen"].to_dict()
    summary["marks"] = [record.marks(outcome.split) for outcome in outcomes]
    predictions = pd.concat([outcome.predictions for outcome in outcomes])
    predictions["rank"] = predictions["rank"].replace(np.inf, np.nan).astype("Int64")
    class_rows: list[dict[str, Any]] = []
    for outcome in outcomes:
        class_rows.extend(outcome.per_class())
    tables = {
        "summary": summary,
        "predictions": predictions,
        "hits": hits(outcomes),
        "strangers": pd.concat([outcome.strangers for outcome in outcomes]),
        "classes": pd.DataFrame(class_rows).round(2),
        "paired": pd.DataFrame(paired(outcomes)),
    }
    for name, table in tables.items():
        write_table(folder, name, table)
    _write(folder / "curves.json", json_text({one.file: one.curves() for one in outcomes}))
    for outcome in outcomes:
        text = _confusion_text(outcome.confusion(), record.classes)
        _write(folder / "confusion" / f"{outcome.file}.csv", text)
    if needs_key(record.classes):
        rows = [("number", "label"), *enumerate(record.classes, 1)]
        _write(folder / "confusion" / "key.csv", rows_text(rows))


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    """Write a table of a result as CSV, unless it is empty."""
    if len(table):
        _write(folder / f"{name}.csv", csv_text(table))


def worst_mistakes(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the worst wrong predictions of the first method and split.

    Probes whose true class ranks lowest come first, and then those nearest to their wrong match.
    """
    keys = predictions[["method", "split"]]
    wrong = predictions[(keys == keys.iloc[0]).all(axis=1) & (predictions["correct"] == 0)]
    worst_first = wrong.sort_values(["rank", "distance"], ascending=[False, True])
    return worst_first[worst_first["match"] != ""].drop_duplicates("probe")[:SHOWN_MISTAKES]


def needs_key(classes: list[str]) -> bool:
    """Tell whether a result needs a table from class numbers to labels, to go with its figures.

    It does if any label has non-Latin characters. Fonts may lack those, and figures then number the
    classes.
    """
    return max("".join(classes)) > LAST_LATIN


def write_matrix(path: Path, trial: Trial, scores: Scores) -> None:
    """Write a trial's distance matrix, with the names and labels of its axes, to an .npz file.

    There is a column for each gallery sample, or for each class if a large trial scored classes.
    """
    names = [sample.name for sample in trial.gallery]
    labels = [sample.label for sample in trial.gallery]
    if scores.matches is not None and trial.is_large:
        distances = scores.distances
        labels = sorted(set(labels))
        names = labels
    else:
        distances = scores.by_sample(trial.class_numbers()[1])
        if scores.matches is not None and trial.leaves_out:
            distances[~allowed(trial.probes, trial.gallery)] = np.inf
    path.parent.mkdir(exist_ok=True)
    np.savez(
        path,
        distances=distances,
        scored="samples" if scores.matches is None else "classes",
        probes=[sample.name for sample in trial.probes],
        gallery=names,
        probe_labels=[sample.label for sample in trial.probes],
        gallery_labels=labels,
    )


def write_record(folder: Path, record: Record) -> None:
    """Write `run.json`, after adding to the record the digest of each file that it lacks."""
    paths = {p.relative_to(folder).as_posix(): p for p in sorted(folder.rglob("*")) if p.is_file()}
    new = paths.keys() - record.files.keys() - {"run.json"}
    record.files = record.files | {name: file_digest(paths[name]) for name in sorted(new)}
    _write(folder / "run.json", record.text())


def _confusion_text(counts: Array, classes: list[str]) -> str:
    """Format a confusion matrix as CSV.

    `counts` is sparse: it has three rows, of true classes, predicted classes and counts.
    """
    lines = [rows_text([["true", *classes]])]
    true_classes = range(len(classes)) if len(classes) <= ALL_ROWS_UP_TO else np.unique(counts[0])
    for true in true_classes:
        cells = ["0"] * len(classes)
        for _, predicted, count in counts[:, counts[0] == true].T:
            cells[predicted] = str(count)
        lines.append(rows_text([[classes[true], ""]]).rstrip("\n") + ",".join(cells) + "\n")
    return "".join(lines)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8", newline="")
