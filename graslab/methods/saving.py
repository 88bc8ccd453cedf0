"""A model as one file: a NumPy archive of plain arrays, with a header in JSON."""

import json
import zipfile
from collections.abc import Iterator
from importlib.metadata import entry_points
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

import graslab
from graslab import limits, ownership
from graslab.arrays import Array, Arrays
from graslab.datasets.queries import Form
from graslab.errors import UserError
from graslab.formats.array_files import stored_array
from graslab.formats.files import SPREADSHEETS, is_array_file
from graslab.methods.model import Model
from graslab.methods.named import GROUP, lookup, name_of, steps_for
from graslab.methods.pipeline import Pipeline
from graslab.methods.recipe import Recipe
from graslab.steps import Points, Step
from graslab.steps.points import Pool

FORMAT = 1
HEADER = "graslab-model.json"


class SavedStep(BaseModel):
    model_config = ConfigDict(defer_build=True)

    role: str
    step: str
    plugin: str | None  # the installed method that has this step, if graslab has not
    parameters: dict[str, Any]
    outside_files: str = ""  # a features step's pretrained weights, which the file does not hold


class Header(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: int
    graslab: str
    method: str
    steps: list[SavedStep]
    form: Form
    classes: list[str]
    names: list[str]
    seed: int
    factors: list[str]
    fitted: list[str]
    learnt: dict[int, list[str]]


def save(model: Model, path: Path, option: str = "--out") -> None:
    """The file appears whole or not at all, and replaces nothing but a file that graslab wrote."""
    gallery, recipe = model.gallery, model.recipe
    roles = ["read", *["features"] * len(recipe.features), "embed", "classify"]
    fitted = {name: np.asarray(array) for name, array in model.fitted.items()}
    learnt = model.pipeline.learnt
    header = Header(
        format=FORMAT,
        graslab=graslab.__version__,
        method=model.method,
        steps=[_described(role, step) for role, step in zip(roles, recipe.steps, strict=True)],
        form=model.form,
        classes=model.classes,
        names=model.names,
        seed=gallery.seed,
        factors=list(gallery.at(0)),
        fitted=list(fitted),
        learnt={position: list(arrays) for position, arrays in learnt.items()},
    )
    arrays = {"labels": gallery.labels, "groups": gallery.groups}
    arrays |= {f"fitted-{k}": array for k, array in enumerate(fitted.values())}
    for position, own in learnt.items():
        arrays |= {f"learnt-{position}-{k}": array for k, array in enumerate(own.values())}
    if model.can_refuse:
        arrays["strangers"] = model.stranger_distances
    if len(gallery) * gallery.pool.stored_bytes > limits.MODEL_BYTES:
        raise UserError(f"the model would be past the limit of {limits.MODEL_BYTES >> 30} GiB.")
    with ownership.writing(path, option, "model") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header.model_dump(mode="json")))
        for name, array in (*arrays.items(), *_flattened(gallery, header.factors)):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: "str | PathLike[str]") -> Model:
    """Open a model that `graslab fit` or `Model.save` wrote. It needs no gallery and no cache.

    Raises:
        graslab.errors.UserError: If the file is damaged, too large or from a later release.
    """
    path = Path(path)
    if not path.is_file():
        raise UserError(f"{path}: no such file.")
    try:
        with zipfile.ZipFile(path) as archive:
            header = _header(path, archive)
            return _model(header, _arrays(path, archive))
    except UserError:
        raise
    except (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError,
            zipfile.BadZipFile) as error:  # fmt: skip
        reason = str(error).partition("\n")[0]
        raise UserError(f"{path}: damaged, or not a graslab model ({reason}).") from None


