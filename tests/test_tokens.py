"""`network-plus`, its control, and when it is recommended."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import graslab as package
from graslab.downloads import pretrained
from graslab.imaging.measures import colour_histogram
from graslab.methods import Recipe
from graslab.networks import network, tokens
from graslab.steps import Logistic, Tokens, Unchanged, Vector
from tests import planted
from tests.conftest import gallery_of, model_of, samples, selected, write_config


@pytest.mark.pretrained
def test_the_spans_are_those_of_dinov2s_own_tokens(random):
    import torch
    from transformers import AutoModel

    picture = np.kron(random.integers(0, 256, (16, 16, 3)), np.ones((14, 14, 1))).astype(np.uint8)
    inputs = (picture[None] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = AutoModel.from_pretrained(pretrained.network_folder(pretrained.USUAL_NETWORK))
    output = model(torch.tensor(inputs).float().permute(0, 3, 1, 2), output_hidden_states=True)
    point = Tokens(precision="float32").embed(picture)
    found = {factor.description: np.float64(array) for factor, array in point.items()}
    for name, layer, dimension in (("last", 12, 16), ("middle", 8, 8)):
        patches = model.layernorm(output.hidden_states[layer])[0, 1:].detach().numpy()
        basis = np.linalg.svd(patches.T)[0][:, :dimension]
        assert_allclose(np.sum((basis.T @ found[name]) ** 2), dimension, atol=0.02)
    token = torch.nn.functional.normalize(output.pooler_output)[0].detach()
    assert_allclose(found["token"], token, atol=1e-3)
    assert sum(array.nbytes for array in point.values()) < 32_000


@pytest.mark.pretrained
def test_a_model_answers_alike_on_processors_with_and_without_bfloat16(random, monkeypatch):
    import torch

    labels = np.arange(12) % 3
    pictures = [planted.MAKERS["image"](label, random)[0] for label in labels]
    monkeypatch.setenv("GRASLAB_DEVICE", "cpu")
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    model = package.fit(pictures[:9], labels[:9], kind="image", method="network-plus", jobs=1)
    model.save("model")
    exact = model.distances(pictures[9:])
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    halved = package.load("model").distances(pictures[9:])
    assert not np.array_equal(halved, exact)
    assert_allclose(halved, exact, atol=0.02)


def test_each_representation_comes_from_its_own_layer(random, a_network_without_torch):
    picture = random.integers(0, 256, (32, 32, 3), np.uint8)
    found = {f.description: np.float64(a) for f, a in Tokens(dimension=4).embed(picture).items()}
    last, middle = (layer[0] for layer in tokens.tokens(None, picture[None], [1, 2 / 3]))
    for name, layer, dimension in (("last", last, 4), ("middle", middle, 2)):
        basis = np.linalg.svd(layer[1:].T)[0][:, :dimension]
        assert_allclose(np.sum((basis.T @ found[name]) ** 2), dimension, atol=0.01)
    assert_allclose(found["token"], last[0] / np.linalg.norm(last[0]), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_probe_is_scikit_learns_logistic_regression(random, classes):
    labels = np.arange(30) % classes
    x = random.normal(size=(30, 1, 5)) + labels[:, None, None]
    recipe = Recipe(read=Unchanged(), embed=Vector(), classify=Logistic(ridge=0.5))
    model = model_of(recipe, samples(x, "image", labels))
    rows = gallery_of(model).only_factor()
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    expected = LogisticRegression(C=2).fit(rows, labels).predict_proba(rows)
    assert_allclose(
        np.exp(
            -selected(model).fit(gallery_of(model)).score(gallery_of(model).unlabelled()).distances
        ),
        expected,
        atol=1e-3,
    )


def test_a_histogram_counts_hues_and_favours_the_centre():
    picture = np.full((40, 40, 3), [0, 0, 255])
    picture[10:30, 10:30] = [255, 0, 0]
    shares = colour_histogram(picture).reshape(32, 4, 4)
    red, blue = shares[0, 3, 3], shares[21, 3, 3]
    assert red + blue == pytest.approx(1)
    assert 0.45 < red < 0.55  # from a quarter of the area


def test_init_recommends_the_network_or_says_what_it_would_bring(
    graslab, faces, monkeypatch, a_network_without_torch
):
    assert "installed, you could use the method network-plus" in " ".join(
        graslab("init", faces).err.split()
    )
    assert "[image-plus," in Path("faces.yaml").read_text()
    monkeypatch.setattr(pretrained, "can_run_networks", lambda: True)
    monkeypatch.setattr(pretrained, "local_network", lambda name: None)
    assert "MB), which is downloaded" in " ".join(graslab("init", faces).err.split())
    assert "[network-plus, linear-probe]" in Path("faces.yaml").read_text()


def test_a_recipe_that_cannot_work_is_refused_after_one_picture(
    graslab, faces, monkeypatch, a_network_without_torch
):
    seen, forward = [], network.forward
    monkeypatch.setattr(
        network, "forward", lambda f, x, *r: seen.append(len(x)) or forward(f, x, *r)
    )
    graslab("run", write_config(methods="[grm-plus]"), "--set", "features=network", code=2)
    assert seen == [1]
