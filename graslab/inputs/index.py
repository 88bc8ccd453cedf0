"""Listing a user's samples."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from graslab.errors import UserError, some
from graslab.formats.files import is_array_file, is_manifest
from graslab.inputs.indexers import folders, manifests, whole
from graslab.inputs.reading import Reading
from graslab.inputs.samples import EYES

OWN = ("folder", "manifest", "file")


@dataclass(frozen=True)
class Index:
    """What an indexer found."""

    samples: pd.DataFrame  # a row for each file: sample, path, label, kind and attributes
    remarks: list[str]  # on what was left out
    reading: Reading = field(default_factory=Reading)  # of a user's data, with what was inferred


def own_data_at(path: Path) -> tuple[str, Path]:
    """Which of the `OWN` forms a user's data has, and the path that a protocol gives for it."""
    if not path.exists():
        raise UserError(f"{path}: no such file or folder.")
    if (path / "manifest.csv").is_file():
        return "manifest", path / "manifest.csv"
    if path.is_dir():
        files = whole.files_at(path)  # a lone file is named itself, as others may join it there
        return "file" if files else "folder", files.get("", path)
    return "file" if is_array_file(path) and not is_manifest(path) else "manifest", path


def load_own(
    name: str, path: Path, reading: Reading, labelled: bool = True, may_be_one_class: bool = False
) -> Index:
    """The samples of a user's `folder`, `manifest` or `file`."""
    path = path.absolute()
    if name == "file":
        table, reading, remarks = whole.index(path, reading, labelled)
        index = indexed(table, path)
        return Index(index.samples, [*remarks, *index.remarks], reading)
    if name == "manifest":
        table = manifests.index(path, labelled, reading)
        index = indexed(table if "label" in table else table.assign(label=""), path.parent)
    elif labelled:
        table, reading = folders.index(path, reading, may_be_one_class)
        index = indexed(table, path)
    else:
        index = indexed(folders.unlabelled(path, reading), path)
    return Index(with_reading(index.samples, reading), index.remarks, reading)


def with_reading(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Its series, sets and arrays will be read so. Pictures and videos need no such keys."""
    has_numbers = (table["kind"] == "series") | table["path"].map(is_array_file)
    return table.assign(_reading=[reading if needs else None for needs in has_numbers])


def indexed(table: pd.DataFrame, root: Path) -> Index:
    """Name each sample by its path below the root, so that results hold no machine's paths, and
    take out the rows that give a reason to be `left_out`."""
    if "sample" not in table:
        inside = [p.relative_to(root) if p.is_relative_to(root) else p for p in table["path"]]
        names = pd.Series([path.as_posix() for path in inside], table.index)
        if table.columns.isin([*EYES, "boxes"]).any():  # one file can show several people
            is_shared = table.groupby(names)["label"].transform("nunique") > 1
            names = names.mask(is_shared, names + " (" + table["label"] + ")")
        table = table.assign(sample=names)
    reasons = table.get("left_out", pd.Series("", table.index)).fillna("")
    remarks = []
    for reason, rows in table.groupby(reasons, sort=False):
        if reason:
            files = list(rows["sample"].unique())
            count = (
                f"{len(files)} {'sample' if '_values' in table else 'file'}{'s' * (len(files) > 1)}"
            )
            remarks.append(f"Left out {count} ({reason}): {some(files, 5)}.")
    samples = table[reasons == ""].drop(columns="left_out", errors="ignore")
    return Index(samples.reset_index(drop=True), remarks)
