"""The method to start with."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from graslab.arrays import spread_over
from graslab.errors import UserError
from graslab.imaging.fields import normalised_gradient
from graslab.imaging.filters import standardise
from graslab.imaging.registration import resize
from graslab.inputs.index import Index
from graslab.inputs.samples import Source

BY_KIND = {"image": "image-plus", "set": "set-plus", "clip": "gpm-plus", "series": "gpm-plus"}
FOR_FACES = "grm-plus"
LARGE_GALLERY, COMPARED, SIDE = 1000, 60, 32  # pictures; of those; and pixels
LEAST_LIKENESS, LEAST_BANDS = 0.12, 3  # a correlation; and changes between lighter and darker


def recommended(index: Index) -> str:
    """Where the detector cannot say, a small gallery is taken not to hold registered faces.

    That costs it little, as it can choose the description of `grm-plus` within `image-plus`. A
    large one would pay in time and memory, and so is judged by its looks.
    """
    if index.kind != "image":
        return BY_KIND[index.kind]
    sources = index.sources(index.gallery_rows)
    is_undecided = len(sources) >= LARGE_GALLERY and index.faces.crop is None
    with suppress(UserError):  # reading will report that file, with any others
        if index.faces.are_registered or (is_undecided and _look_like_registered_faces(sources)):
            return FOR_FACES
    return BY_KIND["image"]


def parameters_for(index: Index) -> dict[str, Any]:
    """What the data calls for, in any method that has these parameters."""
    if "boxes" in index.table:
        return {"align": "boxes"}
    return {"detect": True} if index.faces.need_detecting else {}


def _look_like_registered_faces(sources: Sequence[Source]) -> bool:
    """Whether the pictures share mirror-symmetric bands, as brows, eyes, nose and mouth make."""
    some = (sources[k].decode().values for k in spread_over(len(sources), COMPARED))
    small = (resize(image.astype(np.float32), (SIDE, SIDE)) for image in some)
    downward = np.array([normalised_gradient(image, 3)[0] for image in small])
    plain, mirrored = (standardise(g.reshape(len(g), -1)) for g in (downward, downward[..., ::-1]))
    likeness = (plain @ mirrored.T)[np.triu_indices(len(plain), 1)].mean()
    profile = downward[:, :, SIDE // 5 : -SIDE // 5].mean(axis=(0, 2))
    bands = np.sign(profile[abs(profile) > abs(profile).max() / 4])
    return bool(likeness >= LEAST_LIKENESS and np.count_nonzero(np.diff(bands)) >= LEAST_BANDS)
