"""From the arrays and parameters that an estimator is given to samples and a recipe."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from graslab.datasets.queries import of_array
from graslab.datasets.samples import Kind, Sample, plural
from graslab.methods import Recipe
from graslab.steps import Pixels, Unchanged
from graslab.steps.abilities import NeedsOneLength


def samples_of(X: Iterable[ArrayLike], kind: Kind) -> list[Sample]:
    samples = [of_array(values, kind, f"sample {index}") for index, values in enumerate(X)]
    if not samples:
        raise ValueError("there are no samples")
    return samples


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
