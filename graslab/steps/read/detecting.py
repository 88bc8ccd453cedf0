"""Finding the eyes of a face in a photo, for every reader of pictures."""

from weakref import WeakKeyDictionary

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.steps.base import Step
from graslab.steps.decoded import Decoded

GIVE_EYES = "give its eyes in a manifest, in the columns eye1_x, eye1_y, eye2_x, eye2_y"
# The eyes that were detected in each photo, which all its readers share.
_detected_eyes: WeakKeyDictionary[Decoded, Array | None] = WeakKeyDictionary()


class Detection(Step):
    """A base for readers that can detect a face's eyes. Given coordinates are always preferred.

    Attributes:
        detect: Whether to detect the main face in a picture that comes without eye coordinates.
            That is done in any case if the other pictures of its data set have them.
    """

    detect: bool = False

    def eyes_in(self, photo: Decoded) -> Array | None:
        """Return a photo's given or detected eyes, or None if it has none and needs none."""
        if photo.eyes is not None or not (self.detect or photo.expects_eyes):
            return photo.eyes
        if photo not in _detected_eyes:
            _detected_eyes[photo] = photo.find_eyes(photo.values) if photo.find_eyes else None
        if _detected_eyes[photo] is None:
            raise UserError(f"no face was found. Remove the photo, or {GIVE_EYES}")
        return _detected_eyes[photo]
