"""The manifold-manifold distance (section 2.5)."""

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.geometry.bases import ranks
from graslab.steps import Classifier, Points
from graslab.steps.parameters import Share

LEAST_CORRELATION = 1e-3  # so that its reciprocal is finite


class ManifoldDistance(Classifier):
    """The distance between the nearest two linear patches (Wang et al. 2008).

    Their exemplar distance is one over the exemplars' correlation. Their variation distance is one
    over the mean canonical correlation. A weighted mean of the two, less 1, is 0 between copies.

    Attributes:
        variation: The weight of the variation distance.
    """

    fits = ("patches",)
    pairwise = True
    variation: Share = 0.5

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        points = list(gallery)
        bases, exemplars = (np.concatenate([p[k] for p in points]) for k in ("bases", "exemplars"))
        starts = np.cumsum([0, *(len(point["bases"]) for point in points[:-1])])
        known_ranks, columns, distances = ranks(bases), np.hstack(list(bases)), []
        for probe in probes:
            own = probe["bases"]
            products = (np.hstack(list(own)).T @ columns).reshape(
                len(own), own.shape[2], len(bases), -1
            )
            cosines = np.linalg.svdvals(products.swapaxes(1, 2))
            angles = np.minimum.outer(ranks(own), known_ranks).clip(min=1)
            variation = 1 / (cosines.sum(axis=-1) / angles).clip(LEAST_CORRELATION, 1)
            exemplar = 1 / (probe["exemplars"] @ exemplars.T).clip(LEAST_CORRELATION, 1)
            by_patch = self.variation * variation + (1 - self.variation) * exemplar - 1
            distances.append(np.minimum.reduceat(by_patch.min(axis=0), starts))
        return np.array(distances)
