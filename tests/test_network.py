"""Pretrained features."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import graslab as package
from graslab.downloads import pretrained
from graslab.errors import UserError
from graslab.networks import network
from graslab.steps import Network
from tests.conftest import write_config

DINO = "facebook/dinov2-small"
deep = pytest.mark.pretrained


@pytest.fixture
def tiny():
    """A small convolutional network with random weights, saved as its library saves one."""
    import torch
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    config = ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    ResNetModel(config).save_pretrained("models/maker/tiny")
    return Path("models/maker/tiny")


@pytest.fixture
def colours(random):
    """Sets that differ in hue, but not in grey."""
    for label, rgb in {"red": (200, 70, 70), "green": (40, 152, 70)}.items():
        for k in range(12):
            (folder := Path(f"hues/{label}/{k // 3}")).mkdir(parents=True, exist_ok=True)
            noisy = rgb + random.integers(-30, 30, (20, 24, 1))
            Image.fromarray(noisy.astype(np.uint8)).save(folder / f"{k}.png")
    return "{dataset: folder, path: hues, kind: set, leave_out: sample}"


def test_without_the_extra_the_error_names_it(graslab, faces, monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    assert "[deep]" in graslab("run", write_config(), "--set", "features=network", code=2).err


@deep
def test_dinov2_gives_what_its_own_library_does(random):
    import torch
    from transformers import AutoModel

    pictures = random.integers(0, 256, (3, 56, 56, 3), np.uint8)
    inputs = (pictures / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = AutoModel.from_pretrained(pretrained.network_folder(DINO))
    output = model(torch.tensor(inputs).float().permute(0, 3, 1, 2))
    expected = torch.hstack([output.pooler_output, output.last_hidden_state[:, 1:].mean(1)])
    one, two = Network(precision="float32").transform_all([pictures[0], pictures[1:]], {})
    assert_allclose([one, *two], torch.nn.functional.normalize(expected).detach(), atol=1e-5)


@deep
def test_colour_is_kept_and_features_are_cached_across_classifiers(graslab, colours, monkeypatch):
    config = write_config("own", "[mean]", colours, "parameters: {features: network, size: 56x56}")
    graslab("run", config)
    assert pd.read_csv("results/own/summary.csv")["rank1"][0] == 100
    monkeypatch.setattr(network, "forward", None)
    assert "100.00" in graslab("run", config, "--set", "methods=[msm]").out


@deep
def test_a_network_from_the_models_folder_is_saved_by_name_and_checked(
    graslab, colours, tiny, monkeypatch
):
    monkeypatch.setenv("GRASLAB_MODELS", "models")
    options = ["--set", "features=network", "--set", "model=maker/tiny", "--set", "size=32x32"]
    graslab("fit", "hues", "--kind", "set", "--method", "set-plus", "--out", "m", *options)
    assert package.load("m").predict(["hues/green/0", "hues/red/1"]) == ["green", "red"]
    shutil.copytree(tiny, "other/tiny")
    Path("other/tiny/preprocessor_config.json").write_text('{"image_mean": [0, 0, 0]}')
    monkeypatch.setenv("GRASLAB_MODELS", "other")
    with pytest.raises(UserError, match="other network weights"):
        package.load("m")


@deep
def test_neither_a_pickle_nor_a_models_own_code_is_loaded(tiny):
    picture, step = np.zeros((32, 32, 3), np.uint8), Network(model=str(tiny))
    (tiny / "own.py").write_text("open('ran', 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}
    (tiny / "config.json").write_text(json.dumps(own))
    with pytest.raises(UserError, match="does not load"):
        step.transform(picture, {})
    assert not Path("ran").exists()
    (tiny / "model.safetensors").rename(tiny / "pytorch_model.bin")
    with pytest.raises(UserError, match="safetensors"):
        step.transform(picture, {})
