"""Labels in the names of files, as in `subject01.happy.png` or `walk_3.csv`."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from graslab.errors import UserError, setting, some
from graslab.formats.column_names import PERSON_WORDS
from graslab.formats.text import plain_name
from graslab.inputs.indexers.inquiry import Inquiry

BREAK, WORD = r"[._ -]+", r"[^._ -]+"
BEFORE_A_NUMBER = r"^(.+?)[._ (-]*\d+\)?$"
FIRST_LETTERS, WHOLE_NAME = r"^([^\W\d_]+)", "(.+)"
CLASS_WORD = re.compile(r"(class|label|category|obj|object)\d+", re.IGNORECASE)
PERSON_WORD = re.compile(r"(subject|person|user|id|s|p)\d+", re.IGNORECASE)
PERSON_PART = re.compile(
    rf"(?<![a-z])({PERSON_WORDS.replace(' ', '|')}|subj|sub|p|s)[_ -]?(\d+)", re.IGNORECASE
)
CAMERA_WORDS = {"img", "dsc", "dscn", "dscf", "pxl", "vid", "image", "photo", "frame"}
CROSSED = 1.5  # two parts of a name are independent if together they make so many times the groups


def pattern_for(files: Sequence[Path], are_pictures: bool, inquiry: Inquiry) -> str | None:
    """A regular expression that finds each file's label; None if the names hold none.

    Where no part of the names recurs, each file is a class of its own, as in a gallery of people.
    """
    stems = [_stem(file) for file in files]
    count = min(len(re.findall(WORD, stem)) for stem in stems)
    parts = [f"^(?:{WORD}{BREAK}){{{k}}}({WORD})" if k else f"^({WORD})" for k in range(count)]
    options = {pattern: _labels(pattern, stems) for pattern in [BEFORE_A_NUMBER, *parts]}
    if (letters := _labels(FIRST_LETTERS, stems)) not in options.values():
        options[FIRST_LETTERS] = letters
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
    if not usable:
        words = {word.lower() for stem in stems for word in re.findall(r"[^\W\d_]+", stem)}
        return WHOLE_NAME if len(stems) > 1 and words and not words & CAMERA_WORDS else None
    likelier = next(iter(said or usable))
    if not said and len(usable) > 1:
        choices = (
            f"{setting('label_pattern', json.dumps(pattern))} for {some(sorted(set(own)), 4)}"
            for pattern, own in usable.items()
        )
        doubt = (
            f"More than one part of the files' names could be the label: {'; or '.join(choices)}."
        )
        inquiry.ask(doubt, "label_pattern", json.dumps(likelier))
    return likelier


def labels_in(files: Sequence[Path], pattern: str) -> list[str]:
    """A pattern with a `/` is sought in the files' paths, and any other in their bare names."""
    labels = _labels(
        pattern, [plain_name(f.as_posix()) if "/" in pattern else _stem(f) for f in files]
    )
    if lacking := [str(file) for file, label in zip(files, labels, strict=True) if not label]:
        raise UserError(f"'label_pattern' finds no label in the name of {some(lacking)}.")
    return labels


def people_in(files: Sequence[Path], labels: Iterable[str]) -> list[str]:
    """Who is in each file, if all their paths have a part such as `subject01` that is no label."""
    people = []
    for file, label in zip(files, labels, strict=True):
        parts = PERSON_PART.findall(
            file.as_posix().replace(label, "/", 1) if label else file.as_posix()
        )
        people += [f"{word.lower()}{number}" for word, number in parts[:1]]
    return people if len(people) == len(files) and (len({*people}) > 1 or len(files) == 1) else []


def _stem(file: Path) -> str:
    return plain_name(Path(re.sub(r"\.(bz2|gz)$", "", file.name)).stem)


def _labels(pattern: str, stems: Sequence[str]) -> list[str]:
    return [found[1] or "" if (found := re.search(pattern, stem)) else "" for stem in stems]


def _ends(pattern: str, stems: Sequence[str]) -> bool:
    return all(re.search(f"{pattern}$", stem) for stem in stems)


def _are_classes(labels: list[str]) -> bool:
    classes = {label.lower() for label in labels}
    return all(labels) and 2 <= len(classes) <= len(labels) / 1.5 and not classes & CAMERA_WORDS
