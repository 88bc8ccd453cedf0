"""Support vector machines on Harris points: the two baselines in figure 6.7."""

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
PLACE = slice(3)
DESCRIPTORS = [slice(3, 3 + GRADIENT_VALUES), slice(3 + GRADIENT_VALUES, None)]
# A grid is its number of cells along time, rows and columns.
GRIDS = [(times, *space) for times, space in product((1, 2, 3), ((1, 1), (2, 2), (3, 1)))]
CHANNELS = list(product(range(len(DESCRIPTORS)), GRIDS))
RIDGE = 0.01


class GridSVM(Classifier):
    """SVMs on counts of HOG and HOF words, in grids over space and time (Laptev et al. 2008).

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
            raise UserError(
                "'grid-svm' needs the reader 'harris-points', with 'descriptor: histograms'"
            )
        fitted = {}
        for k, part in enumerate(DESCRIPTORS):
            descriptors = [bag[:, part] for bag in bags]
            fitted[f"words {k}"] = learnt_words(descriptors, self.words, gallery.seed)
        coded = _quantised(gallery, fitted)
        distances = np.array([self.chi_square(coded, coded, c) for c in range(len(CHANNELS))])
        widths = distances.mean(axis=(1, 2)).clip(min=1e-9)
        distances /= widths[:, None, None]
        channels = greedy_channels(distances, gallery.labels, gallery.groups)
        kernel = np.exp(-distances[channels].sum(axis=0))
        fitted |= {"coded": np.vstack(coded), "sizes": np.array(list(map(len, coded)))}
        fitted |= {"channels": channels, "widths": widths[channels]}
        return fitted | one_against_the_rest(kernel, gallery.labels, self.penalty)

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        return 1 - margins(np.exp(-self.dissimilarity(probes, gallery, fitted)), fitted)

    def dissimilarity(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        probe_bags = _quantised(probes, fitted)
        gallery_bags = np.split(fitted["coded"], fitted["sizes"].cumsum()[:-1])
        selected = zip(fitted["channels"], fitted["widths"], strict=True)
        return np.sum(
            [self.chi_square(probe_bags, gallery_bags, c) / width for c, width in selected], axis=0
        )

    def chi_square(self, asked: list[Array], known: list[Array], channel: int) -> Array:
        """Compute one channel's chi-square distances between two lists of quantised bags.

        The sum of (x - y)^2 / (x + y) equals 2 - 4 sum xy / (x + y), which needs only the few bins
        in which x is not zero.
        """
        columns = np.column_stack([self.histogram(bag, channel) for bag in known])
        shared = []
        for bag in asked:
            histogram = self.histogram(bag, channel)
            x, y = histogram[histogram > 0], columns[histogram > 0]
            shared.append(x @ (y / (y + x[:, None])))
        return (2 - 4 * np.array(shared, float)).clip(min=0)

    def histogram(self, coded: Array, channel: int) -> Array:
        """Compute a clip's normalised histogram of visual words in each cell of a space-time grid.

        `channel` is the index of a pair of a descriptor, HOG or HOF, and a grid.
        """
        descriptor, grid = CHANNELS[channel]
        cells = (coded[:, PLACE] * grid).astype(int).clip(0, np.subtract(grid, 1))
        words = coded[:, PLACE.stop + descriptor].astype(int)
        bins = np.ravel_multi_index((*cells.T, words), (*grid, self.words))
        counts = np.bincount(bins, minlength=np.prod(grid) * self.words)
        return (counts / len(coded)).astype(np.float32)


def greedy_channels(squares: Array, labels: Array, groups: Array) -> Array:
    """Select channels greedily while the cross-validated error falls, and return their indices.

    `squares` holds each channel's chi-square distances, (channels, n, n), and a selection's kernel
    is exp(-their mean). The error is that of kernel ridge regression with each group left out in
    turn, which has a closed form.
    """
    targets = np.eye(labels.max() + 1)[labels]
    targets -= targets.mean(axis=0)
    same_group = np.equal.outer(groups, groups)

    def error(channels: list[int]) -> float:
        kernel = np.exp(-squares[channels].mean(axis=0))
        inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(labels)))
        return float(np.sum(np.linalg.solve(inverse * same_group, inverse @ targets) ** 2))

    selected: list[int] = []
    least_error = np.inf
    while len(selected) < len(squares):
        errors = {c: error([*selected, c]) for c in range(len(squares)) if c not in selected}
        best = min(errors, key=errors.__getitem__)
        if errors[best] >= least_error:
            break
        selected.append(best)
        least_error = errors[best]
    return np.array(selected)


def _quantised(bags: Points, fitted: Arrays) -> list[Array]:
    """Replace each feature's two descriptors by their nearest words.

    Each bag becomes (features, 5): a feature's time, row and column, and its two words.
    """
    coded = []
    for bag in map(features_of, bags):
        words = [nearest_words(bag[:, p], fitted[f"words {k}"]) for k, p in enumerate(DESCRIPTORS)]
        coded.append(np.column_stack([bag[:, PLACE], *words]).astype(np.float32))
    return coded


class MatchingSVM(Classifier):
    """Support vector machines on the kernel of best matches (Schuldt, Laptev and Caputo 2004).

    Each feature finds its best match in the other bag, and scores exp(-r (1 - correlation)).
    The kernel is the mean score, averaged over both directions.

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
        """Return the matching kernel between these bags and the gallery, computing it once."""
        return bags.once((self, gallery), lambda: self._kernel(bags, gallery))

    def _kernel(self, bags: Points, gallery: Points) -> Array:
        gallery_bags = [standardise(features_of(bag)) for bag in gallery]
        sizes = np.array(list(map(len, gallery_bags)))
        features = np.vstack(gallery_bags)
        starts = sizes.cumsum() - sizes
        kernel = []
        for bag in bags:
            correlations = standardise(features_of(bag)) @ features.T
            best_matches = np.maximum.reduceat(correlations, starts, axis=1)
            forward = self._similarity(best_matches).mean(axis=0)
            backward = np.add.reduceat(self._similarity(correlations.max(axis=0)), starts) / sizes
            kernel.append((forward + backward) / 2)
        return np.array(kernel)

    def _similarity(self, correlations: Array) -> Array:
        return np.exp(-self.sharpness * (1 - correlations.astype(float)))
