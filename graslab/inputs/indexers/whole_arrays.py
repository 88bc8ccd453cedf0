"""Indexing a whole data set in the arrays of a NumPy or MATLAB file, or of a folder of `.npy`."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from graslab.arrays import Array, Arrays
from graslab.errors import UserError, some, suggest
from graslab.formats.column_names import LABEL_WORDS, PERSON_WORDS, SPLIT_WORDS
from graslab.formats.files import suffix
from graslab.inputs.indexers import axes
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.indexers.labels import as_labels, is_one_hot
from graslab.inputs.reader_options import ReaderOptions

SAMPLE_NAMES = ["x", "fea", "data", "features", "images", "image", "imgs", "faces", "samples"]
SAMPLE_NAMES += ["series", "signals", "arr_0"]
LABEL_NAMES = ["y", "gnd", *LABEL_WORDS.split(), "targets", "arr_1"]
ATTRIBUTE_NAMES = {
    "person": [word + plural for word in [*PERSON_WORDS.split(), "group"] for plural in ("", "s")],
    "split": SPLIT_WORDS.split(),
}
SPLIT = re.compile(r"[_.]?(train(?:ing)?|test(?:ing)?|val(?:idation|id)?(?!ue))[_.]?", re.I)


def index(path: Path, variables: Arrays, inference: Inference) -> pd.DataFrame:
    """List the samples in a file's arrays, with their labels and any people and splits.

    Variables such as `X_train` and `X_test` are the splits of one variable, `X`.
    """
    splits = _by_split(variables)
    unused = []
    _infer_variables(next(iter(splits.values())), inference)
    options = inference.options
    samples: list[Array] = []
    attributes: dict[str, list[str]] = defaultdict(list)
    for split, arrays in splits.items():
        array_names = {role: _find_array(arrays, names) for role, names in ATTRIBUTE_NAMES.items()}
        array_names = {
            role: name for role, name in array_names.items() if name != options.label_variable
        }
        array_names |= {"label": options.label_variable}
        if (
            split
            and inference.labelled
            and not {options.variable, array_names["label"]} <= arrays.keys()
        ):
            unused += [f"{name} ({split})" for name in arrays]  # as a contest's unlabelled test set
            continue
        values = _variable(arrays, options.variable)
        texts = {
            role: as_labels(_by_row(arrays[n]))
            for role, n in array_names.items()
            if n and n in arrays
        }
        if not samples:
            samples_last = lie_along_the_last_axis(values, len(texts.get("label", [])), options)
        found = list(np.moveaxis(values, -1, 0) if samples_last else values)
        if split:
            texts["split"] = [split] * len(found)
        for role, column in texts.items():
            attributes[role] += column
        samples += found
        unused += [name for name in arrays if name not in (options.variable, *array_names.values())]
    incomplete = [role for role in attributes if len(attributes[role]) != len(samples)]
    if "label" in incomplete and inference.labelled:
        raise UserError(f"there are {len(samples)} samples and {len(attributes['label'])} labels.")
    inference.leave_out("these arrays", list(dict.fromkeys([*unused, *incomplete])))
    axes.complete(samples, inference, str(options.variable), samples_last, suffix(path) == ".mat")
    complete = {role: column for role, column in attributes.items() if role not in incomplete}
    return inference.rows_of(samples, complete)


def holds_labels(variables: Arrays) -> bool:
    """Tell whether one of a file's arrays, such as `y`, holds the labels of another's samples."""
    arrays = next(iter(_by_split(variables).values()))
    labels = [
        a for name, a in arrays.items() if _bare_name(name) in LABEL_NAMES and _could_be_labels(a)
    ]
    larger = (array for array in arrays.values() if array.ndim > 1 or array.dtype == object)
    for array in larger:
        if any(len(y) in (array.shape[0], array.shape[-1]) for y in labels if y is not array):
            return True
    return False


def are_samples_and_labels(names: list[str]) -> bool:
    """Tell whether arrays' names include one for samples, such as `X`, and one for labels."""
    plain = {_bare_name(SPLIT.sub("", name, 1)) for name in names}
    return bool(plain.intersection(SAMPLE_NAMES) and plain.intersection(LABEL_NAMES))


