"""A sample as arrays, which is all that the steps of a method see of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Literal, get_args

from graslab.arrays import Array, Arrays

Kind = Literal["image", "set", "clip", "series", "subspace"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, eq=False)
class Decoded:
    """A decoded sample, as a method's first step gets it: without its path or its label.

    Attributes:
        kind: What `values` holds: an image (height, width), a clip (frames, height, width), a
            series (time steps, channels), a subspace (n, p), or a set, with its members along the
            first axis.
        values: The sample's numbers. Pictures go from 0 to 255, and in colour they have a last axis
            of 3.
        eyes: The positions of a face's eyes in pixels, (2, 2), the left of the picture first.
        landmarks: The positions of a cropped face's eyes and mouth, as fractions, (3, 2).
        tracks: A clip's alignments that were read from files, by name.
        times: The time of each frame of a clip or each step of a series, in seconds.
        filled: The number of empty cells that were filled in.
        gaps: The spans of time steps in which every channel was filled in.
        unused: The lines or arrays of the file that are not part of the sample.
        sampling_interval: The usual interval between the time steps of a series with a clock.
        expects_eyes: Whether the faces that it will be compared with are registered by their eyes.
        find_eyes: Runs the face detector on a grey picture. It gives None if there is no face.
    """

    kind: Kind
    values: Array
    eyes: Array | None = None
    landmarks: Array | None = None
    tracks: Arrays = field(default_factory=dict)
    times: Array | None = None
    filled: int = 0
    unused: Sequence[str] = ()
    sampling_interval: float = nan
    expects_eyes: bool = False
    find_eyes: Callable[[Array], Array | None] | None = None
    gaps: Sequence[tuple[int, int]] = ()

    def members(self) -> list["Decoded"]:
        """Split a set of pictures into single images."""
        return [Decoded("image", image, find_eyes=self.find_eyes) for image in self.values]
