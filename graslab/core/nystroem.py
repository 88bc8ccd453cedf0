"""Ridge regression on large galleries, at a cost that is linear in their size.

Each sample gets Nystroem's coordinates (Williams and Seeger 2001), x = k K^-1/2, where K is the
Gram matrix of some landmarks and k is the sample's kernel with them. The inner products of these
coordinates approximate the kernel, and the primal form of ridge regression needs no more.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import PositiveInt

from graslab.arrays import Array, Arrays
from graslab.core.ensemble import Ensemble
from graslab.core.scoring import Candidate, support_of
from graslab.core.splits import spread_over_classes
from graslab.geometry.kernels import whitening
from graslab.geometry.tiling import slices
from graslab.steps.classifier import Classifier, Cost
from graslab.steps.classify.ridge import Ridge, primal_cost
from graslab.steps.embed.plain import Vector
from graslab.steps.factors import Factor, Representations
from graslab.steps.kernels import UNIT_IN_BYTES
from graslab.steps.point_store import PointStore
from graslab.steps.points import EVERY_REPRESENTATION, Points
from graslab.steps.scores import Scores

LARGE_GALLERY = 2500  # samples
LANDMARKS_PER_CLASS = 2  # so that one is left when the other is a probe
LEAST_EIGENVALUE = 1e-7  # as a share of the largest; the kernel is of single precision
MINOR_WEIGHT = 0.05  # representations up to this share of the largest weight are not computed
BLOCK = 1024  # samples whose exact points are in memory at once
COORDINATES = Factor(geometry="coordinates")


def is_large(classifier: Classifier, samples: int) -> bool:
    """Tell whether a gallery is large enough for a classifier with landmarks to take shortcuts.

    Its hyperparameters are then selected on a subsample, and its kernel may be approximated.
    """
    has_landmarks = type(classifier) is Ridge and classifier.landmarks > 0
    return has_landmarks and samples > LARGE_GALLERY


def landmark_count(classifier: Any, samples: int, classes: int) -> int:
    """Count the landmarks. There are none for a small gallery, or if most samples would be one."""
    if not is_large(classifier, samples):
        return 0
    count = max(classifier.landmarks, LANDMARKS_PER_CLASS * classes)
    return count if 2 * count <= samples else 0


def scaled_up(selected: Candidate, samples: int, classes: int) -> Candidate:
    """Adapt a ridge regression that was tuned on a subsample, so that it is cheap on all samples.

    It keeps only the best member of an ensemble, and only that member's main representations. A
    large enough gallery also gets a Nystroem approximation of the kernel.
    """
    ridge: Any = selected.classifier
    if isinstance(ridge, Ensemble):
        best = ridge.members[0].representations
    else:
        best = selected.representations
    least = MINOR_WEIGHT * max(best.weights, default=0)
    weights = {name: best.weight_of(name) for name in best.names if best.weight_of(name) > least}
    representations = Representations.weighted(weights, best.mirrored)
    parameters = {name: getattr(ridge, name) for name in Ridge.model_fields}
    phrases = [str(representations), f"ridge={ridge.penalty:g}"]
    classifier = Ridge(**parameters)
    count = landmark_count(classifier, samples, classes)
    if count:
        classifier = Nystroem(count=count, **parameters)
        phrases.append(f"approximated from {count:,} landmarks")
    return Candidate(classifier, representations, ", ".join(filter(None, phrases)))


class Nystroem(Ridge):
    """Ridge regression on the Nystroem coordinates from `count` landmarks.

    As x W = k (K^-1/2 W), the fitted regression needs only a probe's kernel with the landmarks.
    Only a landmark can be named as a match.
    """

    count: PositiveInt

    def support(self, gallery: Points) -> Array:
        """Draw the positions of the landmarks in the gallery, from as many classes as possible."""
        order = np.random.default_rng(gallery.seed).permutation(len(gallery))
        return np.sort(order[spread_over_classes(gallery.labels[order], self.count)])

    def fit(self, gallery: Points) -> Arrays:
        primal_weights = super().fit(self._projected(gallery))["primal weights"]
        return {"weights": _whitening(self._landmarks(gallery)) @ primal_weights}

    def leave_out(
        self, probes: Points, gallery: Points, allowed: Array, matchable: Array | None = None
    ) -> Scores:
        projected = self._projected(gallery)
        if probes.store is gallery.store and len(gallery) == gallery.store.count:
            projected_probes = projected.take(probes.indices).unlabelled()
        else:
            projected_probes = _coordinates_of(probes, self._landmarks(gallery))
        return super().leave_out(projected_probes, projected, allowed, self.support(gallery))

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        return primal_cost(len(gallery), self.count, leaves_out)

    def _landmarks(self, gallery: Points) -> Points:
        return support_of(gallery, self.support(gallery))

    def _projected(self, gallery: Points) -> Points:
        """Return the gallery with Nystroem coordinates in place of its points."""

        def compute() -> Points:
            points = _coordinates_of(gallery, self._landmarks(gallery))
            return replace(
                gallery.take(slice(None)),
                store=points.store,
                indices=points.indices,
                representations=EVERY_REPRESENTATION,
            )

        return gallery.once(("coordinates", self.count), compute)


def blocks(count: int) -> list[slice]:
    """Cut `count` samples into blocks, whose Nystroem coordinates are computed together."""
    return slices(count, BLOCK)


def project(block: Points, landmarks: Points) -> Array:
    """Compute the Nystroem coordinates x = k K^-1/2 of a block of points, (block, landmarks).

    They are in half precision, and are scaled by `UNIT_IN_BYTES` like all coordinates.
    """

    def compute() -> Arrays:
        kernel = block.using(landmarks.representations).kernel(landmarks)
        return {"x": (UNIT_IN_BYTES * (kernel @ _whitening(landmarks))).astype(np.float16)}

    key = "coordinates", landmarks.store.key, landmarks.representations
    return block.store.remembered(key, compute)["x"]


def _coordinates_of(points: Points, landmarks: Points) -> Points:
    """Replace points with their Nystroem coordinates, in a new store."""
    rows: list[Array] = []
    for block in blocks(len(points)):
        rows.extend(project(points.subset(block), landmarks))
    return Points.of(PointStore(Vector(), [{COORDINATES: row[None]} for row in rows]))


def _whitening(landmarks: Points) -> Array:
    """Compute K^-1/2 from the landmarks' Gram matrix K, or fetch it from the cache."""

    def compute() -> Arrays:
        return {"root": whitening(landmarks.kernel(landmarks), LEAST_EIGENVALUE)}

    key = "whitening", landmarks.representations
    return landmarks.once(key, lambda: landmarks.store.remembered(key, compute))["root"]
