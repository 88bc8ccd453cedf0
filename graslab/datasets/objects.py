"""The indexers for the image sets: ETH-80 and Virus."""

import re
from pathlib import Path

import pandas as pd

from graslab.datasets.files import IMAGES, find, stem


def eth80(root: Path) -> pd.DataFrame:
    """An object such as `apple1` is named by its views' files, or else by their folder."""
    rows = {}
    for path in find(root, IMAGES):
        name = stem(path).lower()
        by_file = re.fullmatch(r"(([a-z]+)\d+)-\d{3}-\d{3}", name)
        found = by_file or re.fullmatch(r"(([a-z]+)\d+)", path.parent.name.lower())
        if found and not name.endswith("-map"):  # a mask
            rows[found[1], name] = {"path": path, "label": found[2], "object": found[1]}
    return pd.DataFrame(rows.values())


def virus(root: Path) -> pd.DataFrame:
    """Pictures are <class>/<set>/<number>.png, all three being numbers."""
    rows = {}
    for path in find(root, IMAGES):
        label, group, _ = key = path.parent.parent.name, path.parent.name, stem(path)
        if all(map(str.isdigit, key)):
            rows[key] = {"path": path, "label": label, "set": f"{label}/{group}"}
    return pd.DataFrame(rows.values())
