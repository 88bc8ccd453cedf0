"""Principal angles between spans in the feature space of a Gaussian kernel."""

from itertools import compress

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from graslab.arrays import Array, Arrays
from graslab.baselines.constrained import CLASS_WIDTH
from graslab.geometry import pairwise_distances
from graslab.geometry.bases import leading_bases
from graslab.geometry.kernels import whitening
from graslab.geometry.tiling import slices
from graslab.geometry.vectors import gaussian_kernel
from graslab.steps import Classifier, Points, evenly, rows_of
from graslab.steps.parameters import Side

SETS_AT_ONCE = 64
LEAST_EIGENVALUE = 1e-9  # as a share of the largest
# The same share for the classes' summed projectors, which come from a float32 kernel.
LEAST_OVERLAP = 1e-5
MOST_CLASS_MEMBERS = 400  # a class's subspace is fitted to at most this many members


class KernelMSM(Classifier):
    """The kernel mutual subspace method (Wolf and Shashua 2003).

    Each set is the span of its leading components in a Gaussian kernel's feature space. The
    distance is the root mean square of the sines of the principal angles between two spans.

    Attributes:
        dimension: The dimension of each span. It is at most the smallest gallery set's size.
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
        width = float(fitted["width"])
        dimension = int(fitted["dimension"])
        probe_spans = [(x, _components(x, width, dimension)) for x in rows_of(probes)]
        distances = np.empty((len(probes), len(gallery)))
        for batch in slices(len(gallery), SETS_AT_ONCE):
            sets = rows_of(gallery.take(batch))
            components = [_components(y, width, dimension) for y in sets]
            images = np.vstack(sets)
            ends = np.cumsum([len(y) for y in sets])[:-1]
            for row, (x, a) in zip(distances, probe_spans, strict=True):
                a_k = np.hsplit(a.T @ gaussian_kernel(x, images, width), ends)  # A'K for each set
                products = list(map(np.matmul, a_k, components))
                cosines = np.linalg.svdvals(np.stack(products))[:, : self.truncate]
                row[batch] = np.sqrt((1 - np.mean(cosines**2, axis=1)).clip(min=0))
        return distances


class KernelCMSM(KernelMSM):
    """The constrained mutual subspace method for image sets, in a Gaussian kernel's feature space.

    Each class's kernel components span a subspace. A set's members are projected on the classes'
    generalised difference subspace, and compared there by their leading span (Fukui, Stenger and
    Yamaguchi 2006).

    Attributes:
        drop: The share of the classes' common directions to remove.
    """

    truncate: PositiveInt | None = 3
    drop: float = Field(0.05, ge=0, lt=1)

    def fit(self, gallery: Points) -> Arrays:
        from scipy.linalg import block_diag

        fitted = super().fit(gallery)
        sets = rows_of(gallery)
        width = float(fitted["width"])
        dimension = int(fitted["dimension"])
        classes = []
        for label in np.unique(gallery.labels):
            members = np.vstack(list(compress(sets, gallery.labels == label)))
            classes.append(evenly(members, MOST_CLASS_MEMBERS))
        images = np.vstack(classes).astype(np.float32)
        bases = block_diag(*(_components(x, width, CLASS_WIDTH * dimension) for x in classes))
        overlaps = bases.T @ gaussian_kernel(images, images, width) @ bases
        directions = whitening(overlaps, LEAST_OVERLAP)  # the most common first
        difference = bases @ directions[:, int(self.drop * directions.shape[1]) :]
        fitted |= {"images": images, "difference": difference}
        return fitted | {"spans": self._spans(sets, fitted)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        spans = self._spans(rows_of(probes), fitted)
        return pairwise_distances(spans, fitted["spans"], "chordal", self.truncate)

    def _spans(self, sets: list[Array], fitted: Arrays) -> Array:
        """Project each set on the difference subspace, and return its leading basis there."""
        images = fitted["images"]
        width = float(fitted["width"])
        spans = []
        for batch in slices(len(sets), SETS_AT_ONCE):
            members = np.vstack(sets[batch])
            ends = np.cumsum(list(map(len, sets[batch])))[:-1]
            kernel = gaussian_kernel(members.astype(np.float32), images, width)
            projected = np.split(kernel @ fitted["difference"], ends)
            spans += [leading_bases(one_set.T, int(fitted["dimension"])) for one_set in projected]
        return np.array(spans)


def _components(members: Array, width: float, dimension: int) -> Array:
    """Return the coefficients A of a set's leading kernel components, (members, dimension).

    With K = VSV', A is V S^-1/2, so the mapped members times A are orthonormal. Zero columns pad a
    set of lower rank.
    """
    leading = whitening(gaussian_kernel(members, members, width), LEAST_EIGENVALUE)[:, :dimension]
    return np.pad(leading, ((0, 0), (0, dimension - leading.shape[1])))
