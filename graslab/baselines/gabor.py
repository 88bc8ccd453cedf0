"""Faces as responses to a bank of Gabor filters: two of the rivals in table 5.1."""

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
SIGMA, REACH = 2 * np.pi, 2.5  # the envelope is one wavelength wide, and is cut at 2.5
MARGIN = 3  # wavelengths at the border that have no jets, which leaves about the paper's 4172
CELLS, BINS = 8, 16  # phase patterns have an 8x8 grid of histograms, with 16 bins each
NEIGHBOURS = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]  # clockwise


@cache
def bank(wavelength: float) -> Array:
    """The complex filters of one wavelength: (orientations, side, side)."""
    side, frequency = 2 * int(REACH * wavelength) + 1, 2 * np.pi / wavelength
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    return np.array([gabor_kernel(side, frequency, SIGMA, a) for a in angles], np.complex64)


def gabor_jets(image: Array, places: Array) -> Array:
    """The complex responses of every filter at (places, 2) x and y: (places, 40)."""
    return jets_at(image, places, [bank(wavelength) for wavelength in WAVELENGTHS])


class GaborJets(Features):
    """Gabor jets (Zou, Ji and Nagy 2007): (height, width) -> (jets, 8).

    A jet is the unit vector of the magnitudes at 8 orientations. Each scale has a grid of them.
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
    the byte of a pixel's 8 orientations, and a local one that of its 8 neighbours' differences.
    """

    takes = ("image",)
    reads_with: ClassVar = Face

    def transform(self, array: Array, learnt: Arrays) -> Array:
        from scipy.signal import fftconvolve

        check_picture(array, "phase-patterns")
        if min(array.shape) < CELLS:
            raise UserError(f"phase patterns need a 'size' of at least {CELLS}x{CELLS}")
        banks = map(bank, WAVELENGTHS)
        responses = np.array(
            [fftconvolve(_padded(array, own)[None], own, "valid", axes=(1, 2)) for own in banks]
        )
        bits = np.concatenate([responses.real, responses.imag]) < 0  # (10, 8, height, width)
        around = np.pad(bits, [(0, 0), (0, 0), (1, 1), (1, 1)], "edge")
        height, width = array.shape
        differences = [bits ^ around[..., y : y + height, x : x + width] for y, x in NEIGHBOURS]
        local = _byte(np.array(differences)).reshape(-1, height, width)
        patterns = np.concatenate([_byte(bits.swapaxes(0, 1)), local])
        cells = grid_cells(patterns // (256 // BINS), CELLS, CELLS)
        cells = cells.reshape(-1, cells.shape[-1])
        places = cells + BINS * np.arange(len(cells))[:, None]
        return np.bincount(places.ravel(), minlength=BINS * len(cells)).astype(np.uint16)


def _padded(image: Array, filters: Array) -> Array:
    return np.pad((image - image.mean()).astype(np.float32), filters.shape[-1] // 2, "reflect")


def _byte(bits: Array) -> Array:
    """(8, ...) -> (...), the first bit being the highest."""
    return np.einsum("b...,b->...", bits.view(np.uint8), 2 ** np.arange(8, dtype=np.uint8)[::-1])
