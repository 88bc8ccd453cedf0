"""The indexer for a user's folder, with a subfolder for each class."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graslab.errors import UserError, blaming, listing, notice, setting, some
from graslab.formats.array_files import VARIABLE_FILES, holds_measurements, read_array
from graslab.formats.clips import is_clip
from graslab.formats.files import TABLES, is_array_file, sample_files, stem, suffix
from graslab.formats.tables import read_table
from graslab.formats.text import plain_name
from graslab.inputs.indexers import events, file_names, roles, single_files, whole_tables
from graslab.inputs.indexers.inquiry import Inquiry
from graslab.steps.decoded import Kind

GALLERY_WORDS = ["gallery", "train", "training", "enrol", "enroll"]
PROBE_WORDS = ["test", "testing", "val", "valid", "validation", "dev", "eval", "evaluation"]
PROBE_WORDS += ["probe", "probes", "query", "queries"]
SPLIT_WORDS = GALLERY_WORDS + PROBE_WORDS
FRAME_NAME = re.compile(r"(frame|frm)\W?_?\d+$", re.IGNORECASE)
SENSOR = re.compile(
    r"(?<![a-z])(acc|gyr|mag|baro|pressure|gravity|orientation|quat|imu|gps|e[emc]g|ppg)[a-z]*",
    re.IGNORECASE,
)


def index(root: Path, inquiry: Inquiry) -> pd.DataFrame:
    """`<class>/<image>`, `<class>/<video>`, `<class>/<set>/<image>` or `<class>/<clip>/<frame>`.

    Folders such as `train` and `test`, above or just within the classes, are splits. Rows of
    image sets are images, with their folder in the column `set`. Where there are no folders for
    the classes, the labels are in the files' names.
    """
    files, others = sample_files(root)
    top, reading = _below_wrappers(root, files), inquiry.reading
    if not inquiry.infers and not reading.label_pattern:  # additions may all be of one class
        root = top = _above_classes(top, files, reading.kind)
    places = [path.relative_to(top).parts for path in files]
    may_be_marked = _is_flat(places) or reading.columns.label or not inquiry.infers
    if (
        may_be_marked
        and not reading.label_pattern
        and (marked := _of_marked_rows(files, top, inquiry))
    ):
        return _with_others(pd.DataFrame(marked), others)
    # A folder of sensors that lies in no class has its label in its name, as a file would.
    are_loose = set(map(len, places)) == {2} and are_sensors(files)
    samples = [path.parent for path in files] if are_loose else files
    if (are_loose or _is_flat(places)) and not reading.label_pattern:
        are_pictures = not (is_array_file(files[0]) or is_clip(files[0]))
        pattern = file_names.pattern_for(list(dict.fromkeys(samples)), are_pictures, inquiry)
        if pattern != file_names.WHOLE_NAME or top == root:  # or else `top` is one class
            inquiry.settle(label_pattern=pattern)
    if pattern := inquiry.reading.label_pattern:  # as if each file lay in its class's folder
        labels = file_names.labels_in(samples, pattern)
        has_splits = _are_splits({place[0] for place in places if len(place) > 1})
        above = [place[:1] if has_splits else () for place in places]
        places = [(*a, label, p[-1]) for a, label, p in zip(above, labels, places, strict=True)]
    elif _lone_class(top, root, places, None if is_array_file(files[0]) else reading.kind):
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
    if people := file_names.people_in([path.relative_to(top) for path in files], table["label"]):
        table["person"] = people
        inquiry.remarks.append(
            f"The files' names say who is in each: {some(sorted({*people}), 4)}."
        )
    table = _of_kind(top, table, [are_loose or len(place) > 2 for place in places], inquiry)
    if "set" in table and not reading.kind and inquiry.infers:
        other_reading = setting("label_pattern", '"([^/]+)/[^/]+$"')
        inquiry.remarks.append(
            f"Each inner folder is one set. If it is a class, add {other_reading}."
        )
    return _with_others(table, others)


def unlabelled(folder: Path, inquiry: Inquiry, root: Path | None) -> pd.DataFrame:
    """Samples at any depth. Images are single, unless they lie two folders deep or are frames.

    Sets are named by their folders below the `root`, if there is one.
    """
    files, others = sample_files(folder)
    top, kind = _below_wrappers(folder, files), inquiry.reading.kind
    depths = [len(path.relative_to(top).parts) - 1 for path in files]
    are_frames = all(FRAME_NAME.search(path.stem) for path in files)
    are_gathered = (
        kind in ("set", "clip") or are_frames or are_sensors(files) or _are_frames(files, inquiry)
    )
    nested = [are_gathered or depth >= 2 for depth in depths]
    listed = pd.DataFrame({"path": files, "label": ""})
    table = _of_kind(top if root else None, listed, nested, inquiry)
    if not kind and min(depths) == 1 and table["kind"].eq("image").all() and "set" not in table:
        notice("Each image is taken as a sample. If each folder is one, add --kind set or clip.")
    return _with_others(table, others)


def _of_marked_rows(files: list[Path], top: Path, inquiry: Inquiry) -> list[dict[str, Any]]:
    """A row for each event, if these are tables with a label in each row.

    Each file is a person, or else each folder of them.
    """
    rows: list[dict[str, Any]] = []
    for file in files if suffix(files[0]) in TABLES else []:
        given = inquiry.reading.columns
        try:
            table = read_table(file, inquiry.reading.dialect, partial(whole_tables.is_text, given))
        except UserError:
            if rows:
                raise
            return []
        with blaming(file):
            is_stated = given.label and (rows or inquiry.infers)
            label = (
                roles.column_in(table, str(given.label))
                if is_stated
                else events.label_column(table, given)
            )
        if not label:
            return []
        if not rows and inquiry.infers:
            single_files.settle_dialect(files, inquiry)
            inquiry.settle(kind="series")
            inquiry.assign(label=label)
        name = file.relative_to(top)
        split, *within = (
            name.parts if names_one_of(name.parts[0], SPLIT_WORDS) else ("", *name.parts)
        )
        (person,) = file_names.people_in([name], [""]) or [within[0] if within[1:] else stem(file)]
        shared = {"path": file, "kind": "series", "recording": name.as_posix(), "person": person}
        shared |= {"split": split.lower()} if split and within and inquiry.infers else {}
        rows += [
            shared | {"label": text, "_span": span} for text, span in events.runs_in(table, label)
        ]
    return rows


def _with_others(table: pd.DataFrame, others: list[Path]) -> pd.DataFrame:
    left_out = pd.DataFrame({"path": others, "left_out": "not samples, by their names"})
    return pd.concat([table, left_out], ignore_index=True) if others else table


def _of_kind(
    top: Path | None, table: pd.DataFrame, nested: list[bool], inquiry: Inquiry
) -> pd.DataFrame:
    """Turn a row for each file into rows of samples of one kind.

    A `nested` file lies in a folder of its own, as a set's images and a clip's frames do.
    """
    files, kind = list(table["path"]), inquiry.reading.kind
    folders = [(path.parent.relative_to(top) if top else path.parent).as_posix() for path in files]
    if is_array_file(files[0]):
        return _of_arrays(table.assign(set=folders), all(nested), inquiry)
    if kind == "series":
        raise UserError(f"{files[0]} is a picture or a video, but a series is an array or a table.")
    moving = [is_clip(path) for path in files]
    kind = kind or _kind_by_layout(files, moving, nested)
    fitting = {
        "image": [not moves for moves in moving],
        "set": [within and not moves for moves, within in zip(moving, nested, strict=True)],
        "clip": [within or moves for moves, within in zip(moving, nested, strict=True)],
    }[kind]
    if strays := [str(path) for path, fits in zip(files, fitting, strict=True) if not fits]:
        raise listing(f"The samples are {kind}s, but these are not. Move them away:", strays)
    if kind == "clip":
        clips = [path if moves else path.parent for path, moves in zip(files, moving, strict=True)]
        return table.assign(path=clips, kind="clip").drop_duplicates("path")
    return (table.assign(set=folders) if kind == "set" else table).assign(kind="image")


def _of_arrays(table: pd.DataFrame, are_nested: bool, inquiry: Inquiry) -> pd.DataFrame:
    """Each file is a sample, unless it is a sensor, a frame or a member in the folder of one."""
    files, given = list(table["path"]), inquiry.reading
    folders = pd.Series([path.parent for path in files], table.index)
    if are_nested and given.kind in (None, "series") and are_sensors(files):
        every = set(folders)
        is_used = [holds_measurements(path) and path.parent.parent not in every for path in files]
        single_files.settle_dialect(list(table["path"][is_used]), inquiry)
        inquiry.settle(kind="series")
        table = table.assign(path=folders.where(is_used, table["path"]), kind="series")
        table["left_out"] = np.where(is_used, "", "no sensor's measurements")
        return table.drop(columns="set").drop_duplicates("path")
    if are_nested and given.kind in (None, "set", "series") and _are_vectors(files, inquiry):
        if not given.kind and not given.axes:
            doubt = f"{files[0]} is one vector. Its folder may be a series of such frames"
            options = (
                "--kind series; or a set, with --kind set. For one series a file, --set axes=time"
            )
            inquiry.ask(f"{doubt}, with {options}.", "kind", "series")
        if given.kind == "set":
            return table.assign(kind="set")
        if _are_frames(files, inquiry):
            inquiry.settle(kind="series")
            return (
                table.assign(path=folders, kind="series")
                .drop(columns="set")
                .drop_duplicates("path")
            )
    table = single_files.with_kinds(table.drop(columns="set"), inquiry)
    if inquiry.reading.kind != "series" or not inquiry.labelled:
        return table
    # The files of one recording share a folder within their class, or differ by a sensor's name.
    recordings = folders.map(str)
    if not (are_nested and folders.groupby(table["label"]).nunique().max() > 1):
        recordings += ["/" + SENSOR.sub("", path.stem) for path in files]
    if not recordings.duplicated().any():
        return table
    inquiry.remarks.append("Files of one recording, by their folder or name, are never compared.")
    return table.assign(_recording=pd.factorize(recordings)[0].astype(str))


def _are_vectors(files: list[Path], inquiry: Inquiry) -> bool:
    is_stored = suffix(files[0]) in VARIABLE_FILES
    return is_stored and read_array(files[0], inquiry.reading.variable).values.ndim == 1


def _are_frames(files: list[Path], inquiry: Inquiry) -> bool:
    """Whether numbered `.npy` vectors are the time steps of their folders' series."""
    reading = inquiry.reading
    has_one_channel = reading.sample_axes == ["time"] or len(reading.columns.all_names) == 1
    is_known_to_have_one = has_one_channel or not (inquiry.infers or reading.columns.channels)
    are_numbered = all(re.search(r"\d\.npy$", path.name) for path in files)
    return are_numbered and not is_known_to_have_one and _are_vectors(files, inquiry)


