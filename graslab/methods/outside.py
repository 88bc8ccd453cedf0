"""Baselines from outside graslab: a scikit-learn estimator, and predictions made elsewhere."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import field_serializer

from graslab import digests
from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.formats.text import is_a_whole_number
from graslab.geometry.kernels import whitening
from graslab.geometry.vectors import euclidean
from graslab.steps import Classifier, Cost, Points

WORKING_COPIES = 6  # of the points, that an estimator is assumed to hold in memory


def is_estimator(candidate: Any) -> bool:
    """Tell whether an object is an instance with scikit-learn's `fit` and `get_params`."""
    has_methods = hasattr(candidate, "get_params") and hasattr(candidate, "fit")
    return has_methods and not isinstance(candidate, type)


class ScikitLearn(Classifier):
    """A wrapper for a scikit-learn classifier or pipeline, cloned and fitted for each gallery.

    A point that is one vector reaches the estimator unchanged. Any other point comes as a vector
    whose inner products are graslab's kernel. If its `kernel` or its `metric` is "precomputed", it
    gets the kernel or the distances themselves. It sees the real labels, as integers if they all
    are.

    Attributes:
        estimator: The unfitted estimator. Each `random_state` that is None gets the trial's seed.
    """

    fits = ("subspaces", "vectors", "coordinates")
    scores_classes = True
    comparable = False
    estimator: Any

    @field_serializer("estimator")
    def _described(self, estimator: Any) -> dict[str, str]:
        """Serialise the estimator as readable text and a digest.

        The digest covers the parameters that the text omits, and the code of any class that is not
        scikit-learn's own.
        """
        import joblib
        from sklearn.base import clone

        parts = filter(is_estimator, [estimator, *estimator.get_params().values()])
        code = [digests.of_class(type(part)) for part in parts if not _is_sklearns(part)]
        try:
            parameters = joblib.hash(clone(estimator))
        except Exception:  # such as a lambda, which the plain pickler cannot name
            import cloudpickle  # only to be hashed: nothing is ever loaded from these bytes

            parameters = digests.of_bytes(cloudpickle.dumps(clone(estimator)))
        text = " ".join(repr(estimator).split())
        return {"text": text, "digest": digests.digest(parameters, code)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """Return the estimator's negated confidence in each class, (probes, classes).

        The class that the estimator predicts is always made the nearest.
        """
        classes = _real_labels(gallery)
        try:
            estimator = gallery.once(("fitted", id(self)), lambda: self._fitted_to(gallery))
            rows = self._design_matrix(probes, gallery)
            predicted = np.asarray(estimator.predict(rows)).ravel()
            distances = -_class_confidences(estimator, rows)
        except (ValueError, TypeError, AttributeError) as error:
            raise UserError(f"{type(self.estimator).__name__} failed: {error}") from error
        column_of = {label: column for column, label in enumerate(classes.tolist())}
        if not set(predicted.tolist()) <= column_of.keys():
            raise UserError(f"{type(self.estimator).__name__} does not predict classes.")
        distances = distances[:, np.searchsorted(estimator.classes_, classes)]
        columns = [column_of[label] for label in predicted.tolist()]
        distances[np.arange(len(probes)), columns] = np.nextafter(distances.min(axis=1), -np.inf)
        return distances

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        if _are_vectors(gallery):
            return euclidean(probes.only_factor(), gallery.only_factor())
        return -probes.kernel(gallery)

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        """Estimate the memory for scoring, and ask for all the probes in one block.

        Each further block would repeat the fit, unless leaving out refits for each fold anyway.
        """
        memory = WORKING_COPIES * (probes + len(gallery)) * gallery.point_bytes
        return Cost(max(1, probes), memory, is_one_piece=not leaves_out)

    def _fitted_to(self, gallery: Points) -> Any:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        unset = [key for key, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{k: gallery.seed for k in unset if k.endswith("random_state")})
        return estimator.fit(
            self._design_matrix(gallery, gallery), _real_labels(gallery)[gallery.labels]
        )

    def _design_matrix(self, points: Points, gallery: Points) -> Array:
        """Build the estimator's `X` for these points: vectors, or a precomputed matrix."""
        if precomputed := _precomputed(self.estimator):
            return points.kernel(gallery) if precomputed == "kernel" else points.distances(gallery)
        if _are_vectors(gallery):
            return points.only_factor().astype(float)
        to_coordinates = gallery.once("whitening", lambda: whitening(gallery.kernel(gallery)))
        return points.kernel(gallery) @ to_coordinates


def _real_labels(gallery: Points) -> Array:
    """Return the gallery's class labels by class number, as integers if they all are."""
    names = gallery.classes
    return np.array(list(map(int, names)) if all(map(is_a_whole_number, names)) else names)


def _precomputed(estimator: Any) -> str | None:
    """Return "kernel" or "metric" if the estimator takes that matrix precomputed, or else None.

    Some wrappers do not pass on their estimator's tags, so the parameters are searched too. Within
    a pipeline, though, an earlier step may be what computes the kernel.
    """
    from sklearn.utils import get_tags

    parameters = estimator.get_params()
    keys = [
        key
        for key, value in parameters.items()
        if isinstance(value, str) and value == "precomputed"
    ]
    is_pairwise = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise
    has_pipeline = any(key.rpartition("__")[2] == "steps" for key in parameters)
    if not is_pairwise and (has_pipeline or not keys):
        return None
    return "metric" if any(key.endswith("metric") for key in keys) else "kernel"


def _is_sklearns(estimator: Any) -> bool:
    """Tell whether an estimator is scikit-learn's own, whose version is in every cache key."""
    return type(estimator).__module__.startswith("sklearn.")


def _are_vectors(gallery: Points) -> bool:
    return [factor.geometry for factor in gallery.layout] == ["vectors"]


def _class_confidences(estimator: Any, rows: Array) -> Array:
    """Return the estimator's confidences, (probes, classes), or zeros if it can only predict."""
    classes = len(estimator.classes_)
    if hasattr(estimator, "decision_function"):
        values = np.asarray(estimator.decision_function(rows), float)
        if values.ndim == 1:
            return np.column_stack([-values, values])
        if values.shape[1] == classes:
            return values
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(rows), float)
    return np.zeros((len(rows), classes))


class Predictions(Classifier):
    """A placeholder classifier for a file of predictions, which `run` reads in place of scoring.

    Attributes:
        file: A CSV file; see `graslab.evaluation.predictions`.
    """

    scores_classes = True
    comparable = False
    file: Path

    def outside_files(self) -> str:
        return digests.of_file(self.file)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        raise UserError(f"{self.file} holds predictions for 'run', and cannot score new samples.")
