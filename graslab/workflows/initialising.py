"""A first config for a user's own samples."""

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
from graslab.errors import UserError, listing, notice
from graslab.formats.files import SPREADSHEETS, is_array_file, suffix
from graslab.inputs.index import Index, load_own, own_data_at
from graslab.inputs.reading import Reading
from graslab.inputs.samples import Kind
from graslab.methods import lookup
from graslab.methods.named import MethodLike
from graslab.methods.recipe import ROLES
from graslab.methods.recommending import BY_KIND
from graslab.workflows.config_text import Draft, has_uncropped_faces, recommended_for


def first_config(
    source: Path, folder: Path, kind: Kind | None = None, overrides: Sequence[str] = ()
) -> str:
    """The text of a config, to be saved in `folder`. It is tried on the lists of samples first."""
    reading, others = loading.reading_in(overrides, kind)
    if others:
        keys = ", ".join(Reading.model_fields)
        raise UserError(f"--set {others[0]}: init takes only {keys}. Edit the config for the rest.")
    dataset, source = own_data_at(source)
    index = load_own(dataset, source, reading)
    draft = Draft.of(dataset, source, index, folder)
    config = loading.build(str(source), draft.document(index.reading), folder)
    check_trials(study := plan_trials(replace(config, index=index), Path()))
    if problems := study.design.problems:
        raise listing(UNUSABLE, (f"{file}: {problem}" for file, problem in problems.items()))
    for remark in index.remarks:
        notice(remark)
    return draft.text(study.config.protocol.reading)


def single_method(
    source: Path | Index,
    method: str | None,
    overrides: Sequence[str],
    kind: Kind | None = None,
    extra: Mapping[str, MethodLike] | None = None,
) -> Config:
    """A config, or what `init` would write for a user's data, with just one method."""
    index = None
    if isinstance(source, Index):
        index, name, folder = source, "X", Path()
        document = Draft.of("file", Path(name), index, folder).document(index.reading)
    elif is_data(source):
        reading, overrides = loading.reading_in(overrides, kind)
        name, folder = source.resolve().name, Path()
        dataset, source = own_data_at(source)
        index = load_own(dataset, source, reading)
        document = Draft.of(dataset, source, index, folder).document(index.reading)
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
    variants = [variant for variant in config.variants if method in (None, variant.name)]
    return replace(config, variants=variants[:1], index=index)


def is_data(source: Path) -> bool:
    """Whether it is a user's data, rather than a config."""
    return source.is_dir() or suffix(source) in SPREADSHEETS or is_array_file(source)


def method_for(
    table: pd.DataFrame, kind: Kind, method: str | None, overrides: Sequence[str]
) -> Variant:
    """One method for unlabelled samples: by default the recommended one, as `init` would set it."""
    may_detect = "detect" in lookup(method or BY_KIND[kind]).parameters
    detects = may_detect and has_uncropped_faces(table)
    name = method or recommended_for(table, kind, detects)
    content = {"protocol": {"dataset": "folder", "path": "."}, "methods": [name]}
    document = Document("--method", content | {"parameters": {"detect": True} if detects else {}})
    return loading.build(name, document, Path(), overrides).variants[0]


def is_for_other_data(config: Path, text: str) -> bool:
    """Whether `init` wrote this file for other data than the config that `text` holds."""
    if not (config.exists() and ownership.is_free(config, "config")):
        return False
    earlier, new = documents.read(config), documents.parse(text, str(config))
    return earlier.content["protocol"]["path"] != new.content["protocol"]["path"]
