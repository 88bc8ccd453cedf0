"""Grouping unlabelled samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graslab import digests, limits, ownership
from graslab.arrays import Array
from graslab.compute import answering, capacity
from graslab.compute.engine import Engine
from graslab.compute.study import check_files
from graslab.config import loading
from graslab.config.methods import Variant
from graslab.core.search_space import SearchSpace
from graslab.errors import UserError
from graslab.evaluation import cluster_analysis
from graslab.evaluation.trials import Trial
from graslab.inputs.gallery import Gallery
from graslab.inputs.index import index
from graslab.inputs.samples import plural
from graslab.methods.encoded import points_of
from graslab.methods.encoder import Encoder
from graslab.steps import Nearest, Ridge
from graslab.steps.classifier import is_pairwise
from graslab.steps.decoded import Kind
from graslab.workflows import initialising

MATRIX, MAP = "distances.npz", "map.png"
LEAST_SAMPLES = 3


@dataclass(frozen=True)
class Clustering:
    """The cluster number of each named sample, with the distances that were clustered."""

    title: str
    names: list[str]
    distances: Array
    groups: Array

    def members(self) -> dict[int, list[str]]:
        """List the names of the samples in each cluster, by cluster number."""
        names = np.array(self.names)
        return {group: names[self.groups == group].tolist() for group in np.unique(self.groups)}


def cluster(
    source: Path,
    kind: Kind | None,
    method: str | None,
    overrides: Sequence[str],
    count: int | None,
    engine: Engine,
) -> Clustering:
    """Cluster the samples at `source` by a method's distances.

    If `count` is None, the number of clusters is estimated from the data.
    """
    options, overrides = loading.reader_options_in(overrides, kind)
    found = index(source.absolute(), options=options, labelled=False)
    found.announce()
    gallery = Gallery.of(found)
    samples = gallery.samples
    things = f"{len(samples)} {plural(samples[0].kind)}"
    fewest = max(LEAST_SAMPLES, count or 0)
    if not fewest <= len(samples) <= limits.CLUSTERED_SAMPLES:
        raise UserError(
            f"{source} holds {things}, but clustering needs from {fewest} to "
            f"{limits.CLUSTERED_SAMPLES:,} samples, which is its limit."
        )
    variant = initialising.method_for(found, method, overrides)
    unlabelled = tuple(replace(sample, label="") for sample in samples)
    trial = Trial("all", 0, unlabelled, unlabelled, form=gallery.schema)
    variant.recipe.check(gallery, variant.name)
    check_files(samples, {})
    distances = _distances(variant, trial, engine)
    engine.cache.prune()
    is_kernel_distance = not is_pairwise(variant.recipe.classify)
    spacing = cluster_analysis.straightened(distances) if is_kernel_distance else distances
    groups = cluster_analysis.groups_in(spacing, count)
    number = f"{groups.max()} clusters" if groups.max() > 1 else "one cluster"
    how = number if count else f"{number}, a number chosen from the data"
    title = f"{things} by {variant.name}: {how}"
    return Clustering(title, [sample.name for sample in samples], distances, groups)


def is_free(folder: Path, source: Path) -> bool:
    """Tell whether a clustering of `source` may be written to this folder.

    It may replace only an unaltered clustering that graslab wrote for the same path.
    """
    if not all(ownership.is_free(folder / name) for name in (MATRIX, MAP)):
        return False
    if not (folder / MATRIX).exists():
        return True
    with np.load(folder / MATRIX) as stored:
        return stored.get("source") == _path_digest(source)


def check_free(folder: Path, source: Path) -> None:
    """Raise a UserError unless a clustering of `source` may be written to this folder."""
    for name in (MATRIX, MAP):
        ownership.check_free(folder / name)
    if not is_free(folder, source):
        raise UserError(f"{folder} holds the clusters of other data. Name another with --out.")


def _path_digest(source: Path) -> str:
    """Digest the data's absolute path, to identify the data without revealing where it is."""
    return digests.digest(str(source.resolve()))


def write(found: Clustering, folder: Path, source: Path) -> None:
    """Write a clustering's distances and clusters, and a t-SNE map of its samples, to a folder."""
    from graslab.report import sample_figures, style

    places = cluster_analysis.plane_map(found.distances)
    with ownership.writing(folder / MATRIX) as file:
        np.savez(
            file,
            distances=found.distances,
            samples=found.names,
            clusters=found.groups,
            map=places,
            source=_path_digest(source),
        )
    with style.styled():
        figure = sample_figures.group_map(places, found.groups, found.title)
        ownership.write(folder / MAP, style.encode(figure))


def _distances(variant: Variant, trial: Trial, engine: Engine) -> Array:
    """Compute a method's symmetric distance matrix between all the samples of a trial.

    A pairwise method gives its own distances. Any other gives those that its embedding's kernel
    induces.
    """
    name = variant.name
    recipe = variant.recipe
    entry = (variant, trial)
    engine.read(answering.reading_jobs([entry], engine.cache))
    if is_pairwise(recipe.classify):
        distances = answering.answer([entry], engine)[entry].scores().distances
        distances = (distances + distances.T) / 2 - min(0, distances.min())
    elif set(recipe.embed.geometries) & set(Nearest.fits):
        encoder = Encoder(replace(recipe, classify=Ridge()), cache=engine.cache).fit(trial.gallery)
        jobs = [(name, encoder, trial.gallery)]
        capacity.check_galleries(jobs, engine.cache)
        engine.cache_points(jobs)
        engine.cache_grams([(encoder, trial.gallery, "projection")])
        points = points_of(encoder, trial.gallery)
        offered = SearchSpace(Ridge(), points.store).representations(points)
        points = points.using(max(offered, key=lambda one: (len(one.names), one.mirrored)))
        k = points.kernel(points)
        distances = np.sqrt((np.add.outer(k.diagonal(), k.diagonal()) - 2 * k).clip(min=0))
    else:
        raise UserError(f"'{name}' has no distance between two samples. Choose another method.")
    keys = np.array([sample.key for sample in trial.gallery])
    distances[keys == keys[:, None]] = 0  # rounding would set copies a little apart
    return distances
