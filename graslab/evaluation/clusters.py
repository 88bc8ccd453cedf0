"""Groups and a map, from distances alone."""

import warnings

import numpy as np

from graslab.arrays import Array

MOST_GROUPS, LEAST_GROUP_SIZE = 60, 3  # where their number is chosen
PERPLEXITY = 20


def affinities(distances: Array) -> Array:
    """High where each of two samples is among the other's nearest, in any unit of distance."""
    from scipy.stats import rankdata

    neighbours = max(3, round(np.log2(len(distances))))
    ranks = rankdata(distances, axis=1) - 1
    return np.exp(-(ranks + ranks.T) / (2 * neighbours)) + 1e-12


def group_count(affinity: Array) -> int:
    """Where the spectrum of the normalised graph has its widest gap (von Luxburg 2007)."""
    edges = affinity - np.diag(affinity.diagonal())
    scale = edges.sum(axis=1) ** -0.5
    spectrum = np.linalg.eigvalsh(edges * scale * scale[:, None])[::-1]
    most = int(np.clip(len(affinity) // LEAST_GROUP_SIZE, 2, MOST_GROUPS))
    gaps = -np.diff(spectrum[1 : most + 1])  # after the 2nd eigenvalue, after the 3rd, and so on
    return 2 + int(gaps.argmax())


def spectral_groups(distances: Array, count: int | None) -> Array:
    """A group for each sample, numbered from 1 in the order in which they first appear."""
    from sklearn.cluster import SpectralClustering

    affinity = affinities(distances)
    count = count or group_count(affinity)
    if count in (1, len(distances)):
        return 1 + np.arange(len(distances)) % count
    model = SpectralClustering(
        count, affinity="precomputed", assign_labels="cluster_qr", random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # of groups that lie wholly apart
        _, firsts, groups = np.unique(
            model.fit_predict(affinity), return_index=True, return_inverse=True
        )
    return 1 + np.argsort(np.argsort(firsts))[groups]


def plane_map(distances: Array) -> Array:
    """(samples, 2), by t-SNE."""
    from sklearn.manifold import TSNE

    perplexity = min(PERPLEXITY, (len(distances) - 1) / 3)
    model = TSNE(metric="precomputed", init="random", perplexity=perplexity, random_state=0)
    return model.fit_transform(distances)
