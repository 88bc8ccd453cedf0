"""The fourth kind of step, and the scores that it ends in."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.datasets.groups import folds
from graslab.errors import UserError
from graslab.geometry.tiling import slices
from graslab.steps.base import Embedding, Step
from graslab.steps.points import TILE_BYTES, Points

CHOICE = "choice"  # the key under which `fit` may say, in words, what the gallery chose
CHOICE_TEXT = "U100"
ROWS_AT_ONCE = 256
USUAL_BLOCK = 512


@dataclass(frozen=True)
class Scores:
    """How near each probe is to each gallery sample, or to each class.

    Attributes:
        distances: (probes, gallery), or (probes, classes). Infinite where a pair was left out.
        matches: With scores for classes, each one's gallery sample that is most like the probe.
        choices: For each probe, what its gallery chose; empty if there was nothing to choose.
    """

    distances: Array
    matches: Array | None
    choices: Array

    @classmethod
    def blank(cls, probes: int, gallery_labels: Array, of_classes: bool) -> Self:
        shape = probes, gallery_labels.max() + 1 if of_classes else len(gallery_labels)
        matches = np.zeros(shape, np.int32) if of_classes else None
        return cls(np.full(shape, np.inf), matches, np.zeros(probes, CHOICE_TEXT))

    @staticmethod
    def joined(parts: "Sequence[tuple[Array, Scores]]") -> "Scores":
        """From the scores of some rows each, which make up all the rows between them."""
        if len(parts) == 1:
            return parts[0][1]
        rows, scores = zip(*parts, strict=True)
        matches = None if scores[0].matches is None else np.vstack([s.matches for s in scores])
        distances, choices = [s.distances for s in scores], [s.choices for s in scores]
        stacked = Scores(np.vstack(distances), matches, np.concatenate(choices))
        return stacked.take(np.argsort(np.concatenate(rows)))

    def take(self, rows: Array | slice | list[int]) -> "Scores":
        matches = None if self.matches is None else self.matches[rows]
        return Scores(self.distances[rows], matches, self.choices[rows])

    def put(self, rows: Array | slice, part: "Scores") -> None:
        self.distances[rows], self.choices[rows] = part.distances, part.choices
        if self.matches is not None:
            self.matches[rows] = part.matches

    def by_class(self, gallery_labels: Array) -> tuple[Array, Array]:
        """(probes, classes): the distance to each class, and the sample that matched."""
        if self.matches is not None:
            return self.distances, self.matches
        return class_minima(self.distances, gallery_labels)

    def by_sample(self, gallery_labels: Array) -> Array:
        """(probes, gallery). Where classes were scored, each sample carries its class's score."""
        return self.distances if self.matches is None else self.distances[:, gallery_labels]


def class_minima(values: Array, labels: Array) -> tuple[Array, Array]:
    """The least value within each class, and its column: (probes, gallery) -> (probes, classes)."""
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    least = np.empty((len(values), len(starts)))
    columns = np.empty(least.shape, np.int32)
    for rows in slices(len(values), ROWS_AT_ONCE):
        ordered = values[rows].take(order, axis=1)
        least[rows] = np.minimum.reduceat(ordered, starts, axis=1)
        is_least = ordered == least[rows].repeat(sizes, axis=1)
        columns[rows] = np.minimum.reduceat(np.where(is_least, order, len(order)), starts, axis=1)
    return least, columns


@dataclass(frozen=True)
class Workload:
    embedding: Embedding
    point_bytes: int
    kernels: int  # one for each description of a point, and of its mirror image
    probes: int
    gallery: int
    leaves_out: bool


@dataclass(frozen=True)
class Cost:
    block: int  # the most probes to score at once
    memory: float  # roughly, in bytes, for one block
    operations: float = 0  # for each pair, if that is worth announcing before a run
    is_one_piece: bool = False  # cutting the probes into smaller blocks would repeat the work


