"""A first config for a user's own samples."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from graslab import ownership
from graslab.compute.study import check_trials, plan_trials
from graslab.config import documents, loading, shipped
from graslab.config.documents import Document
from graslab.config.loading import Config
from graslab.config.methods import Variant
from graslab.errors import UserError, listing, notice
from graslab.formats.files import check_not_foreign, is_array_file
from graslab.inputs.index import Index, index, layout_of
from graslab.inputs.reading import Reading
from graslab.inputs.samples import UNUSABLE
from graslab.methods import lookup
from graslab.methods.named import MethodLike
from graslab.methods.recipe import ROLES
from graslab.methods.recommending import announce, parameters_for, recommended
from graslab.steps.decoded import Kind
from graslab.workflows.config_text import config_text
from graslab.workflows.overview import overview


def first_config(
    source: Path, folder: Path, kind: Kind | None = None, overrides: Sequence[str] = ()
) -> str:
    """The text of a config, to be saved in `folder`. It is tried on the lists of samples first."""
    reading, others = loading.reading_in(overrides, kind)
    if others:
        keys = ", ".join(Reading.model_fields)
        raise UserError(f"--set {others[0]}: init takes only {keys}. Edit the config for the rest.")
    layout, source = layout_of(source)
    found = index(source.absolute(), reading=reading, layout=layout)
    text = config_text(layout, source, found, folder)
    config = loading.build(str(source), documents.parse(text, str(source)), folder)
    check_trials(study := plan_trials(replace(config, index=found), Path()))
    if problems := study.design.problems:
        raise listing(UNUSABLE, (f"{file}: {problem}" for file, problem in problems.items()))
    for remark in found.remarks:
        notice(remark)
    announce(config.variants[0].name, found)
    every = (sample for trial in study.trials for sample in (*trial.gallery, *trial.probes))
    with suppress(UserError):  # `run` will list all the files that cannot be read
        notice(overview(list({sample.name: sample for sample in every}.values())))
    return text


def single_method(
    source: Path | Index,
    method: str | None,
    overrides: Sequence[str],
    kind: Kind | None = None,
    extra: Mapping[str, MethodLike] | None = None,
) -> Config:
    """A config, or what `init` would write for a user's data, with just one method."""
    found, folder = None, Path()
    if isinstance(source, Index):
        found, name = source, "X"
        document = documents.parse(config_text("file", Path(name), found, folder), name)
    elif is_data(source):
        reading, overrides = loading.reading_in(overrides, kind)
        name, (layout, source) = source.resolve().name, layout_of(source)
        found = index(source.absolute(), reading=reading, layout=layout)
        document = documents.parse(config_text(layout, source, found, folder), str(source))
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
    if found and not method and not isinstance(source, Index):
        announce(variants[0].name, found)
    return replace(config, variants=variants[:1], index=found)


def is_data(source: Path) -> bool:
    """Whether it is a user's data, rather than a config."""
    check_not_foreign(source)
    return source.is_dir() or is_array_file(source)


def method_for(found: Index, method: str | None, overrides: Sequence[str]) -> Variant:
    """One method for unlabelled samples: by default the recommended one, as `init` would set it."""
    if not (name := method):
        announce(name := recommended(found), found)
    known = lookup(name).parameters
    parameters = {key: value for key, value in parameters_for(found).items() if key in known}
    content = {"protocol": {"dataset": "folder", "path": "."}, "methods": [name]}
    document = Document("--method", content | {"parameters": parameters})
    return loading.build(name, document, Path(), overrides).variants[0]


def is_for_other_data(config: Path, text: str) -> bool:
    """Whether `init` wrote this file for other data than the config that `text` holds."""
    if not (config.exists() and ownership.is_free(config, "config")):
        return False
    earlier, new = documents.read(config), documents.parse(text, str(config))
    return earlier.content["protocol"]["path"] != new.content["protocol"]["path"]
