"""A quick trial on part of a gallery of photos: does the class lie in the face, or elsewhere?"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from graslab.arrays import Array, spread_over
from graslab.downloads.pretrained import face_detector
from graslab.errors import UserError
from graslab.imaging.detection import FoundFace, find_face
from graslab.inputs.sources import Source

MOST_CLASSES, MOST_A_CLASS, LEAST_PHOTOS = 6, 8, 12
SIDE = 24  # of a thumbnail
EYES_IN_A_THUMBNAIL = np.array([[0.28, 0.35], [0.72, 0.35]]) * SIDE
PENALTY = 0.1  # of the ridge, on thumbnails of unit length
# A face must have this share of the whole picture's skill. A part will do, as a whole picture
# also gains from backgrounds and clothes, which will not recur.
LEAST_SHARE = 0.5
LEAST_SKILL = 0.15  # and it must have this much in any case


def faces_tell_the_class(photos: Sequence[Source], labels: Sequence[str]) -> bool:
    """Compare faces with whole pictures, by leaving out each photo. Too few count as faces."""
    members = defaultdict(list)
    for photo, label in zip(photos, labels, strict=True):
        members[label].append(photo)
    classes = [own for own in members.values() if len(own) > 1]
    faces, wholes, numbers = [], [], []
    for number in spread_over(len(classes), MOST_CLASSES):
        for position in spread_over(len(classes[number]), MOST_A_CLASS):
            with suppress(UserError):  # reading will report it, together with any others
                picture = classes[number][position].decode(colour=True).values.astype(np.float32)
                grey = picture.mean(axis=2)
                if face := find_face(grey, face_detector(), thoroughly=False):
                    faces.append(_face_thumbnail(grey, face))
                    wholes.append(cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
                    numbers.append(number)
    if len(numbers) < LEAST_PHOTOS or len(set(numbers)) < 2:
        return True
    return _skill(faces, numbers) >= max(LEAST_SKILL, LEAST_SHARE * _skill(wholes, numbers))


def _face_thumbnail(picture: Array, face: FoundFace) -> Array:
    detail = 4  # it is warped at this multiple of its size, so that shrinking can average
    warp, _ = cv2.estimateAffinePartial2D(face.eyes, detail * EYES_IN_A_THUMBNAIL)
    chip = cv2.warpAffine(picture, warp, (detail * SIDE,) * 2, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(chip, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _skill(thumbnails: list[Array], numbers: list[int]) -> float:
    """Give the leave-one-out accuracy of a linear ridge, on a scale from 0 for chance to 1."""
    vectors = np.array(thumbnails, float).reshape(len(thumbnails), -1)
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    _, classes, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    targets = np.eye(len(sizes))[classes]
    inverse = np.linalg.inv(1 + vectors @ vectors.T + PENALTY * np.eye(len(vectors)))
    left_out = targets - inverse @ targets / inverse.diagonal()[:, None]
    accuracy, chance = np.mean(left_out.argmax(axis=1) == classes), sizes.max() / sizes.sum()
    return float((accuracy - chance) / (1 - chance))
