"""Choosing the pattern for a folder by its purpose: a gallery, additions to one, or queries."""

from graslab.errors import notice
from graslab.formats.clips import is_clip
from graslab.formats.files import is_array_file, suffix
from graslab.inputs import patterns
from graslab.inputs.indexers.folders import Folder
from graslab.inputs.indexers.inquiry import Inquiry
from graslab.inputs.proposing import layouts


def settle_pattern(folder: Folder, inquiry: Inquiry, is_stated: bool) -> Folder:
    """Settle the pattern to follow, and return the folder as that pattern is to see it.

    Args:
        is_stated: Whether the user gave a pattern for this very folder. Any other pattern in the
            inquiry is a gallery's, which additions and queries need not follow.
    """
    if is_stated:
        return folder
    if not inquiry.infers and not folder.without(inquiry.reading.exclude or []).files:
        inquiry.settle(exclude=None)
    samples = folder.without(inquiry.reading.exclude or []).samples()
    if not inquiry.labelled:
        if not _follows_the_gallery(samples, inquiry):
            _propose_for_unlabelled(samples, inquiry)
        return folder
    if not inquiry.infers:
        first_file = next(iter(samples.files.values()))
        has_labelled_rows = layouts.have_labelled_rows(first_file, False, inquiry)
        pattern = "" if has_labelled_rows else inquiry.reading.pattern or ""
        # Additions may be just one class, whose label is in the name of a folder above them.
        seen, seen_samples = folder, samples
        for _ in pattern.split("/") if layouts.LABEL in pattern else ():
            if _follows_the_gallery(seen_samples, inquiry):
                return seen
            seen, seen_samples = seen.from_above(), seen_samples.from_above()
        folder = folder if has_labelled_rows else folder.from_above().from_above()
    layouts.propose(folder, inquiry)
    return folder


def _follows_the_gallery(samples: Folder, inquiry: Inquiry) -> bool:
    """Tell whether the gallery's pattern matches every sample of the formats that it takes."""
    if not (pattern := inquiry.reading.pattern):
        return False
    ending = pattern.rpartition(".")[2].lower()
    taken = [name for name, path in samples.files.items() if suffix(path) == f".{ending}"]
    return all(patterns.match(pattern, name) for name in taken or samples.files)


def _propose_for_unlabelled(samples: Folder, inquiry: Inquiry) -> None:
    """Take samples at any depth. Pictures are single, unless they are frames or lie two deep."""
    files = list(samples.files.values())
    has_sensors = inquiry.reading.kind in (None, "series") and layouts.sensor_files(samples)
    depths = {name.count("/") for name in has_sensors or ()}
    if len(depths) == 1:
        inquiry.settle(pattern="*/" * depths.pop() + layouts.A_SENSOR)
    else:
        inquiry.settle(pattern=f"**/{layouts.A_SENSOR}" if has_sensors else patterns.EVERY_FILE)
    if inquiry.reading.kind or is_array_file(files[0]) or any(map(is_clip, files)):
        return
    places = [name.split("/") for name in samples.files]
    while all(len(place) > 1 and place[0] == places[0][0] for place in places):
        places = [place[1:] for place in places]  # a wrapper, as an unpacked archive has
    folders_deep = min(map(len, places)) - 1
    if layouts.are_frames(files):
        inquiry.settle(kind="clip")
    elif folders_deep >= 2:
        inquiry.settle(kind="set")
    elif folders_deep == 1:
        notice("Each image is taken as a sample. If each folder is one, add --kind set or clip.")
