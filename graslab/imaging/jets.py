"""Complex Gabor jets at chosen places, and the displacement between two (Wiskott et al. 1997)."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graslab.arrays import Array


def jets_at(image: Array, places: Array, banks: Sequence[Array]) -> Array:
    """Return the image's complex responses to banks of filters, at some of its pixels.

    `places` holds x and y, (places, 2), which are rounded to the nearest pixel. A bank is
    (orientations, side, side). The result is (places, banks x orientations).
    """
    x, y = np.rint(places).astype(int).clip(0, np.subtract(image.shape[::-1], 1)).T
    centred = (image - image.mean()).astype(np.float32)
    responses = []
    for filters in banks:
        padded = np.pad(centred, filters.shape[-1] // 2, "reflect")
        patches = sliding_window_view(padded, filters.shape[1:])[y, x].reshape(len(x), -1)
        flipped = filters[:, ::-1, ::-1].reshape(len(filters), -1).T
        responses.append(patches @ flipped.real + 1j * (patches @ flipped.imag))
    return np.hstack(responses)


def displacement(jets: Array, others: Array, waves: Array, start: Array) -> Array:
    """Estimate the displacement d between two Gabor jets from their phases.

    It maximises `phase_similarity` to second order about `start`, by solving (sum a a' k k') d =
    sum a a' k (phi - phi'). It leads from the other's place to the jet's. Jets are (..., filters),
    their wave vectors k are (filters, 2), and d is (..., 2).
    """
    products = jets * others.conj() * np.exp(-1j * start @ waves.T)
    weights = abs(products)
    gamma = np.tensordot(weights, waves[:, :, None] * waves[:, None, :], 1)
    phi = (weights * np.angle(products)) @ waves
    floor = 1e-9 * np.trace(gamma, axis1=-2, axis2=-1)[..., None, None] + 1e-30
    return start + np.linalg.solve(gamma + floor * np.eye(2), phi[..., None])[..., 0]


def phase_similarity(jets: Array, others: Array, waves: Array, shift: Array) -> Array:
    """Compute the phase-sensitive similarity of two Gabor jets, allowing for a displacement.

    It is sum a a' cos(phi - phi' - d.k) / sqrt(sum a^2 sum a'^2), for magnitudes a, phases phi and
    wave vectors k, where d is the `shift`.
    """
    aligned = (jets * others.conj() * np.exp(-1j * shift @ waves.T)).real.sum(axis=-1)
    lengths = np.linalg.norm(jets, axis=-1) * np.linalg.norm(others, axis=-1)
    return aligned / lengths.clip(min=1e-30)
