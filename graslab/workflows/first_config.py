"""The text of a first config: what graslab inferred about a user's data, and what to run on it."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from graslab.errors import UserError
from graslab.formats.dialects import Dialect
from graslab.formats.files import is_array_file
from graslab.inputs.index import Index
from graslab.inputs.reader_options import Columns, ReaderOptions
from graslab.inputs.samples import plural
from graslab.methods import lookup
from graslab.methods.recommending import WITH_A_NETWORK, parameters_for, recommended
from graslab.workflows.first_protocol import split_keys

OTHER_METHODS = {  # to run beside the recommended one
    "image": "correlation",
    "set": "chordal, mean",
    "clip": "gpm-aligned: {method: gpm, align: auto}",
    "series": "dtw",
    "subspace": "chordal",
}
KIND_COMMENTS = {
    "image": "each sample is one picture",
    "set": "pictures or rows, in no order",
    "clip": "frames in order",
    "series": "rows are time steps, and columns are channels",
    "subspace": "each sample is a matrix whose columns span it",
}
KEY_COMMENTS = {
    "pattern": "what each path means; --pattern gives another",
    "missing": "rows whose files are absent are left out",
    "marks_from": "seconds count from a recording's start, or are those of its clock",
    "probes": "no face was found in the photos that are left out",
    "splits_by": "every other split is a set of probes",
    "detect": "find and crop each face; 'no' uses whole photos",
    "variable": "the array that holds the samples",
    "shape": "height and width",
    "label_pattern": "a regular expression whose first group is the label",
    "channels": "the only columns that a method sees",
    "clock_unit": "ns, us, ms, s, min or h; only timelines need it",
    "sample": "rows that share these form one recording",
}
MOST_FOR_BASELINES = 5000  # samples; for more, a score for every pair takes gigabytes
MOST_REFITS = 1000
MOST_STEPS_TO_WARP = 10_000  # in all the series together; warping costs the square of that
LISTED_CHANNELS = 64  # a wide table with more has all its other columns as channels


def config_text(layout: str, source: Path, index: Index, folder: Path) -> str:
    """Compose the commented YAML of a first config, with paths relative to `folder`."""
    table = index.table
    kind = index.kind
    method = recommended(index)
    parameters = parameters_for(index, lookup(method))
    splits = split_keys(source, index, detects_faces="detect" in parameters)
    count = table.groupby(["label", index.set_attribute() or "sample"]).ngroups
    classes = table["label"].nunique()
    lines = [
        f"# {count} {plural(kind)} in {classes} classes.",
        "protocol:",
        f"  dataset: {layout}",
        f"  path: {_quoted(_relative_path(folder, source))}  # relative to this file",
    ]
    if layout != "manifest" or is_array_file(table["path"][0]):
        lines.append(f"  kind: {kind}  # {KIND_COMMENTS[kind]}; --kind names another")
    lines += _option_lines(index.options)
    lines += [f"  {_line(key, value)}" for key, value in splits.items()]
    if unit := splits.get("leave_out"):
        lines[-1] += f"  # test each {unit} against all the others"
    others = "gpm" if "boxes" in table else OTHER_METHODS[kind]
    is_too_costly = _has_too_many_pairs(index, count)
    cost = "compare every pair"
    if method == WITH_A_NETWORK:
        others = "linear-probe"
        cost = "train once for each sample"
        is_too_costly = "split" not in table and count > MOST_REFITS
    if is_too_costly:
        lines.append(
            f"methods: [{method}]  # {others} is left out, as it would {cost}, which is slow"
        )
    else:
        lines.append(f"methods: [{method}, {others}]  # the first is recommended")
    if "boxes" in table:  # for the other method too
        lines.append("parameters: {align: boxes}")
    elif parameters:
        lines += ["parameters:", *(f"  {_line(key, value)}" for key, value in parameters.items())]
    return "\n".join(lines) + "\n"


def _has_too_many_pairs(index: Index, count: int) -> bool:
    """Tell whether the pairwise baselines would cost too much beside the recommended method."""
    if index.kind != "series" or count > MOST_FOR_BASELINES:
        return count > MOST_FOR_BASELINES
    with suppress(UserError):  # reading will report it
        return count * index.sources(index.table[:1])[0].shape[0] > MOST_STEPS_TO_WARP
    return False


def _option_lines(options: ReaderOptions) -> list[str]:
    """Format the reader options that are set as YAML lines of the protocol."""
    keys = options.keys_given()
    columns = keys.pop("columns", Columns())
    dialect = keys.pop("dialect", Dialect()).model_dump(exclude_none=True)
    lines = [f"  {_line(key, value)}" for key, value in keys.items() if key != "kind"]
    if dialect:
        in_lower_case = {key: str(value).lower() for key, value in dialect.items()}
        lines.append(f"  {_line('dialect', in_lower_case)}")
    roles = columns.model_dump(exclude_unset=True)
    if options.is_wide and len(columns.channels or []) > LISTED_CHANNELS:
        del roles["channels"]
    stated = [_line(role, names) for role, names in roles.items() if names != []]
    if stated:
        lines.append("  columns:")
        lines += [f"    {line}" for line in stated]
    return lines


def _line(key: str, value: Any) -> str:
    """Format a key and its value as a YAML line, with the key's comment if it has one."""
    line = f"{key}: {_inline(value)}"
    return f"{line}  # {KEY_COMMENTS[key]}" if key in KEY_COMMENTS else line


def _inline(value: Any) -> str:
    """Write a value as YAML on one line."""
    if isinstance(value, dict):
        entries = ", ".join(f"{key}: {_inline(item)}" for key, item in value.items())
        return "{" + entries + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return _yaml_string(value)
    return "null" if value is None else f"{value:.15g}"


def _relative_path(folder: Path, source: Path) -> str:
    try:
        return Path(os.path.relpath(source.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return source.resolve().as_posix()


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _yaml_string(text: str) -> str:
    """Write text as a YAML string, which is quoted unless it is a single word other than `null`."""
    return text if re.fullmatch(r"\w+", text) and text != "null" else _quoted(text)
