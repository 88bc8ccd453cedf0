"""The default for series, against its peer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import graslab
from graslab.estimators import SeriesClassifier
from graslab.imaging.clips import resampled
from scripts.benchmarks.kernels import best


def series(data: Path, scratch: Path) -> Iterator[str]:
    """From arrays in memory to predictions. MiniRocket gets them centred, and of one length."""
    try:
        from aeon.classification.convolution_based import MiniRocketClassifier
    except ImportError:
        yield "skipped: it needs the package aeon"
        return
    (trial,) = graslab.trials("msr_skeleton", data)
    known, asked = ([sample.load() for sample in side] for side in (trial.gallery, trial.probes))
    labels, truth = (np.array([s.label for s in side]) for side in (trial.gallery, trial.probes))
    people, longest = [min(s.people) for s in trial.gallery], max(map(len, known + asked))
    a, b = (
        np.stack([resampled(x - x.mean(axis=0), longest).T for x in side])
        for side in (known, asked)
    )
    works = {
        "gpm-plus": lambda: SeriesClassifier().fit(known, labels, people).predict(asked),
        "MiniRocket": lambda: MiniRocketClassifier(random_state=0).fit(a, labels).predict(b),
    }
    rates = {name: 100 * np.mean(work() == truth) for name, work in works.items()}  # it compiles
    times = dict(zip(works, best(*works.values(), rounds=5), strict=True))
    yield from (f"{name}: {rates[name]:.1f}% in {times[name]:.2f} s" for name in works)
    yield f"gpm-plus takes {times['gpm-plus'] / times['MiniRocket']:.2f} of the time"
