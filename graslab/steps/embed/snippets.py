"""Embedding a clip or a series as a point on a product of manifolds, by delay embedding.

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

_ALL = get_args(SeriesDescription)
_CHEAP = ("spans", "moments", "course", "rhythm")
_COMBINATIONS = [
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
MOST_CHANNELS = 10  # with more channels, the spectra of each one say little and cost much
# The length and spacing of the short snippets within a half, and the dimension of their span.
CLIP_HALF = (2, 2, 4)
SERIES_HALF = (3, 2, 3)
MOST_VALUES = 64  # the most values in a snippet whose second moments are taken
MOMENT_FLOOR = 0.01  # movements below this share of the gallery's variance count as none
RHYTHM_SNIPPET = 12  # the time steps in a snippet of the representation `rhythm`
MOST_SNIPPETS = 20_000
LEAST_STEPS = 4
SERIES_AT_ONCE = 24


def snippets(rows: Array, length: int, spacing: int) -> Array:
    """Compute a delay embedding, each row of which joins `length` steps that lie `spacing` apart.

    The shape goes from (..., steps, n) to (..., count, length n). The length and the spacing shrink
    to fit a short series.
    """
    steps = rows.shape[-2]
    length = min(length, steps)
    widest_spacing = max(1, (steps - 1) // max(1, length - 1))
    offsets = min(spacing, widest_spacing) * np.arange(length)
    count = steps - offsets[-1]
    starts = np.arange(0, count, ceil(count / MOST_SNIPPETS))
    return rows.take(starts[:, None] + offsets, axis=-2).reshape(*rows.shape[:-2], len(starts), -1)


def halves(rows: Array) -> Array:
    """Take the first, the middle and the last half of a series, which overlap.

    The shape goes from (..., steps, n) to (..., 3, steps / 2, n).
    """
    steps = rows.shape[-2]
    length = max(1, steps // 2)
    starts = np.array([0, steps // 4, steps - length])
    return rows.take(starts[:, None] + np.arange(length), axis=-2)


def leading_span(rows: Array, dimension: int) -> Array:
    """Compute an orthonormal basis of the rows' leading singular subspace.

    Its dimension is at most half that of the rows' space, so that two spans need not intersect.
    """
    dimension = max(1, min(dimension, rows.shape[-1] // 2, rows.shape[-2]))
    return leading_bases(rows.mT, dimension).astype(np.float32)


class Snippets(Embedding):
    """An embedding of a clip or a series as the leading subspace of its delay embedding.

    A snippet is a few frames laid end to end. The span of all the snippets depends on the order of
    the frames, but not on the phase of a movement. Further spans, within the first, middle and last
    half, keep the order of an action that happens once.

    A series has six representations, among which cross-validation selects:

    - `spans`: those spans, for its values, for its values less their mean, and for its velocities;
    - `moments`: the second moments of the same snippets;
    - `course`: the whole series, resampled;
    - `rhythm`: the second moments of long snippets, at the series' own sampling rate;
    - `scales`: the second moments of each channel's short spectra, at several time scales;
    - `stages`: the same moments, taken around each of four times along the series.

    A series of more than ten channels gets `scales` and `stages` only if `descriptions` names no
    others.

    Attributes:
        snippet: How many frames form one snippet, which is one column of the delay embedding.
        spacing: The delay between the frames of a snippet.
        dimension: How many leading singular vectors to keep.
        halves: Whether to add the spans of the three halves.
        frames: The number of time steps that a series is resampled to.
        length: The number of time steps in a typical series, which limits the time scales. By
            default, the gallery's median.
        descriptions: The representations of a series to select among.
    """

    takes = ("clip", "series")
    blends: ClassVar[tuple[Blend, ...]] = tuple(dict.fromkeys(n, 1) for n in _COMBINATIONS)
    # On windows, `scales` and `stages` add half a point of accuracy at three times the cost.
    of_parts: ClassVar = _CHEAP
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
        selected = [name for name in names if name in _ALL]
        return self.with_parameters(descriptions=selected) if selected else self

    @property
    def _wanted(self) -> Sequence[str]:
        """The representations of a series that are to be computed.

        The reader `Views` shares the key `descriptions`, so the names of its views are ignored.
        """
        return [name for name in self.descriptions if name in _ALL] or _ALL

    def embed(self, array: Array) -> Output:
        return self.embed_all([array])[0]

    def embed_all(self, arrays: Sequence[Array]) -> list[Output]:
        if arrays[0].ndim > 2:
            return [self._spans(clip.reshape(len(clip), -1), CLIP_HALF) for clip in arrays]
        batches = [arrays[some] for some in slices(len(arrays), SERIES_AT_ONCE)]
        points: list[Output] = []
        for batch_points in in_parallel(self._embed_series, batches):
            points.extend(batch_points)
        return points

    def _spans(self, rows: Array, half: tuple[int, int, int]) -> Arrays:
        """Compute the leading subspace of a delay embedding and, if wanted, those of its halves."""
        whole = snippets(rows, self.snippet, self.spacing)
        spans = {"snippets": leading_span(whole, self.dimension)}
        if self.halves:
            length, spacing, dimension = half
            spans["halves"] = leading_span(halves(snippets(rows, length, spacing)), dimension)
        return spans

    def _embed_series(self, batch: Sequence[Array]) -> list[Output]:
        """Embed a batch of series. Until the end, each array has a first axis for the batch."""
        frames = max(LEAST_STEPS, self.frames)
        active = list(map(_unpadded, batch))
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
            rhythms = []
            for series, course in zip(active, courses, strict=True):
                longer = series if len(series) > frames else course
                rhythms.append(_moments(longer, RHYTHM_SNIPPET, spacing))
            found[Factor("", "rhythm", "vectors")] = rhythms
        if courses.shape[2] <= MOST_CHANNELS or not found:
            found |= self._at_time_scales(batch)
        points: list[Output] = []
        for k in range(len(batch)):
            points.append({factor: stack[k] for factor, stack in found.items()})
        return points

    def _at_time_scales(self, batch: Sequence[Array]) -> dict[Factor, Array]:
        """Compute the multi-scale spectral features of a batch of series, if they are wanted.

        Those are the representations `scales` and `stages`. Each has two vectors per time scale.
        """
        functions = {"scales": time_scales.scales, "stages": time_scales.stages}
        stacks = {}
        for name, compute in functions.items():
            if name in self._wanted:
                for k, vectors in enumerate(compute(batch, self.length or self.frames)):
                    stacks[Factor(str(k), name, "vectors")] = vectors
        return stacks


def _moments(rows: Array, snippet: int, spacing: int, by_halves: bool = False) -> Array:
    """Describe a series by the matrix logarithm of its delay embedding's second moments.

    The result is a vector. A snippet is a few time steps laid end to end. To keep one within
    `MOST_VALUES`, wide rows make shorter snippets, and the widest are first projected to fewer
    columns.
    """
    if rows.shape[-1] > MOST_VALUES:
        rows = rows @ _random_projection(rows.shape[-1])
    parts = snippets(rows, min(snippet, MOST_VALUES // rows.shape[-1]), spacing)
    return log_moments(halves(parts) if by_halves else parts, MOMENT_FLOOR)


@cache
def _random_projection(width: int) -> Array:
    """Make a fixed random projection, which roughly keeps distances (Johnson and Lindenstrauss)."""
    signs = np.random.PCG64(0).random_raw((width, MOST_VALUES)) % 2  # the same in every NumPy
    return (2.0 * signs - 1) / np.sqrt(width)


def _unpadded(series: Array) -> Array:
    """Trim the repeated rows at either end of a series, which are padding or idle time."""
    moves = np.flatnonzero((series[1:] != series[:-1]).any(axis=1))
    return series[moves[0] : moves[-1] + 2] if len(moves) else series
