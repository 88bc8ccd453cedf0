"""Intervals and paired tests. A probe seen in several repeats is one piece of evidence."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from graslab.arrays import Array

Z = NormalDist().inv_cdf(0.975)
PERMUTATIONS = 9999


def wilson(rate: float, n: float) -> tuple[float, float]:
    """Wilson's 95% score interval for a proportion."""
    centre = (rate + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * (rate * (1 - rate) / n + Z**2 / (4 * n**2)) ** 0.5 / (1 + Z**2 / n)
    return max(0.0, min(centre - half, rate)), min(1.0, max(centre + half, rate))


def effective_size(probes: Array) -> float:
    """Kish's sample size, with each probe weighted by how often it occurs."""
    counts = np.unique(probes, return_counts=True)[1]
    return float(counts.sum() ** 2 / (counts @ counts))


def mcnemar(correct_a: Array, correct_b: Array, probes: Array) -> tuple[int, int, float]:
    """The probes that each method does better on, and the exact two-sided p of that split."""
    difference = np.bincount(np.unique(probes, return_inverse=True)[1], 1.0 * correct_a - correct_b)
    a, b = int((difference > 0).sum()), int((difference < 0).sum())
    return a, b, sign_test(a, b)


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p of so uneven a split."""
    from scipy.special import bdtr  # the binomial distribution; scipy.stats is slow to import

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


class RankTest(NamedTuple):
    mean_ranks: list[float]
    p: float
    critical_difference: float


def friedman(rates: Array) -> RankTest:
    """Whether methods differ across data sets (Demsar 2006), from (data sets, methods) rates.

    The p comes from shuffling each data set's ranks, as the usual chi-square needs many of them.
    """
    from scipy.stats import rankdata, studentized_range

    (sets, methods), ranks = rates.shape, rankdata(-rates, axis=1)
    shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (PERMUTATIONS, 1, 1)), axis=2)
    as_extreme = shuffled.mean(axis=1).var(axis=1) >= ranks.mean(axis=0).var() - 1e-9
    q = studentized_range.ppf(0.95, methods, np.inf)
    critical = q * np.sqrt(methods * (methods + 1) / (12 * sets))
    p = (1 + as_extreme.sum()) / (1 + PERMUTATIONS)
    return RankTest(ranks.mean(axis=0).tolist(), float(p), float(critical))
