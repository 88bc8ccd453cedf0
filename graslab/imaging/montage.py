"""Laying small pictures out as one PNG."""

import cv2
import numpy as np

from graslab.arrays import Array

WHITE = 255
TITLE_HEIGHT, LETTER_WIDTH = 20, 8  # in pixels
LONGEST_ROW = 10  # in images
LEAST_SIDE, NUMBERED_SIDE = 30, 300  # in pixels
DIMMED = 0.7  # the brightness of a picture on which numbers are written


def strip(images: Array, side: int) -> Array:
    """Lay images out in rows, on one grey scale, with their longer side resized to `side`.

    A square number of images that is too many for one row forms a square.
    """
    low, high = min(images.min(), 0), images.max()
    grey = (255.0 * (images - low) / max(high - low, 1e-30)).astype(np.uint8)
    zoom = side / max(grey.shape[1:])
    size = [max(LEAST_SIDE, round(zoom * length)) for length in grey.shape[:0:-1]]
    tiles = [cv2.resize(image, size, interpolation=cv2.INTER_NEAREST) for image in grey]
    root = round(len(tiles) ** 0.5)
    is_square = len(tiles) == root**2 and len(tiles) > LONGEST_ROW
    return laid_out(tiles, root if is_square else LONGEST_ROW, gap=2)


def titled(title: str, image: Array) -> Array:
    """Add a title above a grey image, widening it if the title needs more room."""
    spare = max(0, LETTER_WIDTH * len(title) - image.shape[1])
    padded = np.pad(image, ((TITLE_HEIGHT, 0), (0, spare)), constant_values=WHITE)
    font = {"fontFace": cv2.FONT_HERSHEY_SIMPLEX, "fontScale": 0.45, "lineType": cv2.LINE_AA}
    return cv2.putText(padded, title, org=(2, 14), color=0, **font)


def laid_out(images: list[Array], columns: int, gap: int) -> Array:
    """Arrange grey images in a grid on white, with `gap` pixels between them."""
    width = max(image.shape[1] for image in images) + gap
    rows = []
    for start in range(0, len(images), columns):
        in_row = images[start : start + columns]
        height = max(map(len, in_row)) + gap
        row = np.full((height, width * min(columns, len(images))), WHITE, np.uint8)
        for k, image in enumerate(in_row):
            row[: len(image), k * width : k * width + image.shape[1]] = image
        rows.append(row)
    return np.vstack(rows)


def png(strips: list[Array], columns: int) -> bytes:
    """Arrange the strips in a grid, and encode it as a PNG file."""
    return cv2.imencode(".png", laid_out(strips, columns, gap=10))[1].tobytes()


def numbered(image: Array, regions: Array) -> Array:
    """Enlarge a grey image, outline its regions, and write each one's number on it.

    `regions` has a number for each pixel. Pixels with 0 are in no region, and become black.
    """
    zoom = max(1, NUMBERED_SIDE // max(image.shape))
    enlarged, numbers = (a.repeat(zoom, axis=0).repeat(zoom, axis=1) for a in (image, regions))
    picture = (DIMMED * WHITE * (numbers > 0) * enlarged / max(image.max(), 1)).astype(np.uint8)
    picture[1:][numbers[1:] != numbers[:-1]] = WHITE
    picture[:, 1:][numbers[:, 1:] != numbers[:, :-1]] = WHITE
    font = {"fontFace": cv2.FONT_HERSHEY_SIMPLEX, "fontScale": 0.8, "thickness": 2}
    for number in np.unique(numbers[numbers > 0]):
        y, x = np.argwhere(numbers == number).mean(axis=0)
        (width, height), _ = cv2.getTextSize(str(number), **font)
        corner = round(x - width / 2), round(y + height / 2)
        cv2.putText(picture, str(number), corner, color=WHITE, lineType=cv2.LINE_AA, **font)
    return picture
