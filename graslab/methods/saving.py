"""Writing and reading a model's file, which is a NumPy archive of arrays with a JSON header."""

import json
import os
import zipfile
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import BaseModel, ConfigDict

import graslab
from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.core import nystroem
from graslab.core.calibration import Calibration
from graslab.core.open_set import OpenSet
from graslab.core.scoring import Candidate, FittedClassifier
from graslab.errors import UserError
from graslab.formats.array_files import stored_array
from graslab.formats.files import TABLES, is_array_file
from graslab.inputs.gallery import Gallery
from graslab.inputs.groups import SAMPLE
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.samples import Group, Sample
from graslab.methods import migration, saved_samples
from graslab.methods.encoded import points_of
from graslab.methods.encoder import Encoder
from graslab.methods.fitted import FittedMethod
from graslab.methods.saved_steps import SavedStep, recipe_of, saved_recipe
from graslab.methods.stored_samples import as_points
from graslab.steps import Points
from graslab.steps.factors import Factor, Representations
from graslab.steps.groups import Groups
from graslab.steps.point_store import PointStore

FORMAT = 4
HEADER = "graslab-model.json"
TIMELINE = "timeline/"  # the prefix of the arrays that belong to the method for timelines
# So many samples take about a second to embed again, so their points are not saved.
QUICK_TO_EMBED = {"series": 400, "set": 60}


class Header(BaseModel):
    """The JSON header of a model's file, which holds all of a `FittedMethod` but its arrays.

    Attributes:
        form: The input schema.
        steps: The encoder's steps, with their fitted parameters.
        classifier, representations, selected: What cross-validation selected.
        factors: The factors (component arrays) of the saved points; empty if none are saved.
        fitted: The names of the classifier's arrays. If None, it is fitted again on loading.
        learnt: The names of the arrays of each trained step, by its position.
    """

    model_config = ConfigDict(defer_build=True)

    format: int = FORMAT
    graslab: str
    method: str
    seed: int
    form: InputSchema
    finds_copies: bool
    finds_runs: bool
    unit: str | None = None
    options: dict[str, list[SavedStep]]
    steps: list[SavedStep]
    classifier: SavedStep
    representations: Representations
    selected: str = ""
    classes: list[str]
    names: list[str]
    origins: list[list[Group]]
    factors: list[Factor]
    fitted: list[str] | None
    learnt: dict[int, list[str]]
    calibration: Calibration | None = None
    timeline: "Header | None" = None


def write(file: IO[bytes], fitted: FittedMethod) -> None:
    """Write a fitted method to an open binary file. Raise if it is past the size limit."""
    header = _header_of(fitted)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo(HEADER), json.dumps(header.model_dump(mode="json", by_alias=True))
        )
        size = 0
        for name, array in _every_array(fitted):
            size += array.nbytes
            if size > limits.MODEL_BYTES:
                raise UserError(
                    f"the model would be past the limit of {limits.MODEL_BYTES >> 30} GiB."
                )
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(file: IO[bytes]) -> FittedMethod:
    """Read a fitted method from a file that `write` wrote. Every failure is a `UserError`."""
    try:
        size = file.seek(0, os.SEEK_END)
        header, arrays = _contents(file, size)
        return _method_of(Header.model_validate(header), arrays, saved_samples.unpacked(arrays))
    except UserError:
        raise
    except Exception as error:  # the zip and NumPy readers raise many types on a damaged file
        reason = str(error).partition("\n")[0]
        raise UserError(f"damaged, or not a graslab model ({reason}).") from None


def class_sizes_in(path: Path) -> dict[str, int]:
    """Count the samples of each class in a saved model, without loading the rest of it."""
    with zipfile.ZipFile(path) as archive, archive.open("labels.npy") as file:
        classes = json.loads(archive.read(HEADER))["classes"]
        return Counter(classes[label] for label in np.load(file, allow_pickle=False))


def is_model(path: Path) -> bool:
    """Tell whether a file should be opened as a model, judging by its name and first bytes.

    Any file that is not a table, a config or an array file counts, so that a damaged model is still
    reported as a damaged model.
    """
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    is_text = path.suffix.lower() in TABLES | {".yaml", ".yml"} or b"protocol" in start
    return HEADER.encode() in start or not (is_text or is_array_file(path))


