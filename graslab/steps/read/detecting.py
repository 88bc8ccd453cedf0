"""Faces in photos, for every reader of pictures."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.downloads.pretrained import Unavailable, face_detector
from graslab.errors import UserError
from graslab.formats.pictures import size_of
from graslab.imaging.detection import find_face
from graslab.inputs.samples import EYES, Decoded, Source
from graslab.steps.base import Step

GIVE_EYES = f"give its eyes in a manifest, in the columns {', '.join(EYES)}"
LEAST_PHOTO_SIDE = 80  # pixels; anything smaller is a crop
LOOKED_AT = 9  # images, to judge whether a gallery holds photos of faces
LEAST_WITH_FACES = 0.6  # the share of those in which a face must be found
CROPPED_FROM = 0.38  # a face is cropped if its eyes are this share of the shorter side apart
FRONTAL_FROM = 0.33  # the distance between the eyes, over the face's size
_found: WeakKeyDictionary[Decoded, Array | None] = WeakKeyDictionary()  # for all readers of a photo


class Detection(Step):
    """Where a face's eyes come from. Coordinates that are given are always preferred.

    Attributes:
        detect: Whether to find the largest face in a picture that comes without eyes. That is
            done in any case where the other pictures of its data set have eyes.
    """

    detect: bool = False

    def outside_files(self) -> str:
        return face_detector().name if self.detect else ""

    def eyes_in(self, photo: Decoded) -> Array | None:
        if photo.eyes is not None or not (self.detect or photo.expects_eyes):
            return photo.eyes
        if photo not in _found:
            try:
                face = find_face(photo.values, face_detector())
                _found[photo] = None if face is None else face.eyes
            except Unavailable as error:
                raise UserError(
                    f"has no eyes, so {GIVE_EYES}; or detect them, but {error}"
                ) from None
        if _found[photo] is None:
            raise UserError(f"no face was found; take it out, or {GIVE_EYES}")
        return _found[photo]


def could_be_photos(sources: Sequence[Source]) -> list[Array]:
    """A few of the images, unless they are too small to hold a face and its surroundings."""
    images = []
    for k in spread_over(len(sources), LOOKED_AT):
        origin = sources[k].origin
        stated = size_of(origin) if isinstance(origin, Path) else None
        if stated is None or min(stated) >= LEAST_PHOTO_SIDE:
            with suppress(UserError):  # reading will report it, together with any others
                images.append(sources[k].decode().values)
    return [image for image in images if min(image.shape) >= LEAST_PHOTO_SIDE]


def are_uncropped_faces(images: Sequence[Array]) -> bool:
    """Whether most hold a face with room around it. Profiles do not count, as their eyes cannot
    register them."""
    eye_spans = []
    for image in images:
        if face := find_face(image, face_detector(), thoroughly=False):
            span = np.linalg.norm(face.eyes[1] - face.eyes[0])
            eye_spans += [span / min(image.shape)] if span > FRONTAL_FROM * face.side else []
    are_faces = len(eye_spans) >= LEAST_WITH_FACES * len(images)
    return are_faces and bool(np.median(eye_spans) < CROPPED_FROM)


def has_a_face(source: Source) -> bool:
    """A file that cannot be read counts as having one, as reading will report it."""
    with suppress(UserError):
        return find_face(source.decode().values, face_detector()) is not None
    return True
