"""The method to start with."""

from collections.abc import Sequence

import numpy as np

from graslab.arrays import spread_over
from graslab.datasets.downloads.pretrained import face_detector
from graslab.datasets.samples import Kind, Source
from graslab.errors import UserError
from graslab.imaging.detection import face_in_crop
from graslab.methods.cropping import LEAST_EYE_SPAN, LEAST_SIDE, LEAST_WITH_FACES, LOOKED_AT

BY_KIND = {"image": "image-plus", "set": "set-plus", "clip": "gpm-plus", "series": "gpm-plus"}
FOR_FACES = "grm-plus"
MOST_EYE_SCATTER = 0.1  # of the span between them, by which registered eyes usually stray


def recommended(kind: Kind, sources: Sequence[Source], detects: bool = False) -> str:
    """For samples of this kind in these files. `detects` says that their faces will be found."""
    if kind == "image" and (detects or are_registered_faces(sources)):
        return FOR_FACES
    return BY_KIND[kind]


def are_registered_faces(sources: Sequence[Source]) -> bool:
    """Whether their eyes are given, or the detector finds them at one place in a few pictures.

    Without the detector the answer is no, which costs little: a gallery of registered faces
    chooses the description of `grm-plus` within `image-plus`.
    """
    if any(source.eyes is not None or source.landmarks is not None for source in sources):
        return True
    some = [sources[k] for k in spread_over(len(sources), LOOKED_AT)]
    try:
        if any(min(source.picture_size or (0, 0)) < LEAST_SIDE for source in some):
            return False
        weights = face_detector()
        images = [source.decode().values for source in some]
    except UserError:  # there is no detector; or reading will report this file, with any others
        return False
    faces = [(face_in_crop(image, weights), image.shape[::-1]) for image in images]
    eyes = np.array([face.eyes / size for face, size in faces if face])  # (faces, 2, 2) fractions
    if len(eyes) < LEAST_WITH_FACES * len(images):
        return False
    usual = np.median(eyes, axis=0)
    span = usual[1, 0] - usual[0, 0]
    scatter = np.median(np.linalg.norm(eyes - usual, axis=2).mean(axis=1))
    return bool(span >= LEAST_EYE_SPAN and scatter <= MOST_EYE_SCATTER * span)
