"""Representations of a series at several time scales, by the spectra of short windows.

Each is made of the second moments of the windows' rectified spectra. A time scale is a dilation,
which is the number of time steps between two neighbouring values of a window.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from graslab.arrays import Array
from graslab.geometry.moments import log_cholesky, log_euclidean, moments_in_parts
from graslab.imaging.clips import resampled

WINDOW = 7  # the time steps in a window, which lie a dilation apart
DILATIONS = (1, 2, 3, 5, 8, 14, 24, 41, 70, 119, 202, 343)  # the powers of 1.7
MEASURES = 2 * WINDOW + 1
STAGES = 4
# These two are added to each window's amplitude, so that dividing by it does not magnify noise.
FAINT = 0.05  # as a share of the series' amplitude
LEAST_AMPLITUDE = 1e-4  # as a share of the gallery's amplitude
MOST_WINDOWS = 4096  # at one dilation
# Second moments below which differences count for little.
SCALE_FLOOR = 0.001
STAGE_FLOOR = 0.003

# The orthonormal cosine transform of a window.
COSINES = np.cos(np.pi / WINDOW * np.outer(np.arange(WINDOW), np.arange(WINDOW) + 0.5))
COSINES = (COSINES / np.linalg.norm(COSINES, axis=1, keepdims=True)).astype(np.float32)


def dilations_within(length: int) -> list[int]:
    """List the dilations (spacings of a window's values) whose windows fit in `length` steps.

    If none fits, the list holds only dilation 1.
    """
    return [dilation for dilation in DILATIONS if (WINDOW - 1) * dilation < length] or [1]


def spectra(series: Array, dilation: int) -> Array:
    """Compute the cosine coefficients of a series' windows at one dilation.

    The shape goes from (..., steps, channels) to (..., channels, 7, windows). A series is taken to
    be constant past its ends. Wide windows change slowly, so some are skipped; an odd stride keeps
    both phases of a zigzag.
    """
    steps = series.shape[-2]
    stride = max(dilation // 2, steps // MOST_WINDOWS) | 1
    offsets = dilation * (np.arange(WINDOW) - WINDOW // 2)
    times = (offsets[:, None] + np.arange(0, steps, stride)).clip(0, steps - 1)
    return COSINES @ series.mT.take(times, axis=-1)


def window_measures(series: Array, dilation: int) -> Array:
    """Compute two feature vectors for each window of each channel, at one dilation.

    The first is the window's rectified cosine coefficients. The second describes its shape at any
    amplitude: the rectified coefficients without the level and divided by the amplitude, followed
    by the log amplitude and the level. Each vector ends in a 1.

    The shape goes from (batch, steps, channels) to (2, batch, channels, 15, windows).
    """
    coefficients = spectra(series, dilation)
    level = coefficients[..., :1, :]
    waves = coefficients[..., 1:, :]
    amplitude = np.sqrt(np.mean(waves**2, axis=-2, keepdims=True))
    amplitude += FAINT * amplitude.mean(axis=-1, keepdims=True) + LEAST_AMPLITUDE
    ones = np.ones_like(level)
    sizes = [*_rectified(coefficients), ones]
    shapes = [*_rectified(waves / amplitude), np.log(amplitude) / 2, level / 2, ones]
    return np.stack([np.concatenate(form, axis=-2) for form in (sizes, shapes)])


def scales(batch: Sequence[Array], length: int) -> Array:
    """Describe each series by the statistics of its short-window spectra, at several time scales.

    The statistics are the matrix logarithms of the second moments of `window_measures`, over all
    the windows of each channel. The series are not resampled. A time scale, or dilation, is used
    only if its windows fit into `length` steps. The result is (2 x dilations, batch, values).
    """
    places_of_length = defaultdict(list)
    for place, series in enumerate(batch):
        places_of_length[len(series)].append(place)
    dilations = dilations_within(length)
    channels = batch[0].shape[1]
    moments = np.empty((len(dilations), 2, len(batch), channels, MEASURES, MEASURES))
    for places in places_of_length.values():
        stack = np.array([batch[place] for place in places], np.float32)
        for k, dilation in enumerate(dilations):
            measures = window_measures(stack, dilation)
            moments[k][:, places] = measures @ measures.mT / measures.shape[-1]
    return log_euclidean(moments, SCALE_FLOOR).reshape(2 * len(dilations), len(batch), -1)


def stages(batch: Sequence[Array], length: int) -> Array:
    """Describe each series by the statistics of its short-window spectra around four times in it.

    The statistics are the second moments of `window_measures`, in log-Cholesky coordinates, at each
    time scale, or dilation. Each series is first resampled to `length` steps. The result is
    (2 x dilations, batch, values).
    """
    of_one_length = [x if len(x) == length else resampled(x, length) for x in batch]
    stack = np.array(of_one_length, np.float32)
    dilations = dilations_within(length)
    moments = np.stack([moments_in_parts(window_measures(stack, d), STAGES) for d in dilations])
    return log_cholesky(moments, STAGE_FLOOR).reshape(2 * len(dilations), len(batch), -1)


def _rectified(values: Array) -> tuple[Array, Array]:
    """Return the square roots of the values' positive parts, and of their negative parts."""
    roots = np.sqrt(abs(values))
    positive = roots * (values > 0)
    return positive, roots - positive
