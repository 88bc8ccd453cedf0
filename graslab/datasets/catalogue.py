"""Listing the samples of a data set, whether it is a known one or a user's own."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.datasets.known import (
    avletters,
    cambridge,
    eth80,
    feret,
    kth,
    msr,
    muct,
    pie,
    stills,
    ucr,
    virus,
    weizmann,
    yaleb,
)
from graslab.datasets.own import folders, manifests, whole
from graslab.datasets.samples import EYES
from graslab.datasets.schema import Reading
from graslab.errors import MissingData, UserError, some
from graslab.formats.files import is_array_file, is_manifest

OWN = ("folder", "manifest", "file")
UNVERIFIED = ".unverified"  # a file in a copy whose download differed from the published one
DATASETS = {
    "yaleb": yaleb.DATA_SET,
    "pie": pie.DATA_SET,
    "feret": feret.GREY,
    "colorferet": feret.COLOUR,
    "muct": muct.DATA_SET,
    "cambridge": cambridge.DATA_SET,
    "kth": kth.DATA_SET,
    "weizmann": weizmann.DATA_SET,
    "eth80": eth80.DATA_SET,
    "virus": virus.DATA_SET,
    "msr_depth": msr.DEPTH,
    "msr_skeleton": msr.SKELETON,
    "avletters": avletters.DATA_SET,
    **stills.DATA_SETS,
    **ucr.DATA_SETS,
}


@dataclass(frozen=True)
class Survey:
    state: str  # complete, partial, missing or broken
    samples: int = 0
    classes: int = 0
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Index:
    """What an indexer found."""

    samples: pd.DataFrame  # a row for each file: sample, path, label, kind and attributes
    remarks: list[str]  # on what was left out
    reading: Reading = field(default_factory=Reading)  # of a user's data, with what was inferred


def load(name: str, data: Path) -> Index:
    """The samples of a known data set under the data root."""
    dataset = DATASETS[name]
    root = (data / dataset.folder).absolute()
    try:
        table = dataset.index(root) if root.is_dir() else pd.DataFrame()
        if table.empty:
            raise MissingData(f"The data set '{name}' is not in {root}.")
    except MissingData as error:
        raise MissingData(
            f"{error}\n"
            f"  Needed: {dataset.needs}.\n"
            f"  From:   {dataset.origin}.\n"
            f"  Unpack it anywhere inside that folder, or name another data root with --data.\n"
            f"  To try the same config without it, add --synthetic."
        ) from None
    if (root / UNVERIFIED).exists():
        mark = "an unverified download, which differs from the published archive"
        other_marks = table.get("substitute", pd.Series("", table.index)).fillna("")
        table["substitute"] = [f"{other}; {mark}" if other else mark for other in other_marks]
    return indexed(table.assign(kind=dataset.kind), root)


def generate(name: str, data: Path) -> None:
    """Write a stand-in for a known data set under a data root. It is the same every time."""
    if name not in DATASETS:
        raise UserError(f"--synthetic stands in for the known data sets, not for your own {name}.")
    root = data / DATASETS[name].folder
    root.mkdir(parents=True, exist_ok=True)
    DATASETS[name].stand_in(root, np.random.default_rng(list(name.encode())))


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


def survey(name: str, data: Path) -> Survey:
    """What a copy holds, without decoding it."""
    try:
        index = load(name, data)
    except MissingData as error:
        cause = str(error).partition("\n")[0]
        return Survey("missing", remarks=[f"{cause} It needs {DATASETS[name].needs}."])
    except UserError as error:
        return Survey("broken", remarks=[str(error)])
    samples = index.samples.drop_duplicates("sample")
    faults = [
        f"{record['sample']}: {record.get('problem') or 'no such file'}"
        for record in samples.to_dict("records")
        if record.get("problem") or not record["path"].exists()
    ]
    count = len(samples) - len(faults)
    state = "broken" if faults else "partial" if count < DATASETS[name].samples else "complete"
    remarks = [some(faults)] if faults else []
    remarks += [*index.remarks, *samples.get("substitute", [])[:1]]
    return Survey(state, count, samples["label"].nunique(), remarks)
