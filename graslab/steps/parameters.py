"""The types of parameters, and the checks, that several steps share."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from graslab import limits
from graslab.arrays import Array
from graslab.errors import UserError, suggest
from graslab.geometry.angles import check_metric

PATCHES = {  # left, top, right and bottom, as fractions of a face cropped like those of CMU-PIE
    "face": (0, 0, 1, 1),
    "eyes": (0.1, 0.1, 0.9, 0.36),
    "nose": (0.32, 0.3, 0.7, 0.62),
    "lip": (0.25, 0.6, 0.8, 0.88),
}


def _sides(value: Any) -> Any:
    """Split a size such as "42x48" into its width and height. Other types pass through."""
    if not isinstance(value, str):
        return value
    if not (found := re.fullmatch(r"\s*(\d+)\s*[xX*\u00d7]\s*(\d+)\s*", value)):
        raise ValueError("write a size as WIDTHxHEIGHT, such as 42x48")
    return found.groups()


def _named_patch(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value not in PATCHES:
        raise ValueError(f"unknown patch '{value}'. {suggest(value, PATCHES)}")
    return PATCHES[value]


def _checked_box(patch: tuple[float, ...]) -> tuple[float, ...]:
    left, top, right, bottom = patch
    if not (left < right and top < bottom):
        raise ValueError("a patch is [left, top, right, bottom], as fractions")
    return patch


def _known_metric(name: str) -> str:
    check_metric(name, None)
    return name


Side = Annotated[int, Field(ge=1, le=limits.WORKING_SIDE)]
Size = Annotated[tuple[Side, Side], BeforeValidator(_sides)]
Share = Annotated[float, Field(ge=0, le=1)]
Place = tuple[Share, Share]
Patch = Annotated[
    tuple[Share, Share, Share, Share], BeforeValidator(_named_patch), AfterValidator(_checked_box)
]
Metric = Annotated[str, AfterValidator(_known_metric)]
View = Literal["whole", "box", "track", "camera"]  # the representations of a clip
# The representations that a network's tokens give of a picture, and of a clip.
PictureDescription = Literal["last", "middle", "token", "cells", "histogram"]
FramesDescription = Literal["look", "move"]
SeriesDescription = Literal["spans", "moments", "course", "rhythm", "scales", "stages"]
Frames = Annotated[int, Field(ge=1, le=limits.CLIP_FRAMES)]


def check_room(pixels: int, dimension: int, key: str) -> None:
    """Refuse a subspace that would fill its whole space. `key` names the parameter to lower."""
    if dimension >= pixels:
        raise UserError(
            f"subspaces of dimension {dimension} fill the space of {pixels} pixels, so all would "
            f"be equal. Lower '{key}' or raise 'size'."
        )


def check_picture(array: Array, step: str, may_have_channels: bool = False) -> None:
    """Refuse an array that an earlier step has made into something other than a picture."""
    if array.ndim < 2 or (array.ndim > 2 and not may_have_channels):
        raise UserError(
            f"'{step}' takes a grey picture, but the step before it gives an array of shape "
            f"{array.shape}. Replace one of the two; the embedding 'vector' takes any array."
        )
