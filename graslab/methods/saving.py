"""A model as one file: a NumPy archive of plain arrays, with a header in JSON."""

import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import entry_points
from itertools import chain
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import BaseModel, ConfigDict

import graslab
from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.formats.array_files import stored_array
from graslab.formats.files import TABLES, is_array_file
from graslab.inputs.form import Form
from graslab.inputs.samples import Sample
from graslab.methods import keeping, migration
from graslab.methods.calibration import Calibration
from graslab.methods.landmarks import LandmarkMatcher
from graslab.methods.matching import Matcher
from graslab.methods.named import GROUP, lookup, name_of, steps_for
from graslab.methods.pipeline import Pipeline, labelled
from graslab.methods.recipe import Recipe
from graslab.steps.base import Step, outside_files
from graslab.steps.factors import Choice, Factor, Point
from graslab.steps.features.network import Pretrained
from graslab.steps.points import Points, Pool

FORMAT = 3
HEADER = "graslab-model.json"


class SavedStep(BaseModel):
    model_config = ConfigDict(defer_build=True)

    role: str
    step: str
    plugin: str | None  # the installed method that has this step, if graslab has not
    parameters: dict[str, Any]
    outside_files: str = ""  # a step's pretrained weights, which the file does not hold


class Header(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: int
    graslab: str
    method: str
    steps: list[SavedStep]
    form: Form
    classes: list[str]
    names: list[str]
    people: list[list[str]] = []
    seed: int
    factors: list[Factor]
    choice: Choice
    fitted: list[str]
    learnt: dict[int, list[str]]
    calibration: Calibration | None = None  # only where the file cannot give it again
    has_neighbours: bool = False
    unadapted: list[SavedStep] = []  # only where the samples are kept


def write(
    file: IO[bytes],
    pipeline: Pipeline,
    matcher: Matcher,
    held: Sequence[Sample],
    form: Form,
    method: str,
    windows: bytes,
) -> None:
    """`windows` is the file of the model that its timelines use, if it has one."""
    gallery, recipe = matcher.gallery, pipeline.recipe
    kept = () if held[0].point else held
    header = Header(
        format=FORMAT,
        graslab=graslab.__version__,
        method=method,
        steps=list(map(_described, recipe.roles, recipe.steps)),
        form=form,
        classes=gallery.pool.class_names,
        names=[sample.name for sample in held],
        people=[sorted(sample.people) for sample in held],
        seed=gallery.seed,
        factors=keeping.factors_to_save(recipe, held, matcher),
        unadapted=list(map(_described, recipe.roles, pipeline.unadapted.steps)) if kept else [],
        choice=matcher.choice,
        calibration=matcher.calibration if gallery.pool.near or matcher.choice.landmarks else None,
        has_neighbours=bool(gallery.pool.near),
        fitted=list(matcher.fitted),
        learnt={position: list(learnt) for position, learnt in pipeline.learnt.items()},
    )
    arrays = {"labels": gallery.labels, "groups": gallery.groups}
    arrays |= {f"fitted-{k}": np.asarray(a) for k, a in enumerate(matcher.fitted.values())}
    for position, learnt in pipeline.learnt.items():
        arrays |= {f"learnt-{position}-{k}": array for k, array in enumerate(learnt.values())}
    if windows:
        arrays["windows"] = np.frombuffer(windows, np.uint8)
    if matcher.can_refuse:
        arrays["strangers"] = matcher.impostor_distances
    if header.calibration:
        arrays["known"] = matcher.known_distances
    if isinstance(matcher, LandmarkMatcher):
        arrays["landmarks"] = matcher.places
    if kept:
        arrays |= _packed([keeping.values_of(sample) for sample in kept])
    point_bytes = sum(gallery.pool.load(0)[factor].nbytes for factor in header.factors)
    if len(gallery) * point_bytes > limits.MODEL_BYTES:
        raise UserError(f"the model would be past the limit of {limits.MODEL_BYTES >> 30} GiB.")
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header.model_dump(mode="json")))
        for name, array in chain(arrays.items(), _flattened(gallery.pool, header.factors)):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(file: IO[bytes]) -> tuple[Pipeline, Matcher, tuple[Sample, ...], Header, bytes]:
    """What `write` was given. Every way in which this can fail is a `UserError`."""
    try:
        size = file.seek(0, os.SEEK_END)
        with zipfile.ZipFile(file) as archive:
            header, arrays = _contents(size, archive)
        pipeline, samples = _pipeline(header, arrays), _samples(header, arrays)
        pool = _pool(pipeline, header, arrays) if header.factors else pipeline.points(samples).pool
        gallery = labelled(pool, samples, arrays["groups"], header.seed)
        if gallery.pool.class_names != header.classes:
            raise ValueError("its labels do not fit its gallery")
        held = tuple(samples) if header.unadapted else keeping.as_points(samples, gallery)
        windows = arrays["windows"].tobytes() if "windows" in arrays else b""
        return pipeline, _matcher(pipeline, gallery, held, header, arrays), held, header, windows
    except UserError:
        raise
    except Exception as error:  # the zip and NumPy readers raise a dozen kinds on damage
        reason = str(error).partition("\n")[0]
        raise UserError(f"damaged, or not a graslab model ({reason}).") from None


