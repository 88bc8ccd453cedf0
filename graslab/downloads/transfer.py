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
LONGEST_PAUSE = 120  # in seconds; if a server asks for a longer wait, the download fails
CHUNK_BYTES = 2**16
REPACKING_ROOM = 2  # a repacked archive may be this many times as large as the published one
VERSION_SUFFIX = ".version"  # of the file that records which version a partial download is from
ACCEPTED_STATUSES = (200, 206, 416)  # the whole file, a range of it, or no such range
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)  # the statuses that are worth another try
# Starts a progress bar from a title and a total, and returns the function that advances it.
Progress = Callable[[str, float], Callable[[float], None]]


@dataclass(frozen=True)
class RemoteFile:
    """A published file that can be downloaded, with its URL and checksum.

    Attributes:
        checksum: `sha256:...`, `sha1:...`, or `git:...` for git's blob hash. It is empty if no
            checksum is known.
        most_bytes: A download that grows past this is refused.
    """

    name: str
    address: str
    checksum: str
    most_bytes: int

    def matches(self, path: Path) -> bool:
        """Tell whether a local file has the published checksum. If none is known, any file does."""
        if not self.checksum:
            return True
        algorithm, _, expected = self.checksum.partition(":")
        header = f"blob {path.stat().st_size}\0".encode()
        start = hashlib.sha1(header) if algorithm == "git" else hashlib.new(algorithm)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: start).hexdigest() == expected

    def source(self, mirror: str | None = None) -> str:
        """Return the URL to download from: the file's name under a mirror, or else its address.

        The mirror is by default `$GRASLAB_MIRROR`.
        """
        mirror = mirror or os.environ.get("GRASLAB_MIRROR")
        return f"{mirror.rstrip('/')}/{self.name}" if mirror else self.address


class ChangedFile(UserError):
    """The error raised when a download differs from the published file."""


@dataclass
class _Interrupted(Exception):
    """A failed attempt that is worth retrying, after any `pause` that the server asks for."""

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
    """Download a file into a folder, unless it is there already, and return its path.

    The file appears only once it is whole and its checksum is verified, which `accept_changed`
    skips. A partial download is kept beside it, and the next call resumes if the server can tell
    that the file is still the same (RFC 9110, 13.1.5).
    """
    address = file.source(mirror)
    path = folder / file.name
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
    """Download to a `.part` file, verify its checksum, and rename it to `path`."""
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
            partial.with_suffix(VERSION_SUFFIX).unlink(missing_ok=True)


def _transfer(address: str, partial: Path, most_bytes: int, progress: Progress | None) -> None:
    """Retry a download until it is whole, or until several tries in a row bring nothing new."""
    pauses = list(PAUSES)
    furthest = _size(partial)
    has_answered = False
    while True:
        try:
            return _append_the_rest(address, partial, most_bytes, progress)
        except _Interrupted as fault:
            has_answered |= fault.has_connected
            if _size(partial) > furthest:
                pauses = list(PAUSES)
                furthest = _size(partial)
            if not (pauses and has_answered) or fault.pause > LONGEST_PAUSE:
                advice = f" The server asks to wait {fault.pause:.0f} s." if fault.pause else ""
                if _size(partial):
                    advice += " Run the same command to resume."
                message = f"{address} could not be downloaded ({fault.cause}).{advice}"
                raise UserError(message) from None
            time.sleep(max(pauses.pop(0), fault.pause))


def _append_the_rest(
    address: str, partial: Path, most_bytes: int, progress: Progress | None
) -> None:
    """Request the bytes that a partial download lacks, once, and append them to it.

    A server whose file has changed, or that ignores ranges, sends the whole file, which replaces
    the partial one.
    """
    import urllib3

    version_file = partial.with_suffix(VERSION_SUFFIX)
    version = version_file.read_text("utf-8") if version_file.exists() else ""
    start = _size(partial) if version else 0
    range_headers = {"Range": f"bytes={start}-", "If-Range": version} if start else {}
    with _request(address, range_headers) as reply:
        # Some servers report a .gz file's own compression as its encoding. Any other is decoded.
        coding = reply.headers.get("Content-Encoding", "identity").lower().removeprefix("x-")
        is_encoded = coding not in ("identity", mimetypes.guess_type(partial.stem)[1])
        if is_encoded and coding not in reply.raw.CONTENT_DECODERS:
            raise UserError(f"{address} is sent by its server in the unknown coding '{coding}'.")
        rest = re.fullmatch(rf"bytes {start}-\d+/(\d+)", reply.headers.get("Content-Range", ""))
        is_the_same_file = not start or _version_in(reply.headers) in ("", version)
        if reply.status_code == HTTPStatus.OK:
            start = 0
            # The size of a chunked or encoded reply is unknown, which 0 stands for.
            total = 0 if is_encoded else reply.raw.length_remaining or 0
        elif rest and is_the_same_file and not is_encoded:
            total = int(rest[1])
        else:
            partial.unlink(missing_ok=True)
            raise _Interrupted(
                "the server sent a different part of the file from the one requested"
            )
        advance = progress(partial.stem, (total or most_bytes) - start) if progress else None
        with partial.open("ab" if start else "wb") as file:
            if not start:  # ranges count encoded bytes, so a decoded part cannot be resumed
                version_file.write_text("" if is_encoded else _version_in(reply.headers), "utf-8")
            try:
                # `read1` gives what has arrived, so a stall loses nothing that came before it.
                while chunk := reply.raw.read1(CHUNK_BYTES, decode_content=is_encoded):
                    if max(total, file.tell() + len(chunk)) > most_bytes:
                        raise ChangedFile(
                            f"{address} is larger than the published file, so it was not "
                            "downloaded."
                        )
                    file.write(chunk)
                    if advance:
                        advance(len(chunk))
            except urllib3.exceptions.HTTPError:
                raise _Interrupted("the reply stalled or broke") from None
        if _size(partial) < total:
            raise _Interrupted("only a part arrived")


def _request(address: str, headers: dict[str, str]) -> "requests.Response":
    """Send a streaming GET request and return the reply.

    A failure that is worth retrying raises `_Interrupted`, and a refusal raises a `UserError`.
    """
    import requests
    import urllib3

    headers = headers | {"Accept-Encoding": "identity"}
    timeout = (CONNECT_SECONDS, STALL_SECONDS)
    try:
        reply = requests.get(address, headers=headers, stream=True, timeout=timeout)
    except requests.RequestException as error:
        was_cut = error.args and isinstance(error.args[0], urllib3.exceptions.ProtocolError)
        has_connected = was_cut or isinstance(error, requests.ReadTimeout)
        raise _Interrupted(_root_cause(error), has_connected=has_connected) from None
    status = reply.status_code
    if status in ACCEPTED_STATUSES:
        return reply
    reply.close()
    if status not in TRANSIENT_STATUSES:
        raise UserError(f"{address} could not be downloaded (HTTP {status}).")
    fault = _Interrupted(f"HTTP {status}")
    with suppress(urllib3.exceptions.InvalidHeader):
        fault.pause = urllib3.Retry().get_retry_after(reply.raw) or 0
    raise fault


def _root_cause(error: BaseException) -> str:
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return str(error).rstrip(".")


def _version_in(headers: Mapping[str, str]) -> str:
    """Return a reply's ETag or Last-Modified if that is a strong validator (RFC 9110, 8.8).

    Otherwise return "".
    """
    version = headers.get("ETag") or headers.get("Last-Modified", "")
    return "" if version.startswith("W/") or version == headers.get("Date") else version


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
