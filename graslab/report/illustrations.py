"""The dissertation's two figures that show faces. Call these within `style.styled()`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from graslab.arrays import Array
from graslab.report import style


def relighting(title: str, novel: Array, means: Array, relit: Array) -> Figure:
    """Draw one face under several synthesised lights, as in the dissertation's figure 4.2.

    The rows show the mean image for each light, what this face adds to it, and their sum. `novel`
    is the one given image. `means` and `relit` have the shape (lights, height, width).
    """
    rows = {
        "mean\nimages": means,
        "+ characteristic\nimages": relit - means,
        "= relit\nimages": relit,
    }
    figure = style.blank(title, 10, 3.9)
    grid = figure.add_gridspec(1, 2, width_ratios=[1, 7])
    left, right = (figure.add_subfigure(grid[k]) for k in range(2))
    brightest = np.percentile([means, relit], 99.5)
    _show(axes := left.subplots(), novel, 0, brightest)
    axes.set_title("novel image")
    for panels, (name, images) in zip(right.subplots(3, len(means)), rows.items(), strict=True):
        is_signed = name.startswith("+")  # mid-grey is then zero
        most = float(np.percentile(abs(images), 99.5) if is_signed else brightest)
        for axes, image in zip(panels, images, strict=True):
            _show(axes, image, -most if is_signed else 0, most)
        panels[0].set_ylabel(name)
    return figure


def gabor_chips(title: str, chips: Array, filtered: Array) -> Figure:
    """Draw figure 5.5: face chips above their filtered versions, both (faces, height, width)."""
    figure = style.blank(title, 8, 3.7)
    rows = {"original": chips, "equalised, filtered\nand masked": filtered}
    for panels, (name, images) in zip(figure.subplots(2, len(chips)), rows.items(), strict=True):
        for axes, image in zip(panels, images, strict=True):
            _show(axes, image, 0, np.percentile(image, 99.5))
        panels[0].set_ylabel(name)
    return figure


def _show(axes: Axes, image: Array, black: float, white: float) -> None:
    axes.imshow(image, cmap="gray", vmin=black, vmax=white)
    axes.set(xticks=[], yticks=[], frame_on=False)
