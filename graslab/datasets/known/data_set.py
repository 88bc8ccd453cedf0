"""What graslab knows of a data set. Addresses and checksums are other people's reports."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.random import Generator

from graslab.downloads.transfer import RemoteFile
from graslab.steps.decoded import Kind

if TYPE_CHECKING:
    import pandas as pd

MB = 10**6


@dataclass(frozen=True)
class Publication:
    """A data set's home, and its archives if they can be fetched without asking.

    Attributes:
        size: Of the download, in words.
        unpacked_bytes: All its archives together may unpack to no more.
        content: The digest of its sample files, where its archive's own bytes can change.
        other_sources: Where else a person can get it.
    """

    page: str
    citation: str
    terms: str = "no licence is stated; for research"
    archives: tuple[RemoteFile, ...] = ()
    size: str = ""
    unpacked_bytes: int = 0
    content: str = ""
    other_sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class DataSet:
    """A data set that configs name.

    Attributes:
        folder: Its folder under the data root.
        index: Lists the samples in that folder.
        samples: How many a complete copy holds.
        needs: The files that a copy must hold, in words.
        origin: Who publishes it, in words.
        stand_in: Fills a folder with a few generated samples, in the layout of the real ones.
    """

    folder: str
    index: Callable[[Path], "pd.DataFrame"]
    kind: Kind
    samples: int
    classes: int
    needs: str
    origin: str
    publication: Publication
    stand_in: Callable[[Path, Generator], None]


def archives_under(base: str, checksums: dict[str, str], most_bytes: int) -> tuple[RemoteFile, ...]:
    """The archives with these names and checksums, all at one address."""
    return tuple(
        RemoteFile(name, base + name, checksum, most_bytes) for name, checksum in checksums.items()
    )
