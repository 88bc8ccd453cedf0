"""The defaults for any pictures, sets and series: their formulas, and what galleries choose."""

import numpy as np
import pytest
from scipy.fft import dct
from scipy.linalg import logm

import graslab as library
from graslab.baselines.covariances import kernel_pls
from graslab.core import splits
from graslab.core.search_space import cut_down
from graslab.geometry import moments, spd
from graslab.imaging.detection import FoundFace
from graslab.inputs import faces
from graslab.inputs.index import index
from graslab.inputs.reader_options import ReaderOptions
from graslab.methods import lookup, members, recommending
from graslab.steps.embed import time_scales
from graslab.steps.factors import Factor, Representations
from tests.conftest import fitted, gallery_of, learnt, portraits, predicted, scores_of, selected

LABELS = np.arange(12) % 3


def gratings(random, labels):
    """Stripes at any phase, whose direction is the class."""
    y, x = np.indices((30, 30))
    phases = [np.cos(k) * x + np.sin(k) * y + random.uniform(0, 7) for k in labels]
    return [120 + 50 * np.sin(phase) + random.normal(0, 20, x.shape) for phase in phases]


def test_moments_in_cells_and_their_coordinates_follow_their_formulas(random):
    measures = random.normal(size=(3, 8, 10))
    down, across = moments.part_weights(8, 2), moments.part_weights(10, 2)
    literal = np.einsum("ay,bx,iyx,jyx->abij", down, across, measures, measures).reshape(4, 3, 3)
    assert moments.moments_in_cells(measures, 2) == pytest.approx(literal)
    lifted = literal[0] + 0.1 * np.eye(3)
    logarithm = spd.as_vector(logm(lifted))
    assert moments.log_euclidean(literal, 0.1)[0] == pytest.approx(logarithm, abs=1e-5)
    lower = np.zeros((3, 3))
    lower[np.tril_indices(3)] = moments.log_cholesky(literal, 0.1)[0]
    np.fill_diagonal(lower, np.exp(lower.diagonal() / moments.DIAGONAL_WEIGHT))
    assert lower @ lower.T == pytest.approx(lifted, abs=1e-5)


def test_the_spectra_are_the_cosine_transforms_of_dilated_windows(random):
    series = random.normal(size=(40, 2))
    padded = np.pad(series[:, 1], 9, mode="edge")
    literal = [dct(padded[start : start + 19 : 3], norm="ortho") for start in range(40)]
    assert pytest.approx(np.array(literal), abs=1e-5) == time_scales.spectra(series, 3)[1].T


def test_a_short_burst_is_found_wherever_it_lies(random):
    def bursts(labels):
        series = random.normal(0, 0.3, (len(labels), 300, 1))
        for one, label, start in zip(series, labels, random.integers(0, 260, 99), strict=False):
            one[start : start + 40, 0] += np.sin(np.arange(40) * (0.4, 0.8, 1.6)[label])
        return series

    model = fitted("gpm-plus", bursts(LABELS), LABELS, "series")
    assert "scales" in selected(model).representations.names
    assert (predicted(model, bursts(LABELS)) == LABELS).all()


@pytest.mark.parametrize(("noise", "prefix"), [(0.01, "common/"), (100, "")])
def test_the_gallery_chooses_how_channels_are_scaled(random, noise, prefix):
    """Eleven channels hold only noise, which is either far weaker or far stronger than the rest."""
    series = random.normal(0, noise, (len(LABELS), 30, 12))
    series[:, :, 0] = np.sin(np.linspace(0, 4, 30) * (1 + LABELS[:, None]))
    chosen = selected(fitted("gpm-plus", series, LABELS, "series")).representations.names
    assert {name.removesuffix(name.rpartition("/")[2]) for name in chosen} == {prefix}


def test_pictures_without_alignment_or_a_unit_are_recognised(random):
    model = fitted("image-plus", gratings(random, LABELS), LABELS, "image")
    assert "colour" not in model.recipe.embed.descriptions
    standardised = [(probe - probe.mean()) / probe.std() for probe in gratings(random, LABELS)]
    assert (predicted(model, standardised) == LABELS).all()


def test_colour_is_used_where_there_is_some(random):
    hues = np.array([[40, -20.4, 0], [-40, 20.4, 0], [0, -7.8, 40]])  # which are alike in grey

    def tinted():
        return [random.normal(120, 20, (20, 20, 1)) + hues[label] for label in LABELS]

    model = fitted("image-plus", tinted(), LABELS, "image")
    assert {"colour", "histogram"} & set(selected(model).representations.names)
    assert (predicted(model, tinted()) == LABELS).all()
    assert np.isfinite(scores_of(model, [np.zeros((20, 20))]).distances).all()


