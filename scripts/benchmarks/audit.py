"""The search for copies and for runs of like samples: what it finds, harms and costs."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import pandas as pd

import graslab
from graslab.datasets.synthetic.files import save
from graslab.downloads import pretrained
from graslab.inputs.fingerprints import Fingerprint
from graslab.workflows import auditing

DRAWS, INDEPENDENT_DRAWS = 5, 100
CLASSES = 3
MANY_PICTURES = 50_000
SERIES = {"dataset": "file", "axes": ["sample", "time", "channel"], "leave_out": "sample"}
UNAUDITED = {"copies": "allowed", "neighbours": "allowed"}


def on_noise(data: Path, scratch: Path) -> Iterator[str]:
    """Synthetic noise in three classes, where chance is 33.3%; and independent samples."""
    for name, make in NOISES.items():
        lower, unaudited = [], []
        for draw in range(DRAWS):
            X = np.concatenate([make(np.random.default_rng([draw, c])) for c in range(CLASSES)])
            lower.append(min(_rates_of_arrays(X, scratch)))
            unaudited += _rates_of_arrays(X, scratch, **UNAUDITED)
        yield (
            f"{name}: {np.mean(lower):.1f} (within 15 points of chance), and "
            f"{np.mean(unaudited):.1f} without the audit"
        )

    labels, random = np.arange(60) // 20, np.random.default_rng(0)
    draws = (random.normal(size=(60, 32, 3)) for _ in range(INDEPENDENT_DRAWS))
    models = (graslab.fit(X, labels, kind="series", jobs=1) for X in draws)
    alarms = sum(len(set(model.fitted.classifier.support.groups)) < len(labels) for model in models)
    yield f"independent samples: {alarms} false alarms in {INDEPENDENT_DRAWS} draws (at most 1%)"

    for is_sorted in (False, True):
        rows = [_on_independent_samples(draw, is_sorted, scratch) for draw in range(DRAWS)]
        lower, upper, new = np.mean(rows, axis=0)
        yield (
            f"independent samples, {'sorted by speed' if is_sorted else 'shuffled'}: from "
            f"{lower:.1f} to {upper:.1f}, and the model scores {new:.1f} on new samples"
        )


def on_real_data(data: Path, scratch: Path) -> Iterator[str]:
    """Real pictures, read as a user's own, with the method that is recommended for them."""
    method = "network-plus" if pretrained.can_run_networks() else "image-plus"
    tiles = {"dataset": "folder", "path": data / "tiles", "pattern": "MT_{label}/Imgs/*.jpg"}
    named = {"dataset": "manifest", "path": data / "tiles/tiles.csv", "leave_out": "recording"}
    yield f"tiles, {method}, with its tiles named: {_shown(_run(named, method, scratch))}"
    protocols = {"tiles": tiles | {"leave_out": "sample"}}
    for name in ("fruit", "vegetables", "aerial"):
        splits = {"gallery": {"split": "train"}, "splits_by": "split"}
        protocols[name] = {"dataset": "folder", "path": data / "objects" / name} | splits
    for name in ("GT", "Yale"):
        options = {"kind": "image", "axes": ["height", "width", "sample"], "leave_out": "sample"}
        protocols[name] = {"dataset": "file", "path": data / f"stills/{name}.mat"} | options
    for name, protocol in protocols.items():
        own = "image-plus" if name in ("GT", "Yale") else method
        audited, plain = (_run(protocol | keys, own, scratch) for keys in ({}, UNAUDITED))
        yield f"{name}, {own}: {_shown(audited)}; without the audit, {_shown(plain)}"


def on_many_pictures(data: Path, scratch: Path) -> Iterator[str]:
    """The audit's share of a run of image-plus on synthetic pictures, in one process."""
    random = np.random.default_rng(0)
    for k in range(MANY_PICTURES):
        split = "test" if k % 50 < 10 else "train"
        save(scratch / f"many/{split}/{k % 10}/{k}.jpg", _cloud(random))
    spent = []

    def timed(function: Any) -> Any:
        def call(*arguments: Any) -> Any:
            start, result = time.process_time(), function(*arguments)
            spent.append(time.process_time() - start)
            return result

        return call

    protocol = {"dataset": "folder", "path": "many", "gallery": {"split": "train"}}
    with (
        patch.object(auditing, "audited", timed(auditing.audited)),
        patch.object(Fingerprint, "of", timed(Fingerprint.of)),
    ):
        start = time.process_time()
        _run(protocol | {"splits_by": "split"}, "image-plus", scratch)
        total = time.process_time() - start
    yield f"{MANY_PICTURES} pictures: {sum(spent) / total:.1%} of {total:.0f} s (at most 10%)"


