"""Any classifier on one gallery: choosing descriptions, fitting, scoring and leaving out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.digests import digest
from graslab.errors import UserError
from graslab.geometry.tiling import in_parallel, slices
from graslab.inputs.groups import folds
from graslab.methods.blending import blended, shared
from graslab.methods.calibration import Calibration
from graslab.methods.choosing import (
    Chooser,
    InnerGallery,
    Tried,
    cautious,
    fewest_misses,
    validation_of,
)
from graslab.methods.open_set import Impostors
from graslab.steps.abilities import Blends
from graslab.steps.base import cache_key
from graslab.steps.classifier import (
    USUAL_BLOCK,
    Classifier,
    Cost,
    Costed,
    CrossValidates,
    KernelClassifier,
    LeavesOut,
    NamesMatches,
    Penalised,
    SharesAnswers,
    Validation,
    is_pairwise,
    learns,
    refits,
)
from graslab.steps.factors import Choice, Factor
from graslab.steps.points import TILE_BYTES, Points
from graslab.steps.scores import Scores, class_minima

MOST_TO_COMBINE = 4  # of more descriptions, only each alone and all together are tried
TRIED_WITH_PENALTIES = 3  # the best candidates, at the usual penalty
MINOR_WEIGHT = 0.05  # of the largest in a blend
LEAST_SHARE = 0.25  # of the gallery, in which a description must not be blank to be on offer
MOST_REFITS = 10  # to find how near impostors come, for a classifier with no quicker way
MOST_TRIED = 2500  # gallery samples, as impostors or to calibrate probabilities
TOLERATED_SHARE = 0.1  # of the gallery, which a preferred description may miss beyond the best
WORKING_COPIES = 6  # of its points, that a usual classifier holds


@dataclass(eq=False)
class Matcher:
    """A classifier and its gallery. It chooses and fits when first asked for scores.

    Where points have several descriptions, the classifier sees only those that were chosen.
    """

    classifier: Classifier
    gallery: Points

    def score(self, probes: Points, allowed: Array | None = None) -> Scores:
        """One block of probes. With a mask, each meets only the gallery samples allowed to it."""
        if allowed is None:
            gallery = self.gallery.described(self.choice)
            return _scored(self.classifier, probes.described(self.choice), gallery, self.fitted)
        if not self.chooses:
            return self._left_out(probes, allowed, self.choice)
        scores = Scores.blank(len(probes), self.gallery.labels, self.classifier.scores_classes)
        for choice, rows in self._choose(allowed).items():
            scores.put(rows, self._left_out(probes.take(rows), allowed[rows], choice))
        return scores

    @cached_property
    def choice(self) -> Choice:
        """The choice of the whole gallery."""
        if self.gallery.choice != Choice():  # a large gallery's, which a part of it made
            return self.gallery.choice
        (choice,) = self._choose(None) if self.chooses else self.candidates(self.gallery)
        return choice

    @cached_property
    def fitted(self) -> Arrays:
        """What the classifier learns from the whole gallery."""
        return self.fit()

    def fit(self) -> Arrays:
        if not learns(self.classifier):
            return {}
        gallery = self.gallery.described(self.choice)
        return self._remembered("fitted", gallery, lambda: self.classifier.fit(gallery))

    @cached_property
    def impostor_distances(self) -> Array:
        """How near each gallery sample comes to the gallery without its own class."""
        gallery, labels = self.gallery.described(self.choice), self.gallery.labels
        batches = labels % MOST_REFITS if refits(self.classifier) else labels
        tried = self._tried

        def compute() -> Arrays:
            nearest = np.full(len(gallery), np.nan)
            for block in slices(len(tried), self.cost(len(tried), leaves_out=True).block):
                rows = tried[block]
                others = np.not_equal.outer(batches[rows], batches)
                scores = self._left_out(gallery.take(rows).unlabelled(), others, self.choice)
                nearest[rows] = scores.distances.min(axis=1)
            return {"nearest": nearest}

        return self._remembered("impostors", gallery, compute)["nearest"]

    @property
    def impostors(self) -> Impostors:
        classes = int(self.gallery.labels.max()) + 1
        batches = min(classes, MOST_REFITS) if refits(self.classifier) else classes
        share_met = (1 - 1 / batches) / (1 - 1 / classes)
        return Impostors(self.impostor_distances, self.gallery.labels, share_met)

    def cheapest_choice(self) -> Choice:
        """For a large gallery, of which this is a part: one candidate, without its minor terms."""
        best = self.choice.shares[0][1]
        least = MINOR_WEIGHT * max(best.weights, default=0)
        weights = {name: best.weight_of(name) for name in best.descriptions}
        return best.weighing({name: weight for name, weight in weights.items() if weight > least})

    def preferring(self, descriptions: tuple[str, ...]) -> "Matcher | None":
        """A matcher that uses just these; None if the gallery shows that they are clearly worse.

        It takes the mirror image too, unless that misses more.
        """
        if not self.chooses or not set(descriptions) <= set(self._descriptions):
            return None
        (inner,) = Chooser(self.gallery.labels, self.gallery.groups).inner_galleries
        misses = {choice: found.missed.sum() for choice, found in self._validations(inner).items()}
        own = [choice for choice in reversed(misses) if choice.descriptions == descriptions]
        tolerated = min(misses.values()) + max(1, TOLERATED_SHARE * len(self.gallery))
        if not own or misses[best := min(own, key=misses.__getitem__)] > tolerated:
            return None
        matcher = Matcher(self.classifier, self.gallery)
        matcher.choice = best
        return matcher

    @cached_property
    def calibration(self) -> Calibration:
        """Turns distances into probabilities."""
        return (
            Calibration.of(*self._without_own_folds) if self.gallery.labels.any() else Calibration()
        )

    @cached_property
    def known_distances(self) -> Array:
        """The least distance of each gallery sample that still has a classmate without its fold."""
        distances, labels = self._without_own_folds
        return distances[np.isfinite(distances[np.arange(len(labels)), labels])].min(axis=1)

    @cached_property
    def _without_own_folds(self) -> tuple[Array, Array]:
        """Gallery samples' distances to the classes, and their labels."""
        labels, rows = self.gallery.labels, self._tried
        (inner,) = Chooser(labels, self.gallery.groups).inner_galleries
        fold_of, parts = inner.folds(in_closed_form=not refits(self.classifier)), []
        for block in slices(len(rows), self.cost(len(rows), leaves_out=True).block):
            probes, apart = self.gallery.take(rows[block]), self.gallery.apart(fold_of, rows[block])
            parts.append(
                self._left_out(probes.unlabelled(), apart, self.choice).by_class(labels)[0]
            )
        return np.vstack(parts), labels[rows]

    @property
    def _tried(self) -> Array:
        """The gallery samples that stand for queries, class by class."""
        labels, landmarks = self.gallery.labels, self.gallery.pool.landmarks
        if landmarks is None:
            rows = spread_over_classes(labels, MOST_TRIED)
        else:  # of the others, as a query is no landmark; but a class may have no other
            order = np.argsort(np.isin(self.gallery.indices, landmarks), kind="stable")
            rows = order[spread_over_classes(labels[order], min(MOST_TRIED, len(landmarks)))]
        return rows[np.argsort(labels[rows], kind="stable")]

    @property
    def chooses(self) -> bool:
        options = len(self._descriptions), len(self._mirrorings), len(self._penalties)
        return self.gallery.choice == Choice() and max(options) > 1

    @property
    def is_pairwise(self) -> bool:
        """Whether a score depends on its two samples alone, and so on no label."""
        return is_pairwise(self.classifier) and not self.chooses

    @property
    def can_refuse(self) -> bool:
        """Whether a threshold on its scores can tell impostors."""
        return self.classifier.comparable and bool(self.gallery.labels.any())

    def cost(self, probes: int, leaves_out: bool = False) -> Cost:
        if isinstance(self.classifier, Costed):
            return self.classifier.cost(probes, self.gallery, leaves_out)
        probe_bytes = min(USUAL_BLOCK, probes) * self.gallery.pool.point_bytes
        gallery_bytes = len(self.gallery) * self.gallery.pool.point_bytes
        if is_pairwise(self.classifier):
            gallery_bytes = min(gallery_bytes, TILE_BYTES)
        return Cost(USUAL_BLOCK, WORKING_COPIES * (probe_bytes + gallery_bytes))

    def candidates(self, gallery: Points) -> list[Choice]:
        """What this part of the gallery may choose, starting with the safest."""
        names = self._descriptions
        if len(names) > 1:
            present = {name: gallery.pool.presence[Factor(description=name)] for name in names}
            names = [n for n in names if present[n][gallery.indices].mean() >= LEAST_SHARE] or names
        if self._has_blends:
            return self._blended(names)
        sizes = range(len(names), 0, -1) if len(names) <= MOST_TO_COMBINE else (len(names), 1)
        subsets = [some for size in sizes for some in combinations(names, size)] or [()]
        return [Choice(descriptions=some, mirrored=m) for m in self._mirrorings for some in subsets]

    def _blended(self, descriptions: list[str]) -> list[Choice]:
        embedding = self.gallery.pool.embedding
        return blended(embedding.blends, descriptions) if isinstance(embedding, Blends) else []

    @cached_property
    def _has_blends(self) -> bool:
        return len(self._mirrorings) == 1 and bool(self._blended(self._descriptions))

    @property
    def _thins(self) -> bool:
        """Whether it has so many candidates that a part of a large gallery must choose."""
        return isinstance(self.classifier, SharesAnswers) or self._has_blends

    @cached_property
    def _descriptions(self) -> list[str]:
        """Those whose factors all have a geometry that the classifier fits."""
        factors = self.gallery.pool.layout
        unfit = {f.description for f in factors if f.geometry not in self.classifier.fits}
        return list(dict.fromkeys(f.description for f in factors if f.description not in unfit))

    @property
    def _mirrorings(self) -> list[bool]:
        """Only a kernel can let a sample stand for its mirror image."""
        has_mirror = any(factor.mirrored for factor in self.gallery.pool.layout)
        takes_mirror = isinstance(self.classifier, KernelClassifier)
        return [False, True] if has_mirror and takes_mirror else [False]

    @property
    def _penalties(self) -> tuple[float | None, ...]:
        return self.classifier.penalties() if isinstance(self.classifier, Penalised) else (None,)

    def _choose(self, allowed: Array | None) -> dict[Choice, Array]:
        chooser = Chooser(self.gallery.labels, self.gallery.groups, allowed, self._thins)
        return chooser.choose(self._validations, self._decision)

    def _decision(self, tried: Tried) -> Choice:
        """Blends are so alike that their misses differ by chance, so there the loss decides."""
        shares_answers = isinstance(self.classifier, SharesAnswers)
        if shares_answers or self._has_blends:
            best = min(tried, key=lambda choice: tried[choice].loss)
        else:
            best = fewest_misses(tried)
        if self._has_blends:
            plain = next(iter(tried))
        else:
            plain = min(tried, key=lambda choice: len(choice.descriptions))
        caution = self.classifier.caution if isinstance(self.classifier, KernelClassifier) else 0
        remaining = cautious(tried, best, plain, caution)
        if shares_answers:
            return shared(remaining)
        return best if best in remaining else plain

    def _validations(self, inner: InnerGallery) -> Tried:
        """Each candidate's. Where the inner gallery cannot tell them apart, the first wins."""
        inner = inner.thinned() if self._thins else inner
        classifier, gallery = self.classifier, self.gallery.take(inner.members)
        candidates, closed_form = self.candidates(gallery), isinstance(classifier, CrossValidates)
        can_tell = inner.has_matches or (closed_form and not self._has_blends)
        if len(set(inner.labels)) == 1 or not can_tell:
            return {candidates[0]: Validation(np.ones(len(gallery), bool), 0)}
        inner_folds = inner.folds(closed_form)

        def validate(choice: Choice) -> Validation:
            if isinstance(classifier, CrossValidates):
                return classifier.cross_validate(gallery.described(choice), inner_folds)
            apart = gallery.apart(inner_folds)
            scores = Matcher(classifier, gallery)._left_out(gallery.unlabelled(), apart, choice)
            return validation_of(scores, gallery.labels)

        def with_penalties(
            choices: list[Choice], penalties: Sequence[float | None]
        ) -> list[Choice]:
            return [c.model_copy(update={"ridge": p}) for c in choices for p in penalties]

        def compute() -> Arrays:
            usual, *others = self._penalties
            first, *rest = with_penalties(candidates, [usual])
            tried = {first: validate(first)}  # alone, as it computes the kernels that all share
            tried |= zip(rest, in_parallel(validate, rest), strict=True)
            leaders = sorted(tried, key=lambda choice: tried[choice].loss)[:TRIED_WITH_PENALTIES]
            rest = with_penalties(leaders, others)
            tried |= zip(rest, in_parallel(validate, rest), strict=True)
            missed, losses = map(np.array, zip(*tried.values(), strict=True))
            choices = np.array([choice.model_dump_json() for choice in tried])
            return {"choices": choices, "missed": missed, "losses": losses}

        found = self._remembered("validations", gallery, compute)
        choices = map(Choice.model_validate_json, found["choices"])
        return dict(zip(choices, map(Validation, found["missed"], found["losses"]), strict=True))

    def _left_out(self, probes: Points, allowed: Array, choice: Choice) -> Scores:
        classifier = self.classifier
        probes, gallery = probes.described(choice), self.gallery.described(choice)
        if isinstance(classifier, LeavesOut):
            return classifier.leave_out(probes, gallery, allowed)
        if not is_pairwise(classifier):
            return refitted(classifier, probes, gallery, allowed)
        scores = _scored(classifier, probes, gallery, {})
        scores.distances[~allowed] = np.inf
        return scores

    def _remembered(self, name: str, gallery: Points, compute: Callable[[], Arrays]) -> Arrays:
        """Through the cache, if there is one, under all that a classifier can read of a gallery."""
        if gallery.pool.remember is None:
            return compute()
        members = [array.tolist() for array in (gallery.indices, gallery.labels, gallery.groups)]
        near = list(map(sorted, gallery.pool.near))
        settings = cache_key(self.classifier), gallery.choice.model_dump(), gallery.seed
        return gallery.pool.remember(
            digest(name, members, settings, gallery.pool.class_names, near), compute
        )


