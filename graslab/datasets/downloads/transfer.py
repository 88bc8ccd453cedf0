"""Downloading one file and checking it, with pooch."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graslab.errors import UserError

CONNECT_SECONDS, READ_SECONDS = 5, 60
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


def download(
    file: RemoteFile, folder: Path, mirror: str | None = None, progress: Progress | None = None
) -> Path:
    """It appears in the folder only once it is whole and checked. One that is there is kept."""
    import pooch

    address, path = file.source(mirror), folder / file.name
    if path.is_file():
        if not file.matches(path):
            raise UserError(f"{path} is not the published file: its checksum differs. Delete it.")
        return path
    meter = _Meter(file, progress)
    get = pooch.HTTPDownloader(meter, chunk_size=2**16, timeout=(CONNECT_SECONDS, READ_SECONDS))

    def checked(url: str, partial: str, registry: Any) -> None:
        get(url, partial, registry)
        if not file.matches(Path(partial)):
            raise UserError(f"{address} is not the published file: its checksum differs.")

    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        return Path(pooch.retrieve(address, None, file.name, folder, downloader=checked))
    except UserError:
        raise
    except (OSError, ValueError) as error:  # the errors of requests are among them
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"HTTP {status}" if status else getattr(error, "strerror", None) or "no answer"
        raise UserError(f"{address} could not be downloaded ({reason}).") from None
    finally:
        logger.disabled = was_disabled


class _Meter:
    """The progress bar that pooch drives. It also holds a download to its limit."""

    def __init__(self, file: RemoteFile, progress: Progress | None) -> None:
        self.file, self.progress = file, progress
        self.total = self.received = 0
        self.advance: Callable[[float], None] | None = None

    def update(self, amount: int) -> None:
        self.received += amount
        if max(self.total, self.received) > self.file.most_bytes + 2**16:
            raise UserError(f"{self.file.name} is larger than the published file can be.")
        if self.progress and not self.advance:
            self.advance = self.progress(self.file.name, self.total or self.file.most_bytes)
        if self.advance:
            self.advance(amount)

    def reset(self) -> None:
        """pooch calls it at the end, and then reports the total once more."""
        self.received, self.advance = 0, lambda amount: None

    def close(self) -> None:
        pass
