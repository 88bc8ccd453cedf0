"""Embedded samples, which load when asked for and are compared in tiles."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations_with_replacement, product
from typing import Any, TypeVar

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.pairwise import EXACT_RANKS, near_ties
from graslab.geometry.tiling import slices
from graslab.steps import factors
from graslab.steps.base import Embedding

T = TypeVar("T")
Which = Array | slice | list[int]
Tile = tuple[slice, slice]
TILE_BYTES = 2**26  # of gallery points held at once
KERNEL_TILE_BYTES = 2**28  # larger, as a kernel's tile first forms the projectors of its points
TILE_ERROR = 2e-5  # by which float32 distances from two tiles may disagree


def _recompute(key: str, compute: Callable[[], Arrays]) -> Arrays:
    return compute()


@dataclass(eq=False)
class Pool:
    """All the points of a gallery, or of a block of probes, and what is worked out once for them.

    Attributes:
        load: The stored arrays of the point with this number.
        remember: Fetches what is known of this pool under a name, or computes and keeps it.
        shared: For what a classifier works out in one fold, and can use in the next.
    """

    embedding: Embedding
    count: int
    load: Callable[[int], Arrays]
    remember: Callable[[str, Callable[[], Arrays]], Arrays] = _recompute
    shared: dict[str, Any] = field(default_factory=dict)
    _grams: dict[str, Arrays] = field(default_factory=dict)

    def points(self) -> "Points":
        return Points(self, np.arange(self.count))

    def hold(self) -> None:
        """Keep every point in memory, for work that passes over them again and again."""
        self.load = [self.load(k) for k in range(self.count)].__getitem__

    @cached_property
    def stored_bytes(self) -> int:
        return max(1, sum(array.nbytes for array in self.load(0).values()))

    @cached_property
    def point_bytes(self) -> int:
        """With its factors expanded."""
        return max(1, sum(x.nbytes for x in self.embedding.expand(self.load(0)).values()))

    @cached_property
    def spreads(self) -> dict[str, float]:
        """For each factor that is a vector, the mean squared distance between two points."""
        names = [name for name, x in self.embedding.expand(self.load(0)).items() if x.ndim == 1]
        sums: dict[str, Any] = dict.fromkeys(names, 0.0)
        squares = dict.fromkeys(names, 0.0)
        for k in range(self.count if names else 0):
            point = self.embedding.expand(self.load(k))
            for name in names:
                vector = point[name].astype(float)
                sums[name] += vector / self.count
                squares[name] += vector @ vector / self.count
        return {name: 2 * max(0.0, squares[name] - sums[name] @ sums[name]) for name in names}

    def gram_tiles(self) -> list[Tile]:
        """The upper half of its kernel matrix."""
        bands = slices(self.count, KERNEL_TILE_BYTES // self.point_bytes)
        return list(combinations_with_replacement(bands, 2))

    def gram_tile(self, kind: str, rows: slice, columns: slice) -> Arrays:
        def compute() -> Arrays:
            a = self.points().take(rows).factors()
            b = a if rows == columns else self.points().take(columns).factors()
            return factors.kernels(a, b, kind, self.spreads)

        return self.remember(f"{kind} kernel of {rows} and {columns}", compute)

    def gram(self, kind: str) -> Arrays:
        """Its kernel matrix, by description."""
        if kind not in self._grams:
            gram: Arrays = {}
            for rows, columns in self.gram_tiles():
                for name, tile in self.gram_tile(kind, rows, columns).items():
                    matrix = gram.setdefault(name, np.empty((self.count, self.count)))
                    matrix[rows, columns] = tile
                    matrix[columns, rows] = (tile + tile.T) / 2 if rows == columns else tile.T
            self._grams[kind] = gram
        return self._grams[kind]


@dataclass(eq=False)
class Points:
    """Embedded samples: a gallery, or probes.

    `points["basis"]` stacks one stored array of every sample, and iterating gives each sample's
    arrays. Only a gallery has `labels` and `groups`.

    Attributes:
        seed: For any random draws in `fit`.
    """

    pool: Pool
    indices: Array
    class_numbers: Array | None = None
    group_numbers: Array | None = None
    seed: int = 0
    _memo: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def labels(self) -> Array:
        """The class of each gallery sample, numbered from 0 without gaps."""
        if self.class_numbers is None:
            raise AttributeError("probes have no labels")
        return np.unique(self.class_numbers, return_inverse=True)[1]

    @property
    def groups(self) -> Array:
        """A number for each gallery sample, shared by those to leave out together."""
        return np.arange(len(self)) if self.group_numbers is None else self.group_numbers

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Arrays]:
        return map(self.pool.load, self.indices)

    def __getitem__(self, name: str) -> Array:
        """(count, ...). Zeros pad arrays that are smaller than the largest."""
        return self.once("stored", lambda: _stacked(iter(self), len(self)))[name]

    def at(self, position: int | np.integer) -> Arrays:
        """The stored arrays of one sample."""
        return self.pool.load(self.indices[position])

    def take(self, which: Which) -> "Points":
        """Some of these points, by their positions or by a mask."""
        classes, groups = (
            None if numbers is None else numbers[which]
            for numbers in (self.class_numbers, self.group_numbers)
        )
        return Points(self.pool, self.indices[which], classes, groups, self.seed)

    def unlabelled(self) -> "Points":
        return Points(self.pool, self.indices)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Work that several classifiers need for these points."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def factors(self) -> Arrays:
        """Each factor, stacked over the samples."""
        expanded = map(self.pool.embedding.expand, self)
        return self.once("factors", lambda: _stacked(expanded, len(self)))

    def only_factor(self) -> Array:
        """(count, n, p) bases or (count, n) vectors, for a classifier that takes no product."""
        stacks = list(self.factors().values())
        if len(stacks) > 1 or stacks[0].ndim > factors.BASIS_AXES:
            raise UserError("this classifier takes one factor a sample, and not a product of them")
        return stacks[0]

    def distances(
        self, other: "Points", metric: str = "chordal", truncate: int | None = None
    ) -> Array:
        """(self, other): a metric of the first `truncate` angles; Euclidean between vectors."""

        def compare(a: Points, b: Points) -> Array:
            return factors.distances(a.factors(), b.factors(), metric, truncate)

        return self.in_tiles(other, compare, other.pool.point_bytes)

    def kernel(self, other: "Points", kind: str = "projection") -> Array:
        """(self, other): the mean over all factors, from 0 to 1. `other` is the gallery."""
        first, *rest = factors.own(self.kernels(other, kind)).values()
        return sum(rest, first) / (1 + len(rest)) if rest else first

    def kernels(
        self, other: "Points", kind: str = "projection", only: tuple[str, ...] = ()
    ) -> Arrays:
        """`kernel` for each description, or `only` some. A gallery's own is computed once."""
        if self.pool is other.pool:
            block = np.ix_(self.indices, other.indices)
            grams = self.pool.gram(kind)
            return {name: grams[name][block] for name in only or grams}
        return self.once((other, kind, only), lambda: self._cross_kernels(other, kind, only))

    def in_tiles(
        self, gallery: "Points", score: Callable[["Points", "Points"], Array], point_bytes: int
    ) -> Array:
        """Scores that depend on their two samples alone, so that any gallery fits in memory.

        Near ties between two tiles are scored again in one, which settles them in float64.
        """
        tiles = slices(len(gallery), TILE_BYTES // point_bytes)
        if len(tiles) == 1:
            return score(self, gallery)
        scores = np.hstack([score(self, gallery.take(tile)) for tile in tiles])
        tied = near_ties(scores, TILE_ERROR, EXACT_RANKS)
        for row in np.flatnonzero(tied.any(axis=1)):
            rivals = np.flatnonzero(tied[row])[: tiles[0].stop]
            scores[row, rivals] = score(self.take([int(row)]), gallery.take(rivals))[0]
        return scores

    def _cross_kernels(self, other: "Points", kind: str, only: tuple[str, ...]) -> Arrays:
        size = other.pool.point_bytes
        found: Arrays = {}
        bands = slices(len(self), KERNEL_TILE_BYTES // size)
        tiles = slices(len(other), KERNEL_TILE_BYTES // 2 // size)
        for rows, columns in product(bands, tiles):
            if not columns.start:
                band = self.take(rows).factors()
            tile = other.take(columns).factors()
            tile = {k: v for k, v in tile.items() if not only or factors.kernel_name(k) in only}
            for name, values in factors.kernels(band, tile, kind, other.pool.spreads).items():
                found.setdefault(name, np.empty((len(self), len(other))))[rows, columns] = values
        return found


def _stacked(points: Iterator[Arrays], count: int) -> Arrays:
    stacks: Arrays = {}
    for k, point in enumerate(points):
        for name, array in point.items():
            if name not in stacks:
                stacks[name] = np.zeros((count, *array.shape), array.dtype)
            if array.shape == stacks[name].shape[1:]:
                stacks[name][k] = array
                continue
            growth = np.subtract(array.shape, stacks[name].shape[1:]).clip(min=0)
            if growth.any():
                stacks[name] = np.pad(stacks[name], [(0, 0), *((0, more) for more in growth)])
            stacks[name][k][tuple(map(slice, array.shape))] = array
    return stacks
