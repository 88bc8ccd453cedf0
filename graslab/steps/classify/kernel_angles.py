"""Principal angles between spans in the feature space of a Gaussian kernel."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.geometry.tiling import slices
from graslab.geometry.vectors import gaussian_kernel
from graslab.steps.classifier import Classifier
from graslab.steps.embed.plain import rows_of
from graslab.steps.parameters import Side
from graslab.steps.points import Points

SETS_AT_ONCE = 64
LEAST_EIGENVALUE = 1e-9  # as a share of the largest


class KernelMSM(Classifier):
    """Principal angles between the sets' leading kernel components (Wolf and Shashua 2003).

    The distance is the root mean square of their sines.

    Attributes:
        dimension: Of each span, and at most the smallest gallery set's size.
        truncate: How many of the smallest angles count; by default, all.
        width: w in exp(-|x - y|^2 / w), in mean squared distances between two gallery images.
    """

    fits = ("members",)
    dimension: Side = 10
    truncate: PositiveInt | None = None
    width: PositiveFloat = 4

    def fit(self, gallery: Points) -> Arrays:
        sets = rows_of(gallery)
        centre = np.mean([x.mean(axis=0) for x in sets], axis=0)
        spread = 2 * np.mean([np.sum((x - centre) ** 2) / len(x) for x in sets])
        dimension = min(self.dimension, *map(len, sets))
        return {"width": np.array(self.width * spread or 1), "dimension": np.array(dimension)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        width, dimension = float(fitted["width"]), int(fitted["dimension"])
        asked = [(x, _components(x, width, dimension)) for x in rows_of(probes)]
        distances = np.empty((len(probes), len(gallery)))
        for some in slices(len(gallery), SETS_AT_ONCE):
            sets = rows_of(gallery.take(some))
            components = [_components(y, width, dimension) for y in sets]
            images, ends = np.vstack(sets), np.cumsum([len(y) for y in sets])[:-1]
            for row, (x, a) in zip(distances, asked, strict=True):
                a_k = np.hsplit(a.T @ gaussian_kernel(x, images, width), ends)  # A'K for each set
                products = list(map(np.matmul, a_k, components))
                cosines = np.linalg.svdvals(np.stack(products))[:, : self.truncate]
                row[some] = np.sqrt((1 - np.mean(cosines**2, axis=1)).clip(min=0))
        return distances


def _components(members: Array, width: float, dimension: int) -> Array:
    """A = V S^-1/2 of K = VSV', so that the mapped members times A are orthonormal."""
    values, vectors = np.linalg.eigh(gaussian_kernel(members, members, width))
    values, vectors = values[::-1][:dimension], vectors[:, ::-1][:, :dimension]
    scaled = vectors / np.sqrt(np.where(values > LEAST_EIGENVALUE * values[0], values, np.inf))
    return np.pad(scaled, ((0, 0), (0, dimension - len(values))))
