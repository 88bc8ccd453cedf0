"""Intervals and paired tests for probes that are not independent, and a test across data sets.

Probes that share a person, a condition or a drawn gallery succeed and fail together. Each of these
is a way of clustering them. The clusters give a design effect (Kish 1965), which shrinks the number
of probes to the number of independent ones that they are worth. docs/results.md gives the method.
"""

from collections.abc import Sequence
from math import factorial, inf
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri, stdtr, stdtrit  # scipy.stats is slow to import

from graslab.arrays import Array

SIGNIFICANCE = 0.05
PERMUTATIONS = 9999
ROUNDING = 1e-12
# Where a method seldom errs, the clusters in which it would fail may not have been sampled. So a
# rate assumes at least PRIOR_CORRELATION within a cluster. PRIOR_ERRORS errors halve that floor.
PRIOR_CORRELATION, PRIOR_ERRORS = 0.2, 20


class Precision(NamedTuple):
    """The effective sample size of a set of correlated probes, with its degrees of freedom."""

    size: float  # the number of independent probes that would give the same variance
    degrees: float  # the degrees of freedom of that estimate; infinite if no probes share a cluster

    def quantile(self, alpha: float) -> float:
        """Return the critical value of Student's t for a two-sided interval of level 1 - alpha."""
        if self.degrees == inf:
            return float(-ndtri(alpha / 2))
        return float(-stdtrit(self.degrees, alpha / 2))


class Proportion(NamedTuple):
    """The share of probes that a method gets right, with its effective sample size."""

    value: float
    precision: Precision

    def interval(self, alpha: float = SIGNIFICANCE) -> tuple[float, float]:
        """Compute Wilson's score interval, at the effective sample size."""
        rate = self.value
        n = self.precision.size
        t = self.precision.quantile(alpha)
        centre = (rate + t**2 / (2 * n)) / (1 + t**2 / n)
        half = t * (rate * (1 - rate) / n + t**2 / (4 * n**2)) ** 0.5 / (1 + t**2 / n)
        return max(0.0, min(centre - half, rate)), min(1.0, max(centre + half, rate))


class Difference(NamedTuple):
    """The difference in accuracy between two methods on the same probes.

    `wins` is the share of probes that only the first method gets right, and `losses` the share that
    only the second does.
    """

    wins: float
    losses: float
    precision: Precision

    @property
    def value(self) -> float:
        return self.wins - self.losses

    def interval(self, alpha: float = SIGNIFICANCE) -> tuple[float, float]:
        """Compute Bonett and Price's (2012) interval, at the effective sample size."""
        n = self.precision.size
        t = self.precision.quantile(alpha)
        wins, losses = ((share * n + 1) / (n + 2) for share in (self.wins, self.losses))
        centre = wins - losses
        half = t * ((wins + losses - centre**2) / (n + 2)) ** 0.5
        return max(-1.0, min(centre - half, self.value)), min(1.0, max(centre + half, self.value))

    @property
    def p(self) -> float:
        """The p-value of McNemar's exact two-sided test, at the effective sample size.

        Where the degrees of freedom are finite, the result is referred to Student's t.
        """
        fewer, more = sorted(self.precision.size * share for share in (self.wins, self.losses))
        tail = min(0.5, betainc(more, fewer + 1, 0.5)) if more else 0.5  # of the binomial
        degrees = self.precision.degrees
        if degrees == inf or not tail:
            return 2 * float(tail)
        return 2 * float(stdtr(degrees, ndtri(tail)))


def proportion(
    correct: Array, probes: Array, clusters: Sequence[Array] = (), weights: Array | None = None
) -> Proportion:
    """Estimate a method's accuracy and its effective sample size, allowing for clustered probes.

    Every array has an entry for each prediction. A probe that several random draws repeat counts
    once in the effective size.

    Args:
        correct: 1 for a right answer, and 0 for a wrong one.
        probes: Which probe it answers.
        clusters: For each way of clustering, the cluster that its probe is in.
        weights: Its weight in the mean; by default all are equal.
    """
    weights = _normalised(weights, len(correct))
    rate = float(np.clip(weights @ correct, 0, 1))
    distinct = 1 / np.sum(
        np.bincount(_integer_codes(probes), weights) ** 2
    )  # Kish's effective size
    rarer_outcomes = distinct * min(rate, 1 - rate)
    least = PRIOR_CORRELATION * PRIOR_ERRORS / (PRIOR_ERRORS + rarer_outcomes)
    size, degrees = _precision(correct - rate, rate * (1 - rate), clusters, weights, least)
    return Proportion(rate, Precision(min(size, distinct), degrees))


