"""Laying small pictures out as one PNG."""

import cv2
import numpy as np

from graslab.arrays import Array

WHITE, TITLE_HEIGHT, LETTER_WIDTH = 255, 20, 8
LONGEST_ROW, LEAST_SIDE = 10, 30


def strip(images: Array, side: int) -> Array:
    """Rows of enlarged images, on one grey scale. A square number of them forms a square."""
    low, high = min(images.min(), 0), images.max()
    grey = (255.0 * (images - low) / max(high - low, 1e-30)).astype(np.uint8)
    zoom = side / max(grey.shape[1:])
    size = [max(LEAST_SIDE, round(zoom * length)) for length in grey.shape[:0:-1]]
    tiles = [cv2.resize(image, size, interpolation=cv2.INTER_NEAREST) for image in grey]
    root = round(len(tiles) ** 0.5)
    is_square = len(tiles) == root**2 and len(tiles) > LONGEST_ROW
    return laid_out(tiles, root if is_square else LONGEST_ROW, gap=2)


def titled(title: str, image: Array) -> Array:
    spare = max(0, LETTER_WIDTH * len(title) - image.shape[1])
    padded = np.pad(image, ((TITLE_HEIGHT, 0), (0, spare)), constant_values=WHITE)
    font = {"fontFace": cv2.FONT_HERSHEY_SIMPLEX, "fontScale": 0.45, "lineType": cv2.LINE_AA}
    return cv2.putText(padded, title, org=(2, 14), color=0, **font)


def laid_out(images: list[Array], columns: int, gap: int) -> Array:
    width = max(image.shape[1] for image in images) + gap
    rows = []
    for start in range(0, len(images), columns):
        some = images[start : start + columns]
        shape = max(map(len, some)) + gap, width * min(columns, len(images))
        row = np.full(shape, WHITE, np.uint8)
        for k, image in enumerate(some):
            row[: len(image), k * width : k * width + image.shape[1]] = image
        rows.append(row)
    return np.vstack(rows)


def png(strips: list[Array], columns: int) -> bytes:
    return cv2.imencode(".png", laid_out(strips, columns, gap=10))[1].tobytes()
