"""Drawing why a sample got its class. Call this within `style.styled()`."""

from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from graslab.arrays import Array, spread_over
from graslab.errors import UserError
from graslab.formats.files import IMAGES, VIDEOS, find, suffix
from graslab.imaging.registration import resize
from graslab.inputs.gallery import Gallery
from graslab.inputs.samples import Sample
from graslab.inputs.sources import Source
from graslab.methods.explaining import MATCHES_A_CLASS, Explanation
from graslab.report import style

SHOWN_FRAMES, SHOWN_MEMBERS, SHOWN_CHANNELS, FRAMES_OF_A_MATCH = 5, 6, 6, 3
SHOWN_SIDE, LONGEST_NAME = 480, 34
HEAT, MOST_OPACITY = "inferno", 0.75


def figure(found: Explanation, query: Sample, gallery: Gallery, originals: Path | None) -> Figure:
    """Draw which parts of a query decided its class, above its matches in the two best classes.

    Args:
        originals: The folder of the gallery's files. Without it, pictures and clips are shown by
            the thumbnails that the model holds.
    """
    title = f"{_short(query.name)} is {found.label}, with a probability of {found.probability:.2f}"
    drawing = style.blank("\n".join(filter(None, [title, found.remark])), 8.5, 8.4)
    labels = list(dict.fromkeys(match.label for match in found.matches))
    heights = [3, *[2] * len(labels)]
    top, *rows = drawing.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    _draw_query(top, query, found, gallery)
    held = {(sample.name, sample.label): sample for sample in gallery.samples}
    for row, label, place in zip(rows, labels, ["its class", "the second class"], strict=False):
        row.suptitle(f"The nearest samples of {place}, {label}", size="medium", x=0.01, ha="left")
        matches = [match for match in found.matches if match.label == label]
        for axes, match in zip_longest(row.subplots(1, MATCHES_A_CLASS), matches):
            axes.set_axis_off()
            if match:
                _draw_match(axes, held[match.name, match.label], gallery, originals)
    return drawing


def _draw_query(panel: SubFigure, query: Sample, found: Explanation, gallery: Gallery) -> None:
    relevance = found.relevance
    values = query.load(colour=True)
    if query.kind in ("series", "subspace"):
        axes = panel.subplots()
        times = _draw_series(axes, query, gallery, has_legend=True)
        if relevance is not None:
            extent = (times[0], times[-1], *axes.get_ylim())
            shades = relevance[None] ** 2
            axes.imshow(shades, "Oranges", aspect="auto", vmin=0, vmax=1.5, extent=extent)
            axes.set_title(f"The darker stretches speak for {found.label}")
    elif query.kind == "set":
        _draw_members(panel, list(values), found)
    elif query.kind == "image":
        plain, heated = panel.subplots(1, 2)
        _draw_picture(plain, np.asarray(values), "the query")
        title = f"what speaks for {found.label}" if relevance is not None else "no map"
        _draw_picture(heated, np.asarray(values), title, relevance)
    else:
        seconds = query.sources[0].decode().times
        frames = spread_over(len(values), SHOWN_FRAMES)
        for axes, k in zip(panel.subplots(1, len(frames), squeeze=False)[0], frames, strict=True):
            title = f"frame {k + 1}" if seconds is None else f"{seconds[k]:.1f} s"
            _draw_picture(axes, values[k], title, None if relevance is None else relevance[k])


def _draw_members(panel: SubFigure, members: list[Array], found: Explanation) -> None:
    """Draw a bar for how much each member of a set supports the predicted class.

    If the members are pictures, those that support it most are shown above the bars.
    """
    relevance = np.zeros(len(members)) if found.relevance is None else found.relevance
    grid = panel.add_gridspec(2, SHOWN_MEMBERS)
    are_pictures = members[0].ndim > 1
    for column, k in enumerate(np.argsort(-relevance, kind="stable")[:SHOWN_MEMBERS]):
        if are_pictures:
            _draw_picture(panel.add_subplot(grid[0, column]), members[k], f"member {k + 1}")
    axes = panel.add_subplot(grid[1, :] if are_pictures else grid[:, :])
    axes.bar(1 + np.arange(len(members)), relevance, color=style.ORANGE)
    axes.set(xlabel="member", ylabel=f"speaks for\n{_short(str(found.label))}")
    axes.locator_params(axis="x", integer=True)


