"""Cropping a photo to match a gallery of cropped faces."""

from dataclasses import replace

import numpy as np

from graslab.arrays import Size
from graslab.downloads.pretrained import Unavailable, face_detector
from graslab.errors import UserError
from graslab.imaging.detection import find_face
from graslab.imaging.registration import to_pixels, warp, with_mouth
from graslab.inputs.sources import Source

SIZE_LEEWAY, SHAPE_LEEWAY = 1.3, 1.08  # the factors within which sizes and aspect ratios agree
# A face needs cropping if it spans less of its picture than this share of what the gallery's do.
SMALLER_FACE = 0.75


def differs_in_shape(own: Size, usual: Size) -> bool:
    """Tell whether the aspect ratios of two sizes differ by a factor above `SIZE_LEEWAY`."""
    ratios = np.divide(own, usual)
    return bool(max(ratios) / min(ratios) > SIZE_LEEWAY)


def cropped(source: Source, size: Size, crop: list[list[float]]) -> Source:
    """Crop and align a photo to match the gallery's cropped faces, unless it seems cropped already.

    Args:
        size: The usual width and height of the gallery's pictures.
        crop: Where their eyes are, as fractions.
    """
    ratios = np.divide(source.picture_size or size, size)
    is_shaped_alike = max(ratios) / min(ratios) < SHAPE_LEEWAY
    if source.eyes is None and is_shaped_alike and max(ratios) < SIZE_LEEWAY:
        return source

    eyes = source.eyes
    if eyes is None:
        grey = source.decode().values
        try:
            face = find_face(grey, face_detector())
        except Unavailable as error:
            raise UserError(
                f"{source}: must be cropped as the gallery's faces are, but {error}"
            ) from None
        if face is None:
            if is_shaped_alike or max(ratios) < 2 * SIZE_LEEWAY:  # it may be a crop already
                return source
            raise UserError(
                f"{source}: no face was found, so it cannot be cropped like the gallery's faces"
            )
        eyes = face.eyes
        span = np.linalg.norm(eyes[1] - eyes[0]) / max(grey.shape)
        usual_span = (crop[1][0] - crop[0][0]) * size[0] / max(size)
        if is_shaped_alike and span > SMALLER_FACE * usual_span:
            return source
    target = with_mouth(to_pixels(np.array(crop), size))
    pixels = warp(source.decode(colour=True).values, with_mouth(eyes), target, size)
    return replace(source, origin=pixels, title=str(source), eyes=None, options=None)
