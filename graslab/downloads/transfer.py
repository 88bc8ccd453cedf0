"""Downloading one file, through stalls and broken connections, and checking it."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from filelock import FileLock

from graslab.errors import UserError

CONNECT_SECONDS, STALL_SECONDS = 10, 30
PAUSES = (0.5, 1, 2, 4, 8)  # in seconds, after each try in a row that brought nothing new
CHUNK_BYTES = 2**16
REPACKING_ROOM = 2  # a repacked archive may be this many times as large as the published one
PASSING_FAULTS = (408, 429, 500, 502, 503, 504)  # the statuses that are worth another try
# Given a title and a total, it returns the function that hears each finished amount.
Progress = Callable[[str, float], Callable[[float], None]]


@dataclass(frozen=True)
class RemoteFile:
    """A file as its makers publish it.

    Attributes:
        checksum: `sha256:...`, `sha1:...`, or `git:...` for git's name of its content. Empty
            where none is known.
        most_bytes: A download that grows past this is refused.
    """

    name: str
    address: str
    checksum: str
    most_bytes: int

    def matches(self, path: Path) -> bool:
        if not self.checksum:
            return True
        algorithm, _, expected = self.checksum.partition(":")
        header = f"blob {path.stat().st_size}\0".encode()
        start = hashlib.sha1(header) if algorithm == "git" else hashlib.new(algorithm)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: start).hexdigest() == expected

    def source(self, mirror: str | None = None) -> str:
        """Its address; or its name under a mirror, which is by default `$GRASLAB_MIRROR`."""
        mirror = mirror or os.environ.get("GRASLAB_MIRROR")
        return f"{mirror.rstrip('/')}/{self.name}" if mirror else self.address


class ChangedFile(UserError):
    """What arrived is not the published file."""


class _Interrupted(Exception):
    """A try failed in a way that the next one may not."""


class _Unreachable(_Interrupted):
    """No connection was made."""


def download(
    file: RemoteFile,
    folder: Path,
    mirror: str | None = None,
    progress: Progress | None = None,
    accept_changed: bool = False,
) -> Path:
    """It appears in the folder only once it is whole and checked. One that is there is kept.

    What has arrived so far lies beside it, and the next call carries on from there.
    """
    address, path = file.source(mirror), folder / file.name
    if not path.is_file():
        lock = folder / f"{file.name}.lock"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(lock):
                if not path.is_file():  # another process may have fetched it meanwhile
                    _fetch(file, address, path, progress, accept_changed)
        except OSError as error:
            raise UserError(f"{address} could not be downloaded ({error.strerror}).") from None
        finally:
            with suppress(OSError):
                lock.unlink()
    elif not (accept_changed or file.matches(path)):
        raise ChangedFile(f"{path} is not the published file: its checksum differs. Delete it.")
    return path


def _fetch(
    file: RemoteFile, address: str, path: Path, progress: Progress | None, accept_changed: bool
) -> None:
    partial = path.with_name(f"{path.name}.part")
    most_bytes = file.most_bytes * (REPACKING_ROOM if accept_changed else 1)
    has_earlier_part = partial.exists()
    try:
        _transfer(address, partial, most_bytes, progress)
        if has_earlier_part and not file.matches(partial):  # that part may be of another version
            partial.unlink()
            _transfer(address, partial, most_bytes, progress)
        if not (accept_changed or file.matches(partial)):
            raise ChangedFile(f"{address} is not the published file: its checksum differs.")
    except ChangedFile:
        partial.unlink(missing_ok=True)
        raise
    partial.replace(path)


def _transfer(address: str, partial: Path, most_bytes: int, progress: Progress | None) -> None:
    """Try until the file is whole, or until several tries in a row have brought nothing new."""
    pauses, furthest, has_answered = list(PAUSES), _size(partial), False
    while True:
        try:
            return _append_the_rest(address, partial, most_bytes, progress)
        except _Interrupted as fault:
            has_answered |= not isinstance(fault, _Unreachable)
            if _size(partial) > furthest:
                pauses, furthest = list(PAUSES), _size(partial)
            if not (pauses and has_answered):
                resumes = " The same command resumes." if _size(partial) else ""
                raise UserError(f"{address} could not be downloaded ({fault}).{resumes}") from None
            time.sleep(pauses.pop(0))


def _append_the_rest(
    address: str, partial: Path, most_bytes: int, progress: Progress | None
) -> None:
    """One request. A server that ignores the range sends the whole file again."""
    import requests
    import urllib3

    start = _size(partial)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        timeout = CONNECT_SECONDS, STALL_SECONDS
        reply = requests.get(address, headers=headers, stream=True, timeout=timeout)
    except requests.RequestException as error:
        was_cut = error.args and isinstance(error.args[0], urllib3.exceptions.ProtocolError)
        has_connected = was_cut or isinstance(error, requests.ReadTimeout)
        raise (_Interrupted if has_connected else _Unreachable)("no answer") from None
    with reply:
        status = reply.status_code
        is_the_rest = reply.headers.get("Content-Range", "").startswith(f"bytes {start}-")
        if status != HTTPStatus.OK and not is_the_rest:
            if status in (HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
                partial.unlink(missing_ok=True)
            elif status not in PASSING_FAULTS:
                raise UserError(f"{address} could not be downloaded (HTTP {status}).")
            raise _Interrupted(f"HTTP {status}")
        start = 0 if status == HTTPStatus.OK else start
        announced = reply.raw.length_remaining or 0  # a reply in chunks announces no length
        advance = progress(partial.stem, announced or most_bytes - start) if progress else None
        with partial.open("ab" if start else "wb") as file:
            try:
                # `read1` gives what has arrived, so a stall loses nothing that came before it.
                while chunk := reply.raw.read1(CHUNK_BYTES, decode_content=False):
                    if max(start + announced, file.tell() + len(chunk)) > most_bytes:
                        raise ChangedFile(f"{address} is larger than the published file can be.")
                    file.write(chunk)
                    if advance:
                        advance(len(chunk))
            except urllib3.exceptions.HTTPError:
                raise _Interrupted("the connection stalled or broke") from None
        if _size(partial) < start + announced:
            raise _Interrupted("the connection broke")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