def _run(protocol: dict[str, Any], method: str, scratch: Path) -> pd.DataFrame:
    scratch.mkdir(exist_ok=True)
    config = scratch / "audited.yaml"
    config.write_text(json.dumps({"protocol": protocol, "methods": [method]}, default=str))
    return graslab.run(config, jobs=1, out=scratch / "results", cache=scratch / "cache")


def _shown(summary: pd.DataFrame) -> str:
    return " to ".join(f"{row.rank1:.1f} (n={row.n})" for row in summary.itertuples())


def _rates_of_arrays(X: np.ndarray, scratch: Path, **keys: str) -> list[float]:
    scratch.mkdir(exist_ok=True)
    np.savez(scratch / "noise.npz", X=X, y=np.arange(len(X)) * CLASSES // len(X))
    protocol = SERIES | {"path": "noise.npz"} | keys
    if X.dtype == np.uint8:
        protocol["axes"] = ["sample", "height", "width"]
    return list(_run(protocol, "image-plus" if X.dtype == np.uint8 else "gpm-plus", scratch).rank1)


def _on_independent_samples(draw: int, is_sorted: bool, scratch: Path) -> list[float]:
    """Give the two ends of the range, and a model's accuracy on new samples."""
    random = np.random.default_rng(draw)

    def waves(count: int) -> np.ndarray:
        """Each class has its own second harmonic. Speeds vary from sample to sample."""
        speeds = random.uniform(0.15, 0.6, (CLASSES, count))
        phases = speeds[..., None] * np.arange(64) + random.uniform(0, 7, (CLASSES, count, 1))
        harmonics = np.linspace(0, 0.9, CLASSES)[:, None, None] * np.sin(2 * phases)
        values = np.sin(phases) + harmonics + random.normal(0, 0.5, phases.shape)
        if is_sorted:
            values = np.take_along_axis(values, speeds.argsort()[..., None], axis=1)
        return values.reshape(-1, 64, 1)

    X, new = waves(60), waves(200)
    rates = _rates_of_arrays(X, scratch)
    model = graslab.fit(X, np.arange(CLASSES).repeat(60), kind="series", jobs=1)
    accuracy = np.mean(np.array(model.predict(new), int) == np.arange(CLASSES).repeat(200))
    return [min(rates), max(rates), 100 * accuracy]


def _windows(random: np.random.Generator) -> np.ndarray:
    noise = random.normal(size=(60 * 8 + 64, 3))
    return np.stack([noise[8 * k :][:64] for k in range(60)])


def _drift(random: np.random.Generator) -> np.ndarray:
    """Each offset keeps 0.8 of the last."""
    offsets = random.normal(size=(60, 1, 3))
    for k in range(1, 60):
        offsets[k] = 0.8 * offsets[k - 1] + 0.6 * offsets[k]
    return random.normal(size=(60, 64, 3)) + offsets


def _recordings(random: np.random.Generator, count: int, windows: int) -> np.ndarray:
    """Each recording has its own offsets, in enough channels that none is like another."""
    offsets = random.normal(size=(count, 1, 6)).repeat(windows, axis=0)
    return random.normal(size=(count * windows, 32, 6)) + offsets


def _cloud(random: np.random.Generator) -> np.ndarray:
    coarse = random.integers(0, 256, (6, 6), np.uint8)
    return cv2.resize(coarse, (64, 64), interpolation=cv2.INTER_CUBIC)


def _augmented(random: np.random.Generator) -> np.ndarray:
    """Each picture comes three times, turned by up to 8 degrees, enlarged and relit."""
    copies = []
    for picture in (_cloud(random) for _ in range(12)):
        for _ in range(3):
            warp = cv2.getRotationMatrix2D((32, 32), random.uniform(-8, 8), 1.25)
            copy = cv2.warpAffine(picture, warp, (64, 64)) * random.uniform(0.9, 1.1)
            copies.append(copy.clip(0, 255).astype(np.uint8))
    return random.permutation(copies)


NOISES = {
    "overlapping windows": _windows,
    "the same, shuffled": lambda random: random.permutation(_windows(random)),
    "a slow drift": _drift,
    "ten recordings of 6 windows": lambda random: _recordings(random, 10, 6),
    "three recordings of 250 windows": lambda random: _recordings(random, 3, 250),
    "augmented pictures, shuffled": _augmented,
}
