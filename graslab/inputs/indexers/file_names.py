"""Labels in the names of files, as in `subject01.happy.png` or `walk_3.csv`."""

import re
from collections.abc import Sequence
from pathlib import Path

from graslab.errors import UserError, listing, some
from graslab.formats.text import plain_name

BREAK, WORD = r"[._ -]+", r"[^._ -]+"
BEFORE_A_NUMBER = r"^(.+?)[._ (-]*\d+\)?$"
CLASS_WORD = re.compile(r"(class|label|category|obj|object)\d+", re.IGNORECASE)
PERSON_WORD = re.compile(r"(subject|person|user|id|s|p)\d+", re.IGNORECASE)
CAMERA_WORDS = {"img", "dsc", "dscn", "dscf", "pxl", "vid", "image", "photo", "frame"}
CROSSED = 1.5  # two parts of a name are independent if together they make so many times the groups


def pattern_for(files: Sequence[Path], are_pictures: bool) -> str | None:
    """A regular expression that finds each file's label; None if the names hold none."""
    stems = [_stem(file) for file in files]
    count = min(len(re.findall(WORD, stem)) for stem in stems)
    parts = [f"^{(WORD + BREAK) * position}({WORD})" for position in range(count)]
    options = {pattern: _labels(pattern, stems) for pattern in [BEFORE_A_NUMBER, *parts]}
    usable = {pattern: labels for pattern, labels in options.items() if _are_classes(labels)}
    worded = {p: labels for p, labels in usable.items() if not all(map(str.isdecimal, labels))}
    if BEFORE_A_NUMBER in usable:  # so the closing number only counts a class's samples
        fields = {p: labels for p, labels in usable.items() if p in parts and not _ends(p, stems)}
        most = max((len(set(labels)) for labels in fields.values()), default=len(stems))
        if len(set(usable[BEFORE_A_NUMBER])) < CROSSED * most:
            return BEFORE_A_NUMBER
        usable = fields
    elif worded:
        usable = worded
    telling = [CLASS_WORD, PERSON_WORD] if are_pictures else [CLASS_WORD]
    said = [p for word in telling for p in usable if all(map(word.fullmatch, usable[p]))]
    if said or len(usable) < 2:
        return next(iter(said or usable), None)
    raise listing(
        "The files' names hold more than one thing that could be the label. Choose one:",
        (
            f"--set 'label_pattern=\"{p}\"' for {some(sorted(set(own)), 4)}"
            for p, own in usable.items()
        ),
    )


def labels_in(files: Sequence[Path], pattern: str) -> list[str]:
    labels = _labels(pattern, [_stem(file) for file in files])
    if lacking := [str(file) for file, label in zip(files, labels, strict=True) if not label]:
        raise UserError(f"'label_pattern' finds no label in the name of {some(lacking)}.")
    return labels


def _stem(file: Path) -> str:
    return plain_name(Path(file.name.removesuffix(".bz2")).stem)


def _labels(pattern: str, stems: Sequence[str]) -> list[str]:
    return [found[1] or "" if (found := re.search(pattern, stem)) else "" for stem in stems]


def _ends(pattern: str, stems: Sequence[str]) -> bool:
    return all(re.search(f"{pattern}$", stem) for stem in stems)


def _are_classes(labels: list[str]) -> bool:
    classes = {label.lower() for label in labels}
    return all(labels) and 2 <= len(classes) <= len(labels) / 1.5 and not classes & CAMERA_WORDS
