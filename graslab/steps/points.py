"""Embedded samples, which load when asked for and are compared in tiles."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import combinations_with_replacement
from operator import iadd
from typing import Any, TypeVar

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.pairwise import EXACT_RANKS, near_ties
from graslab.geometry.tiling import slices
from graslab.inputs.groups import sharing
from graslab.steps import factors
from graslab.steps.abilities import Lazy
from graslab.steps.base import Embedding
from graslab.steps.factors import ByName, Choice, Factor, Point, as_point, by_name, packed, unpacked

T = TypeVar("T")
Tile = tuple[slice, slice]
TILE_BYTES = 2**26  # of gallery points held at once
KERNEL_TILE_BYTES = 2**28  # larger, as a kernel's tile first forms the projectors of its points
TILE_ERROR = 2e-5  # by which float32 distances from two tiles may disagree


@dataclass(eq=False)
class Pool:
    """All the points of a gallery, or of a block of probes, and what is computed once for them.

    Attributes:
        load: Gives the stored form of the point with this number.
        remember: Where there is a cache, fetches a result about this pool by name, or else
            computes and stores it.
        class_names: Of a gallery, the label that each class number stands for.
        near: Of a gallery that has neighbours, the `near` of each sample.
        landmarks: Of a large gallery, the numbers of the points that the others were projected on.
        shared: What a classifier computes in one fold and can use again in the next.
    """

    embedding: Embedding
    count: int
    load: Callable[[int], Point]
    remember: Callable[[str, Callable[[], Arrays]], Arrays] | None = None
    class_names: list[str] = field(default_factory=list)
    near: list[frozenset[str]] = field(default_factory=list)
    landmarks: Array | None = None
    shared: dict[str, Any] = field(default_factory=dict)
    _grams: dict[str, Point] = field(default_factory=dict)

    def points(self) -> "Points":
        return Points(self, np.arange(self.count))

    def hold(self) -> None:
        """Keep every point in memory, for work that passes over them again and again."""
        self.load = [self.load(k) for k in range(self.count)].__getitem__

    def expanded(self, number: int) -> Point:
        """The factors of one point, which a lazy embedding must rebuild from what it stored."""
        stored = self.load(number)
        return (
            as_point(self._lazy.expand(by_name(stored)), is_embedded=True) if self._lazy else stored
        )

    @cached_property
    def _lazy(self) -> Lazy | None:
        return self.embedding if isinstance(self.embedding, Lazy) else None

    @cached_property
    def layout(self) -> dict[Factor, int]:
        """The factors that every point has, each with its size in bytes in the first point."""
        return {factor: array.nbytes for factor, array in self.expanded(0).items()}

    @property
    def point_bytes(self) -> int:
        return max(1, sum(self.layout.values()))

    @property
    def has_features(self) -> bool:
        """Whether a point is one array of coordinates, whose inner product is the kernel."""
        return [factor.geometry for factor in self.layout] == ["coordinates"]

    @cached_property
    def is_primal(self) -> bool:
        """Whether it has more points than features, so that its kernel matrix is never formed."""
        return self.has_features and self.count > self.dimension

    @cached_property
    def dimension(self) -> int:
        return sum(array.size for array in self.expanded(0).values())

    @cached_property
    def stored_bytes(self) -> int:
        return max(1, sum(array.nbytes for array in self.load(0).values()))

    @cached_property
    def spreads(self) -> Point:
        """For each factor that is a vector, the mean squared distance between two points."""
        vectors = [factor for factor in self.layout if factor.geometry == "vectors"]

        def compute() -> Point:
            means: dict[Factor, Any] = dict.fromkeys(vectors, 0.0)
            squares: dict[Factor, Any] = dict.fromkeys(vectors, 0.0)
            for block in slices(self.count, TILE_BYTES // self.point_bytes):
                points = list(map(self.expanded, range(self.count)[block]))
                for factor in vectors:
                    x = np.array([point[factor] for point in points], float)
                    means[factor] += x.sum(axis=0) / self.count
                    squares[factor] += np.vdot(x, x) / self.count
            return {f: 2 * np.maximum(0, squares[f] - means[f] @ means[f]) for f in vectors}

        return self._recalled("spreads", compute) if vectors else {}

    @cached_property
    def presence(self) -> Point:
        """For each group of factors, which points have it. Subspaces of rank 0 do not count."""

        def compute() -> Point:
            found = {factor.group: np.zeros(self.count, bool) for factor in self.layout}
            flags = {factor: found[factor.group] for factor in self.layout}  # shared within a group
            for k in range(self.count):
                for factor, array in self.expanded(k).items():
                    if not flags[factor][k]:
                        flags[factor][k] = factor.geometry == "vectors" or array.any()
            return found

        return self._recalled("presence", compute)

    def gram_tiles(self) -> list[Tile]:
        """The tiles of the upper half of its kernel matrix."""
        band = self.count if self.has_features else KERNEL_TILE_BYTES // self.point_bytes
        bands = slices(self.count, band)
        return list(combinations_with_replacement(bands, 2))

    def gram_tile(self, kind: str, rows: slice, columns: slice) -> Point:
        def compute() -> Point:
            everything = self.points().described(Choice(mirrored=True))
            b = everything.take(columns).factors(with_mirrored=True)
            a = b if rows == columns else everything.take(rows).factors()
            return factors.kernels(a, b, kind, self.spreads)

        return self._recalled(f"{kind} kernel of {rows} and {columns}", compute)

    def gram(self, kind: str) -> Point:
        """Its kernel matrix for each group of factors."""
        if kind not in self._grams:
            gram: Point = {}
            for rows, columns in self.gram_tiles():
                for group, tile in self.gram_tile(kind, rows, columns).items():
                    matrix = gram.setdefault(group, np.empty((self.count,) * 2, tile.dtype))
                    matrix[rows, columns] = tile
                    matrix[columns, rows] = (tile + tile.T) / 2 if rows == columns else tile.T
            self._grams[kind] = gram
        return self._grams[kind]

    def _recalled(self, name: str, compute: Callable[[], Point]) -> Point:
        return (
            unpacked(self.remember(name, lambda: packed(compute()))) if self.remember else compute()
        )


@dataclass(eq=False)
class Points:
    """Embedded samples: a gallery, or probes.

    `points["basis"]` stacks one stored array of every sample, and iterating gives each sample's
    arrays by name. Only a gallery has `labels` and `groups`.

    Attributes:
        seed: For any random draws in `fit`.
        choice: The descriptions that `factors`, `distances` and `kernel` use.
    """

    pool: Pool
    indices: Array
    class_numbers: Array | None = None
    group_numbers: Array | None = None
    seed: int = 0
    choice: Choice = field(default_factory=Choice)
    described_from: "Points | None" = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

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

    def apart(self, folds: Array, rows: Array | slice = slice(None)) -> Array:
        """(rows, gallery): the pairs that lie in two folds, and are no neighbours."""
        mask = np.not_equal.outer(folds[rows], folds)
        if near := [self.pool.near[k] for k in self.indices] if self.pool.near else []:
            mask &= ~sharing([near[k] for k in np.arange(len(self))[rows]], near)
        return mask

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Arrays]:
        return map(self.at, range(len(self)))

    def __getitem__(self, name: str) -> Array:
        """(count, ...). Zeros pad arrays that are smaller than the largest."""
        return self.once("stored", lambda: ByName(_stacked(self, len(self))))[name]

    def at(self, position: int | np.integer) -> Arrays:
        """The stored arrays of one sample."""
        return by_name(self.pool.load(self.indices[position]))

    def take(self, which: Array | slice | list[int]) -> "Points":
        """Select some of these points.

        Args:
            which: Their positions, or a mask, (points,).

        Returns:
            Those points, with their labels if they have any.
        """
        classes = None if self.class_numbers is None else self.class_numbers[which]
        groups = None if self.group_numbers is None else self.group_numbers[which]
        return Points(self.pool, self.indices[which], classes, groups, self.seed, self.choice)

    def unlabelled(self) -> "Points":
        return Points(self.pool, self.indices, choice=self.choice)

    def described(self, choice: Choice) -> "Points":
        """These points, seen only through the chosen descriptions."""
        return self.whole.once(
            choice, lambda: replace(self, choice=choice, described_from=self.whole)
        )

    @property
    def whole(self) -> "Points":
        """These points before any was `described`, which keep what all their descriptions share."""
        return self if self.described_from is None else self.described_from

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something about these points once, however many classifiers ask for it."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def factors(self, with_mirrored: bool = False) -> Point:
        """Each chosen factor, stacked over the samples."""
        chosen = filter(self.choice.includes, self.pool.layout)
        wanted = tuple(factor for factor in chosen if with_mirrored or not factor.mirrored)
        points = map(self.pool.expanded, self.indices)
        parts = ({factor: _widened(factor, point[factor]) for factor in wanted} for point in points)
        return self.once(wanted, lambda: _stacked(parts, len(self)))

    def only_factor(self) -> Array:
        """(count, n, p) bases or (count, n) vectors, for a classifier that takes no product."""
        stack, *others = self.factors().values()
        if others or stack.ndim > 3:
            raise UserError("this classifier takes one factor a sample, and not a product of them")
        return stack

    def distances(
        self, other: "Points", metric: str = "chordal", truncate: int | None = None
    ) -> Array:
        """Measure the distance from each of these points to each of the others.

        Args:
            other: The other points, which are usually the gallery.
            metric: A metric of the principal angles. Vectors use the Euclidean distance.
            truncate: How many of the smallest angles to keep. By default, all are kept.

        Returns:
            The distances, (these, other).
        """

        def compare(a: Points, b: Points) -> Array:
            return factors.distances(a.factors(), b.factors(), metric, truncate)

        return self.in_tiles(other, compare, other.pool.point_bytes)

    def kernel(
        self, other: "Points", kind: str = "projection", part: Choice | None = None
    ) -> Array:
        """Compute the kernel with the gallery, averaged over the chosen representations.

        Args:
            other: The gallery's points.
            kind: `projection` or `binet-cauchy`.
            part: Some of the chosen representations, to be used alone.

        Returns:
            Values from 0 to 1, (these, other).
        """
        choice = part or other.choice
        if self.pool is not other.pool or self.pool.is_primal:
            kernels = self.once((other, kind), lambda: self._cross_kernels(other, kind))
            return _mean({g: kernels[g] for g in filter(choice.includes, kernels)}, choice)
        groups = filter(choice.includes, self.pool.gram(kind))
        return _mean({group: self._gram_block(other, kind, group) for group in groups}, choice)

    def in_tiles(
        self, gallery: "Points", score: Callable[["Points", "Points"], Array], point_bytes: int
    ) -> Array:
        """Apply a pairwise score to one tile of the gallery at a time, to bound the memory.

        Near ties between two tiles are scored again in one, which settles them in float64.
        """
        tiles = slices(len(gallery), TILE_BYTES // point_bytes)
        if len(tiles) == 1:
            return score(self, gallery)
        scores = np.hstack([score(self, gallery.take(tile)) for tile in tiles])
        tied, tile_size = near_ties(scores, TILE_ERROR, EXACT_RANKS), tiles[0].stop
        for row in np.flatnonzero(tied.any(axis=1)):
            rivals = np.flatnonzero(tied[row])[:tile_size]
            scores[row, rivals] = score(self.take([int(row)]), gallery.take(rivals))[0]
        return scores

    def _gram_block(self, other: "Points", kind: str, group: Factor) -> Array:
        gram, every = self.pool.gram(kind)[group], np.arange(self.pool.count)
        if np.array_equal(self.indices, every) and np.array_equal(other.indices, every):
            return gram
        key = other.whole, kind, group
        return self.whole.once(key, lambda: gram[self.indices].take(other.indices, axis=1))

    def _cross_kernels(self, other: "Points", kind: str) -> Point:
        """By group. A gallery that fits in one tile stays stacked, for the next probes."""
        layout, spreads = other.pool.layout, other.pool.spreads
        at_once = KERNEL_TILE_BYTES // max(
            1, sum(layout[f] for f in layout if other.choice.includes(f))
        )
        if other.pool.has_features or max(len(self), len(other)) <= at_once:
            a, b = self.factors(), other.factors(with_mirrored=True)
            ready = other.once("ready", lambda: factors.made_ready(b))
            return factors.kernels(a, b, kind, spreads, ready)
        kernels: Point = defaultdict(partial(np.empty, (len(self), len(other))))
        for rows in slices(len(self), at_once):
            a = self.take(rows).factors()
            for columns in slices(len(other), at_once // 2):
                b = other.take(columns).factors(with_mirrored=True)
                for group, tile in factors.kernels(a, b, kind, spreads).items():
                    kernels[group][rows, columns] = tile
        return kernels


def _mean(kernels: Point, choice: Choice) -> Array:
    """A new array of float64, in which each group has the weight of its description."""
    weights = {group: choice.weight_of(group.description) for group in kernels}
    shares = {group: np.float64(weights[group] / sum(weights.values())) for group in weights}
    return reduce(iadd, (kernels[group] * shares[group] for group in sorted(kernels)))


def _widened(factor: Factor, array: Array) -> Array:
    """Half precision is for storage alone. Coordinates are widened a block at a time, later."""
    is_half = array.dtype == np.float16 and factor.geometry != "coordinates"
    return array.astype(np.float32) if is_half else array


def _stacked(points: Iterable[dict[T, Array]], count: int) -> dict[T, Array]:
    """Stack each array over the points as they stream past, padding with zeros where needed."""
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
