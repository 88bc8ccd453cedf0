"""A point as a set of typed factors, which belong to one or more representations."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError, some

Geometry = Literal["vectors", "subspaces", "coordinates", "arrays"]


class Factor(NamedTuple):
    """What one array of a point is.

    Attributes:
        name: Tells it from the other factors of its description.
        description: The representation that it belongs to. A gallery chooses among these.
        geometry: `vectors` is a vector (n,). `subspaces` is an orthonormal basis (n, p), or
            several of one shape (count, n, p). `coordinates` are (count, d) bytes that stand for
            so many subspaces' projectors, each scaled to length 1. `arrays` have no distance.
        mirrored: Whether it is of the sample's mirror image.
    """

    name: str = ""
    description: str = ""
    geometry: Geometry = "arrays"
    mirrored: bool = False

    def __str__(self) -> str:
        name = f"mirrored {self.name}" if self.mirrored else self.name
        return f"{self.description}:{name}" if self.description else name

    @property
    def group(self) -> "Factor":
        """What the factors whose kernels are averaged together have in common."""
        return Factor(description=self.description, mirrored=self.mirrored)

    @cache  # noqa: B019  (there are only ever a few factors)
    def made_from(self, source: "Factor") -> "Factor":
        """This output of a step, qualified by the input that the step made it from."""
        name, description = _path(source.name, self.name), source.description
        if self.description:
            name, description = self.name, _path(source.description, source.name, self.description)
        return Factor(name, description, self.geometry, source.mirrored or self.mirrored)


Point = dict[Factor, Array]  # a stack of points is the same, with a first axis for the samples
Output = Array | dict[Any, Array]  # of a step: one array, or several by name or by `Factor`


class Representations(NamedTuple):
    """The representations of a point that a classifier uses. By default, it uses them all.

    Attributes:
        names: The `description` of each.
        weights: Their weights in a kernel, or nothing if those are equal.
        mirrored: Whether a sample stands for its mirror image too.
    """

    names: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    mirrored: bool = False

    @classmethod
    def weighted(cls, weights: Mapping[str, float], mirrored: bool = False) -> "Representations":
        are_equal = len(set(weights.values())) <= 1
        return cls(
            tuple(weights), () if are_equal else tuple(map(float, weights.values())), mirrored
        )

    def weight_of(self, name: str) -> float:
        return self.weights[self.names.index(name)] if self.weights else 1

    def includes(self, factor: Factor) -> bool:
        is_named = not self.names or factor.description in self.names
        return is_named and (self.mirrored or not factor.mirrored)

    def __str__(self) -> str:
        terms = []
        for name in self.names:
            weight = self.weight_of(name)
            terms.append(name if weight == 1 else f"{weight:g} {name}")
        phrases = [" + ".join(terms), "with its mirror image" if self.mirrored else ""]
        return ", ".join(filter(None, phrases))


def as_point(output: Output, is_embedded: bool = False) -> Point:
    """A step's output by factor. An embedding's plain names get the geometry of their shapes."""
    point = {}
    for key, values in (output if isinstance(output, dict) else {"": output}).items():
        array = np.asarray(values)
        if not isinstance(key, Factor):
            key = Factor(key, geometry=geometry_of(array.ndim) if is_embedded else "arrays")
        point[key] = array
    return point


def geometry_of(axes: int) -> Geometry:
    return "vectors" if axes == 1 else "subspaces" if axes > 1 else "arrays"


class ByName(dict[str, Array]):
    """A point's arrays, for a classifier that asks for them by name."""

    def __missing__(self, name: str) -> Array:
        raise UserError(
            f"this classifier needs one array named '{name}', but the steps before it give "
            f"{some(list(self), 3)}. Choose another classifier, or other steps."
        )


def by_name(point: Point) -> Arrays:
    return ByName({str(factor): array for factor, array in point.items()})


def packed(point: Point) -> Arrays:
    """With each factor as JSON text, for the cache."""
    return {json.dumps(factor): array for factor, array in point.items()}


def unpacked(arrays: Arrays) -> Point:
    return {_factor_in(text): array for text, array in arrays.items()}


def _path(*names: str) -> str:
    return "/".join(filter(None, names))


@cache
def _factor_in(text: str) -> Factor:
    return Factor(*json.loads(text))
