"""Discriminant features that are fitted to a protocol's training people.

Each row of a sample's array is a piece, such as the features of one region of a face.
"""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.vectors import euclidean, gaussian_kernel, unit_rows
from graslab.steps import Features

LEAST_EIGENVALUE = 1e-6  # as a share of the largest


class PiecewiseFDA(Features):
    """A separate Fisher discriminant analysis of each row, or piece (Shan et al. 2006).

    The shapes are (pieces, n) -> (pieces, directions). Each piece becomes a unit vector, so the
    Euclidean distance gives the same ranking as the sum of the cosines.

    Attributes:
        components: The most principal components to keep of a piece, before the discriminant.
        ridge: Added to the scatter within classes, as a share of its mean eigenvalue.
    """

    takes = ("image",)
    trains_on = ("label",)
    components: PositiveInt = 200
    ridge: PositiveFloat = 0.01

    def train(self, arrays: Array, attributes: Arrays) -> Arrays:
        labels = _class_numbers(attributes)
        pieces = _pieces_first(arrays)
        count = min(self.components, len(labels) - labels.max() - 1)
        maps = [self._discriminant(piece, labels, count) for piece in pieces]
        return {"means": pieces.mean(axis=1), "maps": np.array(maps, np.float32)}

    def transform(self, array: Array, learnt: Arrays) -> Array:
        return unit_rows(_projected(array, learnt))

    def _discriminant(self, vectors: Array, labels: Array, count: int) -> Array:
        """Fit Fisher's directions within `count` principal components: (n, directions).

        They are the leading solutions of S_b w = l S_w w, scaled so that w'S_w w = 1.
        """
        from scipy.linalg import eigh

        centred = vectors - vectors.mean(axis=0)
        axes = principal_axes(centred, count)
        coordinates = (centred @ axes).astype(float)
        means = _class_means(coordinates, labels)[labels]
        within = (coordinates - means).T @ (coordinates - means)
        within += (self.ridge * np.trace(within) / count or 1) * np.eye(count)
        directions = eigh(means.T @ means, within)[1][:, ::-1][:, : labels.max()]
        return axes @ directions.astype(np.float32)


class CommonVectors(Features):
    """Kernel discriminative common vectors (Cevikalp et al. 2006), as one unit vector a sample.

    Each row of a sample, or piece, is reduced by PCA and scaled to unit variance
    (Tan and Triggs 2007). The concatenated pieces are mapped by a Gaussian kernel, and projected on
    the directions in which the training people differ but each person's images do not.

    Attributes:
        components: The most principal components of each piece.
        width: w in exp(-|x - y|^2 / w), in mean squared distances between two training samples.
    """

    takes = ("image",)
    trains_on = ("label",)
    components: PositiveInt = 500
    width: PositiveFloat = 4

    def train(self, arrays: Array, attributes: Arrays) -> Arrays:
        labels = _class_numbers(attributes)
        pieces = _pieces_first(arrays)
        means = pieces.mean(axis=1)
        maps = []
        reduced = []
        for piece, mean in zip(pieces, means, strict=True):
            axes = principal_axes(piece - mean, min(self.components, len(piece) - 1))
            coordinates = (piece - mean) @ axes
            spread = coordinates.std() or 1
            maps.append(axes / spread)
            reduced.append(coordinates / spread)
        fused = np.hstack(reduced).astype(float)
        width = self.width * np.mean(euclidean(fused, fused) ** 2) or 1
        kernel = gaussian_kernel(fused, fused, width)
        return {
            "means": means,
            "maps": np.array(maps),
            "fused": fused.astype(np.float32),
            "width": np.array(width),
            "centre": kernel.mean(axis=0),
            "weights": common_vector_weights(kernel, labels),
        }

    def transform(self, array: Array, learnt: Arrays) -> Array:
        fused = _projected(array, learnt).reshape(1, -1)
        kernel = gaussian_kernel(fused, learnt["fused"], float(learnt["width"]))
        return unit_rows((kernel - learnt["centre"]) @ learnt["weights"])[0].astype(np.float32)


def common_vector_weights(kernel: Array, labels: Array) -> Array:
    """Return the weights that map centred kernel values to common-vector coordinates.

    They are (samples, classes - 1). The axes are orthonormal, and span the part of the total
    scatter's range in which the scatter within classes is zero.
    """
    centred = kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()
    values, vectors = np.linalg.eigh(centred)
    kept = values >= min(LEAST_EIGENVALUE * values[-1], values[-1])
    to_components = vectors[:, kept] / np.sqrt(values[kept].clip(min=1e-30))
    coordinates = centred @ to_components
    deviations = coordinates - _class_means(coordinates, labels)[labels]
    null_space = np.linalg.eigh(deviations.T @ deviations).eigenvectors[:, : labels.max()]
    return to_components @ null_space


def principal_axes(centred: Array, count: int) -> Array:
    """Return the leading principal axes of centred rows: (samples, n) -> (n, count).

    They are computed from the samples' Gram matrix. Axes beyond the data's rank are zero.
    """
    values, vectors = np.linalg.eigh((centred @ centred.T).astype(float))
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    lengths = np.sqrt(np.where(values > LEAST_EIGENVALUE * values[0], values, np.inf))
    return centred.T @ (vectors / lengths).astype(np.float32)


def _projected(array: Array, learnt: Arrays) -> Array:
    """Centre each row of one sample's features, and project it by the map fitted for that row."""
    centred = _pieces_first(array[None]) - learnt["means"][:, None]
    return (centred @ learnt["maps"])[:, 0]


def _pieces_first(arrays: Array) -> Array:
    """Reshape (samples, pieces, ...) to (pieces, samples, n). A vector counts as one piece."""
    pieces = arrays.shape[1] if arrays.ndim > 2 else 1
    return arrays.reshape(len(arrays), pieces, -1).swapaxes(0, 1).astype(np.float32, copy=False)


def _class_means(vectors: Array, labels: Array) -> Array:
    indicators = np.eye(labels.max() + 1)[labels]
    return indicators.T @ vectors / indicators.sum(axis=0)[:, None]


def _class_numbers(attributes: Arrays) -> Array:
    """Number the training labels from 0, and check that a discriminant can be fitted to them."""
    people, labels = np.unique(attributes["label"], return_inverse=True)
    if not 2 <= len(people) < len(labels):
        raise UserError(
            "a discriminant trains on two or more people, some with several images, but the "
            f"training set has {len(labels)} images of {len(people)} people."
        )
    return labels
