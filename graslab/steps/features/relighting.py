"""The Bayesian illumination model (sections 4.3 and 4.4), pixel by pixel."""

from typing import Literal
from zlib import crc32

import numpy as np
from pydantic import Field, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.steps.base import Features
from graslab.steps.decoded import Kind


def select_lights(mean_images: Array, count: int) -> Array:
    """Select `count` of the M lights, given the mean image under each, (M, n).

    The light whose removal leaves the most variance is dropped, until `count` remain (4.32).
    """
    kept = list(range(len(mean_images)))
    while len(kept) > count:
        remainders = [kept[:k] + kept[k + 1 :] for k in range(len(kept))]
        variances = [mean_images[remainder].var(axis=0).sum() for remainder in remainders]
        del kept[int(np.argmax(variances))]
    return np.array(kept)


def kernel_weights(squared_distances: Array, variance: Array | float) -> Array:
    """Compute Gaussian weights that sum to 1 along the first axis, working in the log domain."""
    logs = -squared_distances / (2 * np.maximum(variance, 1e-30))
    weights = np.exp(logs - logs.max(axis=0))
    return weights / weights.sum(axis=0)


def by_person_and_light(arrays: Array, person: Array, light: Array, least_lights: int) -> Array:
    """Arrange the training images by person and by light, (N people, M lights, n pixels).

    A missing image is filled in with the mean image of its light, and repeats are averaged.
    """
    shape = person.max() + 1, light.max() + 1
    if shape[0] < 2 or shape[1] < least_lights:
        raise UserError(
            f"relighting trains on two or more people under at least {least_lights} lights, "
            f"but the training set has {shape[0]} under {shape[1]}."
        )
    total = np.zeros((*shape, arrays[0].size))
    count = np.zeros((*shape, 1))
    np.add.at(total, (person, light), arrays.reshape(len(arrays), -1))
    np.add.at(count, (person, light), 1)
    return np.where(count, total / count.clip(min=1), total.sum(axis=0) / count.sum(axis=0))


def train_model(x: Array, lights: int) -> Arrays:
    """Fit the illumination model to the images x of N people under M lights, (N, M, n).

    Each person's basis is their own images under the selected `lights`.
    """
    selected = select_lights(x.mean(axis=0), lights)
    return model_of(x, x[:, selected].mT) | {"lights": selected}


def model_of(x: Array, b: Array) -> Arrays:
    """Compute the illumination model's statistics from the training images x, (N, M, n).

    The array b holds each person's basis images, (N, n, 9).
    """
    s = x @ np.linalg.pinv(b).mT  # (4.14), (N, M, 9)
    s_mean = s.mean(axis=0)  # (4.19)
    s_spread = np.sum((s - s_mean) ** 2, axis=-1)
    s_variance = s_spread.mean(axis=0)  # (4.20)
    error = x - s_mean @ b.mT  # (4.21)
    error_mean = np.einsum("pk,pkn->kn", kernel_weights(s_spread, s_variance), error)  # (4.22)
    centred = b - b.mean(axis=0)
    images = x.reshape(-1, x.shape[-1])
    return {
        "images": images,
        "image_lengths": np.vecdot(images, images),
        "image_variance": np.array(images.var(axis=0).sum()),  # (4.18)
        "s": s.reshape(len(images), -1),
        "s_mean": s_mean,
        "s_variance": s_variance,
        "error_mean": error_mean,
        "error_deviation": np.sqrt(np.mean((error - error_mean) ** 2, axis=0)),  # (4.24)
        "basis_mean": b.mean(axis=0),
        "basis_covariance": np.einsum("pni,pnj->nij", centred, centred) / (len(b) - 1),
    }


def relight(x: Array, model: Arrays) -> Array:
    """Estimate a face's nine basis images, which model it under any light, from one image of it.

    They are the most probable ones under the illumination model (equation 4.31 of Lui's
    dissertation). With `train_model`, they are the face under the selected lights. The shape goes
    from (n,) to (n, 9).
    """
    squared = model["image_lengths"] - 2 * model["images"] @ x + x @ x
    s = kernel_weights(squared, model["image_variance"]) @ model["s"]  # (4.15)
    gamma = kernel_weights(np.sum((s - model["s_mean"]) ** 2, axis=-1), model["s_variance"])
    error_mean = gamma @ model["error_mean"]  # (4.25)
    error_variance = np.mean((model["error_deviation"] - error_mean) ** 2, axis=0)  # (4.27)
    mean = model["basis_mean"]
    direction = model["basis_covariance"] @ s
    gain = (x - mean @ s - error_mean) / np.maximum(error_variance + direction @ s, 1e-12)
    return mean + gain[:, None] * direction


class Relight(Features):
    """A step that turns a face image into a set: itself, and then the face under fixed lights.

    The relit images are the most probable ones under a Bayesian illumination model (sections 4.3
    and 4.4 of Lui's dissertation). It is fitted to training images whose `label` and `light` are
    known.

    Attributes:
        lights: How many of the training lights to use.
        order: The order of the relit images. `fixed` is the same for every face, and `shuffled`
            permutes them anew for each image (figure 4.8).
        shuffle: The number of the random draw of those permutations, counted from 1.
    """

    takes = ("image",)
    trains_on = ("label", "light")
    lights: int = Field(9, ge=1, le=64)
    order: Literal["fixed", "shuffled"] = "fixed"
    shuffle: PositiveInt = 1

    def train(self, arrays: Array, attributes: Arrays) -> Arrays:
        columns = [attributes[name] for name in self.trains_on]
        (_, person), (names, light) = (np.unique(c, return_inverse=True) for c in columns)
        model = train_model(by_person_and_light(arrays, person, light, self.lights), self.lights)
        return model | {"light_names": names[model["lights"]]}

    def image_names(self, learnt: Arrays) -> list[str]:
        if self.order == "shuffled":
            return ["as read", *["a light"] * self.lights]
        return ["as read", *learnt["light_names"].tolist()]

    def transform(self, array: Array, learnt: Arrays) -> Array:
        relit = relight(array.ravel().astype(float), learnt)
        if self.order == "shuffled":
            random = np.random.default_rng([crc32(array.tobytes()), self.shuffle - 1])
            relit = random.permutation(relit, axis=1)
        return np.concatenate([array[None], relit.T.reshape(-1, *array.shape)], dtype=np.float32)

    def gives(self, kind: Kind) -> Kind:
        return "set"
