"""Finding files, and telling what they hold by their names."""

import os
import re
from collections.abc import Collection
from functools import cache
from operator import itemgetter
from pathlib import Path

from natsort import natsort_keygen, ns

from graslab import ownership
from graslab.errors import UserError, listing


def _suffixes(words: str) -> frozenset[str]:
    return frozenset(f".{word}" for word in words.split())


IMAGES = _suffixes(
    "apng avif bmp dib gif heic heif hif j2k jfif jp2 jpe jpeg jpg mpo pbm pcx pgm png pnm ppm "
    "ras tga tif tiff webp"
)
VIDEOS = _suffixes(
    "3g2 3gp asf avi divx dv flv h264 hevc m2ts m2v m4v mkv mov mp4 mpeg mpg mts mxf ogv qt ts "
    "vob webm wmv"
)
# These hold pictures too, but in forms that must be converted first.
UNREADABLE = _suffixes("arw cr2 cr3 dcm dng exr jxl nef orf psd raf rw2 svg")
ARRAYS = _suffixes("arff csv mat npy npz tsv")
TEXT_ARRAYS = _suffixes("dat data ts txt")  # these may as well be notes, or videos
TABLES = _suffixes("csv dat data tsv txt")
FOREIGN = {  # formats that users often have, each with what to make of it
    "parquet|feather": "a Parquet or Feather table. Save it as CSV",
    "xlsx?|ods|numbers": "a spreadsheet. Save the sheet as CSV",
    "jsonl?": "JSON. Save its values as CSV or as .npz",
    "h5|hdf5?|edf": "HDF5 or EDF. Save its arrays as .npz",
    "idx[0-9]?-ubyte": "an IDX file. Save its pictures and labels as X and y in an .npz",
    "wav|flac|mp3": "sound. Save each recording's samples or features as .npy or CSV",
    "zip|tar|tgz|7z|rar": "an archive. Unpack it, and name the folder",
    "pkl|pickle|pth?": "a pickle, which is never loaded. Save its arrays as .npz",
}
SNIFFED_BYTES = 256
NOTES = re.compile(r"readme|licen[cs]e|notes?\b|info\b|meta|annotation", re.IGNORECASE)
CACHE_ENTRY = ".graslab"
CLUTTER = frozenset(["__macosx", "thumbs.db", "desktop.ini", "@eadir"])


def suffix(path: Path) -> str:
    """The lower-case suffix, looking through `.bz2` and `.gz`."""
    name = path.name.lower().removesuffix(".bz2").removesuffix(".gz")
    return os.path.splitext(name)[1]  # noqa: PTH122  (quicker)


def stem(path: Path) -> str:
    return path.name.split(".")[0]


def is_array_file(path: Path) -> bool:
    """Whether it holds numbers. A `.ts` file is a series if it is text, and otherwise a video."""
    if suffix(path) == ".ts" and path.is_file():
        with path.open("rb") as file:
            return bool(re.match(rb"(\xef\xbb\xbf)?\s*[#@%][^\0]{16}", file.read(SNIFFED_BYTES)))
    return suffix(path) in ARRAYS | TEXT_ARRAYS - {".ts"}


def check_not_foreign(path: Path) -> None:
    for endings, advice in FOREIGN.items():
        if re.search(rf"[.-]({endings})(\.gz)?$", path.name.lower()):
            raise UserError(f"{path}: graslab does not read this format. It is {advice}.")


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in CLUTTER


def users_files(root: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """As `find`, but without anything that graslab wrote there, as that is never a sample."""
    files = [path for path in find(root, suffixes) if suffix(path) != CACHE_ENTRY]
    folders = {folder for parent in {p.parent for p in files} for folder in _way_to(parent, root)}
    outputs = set(filter(ownership.is_output_folder, folders))
    if outputs:
        files = [path for path in files if outputs.isdisjoint(path.parents)]
    return [path for path in files if not ownership.has_checksum(path)]


def _way_to(folder: Path, root: Path) -> list[Path]:
    """The folder, and those above it that lie within the root."""
    return [folder, *folder.parents][: len(folder.relative_to(root).parts)]


def find(root: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """The files at any depth, through links, in numeric order and without clutter.

    A link that leads nowhere counts as a file. One that leads back up the tree is not followed.
    """
    # Names recur from folder to folder, and their keys take most of the time.
    folder_key = cache(natsort_keygen(alg=ns.IGNORECASE))
    file_key = cache(natsort_keygen(alg=ns.PATH | ns.IGNORECASE))
    found: list[tuple[tuple, Path]] = []
    ancestry = {str(root): {root.resolve()}}  # the real folders on the way to each folder
    for folder, folders, names in os.walk(root, followlinks=True, onerror=_unreadable):
        above, parent = ancestry.pop(folder), Path(folder)
        real = {name: (parent / name).resolve() for name in folders if not is_clutter(name)}
        folders[:] = sorted(name for name in real if real[name] not in above)
        for name in folders:
            ancestry[os.path.join(folder, name)] = above | {real[name]}  # noqa: PTH118
        place = tuple(map(folder_key, parent.parts))
        for path in (parent / name for name in names if not is_clutter(name)):
            if suffixes is None or suffix(path) in suffixes:
                found.append((place + file_key(path.name), path))
    return [path for _, path in sorted(found, key=itemgetter(0))]


def sample_files(root: Path, every: list[Path]) -> list[Path]:
    """Select the pictures and videos among some files, or else the arrays: whichever are more."""
    if dangling := [str(path) for path in every if not path.exists()]:
        raise listing("These links lead nowhere. Mend them, or remove them:", dangling)
    numeric = list(filter(is_array_file, every))
    pictorial = (path for path in every if suffix(path) in IMAGES | VIDEOS | UNREADABLE)
    media = [path for path in pictorial if not is_array_file(path)]
    arrays = [path for path in numeric if suffix(path) in ARRAYS]
    texts = [p for p in numeric if suffix(p) in TEXT_ARRAYS and not NOTES.match(p.name)]
    if len(texts) > 2 * (len(arrays) + len(media)):  # more than a note beside each sample
        arrays = texts
    arrays = [path for path in arrays if path.parent != root] or arrays  # not a list beside them
    if not (files := arrays if len(arrays) > len(media) else media):
        for path in every:
            check_not_foreign(path)
        raise UserError(f"{root}: holds no images, videos or arrays.")
    return files


def _unreadable(error: OSError) -> None:
    raise UserError(f"{error.filename}: cannot list this folder ({error.strerror}).")
