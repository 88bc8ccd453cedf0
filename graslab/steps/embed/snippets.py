"""Movement as a product of manifolds, made of snippets: a few moments, end to end."""

from functools import cache
from typing import Literal

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.geometry.bases import leading_bases
from graslab.geometry.spd import log_moments
from graslab.imaging.clips import resampled
from graslab.steps.base import Embedding
from graslab.steps.factors import DESCRIPTION
from graslab.steps.parameters import Frames, Side

Description = Literal["spans", "moments", "course", "rhythm"]
# Within a half, snippets are short: their length, their spacing and the dimension of their span.
CLIP_HALF, SERIES_HALF = (2, 2, 4), (3, 2, 3)
MOST_VALUES = 64  # in a snippet whose second moments are taken
MOMENT_FLOOR = 0.01  # of the gallery's variance: smaller movements count as none
RHYTHM_SNIPPET, MOST_SNIPPETS = 12, 20_000
LEAST_MOMENTS = 4


def snippets(rows: Array, length: int, spacing: int, most: int = MOST_SNIPPETS) -> Array:
    """(..., moments, n) -> (..., count, length n). They close up where there are few moments."""
    moments = rows.shape[-2]
    length = min(length, moments)
    spacing = min(spacing, max(1, (moments - 1) // max(1, length - 1)))
    count = moments - (length - 1) * spacing
    starts = np.arange(0, count, -(-count // most))
    taken = rows.take(starts[:, None] + spacing * np.arange(length), axis=-2)
    return taken.reshape(*rows.shape[:-2], len(starts), -1)


def halves(rows: Array) -> Array:
    """The first, middle and last half: (..., moments, n) -> (..., 3, moments / 2, n)."""
    moments = rows.shape[-2]
    length = max(1, moments // 2)
    starts = np.array([0, moments // 4, moments - length])
    return rows.take(starts[:, None] + np.arange(length), axis=-2)


def leading_span(rows: Array, dimension: int) -> Array:
    """Of at most half the dimension of the rows' space, so that two spans need not meet."""
    dimension = max(1, min(dimension, rows.shape[-1] // 2, rows.shape[-2]))
    return leading_bases(rows.mT, dimension).astype(np.float32)


class Snippets(Embedding):
    """The leading span of the snippets, in which the order of frames counts but not the phase;
    and spans within three halves, which keep the order of an action that happens once.

    A series has more descriptions, for a gallery to choose among: those `spans`, of its values,
    of the same less their mean and of its velocities; their second `moments`; its whole `course`;
    and its `rhythm`, which is the second moments of snippets at its own rate.

    Attributes:
        snippet: The frames in one.
        spacing: The step between them.
        dimension: The leading directions to keep.
        halves: Whether to add the spans of the halves.
        frames: The length that a series is resampled to.
        descriptions: Those of a series that are on offer.
    """

    takes = ("clip", "series")
    snippet: Side = 4
    spacing: Side = 3
    dimension: Side = 8
    halves: bool = True
    frames: Frames = 32
    descriptions: tuple[Description, ...] = Field(
        ("spans", "moments", "course", "rhythm"), min_length=1
    )

    def embed(self, array: Array) -> Arrays:
        if array.ndim == 2:
            return self._of_series(array)
        return self._spans(array.reshape(len(array), -1), CLIP_HALF)

    def _spans(self, rows: Array, half: tuple[int, int, int]) -> Arrays:
        whole = leading_span(snippets(rows, self.snippet, self.spacing), self.dimension)
        if not self.halves:
            return {"snippets": whole}
        length, spacing, dimension = half
        parts = leading_span(halves(snippets(rows, length, spacing)), dimension)
        return {"snippets": whole, "halves": parts.reshape(-1, *parts.shape[-2:])}

    def _of_series(self, series: Array) -> Arrays:
        frames = max(LEAST_MOMENTS, self.frames)
        active = _unpadded(series)
        course = resampled(active, frames)
        # A velocity is the change over one spacing, which makes it about as large as a position.
        velocity = self.spacing * np.gradient(course, axis=0)
        movement = np.stack([course, course - course.mean(axis=0), velocity])
        found: Arrays = {}
        if "spans" in self.descriptions:
            spans = self._spans(movement, SERIES_HALF)
            found |= {f"spans{DESCRIPTION}{name}": span for name, span in spans.items()}
        if "moments" in self.descriptions:
            moments = _moments(movement, self.snippet, self.spacing, by_halves=self.halves)
            found |= {f"moments{DESCRIPTION}{k}": vector for k, vector in enumerate(moments)}
        if "course" in self.descriptions:
            found[f"course{DESCRIPTION}"] = resampled(series, frames).astype(np.float32).ravel()
        if "rhythm" in self.descriptions:
            own_rate = active if len(active) > frames else course
            spacing = 1 if series.shape[1] * RHYTHM_SNIPPET <= MOST_VALUES else 2
            (found[f"rhythm{DESCRIPTION}"],) = _moments(own_rate, RHYTHM_SNIPPET, spacing)
        return found


def _moments(rows: Array, snippet: int, spacing: int, by_halves: bool = False) -> Array:
    """A vector for each part. Wide rows are first narrowed, and make shorter snippets."""
    if rows.shape[-1] > MOST_VALUES:
        rows = rows @ _narrowing(rows.shape[-1])
    parts = snippets(rows, min(snippet, MOST_VALUES // rows.shape[-1]), spacing)
    vectors = log_moments(halves(parts) if by_halves else parts, MOMENT_FLOOR)
    return vectors.reshape(-1, vectors.shape[-1]).astype(np.float32)


@cache
def _narrowing(width: int) -> Array:
    """A fixed random projection, which keeps distances roughly (Johnson and Lindenstrauss)."""
    signs = np.random.PCG64(0).random_raw((width, MOST_VALUES)) % 2  # the same in every NumPy
    return (2.0 * signs - 1) / np.sqrt(width)


def _unpadded(series: Array) -> Array:
    """Without the repeated rows that pad a series to a length, or stand for idle time."""
    moves = np.flatnonzero((series[1:] != series[:-1]).any(axis=1))
    return series[moves[0] : moves[-1] + 2] if len(moves) else series
