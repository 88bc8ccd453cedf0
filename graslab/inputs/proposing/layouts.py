"""Proposing a path pattern from a tree of folders, by finding its splits, classes and samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from natsort import natsorted

from graslab.errors import UserError, shell_word, some
from graslab.formats.array_files import holds_measurements
from graslab.formats.clips import is_clip
from graslab.formats.files import TABLES, is_array_file, suffix
from graslab.formats.tables import read_table
from graslab.inputs import patterns
from graslab.inputs.indexers import events, single_files, whole_tables
from graslab.inputs.indexers.folders import Folder
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.indexers.sensors import SENSOR
from graslab.inputs.proposing import names, side_files
from graslab.inputs.split_names import are_splits, names_a_gallery

PathParts = tuple[str, ...]
SPLIT, LABEL, A_SENSOR = "{split}", "{label}", "{sensor}.*"
NEARLY_ALL = 0.9
FRAME_NAME = re.compile(r"(frame|frm)\W?_?\d+$", re.IGNORECASE)


def propose(folder: Folder, inference: Inference) -> None:
    """Infer the `pattern`, `exclude` and `kind` of a labelled folder, or ask for a pattern."""
    stated = inference.options.exclude or []
    samples = folder.without(stated).samples()
    if masks := side_files.masks_in(samples):
        inference.remarks.append(
            f"{some(masks)}: these pictures have only two grey levels, so they are taken to be "
            "masks, and are excluded."
        )
        samples = samples.without(masks)
    inference.remarks += side_files.on_split_lists(folder, samples)
    sensors = sensor_files(samples) if inference.options.kind in (None, "series") else {}
    if sensors:
        samples = Folder(samples.root, sensors)
    # A folder of sensors is one sample, so its name plays the part of a file's.
    paths = (name.rpartition("/")[0] if sensors else name for name in samples.files)
    places = [tuple(path.split("/")) for path in dict.fromkeys(paths)]

    parts, gallery = _above_the_labels(places)
    first_file = next(iter(samples.files.values()))
    has_labelled_rows = not inference.options.label_pattern and have_labelled_rows(
        first_file, lie_in_classes=parts[-1:] == [LABEL], inference=inference
    )
    if not (inference.infers or has_labelled_rows):
        parts = _for_additions(parts, places, first_file, inference)
    lie_in_classes = parts[-1:] == [LABEL]
    if inference.options.label_pattern:
        above = parts[: parts.index(SPLIT) + 1] if SPLIT in parts else []
        pattern = "/".join([*above, patterns.EVERY_FILE])
    elif has_labelled_rows:
        pattern = _for_labelled_rows(parts, list(samples.files))
    elif lie_in_classes:
        pattern = "/".join([*parts, *_below_the_labels(parts, places), "*"])
    else:
        side_files.check_no_annotations(folder)
        last_parts = [place[-1] for place in gallery]
        pattern = _for_labels_in_names(parts, last_parts, samples, bool(sensors), inference)
    if sensors:
        pattern = f"{pattern}/{A_SENSOR}"

    unlabelled = _unlabelled_splits(pattern, samples, inference)
    kept = samples.without(unlabelled).files
    used = {name: path for name, path in kept.items() if patterns.match(pattern, name)}
    if "person" not in patterns.fields_of(pattern):
        pattern = names.with_person(pattern, list(used)) or pattern
    if not sensors and not inference.options.label_pattern and lie_in_classes:
        pattern = _with_inner_folders(pattern, Folder(samples.root, used), inference)
    inference.record(pattern=pattern, exclude=[*stated, *masks, *unlabelled] or None)


def _above_the_labels(places: list[PathParts]) -> tuple[list[str], list[PathParts]]:
    """Infer the start of a path pattern, down to the class folders or else to the files.

    Wrapper folders and splits, such as `train`, are passed through. `places` holds each file's
    path, split at its slashes.

    Returns:
        The pattern's parts, which end in the label if folders name it; and the gallery's paths.
    """
    parts: list[str] = []
    while True:
        level = len(parts)
        deeper = [place for place in places if len(place) > level + 1]
        if 2 * len(deeper) < len(places):
            return parts, [place for place in places if len(place) == level + 1]
        places = deeper
        folders = {place[level] for place in places}
        parents = {place[:level] for place in places}
        children = {place[: level + 1] for place in places}
        if len(children) == len(parents):  # a wrapper, as each folder holds just one other
            parts.append("*" if SPLIT in parts else patterns.literal(places[0][level]))
        elif SPLIT not in parts and are_splits(folders):
            parts.append(SPLIT)
            places = [place for place in places if names_a_gallery(place[level])] or places
        elif main := _main_folder(places, level):
            parts.append(patterns.literal(main))
            places = [place for place in places if place[level] == main]
        else:
            return [*parts, LABEL], places


def _main_folder(places: list[PathParts], level: int) -> str | None:
    """Name the folder at depth `level` that holds the data set, if its siblings are only extras.

    It must hold nearly all the files, in subfolders, and siblings such as `examples` must have no
    subfolders. `places` holds each file's path, split at its slashes.
    """
    name, count = Counter(place[level] for place in places).most_common(1)[0]
    has_subfolders = all(len(place) > level + 2 for place in places if place[level] == name)
    others_have_none = all(len(place) == level + 2 for place in places if place[level] != name)
    is_main = count >= NEARLY_ALL * len(places) and has_subfolders and others_have_none
    return name if is_main else None


def _for_additions(
    parts: list[str], places: list[PathParts], file: Path, inference: Inference
) -> list[str]:
    """Adjust a proposed path pattern for new samples to add to a gallery, perhaps all of one class.

    `{label}` is placed at a folder level that is high enough to have whole samples below it, unless
    the labels are in the files' names. `places` holds each file's path, split at its slashes.
    """
    if LABEL in (inference.options.pattern or "").rpartition("/")[2] and LABEL not in parts:
        return parts  # the gallery's labels are in its files' names, and so may these be
    are_pictures = not (is_array_file(file) or is_clip(file))
    sample_depth = 2 if are_pictures and inference.options.kind in ("set", "clip") else 1
    lowest_level = max(map(len, places)) - sample_depth - 1
    return parts if LABEL in parts[: lowest_level + 1] else [*parts[:lowest_level], LABEL]


def _below_the_labels(parts: list[str], places: list[PathParts]) -> list[str]:
    """Give the pattern's parts for any folders between a class and its files."""
    inner = [place[len(parts) : -1] for place in places if len(place) > len(parts)]
    below = []
    if SPLIT not in parts and are_splits({folders[0] for folders in inner if folders}):
        below = [SPLIT]
        inner = [folders[1:] for folders in inner if folders]
    if len(set(map(len, inner))) > 1:
        return [*below, "**"]
    for level in map(set, zip(*inner, strict=True)):
        name = next(iter(level))
        is_fixed_name = len(level) == 1 and not re.search(r"\d", name)  # as Imgs is, but not set1
        below.append(patterns.literal(name) if is_fixed_name else "*")
    return below


