"""Bag-of-visual-words classifiers, whose vocabulary is fitted to the gallery's local features."""

import warnings
from math import ceil

import numpy as np
from pydantic import Field, PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.baselines.distances import chi_square
from graslab.baselines.machines import margins, one_against_the_rest
from graslab.geometry.vectors import euclidean
from graslab.steps import Classifier, Points

MOST_FEATURES = 20_000  # about this many features are sampled for k-means
K_MEANS_STEPS = 10
EM_STEPS, EM_STARTS = 100, 3
TINY = 1e-300  # in place of zero, under a logarithm or a fraction


class BagOfWords(Classifier):
    """The base of classifiers on histograms of visual words, which are centres from k-means.

    Attributes:
        words: The size of the vocabulary.
    """

    fits = ("members",)
    scores_classes = True
    words: int = Field(500, ge=1, le=10_000)

    def vocabulary(self, gallery: Points) -> Arrays:
        """Fit the vocabulary, and return its `words` with the gallery's `histograms` of them."""
        words = learnt_words(list(map(features_of, gallery)), self.words, gallery.seed)
        return {"words": words, "histograms": histograms(gallery, words)}

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return euclidean(histograms(probes, fitted["words"]), fitted["histograms"])


class WordSVM(BagOfWords):
    """Support vector machines on histograms of visual words (Laptev et al. 2008).

    The kernel is exp(-chi^2 / its mean over the gallery).

    Attributes:
        penalty: The machines' C, which is the cost of a sample within the margin.
    """

    penalty: PositiveFloat = 100

    def fit(self, gallery: Points) -> Arrays:
        fitted = self.vocabulary(gallery)
        distances = chi_square(fitted["histograms"], fitted["histograms"])
        width = np.array(distances.mean() or 1)
        machines = one_against_the_rest(np.exp(-distances / width), gallery.labels, self.penalty)
        return fitted | machines | {"width": width}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        distances = chi_square(histograms(probes, fitted["words"]), fitted["histograms"])
        return 1 - margins(np.exp(-distances / fitted["width"]), fitted)


class PLSA(BagOfWords):
    """Probabilistic latent semantic analysis (Niebles, Wang and Fei-Fei 2008).

    Topics are fitted without labels. The gallery's labels then give the probability of each class
    in each topic. A class's distance is one minus its probability, summed over the probe's topics.

    Attributes:
        topics: How many topics each class has. The paper has one, which suits only a few distinct
            classes.
    """

    topics: int = Field(2, ge=1, le=100)

    def fit(self, gallery: Points) -> Arrays:
        fitted = self.vocabulary(gallery)
        random = np.random.default_rng(gallery.seed)
        counts = fitted["histograms"]
        indicators = np.eye(gallery.labels.max() + 1)[gallery.labels]
        shape = EM_STARTS, self.topics * indicators.shape[1], counts.shape[1]
        runs = [mixtures(counts, start, learn=True) for start in random.uniform(1, 2, shape)]
        likelihoods = [np.sum(counts * np.log(mixed @ topics + TINY)) for mixed, topics in runs]
        mixed, topics = runs[np.argmax(likelihoods)]
        class_given_topic = _normalise_rows(mixed.T @ (indicators / indicators.sum(axis=0)))
        return fitted | {"topics": topics, "names": class_given_topic}

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        mixed, _ = mixtures(histograms(probes, fitted["words"]), fitted["topics"], learn=False)
        return 1 - mixed @ fitted["names"]


def mixtures(counts: Array, topics: Array, learn: bool) -> tuple[Array, Array]:
    """Run EM for pLSA, and return P(topic | bag) and P(word | topic).

    The model is P(word | bag) = sum P(topic | bag) P(word | topic). `topics` is the starting value
    of P(word | topic), which is updated only if `learn` is true.
    """
    mixed = _normalise_rows(np.ones((len(counts), len(topics))))
    topics = _normalise_rows(topics)
    for _ in range(EM_STEPS):
        ratios = counts / (mixed @ topics + 1e-30)
        new_topics = _normalise_rows(topics * (mixed.T @ ratios)) if learn else topics
        mixed = _normalise_rows(mixed * (ratios @ topics.T))
        topics = new_topics
    return mixed, topics


def learnt_words(bags: list[Array], count: int, seed: int) -> Array:
    """Fit a vocabulary of at most `count` words by k-means, and return its centres.

    The features are sampled at random, with the same limit for every bag.
    """
    from sklearn.cluster import KMeans

    random = np.random.default_rng(seed)
    per_bag = ceil(MOST_FEATURES / len(bags))
    features = np.vstack([random.permutation(bag)[:per_bag] for bag in bags])
    count = min(count, len(features))
    model = KMeans(count, init="random", n_init=1, max_iter=K_MEANS_STEPS, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # duplicate features cause warnings
        return model.fit(features).cluster_centers_


def nearest_words(features: Array, words: Array) -> Array:
    """Return the index of each feature's nearest word.

    The nearest word w to a feature x maximises x'w - |w|^2 / 2.
    """
    return (features @ words.T - np.vecdot(words, words) / 2).argmax(axis=1)


def histograms(bags: Points, words: Array) -> Array:
    """Return the share of each bag's features that is nearest to each word, (bags, words)."""
    nearest = (nearest_words(features_of(bag), words) for bag in bags)
    counts = [np.bincount(indices, minlength=len(words)) for indices in nearest]
    return _normalise_rows(np.array(counts, float))


def features_of(bag: Arrays) -> Array:
    """Return a bag's local features as the rows of a float32 matrix."""
    members = bag["members"]
    return members.reshape(len(members), -1).astype(np.float32)


def _normalise_rows(rows: Array) -> Array:
    """Scale each row to sum to 1. A row of zeros stays zero."""
    return rows / rows.sum(axis=1, keepdims=True).clip(min=TINY)
