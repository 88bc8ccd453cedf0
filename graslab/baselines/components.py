"""Eigenfaces and Fisherfaces."""

import numpy as np
from pydantic import PositiveInt

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.vectors import euclidean
from graslab.steps import Classifier, Points


class PCA(Classifier):
    """Nearest neighbour after PCA of the gallery, or eigenfaces (Turk and Pentland 1991).

    Attributes:
        components: How many principal components to keep.
    """

    fits = ("vectors",)
    components: PositiveInt = 100

    def fit(self, gallery: Points) -> Arrays:
        return {"projection": _principal_axes(_vectors(gallery), self.components)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        projection = fitted["projection"]
        return euclidean(_vectors(probes) @ projection, _vectors(gallery) @ projection)


class LDA(PCA):
    """Nearest neighbour after PCA and then LDA, or Fisherfaces (Belhumeur et al. 1997)."""

    def fit(self, gallery: Points) -> Arrays:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        x = _vectors(gallery)
        classes = gallery.labels.max() + 1
        if not 1 < classes < len(x):
            raise UserError(
                "LDA needs two classes, and more than one gallery sample in at least one class"
            )
        principal = _principal_axes(x, min(self.components, len(x) - classes))
        discriminant = LinearDiscriminantAnalysis().fit(x @ principal, gallery.labels)
        return {"projection": principal @ discriminant.scalings_[:, : classes - 1]}


def _vectors(points: Points) -> Array:
    return points.only_factor().astype(float)


def _principal_axes(x: Array, components: int) -> Array:
    """Return the leading principal axes of the rows of `x`, as columns."""
    from sklearn import decomposition

    with np.errstate(all="ignore"):  # one sample has no variance to divide by
        return decomposition.PCA(min(components, *x.shape), svd_solver="full").fit(x).components_.T
