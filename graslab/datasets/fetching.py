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

DOWNLOADS = ".downloads"  # the folder under the data root that holds archives until unpacked
MOST_FILES = 50_000
ACCEPT_CHANGED_ADVICE = (
    "If its owner has repacked it, and you trust the source, add --accept-changed. Results on "
    "that copy will be marked."
)
ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def is_taken(name: str, data: Path) -> bool:
    """Tell whether anything but an empty folder lies where a data set would be unpacked."""
    folder = data / DATASETS[name].folder
    is_empty = folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir())
    return os.path.lexists(folder) and not is_empty


def by_hand(name: str, data: Path) -> str:
    """Return the instructions for downloading and unpacking a data set by hand."""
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
    """Download, verify and unpack a known data set under the data root `data`.

    The data set appears whole or not at all, and its downloaded archives are kept until it does.
    With `accept_changed`, they may differ from the published ones, and the copy is then marked as
    unverified.
    """
    publication = DATASETS[name].publication
    download_folder = data / DOWNLOADS / name
    try:
        archives = {
            file: download(file, download_folder, mirror, progress, accept_changed)
            for file in publication.archives
        }
        with ownership.scratch_folder(download_folder, "unpacking-") as scratch:
            folder = scratch / DATASETS[name].folder
            bytes_left = publication.unpacked_bytes * (REPACKING_ROOM if accept_changed else 1)
            advance = progress("Unpacking", len(archives))
            for archive in archives.values():
                bytes_left -= _unpack(archive, folder, bytes_left)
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
        advice = [ACCEPT_CHANGED_ADVICE] if can_accept else []
        raise UserError("\n".join([f"{name}: {error}", *advice, by_hand(name, data)])) from None
    finally:
        with suppress(OSError):
            download_folder.rmdir()
            download_folder.parent.rmdir()


def content_digest(samples: Index) -> str:
    """Hash the labels and the file contents of some samples, whatever their order."""
    table = samples.table
    file_digests = map(digests.of_file, table["path"])
    return digests.digest(sorted(zip(table["label"], file_digests, strict=True)))


def _difference(name: str, root: Path, found: catalogue.Holdings) -> str:
    """Describe how a copy differs from the published data set, or return "" if it does not."""
    content = DATASETS[name].publication.content
    if found.state != "complete":
        return f"it holds {found.samples} of the {DATASETS[name].samples} samples"
    if content and content_digest(catalogue.load(name, root)) != content:
        return "the checksum of its samples differs"
    return ""


def _delete(archives: Iterable[Path]) -> None:
    for archive in archives:
        archive.unlink()


def _unpack(archive: Path, folder: Path, bytes_left: int) -> int:
    """Unpack an archive into a folder, and return the number of bytes written.

    An archive that is damaged, too large, or would write outside the folder is refused and deleted.
    """
    written = 0
    try:
        for count, (name, size, content) in enumerate(_files(archive)):
            place = PureWindowsPath(name)  # this class knows both kinds of slash, and drives
            if place.anchor or ".." in place.parts:
                raise UserError(f"unpacking this archive would write outside its folder, to {name}")
            written += size
            if written > bytes_left or count >= MOST_FILES:
                raise UserError(
                    "the archive unpacks to a larger size than the published data set has"
                )
            path = folder.joinpath(*place.parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)  # both libraries stop at the stated size
    except (UserError, *ARCHIVE_ERRORS) as error:
        archive.unlink()
        reason = error if isinstance(error, UserError) else "it is damaged, or is no archive"
        raise UserError(f"{archive.name} was refused: {reason}.") from None
    return written


def _files(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Yield the name, size and content of each file in an archive. No link is ever made."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, zipped.open(entry)
        return
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            content = tar.extractfile(member) if member.isfile() else None
            if content:
                yield member.name, member.size, content
