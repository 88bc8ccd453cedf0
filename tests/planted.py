"""Noise in three classes, each with its own cue at a random place, for testing explanations."""

import numpy as np

import graslab

CLASSES, GALLERY_A_CLASS = 3, 12
RECOMMENDED = [
    ("image", "network-plus"),
    ("image", "image-plus"),
    ("set", "set-plus"),
    ("series", "gpm-plus"),
    ("clip", "gpm-plus"),
    ("clip", "network-plus"),
]


def _stripes(label, side, phase=0.0):
    down, across = np.mgrid[:side, :side]
    angle = np.pi * label / CLASSES
    return np.sin(0.9 * (np.cos(angle) * across + np.sin(angle) * down) + phase)


def _image(label, random):
    """A square of stripes, whose direction is the class's."""
    values, cue = random.normal(0, 0.3, (96, 96)), np.zeros((96, 96), bool)
    top, left = random.integers(0, 96 - 28, 2)
    cue[top : top + 28, left : left + 28] = True
    values[cue] += _stripes(label, 28).ravel()
    return (128 + 60 * values).clip(0, 255).astype(np.uint8), cue


def _set(label, random):
    """Two of twelve members lie near the class's own axis."""
    values, cue = random.normal(0, 1, (12, 40)), random.permutation(12) < 2
    values[cue, label] += 10
    return values, cue


def _series(label, random):
    """A burst of the class's own frequency."""
    values, cue = random.normal(0, 0.3, (150, 2)), np.zeros(150, bool)
    start = random.integers(0, 150 - 30)
    cue[start : start + 30] = True
    values[cue, 0] += 1.5 * np.sin((0.4 + 0.4 * label) * np.arange(30))
    return values, cue


def _clip(label, random):
    """A square of stripes, which drift in the class's own direction."""
    values, cue = random.normal(0, 0.15, (16, 48, 48)), np.zeros((16, 48, 48), bool)
    top, left = random.integers(0, 48 - 18, 2)
    cue[:, top : top + 18, left : left + 18] = True
    values[cue] += np.ravel([_stripes(label, 18, 0.8 * frame) for frame in range(16)])
    return (128 + 60 * values).clip(0, 255).astype(np.uint8), cue


MAKERS = {"image": _image, "set": _set, "series": _series, "clip": _clip}


def model_of(kind, method, random):
    labels = np.arange(CLASSES * GALLERY_A_CLASS) % CLASSES
    gallery = np.array([MAKERS[kind](label, random)[0] for label in labels])
    return graslab.fit(gallery, labels, method, kind=kind, jobs=1)


def share_found(kind, method, queries, seed):
    """Give the share of new samples on whose cue the map's peak lies."""
    random = np.random.default_rng(seed)
    model = model_of(kind, method, random)
    made = [MAKERS[kind](k % CLASSES, random) for k in range(queries)]
    return np.mean([cue.flat[model.explain(values).relevance.argmax()] for values, cue in made])