def difference(
    first: Array, second: Array, clusters: Sequence[Array] = (), weights: Array | None = None
) -> Difference:
    """Estimate the first method's accuracy minus the second's, allowing for clustered probes.

    `first` and `second` are 1 for a right prediction and 0 for a wrong one. Where random draws
    repeat a probe, one of the `clusters` must put its repeats together.
    """
    weights = _normalised(weights, len(first))
    lead = 1.0 * first - second
    wins, losses = float(weights @ (lead > 0)), float(weights @ (lead < 0))
    mean = wins - losses
    variance = wins + losses - mean**2
    return Difference(wins, losses, _precision(lead - mean, variance, clusters, weights))


def _precision(
    residuals: Array,
    variance: float,
    clusters: Sequence[Array],
    weights: Array,
    least_correlation: float = 0,
) -> Precision:
    """Estimate the effective sample size of a weighted mean by a jackknife over clusters.

    Each way of clustering adds the excess that its jackknife finds to the variance of the mean.
    `variance` is that of one prediction, and the variances of the mean are in units of it. The
    total is at least what `least_correlation` within the largest clusters would give.
    """
    independent = float(weights @ weights)
    total = independent
    least = independent
    uncertainty = 0.0
    fewest_clusters = inf
    for codes in map(_integer_codes, clusters):
        shares = np.bincount(codes, weights)
        count = len(shares)
        if count in (1, len(codes)):
            continue  # all probes are in one cluster, or each is alone
        shifts = np.bincount(codes, weights * residuals) / (1 - shares)  # on leaving each out
        jackknife = float(shifts @ shifts)  # without the usual (count - 1) / count, to be safe
        clustered = max(independent, jackknife / variance if variance > ROUNDING else 0)
        total = total + clustered - independent
        fewest_clusters = min(fewest_clusters, count)
        uncertainty += clustered**2 / (count - 1)
        least = max(least, independent + least_correlation * float(shares @ shares - independent))
    satterthwaite = total**2 / uncertainty if uncertainty else inf
    degrees = max(satterthwaite, fewest_clusters - 1)
    return Precision(1 / max(total, least), degrees)


def _integer_codes(names: Array) -> Array:
    return np.unique(names, return_inverse=True)[1]


def _normalised(weights: Array | None, count: int) -> Array:
    return np.full(count, 1 / count) if weights is None else weights / weights.sum()


class RankTest(NamedTuple):
    """The result of a Friedman test, with the critical difference of Nemenyi's post-hoc test."""

    mean_ranks: list[float]
    p: float | None  # None where no ranks could be significant
    critical_difference: float | None  # None where no two mean ranks could be so far apart


def friedman(rates: Array) -> RankTest:
    """Test whether methods differ across data sets, by Friedman's test (Demsar 2006).

    `rates` is (data sets, methods). The p-value comes from permuting each data set's ranks, as the
    usual chi-square approximation needs many data sets.
    """
    from scipy.stats import rankdata, studentized_range

    sets, methods = rates.shape
    ranks = rankdata(-rates, axis=1)
    shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (PERMUTATIONS, 1, 1)), axis=2)
    as_extreme = shuffled.mean(axis=1).var(axis=1) >= ranks.mean(axis=0).var() - 1e-9
    q = studentized_range.ppf(1 - SIGNIFICANCE, methods, np.inf)
    critical = q * np.sqrt(methods * (methods + 1) / (12 * sets))
    p = (1 + as_extreme.sum()) / (1 + PERMUTATIONS)
    orders = factorial(methods) ** (sets - 1)  # full agreement has probability 1 / orders
    return RankTest(
        mean_ranks=ranks.mean(axis=0).tolist(),
        p=float(p) if orders > 1 / SIGNIFICANCE else None,
        critical_difference=float(critical) if critical <= methods - 1 else None,
    )
