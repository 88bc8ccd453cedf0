"""Logistic regression, which on a network's features is called a linear probe."""

import warnings

import numpy as np
from pydantic import PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.steps import Classifier, Points

PENALTIES = (1, 10, 0.1, 100, 0.01)
MOST_ITERATIONS = 1000


class Logistic(Classifier):
    """Multinomial logistic regression, by scikit-learn.

    Each feature is first standardised over the gallery. A class's distance is minus its log
    probability.

    Attributes:
        ridge: The L2 penalty, 1 / C. By default, cross-validation selects a power of ten
            from 0.01 to 100.
    """

    fits = ("vectors",)
    scores_classes = True
    ridge: PositiveFloat | None = None

    def penalties(self) -> tuple[float | None, ...]:
        return (None,) if self.ridge else PENALTIES

    def fit(self, gallery: Points) -> Arrays:
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler

        x, labels = gallery.only_factor(), gallery.labels
        if not labels.any():
            return {"weights": np.zeros((x.shape[1], 1)), "bias": np.zeros(1)}
        scaler = StandardScaler().fit(x)
        penalty = self.ridge or 1
        regression = LogisticRegression(C=1 / penalty, max_iter=MOST_ITERATIONS)
        # scikit-learn warns of many classes, and of slow convergence.
        with warnings.catch_warnings(action="ignore"):
            regression.fit(scaler.transform(x), labels)
        weights = (regression.coef_ / scaler.scale_).T
        bias = regression.intercept_ - scaler.mean_ @ weights
        if len(bias) == 1:  # with two classes, only the second's log odds are fitted
            weights = np.hstack([0 * weights, weights])
            bias = np.r_[0, bias]
        return {"weights": weights, "bias": bias}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        from scipy.special import log_softmax

        logits = probes.only_factor().astype(float) @ fitted["weights"] + fitted["bias"]
        return -log_softmax(logits, axis=1)
