"""Generated samples of each kind, on which nothing was tuned, and plain ways to decode them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from numpy.random import Generator

from graslab import estimators
from graslab.arrays import Array
from graslab.datasets.synthetic import motions
from graslab.datasets.synthetic.files import film, save

CLASSES = 10
SET_SIZE, CLIP_SIZE, CLIP_FRAMES, SERIES_STEPS = 10, (120, 90), 48, 150
ACTIONS = ["walk", "run", "boxing", "wave1", "wave2", "bend", "jack", "jump", "pjump", "side"]
OBJECTS = np.random.default_rng(1).normal(0, 0.25, (CLASSES, 5, 4))  # the balls of each class


@dataclass(frozen=True)
class Kind:
    """`sizes` are those of a small gallery, and of one that is ten times the usual size."""

    name: str
    sizes: tuple[int, int]
    estimator: type
    draw: Callable[[Generator, int], Array]  # a sample of the class with this number
    write: Callable[[Path, Array], None]  # to a path that has no suffix yet
    decode: Callable[[Path], object]


def a_set(random: Generator, label: int) -> Array:
    return np.stack(list(motions.turntable(random, OBJECTS[label], SET_SIZE)))


def a_picture(random: Generator, label: int) -> Array:
    return cv2.resize(next(motions.turntable(random, OBJECTS[label], 1)), (64, 64))


def a_clip(random: Generator, label: int) -> Array:
    return np.stack(list(motions.actor(random, ACTIONS[label], CLIP_SIZE, CLIP_FRAMES, False)))


def a_series(random: Generator, label: int) -> Array:
    """Three noisy waves, whose frequency is the class."""
    phases = np.arange(SERIES_STEPS)[:, None] * 0.1 * (2 + label) + random.uniform(0, 7, 3)
    return np.sin(phases) + random.normal(0, 0.3, phases.shape)


def write_picture(path: Path, picture: Array) -> None:
    save(path.with_suffix(".png"), picture)


def write_set(folder: Path, pictures: Array) -> None:
    for number, picture in enumerate(pictures):
        write_picture(folder / str(number), picture)


def write_clip(path: Path, frames: Array) -> None:
    film(path.with_suffix(".avi"), frames, CLIP_SIZE)


def write_series(path: Path, values: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path.with_suffix(".csv"), values, "%.4f", ",", header="x,y,z", comments="")


def decode_picture(path: Path) -> Array:
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def decode_video(path: Path) -> list[object]:
    with av.open(str(path)) as file:
        return [frame.to_ndarray() for frame in file.decode(video=0)]


KINDS = [
    Kind("image", (21, 2000), estimators.ImageClassifier, a_picture, write_picture, decode_picture),
    Kind("set", (12, 800), estimators.ImageSetClassifier, a_set, write_set, decode_picture),
    Kind("clip", (12, 600), estimators.ClipClassifier, a_clip, write_clip, decode_video),
    Kind("series", (21, 2000), estimators.SeriesClassifier, a_series, write_series, pd.read_csv),
]
