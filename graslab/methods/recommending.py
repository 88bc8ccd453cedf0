"""The method to start with."""

from collections.abc import Sequence

import numpy as np

from graslab.arrays import spread_over
from graslab.errors import UserError
from graslab.imaging.fields import normalised_gradient
from graslab.imaging.filters import standardise
from graslab.imaging.registration import resize
from graslab.inputs.cropping import (
    LEAST_EYE_SPAN,
    LEAST_SIDE,
    LEAST_WITH_FACES,
    LOOKED_AT,
    eyes_in_crops,
)
from graslab.inputs.samples import Kind, Source

BY_KIND = {"image": "image-plus", "set": "set-plus", "clip": "gpm-plus", "series": "gpm-plus"}
FOR_FACES = "grm-plus"
MOST_EYE_SCATTER = 0.1  # of the span between them, by which registered eyes usually stray
LARGE_GALLERY, COMPARED, SIDE = 1000, 60, 32  # pictures; of those; and pixels
LEAST_LIKENESS, LEAST_BANDS = 0.12, 3  # a correlation; and changes between lighter and darker


def recommended(kind: Kind, sources: Sequence[Source], detects: bool = False) -> str:
    """For samples of this kind in these files. `detects` says that their faces will be found."""
    if kind == "image" and (detects or are_registered_faces(sources)):
        return FOR_FACES
    return BY_KIND[kind]


def are_registered_faces(sources: Sequence[Source]) -> bool:
    """Whether their eyes are given, or the detector finds them at one place in a few pictures.

    Where the detector cannot say, a small gallery is taken not to be. That costs it little, as it
    can choose the description of `grm-plus` within `image-plus`. A large one would pay in time and
    memory, and so is judged by its looks.
    """
    if any(source.eyes is not None or source.landmarks is not None for source in sources):
        return True
    some = [sources[k] for k in spread_over(len(sources), LOOKED_AT)]
    try:
        if any(min(source.picture_size or (0, 0)) < LEAST_SIDE for source in some):
            return False
        eyes = eyes_in_crops(source.decode().values for source in some)
        if len(eyes) < LEAST_WITH_FACES * len(some):
            return len(sources) >= LARGE_GALLERY and _look_like_registered_faces(sources)
    except UserError:  # reading will report this file, with any others
        return False
    usual = np.median(eyes, axis=0)
    span = usual[1, 0] - usual[0, 0]
    scatter = np.median(np.linalg.norm(eyes - usual, axis=2).mean(axis=1))
    return bool(span >= LEAST_EYE_SPAN and scatter <= MOST_EYE_SCATTER * span)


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
