"""Whether time, memory and models grow in proportion to a gallery. Only PenDigits is real."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from numpy.random import Generator

import graslab
from graslab.arrays import Array
from graslab.datasets.synthetic import motions
from scripts.benchmarks import floors
from scripts.benchmarks.inputs import CLASSES, OBJECTS, a_series
from scripts.benchmarks.process import command

STEPS, QUERIES = 30, 21


def short_series(random: Generator, labels: Array) -> Array:
    """Each class is a smooth curve in three channels, which is scaled and made noisy."""
    curves = random.normal(size=(labels.max() + 1, STEPS, 3)).cumsum(axis=1)
    scales = random.uniform(0.5, 1.5, (len(labels), 1, 1))
    return np.float32(scales * curves[labels] + random.normal(size=(len(labels), STEPS, 3)))


def small_pictures(random: Generator, labels: Array) -> Array:
    views = np.array([list(motions.turntable(random, balls, 200)) for balls in OBJECTS])
    chosen = views[labels, random.integers(200, size=len(labels))]
    return (chosen + random.normal(0, 8, chosen.shape)).clip(0, 255).astype(np.uint8)


def series(data: Path, scratch: Path) -> Iterator[str]:
    yield from _growth("series", "gpm-plus", 100_000, scratch)
    yield _fitted("series", "gpm-plus", np.arange(4000) // 2, scratch)[0]


def pictures(data: Path, scratch: Path) -> Iterator[str]:
    yield from _growth("image", "image-plus", 50_000, scratch)


def _growth(kind: str, method: str, most: int, scratch: Path) -> Iterator[str]:
    seconds = []
    for count in (most // 10, most):
        line, cpu = _fitted(kind, method, np.arange(count) % CLASSES, scratch)
        seconds.append(cpu)
        yield line
    yield f"ten times the samples take {seconds[1] / seconds[0]:.1f} times as long"


def _fitted(kind: str, method: str, labels: Array, scratch: Path) -> tuple[str, float]:
    draw = short_series if kind == "series" else small_pictures
    values, folder = draw(np.random.default_rng(0), labels), scratch / f"{kind}{len(labels)}"
    folder.mkdir(exist_ok=True)
    np.savez(folder / "data.npz", X=values, y=labels)
    usage = command(folder, "fit", "data.npz", "--kind", kind, "--method", method, "--out", "model")
    size = (folder / "model").stat().st_size
    return (
        f"{kind} x {len(labels):,} in {labels.max() + 1:,} classes: {usage}; a model of "
        f"{size / 1e6:.1f} MB, or {(size - values.nbytes) / 1e6:.1f} beyond its samples"
    ), usage.cpu


def landmarks(data: Path, scratch: Path) -> Iterator[str]:
    for count in (1000, 0):
        folder = scratch / str(count)
        command(folder, "init", str(data / "uea/PenDigits"))
        settings = ["--set", "methods=[gpm-plus]", "--set", f"landmarks={count}"]
        usage = command(folder, "run", "PenDigits.yaml", *settings)
        rate = pd.read_csv(folder / "results/PenDigits/summary.csv")["rank1"].item()
        yield f"PenDigits, {f'from {count} landmarks' if count else 'exact'}: {rate:.2f}%, {usage}"


def query(data: Path, scratch: Path) -> Iterator[str]:
    """One series at a time, to a loaded model. The floor is the same for one of a batch."""
    for count in (200, 2000):
        random, labels = np.random.default_rng(count), np.arange(count) % CLASSES
        gallery = [a_series(random, label) for label in labels]
        graslab.fit(gallery, labels, jobs=1, cache=scratch).save(scratch / f"{count}.model")
        model, queries = graslab.load(scratch / f"{count}.model"), gallery[:QUERIES]
        alone = median(floors.cpu_seconds(partial(model.predict, [one])) for one in queries)
        in_a_batch = floors.cpu_seconds(partial(model.predict, queries)) / QUERIES
        yield f"series x {count:,}: {1e3 * alone:.1f} ms alone, {1e3 * in_a_batch:.1f} in a batch"
