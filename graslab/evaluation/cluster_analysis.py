"""Groups and a map, from distances alone."""

import warnings
from itertools import combinations

import numpy as np
from threadpoolctl import threadpool_limits

from graslab.arrays import Array

MOST_GROUPS, LEAST_GROUP_SIZE = 60, 3  # where their number is chosen
CLEAR_GAP = 1.5  # groups lie apart if the step between them is so many times any step within them
COPY_SHARE = 1e-3  # of the widest step; samples that are nearer are copies, but for rounding
CLOUDS, DEVIATIONS = 20, 3  # that stand for chance; and by which real groups must beat them
# Two groups stay apart if the density between them falls below this share of that at their centres.
VALLEY, DEEP_VALLEY = 0.5, 0.25  # where the samples are tighter than chance makes; and where not
VALLEY_WIDTH = 0.15  # of the way from one centre to the other, over which density is smoothed
LEAST_LINK = 0.1  # the share of a group's affinity that goes to another, if they are one cloud
PERPLEXITY = 20
HEADROOM = 1.02  # keeps the greatest distance finite when it is straightened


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


def straightened(distances: Array) -> Array:
    """Undo the levelling off of a kernel's distances, which hides the gaps between groups.

    A Gaussian kernel puts points that are r apart at d, where d^2 = 2 - 2 exp(-r^2). This gives r.
    """
    ceiling = max(2, HEADROOM * distances.max() ** 2)
    return np.sqrt(-np.log1p(-(distances**2) / ceiling))


def groups_in(distances: Array, count: int | None, is_one_group: bool = False) -> Array:
    """A group for each sample, numbered from 1 in the order in which they first appear.

    Groups that lie clearly apart are found whatever their sizes. Without such gaps, they come
    from spectral clustering; and unless told their number, it joins the parts of one cloud again.

    Args:
        is_one_group: Whether they lie apart from all others, so that only a deep valley parts them.
    """
    groups = _apart(distances, count)
    if groups is None:
        groups = _spectral(distances, count, is_one_group)
    elif count is None:  # each of these may hold more groups
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            within = groups_in(distances[np.ix_(members, members)], None, is_one_group=True)
            groups[members] = groups.max() + within
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return 1 + np.argsort(np.argsort(firsts))[numbers]


def _apart(distances: Array, count: int | None) -> Array | None:
    """The groups that single linkage leaves at its widest gap, if that is a clear one."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(distances) < 3:
        return None
    tree = linkage(distances[np.triu_indices(len(distances), 1)], "single")
    heights = tree[::-1, 2]  # cutting above the k-th leaves k + 1 groups
    most = count or min(MOST_GROUPS, len(distances) // 2)
    counts = [k for k in ([count] if count else range(2, most + 1)) if 1 < k < len(distances)]
    copies = COPY_SHARE * heights[0]
    # Below the cut, groups of nothing but copies are as tight as can be.
    gaps = {
        k: heights[k - 2] / max(heights[k - 1], copies) for k in counts if heights[k - 2] > copies
    }
    if not gaps or gaps[best := max(gaps, key=gaps.__getitem__)] < CLEAR_GAP:
        return None
    groups = fcluster(tree, best, "maxclust")
    is_mostly_strays = np.median(np.bincount(groups)[1:]) < 2
    return None if is_mostly_strays and count is None else groups


def _spectral(distances: Array, count: int | None, is_one_group: bool) -> Array:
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
    with warnings.catch_warnings(action="ignore"):  # of groups that lie wholly apart
        groups = model.fit_predict(affinity)
    if count:
        return groups
    is_clustered = not is_one_group and _is_clustered(distances, wanted)
    limits = (VALLEY, LEAST_LINK) if is_clustered else (DEEP_VALLEY, 0)
    return _joined(groups, distances**2, affinity - np.diag(affinity.diagonal()), *limits)


def _joined(groups: Array, squares: Array, edges: Array, valley: float, least_link: float) -> Array:
    """Join groups that are linked and have no valley between them, the most linked first."""
    groups = np.unique(groups, return_inverse=True)[1]
    members = np.eye(groups.max() + 1)[groups]  # (samples, groups)
    to_groups = squares @ members / (members.sum(axis=0) - members).clip(min=1)
    between = members.T @ edges @ members
    links = between / np.minimum.outer(between.sum(axis=0), between.sum(axis=0))
    for a, b in sorted(combinations(range(len(links)), 2), key=lambda pair: -links[pair]):
        places = to_groups[:, a] - to_groups[:, b]  # along the line through their centres
        if links[a, b] >= least_link and _dip(places[groups == a], places[groups == b]) >= valley:
            return _joined(np.where(groups == b, a, groups), squares, edges, valley, least_link)
    return groups


def _dip(first: Array, second: Array) -> float:
    """The least density between two groups on a line, over that at the sparser one's centre."""
    places = (np.concatenate([first, second]) - first.mean()) / (second.mean() - first.mean())
    offsets = np.subtract.outer(np.linspace(0, 1, 11), places)
    density = np.exp(-((offsets / VALLEY_WIDTH) ** 2) / 2).sum(axis=1)
    return density[2:-2].min() / min(density[0], density[-1])


def _is_clustered(distances: Array, count: int) -> bool:
    """Whether k-means explains more of the samples than of even clouds with their spread.

    This is the gap statistic (Tibshirani et al. 2001), on coordinates from classical scaling.
    """
    from scipy.linalg import eigh
    from sklearn.cluster import KMeans

    def unexplained(points: Array) -> float:
        with warnings.catch_warnings(action="ignore"):  # of copies
            within = KMeans(count, n_init=3, random_state=0).fit(points).inertia_
        return np.log(within / np.sum((points - points.mean(axis=0)) ** 2) + 1e-12)

    squares, size = distances**2, len(distances)
    gram = (squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()) / 2
    axes = min(size - 1, 2 * count)
    variances, directions = eigh(gram, subset_by_index=[size - axes, size - 1])
    spreads = np.sqrt(variances.clip(min=0))
    clouds = np.random.default_rng(0).uniform(size=(CLOUDS, size, axes))
    by_chance = [
        unexplained(np.linalg.qr(cloud - cloud.mean(axis=0))[0] * spreads) for cloud in clouds
    ]
    limit = np.mean(by_chance) - DEVIATIONS * np.std(by_chance)
    return bool(unexplained(directions * spreads) < limit)


def plane_map(distances: Array) -> Array:
    """(samples, 2), by t-SNE."""
    from sklearn.manifold import TSNE

    perplexity = min(PERPLEXITY, (len(distances) - 1) / 3)
    model = TSNE(metric="precomputed", init="random", perplexity=perplexity, random_state=0)
    with threadpool_limits(1, "openmp"):  # on a busy machine, its threads wait for each other
        return model.fit_transform(distances)
