"""Finding a face and its eyes, with YuNet."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from graslab.arrays import Array

# The longer sides at which a photo is searched, in turn. YuNet knows faces of 10 to 300 pixels.
SEARCH_SIDES = (448, 224, 896)
SIDES_FOR_SMALL_FACES = (1792, 3584)
LEAST_CONFIDENCE, SURE = 0.7, 0.91  # a face that is upside down can reach 0.9
LEAST_TURNED = 0.88  # the confidence with which a turned face may replace an upright one
LIKE_SIZE = 0.75  # of the largest face's side
SMALL_FACE = 0.1  # of the image's longer side; a smaller face is looked at again, closely
SURROUNDINGS = 1.0  # of a face's size, on each side of it, when it is looked at closely
CROP_MARGIN, CROP_SIDE = 0.4, 224  # a tight crop is searched within a margin, at this side
BOX, EYES, CONFIDENCE = slice(0, 4), slice(4, 8), 14  # columns of a detection
_detectors = threading.local()  # one cannot serve two threads
_logging_lock = threading.Lock()  # OpenCV has one level of logging for all threads


@dataclass(frozen=True)
class FoundFace:
    """In the pixels of the image as it was given.

    Attributes:
        eyes: (2, 2), the one that is on the left in the upright face first.
        side: The root of the area of its box.
        rivals: How many other faces of like size the image has.
    """

    eyes: Array
    side: float
    confidence: float
    rivals: int = 0


def find_face(image: Array, weights: Path, thoroughly: bool = True) -> FoundFace | None:
    """Find the largest face in a grey or RGB image, or the most central of several of like size.

    A thorough search also finds one that lies on its side, is very small, or fills the image.
    """
    levels = cv2.convertScaleAbs(
        image.astype(np.float32), alpha=255 / max(float(image.max()), 1e-30)
    )
    bgr = cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)
    face = _first_found(bgr, weights, SEARCH_SIDES)
    if not thoroughly:
        return face
    if face is None or face.confidence < SURE:
        turned = [_turned(bgr, weights, turns, SEARCH_SIDES[:1]) for turns in (1, 2, 3)]
        face = _surest(face, *(own for own in turned if own and own.confidence >= LEAST_TURNED))
    if face is None or face.confidence < SURE:
        sides = tuple(side for side in SIDES_FOR_SMALL_FACES if side < 2 * max(bgr.shape))
        face = _surest(face, _first_found(bgr, weights, sides))
    if face is None:
        turned = [_turned(bgr, weights, turns, SEARCH_SIDES[1:]) for turns in (1, 2, 3)]
        return _surest(_within_a_margin(bgr, weights), *turned)
    is_small = face.side < SMALL_FACE * max(bgr.shape)
    return (is_small and _closely(bgr, weights, face)) or face


def face_in_crop(image: Array, weights: Path) -> FoundFace | None:
    """The face that fills a grey image, in which the detector needs a margin to find it."""
    levels = cv2.normalize(image.astype(np.float32), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return _within_a_margin(cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR), weights)


def _surest(*faces: FoundFace | None) -> FoundFace | None:
    return max(filter(None, faces), key=lambda face: face.confidence, default=None)


def _first_found(bgr: Array, weights: Path, sides: tuple[int, ...]) -> FoundFace | None:
    shape = np.array(bgr.shape[1::-1])
    for side in sides:
        size = np.rint(shape * side / shape.max()).astype(int).clip(min=32)
        shrinks = side < shape.max()
        small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        detector = _detector(weights)
        detector.setInputSize(size.tolist())
        if (faces := detector.detect(small)[1]) is not None:
            corners, extents = faces[:, BOX][:, :2], faces[:, BOX][:, 2:]
            face_sides = np.sqrt(extents.prod(axis=1)) * shape.max() / side
            is_large = face_sides >= LIKE_SIZE * face_sides.max()
            off_centre = np.linalg.norm(corners + extents / 2 - size / 2, axis=1)
            chosen = np.where(is_large, off_centre, np.inf).argmin()
            eyes = (faces[chosen, EYES].reshape(2, 2) + 0.5) * shape / size - 0.5
            return FoundFace(
                eyes[np.argsort(eyes[:, 0])],
                side=float(face_sides[chosen]),
                confidence=faces[chosen, CONFIDENCE],
                rivals=int(is_large.sum()) - 1,
            )
    return None


def _turned(bgr: Array, weights: Path, turns: int, sides: tuple[int, ...]) -> FoundFace | None:
    """A face that is upright after so many quarter turns anticlockwise."""
    turned = np.ascontiguousarray(np.rot90(bgr, turns))
    if (face := _first_found(turned, weights, sides)) is None:
        return None
    (x, y), (height, width) = face.eyes.T, turned.shape[:2]
    for _ in range(turns):
        x, y, height, width = height - 1 - y, x, width, height
    return replace(face, eyes=np.column_stack([x, y]))


def _within_a_margin(bgr: Array, weights: Path) -> FoundFace | None:
    margin = round(CROP_MARGIN * max(bgr.shape))
    grey = bgr.mean(axis=(0, 1)).tolist()
    framed = cv2.copyMakeBorder(bgr, *[margin] * 4, cv2.BORDER_CONSTANT, value=grey)
    face = _first_found(framed, weights, (CROP_SIDE,))
    return face and replace(face, eyes=face.eyes - margin)


def _closely(bgr: Array, weights: Path, face: FoundFace) -> FoundFace | None:
    """The same face, in a part of the image that it fills well."""
    reach = (0.5 + SURROUNDINGS) * face.side
    left, top = (face.eyes.mean(axis=0) - reach).clip(min=0).astype(int)
    part = bgr[top : top + round(2 * reach), left : left + round(2 * reach)]
    found = _surest(*(_turned(part, weights, turns, (CROP_SIDE,)) for turns in range(4)))
    return found and replace(found, eyes=found.eyes + np.array([left, top]), rivals=face.rivals)


def _detector(weights: Path) -> Any:
    loaded = vars(_detectors)
    if str(weights) not in loaded:
        model = np.fromfile(weights, np.uint8)  # OpenCV cannot open every path on every system
        logging = cv2.utils.logging  # OpenCV 5 warns of an option that it sets itself
        with _logging_lock:
            level = logging.setLogLevel(logging.LOG_LEVEL_ERROR)
            try:
                loaded[str(weights)] = cv2.FaceDetectorYN.create(
                    "onnx", model, np.empty(0, np.uint8), (320, 320), LEAST_CONFIDENCE
                )
            finally:
                logging.setLogLevel(level)
    return loaded[str(weights)]
