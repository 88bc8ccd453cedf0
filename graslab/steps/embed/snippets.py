"""Movement as a product of manifolds, by delay embedding.

A snippet is a few time steps laid end to end, so the snippets of a sample form a Hankel matrix.
"""

from collections.abc import Sequence
from functools import cache
from math import ceil
from typing import Any, ClassVar, Self, get_args

import numpy as np
from pydantic import Field, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry.bases import leading_bases
from graslab.geometry.spd import log_moments
from graslab.geometry.tiling import in_parallel, slices
from graslab.imaging.clips import resampled
from graslab.steps.abilities import Blend
from graslab.steps.base import Embedding, Survey
from graslab.steps.embed import time_scales
from graslab.steps.factors import Factor, Output
from graslab.steps.parameters import Frames, SeriesDescription, Side, View

_ALL, _CHEAP = get_args(SeriesDescription), ("spans", "moments", "course", "rhythm")
_CHOSEN_TOGETHER = [
    _ALL,
    ("scales", "stages", "moments"),
    ("scales", "stages"),
    ("scales",),
    ("stages",),
    ("scales", "stages", "course"),
    ("scales", "stages", "rhythm"),
    _CHEAP,
    ("spans", "moments"),
    ("course",),
]
MOST_CHANNELS = 10  # of more, what each does alone says little, and costs much
# Within a half, snippets are short: their length, their spacing and the dimension of their span.
CLIP_HALF, SERIES_HALF = (2, 2, 4), (3, 2, 3)
MOST_VALUES = 64  # in a snippet whose second moments are taken
MOMENT_FLOOR = 0.01  # of the gallery's variance: smaller movements count as none
RHYTHM_SNIPPET, MOST_SNIPPETS = 12, 20_000
LEAST_STEPS, SERIES_AT_ONCE = 4, 24


