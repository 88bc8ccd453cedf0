"""Detecting copies of a picture, even after resaving, a change of exposure or a slight warp."""

import cv2
import numpy as np

from graslab.arrays import Array

SIDE = 48  # of a thumbnail, in pixels
GRID = 2  # a clip's thumbnail has this many frames along each side
DETAIL_SCALE, CONTRAST_SCALE = 1.0, 1.5  # the sigmas of two Gaussians, in pixels
FAINT = 0.1  # detail counts for less where the contrast is below this share of its mean
LEAST_OVERLAP = 0.5  # the share of a picture that its aligned copy must cover
ALIGNMENT = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3


def shrunk(picture: Array, side: int) -> Array:
    """Resize to a grey square: (height, width) -> (side, side)."""
    grey = np.asarray(picture, np.float32).reshape(len(picture), -1)
    return cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA)


def thumbnail_of_picture(picture: Array) -> Array:
    """Shrink a picture, and equalise it to undo any change of exposure. It is never enlarged."""
    return cv2.equalizeHist(_in_bytes(shrunk(picture, min(SIDE, *picture.shape[:2]))))


def thumbnail_of_clip(frames: Array) -> Array:
    """Tile a few of a clip's frames into one thumbnail.

    Their mean is subtracted, so that a background that two clips share does not make them alike.
    """
    places = np.linspace(0, len(frames) - 1, GRID**2 + 2)[1:-1].round().astype(int)
    small = np.stack([shrunk(frames[place], SIDE // GRID) for place in places])
    tiles = (small - small.mean(axis=0)).reshape(GRID, GRID, *small.shape[1:])
    return _in_bytes(tiles.swapaxes(1, 2).reshape(SIDE, SIDE))


def shared_detail(first: Array, second: Array) -> float:
    """Correlate the fine detail of two thumbnails, to tell whether one is a copy of the other.

    Pictures of similar things agree in outline, but only copies agree in faint detail too. So each
    place is scaled by its own contrast. The result is the greater of the correlations before and
    after an affine alignment (Evangelidis and Psarakis 2008).
    """
    side = min(len(first), len(second))
    a, b = shrunk(first, side), shrunk(second, side)
    detail = _detail(a)
    warp = np.eye(2, 3, dtype=np.float32)
    unaligned = _cosine(detail, _detail(b))
    try:
        _, found = cv2.findTransformECC(
            a, b, warp, cv2.MOTION_AFFINE, ALIGNMENT, np.ones(a.shape, np.uint8), 3
        )
    except cv2.error:  # it did not converge
        return unaligned
    cubic = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    linear = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(b, found, a.shape, flags=cubic, borderMode=cv2.BORDER_REPLICATE)
    is_covered = cv2.warpAffine(np.ones_like(b), found, a.shape, flags=linear) == 1
    if is_covered.mean() < LEAST_OVERLAP:
        return unaligned
    return max(unaligned, _cosine(detail[is_covered], _detail(aligned)[is_covered]))


def _detail(picture: Array) -> Array:
    """High-pass filter a picture, and divide it by its local contrast."""
    fine = picture - cv2.GaussianBlur(picture, (0, 0), DETAIL_SCALE)
    contrast = np.sqrt(cv2.GaussianBlur(fine**2, (0, 0), CONTRAST_SCALE))
    return fine / (contrast + FAINT * contrast.mean() + 1e-6)


def _cosine(a: Array, b: Array) -> float:
    return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


def _in_bytes(values: Array) -> Array:
    """Stretch values to the range 0 to 255, as uint8."""
    return np.rint((values - values.min()) * (255 / (np.ptp(values) or 1))).astype(np.uint8)
