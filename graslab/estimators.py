"""graslab's methods as scikit-learn estimators."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from graslab.arrays import Array
from graslab.datasets.queries import of_array
from graslab.datasets.samples import Kind, Sample, plural
from graslab.errors import suggest
from graslab.geometry import binet_cauchy_kernel, projection_kernel
from graslab.methods import Model, Recipe, lookup
from graslab.methods.named import MethodLike
from graslab.methods.pipeline import Pipeline
from graslab.steps import Nearest, Pixels, Scores, Span, Unchanged

__all__ = [
    "ClipClassifier",
    "GrassmannKernel",
    "ImageClassifier",
    "ImageSetClassifier",
    "SeriesClassifier",
    "binet_cauchy_kernel",
    "projection_kernel",
]
KERNELS = {"projection": projection_kernel, "binet-cauchy": binet_cauchy_kernel}


def _samples(X: Iterable[ArrayLike], kind: Kind) -> list[Sample]:
    samples = [of_array(values, kind, f"sample {index}") for index, values in enumerate(X)]
    if not samples:
        raise ValueError("there are no samples")
    return samples


def _common_shape(samples: list[Sample], recipe: Recipe, expected: Any = None) -> Any:
    """What must agree between arrays that are not resized: all but the number of members."""
    if not isinstance(recipe.read, Unchanged) and samples[0].sources[0].width is None:
        return None
    is_whole = samples[0].kind == "image" or not recipe.embed.takes_any_length
    for sample in samples:
        (source,) = sample.sources
        if sample.kind != "image" and len(source.shape) < 2:
            raise ValueError(
                f"{source} has shape {source.shape}, which is not a whole {sample.kind}"
            )
        shape = (
            source.shape if is_whole and isinstance(recipe.read, Unchanged) else source.shape[1:]
        )
        expected = expected or shape
        if shape != expected:
            raise ValueError(
                f"{source} has shape {source.shape}, where the first sample has {expected}. They "
                "must lie in one space; pictures can be brought into one with 'size'."
            )
    return expected


class _Classifier(ClassifierMixin, BaseEstimator):
    kind: ClassVar[Kind]
    default: ClassVar[str]

    def __init__(
        self, method: MethodLike | None = None, random_state: int = 0, **parameters: Any
    ) -> None:
        """The method and its parameters can both be searched over.

        Args:
            method: A name, a `Recipe`, or a `Method` class or instance.
            random_state: The seed of the method's own draws.
            **parameters: The method's, by their flat keys.
        """
        self.method = self.default if method is None else method
        self.random_state = random_state
        self._parameters = parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"method": self.method, "random_state": self.random_state, **self._parameters}

    def set_params(self, **parameters: Any) -> Self:
        self.method = parameters.pop("method", self.method)
        self.random_state = parameters.pop("random_state", self.random_state)
        self._parameters = self._parameters | parameters
        return self

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Enrol the samples `X`, whose classes are `y`.

        `groups` says who is in each. A method that chooses within the gallery then leaves out
        people, and not single samples.
        """
        recipe, samples = self._recipe(), _samples(X, self.kind)
        self.classes_, labels = np.unique(y, return_inverse=True)
        people = [None] * len(samples) if groups is None else list(np.asarray(groups))
        if labels.shape != (len(samples),) or len(people) != len(samples):
            raise ValueError(f"expected one label and group for each of {len(samples)} samples")
        self.shape_ = _common_shape(samples, recipe)
        gallery = [
            replace(sample, label=f"{label:09d}", people=frozenset({str(person)} - {"None"}))
            for sample, label, person in zip(samples, labels, people, strict=True)
        ]
        self.model_ = Model.of(Pipeline(recipe).adapted(gallery), gallery, self.random_state)
        _ = self.model_.fitted
        return self

    def distances(self, X: Iterable[ArrayLike]) -> Array:
        """(samples, gallery). If the method scores classes, each column has its class's score."""
        return self._scores(X).by_sample(self.model_.gallery.labels)

    def decision_function(self, X: Iterable[ArrayLike]) -> Array:
        """Minus each class's distance; with two classes, the second's lead over the first."""
        scores = -self._scores(X).by_class(self.model_.gallery.labels)[0]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Iterable[ArrayLike]) -> Array:
        """The nearest class of each sample."""
        distances, _ = self._scores(X).by_class(self.model_.gallery.labels)
        return self.classes_[distances.argmin(axis=1)]

    def _scores(self, X: Iterable[ArrayLike]) -> Scores:
        check_is_fitted(self)
        samples = _samples(X, self.kind)
        _common_shape(samples, self.model_.recipe, self.shape_)
        return self.model_.score_samples(samples)

    def _recipe(self) -> Recipe:
        """Arrays are taken as they are, unless the method has a way of reading or was given one."""
        recipe = lookup(self.method).with_parameters(**self._parameters)
        if self.kind not in recipe.takes:
            raise ValueError(f"'{self.method}' does not compare {plural(self.kind)}")
        if any(step.trains_on for step in recipe.features):
            raise ValueError(f"'{self.method}' needs a protocol's training samples; use a config")
        if (
            type(recipe.read) is Pixels
            and not recipe.read.model_fields_set
            and self.kind != "series"
        ):
            return replace(recipe, read=Unchanged())
        return recipe


class ImageSetClassifier(_Classifier):
    """X is (sets, images, height, width) or (sets, images, pixels), or a list of unequal sets.

    >>> lines = np.array([[[1, 0, 0]], [[0, 1, 0]]])
    >>> ImageSetClassifier("msm").fit(lines, ["x", "y"]).predict([[[1, 5, 0]]]).tolist()
    ['y']
    """

    kind, default = "set", "chordal"


class ClipClassifier(_Classifier):
    """X is (clips, frames, height, width); or, given `size`, a list of clips of any shapes."""

    kind, default = "clip", "gpm"


class ImageClassifier(_Classifier):
    """X is (images, height, width), with a last axis of 3 if they are RGB."""

    kind, default = "image", "grm-plus"


class SeriesClassifier(_Classifier):
    """X is (series, moments, channels), or a list of series of unequal lengths."""

    kind, default = "series", "gpm-plus"


class GrassmannKernel(TransformerMixin, BaseEstimator):
    """Image sets to their kernel values with the training sets, for `SVC(kernel="precomputed")`.

    Args:
        kernel: `projection` or `binet-cauchy`.
        dimension: The leading directions of a set to keep, at most.
    """

    def __init__(self, kernel: str = "projection", dimension: int | None = 10) -> None:
        self.kernel = kernel
        self.dimension = dimension

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike | None = None) -> Self:
        if self.kernel not in KERNELS:
            raise ValueError(f"unknown kernel '{self.kernel}'. {suggest(self.kernel, KERNELS)}")
        recipe = Recipe(read=Unchanged(), embed=Span(dimension=self.dimension), classify=Nearest())
        samples = _samples(X, "set")
        self.shape_ = _common_shape(samples, recipe)
        self.pipeline_ = Pipeline(recipe).adapted(samples)
        self.bases_ = self.pipeline_.points(samples).only_factor()
        return self

    def transform(self, X: Iterable[ArrayLike]) -> Array:
        check_is_fitted(self)
        _common_shape(samples := _samples(X, "set"), self.pipeline_.recipe, self.shape_)
        return KERNELS[self.kernel](self.pipeline_.points(samples).only_factor(), self.bases_)
