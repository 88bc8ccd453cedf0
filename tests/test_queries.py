"""A model reads its queries as `fit` would read them, or refuses them by name."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import graslab as package
from graslab.datasets.synthetic.files import save, write
from graslab.errors import UserError
from tests.conftest import read_csv

COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}
LABELS = list(COLOURS) * 4


@pytest.fixture
def pictures(random):
    tints = np.array([COLOURS[label] for label in LABELS])[:, None, None]
    return np.uint8(tints + random.integers(-30, 30, (12, 24, 20, 3)))


@pytest.fixture
def model(pictures):
    for number, (label, picture) in enumerate(zip(LABELS[:9], pictures, strict=False)):
        Path("photos", label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(f"photos/{label}/{number}.png")
    return package.fit("photos", jobs=1)


def test_one_picture_gets_one_answer(model, pictures):
    expected = model.distances(pictures[9:10])
    for query in (pictures[9], Image.fromarray(pictures[9])):
        assert_allclose(model.distances(query), expected)
    assert len(model.predict(pictures[9, ..., 0])) == 1


def test_a_palette_is_looked_up(model, pictures):
    with_palettes = [Image.fromarray(picture).quantize(64) for picture in pictures[9:]]
    assert model.predict(with_palettes) == LABELS[9:]


def test_colours_may_come_first_or_last_whichever_the_gallery_had(model, pictures):
    planes = pictures.transpose(0, 3, 1, 2)
    of_planes = package.fit(planes[:9], LABELS[:9], kind="image", jobs=1)
    for fitted in (model, of_planes):
        assert_allclose(fitted.distances(planes[9:]), fitted.distances(pictures[9:]))


def test_an_array_that_is_no_picture_is_refused_by_its_shape(model):
    with pytest.raises(UserError, match=r"has shape \(7, 24, 20\)"):
        model.predict([np.ones((7, 24, 20))])


def test_values_far_from_the_gallerys_are_named_once(model, pictures, caplog):
    model.predict(pictures[9:])
    assert "gallery's units" not in caplog.text
    model.predict(pictures[9:] / 255)
    assert caplog.text.count("gallery's units") == 1


@pytest.mark.parametrize("shape", [(30,), (30, 1), (30, 3), (30, 4, 3), (6, 16, 16)])
def test_one_series_or_clip_gets_one_answer(random, shape):
    X, kind = random.normal(size=(6, *shape)), "clip" if shape[-1] == 16 else "series"
    model = package.fit(X, np.arange(6) % 2, "gpm" if kind == "clip" else "dtw", kind=kind, jobs=1)
    assert_allclose(model.distances(X[0]), model.distances(X)[:1], atol=1e-6)


@pytest.mark.parametrize("channels", [["x"], ["x", "y", "z"]])
def test_an_unlabelled_stack_of_series_is_read(graslab, random, channels):
    rates = np.array([0.3, 1.5] * 4)[:, None, None]
    X = np.sin(rates * np.arange(40)[:, None]) + random.normal(0, 0.1, (8, 40, len(channels)))
    for number, series in enumerate(X[:6]):
        table = pd.DataFrame(series, columns=channels).to_csv(index=False)
        write(Path(f"waves/{('slow', 'quick')[number % 2]}/{number}.csv"), table)
    np.save("stack.npy", X[6:].squeeze())
    graslab("fit", "waves", "--kind", "series", "--out", "model")
    answers = graslab("identify", "model", "stack.npy", "--top", 1, "--format", "csv").out
    assert read_csv(answers)["label"].tolist() == ["slow", "quick"]


def test_series_far_shorter_than_the_gallerys_are_named_once(random, caplog):
    X = random.normal(size=(8, 60, 3))
    model = package.fit(X, np.arange(8) % 2, kind="series", jobs=1)
    model.predict(X[:, :40])
    assert "far shorter" not in caplog.text
    model.predict(X[:, :20])
    assert caplog.text.count("far shorter") == 1


def test_neither_arrays_nor_queries_leave_a_copy_in_the_cache(random, pictures):
    cache = Path("cache")
    of_arrays = package.fit(pictures[:9], LABELS[:9], kind="image", jobs=1, cache=cache)
    of_arrays.predict(pictures[9:])
    assert not list(cache.rglob("*.*"))
    for number, label in enumerate(LABELS):
        save(Path(f"photos/{label}/{number}.png"), pictures[number])
    of_files = package.fit("photos", jobs=1, cache=cache)
    before = set(cache.rglob("*"))
    of_files.predict(random.integers(0, 255, pictures.shape, np.uint8))
    assert set(cache.rglob("*")) == before


def test_bytes_like_the_gallerys_are_not_out_of_its_range(random, caplog):
    """Three times a byte's peak does not fit in a byte."""
    X = random.integers(100, 256, (8, 10, 6), np.uint8)
    package.fit(X, np.arange(8) % 2, "euclidean", kind="series", jobs=1).predict(X)
    assert "times as large" not in caplog.text
