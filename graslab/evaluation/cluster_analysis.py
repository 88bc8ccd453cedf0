"""Clustering samples and mapping them in two dimensions, from their distance matrix alone."""

import warnings
from itertools import combinations

import numpy as np
from threadpoolctl import threadpool_limits

from graslab.arrays import Array

MOST_GROUPS, LEAST_GROUP_SIZE = 60, 3  # limits that apply when the number of clusters is estimated
CLEAR_GAP = 1.5  # the least ratio of a link between separate clusters to any link within them
COPY_SHARE = 1e-3  # samples closer than this share of the longest link count as copies
REFERENCE_SETS = 20  # the number of uniform reference sets for the gap statistic
DEVIATIONS = 3  # the standard deviations by which real clusters must beat the reference sets
# Two clusters stay apart if the density between them falls below this share of that at their
# centres. The first applies if the gap statistic finds clusters, and the second otherwise.
VALLEY, DEEP_VALLEY = 0.5, 0.25
VALLEY_WIDTH = 0.15  # the bandwidth of the density, as a share of the distance between centres
LEAST_LINK = 0.1  # the share of a cluster's affinity that must go to another for them to merge
PERPLEXITY = 20
HEADROOM = 1.02  # keeps the greatest distance finite in `straightened`


def affinities(distances: Array) -> Array:
    """Convert distances to affinities, which are high for mutual near neighbours.

    Only the ranks of the distances are used, so their scale does not matter.
    """
    from scipy.stats import rankdata

    neighbours = max(3, round(np.log2(len(distances))))
    ranks = rankdata(distances, axis=1) - 1
    return np.exp(-(ranks + ranks.T) / (2 * neighbours)) + 1e-12


