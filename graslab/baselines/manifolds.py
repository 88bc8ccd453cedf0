"""The manifold-manifold distance (section 2.5)."""

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.geometry.bases import ranks
from graslab.steps import Classifier, Points
from graslab.steps.parameters import Share

LEAST_CORRELATION = 1e-3  # so that its reciprocal is finite


class ManifoldDistance(Classifier):
    """The distance between the nearest linear patches of two sets (Wang et al. 2008).

    Two patches' exemplar distance is one over their exemplars' correlation. Their variation
    distance is one over the mean canonical correlation. The result is a weighted mean of the two,
    minus 1, so that it is 0 between copies.

    Attributes:
        variation: The weight of the variation distance.
    """

    fits = ("patches",)
    pairwise = True
    variation: Share = 0.5

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        points = list(gallery)
        bases = np.concatenate([point["bases"] for point in points])
        exemplars = np.concatenate([point["exemplars"] for point in points])
        starts = np.cumsum([0, *(len(point["bases"]) for point in points[:-1])])
        gallery_ranks = ranks(bases)
        columns = np.hstack(list(bases))
        distances = []
        for probe in probes:
            probe_bases = probe["bases"]
            products = np.hstack(list(probe_bases)).T @ columns
            products = products.reshape(len(probe_bases), probe_bases.shape[2], len(bases), -1)
            cosines = np.linalg.svdvals(products.swapaxes(1, 2))
            angle_counts = np.minimum.outer(ranks(probe_bases), gallery_ranks).clip(min=1)
            variation = 1 / (cosines.sum(axis=-1) / angle_counts).clip(LEAST_CORRELATION, 1)
            exemplar = 1 / (probe["exemplars"] @ exemplars.T).clip(LEAST_CORRELATION, 1)
            by_patch = self.variation * variation + (1 - self.variation) * exemplar - 1
            distances.append(np.minimum.reduceat(by_patch.min(axis=0), starts))
        return np.array(distances)
