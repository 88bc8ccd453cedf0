"""Generated probes that share people and conditions, for which the true rates are known."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from graslab.evaluation.statistics import SIGNIFICANCE, difference, proportion


class Layout(NamedTuple):
    """Every person is seen under every condition."""

    people: int
    conditions: int
    takes: int = 1  # probes of one person under one condition


class Spread(NamedTuple):
    """The deviations of the people's and the conditions' effects; a probe's own is 1."""

    people: float
    conditions: float


def clusters_of(layout):
    return list(np.indices(layout).reshape(3, -1)[:2])


def ease(random, layout, spread):
    """A standard normal value for each probe, which people and conditions partly share."""
    people, conditions = clusters_of(layout)
    spread = Spread(spread.people, spread.conditions * (layout.conditions > 1))
    shared = random.normal(0, spread.people, layout.people)[people]
    shared += random.normal(0, spread.conditions, layout.conditions)[conditions]
    return (shared + random.normal(size=len(people))) / np.linalg.norm([1, *spread])


def coverage(random, layout, spread, rate, rounds, allow=True):
    """How often the 95% interval holds the true rate."""
    clusters, probes, covered = clusters_of(layout), np.arange(np.prod(layout)), 0
    for _ in range(rounds):
        correct = 1.0 * (ease(random, layout, spread) < ndtri(rate))
        low, high = proportion(correct, probes, clusters if allow else []).interval()
        covered += low <= rate <= high
    return covered / rounds


def comparisons(random, layout, spread, rates, rounds, allow=True):
    """How often the test rejects, and how often the interval holds the true difference.

    Half of what makes a probe easy is common to the two methods.
    """
    clusters, rejected, covered = clusters_of(layout), 0, 0
    for _ in range(rounds):
        common = ease(random, layout, spread)
        first, second = (
            (common + ease(random, layout, spread)) / 2**0.5 < ndtri(rate) for rate in rates
        )
        lead = difference(first, second, clusters if allow else [])
        low, high = lead.interval()
        rejected += lead.p < SIGNIFICANCE
        covered += low <= rates[0] - rates[1] <= high
    return rejected / rounds, covered / rounds
