"""Loading and running each family of pretrained network. Only this module imports torch."""

import inspect
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import numpy as np

from graslab.arrays import Array
from graslab.downloads.pretrained import PREPROCESSOR_FILE, PROCESSOR_FILE
from graslab.errors import UserError

Readout = Literal["documented", "hidden"]
Precision = Literal["auto", "float32", "bfloat16"]
Preparation = Callable[[Array], Array]  # (count, height, width, 3) bytes -> the network's input
IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}

# Families by their `model_type`. These have a class token. The number is how many other tokens
# come before the patches, apart from any registers that their config counts.
OTHER_TOKENS = {
    "beit": 0, "data2vec-vision": 0, "deit": 1, "dinov2": 0, "dinov2_with_registers": 0,
    "dinov3_vit": 0, "vit": 0, "vit_mae": 0, "vit_msn": 0,
}  # fmt: skip
# These pool the picture into one vector themselves.
POOLING = {
    "bit", "convnext", "convnextv2", "dinov3_convnext", "efficientnet", "focalnet", "mobilenet_v1",
    "mobilenet_v2", "mobilevit", "mobilevitv2", "regnet", "resnet", "siglip",
    "siglip_vision_model", "swin", "swinv2", "timm_wrapper",
}  # fmt: skip
# These project that vector into the space that they share with text.
PROJECTING = {"clip", "clip_vision_model"}


def forward(folder: Path, pictures: Array, readout: Readout, precision: Precision) -> Array:
    """Run the network on uint8 pictures: (count, height, width, 3) -> (count, features)."""
    with _forward_pass(folder, pictures, readout, precision) as (network, output):
        if readout == "hidden":
            return _pool_hidden(output.last_hidden_state.float().cpu().numpy())
        return _documented_vectors(network, output)


def tokens(
    folder: Path, pictures: Array, depths: Sequence[float], precision: Precision
) -> list[Array]:
    """Run a vision transformer, and return the tokens of the layer at each of these depths.

    Each array is (count, tokens, width), after the final layer norm. The class token comes first,
    and then the patches' tokens.

    Args:
        depths: For each layer that is wanted, the share of the network's layers up to it.
    """
    network, _ = _loaded(folder, "documented", device(), resolved(precision))
    if network.config.model_type not in OTHER_TOKENS:
        raise UserError(f"the network in {folder} has no class token and patch tokens.")
    with _forward_pass(folder, pictures, "documented", precision, output_hidden_states=True) as (
        _,
        output,
    ):
        states = output.hidden_states
        norm = getattr(network, "layernorm", None) or network.norm
        layers = []
        for depth in depths:
            layer = norm(states[round(depth * (len(states) - 1))]).float().cpu().numpy()
            layers.append(np.delete(layer, range(1, 1 + _other_tokens(network)), axis=1))
        return layers


@contextmanager
def _forward_pass(
    folder: Path, pictures: Array, readout: Readout, precision: Precision, **options: bool
) -> Iterator[tuple[Any, Any]]:
    """Run a forward pass, and yield the network and its output within inference mode.

    The network's errors, in the pass or in the body of the `with`, become a `UserError`.
    """
    import torch

    precision = resolved(precision)
    network, prepare = _loaded(folder, readout, device(), precision)
    tower = getattr(network, "vision_model", network)  # a model for text too has two towers
    if "interpolate_pos_encoding" in inspect.signature(tower.forward).parameters:
        options["interpolate_pos_encoding"] = True
    try:
        halved = (
            torch.autocast(network.device.type, torch.bfloat16)
            if precision == "bfloat16"
            else nullcontext()
        )
        with torch.inference_mode(), halved:
            inputs = torch.from_numpy(prepare(pictures).astype(np.float32))
            yield network, tower(pixel_values=inputs.to(network.device), **options)
    except (ValueError, RuntimeError, AttributeError, AssertionError) as error:
        _check_device(error)
        raise UserError(
            f"the network in {folder} failed on these pictures ({error}). Check that it takes "
            "pictures of this 'size'."
        ) from None


def device() -> str:
    """Name the device that networks run on: `$GRASLAB_DEVICE`, or else a GPU if there is one."""
    import torch

    automatic = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return os.environ.get("GRASLAB_DEVICE") or str(automatic)


def resolved(precision: Precision) -> Precision:
    """Resolve `auto`: bfloat16 on a CPU that has instructions for it, and otherwise float32."""
    import torch

    if precision != "auto":
        return precision
    has_instructions = torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if device() == "cpu" and has_instructions else "float32"


def environment() -> dict[str, str]:
    """Name the versions of the libraries that run networks, their device, and what `auto` means."""
    import torch

    return {
        "torch": str(torch.__version__),
        "transformers": version("transformers"),
        "device": device(),
        "automatic precision": resolved("auto"),
    }


def _check_device(error: Exception) -> None:
    """Raise a clear error if a GPU caused this one, so that no setting is blamed for it."""
    if device() != "cpu" and re.search(r"(?i)out of memory|cuda|cudnn|cublas|\bmps\b", str(error)):
        raise _device_error(error) from None


def _device_error(error: Exception) -> UserError:
    reason = str(error).strip().partition("\n")[0].partition(". ")[0]
    return UserError(
        f"the device '{device()}' cannot run the network ({reason}). Free it, or run on the "
        "processor with --device cpu."
    )


