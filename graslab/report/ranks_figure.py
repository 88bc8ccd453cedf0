"""The critical-difference diagram (Demsar 2006)."""

from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure

from graslab.report import leaderboard, style
from graslab.report.site import PageImage, Site
from graslab.results.folders import Result

LINE_INCHES, BAR_LINES = 0.24, 0.45  # the height of a name, and of a bar as a share of that


def alike(ranks: Sequence[float], critical: float) -> list[tuple[int, int]]:
    """Find the longest runs of sorted mean ranks that span less than the critical difference.

    Returns the first and the last position of each run.
    """
    lasts = np.searchsorted(ranks, np.add(ranks, critical)) - 1
    is_longest = np.diff(lasts, prepend=-1) > 0
    return [(k, int(last)) for k, last in enumerate(lasts) if is_longest[k] and last > k]


def pictures(results: Iterable[Result], site: Site) -> dict[str, PageImage]:
    """Draw each critical-difference diagram that these results allow, keyed by its file name."""
    with style.styled():
        return {
            r.name: site.picture(r.name, diagram(r), r.marks) for r in leaderboard.rankings(results)
        }


def diagram(ranking: leaderboard.MeanRanks) -> Figure:
    """Draw a critical-difference diagram, in which a bar joins methods that do not differ.

    One bar joins them all if Friedman's test finds no difference.
    """
    _, title, _, mean_ranks, critical, differ = ranking
    names = sorted(mean_ranks, key=mean_ranks.__getitem__)
    ranks, count = [mean_ranks[name] for name in names], len(names)
    runs = alike(ranks, critical) if differ else [(0, count - 1)]
    first_line, on_the_left = BAR_LINES * (len(runs) + 1) + 0.5, ceil(count / 2)
    depth = first_line + on_the_left
    figure = style.blank(title, 7.5, LINE_INCHES * depth + 1.5)
    axes = figure.subplots()
    for place, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        is_left = place < on_the_left
        line = first_line + (place if is_left else count - 1 - place)
        end, side = (1, "right") if is_left else (count, "left")
        axes.plot([rank, rank, end], [0, line, line], color="black", linewidth=0.8, clip_on=False)
        axes.text(end, line, f"  {name} ({rank:.2f})  ", ha=side, va="center")
    for number, (first, last) in enumerate(runs, 1):
        ends, line = [ranks[first], ranks[last]], BAR_LINES * number
        axes.plot(ends, [line, line], color=style.BLUE, linewidth=3.5, clip_on=False)
    axes.set(xlim=(1, count), ylim=(depth, 0), xticks=range(1, count + 1), yticks=[])
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.set_xlabel(f"mean rank; the critical difference is {critical:.2f} (Nemenyi, at 5%)")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure
