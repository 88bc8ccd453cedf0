"""Grey and colour FERET. An image is a sample only if a gallery, probe or training list has it."""

import re
from collections.abc import Iterable
from itertools import chain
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
ALTERED_FOLDERS = re.compile(
    r"(^|/)(thumbnails|smaller|normali[sz]ed|\w+Sep2002\w+)/", re.IGNORECASE
)
# How much a synthetic photo of each split varies, from 0 to 1.
CHANGE = {"gallery": 0, "fb": 0.3, "fc": 0.8, "dup1": 0.9, "dup2": 1}


def grey(root: Path) -> pd.DataFrame:
    """List the samples of grey FERET, with their splits and eye coordinates."""
    return _index(root, GREY_STEM, GREY_LISTS)


def colour(root: Path) -> pd.DataFrame:
    """List the samples of colour FERET, with their splits and eye coordinates.

    NIST gives no eyes for many listed images, so these are marked `left_out`. If a person's gallery
    image is one of them, so are that person's probes.
    """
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
    """Read the names of the images in each split, from FERET's list files.

    `names` gives a regular expression for each split's file, and `pattern` matches an image's name.
    Only the folder with the most lists is used, as files elsewhere may have the same names.
    """
    folders: dict[Path, dict[str, Path]] = {}
    for path in files:
        for split, name in names.items():
            if re.fullmatch(name, path.name, re.I):
                folders.setdefault(path.parent, {}).setdefault(split, path)
    best = max(folders.values(), key=len, default={})
    stems = {split: re.findall(pattern, read_text(path).lower()) for split, path in best.items()}
    return {split: list(dict.fromkeys(found)) for split, found in stems.items()}


def read_eyes(files: list[Path], wanted: set[str]) -> dict[str, list[float]]:
    """Read the eye coordinates of images, by name, as four numbers each.

    NIST's ground-truth files are read for the `wanted` images. CSU's table supplies all others.
    """
    eyes = {}
    for path in files:
        if re.fullmatch(r"coords\.\d+(\.txt)?", path.name.lower()):
            for name, *numbers in read_rows(path):
                if len(numbers) >= 4 and all(re.fullmatch(r"\d+(\.\d*)?", n) for n in numbers[:4]):
                    eyes[name.lower()] = list(map(float, numbers[:4]))
    for path in files:
        if suffix(path) in (".gnd", ".txt") and stem(path).lower() in wanted:
            pattern = r"(?:left|right)_eye_coord\w*\s*=[ \t]*(\d+\.?\d*)[ \t]+(\d+\.?\d*)"
            found = re.findall(pattern, read_text(path))
            if len(found) == 2:
                eyes[stem(path).lower()] = [float(value) for value in (*found[0], *found[1])]
    return eyes


def _index(root: Path, pattern: str, names: dict[str, str]) -> pd.DataFrame:
    """List each image of each split. `problem` says if the image or its eyes are missing."""
    files = [p for p in find(root) if not ALTERED_FOLDERS.search(p.relative_to(root).as_posix())]
    images = {}
    for path in reversed(files):  # of two files with one name, the first wins
        name = stem(path).lower()
        if suffix(path) in IMAGES and re.fullmatch(pattern, name):
            images[name] = path
    if not images:
        return pd.DataFrame()
    lists = read_lists(files, pattern, names)
    if len(lists) < 2 or "gallery" not in lists:
        raise UserError(
            f"{root}: found FERET images, but no gallery list with probe lists beside it. "
            "Unpack NIST's 'partitions' folder, or CSU's .srt lists, there too."
        )
    training = next((path for path in files if path.name.lower() == TRAINING_LIST), None)
    if training:
        listed = re.findall(pattern, read_text(training).lower())
        lists["train"] = [name for name in dict.fromkeys(listed) if name in images]
    eyes = read_eyes(files, set(chain.from_iterable(lists.values())))
    rows = []
    for split, listed in lists.items():
        for name in listed:
            if name not in images:
                problem = "listed, but there is no such image"
            elif name not in eyes:
                problem = NO_EYES
            else:
                problem = ""
            row = {
                "path": images.get(name, root / name),
                "sample": name,
                "label": name[:5],
                "split": split,
                "session": name.split("_")[1],  # the date
                **dict(zip(EYES, eyes.get(name, [np.nan] * 4), strict=True)),
                "problem": problem,
            }
            rows.append(row)
    return pd.DataFrame(rows)


def grey_stand_in(
    root: Path, random: Generator, lists: dict[str, list[str]] | None = None, size: Size = PHOTO
) -> None:
    """Write a synthetic grey FERET in NIST's layout.

    It has compressed palette TIFFs, ground truths, partitions and a training list.
    """
    codes = {"gallery": "fa010_930831", "fb": "fb010_930831", "fc": "bk010_960521"}
    codes |= {"dup1": "fa010_940128", "dup2": "fb010d_960530"}
    if lists is None:
        lists = {}
        for split, code in codes.items():
            lists[split] = [f"{person:05d}{code}" for person in range(1, 15)]
        lists["dup1"] = lists["dup1"][:6] + lists["dup2"]
    root /= "colorferet/dvd2/gray_feret_cd1"
    names = {"gallery": "gallery", "fb": "probe_fafb_expression", "fc": "probe_fafc_diffcamera"}
    for split, stems in lists.items():
        name = names.get(split, f"probe_dup_{split[-1]}_temporal")
        write(root / f"partitions/by_previously_reported/feret/{name}.names", "\n".join(stems))
    trained = {name[:5] for name in lists["gallery"][: max(6, len(lists["gallery"]) // 4)]}
    training = [name for name in chain.from_iterable(lists.values()) if name[:5] in trained]
    write(root / "partitions" / TRAINING_LIST, "\n".join(training))
    for image_name, image, (right, left) in _portraits(random, lists, size):
        save(root / f"data/images/{image_name}.tif.bz2", image, "P")
        truth = "left_eye_coords= {:.0f} {:.0f}\nright_eye_coords= {:.0f} {:.0f}\n"
        write(root / f"data/ground_truths/name_value/{image_name}.gnd", truth.format(*left, *right))


def colour_stand_in(root: Path, random: Generator) -> None:
    """Write a synthetic colour FERET in NIST's layout."""
    codes = {"gallery": "930831_fa_a", "fb": "930831_fb", "dup1": "940128_fa", "dup2": "960530_fa"}
    lists = {}
    for split, code in codes.items():
        lists[split] = [f"{person:05d}_{code}" for person in range(1, 9)]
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
    """Yield the name, a synthetic photo and the eye coordinates of each listed image."""
    changes = {}
    for split, stems in lists.items():
        for image_name in stems:
            changes[image_name] = CHANGE[split]
    for image_name, change in changes.items():
        head = Head(np.random.default_rng(int(image_name[:5])))  # seeded by the person's number
        image, eyes = head.photo(random, size, change)
        yield image_name, image, eyes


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
