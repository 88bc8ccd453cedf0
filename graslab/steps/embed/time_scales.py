"""A series at several time scales: the second moments of its windows' rectified spectra."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from graslab.arrays import Array
from graslab.geometry.moments import log_cholesky, log_euclidean, moments_in_parts
from graslab.imaging.clips import resampled

WINDOW = 7  # time steps, which lie a dilation apart
DILATIONS = (1, 2, 3, 5, 8, 14, 24, 41, 70, 119, 202, 343)  # the powers of 1.7
MEASURES, STAGES = 2 * WINDOW + 1, 4
FAINT, LEAST_AMPLITUDE = 0.05, 1e-4  # as shares of the series' amplitude, and of the gallery's
MOST_WINDOWS = 4096  # at one dilation
SCALE_FLOOR, STAGE_FLOOR = 0.001, 0.003  # below which differences count for little

# The orthonormal cosine transform of a window.
COSINES = np.cos(np.pi / WINDOW * np.outer(np.arange(WINDOW), np.arange(WINDOW) + 0.5))
COSINES = (COSINES / np.linalg.norm(COSINES, axis=1, keepdims=True)).astype(np.float32)


def dilations_within(length: int) -> list[int]:
    """Those whose windows fit so many time steps, and the first in any case."""
    return [dilation for dilation in DILATIONS if (WINDOW - 1) * dilation < length] or [1]


def spectra(series: Array, dilation: int) -> Array:
    """The cosine coefficients of windows: (..., steps, channels) -> (..., channels, 7, windows).

    Past its ends, a series is constant. Wide windows change slowly, so some are skipped; an odd
    stride keeps both phases of a zigzag.
    """
    steps = series.shape[-2]
    stride = max(dilation // 2, steps // MOST_WINDOWS) | 1
    offsets = dilation * (np.arange(WINDOW) - WINDOW // 2)
    times = (offsets[:, None] + np.arange(0, steps, stride)).clip(0, steps - 1)
    return COSINES @ series.mT.take(times, axis=-1)


def window_measures(series: Array, dilation: int) -> Array:
    """Two forms of each window: (batch, steps, channels) -> (2, batch, channels, 15, windows).

    The first is its rectified coefficients. The second is its shape, whatever its amplitude: the
    same without the level and over the amplitude, with those two beside them. Each ends in a 1.
    """
    coefficients = spectra(series, dilation)
    level, waves = coefficients[..., :1, :], coefficients[..., 1:, :]
    amplitude = np.sqrt(np.mean(waves**2, axis=-2, keepdims=True))
    amplitude += FAINT * amplitude.mean(axis=-1, keepdims=True) + LEAST_AMPLITUDE
    ones = np.ones_like(level)
    sizes = [*_rectified(coefficients), ones]
    shapes = [*_rectified(waves / amplitude), np.log(amplitude) / 2, level / 2, ones]
    return np.stack([np.concatenate(form, axis=-2) for form in (sizes, shapes)])


def scales(batch: Sequence[Array], length: int) -> Array:
    """Their log second moments at each series' own rate: (2 dilations, batch, values)."""
    places_of_length = defaultdict(list)
    for place, series in enumerate(batch):
        places_of_length[len(series)].append(place)
    dilations, channels = dilations_within(length), batch[0].shape[1]
    moments = np.empty((len(dilations), 2, len(batch), channels, MEASURES, MEASURES))
    for places in places_of_length.values():
        alike = np.array([batch[place] for place in places], np.float32)
        for k, dilation in enumerate(dilations):
            measures = window_measures(alike, dilation)
            moments[k][:, places] = measures @ measures.mT / measures.shape[-1]
    return log_euclidean(moments, SCALE_FLOOR).reshape(2 * len(dilations), len(batch), -1)


def stages(batch: Sequence[Array], length: int) -> Array:
    """The same about four times along each series, resampled to this length. Shapes are alike."""
    alike = np.array([x if len(x) == length else resampled(x, length) for x in batch], np.float32)
    dilations = dilations_within(length)
    moments = np.stack([moments_in_parts(window_measures(alike, d), STAGES) for d in dilations])
    return log_cholesky(moments, STAGE_FLOOR).reshape(2 * len(dilations), len(batch), -1)


def _rectified(values: Array) -> tuple[Array, Array]:
    """The roots of their positive parts, and of their negative parts."""
    roots = np.sqrt(abs(values))
    positive = roots * (values > 0)
    return positive, roots - positive
