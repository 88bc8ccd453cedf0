"""A fitted gallery without its files, to which samples can be added and from which taken."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from graslab import digests
from graslab.errors import notice
from graslab.inputs.groups import independent_groups
from graslab.inputs.samples import Sample
from graslab.methods import keeping
from graslab.methods.matching import Matcher
from graslab.methods.pipeline import Pipeline
from graslab.steps.factors import Point
from graslab.steps.points import Points, Pool


@dataclass(frozen=True)
class Enrolled:
    """What a model holds of each of its samples.

    Attributes:
        members: Their names, labels, people and groups.
        has_values: Whether the members hold their own values too.
    """

    members: list[Sample]
    points: list[Point]
    has_values: bool

    def plus(self, samples: Sequence[Sample], pipeline: Pipeline) -> "Enrolled":
        """With those of these labelled samples that it does not hold already."""
        kept = keeping.in_memory(pipeline.recipe, samples) if self.has_values else []
        if self.has_values and not kept:  # points must stand for all, and so have every factor
            as_points = Enrolled(self.members, _points(self.members, pipeline), False)
            return as_points.plus(samples, pipeline)
        offered = Enrolled(kept or list(samples), _points(samples, pipeline), bool(kept))
        held = set(self._contents(offered.has_values))
        new = offered._among(
            [content not in held for content in offered._contents(offered.has_values)]
        )
        if skipped := len(samples) - len(new.members):
            notice(f"Skipped {skipped} of these {len(samples)}, as the model holds them already.")
        return Enrolled(self.members + new.members, self.points + new.points, new.has_values)

    def without(self, classes: Collection[str]) -> "Enrolled":
        return self._among([member.label not in classes for member in self.members])

    def fitted(self, pipeline: Pipeline, seed: int) -> tuple[Pipeline, Matcher]:
        """With the samples' values, every step adapts again; otherwise the classifier alone."""
        if self.has_values:
            pipeline = Pipeline(pipeline.unadapted).adapted(self.members)
            gallery = pipeline.gallery(self.members, seed)
        else:
            pool = Pool(pipeline.recipe.embed, len(self.points), self.points.__getitem__)
            labels = np.unique([member.label for member in self.members], return_inverse=True)[1]
            groups = independent_groups(self.members)
            gallery = Points(pool, np.arange(pool.count), labels, groups, seed)
        matcher = Matcher(pipeline.recipe.classify, gallery)
        _ = matcher.fitted
        return pipeline, matcher

    def _among(self, is_kept: list[bool]) -> "Enrolled":
        members, points = (
            list(compress(self.members, is_kept)),
            list(compress(self.points, is_kept)),
        )
        return Enrolled(members, points, self.has_values)

    def _contents(self, by_values: bool) -> list[tuple[str, str]]:
        """Each sample's label, and the digest of its values or of its point."""
        if by_values:
            return [(member.label, member.key) for member in self.members]
        joined = (b"".join(array.tobytes() for array in point.values()) for point in self.points)
        return [
            (m.label, digests.of_bytes(own)) for m, own in zip(self.members, joined, strict=True)
        ]


def _points(samples: Sequence[Sample], pipeline: Pipeline) -> list[Point]:
    pool = pipeline.points(samples).pool
    return list(map(pool.load, range(pool.count)))
