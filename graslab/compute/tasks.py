"""What workers do.

A task names its inputs and rebuilds whatever the cache lacks. So it can run on any worker, in any
order, and again after a failure. Those that return nothing leave their results in the cache.
"""

import json

import numpy as np

from graslab import digests
from graslab.arrays import Array, Arrays
from graslab.compute.cache import Cache, CacheError
from graslab.errors import UserError, blaming
from graslab.inputs.groups import allowed, folds
from graslab.inputs.samples import Decoded, Fingerprint, Sample, Source
from graslab.methods import Model
from graslab.methods.matching import Matcher
from graslab.methods.pipeline import EMBEDDED, Pipeline
from graslab.steps import Scores
from graslab.steps.classifier import is_pairwise
from graslab.steps.factors import packed
from graslab.steps.points import Tile


def read(wanted: list[tuple[Source, list[Pipeline]]], fingerprints: Cache | None) -> list[str]:
    """Decode each file once for all its readers. Returns a line for each that is unusable."""
    problems = []
    for source, pipelines in wanted:
        decoded: dict[bool, Decoded] = {}  # by whether it is in colour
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
    code = digests.of_code("formats/*.py", "inputs/*.py", "compute/tasks.py")
    return digests.digest("fingerprint", code, source.key)


def fingerprint(source: Source, cache: Cache, decoded: Decoded | None = None) -> Fingerprint:
    def compute() -> Arrays:
        return {"json": np.array(json.dumps(Fingerprint.of(decoded or source.decode())))}

    return Fingerprint(*json.loads(cache.fetch(fingerprint_key(source), compute)["json"].item()))


def train(pipeline: Pipeline) -> None:
    pipeline.train()


def rehearse(pipeline: Pipeline, name: str, sample: Sample) -> None:
    """Take one sample through every step, so that a recipe that cannot work fails at once."""
    with blaming(name):
        points = pipeline.adapted([sample]).gallery([sample], seed=0)
        points.pool.hold()
        if is_pairwise(classifier := pipeline.recipe.classify):  # another may need more samples
            Matcher(classifier, points).score(points.unlabelled())


def transform(pipeline: Pipeline, sources: list[Source]) -> None:
    pipeline.costly_features(sources)


def embed(pipeline: Pipeline, name: str, samples: list[Sample], cache: Cache) -> None:
    with blaming(name):
        for sample, point in zip(samples, pipeline.embedded(samples), strict=True):
            cache.put(pipeline.entry(EMBEDDED, sample), packed(point))


def compare(model: Model, kind: str, tile: Tile) -> None:
    model.points().pool.gram_tile(kind, *tile)


def fit(model: Model) -> None:
    with blaming(model.method):
        Matcher(model.recipe.classify, model.points()).fit()


def score(models: list[Model], samples: list[Sample], leaves_out: bool) -> list[Scores]:
    """One block of probes against one gallery. The models share the points of both sides."""
    gallery, known = models[0].samples, models[0].points()
    mask = allowed(samples, gallery) if leaves_out else None
    places = {sample.key: place for place, sample in enumerate(gallery)}
    if leaves_out and all(sample.key in places for sample in samples):  # they share its kernel
        probes = known.take([places[sample.key] for sample in samples]).unlabelled()
    else:
        probes = models[0].pipeline.points(samples)
    blocks = []
    for model in models:
        with blaming(model.method):
            blocks.append(Matcher(model.recipe.classify, known).score(probes, mask))
    return blocks


def thresholds(model: Model, probes: tuple[Sample, ...], false_accepts: float) -> Array:
    """For each probe, the threshold that is set by the gallery samples that it may meet.

    It is NaN where they hold too few classes to promise the rate.
    """
    impostors = Matcher(model.recipe.classify, model.points()).impostors
    found = np.empty(len(probes))
    for rows, kept in folds(allowed(probes, model.samples)):
        threshold = impostors.among(kept).threshold(false_accepts)
        found[rows] = np.nan if threshold is None else threshold
    return found
