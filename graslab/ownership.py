"""Writing files safely: graslab replaces or deletes only what it can prove that it wrote.

The proof for a single file is a last line with the checksum of the rest, and such a file is
replaced only by one of its own kind. The proof for a result folder is its `run.json`, and for a
cache entry its name and location.
"""

import os
import platform
import re
import shutil
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from stat import S_ISREG
from typing import IO

import psutil

from graslab.errors import UserError

TRAILER = b"\n<!-- written by graslab, checksum %08x -->\n"
CONFIG_TRAILER = b"# Written by graslab, checksum %08x. Once edited, it is never replaced.\n"
ANY_CHECKSUM = re.compile(rb"[Ww]ritten by graslab, checksum [0-9a-f]{8}")
END_BYTES = 128  # enough of either end of a file to tell its kind, or to find its checksum
CHUNK = 2**22
# How each kind of file begins. A model is a NumPy archive too, so it is tried first.
FILE_SIGNATURES = {
    "model": rb"PK.{28}graslab-model", "npz": rb"PK", "png": rb"\x89PNG", "pdf": rb"%PDF",
    "html": rb"(?i)\s*<(!doctype|html)", "config": rb"#",
}  # fmt: skip
PART_PREFIX = f".graslab-{zlib.crc32(platform.node().encode()):08x}-"  # the process ID follows


def is_ours(path: Path) -> bool:
    """Tell whether graslab wrote a file and nobody has changed it, by verifying its checksum."""
    if path.is_symlink() or not path.is_file():
        return False
    trailer = _trailer_for(_kind_in(path))
    with path.open("rb") as file:
        checksum = _checksum(file, path.stat().st_size - len(trailer % 0))
        return file.read() == trailer % checksum


def has_checksum(path: Path) -> bool:
    """Tell quickly whether a file ends with graslab's checksum line, without verifying it."""
    with suppress(OSError):
        status = path.stat()
        if S_ISREG(status.st_mode):
            with path.open("rb", buffering=0) as file:
                file.seek(max(0, status.st_size - END_BYTES))
                return bool(ANY_CHECKSUM.search(file.read(END_BYTES)))
    return False


def is_output_folder(folder: Path) -> bool:
    """Tell whether a folder holds the results of a run, or is the report beside such folders."""
    if folder.name == "report" and (folder / "index.html").is_file():
        return any(map(_is_result, folder.parent.iterdir()))
    return _is_result(folder)


def is_free(path: Path, kind: str | None = None) -> bool:
    """Tell whether a path may be written: it is unused, or holds graslab's own file of `kind`.

    That file must be unchanged. By default, the path's suffix names the kind.
    """
    if not os.path.lexists(path):
        return True
    kind = kind or path.suffix.lower().removeprefix(".")
    expected = kind if kind in FILE_SIGNATURES else None
    return is_ours(path) and _kind_in(path) == expected


def first_free(path: Path, is_usable: Callable[[Path], bool] = is_free) -> Path:
    """Return `path` if it is usable, or else the first usable one of `name-2`, `name-3`...

    This is meant for names that the user did not choose.
    """
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return path if is_usable(path) else next(filter(is_usable, numbered))


def check_free(path: Path, option: str = "--out", kind: str | None = None) -> None:
    """Raise a `UserError` if writing to a path would destroy a file that must not be replaced.

    The message suggests naming another file with the command-line `option`.
    """
    if not is_free(path, kind):
        reason = (
            "is another kind of file"
            if is_ours(path)
            else "graslab did not write it, or it has been edited since"
        )
        raise UserError(
            f"{path} exists already, and {reason}. Move it away, or name another file with "
            f"{option}."
        )


@contextmanager
def writing(
    path: Path, option: str = "--out", kind: str | None = None, most_permissions: int = 0o777
) -> Iterator[IO[bytes]]:
    """Open a file for atomic writing, and append graslab's checksum line when the block ends.

    The file appears whole or not at all, and until then only its owner can read it. A path that
    fails `check_free` is refused. `most_permissions` masks the file's final mode.
    """
    check_free(path, option, kind)
    try:
        with _temporary_file_beside(path) as partial:
            with partial.open("r+b") as file:
                yield file
                length = file.seek(0, os.SEEK_END)
                file.seek(0)
                file.write(_trailer_for(kind) % _checksum(file, length))
            partial.chmod(_permissions_for(path) & most_permissions)
            partial.replace(path)
    except OSError as error:
        may_be_open = isinstance(error, PermissionError) and path.exists()  # on Windows
        advice = " If another program has it open, close it there." if may_be_open else ""
        raise UserError(f"Cannot write {path} ({error.strerror}).{advice}") from None


def write(path: Path, content: bytes, option: str = "--out", kind: str | None = None) -> None:
    """Write a file atomically, with a checksum line, unless it holds exactly `content` already."""
    has_same_size = path.is_file() and path.stat().st_size == len(content)
    if not (has_same_size and path.read_bytes() == content):
        with writing(path, option, kind) as file:
            file.write(content)


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """Create a temporary folder in `parent`, and delete it when the block ends.

    `tempfile` is not used, because on Windows whatever is moved out of its folders stays private.
    """
    folder = parent / f"{prefix}{os.urandom(4).hex()}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _temporary_file_beside(path: Path) -> Iterator[Path]:
    """Create a private temporary file in the folder of `path`, and delete it afterwards.

    Temporary files that dead processes of this machine left there are deleted first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for earlier in path.parent.glob(f"{PART_PREFIX}*-*.part"):
        writer = earlier.name.removeprefix(PART_PREFIX).partition("-")[0]
        if writer.isdecimal() and not _is_running(int(writer)):
            with suppress(OSError):
                earlier.unlink()
    handle, name = tempfile.mkstemp(".part", f"{PART_PREFIX}{os.getpid()}-", path.parent)
    os.close(handle)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def _is_running(process: int) -> bool:
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def _permissions_for(path: Path) -> int:
    """Return the mode of the file at `path`, or else the mode that this user's new files get."""
    if path.exists():
        return stat.S_IMODE(path.stat().st_mode)
    mask = os.umask(0o077)  # setting the mask is the only way to read it
    os.umask(mask)
    return 0o666 & ~mask


def _is_result(folder: Path) -> bool:
    record = folder / "run.json"
    return os.path.isfile(record) and b'"graslab"' in record.read_bytes()  # noqa: PTH113


def _kind_in(path: Path) -> str | None:
    """Tell a file's kind from its first bytes, as a key of `FILE_SIGNATURES` or None."""
    with path.open("rb") as file:
        start = file.read(END_BYTES)
    for kind, signature in FILE_SIGNATURES.items():
        if re.match(signature, start, re.S):
            return kind
    return None


def _trailer_for(kind: str | None) -> bytes:
    return CONFIG_TRAILER if kind == "config" else TRAILER


def _checksum(file: IO[bytes], length: int) -> int:
    """Compute the CRC-32 of the next `length` bytes of a file."""
    checksum = 0
    for start in range(0, length, CHUNK):
        checksum = zlib.crc32(file.read(min(CHUNK, length - start)), checksum)
    return checksum
