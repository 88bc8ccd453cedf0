"""Large galleries, with the size at which they begin made small."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import graslab as package
from graslab.compute import capacity
from graslab.core import nystroem
from graslab.errors import UserError
from graslab.evaluation import trials
from graslab.methods.encoded import points_in_memory
from graslab.steps.point_store import PointStore
from tests.conftest import gallery_of, selected, write_config

LABELS, LANDMARKS = np.arange(120) % 4, 24


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(nystroem, "LARGE_GALLERY", 60)


def curves(random, labels):
    waves = np.sin(np.outer(1 + labels, np.linspace(0, 3, 16)))
    return np.float32(waves[..., None] + random.normal(0, 0.2, (len(labels), 16, 2)))


def fit(values, labels, kind="series"):
    return package.fit(values, labels, kind=kind, jobs=1, overrides={"landmarks": LANDMARKS})


def test_its_scores_are_those_of_nystroms_kernel(random):
    model, probes = fit(curves(random, LABELS), LABELS), curves(random, LABELS[:8])
    known, encoder = model.fitted.classifier.support, model.fitted.encoder
    to_gallery, to_probes = (
        points_in_memory(encoder, own).using(known.representations).kernel(known)
        for own in (model.fitted.gallery.samples, model.queries(probes))
    )
    between = np.linalg.inv(known.kernel(known))
    gram, cross = to_gallery @ between @ to_gallery.T, to_probes @ between @ to_gallery.T
    weights = np.linalg.solve(
        gram + selected(model).classifier.ridge * np.eye(len(gram)), np.eye(4)[LABELS]
    )
    expected, found = cross @ weights, 1 - model.distances(probes)
    expected, found = (x / x.max(axis=1, keepdims=True) for x in (expected, found))  # as it is wary
    assert len(known) == LANDMARKS
    assert_allclose(found, expected, atol=5e-3)


def test_it_saves_answers_refuses_and_grows(random):
    values, probes = curves(random, LABELS), curves(random, LABELS[:8])
    whole, early = fit(values, LABELS), LABELS < 3
    fit(values[early], LABELS[early]).save("model")
    assert package.load("model").predict(probes[:4], false_accepts=60)[3] is None
    grown = package.fit(values[~early], LABELS[~early], add_to="model", jobs=1)
    whole.save("whole")
    loaded = package.load("whole")
    assert_allclose(loaded.predict_proba(probes), whole.predict_proba(probes), atol=1e-3)
    assert loaded.threshold(60) == whole.threshold(60)
    assert grown.predict(probes) == loaded.predict(probes) == LABELS[:8].tolist()
    assert len(gallery_of(grown)) == LANDMARKS


def test_pictures_that_cannot_be_kept_still_grow(random, a_network_without_torch):
    patterns = random.uniform(0, 255, (4, 8, 8, 3))
    pictures = (patterns[LABELS] + random.normal(0, 20, (120, 8, 8, 3))).clip(0, 255).astype("u1")
    settings = {"kind": "image", "jobs": 1, "overrides": {"landmarks": LANDMARKS, "size": "32x32"}}
    package.fit(pictures[:100], LABELS[:100], "network-plus", **settings).save("model")
    package.fit(pictures[100:116], LABELS[100:116], add_to="model", jobs=1)
    model = package.load("model")
    assert (len(model.names), len(gallery_of(model))) == (116, LANDMARKS)
    assert model.predict(pictures[116:]) == LABELS[116:].tolist()


@pytest.mark.parametrize(("has_signal", "least", "most"), [(True, 95, 100), (False, 10, 40)])
def test_a_run_leaves_out_without_a_whole_kernel_and_says_so(
    graslab, random, monkeypatch, has_signal, least, most
):
    sizes, gram = [], PointStore.gram
    monkeypatch.setattr(
        PointStore, "gram", lambda store, kind: sizes.append(store.count) or gram(store, kind)
    )
    monkeypatch.setattr(trials, "MANY_PAIRS", 1000)
    np.savez("many.npz", X=curves(random, LABELS * has_signal), y=LABELS)
    protocol = (
        "{dataset: file, path: many.npz, kind: series, leave_out: sample, neighbours: allowed}"
    )
    config = write_config("own", "[gpm-plus]", protocol, f"parameters: {{landmarks: {LANDMARKS}}}")
    said = " ".join(graslab("run", config).out.split())
    summary = pd.read_csv("results/own/summary.csv")
    assert least <= summary["rank1"].item() <= most
    assert "approximated from a sample of landmarks" in said
    assert f"approximated from {LANDMARKS} landmarks" in summary["chosen"].item()
    assert max(sizes) < len(LABELS)
    assert np.load(f"results/own/distances/{summary['file'].item()}.npz")["distances"].shape == (
        120,
        4,
    )


def test_classes_too_small_for_landmarks_stay_exact_and_are_checked_as_they_grow(
    random, monkeypatch
):
    labels = np.arange(80) // 2
    fit(values := curves(random, labels), labels).save("model")
    assert len(gallery_of(package.load("model"))) == len(labels)
    needs = []
    monkeypatch.setattr(capacity, "_check_memory", lambda need, *words: needs.append(need))
    package.fit(curves(random, labels), 40 + labels, add_to="model", jobs=1)
    assert max(needs) > capacity.WORKER_BYTES + 8 * (2 * len(values)) ** 2


def test_a_gallery_with_landmarks_is_not_refused_for_its_kernels_size(random, monkeypatch):
    monkeypatch.setattr(capacity, "KERNEL_BYTES_A_PAIR", 2**60)
    assert len(gallery_of(fit(curves(random, LABELS), LABELS))) == LANDMARKS
    with pytest.raises(UserError, match="needs at least"):
        fit(curves(random, LABELS[:40]), LABELS[:40])
