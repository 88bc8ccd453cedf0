"""Downloading and unpacking a data set. Nothing else writes to the data root."""

import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import IO

from graslab import digests, ownership
from graslab.datasets import catalogue
from graslab.datasets.catalogue import DATASETS
from graslab.downloads.transfer import REPACKING_ROOM, ChangedFile, Progress, download
from graslab.errors import UserError
from graslab.inputs.index import Index

DOWNLOADS = ".downloads"  # under the data root, until a data set is in place
MOST_FILES = 50_000
ACCEPTING = (
    "If its owner has repacked it, and you trust the source, add --accept-changed. Results on "
    "that copy will be marked."
)
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def is_taken(name: str, data: Path) -> bool:
    """Whether anything but an empty folder is in its place."""
    folder = data / DATASETS[name].folder
    is_empty = folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir())
    return os.path.lexists(folder) and not is_empty


def by_hand(name: str, data: Path) -> str:
    dataset = DATASETS[name]
    publication = dataset.publication
    archives = [archive.address for archive in publication.archives]
    sources = [dataset.origin, publication.page, *archives, *publication.other_sources]
    return (
        "To get it by hand:\n  From:   "
        + "\n          ".join(filter(None, sources))
        + f"\n  Needed: {dataset.needs}\n  Unpack it anywhere inside {data / dataset.folder}"
    )


def fetch(
    name: str, data: Path, mirror: str | None, progress: Progress, accept_changed: bool = False
) -> None:
    """It appears whole or not at all. What has been downloaded is kept until it does.

    With `accept_changed`, archives may differ from the published ones, and the copy says so.
    """
    publication, kept = DATASETS[name].publication, data / DOWNLOADS / name
    try:
        archives = {
            file: download(file, kept, mirror, progress, accept_changed)
            for file in publication.archives
        }
        with ownership.scratch_folder(kept, "unpacking-") as scratch:
            folder = scratch / DATASETS[name].folder
            room = publication.unpacked_bytes * (REPACKING_ROOM if accept_changed else 1)
            advance = progress("Unpacking", len(archives))
            for archive in archives.values():
                room -= _unpacked(archive, folder, room)
                advance(1)
            found = catalogue.survey(name, scratch)
            difference = _difference(name, scratch, found)
            if difference and not (accept_changed and found.samples):
                _delete(archives.values())  # or the next try would use them again
                raise ChangedFile(f"the download is not the published data set: {difference}.")
            if difference or not all(file.matches(path) for file, path in archives.items()):
                (folder / catalogue.UNVERIFIED).touch()
            with suppress(FileNotFoundError):
                (data / folder.name).rmdir()  # which fails unless that place is still free
            folder.rename(data / folder.name)
        _delete(archives.values())
    except (UserError, OSError) as error:
        can_accept = isinstance(error, ChangedFile) and not accept_changed
        advice = [ACCEPTING] if can_accept else []
        raise UserError("\n".join([f"{name}: {error}", *advice, by_hand(name, data)])) from None
    finally:
        with suppress(OSError):
            kept.rmdir()
            kept.parent.rmdir()


def content_digest(samples: Index) -> str:
    table = samples.table
    return digests.digest(
        sorted(zip(table["label"], map(digests.of_file, table["path"]), strict=True))
    )


def _difference(name: str, root: Path, found: catalogue.Holdings) -> str:
    """How a copy differs from the published data set, if it does."""
    content = DATASETS[name].publication.content
    if found.state != "complete":
        return f"it holds {found.samples} of the {DATASETS[name].samples} samples"
    if content and content_digest(catalogue.load(name, root)) != content:
        return "the checksum of its samples differs"
    return ""


def _delete(archives: Iterable[Path]) -> None:
    for archive in archives:
        archive.unlink()


def _unpacked(archive: Path, folder: Path, room: int) -> int:
    """Write its files under a folder, and return their bytes. One that is unfit is deleted."""
    written = 0
    try:
        for count, (name, size, content) in enumerate(_files(archive)):
            place = PureWindowsPath(name)  # which knows both kinds of slash, and drives
            if place.anchor or ".." in place.parts:
                raise UserError(f"it would write outside its folder, to {name}")
            if (written := written + size) > room or count >= MOST_FILES:
                raise UserError("it unpacks to more than this data set can hold")
            path = folder.joinpath(*place.parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)  # both libraries stop at the stated size
    except (UserError, *DAMAGE) as error:
        archive.unlink()
        reason = error if isinstance(error, UserError) else "it is damaged, or is no archive"
        raise UserError(f"{archive.name} was refused: {reason}.") from None
    return written


def _files(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Each file's name, size and content. No link is ever made."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, zipped.open(entry)
        return
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            if member.isfile() and (content := tar.extractfile(member)):
                yield member.name, member.size, content
