"""Faces in photos, for every reader of pictures."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.datasets.downloads.pretrained import Unavailable, face_detector
from graslab.datasets.samples import EYES, Decoded, Source
from graslab.errors import UserError
from graslab.formats.pictures import size_of
from graslab.imaging.detection import SEARCH_SIDES, find_eyes
from graslab.steps.base import Step

GIVE_EYES = f"give its eyes in a manifest, in the columns {', '.join(EYES)}"
LEAST_PHOTO_SIDE = 80  # pixels; anything smaller is a crop
LOOKED_AT, LEAST_WITH_FACES = 9, 0.6  # images, and the share of them
CROPPED_FROM = 0.38  # the distance between the eyes, over the shorter side, from which it is a crop
_found: WeakKeyDictionary[Decoded, Array | None] = WeakKeyDictionary()  # for all readers of a photo


class Detection(Step):
    """Where a face's eyes come from. Given ones always win.

    Attributes:
        detect: Whether to find the largest face in a picture that comes without eyes. One whose
            data set has eyes for others is searched in any case.
    """

    detect: bool = False

    def outside_files(self) -> str:
        return face_detector().name if self.detect else ""

    def eyes_in(self, photo: Decoded) -> Array | None:
        if photo.eyes is not None or not (self.detect or photo.expects_eyes):
            return photo.eyes
        if photo not in _found:
            try:
                _found[photo] = find_eyes(photo.values, face_detector())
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
    found = [(find_eyes(image, face_detector(), SEARCH_SIDES), image) for image in images]
    sizes = [np.linalg.norm(e[1] - e[0]) / min(image.shape) for e, image in found if e is not None]
    return len(sizes) >= LEAST_WITH_FACES * len(images) and bool(np.median(sizes) < CROPPED_FROM)