def snippets(rows: Array, length: int, spacing: int) -> Array:
    """(..., steps, n) -> (..., count, length n). They shrink to fit a short series."""
    steps = rows.shape[-2]
    length = min(length, steps)
    widest_spacing = max(1, (steps - 1) // max(1, length - 1))
    offsets = min(spacing, widest_spacing) * np.arange(length)
    count = steps - offsets[-1]
    starts = np.arange(0, count, ceil(count / MOST_SNIPPETS))
    return rows.take(starts[:, None] + offsets, axis=-2).reshape(*rows.shape[:-2], len(starts), -1)


def halves(rows: Array) -> Array:
    """The first, middle and last half: (..., steps, n) -> (..., 3, steps / 2, n)."""
    steps = rows.shape[-2]
    length = max(1, steps // 2)
    starts = np.array([0, steps // 4, steps - length])
    return rows.take(starts[:, None] + np.arange(length), axis=-2)


def leading_span(rows: Array, dimension: int) -> Array:
    """Of at most half the dimension of the rows' space, so that two spans need not meet."""
    dimension = max(1, min(dimension, rows.shape[-1] // 2, rows.shape[-2]))
    return leading_bases(rows.mT, dimension).astype(np.float32)


class Snippets(Embedding):
    """The leading span of a delay embedding, in which frames' order counts but not phase.

    Spans within three halves keep the order of an action that happens once. A series has six
    descriptions for a gallery to choose among:

    - `spans`: those spans, of its values, of the same less their mean, and of its velocities;
    - `moments`: the second moments of the same snippets;
    - `course`: the whole series, resampled;
    - `rhythm`: the second moments of long snippets, at the series' own rate;
    - `scales`: those of each channel's short spectra, at every time scale; see `time_scales`;
    - `stages`: the same, about four times along the series.

    A series of more than ten channels has the last two only if it is given no others.

    Attributes:
        snippet: How many frames form one column of the delay embedding.
        spacing: The delay between those frames.
        dimension: The leading directions to keep.
        halves: Whether to add the spans of the halves.
        frames: The length that a series is resampled to.
        length: The time steps of a usual series, which bound its time scales. By default, the
            gallery's median.
        descriptions: The representations of a series that the gallery chooses among.
    """

    takes = ("clip", "series")
    blends: ClassVar[tuple[Blend, ...]] = tuple(dict.fromkeys(n, 1) for n in _CHOSEN_TOGETHER)
    of_parts: ClassVar = _CHEAP  # on windows, the other two add half a point at thrice the cost
    snippet: Side = 4
    spacing: Side = 3
    dimension: Side = 8
    halves: bool = True
    frames: Frames = 32
    length: PositiveInt | None = None
    descriptions: tuple[SeriesDescription | View, ...] = Field(_ALL, min_length=1)

    def adapted(self, gallery: Survey) -> Self:
        if gallery.kind != "series" or self.length:
            return self
        return self.with_parameters(length=int(np.median(list(map(len, gallery.arrays)))))

    def narrowed(self, descriptions: Sequence[str]) -> Self:
        names = [description.rpartition("/")[2] for description in descriptions]
        own = [name for name in names if name in _ALL]
        return self.with_parameters(descriptions=own) if own else self

    @property
    def _wanted(self) -> Sequence[str]:
        """The key is shared with the reader of clips, whose names do not count here."""
        return [name for name in self.descriptions if name in _ALL] or _ALL

    def embed(self, array: Array) -> Output:
        return self.embed_all([array])[0]

    def embed_all(self, arrays: Sequence[Array]) -> list[Output]:
        if arrays[0].ndim > 2:
            return [self._spans(clip.reshape(len(clip), -1), CLIP_HALF) for clip in arrays]
        batches = [arrays[some] for some in slices(len(arrays), SERIES_AT_ONCE)]
        return [point for points in in_parallel(self._of_series, batches) for point in points]

    def _spans(self, rows: Array, half: tuple[int, int, int]) -> Arrays:
        whole = snippets(rows, self.snippet, self.spacing)
        spans = {"snippets": leading_span(whole, self.dimension)}
        if self.halves:
            length, spacing, dimension = half
            spans["halves"] = leading_span(halves(snippets(rows, length, spacing)), dimension)
        return spans

    def _of_series(self, batch: Sequence[Array]) -> list[Output]:
        """Until the end, each array has a first axis for the batch."""
        frames, active = max(LEAST_STEPS, self.frames), list(map(_unpadded, batch))
        courses = np.stack([resampled(series, frames) for series in active])
        # A velocity is the change over one spacing, which makes it about as large as a position.
        velocities = self.spacing * np.gradient(courses, axis=1)
        movement = np.stack([courses, courses - courses.mean(axis=1)[:, None], velocities], axis=1)
        found: dict[Factor, Any] = {}
        if "spans" in self._wanted:
            for name, spans in self._spans(movement, SERIES_HALF).items():
                by_series = spans.reshape(len(batch), -1, *spans.shape[-2:])
                found[Factor(name, "spans", "subspaces")] = by_series
        if "moments" in self._wanted:
            moments = _moments(movement, self.snippet, self.spacing, by_halves=self.halves)
            parts = moments.reshape(len(batch), -1, moments.shape[-1]).swapaxes(0, 1)
            found |= {Factor(str(k), "moments", "vectors"): part for k, part in enumerate(parts)}
        if "course" in self._wanted:
            wholes = [np.float32(resampled(series, frames)).ravel() for series in batch]
            found[Factor("", "course", "vectors")] = wholes
        if "rhythm" in self._wanted:
            spacing = 1 if courses.shape[2] * RHYTHM_SNIPPET <= MOST_VALUES else 2
            found[Factor("", "rhythm", "vectors")] = [
                _moments(series if len(series) > frames else course, RHYTHM_SNIPPET, spacing)
                for series, course in zip(active, courses, strict=True)
            ]
        if courses.shape[2] <= MOST_CHANNELS or not found:
            found |= self._at_time_scales(batch)
        return [{factor: stack[k] for factor, stack in found.items()} for k in range(len(batch))]

    def _at_time_scales(self, batch: Sequence[Array]) -> dict[Factor, Array]:
        """Two factors for each dilation."""
        ways = {"scales": time_scales.scales, "stages": time_scales.stages}
        return {
            Factor(str(k), name, "vectors"): vectors
            for name, describe in ways.items()
            if name in self._wanted
            for k, vectors in enumerate(describe(batch, self.length or self.frames))
        }


def _moments(rows: Array, snippet: int, spacing: int, by_halves: bool = False) -> Array:
    """The snippets' log second moments. Wide rows are first narrowed, and make shorter snippets."""
    if rows.shape[-1] > MOST_VALUES:
        rows = rows @ _narrowing(rows.shape[-1])
    parts = snippets(rows, min(snippet, MOST_VALUES // rows.shape[-1]), spacing)
    return log_moments(halves(parts) if by_halves else parts, MOMENT_FLOOR)


@cache
def _narrowing(width: int) -> Array:
    """A fixed random projection, which keeps distances roughly (Johnson and Lindenstrauss)."""
    signs = np.random.PCG64(0).random_raw((width, MOST_VALUES)) % 2  # the same in every NumPy
    return (2.0 * signs - 1) / np.sqrt(width)


def _unpadded(series: Array) -> Array:
    """Without the repeated rows that pad a series to a length, or stand for idle time."""
    moves = np.flatnonzero((series[1:] != series[:-1]).any(axis=1))
    return series[moves[0] : moves[-1] + 2] if len(moves) else series
