"""Reporting which known data sets are present. A copy is indexed again only if it changes."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from graslab import digests
from graslab.compute.cache import Cache, CacheError
from graslab.datasets.catalogue import DATASETS, survey
from graslab.errors import UserError
from graslab.formats.files import find


def states(data: Path, store: Cache) -> dict[str, str]:
    """Return the state of each known data set by name: complete, partial, missing or broken."""
    signature_of = cache(_signature)  # several data sets can share a folder
    return {
        name: _state(name, data, signature_of(data / dataset.folder), store)
        for name, dataset in DATASETS.items()
    }


def _state(name: str, data: Path, signature: str | None, store: Cache) -> str:
    """Return one data set's state, from the cache if its folder's signature has not changed."""
    if signature is None:
        return survey(name, data).state
    key = digests.digest("state", name, signature, digests.of_code("**/*.py"))
    stored = store.get(key)
    if stored is None:
        stored = {"state": np.array(survey(name, data).state)}
        with suppress(CacheError):  # the listing is right without it
            store.put(key, stored)
    return stored["state"].item()


def _signature(folder: Path) -> str | None:
    """Digest the paths, sizes and times of a folder's files, or return None if listing fails."""
    try:
        statuses = {str(path): path.stat() for path in find(folder.absolute())}
    except (UserError, OSError):
        return None
    return digests.digest(
        [(path, s.st_size, s.st_ctime_ns, s.st_mtime_ns) for path, s in statuses.items()]
    )
