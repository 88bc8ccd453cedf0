"""A reader that gives a clip both in colour, for a network, and as views of its motion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Self, get_args

import numpy as np
from pydantic import Field

from graslab.imaging.shapes import LUMA
from graslab.steps.decoded import Decoded, Kind
from graslab.steps.factors import Factor, Output, Point
from graslab.steps.parameters import Frames, FramesDescription, PictureDescription, View
from graslab.steps.read.colour import Colour
from graslab.steps.read.views import Alignment, Views

OF_A_CLIP = (*get_args(View), *get_args(FramesDescription))


class ColourAndViews(Colour):
    """A reader that gives pictures as `Colour` does, and adds to a clip's frames its `Views`.

    Attributes:
        align: Which views of a clip to give, as for `Views`.
        descriptions: The representations that are wanted. Only the views among them are computed,
            and by default all are.
    """

    of_parts: ClassVar = Views.of_parts
    frames: Frames = 8
    align: Alignment = "choose"
    descriptions: tuple[PictureDescription | FramesDescription | View, ...] | None = Field(
        None, min_length=1
    )

    def read(self, sample: Decoded) -> Output:
        if sample.kind != "clip":
            return self.pictures_of(sample)
        return next(self.read_windows(sample, [slice(0, len(sample.values))]))

    def read_windows(self, sample: Decoded, windows: Sequence[slice]) -> Iterator[Output]:
        """Yield the colour frames and the grey views of each window of a clip."""
        for window, views in zip(windows, self._views_of(sample, windows), strict=True):
            frames = self.pictures_of(replace(sample, values=sample.values[window]))
            yield {Factor(): frames, **views}

    def _views_of(self, clip: Decoded, windows: Sequence[slice]) -> Iterator[Point]:
        wanted = [name for name in self.descriptions or OF_A_CLIP if name in get_args(View)]
        if not wanted:
            yield from ({} for _ in windows)
            return
        grey = replace(clip, values=np.stack([frame @ LUMA for frame in clip.values]))
        for views in Views(align=self.align, descriptions=wanted).read_windows(grey, windows):
            # An alignment from a file gives one view, which follows the actor.
            yield views if isinstance(views, dict) else {Factor(description="track"): views}

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        selected = [name for name in descriptions if name in OF_A_CLIP]
        return self.with_parameters(descriptions=selected) if selected else self

    def note(self, kind: Kind) -> str:
        return Views(align=self.align).note(kind)

    def crops_name(self, kind: Kind) -> str:
        return Views(align=self.align).crops_name(kind)
