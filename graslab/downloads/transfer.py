"""Downloading one file, through stalls and broken connections, and checking it."""

import hashlib
import mimetypes
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from graslab.errors import UserError

if TYPE_CHECKING:
    import requests

CONNECT_SECONDS, STALL_SECONDS = 10, 30
PAUSES = (0.5, 1, 2, 4, 8)  # in seconds, after each try in a row that brought nothing new
LONGEST_PAUSE = 120  # seconds, that a server may ask for
CHUNK_BYTES = 2**16
REPACKING_ROOM = 2  # a repacked archive may be this many times as large as the published one
VERSION = ".version"  # the file beside a part, which says what version it is a part of
ANSWERS = (200, 206, 416)  # the whole file, a part of it, or that it has no such part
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


@dataclass
class _Interrupted(Exception):
    """A try failed in a way that the next one may not, after the `pause` that the server asks."""

    cause: str
    pause: float = 0
    has_connected: bool = True


def download(
    file: RemoteFile,
    folder: Path,
    mirror: str | None = None,
    progress: Progress | None = None,
    accept_changed: bool = False,
) -> Path:
    """It appears in the folder only once it is whole and checked. One that is there is kept.

    What has arrived so far lies beside it, and the next call carries on from there if the
    server can tell that the file is still the same (RFC 9110, 13.1.5).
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
    try:
        _transfer(address, partial, most_bytes, progress)
        if not (accept_changed or file.matches(partial)):
            raise ChangedFile(f"{address} is not the published file: its checksum differs.")
        partial.replace(path)
    except ChangedFile:
        partial.unlink(missing_ok=True)
        raise
    finally:
        if not partial.exists():
            partial.with_suffix(VERSION).unlink(missing_ok=True)


def _transfer(address: str, partial: Path, most_bytes: int, progress: Progress | None) -> None:
    """Try until the file is whole, or until several tries in a row have brought nothing new."""
    pauses, furthest, has_answered = list(PAUSES), _size(partial), False
    while True:
        try:
            return _append_the_rest(address, partial, most_bytes, progress)
        except _Interrupted as fault:
            has_answered |= fault.has_connected
            if _size(partial) > furthest:
                pauses, furthest = list(PAUSES), _size(partial)
            if not (pauses and has_answered) or fault.pause > LONGEST_PAUSE:
                advice = f" The server asks to wait {fault.pause:.0f} s." if fault.pause else ""
                advice += " The same command resumes." if _size(partial) else ""
                message = f"{address} could not be downloaded ({fault.cause}).{advice}"
                raise UserError(message) from None
            time.sleep(max(pauses.pop(0), fault.pause))


def _append_the_rest(
    address: str, partial: Path, most_bytes: int, progress: Progress | None
) -> None:
    """One request. A server whose file has changed, or that ignores ranges, sends all of it."""
    import urllib3

    version_file = partial.with_suffix(VERSION)
    version = version_file.read_text("utf-8") if version_file.exists() else ""
    start = _size(partial) if version else 0
    with _ask(address, {"Range": f"bytes={start}-", "If-Range": version} if start else {}) as reply:
        # Some servers name a .gz file's own compression as a coding. Any other must be undone.
        coding = reply.headers.get("Content-Encoding", "identity").lower().removeprefix("x-")
        is_coded = coding not in ("identity", mimetypes.guess_type(partial.stem)[1])
        if is_coded and coding not in reply.raw.CONTENT_DECODERS:
            raise UserError(f"{address} is sent in the unknown coding '{coding}'.")
        rest = re.fullmatch(rf"bytes {start}-\d+/(\d+)", reply.headers.get("Content-Range", ""))
        is_the_same_file = not start or _version_in(reply.headers) in ("", version)
        if reply.status_code == HTTPStatus.OK:  # in chunks or coded, its size is not known
            start, total = 0, 0 if is_coded else reply.raw.length_remaining or 0
        elif rest and is_the_same_file and not is_coded:
            total = int(rest[1])
        else:
            partial.unlink(missing_ok=True)
            raise _Interrupted("the server sent another part than was asked for")
        advance = progress(partial.stem, (total or most_bytes) - start) if progress else None
        with partial.open("ab" if start else "wb") as file:
            if not start:  # ranges count coded bytes, so a decoded part cannot be resumed
                version_file.write_text("" if is_coded else _version_in(reply.headers), "utf-8")
            try:
                # `read1` gives what has arrived, so a stall loses nothing that came before it.
                while chunk := reply.raw.read1(CHUNK_BYTES, decode_content=is_coded):
                    if max(total, file.tell() + len(chunk)) > most_bytes:
                        raise ChangedFile(f"{address} is larger than the published file can be.")
                    file.write(chunk)
                    if advance:
                        advance(len(chunk))
            except urllib3.exceptions.HTTPError:
                raise _Interrupted("the reply stalled or broke") from None
        if _size(partial) < total:
            raise _Interrupted("only a part arrived")


def _ask(address: str, headers: dict[str, str]) -> "requests.Response":
    """The server's reply, unless that is a refusal."""
    import requests
    import urllib3

    headers, timeout = headers | {"Accept-Encoding": "identity"}, (CONNECT_SECONDS, STALL_SECONDS)
    try:
        reply = requests.get(address, headers=headers, stream=True, timeout=timeout)
    except requests.RequestException as error:
        was_cut = error.args and isinstance(error.args[0], urllib3.exceptions.ProtocolError)
        has_connected = was_cut or isinstance(error, requests.ReadTimeout)
        raise _Interrupted(_first_cause(error), has_connected=has_connected) from None
    if (status := reply.status_code) in ANSWERS:
        return reply
    reply.close()
    if status not in PASSING_FAULTS:
        raise UserError(f"{address} could not be downloaded (HTTP {status}).")
    fault = _Interrupted(f"HTTP {status}")
    with suppress(urllib3.exceptions.InvalidHeader):
        fault.pause = urllib3.Retry().get_retry_after(reply.raw) or 0
    raise fault


def _first_cause(error: BaseException) -> str:
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return str(error).rstrip(".")


def _version_in(headers: Mapping[str, str]) -> str:
    """The reply's strong validator, if it has one (RFC 9110, 8.8)."""
    version = headers.get("ETag") or headers.get("Last-Modified", "")
    return "" if version.startswith("W/") or version == headers.get("Date") else version


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
