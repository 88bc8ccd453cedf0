"""What workers do. A task names its inputs and rebuilds whatever the cache lacks, so it can
run on any worker, in any order, and again after a failure."""

from dataclasses import dataclass

import numpy as np

from graslab import digests
from graslab.compute.cache import Cache, CacheError
from graslab.datasets.groups import allowed
from graslab.datasets.samples import Decoded, Sample, Source
from graslab.errors import UserError, blaming
from graslab.methods import Model, Recipe
from graslab.methods.pipeline import Pipeline
from graslab.steps import Scores
from graslab.steps.points import Tile

NamedRecipe = tuple[str, Recipe]


@dataclass(frozen=True, eq=False)
class Enrolment:
    """All that a worker needs to make a model."""

    pipeline: Pipeline
    samples: tuple[Sample, ...]
    seed: int

    def model(self) -> Model:
        return Model.of(self.pipeline, self.samples, self.seed)


def read(wanted: list[tuple[Source, list[Pipeline]]], fingerprints: Cache | None) -> list[str]:
    """Decode each file once for all its readers. Returns a line for each that is unusable."""
    problems = []
    for source, pipelines in wanted:
        decoded: dict[bool, Decoded] = {}  # in grey, and in colour
        try:
            for pipeline in pipelines:
                if (colour := pipeline.recipe.read.colour) not in decoded:
                    decoded[colour] = pipeline.decode(source)
                pipeline.read(source, decoded[colour])
            if fingerprints:
                fingerprint(source, fingerprints, decoded.get(False))
        except CacheError:
            raise
        except UserError as error:
            problems.append(str(error))
    return problems


def fingerprint_key(source: Source) -> str:
    return digests.digest("fingerprint", digests.of_code(), source.key)


def fingerprint(source: Source, cache: Cache, decoded: Decoded | None = None) -> str:
    """The digest of its values, whatever file holds them; empty if they are all equal."""

    def compute() -> dict[str, np.ndarray]:
        values = np.ascontiguousarray((decoded or source.decode()).values)
        if values.dtype != np.uint8:
            values = values.astype(np.uint8 if _are_bytes(values) else np.float32)
        text = digests.digest(values.shape, digests.of_bytes(values.data))
        return {"digest": np.array(text if values.min() < values.max() else "", "U32")}

    return cache.fetch(fingerprint_key(source), compute)["digest"].item()


def _are_bytes(values: np.ndarray) -> bool:
    return np.array_equal(values, np.rint(values.clip(0, 255)))


def train(pipeline: Pipeline) -> None:
    _ = pipeline.learnt


def transform(pipeline: Pipeline, sources: list[Source]) -> None:
    pipeline.costly_features(sources)


def embed(pipeline: Pipeline, name: str, samples: list[Sample], cache: Cache) -> None:
    with blaming(name):
        for sample, point in zip(samples, pipeline.embedded(samples), strict=True):
            cache.put(pipeline.entry(-1, sample), point)


def compare(gallery: Enrolment, kind: str, tile: Tile) -> None:
    gallery.model().gallery.pool.gram_tile(kind, *tile)


def fit(gallery: Enrolment, name: str, recipe: Recipe) -> None:
    with blaming(name):
        _ = gallery.model().with_recipe(recipe).fitted


def strangers(gallery: Enrolment) -> np.ndarray:
    return gallery.model().stranger_distances


def score(
    gallery: Enrolment, recipes: list[NamedRecipe], samples: list[Sample], leaves_out: bool
) -> list[Scores]:
    """One block of probes against the whole gallery. The recipes share both sides' points."""
    model, mask = gallery.model(), allowed(samples, gallery.samples) if leaves_out else None
    places = {sample.key: place for place, sample in enumerate(gallery.samples)}
    if leaves_out and all(sample.key in places for sample in samples):
        probes = model.gallery.take([places[sample.key] for sample in samples]).unlabelled()
    else:
        probes = gallery.pipeline.points(samples)
    blocks = []
    for name, recipe in recipes:
        with blaming(name):
            blocks.append(model.with_recipe(recipe).score(probes, mask))
    return blocks
