"""Selecting hyperparameters by cross-validation within the gallery.

`tune` selects among whole methods, and `select` among one method's representations and penalties.
Both take their training sets from `splits`, and both score candidates by `Candidate.leave_out`
unless the classifier can cross-validate in closed form.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.core import splits
from graslab.core.ensemble import Ensemble
from graslab.core.scoring import Candidate
from graslab.core.search_space import SearchSpace
from graslab.errors import UserError
from graslab.geometry.tiling import in_parallel
from graslab.steps.classifier import Classifier, CrossValidates, KernelClassifier, Validation
from graslab.steps.classify.ridge import Ridge
from graslab.steps.points import Points
from graslab.steps.scores import Scores

TRIED_WITH_PENALTIES = 3  # how many of the best representations are tried at the other penalties
# The share of the gallery that a preferred representation may miss beyond the best one's misses.
TOLERATED_SHARE = 0.1
Tried = dict[Candidate, Validation]


def has_options(classifier: Classifier, gallery: Points) -> bool:
    """Tell whether there are hyperparameters to select. Only the gallery's first point is read."""
    return SearchSpace(classifier, gallery.store).has_options


def select(
    classifier: Classifier, gallery: Points, allowed: Array | None = None
) -> list[tuple[Array, Candidate]]:
    """Select representations and a penalty for each probe, from its `allowed` gallery samples.

    Args:
        allowed: The pairs that may be compared, (probes, gallery). By default, there is one
            selection, which uses the whole gallery.

    Returns:
        For each selection, the rows of its probes and the candidate that was selected.
    """
    space = SearchSpace(classifier, gallery.store)
    if not space.has_options:
        (only,) = space.representations(gallery)
        probe_count = 1 if allowed is None else len(allowed)
        return [(np.arange(probe_count), space.candidate(only))]
    sets = splits.training_sets(gallery.labels, gallery.groups, allowed, _uses_subsample(space))
    selected = []
    for rows, members in sets:
        tried = _search(space, gallery.take(members))
        selected.append((rows, _best(space, tried)))
    return selected


def preferring(classifier: Classifier, gallery: Points, names: tuple[str, ...]) -> Candidate | None:
    """Tune a classifier on just the named representations of the samples.

    The result is None if the embedding does not give them, or if cross-validation finds them
    clearly less accurate than the best representations. The candidate also compares with the
    gallery's mirror images, unless that makes more errors.
    """
    space = SearchSpace(classifier, gallery.store)
    if not space.has_options or not set(names) <= set(space.names):
        return None
    misses = {one: found.missed.sum() for one, found in _search(space, gallery).items()}
    preferred = [one for one in reversed(misses) if one.representations.names == names]
    best = min(preferred, key=misses.__getitem__, default=None)
    tolerated = min(misses.values()) + max(1, TOLERATED_SHARE * len(gallery))
    return best if best and misses[best] <= tolerated else None


def tune(
    methods: Sequence[tuple[Classifier, Points]], allowed: Array | None = None
) -> list[tuple[Array, int]]:
    """Select one of several methods for each probe, by cross-validation within the gallery.

    Each method is a classifier and its own embedding of the same gallery.

    Returns:
        For each selected method, the rows of its probes and its position in `methods`.
    """
    if len(methods) == 1:
        probe_count = 1 if allowed is None else len(allowed)
        return [(np.arange(probe_count), 0)]
    _, gallery = methods[0]
    sets = splits.training_sets(gallery.labels, gallery.groups, allowed)
    by_method = [validate_method(classifier, points, allowed) for classifier, points in methods]
    winners = np.array([_fewest_misses(tried) for tried in zip(*by_method, strict=True)])
    selected = []
    for winner in dict.fromkeys(winners.tolist()):
        rows = np.concatenate([sets[k][0] for k in np.flatnonzero(winners == winner)])
        selected.append((np.sort(rows), winner))
    return selected


def validate_method(
    classifier: Classifier, gallery: Points, allowed: Array | None
) -> list[Validation]:
    """Cross-validate a whole method within each inner training set, and list the results.

    The method's own selection of hyperparameters is nested inside the cross-validation.
    """
    space = SearchSpace(classifier, gallery.store)
    only = space.candidate(space.representations(gallery)[0])

    def validate(training: Points) -> list[Validation]:
        if not splits.has_matches(training.labels, training.groups):
            raise UserError(
                "'tune' cannot cross-validate, as no class of the gallery has two samples from "
                "different groups. Add more samples, or choose the values with 'sweep' on other "
                "data."
            )
        fold_of = splits.inner_folds(training.labels, training.groups)
        apart = training.table.apart(fold_of)
        training = training.regrouped(fold_of)
        if not space.has_options:
            scores = only.precomputed(gallery).leave_out(training.unlabelled(), training, apart)
        else:
            scores = Scores.blank(len(training), training.labels, classifier.scores_classes)
            for rows, candidate in select(classifier, training, apart):
                probes = training.take(rows).unlabelled()
                scores.put(rows, candidate.leave_out(probes, training, apart[rows]))
        return [_validation_of(scores, training.labels)]

    found = []
    for _, members in splits.training_sets(gallery.labels, gallery.groups, allowed):
        training = gallery.take(members)
        found += _cached_validations(training, ("method", classifier), partial(validate, training))
    return found


