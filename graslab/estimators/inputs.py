"""Converting an estimator's arrays and parameters into samples and a recipe."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from graslab.inputs.index import Index, index
from graslab.inputs.indexers import axes
from graslab.inputs.reader_options import ReaderOptions
from graslab.inputs.samples import Sample
from graslab.methods import Recipe
from graslab.steps import Unchanged
from graslab.steps.abilities import NeedsOneLength
from graslab.steps.decoded import Kind

READER_OPTION_KEYS = {"axes", "columns", "shape"}


def index_of(
    estimator: "FlatParameters", X: Any, kind: Kind, y: Any = None, groups: Any = None
) -> Index:
    """Validate an estimator's training data, and return it as an index of samples.

    Unless `axes` or `shape` is given, `X` is taken to have the layout that the estimator documents.
    """
    X = checked(estimator, X, kind, is_fitting=True)
    if y is not None and len(y) != len(X):
        raise ValueError(f"there are {len(X)} samples and {len(y)} labels.")
    options = ReaderOptions(kind=kind, **estimator.reading_keys())
    if not options.axes and not options.shape:
        layout = ["sample", "time"] if isinstance(X, pd.DataFrame) else axes.documented(X, kind)
        options = options.updated(axes=layout)
    found = index(X, y, options, groups=groups, labelled=y is not None)
    found.announce(only_surprises=True)
    return found


def checked(estimator: Any, X: Any, kind: Kind, is_fitting: bool = False) -> Any:
    """Validate an estimator's `X`, and return it as an array, a list or a DataFrame.

    A table, in which each row is a sample, is validated as scikit-learn validates one. With
    `is_fitting`, the estimator's record of its input features is reset.
    """
    if hasattr(X, "__array__") and not hasattr(X, "ndim"):
        X = np.asarray(X)
    if not _is_a_table(X):
        if is_fitting:
            vars(estimator).pop("feature_names_in_", None)
            vars(estimator).pop("n_features_in_", None)
        return X if isinstance(X, np.ndarray) else list(X)
    known = list(getattr(estimator, "feature_names_in_", []))
    is_a_frame = isinstance(X, pd.DataFrame)
    if is_a_frame and not is_fitting and set(X.columns) == set(known):
        X = X[known]
    rows = validate_data(estimator, X, reset=is_fitting)
    if kind in ("image", "clip", "subspace") and "shape" not in estimator.reading_keys():
        raise ValueError(
            f"X has shape {rows.shape}, but each {kind} needs more than one axis. Reshape X."
        )
    if kind == "set":  # each row is a set of one member
        return rows[:, None]
    return X if is_a_frame and hasattr(estimator, "feature_names_in_") else rows


def _is_a_table(X: Any) -> bool:
    """Tell whether `X` has one or two axes. A list of series of unequal lengths does not count."""
    if np.ma.is_masked(X) and X.ndim <= 2:
        raise ValueError("X has masked values. Fill them in, or leave their samples out.")
    if isinstance(X, list | tuple):
        rows = [np.array(row, object) for row in X[:1]]
        is_flat = any(row.ndim <= 1 and all(map(np.isscalar, row.ravel()[:1])) for row in rows)
        return is_flat and len(set(map(np.size, X))) == 1
    if isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 1:
        return False
    return getattr(X, "ndim", None) in (1, 2)


def common_shape(samples: Sequence[Sample], recipe: Recipe, expected: Any = None) -> Any:
    """Return the shape that all samples must share if they are not resized, or else None.

    Raise if a sample differs from `expected`, which by default is the first sample's shape. The
    first axis, of members or time steps, is left out, except for single images and for embeddings
    that need one length.
    """
    if not isinstance(recipe.read, Unchanged):
        return None
    has_one_length = samples[0].kind == "image" or isinstance(recipe.embed, NeedsOneLength)
    first_fixed_axis = 0 if has_one_length else 1
    for sample in samples:
        (source,) = sample.sources
        shape = source.shape[first_fixed_axis:]
        expected = expected or shape
        if shape != expected:
            raise ValueError(
                f"{source} has shape {source.shape}, where the first sample has {expected}. All "
                "samples need the same shape; 'size' resizes pictures to one."
            )
    return expected


class FlatParameters(BaseEstimator):
    """A base estimator that takes further keyword parameters beside its named arguments.

    They are the parameters of the method's steps, and the reader options in `READER_OPTION_KEYS`.
    """

    _parameters: dict[str, Any]

    def reading_keys(self) -> dict[str, Any]:
        """Return the keyword parameters that are reader options, such as `axes`."""
        return {key: self._parameters[key] for key in self._parameters.keys() & READER_OPTION_KEYS}

    def step_parameters(self) -> dict[str, Any]:
        """Return the keyword parameters that belong to the method's steps."""
        return {key: self._parameters[key] for key in self._parameters.keys() - READER_OPTION_KEYS}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._get_param_names()} | self._parameters

    def set_params(self, **parameters: Any) -> Self:
        for name in parameters.keys() & self._get_param_names():
            setattr(self, name, parameters.pop(name))
        self._parameters = self._parameters | parameters
        return self
