"""The indexer for a user's folder. It follows a path pattern, and never guesses at one."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import pandas as pd

from graslab import digests
from graslab.errors import UserError, error_context, listing, some
from graslab.formats.clips import frame_files, is_clip
from graslab.formats.files import is_array_file, sample_files, users_files
from graslab.formats.tables import read_table
from graslab.formats.text import plain_name
from graslab.inputs import patterns
from graslab.inputs.indexers import events, manifests, roles, sensors, single_files, whole_tables
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.sources import EYES

# A field of such a name would pass for a column that indexers fill, so it gets an underscore.
RESERVED = [*manifests.RESERVED, *EYES, "path", "boxes", "start", "end"]
NAMING_FIELDS = ["split", "label", "person", "recording", "set"]  # the fields that tell sets apart
EXAMPLES = 3


@dataclass(frozen=True)
class Folder:
    """A user's folder, with its files keyed by their paths below `root`, which patterns match."""

    root: Path
    files: dict[str, Path]

    @classmethod
    def at(cls, root: Path) -> Self:
        """List the user's files at any depth below a folder."""
        if not root.is_dir():
            raise UserError(f"{root}: no such folder.")
        return cls(root, {path.relative_to(root).as_posix(): path for path in users_files(root)})

    def from_above(self) -> Self:
        """Return the same files, with the parent folder as their root."""
        root = self.root.resolve()
        files = {f"{root.name}/{name}": path for name, path in self.files.items()}
        return type(self)(root.parent, files)

    def without(self, exclude: list[str]) -> Self:
        """Return the folder without the files that match these exclusion patterns."""
        kept = (name for name in self.files if not patterns.is_excluded(name, exclude))
        return type(self)(self.root, {name: self.files[name] for name in kept})

    def samples(self) -> Self:
        """Return the folder with only its pictures and videos, or its arrays if those are more."""
        used = set(sample_files(self.root, list(self.files.values())))
        return type(self)(self.root, {n: path for n, path in self.files.items() if path in used})


def index(folder: Folder, inference: Inference) -> pd.DataFrame:
    """List a folder's samples, with a column for each field of the pattern.

    There is a row for each sample, or for each picture of a set.
    """
    table = _matched(folder, inference)
    if inference.options.label_pattern and inference.labelled:
        named = [path.parent if "sensor" in table else path for path in table["path"]]
        table["label"] = _labels_by_expression(named, inference.options.label_pattern)
    if "label" not in table and inference.labelled:
        return _index_labelled_rows(table, inference)
    table = table.assign(label=table.get("label", ""))
    if "sensor" in table:
        return sensors.joined(table.drop(columns=["_set", "_is_loose"]), inference)
    index_files = _index_arrays if is_array_file(table["path"].iloc[0]) else _index_pictures
    table = index_files(table, inference).drop(columns=["_name", "_set", "_is_loose"])
    are_single_files = "set" not in table and inference.labelled and inference.infers
    return _without_copies(table) if are_single_files else table


def _matched(folder: Folder, inference: Inference) -> pd.DataFrame:
    """Make a row for each file that the pattern selects, and report the others as left out."""
    pattern = str(inference.options.pattern)
    included = folder.without(inference.options.exclude or []).files
    matches = {name: found for name in included if (found := patterns.match(pattern, name))}
    if not matches:
        raise UserError(
            f"{folder.root}: no file matches the pattern {pattern}, or all are excluded. It is "
            f"matched against whole paths, such as {some(list(folder.files), EXAMPLES)}."
        )
    used = Folder(folder.root, {name: included[name] for name in matches}).samples().files
    inference.leave_out_files("excluded", [name for name in folder.files if name not in included])
    inference.leave_out_files(
        "not matched by the pattern", [n for n in included if n not in matches]
    )
    inference.leave_out_files(
        "not of the samples' file type", [n for n in matches if n not in used]
    )
    rows = [_row(name, path, matches[name]) for name, path in used.items()]
    table = pd.DataFrame(rows)
    return table.assign(split=table["split"].str.lower()) if "split" in table else table


def _row(name: str, path: Path, found: re.Match[str]) -> dict[str, Any]:
    """Make one file's row from the fields that the pattern found in its path.

    `_is_loose` marks a file that lies directly in its class's folder or in the root, and so has no
    folder of its own sample.
    """
    fields = {
        f"{field}_" if field in RESERVED else field: plain_name(value)
        for field, value in found.groupdict().items()
    }
    after_the_label = found.string[found.end("label") :] if "label" in fields else ""
    lies_in_its_class = after_the_label.startswith("/") and after_the_label.count("/") == 1
    is_loose = lies_in_its_class or "/" not in name
    return {"path": path, **fields, "_name": name, "_set": _set_of(found), "_is_loose": is_loose}


def _set_of(found: re.Match[str]) -> str:
    """Name a file's image set, by what the path pattern's `{set}` matched or else by its folder."""
    path, fields = found.string, found.groupdict()
    folder = path.rpartition("/")[0]
    if "set" not in fields:
        return folder or "."
    if found.end("set") <= len(folder):
        return path[: path.index("/", found.end("set"))]
    in_the_name = [f for f in fields if f in NAMING_FIELDS and found.start(f) >= len(folder)]
    return f"{folder}/{'_'.join(fields[field] for field in in_the_name)}".lstrip("/")