class Classifier(Step):
    """From a labelled gallery to scores for probes, smaller being nearer."""

    fits: ClassVar[tuple[str, ...]] = ("subspaces", "vectors")  # the geometries that it takes
    pairwise: ClassVar[bool] = False  # a score depends on its two samples alone
    comparable: ClassVar[bool] = True  # scores compare across probes: ROC curves, thresholds
    scores_classes: ClassVar[bool] = False  # `score` has a column a class, and not one a sample

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if cls.learns():  # or leaving out would train on the probe
            cls.pairwise = False

    @classmethod
    def learns(cls) -> bool:
        return cls.fit is not Classifier.fit

    @classmethod
    def refits(cls) -> bool:
        """Whether leaving out costs a pass over the gallery for each fold."""
        return not cls.pairwise and cls.leave_out is Classifier.leave_out

    def fit(self, gallery: Points) -> Arrays:
        """Learn from the gallery and its labels."""
        return {}

    @abstractmethod
    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """Finite (probes, gallery) or (probes, classes) distances. Each probe is scored alone."""

    def unlikeness(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """(probes, gallery), to name the sample that matched within a scored class."""
        return probes.distances(gallery)

    def leave_out(
        self, probes: Points, gallery: Points, allowed: Array, choice: str = ""
    ) -> Scores:
        """Score each probe against the gallery samples allowed to it, refitting for each fold.

        A classifier that chooses within the gallery keeps to a `choice`, if it is given one.
        """
        scores = Scores.blank(len(probes), gallery.labels, self.scores_classes)
        gallery.pool.hold()
        for rows, kept in folds(allowed):
            fold = gallery.take(kept)
            part = scored(self, probes.take(rows), fold, self.fit(fold))
            columns = np.flatnonzero(kept)
            if scores.matches is not None:
                classes = np.unique(gallery.labels[kept])
                scores.matches[np.ix_(rows, classes)] = columns[part.matches]
                columns = classes
            scores.distances[np.ix_(rows, columns)] = part.distances
            scores.choices[rows] = part.choices
        return scores

    def chosen_descriptions(self, fitted: Arrays) -> tuple[str, ...]:
        """Those of a point that `score` reads, if it chose some."""
        return ()

    def gallery_kernel(self) -> str | None:
        """The kind of kernel matrix that `fit` asks for, which workers can then share out."""
        return None

    def shortlists(self, gallery: int) -> list[int]:
        """For a search in stages, how many gallery samples survive each."""
        return []

    def cost(self, work: Workload) -> Cost:
        block, held = USUAL_BLOCK, work.gallery * work.point_bytes
        held = min(held, TILE_BYTES) if self.pairwise else held
        return Cost(block, 6 * (min(block, work.probes) * work.point_bytes + held))


def scored(classifier: Classifier, probes: Points, gallery: Points, fitted: Arrays) -> Scores:
    """A classifier's checked scores; in tiles, if it is pairwise."""

    def score(some_probes: Points, some_gallery: Points) -> Array:
        values = np.asarray(classifier.score(some_probes, some_gallery, fitted), float)
        columns = gallery.labels.max() + 1 if classifier.scores_classes else len(some_gallery)
        if values.shape != (len(some_probes), columns) or not np.isfinite(values).all():
            raise UserError("score must return finite (probes, gallery) distances.")
        return values

    if classifier.pairwise:
        distances = probes.in_tiles(gallery, score, gallery.pool.stored_bytes)
    else:
        distances = score(probes, gallery)
    matches = None
    if classifier.scores_classes:
        matches = class_minima(classifier.unlikeness(probes, gallery, fitted), gallery.labels)[1]
    return Scores(distances, matches, np.full(len(probes), choice_in(fitted), CHOICE_TEXT))


def choice_in(fitted: Arrays) -> str:
    choice = np.asarray(fitted.get(CHOICE, ""))
    return choice.item() if choice.dtype.kind == "U" and not choice.ndim else ""
