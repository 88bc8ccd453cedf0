"""Faces in photos, for every reader of pictures."""

from weakref import WeakKeyDictionary

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.steps.base import Step
from graslab.steps.decoded import Decoded

GIVE_EYES = "give its eyes in a manifest, in the columns eye1_x, eye1_y, eye2_x, eye2_y"
_found: WeakKeyDictionary[Decoded, Array | None] = WeakKeyDictionary()  # for all readers of a photo


class Detection(Step):
    """Where a face's eyes come from. Coordinates that are given are always preferred.

    Attributes:
        detect: Whether to find the main face in a picture that comes without eyes. That is
            done in any case where the other pictures of its data set have eyes.
    """

    detect: bool = False

    def eyes_in(self, photo: Decoded) -> Array | None:
        if photo.eyes is not None or not (self.detect or photo.expects_eyes):
            return photo.eyes
        if photo not in _found:
            _found[photo] = photo.find_eyes(photo.values) if photo.find_eyes else None
        if _found[photo] is None:
            raise UserError(f"no face was found; take it out, or {GIVE_EYES}")
        return _found[photo]
