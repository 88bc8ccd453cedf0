"""Ready-made bases as samples, and the geometry that compares two of them."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import graslab as library
from graslab.errors import UserError
from graslab.estimators import ImageSetClassifier, SubspaceClassifier
from graslab.geometry import canonical_vectors, distance, flag_mean, principal_angles
from tests.conftest import read_csv

N, P = 20, 3


def bases_of(labels, random, orthonormal=True):
    """Each class is a subspace, and each sample is a disturbed, arbitrary basis of its class's."""
    centres = np.random.default_rng(0).normal(size=(3, N, P))
    spans = np.linalg.qr(centres[labels] + random.normal(0, 0.3, (len(labels), N, P))).Q
    mixing = random.normal(size=(len(labels), P, P))
    return spans @ (np.linalg.qr(mixing).Q if orthonormal else mixing)


@pytest.mark.parametrize(("p", "q"), [(3, 3), (2, 5), (4, 1)])
def test_canonical_vectors_lie_in_their_subspaces_and_meet_at_the_principal_angles(random, p, q):
    a, b = random.normal(size=(N, p)), random.normal(size=(N, q))
    u, v = canonical_vectors(a, b)
    assert_allclose(u.T @ v, np.diag(np.cos(principal_angles(a, b))), atol=1e-12)
    for basis, vectors in ((a, u), (b, v)):
        assert_allclose(vectors.T @ vectors, np.eye(min(p, q)), atol=1e-12)
        assert_allclose(basis @ np.linalg.pinv(basis) @ vectors, vectors, atol=1e-12)


def test_the_flag_mean_holds_the_leading_eigenvectors_of_the_summed_projectors(random):
    bases = [random.normal(size=(N, p)) for p in (2, 3, 3, 5)]
    eigenvectors = np.linalg.eigh(sum(a @ np.linalg.pinv(a) for a in bases)).eigenvectors
    assert_allclose(abs(flag_mean(bases, 4).T @ eigenvectors[:, :-5:-1]), np.eye(4), atol=1e-9)
    with pytest.raises(ValueError, match="from 1 to the 13"):
        flag_mean(bases, 14)
    with pytest.raises(ValueError, match="the same n"):
        flag_mean([np.eye(3), np.eye(4)], 1)


@pytest.mark.parametrize(
    "method", [None, "chordal", "msm", "nearest-mean", "gda", "projection-ridge"]
)
def test_a_classifier_sees_only_the_span(random, method):
    labels = np.arange(30) % 3
    gallery, probes = bases_of(labels, random), bases_of(labels, random)
    classifier = SubspaceClassifier(method).fit(gallery, labels)
    assert classifier.score(probes, labels) == 1
    mixed = SubspaceClassifier(method).fit(gallery @ random.normal(size=(30, P, P)), labels)
    skewed = probes @ random.normal(size=(30, P, P))
    assert_allclose(
        mixed.decision_function(skewed), classifier.decision_function(probes), atol=1e-3
    )


def test_the_distance_of_a_model_is_that_of_the_geometry(random):
    gallery, probes = (bases_of(np.arange(3), random, orthonormal=False) for _ in range(2))
    model = library.fit(gallery, [0, 1, 2], "chordal", kind="subspace", jobs=1)
    expected = [[distance(a, b, "chordal") for b in gallery] for a in probes]
    assert_allclose(model.distances(probes), expected, atol=1e-4)


def test_bases_in_the_wrong_layout_are_refused(random):
    labels = np.arange(12) % 3
    bases = bases_of(labels, random)
    with pytest.raises((UserError, ValueError), match=r"\(n, p\)"):
        SubspaceClassifier().fit(bases.mT, labels)
    with pytest.raises((UserError, ValueError), match="SubspaceClassifier"):
        ImageSetClassifier().fit(bases, labels)


def test_a_file_of_bases_goes_from_init_to_an_answer(graslab, random):
    labels = np.arange(30) % 3
    np.savez("bases.npz", X=bases_of(labels, random), y=labels)
    np.savez("new.npz", X=bases_of(labels[:3], random, orthonormal=False))
    assert "30 subspaces in 3 classes" in graslab("init", "bases.npz").out
    graslab("run", "bases.yaml")
    assert set(read_csv(Path("results/bases/summary.csv").read_text())["correct"]) == {"30"}
    graslab("fit", "bases.npz", "--out", "bases.graslab")
    answers = graslab("identify", "bases.graslab", "new.npz", "--top", 1, "--format", "csv")
    assert list(read_csv(answers.out)["label"]) == ["0", "1", "2"]
