"""The base class of classifiers, and the optional protocols that a classifier may implement."""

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
    """A pipeline's last step, which scores probes against a labelled gallery. Smaller is nearer."""

    # The geometries of the points that it accepts.
    fits: ClassVar[tuple[str, ...]] = ("subspaces", "vectors", "coordinates")
    # True if a score depends on its two samples alone. It is ignored if `fit` is overridden.
    pairwise: ClassVar[bool] = False
    # True if different probes' scores are on one scale, as ROC curves and thresholds need.
    comparable: ClassVar[bool] = True
    # True if `score` returns a column for each class, and not for each gallery sample.
    scores_classes: ClassVar[bool] = False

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
        caution: The number of standard errors in the one-standard-error rule. If it is above 0,
            cross-validation keeps the first representation unless the best candidate beats it by
            that margin.
    """

    caution: NonNegativeFloat = 0

    def gallery_kernel(self) -> str:
        """Name the kind of kernel whose Gram matrix the workers should compute in advance."""
        return "projection"

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """Return minus the kernel between each probe and each gallery sample, (probes, gallery)."""
        return -probes.kernel(gallery)


@dataclass(frozen=True)
class Cost:
    """An estimate of the memory and work that scoring takes, by which a run is planned."""

    block: int  # the most probes to score at once
    memory: float  # roughly, in bytes, for one block
    operations: float = 0  # for each pair, if that is worth announcing before a run
    is_one_piece: bool = False  # cutting the probes into smaller blocks would repeat the work
    worthwhile_block: int = 48  # blocks are cut no smaller than this merely to save progress


class Validation(NamedTuple):
    """The misclassified samples and the loss from cross-validating one hyperparameter setting."""

    missed: Array  # true for each sample that was misclassified while its fold was left out
    loss: float  # breaks a tie in the number of misses


@runtime_checkable
class Costed(Protocol):
    """A classifier that gives its own estimate of the memory and work that its scoring takes."""

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        """Estimate the memory and work of scoring this many probes against the gallery."""


@runtime_checkable
class NamesMatches(Protocol):
    """A classifier that scores classes, and can also name the best sample within each class."""

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """Measure how unlike each probe is to each gallery sample, (probes, gallery)."""


@runtime_checkable
class Shortlists(Protocol):
    """A classifier that searches in stages, and drops gallery samples at each stage."""

    def shortlists(self, gallery: int) -> list[int]:
        """Count the samples that survive each stage of the search, in a gallery of this size."""


@runtime_checkable
class LeavesOut(Protocol):
    """A classifier that can leave out gallery samples without being fitted again."""

    def leave_out(self, probes: Points, gallery: Points, allowed: Array) -> Scores:
        """Score each probe as if fitted to only its `allowed` gallery samples, but faster."""


@runtime_checkable
class CrossValidates(Protocol):
    """A classifier that has a closed form for cross-validation."""

    def cross_validate(self, gallery: Points, folds: Array) -> Validation:
        """Cross-validate over these folds in closed form, whatever their number."""


@runtime_checkable
class Penalised(Protocol):
    """A classifier whose ridge penalty can be selected by cross-validation."""

    def penalties(self) -> tuple[float | None, ...]:
        """List the values of its `ridge` that cross-validation selects among, the usual first."""


def learns(classifier: Classifier) -> bool:
    """Tell whether a classifier learns from the gallery, which it does if it overrides `fit`."""
    return type(classifier).fit is not Classifier.fit


def is_pairwise(classifier: Classifier) -> bool:
    """Tell whether each of a classifier's scores depends only on the two samples compared.

    A classifier that learns is never pairwise, whatever it declares. Otherwise, leaving out a probe
    would only mask its score, and the classifier would still be trained on it.
    """
    return classifier.pairwise and not learns(classifier)


def refits(classifier: Classifier) -> bool:
    """Tell whether leaving out samples means fitting the classifier again for each fold."""
    return not is_pairwise(classifier) and not isinstance(classifier, LeavesOut)
