"""Grey and colour FERET. The lists decide what a sample is."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab.arrays import Array, Size
from graslab.datasets.known.data_set import DataSet, Publication
from graslab.datasets.synthetic.files import save, write
from graslab.datasets.synthetic.heads import PHOTO, Head
from graslab.errors import UserError
from graslab.formats.files import IMAGES, find, stem, suffix
from graslab.formats.text import read_rows, read_text
from graslab.inputs.sources import EYES

GREY_STEM = r"\d{5}[a-z]{2}\d{3}[a-z]*_\d{6}"
GREY_LISTS = {  # NIST's name, then CSU's
    "gallery": r"gallery\.names|feret_gallery\.srt",
    "fb": r"probe_fafb.*\.names|fafb\.srt",
    "fc": r"probe_fafc.*\.names|fafc\.srt",
    "dup1": r"probe_dup_?1.*\.names|dup1\.srt",
    "dup2": r"probe_dup_?2.*\.names|dup2\.srt",
}
TRAINING_LIST = "trainingcd.srt"  # CSU's list of the images on FERET's training CD
COLOUR_STEM = r"\d{5}_\d{6}_[a-z]{2}(?:_[a-z])?"
COLOUR_LISTS = {"gallery": r"fa\.txt", "fb": r"fb\.txt", "dup1": r"dup1\.txt", "dup2": r"dup2\.txt"}
NO_EYES = "no eye coordinates in the ground truths or coords.3368"
# Folders of altered images under the same names. CSU's scripts write normSep2002pgm, for one.
LOOK_ALIKES = re.compile(r"(^|/)(thumbnails|smaller|normali[sz]ed|\w+Sep2002\w+)/", re.IGNORECASE)
CHANGE = {"gallery": 0, "fb": 0.3, "fc": 0.8, "dup1": 0.9, "dup2": 1}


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
    files = [p for p in find(root) if not LOOK_ALIKES.search(p.relative_to(root).as_posix())]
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
    if training := next((path for path in files if path.name.lower() == TRAINING_LIST), None):
        listed = re.findall(pattern, read_text(training).lower())
        lists["train"] = [name for name in dict.fromkeys(listed) if name in images]
    eyes = read_eyes(files, {name for listed in lists.values() for name in listed})
    rows = [
        {
            "path": images.get(name, root / name),
            "sample": name,
            "label": name[:5],
            "split": split,
            "session": name.split("_")[1],  # the date
            **dict(zip(EYES, eyes.get(name, [np.nan] * 4), strict=True)),
            "problem": "listed, but there is no such image" if name not in images
            else "" if name in eyes
            else NO_EYES,
        }
        for split, listed in lists.items()
        for name in listed
    ]  # fmt: skip
    return pd.DataFrame(rows)


def grey_stand_in(
    root: Path, random: Generator, lists: dict[str, list[str]] | None = None, size: Size = PHOTO
) -> None:
    """NIST's tree: compressed palette TIFFs, ground truths and partitions, with a training list."""
    codes = {"gallery": "fa010_930831", "fb": "fb010_930831", "fc": "bk010_960521"}
    codes |= {"dup1": "fa010_940128", "dup2": "fb010d_960530"}
    if lists is None:
        lists = {split: [f"{p:05d}{code}" for p in range(1, 15)] for split, code in codes.items()}
        lists["dup1"] = lists["dup1"][:6] + lists["dup2"]
    root /= "colorferet/dvd2/gray_feret_cd1"
    names = {"gallery": "gallery", "fb": "probe_fafb_expression", "fc": "probe_fafc_diffcamera"}
    for split, stems in lists.items():
        name = names.get(split, f"probe_dup_{split[-1]}_temporal")
        write(root / f"partitions/by_previously_reported/feret/{name}.names", "\n".join(stems))
    trained = {name[:5] for name in lists["gallery"][: max(6, len(lists["gallery"]) // 4)]}
    training = [name for stems in lists.values() for name in stems if name[:5] in trained]
    write(root / "partitions" / TRAINING_LIST, "\n".join(training))
    for image_name, image, (right, left) in _portraits(random, lists, size):
        save(root / f"data/images/{image_name}.tif.bz2", image, "P")
        truth = "left_eye_coords= {:.0f} {:.0f}\nright_eye_coords= {:.0f} {:.0f}\n"
        write(root / f"data/ground_truths/name_value/{image_name}.gnd", truth.format(*left, *right))


def colour_stand_in(root: Path, random: Generator) -> None:
    codes = {"gallery": "930831_fa_a", "fb": "930831_fb", "dup1": "940128_fa", "dup2": "960530_fa"}
    lists = {split: [f"{p:05d}_{code}" for p in range(1, 9)] for split, code in codes.items()}
    root /= "colorferet/dvd1"
    for split, stems in lists.items():
        lines = "".join(f"{image_name[:5]} {image_name}.ppm\n" for image_name in stems)
        write(root / f"doc/partitions/{split.replace('gallery', 'fa')}.txt", lines)
    for image_name, image, (right, left) in _portraits(random, lists, PHOTO):
        save(root / f"data/images/{image_name[:5]}/{image_name}.ppm.bz2", image, "RGB")
        truth = "left_eye_coordinates={:.0f} {:.0f}\nright_eye_coordinates={:.0f} {:.0f}\n"
        path = root / f"data/ground_truths/name_value/{image_name[:5]}/{image_name}.txt"
        write(path, truth.format(*left, *right))


def _portraits(
    random: Generator, lists: dict[str, list[str]], size: Size
) -> Iterable[tuple[str, Array, Array]]:
    changes = {image_name: CHANGE[split] for split, stems in lists.items() for image_name in stems}
    for image_name, change in changes.items():
        yield (
            image_name,
            *Head(np.random.default_rng(int(image_name[:5]))).photo(random, size, change),
        )


PUBLICATION = Publication(
    "https://www.nist.gov/itl/products-and-services/color-feret-database",
    "Phillips, Moon, Rizvi and Rauss, The FERET Evaluation Methodology, TPAMI 2000",
    "released under an agreement with NIST",
)
GREY = DataSet(
    folder="feret",
    index=grey,
    kind="image",
    samples=3307,
    classes=1196,
    needs="NIST's grey FERET tree, or CSU's .pgm images with their lists and coords.3368",
    origin="NIST, which releases the Color FERET Database, grey images too, under an agreement",
    publication=PUBLICATION,
    stand_in=grey_stand_in,
)
COLOUR = DataSet(
    folder="feret",
    index=colour,
    kind="image",
    samples=2722,
    classes=994,
    needs="NIST's colour images (00001_930831_fa_a.ppm.bz2), ground truths and partitions",
    origin="NIST, which releases the Color FERET Database under an agreement",
    publication=PUBLICATION,
    stand_in=colour_stand_in,
)
