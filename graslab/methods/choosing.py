"""Choosing within a gallery by cross-validation, among tuned values and descriptions alike."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.inputs.groups import folds
from graslab.steps.classifier import Validation
from graslab.steps.factors import Choice
from graslab.steps.scores import Scores

MOST_INNER_GALLERIES, INNER_FOLDS = 10, 5
ENOUGH_TO_CHOOSE, ENOUGH_OF_A_CLASS = 800, 16  # samples
NEARLY_ENOUGH = 0.75  # of those, which saves half the inner galleries or more
Tried = Mapping[Choice, Validation]


def fewest_misses(tried: Tried) -> Choice:
    """Then the least loss, and then the first listed."""
    return min(tried, key=lambda choice: (tried[choice].missed.sum(), tried[choice].loss))


def cautious(tried: Tried, best: Choice, plain: Choice, caution: float) -> Tried:
    """The plain kernel's candidates alone, unless the best beats it by so many standard errors.

    In a small gallery, the best of many candidates is often the best by chance.
    """
    gain = tried[plain].missed.sum() - tried[best].missed.sum()
    standard_error = np.sqrt(np.sum(tried[plain].missed != tried[best].missed))
    if not caution or gain > caution * standard_error:
        return tried
    return {choice: tried[choice] for choice in tried if choice.of_kernel == plain.of_kernel}


@dataclass(frozen=True, eq=False)
class InnerGallery:
    """The part of a gallery that chooses for some probes.

    Attributes:
        rows: Those probes.
        members: The positions of its samples in the whole gallery.
        labels, groups: Of those samples.
    """

    rows: Array
    members: Array
    labels: Array
    groups: Array

    def folds(self, in_closed_form: bool = False) -> Array:
        """The inner fold of each sample. No group is ever split, unless there is only one.

        Each group is a fold where that costs nothing more. Otherwise the groups are dealt into
        five folds in the order of their classes, which spreads every class over the folds.
        """
        groups = self.groups if np.ptp(self.groups) else np.arange(len(self.groups))
        _, first_members, group_of = np.unique(groups, return_index=True, return_inverse=True)
        turn_of_group = np.argsort(np.argsort(self.labels[first_members], kind="stable"))
        return turn_of_group[group_of] % (len(first_members) if in_closed_form else INNER_FOLDS)

    @property
    def has_matches(self) -> bool:
        """Whether any sample can meet its own class in another fold."""
        return len(set(zip(self.labels, self.folds(), strict=True))) > len(set(self.labels))

    def thinned(self) -> "InnerGallery":
        """No more of it than a choice needs: fewer samples a class, and then fewer classes."""
        if len(self.labels) <= ENOUGH_TO_CHOOSE:
            return self
        classes = [np.flatnonzero(self.labels == label) for label in np.unique(self.labels)]
        classes.sort(key=lambda places: len(places) == 1)  # last, as they can match nothing
        count = _enough_of_each(len(classes))
        spread = np.concatenate([places[spread_over(len(places), count)] for places in classes])
        kept = np.sort(spread[:ENOUGH_TO_CHOOSE])
        members, labels, groups = self.members[kept], self.labels[kept], self.groups[kept]
        return replace(self, members=members, labels=labels, groups=groups)


class Chooser:
    """Makes a choice for each probe from the gallery samples that the probe may meet.

    Choosing anew for each of hundreds of left-out groups would cost too much. So the groups are
    dealt into batches, and only those that a probe may meet whole make its inner gallery.

    Args:
        labels, groups: The class and the independent group of each gallery sample.
        allowed: (probes, gallery), the pairs that may meet. By default, one probe meets them all.
        will_thin: Whether the inner galleries will be `thinned`. Fewer batches may then do.
    """

    def __init__(
        self, labels: Array, groups: Array, allowed: Array | None = None, will_thin: bool = False
    ) -> None:
        allowed = np.ones((1, len(labels)), bool) if allowed is None else allowed
        own_folds, has_a_say = folds(allowed), np.empty_like(allowed)
        leaves_one_group = all(len(set(groups[~kept])) == 1 for _, kept in own_folds)
        count = _fewest_batches(labels) if will_thin and leaves_one_group else MOST_INNER_GALLERIES
        batches = groups % count
        for rows, kept in own_folds:
            in_whole_batch = ~np.isin(batches, batches[~kept])
            has_a_say[rows] = in_whole_batch if in_whole_batch.any() else kept
        self.inner_galleries = [
            InnerGallery(rows, np.flatnonzero(kept), labels[kept], groups[kept])
            for rows, kept in folds(has_a_say)
        ]

    def choose(
        self,
        validate: Callable[[InnerGallery], Tried],
        decide: Callable[[Tried], Choice] = fewest_misses,
    ) -> dict[Choice, Array]:
        """The rows of the probes that get each choice. `validate` tries every candidate."""
        rows_with = defaultdict(list)
        for inner in self.inner_galleries:
            rows_with[decide(validate(inner))].append(inner.rows)
        return {choice: np.sort(np.concatenate(rows)) for choice, rows in rows_with.items()}


def _enough_of_each(classes: int) -> int:
    return max(ENOUGH_OF_A_CLASS, ENOUGH_TO_CHOOSE // classes)


def _fewest_batches(labels: Array) -> int:
    """Such that a gallery without one of them has nearly enough of its smallest class."""
    sizes = np.bincount(labels)
    spare_share = 1 - NEARLY_ENOUGH * _enough_of_each(len(sizes)) / sizes.min()
    return ceil(1 / spare_share) if spare_share > 1 / MOST_INNER_GALLERIES else MOST_INNER_GALLERIES


def validation_of(scores: Scores, labels: Array) -> Validation:
    """From a gallery's scores against its other folds. The loss is minus the summed 1 / rank."""
    by_class, _ = scores.by_class(labels)
    to_own_class = by_class[np.arange(len(labels)), labels]
    ranks = (by_class <= to_own_class[:, None]).sum(axis=1)  # a tie counts against the candidate
    ranks = np.where(np.isfinite(to_own_class), ranks, np.inf)
    return Validation(ranks > 1, -round(float(np.sum(1 / ranks)), 9))
