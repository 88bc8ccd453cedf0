"""From the arrays and parameters that an estimator is given to samples and a recipe."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from graslab.errors import notice
from graslab.inputs.form import Form
from graslab.inputs.indexers import roles
from graslab.inputs.queries import conformed, of_array
from graslab.inputs.reading import Columns, Reading
from graslab.inputs.samples import Kind, Sample, plural
from graslab.methods import Recipe
from graslab.steps import Pixels, Unchanged
from graslab.steps.abilities import NeedsOneLength


def samples_of(estimator: Any, X: Any, kind: Kind, gallery: Form | None = None) -> list[Sample]:
    """Checked as scikit-learn checks a table, where each row is a sample.

    Args:
        gallery: What the estimator was fitted to. Without it, it is being fitted now.
    """
    if hasattr(X, "__array__") and not hasattr(X, "ndim"):
        X = np.asarray(X)
    if is_a_table := _is_a_table(X):
        known = list(getattr(estimator, "feature_names_in_", []))
        if gallery and known and hasattr(X, "columns") and set(X.columns) == set(known):
            X = X[known]
        X = validate_data(estimator, X, reset=gallery is None)
    samples = [of_array(values, kind, f"sample {index}") for index, values in enumerate(X)]
    if not samples:
        raise ValueError("there are no samples")
    sources = [sample.sources[0] for sample in samples]
    if gallery is None and not is_a_table:
        estimator.n_features_in_ = sources[0].shape[-1]
        vars(estimator).pop("feature_names_in_", None)
    if not any(source.has_columns and source.table().has_header for source in sources):
        return samples
    if gallery:
        return conformed(samples, gallery)
    tables = [source.table() for source in sources if source.has_columns]
    reading = Reading(columns=roles.of_tables(tables, Columns(), is_series=kind == "series"))
    notice(reading.described())
    estimator.n_features_in_ = len(reading.columns.channels or [])
    return list(roles.read_as(samples, reading))


def _is_a_table(X: Any) -> bool:
    """Whether it has at most two axes. A list of series of unequal lengths is none."""
    if np.ma.is_masked(X) and X.ndim <= 2:
        raise ValueError("X has masked values. Fill them in, or leave their samples out.")
    if isinstance(X, list | tuple):
        rows = [np.array(row, object) for row in X[:1]]
        is_flat = any(row.ndim <= 1 and all(map(np.isscalar, row.ravel()[:1])) for row in rows)
        return is_flat and len(set(map(np.size, X))) == 1
    if isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 1:
        return False
    return getattr(X, "ndim", None) in (1, 2)


def common_shape(samples: list[Sample], recipe: Recipe, expected: Any = None) -> Any:
    """What must agree between arrays that are not resized: all but the number of members."""
    if not isinstance(recipe.read, Unchanged) and samples[0].sources[0].width is None:
        return None
    has_one_length = samples[0].kind == "image" or isinstance(recipe.embed, NeedsOneLength)
    first_fixed_axis = 0 if has_one_length and isinstance(recipe.read, Unchanged) else 1
    for sample in samples:
        (source,) = sample.sources
        if sample.kind != "image" and len(source.shape) < 2:
            raise ValueError(
                f"{source} has shape {source.shape}, which is not a whole {sample.kind}"
            )
        shape = source.shape[first_fixed_axis:]
        expected = expected or shape
        if shape != expected:
            raise ValueError(
                f"{source} has shape {source.shape}, where the first sample has {expected}. They "
                "must lie in one space; pictures can be brought into one with 'size'."
            )
    return expected


def for_arrays(recipe: Recipe, kind: Kind, name: object) -> Recipe:
    """Arrays are taken as they are, unless the method has a way of reading or was given one."""
    if kind not in recipe.takes:
        raise ValueError(f"'{name}' does not compare {plural(kind)}")
    if any(step.trains_on for step in recipe.features):
        raise ValueError(f"'{name}' needs a protocol's training samples; use a config")
    reads_by_default = type(recipe.read) is Pixels and not recipe.read.model_fields_set
    return replace(recipe, read=Unchanged()) if reads_by_default and kind != "series" else recipe


class FlatParameters(BaseEstimator):
    """Beside its own arguments, an estimator takes those of its steps, by their flat keys."""

    _parameters: dict[str, Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._get_param_names()} | self._parameters

    def set_params(self, **parameters: Any) -> Self:
        for name in parameters.keys() & self._get_param_names():
            setattr(self, name, parameters.pop(name))
        self._parameters = self._parameters | parameters
        return self
