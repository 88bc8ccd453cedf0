"""The known data sets by name, and the samples in a copy of each."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.datasets.copies import repetition
from graslab.datasets.known import (
    avletters,
    cambridge,
    eth80,
    feret,
    hapt,
    kth,
    msr,
    muct,
    objects,
    pie,
    stills,
    ucr,
    virus,
    weizmann,
    yaleb,
)
from graslab.errors import MissingData, UserError, some
from graslab.inputs.index import Index, indexed

UNVERIFIED = ".unverified"  # a file in a copy whose download differed from the published one
DATASETS = {
    "yaleb": yaleb.DATA_SET,
    "pie": pie.DATA_SET,
    "feret": feret.GREY,
    "colorferet": feret.COLOUR,
    "muct": muct.DATA_SET,
    "cambridge": cambridge.DATA_SET,
    "kth": kth.DATA_SET,
    "kth_small": kth.SMALL,
    "kth_windows": kth.WINDOWS,
    "weizmann": weizmann.DATA_SET,
    "eth80": eth80.DATA_SET,
    "virus": virus.DATA_SET,
    "msr_depth": msr.DEPTH,
    "msr_skeleton": msr.SKELETON,
    "avletters": avletters.DATA_SET,
    "hapt": hapt.DATA_SET,
    **stills.DATA_SETS,
    **objects.DATA_SETS,
    **ucr.DATA_SETS,
}


@dataclass(frozen=True)
class Holdings:
    state: str  # complete, partial, missing or broken
    samples: int = 0
    classes: int = 0
    remarks: list[str] = field(default_factory=list)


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
    marks = [repetition(table["path"])]
    if (root / UNVERIFIED).exists():
        marks.append("an unverified download, which differs from the published archive")
    for mark in filter(None, marks):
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


def survey(name: str, data: Path) -> Holdings:
    """What a copy holds, without decoding it."""
    try:
        index = load(name, data)
    except MissingData as error:
        cause = str(error).partition("\n")[0]
        return Holdings("missing", remarks=[f"{cause} It needs {DATASETS[name].needs}."])
    except UserError as error:
        return Holdings("broken", remarks=[str(error)])
    samples = index.table.drop_duplicates("sample")
    faults = [
        f"{record['sample']}: {record.get('problem') or 'no such file'}"
        for record in samples.to_dict("records")
        if record.get("problem") or not record["path"].exists()
    ]
    count = len(samples) - len(faults)
    state = "broken" if faults else "partial" if count < DATASETS[name].samples else "complete"
    remarks = [some(faults)] if faults else []
    remarks += [*index.remarks, *samples.get("substitute", [])[:1]]
    return Holdings(state, count, samples["label"].nunique(), remarks)
