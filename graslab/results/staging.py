"""Replacing a result folder without losing a result or touching a file that is not graslab's."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from graslab import digests, ownership
from graslab.errors import UserError
from graslab.results.folders import Result

MARKER = "scratch"  # a file whose checksum proves that graslab made a scratch folder


def check_writable(target: Path) -> None:
    """Raise a UserError unless `target` is absent, empty or a result, in a writable folder.

    Only a result may be replaced, because with `--out .` the target could be the data itself. The
    parent folder is created if it is missing.
    """
    is_empty = not os.path.lexists(target) or (target.is_dir() and not any(target.iterdir()))
    if target.is_symlink() or not (is_empty or _is_result(target)):
        raise UserError(
            f"{target} exists and is not a result folder that graslab can read. Move it away, or "
            "name another folder with --out."
        )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise UserError(f"Cannot write to {target.parent} ({error.strerror}). Use --out.") from None


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """Yield a temporary folder to write a result in, and move it to `target` once complete.

    A different result that was there is kept under `previous/`.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    old = target.with_name(f".{target.name}.old")
    with FileLock(target.with_name(f".{target.name}.lock")), _scratch(target) as scratch:
        _recover(old, target)
        check_writable(target)
        new = scratch / "new"
        new.mkdir()
        yield new
        if not _is_result(target):
            with suppress(FileNotFoundError):
                target.rmdir()
            new.rename(target)
            return
        _carry_over(Result(target), Result(new))
        try:
            target.rename(old)
        except PermissionError:  # Windows moves no folder in which a file is open
            raise UserError(
                f"{target} cannot be replaced, as another program has it or one of its files "
                "open. Close it there, and run the same command to resume."
            ) from None
        new.rename(target)
        old.rename(scratch / "old")


def _is_result(folder: Path) -> bool:
    try:
        return "graslab" in Result(folder).record.versions
    except UserError:
        return False


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """Yield a temporary folder beside the target, after deleting any that killed runs left."""
    prefix = f".{target.name}.new-"
    for folder in target.parent.iterdir():
        if folder.name.startswith(prefix) and ownership.is_ours(folder / MARKER):
            shutil.rmtree(folder, ignore_errors=True)
    with ownership.scratch_folder(target.parent, prefix) as scratch:
        ownership.write(scratch / MARKER, b"")
        yield scratch


def _recover(old: Path, target: Path) -> None:
    """Clean up after a run that was killed while replacing the result folder `target`.

    `old` is the earlier result, which that run had moved aside. It is moved back, or under
    `target/previous/` if the new result is in place already.
    """
    if not os.path.lexists(old):
        return
    if not _is_result(old):
        raise UserError(f"{old} has a name that graslab needs, and is not a result. Move it away.")
    if target.exists():
        (target / "previous").mkdir(exist_ok=True)
        old.rename(ownership.first_free(target / "previous" / "recovered"))
    else:
        old.rename(target)


def _carry_over(current: Result, new: Result) -> None:
    """Hard-link the files of a result folder into the folder that will replace it, to lose none.

    The current result's own files go under `previous/<digest>/`, unless the new result or one kept
    there is identical. All other files, such as the user's, keep their relative paths.
    """
    own = {"run.json", *current.own_files()}
    contents = current.contents()
    name = current.record.digest if current.record.digest.isalnum() else "unnamed"
    earlier = current.folder / "previous" / name
    is_kept = (name, contents) == (new.record.digest, new.record.files)
    if earlier.exists():
        is_kept |= _is_result(earlier) and Result(earlier).contents() == contents
        name += f"-{digests.digest(contents)[:6]}"
    for folder, folders, files in os.walk(current.folder):
        links = [entry for entry in folders if Path(folder, entry).is_symlink()]
        place = Path(folder).relative_to(current.folder)
        if not folders and not files:
            (new.folder / place).mkdir(parents=True, exist_ok=True)
        for path in (place / entry for entry in (*files, *links)):
            if path.as_posix() not in own:
                if os.path.lexists(new.folder / path):
                    raise UserError(
                        f"{current.folder / path} was not written by graslab, so it is not "
                        "replaced. Move it away."
                    )
                _link(current.folder / path, new.folder / path)
            elif not is_kept:
                _link(current.folder / path, new.folder / "previous" / name / path)


def _link(source: Path, destination: Path) -> None:
    """Hard-link a file, or copy it where that fails. An existing destination is left alone."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(destination):  # an equal result is in the history already
        return
    try:
        os.link(source, destination, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, destination, follow_symlinks=False)
