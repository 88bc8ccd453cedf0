"""Indexers for Yale B, PIE and MUCT."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.datasets import manifests
from graslab.datasets.files import IMAGES, find, stem, suffix
from graslab.datasets.matlab import read_faces
from graslab.datasets.pictures import size_of
from graslab.datasets.samples import EYES
from graslab.datasets.spreadsheets import read_spreadsheet
from graslab.datasets.text import read_rows
from graslab.errors import MissingData, UserError, listing

# The eyes and mouth of each data set's mean face, as fractions of the crop.
YALE_LANDMARKS = ((0.195, 0.245), (0.805, 0.245), (0.50, 0.78))
PIE_LANDMARKS = ((0.26, 0.24), (0.76, 0.20), (0.53, 0.72))
PIE_FLASHES = range(2, 23)  # 00, 01 and 23 are dark


def yale_subset(azimuth: float, elevation: float) -> int:
    """These cuts give the published 7, 12, 12, 14 and 19 lights; 25, 50 and 77 degrees do not."""
    off_axis = np.degrees(np.arccos(np.cos(np.radians(azimuth)) * np.cos(np.radians(elevation))))
    return 1 + int(np.searchsorted([12, 30, 55, 80], off_axis))


def yaleb(root: Path) -> pd.DataFrame:
    """The crops. The uncropped frames have the same names, but are wider than they are tall."""
    files, rows, uncropped = find(root), {}, 0
    for path in files:
        found = re.fullmatch(r"yaleB(\d\d)_P00(A([+-]\d+)E([+-]\d+))", stem(path), re.I)
        if not found or suffix(path) not in IMAGES:
            continue
        width, height = size_of(path) or (0, 0)
        if width > height:
            uncropped += 1
            continue
        person, light = found[1], found[2].upper()
        rows[person, light] = {
            "path": path,
            "label": person,
            "light": light,
            "subset": str(yale_subset(int(found[3]), int(found[4]))),
            "part": "original" if int(person) <= 10 else "extended",
            "landmarks": YALE_LANDMARKS,
        }
    matrices = [path.name for path in files if re.fullmatch(r"yaleb.*\.mat", path.name, re.I)]
    if not rows and uncropped:
        raise MissingData(f"{root} holds only Yale B's uncropped frames, and not its crops.")
    if not rows and matrices:
        raise MissingData(
            f"{root} holds {matrices[0]}, a form of Yale B that does not say which light each "
            "image is under. The protocols select by the lights."
        )
    return pd.DataFrame([rows[key] for key in sorted(rows)])


def pie(root: Path) -> pd.DataFrame:
    """Camera 27, from the original frames if they are there and otherwise from the crops."""
    files = find(root)
    samples = _pie_frames(root, files)
    matrices = [path for path in files if path.name.lower() == "pie_pose27.mat"]
    if samples.empty and matrices:
        samples = _pie_matrix(matrices[0])
    if not samples.empty:
        people, count = pd.factorize(samples["label"], sort=True)
        samples["partition"] = (1 + 4 * people // len(count)).astype(str)
    return samples


def _pie_matrix(path: Path) -> pd.DataFrame:
    images, people = read_faces(path)
    samples = pd.DataFrame({"label": [f"{int(p):02d}" for p in people], "row": range(len(people))})
    if (samples["label"].value_counts() != 2 * len(PIE_FLASHES)).any():
        raise UserError(f"{path}: expected 42 rows a person, 21 with room lights off and 21 on.")
    lit, flash = np.divmod(samples.groupby("label").cumcount(), len(PIE_FLASHES))
    return samples.assign(
        path=path,
        sample=[f"{path.name}:{row + 1}" for row in samples["row"]],
        lights=np.where(lit, "on", "off"),
        light=[f"{PIE_FLASHES[k]:02d}" for k in flash],
        landmarks=[PIE_LANDMARKS] * len(samples),
        substitute="{}x{} crops of PIE in place of its frames".format(*images.shape[1:]),
    )


def _pie_frames(root: Path, files: list[Path]) -> pd.DataFrame:
    rows = {}
    for path in files:
        pattern = r"/(\d{5})/(illum|lights)/27_(\d\d)\.(jpe?g|ppm|png)$"
        if (found := re.search(pattern, path.as_posix(), re.I)) and int(found[3]) in PIE_FLASHES:
            lights = "off" if found[2].lower() == "illum" else "on"
            key = {"label": found[1], "lights": lights, "light": found[3]}
            rows[tuple(key.values())] = {"path": path, **key}
    if not rows:
        return pd.DataFrame()
    eyes: dict[tuple[str, str], list[float]] = {}
    for path in files:
        if re.search(r"(eye|c27).*\.(txt|csv)$", path.relative_to(root).as_posix(), re.I):
            name = path.name.lower()
            states = ["off"] if "illum" in name else ["on"] if "lights" in name else ["off", "on"]
            for words in read_rows(path):
                if len(words) == 5 and all(re.fullmatch(r"\d+(\.\d*)?", w) for w in words):
                    eyes |= {(words[0].zfill(5), s): list(map(float, words[1:])) for s in states}
    samples = pd.DataFrame([rows[key] for key in sorted(rows)])
    keys = list(zip(samples["label"], samples["lights"], strict=True))
    samples[EYES] = [eyes.get(key, [np.nan] * 4) for key in keys]
    remedy = "no eyes; add 'subject x1 y1 x2 y2' to eyes/pie_{}_c27.txt"
    folder = {"off": "illum", "on": "lights"}
    samples["problem"] = ["" if key in eyes else remedy.format(folder[key[1]]) for key in keys]
    return samples


def muct(root: Path) -> pd.DataFrame:
    """A manifest if there is one; otherwise the same three splits of the original download."""
    files = find(root)
    named = {path.name.lower(): path for path in reversed(files)}
    if "manifest.csv" in named:
        return manifests.index(named["manifest.csv"])
    splits = {(light, "a"): "gallery" for light in "qtwy"}
    splits |= {(light, "a"): "lighting" for light in "ruxz"}
    splits |= {(light, "d"): "viewpoint" for light in "ruxz"}
    rows = {}
    for path in files:
        found = re.fullmatch(r"i(\d{3})([q-z])([a-e])-\w\w\.jpe?g", path.name.lower())
        if found and (split := splits.get((found[2], found[3]))):
            rows[stem(path).lower()] = {"path": path, "label": found[1], "split": split}
    if not rows:
        return pd.DataFrame()
    if "muct76-opencv.csv" not in named:
        raise UserError(f"{root}: muct76-opencv.csv is missing. Unpack MUCT's landmarks there too.")
    columns = ["x31", "y31", "x36", "y36"]
    marks = read_spreadsheet(named["muct76-opencv.csv"], ["name", *columns], numbers=columns)
    eyes = marks.drop_duplicates("name").set_index("name")[columns].reindex(list(rows))
    if eyes.isna().any(axis=None):
        lacking = eyes.index[eyes.isna().any(axis=1)]
        raise listing(f"{named['muct76-opencv.csv']} has no eyes for:", lacking)
    samples = pd.DataFrame(rows.values())
    samples[EYES] = eyes.to_numpy()
    return samples
