"""Running the face detector for the steps that need eye coordinates."""

from graslab.arrays import Array
from graslab.downloads.pretrained import Unavailable, face_detector
from graslab.errors import UserError
from graslab.imaging.detection import find_face
from graslab.steps.read.detecting import GIVE_EYES


def find_eyes(photo: Array) -> Array | None:
    """Find the eyes of the main face in a grey photo, as (2, 2) pixels, or None without a face."""
    try:
        face = find_face(photo, face_detector())
    except Unavailable as error:
        raise UserError(
            f"has no eye coordinates, so {GIVE_EYES}. They cannot be detected, as {error}"
        ) from None
    return None if face is None else face.eyes
