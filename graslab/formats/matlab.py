"""MATLAB files."""

from functools import lru_cache
from math import prod
from pathlib import Path

from graslab import limits
from graslab.arrays import Array, Arrays
from graslab.errors import UserError

NOT_NUMBERS = ("cell", "struct", "object", "char", "sparse", "function", "opaque")


def read_variables(path: Path) -> Arrays:
    """Those that are plain arrays of numbers."""
    from scipy.io import loadmat, whosmat

    try:
        shapes = {name: shape for name, shape, kind in whosmat(path) if kind not in NOT_NUMBERS}
        limits.check_values(path, sum(map(prod, shapes.values())))
        content = loadmat(path, variable_names=list(shapes)) if shapes else {}
        return {name: content[name] for name in shapes}
    except UserError:
        raise
    except NotImplementedError:
        raise UserError(f"{path}: MATLAB's format 7.3 cannot be read. Save it with -v7.") from None
    except Exception as error:  # scipy raises a dozen kinds for a damaged file
        raise UserError(f"{path}: damaged, or not a MATLAB file ({error}).") from None


def read_faces(path: Path) -> tuple[Array, Array]:
    """The square images and labels of a file with `fea` (column-major) and `gnd`."""
    status = path.stat()
    return _faces(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _faces(path: Path, *_version: int) -> tuple[Array, Array]:
    variables = read_variables(path)
    try:
        images, labels = variables["fea"], variables["gnd"].ravel()
        side = round(images.shape[1] ** 0.5)
        return images.reshape(len(labels), side, side).mT, labels
    except (KeyError, ValueError):
        raise UserError(f"{path}: expected square images in 'fea', and labels in 'gnd'.") from None
