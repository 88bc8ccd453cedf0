"""A tiny network of each family, with random weights, against that family's documented use."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from graslab.errors import UserError
from graslab.networks import network_families
from graslab.steps import Colour, Network
from graslab.steps.decoded import Decoded

deep = pytest.mark.pretrained
SIDE = 32
LAYERS = {
    "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16,
}  # fmt: skip
TOKENS = LAYERS | {"image_size": SIDE, "patch_size": 8}
TOWERS = {"vision_config": TOKENS, "text_config": LAYERS}
WINDOWS = {"image_size": SIDE, "embed_dim": 8, "depths": [1], "num_heads": [2], "window_size": 4}
STAGES = {"hidden_sizes": [8, 8, 8, 16], "depths": [1, 1, 1, 1]}
NARROW = {"image_size": SIDE, "depth_multiplier": 0.25, "initializer_range": 0.3}
PATCHES = 16


def class_token_and_patches(model, inputs):
    import torch

    hidden = model(**inputs).last_hidden_state
    return torch.hstack([hidden[:, 0], hidden[:, -PATCHES:].mean(1)])


def unmasked(model, inputs):
    model.embeddings.config.mask_ratio = 0.0
    return class_token_and_patches(model, inputs)


def pooled(model, inputs):
    return model(**inputs).pooler_output.flatten(1)


def image_features(model, inputs):
    features = model.get_image_features(**inputs)
    return getattr(features, "pooler_output", features)


# For each family: its config, the family whose image processor it uses, and its documented use.
FAMILIES = {
    "beit": (TOKENS, "Beit", class_token_and_patches),
    "data2vec-vision": (TOKENS, "Beit", class_token_and_patches),
    "deit": (TOKENS, "DeiT", class_token_and_patches),
    "dinov2": (TOKENS, "Bit", class_token_and_patches),
    "dinov2_with_registers": (TOKENS | {"num_register_tokens": 4}, "Bit", class_token_and_patches),
    "dinov3_vit": (TOKENS | {"num_register_tokens": 4}, "ViT", class_token_and_patches),
    "vit": (TOKENS, "ViT", class_token_and_patches),
    "vit_mae": (TOKENS, "ViT", unmasked),
    "vit_msn": (TOKENS, "ViT", class_token_and_patches),
    "bit": ({"hidden_sizes": [32], "depths": [1], "num_groups": 2}, "Bit", pooled),
    "convnext": (STAGES, "ConvNext", pooled),
    "convnextv2": (STAGES, "ConvNext", pooled),
    "dinov3_convnext": (STAGES, "ViT", pooled),
    "efficientnet": (
        {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128},
        "EfficientNet",
        pooled,
    ),
    "focalnet": ({"image_size": SIDE, "embed_dim": 8, "depths": [1, 1]}, "Bit", pooled),
    "mobilenet_v1": (NARROW, "MobileNetV1", pooled),
    "mobilenet_v2": (NARROW, "MobileNetV2", pooled),
    "mobilevit": ({"hidden_sizes": [8, 8, 8]}, "MobileViT", pooled),
    "mobilevitv2": ({"width_multiplier": 0.25, "patch_size": 1}, "MobileViT", pooled),
    "regnet": ({"hidden_sizes": [16], "depths": [1], "groups_width": 8}, "ConvNext", pooled),
    "resnet": ({"hidden_sizes": [16], "depths": [1]}, "ConvNext", pooled),
    "siglip": (TOWERS, "Siglip", image_features),
    "siglip_vision_model": (TOKENS, "Siglip", pooled),
    "swin": (WINDOWS, "ViT", pooled),
    "swinv2": (WINDOWS, "ViT", pooled),
    "clip": (TOWERS | {"projection_dim": 8}, "CLIP", image_features),
    "clip_vision_model": (TOKENS, "CLIP", pooled),
}


@pytest.fixture
def pictures(random):
    return random.integers(0, 256, (3, SIDE, SIDE, 3), np.uint8)


def built(family, settings):
    """Random weights, drawn so that the picture still shows after many layers."""
    import torch
    from transformers import AutoConfig, AutoModel

    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(family, **settings))
    for layer in model.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.BatchNorm2d):
            layer.reset_parameters()
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.running_var.fill_(0.2)
    return model.eval()


def check_against(model, use, processor_family, pictures, **processing):
    import transformers

    processor = getattr(transformers, f"{processor_family}ImageProcessor")(**processing)
    model.save_pretrained("model")
    processor.save_pretrained("model")
    images = list(map(Image.fromarray, pictures))
    inputs = processor(images, do_resize=False, do_center_crop=False, return_tensors="pt")
    check_features(use(model, inputs), pictures)


def check_features(expected, pictures):
    expected = expected.detach().numpy()
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert not np.allclose(expected[0], expected[1], atol=1e-4)
    exact, halved = (
        Network(model="model", precision=precision).transform(pictures, {})
        for precision in ("float32", "bfloat16")
    )
    assert_allclose(exact, expected, atol=1e-5)
    assert not np.array_equal(halved, exact)
    assert_allclose(np.sum(halved * expected, axis=1), 1, atol=0.02)  # their cosines


def test_every_family_has_a_test():
    known = {*network_families.OTHER_TOKENS, *network_families.POOLING}
    assert known | network_families.PROJECTING == {*FAMILIES, "timm_wrapper"}


@deep
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_what_its_documented_use_does(family, pictures):
    settings, processor_family, use = FAMILIES[family]
    check_against(built(family, settings), use, processor_family, pictures)


@deep
@pytest.mark.parametrize("processing", [{"do_normalize": False}, {"do_rescale": False}])
def test_the_models_own_preprocessing_is_followed(pictures, processing):
    check_against(built("vit", TOKENS), class_token_and_patches, "ViT", pictures, **processing)


@deep
def test_the_picture_half_of_clip_keeps_its_projection(pictures):
    from transformers import CLIPVisionConfig, CLIPVisionModelWithProjection

    model = CLIPVisionModelWithProjection(CLIPVisionConfig(**TOKENS, projection_dim=8)).eval()
    check_against(model, lambda model, inputs: model(**inputs).image_embeds, "CLIP", pictures)


@deep
def test_a_timm_model_gets_its_own_statistics(pictures):
    timm = pytest.importorskip("timm", reason="needs timm")
    import torch

    model = timm.create_model("test_convnext").eval()
    model.pretrained_cfg |= {"mean": (0.1, 0.2, 0.3), "std": (0.9, 0.5, 0.1)}
    timm.models._hub.save_for_hf(model, "model", safe_serialization=True)
    config = json.loads(Path("model/config.json").read_text())
    config.pop("model_args", None)  # which transformers would pass a second time
    Path("model/config.json").write_text(json.dumps(config))
    inputs = (pictures / 255 - model.pretrained_cfg["mean"]) / model.pretrained_cfg["std"]
    model.reset_classifier(0)
    check_features(model(torch.tensor(inputs).float().permute(0, 3, 1, 2)), pictures)


@deep
def test_an_unknown_family_is_refused_unless_its_last_layer_is_asked_for(pictures):
    built("ijepa", TOKENS).save_pretrained("model")
    with pytest.raises(UserError, match="family 'ijepa'"):
        Network(model="model").transform(pictures, {})
    assert Network(model="model", readout="hidden").transform(pictures, {}).shape == (3, 32)


@deep
def test_preprocessing_is_found_where_a_model_for_pictures_and_text_keeps_it(pictures):
    check_against(built("clip", TOWERS), image_features, "CLIP", pictures)
    expected = Network(model="model").transform(pictures, {})
    preprocessor = Path("model/preprocessor_config.json")
    nested = {"image_processor": json.loads(preprocessor.read_text())}
    Path("model/processor_config.json").write_text(json.dumps(nested))
    preprocessor.unlink()
    Path("model").rename("moved")
    assert_allclose(Network(model="moved").transform(pictures, {}), expected)


@pytest.mark.parametrize(
    ("white", "peak", "trough"),
    [(1, 1, 0), (1, 1.02, 0), (1, 1.6, -0.3), (255, 255, 0), (255, 262, -5)],
)
def test_a_float_picture_that_overshoots_its_range_is_the_same_picture(
    pictures, white, peak, trough
):
    picture = pictures[0].copy()
    picture[0, :2] = [[255], [0]]
    values = picture * (white / 255)
    values[0, :2] = [[peak], [trough]]
    assert np.array_equal(Colour(size=(SIDE, SIDE)).read(Decoded("image", values)), picture)