def _for_labels_in_names(
    parts: list[str],
    last_parts: list[str],
    samples: Folder,
    are_folders: bool,
    inference: Inference,
) -> str:
    """Make the pattern that finds the label in the names of files, or of folders of sensors.

    If several parts of the names could be the label, the user is asked.
    """
    first_file = next(iter(samples.files.values()))
    are_pictures = not (is_array_file(first_file) or is_clip(first_file))
    options = names.label_patterns(last_parts, not are_folders, are_pictures)
    if not options and not parts and names.each_is_a_class(last_parts):
        options = [LABEL + ("" if are_folders else names.ending_of(last_parts))]
    if not options:
        if parts and SPLIT not in parts:
            cause = f"it holds just one class, '{parts[-1]}', and recognition needs two or more"
        else:
            cause = "neither its folders nor its files' names seem to hold labels"
        _ask_for_a_pattern(samples, cause, "/".join([*parts, f"{LABEL}_*"]))
    ending = [A_SENSOR] if are_folders else []
    if len(options) > 1:
        full_patterns = {option: "/".join([*parts, option, *ending]) for option in options}
        choices = []
        for option in options:
            labels = natsorted(set(patterns.values_of("label", option, last_parts)))
            choices.append(
                f"--pattern {shell_word(full_patterns[option])} gives " + some(labels, 4)
            )
        question = "\n      ".join(
            [
                f"More than one part of names such as {last_parts[0]} could be the label. "
                "A pattern may name {person}, {recording} and {sensor} too.",
                *choices,
            ]
        )
        inference.ask(question, "pattern", full_patterns[options[0]])
    return "/".join([*parts, options[0]])


def _ask_for_a_pattern(samples: Folder, cause: str, example: str) -> NoReturn:
    raise UserError(
        f"{samples.root}: {cause}. Give each class a subfolder, give a manifest in place of the "
        f"folder, or say where the label is in paths such as {next(iter(samples.files))}. Edit "
        "this to suit them:\n"
        f"  --pattern {shell_word(example)}"
    )


def have_labelled_rows(file: Path, lie_in_classes: bool, inference: Inference) -> bool:
    """Tell whether a file is a table with a label in each row, and record that column."""
    columns = inference.options.columns
    if suffix(file) not in TABLES or (lie_in_classes and inference.infers and not columns.label):
        return False
    if columns.label and inference.infers:
        return True
    try:
        table = read_table(file, inference.options.dialect, partial(whole_tables.is_text, columns))
    except UserError:  # reading will report it, together with any others
        return False
    if label := events.label_column(table, columns):
        inference.assign(label=label)
    return bool(label)


def _for_labelled_rows(parts: list[str], paths: list[str]) -> str:
    """Make a path pattern with a `{person}` field, for table files that have a label in each row.

    Each file, or each folder of them, is taken to be one person, unless the names say who it is.
    """
    if parts[-1:] == [LABEL]:  # the files lie in folders
        above = parts[:-1]
        anonymous = "/".join([*above, "*", patterns.EVERY_FILE])
        by_place = ["{person}", patterns.EVERY_FILE]
    else:
        above = parts
        anonymous = "/".join([*above, "*"])
        by_place = ["{person}.*"]
    return names.with_person(anonymous, paths) or "/".join([*above, *by_place])


