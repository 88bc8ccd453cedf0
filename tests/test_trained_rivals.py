"""The methods that learn from other people, each against a plain version of its definition."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space, orth, subspace_angles
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve
from scipy.special import eval_legendre
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from graslab import steps
from graslab.baselines import graphs
from graslab.baselines.gabor import WAVELENGTHS, bank, gabor_jets
from graslab.baselines.trained_features import common_vector_weights
from graslab.compute.study import prepare
from graslab.config import loading
from graslab.datasets import catalogue
from graslab.errors import UserError
from graslab.geometry.vectors import unit_rows
from graslab.imaging.jets import displacement, phase_similarity
from graslab.steps.features import harmonics
from graslab.workflows import reproducing


def responses(image):
    filters = [one for wavelength in WAVELENGTHS for one in bank(wavelength)]
    padded = np.pad(image - image.mean(), 40, "reflect")
    return np.array([fftconvolve(padded, one, "same")[40:-40, 40:-40] for one in filters])


def test_the_displacement_and_similarity_of_two_jets(random):
    a, b = random.normal(size=(2, 40)) + 1j * random.normal(size=(2, 40))
    roots = np.sqrt(abs(a) * abs(b))
    phases = (np.angle(a) - np.angle(b) + np.pi) % (2 * np.pi) - np.pi
    expected = np.linalg.lstsq(roots[:, None] * graphs.WAVES, roots * phases)[0]
    assert_allclose(displacement(a, b, graphs.WAVES, np.zeros(2)), expected, rtol=1e-6)
    total = np.sum(roots**2 * np.cos(phases - graphs.WAVES @ expected))
    similarity = total / np.linalg.norm(a) / np.linalg.norm(b)
    assert phase_similarity(a, b, graphs.WAVES, expected) == pytest.approx(similarity)


def test_a_graph_follows_a_shifted_face_and_holds_its_jets(random):
    step, faces = steps.BunchGraph(), gaussian_filter(random.normal(size=(3, 90, 80)), (0, 1, 1))
    learnt, shifted = step.train(faces, {}), np.roll(faces[1], (2, -3), axis=(0, 1))
    bunch = learnt["real"] + 1j * learnt["imaginary"]
    nodes = step.nodes(shifted, bunch)
    assert_allclose(np.median(nodes - step.nodes(faces[1], bunch), axis=0), [-3, 2], atol=0.3)
    x, y = np.rint(nodes[3]).astype(int)
    jet = responses(shifted)[:, y, x]
    assert_allclose(gabor_jets(shifted, nodes[3:4])[0], jet, atol=1e-4)
    assert_allclose(step.transform(shifted, learnt)[3], abs(jet) / np.linalg.norm(jet), atol=1e-4)


def test_gabor_patterns_are_histograms_in_the_cells_of_each_piece(random):
    image = random.uniform(size=(24, 20))
    found = steps.GaborPatterns(pieces=(2, 3)).transform(image, {}).reshape(3, 2, 2, 2, 40, 16)
    magnitudes, around = abs(responses(image))[13], [(-1, -1), (-1, 0), (-1, 1), (0, 1)]
    codes = [
        np.dot([magnitudes[y + dy, x + dx] >= magnitudes[y, x] for dy, dx in around], [8, 4, 2, 1])
        for y in range(8, 12)
        for x in range(5, 10)
    ]
    assert found[1, 0, 0, 1, 13].tolist() == np.bincount(codes, minlength=16).tolist()


def test_each_piece_gets_fishers_discriminant(random):
    labels, step = np.arange(40) % 4, steps.PiecewiseFDA(ridge=1e-9)
    arrays = random.normal(size=(40, 2, 6)) + random.normal(size=(4, 2, 6))[labels]
    learnt = step.train(arrays, {"label": labels})
    found = np.array([step.transform(array, learnt) for array in arrays])
    for piece in range(2):
        x = arrays[:, piece]
        expected = unit_rows(LinearDiscriminantAnalysis().fit(x, labels).transform(x))
        assert_allclose(found[:, piece] @ found[:, piece].T, expected @ expected.T, atol=1e-4)
    with pytest.raises(UserError, match="has 40 images of 40"):
        step.train(arrays, {"label": np.arange(40)})


def test_tan_and_triggs_chain(random):
    image = random.uniform(0, 255, (20, 24))
    x = np.subtract(*(gaussian_filter(image**0.2, sigma, mode="mirror") for sigma in (1, 2)))
    x /= np.mean(abs(x) ** 0.1) ** 10
    x /= np.mean(np.minimum(10, abs(x)) ** 0.1) ** 10
    assert_allclose(steps.TanTriggs().transform(image, {}), 10 * np.tanh(x / 10), atol=1e-4)


def test_gabor_magnitudes_beside_patterns(random):
    image = random.uniform(size=(24, 32)).astype(np.float32)
    magnitudes, patterns = steps.GaborAndPatterns().transform(image, {})
    assert_allclose(magnitudes[:480], abs(responses(image))[:, 4::8, 4::8].T.ravel(), atol=1e-4)
    assert_allclose(patterns, steps.Patterns(grid=(4, 3)).transform(image, {}), rtol=1e-6)


def test_common_vectors_span_the_null_space_of_the_scatter_within_classes(random):
    labels, x = np.arange(12) % 4, random.normal(size=(12, 30))
    centred, deviations = x - x.mean(axis=0), x - np.array([x[labels == c].mean(0) for c in labels])
    total = orth(centred.T)
    expected = total @ null_space(deviations @ total, 1e-9)
    axes = x.T @ common_vector_weights(x @ x.T, labels)  # under the linear kernel
    assert_allclose(axes.T @ axes, np.eye(3), atol=1e-9)
    assert_allclose(subspace_angles(axes, expected), 0, atol=1e-7)


def test_a_training_persons_images_share_one_common_vector(random):
    labels, step = np.arange(12) % 4, steps.CommonVectors()
    arrays = random.normal(size=(12, 2, 30)) * [[1], [1000]]
    learnt = step.train(arrays, {"label": labels})
    found = np.array([step.transform(array, learnt) for array in arrays])
    assert_allclose(found, found[labels], atol=1e-3)
    assert (found[0] @ found[1:4].T < 0.5).all()
    assert_allclose(learnt["fused"].reshape(12, 2, -1).std(axis=(0, 2)), 1, rtol=1e-4)


def test_harmonic_images_obey_the_addition_theorem(random):
    """At each order l, the sum of Y(a) Y(b) is (2l + 1) P_l(a.b) / 4 pi."""
    normals, albedo = unit_rows(random.normal(size=(9, 3))), random.uniform(1, 2, (9, 1))
    images = harmonics.harmonic_images(albedo * normals) / albedo
    for order, own in enumerate(np.split(images, [1, 4], axis=1)):
        expected = (2 * order + 1) / (4 * np.pi) * eval_legendre(order, normals @ normals.T)
        assert_allclose(own @ own.T, expected, atol=1e-12)


def test_training_finds_the_harmonic_images_despite_shadows(random):
    angles = np.array([(a, e) for a in range(-80, 81, 20) for e in (-40, 0, 40)])
    shapes = random.normal(0, 0.3, (3, 20, 3)) + np.array([0, 0, 1])
    images = (harmonics.light_directions(*angles.T) @ shapes.mT).clip(min=0)
    assert (images == 0).any()
    azimuth, elevation = np.tile(angles, (3, 1)).T.astype(str)
    known = {"label": np.arange(3).repeat(27), "azimuth": azimuth, "elevation": elevation}
    learnt = steps.Harmonics().train(images.reshape(-1, 4, 5), known)
    expected = np.mean([harmonics.harmonic_images(shape) for shape in shapes], axis=0)
    assert_allclose(learnt["basis_mean"], expected, atol=1e-4)
    with pytest.raises(UserError, match="in degrees"):
        steps.Harmonics().train(images, known | {"azimuth": np.array(["left"] * 81)})


def test_ferets_training_list_shares_people_but_no_image_with_the_probes(generated):
    for trial in prepare(loading.load("feret_trained"), generated).trials:
        people = {sample.attributes["label"] for sample in trial.training}
        assert people & {probe.label for probe in trial.probes}
        assert not {s.name for s in trial.training} & {probe.name for probe in trial.probes}
    with pytest.raises(UserError, match="trains on people who are among its probes"):
        prepare(loading.load("feret_trained", ["train.shares_people=no"]), generated)


def test_reproduce_runs_the_rest_of_feret_without_that_list(generated, tmp_path, monkeypatch):
    monkeypatch.setitem(
        catalogue.DATASETS, "feret", replace(catalogue.DATASETS["feret"], samples=9)
    )
    shutil.copytree(generated / "feret", tmp_path / "data/feret")
    assert "feret_trained" in [
        c.name for c in reproducing.agenda(tmp_path / "data", everything=True).ready
    ]
    next(tmp_path.rglob("trainingcd.srt")).unlink()
    agenda = reproducing.agenda(tmp_path / "data", everything=True)
    assert {"feret_fb", "feret_trained"} & {c.name for c in agenda.ready} == {"feret_fb"}
    assert "no training list" in agenda.lacking["feret"]
