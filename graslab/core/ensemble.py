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
LEAST_WEIGHT, MOST_MEMBERS = 0.1, 8


class Member(NamedTuple):
    share: float
    representations: Representations
    penalty: float


class Ensemble(Ridge):
    """The weighted mean of several regressions' indicators, with the best member first.

    Members that differ only in their penalties add up to one matrix of weights.
    """

    members: tuple[Member, ...]

    @classmethod
    def of(cls, losses: Mapping[Candidate, float]) -> Candidate:
        """Combine the candidates whose losses are close to the least. A clear best stays alone."""
        ranked = sorted(losses, key=losses.__getitem__)[:MOST_MEMBERS]
        own_losses = np.array([losses[one] for one in ranked]) + np.finfo(float).tiny
        weights = (own_losses[0] / own_losses) ** SHARPNESS
        weights = weights[weights > LEAST_WEIGHT]
        best = ranked[0]
        if len(weights) == 1:
            return best
        members = []
        for share, candidate in zip((weights / weights.sum()).round(3), ranked, strict=False):
            ridge: Any = candidate.classifier
            members.append(Member(float(share), candidate.representations, ridge.penalty))
        ensemble = cls(members=tuple(members), **dict(best.classifier))
        prefix = "an ensemble led by " if len(ensemble.kernels) > 1 else ""
        return Candidate(ensemble, ensemble.representations, prefix + best.description)

    @property
    def kernels(self) -> list[Representations]:
        """The distinct representations of its members."""
        return list(dict.fromkeys(member.representations for member in self.members))

    @property
    def representations(self) -> Representations:
        """All that any member needs."""
        names = dict.fromkeys(name for kernel in self.kernels for name in kernel.names)
        return Representations(tuple(names), mirrored=any(k.mirrored for k in self.kernels))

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
        """Use the best member's kernel."""
        best = self.members[0].representations
        key = gallery, best, "dissimilarity"
        return probes.once(key, lambda: -probes.kernel(gallery, part=best))
