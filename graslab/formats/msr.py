"""MSR Action3D's own formats, for depth clips and for skeletons."""

from pathlib import Path

import numpy as np

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError
from graslab.formats.files import suffix
from graslab.formats.matlab import read_variables
from graslab.formats.text import read_text

JOINTS = 20


def read_depth(path: Path) -> Array:
    """Read a depth clip from a `.bin` or `.mat` file: (frames, height, width), 0 for background."""
    if suffix(path) == ".mat":
        maps = read_variables(path).get("depth", np.empty(0))
        if maps.ndim != 3:
            raise UserError(f"{path}: expected 'depth', as height x width x time")
        return np.moveaxis(maps, -1, 0).astype(np.float32)
    limits.check_values(path, path.stat().st_size // 4)
    words = np.fromfile(path, "<u4")
    frames, width, height = map(int, words[:3]) if len(words) > 3 else (0, 0, 0)
    if len(words) != 3 + frames * width * height or not frames:
        raise UserError(f"{path}: damaged or cut short; its size is not what its header says")
    return words[3:].reshape(frames, height, width).astype(np.float32)


def read_skeleton(path: Path) -> Array:
    """Read a skeleton file as (frames, 60), which is x, y and z for each of 20 joints.

    Frames in which tracking failed are dropped.
    """
    try:
        rows = np.array(read_text(path).split(), float).reshape(-1, JOINTS, 4)
    except ValueError:
        raise UserError(f"{path}: expected {JOINTS} rows a frame of 'x y z confidence'") from None
    frames = rows[..., :3].reshape(len(rows), 3 * JOINTS)
    return frames[frames.any(axis=1)]
