"""Writing a model's file safely, so that nothing in an existing file is lost by accident."""

import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, Self

from filelock import FileLock, Timeout

from graslab import ownership
from graslab.errors import UserError, notice, some
from graslab.methods import saving


class State(NamedTuple):
    """A snapshot of a file: its permissions, and its last bytes, which hold its checksum."""

    end: bytes
    permissions: int

    @classmethod
    def of(cls, path: Path) -> Self:
        if not path.is_file():
            raise UserError(f"{path}: no such file.")
        status = path.stat()
        with path.open("rb") as file:
            file.seek(max(0, status.st_size - ownership.END_BYTES))
            return cls(file.read(), stat.S_IMODE(status.st_mode))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Lock a model's file, so that processes change it one at a time and no change is lost.

    The lock's file is never deleted. A process that was waiting on it would then hold a lock that
    the next process could not see.
    """
    path = path.resolve()
    lock = FileLock(path.with_name(f".{path.name}.lock"), is_singleton=True)
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            notice(f"Waiting for another process, which is changing {path}.")
            lock.acquire()
    except OSError as error:
        raise UserError(f"Cannot write {path} ({error.strerror}).") from None
    try:
        yield
    finally:
        lock.release()


def check_writable(path: Path) -> None:
    ownership.check_free(path.resolve() if path.is_symlink() else path, kind="model")
    if path.exists() and not State.of(path).permissions & stat.S_IWUSR:
        raise UserError(f"{path} is read-only. Make it writable, or name another file.")


def check_nothing_is_lost(path: Path, sizes: Mapping[str, int]) -> None:
    """Raise if the model at `path` has more samples of any class than `sizes` gives it."""
    held = saving.class_sizes_in(path) if path.exists() else {}
    if lost := sorted(held.keys() - sizes.keys()):
        loss = f"classes that the new model lacks: {some(lost)}"
    elif shrunk := sorted(label for label in held if sizes[label] < held[label]):
        counts = [f"{label} ({held[label]}, against {sizes[label]})" for label in shrunk]
        loss = f"more samples than the new model in these classes: {some(counts)}"
    else:
        return
    raise UserError(
        f"{path} holds {loss}. To add samples to it, use --add-to. To overwrite it and lose those "
        "samples, add --replace; or in Python, replace=True."
    )


@contextmanager
def writing(
    path: Path, sizes: Mapping[str, int], known: dict[Path, State], replace: bool
) -> Iterator[IO[bytes]]:
    """Lock a model's file, check that it may be overwritten, and yield it open for writing.

    A symbolic link is followed. The file gets no wider permissions than any file that the model was
    loaded from or saved to.

    Args:
        sizes: The number of samples of each class in the model.
        known: The files that the model was loaded from or saved to, with their states at that
            time. This file is added to them.
        replace: Whether what the file holds may be lost.
    """
    real = path.resolve()
    with locked(real):
        check_writable(path)
        if real not in known and not replace:
            check_nothing_is_lost(path, sizes)
        elif real.exists() and not replace and State.of(real).end != known[real].end:
            raise UserError(
                f"{path} has changed since this model was loaded from it. Load it again and repeat "
                "your changes; or overwrite it, with replace=True."
            )
        allowed = 0o777
        for state in known.values():
            allowed &= state.permissions | stat.S_IWUSR
        with ownership.writing(real, kind="model", most_permissions=allowed) as file:
            yield file
        known[real] = State.of(real)
