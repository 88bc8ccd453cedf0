"""Downloading and unpacking a data set. Nothing else writes to the data root."""

import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO

from graslab import digests
from graslab.datasets import catalogue
from graslab.datasets.catalogue import DATASETS
from graslab.datasets.downloads.transfer import Progress, download
from graslab.errors import UserError

DOWNLOADS = ".downloads"  # under the data root, until a data set is in place
MOST_FILES = 50_000
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def is_taken(name: str, data: Path) -> bool:
    """Whether anything but an empty folder is in its place."""
    folder = data / DATASETS[name].folder
    is_empty = folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir())
    return os.path.lexists(folder) and not is_empty


def by_hand(name: str, data: Path) -> str:
    dataset, page = DATASETS[name], DATASETS[name].publication.page
    return (
        f"To get it by hand:\n  From:   {dataset.origin}\n"
        + f"          {page}\n" * bool(page)
        + f"  Needed: {dataset.needs}\n  Unpack it anywhere inside {data / dataset.folder}"
    )


def fetch(name: str, data: Path, mirror: str | None, progress: Progress) -> None:
    """It appears whole or not at all. Archives that arrived whole are kept until it does."""
    publication, kept = DATASETS[name].publication, data / DOWNLOADS / name
    try:
        kept.mkdir(parents=True, exist_ok=True)
        archives = [download(file, kept, mirror, progress) for file in publication.archives]
        with TemporaryDirectory(prefix="unpacking-", dir=kept) as scratch:
            folder = Path(scratch, DATASETS[name].folder)
            room, advance = publication.unpacked_bytes, progress("Unpacking", len(archives))
            for archive in archives:
                room -= _unpacked(archive, folder, room)
                advance(1)
            _check(name, Path(scratch), archives)
            folder.replace(data / folder.name)  # which fails unless that place is still free
        for archive in archives:
            archive.unlink()
    except (UserError, OSError) as error:
        raise UserError(f"{name}: {error}\n{by_hand(name, data)}") from None
    finally:
        with suppress(OSError):
            kept.rmdir()
            kept.parent.rmdir()


def content_digest(samples: catalogue.Index) -> str:
    table = samples.samples
    return digests.digest(
        sorted(zip(table["label"], map(digests.of_file, table["path"]), strict=True))
    )


def _check(name: str, root: Path, archives: list[Path]) -> None:
    found, content = catalogue.survey(name, root), DATASETS[name].publication.content
    if found.state != "complete":
        fault = f"it holds {found.samples} of the {DATASETS[name].samples} samples"
    elif content and content_digest(catalogue.load(name, root)) != content:
        fault = "the checksum of its samples differs"
    else:
        return
    for archive in archives:  # or the next try would use them again
        archive.unlink()
    raise UserError(f"the download is not the published data set: {fault}.")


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
