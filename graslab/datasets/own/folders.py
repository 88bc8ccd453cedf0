"""The indexer for a user's folder, with a subfolder for each class."""

import re
from pathlib import Path

import pandas as pd

from graslab.datasets.samples import Kind, is_array_file
from graslab.errors import UserError, listing, notice
from graslab.formats.array_files import guess_kind, read_array
from graslab.formats.clips import is_clip
from graslab.formats.files import sample_files
from graslab.formats.text import plain_name

GALLERY_WORDS = ["gallery", "train", "training", "enrol", "enroll"]
PROBE_WORDS = ["test", "testing", "val", "valid", "validation", "dev", "eval", "evaluation"]
PROBE_WORDS += ["probe", "probes", "query", "queries"]
FRAME_NAME = re.compile(r"(frame|frm)\W?_?\d+$", re.IGNORECASE)


def index(root: Path, kind: Kind | None = None) -> pd.DataFrame:
    """`<class>/<image>`, `<class>/<video>`, `<class>/<set>/<image>` or `<class>/<clip>/<frame>`.

    Folders such as `train` and `test`, above or just within the classes, are splits. Rows of
    image sets are images, with their folder in the column `set`.
    """
    files, others = sample_files(root)
    top = _below_wrappers(root, files)
    places = [path.relative_to(top).parts for path in files]
    if _lone_class(top, root, places, None if is_array_file(files[0]) else kind):
        raise UserError(
            f"{root} holds just one class, '{top.name}'. Recognition needs two or more, each in "
            "a subfolder."
        )
    _check_depth(files, places, "Give each class a subfolder, and move these into theirs or away:")
    level = _split_level(places)
    splits = None if level is None else [plain_name(place[level]).lower() for place in places]
    if level is not None:
        places = [(*place[:level], *place[level + 1 :]) for place in places]
        _check_depth(files, places, "Within a split, give each class a subfolder. These have none:")

    table = pd.DataFrame({"path": files, "label": [plain_name(place[0]) for place in places]})
    if splits:
        table["split"] = splits
    table = of_kind(top, table, [len(place) > 2 for place in places], kind)
    return pd.concat([table, not_samples(others)], ignore_index=True) if others else table


def unlabelled(root: Path, kind: Kind | None = None) -> pd.DataFrame:
    """Samples at any depth. Images are single, unless they lie two folders deep or are frames."""
    files, others = sample_files(root)
    top = _below_wrappers(root, files)
    depths = [len(path.relative_to(top).parts) - 1 for path in files]
    are_gathered = kind in ("set", "clip") or all(FRAME_NAME.search(path.stem) for path in files)
    nested = [depth >= (1 if are_gathered else 2) for depth in depths]
    table = of_kind(top, pd.DataFrame({"path": files, "label": ""}), nested, kind)
    if not kind and min(depths) == 1 and table["kind"].eq("image").all() and "set" not in table:
        notice("Each image is taken as a sample. If each folder is one, add --kind set or clip.")
    return pd.concat([table, not_samples(others)], ignore_index=True) if others else table


def not_samples(paths: list[Path]) -> pd.DataFrame:
    return pd.DataFrame({"path": paths, "left_out": "not samples, by their names"})


def of_kind(root: Path, table: pd.DataFrame, nested: list[bool], kind: Kind | None) -> pd.DataFrame:
    """Turn a row for each file into rows of samples of one kind, which is guessed if not given.

    A `nested` file lies in a folder of its own, as a set's images and a clip's frames do.
    """
    files = list(table["path"])
    if is_array_file(files[0]):
        return _of_arrays(root, table, nested, kind)
    if kind == "series":
        raise UserError(f"{root} holds pictures or videos, but a series is an array or a CSV file.")
    moving = [is_clip(path) for path in files]
    kind = kind or _guess_kind(files, moving, nested)
    fitting = {
        "image": [not moves for moves in moving],
        "set": [within and not moves for moves, within in zip(moving, nested, strict=True)],
        "clip": [within or moves for moves, within in zip(moving, nested, strict=True)],
    }[kind]
    if strays := [str(path) for path, fits in zip(files, fitting, strict=True) if not fits]:
        raise listing(f"{root} holds {kind}s, but these are not. Move them away:", strays)
    if kind == "clip":
        clips = [path if moves else path.parent for path, moves in zip(files, moving, strict=True)]
        return table.assign(path=clips, kind="clip").drop_duplicates("path")
    if kind == "set":
        table = table.assign(set=[path.parent.relative_to(root).as_posix() for path in files])
    return table.assign(kind="image")


def _of_arrays(
    root: Path, table: pd.DataFrame, nested: list[bool], kind: Kind | None
) -> pd.DataFrame:
    """Each file is a sample, but single vectors in a folder of their own are a set's members."""
    files = list(table["path"])
    if kind in (None, "set") and all(nested) and read_array(files[0]).values.ndim == 1:
        if kind is None:
            raise UserError(
                f"{files[0]} is one vector. Say what it is with --kind: set, if its folder holds "
                "the members of one; or series."
            )
        table = table.assign(set=[path.parent.relative_to(root).as_posix() for path in files])
    return table.assign(kind=kind or guess_kind(files))


def names_one_of(name: str, words: list[str]) -> bool:
    """Whether a name such as `Train_set` or `test2` has one of these words."""
    return any(word in words for word in re.findall("[a-z]+", name.lower()))


def _guess_kind(files: list[Path], moving: list[bool], nested: list[bool]) -> Kind:
    """What most files suggest. Folders hold clips if their files are named as frames."""
    stills = [within for moves, within in zip(moving, nested, strict=True) if not moves]
    if sum(moving) >= stills.count(False) and any(moving):
        return "clip"
    if not all(stills):
        return "image"
    return "clip" if all(FRAME_NAME.search(path.stem) for path in files) else "set"


def _below_wrappers(root: Path, files: list[Path]) -> Path:
    """A folder that holds everything, as an unpacked archive's does, is not a class."""
    while files[0].parent != root and len({p.relative_to(root).parts[0] for p in files}) == 1:
        root /= files[0].relative_to(root).parts[0]
    return root


def _lone_class(top: Path, root: Path, places: list[tuple[str, ...]], kind: Kind | None) -> bool:
    """Whether the last wrapper was a class after all: below it there is room for samples only."""
    sample_depth = 2 if kind == "set" else 1
    return top != root and max(map(len, places)) <= sample_depth


def _split_level(places: list[tuple[str, ...]]) -> int | None:
    """The depth at which folders name splits: above the classes, or just within them."""
    for level in (0, 1):
        names = {place[level] for place in places if len(place) > level + 1}
        splits = [name for name in names if names_one_of(name, GALLERY_WORDS + PROBE_WORDS)]
        has_classes = any(len(place) > 2 for place in places)
        if has_classes and len(splits) >= 2 and 2 * len(splits) > len(names):
            return level
    return None


def _check_depth(files: list[Path], places: list[tuple[str, ...]], remedy: str) -> None:
    if loose := [str(path) for path, place in zip(files, places, strict=True) if len(place) < 2]:
        raise listing(remedy, loose)
