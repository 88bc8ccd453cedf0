"""What a kernel says about a data set: which labels are doubtful, and whether more would help."""

from collections.abc import Callable

import numpy as np

from graslab.arrays import Array
from graslab.steps.classify.ridge import balance

DRAWN_SAMPLES = 400  # a size is drawn until about this many gallery samples have been tried
LEAST_DRAWS, MOST_DRAWS = 2, 10

Predict = Callable[[Array], Array]  # from a part of the gallery to the class of every probe


def doubts(distances: Array, labels: Array) -> tuple[Array, Array]:
    """Score how doubtful each label is, by how much nearer the sample is to its best other class.

    Args:
        distances: From samples to classes, (samples, classes), with each sample's group left out.

    Returns:
        That class, and the score, which is NaN if the sample met no other of its own class.
    """
    rows = np.arange(len(labels))
    to_own = distances[rows, labels]
    to_others = distances.copy()
    to_others[rows, labels] = np.inf
    is_judged = np.isfinite(to_own) & np.isfinite(to_others.min(axis=1))
    with np.errstate(invalid="ignore"):
        return to_others.argmin(axis=1), np.where(is_judged, to_own - to_others.min(axis=1), np.nan)


def by_ridge(gram: Array, to_probes: Array, labels: Array, penalty: float) -> Predict:
    """Make a function that classifies the probes by kernel ridge regression on a gallery subset.

    The function takes the subset's positions, and gives the argmax of k (K + penalty I)^-1 Y.
    """
    indicators = np.eye(labels.max() + 1)[labels]

    def predict(part: Array) -> Array:
        regularised = gram[np.ix_(part, part)] + penalty * np.eye(len(part))
        weights = np.linalg.solve(regularised, indicators[part]) * balance(labels[part])
        return (to_probes[:, part] @ weights).argmax(axis=1)

    return predict


def by_nearest(distances: Array, labels: Array) -> Predict:
    """Make a function that classifies the probes by their nearest neighbour in a gallery subset.

    The function takes the subset's positions. `distances` is (probes, gallery).
    """
    return lambda part: labels[part][distances[:, part].argmin(axis=1)]


def learning_curve(
    predict: Predict, labels: Array, units: Array, probe_labels: Array, allowed: Array, seed: int
) -> dict[int, float]:
    """Estimate the accuracy with 1, 2, 4... independent groups of gallery samples in each class.

    The sizes go up to half of the median class's groups. Each is a mean over random draws. A draw
    is tested on the probes that may meet all of it, and each class counts by its share of all the
    probes.

    Args:
        labels, units: The class of each gallery sample, and its group, such as a person.
        allowed: The pairs that may be compared, (probes, gallery).
    """
    random = np.random.default_rng(seed)
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    shares = np.bincount(probe_labels, minlength=len(members)) / len(probe_labels)
    keeps_probes_out = not allowed.all()

    def drawn(size: int) -> Array:
        turn_of_unit = random.permutation(units.max() + 1)
        part = []
        for own in members:
            turns = np.unique(turn_of_unit[units[own]])
            count = max(1, min(size, len(turns) - keeps_probes_out))  # one is left to be a probe
            part.append(own[turn_of_unit[units[own]] <= turns[count - 1]])
        return np.concatenate(part)

    curve = {}
    size = 1
    while 2 * size <= units_per_class(labels, units):
        draws = np.clip(DRAWN_SAMPLES // (size * len(members)), LEAST_DRAWS, MOST_DRAWS)
        tested, right = np.zeros((2, len(members)))
        for part in map(drawn, [size] * draws):
            is_tested = allowed[:, part].all(axis=1)
            is_right = is_tested & (predict(part) == probe_labels)
            tested += np.bincount(probe_labels, is_tested, len(members))
            right += np.bincount(probe_labels, is_right, len(members))
        if tested.any():
            has_probes = tested > 0
            recalls = right[has_probes] / tested[has_probes]
            curve[size] = float(np.average(recalls, weights=shares[has_probes]))
        size *= 2
    return curve


def units_per_class(labels: Array, units: Array) -> int:
    """Count the independent groups of samples, such as people, that the median class has."""
    classes_of_pairs = np.unique([labels, units], axis=1)[0]
    return int(np.median(np.bincount(classes_of_pairs)))
