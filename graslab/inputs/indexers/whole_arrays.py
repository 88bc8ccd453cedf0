"""A whole data set as arrays: the variables of a NumPy or MATLAB file, or `X` and `y`."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError, blaming, some, suggest
from graslab.formats.array_files import read_variables
from graslab.formats.column_names import LABEL_WORDS, PERSON_WORDS
from graslab.formats.files import suffix
from graslab.inputs.indexers.axes import with_axes
from graslab.inputs.indexers.collection import Collection, as_labels, is_one_hot
from graslab.inputs.reading import Reading
from graslab.inputs.recordings import interpolated, without_padding

SAMPLE_NAMES = ["x", "fea", "data", "features", "images", "image", "imgs", "faces", "samples"]
SAMPLE_NAMES += ["series", "signals", "arr_0"]
LABEL_NAMES = ["y", "gnd", *LABEL_WORDS.split(), "targets", "arr_1"]
PERSON_NAMES = [word + plural for word in PERSON_WORDS.split() for plural in ("", "s")]
SPLIT = re.compile(r"[_.]?(train(?:ing)?|test(?:ing)?|val(?:idation|id)?(?!ue))[_.]?", re.I)


def of_file(path: Path, reading: Reading, labelled: bool) -> Collection:
    """Variables such as `X_train` and `X_test` are the splits of one, `X`."""
    splits = _by_split(read_variables(path))
    with blaming(path):
        reading = _with_variables(next(iter(splits.values())), reading, labelled)
        samples: list[Array] = []
        attributes: dict[str, list[str]] = {}
        for split, arrays in splits.items():
            values = _variable(arrays, reading.variable)
            has_labels = reading.label_variable and (labelled or reading.label_variable in arrays)
            labels = as_labels(_variable(arrays, reading.label_variable)) if has_labels else []
            samples_last = lie_along_the_last_axis(values, len(labels), reading)
            own = list(np.moveaxis(values, -1, 0) if samples_last else values)
            people = [a for name, a in arrays.items() if _plain(name) in PERSON_NAMES]
            found = {"label": labels, "split": [split] * len(own) if split else []}
            if people and people[0] is not arrays.get(reading.label_variable or ""):
                found["person"] = as_labels(people[0])
            for name, texts in found.items():
                attributes[name] = attributes.get(name, []) + texts
            samples += own
        reading = with_axes(samples, reading, samples_last, by_column=suffix(path) == ".mat")
        complete = {name: texts for name, texts in attributes.items() if len(texts) == len(samples)}
        return Collection(samples, reading, complete)


def of_archive(series: Sequence[Array], labels: list[str] | None) -> Collection:
    """An archive says what its channels are. Its padding is cut, and its gaps are filled."""
    unpadded = [values[without_padding(np.isnan(values))] for values in series]
    filled = sum(int(np.isnan(values).sum()) for values in unpadded)
    return Collection(
        list(map(interpolated, unpadded)),
        Reading(kind="series"),
        {"label": labels} if labels else {},
        [f"Filled in {filled:,} missing values along time."] if filled else [],
    )


def holds_labels(variables: Arrays) -> bool:
    """Whether there is a vector named as labels are, for the entries of a larger array."""
    arrays = next(iter(_by_split(variables).values()))
    labels = [a for name, a in arrays.items() if _plain(name) in LABEL_NAMES and _could_label(a)]
    larger = (a for a in arrays.values() if a.ndim > 1 or a.dtype == object)
    return any(len(y) in (a.shape[0], a.shape[-1]) for a in larger for y in labels if y is not a)


def lie_along_the_last_axis(values: Array, count: int, reading: Reading) -> bool:
    """`count` is the number of labels, or 0 if there are none."""
    fits_first, fits_last = (count in (0, values.shape[axis]) for axis in (0, -1))
    if reading.axes:
        is_last = reading.axes[-1] == "sample"
        fits_first, fits_last = fits_first and not is_last, fits_last and is_last
    if not (fits_first or fits_last):
        raise UserError(f"there are {count} labels, but the samples have shape {values.shape}.")
    if fits_first and fits_last and values.ndim > 1 and count:
        raise UserError(
            f"the samples have shape {values.shape}, so the {count} labels fit both the first "
            "axis and the last. Name every axis, as in --set axes=sample,height,width."
        )
    return not fits_first


def _by_split(variables: Arrays) -> dict[str, Arrays]:
    """The training split first. Without splits there is one, with no name."""
    splits: dict[str, Arrays] = {}
    for name, array in variables.items():
        if found := SPLIT.search(name):
            splits.setdefault(found[1].lower(), {})[SPLIT.sub("", name, 1) or "data"] = array
    if len(splits) < 2:
        return {"": variables}
    return dict(sorted(splits.items(), key=lambda split: not split[0].startswith("train")))


def _with_variables(arrays: Arrays, reading: Reading, labelled: bool) -> Reading:
    listed = some([f"{name} {array.shape}" for name, array in arrays.items()])
    vectors = [name for name, array in arrays.items() if _could_label(array)]
    many = [name for name, a in arrays.items() if a.size > 1 and (a.ndim > 1 or a.dtype == object)]
    named_labels = [name for name in vectors if _plain(name) in LABEL_NAMES]
    many = [name for name in many if name not in named_labels]
    is_stated = reading.variable and (
        labelled or reading.variable in arrays
    )  # a query's may differ
    variable = (
        reading.variable
        if is_stated
        else _only([n for n in many if _plain(n) in SAMPLE_NAMES] or many)
    )
    if variable is None:
        raise UserError(
            f"cannot tell which array holds the samples: {listed}. Name it with "
            "--set variable=NAME."
        )
    shape = _variable(arrays, variable).shape
    fitting = [n for n in vectors if n != variable and len(arrays[n]) in (shape[0], shape[-1])]
    usual = [name for name in named_labels if name != variable]
    label = reading.label_variable or _only(usual or fitting)
    if label is None and labelled:
        raise UserError(
            f"cannot tell which array holds the labels: {listed}. Name it with "
            "--set label_variable=NAME."
        )
    return reading.settled(variable=variable, label_variable=label)


def _could_label(array: Array) -> bool:
    """Whether it is text, whole numbers or one-hot rows."""
    if array.size < 2 or array.ndim > 2:
        return False
    if array.dtype == object:
        return all(cell.size == 1 for cell in array)
    if array.ndim == 2 and array.shape[1] > 1:
        return is_one_hot(array)
    return array.dtype.kind in "biuSU" or not np.any(np.abs(array - np.rint(array)) > 0)


def _variable(arrays: Arrays, name: str | None) -> Array:
    if name not in arrays:
        raise UserError(f"has no array '{name}'. {suggest(str(name), arrays)}")
    return arrays[str(name)]


def _plain(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _only(names: list[str]) -> str | None:
    return names[0] if len(names) == 1 else None