def _header_of(fitted: FittedMethod, is_timeline: bool = False) -> Header:
    gallery = fitted.gallery
    candidate = fitted.classifier.candidate
    return Header(
        graslab=graslab.__version__,
        method=fitted.name,
        seed=fitted.seed,
        form=gallery.schema,
        finds_copies=gallery.finds_copies,
        finds_runs=gallery.finds_runs,
        unit=gallery.unit,
        options={tuned: saved_recipe(recipe) for tuned, recipe in fitted.options.items()},
        steps=saved_recipe(fitted.encoder.recipe),
        classifier=SavedStep.of("classify", candidate.classifier),
        representations=candidate.representations,
        selected=candidate.description,
        classes=fitted.classes,
        names=[sample.name for sample in gallery.samples],
        origins=[sorted(o for o in sample.origins if o[0] != SAMPLE) for sample in gallery.samples],
        factors=_factors_to_save(fitted, is_timeline),
        fitted=list(fitted.classifier.arrays),
        learnt={position: list(arrays) for position, arrays in fitted.encoder.trained.items()},
        calibration=None if is_timeline else fitted.calibration,
        timeline=_header_of(fitted.timeline, is_timeline=True) if fitted.timeline else None,
    )


def _factors_to_save(fitted: FittedMethod, is_timeline: bool) -> list[Factor]:
    """List the keys of the embedding's arrays to save for each gallery sample. There may be none.

    Samples that are stored as raw values can be embedded again, so their embeddings are optional.
    Those of sliding windows would be many times as large as the recordings, and are never saved.
    """
    samples = fitted.gallery.samples
    classifier = fitted.classifier
    if samples[0].point:
        return list(samples[0].point)
    is_large = nystroem.is_large(fitted.encoder.recipe.classify, len(samples))
    has_landmarks = classifier.positions is not None
    is_quick_to_embed = len(samples) <= QUICK_TO_EMBED.get(samples[0].kind, 0)
    are_windows = is_timeline or bool(fitted.gallery.schema.options.window)
    if is_large or has_landmarks or is_quick_to_embed or are_windows:
        return []
    (first,) = classifier.support.store.load([0])
    return list(filter(classifier.candidate.representations.includes, first))


def _every_array(fitted: FittedMethod) -> Iterator[tuple[str, Array]]:
    """Yield the name and values of every array in a model's file.

    A recording is written once, though its events and a timeline's windows all refer to it.
    """
    windows = fitted.timeline.gallery.samples if fitted.timeline else ()
    values = saved_samples.distinct_values([*fitted.gallery.samples, *windows])
    yield from saved_samples.packed(list(values.values())).items()
    yield from _arrays_of(fitted, list(values))
    yield "known", fitted.known_distances
    if fitted.open_set:
        yield "strangers", fitted.open_set.distances
    if fitted.timeline:
        for name, array in _arrays_of(fitted.timeline, list(values), is_timeline=True):
            yield TIMELINE + name, array


def _arrays_of(
    fitted: FittedMethod, recordings: list[int], is_timeline: bool = False
) -> Iterator[tuple[str, Array]]:
    """Yield one method's own arrays by name. `recordings` has the `id` of each packed array."""
    samples = fitted.gallery.samples
    classifier = fitted.classifier
    yield "labels", fitted.labels
    yield "groups", classifier.support.groups
    for number, array in enumerate(classifier.arrays.values()):
        yield f"fitted-{number}", np.asarray(array)
    for position, learnt in fitted.encoder.trained.items():
        for number, array in enumerate(learnt.values()):
            yield f"learnt-{position}-{number}", array
    if classifier.positions is not None:
        yield "landmarks", classifier.positions
    yield from saved_samples.places_and_fingerprints(samples, recordings).items()
    if factors := _factors_to_save(fitted, is_timeline):
        points: Any = [sample.point for sample in samples]
        if not points[0]:
            points = list(classifier.support.store.load(range(len(samples))))
        yield from saved_samples.flattened(points, factors)


