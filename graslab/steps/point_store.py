"""The store of a gallery's or some probes' embedded samples, and of results derived from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, TypeVar

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.geometry.tiling import slices
from graslab.steps import kernels
from graslab.steps.abilities import Lazy
from graslab.steps.base import Embedding
from graslab.steps.factors import Factor, Point, as_point, by_name, packed, unpacked

T = TypeVar("T")
Tile = tuple[slice, slice]
Numbers = Sequence[int] | Array
TILE_BYTES = 2**26  # the most bytes of gallery points to load at once
KERNEL_TILE_BYTES = 2**28  # larger, as a kernel's tile first forms the projectors of its points


class PointStore:
    """An in-memory store of embedded samples, called points, and of their Gram matrices.

    A subclass may fetch the points from elsewhere, by overriding `load` and `subset`, and may keep
    results between runs, by overriding `remembered`.
    """

    key = ""  # identifies the points, in a subclass that caches results

    def __init__(self, embedding: Embedding, points: Sequence[Point]) -> None:
        self.embedding = embedding
        self.count = len(points)
        self._points = dict(enumerate(points))
        self._grams: dict[str, Point] = {}
        self.memo: dict[Any, Any] = {}  # for what a classifier can use again in the next fold

    def load(self, numbers: Numbers) -> Iterable[Point]:
        """Yield the points with these numbers, as their embedding returned them."""
        return map(self._points.__getitem__, numbers)

    def hold(self) -> None:
        """Keep every point in memory, for work that passes over them repeatedly."""
        if len(self._points) < self.count:
            self._points = dict(enumerate(self.load(range(self.count))))

    def subset(self, numbers: Numbers) -> "PointStore":
        """Copy some embedded samples into a new store, whose kernels depend on them alone."""
        return PointStore(self.embedding, list(self.load(numbers)))

    def remembered(self, key: Sequence[Any], compute: Callable[[], Arrays]) -> Arrays:
        """Return the result of `compute`, which a subclass may cache between runs.

        `key` holds everything that the result depends on, apart from these points.
        """
        return compute()

    def expanded(self, numbers: Numbers) -> Iterator[Point]:
        """Yield these embedded samples in full, rebuilding any that are stored compactly."""
        for stored in self.load(numbers):
            if self._lazy:
                yield as_point(self._lazy.expand(by_name(stored)), is_embedded=True)
            else:
                yield stored

    def stacks(self, numbers: Numbers, factors: Sequence[Factor]) -> Point:
        """Stack the arrays with the keys `factors` over these samples, along a new first axis."""

        def wanted_factors(point: Point) -> Point:
            return {factor: _widened(factor, point[factor]) for factor in factors}

        return stacked(map(wanted_factors, self.expanded(numbers)), len(numbers))

    @cached_property
    def _lazy(self) -> Lazy | None:
        return self.embedding if isinstance(self.embedding, Lazy) else None

    @cached_property
    def _first(self) -> Point:
        return next(self.expanded([0]))

    @cached_property
    def layout(self) -> dict[Factor, int]:
        """The keys of the arrays in every embedded sample, with their bytes in the first sample."""
        return {factor: array.nbytes for factor, array in self._first.items()}

    @property
    def point_bytes(self) -> int:
        return max(1, sum(self.layout.values()))

    @cached_property
    def stored_bytes(self) -> int:
        """The size in bytes of the first embedded sample as it is stored, which may be compact."""
        (point,) = self.load([0])
        return max(1, sum(array.nbytes for array in point.values()))

    @cached_property
    def feature_count(self) -> int:
        """The length of each sample's explicit feature vector for the kernel, or 0 if it has none.

        A sample has one if it is embedded as one array of coordinates. Their inner products are the
        kernel, so no Gram matrix is needed.
        """
        are_features = [factor.geometry for factor in self.layout] == ["coordinates"]
        return sum(array.size for array in self._first.values()) if are_features else 0

    @cached_property
    def spreads(self) -> Point:
        """The mean squared distance between two samples, for each vector that they are embedded as.

        It sets the width of that vector's Gaussian kernel.
        """
        vectors = [factor for factor in self.layout if factor.geometry == "vectors"]

        def compute() -> Point:
            means: dict[Factor, Any] = dict.fromkeys(vectors, 0.0)
            squares: dict[Factor, Any] = dict.fromkeys(vectors, 0.0)
            for block in slices(self.count, TILE_BYTES // self.point_bytes):
                points = list(self.expanded(range(self.count)[block]))
                for factor in vectors:
                    x = np.array([point[factor] for point in points], float)
                    means[factor] += x.sum(axis=0) / self.count
                    squares[factor] += np.vdot(x, x) / self.count
            return {f: 2 * np.maximum(0, squares[f] - means[f] @ means[f]) for f in vectors}

        return self._remembered_by_factor(["spreads"], compute) if vectors else {}

    @cached_property
    def presence(self) -> Point:
        """A mask for each representation, of the points in which it is not blank.

        A representation is blank if it has no vectors and all its arrays are zero, as are subspaces
        of rank 0.
        """

        def compute() -> Point:
            found = {factor.group: np.zeros(self.count, bool) for factor in self.layout}
            flags = {factor: found[factor.group] for factor in self.layout}  # shared within a group
            for number, point in enumerate(self.expanded(range(self.count))):
                for factor, array in point.items():
                    if not flags[factor][number]:
                        flags[factor][number] = factor.geometry == "vectors" or array.any()
            return found

        return self._remembered_by_factor(["presence"], compute)

    def gram_tiles(self) -> list[Tile]:
        """List the tiles that cover the upper half of the Gram matrix."""
        band = self.count if self.feature_count else KERNEL_TILE_BYTES // self.point_bytes
        return list(combinations_with_replacement(slices(self.count, band), 2))

    def gram_tile(self, kind: str, rows: slice, columns: slice) -> Point:
        """Compute one tile of each representation's Gram matrix, with the kernel of this `kind`."""

        def compute() -> Point:
            numbers = range(self.count)
            unmirrored = [factor for factor in self.layout if not factor.mirrored]
            b = self.stacks(numbers[columns], list(self.layout))
            a = b if rows == columns else self.stacks(numbers[rows], unmirrored)
            return kernels.kernels(a, b, kind, self.spreads)

        return self._remembered_by_factor([f"{kind} kernel of {rows} and {columns}"], compute)

    def gram(self, kind: str) -> Point:
        """Return the Gram matrix of each representation, and of its mirror image if it has one."""
        if kind not in self._grams:
            gram: Point = {}
            for rows, columns in self.gram_tiles():
                for group, tile in self.gram_tile(kind, rows, columns).items():
                    matrix = gram.setdefault(group, np.empty((self.count,) * 2, tile.dtype))
                    matrix[rows, columns] = tile
                    matrix[columns, rows] = (tile + tile.T) / 2 if rows == columns else tile.T
            self._grams[kind] = gram
        return self._grams[kind]

    def _remembered_by_factor(self, key: list[str], compute: Callable[[], Point]) -> Point:
        return unpacked(self.remembered(key, lambda: packed(compute())))


def stacked(points: Iterable[dict[T, Array]], count: int) -> dict[T, Array]:
    """Stack each array over a stream of `count` points, padding smaller arrays with zeros."""
    stacks: dict[T, Array] = {}
    for k, point in enumerate(points):
        for key, array in point.items():
            if key not in stacks:
                stacks[key] = np.zeros((count, *array.shape), array.dtype)
            if array.shape == stacks[key].shape[1:]:
                stacks[key][k] = array
                continue
            growth = np.subtract(array.shape, stacks[key].shape[1:]).clip(min=0)
            if growth.any():
                stacks[key] = np.pad(stacks[key], [(0, 0), *((0, more) for more in growth)])
            stacks[key][k][tuple(map(slice, array.shape))] = array
    return stacks


def _widened(factor: Factor, array: Array) -> Array:
    """Convert an array that was stored in half precision to single precision.

    Coordinates are left alone, as they are converted later, a block at a time.
    """
    is_half = array.dtype == np.float16 and factor.geometry != "coordinates"
    return array.astype(np.float32) if is_half else array
