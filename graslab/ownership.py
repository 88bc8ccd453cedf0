"""One rule: graslab replaces or deletes only what it can prove that it wrote.

A single file proves it by a seal, which is a last line with the checksum of the rest, and is
replaced only by a file of its own kind. A result folder proves it by its record, and a cache entry
by its name and place.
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
END_BYTES = 128  # enough of either end of a file to tell its kind, or to find its seal
CHUNK = 2**22
# How each kind of file begins. A model is a NumPy archive too, so it is tried first.
BEGINNINGS = {
    "model": rb"PK.{28}graslab-model", "npz": rb"PK", "png": rb"\x89PNG", "pdf": rb"%PDF",
    "html": rb"(?i)\s*<(!doctype|html)", "config": rb"#",
}  # fmt: skip
PART_PREFIX = f".graslab-{zlib.crc32(platform.node().encode()):08x}-"  # then the process's number


def is_ours(path: Path) -> bool:
    """Whether this is a file that graslab sealed, and that nobody has changed since."""
    if path.is_symlink() or not path.is_file():
        return False
    trailer = _trailer_for(_kind_in(path))
    with path.open("rb") as file:
        checksum = _checksum(file, path.stat().st_size - len(trailer % 0))
        return file.read() == trailer % checksum


def has_checksum(path: Path) -> bool:
    """Whether graslab wrote this file, judged quickly by its end alone."""
    with suppress(OSError):
        if S_ISREG((status := path.stat()).st_mode):
            with path.open("rb", buffering=0) as file:
                file.seek(max(0, status.st_size - END_BYTES))
                return bool(ANY_CHECKSUM.search(file.read(END_BYTES)))
    return False


def is_output_folder(folder: Path) -> bool:
    """Whether it is a result, or the report that lies among results."""
    if folder.name == "report" and (folder / "index.html").is_file():
        return any(map(_is_result, folder.parent.iterdir()))
    return _is_result(folder)


def is_free(path: Path, kind: str | None = None) -> bool:
    """Whether a file of this kind may be written here. By default, its suffix names its kind."""
    if not os.path.lexists(path):
        return True
    kind = kind or path.suffix.lower().removeprefix(".")
    return is_ours(path) and _kind_in(path) == (kind if kind in BEGINNINGS else None)


def first_free(path: Path, is_usable: Callable[[Path], bool] = is_free) -> Path:
    """For a name that the user did not choose: it, or else the first of `name-2`, `name-3`..."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return path if is_usable(path) else next(filter(is_usable, numbered))


def check_free(path: Path, option: str = "--out", kind: str | None = None) -> None:
    """Raise if writing here would destroy something."""
    if not is_free(path, kind):
        reason = "is another kind of file" if is_ours(path) else "is not as graslab wrote it"
        raise UserError(
            f"{path} exists already, and {reason}. Move it away, or name another file with "
            f"{option}."
        )


@contextmanager
def writing(
    path: Path, option: str = "--out", kind: str | None = None, most_permissions: int = 0o777
) -> Iterator[IO[bytes]]:
    """A sealed file that appears whole or not at all. Until then, only its owner can read it."""
    check_free(path, option, kind)
    try:
        with _part_beside(path) as partial:
            with partial.open("r+b") as file:
                yield file
                length = file.seek(0, os.SEEK_END)
                file.seek(0)
                file.write(_trailer_for(kind) % _checksum(file, length))
            partial.chmod(_permissions_for(path) & most_permissions)
            partial.replace(path)
    except OSError as error:
        may_be_open = isinstance(error, PermissionError) and path.exists()  # as Windows says it
        advice = " If another program has it open, close it there." if may_be_open else ""
        raise UserError(f"Cannot write {path} ({error.strerror}).{advice}") from None


def write(path: Path, content: bytes, option: str = "--out", kind: str | None = None) -> None:
    """A file that holds this content already is left alone."""
    if not (
        path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    ):
        with writing(path, option, kind) as file:
            file.write(content)


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A temporary folder. Windows keeps whatever is moved out of one of `tempfile`'s private."""
    (folder := parent / f"{prefix}{os.urandom(4).hex()}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _part_beside(path: Path) -> Iterator[Path]:
    """A new, private file. Those that killed processes of this machine left are deleted first."""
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
    """Those of the file that it replaces, or else those that any new file of this user gets."""
    if path.exists():
        return stat.S_IMODE(path.stat().st_mode)
    mask = os.umask(0o077)  # setting the mask is the only way to read it
    os.umask(mask)
    return 0o666 & ~mask


def _is_result(folder: Path) -> bool:
    record = folder / "run.json"
    return os.path.isfile(record) and b'"graslab"' in record.read_bytes()  # noqa: PTH113


def _kind_in(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(END_BYTES)
    return next((kind for kind in BEGINNINGS if re.match(BEGINNINGS[kind], start, re.S)), None)


def _trailer_for(kind: str | None) -> bytes:
    return CONFIG_TRAILER if kind == "config" else TRAILER


def _checksum(file: IO[bytes], length: int) -> int:
    checksum = 0
    for start in range(0, length, CHUNK):
        checksum = zlib.crc32(file.read(min(CHUNK, length - start)), checksum)
    return checksum
