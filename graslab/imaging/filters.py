"""Masks, filters and regions. A stack of chips is (count, height, width)."""

import cv2
import numpy as np

from graslab.arrays import Array, Size

UNIFORM_CODES = 58  # 8-bit patterns with at most two transitions


def ellipse(size: Size, centre: tuple[float, float], radii: tuple[float, float]) -> Array:
    """Return a boolean mask of an ellipse, (height, width).

    The centre and the radii are (x, y), as fractions of the size.
    """
    y, x = np.indices(size[::-1])
    across = (x / size[0] - centre[0]) / radii[0]
    down = (y / size[1] - centre[1]) / radii[1]
    return across**2 + down**2 < 1


def equalise(chips: Array, mask: Array) -> Array:
    """Equalise each uint8 chip by the histogram of its pixels inside the mask, to (0, 1]."""
    inside = mask.astype(np.uint8)
    out = np.empty(chips.shape, np.float32)
    counts = np.stack([cv2.calcHist([chip], [0], inside, [256], [0, 256]) for chip in chips])
    tables = counts.reshape(-1, 256).cumsum(axis=1) / np.float32(mask.sum())
    for chip, table, result in zip(chips, tables, out, strict=True):
        cv2.LUT(chip, table, result)
    return out


def gabor_kernel(window: int, frequency: float, sigma: float, angle: float) -> Array:
    """Build a complex, DC-free Gabor kernel, (window, window).

    This is equation 5.7 of Lui's dissertation. At angle 0 its wave runs down the image.
    """
    y, x = np.indices((window, window)) - window // 2
    envelope = frequency**2 / sigma**2 * np.exp(-(frequency**2) * (x**2 + y**2) / (2 * sigma**2))
    wave = np.exp(1j * frequency * (y * np.cos(angle) + x * np.sin(angle)))
    return envelope * (wave - np.exp(-(sigma**2) / 2))


def magnitude(chips: Array, kernel: Array) -> Array:
    """Filter each float32 chip by a complex kernel, and return the response's magnitude.

    The borders are mirrored.
    """
    real, imaginary = np.float32(kernel.real), np.float32(kernel.imag)
    out = np.empty_like(chips)
    for chip, result in zip(chips, out, strict=True):
        squared = cv2.filter2D(chip, -1, real) ** 2 + cv2.filter2D(chip, -1, imaginary) ** 2
        np.sqrt(squared, out=result)  # cv2.magnitude's last bit varies with the arrays' addresses
    return out


def grid_cells(chips: Array, rows: int, columns: int) -> Array:
    """Cut each chip into a grid of equal cells, in reading order: (cells, count, pixels).

    Pixels that are left over at the right and the bottom are dropped.
    """
    count, height, width = chips.shape
    h, w = height // rows, width // columns
    cells = chips[:, : rows * h, : columns * w].reshape(count, rows, h, columns, w)
    return cells.transpose(1, 3, 0, 2, 4).reshape(rows * columns, count, h * w)


def standardise(vectors: Array) -> Array:
    """Scale vectors to zero mean and unit length along the last axis.

    Their inner products are then correlations. A constant vector becomes zero.
    """
    mean = vectors.mean(axis=-1, keepdims=True)
    centred = vectors - mean
    length = np.sqrt(np.vecdot(centred, centred))[..., None]
    is_flat = length <= 1e-6 * abs(mean) * vectors.shape[-1] ** 0.5
    centred /= np.where(is_flat, np.inf, length)
    return centred


def local_binary_patterns(image: Array, radius: int) -> Array:
    """Compute each pixel's uniform local binary pattern, from 8 neighbours at this radius.

    The uniform patterns have the codes 0 to 57, and all others have 58. A border of `radius` pixels
    is dropped.
    """
    inner = (slice(radius, -radius),) * 2
    codes: Array = np.zeros(image[inner].shape, int)
    for bit in range(8):
        dx, dy = radius * np.cos(bit * np.pi / 4), radius * np.sin(bit * np.pi / 4)
        shift = np.array([[1, 0, dx], [0, 1, dy]]).round(9)
        neighbour = cv2.warpAffine(image, shift, image.shape[::-1])
        codes |= (neighbour[inner] >= image[inner] - 1e-4) << bit
    patterns = np.arange(256, dtype=np.uint8)
    rotated = patterns >> 1 | patterns << 7
    uniform = np.bitwise_count(patterns ^ rotated) <= 2
    lookup: Array = np.where(uniform, uniform.cumsum() - 1, UNIFORM_CODES)
    return lookup[codes]
