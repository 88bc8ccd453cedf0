"""A pretrained network's features. This is the one module that imports torch and transformers."""

import inspect
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.datasets.downloads.pretrained import network_digest, network_folder
from graslab.datasets.samples import Kind
from graslab.errors import UserError
from graslab.geometry.tiling import slices
from graslab.steps.base import Features
from graslab.steps.read.colour import Colour

BATCH_PIXELS = 32 * 224 * 224
IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}


class Network(Features):
    """Each picture becomes a vector of length 1. It needs the extra `graslab[deep]`.

    The vector is a transformer's first token beside the mean of the others, or the mean of a
    convolutional network's last map. A clip becomes a series of them.

    Attributes:
        model: A Hugging Face model's name, or its folder. Only safetensors are loaded, and no
            code of the model's own is run.
    """

    takes = ("image", "set", "clip")
    reads_with = Colour
    costly = True
    model: str = Field("facebook/dinov2-small", min_length=1)

    def outside_files(self) -> str:
        return network_digest(network_folder(self.model))

    def gives(self, kind: Kind) -> Kind:
        return "series" if kind == "clip" else kind

    def uses_every_core(self) -> bool:
        return True

    def transform(self, array: Array, learnt: Arrays) -> Array:
        return self._vectors([array])[0]

    def transform_all(self, arrays: Sequence[Array], learnt: Arrays) -> list[Array | Arrays]:
        return list(self._vectors(arrays))

    def _vectors(self, arrays: Sequence[Array]) -> list[Array]:
        if any(array.ndim < 3 or array.shape[-1] != 3 for array in arrays):
            raise UserError("a network takes pictures in colour; read them with 'colour'")
        stacks = [array.reshape(-1, *array.shape[-3:]) for array in arrays]
        pictures, folder = np.concatenate(stacks), network_folder(self.model)
        batches = slices(len(pictures), BATCH_PIXELS // pictures[0, ..., 0].size)
        vectors = np.concatenate([_forward(folder, pictures[batch]) for batch in batches])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-30)
        parts = np.split(vectors, np.cumsum([len(stack) for stack in stacks])[:-1])
        return [p.reshape(*a.shape[:-3], -1) for p, a in zip(parts, arrays, strict=True)]


def _forward(folder: Path, pictures: Array) -> Array:
    """(count, height, width, 3) bytes -> (count, features)."""
    import torch

    network, mean, deviation = _loaded(folder)
    values = torch.from_numpy(((pictures / 255 - mean) / deviation).astype(np.float32))
    takes_any_size = "interpolate_pos_encoding" in inspect.signature(network.forward).parameters
    options = {"interpolate_pos_encoding": True} if takes_any_size else {}
    try:
        with torch.inference_mode():
            inputs = values.permute(0, 3, 1, 2).to(next(network.parameters()).device)
            hidden = network(pixel_values=inputs, **options).last_hidden_state.cpu().numpy()
    except (ValueError, RuntimeError, AttributeError) as error:
        raise UserError(f"the network in {folder} fails at this 'size' ({error}).") from None
    if hidden.ndim == 4:
        return hidden.mean(axis=(2, 3))
    return np.hstack([hidden[:, 0], hidden[:, 1:].mean(axis=1)])


@lru_cache(maxsize=1)
def _loaded(folder: Path) -> tuple[Any, Array, Array]:
    """The network, on a GPU if there is one; and the mean and deviation of its inputs."""
    import torch
    from transformers import AutoModel

    try:
        with _quietly():
            network, report = AutoModel.from_pretrained(
                folder,
                use_safetensors=True,
                trust_remote_code=False,
                local_files_only=True,
                output_loading_info=True,
            )
        file = folder / "preprocessor_config.json"
        inputs = IMAGENET | (json.loads(file.read_bytes()) if file.is_file() else {})
    except Exception as error:  # three libraries, each with errors of its own
        reason = str(error).partition("\n")[0]
        raise UserError(f"the network in {folder} does not load ({reason})") from None
    if untrained := [key for key in report["missing_keys"] if "pooler" not in key]:
        raise UserError(f"the network in {folder} lacks weights, such as {untrained[0]}.")
    network = getattr(network, "vision_model", network)  # of a model for pictures and text
    if "pixel_values" not in inspect.signature(network.forward).parameters:
        raise UserError(f"the network in {folder} does not take pictures.")
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    mean, deviation = (np.array(inputs[key]) for key in IMAGENET)
    return network.float().eval().to(device), mean, deviation


@contextmanager
def _quietly() -> Iterator[None]:
    from transformers.utils import logging

    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