def lie_along_the_last_axis(values: Array, count: int, options: ReaderOptions) -> bool:
    """Tell whether the samples lie along the last axis of an array, and not the first.

    `count` is the number of labels, or 0 if there are none. It is an error if the labels fit
    neither axis, or both.
    """
    fits_first, fits_last = (count in (0, values.shape[axis]) for axis in (0, -1))
    if options.axes:
        is_last = options.axes[-1] == "sample"
        fits_first = fits_first and not is_last
        fits_last = fits_last and is_last
    if not (fits_first or fits_last):
        raise UserError(f"there are {count} labels, but the samples have shape {values.shape}.")
    if fits_first and fits_last and values.ndim > 1 and count:
        raise UserError(
            f"the samples have shape {values.shape}, so the {count} labels fit both the first "
            "axis and the last. Name every axis, as in --set axes=sample,height,width."
        )
    return not fits_first


def _by_split(variables: Arrays) -> dict[str, Arrays]:
    """Group arrays by the split in their names, with the training split first.

    Arrays whose names have no split join the training split. If there are no splits, all the arrays
    lie under the key "".
    """
    splits: dict[str, Arrays] = defaultdict(dict)
    for name, array in variables.items():
        found = SPLIT.search(name)
        split = found[1].lower() if found else ""
        name_in_split = SPLIT.sub("", name, 1) or "data"
        splits[split][name_in_split] = array
    training = next((split for split in splits if split.startswith("train")), "train")
    splits[training] = splits.pop("", {}) | splits[training]
    if len(splits) < 2 or not splits[training]:
        return {"": variables}
    return {training: splits[training]} | splits


def _infer_variables(arrays: Arrays, inference: Inference) -> None:
    """Infer and record which array holds the samples and which the labels, asking if unsure."""

    def choose(key: str, role: str, candidates: list[str]) -> str | None:
        stated = getattr(inference.options, key)
        if stated and (inference.infers or stated in arrays):  # a query's file may have other names
            _variable(arrays, stated)
            return stated
        listed = some([f"{name} {arrays[name].shape}" for name in candidates or arrays])
        question = (
            f"The {role} may be any of these arrays: {listed}. Name one with --set {key}=NAME."
        )
        if not candidates and (inference.labelled or key == "variable"):
            raise UserError(f"cannot tell which array holds the {role}. {question}")
        if len(candidates) > 1 and (inference.labelled or key == "variable"):
            inference.ask(question, key, candidates[0])
        return next(iter(candidates), None)

    tags = set().union(*ATTRIBUTE_NAMES.values())
    vectors = [name for name, array in arrays.items() if _could_be_labels(array)]
    labels = [name for name in vectors if _bare_name(name) in LABEL_NAMES]
    large = [name for name, a in arrays.items() if a.size > 1 and (a.ndim > 1 or a.dtype == object)]
    large = sorted(set(large) - set(labels), key=lambda name: (-arrays[name].size, name))
    named_as_samples = [name for name in large if _bare_name(name) in SAMPLE_NAMES]
    variable = choose("variable", "samples", named_as_samples or large)
    ends = (len(arrays[str(variable)]), arrays[str(variable)].shape[-1])
    fitting = [name for name in vectors if name != variable and len(_by_row(arrays[name])) in ends]
    fitting.sort(key=lambda name: len(set(map(str, _by_row(arrays[name])))))  # the fewest classes
    untagged = [name for name in fitting if _bare_name(name) not in tags]
    label = choose("label_variable", "labels", labels or untagged or fitting)
    inference.record(variable=variable, label_variable=label)


def _could_be_labels(array: Array) -> bool:
    """Tell whether an array could hold labels, as text, whole numbers or one-hot rows."""
    if array.size < 2 or array.ndim > 2:
        return False
    if array.dtype == object:
        return all(cell.size == 1 for cell in array)
    if array.ndim == 2 and array.shape[1] > 1:
        return is_one_hot(_by_row(array))
    return array.dtype.kind in "biuSU" or not np.any(np.abs(array - np.rint(array)) > 0)


def _by_row(labels: Array) -> Array:
    """Transpose one-hot labels that have a column for each sample, as MATLAB's toolboxes do."""
    if labels.ndim == 2 and not is_one_hot(labels) and is_one_hot(labels.T):
        return labels.T
    return labels


def _variable(arrays: Arrays, name: str | None) -> Array:
    if name not in arrays:
        raise UserError(f"has no array '{name}'. {suggest(str(name), arrays)}")
    return arrays[str(name)]


def _find_array(arrays: Arrays, names: list[str]) -> str | None:
    """Find the first array that has one of these names, ignoring case and any struct prefix."""
    return next((name for name in arrays if _bare_name(name) in names), None)


def _bare_name(name: str) -> str:
    """Put an array's name in lower case, without the name of any struct that it lies in."""
    return name.rpartition(".")[2].lower()
