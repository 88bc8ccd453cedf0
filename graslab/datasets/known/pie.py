"""CMU PIE, camera 27."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.known.landmarks import PIE_LANDMARKS
from graslab.datasets.synthetic.heads import CROPPED_VARIETY, Head
from graslab.errors import UserError
from graslab.formats.files import find
from graslab.formats.matlab import read_faces
from graslab.formats.text import read_rows
from graslab.inputs.sources import EYES

PIE_FLASHES = range(2, 23)  # 00, 01 and 23 are dark


def index(root: Path) -> pd.DataFrame:
    """List the images of camera 27, from the original frames or else from the MATLAB crops.

    The column `partition` divides the people into four groups.
    """
    files = find(root)
    samples = _pie_frames(root, files)
    matrices = [path for path in files if path.name.lower() == "pie_pose27.mat"]
    if samples.empty and matrices:
        samples = _pie_matrix(matrices[0])
    if not samples.empty:
        person_numbers, people = pd.factorize(samples["label"], sort=True)
        samples["partition"] = (1 + 4 * person_numbers // len(people)).astype(str)
    return samples


def _pie_matrix(path: Path) -> pd.DataFrame:
    """List the crops in `PIE_pose27.mat`, whose order gives their flash and room lighting."""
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
    """List the original frames of camera 27, with eye coordinates from any files that give them."""
    rows = {}
    for path in files:
        pattern = r"/(\d{5})/(illum|lights)/27_(\d\d)\.(jpe?g|ppm|png)$"
        found = re.search(pattern, path.as_posix(), re.I)
        if found and int(found[3]) in PIE_FLASHES:
            lights = "off" if found[2].lower() == "illum" else "on"
            key = {"label": found[1], "lights": lights, "light": found[3]}
            rows[tuple(key.values())] = {"path": path, **key}
    if not rows:
        return pd.DataFrame()
    eyes: dict[tuple[str, str], list[float]] = {}
    for path in files:
        if re.search(r"(eye|c27).*\.(txt|csv)$", path.relative_to(root).as_posix(), re.I):
            name = path.name.lower()
            if "illum" in name:
                states = ["off"]
            elif "lights" in name:
                states = ["on"]
            else:
                states = ["off", "on"]
            for words in read_rows(path):
                if len(words) == 5 and all(re.fullmatch(r"\d+(\.\d*)?", w) for w in words):
                    for state in states:
                        eyes[words[0].zfill(5), state] = list(map(float, words[1:]))
    samples = pd.DataFrame([rows[key] for key in sorted(rows)])
    keys = list(zip(samples["label"], samples["lights"], strict=True))
    samples[EYES] = [eyes.get(key, [np.nan] * 4) for key in keys]
    remedy = "no eyes; add 'subject x1 y1 x2 y2' to eyes/pie_{}_c27.txt"
    folder = {"off": "illum", "on": "lights"}
    samples["problem"] = ["" if key in eyes else remedy.format(folder[key[1]]) for key in keys]
    return samples


def stand_in(root: Path, random: Generator) -> None:
    """Write synthetic crops of twelve people as `PIE_pose27.mat`."""
    from scipy.io import savemat

    flashes = list(product(range(-75, 76, 25), (-15, 5, 30)))
    heads = [Head(random, CROPPED_VARIETY) for _ in range(12)]
    images = []
    for head, ambient, flash in product(heads, (0.03, 0.3), flashes):
        crop = head.crop(random, (32, 32), *flash, ambient, frame=PIE_LANDMARKS)
        images.append(crop.ravel("F"))
    labels = np.repeat(np.arange(1, 13), 42)[:, None]
    savemat(root / "PIE_pose27.mat", {"fea": images, "gnd": labels})


DATA_SET = DataSet(
    folder="pie",
    index=index,
    kind="image",
    samples=2856,
    classes=68,
    needs="PIE_pose27.mat, or the original frames (04000/ILLUM/27_02.jpg) with an eye file",
    origin="CMU PIE (Sim, Baker and Bsat 2003), from CMU; or Deng Cai's 32x32 crops of it",
    publication=Publication(
        "",
        "Sim, Baker and Bsat, The CMU Pose, Illumination, and Expression Database, TPAMI 2003",
        "on its owners' terms",
    ),
    stand_in=stand_in,
)
