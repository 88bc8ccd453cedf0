"""The usual way to read a sample: a small grey image, or an aligned clip of them."""

from typing import Literal

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.geometry import padded_basis
from graslab.imaging import clips
from graslab.imaging.registration import cut, resize, to_pixels, warp, with_mouth
from graslab.imaging.shapes import check_axes
from graslab.imaging.tracking import find_actor
from graslab.steps.base import Reader
from graslab.steps.decoded import Decoded, Kind
from graslab.steps.parameters import PATCHES, Frames, Patch, Place, Size
from graslab.steps.read.detecting import Detection

IMAGE_SIZE = (32, 32)
CLIP_SIZE = (20, 20)
FRAME = ((0.25, 0.23), (0.75, 0.23), (0.5, 0.73))  # the default places of the eyes and mouth
ALIGNMENTS = {
    "none": "whole frames, no alignment",
    "auto": "automatic alignment",
    "hand": "the author's hand alignment, which depends on the class",
    "boxes": "alignment from per-frame boxes",
}


class PixelParameters(Detection):
    """The parameters of the reader `Pixels`, which every `Method` has too.

    Attributes:
        size: The width and height, in pixels. By default, 32x32 for images and 20x20 for clips.
        frame: Where a face's two eyes and mouth go, as fractions of the width and height.
        patch: The part of the image to keep: `face` (all of it), `eyes`, `nose` or `lip`; or its
            left, top, right and bottom, as fractions.
        align: How a clip is cropped around its actor. `none` keeps whole frames, `auto` finds and
            follows the actor, and `hand` and `boxes` follow an alignment from a file.
        frames: How many of a clip's middle frames to keep. A series is resampled to this many time
            steps.
        short: How a clip with fewer frames is lengthened. `resample` stretches it in time. `loop`
            starts it again, which suits only a movement that repeats, such as walking (section
            6.6.2).
    """

    size: Size | None = None
    frame: tuple[Place, Place, Place] | None = None
    patch: Patch = PATCHES["face"]
    align: Literal["none", "auto", "hand", "boxes"] = "none"
    frames: Frames = 32
    short: Literal["resample", "loop"] = "resample"


class Pixels(PixelParameters, Reader):
    """The usual reader, which gives a small grey image, or a stack of them for a set or a clip.

    A clip is cut to its middle frames, and a series is resampled in time. A face that comes with
    eye coordinates is registered by them. A subspace, (n, p), becomes a set of p orthonormal
    vectors, (p, n).
    """

    def read(self, sample: Decoded) -> Array:
        if sample.kind == "clip":
            return self._clip(sample)
        if sample.kind == "series":
            return clips.resampled(sample.values, self.frames)
        if sample.kind == "subspace":
            return padded_basis(sample.values, sample.values.shape[1]).T
        if sample.kind == "set":
            if sample.values.ndim == 2:  # its members are vectors
                return sample.values
            return np.stack([self._image(image) for image in sample.members()])
        return self._image(sample)

    def _clip(self, sample: Decoded) -> Array:
        check_axes(sample.values, "clip", 3)
        track = window_track(sample, self.align)
        length = self.frames if self.short == "loop" else min(self.frames, len(track))
        frames = clips.crop(sample.values, clips.middle(track, length), self.size or CLIP_SIZE)
        return cut(clips.resampled(frames, self.frames), self.patch)

    def _image(self, sample: Decoded) -> Array:
        check_axes(sample.values, "image", 2)
        size = self.size or IMAGE_SIZE
        image = sample.values
        eyes = self.eyes_in(sample)
        if eyes is not None:
            source = with_mouth(eyes)
        elif sample.landmarks is not None and self.frame:
            source = to_pixels(sample.landmarks, image.shape[::-1])
        else:
            return cut(resize(image, size), self.patch)
        target = to_pixels(np.array(self.frame or FRAME), size)
        return cut(warp(image, source, target, size), self.patch)

    def note(self, kind: Kind) -> str:
        return ALIGNMENTS[self.align] if kind == "clip" else ""

    def crops_name(self, kind: Kind) -> str:
        if kind == "clip":
            return "" if self.align == "none" else self.align
        return f"faces-{'x'.join(map(str, self.size or IMAGE_SIZE))}" if self.detect else ""


class Unchanged(Reader):
    """A reader that returns a sample's array as it is, in floating point."""

    takes = ("image", "set", "clip", "series")

    def read(self, sample: Decoded) -> Array:
        values = sample.values
        return values if values.dtype.kind == "f" else values.astype(float)


def window_track(clip: Decoded, align: str) -> Array:
    """Find the box to crop from each usable frame of a clip, by the alignment that is named.

    Each row is a frame's number, and the box's left, top, right and bottom. If automatic alignment
    finds nobody, the boxes are the whole frames.
    """
    count, height, width = clip.values.shape
    if align in ("none", "auto"):
        actor = find_actor(clip.values) if align == "auto" else np.empty(0)
        return clips.follow(actor) if len(actor) else clips.whole_frames(clip.values)
    given = clip.tracks.get(align, np.empty((0, 5)))  # frame, left, top, right, bottom
    given = given[(given[:, 0] >= 0) & (given[:, 0] < count)]
    if not len(given):
        raise UserError(f"has no '{align}' alignment; add its file, or use align: auto")
    given = given.clip(0, [count, width, height, width, height])
    return given if align == "hand" else clips.follow(clips.from_boxes(given))
