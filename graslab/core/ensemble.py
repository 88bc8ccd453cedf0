"""An ensemble of ridge regressions whose cross-validated losses are close."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.core.scoring import Candidate
from graslab.steps.classify.ridge import Ridge
from graslab.steps.classify.ridge_solutions import solution
from graslab.steps.factors import Representations
from graslab.steps.points import Points

SHARPNESS = 14  # a member's weight is (the least loss / its own loss) to this power
LEAST_WEIGHT = 0.1
MOST_MEMBERS = 8


class Member(NamedTuple):
    """One ridge regression of an ensemble, with its share of the weighted mean."""

    share: float
    representations: Representations
    penalty: float


class Ensemble(Ridge):
    """A classifier that takes a weighted mean of several ridge regressions' class indicators.

    The best member comes first. Members that differ only in their penalties add up to one matrix of
    weights.
    """

    members: tuple[Member, ...]

    @classmethod
    def of(cls, losses: Mapping[Candidate, float]) -> Candidate:
        """Combine the ridge regressions whose cross-validated losses are close to the least.

        If one is clearly the best, it is returned alone.
        """
        ranked = sorted(losses, key=losses.__getitem__)[:MOST_MEMBERS]
        ranked_losses = np.array([losses[one] for one in ranked]) + np.finfo(float).tiny
        weights = (ranked_losses[0] / ranked_losses) ** SHARPNESS
        weights = weights[weights > LEAST_WEIGHT]
        best = ranked[0]
        if len(weights) == 1:
            return best
        shares = (weights / weights.sum()).round(3)
        members = []
        for share, candidate in zip(shares, ranked, strict=False):
            ridge: Any = candidate.classifier
            members.append(Member(float(share), candidate.representations, ridge.penalty))
        ensemble = cls(members=tuple(members), **dict(best.classifier))
        prefix = "an ensemble led by " if len(ensemble.kernels) > 1 else ""
        return Candidate(ensemble, ensemble.representations, prefix + best.description)

    @property
    def kernels(self) -> list[Representations]:
        """The members' distinct combinations of representations, each of which makes a kernel."""
        return list(dict.fromkeys(member.representations for member in self.members))

    @property
    def representations(self) -> Representations:
        """The union of the representations that the members use."""
        names: list[str] = []
        for kernel in self.kernels:
            names.extend(kernel.names)
        mirrored = any(kernel.mirrored for kernel in self.kernels)
        return Representations(tuple(dict.fromkeys(names)), mirrored=mirrored)

    def weights(self, gallery: Points) -> Array:
        by_kernel: dict[Representations, Any] = defaultdict(float)
        for share, representations, penalty in self.members:
            solved = solution(gallery.using(representations), penalty)
            by_kernel[representations] += share * solved.weights
        return np.vstack(list(by_kernel.values()))

    def kernel_rows(self, probes: Points, gallery: Points) -> Array:
        return np.hstack([probes.kernel(gallery, part=kernel) for kernel in self.kernels])

    def left_out_indicators(self, probes: Points, gallery: Points, allowed: Array) -> Array:
        indicators = np.zeros((len(probes), gallery.labels.max() + 1))
        for share, representations, penalty in self.members:
            solved = solution(gallery.using(representations), penalty)
            indicators += share * solved.left_out(probes, allowed)
        return indicators

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        """Return minus the best member's kernel between the probes and the gallery's samples."""
        best = self.members[0].representations
        key = gallery, best, "dissimilarity"
        return probes.once(key, lambda: -probes.kernel(gallery, part=best))