def are_sensors(files: list[Path]) -> bool:
    """Whether every folder that holds a sensor's file holds several, of the same names."""
    by_folder = defaultdict(set)
    for path in files:
        if is_array_file(path) and holds_measurements(path):
            by_folder[path.parent].add(path.stem.lower())
    recordings = {
        frozenset(names) for own, names in by_folder.items() if own.parent not in by_folder
    }
    names = next(iter(recordings), ())
    are_numbered = all(name[-1].isdecimal() for name in names)
    return (
        len(recordings) == 1
        and len(names) > 1
        and any(map(SENSOR.match, names))
        and not are_numbered
    )


def names_one_of(name: str, words: list[str]) -> bool:
    """Whether a name such as `Train_set` or `test2` has one of these words."""
    return any(word in words for word in re.findall("[a-z]+", name.lower()))


def _kind_by_layout(files: list[Path], moving: list[bool], nested: list[bool]) -> Kind:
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


def _above_classes(top: Path, files: list[Path], kind: Kind | None) -> Path:
    """`top`, or a folder above it if `top` is one class, or one sample of one."""
    are_pictures = not (is_array_file(files[0]) or is_clip(files[0]))
    lie_in_folders = (are_pictures and kind in ("set", "clip")) or are_sensors(files)
    while max(len(path.relative_to(top).parts) for path in files) <= 1 + lie_in_folders:
        top = top.parent
    return top


def _lone_class(top: Path, root: Path, places: list[tuple[str, ...]], kind: Kind | None) -> bool:
    """Whether the last wrapper was a class after all: below it there is room for samples only."""
    sample_depth = 2 if kind == "set" else 1
    return top != root and max(map(len, places)) <= sample_depth


def _is_flat(places: list[tuple[str, ...]]) -> bool:
    """Whether no folder lies between the top, or a split, and the files."""
    depths = set(map(len, places))
    return depths == {1} or (depths == {2} and _are_splits({place[0] for place in places}))


def _are_splits(names: set[str]) -> bool:
    splits = [name for name in names if names_one_of(name, SPLIT_WORDS)]
    return len(splits) >= 2 and 2 * len(splits) > len(names)


def _split_level(places: list[tuple[str, ...]]) -> int | None:
    """The depth at which folders name splits: above the classes, or just within them."""
    has_classes = any(len(place) > 2 for place in places)
    for level in (0, 1):
        if has_classes and _are_splits({p[level] for p in places if len(p) > level + 1}):
            return level
    return None


def _check_depth(files: list[Path], places: list[tuple[str, ...]], remedy: str) -> None:
    if loose := [str(path) for path, place in zip(files, places, strict=True) if len(place) < 2]:
        raise listing(remedy, loose)
