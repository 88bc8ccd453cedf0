"""One rule: graslab replaces or deletes only what it can prove that it wrote.

A single file proves it by a seal, which is a last line with the checksum of the rest. A result
folder proves it by its record, and a cache entry by its name and place.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

from graslab.errors import UserError

SEAL = b"\n<!-- written by graslab, checksum %08x -->\n"
SEAL_LENGTH = len(SEAL % 0)
CHUNK = 2**22
# A report that is stored with results of format 1 has no seal, but these lines in its head.
FORMAT_1_REPORT, HEAD_BYTES = b'href="data:,">\n<title>graslab report</title>', 400


def is_ours(path: Path) -> bool:
    """Whether this is a file that graslab sealed, and that nobody has changed since."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        if FORMAT_1_REPORT in file.read(HEAD_BYTES):
            return True
        file.seek(0)
        checksum = _checksum(file, path.stat().st_size - SEAL_LENGTH)
        return file.read() == SEAL % checksum


def is_free(path: Path) -> bool:
    return not os.path.lexists(path) or is_ours(path)


def check_free(path: Path, option: str = "--out") -> None:
    """Raise if writing here would destroy something."""
    if not is_free(path):
        raise UserError(
            f"{path} exists already, and is not as graslab wrote it. Move it away, or name "
            f"another file with {option}."
        )


@contextmanager
def writing(path: Path, option: str = "--out", seal: bool = True) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all. One without a `seal` is the user's from then on."""
    check_free(path, option)
    partial = path.with_name(f".{uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("x+b") as file:
            yield file
            if seal:
                length = file.seek(0, os.SEEK_END)
                file.seek(0)
                file.write(SEAL % _checksum(file, length))
        partial.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path} ({error.strerror}).") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write(path: Path, content: bytes, option: str = "--out", seal: bool = True) -> None:
    """A file that holds this content already is left alone."""
    if not (
        path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    ):
        with writing(path, option, seal) as file:
            file.write(content)


def _checksum(file: IO[bytes], length: int) -> int:
    checksum = 0
    for start in range(0, length, CHUNK):
        checksum = zlib.crc32(file.read(min(CHUNK, length - start)), checksum)
    return checksum
