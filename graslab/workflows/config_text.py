"""The text of a first config: what graslab inferred about a user's data, and what to run on it."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from graslab.downloads.pretrained import face_detector
from graslab.errors import UserError, blaming, notice, some
from graslab.formats.dialects import Dialect
from graslab.formats.files import is_array_file
from graslab.inputs.faces import has_a_face
from graslab.inputs.index import Index
from graslab.inputs.indexers.folders import GALLERY_WORDS, names_one_of
from graslab.inputs.reading import Columns, Reading
from graslab.inputs.samples import plural
from graslab.methods.recommending import WITH_A_NETWORK, parameters_for, recommended
from graslab.steps.read.detecting import GIVE_EYES

OTHER_METHODS = {  # to run beside the recommended one
    "image": "correlation",
    "set": "chordal, mean",
    "clip": "gpm-aligned: {method: gpm, align: auto}",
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
MOST_REFITS = 1000
MOST_STEPS_TO_WARP = 10_000  # in all the series together; warping costs the square of that
LISTED_CHANNELS = 64  # a wide table with more has all its other columns as channels


def config_text(layout: str, source: Path, index: Index, folder: Path) -> str:
    """For a config that will lie in `folder`."""
    table, kind, parameters = index.table, index.kind, parameters_for(index)
    count = table.groupby(["label", index.set_attribute() or "sample"]).ngroups
    if (classes := table["label"].nunique()) < 2:
        label = table["label"].iloc[0]
        raise UserError(f"{source} holds just one class, '{label}'. Recognition needs two or more.")
    lines = [
        f"# {count} {plural(kind)} in {classes} classes.",
        "protocol:",
        f"  dataset: {layout}",
        f"  path: {_quoted(_way_from(folder, source))}  # relative to this file",
    ]
    if layout != "manifest" or is_array_file(table["path"][0]):
        lines.append(f"  kind: {kind}  # {MEANINGS[kind]}; --kind names another")
    lines += _reading_lines(index.reading)
    lines += _split_lines(source, table, _without_a_face(index) if "detect" in parameters else [])
    others = "gpm" if "boxes" in table else OTHER_METHODS[kind]
    is_too_costly, cost = _has_too_many_pairs(index, count), "compare every pair"
    if (method := recommended(index)) == WITH_A_NETWORK:
        others, cost = "linear-probe", "train once for each sample"
        is_too_costly = "split" not in table and count > MOST_REFITS
    if is_too_costly:
        lines.append(f"methods: [{method}]  # {others} would {cost}, and could cost more than this")
    else:
        lines.append(f"methods: [{method}, {others}]  # the first is recommended")
    if "align" in parameters:
        lines.append("parameters: {align: boxes}")
    elif "detect" in parameters:
        lines.append("parameters:")
        lines.append("  detect: yes  # these are uncropped faces; no takes them as they are")
    return "\n".join(lines) + "\n"


def _has_too_many_pairs(index: Index, count: int) -> bool:
    """Whether the methods that are there to compare with would outweigh the recommended one."""
    if index.kind != "series" or count > MOST_FOR_CONTROLS:
        return count > MOST_FOR_CONTROLS
    with suppress(UserError):  # reading will report it
        return count * index.sources(index.table[:1])[0].shape[0] > MOST_STEPS_TO_WARP
    return False


def _reading_lines(reading: Reading) -> list[str]:
    keys = reading.keys_given()
    columns = keys.pop("columns", Columns())
    dialect = keys.pop("dialect", Dialect()).model_dump(exclude_none=True)
    lines = [f"  {_line(key, value)}" for key, value in keys.items() if key != "kind"]
    if dialect:
        lines.append(
            f"  dialect: {{{', '.join(f'{k}: {str(v).lower()}' for k, v in dialect.items())}}}"
        )
    roles = columns.model_dump(exclude_unset=True)
    if reading.is_wide and len(columns.channels or []) > LISTED_CHANNELS:
        del roles["channels"]
    stated = [_line(role, names) for role, names in roles.items() if names != []]
    return [*lines, "  columns:", *(f"    {line}" for line in stated)] if stated else lines


def _line(key: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        text = f"[{', '.join(_plain(str(item)) for item in value)}]"
    else:
        text = (
            "null" if value is None else _plain(value) if isinstance(value, str) else f"{value:g}"
        )
    return f"{key}: {text}  # {REMARKS[key]}" if key in REMARKS else f"{key}: {text}"


def _way_from(folder: Path, source: Path) -> str:
    try:
        return Path(os.path.relpath(source.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return source.resolve().as_posix()


def _without_a_face(index: Index) -> list[str]:
    """The photos that the config must leave out, as detection would refuse them."""
    table = index.table
    sources = index.sources(table)
    lacking = [name for name, s in zip(table["sample"], sources, strict=True) if s.eyes is None]
    with blaming(f"{lacking[0]} has no eyes, so {GIVE_EYES}; or detect them, but"):
        face_detector()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        found = threads.map(lambda source: source.eyes is not None or has_a_face(source), sources)
        names = list(table["sample"][[not has_one for has_one in found]])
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
