"""How often intervals cover, and tests reject, on simulated probes of the real layouts."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from tests.simulation import Layout, Spread, comparisons, coverage

ROUNDS = 4000
LAYOUTS = {
    "Yale B, subset 5": Layout(10, 19),
    "Extended Yale B, subset 4": Layout(38, 14),
    "Weizmann": Layout(9, 1, takes=10),
    "MSR": Layout(5, 1, takes=55),
    "KTH, Schuldt's split": Layout(9, 4, takes=6),
}
SPREADS = [Spread(0.5, 0.5), Spread(1, 0), Spread(0.5, 1.5)]
RATES, EQUAL_RATES, UNEQUAL_RATES = (0.5, 0.8, 0.92, 0.98), [(0.6, 0.6), (0.9, 0.9)], (0.9, 0.75)


def measure(data: Path, scratch: Path) -> Iterator[str]:
    """The worst case of each layout, with the allowance for clusters and without it."""
    random = np.random.default_rng(0)
    for (name, layout), allow in product(LAYOUTS.items(), (True, False)):
        rounds = ROUNDS if allow else ROUNDS // 4
        rates = [coverage(random, layout, s, r, rounds, allow) for s, r in product(SPREADS, RATES)]
        sizes = [
            comparisons(random, layout, spread, equal, rounds, allow)[0]
            for spread, equal in product(SPREADS, EQUAL_RATES)
        ]
        leads = [comparisons(random, layout, s, UNEQUAL_RATES, rounds, allow)[1] for s in SPREADS]
        yield (
            f"{name}{'' if allow else ', as if independent'}: a rate is covered {min(rates):.1%} "
            f"of the time, and a difference {min(leads):.1%}; the test rejects {max(sizes):.1%}"
        )
