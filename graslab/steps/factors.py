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
    """The key of one of the arrays, such as a vector or a basis, that a sample is embedded as.

    Such an array is called a factor, and all of a sample's factors together are its point.

    Attributes:
        name: Distinguishes the factor from the others of its representation.
        description: The name of the representation that the factor belongs to. Cross-validation
            selects among representations.
        geometry: `vectors` is a vector (n,). `subspaces` is an orthonormal basis (n, p), or several
            of one shape (count, n, p). `coordinates` are (count, d) bytes that encode the
            projectors of `count` subspaces, each scaled to length 1. `arrays` have no distance.
        mirrored: Whether the array was computed from the sample's mirror image.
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
        """The key of this array's whole representation, whose arrays' kernels are averaged.

        A representation's mirror image is a group of its own.
        """
        return Factor(description=self.description, mirrored=self.mirrored)

    @cache  # noqa: B019  (there are only ever a few factors)
    def made_from(self, source: "Factor") -> "Factor":
        """Qualify this key of a step's output with the key of the input that it was made from."""
        if self.description:
            name = self.name
            description = _path(source.description, source.name, self.description)
        else:
            name = _path(source.name, self.name)
            description = source.description
        return Factor(name, description, self.geometry, source.mirrored or self.mirrored)


Point = dict[Factor, Array]  # a stack of points is the same, with a first axis for the samples
Output = Array | dict[Any, Array]  # a step returns one array, or several by name or by `Factor`


class Representations(NamedTuple):
    """A selection among a sample's alternative representations, for a classifier to use.

    By default, it holds them all.

    Attributes:
        names: Their names, as in `Factor.description`.
        weights: Their weights in a kernel. It is empty if those are equal.
        mirrored: Whether probes are also compared with the mirror images of gallery samples.
    """

    names: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    mirrored: bool = False

    @classmethod
    def weighted(cls, weights: Mapping[str, float], mirrored: bool = False) -> "Representations":
        """Make a selection of representations from the kernel weight of each name."""
        are_equal = len(set(weights.values())) <= 1
        values = () if are_equal else tuple(map(float, weights.values()))
        return cls(tuple(weights), values, mirrored)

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
    """Convert a step's output to a dictionary keyed by `Factor`.

    If the output is an embedding's, an array that is keyed by a string is taken to be a vector if
    it has one axis, and to hold bases of subspaces if it has more.
    """
    arrays = output if isinstance(output, dict) else {"": output}
    point = {}
    for key, values in arrays.items():
        array = np.asarray(values)
        if not isinstance(key, Factor):
            key = Factor(key, geometry=geometry_of(array.ndim) if is_embedded else "arrays")
        point[key] = array
    return point


def geometry_of(axes: int) -> Geometry:
    """Tell from its number of axes whether an embedding's array is a vector or holds subspaces."""
    if axes == 1:
        return "vectors"
    return "subspaces" if axes > 1 else "arrays"


class ByName(dict[str, Array]):
    """An embedded sample's arrays by name, which raises a helpful error for a missing name."""

    def __missing__(self, name: str) -> Array:
        raise UserError(
            f"this classifier needs one array named '{name}', but the steps before it give "
            f"{some(list(self), 3)}. Choose another classifier, or other steps."
        )


def by_name(point: Point) -> Arrays:
    return ByName({str(factor): array for factor, array in point.items()})


def packed(point: Point) -> Arrays:
    """Replace each `Factor` key of a dict of arrays with JSON text, for storing in the cache."""
    return {json.dumps(factor): array for factor, array in point.items()}


def unpacked(arrays: Arrays) -> Point:
    """Turn the JSON keys that `packed` gave a dict of arrays back into `Factor` keys."""
    return {_parsed_factor(text): array for text, array in arrays.items()}


def _path(*names: str) -> str:
    return "/".join(filter(None, names))


@cache
def _parsed_factor(text: str) -> Factor:
    return Factor(*json.loads(text))
