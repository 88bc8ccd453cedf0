"""The disk cache of arrays. Entries are checksummed, written atomically, and disposable."""

import json
import os
import re
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from graslab import limits
from graslab.arrays import Arrays
from graslab.errors import UserError

SUFFIX = ".graslab"
# Only files of this name and place are entries: nothing else is ever counted or deleted.
ENTRY = re.compile(r"[0-9a-f]{2}/([0-9a-f]{32}/)?[0-9a-f]{32}\.graslab(\.part)?")
SHARDS = "[0-9a-f][0-9a-f]"
PRIVATE = 0o700  # entries hold copies of users' pictures
ABANDONED_SECONDS = 3600
OVERSHOOT = 0.05  # the fraction of the cap that a process may write before it enforces the cap
CHECKSUM_BYTES = 4
ALIGNMENT = 16  # bytes
_bytes_since_pruning = 0  # written by this process since it last enforced the cap


class CacheError(UserError):
    """An error that is caused by the cache's folder, and not by a sample."""


@dataclass(frozen=True)
class Cache:
    """A folder of entries by key, each a dict of arrays, with a cap on its size in gigabytes."""

    folder: Path | None = None  # by default, the user's cache folder on whichever machine runs
    cap_gb: float = limits.CACHE_GB

    @property
    def root(self) -> Path:
        return self.folder or user_cache_path("graslab", appauthor=False)

    def make_private(self) -> None:
        """Keep other users out of the folder, if it holds nothing but entries."""
        with suppress(OSError):
            if set(self.root.iterdir()) == set(self.root.glob(SHARDS)):
                self.root.chmod(PRIVATE)

    def get(self, key: str) -> Arrays | None:
        """Return the entry with this key, or None if it is missing or damaged."""
        return _read(self._path(key))

    def lacking(self, keys: Iterable[str]) -> set[str]:
        """Return those of the keys that have no entry."""
        return {key for key in keys if not self._path(key).exists()}

    def get_all(self, prefix: str) -> Iterator[Arrays]:
        """Iterate over the intact entries whose keys have the form `prefix/...`."""
        folder = self._path(prefix).with_suffix("")
        return filter(None, map(_read, sorted(folder.glob(f"*{SUFFIX}"))))

    def put(self, key: str, arrays: Arrays) -> None:
        global _bytes_since_pruning
        parts = _serialised(arrays)
        path = self._path(key)
        partial = path.with_name(f"{uuid.uuid4().hex}{SUFFIX}.part")
        try:
            if not path.parent.is_dir():
                for folder in (self.root, self.root / key[:2], path.parent):
                    folder.mkdir(PRIVATE, parents=True, exist_ok=True)
            partial.touch(PRIVATE & 0o666)
            with partial.open("wb") as file:
                file.writelines(parts)
            try:
                partial.replace(path)
            except PermissionError:  # on Windows, while another process reads the same entry
                partial.unlink()
        except FileNotFoundError:
            pass  # another run cleared the cache meanwhile
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            raise CacheError(
                f"Cannot write to the cache in {self.root} ({error.strerror}). Free some disk "
                "space, or name another folder with --cache. Then run the same command to resume."
            ) from None
        _bytes_since_pruning += sum(map(len, parts))
        if _bytes_since_pruning > max(OVERSHOOT * self.cap_gb * 1e9, 1e6):
            _bytes_since_pruning = 0
            self.prune()

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return the entry with this key. If there is none, compute it and store it first."""
        arrays = self.get(key)
        if arrays is None:
            arrays = {name: np.asarray(array) for name, array in compute().items()}
            self.put(key, arrays)
        return arrays

    def entries(self) -> list[tuple[float, int, Path]]:
        """List each entry's time of last use, size and path. Other files are ignored."""
        found = []
        for path in self.root.glob(f"{SHARDS}/**/*{SUFFIX}*"):
            if ENTRY.fullmatch(path.relative_to(self.root).as_posix()):
                with suppress(OSError):
                    status = path.stat()
                    found.append((status.st_mtime, status.st_size, path))
        return found

    def prune(self) -> None:
        """Delete abandoned partial files, and the least recently used entries beyond the cap."""
        total = 0
        for used, size, path in sorted(self.entries(), reverse=True):
            total += size
            is_abandoned = path.suffix == ".part" and used < time.time() - ABANDONED_SECONDS
            if total > self.cap_gb * 1e9 or is_abandoned or not self.cap_gb:
                with suppress(OSError):
                    path.unlink()
                    for folder in path.relative_to(self.root).parents[:-1]:
                        (self.root / folder).rmdir()

    def _path(self, key: str) -> Path:
        return self.root / f"{key[:2]}/{key}{SUFFIX}"


def _serialised(arrays: Arrays) -> list[Any]:
    """Return the pieces of an entry's file: a checksum, a line of JSON and the raw arrays.

    This format is far quicker to read than .npz.
    """
    header = json.dumps([(name, a.dtype.str, a.shape) for name, a in arrays.items()]).encode()
    overhead = CHECKSUM_BYTES + len(b"\n")
    parts: list[Any] = [header.ljust(_aligned(len(header) + overhead) - overhead) + b"\n"]
    for array in arrays.values():
        parts += [array.ravel().view(np.uint8), bytes(_aligned(array.nbytes) - array.nbytes)]
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return [checksum.to_bytes(CHECKSUM_BYTES), *parts]


def _read(path: Path) -> Arrays | None:
    """Read an entry's file and mark it as used. Return None if it is missing or damaged."""
    try:
        with path.open("rb", buffering=0) as file:
            stored = bytearray(os.fstat(file.fileno()).st_size)
            file.readinto(stored)
    except OSError:
        return None
    body = memoryview(stored)[CHECKSUM_BYTES:]
    if not body or stored[:CHECKSUM_BYTES] != zlib.crc32(body).to_bytes(CHECKSUM_BYTES):
        return None
    with suppress(OSError):
        os.utime(path)
    arrays = {}
    start = stored.index(b"\n", CHECKSUM_BYTES) + 1
    for name, dtype, shape in json.loads(stored[CHECKSUM_BYTES:start]):
        arrays[name] = np.frombuffer(stored, dtype, prod(shape), start).reshape(shape)
        start += _aligned(arrays[name].nbytes)
    return arrays


def _aligned(length: int) -> int:
    """Round a length up to a multiple of `ALIGNMENT`."""
    return length + -length % ALIGNMENT
