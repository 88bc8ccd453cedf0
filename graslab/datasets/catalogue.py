"""The known data sets: how each is indexed, and where users get it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from graslab.datasets import actions, faces, feret, folders, manifests, msr, objects
from graslab.datasets.samples import EYES, Kind
from graslab.errors import MissingData, UserError, some

OWN = ("folder", "manifest")


@dataclass(frozen=True)
class DataSet:
    folder: str
    index: Callable[[Path], pd.DataFrame]
    kind: Kind
    samples: int
    classes: int
    needs: str
    origin: str


DATASETS = {
    "yaleb": DataSet(
        "yaleb", faces.yaleb, "image", 2414, 38,
        "CroppedYale, with files such as yaleB01/yaleB01_P00A+000E+00.pgm",
        "the Extended Yale Face Database B, cropped images (Lee, Ho and Kriegman 2005)",
    ),
    "pie": DataSet(
        "pie", faces.pie, "image", 2856, 68,
        "PIE_pose27.mat, or the original frames (04000/ILLUM/27_02.jpg) with an eye file",
        "CMU PIE (Sim, Baker and Bsat 2003), from CMU; or Deng Cai's 32x32 crops of it",
    ),
    "feret": DataSet(
        "feret", feret.grey, "image", 3307, 1196,
        "NIST's grey FERET tree, or CSU's .pgm images with their lists and coords.3368",
        "NIST, which releases the Color FERET Database (grey images included) under an agreement",
    ),
    "colorferet": DataSet(
        "feret", feret.colour, "image", 2722, 994,
        "NIST's colour images (00001_930831_fa_a.ppm.bz2), ground truths and partitions",
        "NIST, which releases the Color FERET Database under an agreement",
    ),
    "muct": DataSet(
        "muct", faces.muct, "image", 828, 276,
        "jpg/i000qa-fn.jpg and so on, with muct76-opencv.csv or a manifest.csv",
        "the MUCT Face Database (Milborrow, Morkel and Nicolls 2010), www.milbo.org/muct",
    ),
    "cambridge": DataSet(
        "cambridge", actions.cambridge, "clip", 900, 9,
        "Set1 to Set5, with frames such as Set1/0000/0000/frame-0000.jpg",
        "the Cambridge Hand Gesture data set (Kim, Wong and Cipolla 2007)",
    ),
    "kth": DataSet(
        "kth", actions.kth, "clip", 599, 6,
        "videos such as boxing/person01_boxing_d1_uncomp.avi",
        "the KTH action database (Schuldt, Laptev and Caputo 2004)",
    ),
    "weizmann": DataSet(
        "weizmann", actions.weizmann, "clip", 90, 10,
        "videos such as bend/daria_bend.avi",
        "Weizmann's Actions as Space-Time Shapes (Blank et al. 2005)",
    ),
    "eth80": DataSet(
        "eth80", objects.eth80, "image", 3280, 8,
        "views such as apple1/apple1-000-000.png",
        "the ETH-80 image set (Leibe and Schiele 2003)",
    ),
    "virus": DataSet(
        "virus", objects.virus, "image", 1500, 15,
        "pictures such as 1/1/1.png, in a folder a class and then a folder a set",
        "Virus (Kylberg et al. 2011), as sets by Chen et al.: github.com/chenchkx/Virus",
    ),
    "msr_depth": DataSet(
        "msr", msr.depth, "clip", 557, 20,
        "depth maps such as a01_s01_e01_sdepth.bin, or the same as .mat",
        "MSR Action3D (Li, Zhang and Liu 2010), from its first author's page",
    ),
    "msr_skeleton": DataSet(
        "msr", msr.skeleton, "series", 557, 20,
        "skeletons such as a01_s01_e01_skeleton3D.txt",
        "MSR Action3D (Li, Zhang and Liu 2010), from its first author's page",
    ),
    "avletters": DataSet(
        "avletters", actions.avletters, "clip", 780, 26,
        "clips such as Lips/A1_Anya-lips.mat",
        "AVLetters (Matthews, Cootes, Bangham, Cox and Harvey 2002)",
    ),
}  # fmt: skip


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
    return indexed(table.assign(kind=dataset.kind), root)


def load_own(name: str, path: Path, kind: Kind | None) -> Index:
    """The samples of a user's `folder` or `manifest`."""
    path = path.absolute()
    if name == "folder":
        return indexed(folders.index(path, kind), path)
    return indexed(manifests.index(path, kind=kind), path.parent)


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
            count = f"{len(files)} file{'s' * (len(files) > 1)}"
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