def test_one_image_a_class_gets_the_safe_blend_and_a_file_keeps_it(random):
    gallery, probes = portraits(random, 4, 0, 25)
    model = fitted("image-plus", gallery, range(4), "image")
    assert selected(model).description == "regions + 0.025 cells + 0.01 edges + 0.01 texture"
    assert list(predicted(model, probes)) == [0, 1, 2, 3]
    model.save("model")
    before, after = (scores_of(m, probes).distances for m in (model, library.load("model")))
    assert after == pytest.approx(before, abs=1e-5)

    def kernel(*names, weights=()):
        points = gallery_of(model).using(Representations(names, weights))
        return points.kernel(points)

    blend = (3 * kernel("regions") + kernel("cells")) / 4
    assert kernel("regions", "cells", weights=(3, 1)) == pytest.approx(blend)


def test_blends_are_cut_down_to_the_descriptions_of_each_array():
    blends = [{"a": 1, "b": 0.5}, {"a": 1}, {"c": 1}]
    assert list(map(str, cut_down(blends, ["a", "b", "x/a"]))) == ["a + 0.5 b", "a", "x/a"]
    assert cut_down(blends, ["a", "unknown"]) == []


@pytest.mark.parametrize("classes", [2, 1000])
def test_a_large_gallery_chooses_with_a_part_that_keeps_its_matches(classes):
    members = splits.subsample(np.arange(3000) % classes)
    assert len(set(members)) == 800
    assert np.bincount(members % classes).min() >= 2


@pytest.mark.parametrize("method", ["image-plus", "grm-plus", "correlation", "sis", "grm-holistic"])
def test_a_method_for_images_takes_sets(random, method):
    views = np.array(portraits(random, 3, 0, 5, 10, 15)).swapaxes(0, 1)
    quick = {"size": "14x16", "k": 4} if method == "grm-holistic" else {}
    model = fitted(method, views[:, :2], range(3), "set", **quick)
    assert list(predicted(model, views[:, 2:])) == [0, 1, 2]
    assert ("most central" in lookup(method).notes("set")) == (method == "grm-holistic")


def test_the_point_of_a_set_is_the_mean_of_its_members(random):
    images = random.uniform(0, 255, (3, 32, 32))
    model = fitted("euclidean", [images, images[:1]], range(2), "set")
    assert gallery_of(model)["vector"][0] == pytest.approx(images.mean(axis=0).ravel(), rel=1e-5)
    factor, bases = Factor(geometry="subspaces"), np.linalg.qr(random.normal(size=(5, 6, 2))).Q
    for some in (bases[:2], bases):
        mean = members.mean_point([{factor: basis} for basis in some])[factor]
        leading = np.linalg.eigh((some @ some.mT).mean(axis=0)).eigenvectors[:, -2:]
        assert mean @ mean.T == pytest.approx(leading @ leading.T)


def test_small_sets_are_told_by_the_mean_of_their_cells(random):
    def sets():
        return [np.array(gratings(random, [label] * 2)) for label in LABELS]

    model = fitted("set-plus", sets(), LABELS, "set", descriptions=["cells"])
    assert (predicted(model, sets()) == LABELS).all()


@pytest.mark.parametrize(("scatter", "method"), [(0.3, "grm-plus"), (4, "image-plus")])
def test_only_registered_faces_get_grm_plus(random, monkeypatch, scatter, method):
    def recommended():
        return recommending.recommended(index(pictures, LABELS, ReaderOptions(kind="image")))

    pictures = gratings(random, LABELS)
    assert recommended() == "image-plus"  # there is no detector

    def found(image, weights):
        return FoundFace(np.array([[9, 9], [21, 9]]) + random.normal(0, scatter, 2), 30, 1)

    monkeypatch.setattr(faces, "face_detector", lambda: None)
    monkeypatch.setattr(faces, "face_in_crop", found)
    assert recommended() == method


def test_the_discriminants_of_cdl_have_unit_length(random):
    model = fitted("cdl", random.normal(size=(12, 6, 9)), LABELS, "set")
    a, ka = learnt(model)["directions"], learnt(model)["gallery"]
    assert np.diag(a.T @ ka) == pytest.approx(1)


def test_kernel_pls_with_a_linear_kernel_is_pls(random):
    from sklearn.cross_decomposition import PLSRegression

    x, y = random.normal(size=(12, 20)), np.eye(3)[LABELS]
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    literal = PLSRegression(3, scale=False, tol=1e-14, max_iter=5000).fit(x, y).predict(x)
    assert x @ x.T @ kernel_pls(x @ x.T, y, 3) == pytest.approx(literal, abs=1e-5)