def classes_in(path: Path) -> list[str]:
    """Of a model that graslab wrote, from its header alone."""
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(HEADER))["classes"]


def is_model(path: Path) -> bool:
    """By how it starts, so that a damaged one is still refused as a model."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    is_text = path.suffix.lower() in TABLES | {".yaml", ".yml"} or b"protocol" in start
    return HEADER.encode() in start or not (is_text or is_array_file(path))


def _packed(samples: Sequence[Array]) -> Arrays:
    """As their bytes end to end, since they may differ in shape and in type."""
    return {
        "samples": np.frombuffer(b"".join(values.tobytes() for values in samples), np.uint8),
        "sample-types": np.array([values.dtype.str for values in samples], "S4"),
        "sample-shapes": np.array([[*v.shape, 0, 0, 0][:4] for v in samples], np.int32),
    }


def _unpacked(arrays: Arrays) -> Iterator[Array]:
    start = 0
    for name, padded in zip(arrays["sample-types"], arrays["sample-shapes"].tolist(), strict=True):
        shape = [side for side in padded if side]
        values = np.frombuffer(arrays["samples"].data, name.decode(), prod(shape), start)
        start += values.nbytes
        yield values.reshape(shape)


def _flattened(pool: Pool, factors: list[Factor]) -> Iterator[tuple[str, Array]]:
    """Samples may differ in shape, so each factor is its values end to end, and their shapes."""
    points = [dict(pool.load(number)) for number in range(pool.count)] if factors else []
    for k, factor in enumerate(factors):
        yield f"shapes-{k}", np.array([point[factor].shape for point in points], np.int64)
        yield f"factor-{k}", np.concatenate([point.pop(factor).ravel() for point in points])


def _described(role: str, step: Step) -> SavedStep:
    step = step.pinned() if isinstance(step, Pretrained) else step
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
        outside_files=outside_files(step) if role in ("features", "embed") else "",
    )


def _step(saved: SavedStep) -> Any:
    known = steps_for(saved.role)
    if saved.plugin:
        known = {name_of(type(step)): type(step) for step in lookup(saved.plugin).steps}
    if saved.step not in known:
        raise UserError(f"this model needs the step '{saved.step}'. Upgrade graslab to open it.")
    step = known[saved.step].model_validate(saved.parameters)
    if saved.outside_files and saved.outside_files != outside_files(step):
        raise UserError(
            f"this model's '{saved.step}' had other weights than those here. Fit it again."
        )
    return step


def _contents(size: int, archive: zipfile.ZipFile) -> tuple[Header, Arrays]:
    """The header, in today's format, and the arrays. Reading each checks its checksum."""
    unpacked_size = sum(member.file_size for member in archive.infolist())
    if unpacked_size > limits.MODEL_BYTES:
        raise UserError(f"past the limit of {limits.MODEL_BYTES >> 30} GiB for a model.")
    if archive.getinfo(HEADER).file_size > limits.TEXT_BYTES:
        raise UserError(f"its header is past the limit of {limits.TEXT_BYTES >> 20} MiB.")
    header = json.loads(archive.read(HEADER))
    if header["format"] > FORMAT:
        raise UserError("it was written by a later graslab. Upgrade to open it.")
    if unpacked_size > max(size, limits.TEXT_BYTES):
        raise UserError("it unpacks to more than its own size, which a model never does.")
    arrays = {}
    for member in archive.infolist():
        if (name := member.filename) != HEADER:
            with archive.open(member) as file:
                arrays[name.removesuffix(".npy")] = stored_array(Path(name), file, member.file_size)
    if header["format"] == 1:
        migration.from_format_1(header, arrays)
    return Header.model_validate(header), arrays


