"""Configs for a user's own samples: one to save, or one with a single method to use at once."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from graslab import ownership
from graslab.compute.engine import Engine
from graslab.compute.study import check_files, check_trials, plan_trials
from graslab.config import documents, loading, shipped
from graslab.config.documents import Document
from graslab.config.loading import Config
from graslab.config.methods import Variant
from graslab.errors import Questions, UserError, notice, some
from graslab.formats.files import check_not_foreign, is_array_file
from graslab.inputs.index import Index, index, layout_of
from graslab.inputs.reader_options import ReaderOptions
from graslab.methods import lookup
from graslab.methods.named import MethodLike
from graslab.methods.recipe import ROLES
from graslab.methods.recommending import BY_KIND, announce, parameters_for, recipe_for, recommended
from graslab.steps.decoded import Kind
from graslab.workflows import auditing
from graslab.workflows.first_config import config_text
from graslab.workflows.first_protocol import split_keys
from graslab.workflows.overview import overview


def first_config(
    source: Path,
    folder: Path,
    engine: Engine,
    kind: Kind | None = None,
    overrides: Sequence[str] = (),
) -> str:
    """Inspect and audit a user's data, and return the text of a config to save in `folder`.

    An overview of the data is printed. A fault in the data that would stop a run raises here.
    """
    options, others = loading.reader_options_in(overrides, kind)
    if others:
        keys = ", ".join(ReaderOptions.model_fields)
        raise UserError(f"--set {others[0]}: init takes only {keys}. Edit the config for the rest.")
    layout, source = layout_of(source, options)
    found = index(source.absolute(), options=options, layout=layout)
    _check_none_is_absent(source, found)
    text = config_text(layout, source, found, folder)
    config = loading.build(str(source), documents.parse(text, str(source)), folder)
    study = plan_trials(replace(config, index=found), Path())
    check_trials(study)
    for remark in found.remarks:
        notice(remark)
    samples = auditing.samples_to_audit(study)
    check_files(samples, study.design.problems)
    audited = auditing.audited(study, engine.read([], samples))
    engine.cache.prune()
    notice(overview(list({sample.name: sample for sample in samples}.values()), found))
    for caution in audited.cautions:
        notice(caution)
    announce(config.variants[0].name, found)
    return text


def _check_none_is_absent(source: Path, found: Index) -> None:
    """Raise an error if all the listed files are absent, or a question if only some are."""
    paths = list(dict.fromkeys(found.table["path"]))
    absent = [path for path in paths if not path.exists()]
    if absent:
        doubt = (
            f"{len(absent):,} of the {len(paths):,} files that {source} lists are absent, such as "
            f"these from {absent[0].parent}: {some([path.name for path in absent], 3)}."
        )
        if len(absent) == len(paths):
            raise UserError(f"{doubt} Its paths must lead from its own folder to the files.")
        others = len(paths) - len(absent)
        raise Questions([f"{doubt} Go on with the other {others:,}?"], {"missing": "skip"})


def single_method(
    source: Path | Index,
    method: str | None,
    overrides: Sequence[str],
    kind: Kind | None = None,
    extra: Mapping[str, MethodLike] | None = None,
) -> Config:
    """Load a config with just one of its methods, or make such a config for a user's data."""
    if isinstance(source, Index):
        return _config_for_data("X", "file", Path("X"), source, method, overrides, extra)
    if not is_data(source):
        return _config_from_file(shipped.locate("configs", source), method, overrides, extra)
    options, overrides = loading.reader_options_in(overrides, kind)
    layout, path = layout_of(source, options)
    found = index(path.absolute(), options=options, layout=layout)
    if not method:
        announce(recommended(found), found)
    return _config_for_data(source.resolve().name, layout, path, found, method, overrides, extra)


def _config_for_data(
    name: str,
    layout: str,
    path: Path,
    found: Index,
    method: str | None,
    overrides: Sequence[str],
    extra: Mapping[str, MethodLike] | None,
) -> Config:
    """Build a config that runs one method on indexed data, with the default protocol."""
    method = method or recommended(found)
    detects_faces = "detect" in parameters_for(found, lookup(method, extra))
    protocol = {"dataset": layout, "path": str(path)} | split_keys(path, found, detects_faces)
    document = Document(str(path), {"protocol": protocol, "methods": [method]})
    recipes = {**(extra or {}), method: recipe_for(found, method, extra)}
    config = loading.build(name, document, Path(), overrides, recipes)
    return replace(config, variants=config.variants[:1], index=found)


def _config_from_file(
    path: Path, method: str | None, overrides: Sequence[str], extra: Mapping[str, MethodLike] | None
) -> Config:
    """Load a config file with only the named method, or by default its first.

    A method that the file does not name replaces the file's methods and its sweep.
    """
    document = documents.read(path)
    as_written = loading.build(path.stem, deepcopy(document), path.parent)
    if method and all(variant.name != method for variant in as_written.variants):
        known = {*lookup(method, extra).parameters, *ROLES}
        for section in ("parameters", "tune"):  # keep only the keys that the method accepts
            given = document.content.get(section, {})
            document.content[section] = {key: given[key] for key in given if key in known}
        document.content |= {"methods": [method], "sweep": {}}
    config = loading.build(path.stem, document, path.parent, overrides, extra)
    variants = [variant for variant in config.variants if method in (None, variant.name)]
    return replace(config, variants=variants[:1])


def is_data(source: Path) -> bool:
    """Tell whether a path is a user's data, and not a config."""
    check_not_foreign(source)
    return source.is_dir() or is_array_file(source)


def method_for(found: Index, method: str | None, overrides: Sequence[str]) -> Variant:
    """Set up one method for unlabelled samples: by default, the recommended one."""
    if not method and found.kind == "clip":
        method = BY_KIND["clip"]  # with no labels to weigh it, a network would group the scenery
    if not method:
        method = recommended(found)
        announce(method, found)
    content = {"protocol": {"dataset": "folder", "path": "."}, "methods": [method]}
    recipes = {method: recipe_for(found, method)}
    config = loading.build(method, Document("--method", content), Path(), overrides, recipes)
    return config.variants[0]


def is_for_other_data(config: Path, text: str) -> bool:
    """Tell whether `graslab init` wrote the file `config` for other data than the YAML `text`."""
    if not (config.exists() and ownership.is_free(config, "config")):
        return False
    earlier, new = documents.read(config), documents.parse(text, str(config))
    return earlier.content["protocol"]["path"] != new.content["protocol"]["path"]
