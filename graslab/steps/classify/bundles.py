"""Tangent bundles on a product of Grassmann manifolds (the dissertation's section 7.2)."""

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.geometry.bases import leading_bases
from graslab.geometry.grassmann import unchecked_log
from graslab.geometry.vectors import euclidean
from graslab.steps.classifier import Classifier
from graslab.steps.kernels import each_basis
from graslab.steps.points import Points


class TangentBundle(Classifier):
    """The nearest sample in one tangent space for each factor, at the gallery's chordal mean."""

    fits = ("subspaces",)

    def fit(self, gallery: Points) -> Arrays:
        fitted = {}
        for factor, bases in enumerate(each_basis(gallery.factors())):
            fitted[f"pole {factor}"] = pole = chordal_mean(bases)
            fitted[f"tangents {factor}"] = unchecked_log(pole, bases).astype(np.float32)
        return fitted

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        by_factor = [
            euclidean(unchecked_log(fitted[f"pole {factor}"], bases), fitted[f"tangents {factor}"])
            for factor, bases in enumerate(each_basis(probes.factors()))
        ]
        return np.linalg.norm(by_factor, axis=0)


def chordal_mean(bases: Array) -> Array:
    """The leading eigenvectors of the summed projectors: (count, n, p) -> (n, p)."""
    columns, p = np.hstack(list(bases)).astype(float), bases.shape[2]
    if columns.shape[1] < len(columns):
        return leading_bases(columns, p)
    return np.linalg.eigh(columns @ columns.T).eigenvectors[:, ::-1][:, :p]
