"""The defaults for pictures, against a linear probe and a colour histogram."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import graslab
from graslab.compute.cache import Cache
from graslab.inputs.samples import Sample
from graslab.methods import lookup
from graslab.methods.encoded import points_of
from graslab.methods.encoder import Encoder
from scripts.benchmarks.process import Usage, run

DEVELOPMENT = [
    *(f"objects_{name}" for name in ("fruit", "vegetables", "aerial", "signs")),
    *(f"stills_{name}" for name in ("gt", "umist", "bdl")),
]
METHODS = {
    "network-plus": "network-plus",
    "probe": "linear-probe",
    "probe, whole": "{whole: {method: linear-probe, central: null}}",
    "image-plus": "image-plus",
}
HSV_BINS, HSV_RANGES = [32, 4, 4], [0, 180, 0, 256, 0, 256]


def pictures(data: Path, scratch: Path) -> Iterator[str]:
    """It needs graslab[deep]."""
    yield from _compared(DEVELOPMENT, data, scratch)


def held_out(data: Path, scratch: Path) -> Iterator[str]:
    """Every folder under `held_out` in the data, each with the subfolders `train` and `test`."""
    configs = []
    for folder in sorted(data.glob("held_out/*/")):
        configs.append(str(scratch / f"{folder.name}.yaml"))
        splits = "{test: {gallery: {split: train}, probes: {split: test}}}"
        protocol = f"{{dataset: folder, path: {folder}, splits: {splits}}}"
        Path(configs[-1]).write_text(f"protocol: {protocol}\nmethods: [image-plus]\n")
    yield from _compared(configs, data, scratch) if configs else ["skipped: there are none"]


def _compared(configs: list[str], data: Path, scratch: Path) -> Iterator[str]:
    every = {}
    for config in configs:
        rates, usages = {}, {}
        for name, method in METHODS.items():
            rates[name], usages[name] = _rate(config, method, data, scratch)
        rates["best probe"] = max(
            rates["probe"], rates["probe, whole"], *_forms(config, data, scratch)
        )
        rates["histogram"] = _histogram_rate(config, data)
        every[config] = rates
        listed = ", ".join(f"{name} {rate:.1f}" for name, rate in rates.items())
        cost = usages["network-plus"].cpu / usages["probe"].cpu
        yield f"{Path(config).stem}: {listed}; {cost:.2f} of the probe's CPU time"
    errors = 100 - pd.DataFrame(every).mean(axis=1)
    for name, error in errors.items():
        share = errors["network-plus"] / error
        yield f"{name}: a mean of {100 - error:.1f}; network-plus makes {share:.2f} of its errors"


def _forms(config: str, data: Path, scratch: Path) -> Iterator[float]:
    """The rates of 24 forms of the probe. Picking the best on the probes flatters it."""
    (trial,) = graslab.trials(config, data)
    labels, truth = ([s.label for s in side] for side in (trial.gallery, trial.probes))
    probe = lookup("linear-probe")
    for recipe in (probe, probe.with_parameters(central=None)):
        encoder = Encoder(recipe, cache=Cache(scratch / "cache"))
        known, asked = (points_of(encoder, s).only_factor() for s in (trial.gallery, trial.probes))
        width = known.shape[1]  # of the class token and the patches' mean together
        for kept, is_standardised, c in product((width // 2, width), (False, True), (0.01, 1, 100)):
            a, b = known[:, :kept], asked[:, :kept]
            mean, spread = (a.mean(axis=0), a.std(axis=0)) if is_standardised else (0, a.std())
            model = LogisticRegression(C=c, max_iter=1000).fit((a - mean) / spread, labels)
            yield 100 * model.score((b - mean) / spread, truth)


def _rate(config: str, method: str, data: Path, scratch: Path) -> tuple[float, Usage]:
    usage = run(scratch, data, config, "--set", f"methods=[{method}]")
    summary = pd.read_csv(scratch / "results" / Path(config).stem / "summary.csv")
    return summary["rank1"].mean(), usage


def _histogram_rate(config: str, data: Path) -> float:
    """An SVM on the roots of a histogram of hue, saturation and value."""

    def roots(sample: Sample) -> np.ndarray:
        picture = np.atleast_3d(sample.load(colour=True)) * np.ones(3)
        hsv = cv2.cvtColor(picture.astype(np.uint8), cv2.COLOR_RGB2HSV)
        counts = cv2.calcHist([hsv], [0, 1, 2], None, HSV_BINS, HSV_RANGES).ravel()
        return np.sqrt(counts / counts.sum())

    (trial,) = graslab.trials(config, data)
    machine = SVC(C=10).fit(list(map(roots, trial.gallery)), [s.label for s in trial.gallery])
    return 100 * machine.score(list(map(roots, trial.probes)), [s.label for s in trial.probes])
