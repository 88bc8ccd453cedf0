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
TEXT_ARRAYS = _suffixes("dat data ts txt")  # these may also be notes, or videos
TABLES = _suffixes("csv dat data tsv txt")
UNSUPPORTED_FORMATS = {  # formats that users often have, each with advice on converting it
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
    """Return a file's suffix in lower case, ignoring a final `.bz2` or `.gz`."""
    name = path.name.lower().removesuffix(".bz2").removesuffix(".gz")
    return os.path.splitext(name)[1]  # noqa: PTH122  (quicker)


def stem(path: Path) -> str:
    """Return a file's name up to its first dot."""
    return path.name.split(".")[0]


def is_array_file(path: Path) -> bool:
    """Tell whether a file's suffix is that of an array or a table.

    A `.ts` file counts only if it begins as text, since it is otherwise a video.
    """
    if suffix(path) == ".ts" and path.is_file():
        with path.open("rb") as file:
            return bool(re.match(rb"(\xef\xbb\xbf)?\s*[#@%][^\0]{16}", file.read(SNIFFED_BYTES)))
    return suffix(path) in ARRAYS | TEXT_ARRAYS - {".ts"}


def check_not_foreign(path: Path) -> None:
    """Raise a `UserError` with advice if a file has a common format that graslab cannot read."""
    for endings, advice in UNSUPPORTED_FORMATS.items():
        if re.search(rf"[.-]({endings})(\.gz)?$", path.name.lower()):
            raise UserError(f"{path}: graslab does not read this format. It is {advice}.")


def is_clutter(name: str) -> bool:
    """Tell whether a name is that of a hidden, temporary or system file, such as `Thumbs.db`."""
    return name.startswith((".", "~$")) or name.lower() in CLUTTER


def users_files(root: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """List files as `find` does, but without those that graslab wrote, which are never samples."""
    files = [path for path in find(root, suffixes) if suffix(path) != CACHE_ENTRY]
    folders: set[Path] = set()
    for parent in {path.parent for path in files}:
        folders.update(_folders_below_root(parent, root))
    outputs = set(filter(ownership.is_output_folder, folders))
    if outputs:
        files = [path for path in files if outputs.isdisjoint(path.parents)]
    return [path for path in files if not ownership.has_checksum(path)]


def _folders_below_root(folder: Path, root: Path) -> list[Path]:
    """List a folder and its ancestors, up to but not including `root`."""
    return [folder, *folder.parents][: len(folder.relative_to(root).parts)]


def find(root: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """List the files under a folder, at any depth, in natural order (2 comes before 10).

    Hidden and system files are skipped, and so are files without one of the `suffixes`, if any are
    given. Links are followed, unless they lead back up the tree. A broken link counts as a file.
    """
    # Names recur from folder to folder, and computing their sort keys takes most of the time.
    folder_key = cache(natsort_keygen(alg=ns.IGNORECASE))
    file_key = cache(natsort_keygen(alg=ns.PATH | ns.IGNORECASE))
    found: list[tuple[tuple, Path]] = []
    ancestry = {str(root): {root.resolve()}}  # the real folders on the way to each folder
    for folder, folders, names in os.walk(root, followlinks=True, onerror=_raise_unlistable):
        above = ancestry.pop(folder)
        parent = Path(folder)
        real = {name: (parent / name).resolve() for name in folders if not is_clutter(name)}
        folders[:] = sorted(name for name in real if real[name] not in above)
        for name in folders:
            ancestry[os.path.join(folder, name)] = above | {real[name]}  # noqa: PTH118
        parent_key = tuple(map(folder_key, parent.parts))
        for path in (parent / name for name in names if not is_clutter(name)):
            if suffixes is None or suffix(path) in suffixes:
                found.append((parent_key + file_key(path.name), path))
    return [path for _, path in sorted(found, key=itemgetter(0))]


def sample_files(root: Path, every: list[Path]) -> list[Path]:
    """Select the samples among the files `every`: the pictures and videos, or else the arrays.

    The arrays are taken if there are more of them. Broken links, or no samples at all, raise a
    `UserError`.
    """
    dangling = [str(path) for path in every if not path.exists()]
    if dangling:
        raise listing("These links lead nowhere. Fix them, or remove them:", dangling)
    numeric = list(filter(is_array_file, every))
    pictorial = (path for path in every if suffix(path) in IMAGES | VIDEOS | UNREADABLE)
    media = [path for path in pictorial if not is_array_file(path)]
    arrays = [path for path in numeric if suffix(path) in ARRAYS]
    texts = [p for p in numeric if suffix(p) in TEXT_ARRAYS and not NOTES.match(p.name)]
    if len(texts) > 2 * (len(arrays) + len(media)):  # too many to be notes beside the samples
        arrays = texts
    # If subfolders hold arrays, then a table in the root is a list of them and not a sample.
    arrays = [path for path in arrays if path.parent != root] or arrays
    files = arrays if len(arrays) > len(media) else media
    if not files:
        for path in every:
            check_not_foreign(path)
        raise UserError(f"{root}: holds no images, videos or arrays.")
    return files


def _raise_unlistable(error: OSError) -> None:
    raise UserError(f"{error.filename}: cannot list this folder ({error.strerror}).")
