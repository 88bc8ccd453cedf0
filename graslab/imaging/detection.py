"""Finding a face and its eyes, with YuNet."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from graslab.arrays import Array

# The longer sides at which a photo is searched, in turn. YuNet finds faces of 10 to 300 pixels.
SEARCH_SIDES = (448, 224, 896)
SIDES_FOR_SMALL_FACES = (1792, 3584)
LEAST_CONFIDENCE = 0.7
HIGH_CONFIDENCE = 0.91  # this ends the search; an upside-down face can reach 0.9
LEAST_IF_ROTATED = 0.88  # the confidence that a rotated face needs to replace an upright one
SIMILAR_SIZE = 0.75  # the least side of a face of similar size, as a share of the largest face's
SMALL_FACE = 0.1  # a face below this share of the image's longer side is detected again, close up
SURROUNDINGS = 1.0  # the margin on each side of that close-up, as a share of the face's side
CROP_MARGIN = 0.4  # the border that is added around a tight crop, as a share of its longer side
CROP_SIDE = 224  # the longer side at which a crop or a close-up is searched
BOX, EYES, CONFIDENCE = slice(0, 4), slice(4, 8), 14  # columns of a detection
_detectors = threading.local()  # a detector cannot be shared between threads
_logging_lock = threading.Lock()  # OpenCV has one level of logging for all threads


@dataclass(frozen=True)
class FoundFace:
    """A detected face, measured in the pixels of the original image.

    Attributes:
        eyes: The x and y of each eye, (2, 2). The first is on the left when the face is upright.
        side: The square root of the area of the face's box.
        rivals: How many other faces of similar size the image has.
    """

    eyes: Array
    side: float
    confidence: float
    rivals: int = 0


def find_face(image: Array, weights: Path, thoroughly: bool = True) -> FoundFace | None:
    """Find the largest face in a grey or RGB image, or return None.

    Of several faces of similar size, the most central is taken. A thorough search also finds a face
    that is rotated, is very small, or fills the image.
    """
    gain = 255 / max(float(image.max()), 1e-30)
    levels = cv2.convertScaleAbs(image.astype(np.float32), alpha=gain)
    bgr = cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)
    face = _find_at_sizes(bgr, weights, SEARCH_SIDES)
    if not thoroughly:
        return face
    if face is None or face.confidence < HIGH_CONFIDENCE:
        turned = [_find_rotated(bgr, weights, turns, SEARCH_SIDES[:1]) for turns in (1, 2, 3)]
        confident = [found for found in turned if found and found.confidence >= LEAST_IF_ROTATED]
        face = _most_confident(face, *confident)
    if face is None or face.confidence < HIGH_CONFIDENCE:
        sides = tuple(side for side in SIDES_FOR_SMALL_FACES if side < 2 * max(bgr.shape))
        face = _most_confident(face, _find_at_sizes(bgr, weights, sides))
    if face is None:
        turned = [_find_rotated(bgr, weights, turns, SEARCH_SIDES[1:]) for turns in (1, 2, 3)]
        return _most_confident(_find_padded(bgr, weights), *turned)
    if face.side < SMALL_FACE * max(bgr.shape):
        return _refine(bgr, weights, face) or face
    return face


def face_in_crop(image: Array, weights: Path) -> FoundFace | None:
    """Find the face that fills a grey image, by adding the margin that the detector needs."""
    levels = cv2.normalize(image.astype(np.float32), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return _find_padded(cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR), weights)


def _most_confident(*faces: FoundFace | None) -> FoundFace | None:
    return max(filter(None, faces), key=lambda face: face.confidence, default=None)


def _find_at_sizes(bgr: Array, weights: Path, sides: tuple[int, ...]) -> FoundFace | None:
    """Search the image with its longer side at each size in turn, until a face is found.

    Return the most central of the largest faces at that size, or None if no size has any.
    """
    shape = np.array(bgr.shape[1::-1])
    for side in sides:
        size = np.rint(shape * side / shape.max()).astype(int).clip(min=32)
        shrinks = side < shape.max()
        small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        detector = _detector(weights)
        detector.setInputSize(size.tolist())
        faces = detector.detect(small)[1]
        if faces is not None:
            corners, extents = faces[:, BOX][:, :2], faces[:, BOX][:, 2:]
            face_sides = np.sqrt(extents.prod(axis=1)) * shape.max() / side
            is_large = face_sides >= SIMILAR_SIZE * face_sides.max()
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


def _find_rotated(
    bgr: Array, weights: Path, turns: int, sides: tuple[int, ...]
) -> FoundFace | None:
    """Find a face in the image after `turns` quarter turns anticlockwise.

    Its eyes are returned in the coordinates of the image before it was rotated.
    """
    turned = np.ascontiguousarray(np.rot90(bgr, turns))
    face = _find_at_sizes(turned, weights, sides)
    if face is None:
        return None
    x, y = face.eyes.T
    height, width = turned.shape[:2]
    for _ in range(turns):
        x, y = height - 1 - y, x
        height, width = width, height
    return replace(face, eyes=np.column_stack([x, y]))


def _find_padded(bgr: Array, weights: Path) -> FoundFace | None:
    """Find a face that fills the image, after padding the image with its mean colour."""
    margin = round(CROP_MARGIN * max(bgr.shape))
    mean_colour = bgr.mean(axis=(0, 1)).tolist()
    framed = cv2.copyMakeBorder(bgr, *[margin] * 4, cv2.BORDER_CONSTANT, value=mean_colour)
    face = _find_at_sizes(framed, weights, (CROP_SIDE,))
    if face is None:
        return None
    return replace(face, eyes=face.eyes - margin)


def _refine(bgr: Array, weights: Path, face: FoundFace) -> FoundFace | None:
    """Detect a small face again in a close crop around it, to locate its eyes more exactly."""
    reach = (0.5 + SURROUNDINGS) * face.side
    left, top = (face.eyes.mean(axis=0) - reach).clip(min=0).astype(int)
    part = bgr[top : top + round(2 * reach), left : left + round(2 * reach)]
    found = _most_confident(
        *(_find_rotated(part, weights, turns, (CROP_SIDE,)) for turns in range(4))
    )
    if found is None:
        return None
    return replace(found, eyes=found.eyes + np.array([left, top]), rivals=face.rivals)


def _detector(weights: Path) -> Any:
    """Return this thread's YuNet detector for these weights, loading it on first use."""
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