def _other_tokens(network: Any) -> int:
    """Count the tokens between the class token and the patches, such as registers."""
    config = network.config
    return OTHER_TOKENS[config.model_type] + getattr(config, "num_register_tokens", 0)


def _documented_vectors(network: Any, output: Any) -> Array:
    """Read each picture's vector from the output, as the network's family prescribes."""
    if network.config.model_type in OTHER_TOKENS:
        return _pool_hidden(output.last_hidden_state.float().cpu().numpy(), _other_tokens(network))
    pooled = output.pooler_output.flatten(1)
    if hasattr(network, "visual_projection"):
        pooled = network.visual_projection(pooled)
    return pooled.float().cpu().numpy()


def _pool_hidden(hidden: Array, skipped: int = 0) -> Array:
    """Pool a last hidden layer into one vector for each picture.

    A feature map gives its spatial mean. Tokens give the class token, concatenated with the mean of
    the patches' tokens, which start after `skipped` others.
    """
    if hidden.ndim == 4:
        return hidden.mean(axis=(2, 3))
    return np.hstack([hidden[:, 0], hidden[:, 1 + skipped :].mean(axis=1)])


@lru_cache(maxsize=1)
def _loaded(
    folder: Path, readout: Readout, device: str, precision: Precision
) -> tuple[Any, Preparation]:
    """Load a network onto a device, with the function that prepares its pictures."""
    try:
        with _quietly():
            network, missing_weights = _network(folder, readout)
            prepare = _preparation(folder, network.config, readout)
    except Exception as error:  # three libraries, each with errors of its own
        needed = re.search(r"(?i)(?:requires the|no module named) '?(\w+)", str(error))
        if needed:
            package = needed[1].lower()
            raise UserError(
                f"the network in {folder} needs the package {package}. Install it with: "
                f"pip install {package}"
            ) from None
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"the network in {folder} does not load ({reason})") from None
    family = network.config.model_type
    uses_pooler = readout == "documented" and family not in OTHER_TOKENS
    untrained = [key for key in missing_weights if uses_pooler or "pooler" not in key]
    if untrained:
        raise UserError(f"the network in {folder} lacks weights, such as {untrained[0]}.")
    tower = getattr(network, "vision_model", network)
    if "pixel_values" not in inspect.signature(tower.forward).parameters:
        raise UserError(f"the network in {folder} does not take pictures.")
    if readout == "documented" and family not in {*OTHER_TOKENS, *POOLING, *PROJECTING}:
        raise UserError(
            f"the network in {folder} is of the family '{family}', and graslab does not know how "
            "its features are meant to be read. To take its last layer as it is, set 'readout' "
            "to 'hidden'."
        )
    try:
        network = network.float().eval().to(device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise _device_error(error) from None
    if precision == "bfloat16":  # once, and not at every pass; sums and norms stay in float32
        for module in network.modules():
            if type(module).__name__ == "Linear":
                module.bfloat16()
    return network, prepare


def _network(folder: Path, readout: Readout) -> tuple[Any, list[str]]:
    """Load the network, and return it with the names of the weights that its files lack."""
    import transformers

    safe_options = {"trust_remote_code": False, "local_files_only": True}
    config = transformers.AutoConfig.from_pretrained(folder, **safe_options)
    if config.model_type == "vit_mae":  # by default, it masks most patches at random
        config.mask_ratio = 0.0
    was_saved_projecting = "CLIPVisionModelWithProjection" in (config.architectures or [])
    projects = was_saved_projecting and readout == "documented"
    loader = transformers.CLIPVisionModelWithProjection if projects else transformers.AutoModel
    network, report = loader.from_pretrained(
        folder, config=config, use_safetensors=True, output_loading_info=True, **safe_options
    )
    return network, sorted(report["missing_keys"])


def _preparation(folder: Path, config: Any, readout: Readout) -> Preparation:
    """Return the function that preprocesses pictures as the model expects.

    It does not resize or crop them, because the reader has done so already.
    """
    if readout == "hidden":
        file = folder / PREPROCESSOR_FILE
        statistics = IMAGENET | (json.loads(file.read_bytes()) if file.is_file() else {})
        return partial(_standardised, statistics["image_mean"], statistics["image_std"])
    if config.model_type == "timm_wrapper":
        return partial(_standardised, config.pretrained_cfg["mean"], config.pretrained_cfg["std"])
    if not any((folder / name).is_file() for name in (PREPROCESSOR_FILE, PROCESSOR_FILE)):
        return partial(_standardised, IMAGENET["image_mean"], IMAGENET["image_std"])
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(
        folder, trust_remote_code=False, local_files_only=True
    )
    no_resizing = {
        "do_resize": False,
        "do_center_crop": False,
        "input_data_format": "channels_last",
    }

    def prepare(pictures: Array) -> Array:
        # Processors that use torchvision can return only tensors.
        return processor(list(pictures), return_tensors="pt", **no_resizing).pixel_values.numpy()

    return prepare


def _standardised(mean: Sequence[float], deviation: Sequence[float], pictures: Array) -> Array:
    """Standardise each channel of uint8 pictures, and return (count, 3, height, width)."""
    return ((pictures / 255 - mean) / deviation).transpose(0, 3, 1, 2)


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the warnings and progress bars of transformers within this context."""
    from transformers.utils import logging

    level = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