def _contents(file: IO[bytes], size: int) -> tuple[dict[str, Any], Arrays]:
    """Read the header and the arrays, verify their checksums, and migrate an earlier format."""
    with zipfile.ZipFile(file) as archive:
        unpacked_size = sum(member.file_size for member in archive.infolist())
        if unpacked_size > limits.MODEL_BYTES:
            raise UserError(f"past the limit of {limits.MODEL_BYTES >> 30} GiB for a model.")
        if archive.getinfo(HEADER).file_size > limits.TEXT_BYTES:
            raise UserError(
                f"the model's header is past the limit of {limits.TEXT_BYTES >> 20} MiB."
            )
        header = json.loads(archive.read(HEADER))
        if header["format"] > FORMAT:
            raise UserError("this model was written by a later graslab. Upgrade to open it.")
        if unpacked_size > max(size, limits.TEXT_BYTES):
            raise UserError("the file unpacks to more than its own size, which a model never does.")
        arrays = {}
        for member in archive.infolist():
            name = member.filename
            if name != HEADER:
                with archive.open(member) as stream:
                    array = stored_array(Path(name), stream, member.file_size)
                arrays[name.removesuffix(".npy")] = array
    if header["format"] < FORMAT:
        nested = arrays.pop("windows", None)
        migration.to_format_4(header, arrays)
        if nested is not None:  # the method for timelines was a whole file within this one
            nested_header, nested_arrays = _contents(BytesIO(nested.tobytes()), nested.nbytes)
            migration.add_timeline(header, arrays, nested_header, nested_arrays, TIMELINE)
    return header, arrays


def _method_of(header: Header, arrays: Arrays, values: list[Array]) -> FittedMethod:
    """Rebuild a fitted method from its header, its arrays and the unpacked sample values."""
    samples = [
        Sample(name, header.classes[label], header.form.kind, (), origins=frozenset(origins))
        for name, label, origins in zip(header.names, arrays["labels"], header.origins, strict=True)
    ]
    samples = saved_samples.restored(samples, arrays, values)
    learnt = {}
    for position, names in header.learnt.items():
        learnt[position] = {name: arrays[f"learnt-{position}-{k}"] for k, name in enumerate(names)}
    encoder = Encoder(recipe_of(header.steps), trained=learnt)
    if header.factors:
        stored = saved_samples.unflattened(arrays, header.factors, len(samples))
        if not samples[0].sources:
            samples = list(as_points(samples, stored))
        points = Points.of(PointStore(encoder.recipe.embed, stored))
    else:
        points = points_of(encoder.narrowed(header.representations.names), samples)
    classifier = _classifier_of(header, arrays, points)
    timeline_arrays = {
        k.removeprefix(TIMELINE): a for k, a in arrays.items() if k.startswith(TIMELINE)
    }
    open_set = None
    if "strangers" in arrays:
        open_set = OpenSet.of(
            arrays["strangers"], arrays["labels"], classifier.candidate.classifier
        )
    return FittedMethod(
        name=header.method,
        options={tuned: recipe_of(steps) for tuned, steps in header.options.items()},
        gallery=Gallery(
            tuple(samples), header.form, (), header.finds_copies, header.finds_runs, header.unit
        ),
        encoder=encoder,
        classifier=classifier,
        timeline=_method_of(header.timeline, timeline_arrays, values) if header.timeline else None,
        given_calibration=header.calibration,
        given_known_distances=arrays.get("known"),
        given_open_set=open_set,
    )


def _classifier_of(header: Header, arrays: Arrays, points: Points) -> FittedClassifier:
    """Rebuild the fitted classifier on the gallery's points, or refit it if it was not saved."""
    labels = np.take(header.classes, arrays["labels"])
    positions = arrays.get("landmarks")
    if positions is not None:
        points = points.subset(positions)
        labels = labels[positions]
    gallery = points.labelled(labels, Groups(arrays["groups"]), header.seed)
    if gallery.class_names != header.classes or len(gallery.groups) != len(gallery):
        raise ValueError("its labels do not fit its gallery")
    candidate = Candidate(header.classifier.step_itself(), header.representations, header.selected)
    if header.fitted is None:
        return candidate.fit(gallery)
    fitted = {name: arrays[f"fitted-{k}"] for k, name in enumerate(header.fitted)}
    return FittedClassifier(candidate, fitted, gallery, positions)
