"""The step that extracts a pretrained network's features, and the base of all such steps."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.downloads.pretrained import (
    NETWORK_FILES,
    PROCESSOR_FILE,
    USUAL_NETWORK,
    commit_of,
    network_digest,
    network_folder,
)
from graslab.errors import UserError
from graslab.geometry.tiling import slices
from graslab.geometry.vectors import unit_rows
from graslab.networks.network_families import Precision, Readout, forward
from graslab.steps.base import Features, Step
from graslab.steps.decoded import Kind
from graslab.steps.read.colour import Colour

BATCH_PIXELS = 16 * 224 * 224


class Pretrained(Step):
    """A step that runs a pretrained network. It needs the extra `graslab[deep]`.

    Attributes:
        model: A Hugging Face model's name, or its folder. Only safetensors are loaded, and no
            code of the model's own is run.
        revision: A commit, tag or branch of that model. The default model is pinned to one commit,
            and a saved model records the commit that it was fitted with.
        precision: The arithmetic of the network's products. `auto` is `bfloat16` on a CPU that has
            instructions for it, where that is several times as fast, and otherwise `float32`.
    """

    reads_with: ClassVar = Colour
    uses_every_core: ClassVar = True
    model: str = Field(USUAL_NETWORK, min_length=1)
    revision: str | None = None
    precision: Precision = "auto"

    @property
    def folder(self) -> Path:
        """The local folder that holds the network's files."""
        return network_folder(self.model, self.revision)

    def outside_files(self) -> str:
        return network_digest(self.folder, (*NETWORK_FILES, PROCESSOR_FILE))

    def pinned(self) -> Self:
        """Return a copy that names the commit in use, and so outlives changes on the hub."""
        return self.with_parameters(revision=commit_of(self.folder) or self.revision)


class Network(Pretrained, Features):
    """A pretrained network's features of each picture, as a vector of length 1.

    A clip becomes a series of such vectors. This step needs the extra `graslab[deep]`.

    Attributes:
        readout: `documented` prepares the pictures and reads the vector as the model's family
            prescribes, and refuses a family that graslab does not know. `hidden` takes any
            model: it standardises the pictures, and concatenates the last layer's first token
            with the mean of the others, or takes the mean of its feature map.
    """

    takes = ("image", "set", "clip")
    costly = True
    readout: Readout = "documented"

    def outside_files(self) -> str:
        if self.readout == "hidden":
            return network_digest(self.folder, NETWORK_FILES)
        return super().outside_files()

    def gives(self, kind: Kind) -> Kind:
        return "series" if kind == "clip" else kind

    def transform(self, array: Array, learnt: Arrays) -> Array:
        return self.transform_all([array], learnt)[0]

    def transform_all(self, arrays: Sequence[Array], learnt: Arrays) -> list[Array]:
        folder = self.folder
        batches = [forward(folder, b, self.readout, self.precision) for b in in_batches(arrays)]
        vectors = unit_rows(np.concatenate(batches))
        picture_counts = [prod(array.shape[:-3]) for array in arrays]
        parts = np.split(vectors, np.cumsum(picture_counts)[:-1])
        return [p.reshape(*a.shape[:-3], -1) for p, a in zip(parts, arrays, strict=True)]


def in_batches(arrays: Sequence[Array]) -> list[Array]:
    """Regroup colour pictures, or stacks of them, into batches of (count, height, width, 3)."""
    if any(array.ndim < 3 or array.shape[-1] != 3 for array in arrays):
        raise UserError("a network takes pictures in colour; read them with 'colour'")
    pictures = np.concatenate([array.reshape(-1, *array.shape[-3:]) for array in arrays])
    batch_size = BATCH_PIXELS // pictures[0, ..., 0].size
    return [pictures[batch] for batch in slices(len(pictures), batch_size)]
