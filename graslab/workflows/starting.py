"""A first config for a user's own samples."""

import json
import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pandas as pd

from graslab import ownership
from graslab.compute.study import UNUSABLE, check_trials, plan_trials
from graslab.config import documents, loading, shipped
from graslab.config.documents import Document
from graslab.config.loading import Config
from graslab.config.methods import Variant
from graslab.datasets import catalogue
from graslab.datasets.downloads.pretrained import Unavailable, face_detector
from graslab.datasets.own.folders import GALLERY_WORDS, names_one_of
from graslab.datasets.samples import EYES, Kind, Source, is_array_file, plural
from graslab.errors import UserError, blaming, listing, notice
from graslab.evaluation.protocol import Protocol, Split
from graslab.evaluation.trials import set_attribute
from graslab.formats.files import SPREADSHEETS
from graslab.methods import lookup
from graslab.methods.named import MethodLike
from graslab.methods.recipe import ROLES
from graslab.steps.read.detecting import GIVE_EYES, are_uncropped_faces, could_be_photos

METHODS = {  # the first of each is the recommended one
    "image": "grm-plus, correlation",
    "set": "set-plus, chordal, mean",
    "clip": "gpm-plus, gpm: {align: auto}",
    "series": "gpm-plus, dtw",
}
MEANINGS = {
    "image": "each file is one picture",
    "set": "pictures or rows, in no order",
    "clip": "frames in order",
    "series": "rows are moments, and columns channels",
}


def first_config(source: Path, folder: Path, kind: Kind | None = None) -> str:
    """The text of a config, to be saved in `folder`. It is tried on the lists of samples first."""
    text, remarks = _config_text(source, folder, kind)
    config = loading.build(str(source), documents.parse(text, str(source)), folder)
    config = replace(config, folder=Path(), protocol=_located(config.protocol, folder))
    check_trials(study := plan_trials(config, Path()))
    if problems := study.design.problems:
        raise listing(UNUSABLE, (f"{file}: {problem}" for file, problem in problems.items()))
    for remark in remarks:
        notice(remark)
    return text


def single_method(
    source: Path,
    method: str | None,
    overrides: Sequence[str],
    kind: Kind | None = None,
    extra: Mapping[str, MethodLike] | None = None,
) -> Config:
    """A config, or what `init` would write for a folder or manifest, with just one method."""
    if source.is_dir() or source.suffix.lower() in SPREADSHEETS:
        document = documents.parse(_config_text(source, Path(), kind)[0], str(source))
        name, folder = source.resolve().name, Path()
    else:
        path = shipped.locate("configs", source)
        document, name, folder = documents.read(path), path.stem, path.parent
    names = [variant.name for variant in loading.build(name, deepcopy(document), folder).variants]
    if method and method not in names:  # it takes those of the config's parameters that it has
        known = {*lookup(method, extra).parameters, *ROLES}
        for section in ("parameters", "tune"):
            given = document.content.get(section, {})
            document.content[section] = {key: given[key] for key in given if key in known}
        document.content |= {"methods": [method], "sweep": {}}
    config = loading.build(name, document, folder, overrides, extra)
    return replace(config, variants=[v for v in config.variants if method in (None, v.name)][:1])


def method_for(
    table: pd.DataFrame, kind: Kind, method: str | None, overrides: Sequence[str]
) -> Variant:
    """One method for unlabelled samples: by default the recommended one, as `init` would set it."""
    name = method or METHODS[kind].partition(",")[0]
    detects = "detect" in lookup(name).parameters and has_uncropped_faces(table)
    content = {"protocol": {"dataset": "folder", "path": "."}, "methods": [name]}
    document = Document("--method", content | {"parameters": {"detect": True} if detects else {}})
    return loading.build(name, document, Path(), overrides).variants[0]


def _config_text(source: Path, folder: Path, kind: Kind | None) -> tuple[str, list[str]]:
    if not source.exists():
        raise UserError(f"{source}: no such folder or manifest.")
    if (source / "manifest.csv").is_file():
        source /= "manifest.csv"
    dataset = "folder" if source.is_dir() else "manifest"
    index = catalogue.load_own(dataset, source, kind)
    table = index.samples
    is_gathered = set_attribute(Split(), table) is not None
    kind = "set" if is_gathered else table["kind"].iloc[0]
    count = table.groupby(["label", "set" if is_gathered else "sample"]).ngroups
    if (classes := table["label"].nunique()) < 2:
        label = table["label"].iloc[0]
        raise UserError(f"{source} holds just one class, '{label}'. Recognition needs two or more.")
    path = _way_from(folder, source)
    lines = [
        f"# {count} {plural(str(kind))} in {classes} classes.",
        "protocol:",
        f"  dataset: {dataset}",
        f"  path: {_quoted(path)}  # relative to this file",
    ]
    if dataset == "folder" or is_array_file(table["path"][0]):
        lines.append(f"  kind: {kind}  # {MEANINGS[str(kind)]}; --kind names another")
    lines += _split_lines(source, table)
    methods = "gpm-plus, gpm" if "boxes" in table else METHODS[str(kind)]
    lines.append(f"methods: [{methods}]  # see docs/methods.md")
    if "boxes" in table:
        lines.append("parameters: {align: boxes}")
    elif has_uncropped_faces(table):
        lines.append("parameters:")
        lines.append("  detect: yes  # these are uncropped faces; no takes them as they are")
    return "\n".join(lines) + "\n", index.remarks


def is_for_other_data(config: Path, text: str) -> bool:
    """Whether `init` wrote this file for other data than the config that `text` holds."""
    if not (config.exists() and ownership.is_free(config, "config")):
        return False
    earlier, new = documents.read(config), documents.parse(text, str(config))
    return earlier.content["protocol"]["path"] != new.content["protocol"]["path"]


def _way_from(folder: Path, source: Path) -> str:
    try:
        return Path(os.path.relpath(source.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return source.resolve().as_posix()


def has_uncropped_faces(table: pd.DataFrame) -> bool:
    """By a look at a few of the images, if they come without eyes."""
    if (table["kind"] != "image").any():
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


def _located(protocol: Protocol, folder: Path) -> Protocol:
    """With its path followed from a folder that need not exist yet."""
    return protocol.model_copy(update={"path": str((folder / (protocol.path or "")).resolve())})


def _split_lines(source: Path, table: pd.DataFrame) -> list[str]:
    names = list(table["split"].unique()) if "split" in table else []
    if len(names) < 2:
        has_people = "person" in table and table.groupby("label")["person"].nunique().max() > 1
        left_out = "person" if has_people else "sample"
        return [f"  leave_out: {left_out}  # a probe meets every {left_out} but its own"]
    galleries = [name for name in names if names_one_of(name, GALLERY_WORDS)]
    if not galleries:
        raise UserError(
            f"{source}: no split is named 'gallery' or 'train'; found {', '.join(names)}."
        )
    # Beside a gallery, a training split is of other people, for the methods that need them.
    named = [name for name in galleries if names_one_of(name, ["gallery"])] or galleries
    training = [name for name in galleries if name not in named]
    lines = [f"  gallery: {_selection(named)}", "  splits_by: split  # the others are probes"]
    return [*lines, f"  train: {{where: {_selection(training)}}}"] if training else lines


def _selection(splits: list[str]) -> str:
    return f"{{split: [{', '.join(name if name.isalnum() else _quoted(name) for name in splits)}]}}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
