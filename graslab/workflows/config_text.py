"""The text of a first config: what graslab inferred about a user's data, and what to run on it."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from graslab.config import documents
from graslab.config.documents import Document
from graslab.downloads.pretrained import Unavailable, face_detector
from graslab.errors import UserError, blaming, notice, some
from graslab.evaluation.protocol import Split
from graslab.evaluation.trials import set_attribute
from graslab.formats.files import is_array_file
from graslab.inputs.index import Index
from graslab.inputs.indexers.folders import GALLERY_WORDS, names_one_of
from graslab.inputs.reading import Columns, Reading
from graslab.inputs.samples import EYES, Kind, Source, plural
from graslab.methods.recommending import recommended
from graslab.steps.read.detecting import GIVE_EYES, are_uncropped_faces, could_be_photos, has_a_face

OTHER_METHODS = {  # to run beside the recommended one
    "image": "correlation",
    "set": "chordal, mean",
    "clip": "gpm: {align: auto}",
    "series": "dtw",
}
MEANINGS = {
    "image": "each sample is one picture",
    "set": "pictures or rows, in no order",
    "clip": "frames in order",
    "series": "rows are time steps, and columns are channels",
}
REMARKS = {
    "variable": "the array that holds the samples",
    "shape": "height and width",
    "label_pattern": "its group is the label, in each file's name",
    "channels": "all that a method sees",
    "clock_unit": "ns, us, ms, s, min or h; only timelines need it",
    "sample": "rows that share these form one recording",
}
MOST_FOR_CONTROLS = 5000  # samples; for more, a score for every pair takes gigabytes
MOST_STEPS_TO_WARP = 10_000  # in all the series together; warping costs the square of that
LISTED_CHANNELS = 64  # a wide table with more has all its other columns as channels


@dataclass(frozen=True)
class Draft:
    """A config's lines, but for those on how its data is read, which may be decided later."""

    origin: str
    opening: list[str]
    closing: list[str]

    @classmethod
    def of(cls, dataset: str, source: Path, index: Index, folder: Path) -> Self:
        """For a config that will lie in `folder`."""
        table = index.samples
        is_gathered = set_attribute(Split(), table) is not None
        kind: Kind = "set" if is_gathered else table["kind"].iloc[0]
        count = table.groupby(["label", "set" if is_gathered else "sample"]).ngroups
        if (classes := table["label"].nunique()) < 2:
            label = table["label"].iloc[0]
            raise UserError(
                f"{source} holds just one class, '{label}'. Recognition needs two or more."
            )
        opening = [
            f"# {count} {plural(kind)} in {classes} classes.",
            "protocol:",
            f"  dataset: {dataset}",
            f"  path: {_quoted(_way_from(folder, source))}  # relative to this file",
        ]
        if dataset != "manifest" or is_array_file(table["path"][0]):
            opening.append(f"  kind: {kind}  # {MEANINGS[kind]}; --kind names another")
        detects = "boxes" not in table and has_uncropped_faces(table)
        others = "gpm" if "boxes" in table else OTHER_METHODS[kind]
        methods, remark = recommended_for(table, kind, detects), "see docs/methods.md"
        if _has_too_many_pairs(table, count, kind):
            remark = f"{others} would compare every pair, and could cost more than this"
        else:
            methods += f", {others}"
        faceless = _without_a_face(table) if detects else []
        closing = [
            *_split_lines(source, table, faceless),
            f"methods: [{methods}]  # {remark}",
        ]
        if "boxes" in table:
            closing.append("parameters: {align: boxes}")
        elif detects:
            closing.append("parameters:")
            closing.append("  detect: yes  # these are uncropped faces; no takes them as they are")
        return cls(str(source), opening, closing)

    def text(self, reading: Reading) -> str:
        return "\n".join([*self.opening, *_reading_lines(reading), *self.closing]) + "\n"

    def document(self, reading: Reading) -> Document:
        return documents.parse(self.text(reading), self.origin)


def _has_too_many_pairs(table: pd.DataFrame, count: int, kind: Kind) -> bool:
    """Whether the methods that are there to compare with would outweigh the recommended one."""
    if kind != "series" or count > MOST_FOR_CONTROLS:
        return count > MOST_FOR_CONTROLS
    with suppress(UserError):  # reading will report it
        return count * len(Source.of(table.iloc[0].to_dict()).table()) > MOST_STEPS_TO_WARP
    return False


