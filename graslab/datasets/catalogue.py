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

UNVERIFIED = ".unverified"  # this file marks a copy whose download differed from the published one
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
    """A summary of the local copy of a data set: how complete it is, and what is wrong with it."""

    state: str  # complete, partial, missing or broken
    samples: int = 0
    classes: int = 0
    remarks: list[str] = field(default_factory=list)


def load(name: str, data: Path) -> Index:
    """List the samples of a known data set under the data root `data`.

    Raise `MissingData`, which says how to get the data set, if it is not there. If the copy differs
    from the published one, the column `substitute` says how.
    """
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
    caveats = [repetition(table["path"])]
    if (root / UNVERIFIED).exists():
        caveats.append("an unverified download, which differs from the published archive")
    for caveat in filter(None, caveats):
        earlier = table.get("substitute", pd.Series("", table.index)).fillna("")
        table["substitute"] = [f"{other}; {caveat}" if other else caveat for other in earlier]
    return indexed(table.assign(kind=dataset.kind), root)


def generate(name: str, data: Path) -> None:
    """Write a synthetic substitute for a known data set under `data`. It is the same every time."""
    if name not in DATASETS:
        raise UserError(
            f"--synthetic can only imitate the known data sets, and not your own {name}."
        )
    root = data / DATASETS[name].folder
    root.mkdir(parents=True, exist_ok=True)
    DATASETS[name].stand_in(root, np.random.default_rng(list(name.encode())))


def survey(name: str, data: Path) -> Holdings:
    """Count the samples and classes in the local copy of a data set, without decoding them."""
    try:
        index = load(name, data)
    except MissingData as error:
        cause = str(error).partition("\n")[0]
        return Holdings("missing", remarks=[f"{cause} It needs {DATASETS[name].needs}."])
    except UserError as error:
        return Holdings("broken", remarks=[str(error)])
    samples = index.table.drop_duplicates("sample")
    faults = []
    for record in samples.to_dict("records"):
        problem = record.get("problem")
        if problem or not record["path"].exists():
            faults.append(f"{record['sample']}: {problem or 'no such file'}")
    count = len(samples) - len(faults)
    if faults:
        state = "broken"
    elif count < DATASETS[name].samples:
        state = "partial"
    else:
        state = "complete"
    remarks = [some(faults)] if faults else []
    remarks += [*index.remarks, *samples.get("substitute", [])[:1]]
    return Holdings(state, count, samples["label"].nunique(), remarks)