def is_model(path: Path) -> bool:
    """By how it starts, so that a damaged one is still refused as a model."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    is_text = path.suffix.lower() in SPREADSHEETS | {".yaml", ".yml"} or b"protocol" in start
    return HEADER.encode() in start or not (is_text or is_array_file(path))


def _flattened(gallery: Points, factors: list[str]) -> Iterator[tuple[str, Array]]:
    """Samples may differ in shape, so each factor is its values end to end, and their shapes."""
    points = list(map(dict, gallery))
    for k, name in enumerate(factors):
        yield f"shapes-{k}", np.array([point[name].shape for point in points], np.int64)
        yield f"factor-{k}", np.concatenate([point.pop(name).ravel() for point in points])


def _described(role: str, step: Step) -> SavedStep:
    name, plugin = name_of(type(step)), None
    if steps_for(role).get(name) is not type(step):
        installed = entry_points(group=GROUP).names
        plugin = next((n for n in installed if type(step) in map(type, lookup(n).steps)), None)
        if plugin is None:
            raise UserError(
                f"{type(step).__name__} cannot be saved, as a model's file holds no code. Install "
                "it as a plug-in first."
            )
    return SavedStep(
        role=role,
        step=name,
        plugin=plugin,
        parameters=step.model_dump(mode="json"),
        outside_files=step.outside_files() if role == "features" else "",
    )


def _step(saved: SavedStep) -> Any:
    known = steps_for(saved.role)
    if saved.plugin:
        known = {name_of(type(step)): type(step) for step in lookup(saved.plugin).steps}
    if saved.step not in known:
        raise UserError(f"this model needs the step '{saved.step}'. Upgrade graslab to open it.")
    step = known[saved.step].model_validate(saved.parameters)
    if saved.outside_files and saved.outside_files != step.outside_files():
        raise UserError(
            f"this model's '{saved.step}' had other weights than those here. Fit it again."
        )
    return step


def _header(path: Path, archive: zipfile.ZipFile) -> Header:
    members = archive.infolist()
    if sum(member.file_size for member in members) > limits.MODEL_BYTES:
        raise UserError(f"{path}: past the limit of {limits.MODEL_BYTES >> 30} GiB for a model.")
    if archive.getinfo(HEADER).file_size > limits.TEXT_BYTES:
        raise UserError(f"{path}: its header is past the limit of {limits.TEXT_BYTES >> 20} MiB.")
    stored = json.loads(archive.read(HEADER))
    if stored["format"] > FORMAT:
        raise UserError(f"{path} was written by a later graslab. Upgrade to open it.")
    if sum(member.file_size for member in members) > max(path.stat().st_size, limits.TEXT_BYTES):
        raise UserError(f"{path}: it unpacks to more than its own size, which a model never does.")
    return Header.model_validate(stored)


def _arrays(path: Path, archive: zipfile.ZipFile) -> Arrays:
    """Reading a member to its end checks its checksum."""
    members = (member for member in archive.infolist() if member.filename != HEADER)
    return {
        member.filename.removesuffix(".npy"): stored_array(
            path, archive.open(member), member.file_size
        )
        for member in members
    }


def _model(header: Header, arrays: Arrays) -> Model:
    read, *features, embed, classify = map(_step, header.steps)
    pipeline = Pipeline(Recipe(read=read, features=features, embed=embed, classify=classify))
    pipeline.learnt = {
        position: {name: arrays[f"learnt-{position}-{k}"] for k, name in enumerate(names)}
        for position, names in header.learnt.items()
    }
    points: list[Arrays] = [{} for _ in header.names]
    for k, name in enumerate(header.factors):
        values, start = arrays[f"factor-{k}"], 0
        for point, shape in zip(points, arrays[f"shapes-{k}"].tolist(), strict=True):
            point[name] = values[start : start + prod(shape)].reshape(shape)
            start += prod(shape)
    labels, groups = arrays["labels"], arrays["groups"]
    has_every_class = np.array_equal(np.unique(labels), np.arange(len(header.classes)))
    if not has_every_class or len(labels) != len(points):
        raise ValueError("its labels do not fit its gallery")
    pool = Pool(embed, len(points), points.__getitem__)
    gallery = Points(pool, np.arange(len(points)), labels, groups, header.seed)
    model = Model(
        pipeline.recipe, pipeline, gallery, header.form, header.classes, header.names, header.method
    )
    model.fitted = {name: arrays[f"fitted-{k}"] for k, name in enumerate(header.fitted)}
    if "strangers" in arrays:
        model.stranger_distances = arrays["strangers"]
    return model
