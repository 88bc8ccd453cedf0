"""Support vector machines on Harris points: the two rivals in figure 6.7."""

from itertools import product

import numpy as np
from pydantic import Field, PositiveFloat

from graslab.arrays import Array, Arrays
from graslab.baselines.machines import margins, one_against_the_rest
from graslab.baselines.words import features_of, learnt_words, nearest_words
from graslab.errors import UserError
from graslab.imaging.corners import GRADIENT_VALUES
from graslab.imaging.filters import standardise
from graslab.steps import Classifier, Points

# A feature holds its time, row and column, as fractions, and then two descriptors.
PLACE, DESCRIPTORS = slice(3), [slice(3, 3 + GRADIENT_VALUES), slice(3 + GRADIENT_VALUES, None)]
GRIDS = [(times, *space) for times in (1, 2, 3) for space in ((1, 1), (2, 2), (3, 1))]
CHANNELS = list(product(range(len(DESCRIPTORS)), GRIDS))
RIDGE = 0.01


class GridSVM(Classifier):
    """Counts of HOG words and HOF words in grids over space and time (Laptev et al. 2008).

    A channel is one descriptor in one grid. The kernel is exp(-sum of chi^2 / its mean) over the
    channels, which are added greedily while the gallery's cross-validated error falls.

    Attributes:
        words: The size of each descriptor's vocabulary.
        penalty: The machines' C, which is the cost of a sample within the margin.
    """

    fits = ("members",)
    scores_classes = True
    words: int = Field(1000, ge=1, le=10_000)
    penalty: PositiveFloat = 100

    def fit(self, gallery: Points) -> Arrays:
        bags = list(map(features_of, gallery))
        if bags[0].shape[1] <= DESCRIPTORS[1].start:
            raise UserError("'grid-svm' takes the histograms that 'harris-points' reads")
        fitted = {
            f"words {k}": learnt_words([bag[:, part] for bag in bags], self.words, gallery.seed)
            for k, part in enumerate(DESCRIPTORS)
        }
        coded = _coded(gallery, fitted)
        squares = np.array([self.chi_square(coded, coded, c) for c in range(len(CHANNELS))])
        widths = squares.mean(axis=(1, 2)).clip(min=1e-9)
        squares /= widths[:, None, None]
        channels = greedy_channels(squares, gallery.labels, gallery.groups)
        kernel = np.exp(-squares[channels].sum(axis=0))
        fitted |= {"coded": np.vstack(coded), "sizes": np.array(list(map(len, coded)))}
        fitted |= {"channels": channels, "widths": widths[channels]}
        return fitted | one_against_the_rest(kernel, gallery.labels, self.penalty)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return 1 - margins(np.exp(-self.dissimilarity(probes, gallery, fitted)), fitted)

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        asked = _coded(probes, fitted)
        known = np.split(fitted["coded"], fitted["sizes"].cumsum()[:-1])
        chosen = zip(fitted["channels"], fitted["widths"], strict=True)
        return np.sum([self.chi_square(asked, known, c) / width for c, width in chosen], axis=0)

    def chi_square(self, asked: list[Array], known: list[Array], channel: int) -> Array:
        """The sum of (x - y)^2 / (x + y) is 2 - 4 sum xy / (x + y), in which few bins count."""
        columns = np.column_stack([self.histogram(bag, channel) for bag in known])
        shared = []
        for histogram in (self.histogram(bag, channel) for bag in asked):
            x, y = histogram[histogram > 0], columns[histogram > 0]
            shared.append(x @ (y / (y + x[:, None])))
        return (2 - 4 * np.array(shared, float)).clip(min=0)

    def histogram(self, coded: Array, channel: int) -> Array:
        """The share of a bag's features that has each word in each cell."""
        descriptor, grid = CHANNELS[channel]
        cells = (coded[:, PLACE] * grid).astype(int).clip(0, np.subtract(grid, 1))
        words = coded[:, PLACE.stop + descriptor].astype(int)
        bins = np.ravel_multi_index((*cells.T, words), (*grid, self.words))
        counts = np.bincount(bins, minlength=np.prod(grid) * self.words)
        return (counts / len(coded)).astype(np.float32)


def greedy_channels(squares: Array, labels: Array, groups: Array) -> Array:
    """Of (channels, n, n) distances, those whose sum gives the kernel with the least error.

    The error is that of ridge regression, without each group in turn, which has a closed form.
    """
    targets = np.eye(labels.max() + 1)[labels]
    targets -= targets.mean(axis=0)
    is_together = np.equal.outer(groups, groups)

    def error(channels: list[int]) -> float:
        kernel = np.exp(-squares[channels].mean(axis=0))
        inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(labels)))
        return float(np.sum(np.linalg.solve(inverse * is_together, inverse @ targets) ** 2))

    chosen, least = list[int](), np.inf
    while errors := {c: error([*chosen, c]) for c in range(len(squares)) if c not in chosen}:
        best = min(errors, key=errors.__getitem__)
        if errors[best] >= least:
            break
        chosen, least = [*chosen, best], errors[best]
    return np.array(chosen)


def _coded(bags: Points, fitted: Arrays) -> list[Array]:
    """Each feature's place, and its word of each vocabulary: (features, 5) for each bag."""
    coded = []
    for bag in map(features_of, bags):
        words = [nearest_words(bag[:, p], fitted[f"words {k}"]) for k, p in enumerate(DESCRIPTORS)]
        coded.append(np.column_stack([bag[:, PLACE], *words]).astype(np.float32))
    return coded


class MatchingSVM(Classifier):
    """Support vector machines on the kernel of best matches (Schuldt, Laptev and Caputo 2004).

    Each feature finds its best match in the other bag, which is worth exp(-r (1 - correlation)).
    The kernel is the mean worth, averaged over both directions.

    Attributes:
        sharpness: The r of that formula.
        penalty: The machines' C, which is the cost of a sample within the margin.
    """

    fits = ("members",)
    scores_classes = True
    sharpness: PositiveFloat = 5
    penalty: PositiveFloat = 100

    def fit(self, gallery: Points) -> Arrays:
        return one_against_the_rest(self.kernel(gallery, gallery), gallery.labels, self.penalty)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return 1 - margins(self.kernel(probes, gallery), fitted)

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return 1 - self.kernel(probes, gallery)

    def kernel(self, bags: Points, gallery: Points) -> Array:
        return bags.once((self, gallery), lambda: self._kernel(bags, gallery))

    def _kernel(self, bags: Points, gallery: Points) -> Array:
        known = [standardise(features_of(bag)) for bag in gallery]
        sizes, features = np.array(list(map(len, known))), np.vstack(known)
        starts, kernel = sizes.cumsum() - sizes, []
        for bag in bags:
            correlations = standardise(features_of(bag)) @ features.T
            forth = self._worth(np.maximum.reduceat(correlations, starts, axis=1)).mean(axis=0)
            back = np.add.reduceat(self._worth(correlations.max(axis=0)), starts) / sizes
            kernel.append((forth + back) / 2)
        return np.array(kernel)

    def _worth(self, correlations: Array) -> Array:
        return np.exp(-self.sharpness * (1 - correlations.astype(float)))
