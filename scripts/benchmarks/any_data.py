"""The cost of the defaults on the benchmarks `stills` and `ucr`, from arrays to predictions."""

from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

import graslab
from graslab.datasets.known import stills, ucr
from graslab.estimators import ImageClassifier, SeriesClassifier
from graslab.imaging.clips import resampled

SIDES = ("TRAIN", "TEST")


def _rate_and_seconds(make: Callable, known, labels, asked, truth) -> tuple[float, float]:
    start = process_time()
    rate = 100 * np.mean(make().fit(known, labels).predict(asked) == truth)
    return rate, process_time() - start


def _arrays(config: str | Path, data: Path) -> tuple[list, np.ndarray, list, np.ndarray]:
    (trial,) = graslab.trials(config, data)
    known, asked = ([sample.load() for sample in side] for side in (trial.gallery, trial.probes))
    labels, truth = (np.array([s.label for s in side]) for side in (trial.gallery, trial.probes))
    return known, labels, asked, truth


def _lines(name: str, ours: tuple, theirs: tuple, peer: str) -> str:
    return (
        f"{name}: {ours[0]:.1f}% in {ours[1]:.2f} CPU s; {peer} {theirs[0]:.1f}% in "
        f"{theirs[1]:.2f}; a ratio of {ours[1] / theirs[1]:.2f}"
    )


def pictures(data: Path, scratch: Path) -> Iterator[str]:
    for name in stills.DATA_SETS:
        arrays = _arrays(name, data)
        ours = _rate_and_seconds(lambda: ImageClassifier("image-plus"), *arrays)
        theirs = _rate_and_seconds(lambda: ImageClassifier("grm-plus"), *arrays)
        yield _lines(name, ours, theirs, "grm-plus")


def archives(data: Path, scratch: Path, configs=tuple(ucr.DATA_SETS)) -> Iterator[str]:
    """MiniRocket gets the series at one length, and is timed after it has been compiled."""
    try:
        from aeon.classification.convolution_based import MiniRocketClassifier
    except ImportError:
        yield "skipped: it needs the package aeon"
        return

    def rocket() -> MiniRocketClassifier:
        return MiniRocketClassifier(random_state=0)

    found, compiled = [], set()
    for config in configs:
        known, labels, asked, truth = _arrays(config, data)
        longest = max(map(len, known + asked))
        a, b = (np.stack([resampled(x, longest).T for x in side]) for side in (known, asked))
        if (has_channels := a.shape[1] > 1) not in compiled:
            compiled.add(has_channels)
            rocket().fit(a, labels)
            SeriesClassifier().fit(known, labels)
        ours = _rate_and_seconds(SeriesClassifier, known, labels, asked, truth)
        found.append((ours, _rate_and_seconds(rocket, a, labels, b, truth)))
        yield _lines(Path(config).stem, *found[-1], "MiniRocket")
    yield _lines("mean", *np.mean(found, axis=0), "MiniRocket")


def whole_archive(data: Path, scratch: Path) -> Iterator[str]:
    """Each set under `ucr_archive`, beside the rates in its `published.csv` (name, hc2, mr_hydra).

    Those are fractions, for the original splits, from tsml-eval's `results/classification`.
    """
    if not (file := data / "ucr_archive/published.csv").exists():
        yield f"skipped: it needs {file}"
        return
    rates = 100 * pd.read_csv(file, index_col="name")
    for name in (name for name in rates.index if (file.parent / name).is_dir()):
        train, test = (np.loadtxt(file.parent / name / f"{name}_{side}.tsv") for side in SIDES)
        arrays = train[:, 1:, None], train[:, 0], test[:, 1:, None], test[:, 0]
        rate, seconds = _rate_and_seconds(SeriesClassifier, *arrays)
        rates.loc[name, "ours"] = rate
        yield f"{name}: {rate:.2f}% in {seconds:.1f} CPU s; published {rates.at[name, 'hc2']:.2f}"
    rates = rates.dropna()
    for peer in ("hc2", "mr_hydra"):
        lead = (rates["ours"] - rates[peer]).round(2)
        yield (
            f"{len(rates)} sets: {rates['ours'].mean():.2f} against {peer}'s published "
            f"{rates[peer].mean():.2f}; ahead on {(lead > 0).sum()}, behind on {(lead < 0).sum()}, "
            f"Wilcoxon's p = {wilcoxon(lead).pvalue:.2g}"
        )
