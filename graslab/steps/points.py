"""Embedded samples, as classifiers see them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from operator import iadd
from typing import Any, TypeVar

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.pairwise import EXACT_RANKS, near_ties
from graslab.geometry.tiling import slices
from graslab.steps import kernels
from graslab.steps.base import Embedding
from graslab.steps.factors import ByName, Factor, Point, Representations, by_name
from graslab.steps.groups import Groups
from graslab.steps.point_store import KERNEL_TILE_BYTES, TILE_BYTES, PointStore, stacked

T = TypeVar("T")
Selection = Array | slice | list[int]
TILE_ERROR = 2e-5  # how far float32 distances from two tiles may disagree
EVERY_REPRESENTATION = Representations()


@dataclass(frozen=True, eq=False)
class Points:
    """A sequence of embedded samples: a gallery, or probes.

    `points["basis"]` stacks one stored array of every sample, and iterating gives each sample's
    arrays by name. Only a gallery has `labels` and `groups`.

    Attributes:
        indices: The position of each point in the store that it was taken from.
        seed: The seed for any random draws in a classifier's `fit`.
        representations: The representations that `factors`, `distances` and `kernel` use.
    """

    store: PointStore
    indices: Array
    class_numbers: Array | None = None
    class_names: Sequence[str] = ()
    grouping: Groups | None = None
    seed: int = 0
    representations: Representations = EVERY_REPRESENTATION
    _viewed: "Points | None" = None  # the original points, if these are a view from `using`
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, store: PointStore) -> "Points":
        """Return all the points of a store, without labels."""
        return cls(store, np.arange(store.count))

    def labelled(self, labels: Sequence[str] | Array, groups: Groups, seed: int = 0) -> "Points":
        """Make a gallery of these points. Its classes are numbered in the order of their names."""
        names, numbers = np.unique(labels, return_inverse=True)
        return Points(self.store, self.indices, numbers, names.tolist(), groups, seed)

    def unlabelled(self) -> "Points":
        return Points(self.store, self.indices, representations=self.representations)

    @cached_property
    def labels(self) -> Array:
        """The class of each gallery sample, numbered from 0 without gaps."""
        if self.class_numbers is None:
            raise AttributeError("probes have no labels")
        return np.unique(self.class_numbers, return_inverse=True)[1]

    @property
    def classes(self) -> list[str]:
        """The name of each class of the gallery, in the order of their numbers."""
        return [self.class_names[number] for number in np.unique(np.asarray(self.class_numbers))]

    @property
    def table(self) -> Groups:
        """The gallery's groups of dependent samples. By default, every sample is independent."""
        return self.grouping or Groups(np.arange(len(self)))

    @property
    def groups(self) -> Array:
        """A number for each gallery sample, shared by samples that must be left out together."""
        return self.table.units

    @property
    def embedding(self) -> Embedding:
        """The step that made these points."""
        return self.store.embedding

    @property
    def layout(self) -> list[Factor]:
        """The keys of each sample's arrays that belong to the representations in use."""
        return list(filter(self.representations.includes, self.store.layout))

    @property
    def point_bytes(self) -> int:
        return self.store.point_bytes

    @property
    def has_features(self) -> bool:
        """True if the kernel has explicit features, and there are fewer of them than samples."""
        return 0 < self.store.feature_count < len(self)

    @property
    def everything(self) -> "Points":
        """All the points of the same store, without labels. Every fold gets the same object."""
        return self.store.memo.setdefault("everything", Points.of(self.store))

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Arrays]:
        return map(by_name, self.store.load(self.indices))

    def __getitem__(self, name: str) -> Array:
        """Stack one array of every sample. Zeros pad those that are smaller than the largest."""
        return self.once("stored", lambda: ByName(stacked(self, len(self))))[name]

    def at(self, position: int | np.integer) -> Arrays:
        """Return the stored arrays of one sample."""
        (point,) = self.store.load([self.indices[position]])
        return by_name(point)

    def take(self, which: Selection) -> "Points":
        """Select some of these points.

        Args:
            which: Their positions, or a mask, (points,).

        Returns:
            Those points, with their labels if they have any.
        """
        return replace(
            self,
            indices=self.indices[which],
            class_numbers=None if self.class_numbers is None else self.class_numbers[which],
            grouping=self.grouping and self.grouping.take(which),
            _viewed=None,
        )

    def subset(self, which: Selection) -> "Points":
        """Select some points into a store of their own, so that the others are never computed."""
        taken = self.take(which)
        return replace(taken, store=self.store.subset(taken.indices), indices=np.arange(len(taken)))

    def regrouped(self, units: Array) -> "Points":
        """Return these points with new `groups`, which say what is left out together."""
        return replace(self, grouping=replace(self.table, units=units), _viewed=None)

    def using(self, representations: Representations) -> "Points":
        """Return a view of these points that uses only some of their representations."""
        shared = self._shared
        view = partial(replace, shared, representations=representations, _viewed=shared)
        return shared.once(representations, view)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result of `compute`, memoised on these points under `key`."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def remembered(self, key: Sequence[Any], compute: Callable[[], Arrays]) -> Arrays:
        """Compute a result, or fetch it from an earlier run with the same points and labels.

        `key` holds everything else that the result depends on, such as a name and a step.
        """
        labels = self.class_numbers, self.class_names, self.table.units, self.table.links
        identity = self.indices, labels, self.seed, self.representations
        return self.store.remembered([*key, identity], compute)

    def factors(self, with_mirrored: bool = False) -> Point:
        """Stack each vector or basis of the representations in use, over the samples."""
        wanted = tuple(factor for factor in self.layout if with_mirrored or not factor.mirrored)
        return self.once(("factors", wanted), lambda: self.store.stacks(self.indices, wanted))

    def only_factor(self) -> Array:
        """Stack the samples' bases, (count, n, p), or vectors, (count, n), if each has one."""
        stack, *others = self.factors().values()
        if others or stack.ndim > 3:
            raise UserError(
                "this classifier needs each sample to be a single subspace or vector, but the "
                "embedding gives several"
            )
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
            return kernels.distances(a.factors(), b.factors(), metric, truncate)

        return self.in_tiles(other, compare, other.point_bytes)

    def kernel(
        self, other: "Points", kind: str = "projection", part: Representations | None = None
    ) -> Array:
        """Compute the kernel with the gallery, averaged over the selected representations.

        Args:
            other: The gallery's points.
            kind: `projection` or `binet-cauchy`.
            part: Some of the selected representations, to be used alone.

        Returns:
            Values from 0 to 1, (these, other).
        """
        used = part or other.representations
        store = self.store
        if store is other.store and not 0 < store.feature_count < store.count:
            groups = filter(used.includes, store.gram(kind))
            return _weighted_mean({g: self._gram_block(other, kind, g) for g in groups}, used)
        by_group = self.once((other, kind), lambda: self._cross_kernels(other, kind))
        return _weighted_mean({g: by_group[g] for g in filter(used.includes, by_group)}, used)

    def in_tiles(
        self, gallery: "Points", score: Callable[["Points", "Points"], Array], point_bytes: int
    ) -> Array:
        """Apply a pairwise score to one tile of the gallery at a time, to bound the memory.

        Near ties between two tiles are scored again within one tile, which resolves them in
        float64.
        """
        tiles = slices(len(gallery), TILE_BYTES // point_bytes)
        if len(tiles) == 1:
            return score(self, gallery)
        scores = np.hstack([score(self, gallery.take(tile)) for tile in tiles])
        tied = near_ties(scores, TILE_ERROR, EXACT_RANKS)
        tile_size = tiles[0].stop
        for row in np.flatnonzero(tied.any(axis=1)):
            nearest = np.flatnonzero(tied[row])[:tile_size]
            scores[row, nearest] = score(self.take([int(row)]), gallery.take(nearest))[0]
        return scores

    @property
    def _shared(self) -> "Points":
        """The original points, whose memoised results all their views from `using` share."""
        return self if self._viewed is None else self._viewed

    def _gram_block(self, other: "Points", kind: str, group: Factor) -> Array:
        gram = self.store.gram(kind)[group]
        every = np.arange(self.store.count)
        if np.array_equal(self.indices, every) and np.array_equal(other.indices, every):
            return gram
        key = other._shared, kind, group
        return self._shared.once(key, lambda: gram[self.indices].take(other.indices, axis=1))

    def _cross_kernels(self, other: "Points", kind: str) -> Point:
        """Compute each representation's kernel between these points and the gallery `other`.

        A gallery that fits into one tile stays stacked in memory, for reuse.
        """
        spreads = other.store.spreads
        used_bytes = sum(other.store.layout[factor] for factor in other.layout)
        at_once = KERNEL_TILE_BYTES // max(1, used_bytes)
        if other.store.feature_count or max(len(self), len(other)) <= at_once:
            a = self.factors()
            b = other.factors(with_mirrored=True)
            ready = other.once("precomputed", lambda: kernels.precomputed(b))
            return kernels.kernels(a, b, kind, spreads, ready)
        by_group: Point = defaultdict(partial(np.empty, (len(self), len(other))))
        for rows in slices(len(self), at_once):
            a = self.take(rows).factors()
            for columns in slices(len(other), at_once // 2):
                b = other.take(columns).factors(with_mirrored=True)
                for group, tile in kernels.kernels(a, b, kind, spreads).items():
                    by_group[group][rows, columns] = tile
        return by_group


def _weighted_mean(by_group: Point, representations: Representations) -> Array:
    """Average kernels into a new array of float64, by the weights of their representations.

    A representation shares its weight with its mirror image.
    """
    counts = Counter(group.description for group in by_group)
    weights = {
        g: representations.weight_of(g.description) / counts[g.description] for g in by_group
    }
    total = sum(weights.values())
    terms = (by_group[group] * np.float64(weights[group] / total) for group in sorted(by_group))
    return reduce(iadd, terms)
