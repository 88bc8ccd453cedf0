"""Choosing the pattern for a folder by its purpose: a gallery, additions to one, or queries."""

from graslab.errors import notice
from graslab.formats.clips import is_clip
from graslab.formats.files import is_array_file, suffix
from graslab.inputs import patterns
from graslab.inputs.indexers.folders import Folder
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.proposing import layouts


def choose_pattern(folder: Folder, inference: Inference, is_stated: bool) -> Folder:
    """Choose a folder's path pattern, and record it in `inference`.

    The folder is returned, with its root moved up if the label is in the name of a folder above.

    Args:
        is_stated: Whether the user gave a pattern for this very folder. Any other pattern in the
            inference is a gallery's, which additions and queries need not follow.
    """
    if is_stated:
        return folder
    if not inference.infers and not folder.without(inference.options.exclude or []).files:
        inference.record(exclude=None)
    samples = folder.without(inference.options.exclude or []).samples()
    if not inference.labelled:
        if not _matches_gallery_pattern(samples, inference):
            _propose_for_unlabelled(samples, inference)
        return folder
    if not inference.infers:
        first_file = next(iter(samples.files.values()))
        has_labelled_rows = layouts.have_labelled_rows(first_file, False, inference)
        pattern = "" if has_labelled_rows else inference.options.pattern or ""
        # Additions may be just one class, whose label is in the name of a folder above them.
        seen, seen_samples = folder, samples
        levels = len(pattern.split("/")) if layouts.LABEL in pattern else 0
        for _ in range(levels):
            if _matches_gallery_pattern(seen_samples, inference):
                return seen
            seen, seen_samples = seen.from_above(), seen_samples.from_above()
        if not has_labelled_rows:
            folder = folder.from_above().from_above()
    layouts.propose(folder, inference)
    return folder


def _matches_gallery_pattern(samples: Folder, inference: Inference) -> bool:
    """Tell whether the gallery's pattern matches every sample file of the format that it names.

    If no file has that format, the pattern must match them all.
    """
    if not (pattern := inference.options.pattern):
        return False
    ending = pattern.rpartition(".")[2].lower()
    taken = [name for name, path in samples.files.items() if suffix(path) == f".{ending}"]
    return all(patterns.match(pattern, name) for name in taken or samples.files)


def _propose_for_unlabelled(samples: Folder, inference: Inference) -> None:
    """Record a pattern that takes unlabelled samples at any depth, and infer their kind.

    Pictures are single samples, unless they are named as frames of clips, or lie at least two
    folders deep and so form sets.
    """
    files = list(samples.files.values())
    sensors = layouts.sensor_files(samples) if inference.options.kind in (None, "series") else {}
    depths = {name.count("/") for name in sensors}
    if len(depths) == 1:
        inference.record(pattern="*/" * depths.pop() + layouts.A_SENSOR)
    elif sensors:
        inference.record(pattern=f"**/{layouts.A_SENSOR}")
    else:
        inference.record(pattern=patterns.EVERY_FILE)
    if inference.options.kind or is_array_file(files[0]) or any(map(is_clip, files)):
        return
    places = [name.split("/") for name in samples.files]
    while all(len(place) > 1 and place[0] == places[0][0] for place in places):
        places = [place[1:] for place in places]  # skip a wrapper folder, as archives often have
    folders_deep = min(map(len, places)) - 1
    if layouts.are_frames(files):
        inference.record(kind="clip")
    elif folders_deep >= 2:
        inference.record(kind="set")
    elif folders_deep == 1:
        notice("Each image is taken as a sample. If each folder is one, add --kind set or clip.")
