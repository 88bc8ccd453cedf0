"""Whole methods, as scikit-learn classifiers."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from graslab.arrays import Array
from graslab.estimators.inputs import FlatParameters, checked, common_shape, index_of
from graslab.evaluation.trials import trial_seed
from graslab.inputs.gallery import Gallery
from graslab.inputs.indexers.labels import as_labels
from graslab.methods import Model
from graslab.methods.fitting import fit
from graslab.methods.named import MethodLike
from graslab.methods.recommending import recipe_for, recommended
from graslab.steps import Scores
from graslab.steps.decoded import Kind


class _Classifier(ClassifierMixin, FlatParameters):
    """The base of the scikit-learn classifiers, which differ only in their kind of sample."""

    kind: ClassVar[Kind]

    def __init__(
        self, method: MethodLike | None = None, random_state: Any = 0, **parameters: Any
    ) -> None:
        self.method = method
        self.random_state = random_state
        self._parameters = parameters

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Enrol a gallery of labelled samples.

        Args:
            X: The samples, (samples, ...), or a list of samples of unequal lengths.
            y: The class of each sample, (samples,).
            groups: The person in each sample, (samples,). The cross-validation that selects
                hyperparameters then leaves out whole people, and not single samples.

        Returns:
            The fitted classifier.

        Examples:
            >>> lines = np.array([[[1, 0]], [[0, 1]]])
            >>> classifier = ImageSetClassifier("chordal").fit(lines, ["x", "y"])
            >>> classifier.classes_.tolist()
            ['x', 'y']
        """
        if y is None:
            raise ValueError("a classifier requires y to be passed, but the target y is None")
        labels = column_or_1d(y, warn=True)
        if pd.isna(np.array(y, object)).any():
            raise ValueError("Input y contains NaN: every sample needs a label.")
        check_classification_targets(labels)
        found = index_of(self, X, self.kind, labels, groups)
        method = recommended(found) if self.method is None else self.method
        recipe = recipe_for(found, method).with_parameters(**self.step_parameters())
        gallery = Gallery.of(found)
        name = method if isinstance(method, str) else ""
        self.shape_ = common_shape(gallery.samples, recipe)
        self.model_ = Model(fit(recipe, gallery, self._seed(), name))
        self.classes_ = np.unique(labels)
        if not hasattr(self, "n_features_in_"):
            self.n_features_in_ = gallery.samples[0].sources[0].shape[-1]
        return self

    def distances(self, X: Iterable[ArrayLike]) -> Array:
        """Measure the distance from each sample to each sample of the gallery.

        Args:
            X: The samples, (samples, ...), each shaped like those of the gallery.

        Returns:
            The distances, (samples, gallery). If the method scores whole classes, each column
            holds the score of its class.

        Examples:
            >>> lines = np.array([[[1, 0]], [[0, 1]]])
            >>> classifier = ImageSetClassifier("chordal").fit(lines, ["x", "y"])
            >>> classifier.distances([[[3, 4]]]).round(3).tolist()
            [[0.8, 0.6]]
        """
        return self._scores(X).by_sample(self.model_.fitted.labels)

    def decision_function(self, X: Iterable[ArrayLike]) -> Array:
        """Score each class, so that the nearest class has the highest score.

        Args:
            X: The samples, (samples, ...), each shaped like those of the gallery.

        Returns:
            The negated distances, (samples, classes). With two classes, it is the lead of the
            second over the first, (samples,).

        Examples:
            >>> lines = np.array([[[1, 0]], [[0, 1]]])
            >>> classifier = ImageSetClassifier("chordal").fit(lines, ["x", "y"])
            >>> classifier.decision_function([[[3, 4]]]).round(3).tolist()
            [0.2]
        """
        scores = -self._class_distances(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Iterable[ArrayLike]) -> Array:
        """Name the nearest class of each sample.

        Args:
            X: The samples, (samples, ...), each shaped like those of the gallery.

        Returns:
            The labels, (samples,).

        Examples:
            >>> lines = np.array([[[1, 0]], [[0, 1]]])
            >>> classifier = ImageSetClassifier("chordal").fit(lines, ["x", "y"])
            >>> classifier.predict([[[3, 4]]]).tolist()
            ['y']
        """
        nearest = self._class_distances(X).argmin(axis=1)
        return self.classes_[nearest]

    def predict_proba(self, X: Iterable[ArrayLike]) -> Array:
        """Estimate each class's probability, by a softmax that is calibrated within the gallery.

        The calibration holds for samples that are as far from the gallery as its own are from each
        other, so give `fit` the `groups` if new samples will come from new people.

        Args:
            X: The samples, (samples, ...), each shaped like those of the gallery.

        Returns:
            The probabilities, (samples, classes), in the order of `classes_`.

        Examples:
            >>> lines = np.array([[[9, 1]], [[9, 2]], [[1, 9]], [[2, 9]]])
            >>> classifier = ImageSetClassifier("chordal").fit(lines, ["x", "x", "y", "y"])
            >>> (classifier.predict_proba([[[0, 1]]]) > 0.5).tolist()
            [[False, True]]
        """
        distances = self._class_distances(X)
        return self.model_.fitted.calibration.probabilities(distances)

    def _class_distances(self, X: Iterable[ArrayLike]) -> Array:
        """Measure the distances to the classes, (samples, classes), in the order of `classes_`.

        The model sorts its classes as text, so its own order may differ.
        """
        distances, _ = self._scores(X).by_class(self.model_.fitted.labels)
        return distances[:, np.searchsorted(self.model_.classes, as_labels(self.classes_))]

    def _scores(self, X: Iterable[ArrayLike]) -> Scores:
        check_is_fitted(self, "model_")
        samples = self.model_.queries(checked(self, X, self.kind))
        common_shape(samples, self.model_.recipe, self.shape_)
        return self.model_.fitted.score(samples)

    def _seed(self) -> int:
        """Return the trial seed that a config would use if its `seed` were `random_state`.

        If `random_state` is not an integer, one is drawn from it first.
        """
        if isinstance(self.random_state, int | np.integer):
            return trial_seed(int(self.random_state))
        return trial_seed(int(check_random_state(self.random_state).randint(2**31 - 1)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.two_d_array = self.kind in ("series", "set")  # one row is not a picture
        return tags


class ImageSetClassifier(_Classifier):
    """Classify sets of images.

    `X` is (sets, images, height, width) or (sets, images, pixels), or a list of unequal sets.

    Args:
        method: A name, a `Recipe`, or a `Method` class or instance. By default, it is the one that
            `graslab init` recommends for these samples.
        random_state: The seed of the method's own random draws.
        **parameters: The method's parameters, such as `dimension` or `size`.

    Examples:
        >>> lines = np.array([[[1, 0, 0]], [[0, 1, 0]]])
        >>> ImageSetClassifier("msm").fit(lines, ["x", "y"]).predict([[[1, 5, 0]]]).tolist()
        ['y']
    """

    kind = "set"


class ClipClassifier(_Classifier):
    """Classify video clips.

    `X` is (clips, frames, height, width). It may also be a list of clips of any shapes.

    Args:
        method: A name, a `Recipe`, or a `Method` class or instance. By default, it is the one that
            `graslab init` recommends for these samples.
        random_state: The seed of the method's own random draws.
        **parameters: The method's parameters, such as `dimension` or `size`.

    Examples:
        >>> clips = np.random.default_rng(0).random((2, 6, 8, 8))
        >>> ClipClassifier("gpm").fit(clips, ["a", "b"]).predict(clips[1:] / 2).tolist()
        ['b']
    """

    kind = "clip"


class ImageClassifier(_Classifier):
    """Classify single images.

    `X` is (images, height, width), with a last axis of 3 if the images are RGB.

    Args:
        method: A name, a `Recipe`, or a `Method` class or instance. By default, it is the one that
            `graslab init` recommends for these samples.
        random_state: The seed of the method's own random draws.
        **parameters: The method's parameters, such as `dimension` or `size`.

    Examples:
        >>> images = np.random.default_rng(0).random((2, 8, 8))
        >>> ImageClassifier("correlation").fit(images, ["a", "b"]).predict(images[1:] / 2).tolist()
        ['b']
    """

    kind = "image"


class SeriesClassifier(_Classifier):
    """Classify time series.

    `X` is (series, time steps, channels), or a list of series of unequal lengths. For aeon's
    layout, pass `axes="sample, channel, time"`.

    Args:
        method: A name, a `Recipe`, or a `Method` class or instance. By default, it is the one that
            `graslab init` recommends for these samples.
        random_state: The seed of the method's own random draws.
        **parameters: The method's parameters, such as `dimension` or `size`.

    Examples:
        >>> rising = np.linspace(0, 1, 20)[:, None]
        >>> classifier = SeriesClassifier("dtw").fit([rising, rising[::-1]], ["up", "down"])
        >>> classifier.predict([rising[::2]]).tolist()
        ['up']
    """

    kind = "series"


class SubspaceClassifier(_Classifier):
    """Classify ready-made subspaces.

    `X` is (subspaces, n, p), as in `graslab.geometry`, or a list of matrices with unequal p. The
    columns of each matrix span its subspace, and need not be orthonormal.

    Args:
        method: A name, a `Recipe`, or a `Method` class or instance. By default, it is
            `projection-ridge`.
        random_state: The seed of the method's own random draws.
        **parameters: The method's parameters, such as `metric`.

    Examples:
        >>> lines = np.array([[[1], [0], [0]], [[0], [1], [0]]])
        >>> SubspaceClassifier("chordal").fit(lines, ["x", "y"]).predict([[[1], [5], [0]]]).tolist()
        ['y']
    """

    kind = "subspace"
