"""Face features from a bank of Gabor filters: two of the baselines in table 5.1."""

from functools import cache
from typing import ClassVar

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.vectors import unit_rows
from graslab.imaging.filters import gabor_kernel, grid_cells
from graslab.imaging.jets import jets_at
from graslab.steps import Face, Features
from graslab.steps.parameters import check_picture

WAVELENGTHS = 4 * np.sqrt(2) ** np.arange(5)  # in pixels
ORIENTATIONS = 8
SIGMA = 2 * np.pi  # makes the envelope one wavelength wide
REACH = 2.5  # a filter is cut off this many wavelengths from its centre
# A border of this many wavelengths has no jets, which leaves about the paper's 4172 of them.
MARGIN = 3
CELLS, BINS = 8, 16  # phase patterns have an 8x8 grid of histograms, with 16 bins each
NEIGHBOURS = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]  # clockwise
ROUNDING = 1e-5  # a bound on a response's error, as a share of the largest response


@cache
def bank(wavelength: float) -> Array:
    """Build the complex Gabor filters of one wavelength, (orientations, side, side)."""
    side = 2 * int(REACH * wavelength) + 1
    frequency = 2 * np.pi / wavelength
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    return np.array([gabor_kernel(side, frequency, SIGMA, a) for a in angles], np.complex64)


def gabor_jets(image: Array, places: Array) -> Array:
    """Return the complex responses of all 40 Gabor filters at some pixels, (places, 40).

    `places` holds their x and y, (places, 2).
    """
    return jets_at(image, places, [bank(wavelength) for wavelength in WAVELENGTHS])


class GaborJets(Features):
    """Gabor jets on a grid over a face (Zou, Ji and Nagy 2007): (height, width) -> (jets, 8).

    A jet is the unit vector of the filters' magnitudes at 8 orientations. Each scale has its own
    grid.
    """

    takes = ("image",)
    reads_with: ClassVar = Face

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "gabor-jets")
        magnitudes = []
        for wavelength in WAVELENGTHS:
            margin = min(MARGIN * wavelength, (min(array.shape) - 1) / 2)
            down, across = (np.arange(margin, side - margin, wavelength) for side in array.shape)
            places = np.dstack(np.meshgrid(across, down)).reshape(-1, 2).astype(int)
            magnitudes.append(abs(jets_at(array, places, [bank(wavelength)])))
        return unit_rows(np.vstack(magnitudes))


class PhasePatterns(Features):
    """Histograms of Gabor phase patterns (Zhang, Shan, Chen and Gao 2007).

    Each response gives two bits: the signs of its real and imaginary parts. A global pattern is
    the byte that a pixel's 8 orientations form. A local pattern is the byte that tells which of
    its 8 neighbours differ from it.
    """

    takes = ("image",)
    reads_with: ClassVar = Face

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "phase-patterns")
        if min(array.shape) < CELLS:
            raise UserError(f"phase patterns need a 'size' of at least {CELLS}x{CELLS}")
        responses = np.array([_responses(array, bank(wavelength)) for wavelength in WAVELENGTHS])
        parts = np.concatenate([responses.real, responses.imag])  # (10, 8, height, width)
        # An odd filter's response is zero on a mirrored border, and rounding must not sign it.
        bits = parts < -ROUNDING * abs(parts).max()
        padded = np.pad(bits, [(0, 0), (0, 0), (1, 1), (1, 1)], "edge")
        height, width = array.shape
        differences = [bits ^ padded[..., y : y + height, x : x + width] for y, x in NEIGHBOURS]
        local = _pack_bits(np.array(differences)).reshape(-1, height, width)
        patterns = np.concatenate([_pack_bits(bits.swapaxes(0, 1)), local])
        cells = grid_cells(patterns // (256 // BINS), CELLS, CELLS)
        cells = cells.reshape(-1, cells.shape[-1])
        bins = cells + BINS * np.arange(len(cells))[:, None]
        return np.bincount(bins.ravel(), minlength=BINS * len(cells)).astype(np.uint16)


def _responses(image: Array, filters: Array) -> Array:
    """Convolve the centred image with each filter, mirroring its borders."""
    from scipy.signal import fftconvolve

    padded = np.pad((image - image.mean()).astype(np.float32), filters.shape[-1] // 2, "reflect")
    return fftconvolve(padded[None], filters, "valid", axes=(1, 2))


def _pack_bits(bits: Array) -> Array:
    """Pack eight planes of bits into bytes, the highest bit first: (8, ...) -> (...)."""
    return np.einsum("b...,b->...", bits.view(np.uint8), 2 ** np.arange(8, dtype=np.uint8)[::-1])