def _recipe(steps: list[SavedStep]) -> Recipe:
    read, *features, embed, classify = map(_step, steps)
    return Recipe(read=read, features=features, embed=embed, classify=classify)


def _samples(header: Header, arrays: Arrays) -> list[Sample]:
    """Groups that people made are made again, as new samples may change who joins whom."""
    samples, people = [], header.people or [[]] * len(header.names)
    sizes = np.bincount(arrays["groups"])
    columns = zip(header.names, arrays["labels"], arrays["groups"], people, strict=True)
    for name, label, group, who in columns:
        sample = Sample(name, header.classes[label], header.form.kind, (), people=frozenset(who))
        is_alone = sizes[group] == 1 or header.has_neighbours  # neighbours are found again
        sample = sample if who or is_alone else replace(sample, recording=f"#{group}")
        samples.append(sample)
    if not header.unadapted:
        return samples
    in_format_2 = (arrays[f"sample-{k}"] for k in range(len(samples)))
    values = _unpacked(arrays) if "samples" in arrays else in_format_2
    return [keeping.with_values(*pair) for pair in zip(samples, values, strict=True)]


def _pipeline(header: Header, arrays: Arrays) -> Pipeline:
    pipeline = Pipeline(_recipe(header.steps))
    pipeline.unadapted = _recipe(header.unadapted or header.steps)
    pipeline.learnt = {
        position: {name: arrays[f"learnt-{position}-{k}"] for k, name in enumerate(names)}
        for position, names in header.learnt.items()
    }
    return pipeline


def _pool(pipeline: Pipeline, header: Header, arrays: Arrays) -> Pool:
    points: list[Point] = [{} for _ in header.names]
    for k, factor in enumerate(header.factors):
        values, start = arrays[f"factor-{k}"], 0
        for point, shape in zip(points, arrays[f"shapes-{k}"].tolist(), strict=True):
            point[factor] = values[start : start + prod(shape)].reshape(shape)
            start += prod(shape)
    return Pool(pipeline.recipe.embed, len(points), points.__getitem__)


def _matcher(
    pipeline: Pipeline, gallery: Points, held: Sequence[Sample], header: Header, arrays: Arrays
) -> Matcher:
    matcher = Matcher(pipeline.recipe.classify, gallery)
    if (places := arrays.get("landmarks")) is not None:
        landmarks, gallery.choice = pipeline.points([held[k] for k in places]), header.choice
        matcher = LandmarkMatcher(matcher.classifier, gallery, places, landmarks)
    matcher.choice = header.choice
    if header.calibration:
        matcher.calibration, matcher.known_distances = header.calibration, arrays["known"]
    matcher.fitted = {name: arrays[f"fitted-{k}"] for k, name in enumerate(header.fitted)}
    if "primal inverse" in matcher.fitted:  # of format 2, from which the same weights follow
        matcher.fitted = matcher.fit()
    if matcher.can_refuse:
        matcher.impostor_distances = arrays["strangers"]
    return matcher