def group_count(affinity: Array) -> int:
    """Estimate the number of clusters by the eigengap heuristic (von Luxburg 2007).

    The estimate, at least 2, is where the spectrum of the normalised graph has its widest gap.
    """
    edges = affinity - np.diag(affinity.diagonal())
    scale = edges.sum(axis=1) ** -0.5
    spectrum = np.linalg.eigvalsh(edges * scale * scale[:, None])[::-1]
    most = int(np.clip(len(affinity) // LEAST_GROUP_SIZE, 2, MOST_GROUPS))
    gaps = -np.diff(spectrum[1 : most + 1])  # after the 2nd eigenvalue, after the 3rd, and so on
    return 2 + int(gaps.argmax())


def straightened(distances: Array) -> Array:
    """Undo the levelling off of a kernel's distances, which hides the gaps between groups.

    A Gaussian kernel puts points that are r apart at d, where d^2 = 2 - 2 exp(-r^2). This gives r.
    """
    ceiling = max(2, HEADROOM * distances.max() ** 2)
    return np.sqrt(-np.log1p(-(distances**2) / ceiling))


def groups_in(distances: Array, count: int | None, is_one_group: bool = False) -> Array:
    """Cluster the samples, and number the clusters from 1 in order of first appearance.

    Single linkage finds clusters that lie clearly apart, whatever their sizes. Without such gaps,
    spectral clustering is used. If `count` is None, the number of clusters is estimated, and
    spectral clusters with no density valley between them are merged.

    Args:
        is_one_group: Whether these samples already form one well-separated cluster, which only a
            deep valley should split.
    """
    groups = _single_linkage_clusters(distances, count)
    if groups is None:
        groups = _spectral_clusters(distances, count, is_one_group)
    elif count is None:  # each cluster may hold smaller ones
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            within = groups_in(distances[np.ix_(members, members)], None, is_one_group=True)
            groups[members] = groups.max() + within
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return 1 + np.argsort(np.argsort(firsts))[numbers]


def _single_linkage_clusters(distances: Array, count: int | None) -> Array | None:
    """Cut the single-linkage tree at its widest gap, or return None if that gap is not clear.

    If `count` is given, only the cut that leaves so many clusters is considered.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(distances) < 3:
        return None
    tree = linkage(distances[np.triu_indices(len(distances), 1)], "single")
    heights = tree[::-1, 2]  # cutting above the k-th leaves k + 1 groups
    most = count or min(MOST_GROUPS, len(distances) // 2)
    candidates = [count] if count else range(2, most + 1)
    counts = [k for k in candidates if 1 < k < len(distances)]
    copy_height = COPY_SHARE * heights[0]
    # Links between copies have almost no height, so `copy_height` is a floor for the divisor.
    gaps = {}
    for k in counts:
        if heights[k - 2] > copy_height:
            gaps[k] = heights[k - 2] / max(heights[k - 1], copy_height)
    if not gaps:
        return None
    best = max(gaps, key=gaps.__getitem__)
    if gaps[best] < CLEAR_GAP:
        return None
    groups = fcluster(tree, best, "maxclust")
    is_mostly_singletons = np.median(np.bincount(groups)[1:]) < 2
    return None if is_mostly_singletons and count is None else groups


def _spectral_clusters(distances: Array, count: int | None, is_one_group: bool) -> Array:
    """Cluster spectrally. If `count` is None, estimate it and then merge clusters that touch."""
    from sklearn.cluster import SpectralClustering

    if count is None and (len(distances) < 2 * LEAST_GROUP_SIZE or not distances.any()):
        return np.zeros(len(distances), int)
    affinity = affinities(distances)
    wanted = count or group_count(affinity)
    if wanted in (1, len(distances)):
        return np.arange(len(distances)) % wanted
    model = SpectralClustering(
        wanted, affinity="precomputed", assign_labels="cluster_qr", random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # it warns of a disconnected graph
        groups = model.fit_predict(affinity)
    if count:
        return groups
    is_clustered = not is_one_group and _is_clustered(distances, wanted)
    limits = (VALLEY, LEAST_LINK) if is_clustered else (DEEP_VALLEY, 0)
    return _merge_clusters(groups, distances**2, affinity - np.diag(affinity.diagonal()), *limits)


def _merge_clusters(
    groups: Array, squares: Array, edges: Array, valley: float, least_link: float
) -> Array:
    """Merge linked clusters that have no density valley between them, the most linked first.

    `squares` holds the squared distances, and `edges` the affinities with a zero diagonal.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    members = np.eye(groups.max() + 1)[groups]  # (samples, groups)
    to_groups = squares @ members / (members.sum(axis=0) - members).clip(min=1)
    between = members.T @ edges @ members
    links = between / np.minimum.outer(between.sum(axis=0), between.sum(axis=0))
    for a, b in sorted(combinations(range(len(links)), 2), key=lambda pair: -links[pair]):
        places = to_groups[:, a] - to_groups[:, b]  # along the line through their centres
        if (
            links[a, b] >= least_link
            and _valley_ratio(places[groups == a], places[groups == b]) >= valley
        ):
            return _merge_clusters(
                np.where(groups == b, a, groups), squares, edges, valley, least_link
            )
    return groups


def _valley_ratio(first: Array, second: Array) -> float:
    """Divide the least density between two clusters on a line by that at the sparser centre."""
    places = (np.concatenate([first, second]) - first.mean()) / (second.mean() - first.mean())
    offsets = np.subtract.outer(np.linspace(0, 1, 11), places)
    density = np.exp(-((offsets / VALLEY_WIDTH) ** 2) / 2).sum(axis=1)
    return density[2:-2].min() / min(density[0], density[-1])


def _is_clustered(distances: Array, count: int) -> bool:
    """Tell whether k-means fits the samples better than uniform data with the same spread.

    This is the gap statistic (Tibshirani et al. 2001), on coordinates from classical scaling.
    """
    from scipy.linalg import eigh
    from sklearn.cluster import KMeans

    def unexplained(points: Array) -> float:
        with warnings.catch_warnings(action="ignore"):  # it warns of duplicate points
            within = KMeans(count, n_init=3, random_state=0).fit(points).inertia_
        return np.log(within / np.sum((points - points.mean(axis=0)) ** 2) + 1e-12)

    squares = distances**2
    size = len(distances)
    gram = (squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()) / 2
    axes = min(size - 1, 2 * count)
    variances, directions = eigh(gram, subset_by_index=[size - axes, size - 1])
    spreads = np.sqrt(variances.clip(min=0))
    clouds = np.random.default_rng(0).uniform(size=(REFERENCE_SETS, size, axes))
    by_chance = [
        unexplained(np.linalg.qr(cloud - cloud.mean(axis=0))[0] * spreads) for cloud in clouds
    ]
    limit = np.mean(by_chance) - DEVIATIONS * np.std(by_chance)
    return bool(unexplained(directions * spreads) < limit)


def plane_map(distances: Array) -> Array:
    """Embed the samples in the plane by t-SNE, and return their coordinates, (samples, 2)."""
    from sklearn.manifold import TSNE

    perplexity = min(PERPLEXITY, (len(distances) - 1) / 3)
    model = TSNE(metric="precomputed", init="random", perplexity=perplexity, random_state=0)
    with threadpool_limits(1, "openmp"):  # on a busy machine, its threads wait for each other
        return model.fit_transform(distances)
