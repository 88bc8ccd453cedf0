"""Drawing confusion matrices."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from graslab.arrays import Array
from graslab.report import style
from graslab.report.style import BLUE, ORANGE

if TYPE_CHECKING:  # workers draw too, and need not load pandas for it
    import pandas as pd

ANNOTATED, LABELLED = 15, 40  # the most classes whose cells get numbers, and whose ticks get names
LONGEST_NAME, SPARSE_TICKS = 24, 10
DARK_FROM = 55  # percent, past which a cell's number is white
KEY = "No installed font draws these names, so classes are numbered: see confusion/key.csv."


def figure(counts: Array, classes: list[str], title: str) -> Figure:
    """Draw a confusion matrix, in percent of each true class.

    `counts` is sparse, (3, cells): the true class, the predicted class and the count of each cell.
    """
    true, predicted, count = counts
    share, n = 100 * count / np.bincount(true, count)[true], len(classes)
    ticks = np.arange(n) if n <= LABELLED else np.linspace(0, n - 1, SPARSE_TICKS).astype(int)
    names = [_shortened(classes[k]) for k in ticks]
    is_legible = style.fonts_for("".join(names)) is not None
    names = names if is_legible else [str(k + 1) for k in ticks]

    drawing = style.blank(title, 6.2, 6)
    axes = drawing.subplots()
    if n <= LABELLED:
        image = np.zeros((n, n))
        image[true, predicted] = share
        axes.imshow(image, cmap="Blues", vmin=0, vmax=100)
    else:  # cells would be thinner than a pixel
        right, sizes = true == predicted, 4 + 0.1 * share
        axes.scatter(predicted[right], true[right], sizes[right] / 2, BLUE, lw=0, label="right")
        axes.scatter(predicted[~right], true[~right], sizes[~right], ORANGE, lw=0, label="wrong")
        axes.set(xlim=(-1, n), ylim=(n, -1), aspect=1)
        drawing.legend(loc="outside lower right", ncols=2)
    if n <= ANNOTATED:
        for y, x, value in zip(true, predicted, share, strict=True):
            colour = "white" if value > DARK_FROM else "black"
            axes.text(x, y, f"{value:.3g}", ha="center", va="center", color=colour, size=8)
    rotation = 90 if n > ANNOTATED else 45
    axes.set_xticks(ticks, names, rotation=rotation, ha="right", rotation_mode="anchor")
    axes.set_yticks(ticks, names)
    axes.tick_params(labelsize=7 if ANNOTATED < n <= LABELLED else 9)
    across = "predicted (percent of each true class)" if n <= LABELLED else "predicted"
    axes.set(xlabel=across if is_legible else f"{across}\n{KEY}", ylabel="true")
    return drawing


def side_by_side(rows: "Sequence[Mapping[str, pd.DataFrame]]", title: str) -> Figure:
    """Draw a grid of titled matrices of the same few classes, in percent of each true class."""
    columns = max(map(len, rows))
    drawing = style.blank(title, 0.8 + 3 * columns, 1.4 + 2.9 * len(rows))
    grid = drawing.subplots(len(rows), columns, squeeze=False, sharex=True, sharey=True)
    for panels, matrices in zip(grid, rows, strict=True):
        for axes, (name, shares) in zip(panels, matrices.items(), strict=False):
            axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
            for (y, x), value in np.ndenumerate(shares.to_numpy()):
                if round(value):
                    colour = "white" if value > DARK_FROM else "black"
                    axes.text(x, y, f"{value:.0f}", ha="center", va="center", color=colour)
            ticks = range(len(shares))
            axes.set_xticks(ticks, shares.columns, rotation=45, ha="right", rotation_mode="anchor")
            axes.set_yticks(ticks, shares.index)
            axes.set_title(name)
    drawing.supxlabel("predicted (percent of each true class)", size="medium")
    drawing.supylabel("true", size="medium")
    return drawing


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}\u2026"
