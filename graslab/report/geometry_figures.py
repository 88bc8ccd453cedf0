"""Figures of what a method makes of samples. Call these within `style.styled()`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from graslab.arrays import Array
from graslab.report import style

WIDTH, ROW_INCHES = 9.5, 1.3
SHOWN_CHANNELS = 8


class Row(NamedTuple):
    """One titled row of a figure: images, (count, height, width), or curves, (steps, count)."""

    title: str
    values: Array
    captions: Sequence[str] = ()


class Comparison(NamedTuple):
    """The principal angles between a subspace of one sample and its counterpart in another.

    Attributes:
        vectors: The first canonical vectors of each sample, as pictures, (count, height, width),
            or else as curves, (n, count).
    """

    name: str
    degrees: Array
    vectors: tuple[Array, Array]


def rows(title: str, shown: Sequence[Row]) -> Figure:
    """Draw rows of images or curves. A row of one image, which may hold text, is larger."""
    heights = [2 * ROW_INCHES if len(row.values) == 1 else ROW_INCHES for row in shown]
    figure = style.blank(title, WIDTH, 0.5 + sum(heights))
    panels = figure.subplots(len(shown), squeeze=False, height_ratios=heights)
    for (axes,), row in zip(panels, shown, strict=True):
        draw_row(axes, row)
    return figure


def comparisons(title: str, names: tuple[str, str], found: Sequence[Comparison]) -> Figure:
    """Draw how the subspaces that represent two samples differ, with a row for each pair.

    A row plots the pair's principal angles, beside the first canonical vectors of both samples.
    """
    figure = style.blank(title, WIDTH + 1.5, 0.6 + 2 * ROW_INCHES * len(found))
    grid = figure.add_gridspec(2 * len(found), 2, width_ratios=[1, 3])
    for k, (name, degrees, vectors) in enumerate(found):
        axes = figure.add_subplot(grid[2 * k : 2 * k + 2, 0])
        axes.plot(1 + np.arange(len(degrees)), degrees, marker=".", color=style.BLUE)
        axes.set(title=name, xlabel="angle, from the smallest", ylabel="degrees", ylim=(0, 92))
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        captions = [f"{angle:.0f}\u00b0" for angle in degrees]
        for side, (sample, values) in enumerate(zip(names, vectors, strict=True)):
            row = Row(f"canonical vectors of {sample}", values, captions if side else ())
            draw_row(figure.add_subplot(grid[2 * k + side, 1]), row)
    return figure


def draw_row(axes: Axes, row: Row) -> None:
    """Draw images side by side, or curves. Images with both signs are grey at zero."""
    axes.set_title(row.title, loc="left", size=9)
    if row.values.ndim == 2:
        lines = axes.plot(row.values[:, :SHOWN_CHANNELS], lw=0.8)
        if row.captions:
            names = row.captions[: len(lines)]
            axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=7)
        return
    images = row.values.astype(float)
    if images.min() < -0.3 * images.max():  # basis vectors, each of which gets its own scale
        largest = np.percentile(abs(images), 99.5, axis=(1, 2), keepdims=True)
        images = 0.5 + images / (2 * np.where(largest, largest, 1))
    else:
        images = images / (np.percentile(images, 99.9) or 1)
    count, height, width = images.shape
    gap = max(1, width // 12)
    spaced = np.pad(images, ((0, 0), (0, 0), (0, gap)), constant_values=np.nan)
    axes.imshow(np.hstack(list(spaced)), cmap="gray", vmin=0, vmax=1)
    captions = row.captions[:count]
    axes.set_xticks((width + gap) * np.arange(len(captions)) + width / 2, captions, size=7)
    axes.tick_params(length=0)
    axes.set(yticks=[], frame_on=False, anchor="W", ylim=(height - 0.5, -0.5))
