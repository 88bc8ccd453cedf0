"""Files that lie beside samples and say something about them: masks, annotations and lists."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath

import numpy as np

from graslab import limits
from graslab.arrays import spread_over
from graslab.errors import UserError, some
from graslab.formats.files import IMAGES, suffix
from graslab.formats.pictures import read_image
from graslab.formats.text import read_text
from graslab.inputs import patterns
from graslab.inputs.indexers.folders import Folder
from graslab.inputs.proposing.names import SEPARATOR

MASK_FOLDER = re.compile(r"(masks?|ground.?truth|gt|labels?|annotations?|segmentations?)", re.I)
LOOKED_AT = 5  # the pictures that are opened to tell whether a group of files are masks
MOST_ENDINGS = 6  # the groups that are tried
TWO_VALUED = 0.95  # the share of a mask's pixels that have one of two values; edges may be soft
ANNOTATIONS = {  # for each format, a regular expression that matches its files' paths
    "COCO": r"(^|/)[^/]*(coco|instances)[^/]*\.json$",
    "YOLO": r"(^|/)(labels/.*\.txt|_darknet\.labels|obj\.names)$",
    "Pascal VOC": r"\.xml$",
    "JSON Lines": r"(^|/)metadata\.jsonl$",
    "Roboflow's CSV": r"(^|/)_(annotations|classes)\.csv$",
}


def masks_in(samples: Folder) -> list[str]:
    """Find exclusion patterns for masks, which are two-valued pictures beside other pictures."""
    pictures = {name: path for name, path in samples.files.items() if suffix(path) in IMAGES}
    candidates = sorted(_by_ending(list(pictures)).items(), key=lambda item: -len(item[1]))
    folders: set[str] = set()
    for name in pictures:
        folders.update(name.split("/")[:-1])
    for folder in sorted(filter(MASK_FOLDER.fullmatch, folders)):
        candidates.insert(0, (folder, [name for name in pictures if folder in name.split("/")]))
    masks: list[str] = []
    for pattern, names in candidates[:MOST_ENDINGS]:
        if _are_two_valued([pictures[name] for name in names]):
            excluded = [*masks, pattern]
            others = [p for n, p in pictures.items() if not patterns.is_excluded(n, excluded)]
            covered = [p for n, p in pictures.items() if patterns.is_excluded(n, [pattern])]
            if others and _are_two_valued(covered) and not _are_two_valued(others):
                masks.append(pattern)
    return masks


def _by_ending(names: list[str]) -> dict[str, list[str]]:
    """Group the files whose names extend another's stem, by a pattern such as `*_mask.png`."""
    files_with = defaultdict(list)
    for name in names:
        files_with[name.rpartition(".")[0]].append(name)
    groups = defaultdict(list)
    for name in names:
        for separator in SEPARATOR.finditer(name, name.rfind("/") + 1):
            stem, ending = name[: separator.start()], name[separator.start() :]
            if any(other != name for other in files_with.get(stem, ())):
                groups["*" + patterns.literal(ending)].append(name)
                break
    return groups


def _are_two_valued(pictures: list[Path]) -> bool:
    """Tell whether nearly all the pixels have one of two values, judging by a few pictures."""
    for position in spread_over(len(pictures), LOOKED_AT):
        try:
            _, counts = np.unique(read_image(pictures[position]), return_counts=True)
        except UserError:  # reading will report it, together with any others
            return False
        if np.sort(counts)[-2:].sum() < TWO_VALUED * counts.sum():
            return False
    return True


def check_no_annotations(folder: Folder) -> None:
    """Refuse a folder whose labels lie in a format that graslab does not read."""
    for format_name, expression in ANNOTATIONS.items():
        for name in folder.files:
            if re.search(expression, name, re.IGNORECASE):
                raise UserError(
                    f"{folder.root} has its labels in {format_name} format ({name}), which graslab "
                    "does not read. Write a CSV file with the columns path, label and split, and "
                    "give that. If the paths hold the labels too, say where with --pattern."
                )


def on_split_lists(folder: Folder, samples: Folder) -> list[str]:
    """Return a remark on any text files that list splits, as UCF101's do, since they are unused."""
    known = set(samples.files) | {name.rpartition(".")[0] for name in samples.files}
    known |= {PurePosixPath(name).name for name in known}
    lists = []
    for name, path in folder.files.items():
        if suffix(path) == ".txt" and re.search("train|test|val|split", path.name, re.IGNORECASE):
            with suppress(UserError):
                words = read_text(path, limits.TEXT_BYTES).split(maxsplit=1)
                if words and words[0] in known:
                    lists.append(name)
    if not lists:
        return []
    return [
        f"The splits in {some(lists, 4)} are not used. To use them, write a CSV file with the "
        "columns path, label and split, and give that in place of the folder."
    ]
