"""Embeddings, as scikit-learn transformers."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from graslab.arrays import Array
from graslab.errors import suggest
from graslab.estimators.inputs import FlatParameters, checked, common_shape, index_of
from graslab.geometry import binet_cauchy_kernel, projection_kernel
from graslab.geometry.kernels import whitening
from graslab.inputs.gallery import Gallery
from graslab.inputs.queries import queries
from graslab.methods import Recipe, lookup
from graslab.methods.encoded import points_in_memory
from graslab.methods.encoder import Encoder
from graslab.methods.named import MethodLike, steps_for
from graslab.steps import Embedding, Nearest, Pixels, Points, Unchanged
from graslab.steps.decoded import Kind
from graslab.steps.factors import Representations, by_name

KERNELS = {"projection": projection_kernel, "binet-cauchy": binet_cauchy_kernel}
OUTPUTS = ("coordinates", "kernel", "distances", "points")
LEAST_EIGENVALUE = 1e-6  # as a fraction of the kernel's largest eigenvalue


class Embedder(TransformerMixin, FlatParameters):
    """Turn samples into points of a manifold, in a form that any estimator can take.

    `fit` and `transform` take samples as the classifiers do, (samples, ...). Pictures keep their
    size, unless a step has a way of reading them or you give one, such as `size`.

    Args:
        embedding: A step or its name, such as `unfoldings`. It may also be a method, whose steps
            are then used up to its classifier.
        kind: What a sample is. By default, it is the first kind that the embedding takes.
        output: What `transform` returns. `kernel` and `distances` are (samples, training samples),
            for estimators that take them precomputed. `coordinates` are vectors whose inner
            products with those of the training samples are that kernel. `points` are the bases or
            vectors themselves, as one stack or a dict of stacks.
        **parameters: The parameters of the steps, such as `dimension`.

    Examples:
        >>> lines = np.array([[[1, 0, 0]], [[1, 1, 0]]])
        >>> Embedder("span", output="kernel").fit_transform(lines).round(3)
        array([[1. , 0.5],
               [0.5, 1. ]])
    """

    def __init__(
        self,
        embedding: MethodLike | Embedding = "span",
        kind: Kind | None = None,
        output: str = "coordinates",
        **parameters: Any,
    ) -> None:
        self.embedding = embedding
        self.kind = kind
        self.output = output
        self._parameters = parameters

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike | None = None) -> Self:
        if self.output not in OUTPUTS:
            raise ValueError(f"unknown output '{self.output}'. {suggest(self.output, OUTPUTS)}")
        recipe = self._recipe().with_parameters(**self.step_parameters())
        self.kind_ = self.kind or recipe.takes[0]
        has_pictures = self.kind_ not in ("series", "subspace")
        if has_pictures and recipe.read == Pixels() and not recipe.read.model_fields_set:
            recipe = replace(recipe, read=Unchanged())
        gallery = Gallery.of(index_of(self, X, self.kind_))
        self.shape_ = common_shape(gallery.samples, recipe)
        recipe.check(gallery, str(self.embedding))
        encoder = Encoder(recipe).fit(gallery.samples)
        self.form_ = gallery.schema
        self.encoder_ = encoder
        self.points_ = points_in_memory(self.encoder_, gallery.samples)
        if not hasattr(self, "n_features_in_"):
            self.n_features_in_ = gallery.samples[0].sources[0].shape[-1]
        if self.output == "coordinates":  # Nystroem's map, k K^-1/2
            self.whitening_ = whitening(self.points_.kernel(self.points_), LEAST_EIGENVALUE)
        return self

    def transform(self, X: Iterable[ArrayLike]) -> Any:
        check_is_fitted(self)
        samples = queries(checked(self, X, self.kind_), self.form_)
        common_shape(samples, self.encoder_.recipe, self.shape_)
        return self._output(points_in_memory(self.encoder_, samples))

    def fit_transform(self, X: Iterable[ArrayLike], y: ArrayLike | None = None) -> Any:
        return self.fit(X)._output(self.points_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return a name for each column of the output, as `set_output` needs."""
        if self.output == "points":
            raise ValueError(
                "embedded points have no columns, so they cannot be returned as a DataFrame"
            )
        count = self.whitening_.shape[1] if self.output == "coordinates" else len(self.points_)
        return np.array([f"{self.output}{k}" for k in range(count)], object)

    def _output(self, points: Points) -> Any:
        """Convert embedded samples to what `output` names, such as a kernel or distance matrix."""
        if self.output == "points":
            with_mirrored = points.using(Representations(mirrored=True))
            factors = by_name(with_mirrored.factors(with_mirrored=True))
            return dict(factors) if len(factors) > 1 else next(iter(factors.values()))
        if self.output == "distances":
            return points.distances(self.points_)
        kernel = points.kernel(self.points_)
        return kernel if self.output == "kernel" else kernel @ self.whitening_

    def _recipe(self) -> Recipe:
        """Build a recipe from `embedding`. Its classifier is a placeholder, which is never used."""
        given: Any = self.embedding
        steps = steps_for("embed")
        if isinstance(given, str) and given in steps:
            given = steps[given]()
        if isinstance(given, Embedding):
            return Recipe(embed=given, classify=Nearest())
        return replace(lookup(given), classify=Nearest())


class GrassmannKernel(TransformerMixin, BaseEstimator):
    """Turn image sets into a kernel matrix, for `SVC(kernel="precomputed")` and the like.

    `transform` maps (sets, images, pixels) to (sets, training sets).

    Args:
        kernel: `projection` or `binet-cauchy`.
        dimension: The most leading directions of a set to keep.

    Examples:
        >>> lines = np.array([[[1, 0, 0]], [[1, 1, 0]]])
        >>> GrassmannKernel().fit(lines).transform(lines[:1]).round(3).tolist()
        [[1.0, 0.5]]
    """

    def __init__(self, kernel: str = "projection", dimension: int | None = 10) -> None:
        self.kernel = kernel
        self.dimension = dimension

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike | None = None) -> Self:
        if self.kernel not in KERNELS:
            raise ValueError(f"unknown kernel '{self.kernel}'. {suggest(self.kernel, KERNELS)}")
        self.embedder_ = Embedder("span", "set", "points", dimension=self.dimension)
        self.embedder_.set_output(transform="default")
        self.bases_ = self.embedder_.fit_transform(X)
        self.n_features_in_ = self.embedder_.n_features_in_
        return self

    def transform(self, X: Iterable[ArrayLike]) -> Array:
        check_is_fitted(self)
        return KERNELS[self.kernel](self.embedder_.transform(X), self.bases_)

    def fit_transform(self, X: Iterable[ArrayLike], y: ArrayLike | None = None) -> Array:
        bases = self.fit(X).bases_
        return KERNELS[self.kernel](bases)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([f"kernel{k}" for k in range(len(self.bases_))], object)
