"""Change points along a class's samples, in the order in which the data lists them.

Windows of one recording and photos of one burst lie next to each other, and are alike. But so are
independent samples that someone has sorted, and no test can tell the two apart. So a run between
two change points is only a hint of a recording.
"""

from collections.abc import Sequence

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.geometry.tiling import slices

LEAST_CLASS, LEAST_RUN = 4, 2  # samples
MOST_PAIRS, SHUFFLES = 2000, 200  # in the permutation test of whether order matters at all
# Features are clipped at this many standard deviations, and must stand out by as many in that test.
DEVIATIONS = 3
LEAST_STEP = 0.1  # the floor on a feature's noise, as a share of its standard deviation
SEARCHED_AT_ONCE = 1000  # samples, as the search costs the square of their number
# The most runs in a class. A slow drift has many change points, with similar samples on both sides.
MOST_RUNS = 5


def runs_in(classes: Sequence[Array]) -> list[Array]:
    """Split each class into runs of similar consecutive samples, and return their run numbers.

    Every class is one run, unless a permutation test shows that successive samples are alike.

    Args:
        classes: For each class, its samples' signatures in their order, (samples, features).
    """
    centred = [rows - rows.mean(axis=0) for rows in classes]
    spread = np.concatenate(centred).std(axis=0) + np.finfo(np.float32).tiny
    scaled = [(rows / spread).clip(-DEVIATIONS, DEVIATIONS) for rows in centred]
    tested = [rows for rows in scaled if len(rows) >= LEAST_CLASS]
    if not tested or not _successors_are_alike(tested):
        return [np.zeros(len(rows), int) for rows in classes]
    steps = np.concatenate([np.diff(rows, axis=0) for rows in tested])
    noise = np.maximum(np.median(abs(steps), axis=0), LEAST_STEP)
    usual_step = float(np.median(np.sum((steps / noise) ** 2, axis=1)))
    return [_run_numbers(rows / noise, np.log(len(rows)) * usual_step / 2) for rows in scaled]


def change_points(x: Array, penalty: float) -> list[int]:
    """Find the rows at which the mean of `x` changes.

    The cuts minimise the sum of squares about each run's mean, plus `penalty` for each cut. This is
    optimal partitioning (Jackson et al. 2005). With S the cumulative sums of the rows, the run from
    i to j takes |S_j - S_i|^2 / (j - i) off the sum of squares.
    """
    sums = np.vstack([np.zeros(x.shape[1]), x.cumsum(axis=0, dtype=float)])
    products = sums @ sums.T
    count = len(x)
    squares = products.diagonal()
    least_cost = np.r_[0, np.full(count, np.inf)]
    last_cut = np.zeros(count + 1, int)
    for stop in range(LEAST_RUN, count + 1):
        starts = np.arange(stop - LEAST_RUN + 1)
        gains = (squares[stop] + squares[starts] - 2 * products[stop, starts]) / (stop - starts)
        costs = least_cost[starts] - gains + penalty
        least_cost[stop], last_cut[stop] = costs.min(), costs.argmin()
    cuts = [count]
    while cuts[-1]:
        cuts.append(int(last_cut[cuts[-1]]))
    return cuts[-2:0:-1]


def _run_numbers(x: Array, penalty: float) -> Array:
    """Give each row the number of its run, merging adjacent runs to leave at most `MOST_RUNS`."""
    found = []
    for part in slices(len(x), SEARCHED_AT_ONCE):
        found += [part.start + cut for cut in change_points(x[part], penalty)]
    cuts = np.array(found)
    if len(cuts) >= MOST_RUNS:
        even_cuts = len(x) * np.arange(1, MOST_RUNS) / MOST_RUNS
        cuts = np.unique(cuts[abs(cuts - even_cuts[:, None]).argmin(axis=1)])
    return cuts.searchsorted(np.arange(len(x)), "right")


def _successors_are_alike(classes: Sequence[Array]) -> bool:
    """Tell by a permutation test whether successive samples are more alike than others.

    Each feature's correlation between successors is compared with that between random pairs from
    the same class.
    """
    x = np.concatenate(classes)
    sizes = np.array([len(signatures) for signatures in classes])
    size = sizes.repeat(sizes)  # the size of each row's class
    start = (sizes.cumsum() - sizes).repeat(sizes)  # the first row of each row's class
    place = np.arange(len(x)) - start
    rows = np.flatnonzero(place < size - 1)
    rows = rows[spread_over(len(rows), MOST_PAIRS)]

    def correlations(shifts: Array | int) -> Array:
        partners = start[rows] + (place[rows] + shifts) % size[rows]
        return np.einsum("ij,ij->j", x[rows], x[partners])

    random = np.random.default_rng(0)
    by_chance = np.array([correlations(random.integers(1, size[rows])) for _ in range(SHUFFLES)])
    centre = by_chance.mean(axis=0)
    spread = by_chance.std(axis=0) + np.finfo(np.float32).tiny
    z_scores = (np.vstack([correlations(1), by_chance]) - centre) / spread
    observed, *shuffled = np.sum(z_scores.clip(min=0) ** 2, axis=1)
    return bool(observed > max(shuffled) + DEVIATIONS**2)
