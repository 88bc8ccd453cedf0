"""Figures of unlabelled samples: a timeline, and a map of groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from graslab.arrays import Array
from graslab.report import style

MOST_TIMELINES, MOST_NAMED_GROUPS, LONGEST_NAME = 12, 20, 70


def timelines(segments: Sequence[Any], title: str) -> Figure:
    """A panel for each query, with a row for each label that it was given."""
    queries = list(dict.fromkeys(segment.query for segment in segments))[:MOST_TIMELINES]
    labels = list(dict.fromkeys(segment.label for segment in segments))
    figure = style.blank(title, 9, 0.5 + len(queries) * (0.9 + 0.25 * len(labels)))
    for (axes,), query in zip(figure.subplots(len(queries), squeeze=False), queries, strict=True):
        own = [segment for segment in segments if segment.query == query]
        for segment in own:
            row = labels.index(segment.label)
            axes.barh(row, segment.end - segment.start, left=segment.start, color=f"C{row}")
        axes.set_yticks(range(len(labels)), map(style.legible, labels))
        axes.set(title=query[-LONGEST_NAME:], xlabel=own[0].unit, ylim=(len(labels) - 0.5, -0.5))
        axes.set_xlim(own[0].start, own[-1].end)
    return figure


def group_map(places: Array, groups: Array, title: str) -> Figure:
    """Each group has a colour and a marker, and its number at its median."""
    figure = style.blank(title, 7, 6.4)
    axes = figure.subplots()
    for k, group in enumerate(np.unique(groups)):
        own = places[groups == group]
        axes.scatter(
            own[:, 0], own[:, 1], s=22, color=f"C{k}", marker="os^D"[k // 10 % 4], lw=0, alpha=0.8
        )
        if groups.max() <= MOST_NAMED_GROUPS:
            x, y = np.median(own, axis=0)
            axes.annotate(str(group), (x, y), (7, 7), textcoords="offset points", weight="bold")
    axes.set(xticks=[], yticks=[], xlabel="t-SNE: near points are alike; far ones say little")
    return figure