def _labels_by_expression(paths: list[Path], expression: str) -> list[str]:
    """Find each file's label with the regular expression `label_pattern`.

    It is applied to the whole path if it has a slash, and otherwise to the name without its suffix.
    """
    labels = []
    for path in paths:
        bare_name = Path(re.sub(r"\.(bz2|gz)$", "", path.name)).stem
        text = path.as_posix() if "/" in expression else bare_name
        found = re.search(expression, plain_name(text))
        labels.append(found[1] if found else "")
    if lacking := [str(path) for path, label in zip(paths, labels, strict=True) if not label]:
        raise UserError(f"'label_pattern' finds no label in the name of {some(lacking)}.")
    return labels


def _index_labelled_rows(files: pd.DataFrame, inference: Inference) -> pd.DataFrame:
    """List a sample for each run of rows that share a label, in files with a column of labels."""
    columns = inference.options.columns
    if not columns.label:
        raise UserError(
            f"the pattern {inference.options.pattern} has no {{label}}. Put that where a path "
            "names its class. For tables with a label in each row, add --set columns.label=NAME."
        )
    if inference.infers:
        single_files.infer_dialect(list(files["path"]), inference)
        inference.record(kind="series")
    rows = []
    for file in files.drop(columns=["_set", "_is_loose"]).to_dict("records"):
        is_text = partial(whole_tables.is_text, columns)
        table = read_table(file["path"], inference.options.dialect, is_text)
        with error_context(file["path"]):
            runs = list(events.runs_in(table, roles.column_in(table, columns.label)))
        name = file.pop("_name")
        shared = file | {"kind": "series", "recording": name}
        rows += [shared | {"label": label, "_span": span} for label, span in runs]
    return pd.DataFrame(rows)


def _index_pictures(table: pd.DataFrame, inference: Inference) -> pd.DataFrame:
    """Decide whether picture and video files are images, members of image sets or clips.

    The answer goes in the table's column `kind`, and for sets in `set`. A folder of frames becomes
    one row. A file that does not fit, such as a video among images, is an error.
    """
    files = table["path"]
    is_video = files.map(is_clip)
    if inference.options.kind:
        kind: str = inference.options.kind
    elif "set" in table:
        kind = "set"
    else:
        kind = "clip" if is_video.mean() >= 0.5 else "image"
    if kind == "series":
        first = files.iloc[0]
        raise UserError(f"{first} is a picture or a video, but a series is an array or a table.")
    is_loose = table["_is_loose"] & inference.labelled & ("set" not in table)
    if kind == "image":
        is_misfit = is_video
    elif kind == "set":
        is_misfit = is_video | is_loose
    else:
        is_misfit = ~is_video & is_loose
    if is_misfit.any():
        headline = f"The samples are {kind}s, but these are not. Move them away, or exclude them:"
        raise listing(headline, map(str, files[is_misfit]))
    if kind == "set":
        return table.assign(set=table["_set"], kind="image")
    table = table.rename(columns={"set": "set_"})
    if kind == "image":
        return table.assign(kind="image")
    _check_whole_folders(table[~is_video])
    clips = files.where(is_video, files.map(lambda path: path.parent))
    return table.assign(path=clips, kind="clip").drop_duplicates("path")


def _check_whole_folders(frames: pd.DataFrame) -> None:
    """Raise an error unless the frames are all the pictures of their folders, with one label each.

    A clip is all the pictures of one folder, so a pattern cannot select among them.
    """
    for folder, rows in frames.groupby(frames["path"].map(lambda path: str(path.parent))):
        if rows["label"].nunique() > 1 or len(rows) < len(frame_files(Path(str(folder)))):
            raise UserError(
                f"{folder} holds pictures that are not frames of one clip. Give each clip a folder "
                "that holds its frames alone."
            )


def _index_arrays(table: pd.DataFrame, inference: Inference) -> pd.DataFrame:
    """Assign a kind to array files, and group them into samples where each holds one vector.

    Such a vector is a member of a set, or a time step of a series. Any other file is one sample.
    """
    files = list(table["path"])
    kind = inference.options.kind
    are_nested = not (inference.labelled and table["_is_loose"].any())
    if "set" in table or (
        are_nested and kind == "set" and single_files.are_vectors(files, inference)
    ):
        return single_files.with_kinds(table.assign(set=table["_set"]), inference)
    if are_nested and kind == "series" and single_files.are_time_steps(files, inference):
        folders = [path.parent for path in files]
        return table.assign(path=folders, kind="series").drop_duplicates("path")
    table = single_files.with_kinds(table, inference)
    is_ungrouped = inference.options.kind == "series" and "recording" not in table
    return sensors.kept_together(table, inference) if is_ungrouped and inference.labelled else table


def _without_copies(table: pd.DataFrame) -> pd.DataFrame:
    """Mark as left out each file that repeats an earlier one of its class and split exactly."""
    sizes = [path.stat().st_size if path.is_file() else 0 for path in table["path"]]
    keys = list(zip(table["label"], table.get("split", table["label"]), sizes, strict=True))
    counts = Counter(keys)
    seen = set()
    reasons = []
    for path, key, size in zip(table["path"], keys, sizes, strict=True):
        content = (key, digests.of_file(path)) if size and counts[key] > 1 else path
        reasons.append("exact copies of other samples" if content in seen else "")
        seen.add(content)
    return table.assign(left_out=reasons)
