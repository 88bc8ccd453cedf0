"""The MUCT faces."""

import re
from pathlib import Path

import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import MB, DataSet, Publication, archives_under
from graslab.datasets.synthetic.files import save, write
from graslab.datasets.synthetic.heads import PHOTO, Head
from graslab.errors import UserError, listing
from graslab.formats.files import find, stem
from graslab.inputs.indexers import manifests
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.sources import EYES

NAME = r"i(\d{3})([q-z])([a-e])-\w\w\.jpe?g"  # person, lighting, camera


def index(root: Path) -> pd.DataFrame:
    """List the MUCT images, with their person, split, eye coordinates and lighting."""
    samples = _samples_with_splits(root)
    if len(samples):
        names = (re.fullmatch(NAME, path.name.lower()) for path in samples["path"])
        samples["light"] = [found[2] if found else "" for found in names]
    return samples


def _samples_with_splits(root: Path) -> pd.DataFrame:
    """List the images from `manifest.csv`, or else from the files of the original download.

    Both give the same three splits: gallery, lighting and viewpoint.
    """
    files = find(root)
    named = {path.name.lower(): path for path in reversed(files)}
    if "manifest.csv" in named:
        return manifests.index(named["manifest.csv"], Inference(ReaderOptions()))
    splits = {(light, "a"): "gallery" for light in "qtwy"}
    splits |= {(light, "a"): "lighting" for light in "ruxz"}
    splits |= {(light, "d"): "viewpoint" for light in "ruxz"}
    rows = {}
    for path in files:
        found = re.fullmatch(NAME, path.name.lower())
        if found and (found[2], found[3]) in splits:
            split = splits[found[2], found[3]]
            rows[stem(path).lower()] = {"path": path, "label": found[1], "split": split}
    if not rows:
        return pd.DataFrame()
    if "muct76-opencv.csv" not in named:
        raise UserError(f"{root}: muct76-opencv.csv is missing. Unpack MUCT's landmarks there too.")
    columns = ["x31", "y31", "x36", "y36"]
    landmarks = manifests.read_sheet(named["muct76-opencv.csv"], ["name", *columns], columns)
    eyes = landmarks.drop_duplicates("name").set_index("name")[columns].reindex(list(rows))
    if eyes.isna().any(axis=None):
        lacking = eyes.index[eyes.isna().any(axis=1)]
        raise listing(f"{named['muct76-opencv.csv']} has no eyes for:", lacking)
    samples = pd.DataFrame(rows.values())
    samples[EYES] = eyes.to_numpy()
    return samples


def stand_in(root: Path, random: Generator) -> None:
    """Write synthetic photos and their eye coordinates, in MUCT's layout."""
    lines = ["name,tag,x31,y31,x36,y36"]
    for person in range(12):
        head = Head(random)
        for view, change in {"qa": 0, "ra": 0.7, "rd": 1}.items():
            image, eyes = head.photo(random, PHOTO, change)
            save(root / f"jpg/i{person:03d}{view}-fn.jpg", image)
            lines.append(",".join([f"i{person:03d}{view}-fn", "0", *map(str, eyes.ravel())]))
    write(root / "muct-landmarks/muct76-opencv.csv", "\n".join(lines))


DATA_SET = DataSet(
    folder="muct",
    index=index,
    kind="image",
    samples=828,
    classes=276,
    needs="jpg/i000qa-fn.jpg and so on, with muct76-opencv.csv or a manifest.csv",
    origin="the MUCT Face Database (Milborrow, Morkel and Nicolls 2010), www.milbo.org/muct",
    publication=Publication(
        "http://www.milbo.org/muct",
        "Milborrow, Morkel and Nicolls, The MUCT Landmarked Face Database, PRASA 2010",
        "for academic use; its images may not be shown in public documents",
        archives_under(
            "https://raw.githubusercontent.com/StephenMilborrow/muct/"
            "31ff0acb7fa77f316f8e490e6e299b889aa36bd0/",
            {  # the protocol uses cameras a and d alone
                "muct-a-jpg-v1.tar.gz": "git:3a1eb8462b1f159dab74e191493911f7af4297e1",
                "muct-d-jpg-v1.tar.gz": "git:e780c262ee328f97099ec92946393663644f0cd2",
                "muct-landmarks-v1.tar.gz": "git:7c3365300f9d0cd6f47421958b3012bf791502cb",
            },
            60 * MB,
        ),
        size="119 MB",
        unpacked_bytes=500 * MB,
    ),
    stand_in=stand_in,
)
