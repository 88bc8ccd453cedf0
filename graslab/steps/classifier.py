"""The fourth kind of step, and the abilities that it may have beyond its base class."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

from pydantic import NonNegativeFloat

from graslab.arrays import Array, Arrays
from graslab.steps.base import Step
from graslab.steps.points import Points
from graslab.steps.scores import Scores

USUAL_BLOCK = 512  # probes that are scored at once


class Classifier(Step):
    """From a labelled gallery to scores for probes, smaller being nearer."""

    fits: ClassVar[tuple[str, ...]] = ("subspaces", "vectors", "coordinates")  # its geometries
    pairwise: ClassVar[bool] = False  # a score depends on its two samples alone; void with `fit`
    comparable: ClassVar[bool] = True  # scores compare across probes: ROC curves, thresholds
    scores_classes: ClassVar[bool] = False  # `score` has a column a class, and not one a sample

    def fit(self, gallery: Points) -> Arrays:
        """Learn from the gallery.

        Args:
            gallery: Its points, whose `labels` are class numbers, (gallery,).

        Returns:
            Named arrays, which `score` receives.
        """
        return {}

    @abstractmethod
    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """Score the probes, each independently of the others.

        Args:
            probes: Points without labels.
            gallery: The points that `fit` was given.
            fitted: What `fit` returned.

        Returns:
            Finite distances, (probes, gallery), or with `scores_classes`, (probes, classes).
        """


class KernelClassifier(Classifier):
    """A classifier that learns from the gallery's kernel matrix, which workers compute in tiles.

    Attributes:
        caution: The one-standard-error rule, with this many standard errors. If above 0, the
            first description stays unless the gallery's best choice beats it by so much.
    """

    caution: NonNegativeFloat = 0

    def gallery_kernel(self) -> str:
        return "projection"

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return -probes.kernel(gallery)


@dataclass(frozen=True)
class Cost:
    block: int  # the most probes to score at once
    memory: float  # roughly, in bytes, for one block
    operations: float = 0  # for each pair, if that is worth announcing before a run
    is_one_piece: bool = False  # cutting the probes into smaller blocks would repeat the work
    worthwhile_block: int = 48  # blocks are cut no smaller than this merely to save progress


class Validation(NamedTuple):
    """How well a gallery's samples were recognised, each without its own inner fold."""

    missed: Array  # for each sample
    loss: float  # breaks a tie in the number of misses


@runtime_checkable
class Costed(Protocol):
    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        """What scoring so many probes takes, where that is far from the usual."""


@runtime_checkable
class NamesMatches(Protocol):
    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """(probes, gallery), to name the sample that matched within a scored class."""


@runtime_checkable
class Shortlists(Protocol):
    def shortlists(self, gallery: int) -> list[int]:
        """How many samples of so large a gallery survive each stage of the search."""


@runtime_checkable
class LeavesOut(Protocol):
    def leave_out(self, probes: Points, gallery: Points, allowed: Array) -> Scores:
        """The scores of fitting anew to the samples that each probe is allowed, but sooner."""


@runtime_checkable
class CrossValidates(Protocol):
    def cross_validate(self, gallery: Points, folds: Array) -> Validation:
        """Cross-validate over these folds in closed form, whatever their number."""


@runtime_checkable
class Penalised(Protocol):
    def penalties(self) -> tuple[float | None, ...]:
        """List the values of its `ridge` that cross-validation selects among, the usual first."""


def learns(classifier: Classifier) -> bool:
    return type(classifier).fit is not Classifier.fit


def is_pairwise(classifier: Classifier) -> bool:
    """One that learns never is, whatever it says: leaving out would then train on the probe."""
    return classifier.pairwise and not learns(classifier)


def refits(classifier: Classifier) -> bool:
    """Whether leaving out costs a pass over the gallery for each fold."""
    return not is_pairwise(classifier) and not isinstance(classifier, LeavesOut)
