"""Timelines on HAPT."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

import graslab
from graslab.datasets.known import hapt
from graslab.evaluation.timeline_scores import Event, counts
from graslab.methods.timelines import Segment

CHANGES_OF_POSTURE = hapt.ACTIVITIES[6:]
TREE_WINDOW, TREE_STRIDE = 128, 32  # rows; the data set's authors take the same window
Recording = tuple[np.ndarray, list[Event]]


def timelines(data: Path, scratch: Path) -> Iterator[str]:
    """Fitted to the training people's events, on the whole recordings of the test people."""
    known, asked = (recordings(data, split) for split in ("train", "test"))
    for name, timeline in {
        "gpm-plus": graslab.fit("hapt", data=data, jobs=1).timeline,
        "extremely randomised trees": trees(known),
    }.items():
        yield f"{name}: {scored(timeline, asked)}"


def recordings(data: Path, split: str) -> list[Recording]:
    events = hapt.index(data / "hapt").query("split == @split")
    return [
        (
            own["_values"].iloc[0].matrix(own["_values"].iloc[0].names),
            [Event(label, *span) for label, span in zip(own["label"], own["_span"], strict=True)],
        )
        for _, own in events.groupby("path")
    ]


def scored(timeline: Callable[[np.ndarray], list[Segment]], asked: Sequence[Recording]) -> str:
    start = time.process_time()
    said = [timeline(values) for values, _ in asked]
    seconds = time.process_time() - start
    parts = [counts(own, marked, False) for own, (_, marked) in zip(said, asked, strict=True)]
    table = pd.concat(parts).groupby(level=0).sum()
    total, changes = table.sum(), table.reindex(CHANGES_OF_POSTURE).sum().astype(int)
    return (
        f"{100 * total.right / total.rows:.1f}% of the marked rows; {changes.found} of "
        f"{changes.marked} changes of posture; events with a precision of "
        f"{total.found / total.said:.0%} and a recall of {total.found / total.marked:.0%}; "
        f"{seconds:.1f} CPU seconds"
    )


def trees(known: Sequence[Recording]) -> Callable[[np.ndarray], list[Segment]]:
    """On windows' moments, quartiles, correlations and spectra. Each has its middle row's label."""

    def statistics(values: np.ndarray) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(values, TREE_WINDOW, 0)[::TREE_STRIDE]
        rise = windows[..., -TREE_STRIDE:].mean(2) - windows[..., :TREE_STRIDE].mean(2)
        centred = windows - windows.mean(2, keepdims=True)
        units = centred / np.linalg.norm(centred, axis=2, keepdims=True)
        bands = np.add.reduceat(abs(np.fft.rfft(centred)), [1, 3, 6, 10, 16, 32], axis=2)
        wide = [
            (units @ units.mT),
            bands,
            np.percentile(windows, [0, 25, 50, 75, 100], 2).T.swapaxes(0, 1),
        ]
        plain = [windows.mean(2), windows.std(2), np.diff(windows).std(2), rise]
        return np.hstack([*plain, *(part.reshape(len(windows), -1) for part in wide)])

    X, y = [], []
    for values, marked in known:
        for k, row in enumerate(statistics(values)):
            for event in (
                e for e in marked if e.first <= k * TREE_STRIDE + TREE_WINDOW / 2 < e.stop
            ):
                X.append(row)
                y.append(event.label)
    forest = ExtraTreesClassifier(random_state=0).fit(X, y)

    def timeline(values: np.ndarray) -> list[Segment]:
        by_window = forest.predict(statistics(values))
        nearest = np.rint((np.arange(len(values)) - TREE_WINDOW / 2) / TREE_STRIDE).astype(int)
        segments, first = [], 0
        for label, run in groupby(by_window[nearest.clip(0, len(by_window) - 1)]):
            stop = first + len(list(run))
            segments.append(Segment("", first, stop, "frames", label, 0, first + 1, stop))
            first = stop
        return segments

    return timeline
