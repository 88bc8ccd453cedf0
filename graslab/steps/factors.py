"""A point as typed factors, and the distances and kernels between two stacks of points."""

import json
from collections import Counter, defaultdict
from functools import cache
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from graslab.arrays import Array, Arrays
from graslab.errors import UserError, some
from graslab.geometry import binet_cauchy_kernel, pairwise_distances, product_distances
from graslab.geometry.kernels import overlaps, summed_overlaps
from graslab.geometry.tiling import tiled
from graslab.geometry.vectors import Centred, euclidean

Geometry = Literal["vectors", "subspaces", "coordinates", "arrays"]
UNIT_IN_BYTES = 127  # the length of a unit vector, in coordinates
COORDINATES_AT_ONCE = 2048  # points that are converted to floats together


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
Kept = dict[Factor, Any]
Output = Array | dict[Any, Array]  # of a step: one array, or several by name or by `Factor`


class Choice(BaseModel):
    """What a gallery chose. The empty choice keeps every description, without the mirror image.

    Attributes:
        values: Pairs of a parameter and its value, as a config would write it.
        descriptions: Those of a point that count.
        weights: Of those descriptions in a kernel; empty if they are equal.
        mirrored: Whether a sample stands for its mirror image too.
        ridge: The penalty, where that is chosen too.
        parts: Candidates that share the answer, each after its share, the best first. The
            descriptions and the mirror image are then all that any of them needs.
        landmarks: How many samples stand for a large gallery in its kernel.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    values: tuple[tuple[str, str], ...] = ()
    descriptions: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    mirrored: bool = False
    ridge: float | None = None
    parts: tuple[tuple[float, "Choice"], ...] = ()
    landmarks: int = 0

    @property
    def shares(self) -> tuple[tuple[float, "Choice"], ...]:
        return self.parts or ((1, self),)

    @property
    def of_kernel(self) -> "Choice":
        """All of it that a kernel depends on."""
        return Choice(descriptions=self.descriptions, weights=self.weights, mirrored=self.mirrored)

    def __str__(self) -> str:
        phrases = [f"{parameter}={value}" for parameter, value in self.values]
        if self.parts:
            is_mixed = len({part.of_kernel for _, part in self.parts}) > 1
            return ", ".join([*phrases, f"{'a blend led by ' * is_mixed}{self.parts[0][1]}"])
        weights = {name: self.weight_of(name) for name in self.descriptions}
        terms = [name if weight == 1 else f"{weight:g} {name}" for name, weight in weights.items()]
        phrases += [" + ".join(terms), "with its mirror image" if self.mirrored else ""]
        phrases += [f"ridge={self.ridge:g}"] if self.ridge else []
        phrases += [f"approximated from {self.landmarks:,} landmarks"] if self.landmarks else []
        return ", ".join(filter(None, phrases))

    def weighing(self, weights: dict[str, float]) -> "Choice":
        """The same, but of these descriptions with these weights."""
        unequal = tuple(map(float, weights.values())) if len(set(weights.values())) > 1 else ()
        return self.model_copy(update={"descriptions": tuple(weights), "weights": unequal})

    def weight_of(self, description: str) -> float:
        return self.weights[self.descriptions.index(description)] if self.weights else 1

    def includes(self, factor: Factor) -> bool:
        is_described = not self.descriptions or factor.description in self.descriptions
        return is_described and (self.mirrored or not factor.mirrored)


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


def each_basis(stacks: Point) -> list[Array]:
    """A (samples, n, p) stack for every subspace of the points."""
    subspaces = [stack for factor, stack in stacks.items() if factor.geometry == "subspaces"]
    if not subspaces:
        has_coordinates = any(factor.geometry == "coordinates" for factor in stacks)
        remedy = ". Set 'coordinates' to 0" if has_coordinates else ""
        raise UserError(f"this classifier compares subspaces, but these points have none{remedy}")
    return [basis for stack in subspaces for basis in _subspaces_first(stack)]


def distances(a: Point, b: Point, metric: str, truncate: int | None) -> Array:
    """The root of the summed squares of the factors' distances: (6.10), for subspaces."""
    parts = [euclidean(a[factor], b[factor]) for factor in b if factor.geometry == "vectors"]
    parts += [_coordinate_distances(a[f], b[f]) for f in b if f.geometry == "coordinates"]
    bases_a, bases_b = (each_basis(a), each_basis(b)) if len(parts) < len(b) else ([], [])
    if len(bases_a) == 1:
        parts.append(pairwise_distances(bases_a[0], bases_b[0], metric, truncate))
    elif (metric, truncate) != ("chordal", None):
        raise UserError("only the full chordal distance is defined on a product of manifolds")
    elif bases_a:
        parts.append(product_distances(bases_a, bases_b))
    return parts[0] if len(parts) == 1 else np.linalg.norm(parts, axis=0)


