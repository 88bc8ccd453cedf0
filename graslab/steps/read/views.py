"""Several views of a whole clip, among which a gallery can choose."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np

from graslab.arrays import Array
from graslab.datasets.samples import Decoded, Kind
from graslab.formats.numbers import check_axes
from graslab.imaging import activity, clips, drift
from graslab.imaging.registration import cut
from graslab.steps.base import Reader
from graslab.steps.factors import Factor, Output
from graslab.steps.parameters import PATCHES, Frames, Patch, Size
from graslab.steps.read.pixels import ALIGNMENTS, window_track

VIEWS = {"choose": ["whole", "box", "track"], "none": ["whole"], "box": ["box"], "auto": ["track"]}
NOTES = ALIGNMENTS | {"choose": "", "box": "the one box that holds the motion"}


class Views(Reader):
    """A clip without its idle ends and the camera's drift, seen in up to three ways.

    `whole` is the whole frame, and `box` the one box that holds the motion, both resampled in
    time. `track` follows the actor through the middle frames. Beside them, `camera` is the drift
    itself, in case that is what tells the classes apart. A series is left as it is.

    Attributes:
        size: The width and height of each view.
        frames: The number of frames in each view.
        align: `choose` offers them all. `none`, `box` and `auto` give one each, and `hand` and
            `boxes` follow an alignment from a file.
        patch: The part of each view to keep.
        trim: Whether to leave out the idle time before and after the action.
        steady: Whether to undo the camera's drift.
    """

    takes = ("clip", "series")
    of_parts: ClassVar = ("track",)  # the others stretch whatever they get over one box and length
    size: Size = (32, 32)
    frames: Frames = 32
    align: Literal["choose", "none", "box", "auto", "hand", "boxes"] = "choose"
    patch: Patch = PATCHES["face"]
    trim: bool = True
    steady: bool = True

    def read(self, sample: Decoded) -> Output:
        if sample.kind == "series":
            return sample.values
        frames = sample.values
        check_axes(frames, "clip", 3)
        if self.align not in VIEWS:
            return self._tracked(sample, self.align)
        frames = frames if frames.min() >= 0 else frames - frames.min()
        path = drift.camera_path(frames) if self.steady else np.zeros((len(frames), 2))
        scene, corners = drift.steadied(frames, path)
        change = activity.changes(scene)
        active = activity.active_frames(change) if self.trim else slice(None)
        scene, corner = scene[active], np.median(corners[active], axis=0)
        frame_size, scene_size = frames.shape[1:][::-1], scene.shape[1:][::-1]  # width, height
        boxes = {
            "whole": np.r_[corner, corner + frame_size],
            "box": activity.motion_box(change) * np.tile(scene_size, 2),
        }
        views = {}
        for view in VIEWS[self.align]:
            if view == "track":
                views[Factor(description=view)] = self._tracked(Decoded("clip", scene), "auto")
            else:
                views[Factor(description=view)] = self._in_box(scene, boxes[view])
        if self.align == "choose" and self.steady:
            speeds = clips.resampled(drift.compass(path), self.frames)
            views[Factor(description="camera")] = speeds
        return views

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        alone = [align for align, views in VIEWS.items() if views == list(descriptions)]
        return self.with_parameters(align=alone[0]) if alone and self.align == "choose" else self

    def _in_box(self, frames: Array, box: Array) -> Array:
        track = np.column_stack([np.arange(len(frames)), np.tile(box, (len(frames), 1))])
        return cut(clips.resampled(clips.crop(frames, track, self.size), self.frames), self.patch)

    def _tracked(self, clip: Decoded, align: str) -> Array:
        track = clips.middle(window_track(clip, align), self.frames)
        return cut(clips.crop(clip.values, track, self.size), self.patch)

    def note(self, kind: Kind) -> str:
        return NOTES[self.align] if kind == "clip" else ""

    def crops_name(self, kind: Kind) -> str:
        return self.align if kind == "clip" else ""
