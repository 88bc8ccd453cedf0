"""A bag of local features as counts of visual words, which the gallery's features define."""

import warnings
from math import ceil

import numpy as np
from pydantic import Field, PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.baselines.distances import chi_square
from graslab.baselines.machines import margins, one_against_the_rest
from graslab.geometry.vectors import euclidean
from graslab.steps import Classifier, Points

MOST_FEATURES = 20_000  # that words are learnt from
K_MEANS_STEPS = 10
EM_STEPS, EM_STARTS = 100, 3
TINY = 1e-300  # in place of zero, under a logarithm or a fraction


class BagOfWords(Classifier):
    """Words are the centres of a k-means clustering.

    Attributes:
        words: The size of the vocabulary.
    """

    fits = ("members",)
    scores_classes = True
    words: int = Field(500, ge=1, le=10_000)

    def vocabulary(self, gallery: Points) -> Arrays:
        """The `words`, and the gallery's `histograms` of them."""
        words = learnt_words(list(map(features_of, gallery)), self.words, gallery.seed)
        return {"words": words, "histograms": histograms(gallery, words)}

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return euclidean(histograms(probes, fitted["words"]), fitted["histograms"])


class WordSVM(BagOfWords):
    """Support vector machines on the kernel exp(-chi^2 / its mean) (Laptev et al. 2008).

    Attributes:
        penalty: The machines' C, which is the cost of a sample within the margin.
    """

    penalty: PositiveFloat = 100

    def fit(self, gallery: Points) -> Arrays:
        fitted = self.vocabulary(gallery)
        squares = chi_square(fitted["histograms"], fitted["histograms"])
        width = np.array(squares.mean() or 1)
        machines = one_against_the_rest(np.exp(-squares / width), gallery.labels, self.penalty)
        return fitted | machines | {"width": width}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        squares = chi_square(histograms(probes, fitted["words"]), fitted["histograms"])
        return 1 - margins(np.exp(-squares / fitted["width"]), fitted)


class PLSA(BagOfWords):
    """Probabilistic latent semantic analysis (Niebles, Wang and Fei-Fei 2008).

    Topics are learnt without labels, and then named by the gallery. A class's distance is one
    less its chance, summed over the probe's topics.

    Attributes:
        topics: How many topics each class has. The paper has one, which suits only a few distinct
            classes.
    """

    topics: int = Field(2, ge=1, le=100)

    def fit(self, gallery: Points) -> Arrays:
        fitted, random = self.vocabulary(gallery), np.random.default_rng(gallery.seed)
        counts, indicators = fitted["histograms"], np.eye(gallery.labels.max() + 1)[gallery.labels]
        shape = EM_STARTS, self.topics * indicators.shape[1], counts.shape[1]
        tries = [mixtures(counts, start, learn=True) for start in random.uniform(1, 2, shape)]
        likelihoods = [np.sum(counts * np.log(mixed @ topics + TINY)) for mixed, topics in tries]
        mixed, topics = tries[np.argmax(likelihoods)]
        class_given_topic = _shares(mixed.T @ (indicators / indicators.sum(axis=0)))
        return fitted | {"topics": topics, "names": class_given_topic}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        mixed, _ = mixtures(histograms(probes, fitted["words"]), fitted["topics"], learn=False)
        return 1 - mixed @ fitted["names"]


def mixtures(counts: Array, topics: Array, learn: bool) -> tuple[Array, Array]:
    """Expectation maximisation of P(word | bag) = sum P(topic | bag) P(word | topic)."""
    mixed, topics = _shares(np.ones((len(counts), len(topics)))), _shares(topics)
    for _ in range(EM_STEPS):
        ratios = counts / (mixed @ topics + 1e-30)
        learnt = _shares(topics * (mixed.T @ ratios)) if learn else topics
        mixed, topics = _shares(mixed * (ratios @ topics.T)), learnt
    return mixed, topics


def learnt_words(bags: list[Array], count: int, seed: int) -> Array:
    """At most `count` centres of a k-means clustering, of an equal share of each bag's features."""
    from sklearn.cluster import KMeans

    random, share = np.random.default_rng(seed), ceil(MOST_FEATURES / len(bags))
    features = np.vstack([random.permutation(bag)[:share] for bag in bags])
    count = min(count, len(features))
    model = KMeans(count, init="random", n_init=1, max_iter=K_MEANS_STEPS, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # of features that are copies
        return model.fit(features).cluster_centers_


def nearest_words(features: Array, words: Array) -> Array:
    """The nearest w to x has the most x'w - |w|^2 / 2."""
    return (features @ words.T - np.vecdot(words, words) / 2).argmax(axis=1)


def histograms(bags: Points, words: Array) -> Array:
    """(bags, words): the share of each bag's features that is nearest to each word."""
    nearest = (nearest_words(features_of(bag), words) for bag in bags)
    return _shares(np.array([np.bincount(own, minlength=len(words)) for own in nearest], float))


def features_of(bag: Arrays) -> Array:
    members = bag["members"]
    return members.reshape(len(members), -1).astype(np.float32)


def _shares(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True).clip(min=TINY)
