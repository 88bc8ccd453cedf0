"""A picture or a clip as the spans of a pretrained network's tokens."""

from collections.abc import Sequence
from typing import ClassVar, Self, get_args

import numpy as np
from pydantic import Field

from graslab.arrays import Array
from graslab.errors import UserError
from graslab.geometry.bases import leading_bases
from graslab.geometry.vectors import unit_rows
from graslab.imaging.registration import resize
from graslab.imaging.shapes import is_rgb
from graslab.networks import clip_spans
from graslab.networks.network import Pretrained, in_batches
from graslab.networks.network_families import tokens
from graslab.steps.abilities import Blend
from graslab.steps.base import Embedding, Survey
from graslab.steps.decoded import Kind
from graslab.steps.embed.appearance import Appearance
from graslab.steps.factors import Factor, Point
from graslab.steps.parameters import FramesDescription, PictureDescription, Side, View
from graslab.steps.read.colour_and_views import OF_A_CLIP, ColourAndViews
from graslab.steps.read.picture import Picture

FROM_NETWORK = ("last", "middle", "token")
OF_A_PICTURE = get_args(PictureDescription)
MIDDLE_DEPTH = 2 / 3
LAST, MIDDLE = Factor("", "last", "subspaces"), Factor("", "middle", "subspaces")


class Tokens(Pretrained, Embedding):
    """The subspaces that a vision transformer's patch tokens span. It needs `graslab[deep]`.

    A picture has these representations, of which one pass through the network gives three:

    - `last`: the leading span of the last layer's patch tokens;
    - `middle`: that span two thirds of the way through, where shape counts for more than meaning;
    - `token`: the class token, at length 1;
    - `cells`, `histogram`: as in `Appearance`.

    A clip has these:

    - `look`: the leading span of the last layer's patch tokens, over all the frames that are read;
    - `move`: that span once each patch's mean over time is taken off, which removes what is still;
    - `whole`, `box`, `track`, `camera`: the motion in each of its `Views`, as in `gpm-plus`.

    Attributes:
        model: A vision transformer with a class token, named as for `Network`.
        dimension: The dimension of the last layer's span. The middle layer's has half of it.
        descriptions: The representations that cross-validation selects among. By default they are
            all offered, but `histogram` only if the gallery has colour.
    """

    takes = ("image", "clip")
    reads_with: ClassVar = ColourAndViews
    geometries = ("subspaces", "vectors")
    blends: ClassVar[tuple[Blend, ...]] = (
        {"last": 1, "middle": 1, "token": 0.5, "cells": 0.5, "histogram": 0.25},
        {"last": 1, "token": 2, "histogram": 0.5},
        {"last": 1, "middle": 1},
        *clip_spans.BLENDS,
    )
    dimension: Side = 16
    descriptions: tuple[PictureDescription | FramesDescription | View, ...] | None = Field(
        None, min_length=1
    )

    def adapted(self, gallery: Survey) -> Self:
        if self.descriptions:
            self._check_descriptions(gallery.kind)
        if self.descriptions or gallery.kind == "clip":
            return self
        has_colour = any(np.ptp(picture, axis=-1).any() for picture in gallery.arrays)
        count = 5 if has_colour else 4  # the last, `histogram`, needs colour
        return self.with_parameters(descriptions=OF_A_PICTURE[:count])

    def _check_descriptions(self, kind: Kind) -> None:
        offered = OF_A_CLIP if kind == "clip" else OF_A_PICTURE
        for name in self.descriptions or ():
            if name not in offered:
                raise UserError(
                    f"'descriptions' names '{name}', but these samples have the representations "
                    f"{', '.join(offered)}."
                )

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        offered = [name for name in descriptions if name in (*OF_A_PICTURE, *OF_A_CLIP)]
        return self.with_parameters(descriptions=offered) if offered else self

    def embed(self, array: Array) -> Point:
        return self.embed_all([array])[0]

    def embed_all(self, arrays: Sequence[Array]) -> list[Point]:
        if arrays[0].ndim > 3:  # the reader gives each clip's colour frames, and then its views
            points = [
                self._embed_frames(a) if is_rgb(a) else clip_spans.motion_spans(a) for a in arrays
            ]
        else:
            points = self._embed_pictures(arrays)
        stored = []
        for point in points:
            wanted = [f for f in point if not f.description or self._wants(f.description)]
            stored.append({factor: point[factor].astype(np.float16) for factor in wanted})
        return stored

    def _wants(self, *names: str) -> bool:
        """Tell whether any of the named representations is to be computed."""
        return not self.descriptions or any(name in self.descriptions for name in names)

    def _embed_frames(self, frames: Array) -> Point:
        if not self._wants(*get_args(FramesDescription)):
            return {}
        layers = [tokens(self.folder, b, [1], self.precision)[0] for b in in_batches([frames])]
        return clip_spans.token_spans(np.concatenate(layers)[:, 1:], self.dimension)

    def _embed_pictures(self, pictures: Sequence[Array]) -> list[Point]:
        points: list[Point] = []
        for batch in in_batches(pictures):
            points += (
                self._embed_batch(batch) if self._wants(*FROM_NETWORK) else [{} for _ in batch]
            )
        others = [name for name in OF_A_PICTURE if name not in FROM_NETWORK and self._wants(name)]
        if others:
            appearance = Appearance(descriptions=others)
            size = Picture().size
            for point, picture in zip(points, pictures, strict=True):
                point |= appearance.embed(resize(picture, size))
        return points

    def patch_points(self, array: Array) -> tuple[list[Point], tuple[int, int]]:
        """Embed a picture once for each patch, with only that patch's token spanning the subspace.

        Scoring the results shows which patches support a class. Under the projection kernel, a
        class's score is then x'Mx plus a constant, where M sums the gallery's projectors by their
        weights for that class. Here x is the patch's token less the picture's mean token, so what
        all the patches share counts for none of them. The last layer is used, unless only the
        middle one was selected.
        """
        whole = self.embed(array)
        factor, depth = (MIDDLE, MIDDLE_DEPTH) if LAST not in whole else (LAST, 1)
        if factor not in whole:
            raise UserError(
                "the representations that cross-validation selected do not use the network's "
                "patches, so no heat map can be drawn."
            )
        (layer,) = tokens(self.folder, array[None], [depth], self.precision)
        deviations = layer[0, 1:] - layer[0, 1:].mean(axis=0)
        count = len(deviations)
        bases = np.zeros((count, *whole[factor].shape), np.float32)
        bases[..., 0] = deviations / (np.linalg.norm(deviations, axis=1).max() or 1)
        height, width = array.shape[:2]
        rows = round((count * height / width) ** 0.5)
        return [whole | {factor: basis} for basis in bases], (rows, count // rows)

    def _embed_batch(self, pictures: Array) -> list[Point]:
        """Run the network on a batch, and return each picture's spans of tokens and class token."""
        last, middle = tokens(self.folder, pictures, (1, MIDDLE_DEPTH), self.precision)
        stacks = {
            LAST: _span(last[:, 1:], self.dimension),
            MIDDLE: _span(middle[:, 1:], max(1, self.dimension // 2)),
            Factor("", "token", "vectors"): unit_rows(last[:, 0]),
        }
        return [
            {factor: stack[k] for factor, stack in stacks.items()} for k in range(len(pictures))
        ]


def _span(patches: Array, dimension: int) -> Array:
    """Return a basis of each picture's leading subspace of patch tokens.

    The shapes are (count, patches, width) -> (count, width, dimension). The dimension is at most
    half the width.
    """
    return leading_bases(patches.mT, min(dimension, patches.shape[-1] // 2))