def _unlabelled_splits(pattern: str, samples: Folder, inference: Inference) -> list[str]:
    """Find exclusion patterns for the splits that have no labels, such as a contest's test set."""
    if not {"split", "label"} <= set(patterns.fields_of(pattern)) or f"{LABEL}/{SPLIT}" in pattern:
        return []
    depth = pattern.split("/").index(SPLIT) + 1
    paths = [path for path in samples.files if path.count("/") >= depth]
    labels_of: dict[PathParts, set[str]] = defaultdict(set)
    for path, label in zip(paths, patterns.values_of("label", pattern, paths), strict=True):
        split_labels = labels_of[tuple(path.split("/")[:depth])]  # which may stay empty
        if label:
            split_labels.add(label)
    galleries = [split for split in labels_of if names_a_gallery(split[-1])]
    known = set().union(*(labels_of[split] for split in galleries))
    foreign = [split for split in labels_of if galleries and known.isdisjoint(labels_of[split])]
    has_folders = f"{LABEL}/" in pattern
    unlabelled = [split for split in foreign if len(labels_of[split]) < 2 or not has_folders]
    if len(unlabelled) < len(foreign) == len(labels_of) - len(galleries):
        cause = f"none of the gallery's classes, such as {min(known)}, is in the other splits"
        _ask_for_a_pattern(samples, cause, pattern)
    if unlabelled:
        splits = some([split[-1] for split in unlabelled])
        inference.remarks.append(
            f"{splits}: no file in this split has one of the gallery's labels, so the split is "
            "excluded."
        )
    return ["/".join([*map(patterns.literal, split), "**"]) for split in unlabelled]


def _with_inner_folders(pattern: str, samples: Folder, inference: Inference) -> str:
    """Infer whether the folders within a class are sets, clips or recordings.

    The pattern is returned with `{set}` or `{recording}` added, where one of those applies.
    """
    *folders, file_part = pattern.split("/")
    files = list(samples.files.values())
    kind = inference.options.kind
    if LABEL not in folders:  # each row has its own label
        return pattern
    if folders[-1] == LABEL and kind == "set" and not is_array_file(files[0]):
        cause = "its folders of pictures are sets, so they seem to be of just one class"
        _ask_for_a_pattern(samples, cause, f"{LABEL}/{{set}}/*")
    depth = folders.index(LABEL)
    places = [name.split("/") for name in samples.files]
    are_nested = all(len(place) > depth + 2 and place[-2] != place[depth] for place in places)
    if not are_nested or folders[-1] not in ("*", "**", "{person}") or any(map(is_clip, files)):
        return pattern
    field = "{set}"
    if is_array_file(files[0]):
        if single_files.are_vectors(files, inference):
            _ask_about_vectors(files, inference)
        has_several = len({tuple(p[:-1]) for p in places}) > len({p[depth] for p in places})
        are_series = kind in (None, "series") and not single_files.are_time_steps(files, inference)
        if not (has_several and are_series):
            return pattern
        field = "{recording}"
    elif kind is None:
        inference.record(kind="clip" if are_frames(files) else "set")
    if field == "{set}" and inference.options.kind != "set":
        return pattern
    if kind is None and inference.infers:
        as_classes = "/".join([*folders[:depth], "**", LABEL, "*"])
        inference.remarks.append(
            f"Each inner folder is one {field[1:-1]}. If it is a class, add "
            f"--pattern {shell_word(as_classes)}."
        )
    return "/".join([*folders[:-1], field, file_part]) if folders[-1] == "*" else pattern


def _ask_about_vectors(files: Sequence[Path], inference: Inference) -> None:
    if not inference.options.kind and not inference.options.axes:
        question = (
            f"{files[0]} is one vector. Its folder may be a series of such frames, with --kind "
            "series; or a set, with --kind set. If each file is a whole series, add --set "
            "axes=time."
        )
        inference.ask(question, "kind", "series")
        inference.record(kind="series")


def are_frames(files: Sequence[Path]) -> bool:
    """Tell whether all these pictures are named as video frames are, as in `frame_001`."""
    return all(FRAME_NAME.search(path.stem) for path in files)


def sensor_files(samples: Folder) -> dict[str, Path]:
    """Find the files of sensors, if each recording is a folder with one file for each sensor.

    Every such folder must have the same file names. Otherwise the result is empty.
    """
    by_folder = defaultdict(set)
    for path in samples.files.values():
        if is_array_file(path) and holds_measurements(path):
            by_folder[path.parent].add(path.stem.lower())
    recordings = {folder for folder in by_folder if folder.parent not in by_folder}
    sets_of_names = {frozenset(by_folder[folder]) for folder in recordings}
    if len(sets_of_names) != 1:
        return {}
    stems = sets_of_names.pop()
    if len(stems) < 2:
        return {}
    if all(stem[-1].isdecimal() for stem in stems) or not any(map(SENSOR.match, stems)):
        return {}
    return {name: path for name, path in samples.files.items() if path.parent in recordings}
