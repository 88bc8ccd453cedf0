"""Whole methods, as scikit-learn classifiers."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from graslab.arrays import Array
from graslab.datasets.samples import Kind
from graslab.estimators.inputs import FlatParameters, common_shape, for_arrays, samples_of
from graslab.methods import Model, lookup
from graslab.methods.named import MethodLike
from graslab.methods.pipeline import Pipeline
from graslab.steps import Scores


class _Classifier(ClassifierMixin, FlatParameters):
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

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Enrol the samples `X`, whose classes are `y`.

        `groups` says who is in each. A method that chooses within the gallery then leaves out
        people, and not single samples.
        """
        recipe = lookup(self.method).with_parameters(**self._parameters)
        recipe, samples = for_arrays(recipe, self.kind, self.method), samples_of(X, self.kind)
        self.classes_, labels = np.unique(y, return_inverse=True)
        people = [None] * len(samples) if groups is None else list(np.asarray(groups))
        if labels.shape != (len(samples),) or len(people) != len(samples):
            raise ValueError(f"expected one label and group for each of {len(samples)} samples")
        self.shape_ = common_shape(samples, recipe)
        gallery = []
        for sample, number, person in zip(samples, labels, people, strict=True):
            label = f"{number:09d}"  # the zeros make the labels sort as `classes_` does
            who = frozenset() if person is None else frozenset({str(person)})
            gallery.append(replace(sample, label=label, people=who))
        self.model_ = Model.of(Pipeline(recipe).adapted(gallery), gallery, self.random_state)
        _ = self.model_.matcher.fitted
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
        samples = samples_of(X, self.kind)
        common_shape(samples, self.model_.recipe, self.shape_)
        return self.model_.score_samples(samples)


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
    """X is (series, time steps, channels), or a list of series of unequal lengths."""

    kind, default = "series", "gpm-plus"
