"""Gabor magnitudes combined with local binary patterns, for two trained baselines in table 5.1."""

from functools import cache
from itertools import product
from typing import ClassVar

import cv2
import numpy as np
from pydantic import PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.baselines.gabor import NEIGHBOURS, WAVELENGTHS, bank, gabor_jets
from graslab.baselines.local_patterns import Patterns
from graslab.errors import UserError
from graslab.imaging.filters import grid_cells
from graslab.steps import Face, Features
from graslab.steps.parameters import Side, check_picture

BITS = 4  # 16 equal bins of a byte keep its first four bits
CELLS = 2  # along each side of a piece
CONTRAST_POWER = 0.1  # Tan and Triggs' alpha
CONTRAST_LIMIT = 10  # Tan and Triggs' tau
SPACING = 8  # pixels, between two jets or two histograms


class GaborPatterns(Features):
    """Local Gabor binary patterns (Zhang et al. 2005): (height, width) -> (pieces, 2560).

    Each of 40 pictures of Gabor magnitudes is coded by local binary patterns. A piece of the face
    holds their histograms, of 16 bins, in each of its four cells.

    Attributes:
        pieces: The columns and rows of pieces that the face is cut into.
    """

    takes = ("image",)
    reads_with: ClassVar = Face
    pieces: tuple[Side, Side] = (4, 5)

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "gabor-patterns")
        columns, rows = self.pieces
        height, width = array.shape
        if height < CELLS * rows or width < CELLS * columns:
            raise UserError(
                "the picture is too small to be cut into so many 'pieces'. Raise 'size'"
            )
        magnitudes = np.concatenate([_magnitudes(array, wavelength) for wavelength in WAVELENGTHS])
        padded = np.pad(magnitudes, [(0, 0), (1, 1), (1, 1)], "edge")
        codes = np.zeros(magnitudes.shape, np.uint8)
        for y, x in NEIGHBOURS[:BITS]:
            codes = 2 * codes + (padded[:, y : y + height, x : x + width] >= magnitudes)
        cells = grid_cells(codes, CELLS * rows, CELLS * columns)
        cells = cells.reshape(rows, CELLS, columns, -1, cells.shape[-1]).swapaxes(1, 2)
        cells = cells.reshape(-1, cells.shape[-1])
        bins = cells + 2**BITS * np.arange(len(cells))[:, None]
        counts = np.bincount(bins.ravel(), minlength=2**BITS * len(cells))
        return counts.reshape(rows * columns, -1).astype(np.float32)


class TanTriggs(Features):
    """Tan and Triggs' (2007) normalisation of the lighting in a picture.

    It applies gamma correction, a difference of Gaussians, and contrast equalisation.

    Attributes:
        gamma: The power of the intensities.
        blurs: The inner and the outer Gaussian's sigma, in pixels.
    """

    takes = ("image",)
    reads_with: ClassVar = Face
    gamma: PositiveFloat = 0.2
    blurs: tuple[PositiveFloat, PositiveFloat] = (1, 2)

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "tan-triggs")
        corrected = array.astype(float).clip(min=0) ** self.gamma
        inner, outer = (cv2.GaussianBlur(corrected, (0, 0), sigma) for sigma in self.blurs)
        image = inner - outer
        if abs(image).max() <= 1e-9 * corrected.max():  # blank, apart from rounding errors
            return np.zeros(array.shape, np.float32)
        for limit in (np.inf, CONTRAST_LIMIT):
            image /= np.mean(abs(image).clip(max=limit) ** CONTRAST_POWER) ** (1 / CONTRAST_POWER)
        return (CONTRAST_LIMIT * np.tanh(image / CONTRAST_LIMIT)).astype(np.float32)


class GaborAndPatterns(Features):
    """Gabor magnitudes and histograms of local binary patterns, both taken every 8 pixels.

    The result has a row for each of the two kinds of feature. Zeros pad the shorter row.
    """

    takes = ("image",)
    reads_with: ClassVar = Face

    def transform(self, array: Array, learnt: Arrays) -> Array:
        check_picture(array, "gabor-and-patterns")
        height, width = array.shape
        across, down = (range(min(SPACING, side) // 2, side, SPACING) for side in (width, height))
        magnitudes = abs(gabor_jets(array, np.array(list(product(across, down))))).ravel()
        histograms = Patterns(grid=(len(across), len(down))).transform(array, {})
        magnitudes = np.pad(magnitudes, (0, len(histograms) - len(magnitudes)))
        return np.array([magnitudes, histograms], np.float32)


def _magnitudes(image: Array, wavelength: float) -> Array:
    """Compute the Gabor magnitudes at one wavelength, (orientations, height, width).

    The image's borders are mirrored.
    """
    from scipy import fft

    reach = bank(wavelength).shape[-1] // 2
    padded = np.pad((image - image.mean()).astype(np.float32), reach, "reflect")
    spectra = _spectra(wavelength, tuple(map(fft.next_fast_len, padded.shape)))
    responses = fft.ifft2(fft.fft2(padded, spectra.shape[1:]) * spectra, overwrite_x=True)
    return abs(responses[:, 2 * reach : padded.shape[0], 2 * reach : padded.shape[1]])


@cache
def _spectra(wavelength: float, shape: tuple[int, ...]) -> Array:
    """Return the Fourier transforms of one wavelength's filters, padded to this shape."""
    return np.fft.fft2(bank(wavelength), shape).astype(np.complex64)
