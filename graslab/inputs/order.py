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
MOST_PAIRS, SHUFFLES = 2000, 200  # in the test of whether order matters at all
DEVIATIONS = 3  # at which a feature is clipped, and by which one must stand out under that test
LEAST_STEP = 0.1  # of a feature's spread; no feature's noise is taken to be less
SEARCHED_AT_ONCE = 1000  # samples, as the search costs the square of their number
MOST_RUNS = 5  # of a class. A slow drift has many change points, with like samples on either side.


def runs_in(classes: Sequence[Array]) -> list[Array]:
    """Number the runs in each class. Each is one run, unless successive samples are alike.

    Args:
        classes: For each class, its samples' signatures in their order, (samples, features).
    """
    centred = [own - own.mean(axis=0) for own in classes]
    spread = np.concatenate(centred).std(axis=0) + np.finfo(np.float32).tiny
    scaled = [(own / spread).clip(-DEVIATIONS, DEVIATIONS) for own in centred]
    tested = [own for own in scaled if len(own) >= LEAST_CLASS]
    if not tested or not _successors_are_alike(tested):
        return [np.zeros(len(own), int) for own in classes]
    steps = np.concatenate([np.diff(own, axis=0) for own in tested])
    noise = np.maximum(np.median(abs(steps), axis=0), LEAST_STEP)
    usual_step = float(np.median(np.sum((steps / noise) ** 2, axis=1)))
    return [_runs(own / noise, np.log(len(own)) * usual_step / 2) for own in scaled]


def change_points(x: Array, penalty: float) -> list[int]:
    """Cut rows into runs so as to minimise the squares about each run's mean, and a penalty a cut.

    This is optimal partitioning (Jackson et al. 2005). With S the cumulative sums of the rows, the
    run from i to j takes |S_j - S_i|^2 / (j - i) off the sum of squares.
    """
    sums = np.vstack([np.zeros(x.shape[1]), x.cumsum(axis=0, dtype=float)])
    products, count = sums @ sums.T, len(x)
    squares = products.diagonal()
    least_cost, last_cut = np.r_[0, np.full(count, np.inf)], np.zeros(count + 1, int)
    for stop in range(LEAST_RUN, count + 1):
        starts = np.arange(stop - LEAST_RUN + 1)
        gains = (squares[stop] + squares[starts] - 2 * products[stop, starts]) / (stop - starts)
        costs = least_cost[starts] - gains + penalty
        least_cost[stop], last_cut[stop] = costs.min(), costs.argmin()
    cuts = [count]
    while cuts[-1]:
        cuts.append(int(last_cut[cuts[-1]]))
    return cuts[-2:0:-1]


def _runs(x: Array, penalty: float) -> Array:
    """Number the rows by their runs, of which neighbours are joined until few are left."""
    parts = slices(len(x), SEARCHED_AT_ONCE)
    cuts = np.array([part.start + cut for part in parts for cut in change_points(x[part], penalty)])
    if len(cuts) >= MOST_RUNS:
        even_cuts = len(x) * np.arange(1, MOST_RUNS) / MOST_RUNS
        cuts = np.unique(cuts[abs(cuts - even_cuts[:, None]).argmin(axis=1)])
    return cuts.searchsorted(np.arange(len(x)), "right")


def _successors_are_alike(classes: Sequence[Array]) -> bool:
    """Compare each feature's correlation between successors with that between any classmates."""
    x, sizes = np.concatenate(classes), np.array([len(own) for own in classes])
    size, start = sizes.repeat(sizes), (sizes.cumsum() - sizes).repeat(sizes)
    place = np.arange(len(x)) - start
    rows = np.flatnonzero(place < size - 1)
    rows = rows[spread_over(len(rows), MOST_PAIRS)]

    def correlations(shifts: Array | int) -> Array:
        partners = start[rows] + (place[rows] + shifts) % size[rows]
        return np.einsum("ij,ij->j", x[rows], x[partners])

    random = np.random.default_rng(0)
    by_chance = np.array([correlations(random.integers(1, size[rows])) for _ in range(SHUFFLES)])
    centre, spread = by_chance.mean(axis=0), by_chance.std(axis=0) + np.finfo(np.float32).tiny
    leads = (np.vstack([correlations(1), by_chance]) - centre) / spread
    found, *shuffled = np.sum(leads.clip(min=0) ** 2, axis=1)
    return bool(found > max(shuffled) + DEVIATIONS**2)
