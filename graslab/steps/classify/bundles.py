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
    """A nearest-neighbour classifier of subspaces, in the tangent spaces at the gallery's mean.

    Each of a sample's subspaces is mapped to the tangent space at the chordal mean of the gallery's
    corresponding subspaces. The score is the Euclidean distance over all those tangent vectors
    (section 7.2 of Lui's dissertation).
    """

    fits = ("subspaces",)

    def fit(self, gallery: Points) -> Arrays:
        fitted = {}
        for factor, bases in enumerate(each_basis(gallery.factors())):
            pole = chordal_mean(bases)
            fitted[f"pole {factor}"] = pole
            fitted[f"tangents {factor}"] = unchecked_log(pole, bases).astype(np.float32)
        return fitted

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        by_factor = []
        for factor, bases in enumerate(each_basis(probes.factors())):
            tangents = unchecked_log(fitted[f"pole {factor}"], bases)
            by_factor.append(euclidean(tangents, fitted[f"tangents {factor}"]))
        return np.linalg.norm(by_factor, axis=0)


def chordal_mean(bases: Array) -> Array:
    """Compute the chordal mean, (n, p), of a stack of bases, (count, n, p).

    It is spanned by the leading eigenvectors of the sum of their projectors.
    """
    columns = np.hstack(list(bases)).astype(float)
    p = bases.shape[2]
    if columns.shape[1] < len(columns):
        return leading_bases(columns, p)
    return np.linalg.eigh(columns @ columns.T).eigenvectors[:, ::-1][:, :p]