def _draw_match(axes: Axes, sample: Sample, gallery: Gallery, originals: Path | None) -> None:
    title = _short(sample.name)
    sample = _original(sample, originals)
    if sample.sources and sample.kind in ("series", "subspace"):
        axes.set_axis_on()
        _draw_series(axes, sample, gallery)
    elif sample.sources:
        values = sample.load(colour=True)
        parts = (
            [values]
            if sample.kind == "image"
            else [values[k] for k in spread_over(len(values), FRAMES_OF_A_MATCH)]
        )
        if np.ndim(parts[0]) > 1:
            size = np.shape(parts[0])[1::-1]
            _draw_picture(
                axes, np.hstack([resize(np.asarray(p, np.float32), size) for p in parts]), title
            )
    elif sample.fingerprint and sample.fingerprint.thumbnail.size:
        _draw_picture(axes, sample.fingerprint.thumbnail, title)
        title += "\n(thumbnail)"
    axes.set_title(title, size="small")


def _original(sample: Sample, folder: Path | None) -> Sample:
    """Return a model's stored sample with its original files as its sources, for drawing.

    The sample is returned unchanged if `folder` does not hold its pictures or video.
    """
    if folder is None:
        return sample
    path = folder / sample.name
    sources = []
    if sample.kind == "set" and path.is_dir():
        sources = [Source(file) for file in find(path, IMAGES)]
    elif sample.kind in ("image", "clip") and (path.is_dir() or suffix(path) in IMAGES | VIDEOS):
        sources = [Source(path, sample.kind)]
    with suppress(UserError, OSError):  # the thumbnail stands in for a file that has gone
        if sources and sources[0].decode():
            return Sample(sample.name, sample.label, sample.kind, tuple(sources))
    return sample


def _draw_series(axes: Axes, sample: Sample, gallery: Gallery, has_legend: bool = False) -> Array:
    """Plot a series' first channels against time, and return the times."""
    decoded = sample.sources[0].decode()
    values = decoded.values[:, :SHOWN_CHANNELS]
    times = 1 + np.arange(len(values)) if decoded.times is None else decoded.times
    lines = axes.plot(times, values, lw=0.9)
    step = "time step" if sample.kind == "series" else "row of the basis"
    axes.set_xlabel(step if decoded.times is None else "time, s")
    if has_legend:
        names = gallery.schema.columns or [f"column {k + 1}" for k in range(len(lines))]
        axes.legend(lines, names[: len(lines)], loc="center left", bbox_to_anchor=(1, 0.5))
        axes.set_ylabel("value, in the data's units")
    return times


def _draw_picture(axes: Axes, values: Array, title: str, relevance: Array | None = None) -> None:
    height, width = values.shape[:2]
    scale = min(1, SHOWN_SIDE / max(height, width))
    size = max(1, round(scale * width)), max(1, round(scale * height))
    picture = resize(values.astype(np.float32), size)
    black = min(0, picture.min())
    picture = (picture - black) / ((picture.max() - black) or 1)
    if relevance is not None and picture.ndim == 3:  # its own colours would be taken for heat
        picture = picture.mean(axis=-1)
    axes.imshow(picture, cmap="gray", vmin=0, vmax=1)
    if relevance is not None:
        heat = resize(relevance.astype(np.float32), size).clip(0, 1)
        axes.imshow(heat, cmap=HEAT, vmin=0, vmax=1, alpha=MOST_OPACITY * heat**2)
    axes.set_title(title, size="medium")
    axes.set_axis_off()


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"\u2026{name[1 - LONGEST_NAME :]}"
