"""Figures of samples: a timeline, a method's mistakes, and a map of groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from graslab.arrays import Array, spread_over
from graslab.imaging.registration import resize
from graslab.inputs.samples import Sample
from graslab.report import style

MOST_TIMELINES, MOST_NAMED_GROUPS, LONGEST_NAME = 12, 20, 70
SHOWN_CHANNELS, SHOWN_FRAMES = 6, 4


def timelines(segments: Sequence[Any], title: str) -> Figure:
    """Draw labelled segments along time, with a panel for each query and a row for each label."""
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


def mistakes(pairs: Sequence[tuple[Sample, Sample]], title: str) -> Figure:
    """Draw misclassified probes in rows, each beside the gallery sample that it matched."""
    figure = style.blank(title, 5.5 if pairs[0][0].kind == "image" else 8, 0.5 + 1.5 * len(pairs))
    for row, pair in zip(figure.subplots(len(pairs), 2, squeeze=False), pairs, strict=True):
        for axes, role, sample in zip(row, ("Probe", "Match"), pair, strict=True):
            values = sample.load(colour=True)
            if np.ndim(values[0]) == 1:  # a series, or a set of vectors
                axes.plot(np.asarray(values)[:, :SHOWN_CHANNELS], lw=0.8)
            else:
                shown = (
                    [values]
                    if sample.kind == "image"
                    else [values[k] for k in spread_over(len(values), SHOWN_FRAMES)]
                )
                size = np.shape(shown[0])[1::-1]
                strip = np.hstack([resize(np.asarray(frame, np.float32), size) for frame in shown])
                axes.imshow((strip - strip.min()) / (np.ptp(strip) or 1))
                axes.set_axis_off()
            text = f"{role}: {sample.label} ({sample.name[-LONGEST_NAME // 2 :]})"
            axes.set_title(style.legible(text), fontsize="small")
    return figure


def group_map(places: Array, groups: Array, title: str) -> Figure:
    """Draw samples on a two-dimensional map, with a colour and a number for each cluster."""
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
    axes.set(
        xticks=[],
        yticks=[],
        xlabel="t-SNE map: nearby samples are alike, but long distances mean little",
    )
    return figure
