"""The names by which users mark a gallery and its probes, such as `train` and `test`."""

import re
from collections.abc import Collection

GALLERY_WORDS = ["gallery", "train", "training", "enrol", "enroll"]
PROBE_WORDS = ["test", "testing", "val", "valid", "validation", "dev", "eval", "evaluation"]
PROBE_WORDS += ["probe", "probes", "query", "queries"]


def has_one_of(name: str, words: list[str]) -> bool:
    """Tell whether a name such as `Train_set` or `test2` has one of these words."""
    return any(word in words for word in re.findall("[a-z]+", name.lower()))


def names_a_gallery(name: str) -> bool:
    return has_one_of(name, GALLERY_WORDS)


def names_a_split(name: str) -> bool:
    return has_one_of(name, GALLERY_WORDS + PROBE_WORDS)


def are_splits(names: Collection[str]) -> bool:
    """Tell whether sibling folders' names are those of data splits, such as `train` and `test`.

    Most of them, and at least two, must be. A lone `train` may be a class, like `bus`.
    """
    count = sum(map(names_a_split, names))
    return count >= 2 and 2 * count > len(names)
