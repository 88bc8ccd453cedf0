"""The records that describe a known data set. URLs and checksums are as others report them."""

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
    """A data set's web page, citation and terms, and its archives if anyone may download them.

    Attributes:
        size: The size of the download, in words.
        unpacked_bytes: The most that all the archives together may unpack to.
        content: The hash of the sample files, for an archive whose own bytes can change.
        other_sources: Where else a person can get the data set.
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
    """A public data set that a config can name, and how to find and list its samples.

    Attributes:
        folder: Its folder under the data root.
        index: Lists the samples in that folder.
        samples: The number of samples in a complete copy.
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
    """Describe the archives under the URL `base`, given a checksum for each file name."""
    return tuple(
        RemoteFile(name, base + name, checksum, most_bytes) for name, checksum in checksums.items()
    )
