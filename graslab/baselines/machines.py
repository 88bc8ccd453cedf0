"""Classifiers on the projection kernel that score classes: an SVM, and sparse coding."""

import warnings

import numpy as np
from pydantic import PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.geometry.kernels import whitening
from graslab.steps import KernelClassifier, Points

LEAST_EIGENVALUE = 1e-7  # as a share of the largest


def one_against_the_rest(kernel: Array, labels: Array, penalty: float) -> Arrays:
    """Fit a one-against-the-rest SVM for each class, and return the weights and offsets."""
    from sklearn.svm import SVC

    classes = labels.max() + 1
    weights = np.zeros((len(labels), classes))
    offsets = np.zeros(classes)
    if classes == 1:  # there is no other class to separate it from
        return {"weights": weights, "offsets": offsets}
    for label in range(classes):
        machine = SVC(C=penalty, kernel="precomputed", class_weight="balanced", tol=1e-6)
        machine.fit(kernel, labels == label)
        weights[machine.support_, label] = machine.dual_coef_[0]
        offsets[label] = machine.intercept_[0]
    return {"weights": weights, "offsets": offsets}


def margins(kernel: Array, machines: Arrays) -> Array:
    """Return the decision value of each class's SVM for each probe, (probes, classes)."""
    return kernel @ machines["weights"] + machines["offsets"]


class SVM(KernelClassifier):
    """One-against-the-rest support vector machines. A class's distance is one minus its margin.

    Between subspaces the kernel is exp(-d^2 / w), with d the chordal distance
    (Jayasumana et al. 2015). Vectors have a Gaussian kernel already.

    Attributes:
        width: The kernel's w, in mean squared distances between two gallery samples.
        penalty: The machines' C, which is the cost of a sample within the margin.
    """

    scores_classes = True
    width: PositiveFloat = 1
    penalty: PositiveFloat = 100

    def fit(self, gallery: Points) -> Arrays:
        width = self.width * np.mean(1 - gallery.kernel(gallery)) or 1
        kernel = self._gaussian(gallery, gallery, width)
        machines = one_against_the_rest(kernel, gallery.labels, self.penalty)
        return machines | {"width": np.array(width)}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return 1 - margins(self._gaussian(probes, gallery, float(fitted["width"])), fitted)

    def _gaussian(self, points: Points, gallery: Points, width: float) -> Array:
        """Compute the Gaussian kernel between these points and the gallery."""
        kernel = points.kernel(gallery)
        has_vectors = any(factor.geometry == "vectors" for factor in gallery.layout)
        return kernel ** (1 / self.width) if has_vectors else np.exp((kernel - 1) / width)


class SparseCoding(KernelClassifier):
    """Grassmann sparse coding (Harandi et al. 2013), with the gallery as the dictionary.

    The code y minimises |XX' - sum y_j D_j D_j'|^2 + sparsity |y|_1, with projectors scaled to
    length 1. A class's distance is the residual of its own part of the code.

    Attributes:
        sparsity: The weight of the code's L1 norm in that sum.
    """

    scores_classes = True
    sparsity: PositiveFloat = 0.01

    def fit(self, gallery: Points) -> Arrays:
        k = gallery.kernel(gallery).astype(float)
        return {"atoms": k @ whitening(k, LEAST_EIGENVALUE)}  # their Gram matrix is K

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        k = probes.kernel(gallery)
        atoms = fitted["atoms"]
        codes = self.codes(k, atoms)
        squared_residuals = np.empty((len(k), gallery.labels.max() + 1))
        for label, column in enumerate(squared_residuals.T):
            own = gallery.labels == label
            y = codes[:, own]
            reconstruction = y @ atoms[own]
            column[:] = 1 - 2 * np.vecdot(y, k[:, own]) + np.sum(reconstruction**2, axis=1)
        return np.sqrt(squared_residuals.clip(min=0))

    def codes(self, k: Array, atoms: Array) -> Array:
        """Return each probe's sparse code over the gallery, (probes, gallery).

        This is an ordinary lasso, on vectors that have the inner products `k` with the atoms.
        """
        from sklearn.decomposition import sparse_encode

        if not atoms.size:
            return np.zeros_like(k)
        targets = k @ atoms / np.sum(atoms**2, axis=0)
        with warnings.catch_warnings(action="ignore"):  # duplicate atoms cause warnings
            return sparse_encode(targets, atoms, algorithm="lasso_lars", alpha=self.sparsity / 2)