def _reading_lines(reading: Reading) -> list[str]:
    keys = reading.keys_given()
    columns = keys.pop("columns", Columns())
    lines = [f"  {_line(key, value)}" for key, value in keys.items() if key != "kind"]
    roles = columns.model_dump(exclude_unset=True)
    if reading.is_wide and len(columns.channels or []) > LISTED_CHANNELS:
        del roles["channels"]
    stated = [_line(role, names) for role, names in roles.items() if names != []]
    return [*lines, "  columns:", *(f"    {line}" for line in stated)] if stated else lines


def _line(key: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        text = f"[{', '.join(_plain(str(item)) for item in value)}]"
    else:
        text = "null" if value is None else _plain(value)
    return f"{key}: {text}  # {REMARKS[key]}" if key in REMARKS else f"{key}: {text}"


def _way_from(folder: Path, source: Path) -> str:
    try:
        return Path(os.path.relpath(source.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return source.resolve().as_posix()


def recommended_for(table: pd.DataFrame, kind: Kind, detects: bool) -> str:
    records = table.to_dict("records") if kind == "image" else []
    return recommended(kind, list(map(Source.of, records)), detects)


def has_uncropped_faces(table: pd.DataFrame) -> bool:
    """By a look at a few of the images, if they come without eyes."""
    is_one_array = "_values" in table  # whose pictures were cropped alike to make it
    if is_one_array or (table["kind"] != "image").any():
        return False
    if table.reindex(columns=EYES).notna().any(axis=None):
        if (lacking := table[table["expects_eyes"]]).empty:
            return False
        with blaming(
            f"{lacking['sample'].iloc[0]} has no eyes, so {GIVE_EYES}; or detect them, but"
        ):
            return bool(face_detector())
    images = could_be_photos([Source.of(record) for record in table.to_dict("records")])
    try:
        return bool(images) and are_uncropped_faces(images)
    except Unavailable as error:
        notice(f"Images are taken as already cropped, as {error}")
        return False


def _without_a_face(table: pd.DataFrame) -> list[str]:
    """The photos that the config must leave out, as detection would refuse them."""
    records = table.to_dict("records")
    sources = map(Source.of, records)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        found = threads.map(lambda source: source.eyes is not None or has_a_face(source), sources)
        names = [
            record["sample"] for record, has_one in zip(records, found, strict=True) if not has_one
        ]
    if names:
        notice(
            f"Left out {len(names)} of {len(table)} photos, as no face was found: {some(names)}."
        )
    return names


def _split_lines(source: Path, table: pd.DataFrame, faceless: list[str]) -> list[str]:
    usable = [f"sample: {{not: [{', '.join(map(_quoted, faceless))}]}}"] if faceless else []
    probes = [f"  probes: {_selection([], usable)}  # no face was found in those"] if usable else []
    names = list(table["split"].unique()) if "split" in table else []
    if len(names) < 2:
        has_people = "person" in table and table.groupby("label")["person"].nunique().max() > 1
        has_recordings = "recording" in table and 1 < table["recording"].nunique() < len(table)
        left_out = "person" if has_people else "recording" if has_recordings else "sample"
        gallery = [f"  gallery: {_selection([], usable)}"] if usable else []
        return [
            *gallery,
            *probes,
            f"  leave_out: {left_out}  # a probe meets every {left_out} but its own",
        ]
    galleries = [name for name in names if names_one_of(name, GALLERY_WORDS)]
    if not galleries:
        raise UserError(
            f"{source}: no split is named 'gallery' or 'train'; found {', '.join(names)}."
        )
    # Beside a gallery, a training split is of other people, for the methods that need them.
    named = [name for name in galleries if names_one_of(name, ["gallery"])] or galleries
    training = [name for name in galleries if name not in named]
    lines = [
        f"  gallery: {_selection(named, usable)}",
        *probes,
        "  splits_by: split  # the others are probes",
    ]
    return [*lines, f"  train: {{where: {_selection(training, usable)}}}"] if training else lines


def _selection(splits: list[str], others: list[str]) -> str:
    by_split = [f"split: [{', '.join(map(_plain, splits))}]"] if splits else []
    return f"{{{', '.join([*by_split, *others])}}}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _plain(text: str) -> str:
    """Quoted only where YAML needs it."""
    return text if re.fullmatch(r"\w+", text) and text != "null" else _quoted(text)
