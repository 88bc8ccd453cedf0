"""Large galleries, at a cost in proportion to their size.

A part of the gallery chooses a kernel. Each sample then gets Nystrom's coordinates for it
(Williams and Seeger 2001), x = k K^-1/2, where K is the kernel of some landmarks and k is the
sample's with them. Their inner products approximate the kernel, and the primal ridge needs no more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graslab import digests
from graslab.arrays import Array
from graslab.geometry.kernels import whitening
from graslab.geometry.tiling import slices
from graslab.inputs.groups import independent_groups
from graslab.inputs.samples import Sample
from graslab.methods.choosing import InnerGallery
from graslab.methods.matching import Matcher, spread_over_classes
from graslab.methods.pipeline import EMBEDDED, Pipeline
from graslab.methods.recipe import Recipe
from graslab.steps import Points, Ridge, Scores
from graslab.steps.classifier import USUAL_BLOCK, Cost
from graslab.steps.factors import UNIT_IN_BYTES, Factor, Point

LARGE_GALLERY = 2500  # samples
OF_A_CLASS = 2  # landmarks, so that one is left when the other is a probe
LEAST_EIGENVALUE = 1e-7  # as a share of the largest; the kernel is of single precision
Basis = tuple[Points, Array]  # the landmarks' points, and their K^-1/2
_last_basis: dict[str, Basis] = {}  # as a worker gets one task after another


def is_large(recipe: Recipe, samples: Sequence[Sample]) -> bool:
    has_landmarks = isinstance(recipe.classify, Ridge) and recipe.classify.landmarks > 0
    return has_landmarks and len(samples) > LARGE_GALLERY


def pilots(samples: Sequence[Sample], count: int = 1) -> list[list[Sample]]:
    """Parts of a gallery that are large enough to choose. No two of them share a group."""
    labels, groups, found = _labels_of(samples), independent_groups(samples), []
    for part in range(count):
        own = np.flatnonzero(groups % count == part)
        members = InnerGallery(own, own, labels[own], groups[own]).thinned().members
        found.append([samples[k] for k in members])
    return found


def count_for(recipe: Recipe, samples: Sequence[Sample]) -> int:
    """Only a large gallery has landmarks, and not if most of its samples would have to be."""
    if not is_large(recipe, samples):
        return 0
    classes = len({sample.label for sample in samples})
    count = max(recipe.parameters["landmarks"], OF_A_CLASS * classes)
    return count if 2 * count <= len(samples) else 0


def projected(exact: Pipeline, samples: Sequence[Sample], seed: int) -> Pipeline:
    if not (count := count_for(exact.recipe, samples)):
        return exact
    labels = _labels_of(samples)
    order = np.random.default_rng(seed).permutation(len(samples))
    places = np.sort(order[spread_over_classes(labels[order], count)])
    return Projected(exact, places, [samples[place] for place in places])


class Projected(Pipeline):
    """Its points are the Nystrom coordinates of another pipeline's, in half precision."""

    def __init__(self, exact: Pipeline, places: Array, landmarks: Sequence[Sample]) -> None:
        super().__init__(exact.recipe, store=exact.store)
        self.exact, self.places, self.landmarks = exact, places, landmarks
        self.unadapted, self.keeps_points = exact.unadapted, True
        self.choice = exact.choice.model_copy(update={"landmarks": len(places)})

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "basis"}

    @cached_property
    def keys(self) -> list[str]:
        own = digests.of_module(__name__), self.exact.key, [s.key for s in self.landmarks]
        return [*self.exact.keys[:EMBEDDED], digests.digest(*own)]

    @cached_property
    def basis(self) -> Basis:
        if self.store and self.key in _last_basis:
            return _last_basis[self.key]
        known = self._exact_points(self.landmarks)
        basis = known, whitening(known.kernel(known), LEAST_EIGENVALUE)
        _last_basis.clear()
        _last_basis.update({self.key: basis} if self.store else {})
        return basis

    def embedded(self, samples: Sequence[Sample]) -> Iterator[Point]:
        known, to_coordinates = self.basis
        factor = Factor("", next(iter(self.choice.descriptions), ""), "coordinates")
        for block in slices(len(samples), USUAL_BLOCK):
            coordinates = self._exact_points(samples[block]).kernel(known) @ to_coordinates
            for row in (UNIT_IN_BYTES * coordinates).astype(np.float16):
                yield {factor: row[None]}

    def gallery(self, samples: Sequence[Sample], seed: int) -> Points:
        points = super().gallery(samples, seed)
        points.pool.landmarks = self.places
        return points

    def in_exact_terms(self, matcher: Matcher, samples: Sequence[Sample]) -> "LandmarkMatcher":
        """As x W = k (K^-1/2 W), the fitted ridge needs only the kernel with the landmarks."""
        known, to_coordinates = self.basis
        gallery = replace(self.exact.gallery(samples, matcher.gallery.seed), choice=self.choice)
        found = LandmarkMatcher(matcher.classifier, gallery, self.places, known)
        found.fitted = {"weights": to_coordinates @ matcher.fit()["primal weights"]}
        found.calibration, found.known_distances = matcher.calibration, matcher.known_distances
        if matcher.can_refuse:
            found.impostor_distances = matcher.impostor_distances
        return found

    def _exact_points(self, samples: Sequence[Sample]) -> Points:
        is_cached = self.store and not self.exact.lacking(EMBEDDED, samples)
        points = self.exact.points(samples) if is_cached else self.exact.in_memory(samples)
        return points.described(self.exact.choice)


@dataclass(eq=False)
class LandmarkMatcher(Matcher):
    """It has the labels of a whole large gallery, and needs the points of its landmarks alone."""

    places: Array
    landmarks: Points

    @cached_property
    def _of_landmarks(self) -> Matcher:
        labels = self.gallery.labels[self.places]
        known = Points(self.landmarks.pool, self.landmarks.indices, labels, choice=self.choice)
        matcher = Matcher(self.classifier, known)
        matcher.fitted = self.fitted
        return matcher

    def score(self, probes: Points, allowed: Array | None = None) -> Scores:
        if allowed is not None:
            raise ValueError("a model of landmarks cannot leave samples out; a run can")
        scores = self._of_landmarks.score(probes)
        return replace(scores, matches=self.places[scores.matches])

    def cost(self, probes: int, leaves_out: bool = False) -> Cost:
        return self._of_landmarks.cost(probes)


def _labels_of(samples: Sequence[Sample]) -> Array:
    return np.unique([sample.label for sample in samples], return_inverse=True)[1]
