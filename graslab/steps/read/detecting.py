"""Faces in photos, for every reader of pictures."""

from weakref import WeakKeyDictionary

from graslab.arrays import Array
from graslab.downloads.pretrained import Unavailable, face_detector
from graslab.errors import UserError
from graslab.imaging.detection import find_face
from graslab.inputs.samples import EYES, Decoded
from graslab.steps.base import Step

GIVE_EYES = f"give its eyes in a manifest, in the columns {', '.join(EYES)}"
_found: WeakKeyDictionary[Decoded, Array | None] = WeakKeyDictionary()  # for all readers of a photo


class Detection(Step):
    """Where a face's eyes come from. Coordinates that are given are always preferred.

    Attributes:
        detect: Whether to find the largest face in a picture that comes without eyes. That is
            done in any case where the other pictures of its data set have eyes.
    """

    detect: bool = False

    def outside_files(self) -> str:
        return face_detector().name if self.detect else ""

    def eyes_in(self, photo: Decoded) -> Array | None:
        if photo.eyes is not None or not (self.detect or photo.expects_eyes):
            return photo.eyes
        if photo not in _found:
            try:
                face = find_face(photo.values, face_detector())
                _found[photo] = None if face is None else face.eyes
            except Unavailable as error:
                raise UserError(
                    f"has no eyes, so {GIVE_EYES}; or detect them, but {error}"
                ) from None
        if _found[photo] is None:
            raise UserError(f"no face was found; take it out, or {GIVE_EYES}")
        return _found[photo]