def spread_over_classes(labels: Array, most: int) -> Array:
    """Choose at most `most` samples, spread over as many classes as possible."""
    if len(labels) <= most:
        return np.arange(len(labels))
    order = np.argsort(labels, kind="stable")
    place_in_class = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(place_in_class, kind="stable")[:most]])


def refitted(classifier: Classifier, probes: Points, gallery: Points, allowed: Array) -> Scores:
    """Leave out in the literal way: fit anew for each fold, to the samples that it allows."""
    scores = Scores.blank(len(probes), gallery.labels, classifier.scores_classes)
    scores.choices.fill(gallery.choice)
    gallery.pool.hold()
    for rows, kept in folds(allowed):
        fold = gallery.take(kept)
        part = _scored(classifier, probes.take(rows), fold, classifier.fit(fold))
        samples, classes = np.flatnonzero(kept), np.unique(gallery.labels[kept])
        if scores.matches is None:
            scores.distances[np.ix_(rows, samples)] = part.distances
        else:
            scores.distances[np.ix_(rows, classes)] = part.distances
            scores.matches[np.ix_(rows, classes)] = samples[part.matches]
    return scores


def _scored(classifier: Classifier, probes: Points, gallery: Points, fitted: Arrays) -> Scores:
    """A classifier's checked scores; in tiles, if it is pairwise."""

    def score(some_probes: Points, some_gallery: Points) -> Array:
        values = np.asarray(classifier.score(some_probes, some_gallery, fitted), float)
        columns = gallery.labels.max() + 1 if classifier.scores_classes else len(some_gallery)
        if values.shape != (len(some_probes), columns) or not np.isfinite(values).all():
            raise UserError("score must return finite (probes, gallery) distances.")
        return values

    if is_pairwise(classifier):
        distances = probes.in_tiles(gallery, score, gallery.pool.stored_bytes)
    else:
        distances = score(probes, gallery)
    if not classifier.scores_classes:
        return Scores.of(distances, None, gallery.choice)
    if isinstance(classifier, NamesMatches):
        to_samples = classifier.dissimilarity(probes, gallery, fitted)
    else:
        to_samples = probes.distances(gallery)
    return Scores.of(distances, class_minima(to_samples, gallery.labels)[1], gallery.choice)
