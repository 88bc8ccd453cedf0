"""MATLAB files."""

from functools import lru_cache
from math import prod
from pathlib import Path

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError


def read_faces(path: Path) -> tuple[Array, Array]:
    """The square images and labels of a file with `fea` (column-major) and `gnd`."""
    status = path.stat()
    return _faces(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _faces(path: Path, *_version: int) -> tuple[Array, Array]:
    from scipy.io import loadmat, whosmat

    try:
        limits.check_unpacked(path, sum(8 * prod(shape) for _, shape, _ in whosmat(path)))
        content = loadmat(path, variable_names=["fea", "gnd"])
        side = round(content["fea"].shape[1] ** 0.5)
        return content["fea"].reshape(content["gnd"].size, side, side).mT, content["gnd"].ravel()
    except UserError:
        raise
    except Exception as error:  # scipy raises a dozen kinds for a damaged file
        raise UserError(f"{path}: not a MATLAB file with 'fea' and 'gnd' ({error}).") from None
