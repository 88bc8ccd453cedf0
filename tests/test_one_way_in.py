"""Every kind of sample, through every way in, gives the same scores."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

import graslab as package
from graslab.datasets.synthetic.files import save
from graslab.datasets.synthetic.heads import Head
from graslab.estimators import ClipClassifier, ImageClassifier, ImageSetClassifier, SeriesClassifier
from graslab.inputs import cropping, faces
from tests.conftest import gestures, marked_eyes, portraits, read_csv, strokes

ESTIMATORS = {
    "image": ImageClassifier,
    "set": ImageSetClassifier,
    "clip": ClipClassifier,
    "series": SeriesClassifier,
}
KNOWN, ASKED = np.arange(12) % 3, np.arange(3)


@dataclass
class Case:
    kind: str
    gallery: list
    probes: list
    method: str | None = None  # by default, the recommended one
    parameters: dict = field(default_factory=dict)


def twelve_faces(random):
    pictures = [face for row in portraits(random, 3, -20, 0, 10, 20, 30) for face in row]
    return Case("image", list(np.float32(pictures[:12])), list(np.float32(pictures[12:])))


def sets_of_two_faces(random):
    heads = [Head(random) for _ in ASKED]
    sets = [
        np.uint8([heads[c].crop(random, (48, 64), random.uniform(-30, 30), 0) for _ in range(2)])
        for c in [*KNOWN, *ASKED]
    ]
    return Case("set", sets[:12], sets[12:])


def sets_of_vectors_and_a_seeded_method(random):
    sets = random.normal(size=(15, 9, 6))
    return Case("set", list(sets[:12]), list(sets[12:]), "raw", {"k": 2})


def clips(random):
    return Case("clip", gestures(random, *KNOWN), gestures(random, *ASKED), "gpm")


def series_of_unequal_lengths(random):
    return Case("series", strokes(random, KNOWN), strokes(random, ASKED))


def noise_with_a_channel_that_holds_the_label(random):
    series = random.normal(size=(15, 30, 3))
    series[:, :, 1] = np.r_[KNOWN, ASKED][:, None]
    return Case("series", list(series[:12]), list(series[12:]))


def probes_without_a_header(random):
    frames = [pd.DataFrame(s, columns=["ax", "ay", "az"]) for s in strokes(random, KNOWN)]
    timed = [frame.assign(time_s=np.arange(len(frame)) / 50) for frame in frames]
    return Case("series", timed, strokes(random, ASKED))


def crops_and_whole_photos(random):
    heads, crops, photos = [Head(random) for _ in ASKED], [], []
    for label in [*KNOWN, *ASKED]:
        face, eyes = heads[label].photo(random, (96, 128), 0.2)
        face = np.uint8(face.clip(max=250))
        x, y = eyes.mean(axis=0).astype(int)
        face[y, [x - 15, x + 15]] = 255
        crops.append(face[y - 24 : y + 48, x - 32 : x + 32])
        photos.append(np.pad(face, ((30, 42), (60, 84))))
    return Case("image", crops[:12], photos[12:], "correlation")


def saved(folder, name, kind, values):
    """As a user would keep one sample of its kind."""
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "series":
        table = pd.DataFrame(values)
        table.to_csv(folder / f"{name}.csv", index=False, header=hasattr(values, "columns"))
        return folder / f"{name}.csv"
    if kind == "image" and values.dtype == np.uint8:
        save(folder / f"{name}.png", values)
        return folder / f"{name}.png"
    np.save(folder / f"{name}.npy", values)
    return folder / f"{name}.npy"


@pytest.fixture
def a_detector_of_white_dots(monkeypatch):
    for module in (cropping, faces):
        monkeypatch.setattr(module, "face_detector", lambda: None)
        monkeypatch.setattr(module, "find_face", marked_eyes)
    monkeypatch.setattr(faces, "face_in_crop", marked_eyes)


@pytest.mark.usefixtures("a_detector_of_white_dots")
@pytest.mark.parametrize(
    "make",
    [
        twelve_faces,
        sets_of_two_faces,
        sets_of_vectors_and_a_seeded_method,
        clips,
        series_of_unequal_lengths,
        noise_with_a_channel_that_holds_the_label,
        probes_without_a_header,
        crops_and_whole_photos,
    ],
)
def test_every_way_in_gives_the_same_scores(make, graslab, random):
    case = make(random)
    order = np.argsort(KNOWN, kind="stable")  # as a folder lists them
    X, y = [case.gallery[k] for k in order], KNOWN[order]
    for k, (values, label) in enumerate(zip(X, y, strict=True)):
        saved(Path(f"data/train/{label}"), f"{k:02d}", case.kind, values)
    paths = [saved(Path(f"data/test/{c}"), "new", case.kind, case.probes[c]) for c in ASKED]
    kind = ["--kind", case.kind] if case.kind != "series" else []
    graslab("init", "data", *kind)
    config = yaml.safe_load(Path("data.yaml").read_text())
    method = case.method or config["methods"][0]
    config |= {"methods": [method], "parameters": case.parameters}
    config["protocol"]["copies"] = "allowed"  # as some of these drawn probes are near copies
    Path("own.yaml").write_text(yaml.safe_dump(config))

    graslab("run", "own.yaml")
    (matrix,) = (np.load(path) for path in Path("results/own/distances").iterdir())
    by_sample = pd.DataFrame(matrix["distances"].T).groupby(matrix["gallery_labels"])
    expected = by_sample.min().to_numpy().T

    def fit(*data, **keys):
        stated = case.kind if kind else None
        return package.fit(*data, kind=stated, overrides=case.parameters, jobs=1, **keys)

    def identified(gallery):
        answers = read_csv(graslab("identify", gallery, *paths, "--format", "csv").out)
        return answers.pivot(index="query", columns="label", values="distance").astype(float)

    graslab("fit", "own.yaml", "--out", "saved.model")
    estimator = ESTIMATORS[case.kind](case.method, **case.parameters).fit(X, y)
    grown = fit(X[:8], y[:8], case.method)
    package.fit(X[8:], y[8:], add_to=grown, jobs=1)
    ways = {
        "identify, from a config": identified("own.yaml"),
        "identify, from a model": identified("saved.model"),
        "a loaded model, on arrays": package.load("saved.model").distances(case.probes),
        "graslab.fit, on a folder": fit("data/train", case.method).distances(paths),
        "graslab.fit, on arrays": fit(X, y, case.method).distances(case.probes),
        "an estimator": -estimator.decision_function(case.probes),
        "an estimator's model, on files": estimator.model_.distances(paths),
        "a grown model": grown.distances(case.probes),
    }
    if len({np.shape(values) for values in X}) == 1:
        np.savez("whole.npz", X=X, y=y)
        ways["one file"] = fit("whole.npz", case.method).distances(case.probes)
    for way, distances in ways.items():
        assert_allclose(distances, expected, rtol=1e-4, atol=2e-4, err_msg=way)


def test_cluster_measures_the_distances_that_a_model_does(graslab, random):
    X = noise_with_a_channel_that_holds_the_label(random).gallery
    np.savez("whole.npz", X=X, y=KNOWN)
    graslab("cluster", "whole.npz", "--method", "dtw", "--out", "groups")
    expected = SeriesClassifier("dtw").fit(X, KNOWN).distances(X)
    assert_allclose(np.load("groups/distances.npz")["distances"], expected, atol=1e-4)
