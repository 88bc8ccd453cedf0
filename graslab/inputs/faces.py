"""Deciding whether a gallery's pictures show faces, by running the detector on a few of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.downloads.pretrained import Unavailable, face_detector
from graslab.errors import UserError, notice
from graslab.imaging.detection import face_in_crop, find_face
from graslab.inputs.face_trial import faces_tell_the_class
from graslab.inputs.sources import Source

PICTURES_EXAMINED = 15
LEAST_PHOTO_SIDE, LEAST_CROP_SIDE = 80, 24  # pixels
PHOTOS_WITH_FACES, CROPS_WITH_FACES = 0.6, 0.5  # the least shares in which a face must be found
CROPPED_FROM = 0.38  # a face is cropped if its eyes are this share of the shorter side apart
FRONTAL_FROM = 0.33  # a face is frontal if its eyes are more than this share of its size apart
LEAST_EYE_SPAN = 0.18  # in a crop of a face, the eyes are at least this share of the width apart
MOST_EYE_SCATTER = 0.1  # registered eyes usually vary by at most this share of their distance


@dataclass(frozen=True)
class Faces:
    """What is known of the faces in a gallery. By default, there are none.

    Attributes:
        need_detecting: Whether some are in uncropped photos, and come without eyes.
        are_registered: Whether their eyes are given, will be detected, or lie at one place.
        crop: Where the eyes usually are, as (2, 2) fractions, if the faces are cropped.
        tell_the_class: False for photos whose class lies outside the face, as a gesture does.
    """

    need_detecting: bool = False
    are_registered: bool = False
    crop: list[list[float]] | None = None
    tell_the_class: bool = True

    @classmethod
    def of(cls, pictures: Sequence[Source], labels: Sequence[str]) -> Self:
        """Find out whether the pictures show faces, and whether those are cropped and aligned.

        Any given eyes or landmarks decide that. Otherwise the detector is run on a few pictures.
        """
        if any(picture.eyes is not None for picture in pictures):
            return cls(any(picture.expects_eyes for picture in pictures), are_registered=True)
        landmarks = pictures[0].landmarks if pictures else None
        if landmarks is not None:
            return cls(are_registered=True, crop=landmarks[:2].tolist())
        images = []
        for k in spread_over(len(pictures), PICTURES_EXAMINED):
            with suppress(UserError):  # reading will report it, together with any others
                if min(pictures[k].picture_size or (0, 0)) >= LEAST_CROP_SIDE:
                    images.append(pictures[k].decode().values)
        photos = [image for image in images if min(image.shape) >= LEAST_PHOTO_SIDE]
        try:
            if photos and _are_uncropped_faces(photos):
                are_telling = faces_tell_the_class(pictures, labels)
                return cls(need_detecting=True, are_registered=True, tell_the_class=are_telling)
            eyes = _eyes_in_crops(images)
        except Unavailable as error:
            if photos:
                notice(f"Faces will not be detected, and pictures are used whole, as {error}")
            return cls()
        if not len(eyes) or len(eyes) < CROPS_WITH_FACES * len(images):
            return cls()
        usual = np.median(eyes, axis=0)
        span = usual[1, 0] - usual[0, 0]
        if span < LEAST_EYE_SPAN:
            return cls()
        scatter = np.median(np.linalg.norm(eyes - usual, axis=2).mean(axis=1))
        are_registered = bool(scatter <= MOST_EYE_SCATTER * span)
        return cls(are_registered=are_registered, crop=usual.round(4).tolist())


def count_faces(source: Source) -> int:
    """Count a photo's largest face and any others of a similar size.

    A damaged file counts as one face, as reading will report it.
    """
    with suppress(UserError):
        face = find_face(source.decode().values, face_detector())
        return 1 + face.rivals if face else 0
    return 1


def _are_uncropped_faces(images: Sequence[Array]) -> bool:
    """Tell whether most of the images show a frontal face with room around it.

    A face in profile does not count, as it cannot be registered by its eyes.
    """
    eye_spans = []
    for image in images:
        if face := find_face(image, face_detector(), thoroughly=False):
            span = np.linalg.norm(face.eyes[1] - face.eyes[0])
            if span > FRONTAL_FROM * face.side:
                eye_spans.append(span / min(image.shape))
    are_faces = len(eye_spans) >= PHOTOS_WITH_FACES * len(images)
    return are_faces and bool(np.median(eye_spans) < CROPPED_FROM)


def _eyes_in_crops(images: Sequence[Array]) -> Array:
    """Locate the eyes in each crop that shows a face, as (faces, 2, 2) fractions of its size."""
    faces = [(face_in_crop(image, face_detector()), image.shape[::-1]) for image in images]
    return np.array([(face.eyes + 0.5) / size for face, size in faces if face])
