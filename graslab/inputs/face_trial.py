"""A quick test, on part of a gallery of photos, of whether the face alone predicts the class."""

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
SIDE = 24  # the side of a thumbnail, in pixels
EYES_IN_A_THUMBNAIL = np.array([[0.28, 0.35], [0.72, 0.35]]) * SIDE
PENALTY = 0.1  # the ridge penalty, for thumbnails of unit length
# Faces must reach this share of the whole pictures' chance-adjusted accuracy. A part will do, as
# whole pictures also gain from backgrounds and clothes, which will not recur.
LEAST_SHARE = 0.5
LEAST_ADJUSTED_ACCURACY = 0.15  # faces must reach this in any case


def faces_tell_the_class(photos: Sequence[Source], labels: Sequence[str]) -> bool:
    """Tell whether the faces predict the class well enough, compared with the whole pictures.

    Both are scored by leave-one-out accuracy on thumbnails. With too few photos, the answer is yes.
    """
    members = defaultdict(list)
    for photo, label in zip(photos, labels, strict=True):
        members[label].append(photo)
    classes = [group for group in members.values() if len(group) > 1]
    faces, wholes, class_numbers = [], [], []
    for number in spread_over(len(classes), MOST_CLASSES):
        for position in spread_over(len(classes[number]), MOST_A_CLASS):
            with suppress(UserError):  # reading will report it, together with any others
                picture = classes[number][position].decode(colour=True).values.astype(np.float32)
                grey = picture.mean(axis=2)
                if face := find_face(grey, face_detector(), thoroughly=False):
                    faces.append(_face_thumbnail(grey, face))
                    wholes.append(cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
                    class_numbers.append(number)
    if len(class_numbers) < LEAST_PHOTOS or len(set(class_numbers)) < 2:
        return True
    face_accuracy = _adjusted_accuracy(faces, class_numbers)
    whole_accuracy = _adjusted_accuracy(wholes, class_numbers)
    return face_accuracy >= max(LEAST_ADJUSTED_ACCURACY, LEAST_SHARE * whole_accuracy)


def _face_thumbnail(picture: Array, face: FoundFace) -> Array:
    """Align a face by its eyes, and shrink it to a thumbnail."""
    oversampling = 4  # warping at a larger size lets the shrinking average over pixels
    warp, _ = cv2.estimateAffinePartial2D(face.eyes, oversampling * EYES_IN_A_THUMBNAIL)
    chip = cv2.warpAffine(
        picture, warp, (oversampling * SIDE,) * 2, borderMode=cv2.BORDER_REPLICATE
    )
    return cv2.resize(chip, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _adjusted_accuracy(thumbnails: list[Array], labels: list[int]) -> float:
    """Score a linear ridge classifier by leave-one-out accuracy, rescaled so that chance is 0."""
    vectors = np.array(thumbnails, float).reshape(len(thumbnails), -1)
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    targets = np.eye(len(sizes))[classes]
    inverse = np.linalg.inv(1 + vectors @ vectors.T + PENALTY * np.eye(len(vectors)))
    left_out = targets - inverse @ targets / inverse.diagonal()[:, None]
    accuracy = np.mean(left_out.argmax(axis=1) == classes)
    chance = sizes.max() / sizes.sum()
    return float((accuracy - chance) / (1 - chance))
