"""Finding a face and its eyes, with YuNet."""

import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from graslab.arrays import Array

# The longer sides at which a photo is searched, in turn. YuNet knows faces of 10 to 300 pixels.
SEARCH_SIDES = (448, 224, 896)
LEAST_CONFIDENCE = 0.7
BOX_SIZE, EYES = slice(2, 4), slice(4, 8)  # columns of a detection
_detectors = threading.local()  # one cannot serve two threads


def find_eyes(image: Array, weights: Path, sides: tuple[int, ...] = SEARCH_SIDES) -> Array | None:
    """Of the largest face in a grey or RGB image: (2, 2) pixels, the left of the picture first."""
    levels = cv2.convertScaleAbs(
        image.astype(np.float32), alpha=255 / max(float(image.max()), 1e-30)
    )
    bgr = cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)
    shape = np.array(image.shape[1::-1])
    for side in sides:
        size = np.rint(shape * side / shape.max()).astype(int).clip(min=32)
        shrinks = side < shape.max()
        small = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        detector = _detector(weights)
        detector.setInputSize(size.tolist())
        if (faces := detector.detect(small)[1]) is not None:
            largest = faces[faces[:, BOX_SIZE].prod(axis=1).argmax()]
            eyes = (largest[EYES].reshape(2, 2) + 0.5) * shape / size - 0.5
            return eyes[np.argsort(eyes[:, 0])]
    return None


def _detector(weights: Path) -> Any:
    loaded = vars(_detectors)
    if str(weights) not in loaded:
        model = np.fromfile(weights, np.uint8)  # OpenCV cannot open every path on every system
        logging = cv2.utils.logging  # OpenCV 5 warns of an option that it sets itself
        level = logging.setLogLevel(logging.LOG_LEVEL_ERROR)
        try:
            loaded[str(weights)] = cv2.FaceDetectorYN.create(
                "onnx", model, np.empty(0, np.uint8), (320, 320), LEAST_CONFIDENCE
            )
        finally:
            logging.setLogLevel(level)
    return loaded[str(weights)]