def _uses_subsample(space: SearchSpace) -> bool:
    """Tell whether the search has so many candidates that a large gallery is subsampled for it."""
    return isinstance(space.classifier, Ridge) or space.is_weighted


def _search(space: SearchSpace, training: Points) -> Tried:
    """Cross-validate each representation at the usual penalty, and the best few at the others.

    Where the training set cannot tell candidates apart, only the first and safest is returned.
    """
    if _uses_subsample(space):
        training = training.take(splits.subsample(training.labels))
    labels = training.labels
    on_offer = space.representations(training)
    in_closed_form = isinstance(space.classifier, CrossValidates)
    has_matches = splits.has_matches(labels, training.groups)
    can_compare = has_matches or (in_closed_form and not space.is_weighted)
    if not labels.any() or not can_compare:
        return {space.candidate(on_offer[0]): Validation(np.ones(len(training), bool), 0)}
    fold_of = splits.inner_folds(labels, training.groups, one_for_each_unit=in_closed_form)

    def validate(candidate: Candidate) -> Validation:
        if isinstance(candidate.classifier, CrossValidates):
            points = training.using(candidate.representations)
            return candidate.classifier.cross_validate(points, fold_of)
        scores = candidate.leave_out(training.unlabelled(), training, training.table.apart(fold_of))
        return _validation_of(scores, labels)

    def cross_validate_all(candidates: list[Candidate]) -> Tried:
        def validate_all() -> list[Validation]:
            first, *others = candidates  # the first runs alone, as it computes the shared kernels
            return [validate(first), *in_parallel(validate, others)]

        key = space.classifier, [candidate.description for candidate in candidates]
        return dict(zip(candidates, _cached_validations(training, key, validate_all), strict=True))

    usual, *other_penalties = space.penalties
    tried = cross_validate_all(
        [space.candidate(representations, usual) for representations in on_offer]
    )
    if other_penalties:
        leaders = sorted(tried, key=lambda one: tried[one].loss)[:TRIED_WITH_PENALTIES]
        variants = []
        for leader in leaders:
            for penalty in other_penalties:
                variants.append(space.candidate(leader.representations, penalty))
        tried |= cross_validate_all(variants)
    return tried


def _best(space: SearchSpace, tried: Tried) -> Candidate:
    """Pick the best cross-validated candidate, or for `Ridge` an ensemble of the best few."""
    candidates = list(tried)
    classifier = space.classifier
    if _uses_subsample(space):  # the candidates are so alike that their misses differ by chance
        best = min(candidates, key=lambda one: tried[one].loss)
    else:
        best = candidates[_fewest_misses(list(tried.values()))]
    simplest = candidates[0]
    if not space.is_weighted:
        simplest = min(candidates, key=lambda one: len(one.representations.names))
    caution = classifier.caution if isinstance(classifier, KernelClassifier) else 0
    if caution and not _is_clearly_better(tried[best], tried[simplest], caution):
        candidates = [one for one in candidates if one.representations == simplest.representations]
    if type(classifier) is Ridge:
        return Ensemble.of({candidate: tried[candidate].loss for candidate in candidates})
    return best if best in candidates else simplest


def _fewest_misses(validations: Sequence[Validation]) -> int:
    """Find the position of the validation with the fewest misses.

    Ties go to the least loss, and then to the first.
    """
    ranks = [(validation.missed.sum(), validation.loss) for validation in validations]
    return ranks.index(min(ranks))


def _is_clearly_better(best: Validation, plain: Validation, standard_errors: float) -> bool:
    """Tell whether `best` misses fewer samples than `plain` by over this many standard errors.

    In a small gallery, the best of many candidates is often the best by chance.
    """
    gain = plain.missed.sum() - best.missed.sum()
    return bool(gain > standard_errors * np.sqrt(np.sum(plain.missed != best.missed)))


def _validation_of(scores: Scores, labels: Array) -> Validation:
    """Find the misses and the loss in a gallery's cross-validated scores.

    The loss is minus the sum of 1 / rank of each sample's own class.
    """
    by_class, _ = scores.by_class(labels)
    to_own_class = by_class[np.arange(len(labels)), labels]
    ranks = (by_class <= to_own_class[:, None]).sum(axis=1)  # a tie counts against the candidate
    ranks = np.where(np.isfinite(to_own_class), ranks, np.inf)
    return Validation(ranks > 1, -round(float(np.sum(1 / ranks)), 9))


def _cached_validations(
    training: Points, key: Sequence[object], validate: Callable[[], list[Validation]]
) -> list[Validation]:
    """Call `validate`, or fetch its results from an earlier run on the same training set."""

    def compute() -> Arrays:
        missed, losses = zip(*validate(), strict=True)
        return {"missed": np.array(missed), "losses": np.array(losses)}

    found = training.remembered(("validations", *key), compute)
    return list(map(Validation, found["missed"], found["losses"]))
