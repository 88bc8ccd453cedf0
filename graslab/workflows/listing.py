"""Whether each known data set is there. A copy is indexed again only once its files change."""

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
    """For each data set by name: complete, partial, missing or broken."""
    signature_of = cache(_signature)  # several data sets can share a folder
    return {
        name: _state(name, data, signature_of(data / dataset.folder), store)
        for name, dataset in DATASETS.items()
    }


def _state(name: str, data: Path, signature: str | None, store: Cache) -> str:
    if signature is None:
        return survey(name, data).state
    key = digests.digest("state", name, signature, digests.of_code("**/*.py"))
    if (stored := store.get(key)) is None:
        stored = {"state": np.array(survey(name, data).state)}
        with suppress(CacheError):  # the listing is right without it
            store.put(key, stored)
    return stored["state"].item()


def _signature(folder: Path) -> str | None:
    """The digest of its files' paths, sizes and times; or None if they cannot all be listed."""
    try:
        statuses = {str(path): path.stat() for path in find(folder.absolute())}
    except (UserError, OSError):
        return None
    return digests.digest(
        [(path, s.st_size, s.st_ctime_ns, s.st_mtime_ns) for path, s in statuses.items()]
    )
