"""Indexers for grey and colour FERET. The lists decide what a sample is."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.datasets.files import IMAGES, find, stem, suffix
from graslab.datasets.samples import EYES
from graslab.datasets.text import read_rows, read_text
from graslab.errors import UserError

GREY_STEM = r"\d{5}[a-z]{2}\d{3}[a-z]*_\d{6}"
GREY_LISTS = {  # NIST's name, then CSU's
    "gallery": r"gallery\.names|feret_gallery\.srt",
    "fb": r"probe_fafb.*\.names|fafb\.srt",
    "fc": r"probe_fafc.*\.names|fafc\.srt",
    "dup1": r"probe_dup_?1.*\.names|dup1\.srt",
    "dup2": r"probe_dup_?2.*\.names|dup2\.srt",
}
COLOUR_STEM = r"\d{5}_\d{6}_[a-z]{2}(?:_[a-z])?"
COLOUR_LISTS = {"gallery": r"fa\.txt", "fb": r"fb\.txt", "dup1": r"dup1\.txt", "dup2": r"dup2\.txt"}
NO_EYES = "no eye coordinates in the ground truths or coords.3368"
LOOK_ALIKES = {"thumbnails", "smaller", "normalized", "normalised"}


def grey(root: Path) -> pd.DataFrame:
    return _index(root, GREY_STEM, GREY_LISTS)


def colour(root: Path) -> pd.DataFrame:
    """NIST gives no eyes for many listed images. They are left out, as are their people's probes
    where that empties their place in the gallery."""
    samples = _index(root, COLOUR_STEM, COLOUR_LISTS)
    if samples.empty:
        return samples
    eyeless = samples["problem"] == NO_EYES
    lost_people = samples["label"][eyeless & (samples["split"] == "gallery")]
    samples["left_out"] = np.select(
        [eyeless, samples["label"].isin(lost_people)],
        ["no eye coordinates", "probes of people whose gallery image has no eye coordinates"],
        "",
    )
    return samples


def read_lists(files: list[Path], pattern: str, names: dict[str, str]) -> dict[str, list[str]]:
    """The stems of each list, all from the folder that has the most lists; others are decoys."""
    folders: dict[Path, dict[str, Path]] = {}
    for path in files:
        for split, name in names.items():
            if re.fullmatch(name, path.name, re.I):
                folders.setdefault(path.parent, {}).setdefault(split, path)
    best = max(folders.values(), key=len, default={})
    stems = {split: re.findall(pattern, read_text(path).lower()) for split, path in best.items()}
    return {split: list(dict.fromkeys(found)) for split, found in stems.items()}


def read_eyes(files: list[Path], wanted: set[str]) -> dict[str, list[float]]:
    """Eyes from NIST's ground-truth files, and for any others from CSU's table."""
    eyes = {}
    for path in files:
        if re.fullmatch(r"coords\.\d+(\.txt)?", path.name.lower()):
            for name, *numbers in read_rows(path):
                if len(numbers) >= 4 and all(re.fullmatch(r"\d+(\.\d*)?", n) for n in numbers[:4]):
                    eyes[name.lower()] = list(map(float, numbers[:4]))
    for path in files:
        if suffix(path) in (".gnd", ".txt") and stem(path).lower() in wanted:
            pattern = r"(?:left|right)_eye_coord\w*\s*=[ \t]*(\d+\.?\d*)[ \t]+(\d+\.?\d*)"
            if len(found := re.findall(pattern, read_text(path))) == 2:
                eyes[stem(path).lower()] = [float(value) for point in found for value in point]
    return eyes


def _index(root: Path, pattern: str, names: dict[str, str]) -> pd.DataFrame:
    files = [p for p in find(root) if not LOOK_ALIKES & set(p.relative_to(root).parts[:-1])]
    images = {
        stem(path).lower(): path
        for path in reversed(files)
        if suffix(path) in IMAGES and re.fullmatch(pattern, stem(path).lower())
    }
    if not images:
        return pd.DataFrame()
    lists = read_lists(files, pattern, names)
    if len(lists) < 2 or "gallery" not in lists:
        raise UserError(
            f"{root}: found FERET images, but no gallery list with probe lists beside it. "
            "Unpack NIST's 'partitions' folder, or CSU's .srt lists, there too."
        )
    eyes = read_eyes(files, {name for listed in lists.values() for name in listed})
    rows = [
        {
            "path": images.get(name, root / name),
            "sample": name,
            "label": name[:5],
            "split": split,
            **dict(zip(EYES, eyes.get(name, [np.nan] * 4), strict=True)),
            "problem": "listed, but there is no such image" if name not in images
            else "" if name in eyes
            else NO_EYES,
        }
        for split, listed in lists.items()
        for name in listed
    ]  # fmt: skip
    return pd.DataFrame(rows)
