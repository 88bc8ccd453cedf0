"""Faces in photos. A stand-in finds the eyes here; test_real_data.py runs YuNet itself."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import graslab as package
from graslab.datasets.synthetic.files import save, write
from graslab.datasets.synthetic.heads import Head
from graslab.downloads import pretrained
from graslab.imaging import detection
from graslab.inputs import cropping, eyes, face_trial
from graslab.inputs import faces as inputs_faces
from tests.conftest import marked_eyes, read_csv, write_config

WEIGHTS = b"stands in for the weights"
NAME = pretrained.FACE_DETECTOR.name


@pytest.fixture
def published(monkeypatch, mirror):
    checksum = f"sha256:{hashlib.sha256(WEIGHTS).hexdigest()}"
    monkeypatch.setattr(
        pretrained, "FACE_DETECTOR", replace(pretrained.FACE_DETECTOR, checksum=checksum)
    )
    monkeypatch.setattr(eyes, "find_face", marked_eyes)
    monkeypatch.setattr(face_trial, "find_face", marked_eyes)
    monkeypatch.setattr(cropping, "find_face", marked_eyes)
    monkeypatch.setattr(inputs_faces, "find_face", marked_eyes)
    monkeypatch.setattr(inputs_faces, "face_in_crop", marked_eyes)
    write(mirror / NAME, WEIGHTS)
    return mirror / NAME


@pytest.fixture
def photos(random):
    """Each face lies somewhere else in a cluttered picture."""
    for person in "abcd":
        head = Head(random)
        for k in range(3):
            face, eyes = head.photo(random, (96, 128), 0.2)
            photo, (x, y) = random.integers(0, 250, (200, 240), np.uint8), random.integers(0, 70, 2)
            photo[y : y + 128, x : x + 96] = face.clip(max=250)
            photo[tuple(np.int_(eyes + np.array([x, y])).T[::-1])] = 255
            save(Path(f"photos/{person}/{k}.png"), photo)
    return Path("photos")


def test_init_turns_detection_on_and_the_model_is_downloaded_once(
    graslab, photos, published, server
):
    outcome = graslab("init", photos)
    assert "detect: yes" in outcome.out
    assert "Downloading the face detector" in outcome.err
    pretrained._located.cache_clear()
    graslab("run", "photos.yaml")
    assert len(server.requests) == 1
    assert pd.read_csv("results/photos/summary.csv")["rank1"][0] == 100
    assert Path("results/photos/crops/faces-64x72_1.png").exists()
    graslab("run", "photos.yaml", "--set", "detect=no")
    assert pd.read_csv("results/photos/summary.csv")["rank1"][0] < 80


def test_fit_detects_on_a_bare_folder_and_so_does_its_model(graslab, photos, published):
    query = (photos / "c/0.png").rename("query.png")
    graslab("fit", photos, "--out", "faces.model")
    (best,) = read_csv(
        graslab("identify", "faces.model", query, "--top", 1, "--format", "csv").out
    ).itertuples()
    assert best.label == "c"
    assert package.load("faces.model").recipe.parameters["detect"]


def test_crops_are_left_as_they_are(graslab, faces, published):
    assert "detect" not in graslab("init", faces).out


@pytest.mark.parametrize("served", [None, b"something else"])
def test_without_the_model_init_says_so_and_a_config_that_needs_it_fails(
    graslab, photos, published, served
):
    published.unlink() if served is None else write(published, served)
    outcome = graslab("init", photos)
    (line,) = [line for line in outcome.err.splitlines() if "will not be detected" in line]
    assert "GRASLAB_MODELS" in line
    assert "detect" not in outcome.out
    assert "no face detector" in graslab("run", "photos.yaml", "--set", "detect=yes", code=2).err
    assert not list(Path("user-data").rglob("*.onnx"))


def test_a_given_model_is_used_but_checked(graslab, photos, published, server, monkeypatch):
    for folder, content, code in (("good", WEIGHTS, 0), ("bad", b"cut", 2)):
        write(Path(folder, NAME), content)
        monkeypatch.setenv("GRASLAB_MODELS", folder)
        outcome = graslab("init", photos, "--out", f"{folder}.yaml", code=code)
    assert "checksum differs" in outcome.err
    assert not server.requests


def test_photos_with_no_face_are_listed_together_and_given_eyes_win(
    graslab, photos, published, random
):
    for name in ("a/0.png", "d/1.png"):
        save(photos / name, random.integers(0, 200, (200, 240), np.uint8))
    protocol = "{dataset: folder, path: photos, leave_out: sample}"
    message = graslab("run", write_config(protocol=protocol), "--set", "detect=yes", code=2).err
    assert message.count("no face was found") == 2
    rows = [
        f"{p},{p.parent.name}" + ",90,90,130,90" * (str(p)[7:] in ("a/0.png", "d/1.png"))
        for p in photos.glob("*/*")
    ]
    write(Path("m.csv"), "\n".join(["path,label,eye1_x,eye1_y,eye2_x,eye2_y", *rows]))
    graslab("init", "m.csv")
    assert "n=12" in graslab("run", "m.yaml").out


def test_what_init_writes_runs_though_a_photo_has_no_face(graslab, photos, published, random):
    save(photos / "a/blank.png", random.integers(0, 200, (200, 240), np.uint8))
    assert "Left out 1 of 13 photos" in graslab("init", photos).err
    assert "n=12" in graslab("run", "photos.yaml").out
    graslab("fit", photos, "--out", "model")
    write(photos / "a/damaged.png", "no picture")
    outcome = graslab(
        "identify", "model", photos / "a", "gone.png", "--top", 1, "--format", "csv", code=2
    )
    assert list(read_csv(outcome.out)["label"]) == ["a"] * 3
    assert all(name in outcome.err for name in ("blank.png", "damaged.png", "gone.png"))


def test_photos_are_cropped_as_a_gallery_of_crops_is(graslab, photos, published):
    for path in photos.glob("*/[01].png"):
        photo = np.asarray(Image.open(path))
        x, y = marked_eyes(photo).eyes.mean(axis=0).astype(int)
        save(Path("crops", *path.parts[1:]), photo[y - 24 : y + 48, x - 32 : x + 32])
    graslab("fit", "crops", "--out", "model")
    model = package.load("model")
    assert model.schema.crop[0][1] == pytest.approx(1 / 3, abs=0.05)
    assert model.predict(sorted(photos.glob("*/2.png"))) == list("abcd")


def test_faces_are_not_cropped_where_the_class_lies_beside_them(graslab, published, random):
    heads = [Head(random), Head(random)]
    for label, k in np.ndindex(3, 8):
        face, places = heads[k % 2].photo(random, (96, 128), 0.2)
        photo = random.integers(100, 120, (200, 240), np.uint8)
        photo[:128, :96] = face.clip(max=250)
        photo[tuple(np.int_(places).T[::-1])] = 255
        photo[60 * label : 60 * label + 60, 160:] = 0
        save(Path(f"signs/{label}/{k}.png"), photo)
    shown = graslab("init", "signs")
    assert "detect" not in shown.out
    assert "whole pictures are used" in shown.err
    assert package.fit("signs", "gabor-jets", jobs=1).fitted.encoder.recipe.read.detect


def test_the_central_one_of_two_like_faces_is_taken(monkeypatch):
    def detected(_, image):
        side = len(image)
        boxes = [(0.0, 0.4, 0.22), (0.4, 0.4, 0.2), (0.45, 0.45, 0.1)]
        rows = [[x, y, s, s, x, y, x + s, y, *[0] * 6, 1 / side] for x, y, s in boxes]
        return None, side * np.array(rows)

    fake = type("Detector", (), {"setInputSize": lambda *_: None, "detect": detected})()
    monkeypatch.setattr(detection, "_detector", lambda _: fake)
    face = detection.find_face(np.ones((448, 448)), Path())
    assert (face.rivals, round(face.eyes[0, 0] / 448, 2)) == (1, 0.4)
