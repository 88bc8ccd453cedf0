"""A reader that gives several views of a clip, among which cross-validation can select."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import Field

from graslab.arrays import Array
from graslab.imaging import activity, clips, drift
from graslab.imaging.registration import cut
from graslab.imaging.shapes import check_axes
from graslab.steps.base import Reader
from graslab.steps.decoded import Decoded, Kind
from graslab.steps.factors import Factor, Output
from graslab.steps.parameters import PATCHES, Frames, Patch, SeriesDescription, Size, View
from graslab.steps.read.pixels import ALIGNMENTS, window_track

Alignment = Literal["choose", "none", "box", "auto", "hand", "boxes"]
VIEWS = {"choose": list(get_args(View)), "none": ["whole"], "box": ["box"], "auto": ["track"]}
NOTES = ALIGNMENTS | {"choose": "", "box": "the one box that holds the motion"}


class Views(Reader):
    """A reader that trims and steadies a clip, and offers several views of it for selection.

    The idle time at either end and the camera's drift are removed. Cross-validation on the gallery
    then selects among these views:

    - `whole`: the whole frame, resampled in time;
    - `box`: the one box that holds all the motion, resampled in time;
    - `track`: a box that follows the actor through the middle frames;
    - `camera`: the drift itself, in case that is what tells the classes apart.

    A series is left as it is.

    Attributes:
        size: The width and height of each view, in pixels.
        frames: The number of frames in each view.
        align: Which views to give. `choose` offers them all. `none` gives only `whole`, `box` only
            `box`, and `auto` only `track`. `hand` and `boxes` follow an alignment from a file.
        patch: The part of each view to keep: a name, or its left, top, right and bottom as
            fractions.
        trim: Whether to leave out the idle time before and after the action.
        steady: Whether to undo the camera's drift.
        descriptions: The views that `choose` offers. If this names no view, all are offered.
    """

    takes = ("clip", "series")
    # Only this view suits windows, as the others stretch any input over one box and one length.
    of_parts: ClassVar = ("track",)
    size: Size = (32, 32)
    frames: Frames = 32
    align: Alignment = "choose"
    patch: Patch = PATCHES["face"]
    trim: bool = True
    steady: bool = True
    descriptions: tuple[View | SeriesDescription, ...] | None = Field(None, min_length=1)

    def read(self, sample: Decoded) -> Output:
        return next(self.read_windows(sample, [slice(0, len(sample.values))]))

    def read_windows(self, sample: Decoded, windows: Sequence[slice]) -> Iterator[Output]:
        """Yield the views of each window of a long clip, or each window of a series unchanged.

        While the camera is still, the windows share the search for drift and for change, and the
        shrinking of whole frames.
        """
        if sample.kind == "series":
            yield from (sample.values[window] for window in windows)
            return
        frames = sample.values
        check_axes(frames, "clip", 3)
        if self.align not in VIEWS:
            for window in windows:
                yield self._tracked(replace(sample, values=frames[window]), self.align)
            return
        frames = frames if frames.min() >= 0 else frames - frames.min()
        rough_path = drift.followed_path(frames) if self.steady else np.zeros((len(frames), 2))
        shared_changes = cache(lambda: activity.changes(frames))
        shared_whole = cache(lambda: clips.crop(frames, clips.whole_frames(frames), self.size))
        for window in windows:
            path = drift.camera_path(frames[window], rough_path[window])
            scene, corners = drift.steadied(frames[window], path)
            is_still = not corners.any()
            steps = slice(window.start, window.stop - 1)  # from each of its frames to the next
            change = shared_changes()[steps] if is_still else activity.changes(scene)
            active = activity.active_frames(change) if self.trim else slice(None)
            views = {}
            if "whole" in self._offered and is_still:
                views["whole"] = self._resampled(shared_whole()[window][active])
            elif "whole" in self._offered:
                corner = np.median(corners[active], axis=0)
                views["whole"] = self._in_box(scene[active], np.r_[corner, corner + _size(frames)])
            if "box" in self._offered:
                box = activity.motion_box(change) * np.tile(_size(scene), 2)
                views["box"] = self._in_box(scene[active], box)
            if "track" in self._offered:
                views["track"] = self._tracked(Decoded("clip", scene[active]), "auto")
            if "camera" in self._offered:
                views["camera"] = clips.resampled(drift.compass(path), self.frames)
            yield {Factor(description=name): view for name, view in views.items()}

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        views = [name for name in descriptions if name in self._offered]
        return self.with_parameters(descriptions=views) if views else self

    @property
    def _offered(self) -> list[str]:
        """The names of the views that this reader computes."""
        names = [name for name in VIEWS.get(self.align, []) if self.steady or name != "camera"]
        requested = [name for name in names if name in (self.descriptions or names)]
        return requested or names

    def _in_box(self, frames: Array, box: Array) -> Array:
        track = np.column_stack([np.arange(len(frames)), np.tile(box, (len(frames), 1))])
        return self._resampled(clips.crop(frames, track, self.size))

    def _resampled(self, cropped: Array) -> Array:
        return cut(clips.resampled(cropped, self.frames), self.patch)

    def _tracked(self, clip: Decoded, align: str) -> Array:
        track = clips.middle(window_track(clip, align), self.frames)
        return cut(clips.crop(clip.values, track, self.size), self.patch)

    def note(self, kind: Kind) -> str:
        return NOTES[self.align] if kind == "clip" else ""

    def crops_name(self, kind: Kind) -> str:
        return self.align if kind == "clip" else ""


def _size(frames: Array) -> tuple[int, int]:
    _, height, width = frames.shape
    return width, height