def kernels(a: Point, b: Point, kind: str, spreads: Point, kept: Kept | None = None) -> Point:
    """The mean kernel of each group of factors, from 0 to 1.

    A mirrored group compares the points a, as they are, with the mirror images of b. Vectors get
    a Gaussian kernel whose width is their spread in the gallery.

    Args:
        kept: `made_ready(b)`, if b is to meet more points.
    """
    totals: dict[Factor, Any] = defaultdict(float)
    for factor, stack_b in b.items():
        stack_a = a[factor._replace(mirrored=False)]
        if factor.geometry == "vectors":
            centred = Centred.of(stack_b) if kept is None else kept[factor]
            totals[factor.group] += centred.gaussian_kernel(stack_a, float(spreads[factor] or 1))
        elif factor.geometry == "coordinates":
            if kind != "projection":
                raise UserError(f"the {kind} kernel needs bases. Set 'coordinates' to 0.")
            totals[factor.group] += _coordinate_kernel(stack_a, stack_b)
        else:
            bases = stack_b if kept is None else kept[factor]
            totals[factor.group] += _subspace_kernel(stack_a, bases, kind)
    sizes = Counter(factor.group for factor in b)
    return {group: np.divide(total, sizes[group], out=total) for group, total in totals.items()}


def made_ready(b: Point) -> Kept:
    """Vectors centred, and bases with each column whole in memory, as products would copy them."""
    ready: Kept = {}
    for factor, stack in b.items():
        if factor.geometry == "vectors":
            ready[factor] = Centred.of(stack)
        elif factor.geometry == "subspaces":
            by_columns = np.ascontiguousarray(np.moveaxis(stack, 0, -3).mT)
            ready[factor] = np.moveaxis(by_columns.mT, -3, 0)
    return ready


def as_features(coordinates: Array) -> Array:
    """Vectors whose inner products are the kernel: (samples, count, d) -> (samples, count d)."""
    scale = np.float32(1 / (UNIT_IN_BYTES * np.sqrt(coordinates.shape[1])))
    return coordinates.reshape(len(coordinates), prod(coordinates.shape[1:])) * scale


def _coordinate_kernel(a: Array, b: Array) -> Array:
    """The sums of products of bytes stay below 2^24, and so are exact in float32."""
    rows_a, rows_b = a.reshape(len(a), -1), b.reshape(len(b), -1)

    def tile(rows: slice, columns: slice) -> Array:
        left = rows_a[rows].astype(np.float32)
        right = left if a is b and rows == columns else rows_b[columns].astype(np.float32)
        return left @ right.T / np.float32(UNIT_IN_BYTES**2 * b.shape[1])

    return tiled(tile, (len(a), len(b)), (COORDINATES_AT_ONCE,) * 2, a is b, dtype=np.float32)


def _coordinate_distances(a: Array, b: Array) -> Array:
    return euclidean(as_features(a), as_features(b))


def _subspace_kernel(a: Array, b: Array, kind: str) -> Array:
    if kind == "binet-cauchy":
        pairs = zip(_subspaces_first(a), _subspaces_first(b), strict=True)
        return np.mean([binet_cauchy_kernel(x, y) for x, y in pairs], axis=0)
    if b.ndim == 3:  # one basis a sample
        return overlaps(a, b) / b.shape[-1]
    return summed_overlaps(a, b) / (b.shape[1] * b.shape[-1])


def _subspaces_first(stack: Array) -> Array:
    """(samples, n, p) or (samples, count, n, p) -> (count, samples, n, p)."""
    return stack.reshape(len(stack), -1, *stack.shape[-2:]).swapaxes(0, 1)


def _path(*names: str) -> str:
    return "/".join(filter(None, names))


@cache
def _factor_in(text: str) -> Factor:
    return Factor(*json.loads(text))
